"""Counts on a real Dask cluster of two worker processes equal those of one machine."""

import os
import signal

import dask.array as da
import dask.dataframe as dd
import fourfold as ff
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    columns = {
        "label": np.sort(random.choice(["ham", "spam"], 2000)),
        "prediction": random.choice(["ham", "spam", "unsure"], 2000),
        "score": random.random(2000).round(2),
        "weight": random.integers(0, 5, 2000),
        "country": random.choice(["DE", "NA", None], 2000),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def spread(rows):
    """The labels are sorted, so most partitions lack a class. The first is empty."""
    parts = [rows[:0], *(rows[start : start + 100] for start in range(0, len(rows), 100))]
    return dd.from_map(lambda part: part, parts, meta=rows[:0])


def confusion_of(frame):
    return ff.Confusion(frame.label, frame.prediction, sample_weight=frame.weight, by=frame.country)


def curve_of(frame):
    return ff.Curve(frame.label, frame.score, pos_label="spam", by=frame[["country"]])


def scanned(frame):
    return ff.Confusion.scan(frame, true="label", pred="prediction", weight="weight", by="country")


def test_scan(rows, spread):
    assert scanned(spread) == confusion_of(rows)
    curve = ff.Curve.scan(spread, true="label", score="score", pos_label="spam", by="country")
    assert curve == curve_of(rows)


def test_series_in_the_constructors(rows, spread):
    for frame in (spread, spread.shuffle("weight")):
        assert confusion_of(frame) == confusion_of(rows)
        assert curve_of(frame) == curve_of(rows)


def test_arrays_of_any_chunks():
    random = np.random.default_rng(0)
    masks, logits = random.integers(0, 3, (4, 6, 6)), random.random((4, 3, 6, 6))
    counts = ff.Confusion(masks, masks)
    counts.update(da.from_array(masks, 3), scores=da.from_array(logits, 2), class_axis=1)
    assert counts == ff.Confusion(masks, masks) + ff.Confusion(masks, scores=logits, class_axis=1)
    truth, scores = masks.ravel() > 0, logits[:, 0].ravel()
    assert ff.Curve(da.from_array(truth, 50), scores) == ff.Curve(truth, scores)
    tags = random.integers(0, 2, (2, 20, 4))
    lazy = [da.from_array(side, 3) for side in tags]
    assert ff.Confusion(*lazy, multilabel=True) == ff.Confusion(*tags, multilabel=True)
    with pytest.raises(ValueError, match="shape"):
        ff.Confusion(da.from_array(truth, 50), truth[1:])


def test_columns_of_different_rows_are_refused(spread):
    with pytest.raises(ValueError, match="one dataframe"):
        ff.Confusion(spread.label, spread[spread.weight > 1].prediction)


def test_an_error_names_its_partition_and_column(spread):
    with pytest.raises(ValueError, match=r"Partition \d+: column 'country' has a missing label"):
        ff.Confusion.scan(spread, true="label", pred="country")


def test_a_worker_killed_mid_run_loses_and_repeats_nothing(rows, spread, tmp_path, client):
    killed = tmp_path / "killed"

    def die_once(partition):
        if 1000 in partition.index and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return partition

    workers = client.run(os.getpid).values()
    assert scanned(spread.map_partitions(die_once, meta=rows[:0])) == confusion_of(rows)
    assert int(killed.read_text()) in workers
