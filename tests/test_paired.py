"""Several models on the same rows: their own counts, their tests, and any split of the rows."""

import contextlib
import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pytest
from checks import assert_close, raises_naming
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from state_kinds import assert_close_json
from test_saved import change, places

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")
ROWS, NAMES = 1500, ["old", "new", "large"]
BIRDS = np.array(["owl", "wren", "鹤", "Kite"])


def make_rows():
    random = np.random.default_rng(0)
    truth, flag = random.integers(0, 4, ROWS), random.random(ROWS) < 0.3
    columns = {
        "label": BIRDS[truth],
        "flag": flag.astype(int),
        "country": random.choice(["DE", "AR", None], ROWS),
        "whole": random.integers(0, 4, ROWS),
        "real": random.integers(1, 9, ROWS) / 8,
        "patient": random.integers(0, 150, ROWS),
    }
    for at, name in enumerate(NAMES):
        is_right = random.random(ROWS) < 0.7 + 0.04 * at
        columns[name] = BIRDS[np.where(is_right, truth, random.integers(0, 4, ROWS))]
        logits = random.normal(flag * (1 + at / 4), 1)
        columns[f"{name}_score"] = (1 / (1 + np.exp(-logits))).round(3)
    return pd.DataFrame(columns)


FRAME = make_rows()
SAMPLES = {
    "plain": {},
    "groups": {"by": "country"},
    "weights": {"sample_weight": "real", "by": "country"},
    "frequencies": {"sample_weight": "whole", "by": "country"},
    "clusters": {"cluster": "patient"},
    "all": {"cluster": "patient", "sample_weight": "whole", "by": "country"},
}
METRICS = {
    "y_pred": ["accuracy", "f1_macro", "matthews_corrcoef"],
    "scores": ["roc_auc", "log_loss"],
}
each_sample = pytest.mark.parametrize("sample", SAMPLES)
each_kind = pytest.mark.parametrize("kind", METRICS)


def arguments(frame, kind, sample):
    truth, suffix = ("label", "") if kind == "y_pred" else ("flag", "_score")
    beside = {argument: frame[name] for argument, name in SAMPLES[sample].items()}
    return {"y_true": frame[truth], kind: {own: frame[own + suffix] for own in NAMES}} | beside


def options(sample):
    return {"weight_kind": "frequency"} if sample == "frequencies" else {}


def holm(p_values):
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    return multitest.multipletests(p_values, method="holm")[1]


def assert_same_table(actual, expected):
    frames = (pd.DataFrame(own).drop(columns="model") for own in (actual, expected))
    pd.testing.assert_frame_equal(*frames, rtol=1e-8, atol=1e-14)


def paired(frame, kind="y_pred", sample="plain"):
    return ff.Paired(**arguments(frame, kind, sample), **options(sample))


@each_kind
@each_sample
def test_each_model_has_the_counts_that_it_would_have_alone(kind, sample):
    given = arguments(FRAME, kind, sample)
    truth, columns = given.pop("y_true"), given.pop(kind)
    both, metric = paired(FRAME, kind, sample), METRICS[kind][0]
    assert list(both.models) == NAMES
    for name, model in both.models.items():
        alone = type(model)(truth, columns[name], **given, **options(sample))
        assert model == alone and type(model) is (ff.Curve if kind == "scores" else ff.Confusion)
        assert both.score(metric, name) == pytest.approx(alone.score(metric), rel=1e-12)
        assert both.interval(metric, name) == pytest.approx(alone.interval(metric))


