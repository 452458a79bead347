"""A prediction that is no class is a miss for its true class, and a false alarm for none."""

import json
import pickle

import fourfold as ff
import numpy as np
import pytest
import reference
from checks import assert_close, raises_naming
from hypothesis import given
from hypothesis import strategies as st
from reference_named import answer_rate
from strategies import MAX_ROWS, column, covering, some_of, weights

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LENIENT = {"unknown": "wrong", "missing": "wrong"}
CASES = [(["a", "b", "c"], "skip", ["?", "I cannot say"]), ([3, 1, 2], 255, [-1, 10**12])]
AVERAGED = ["precision", "recall", "f1", "jaccard", "specificity", "npv"]


def averaged(stem, average, *columns, **options):
    return getattr(reference, f"{stem}_score")(*columns, average=average, **options)


@given(st.data(), st.sampled_from(CASES), st.integers(3, MAX_ROWS))
def test_metrics_equal_those_over_just_the_classes(data, case, rows):
    classes, ignored, strays = case
    truth = data.draw(covering(classes, rows))
    answers = data.draw(column(st.sampled_from([*classes, *strays, ignored, None]), rows))
    weight = data.draw(some_of(sample_weight=weights(rows, zeros=False)))
    state = ff.Confusion(truth, answers, classes=classes, ignore=ignored, **LENIENT, **weight)
    as_one = [answer if answer in classes else ignored for answer in answers]

    assert (state.labels, state.rows, state.dropped) == (classes, rows, 0)
    whole = np.array(
        reference.confusion_matrix(truth, as_one, labels=[*classes, ignored], **weight)
    )
    assert_close(state.matrix(), whole[:-1, :-1])
    assert_close(state.unanswered, whole[:-1, -1])
    assert_close(state.score("answer_rate"), answer_rate(answers, classes, **weight))
    for name, function in {
        "accuracy": reference.accuracy_score,
        "balanced_accuracy": reference.balanced_accuracy_score,
        "matthews_corrcoef": reference.matthews_corrcoef,
        "cohen_kappa": reference.cohen_kappa_score,
    }.items():
        assert_close(state.score(name), function(truth, as_one, **weight), 1e-9)
    chosen = data.draw(st.none() | st.lists(st.sampled_from(classes), min_size=1, unique=True))
    for stem in AVERAGED:
        for average in ("micro", "macro", "weighted"):
            options = {"labels": chosen or classes, "zero_division": 0.0} | weight
            ours = state.score(f"{stem}_{average}", labels=chosen, zero_division=0.0)
            assert_close(ours, averaged(stem, average, truth, as_one, **options), 1e-9)
    assert ff.Confusion.from_json(state.to_json()) == pickle.loads(pickle.dumps(state)) == state


