"""A score for each class, against references from the definitions and against the functions."""

import json
import math
import pickle

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference_named as reference
from checks import assert_close, assert_identical, raises_naming
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

OF_ROWS = ["top_1_accuracy", "top_2_accuracy", "top_9_accuracy", "mrr", "calibration_error"]
LOSSES = ["log_loss", "brier_score"]
AREAS = [
    *("roc_auc_ovr", "roc_auc_ovr_weighted", "roc_auc_ovr_micro"),
    *("average_precision_macro", "average_precision_weighted", "average_precision_micro"),
]
TRUTH = ["oak", "elm", "ash", "oak"]
TREES = ["oak", "elm", "ash"]
SCORES = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.1, 0.1, 0.8], [0.2, 0.3, 0.5]]


def drawn(rows, width, dtype=np.float64, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, width, rows)
    logits = random.normal(0, 2, (rows, width))
    logits[np.arange(rows), truth] += random.normal(5, 3, rows)
    return truth, logits.astype(dtype)


def softmax(logits):
    terms = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return terms / terms.sum(axis=1, keepdims=True)


@st.composite
def scored_rows(draw):
    """Every class has a row, and sixteenths make many exact ties."""
    width = draw(st.integers(2, 5))
    truth = [*range(width), *draw(st.lists(st.integers(0, width - 1), max_size=12))]
    cuts = st.lists(st.integers(0, 16), min_size=width - 1, max_size=width - 1)
    scores = [(np.diff([0, *sorted(draw(cuts)), 16]) / 16).tolist() for _ in truth]
    weight = draw(st.sampled_from([None, st.integers(1, 9), st.floats(0.1, 9)]))
    return truth, scores, None if weight is None else [draw(weight) for _ in truth]


@pytest.mark.parametrize("metric", OF_ROWS + LOSSES + AREAS)
@given(scored_rows())
def test_metrics_equal_the_reference(metric, rows):
    truth, scores, weights = rows
    found = ff.ClassScores(truth, scores, sample_weight=weights).score(metric)
    assert found == pytest.approx(reference.class_score_metric(metric, *rows), abs=1e-12)


@pytest.mark.parametrize("metric", ["top_2_accuracy", "mrr", *LOSSES])
@given(
    st.lists(st.lists(st.integers(-8, 8), min_size=3, max_size=3), min_size=3), st.floats(-1e3, 1e3)
)
def test_logits_equal_the_reference(metric, logits, shift):
    truth = [at % 3 for at in range(len(logits))]
    found = ff.ClassScores(truth, np.add(logits, shift), logits=True).score(metric)
    expected = reference.class_score_metric(metric, truth, list(map(reference.softmax, logits)))
    assert found == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("metric", AREAS)
@given(st.lists(st.lists(st.integers(0, 9), min_size=6, max_size=6), max_size=10))
def test_multilabel_areas_equal_the_reference(metric, rows):
    marks = [[1, 0, 1], [0, 1, 0], *([value % 2 for value in row[:3]] for row in rows)]
    scores = [[0.5] * 3, [0.4] * 3, *([value / 9 for value in row[3:]] for row in rows)]
    found = ff.ClassScores(np.array(marks), scores, multilabel=True).score(metric)
    assert found == pytest.approx(reference.over_classes(metric, marks, scores))


