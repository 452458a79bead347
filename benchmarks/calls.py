"""One piece of work, written for fourfold and for scikit-learn.

Every contender is a `Prepare`. It takes the input columns, does what should not be timed
(imports, wrapping an array as a tensor) and returns the call to time.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np

Prepare = Callable[..., Callable[[], object]]


class Calls(NamedTuple):
    fourfold: Prepare
    sklearn: Prepare | None = None


def function(name, **options):
    """The function that has this name in both libraries. A third column holds the weights."""

    def prepare(library, y_true, y_output, sample_weight=None, **more_options):
        if sample_weight is not None:
            more_options["sample_weight"] = sample_weight
        metric = getattr(import_module(library), name)
        return partial(metric, y_true, y_output, **options, **more_options)

    return Calls(partial(prepare, "fourfold"), partial(prepare, "sklearn.metrics"))


def _given_library(library, work):
    """The `Prepare` of a function that takes its library and then the columns."""
    return lambda *columns, **options: partial(work, import_module(library), *columns, **options)


with_fourfold = partial(_given_library, "fourfold")
with_sklearn = partial(_given_library, "sklearn.metrics")


def written_as(fourfold, sklearn=None):
    return Calls(with_fourfold(fourfold), sklearn and with_sklearn(sklearn))


def plain(work):
    """The `Prepare` of a function that needs no preparation."""
    return partial(partial, work)


def _best_f1(ff, y_true, y_score, sample_weight=None, **options):
    return ff.Curve(y_true, y_score, sample_weight=sample_weight, **options).best("f1").value


def _best_f1_with_sklearn(metrics, y_true, y_score, sample_weight=None, **options):
    precision, recall, _ = metrics.precision_recall_curve(
        y_true, y_score, sample_weight=sample_weight, **options
    )
    return np.nanmax(2 * precision * recall / (precision + recall))


def _group_f1(ff, y_true, y_pred, group):
    return ff.Confusion(y_true, y_pred, by={"group": group}).table("f1_macro")["f1_macro"]


def _group_f1_with_sklearn(metrics, y_true, y_pred, group):
    order = np.argsort(group, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(group[order])) + 1)
    return [metrics.f1_score(y_true[rows], y_pred[rows], average="macro") for rows in members]


MACRO_F1 = function("f1_score", average="macro")
BEST_F1 = written_as(_best_f1, _best_f1_with_sklearn)
GROUP_F1 = written_as(_group_f1, _group_f1_with_sklearn)