@each_kind
@each_sample
def test_any_split_in_any_order_equals_the_whole(kind, sample):
    random, whole = np.random.default_rng(1), paired(FRAME, kind, sample)
    batches = [FRAME.iloc[own] for own in np.split(random.permutation(ROWS), [0, 1, 4, 500, 900])]
    streamed = ff.Paired(**options(sample))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda batch: streamed.update(**arguments(batch, kind, sample)), batches))
    added = sum(paired(batch, kind, sample) for batch in batches)
    restored = ff.Paired.from_json(added.to_json()), pickle.loads(pickle.dumps(streamed))
    for total in (streamed, added, *restored):
        assert total == whole
        assert_close_json(total.to_json(), whole.to_json())
        for metric in METRICS[kind]:
            assert total.compare(metric, "new") == pytest.approx(whole.compare(metric, "new"))
            assert_same_table(total.table(metric), whole.table(metric))


@each_kind
@each_sample
def test_a_row_of_the_table_is_a_comparison_of_its_rows(kind, sample):
    both = paired(FRAME, kind, sample)
    for metric in METRICS[kind]:
        table, p_values = pd.DataFrame(both.table(metric)), []
        assert list(table["model"]) == NAMES[1:] * (3 if both.by else 1)
        for row in table.itertuples():
            rows = (
                FRAME[
                    FRAME.country.fillna("") == (row.country if row.country == row.country else "")
                ]
                if both.by
                else FRAME
            )
            given = arguments(rows, kind, sample) | options(sample)
            truth, columns, _ = given.pop("y_true"), given.pop(kind), given.pop("by", None)
            test = ff.compare(truth, columns["old"], columns[row.model], metric=metric, **given)
            found = row.baseline, row.value, row.change, row.low, row.high
            assert (*found, row.rows) == pytest.approx((*test[:5], len(rows)))
            p_values.append(test.p_value)
        assert_close(table["p_value"].to_numpy(), holm(p_values), 1e-8)


@pytest.mark.parametrize("metric", ["f1_macro", "roc_auc", "ks"])
@pytest.mark.parametrize("sample", ["groups", "weights", "all"])
def test_groups_change_nothing_of_the_whole(metric, sample):
    kind = "y_pred" if metric == "f1_macro" else "scores"
    given = arguments(FRAME, kind, sample)
    truth, columns, _ = given.pop("y_true"), given.pop(kind), given.pop("by")
    expected = ff.compare(
        truth, columns["old"], columns["large"], metric=metric, resamples=100, **given
    )
    both = paired(FRAME, kind, sample)
    assert both.compare(metric, "large", resamples=100) == pytest.approx(expected)
    german = paired(FRAME[FRAME.country == "DE"], kind, sample)
    tests = [own.compare(metric, "new", resamples=100) for own in (both.groups["DE"], german)]
    assert tests[0] == pytest.approx(tests[1])


LABELS = st.sampled_from([0, 1, 2, None])


@given(st.lists(st.tuples(LABELS, LABELS, LABELS, LABELS, st.booleans()), min_size=1))
def test_rows_are_dropped_for_all_models_and_the_test_is_exact(rows):
    truth, *columns, keys = map(list, zip(*rows, strict=True))
    both = ff.Paired(truth, dict(zip(NAMES, columns, strict=True)), by=keys, missing="drop")
    kept = [row for row in rows if None not in row]
    assert (both.rows, both.dropped) == (len(kept), len(rows) - len(kept))
    assert ff.Paired.from_json(both.to_json()) == both
    for at, name in enumerate(NAMES[1:], 2):
        fixed = [row[0] for row in kept if row[1] != row[0] == row[at]]
        broken = [row[0] for row in kept if row[1] == row[0] != row[at]]
        changes = both.changes(name)
        assert changes["label"] == sorted({label for row in kept for label in row[:4]})
        assert list(changes["fixed"]) == list(map(fixed.count, changes["label"]))
        assert list(changes["broken"]) == list(map(broken.count, changes["label"]))
        if fixed or broken:
            test = both.compare("accuracy", name)
            assert test.p_value == pytest.approx(binomtest(len(fixed), len(fixed + broken)).pvalue)
            assert test.difference == pytest.approx((len(fixed) - len(broken)) / len(kept))