@pytest.mark.parametrize("width", [2, 3, 15, 16, 17, 65, 1000, 2500])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_logits_of_any_width_on_every_machine(width, dtype, on_every_machine):
    truth, logits = drawn(100_000 // width + 30, width, dtype)
    metrics = ["accuracy", "top_3_accuracy", *LOSSES, "calibration_error", "roc_auc_ovr_micro"]

    def figures():
        state = ff.ClassScores(truth, logits, logits=True)
        return np.array([state.score(metric) for metric in metrics])

    assert_identical(on_every_machine(figures))
    exact, every = softmax(logits.astype(np.float64)), {"labels": range(width)}
    right = logits.argmax(axis=1) == truth
    expected = [
        right.mean(),
        ff.top_k_accuracy_score(truth, logits, k=3, **every),
        -np.log(exact[np.arange(len(truth)), truth]).mean(),
        ff.brier_score_loss(truth, exact, **every),
        ff.Curve(right, exact.max(axis=1)).score("calibration_error"),
        ff.roc_auc_score(truth[:, None] == np.arange(width), exact, average="micro"),
    ]
    assert figures() == pytest.approx(expected, rel=1e-11 if dtype == np.float64 else 2e-5)


def test_extreme_logits():
    sure = ff.ClassScores([0], np.array([[0, -40, -np.inf]], np.float32), logits=True)
    assert sure.score("log_loss") == pytest.approx(math.exp(-40), rel=1e-6)
    assert ff.ClassScores([1], [[1e4, -1e4]], logits=True).score("log_loss") == 2e4
    ruled_out = ff.ClassScores([1], [[0, -np.inf]], logits=True)
    assert ff.ClassScores.from_json(ruled_out.to_json()).score("log_loss") == math.inf
    assert not ruled_out.check("log_loss<=100")
    for row in ([np.inf, 0], [-np.inf, -np.inf], [np.nan, 0]):
        with raises_naming("scores", row=1):
            ff.ClassScores([0, 0], [[0, 0], row], logits=True)


@pytest.mark.parametrize("row", [[2.0, -1.0], [0.9, 0.8], [-0.1, -2.3], [0.0, 0.0]])
def test_scores_that_are_no_probabilities_name_logits(row):
    with pytest.raises(ValueError, match=r"at row 1, .* logits=True"):
        ff.ClassScores([0, 1], [[0.5, 0.5], row])


def test_parts_equal_the_other_objects():
    truth, logits = drawn(500, 4)
    scores, by = softmax(logits), {"half": np.arange(500) % 2}
    state = ff.ClassScores(truth, scores, by=by)
    assert state.confusion == ff.Confusion(truth, scores=scores, by=by)
    assert state.curve(2) == ff.Curve(truth == 2, scores[:, 2], by=by)
    assert state.confidence == ff.Curve(scores.argmax(1) == truth, scores.max(1), by=by)
    assert_close(state.calibration(), state.confidence.calibration())
    assert state.score("roc_auc", pos_label=2) == state.per_class()["roc_auc"][2]
    assert state.interval("roc_auc", pos_label=2) == state.curve(2).interval("roc_auc")
    assert state.interval("top_1_accuracy") == state.interval("accuracy")
    some = state.per_class("roc_auc", labels=[3, 1])["roc_auc"]
    assert state.score("roc_auc_ovr", labels=[3, 1]) == pytest.approx(some.mean())


def spark_vectors(rows):
    sparse = {"type": 0, "size": 3, "indices": [2, 0, 1], "values": [rows[0][2], *rows[0][:2]]}
    dense = ({"type": 1, "size": None, "indices": None, "values": row} for row in rows[1:])
    return pa.array([sparse, *dense])


def named(rows):
    return {f"p_{TREES[at]}": [row[at] for row in rows] for at in (2, 0, 1)}


CONTAINERS = {
    "fortran": np.asfortranarray,
    "masked": np.ma.array,
    "arrow-lists": lambda rows: pa.chunked_array([pa.array([[0.0], *rows])[1:3], rows[2:]]),
    "arrow-fixed": lambda rows: pa.array([[0.0] * 3, *rows], pa.list_(pa.float64(), 3))[1:],
    "arrow-tensor": lambda rows: pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(rows)),
    "spark-vectors": spark_vectors,
    "polars-lists": lambda rows: pl.Series(rows),
    "polars-arrays": lambda rows: pl.Series(np.array(rows)),
    "pandas-lists": lambda rows: pd.Series(list(np.array(rows))),
    "pandas-arrow": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
    "pandas-frame": lambda rows: pd.DataFrame(named(rows)),
    "polars-frame": lambda rows: pl.DataFrame(named(rows)),
    "arrow-table": lambda rows: pa.table(named(rows)),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=list(CONTAINERS))
def test_every_container_gives_one_answer(container):
    expected = ff.ClassScores(TRUTH, SCORES, classes=TREES)
    assert ff.ClassScores(TRUTH, container(SCORES), classes=TREES).to_json() == expected.to_json()
    assert ff.Confusion(TRUTH, scores=container(SCORES), classes=TREES) == expected.confusion
    assert expected.score("mrr") == pytest.approx((1 + 1 / 2 + 1 + 1 / 3) / 4)


