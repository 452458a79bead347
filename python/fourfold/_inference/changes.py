"""A model against its baseline, on all rows or in each group."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._errors import NoIntervalError
from .._types import Data, Floats
from .intervals import Intervals
from .joint import Joint
from .label_comparisons import compare_labels, positive_class
from .paired_test import Comparison, Settings
from .reasons import NO_SAMPLE, no_interval
from .score_comparisons import compare_scores


def paired_tests(
    counts: _core.PairedCounts,
    model: int,
    options: dict[str, Any],
    settings: Settings,
    groups: int | None = None,
) -> Iterator[Callable[[], Comparison]]:
    """One for each of so many `groups`, or for all rows. Each may raise `NoIntervalError`."""
    if refused := refusals(counts, settings.metric, 1 if groups is None else groups):
        return refused
    if _core.Metric(settings.metric).is_of_scores:
        counts.labels()  # Refuses a positive class that no row has.
        test = partial(compare_scores, has_sampling_weights=options["weight_kind"] == "sampling")
        parts = [counts] if groups is None else map(counts.part, range(groups))
        return (partial(test, part, model, settings) for part in parts)
    whole = Joint.of_all(counts, model)
    positive = positive_class(options["classes"] or whole.labels, options["pos_label"], settings)
    joints = [whole] if groups is None else Joint.of_groups(counts, model, groups)
    return (partial(compare_labels, joint, positive, settings) for joint in joints)


def refusals(
    counts: _core.PairedCounts, metric: str, tests: int
) -> Iterator[Callable[[], Comparison]] | None:
    """What stands for so many tests, if the rows are no sample."""
    reason = NO_SAMPLE.get(counts.sampling()) if counts.extent()[0] else "Undefined"
    return iter([partial(_refuse, metric, reason)] * tests) if reason else None


def depends_on_the_classes(metric: str, labels: Data) -> bool:
    """Whether it is an average that a class without true rows moves."""
    facts = _core.Metric(metric)
    is_over_all = facts.is_average and labels is None
    return is_over_all and facts.statistic(classes=3) not in ("Right", "Wrong", "Weighted")


def _refuse(metric: str, reason: str) -> Comparison:
    raise no_interval(f"The difference in {metric}", reason)


def outcomes(
    tests: Iterator[Callable[[], Comparison]],
) -> tuple[Intervals, Floats]:
    """The differences with their intervals, and the p-values. All are NaN where no test holds."""
    numbers, words = [], []
    for test in tests:
        try:
            found = test()
        except NoIntervalError as error:
            numbers.append((math.nan,) * 4)
            words.append(error._reason)
        else:
            numbers.append((found.difference, found.low, found.high, found.p_value))
            words.append(found.method)
    differences, lows, highs, p_values = np.reshape(numbers, (-1, 4)).T
    return Intervals(differences, lows, highs, np.array(words, object)), p_values
