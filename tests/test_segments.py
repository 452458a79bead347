"""The counts of `Segments` against a plain reference, and their life cycle."""

import copy
import json
import math
import pickle
from bisect import bisect_right
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from itertools import combinations

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fourfold import _core
from fourfold._inputs import keys

EDGES = [-0.5, 0, 1.25]


def rows(count, classes=3, seed=0):
    random = np.random.default_rng(seed)
    size = random.normal(size=count)
    size[::17] = np.nan
    truth, predicted, baseline = random.integers(0, classes, (3, count))
    features = {
        "size": size,
        "town": random.choice(np.array(["Ulm", "Åre", "", None], object), count),
        "year": np.sort(random.integers(2020, 2026, count))[::-1],
        "paid": random.random(count) < 0.3,
    }
    return {"y_true": truth, "y_pred": predicted, "baseline": baseline, "features": features}


def part(given, rows):
    return {
        name: part(own, rows) if isinstance(own, dict) else own[rows] for name, own in given.items()
    }


def expected_cells(given, bins, depth=2, answer=lambda label: label):
    """The weight of each segment's rows with each true label, baseline's and model's."""

    def value(name, row):
        own = columns[name][row]
        if own is None or own != own:
            return None
        return own if bins.get(name) is None else bisect_right(bins[name], own)

    columns = {name: list(own) for name, own in sorted(given["features"].items())}
    sets = [own for size in range(depth + 1) for own in combinations(columns, size)]
    sides = given["y_true"], given.get("baseline", given["y_pred"]), given["y_pred"]
    cells = Counter()
    for row, (truth, *models) in enumerate(zip(*sides, strict=True)):
        weight = given["sample_weight"][row] if "sample_weight" in given else 1
        for names in sets:
            segment = tuple((name, value(name, row)) for name in names)
            cells[segment, truth, *map(answer, models)] += weight
    return dict(cells)


def saved_cells(segments):
    saved = json.loads(segments.to_json())
    (_, *names), (numbers, *keys), counts = saved["by"], saved["keys"], saved["counts"]
    sets = [own for size in range(segments.depth + 1) for own in combinations(names, size)]
    columns, labels = dict(zip(names, keys, strict=True)), [*saved["labels"], None]
    fields = (counts[own] for own in ("group", "true", "baseline", "predicted", "amount"))
    return {
        (
            tuple((name, columns[name][group]) for name in sets[numbers[group]]),
            *(labels[at] for at in sides),
        ): amount
        for group, *sides, amount in zip(*fields, strict=True)
    }


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
@pytest.mark.parametrize("classes", [2, 3, 300])
@pytest.mark.parametrize("has_baseline", [False, True])
def test_counts(depth, classes, has_baseline):
    given = rows(700, classes)
    given = {name: own for name, own in given.items() if has_baseline or name != "baseline"}
    segments = ff.Segments(**given, depth=depth, bins={"size": EDGES})
    assert saved_cells(segments) == expected_cells(given, {"size": EDGES}, depth)
    assert (segments.rows, segments.dropped, segments.by) == (700, 0, ())
    assert segments.features == ("size", "town", "year", "paid")
    assert segments.bins == {"size": EDGES, "town": None, "year": None, "paid": None}


@pytest.mark.parametrize("level", _core.cpu_levels())
@pytest.mark.parametrize("edges", [EDGES, np.linspace(-2, 2, 41).tolist()])
def test_every_cpu_level(level, edges):
    given = rows(2100)
    _core.set_cpu_level(level)
    try:
        segments = ff.Segments(**given, depth=1, bins={"size": edges})
    finally:
        _core.set_cpu_level(_core.cpu_levels()[-1])
    assert saved_cells(segments) == expected_cells(given, {"size": edges}, 1)


