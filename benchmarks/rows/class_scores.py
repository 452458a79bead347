"""`ClassScores`, and curves by group, timed from the raw columns to the answer."""

import numpy as np

from benchmarks import by_hand, data, peers
from benchmarks.calls import Calls, function, with_fourfold, written_as
from benchmarks.containers import held_in
from benchmarks.race import Baseline, Race

CLASSES, UPDATES, GROUPS = 1_000, 200, 1_000


def wide_probabilities(rows):
    return data.class_probabilities(rows, min(CLASSES, rows))


def wide_logits(rows):
    y_true, probabilities = wide_probabilities(rows)
    return y_true, np.log(probabilities) + np.float32(5)


def tops_and_loss(ff, y_true, logits):
    counts = ff.ClassScores(y_true, logits, logits=True, curves=False)
    return tuple(map(counts.score, ("accuracy", "top_5_accuracy", "log_loss")))


def tops_and_loss_by_definition(y_true, logits):
    own = logits[np.arange(len(y_true)), y_true]
    above = (logits > own[:, None]).sum(axis=1)
    loss = np.log(np.exp(logits, dtype=np.float64).sum(axis=1)) - own
    return (above < 1).mean(), (above < 5).mean(), loss.mean()


def score_batches(rows):
    y_true, scores = data.class_probabilities(max(rows - rows % UPDATES, UPDATES))
    return y_true.reshape(UPDATES, -1), scores.reshape(UPDATES, -1, scores.shape[1])


def auc_in_updates(ff, true_batches, score_batches):
    counts = ff.ClassScores()
    for y_true, scores in zip(true_batches, score_batches, strict=True):
        counts.update(y_true, scores)
    return counts.score("roc_auc_ovr")


def auc_of_batches(true_batches, score_batches):
    y_true, columns = true_batches.ravel(), np.concatenate(score_batches).T
    return np.mean([by_hand.roc_auc(y_true == at, column) for at, column in enumerate(columns)])


def grouped_scores(rows):
    """Fewer rows get fewer groups, so that each has both classes."""
    return *data.scores(rows), data.groups(rows, min(GROUPS, max(rows // 100, 1)))


def group_auc(ff, y_true, y_score, group):
    return ff.Curve(y_true, y_score, by={"group": group}).table("roc_auc")["roc_auc"]


def auc_of_each_group(y_true, y_score, group):
    order = np.argsort(group, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(group[order])) + 1)
    return [by_hand.roc_auc(y_true[rows], y_score[rows]) for rows in members]


def top_class(ff, y_true, scores):
    return ff.Confusion(y_true, scores=scores).score("accuracy")


def list_column(name, container, prepare):
    """The answer to match is that of the array, which other rows check."""
    return Race(
        f"{name}, 50k × 1,000 as {container}",
        50_000,
        wide_probabilities,
        Calls(lambda y_true, scores: prepare(y_true, *held_in(container, [scores]))),
        reference=lambda *columns: prepare(*columns)(),
        baseline=Baseline("the array", prepare, 1.5),
    )


ROWS = [
    Race(
        "top-1, top-5 and log loss of logits, float32 50k × 1,000",
        50_000,
        wide_logits,
        written_as(tops_and_loss),
        peers=[peers.torch_tops_and_loss],
        reference=tops_and_loss_by_definition,
        tolerance=1e-6,  # The softmax is worked out in float32.
        lead=20,
    ),
    Race(
        "one-vs-rest AUC in 200 updates, float32 200k × 10",
        200_000,
        score_batches,
        written_as(auc_in_updates),
        peers=[peers.torcheval_auc_in_updates],
        reference=auc_of_batches,
        lead=15,
    ),
    Race(
        "AUC for 1,000 groups, float32, 5M",
        5_000_000,
        grouped_scores,
        written_as(group_auc),
        peers=[peers.polars_ds_group_auc],
        reference=auc_of_each_group,
        lead=15,
    ),
    list_column("ClassScores", "Arrow lists", with_fourfold(tops_and_loss)),
    list_column("ClassScores", "Polars lists", with_fourfold(tops_and_loss)),
    list_column("Confusion", "Arrow lists", with_fourfold(top_class)),
    list_column("top-5 accuracy", "Arrow lists", function("top_k_accuracy_score", k=5).fourfold),
]
