"""Intervals and comparisons of rows that come in clusters or with weights."""

import json
import math
import pickle
from pathlib import Path

import fourfold as ff
import numpy as np
import polars as pl
import pytest
from checks import assert_close, raises_naming
from fourfold._cli import main

Z = 1.959964
METRICS = {
    "accuracy": (ff.Confusion, "new"),
    "f1_macro": (ff.Confusion, "new"),
    "recall": (ff.Confusion, "new"),
    "roc_auc": (ff.Curve, "p_new"),
    "average_precision": (ff.Curve, "p_new"),
    "log_loss": (ff.Curve, "p_new"),
    "roc_auc_ovr": (ff.ClassScores, "both"),
    "brier_score": (ff.ClassScores, "both"),
}
each_metric = pytest.mark.parametrize("metric", METRICS)
COMPARED = ["accuracy", "f1_macro", "roc_auc", "average_precision", "log_loss"]


def visits(rows=3000, patients=300, seed=0):
    """Some patients are hard for both models, and some come much more often than others."""
    random = np.random.default_rng(seed)
    shares = random.lognormal(0, 0.7, patients)
    patient = random.choice(patients, rows, p=shares / shares.sum())
    label = (random.random(rows) < 0.4).astype(int)
    ease = 1 + random.normal(size=patients)[patient]
    old, new = (
        1 / (1 + np.exp((1 - 2 * label) * (ease + gain + random.normal(size=rows))))
        for gain in (0, 0.1)
    )
    columns = {"label": label, "old": (old > 0.5) * 1, "new": (new > 0.5) * 1}
    others = {"weight": random.integers(1, 5, rows), "site": patient % 3, "patient": patient}
    return columns | {"p_old": old, "p_new": new, "both": np.stack([1 - new, new], 1)} | others


def counted(metric, data, **options):
    kind, column = METRICS[metric]
    return kind(data["label"], data[column], **options)


def compared(metric, data, **options):
    prefix = "p_" * (METRICS[metric][0] is ff.Curve)
    columns = data["label"], data[f"{prefix}old"], data[f"{prefix}new"]
    return ff.compare(*columns, metric=metric, **options)


def taken(data, rows):
    return {name: column[rows] for name, column in data.items()}


def printed(capsys, *words):
    assert main(list(words)) == 0
    return json.loads(capsys.readouterr().out)


def error_of(interval):
    return (interval.high - interval.low) / (2 * Z)


@pytest.mark.parametrize("patients", [300, 20_000])
def test_clustered_accuracy_has_the_sandwich_standard_error(patients):
    data = visits(10 * patients, patients)
    is_right = data["label"] == data["new"]
    sums = np.bincount(data["patient"], is_right - is_right.mean())
    expected = math.sqrt(sums @ sums) / len(is_right)
    interval = counted("accuracy", data, cluster=data["patient"]).interval("accuracy")
    assert error_of(interval) == pytest.approx(expected, rel=0.1)
    assert error_of(interval) > 1.5 * error_of(counted("accuracy", data).interval("accuracy"))


@each_metric
def test_copies_of_a_row_in_its_cluster_add_no_certainty(metric):
    data, ids = visits(), np.arange(3000)
    once = counted(metric, data, cluster=ids).interval(metric)
    copies = counted(metric, taken(data, ids.repeat(4)), cluster=ids.repeat(4)).interval(metric)
    assert copies == pytest.approx(once, abs=1e-3)
    if metric != "roc_auc_ovr":
        plain = counted(metric, data).interval(metric)
        assert error_of(once) == pytest.approx(error_of(plain), rel=0.15)


@each_metric
def test_frequency_weights_give_the_interval_of_the_repeated_rows(metric):
    data = visits(500)
    weighted = counted(metric, data, sample_weight=data["weight"], weight_kind="frequency")
    repeated = counted(metric, taken(data, np.arange(500).repeat(data["weight"])))
    assert_close(weighted.interval(metric), repeated.interval(metric), 1e-9)


@pytest.mark.parametrize("metric", COMPARED)
def test_frequency_weights_give_the_comparison_of_the_repeated_rows(metric):
    data = visits(500)
    weighted = compared(metric, data, sample_weight=data["weight"], weight_kind="frequency")
    repeated = compared(metric, taken(data, np.arange(500).repeat(data["weight"])))
    assert_close(weighted[:7], repeated[:7], 1e-9)


@each_metric
def test_the_scale_of_sampling_weights_changes_nothing(metric):
    data = visits()
    small, large = (counted(metric, data, sample_weight=data["weight"] * by) for by in (1e-3, 1000))
    assert_close(small.interval(metric), large.interval(metric), 1e-6)
    assert error_of(small.interval(metric)) > error_of(counted(metric, data).interval(metric))


@each_metric
def test_parts_add_when_a_cluster_is_split_between_them(metric):
    data = visits()
    whole = counted(metric, data, cluster=data["patient"], sample_weight=data["weight"])
    ids = data["patient"]
    containers = (
        ids[:1000].tolist(),
        ids[1000:2000].astype(float),
        pl.Series(ids[2000:], dtype=pl.UInt16),
    )
    parts = [taken(data, slice(start, start + 1000)) for start in (0, 1000, 2000)]
    total = sum(
        counted(metric, part, cluster=own, sample_weight=part["weight"])
        for part, own in zip(parts, containers, strict=True)
    )
    for state in (total, pickle.loads(pickle.dumps(total)), type(total).from_json(total.to_json())):
        assert_close(state.interval(metric), whole.interval(metric), 1e-9)


def test_the_buckets_of_ids_never_change():
    ids = [[0, 1, -7, 2**40], ["a", "patient 12", "鹤"]]
    assert [ff._core.buckets(own, False).tolist() for own in ids] == [
        [0, 865, 693, 719],
        [493, 833, 750],
    ]