@pytest.mark.parametrize("weights", [None, "whole", "real"])
def test_many_rows_whose_values_come_late(weights, monkeypatch):
    """Large tables stand in for several pairs, and are set aside when a new value comes."""
    random, count = np.random.default_rng(1), 600_000
    features = {name: random.integers(0, 4, count) for name in "abcd"}
    features["e"] = np.arange(count) // 100_000 * -1000
    given = {"y_true": random.integers(0, 2, count), "y_pred": random.integers(0, 2, count)}
    each = {None: None, "whole": random.integers(0, 9, count), "real": random.random(count)}
    segments = ff.Segments(**given, features=features, sample_weight=each[weights])
    frame = pd.DataFrame(given | features | {"weight": 1 if weights is None else each[weights]})
    expected = {
        (tuple(zip(names, key, strict=False)), key[-2], key[-1], key[-1]): amount
        for size in range(3)
        for names in combinations(features, size)
        for key, amount in frame.groupby([*names, *given]).weight.sum().items()
    }
    assert saved_cells(segments) == pytest.approx(expected, rel=1e-12)
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", "1")
    alone = ff.Segments(**given, features=features, sample_weight=each[weights])
    assert alone.to_json() == segments.to_json()


def test_rows_that_are_left_out_or_have_no_answer():
    given = rows(900, 5)
    given["y_pred"] = np.where(np.arange(900) % 11, given["y_pred"], np.nan)
    given["sample_weight"] = np.where(np.arange(900) % 13, 2.0, np.nan)
    given["y_true"][given["y_true"] == 3] = 0
    options = {"ignore": 4, "classes": [0, 1, 2], "unknown": "wrong", "missing": "drop"}
    segments = ff.Segments(**given, bins={"size": EDGES}, **options)
    is_complete, is_used = ~np.isnan(given["y_pred"] + given["sample_weight"]), given["y_true"] != 4
    kept = part(given, is_complete & is_used)
    answer = {0: 0, 1: 1, 2: 2}.get
    assert saved_cells(segments) == expected_cells(kept, {"size": EDGES}, answer=answer)
    assert segments.rows == len(kept["y_true"])
    assert segments.dropped == (is_used & ~is_complete).sum()


def test_a_missing_prediction_can_be_wrong():
    given = {"y_true": ["a", "b", "a"], "y_pred": ["a", None, "b"], "features": {"x": [1, 1, 2]}}
    assert saved_cells(ff.Segments(**given, missing="wrong")) == expected_cells(given, {})
    with pytest.raises(ValueError, match=r"y_pred has a missing label .* at row 1"):
        ff.Segments(**given)


def test_all_rows():
    given = rows(500) | {"cluster": np.arange(500) // 5}
    segments = ff.Segments(**given)
    models = {name: given[name] for name in ("baseline", "y_pred")}
    assert segments.overall == ff.Paired(given["y_true"], models, cluster=given["cluster"])
    del given["baseline"], given["cluster"]
    segments, plain = ff.Segments(**given), ff.Confusion(given["y_true"], given["y_pred"])
    assert segments.overall == plain
    assert segments.labels == plain.labels
    assert segments.score("recall", pos_label=2) == plain.score("recall", pos_label=2)
    assert segments.interval("f1_macro") == plain.interval("f1_macro")
    assert segments.check("accuracy>=0.2", "rows>=500")
    assert not segments.check("rows>=501")
    assert repr(segments) == "<Segments: 500 rows, size, town, year, paid to depth 2>"


@pytest.mark.parametrize("beside", [None, "sample_weight", "cluster"])
def test_any_split_gives_the_same_counts(beside):
    given = rows(1000) | ({beside: np.arange(1000) % 37} if beside else {})
    whole = ff.Segments(**given)
    parts = [part(given, slice(*ends)) for ends in [(0, 0), (0, 1), (1, 400), (400, 1000)]]
    parts[2]["features"] = dict(reversed(parts[2]["features"].items()))
    updated = ff.Segments(bins=whole.bins)
    for own in parts:
        updated.update(**own)
    added = sum((ff.Segments(**own, bins=whole.bins) for own in parts), ff.Segments())
    restored = ff.Segments.from_json(whole.to_json()), pickle.loads(pickle.dumps(whole))
    for other in updated, added, copy.copy(whole), *restored, whole + ff.Segments():
        assert other == whole
        assert other.to_json() == whole.to_json()


def test_the_order_of_the_features_changes_no_count():
    given = rows(100)
    other = given | {"features": dict(reversed(given["features"].items()))}
    assert ff.Segments(**other) == ff.Segments(**given)
    assert ff.Segments(**other).features == ("paid", "year", "town", "size")


def test_blank_counts():
    blank = ff.Segments.from_json(ff.Segments(bins={"x": [1]}).to_json())
    assert (blank.rows, blank.features, repr(blank)) == (0, (), "<Segments: 0 rows>")
    assert blank.weakest()["segment"] == []
    assert math.isnan(blank.score("accuracy", zero_division=math.nan))
    ignored = ff.Segments([9, 9], [1, 0], features={"x": [1, 2]}, ignore=9)
    assert ignored.rows == len(ignored.weakest()["rows"]) == 0
    ignored.update([1], [1], features={"x": [3]})
    assert pickle.loads(pickle.dumps(ignored)).rows == 1


def test_threads_that_bring_the_first_rows_cut_alike():
    parts, segments = [rows(3000, seed=seed) for seed in range(6)], ff.Segments()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda own: segments.update(**own), parts))
    assert segments == sum(ff.Segments(**own, bins=segments.bins) for own in parts)


