"""The text of classification_report. Its dict is tested with the other label metrics."""

import unicodedata
from fractions import Fraction

import fourfold as ff
import pytest
import reference
import sklearn.metrics
from checks import assert_matches_reference, outcome, raises_naming
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import label_call, multilabel_call

NAMES = ["a", "siskin", "two words", "lesser spotted woodpecker", "{0} %s"]


def display_width(text):
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def has_an_average_on_a_rounding_tie(report, digits):
    values = [v for name in report if name.endswith(" avg") for v in report[name].values()]
    return any(v == v and Fraction(v) * 10**digits % 1 == Fraction(1, 2) for v in values)


@pytest.mark.parametrize("calls", [label_call, multilabel_call])
@given(data=st.data(), digits=st.sampled_from([2, 0, 1, 4, 14]), named=st.booleans())
def test_text_is_sklearn_s_byte_for_byte(calls, data, digits, named):
    (y_true, y_pred), options = data.draw(calls("classification_report"))
    options = {key: options[key] for key in ("labels", "zero_division") if key in options}
    # With no row right, scikit-learn prints each support as a float.
    y_pred[0] = y_true[0]
    report = reference.classification_report(y_true, y_pred, **options)
    # On a tie the last digit depends on the order of summation.
    assume(not has_an_average_on_a_rounding_tie(report, digits))
    if named:
        classes = [name for name in report if name != "accuracy" and not name.endswith(" avg")]
        options["target_names"] = NAMES[: len(classes)]
    ours, theirs = (
        outcome(library.classification_report, y_true, y_pred, digits=digits, **options).value
        for library in (ff, sklearn.metrics)
    )
    assert ours == theirs
    assert type(ours) is str


def test_layout():
    assert ff.classification_report([0, 0, 0, 1, 1], [0, 0, 1, 1, 1]).split("\n") == [
        "              precision    recall  f1-score   support",
        "",
        "           0       1.00      0.67      0.80         3",
        "           1       0.67      1.00      0.80         2",
        "",
        "    accuracy                           0.80         5",
        "   macro avg       0.83      0.83      0.80         5",
        "weighted avg       0.87      0.80      0.80         5",
        "",
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["猫", "dog"],
        ["非常满意的长期客户", "不满意"],
        ["고양이", "ｆｕｌｌ"],
        ["cafe\u0301", "tea"],
    ],
)
@pytest.mark.parametrize("as_labels", [True, False])
def test_columns_align_by_display_width(names, as_labels):
    y, options = (names, {}) if as_labels else ([0, 1], {"target_names": names})
    lines = [line for line in ff.classification_report(y, y, **options).splitlines() if line]
    name_column = max(map(display_width, [*names, "weighted avg"]))
    assert {display_width(line) for line in lines} == {name_column + 41}


def test_target_names_are_the_keys_of_the_dict():
    options = {"labels": [2, 0], "target_names": ["high", "low"], "output_dict": True}
    assert_matches_reference("classification_report", [0, 1, 2], [0, 2, 2], **options)


def test_target_names_need_not_be_text():
    text = ff.classification_report([0, 1], [0, 1], target_names=[2024, 2.5])
    assert [line.split()[0] for line in text.splitlines()[2:4]] == ["2024", "2.5"]


@pytest.mark.parametrize("labels", [None, [0, 1]])
@pytest.mark.parametrize("names", [["one"], ["one", "two", "three"]])
def test_target_names_must_match_the_classes(labels, names):
    with raises_naming("target_names"):
        ff.classification_report([0, 1], [0, 1], labels=labels, target_names=names)


def test_weighted_support_shows_no_rounding_noise():
    text = ff.classification_report([0, 0, 1], [0, 0, 1], sample_weight=[0.1, 0.2, 1.1])
    assert text.splitlines()[2].split()[-1] in ("0.3", "0.30")


@pytest.mark.parametrize("name", ["accuracy", "macro avg", "weighted avg"])
def test_a_class_named_like_a_summary_line_is_not_lost(name):
    y = [name] * 5 + ["other"] * 2
    result = outcome(ff.classification_report, y, y, output_dict=True)
    if result.error is None:
        lines = [line for line in result.value.values() if isinstance(line, dict)]
        assert sorted(line["support"] for line in lines) == [2, 5, 7, 7]
    assert ff.classification_report(y, y).count(name) == 2


@pytest.mark.parametrize("y_pred", [[0.0, 1.0], [False, True]])
def test_mixed_kinds_of_number_are_shown_as_integers(y_pred):
    assert list(ff.classification_report([0, 1], y_pred, output_dict=True))[:2] == ["0", "1"]


def test_zero_has_no_sign():
    options = {"sample_weight": [1, -1, 1, 1.0], "zero_division": 0}
    text = ff.classification_report([0, 1, 2, 3], [1, 0, 3, 2], **options)
    assert "-0.00" not in text
