"""Which class a named column stands for: one answer in every function, object and dataframe."""

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from checks import assert_close, raises_naming

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]
FUNCTIONS = {
    "roc_auc": lambda *data, **options: ff.roc_auc_score(*data, multi_class="ovr", **options),
    "roc_auc_ovo": lambda *data, **options: ff.roc_auc_score(*data, multi_class="ovo", **options),
    "log_loss": ff.log_loss,
    "d2_log_loss": ff.d2_log_loss_score,
    "brier": ff.brier_score_loss,
    "d2_brier": ff.d2_brier_score,
    "hinge": ff.hinge_loss,
    "top_k": lambda *data, **options: ff.top_k_accuracy_score(*data, k=1, **options),
}
TREES = ["oak", "ash", "elm"]

# The class of each column, and its name.
NAMED = [
    (TREES, TREES),
    (TREES, ["p_oak", "p_ash", "p_elm"]),
    (TREES, ["oak_score", "ash_score", "elm_score"]),
    (TREES, ["P(oak)", "P(ash)", "P(elm)"]),
    (TREES, ["poak", "pash", "pelm"]),
    (TREES, [("p", "oak"), ("p", "ash"), ("p", "elm")]),
    (["cow", "cat", "cod"], ["p_cow", "p_cat", "p_cod"]),
    (["bring", "sing", "acting"], ["bring_p", "sing_p", "acting_p"]),
    (["type_b", "type_c", "type_a"], ["type_b", "type_c", "type_a"]),
    (["type_b", "type_c", "type_a"], ["p_type_b", "p_type_c", "p_type_a"]),
    (["AAA", "AA", "AAAA"], ["p_AAA", "p_AA", "p_AAAA"]),
    (["a", "A", "b"], ["a", "A", "b"]),
    (["2", "10", "1"], [2, 10, 1]),
    ([2, 0, 1], [2, 0, 1]),
    ([3, 1, 2], [3.0, 1.0, 2.0]),
    ([1, 10, 2], ["1", "10", "2"]),
    ([1, 10, 2], ["1.0", "10.0", "2.0"]),
    ([30, 10, 20], ["30", "10", "20"]),
    ([12, 10, 11], ["p12", "p10", "p11"]),
    ([2, 0, 1], ["model1_02", "model1_00", "model1_01"]),
    ([1, -1, 0], ["p_1", "p_-1", "p_0"]),
    ([-1, -3, -2], ["p_-1", "p_-3", "p_-2"]),
    ([3, 1, 2], ["p-3", "p-1", "p-2"]),
    ([True, False], ["True", "False"]),
    ([True, False], ["p_true", "p_false"]),
    ([True, False], ["1", "0"]),
    ([1, 0], [True, False]),
]
MISMATCHED = [
    (TREES, ["oak", "ash", "other"]),
    (TREES, ["oak", "ash", "Elm"]),
    (TREES, ["Oak", "Ash", "Elm"]),
    (TREES, ["p_OAK", "p_ASH", "p_ELM"]),
    (TREES, ["p_oak", "p_ash", "elm"]),
    (TREES, ["probOak", "ash_score", "q elm"]),
    (TREES, ["oak", "ash", "oak"]),
    (["New York", "San Jose"], ["p_san_jose", "p_new_york"]),
    (["Type1", "Type2"], ["type2", "type1"]),
    ([0, 1, 2], ["p1", "p2", "p3"]),
    ([0, 1, 2], [1, 2, 3]),
    ([0, 1, 2], ["1", "0", "other"]),
    ([0, 1, 2], ["1", "1.0", "2"]),
]


def rows_of(classes):
    """True labels, and probabilities with a column for each class in the given order."""
    random = np.random.default_rng(0)
    truth = [classes[row % len(classes)] for row in range(30)]
    return truth, random.dirichlet(np.ones(len(classes)), len(truth))


def frames_of(scores, names):
    yield pd.DataFrame(scores, columns=pd.Index(names, tupleize_cols=False))
    if all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
        yield from (hold(dict(zip(names, scores.T, strict=True))) for hold in FRAMES[1:])


@pytest.mark.parametrize(("classes", "names"), NAMED, ids=str)
def test_functions_go_by_name(classes, names):
    truth, scores = rows_of(classes)
    in_order = scores[:, np.argsort(classes)]
    for frame in frames_of(scores, names):
        for function in FUNCTIONS.values():
            assert_close(function(truth, frame), function(truth, in_order))
            assert_close(function(truth, frame, labels=classes[::-1]), function(truth, in_order))
        if len(classes) > 2:
            expected = ff.average_precision_score(truth, in_order)
            assert_close(ff.average_precision_score(truth, frame), expected)