def bins_of(values):
    labels = np.arange(len(values)) % 2
    return ff.Segments(labels, labels, features={"x": values}).bins["x"]


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        (np.arange(100), list(range(10, 100, 10))),
        (np.arange(100_000)[::-1] / 1000, list(range(10, 100, 10))),
        (np.arange(20).repeat(200), None),
        (np.arange(30).repeat(2000), list(range(3, 30, 3))),
        (np.append(np.zeros(5000), [0.5, 1.5]), [0, 0.5, 1.5]),
        (np.append(np.zeros(950), np.arange(50) + 7.5), [7]),
        (np.array([1.0, np.nan, 3.0]), None),
        (np.array([0.7, 0.1, np.inf], np.float32), [0.1, 0.7, 0.8]),
        ([None, *range(100)], list(range(10, 100, 10))),
        ([Decimal("0.5"), None, Decimal(2)], [0.5, 2]),
        (pa.array([Decimal("0.5"), None]), [0.5]),
        (pd.Series([Decimal("0.5")], dtype=pd.ArrowDtype(pa.decimal128(3, 1))), [0.5]),
        (pl.Series([None, *range(100)]), list(range(10, 100, 10))),
        (pd.Series([None, *range(100)], dtype="Int64"), list(range(10, 100, 10))),
        (pd.Series(range(100), dtype="category"), None),
        ([date(2027, 1, day) for day in range(1, 31)], None),
        ([str(at) for at in range(100)], None),
        ([None, None], None),
    ],
)
def test_the_first_batch_settles_the_ranges(values, edges):
    assert bins_of(values) == edges


def test_deciles_hold_a_tenth_each_and_have_few_digits():
    values = np.random.default_rng(0).lognormal(size=50_000)
    edges = bins_of(values)
    assert np.bincount(np.searchsorted(edges, values)) / 50_000 == pytest.approx(
        [0.1] * 10, abs=2e-3
    )
    assert max(len(str(edge)) for edge in edges) <= 5
    assert bins_of(values.astype(np.float32)) == edges


def test_a_float32_reaches_the_edge_that_it_was_written_as():
    narrow, wide = (
        ff.Segments([0, 1], [0, 1], features={"x": np.array([0.6, 0.7], own)}, bins={"x": [0.7]})
        for own in (np.float32, np.float64)
    )
    assert narrow == wide


def refusal(segments, match, **changes):
    before = segments.to_json()
    with pytest.raises((ValueError, TypeError), match=match):
        segments.update(**{"y_true": [0, 1], "y_pred": [0, 1], "features": {"x": [1, 2]}} | changes)
    assert segments.to_json() == before


