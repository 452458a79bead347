"""What holds for every kind of state: parts add up, groups agree, failures change nothing."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import fourfold as ff
import numpy as np
import pytest
from checks import assert_close, raises_naming
from state_kinds import KINDS, LARGE, SMALL, each_kind, is_null, take

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")
each_size = pytest.mark.parametrize("size", [SMALL, LARGE])


def split(columns, seed):
    """Shuffled batches: an empty one, a single row, two fifths of the rows and some others."""
    random, rows = np.random.default_rng(seed), len(columns["y_true"])
    cuts = [0, 0, 1, *sorted(random.integers(1, rows // 2, 3))]
    batches = np.split(np.arange(rows) if seed % 2 else random.permutation(rows), cuts[1:])
    return [take(columns, batches[at]) for at in random.permutation(len(batches))]


@each_kind()
@each_size
def test_the_whole_equals_the_functions(kind, size):
    columns = kind.rows(size)
    state, (usable, dropped) = kind.count(columns), kind.usable(columns)
    expected = kind.answers(columns, state.labels)
    assert_close({name: state.score(name) for name in expected}, expected)
    assert (state.rows, state.dropped) == (len(usable["y_true"]), dropped)
    assert state.weighted == ("sample_weight" in columns)
    assert state.by == tuple(columns.get("by", ()))


@each_kind()
@each_size
@pytest.mark.parametrize("seed", [0, 1])
def test_any_split_in_any_order_equals_the_whole(kind, size, seed):
    columns = kind.rows(size)
    whole, batches = kind.count(columns), split(columns, seed)
    parts = [kind.count(batch) for batch in batches]
    before = [part.to_json() for part in parts]

    streamed = kind.count()
    for batch in batches:
        streamed.update(**batch)
    continued = parts[0] + parts[1]
    for batch in batches[2:]:
        assert continued.rows <= whole.rows  # Reading in between settles the pending counts.
        continued.update(**batch)

    for total in (streamed, continued, sum(parts), sum(parts[3:]) + sum(parts[2::-1])):
        kind.assert_same(total, whole)
    assert [part.to_json() for part in parts] == before


@each_kind()
def test_adding_nothing_gives_an_equal_state_of_its_own(kind):
    columns = kind.rows(SMALL)
    state = kind.count(columns)
    before = state.to_json()
    for same in (state + kind.count(), kind.count() + state, sum([state]), copy.copy(state)):
        assert same.to_json() == before
        same.update(**columns)
        kind.assert_same(same, state + state)
    assert state.to_json() == before


@each_kind(lambda kind: "by" in kind.columns)
@each_size
def test_each_group_equals_the_functions_on_its_rows(kind, size):
    columns = kind.rows(size)
    state = kind.count(columns)
    key_columns = [np.where(is_null(key), None, key).tolist() for key in columns["by"].values()]
    keys = list(zip(*key_columns, strict=True))
    metrics = list(kind.answers(columns, state.labels))
    table, groups = state.table(*metrics), state.groups
    listed = list(zip(*(table[name] for name in state.by), strict=True))
    assert len(groups) == len(listed)
    assert set(listed) == set(keys)

    for place, key in enumerate(listed):
        own = take(columns, np.array([other == key for other in keys]))
        group, (usable, dropped) = groups[key if len(key) > 1 else key[0]], kind.usable(own)
        assert (group.labels, group.dropped) == (state.labels, dropped)
        assert group.rows == table["rows"][place] == len(usable["y_true"])
        if group.rows and (kind.state is not ff.Curve or table["classes"][place] == 2):
            expected = kind.answers(own, state.labels)
            assert_close({name: group.score(name) for name in metrics}, expected)
            assert_close({name: float(table[name][place]) for name in metrics}, expected)
    assert sum(groups.values()).rows == state.rows


def spoiled(kind, columns):
    """Batches with a fault that shows only in the last row, or only beside the earlier counts."""

    def ending_in(value, column):
        column = column.astype(object if column.dtype.kind in "OU" else np.float64)
        column[-1] = value
        return column

    rows = len(columns["y_true"])
    yield columns | {"y_true": columns["y_true"][:-1]}
    yield columns | {"sample_weight": ending_in(np.inf, np.ones(rows))}
    yield columns | {"by": {"other": np.arange(rows)}}
    yield columns | {"sample_weight": np.full(rows, 1e306)}
    if not kind.has_float_weights():
        yield columns | {"sample_weight": np.full(rows, 2**62)}
    if "missing" not in kind.options:
        for name in set(columns) - {"by"}:
            yield columns | {name: ending_in(np.nan, columns[name])}
    if "by" in columns:
        yield columns | {"by": {name: np.arange(rows) for name in columns["by"]}}
    if "multilabel" not in kind.options:
        other_type = np.arange(rows) % 2 if columns["y_true"].dtype.kind in "OU" else ["x"] * rows
        yield columns | {name: other_type for name in ("y_true", "y_pred") if name in columns}


@each_kind()
@each_size
def test_a_failed_update_changes_nothing(kind, size):
    first, second = take(kind.rows(SMALL), slice(100)), kind.rows(size, seed=1)
    state = kind.count(first)
    for batch in spoiled(kind, second):
        with pytest.raises((ValueError, OverflowError)):
            state.update(**batch)
    assert state.to_json() == kind.count(first).to_json()
    state.update(**second)
    kind.assert_same(state, kind.count(first) + kind.count(second))


@each_size
def test_a_failed_first_update_settles_neither_label_type_nor_keys(size):
    state = ff.Confusion()
    with raises_naming("y_pred", row=size - 1):
        state.update(["a"] * size, ["b"] * (size - 1) + [None], by={"key": ["c"] * size})
    state.update([1], [2], by={"key": [3]})
    assert state.to_json() == ff.Confusion([1], [2], by={"key": [3]}).to_json()


ROUND_TRIPS = {
    "json": lambda state: type(state).from_json(state.to_json()),
    "json-bytes": lambda state: type(state).from_json(state.to_json().encode()),
    "pickle": lambda state: pickle.loads(pickle.dumps(state)),
    "deepcopy": copy.deepcopy,
}


@each_kind()
@pytest.mark.parametrize("size", [0, 1, SMALL])
def test_saving_is_exact_and_counting_goes_on_afterwards(kind, size):
    state, more = kind.count(take(kind.rows(SMALL), slice(size))), kind.rows(SMALL, seed=1)
    for round_trip in ROUND_TRIPS.values():
        restored = round_trip(state)
        assert restored.to_json() == state.to_json()
        assert list(map(repr, restored.labels)) == list(map(repr, state.labels))
        restored.update(**more)
        kind.assert_same(restored, state + kind.count(more))


@each_kind(lambda kind: "by" in kind.columns)
def test_groups_and_thresholded_counts_can_be_saved(kind):
    state = kind.count(kind.rows(SMALL))
    derived = [*state.groups.values(), *([state.at(0.5)] if kind.state is ff.Curve else [])]
    for part in derived:
        assert ROUND_TRIPS["json"](part) == part


@pytest.mark.parametrize("name", ["text", "several-keys", "indicators", "curve", "curve-grouped"])
def test_threads_update_and_read_one_state(name):
    kind = KINDS[name]
    batches = [kind.rows(5000 if seed % 4 == 0 else 100, seed) for seed in range(40)]
    state = kind.count()

    def work(batch):
        state.update(**batch)
        return (state + state).rows % 100

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, batches)) == {0}
    kind.assert_same(state, sum(map(kind.count, batches)))


@pytest.mark.parametrize(
    ("state", "option", "value"),
    [
        (ff.Confusion, "classes", [0, 1]),
        (ff.Confusion, "ignore", 255),
        (ff.Confusion, "pos_label", 0),
        (ff.Confusion, "multilabel", True),
        (ff.Confusion, "missing", "drop"),
        (ff.Curve, "pos_label", 0),
        (ff.Curve, "score_digits", 3),
        (ff.Curve, "missing", "drop"),
    ],
)
def test_states_with_other_options_do_not_add(state, option, value):
    with raises_naming(option):
        state([0, 1], [0, 1]) + state(**{option: value})


def test_states_with_other_keys_labels_or_types_do_not_add():
    plain = ff.Confusion([0, 1], [0, 1])
    with raises_naming("by"):
        plain + ff.Confusion([0], [1], by={"shop": [1]})
    with raises_naming("numbers", "text"):
        plain + ff.Confusion(["0"], ["1"])
    with raises_naming("two classes"):
        ff.Curve([0, 1], [0.1, 0.2]) + ff.Curve([-1, 1], [0.1, 0.2])
    with pytest.raises(TypeError):
        plain + ff.Curve([0, 1], [0, 1])