def test_a_missing_score_drops_its_row_for_all_models():
    scores = {"a": [0.1, np.nan, 0.8, 0.3, 0.5], "b": [0.2, 0.9, 0.7, np.nan, 0.1]}
    both = ff.Paired([0, 1, 1, 0, 9], scores=scores, ignore=9, missing="drop")
    assert (both.rows, both.dropped) == (2, 2)
    assert both.models["b"].thresholds()["threshold"].tolist() == [0.7, 0.2]


def test_each_model_keeps_the_type_of_its_scores():
    large = 2**62 + np.array([0, 1, 2, 3])
    both = ff.Paired([0, 0, 1, 1], scores={"a": large, "b": np.float32([0.1, 0.7, 0.7, 0.9])})
    assert both.score("roc_auc", "a") == 1 and both.models["b"].at(0.7).tp[1] == 2
    with raises_naming("dtype"):
        both.update([0], scores={"a": [0.5], "b": [0.5]})
    assert both.rows == 4


def test_predictions_that_are_no_class():
    models = {"old": ["a", "?", None, "b"], "new": ["!", "a", "b", "b"]}
    rules = {"classes": ["b", "a", "c"], "unknown": "wrong", "missing": "wrong"}
    both = ff.Paired(["a", "a", "b", "b"], models, **rules)
    assert both.models == {n: ff.Confusion(list("aabb"), own, **rules) for n, own in models.items()}
    changes = {name: list(column) for name, column in both.changes().items()}
    assert changes == {"label": list("bac"), "fixed": [1, 1, 0], "broken": [0, 1, 0]}
    assert both.compare("answer_rate").difference == 0.25


def test_a_figure_that_no_test_gives_is_nan_and_is_no_test():
    truth, keys = [0, 1] * 20 + [1] * 5, ["x"] * 40 + ["y"] * 5
    models = {"old": [0] * 10 + truth[10:], "new": truth}
    table = ff.Paired(truth, models, by=keys).table("matthews_corrcoef")
    alone = ff.compare(truth[:40], models["old"][:40], truth[:40], metric="matthews_corrcoef")
    assert_close(table["p_value"], [alone.p_value, np.nan])


def test_masks_need_the_image_as_a_cluster():
    truth, old, new = np.random.default_rng(0).integers(0, 2, (3, 30, 4, 4))
    with pytest.raises(ff.NoIntervalError, match="cluster"):
        ff.compare(truth, old, new)
    flat = ff.compare(truth.ravel(), old.ravel(), new.ravel(), cluster=np.arange(30).repeat(16))
    assert ff.compare(truth, old, new, cluster=np.arange(30)) == flat


@pytest.mark.parametrize("frame", [FRAME, pl.from_pandas(FRAME)], ids=["pandas", "polars"])
def test_a_frame_names_the_models(frame):
    assert ff.Paired(frame["label"], frame[NAMES]) == paired(FRAME)


def test_later_batches_may_name_the_models_in_another_order():
    both = ff.Paired([0], {"old": [0], "new": [1]})
    both.update([1], {"new": [0], "old": [1]})
    assert (both.score("accuracy", "old"), both.score("accuracy")) == (1, 0)
    assert repr(both) == "<Paired: 2 rows, new against old>"


def test_a_model_is_a_copy():
    both = paired(FRAME)
    both.models["new"].update(["owl"], ["owl"])
    later = copy.copy(both)
    later.update(**arguments(FRAME, "y_pred", "plain"))
    assert (both.models["new"].rows, later.models["new"].rows) == (ROWS, 2 * ROWS)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"y_pred": [0, 1]}, "name each model"),
        ({"y_pred": {"old": [0, 1]}}, "at least one other"),
        ({"y_pred": {"old": [0, 1], "other": [0, 1]}}, "the same models"),
        ({"scores": {"old": [0, 1], "new": [0, 1]}}, "others of scores"),
        ({"y_pred": {"old": [0, None], "new": [0, 1]}}, r"y_pred\['old'\].* row 1"),
        ({"y_pred": {"old": [0, 1], "new": [None, 1]}}, r"y_pred\['new'\].* row 0"),
        ({"y_pred": {"old": [0.2, 0.7], "new": [0, 1]}}, r"y_pred\['old'\]"),
        ({"y_pred": {"old": ["0", "1"], "new": [0, 1]}}, "Numbers never equal text"),
        ({"y_pred": {"old": [0, 1], "new": [0]}}, r"y_pred\['new'\]"),
        ({"y_pred": {"old": [0, 1], "new": [0, 1]}, "by": [1, 2]}, "same by"),
    ],
)
def test_a_refused_update_changes_nothing(given, words):
    both = ff.Paired([1], {"old": [1], "new": [0]})
    before = both.to_json()
    with pytest.raises(ValueError, match=words):
        both.update([0, 1], **given)
    assert both.to_json() == before


