"""Areas under curves, top-k accuracy and losses."""

from functools import partial

from benchmarks import by_hand, data, peers
from benchmarks.calls import function
from benchmarks.race import Race

AUC = function("roc_auc_score")


def auc(name, rows, dtype, distribution="smooth", **goals):
    return Race(
        f"AUC, {name}",
        rows,
        partial(data.scores, dtype=dtype, distribution=distribution),
        AUC,
        peers=[peers.scors_auc, peers.rapidstats_auc, peers.polars_ds_auc],
        **goals,
    )


ROWS = [
    auc("float32, 10M", 10_000_000, "float32", by_hand=by_hand.roc_auc, lead=30),
    auc("float64, 10M", 10_000_000, "float64", by_hand=by_hand.roc_auc, lead=15),
    auc("float32 crowded at 0 and 1, 5M", 5_000_000, "float32", "crowded at 0 and 1", lead=25),
    auc("3 decimals, 5M", 5_000_000, "float64", "3 decimals", by_hand=by_hand.roc_auc, lead=8),
    Race(
        "AUC, weighted, 5M",
        5_000_000,
        lambda rows: (*data.scores(rows, "float64"), data.weights(rows)),
        AUC,
        peers=[peers.scors_auc, peers.rapidstats_auc],
        lead=10,
    ),
    auc("float32, 100k", 100_000, "float32", by_hand=by_hand.roc_auc, lead=10),
    auc("float64, 1k", 1_000, "float64", by_hand=by_hand.roc_auc, lead=3),
    Race(
        "average precision, float32, 5M",
        5_000_000,
        data.scores,
        function("average_precision_score"),
        peers=[peers.scors_average_precision, peers.rapidstats_average_precision],
        lead=25,
    ),
    Race(
        "one-vs-rest AUC, float32 200k × 10",
        200_000,
        data.class_probabilities,
        function("roc_auc_score", multi_class="ovr"),
        peers=[peers.torcheval_one_vs_rest_auc, peers.torchmetrics_one_vs_rest_auc],
        lead=25,
    ),
    Race(
        "top-5 accuracy, float32 50k × 1,000",
        50_000,
        partial(data.class_probabilities, classes=1_000),
        function("top_k_accuracy_score", k=5),
        peers=[peers.torcheval_top_5],
        lead=25,
        read=1.5,
    ),
    Race(
        "log loss, float32 1M × 10",
        1_000_000,
        data.class_probabilities,
        function("log_loss"),
        by_hand=by_hand.log_loss,
        tolerance=1e-6,  # scikit-learn and numpy take the logarithms in float32.
        lead=80,
    ),
]