def test_no_id_is_saved():
    ids = [f"secret-{number}" for number in range(20)]
    assert "secret" not in ff.Confusion([0, 1] * 10, [0, 1] * 10, cluster=ids).to_json()


@each_metric
@pytest.mark.parametrize("beside", [{}, {"cluster": "patient"}, {"sample_weight": "weight"}])
def test_each_group_has_the_interval_of_its_own_rows(metric, beside):
    def count(data, **options):
        return counted(metric, data, **{key: data[name] for key, name in beside.items()}, **options)

    data = visits()
    state = count(data, by={"site": data["site"]})
    table = state.table(metric, intervals=True)
    for site in range(3):
        expected = count(taken(data, data["site"] == site)).interval(metric)
        assert_close(
            np.array([table[metric + end][site] for end in ("", "_low", "_high")]),
            list(expected[:3]),
            1e-9,
        )
        assert_close(state.groups[site].interval(metric), expected, 1e-9)
    assert_close(state.interval(metric), count(data).interval(metric), 1e-9)


def test_counts_with_clusters_do_not_take_rows_without():
    state = ff.Confusion([0, 1], [0, 1], cluster=[1, 2])
    with raises_naming("cluster"):
        state.update([0], [1])
    with raises_naming("cluster"):
        state + ff.Confusion([0], [1])
    assert state.rows == 2


def test_a_missing_id_is_refused_unless_missing_values_are_allowed():
    ids = [*range(19), None]
    with raises_naming("cluster", row=19):
        ff.Confusion([0, 1] * 10, [0, 1] * 10, cluster=ids)
    assert ff.Confusion([0, 1] * 10, [0, 1] * 10, cluster=ids, missing="drop").rows == 20


def test_pixels_get_an_interval_from_their_images():
    data = visits(2000)
    masks = data["label"].reshape(20, 10, 10), data["new"].reshape(20, 10, 10)
    flat = counted("accuracy", data, cluster=np.arange(20).repeat(100))
    assert ff.Confusion(*masks, cluster=range(20)).interval("f1") == flat.interval("f1")


def test_counts_that_follow_from_others_keep_their_clusters():
    data = visits()
    ids = {"cluster": data["patient"]}
    labels, scores = counted("accuracy", data, **ids), counted("roc_auc", data, **ids)
    classes = counted("roc_auc_ovr", data, **ids)
    for derived in (scores.at(0.5), classes.confusion, classes):
        assert_close(derived.interval("f1_macro"), labels.interval("f1_macro"))
    assert_close(classes.curve(1).interval("roc_auc"), scores.interval("roc_auc"))


def test_weighted_counts_of_version_1_say_what_they_lack():
    old = ff.Confusion.from_json(
        (Path(__file__).parent / "released/392ac41/weighted.json").read_bytes()
    )
    for state in (old, old + old):
        with raises_naming("version 1", error=ff.NoIntervalError):
            state.interval("accuracy")


@pytest.fixture(params=["csv", "parquet"])
def visits_file(request, tmp_path):
    frame, path = pl.DataFrame(visits()).drop("both"), tmp_path / f"visits.{request.param}"
    getattr(frame, f"write_{request.param}")(path)
    return str(path)


@pytest.mark.parametrize("weight_kind", ["sampling", "frequency"])
@pytest.mark.parametrize("cluster", [None, "patient", "site"])
def test_a_scan_has_the_intervals_of_its_rows(visits_file, cluster, weight_kind):
    data, named = visits(), {"weight": "weight", "cluster": cluster, "by": "site"}
    given = {"sample_weight": data["weight"], "cluster": data.get(cluster), "by": data["site"]}
    for metric, column in (("f1_macro", {"pred": "new"}), ("roc_auc", {"score": "p_new"})):
        kind = METRICS[metric][0]
        found = kind.scan(visits_file, true="label", **column, **named, weight_kind=weight_kind)
        expected = counted(metric, data, **given, weight_kind=weight_kind)
        assert found.by == ("site",)
        for end in ("_low", "_high"):
            assert_close(
                *(it.table(metric, intervals=True)[metric + end] for it in (found, expected)), 1e-9
            )


def test_the_report_has_clustered_intervals_for_the_whole_and_each_group(visits_file, capsys):
    data = visits()
    expected = counted("accuracy", data, cluster=data["patient"], by=data["site"])
    words = [
        "--true",
        "label",
        "--pred",
        "new",
        "--cluster",
        "patient",
        "--by",
        "site",
        "--format",
        "json",
    ]
    report = printed(capsys, "report", visits_file, *words)
    assert_close(report["metrics"]["accuracy"]["low"], expected.interval("accuracy").low)
    lows = expected.table("accuracy", intervals=True)["accuracy_low"]
    assert_close(np.array([group["accuracy_low"] for group in report["groups"]]), lows)


@pytest.mark.parametrize("metric", COMPARED)
@pytest.mark.parametrize("beside", [["weight"], ["cluster"], ["weight", "cluster"]])
def test_the_command_compares_as_python_does(visits_file, metric, beside, capsys):
    data, columns = visits(), {"weight": "weight", "cluster": "patient"}
    given = {own.replace("weight", "sample_weight"): data[columns[own]] for own in beside}
    prefix = "p_" * (METRICS[metric][0] is ff.Curve)
    words = f"--true label --a {prefix}old --b {prefix}new --metric {metric} --format json".split()
    words += [f"--{own}={columns[own]}" for own in beside]
    found, expected = (
        printed(capsys, "compare", visits_file, *words),
        compared(metric, data, **given),
    )
    assert [found[field] for field in expected._fields] == pytest.approx(list(expected))