@pytest.mark.parametrize("size", [40, 20_000])
def test_a_stream_of_free_text_equals_the_whole(size):
    truth = ["a", "b"] * (size // 2)
    answers = [label if row % 4 == 0 else f"answer {row}" for row, label in enumerate(truth)]
    keys = np.arange(size) % 3
    options = {"classes": ["a", "b"], "unknown": "wrong"}
    stream = ff.Confusion(**options)
    for start in range(0, size, 500):
        rows = slice(start, start + 500)
        stream.update(truth[rows], answers[rows], by={"key": keys[rows]})
    assert stream == ff.Confusion(truth, answers, by={"key": keys}, **options)
    assert stream.unanswered.tolist() == [size // 4, size // 2]
    assert sum(stream.groups.values()).score("answer_rate") == 0.25


def test_a_predicted_ignore_value_is_no_class():
    for options in ({}, {"classes": [0, 1]}, {"classes": [0, 1, 255]}):
        state = ff.Confusion([0, 0, 1, 255], [0, 255, 1, 1], ignore=255, **options)
        assert (state.labels, state.rows, state.unanswered.tolist()) == ([0, 1], 3, [1, 0])
        assert state.top_confusions()["true"] == []


def test_a_column_of_scores_can_stand_for_the_ignored_class():
    state = ff.Confusion([1, 2, 0], scores=np.eye(3)[[0, 2, 1]], classes=[0, 1, 2], ignore=0)
    assert (state.labels, state.score("accuracy"), state.score("answer_rate")) == ([1, 2], 0.5, 0.5)


@pytest.mark.parametrize("truth", [["a", None], ["a", "z"]])
def test_the_truth_is_never_excused(truth):
    with raises_naming("y_true", row=1):
        ff.Confusion(truth, ["a", "a"], classes=["a", "b"], **LENIENT)


def test_options_that_cannot_apply_are_refused():
    with raises_naming("classes"):
        ff.Confusion(unknown="wrong")
    with raises_naming("multilabel"):
        ff.Confusion(multilabel=True, missing="wrong")
    with raises_naming("missing"):
        ff.Curve(missing="wrong")
    with raises_naming("text"):
        ff.Confusion([1, 2], ["1", "2"], classes=[1, 2], unknown="wrong")


def test_labels_have_to_be_classes_of_an_average():
    state = ff.Confusion(list("aab"), list("abb"))
    with raises_naming("accuracy"):
        state.score("accuracy", labels=["a"])
    with raises_naming("labels", "A"):
        state.score("f1_macro", labels=["A"])
    with raises_naming("labels", "z"):
        ff.Confusion(list("ab"), list("ab"), classes=["a", "b"]).score(
            "f1_micro", labels=["a", "z"]
        )
    assert state.score("f1_macro", labels=["a", "z"]) == pytest.approx(1 / 3)
    table = state.table("accuracy", "precision_micro", labels=["b"])
    assert_close((table["accuracy"], table["precision_micro"]), ([2 / 3], [0.5]))


@pytest.fixture(scope="module")
def tagged():
    random = np.random.default_rng(0)
    truth = random.choice(["O", "PER", "LOC"], 600, p=[0.6, 0.2, 0.2])
    models = (
        np.where(random.random(600) < right, truth, random.choice(["O", "PER", "?"], 600))
        for right in (0.5, 0.8)
    )
    return truth, *models


@pytest.mark.parametrize("metric", ["f1_micro", "recall_micro", "f1_macro", "precision_weighted"])
def test_intervals_and_comparisons_follow_labels(metric, tagged):
    truth, old, new = tagged
    options, labels = {"classes": ["O", "PER", "LOC"], "unknown": "wrong"}, ["PER", "LOC"]
    stem, average = metric.split("_")
    expected = [
        averaged(stem, average, list(truth), list(own), labels=labels) for own in (old, new)
    ]
    found = ff.Confusion(truth, new, **options).interval(metric, labels=labels)
    assert_close(found.value, expected[1])
    assert 0.01 < found.value - found.low < 0.08 and 0.01 < found.high - found.value < 0.08
    result = ff.compare(truth, old, new, metric=metric, labels=labels, **options)
    assert_close((result.a, result.b), tuple(expected))
    assert 0 < result.low < result.difference < result.high


def test_compare_applies_the_rules_to_both_models():
    truth, full, patchy = list("aabb"), list("aabb"), ["a", None, "?", "b"]
    for a, b, difference in ((full, patchy, -0.5), (patchy, full, 0.5)):
        for metric in ("accuracy", "answer_rate"):
            result = ff.compare(truth, a, b, metric=metric, classes=["a", "b"], **LENIENT)
            assert (result.difference, result.p_value, result.rows) == (difference, 0.5, 4)
        with raises_naming("classes", row=2):
            ff.compare(truth, a, b, classes=["a", "b"], missing="wrong")


def test_reports_show_the_unanswered_rows(tagged):
    truth, _, answers = tagged
    options = {"classes": ["O", "PER", "LOC"], "unknown": "wrong", "by": np.arange(600) % 2}
    state, strays = ff.Confusion(truth, answers, **options), answers == "?"
    report = json.loads(state.report("json", labels=["PER", "LOC"]))
    assert report["unanswered"] == strays.sum()
    assert report["metrics"]["answer_rate"]["value"] == pytest.approx(1 - strays.mean())
    assert report["metrics"]["f1_micro"]["value"] == state.score("f1_micro", labels=["PER", "LOC"])
    assert report["groups"][1]["answer_rate"] == pytest.approx(1 - strays[1::2].mean())
    assert [(row["label"], row["unanswered"]) for row in report["classes"]] == [
        (label, strays[truth == label].sum()) for label in ("PER", "LOC")
    ]
    for form in ("text", "markdown", "html"):
        assert f"{strays.sum()} unanswered" in state.report(form)
        assert "(no answer)" in state.report(form)
