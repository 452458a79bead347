"""A curve holds scores as rows or as counts. No answer may show which."""

import pickle

import fourfold as ff
import numpy as np
import pytest

METRICS = ["roc_auc", "average_precision", "ks"]
LOSSES = ["log_loss", "brier_score", "calibration_error"]
ROWS = 300_000


def drawn(kind, rows, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.3
    scores = np.clip(random.normal(0.4 + 0.2 * truth, 0.2), 0, 1)
    return truth, {
        "float64": scores,
        "float32": scores.astype(np.float32),
        "float16": scores.astype(np.float16),
        "signed": (scores - 0.5).astype(np.float32),
        "few": scores.round(2),
        "some": scores.round(5).astype(np.float32),
        "falling": np.sort(np.minimum(scores * 2.5, 1))[::-1].astype(np.float32),
    }[kind]


def answers(curve, metrics):
    table = curve.thresholds("precision")
    return (
        [curve.score(name) for name in metrics],
        curve.best()[:2],
        tuple(curve.interval("roc_auc")),
        curve.at(0.25).matrix().tolist(),
        {name: column.tobytes() for name, column in table.items()},
    )


@pytest.mark.parametrize(
    "kind", ["float64", "float32", "float16", "signed", "few", "some", "falling"]
)
@pytest.mark.parametrize("batch", [ROWS, 70_001, 999])
def test_rows_give_the_answers_of_counts_to_the_last_bit(kind, batch):
    truth, scores = drawn(kind, ROWS)
    metrics = METRICS if kind == "signed" else METRICS + LOSSES
    curve = ff.Curve()
    for start in range(0, ROWS, batch):
        curve.update(truth[start : start + batch], scores[start : start + batch])
    before_sorting = curve.at(0.25).matrix().tolist()
    assert before_sorting == ff.confusion_matrix(truth, scores >= 0.25).tolist()
    assert answers(curve, metrics) == answers(pickle.loads(pickle.dumps(curve)), metrics)
    assert curve.score("roc_auc") == pytest.approx(ff.roc_auc_score(truth, scores), abs=1e-14)
    assert curve.thresholds()["threshold"].tolist() == np.unique(scores)[::-1].tolist()


@pytest.mark.parametrize("first", ["float64", "float32", "few"])
@pytest.mark.parametrize("second", ["float64", "signed", "float16"])
@pytest.mark.parametrize("rows", [50, 40_000])
def test_forms_mix(first, second, rows):
    parts = [drawn(first, 9_000), drawn(second, rows, seed=1), drawn(first, 700, seed=2)]
    curve = ff.Curve()
    for part in parts:
        curve.update(*part)
        curve.score("roc_auc")
    truth, scores = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    ones = ff.Curve(truth, scores.astype(np.float64), sample_weight=np.ones(len(truth), int))
    for name, column in ones.thresholds().items():
        np.testing.assert_array_equal(curve.thresholds()[name], column)
    assert curve.score("average_precision") == ones.score("average_precision")


def test_rows_add_to_weighted_and_whole_scores():
    rows = ff.Curve([0, 1], np.array([0.5, 2], np.float32))
    weighted = rows + ff.Curve([1], [0.25], sample_weight=[0.5])
    assert weighted.at(0.5).matrix().tolist() == [[0, 1], [0.5, 1]]
    assert weighted.score("roc_auc") == pytest.approx(2 / 3)
    assert (rows + ff.Curve([0], [3])).thresholds()["threshold"].tolist() == [3, 2, 0.5]
    with pytest.raises(ValueError, match="No one numeric type"):
        rows + ff.Curve([0], [2**60 + 1])


@pytest.mark.parametrize("kind", ["signed", "few"])
def test_groups_over_several_stretches_with_missing_scores(kind):
    truth, scores = drawn(kind, 2_200_000)
    keys = np.arange(len(truth)) % 3
    scores[::1001] = np.nan
    table = ff.Curve(truth, scores, by={"key": keys}, missing="drop").table("roc_auc")
    for key in range(3):
        kept = (keys == key) & ~np.isnan(scores)
        assert table["rows"][key] == kept.sum()
        assert table["roc_auc"][key] == pytest.approx(ff.roc_auc_score(truth[kept], scores[kept]))
