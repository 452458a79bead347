"""Any metric of predicted labels, at every threshold of a score."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .. import _core
from .._errors import ArgumentError
from .._inputs.dask_rows import computed_together
from .._types import Array, Data
from . import class_metrics, label_metrics

_OWN_MODULES = (class_metrics, label_metrics)
_SYMMETRIC = ("accuracy", "balanced_accuracy", "matthews_corrcoef", "cohen_kappa")


def metric_at_thresholds(
    y_true: Data,
    y_score: Data,
    metric_func: Callable[..., Any],
    *,
    sample_weight: Data = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """The metric's value when each distinct score is the threshold, and those scores, falling.

    The metric gets predictions in the two labels of `y_true`. Rows that score at least the
    threshold get 1 if the labels are within {0, 1} or {-1, 1}, and otherwise
    `metric_params["pos_label"]` or the greater label. fourfold's own metrics are worked out from
    the counts in one sweep; any other is called on all the rows for each threshold.
    """
    if not callable(metric_func):
        raise ArgumentError(f"metric_func has to be a function, not {metric_func!r}.")
    if not isinstance(metric_params, dict | None):
        raise ArgumentError(f"metric_params has to be a dict, not {metric_params!r}.")
    params = metric_params or {}
    if isinstance(metric_func, partial) and not metric_func.args:
        params = metric_func.keywords | params
        metric_func = metric_func.func
    if "sample_weight" in params:
        raise ArgumentError("Pass sample_weight to metric_at_thresholds itself, not to the metric.")
    y_true, y_score, sample_weight = computed_together(
        {"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight}
    )
    # By identity, since a wrapper may have taken one of our names.
    own_name = getattr(metric_func, "__name__", "")
    is_own = any(getattr(module, own_name, None) is metric_func for module in _OWN_MODULES)
    name = _name_in_table(own_name, params) if is_own else None
    labels, positive, thresholds, tables, swept = _core.sweep_metric(
        y_true, y_score, params.get("pos_label"), sample_weight, name, params.get("beta")
    )
    pair = _negative_and_positive(labels, positive, params.get("pos_label"))
    if not is_own:
        truth, scores, weights = _core.scored_rows(y_true, y_score, sample_weight)
        params = params if weights is None else {**params, "sample_weight": weights}
        truth = np.array(labels, pair.dtype)[truth]
        values = [
            metric_func(truth, each, **params) for each in _predictions(scores, thresholds, pair)
        ]
        return np.asarray(values), thresholds

    def from_counts(at: int) -> Any:
        """The metric of four rows, which weigh what the cells of the table hold."""
        cells = np.array([corner[at] for corner in tables])
        occupied = cells > 0
        weights = cells[occupied] if sample_weight is not None else cells[occupied].astype(np.int64)
        truth, predicted = pair[[0, 0, 1, 1]][occupied], pair[[0, 1, 0, 1]][occupied]
        return metric_func(truth, predicted, **params, sample_weight=weights)

    # The function itself checks the parameters, and says what an undefined value becomes.
    first = from_counts(0)
    scores_the_unflagged = params.get("pos_label", 1) == pair[0] and name not in _SYMMETRIC
    if swept is None or len(labels) < 2 or scores_the_unflagged:
        return np.asarray([first, *map(from_counts, range(1, len(thresholds)))]), thresholds
    for at in np.flatnonzero(np.isnan(swept)).tolist():
        swept[at] = from_counts(at)
    return swept, thresholds


def _predictions(scores: Array, thresholds: Array, pair: Array) -> Iterator[Array]:
    """Each is a copy, which the metric may keep or change."""
    order = np.argsort(scores)
    unflagged = np.searchsorted(scores[order], thresholds).tolist()
    predicted, positive = pair[:1].repeat(len(scores)), pair[1]
    for end, start in pairwise([len(scores), *unflagged]):
        predicted[order[start:end]] = positive
        yield predicted.copy()


def _name_in_table(function: str, params: dict[str, Any]) -> str | None:
    """The named metric that equals this call but for its `beta`, if there is one."""
    known = {"pos_label", "average", "zero_division"}
    if function == "fbeta_score":
        function, known = "f1_score", known | {"beta"}
    if not params.keys() <= known:
        return None
    average = params.get("average", "binary")
    name = function.removesuffix("_score") + ("" if average == "binary" else f"_{average}")
    return name if name in _core.metric_names() else None


def _negative_and_positive(labels: list[Any], positive: int | None, pos_label: Any) -> Array:
    if len(labels) == 2:
        pair = labels if positive == 1 else labels[::-1]
    elif positive is None:
        pair = [labels[0], 1 if pos_label is None or labels[0] in (0, -1) else pos_label]
    elif isinstance(labels[0], str):
        raise ValueError(f"y_true has only {labels[0]!r}, so rows below a threshold get no label.")
    else:
        pair = [0 if labels[0] != 0 else 1, labels[0]]
    is_large = any(isinstance(label, int) and label >= 2**63 for label in pair)
    return np.array(pair, object if is_large else None)