def test_a_refused_batch_changes_nothing():
    segments = ff.Segments()
    refusal(segments, "y_pred has the continuous", y_pred=[0, 0.5], features={"x": [0.5, 2.5]})
    refusal(segments, "features has to hold columns", features=["x"])
    refusal(segments, "at least one column", features={})
    refusal(ff.Segments(bins={"y": [1]}), "bins names 'y', but the features are 'x'")
    refusal(ff.Segments(bins={"x": [1]}), r"features\['x'\].* number", features={"x": ["a", "b"]})
    segments.update([0, 1], [0, 1], features={"x": [1, 2]})
    refusal(segments, r"features\['x'\] has .* 2.5 at row 1.* bins", features={"x": [1, 2.5]})
    refusal(segments, "have the features 'x', but the new ones 'y'", features={"y": [1, 2]})
    refusal(segments, "a number in some rows and text in others", features={"x": ["a", "b"]})
    refusal(segments, "differ in length", features={"x": [1]})
    refusal(segments, "have a baseline and others none", baseline=[0, 0])
    refusal(segments, "counted with cluster and others without", cluster=[0, 0])


@pytest.mark.parametrize(
    "options",
    [{"depth": own} for own in (0, 5, 1.0, True)]
    + [{"bins": own} for own in ([1], {"x": 5}, {"x": []}, {"x": [2, 1]}, {"x": [1, math.nan]})],
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ff.Segments(**options)


def test_counts_with_other_edges_do_not_add():
    one, other = (ff.Segments(**rows(200, seed=seed)) for seed in (0, 1))
    with pytest.raises(ValueError, match=r"'size' has the edges .* Count both with the same bins"):
        one + other
    with pytest.raises(ValueError, match="depth is 2 in one and 1 in the other"):
        one + ff.Segments(depth=1)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([2] * 101, {"depth": 1}, "101 features, and the limit is 100"),
        ([2] * 45, {}, "45 features make more than 1,000 sets"),
        ([2] * 19, {"depth": 3}, "19 features make more than 1,000 sets"),
        ([10_001, 2], {}, r"features\['0'\] has more than 10,000 values"),
        ([500, 2001], {}, r"1,003,001 segments.* limit is 1,000,000. features\['1'\] adds"),
        ([90] * 2, {"bins": dict.fromkeys("01", range(90))}, "joined, and the limit is 10,000,000"),
    ],
)
def test_too_many_crossings_are_refused(values, options, message):
    features = {str(at): np.arange(11_000) % own for at, own in enumerate(values)}
    labels = np.zeros(11_000, int)
    with pytest.raises(ValueError, match=message):
        ff.Segments(
            labels, labels, features=features, **{"bins": dict.fromkeys(features)} | options
        )


@pytest.mark.parametrize("container", [np.array, pd.Series, pl.Series, pa.array])
def test_instants_are_refused_before_each_is_written_out(container, monkeypatch):
    written = []
    monkeypatch.setattr(keys, "key_of", lambda value, _: written.append(value) or str(value))
    labels, instants = np.zeros(200_000, int), np.arange(200_000).astype("M8[ms]")
    with pytest.raises(ValueError, match="more than 10,000 values"):
        ff.Segments(labels, labels, features={"at": container(instants)})
    assert len(written) < 50_000


def test_the_limits_hold_for_a_sum():
    def of_ids(start):
        ids = [f"id{at}" for at in range(start, start + 6000)]
        return {"y_true": [0] * 6000, "y_pred": [0] * 6000, "features": {"id": ids}}

    segments = ff.Segments(**of_ids(0))
    segments.update(**of_ids(4000))
    refusal(segments, "more than 10,000 values", **of_ids(4001))
    with pytest.raises(ValueError, match="more than 10,000 values"):
        segments + ff.Segments(**of_ids(4001))


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["options"].update(depth=1),
        lambda saved: saved["options"].update(depth=3),
        lambda saved: saved["options"]["bins"].update(size=[0]),
        lambda saved: saved["options"]["bins"].update(town=[0]),
        lambda saved: saved["options"]["bins"].pop("town"),
        lambda saved: saved.update(models=["old", "new"]),
        lambda saved: saved["keys"][0].__setitem__(-1, 99),
    ],
)
def test_damaged_counts_are_refused(damage):
    saved = json.loads(ff.Segments(**rows(100)).to_json())
    damage(saved)
    with pytest.raises(ValueError, match="damaged"):
        ff.Segments.from_json(json.dumps(saved))
