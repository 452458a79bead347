"""The report as JSON. docs/reports.md gives the schema, which is the same for all data."""

import json
from collections.abc import Iterable
from typing import Any

from .._inference.intervals import CONFIDENCE
from . import thresholds
from .model import (
    CLASS_COLUMNS,
    GROUP_COLUMNS,
    METRICS,
    Change,
    Figure,
    Report,
    Scores,
    WeakSegment,
    defined,
    is_metric,
    with_ends,
)
from .segment_table import in_words

VERSION = 1

_SEARCH_FIELDS = ("metric", "features", "min_rows", "tried", "reason")
_encode = json.JSONEncoder(allow_nan=False).encode


def as_json(report: Report) -> str:
    facts = {
        "format": "fourfold-report",
        "version": VERSION,
        "rows": report.rows,
        "dropped": report.dropped,
        "unanswered": report.unanswered,
        "weighted": report.weighted,
        "multilabel": report.multilabel,
        "pos_label": report.pos_label,
        "labels": report.labels,
        "class_count": report.classes.total,
        "by": report.by,
        "group_count": report.groups.total,
        "scores": report.scores._asdict() if report.scores else dict.fromkeys(Scores._fields),
        "confidence": CONFIDENCE,
        "clustered": report.sampling == "clusters",
        "threshold": report.threshold,
        "model": report.model,
        "baseline": report.contrast.baseline,
        "segment_search": {it: getattr(report.search, it, None) for it in _SEARCH_FIELDS},
    }
    figures = {
        metric: _encode(report.figures.get(metric, Figure())._asdict())
        for metric in (*METRICS, *report.figures)
    }
    columns = (own for name in GROUP_COLUMNS for own in with_ends(name)[: 1 + 2 * is_metric(name)])
    blank_class, blank_group = dict.fromkeys(CLASS_COLUMNS), dict.fromkeys(columns)
    tables = {
        "metrics": _object(figures, depth=1),
        "matrix": _encode({"labels": report.matrix.labels, "counts": report.matrix.counts}),
        "top_confusions": _array(
            {"true": true, "predicted": predicted, "count": count}
            for true, predicted, count in report.mistakes
        ),
        "classes": _array(blank_class | own for own in report.classes.records()),
        "thresholds": _array(
            {"goal": str(choice.goal), "threshold": choice.threshold}
            | dict(zip(thresholds.METRICS, choice.figures, strict=True))
            for choice in report.thresholds
        ),
        "groups": _array(blank_group | group for group in report.groups.records()),
        "gates": _array(
            {"requirement": text, "group": key, "value": defined(value), "status": status}
            | {"model": model}
            for text, key, value, status, _, model in report.gates
        ),
        "changes": _array(map(_change, report.contrast.changes)),
        "group_changes": _array(map(_change, report.contrast.groups.listed)),
        "class_changes": _array(map(_change, report.contrast.classes.listed)),
        "segments": _array(map(_segment, report.search.found if report.search else ())),
    }
    return _object({field: _encode(fact) for field, fact in facts.items()} | tables, depth=0) + "\n"


def _change(change: Change) -> dict[str, Any]:
    fields = change._asdict()
    return {**fields.pop("part"), **fields}


def _segment(segment: WeakSegment) -> dict[str, Any]:
    conditions = [
        {"feature": feature, "value": None, "low": None, "high": None}
        | (
            dict(zip(("low", "high"), map(defined, value), strict=True))
            if isinstance(value, tuple)
            else {"value": value}
        )
        for feature, value in segment.conditions.items()
    ]
    return (
        {"segment": in_words(segment.conditions)} | segment._asdict() | {"conditions": conditions}
    )


def _object(members: dict[str, str], depth: int) -> str:
    return _block("{}", [f'"{field}": {encoded}' for field, encoded in members.items()], depth)


def _array(records: Iterable[dict[str, Any]]) -> str:
    return _block("[]", list(map(_encode, records)), depth=1)


def _block(brackets: str, lines: list[str], depth: int) -> str:
    """A record a line reads and compares well, and is much quicker than `json`'s own indenting."""
    if not lines:
        return brackets
    margin = "\n" + "  " * depth
    return f"{brackets[0]}{margin}  {f',{margin}  '.join(lines)}{margin}{brackets[1]}"
