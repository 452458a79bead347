"""Segments whose figures, ranges or words could mislead."""

import json
import math

import fourfold as ff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

ROWS = 8000
RANDOM = np.random.default_rng(0)
SHOP = RANDOM.integers(0, 4, ROWS)
INSIDE = SHOP == 0
TRUTH = RANDOM.integers(0, np.where(INSIDE, 2, 3))
"""One shop lacks the class 2."""


def guesses(inside, outside):
    wrong = np.where(INSIDE, 1 - TRUTH, (TRUTH + 1) % 3)
    return np.where(RANDOM.random(ROWS) < np.where(INSIDE, inside, outside), TRUTH, wrong)


MODELS = {"y_pred": guesses(0.75, 0.9), "baseline": guesses(0.9, 0.9)}


def with_a_stray(model, label):
    return MODELS | {model: np.where(np.arange(ROWS) == INSIDE.argmax(), label, MODELS[model])}


@pytest.mark.parametrize("model", MODELS)
def test_a_class_that_a_segment_lacks_moves_neither_average(model):
    models = with_a_stray(model, 2)
    found = ff.Segments(TRUTH, **models, features={"shop": SHOP}).weakest("f1_macro")
    value, baseline = (
        f1_score(TRUTH[INSIDE], own[INSIDE], labels=[0, 1], average="macro")
        for own in models.values()
    )
    assert found["segment"] == [{"shop": 0}]
    figures = [found[name][0] for name in ("value", "baseline", "change")]
    assert figures == pytest.approx([value, baseline, value - baseline])
    assert found["low"][0] < value - baseline < found["high"][0] < 0


@pytest.mark.parametrize("model", MODELS)
def test_a_class_that_all_rows_lack_has_to_be_left_out(model):
    segments = ff.Segments(TRUTH, **with_a_stray(model, 7), features={"shop": SHOP})
    with pytest.raises(ff.NoIntervalError, match="different classes"):
        segments.weakest("f1_macro")
    search = json.loads(segments.report("json", metrics=["f1_macro"]))["segment_search"]
    assert "different classes" in search["reason"]
    assert segments.weakest("f1_macro", labels=[0, 1, 2])["segment"] == [{"shop": 0}]


def test_frequencies_count_towards_min_rows():
    rows = pd.DataFrame({"y": TRUTH, "p": MODELS["y_pred"], "shop": SHOP})
    table = rows.value_counts().reset_index()
    weights = {"sample_weight": table["count"], "weight_kind": "frequency"}
    segments = ff.Segments(table.y, table.p, features=table[["shop"]], **weights)
    found = segments.weakest(min_rows=int(INSIDE.sum()))
    expected = ff.Segments(rows.y, rows.p, features=rows[["shop"]]).weakest()
    assert (found["segment"], found["rows"].tolist()) == ([{"shop": 0}], [4])
    for name in "value", "low", "high", "rest":
        assert found[name] == pytest.approx(expected[name])
    assert segments.weakest()["p_value"] == pytest.approx(expected["p_value"], abs=0)
    assert not segments.weakest(min_rows=int(INSIDE.sum()) + 1)["segment"]
    assert "Tried 4 segments of shop, standing for 100 rows or more" in segments.report()


@pytest.mark.parametrize(
    ("sort", "metric"),
    [("recall", "recall"), ("f1", "f1"), ("f1_macro", "f1_macro"), ("rows", "accuracy")],
)
def test_sort_names_one_metric_for_groups_and_segments(sort, metric):
    truth, old, new = TRUTH % 2, MODELS["baseline"] % 2, MODELS["y_pred"] % 2
    segments = ff.Segments(truth, new, baseline=old, features={"shop": SHOP})
    pair = ff.Paired(truth, {"old": old, "new": new}, by=SHOP)
    assert json.loads(segments.report("json", sort=sort))["segment_search"]["metric"] == metric
    assert json.loads(pair.report("json", sort=sort))["group_changes"][0]["metric"] == metric


def test_a_loss_within_chance_is_not_marked_as_worse():
    old = guesses(0.7, 0.7)
    new = np.where(INSIDE, old, TRUTH)
    new[np.flatnonzero(INSIDE & (old == TRUTH))[:2]] = 2
    slight = ff.Segments(TRUTH, new, baseline=old, features={"shop": SHOP})
    clear = ff.Segments(TRUTH, **MODELS, features={"shop": SHOP})
    for segments, outcome in (slight, "unclear"), (clear, "worse"):
        page = segments.report("html")
        assert f'<tr class="{outcome}"><th scope="row">shop is 0<' in page
        assert ("only the gap is beyond chance" in page) == (outcome == "unclear")


def test_it_says_where_lower_is_better():
    segments = ff.Segments(TRUTH, MODELS["y_pred"], features={"shop": SHOP})
    assert "Lower is better for zero_one_loss." in segments.report(metrics=["zero_one_loss"])
    assert "Lower is better" not in segments.report()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("others", "edge"),
    [(np.arange(ROWS) / 1000 - 1, 7), (SHOP, 4), (SHOP * 0, 1), (-SHOP / 2, -0.4)],
)
def test_many_infinities_get_a_range_of_their_own(tmp_path, suffix, others, edge):
    rows = pd.DataFrame({"y": TRUTH, "p": MODELS["y_pred"], "x": np.where(INSIDE, np.inf, others)})
    getattr(rows, f"to_{suffix}")(path := tmp_path / f"rows.{suffix}", index=False)
    found = ff.Segments.scan(path, true="y", pred="p", features="x").weakest()
    assert (found["segment"], found["rows"]) == ([{"x": (edge, math.inf)}], [INSIDE.sum()])


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        (["3.8", "3.9", "3.10", "3.11"], None),
        (["0.50", "0.75", "1.00"], [0.5, 0.75, 1]),
        (["0.5", "0.75", "1.0", "1"], [0.5, 0.75, 1]),
    ],
)
def test_versions_are_no_numbers(tmp_path, values, edges):
    (path := tmp_path / "rows.csv").write_text("y,p,x\n" + "".join(f"a,a,{it}\n" for it in values))
    assert ff.Segments.scan(path, true="y", pred="p", features="x").bins == {"x": edges}


def test_bins_for_stored_text_name_the_column(tmp_path):
    pd.DataFrame({"y": [1], "p": [1], "x": ["phone"]}).to_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="column 'x' has to hold numbers"):
        ff.Segments.scan(path, true="y", pred="p", features="x", bins={"x": [1]})


def test_a_report_says_when_the_first_rows_set_ranges_that_miss_most():
    order, predicted = np.arange(ROWS), guesses(0.9, 0.9)
    segments = ff.Segments(TRUTH[:500], predicted[:500], features={"day": order[:500]})
    assert "Most rows lie in one range" not in segments.report()
    segments.update(TRUTH[500:], predicted[500:], features={"day": order[500:]})
    assert "Most rows lie in one range of day" in " ".join(segments.report().split())
