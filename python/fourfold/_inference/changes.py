"""A model against its baseline, on all rows or in each group."""

from typing import Any

from .. import _core
from .._types import Data
from .joint import Joint
from .label_comparisons import compare_labels, positive_class
from .paired_test import Settings, Tests
from .reasons import NO_SAMPLE
from .score_comparisons import compare_scores


def paired_tests(
    counts: _core.PairedCounts,
    model: int,
    options: dict[str, Any],
    settings: Settings,
    groups: int | None = None,
) -> Tests:
    """One for each of so many `groups`, or for all rows."""
    facts, tests = _core.Metric(settings.metric), 1 if groups is None else groups
    if reason := refusal(counts):
        return Tests.refused(reason, tests)
    if facts.is_of_scores:
        counts.labels()  # Refuses a positive class that no row has.
        if facts.statistic() == "Gaps" or not tests:
            return Tests.refused("Gaps", tests)
        is_sampled, by_group = options["weight_kind"] == "sampling", groups is not None
        return compare_scores(
            counts, model, settings, has_sampling_weights=is_sampled, by_group=by_group
        )
    whole = Joint.of_all(counts, model)
    classes = options["classes"] or whole.used_labels()
    positive = positive_class(classes, options["pos_label"], settings)
    if groups is None:
        return compare_labels(whole, [0, len(whole.cells)], positive, settings)
    return compare_labels(*Joint.of_groups(counts, model, groups), positive, settings)


def refusal(counts: _core.PairedCounts) -> str | None:
    """The reason, if the rows are no sample."""
    return NO_SAMPLE.get(counts.sampling()) if counts.extent()[0] else "Undefined"


def depends_on_the_classes(metric: str, labels: Data) -> bool:
    """Whether it is an average that a class without true rows moves."""
    facts = _core.Metric(metric)
    is_over_all = facts.is_average and labels is None
    return is_over_all and facts.statistic(classes=3) not in ("Right", "Wrong", "Weighted")
