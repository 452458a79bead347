"""Numeric labels in numpy arrays: int64 and 85% right, unless the row says otherwise."""

from functools import partial

from benchmarks import by_hand, data, peers
from benchmarks.calls import MACRO_F1, function
from benchmarks.race import Race


def binary_f1(size, rows, dtype="int64", **goals):
    return Race(
        f"binary F1, {size}",
        rows,
        partial(data.labels, dtype=dtype),
        function("f1_score"),
        peers=[peers.fast_stats_binary_f1, peers.mmu_binary_f1],
        by_hand=by_hand.binary_f1,
        **goals,
    )


def macro_f1(size, rows, classes, **goals):
    return Race(
        f"macro F1, K={classes:,}, {size}",
        rows,
        partial(data.labels, classes=classes),
        MACRO_F1,
        peers=[peers.torchmetrics_macro_f1, peers.torcheval_macro_f1],
        by_hand=partial(by_hand.macro_f1, classes=classes),
        **goals,
    )


ROWS = [
    binary_f1("10M", 10_000_000, lead=2.5, read=1.25),
    binary_f1("10M bool", 10_000_000, bool, lead=25, read=2),
    binary_f1("100k", 100_000, lead=2.5),
    binary_f1("1k", 1_000, lead=7),
    macro_f1("10M", 10_000_000, classes=10, lead=15, read=1.25),
    macro_f1("10M", 10_000_000, classes=1_000, lead=15, read=1.5),
    # torchmetrics and the obvious numpy code would both build a matrix of 80 GB.
    Race(
        "macro F1, K=100k, 2M",
        2_000_000,
        partial(data.labels, classes=100_000),
        MACRO_F1,
        peers=[peers.torcheval_macro_f1],
        lead=10,
    ),
    macro_f1("1k", 1_000, classes=10, lead=40),
    Race(
        "matrix, 16M uint8 mask pixels in runs, K=21",
        64 * 512 * 512,
        data.masks,
        function("confusion_matrix"),
        peers=[peers.torchmetrics_matrix],
        by_hand=partial(by_hand.matrix, classes=21),
        lead=100,
    ),
    Race(
        "weighted matrix, K=10, 10M",
        10_000_000,
        lambda rows: (*data.labels(rows, 10), data.weights(rows)),
        function("confusion_matrix"),
        by_hand=partial(by_hand.matrix, classes=10),
        lead=50,
        read=1.25,
    ),
    Race(
        "report, K=10, 1M",
        1_000_000,
        partial(data.labels, classes=10),
        function("classification_report"),
        lead=400,
    ),
]
