"""`Confusion` and `Curve`, timed from the raw columns to the answer."""

from functools import partial

from benchmarks import by_hand, data, peers
from benchmarks.calls import BEST_F1, GROUP_F1, Calls, written_as
from benchmarks.race import Race

BATCH_ROWS = 256


def label_batches(rows):
    columns = data.labels(rows - rows % BATCH_ROWS, classes=10)
    return tuple(column.reshape(-1, BATCH_ROWS) for column in columns)


def prepare_updates(true_batches, predicted_batches):
    import fourfold as ff

    batches = list(zip(true_batches, predicted_batches, strict=True))

    def f1():
        confusion = ff.Confusion()
        for y_true, y_pred in batches:
            confusion.update(y_true, y_pred)
        return confusion.score("f1_macro")

    return f1


def f1_of_batches(true_batches, predicted_batches):
    return by_hand.macro_f1(true_batches.ravel(), predicted_batches.ravel(), classes=10)


def matrix_from_logits(ff, masks, logits):
    confusion = ff.Confusion(classes=range(logits.shape[1]))
    confusion.update(masks, scores=logits, class_axis=1)
    return confusion.matrix()


def matrix_from_argmax(masks, logits):
    return by_hand.matrix(masks.ravel(), logits.argmax(axis=1).ravel(), classes=logits.shape[1])


ROWS = [
    Race(
        "macro F1 for 1,000 groups, K=10, 10M",
        10_000_000,
        lambda rows: (*data.labels(rows, 10), data.groups(rows, 1_000)),
        GROUP_F1,
        peers=[peers.polars_group_f1],
        by_hand=partial(by_hand.group_f1, classes=10, groups=1_000),
        lead=25,
    ),
    Race(
        "2,000 updates of 256 rows",
        2_000 * BATCH_ROWS,
        label_batches,
        Calls(prepare_updates),
        peers=[peers.torcheval_updates],
        reference=f1_of_batches,
        lead=30,
    ),
    Race(
        "matrix from logits 8 × 21 × 256 × 256",
        8 * 256 * 256,
        data.mask_logits,
        written_as(matrix_from_logits),
        peers=[peers.torchmetrics_matrix],
        reference=matrix_from_argmax,
        lead=20,
    ),
    Race(
        "best F1 threshold, float32, 5M",
        5_000_000,
        data.scores,
        BEST_F1,
        tolerance=1e-6,  # scikit-learn divides the counts in float32.
        lead=30,
    ),
]