@pytest.mark.parametrize(("classes", "names"), NAMED, ids=str)
def test_objects_go_by_name_even_in_batches_of_one_row(classes, names):
    truth, scores = rows_of(classes)
    expected = ff.Confusion(truth, [classes[at] for at in scores.argmax(1)]).matrix()
    for frame in frames_of(scores, names):
        for options in ({}, {"classes": sorted(classes)}):
            counts = ff.Confusion(truth[:0], scores=frame[:0], **options)
            for row in range(len(truth)):
                counts.update(truth[row : row + 1], scores=frame[row : row + 1])
            assert counts.labels == sorted(classes)
            assert_close(counts.matrix(), expected)


@pytest.mark.parametrize(("classes", "names"), MISMATCHED, ids=str)
def test_names_that_match_in_part_are_refused(classes, names):
    truth, scores = rows_of(classes)
    for frame in frames_of(scores, names):
        for function in FUNCTIONS.values():
            for labels in (None, sorted(classes)):
                with raises_naming("by name"):
                    function(truth, frame, labels=labels)
        for listed in (None, classes):
            with pytest.raises(ValueError, match=r"by name|y_true has"):
                ff.Confusion(truth, scores=frame, classes=listed)


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (TREES, ["first", "second", "third"]),
        (TREES, ["p2", "p0", "p1"]),
        (TREES, ["x", "x", "x"]),
        ([3, 1, 2], [0, 1, 2]),
        ([3, 1, 2], ["column_0", "column_1", "column_2"]),
        ([1, 0], ["model1_low", "model1_high"]),
    ],
    ids=str,
)
def test_other_names_go_by_position(classes, names):
    truth, scores = rows_of(classes)
    for frame in frames_of(scores, names):
        for function in FUNCTIONS.values():
            assert function(truth, frame) == pytest.approx(function(truth, scores))
            with raises_naming("labels", "sorted"):
                function(truth, frame, labels=classes)
        expected = ff.Confusion(truth, scores=scores, classes=classes)
        assert ff.Confusion(truth, scores=frame, classes=classes) == expected


@pytest.mark.parametrize(("classes", "names"), NAMED, ids=str)
def test_a_column_may_name_a_class_with_no_true_row(classes, names):
    _, scores = rows_of(classes)
    for frame in frames_of(scores, names):
        for place, label in enumerate(classes):
            assert_close(ff.log_loss([label] * 30, frame), float(-np.log(scores[:, place]).mean()))


def test_a_column_for_a_class_that_is_not_listed_is_refused():
    frame = pd.DataFrame(np.eye(3), columns=TREES)
    with raises_naming("labels", "elm"):
        ff.log_loss(["oak"] * 3, frame, labels=["ash", "oak"])
    with raises_naming("scores", "3"):
        ff.Confusion(["oak"] * 3, scores=frame, classes=["ash", "oak"])


@pytest.mark.parametrize(
    ("truth", "names"),
    [([0, 1, 255], [0, 1]), ([1, 2, 255], ["p2", "p1"]), (["a", "b", "pad"], ["p_b", "p_a"])],
)
def test_a_true_label_that_no_column_stands_for_is_refused(truth, names):
    frame = pd.DataFrame([[0.25, 0.75]] * 3, columns=names)
    for listed in (None, truth[:2]):
        for function in FUNCTIONS.values():
            with raises_naming(str(truth[2])):
                function(truth, frame, labels=listed)
        counts = ff.Confusion(truth[:2], scores=frame[:2], classes=listed)
        with raises_naming(str(truth[2])):
            counts.update(truth, scores=frame)
        assert counts.rows == 2


@pytest.mark.parametrize(
    ("left_out", "options"), [("pad", {"ignore": "pad"}), (None, {"missing": "drop"})]
)
def test_rows_that_are_left_out_need_no_column(left_out, options):
    frame = pd.DataFrame({"p_b": [0.9, 0.1], "p_a": [0.1, 0.9]})
    counts = ff.Confusion([left_out] * 2, scores=frame, **options)
    counts.update(["b", left_out], scores=frame)
    counts.update([left_out] * 2, scores=frame)
    assert (counts.labels, counts.tp.tolist()) == (["b"], [1])


