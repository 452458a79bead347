"""`Segments` counted on Dask and on Spark equal those of one machine."""

import dask.array as da
import dask.dataframe as dd
import fourfold as ff
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from fourfold._scanning import segments as scanning
from local_spark import local_spark

FEATURES = ["age", "price", "country"]
NAMED = {"true": "label", "pred": "new", "baseline": "old", "features": FEATURES}


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    columns = {name: random.choice(["ham", "spam"], 1200) for name in ("label", "new", "old")}
    columns |= {"age": random.integers(18, 80, 1200), "price": np.sort(random.random(1200))}
    columns |= {"country": random.choice(["DE", "NA", None], 1200), "id": np.arange(1200)}
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def on_dask(rows):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster):
        parts = [rows[:0], *(rows[start : start + 100] for start in range(0, len(rows), 100))]
        yield dd.from_map(lambda part: part, parts, meta=rows[:0])


@pytest.fixture(scope="module")
def on_spark(rows, tmp_path_factory):
    settings = {"spark.sql.execution.arrow.maxRecordsPerBatch": "100"}
    with local_spark(tmp_path_factory, settings | {"spark.sql.shuffle.partitions": "3"}) as spark:
        yield spark.createDataFrame(rows)


def counted(rows, **options):
    return ff.Segments(rows.label, rows.new, baseline=rows.old, features=rows[FEATURES], **options)


@pytest.mark.parametrize("engine", ["on_dask", "on_spark"])
def test_scan(rows, engine, request, monkeypatch):
    frame = request.getfixturevalue(engine)
    scanned = ff.Segments.scan(frame, **NAMED, cluster="id")
    assert scanned.to_json() == counted(rows, cluster=rows.id).to_json()
    sides = frame[["id", "new", "old", "age"]], frame[["id", "label", "price", "country"]]
    assert ff.Segments.scan(sides[0], **NAMED, truth=sides[1], on="id") == counted(rows)
    monkeypatch.setattr(scanning, "FIRST_ROWS", 450)
    assert ff.Segments.scan(frame, **NAMED) == counted(rows, bins=counted(rows[:450]).bins)


def test_dask_columns(rows, on_dask):
    assert counted(on_dask).to_json() == counted(rows).to_json()
    columns = [
        (rows.label == "ham").to_numpy(),
        (rows.new == "ham").to_numpy(),
        rows.age.to_numpy(),
    ]
    true, new, age = (da.from_array(own, 250) for own in columns)
    expected = ff.Segments(*columns[:2], features={"age": columns[2]})
    assert ff.Segments(true, new, features={"age": age}) == expected
    with pytest.raises(ValueError, match=r"features\['age'\] is not"):
        ff.Segments(true, new, features={"age": columns[2]})
