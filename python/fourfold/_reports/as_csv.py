"""The report as CSV, a figure a line. docs/reports.md gives the columns."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

from .._text import printable
from . import thresholds
from .model import Report, defined, with_ends
from .segment_table import in_words

# A spreadsheet that splits on semicolons starts a cell after each, and may drop a quote there.
_FORMULA_START = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠'])""")
_encode_readably = json.JSONEncoder(ensure_ascii=False).encode


class Line(NamedTuple):
    section: str
    metric: str
    value: Any
    low: float | None = None
    high: float | None = None
    label: Any = None
    predicted: Any = None
    group: str | None = None
    note: str | None = None
    model: str | None = None


def as_csv(report: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    has_models = report.contrast.baseline is not None or any(own.model for own in report.gates)
    columns = slice(None if has_models else -1)
    writer.writerow(Line._fields[columns])
    writer.writerows(list(line)[columns] for line in _lines(report))
    return text.getvalue()


def _lines(report: Report) -> Iterator[Line]:
    yield Line("summary", "rows", report.rows)
    yield Line("summary", "dropped", report.dropped)
    yield Line("summary", "unanswered", report.unanswered)
    yield Line("summary", "weighted", int(report.weighted))
    yield Line("summary", "clustered", int(report.sampling == "clusters"))
    yield Line("summary", "multilabel", int(report.multilabel))
    yield Line("summary", "pos_label", None, label=_inert(report.pos_label))
    yield Line("summary", "class_count", report.classes.total)
    yield Line("summary", "group_count", report.groups.total)
    if report.threshold is not None:
        yield Line("summary", "threshold", report.threshold)
    if report.scores:
        yield from (Line("scores", *fact) for fact in report.scores._asdict().items())
    for metric, (value, low, high, method, _) in report.figures.items():
        yield Line("metrics", metric, value, low, high, note=method)
    labels = list(map(_inert, report.matrix.labels))
    for true, row in zip(labels, report.matrix.counts, strict=True):
        for predicted, count in zip(labels, row, strict=True):
            yield Line("matrix", "count", count, label=true, predicted=predicted)
    for true, predicted, count in report.mistakes:
        yield Line(
            "top_confusions", "count", count, label=_inert(true), predicted=_inert(predicted)
        )
    for record in report.classes.records():
        label = _inert(record.pop("label"))
        yield from (Line("classes", *figure, label=label) for figure in record.items())
    for goal, threshold, _, figures in report.thresholds:
        named = zip(("threshold", *thresholds.METRICS), (threshold, *figures), strict=True)
        yield from (Line("thresholds", *figure, note=str(goal)) for figure in named)
    for record in report.groups.records():
        group = _group(report.by, record.pop("key"))
        while record:
            column = next(iter(record))
            value, low, high = (record.pop(own, None) for own in with_ends(column))
            yield Line("groups", column, value, low, high, group=group)
    for requirement, key, found, status, _, model in report.gates:
        where = None if key is None else _group(report.by, key)
        line = Line("gates", _inert(requirement), defined(found), group=where, note=status)
        yield line._replace(model=_inert(model))
    yield from _of_changes(report)
    yield from _of_segments(report)


def _of_changes(report: Report) -> Iterator[Line]:
    baseline, _, overall, groups, classes = report.contrast
    if baseline is not None:
        yield Line("summary", "baseline", None, model=_inert(baseline))
        yield Line("summary", "model", None, model=_inert(report.model))
    tables = {"changes": overall, "group_changes": groups.listed, "class_changes": classes.listed}
    for section, changes in tables.items():
        for own in changes:
            counts = dict(own.part)
            label, key = _inert(counts.pop("label", None)), counts.pop("key", None)
            group = key and _group(report.by, key)
            line = partial(Line, section, label=label, group=group, model=_inert(own.model))
            yield from starmap(line, counts.items())
            yield line(own.metric, own.value)
            yield line(f"{own.metric}.baseline", own.baseline)
            note = own.method or _inert(own.reason)
            yield line(f"{own.metric}.change", own.change, own.low, own.high, note=note)
            yield line(f"{own.metric}.p_value", own.p_value, note=own.outcome)


def _of_segments(report: Report) -> Iterator[Line]:
    if (search := report.search) is None:
        return
    yield Line("summary", "segments_tried", search.tried, note=search.reason)
    for own in search.found:
        values = [
            list(map(defined, it)) if isinstance(it, tuple) else it
            for it in own.conditions.values()
        ]
        line = partial(Line, "segments", group=_group(list(own.conditions), values))
        yield line("rows", own.rows, note=_inert(in_words(own.conditions)))
        measured, value = search.metric, own.value
        if search.has_baseline:
            yield line(search.metric, own.value)
            yield line(f"{search.metric}.baseline", own.baseline)
            measured, value = f"{search.metric}.change", own.change
        yield line(measured, value, own.low, own.high, note=own.reason)
        yield line(f"{search.metric}.rest", own.rest)
        yield line(f"{search.metric}.p_value", own.p_value)


def _inert(label: Any) -> Any:
    """Text that a spreadsheet would run gets an apostrophe, as does text that starts with one."""
    if not isinstance(label, str):
        return label
    return _FORMULA_START.sub("'", printable(label))


def _group(by: Sequence[str], key: Sequence[Any]) -> str:
    """A JSON object, so that one column holds any number of keys, with their types."""
    keys = dict(zip(by, key, strict=False))
    text = _encode_readably(keys)
    return (text if text.isprintable() else json.dumps(keys)).replace(";", r"\u003b")
