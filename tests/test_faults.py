"""Native errors arrive as data, with words for every kind."""

import pickle
import re
from pathlib import Path

import fourfold as ff
import pytest
from fourfold._faults import Fault
from fourfold._messages import Argument, Message, Option, Row

SOURCE = (Path(__file__).parents[1] / "rust/core/src/error.rs").read_text()
ABOUT_ARGUMENTS, ABOUT_ROWS, ABOUT_OPTIONS = (
    re.findall(r"^    (\w+),$", section, re.MULTILINE)
    for section in SOURCE.split("enum FaultKind {")[1].split("}")[0].split("//")[1:]
)


@pytest.mark.parametrize("kind", ABOUT_ARGUMENTS + ABOUT_ROWS + ABOUT_OPTIONS)
def test_every_kind_has_words(kind):
    clauses = [Fault("LabelOfType", "a", False, 3, "1", "number", [])] * 2
    row = 3 if kind in ABOUT_ROWS and kind != "MixedTypes" else None
    parts = Message.of(Fault(kind, "a", False, row, "1", "2", clauses).exception()).parts
    if kind in ABOUT_ROWS:
        assert {Argument("a"), Row(3)} <= set(parts)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            lambda: ff.accuracy_score([0, 1], [0, None]),
            [Argument("y_pred"), Row(1), Option("missing", "drop")],
        ),
        (
            lambda: ff.Confusion([0, 1], [0, 1], by={'a "b"': [1, 0.5]}),
            [Argument('a "b"', is_key=True), Row(1)],
        ),
        (
            lambda: ff.accuracy_score([0, 1], ["a", "b"]),
            [Argument("y_true"), Row(0), Argument("y_pred"), Row(0)],
        ),
        (lambda: ff.f1_score([0, 1], [0, 1], pos_label=9), [Option("pos_label")] * 2),
        (lambda: ff.Confusion(classes=[1, 1]), [Option("classes")]),
    ],
)
def test_arguments_rows_and_options_stay_apart_from_the_words(call, expected):
    with pytest.raises(ValueError, match=r"\w") as caught:
        call()
    parts = Message.of(pickle.loads(pickle.dumps(caught.value))).parts
    assert [part for part in parts if isinstance(part, Argument | Row | Option)] == expected