def test_questions_that_have_no_one_answer_are_refused():
    both = paired(FRAME)
    for ask, words in [
        (lambda: both.compare("accuracy"), "one of 'old', 'new', 'large'"),
        (lambda: both.compare("accuracy", "nwe"), "not 'nwe'"),
        (lambda: both.compare("accuracy", "old"), "is the baseline"),
        (lambda: both.table("roc_auc"), "needs scores"),
        (lambda: paired(FRAME, "scores").changes("new"), "needs predicted labels"),
        (lambda: both + paired(FRAME, "scores"), "others of scores"),
        (lambda: ff.Paired([0, 1], scores={"a": [0, 1], "b": [0, 1]}, classes=[0, 1]), "classes"),
    ]:
        with pytest.raises(ValueError, match=words):
            ask()


def test_no_rows():
    blank = ff.Paired()
    assert blank.models == {} and blank.table()["model"] == [] and blank.changes()["label"] == []
    assert not blank.check("accuracy.change.low>=0") and not blank.check("roc_auc.change>=0")
    assert blank + paired(FRAME) == paired(FRAME) and ff.Paired.from_json(blank.to_json()) == blank


@each_kind
@each_sample
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_scan_equals_the_rows_in_memory(kind, sample, format, tmp_path):
    for at, start in enumerate(range(0, ROWS, 400)):
        part = FRAME.sort_values("label")[start : start + 400]
        getattr(part, f"to_{format}")(tmp_path / f"{at}.{format}", index=False)
    named = {name.removeprefix("sample_"): own for name, own in SAMPLES[sample].items()}
    named |= {"true": "label", "pred": NAMES} if kind == "y_pred" else {"true": "flag"}

    if kind == "scores":
        named["scores"] = [f"{own}_score" for own in NAMES]
    found, expected = (
        ff.Paired.scan(tmp_path, **named, **options(sample)),
        paired(FRAME, kind, sample),
    )
    assert list(found.models.values()) == list(expected.models.values())
    assert_same_table(found.table(), expected.table())


@each_kind
@given(st.data())
def test_changed_counts_are_refused_or_work(kind, data):
    saved = json.loads(paired(FRAME[:12], kind, "all").to_json())
    path = data.draw(st.sampled_from(list(places(saved))[1:]))
    value = data.draw(st.sampled_from([None, -1, 0, 1, 7, 2**40, 0.5, "x", [], [0]]))
    change(saved, path, lambda _: value)
    with contextlib.suppress(ValueError):
        both = ff.Paired.from_json(json.dumps(saved))
        assert {(both + both).rows} == {2 * model.rows for model in both.models.values()}
        both.table()


def test_a_third_model_changes_nothing_of_a_pair():
    truth, new = [0, 1] * 20, [0, 1] * 18 + [1] * 4
    three = ff.Paired(truth, {"old": truth, "new": new, "odd": [2] * 40})
    assert three.compare("f1", "new") == ff.compare(truth, truth, new, metric="f1")


def test_a_set_has_no_baseline():
    with raises_naming("set"):
        ff.Paired.scan(FRAME, true="label", pred={"old", "new"})
