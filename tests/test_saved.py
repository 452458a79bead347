"""Saved counts: files of format version 1 keep loading, and damaged ones are refused."""

import contextlib
import json
import pickle

import fourfold as ff
import numpy as np
import pytest
from checks import assert_close, raises_naming
from fourfold import _core, _saved
from hypothesis import given, settings
from hypothesis import strategies as st
from state_kinds import KINDS, SAVED

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

# The files stand for those that users have. Add new ones, and never rewrite these.
FILES = {name: path.read_text() for name in KINDS if (path := SAVED / f"{name}.json").exists()}
KNOWN = json.loads((SAVED / "known-values.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", FILES)
def test_a_version_1_file_loads_with_its_known_values(name):
    state, known = KINDS[name].state.from_json(FILES[name]), KNOWN[name]
    assert json.loads(FILES[name])["version"] == 1
    assert repr(state.labels) == repr(known["labels"])
    assert (state.rows, state.dropped) == (known["rows"], known["dropped"])
    assert_close({metric: state.score(metric) for metric in known["scores"]}, known["scores"])


def test_a_newer_file_or_pickle_asks_for_an_upgrade(monkeypatch):
    state = ff.Confusion([0, 1], [1, 1])
    with monkeypatch.context() as future:
        future.setattr(_saved, "VERSION", _saved.VERSION + 1)
        text, pickled = state.to_json(), pickle.dumps(state)
    with raises_naming("Upgrade"):
        ff.Confusion.from_json(text)
    with raises_naming("Upgrade"):
        pickle.loads(pickled)


def test_other_json_and_the_other_kind_are_refused():
    for text in ("[]", "null", '{"format": "other"}'):
        with raises_naming("not counts"):
            ff.Confusion.from_json(text)
    with raises_naming("Curve", "Confusion"):
        ff.Confusion.from_json(FILES["curve"])


def test_text_that_is_cut_short_or_no_json_is_damaged():
    whole = FILES["text"].strip()
    for text in (*(whole[:end] for end in range(len(whole))), "[" * 100_000, b"\xff\xfe\xff"):
        with raises_naming("damaged"):
            ff.Confusion.from_json(text)


def places(value, path=()):
    """The path to every value in a document."""
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield (*path, step)
            yield from places(value[step], (*path, step))


def change(document, path, edit):
    for step in path[:-1]:
        document = document[step]
    if edit is None:
        del document[path[-1]]
    else:
        document[path[-1]] = edit(document[path[-1]])


@pytest.mark.parametrize("name", ["one-key", "tags-grouped", "curve-grouped"])
def test_every_field_is_required(name):
    for path in places(json.loads(FILES[name])):
        if isinstance(path[-1], str):
            change(document := json.loads(FILES[name]), path, None)
            with pytest.raises(ValueError, match=r"damaged|saved"):
                KINDS[name].state.from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("name", "path", "edit"),
    [
        ("plain", ["version"], lambda _: "1"),
        ("plain", ["rows", 0], lambda rows: rows + 1),
        ("plain", ["labels"], lambda labels: labels[::-1]),
        ("plain", ["counts", "true", -1], lambda _: 99),
        ("plain", ["counts", "amount", 0], lambda _: -1),
        ("plain", ["options", "classes"], lambda _: [0, 1]),
        ("plain", ["options", "ignore"], lambda _: 1),
        ("float-weights", ["counts", "amount", 0], lambda _: np.nan),
        ("one-key", ["keys", 0], lambda keys: [keys[0]] * len(keys)),
        ("several-keys", ["by"], lambda names: [names[0]] * len(names)),
        ("indicators", ["counts", 0, "tables", 0], lambda count: count + 1),
        ("curve", ["counts", 0, "scores"], lambda scores: scores[::-1]),
        ("curve", ["labels"], lambda _: [0, 1, 2]),
        ("curve", ["labels"], lambda _: []),
        ("curve", ["options", "score_digits"], lambda _: 2),
        ("curve-float-weights", ["counts", 0, "amounts", 0], lambda _: -1.0),
        ("curve-float-weights", ["rows", 0], lambda _: 0),
    ],
)
def test_counts_that_no_rows_could_give_are_damaged(name, path, edit):
    change(document := json.loads(FILES[name]), path, edit)
    with raises_naming("damaged"):
        KINDS[name].state.from_json(json.dumps(document))


ODD_VALUES = [None, True, 0, 1, -1, 3, 0.5, -0.0, 1e308, np.inf, 2**32, 2**63 - 1, 2**64, 10**400]
ODD_VALUES += ["", "owl", "\ud800", "drop", [], {}, [[]], [[0, 1], [1, 0]], [None], ["a", 1]]
EDITS = st.sampled_from(ODD_VALUES).map(lambda odd: lambda _: json.loads(json.dumps(odd)))
EDITS |= st.sampled_from(
    [
        None,
        lambda old: [old],
        lambda old: old[::-1] if isinstance(old, list) else not old,
        lambda old: old[:-1] if isinstance(old, list | str) else old,
        lambda old: old * 2 if isinstance(old, list | int | float) else old,
        lambda old: old + 1 if isinstance(old, int | float) else old,
    ]
)


def use_every_method(state):
    """A metric that does not apply may be refused. Nothing else may fail."""
    assert type(state).from_json(state.to_json()) == pickle.loads(pickle.dumps(state)) == state
    assert len(state.table()["rows"]) <= state.rows + state.dropped + 1
    assert len(set(state.labels)) == len(state.labels)
    with contextlib.suppress(OverflowError):
        assert (state + state).rows == 2 * state.rows
    if state.by:
        assert sum(group.rows for group in state.groups.values()) == state.rows
    if isinstance(state, ff.Curve):
        assert state.at(0.5).rows == state.rows
        assert len(state.thresholds()["tp"]) <= state.rows
        may_refuse = [state.best, state.calibration, lambda: state.interval("roc_auc")]
    elif isinstance(state, ff.ClassScores):
        assert len(state.per_class()["f1"]) == len(state.labels)
        assert state.confusion.rows == state.rows
        may_refuse = [state.calibration, lambda: state.at(0.25), lambda: state.report("html")]
        may_refuse += [lambda: state.confidence.best(), lambda: state.score("top_2_accuracy")]
    else:
        assert len(state.per_class()["f1"]) == len(state.labels)
        if not state.multilabel:
            assert state.matrix().shape == (len(state.labels),) * 2
            assert len(state.top_confusions(3)["count"]) <= 3
        may_refuse = [lambda: state.interval("accuracy"), lambda: state.interval("cohen_kappa")]
    for method in (*may_refuse, *(lambda m=name: state.score(m) for name in _core.metric_names())):
        with contextlib.suppress(ValueError):
            method()


@settings(max_examples=settings().max_examples * 20)
@given(st.sampled_from(list(KINDS)), st.data())
def test_a_changed_file_is_refused_or_works(name, data):
    document = json.loads(FILES.get(name) or KINDS[name].count(KINDS[name].rows(8)).to_json())
    for _ in range(data.draw(st.integers(1, 2))):
        # Choosing the depth first keeps the long lists from taking nearly every edit.
        paths = list(places(document))
        depth = data.draw(st.sampled_from(sorted({len(path) for path in paths})))
        path = data.draw(st.sampled_from([path for path in paths if len(path) == depth]))
        change(document, path, data.draw(EDITS))
    try:
        state = KINDS[name].state.from_json(json.dumps(document))
    except ValueError as error:
        assert "saved" in str(error)
    else:
        use_every_method(state)
