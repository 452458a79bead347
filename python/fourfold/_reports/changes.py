"""Gathers how models differ from their baseline: on all rows, in each group and in each class."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .._core import Metric
from .._inference import class_changes
from .._inference.gates import Compared, Gated
from .._inference.intervals import CONFIDENCE, Intervals
from .._inference.reasons import OTHER_CLASSES
from .._inference.statistics import holm
from .._types import Array, Data, Floats
from .gather import Gathering, why
from .listing import pick
from .model import Change, Contrast, Moves, Outcome, defined

LEVEL = 0.05

_OUTCOMES: tuple[Outcome, ...] = ("worse", "better", "unclear")
_REDRAWN = "its test is slow, so it is run only for a metric that is asked for by name."


class Contrasted(Gated, Compared, Protocol):
    @property
    def _names(self) -> list[str]: ...
    def _of(self, model: str | None) -> Self: ...
    def _class_changes(self, labels: list[Any] | None) -> class_changes.ClassChanges: ...


class _Tests(NamedTuple):
    """Of one model and metric, with an entry for each part of the rows."""

    baselines: Floats
    values: Floats
    lows: Floats
    highs: Floats
    words: Array
    p_values: Floats


def contrast(state: Contrasted, report: Gathering) -> Contrast:
    """For the metrics that the report has figures of."""
    baseline, *names = state._names
    models = {name: state._of(name) for name in names}
    changes: list[Change] = []
    for metric in report.metrics or report.figures:
        is_slow = report.metrics is None and Metric(metric).statistic() == "Maximum"
        try:
            tests = [_tests(own, metric, report.labels, False, is_slow) for own in models.values()]
        except ValueError:
            if report.metrics is not None or Metric(metric).statistic() != "Gaps":
                raise
            continue  # Another model's scores are no probabilities.
        changes += _Judged(names, metric, tests, {}).at(np.arange(len(names)))
    changes.sort(key=lambda change: names.index(change.model))
    found = Contrast(baseline, names, changes)
    if report.is_glance or not changes:
        return found
    if report.keys:
        metric = report.leading([change.metric for change in changes])
        tests = [_tests(own, metric, report.labels, True) for own in models.values()]
        parts = {"key": list(zip(*report.keys, strict=True)), "rows": report.group_table["rows"]}
        every = {name: [own] * len(names) for name, own in parts.items()}
        found = found._replace(groups=_Judged(names, metric, tests, every).moves(report, "rows"))
    if state._answers(Metric(class_changes.METRIC)):
        each = [own._class_changes(report.labels) for own in models.values()]
        tests = [_Tests(it.baselines, it.values, *it.found[1:], it.p_values) for it in each]
        every = {"label": [own.labels for own in each]}
        every |= {it: [getattr(own, it) for own in each] for it in ("support", "fixed", "broken")}
        judged = _Judged(names, class_changes.METRIC, tests, every)
        found = found._replace(classes=judged.moves(report, "support"))
    return found


def _tests(
    model: Contrasted, metric: str, labels: Data, by_group: bool, is_skipped: bool = False
) -> _Tests:
    labels = labels if Metric(metric).is_average else None
    [baselines], [values] = (
        own._lines((metric,), labels, None, by_group=by_group).figures
        for own in (model._baseline(metric), model)
    )
    if is_skipped:
        none = np.full(1, np.nan)
        found, p_values = Intervals(none, none, none, np.array([_REDRAWN], object)), none
    else:
        found, p_values = model._changes(metric, labels, CONFIDENCE, by_group=by_group)
    return _Tests(baselines, values, *found[1:], p_values)


class _Judged:
    """The tests of all models on one metric, adjusted for how many they are."""

    def __init__(
        self, models: list[str], metric: str, tests: list[_Tests], parts: dict[str, list[Any]]
    ) -> None:
        """`parts` has columns for `Change.part`, each in a piece for each model."""
        self._metric = metric
        self._models = [name for name, own in zip(models, tests, strict=True) for _ in own.values]
        self._parts = {name: _joined(pieces) for name, pieces in parts.items()}
        joined = _Tests(*map(np.concatenate, zip(*tests, strict=True)))
        self._tests = joined = joined._replace(p_values=holm(joined.p_values))
        self._changes = np.where(
            joined.words == OTHER_CLASSES, np.nan, joined.values - joined.baselines
        )
        fell, rose = ((joined.p_values < LEVEL) & it for it in (joined.highs < 0, joined.lows > 0))
        sides = [fell, rose] if Metric(metric).higher_is_better else [rose, fell]
        self._outcomes = np.select(sides, [0, 1], 2)

    def at(self, places: Array) -> list[Change]:
        tests, found = self._tests, []
        parts = {name: pick(column, places) for name, column in self._parts.items()}
        columns = tests.baselines, tests.values, self._changes, tests.lows, tests.highs
        for at, place in enumerate(places.tolist()):
            baseline, value, change, low, high = (defined(own[place]) for own in columns)
            p_value, word = defined(tests.p_values[place]), tests.words[place]
            method, reason = (None, _reason(word)) if p_value is None else (word, None)
            own = self._models[place], self._metric, baseline, value, change, low, high, p_value
            part = {name: column[at] for name, column in parts.items()}
            found.append(Change(*own, _OUTCOMES[self._outcomes[place]], method, reason, part))
        return found

    def moves(self, report: Gathering, size: str) -> Moves:
        """Within each outcome the largest change comes first, unless `sort` is no metric."""
        ranks = -np.abs(self._changes)
        if report.sort in ("rows", "support"):
            ranks = -np.asarray(self._parts[size], float)
        elif report.sort in ("key", "label"):
            ranks = np.zeros(len(ranks))
        listed = self.at(np.lexsort([ranks, self._outcomes])[: report.limit])
        is_tested = ~np.isnan(self._tests.p_values)
        totals = np.bincount(self._outcomes[is_tested], minlength=len(_OUTCOMES)).tolist()
        untested = {_reason(word): n for word, n in Counter(self._tests.words[~is_tested]).items()}
        return Moves(listed, self._metric, dict(zip(_OUTCOMES, totals, strict=True)), untested)


def _joined(pieces: Sequence[Any]) -> Any:
    if isinstance(pieces[0], list):
        return [own for piece in pieces for own in piece]
    return np.concatenate(pieces)


def _reason(word: str) -> str:
    return word if word == _REDRAWN else why(word)