@pytest.mark.parametrize("container", [pa.array, pl.Series])
def test_lists_that_are_null_or_of_another_length(container):
    state = ff.ClassScores([0, 1, 1], container([[0.9, 0.1], None, [None, 1.0]]), missing="drop")
    assert (state.rows, state.dropped) == (1, 2)
    unseen = ff.ClassScores([1], container([[0.5, 0.5], None])[1:], missing="drop")
    total = pickle.loads(pickle.dumps(unseen + state + unseen))
    assert (total.dropped, total.score("log_loss")) == (4, pytest.approx(-math.log(0.9)))
    with pytest.raises(ValueError, match="3 values at row 1, but 2 at row 0"):
        ff.ClassScores([0, 1], container([[0.9, 0.1], [0.2, 0.3, 0.5]]))
    assert ff.log_loss([0, 1], container([[0.5, 0.5]] * 2)) == pytest.approx(math.log(2))


def test_batches_need_the_same_columns():
    state = ff.ClassScores(TRUTH, pd.DataFrame(SCORES, columns=TREES))
    assert state.labels == sorted(TREES)
    with pytest.raises(ValueError, match="same columns"):
        state.update(["oak"], pd.DataFrame({"oak": [1.0], "elm": [0.0]}))
    with pytest.raises(ValueError, match="Count them apart"):
        state.update(["oak"], ranked=[["oak"]])
    with pytest.raises(ValueError, match="columns of scores stand for 0, 1, 2"):
        ff.ClassScores([0, 255], SCORES[:2])


@pytest.mark.parametrize("side", [3, 20])
def test_masks_with_a_key_and_a_weight_for_each_image(side):
    random = np.random.default_rng(0)
    masks, logits = random.integers(0, 3, (4, side, side)), random.normal(size=(4, 3, side, side))
    masks[1], masks[0, 0], logits[0, :, 0] = 255, 255, np.nan
    beside = {"by": {"site": ["a", "b", "c", "a"]}, "sample_weight": [1, 2, 3, 4]}
    kept = masks.ravel() != 255
    sites, weights = (
        np.repeat(own, side * side)[kept] for own in (["a", "b", "c", "a"], [1, 2, 3, 4])
    )
    truth, rows = masks.ravel()[kept], np.moveaxis(logits, 1, -1).reshape(-1, 3)[kept]
    flat = {"by": {"site": sites}, "sample_weight": weights}

    state = pickle.loads(pickle.dumps(ff.ClassScores(class_axis=1, logits=True, ignore=255)))
    state.update(masks, logits, **beside)
    assert state == ff.ClassScores(truth, rows, logits=True, ignore=255, **flat)
    assert list(state.groups) == ["a", "c"]
    confusion = ff.Confusion(class_axis=1, ignore=255)
    confusion.update(masks, scores=logits, **beside)
    assert confusion == state.confusion
    binary = np.where(masks == 255, 255, masks == 1)
    pixels = ff.Curve(binary, logits[:, 1], ignore=255, **beside)
    assert pixels == ff.Curve((truth == 1).astype(int), rows[:, 1], ignore=255, **flat)
    with pytest.raises(ValueError, match="same shape"):
        ff.Curve(binary, np.zeros(4))


LISTS = [["oak", "elm"], ["oak", "ash", "elm"], ["oak"], ["elm", "oak", "oak"]]


@pytest.mark.parametrize("container", [list, pa.array, pl.Series, pd.Series])
def test_ranked_labels(container):
    state = ff.ClassScores(TRUTH, ranked=container(LISTS))
    assert [state.score(f"top_{k}_accuracy") for k in (1, 2, 3)] == [0.25, 0.5, 0.75]
    assert state.score("mrr") == pytest.approx((1 + 1 / 3 + 0 + 1 / 2) / 4)
    assert state.confusion == ff.Confusion(TRUTH, [row[0] for row in LISTS])
    with pytest.raises(ValueError, match="needs 4 ranked labels a row, and these have 3"):
        state.score("top_4_accuracy")
    with pytest.raises(ValueError, match="only ranked labels"):
        state.score("log_loss")


@pytest.mark.parametrize(("missing", "accuracy"), [("drop", 1), ("wrong", 1 / 3)])
def test_empty_lists_are_missing(missing, accuracy):
    with raises_naming("ranked", row=1):
        ff.ClassScores([1, 2, 3], ranked=[[2, 1], [], None])
    state = ff.ClassScores([1, 2, 3], ranked=[[2, 1], [], None], missing=missing)
    assert state.score("top_2_accuracy") == accuracy