def test_a_batch_of_missing_labels_is_refused_for_those():
    with raises_naming("y_true", "missing", row=0):
        ff.Confusion([None], scores=pd.DataFrame({"p_b": [0.9], "p_a": [0.1]}))


def test_no_batch_turns_numbered_columns_into_positions():
    with raises_naming("y_true"):
        ff.Confusion([0], scores=pd.DataFrame({"p_5": [0.9], "p_6": [0.1]}))


def test_names_with_two_readings_are_refused():
    with raises_naming("could stand for"):
        ff.log_loss(["a"], pd.DataFrame({"a_a": [0.5], "a_b_a": [0.5]}))


def test_the_fields_of_a_polars_struct_are_names():
    scores = pl.DataFrame({"1": [0.9, 0.1], "0": [0.1, 0.9]}).to_struct()
    assert ff.Confusion([1, 0], scores=scores).score("accuracy") == 1


@pytest.mark.parametrize(
    ("true_names", "names"),
    [
        (["ash", "elm", "oak"], TREES),
        (["ash", "elm", "oak"], ["p_oak", "p_ash", "p_elm"]),
        (["is_ash", "is_elm", "is_oak"], ["p_oak", "p_ash", "p_elm"]),
        (["tree_ash", "tree_elm", "tree_oak"], TREES),
        ([0, 1, 2], [2, 0, 1]),
        ([0, 1, 2], ["p2", "p0", "p1"]),
        ([1, 2, 3], ["3.0", "1.0", "2.0"]),
    ],
    ids=str,
)
def test_indicator_frames_name_the_classes(true_names, names):
    labels, scores = rows_of([0, 1, 2])
    one_hot, moved = np.eye(3, dtype=int)[labels], scores[:, [2, 0, 1]]
    functions = [ff.log_loss, ff.d2_brier_score, ff.roc_auc_score, ff.average_precision_score]
    for truth in frames_of(one_hot, true_names):
        for frame in frames_of(moved, names):
            for function in functions:
                assert_close(function(truth, frame), function(one_hot, scores))
        for predicted in frames_of(one_hot[:, [2, 0, 1]], names):
            assert ff.accuracy_score(truth, predicted) == 1
            assert ff.Confusion(truth, predicted, multilabel=True).score("accuracy") == 1


@pytest.mark.parametrize("names", [["p_oak", "p_ash", "p_fir"], ["Oak", "Ash", "Elm"]])
@pytest.mark.parametrize("true_names", [TREES, ["is_oak", "is_ash", "is_elm"], ["oak"] * 3])
def test_indicator_frames_that_match_in_part_are_refused(true_names, names):
    truth, scores = (pd.DataFrame(np.eye(3), columns=each) for each in (true_names, names))
    with raises_naming("y_score", "by name"):
        ff.roc_auc_score(truth, scores)


def test_indicators_without_names_go_by_position_unless_numbers_say_otherwise():
    assert ff.roc_auc_score(np.eye(3), pd.DataFrame(np.eye(3), columns=[1, 2, 3])) == 1
    assert (
        ff.roc_auc_score(pd.DataFrame(np.eye(3), columns=[1, 2, 3]), pd.DataFrame(np.eye(3))) == 1
    )
    with raises_naming("y_proba", "by name", "by position"):
        ff.log_loss(np.eye(3), pd.DataFrame(np.eye(3), columns=[2, 0, 1]))


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("stray", [{"id": [7, 8, 9]}, {"confidence": [0.9, 0.8, 0.6]}])
def test_a_stray_column_is_no_class(frame, stray):
    truth = ["oak", "elm", "oak"]
    scores = frame(stray | {"oak": [0.9, 0.2, 0.6], "elm": [0.1, 0.8, 0.4]})
    (name,) = stray
    with pytest.raises(ValueError, match=f"'{name}' of scores seems to hold no class"):
        ff.Confusion(truth, scores=scores)
    with pytest.raises(ValueError, match=f"'{name}' of y_score seems to hold no class"):
        ff.top_k_accuracy_score(truth, scores, k=1)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_class_that_is_never_likely_is_no_stray(frame):
    scores = frame({"ash": [0, 0], "oak": [0.9, 0.2], "elm": [0.1, 0.8]})
    assert ff.Confusion(["oak", "elm"], scores=scores).score("accuracy") == 1


def test_names_that_differ_in_accents_do_not_go_by_position():
    scores = pd.DataFrame({"the": [0.9, 0.2], "cafe": [0.1, 0.8]})
    with pytest.raises(ValueError, match="matched by name"):
        ff.log_loss(["thé", "café"], scores)
