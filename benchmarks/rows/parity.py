"""fourfold against itself: no container and no distribution of scores may be much slower."""

from functools import partial

import numpy as np

from benchmarks import by_hand, data
from benchmarks.calls import MACRO_F1, Calls
from benchmarks.containers import held_in
from benchmarks.race import Baseline, Race
from benchmarks.rows.scores import AUC


def container(name):
    def as_numpy(columns):
        return map(np.asarray, columns)

    return Race(
        f"macro F1, K=10, 10M integers in {name}",
        10_000_000,
        lambda rows: held_in(name, data.labels(rows, 10)),
        Calls(MACRO_F1.fourfold),
        reference=lambda *columns: by_hand.macro_f1(*as_numpy(columns), classes=10),
        baseline=Baseline("numpy", lambda *columns: MACRO_F1.fourfold(*as_numpy(columns)), 1.2),
    )


def scores_in_order(rows, dtype, direction):
    y_true, y_score = data.scores(rows, dtype)
    return data.sorted_by(direction * y_score, (y_true, y_score))


def auc_of_smooth_scores(_, y_score):
    return AUC.fourfold(*data.scores(len(y_score), y_score.dtype))


SCORES = {
    "sorted": partial(scores_in_order, direction=1),
    "reversed": partial(scores_in_order, direction=-1),
} | {
    name: partial(data.scores, distribution=name) for name in data.DISTRIBUTIONS if name != "smooth"
}


def distribution(name, dtype):
    return Race(
        f"AUC distribution, {dtype} {name}, 5M",
        5_000_000,
        partial(SCORES[name], dtype=dtype),
        Calls(AUC.fourfold),
        reference=by_hand.roc_auc,
        baseline=Baseline("smooth scores", auc_of_smooth_scores, 2),
    )


ROWS = [
    *map(container, ["pandas", "Polars", "Arrow", "torch"]),
    *(distribution(name, dtype) for dtype in ["float32", "float64"] for name in SCORES),
]