@pytest.mark.parametrize("logits", [False, True])
def test_multilabel_thresholds(logits):
    random = np.random.default_rng(0)
    marks, scores = random.random((200, 3)) < 0.4, random.random((200, 3))
    tags = [{TREES[at] for at in np.flatnonzero(row)} for row in marks]
    given = np.log(scores / (1 - scores)) if logits else scores
    options = {"classes": TREES, "multilabel": True}
    state = ff.ClassScores(tags, given, logits=logits, **options)
    assert state.at(0.5) == state.confusion == ff.Confusion(marks, scores >= 0.5, **options)
    strict, expected = state.at(0.8), ff.Confusion(marks, scores >= 0.8, **options)
    np.testing.assert_equal(strict.per_class(), expected.per_class())
    for counts in (strict, pickle.loads(pickle.dumps(strict + expected))):
        assert counts.score("hamming_loss") == expected.score("hamming_loss")
        with pytest.warns(ff.UndefinedMetricWarning, match="whole rows"):
            assert math.isnan(counts.score("f1_samples"))
        assert not counts.check("accuracy>=0")
    frames = pd.DataFrame(marks, columns=TREES), pd.DataFrame(named(given.tolist()))
    assert ff.ClassScores(*frames, logits=logits, **options) == state


def test_multilabel_rows_with_a_gap_are_dropped_whole():
    tags, scores = [{0}, {1}, None, {0, 1}], [[0.9, 0.1], [0.2, 0.7], [0.5, 0.5], [0.0, np.nan]]
    state = ff.ClassScores(tags, scores, multilabel=True, missing="drop")
    assert (state.dropped, state.curve(0).rows, state.score("roc_auc_ovr")) == (2, 2, 1)
    with raises_naming("y_true", row=1):
        ff.ClassScores([{0}, {7}], scores[:2], multilabel=True)


def test_without_curves_the_counts_do_not_follow_the_rows():
    truth, logits = drawn(50_000, 4)
    state = ff.ClassScores(truth, logits, logits=True, curves=False)
    assert len(state.to_json()) < 2_000
    assert state.calibration()["weight"].sum() == 50_000
    for ask in (lambda: state.score("roc_auc_ovr"), lambda: state.curve(0)):
        with pytest.raises(ValueError, match="curves=False"):
            ask()


def test_too_many_scores_are_refused(monkeypatch):
    monkeypatch.setattr("fourfold._curve.MOST_SCORES", 100)
    truth, logits = drawn(20, 3)
    state = ff.ClassScores(truth, logits, logits=True)
    state.update(truth, logits)
    with pytest.raises(MemoryError, match="curves=False"):
        state.update(truth, logits * 2)
    assert state.rows == 40


def test_a_class_with_no_row_leaves_the_mean_of_areas_undefined():
    state = ff.ClassScores([0, 1], [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1]])
    assert math.isnan(state.score("roc_auc_ovr"))
    assert not state.check("average_precision_macro>=0")
    assert state.score("roc_auc_ovr_weighted") == state.score("roc_auc_ovr", labels=[0, 1]) == 1


def test_report():
    truth, logits = drawn(300, 7)
    state = ff.ClassScores(truth, logits, logits=True, by={"day": np.arange(300) % 3})
    report = json.loads(state.report("json"))
    for metric in ("top_5_accuracy", "log_loss", "calibration_error", "roc_auc_ovr"):
        assert report["metrics"][metric]["value"] == state.score(metric)
    assert [own["roc_auc"] for own in report["classes"]] == state.per_class()["roc_auc"].tolist()
    page = state.report("html")
    assert "Reliability" in page and "Share of rows kept" in page
    chosen = json.loads(
        state.report("json", metrics=["top_3_accuracy", "log_loss"], sort="log_loss")
    )
    assert chosen["metrics"]["top_3_accuracy"]["value"] == state.score("top_3_accuracy")
    assert chosen["metrics"]["accuracy"]["value"] is None
    losses = [group["log_loss"] for group in chosen["groups"]]
    assert losses == sorted(state.table("log_loss")["log_loss"], reverse=True)
    with pytest.raises(ValueError, match="needs a score for each class"):
        state.confusion.report(metrics=["mrr"])


def test_plots():
    state = ff.ClassScores(TRUTH, SCORES, classes=TREES)
    assert state.plot().lines[0].get_ydata().tolist() == [0, 1, 1]
    x, y = state.plot("coverage").lines[0].get_data()
    assert (x[-1], y[-1], y[0]) == (1, 0.5, 1)
