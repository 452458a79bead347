"""`Segments.scan` gives the counts of the same rows in memory, from any source."""

import io
import sys

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fourfold._scanning import segments as scanning

FEATURES = ["age", "price", "stars", "plan", "town", "paid", "zip"]
NAMED = {"true": "label", "pred": "new", "baseline": "old", "features": FEATURES}


@pytest.fixture(scope="module")
def rows():
    random, count = np.random.default_rng(0), 3000
    columns = {name: random.integers(0, 3, count) for name in ("label", "new", "old")}
    columns |= {
        "id": np.arange(count),
        "age": random.integers(18, 90, count),
        "price": np.where(random.random(count) < 0.1, np.nan, random.lognormal(size=count)),
        "stars": random.choice([0.7, 1.5, 4], count).astype(np.float32),
        "plan": random.choice([-1, 2, 10], count),
        "town": random.choice(["Ulm", "7", None], count),
        "paid": random.random(count) < 0.5,
        "zip": [f"0{own}" for own in random.integers(100, 130, count)],
    }
    return pd.DataFrame(columns)


def counted(rows, names=FEATURES, **options):
    return ff.Segments(rows.label, rows.new, baseline=rows.old, features=rows[names], **options)


WRITERS = {
    "rows.parquet": lambda rows, path: rows.to_parquet(path, row_group_size=700),
    "rows.csv": lambda rows, path: rows.to_csv(path, index=False),
    "comma.csv": lambda rows, path: rows.to_csv(path, index=False, sep=";", decimal=","),
    "rows.jsonl": lambda rows, path: pl.from_pandas(rows).write_ndjson(path),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("bins", [None, {"age": None, "plan": [0], "price": [1.5]}])
def test_files(rows, tmp_path, name, bins):
    WRITERS[name](rows, tmp_path / name)
    scanned = ff.Segments.scan(tmp_path / name, **NAMED, bins=bins)
    assert scanned.to_json() == counted(rows, bins=bins).to_json()


def test_files_of_several_formats(rows, tmp_path):
    rows[:1000].to_csv(tmp_path / "a.csv", index=False)
    rows[1000:].to_parquet(tmp_path / "b.parquet")
    assert ff.Segments.scan([tmp_path / "a.csv", tmp_path / "b.parquet"], **NAMED) == counted(rows)


@pytest.mark.parametrize(
    "source",
    [
        lambda rows: rows,
        pa.table,
        lambda rows: pl.from_pandas(rows).lazy(),
        lambda rows: pa.table(rows).to_reader(500),
    ],
)
def test_tables(rows, source):
    assert ff.Segments.scan(source(rows), **NAMED) == counted(rows)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("threads", ["1", "4"])
def test_the_first_rows_settle_the_ranges(rows, tmp_path, monkeypatch, suffix, threads):
    monkeypatch.setattr(scanning, "FIRST_ROWS", 1234)
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", threads)
    for at in range(6):
        WRITERS[f"rows.{suffix}"](rows[500 * at : 500 * at + 500], tmp_path / f"{at}.{suffix}")
    expected = counted(rows, bins=counted(rows[:1234]).bins)
    assert ff.Segments.scan(tmp_path, **NAMED) == expected
    assert ff.Segments.scan(pa.table(rows).to_reader(500), **NAMED) == expected


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["plan", "age"])
def test_a_feature_in_the_names_of_folders(rows, tmp_path, suffix, name):
    for value, own in rows.groupby(name):
        (folder := tmp_path / f"{name}={value}").mkdir()
        WRITERS[f"rows.{suffix}"](own.drop(columns=name), folder / f"part.{suffix}")
    scanned = ff.Segments.scan(tmp_path, **NAMED | {"features": [name, "paid"]})
    assert scanned == counted(rows, [name, "paid"])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("on", ["id", None])
def test_features_on_either_side(rows, tmp_path, suffix, on):
    own, theirs = tmp_path / f"preds.{suffix}", tmp_path / f"gold.{suffix}"
    WRITERS[f"rows.{suffix}"](rows[["id", "new", "old", "age", "price", "town"]], own)
    WRITERS[f"rows.{suffix}"](rows.drop(columns=["new", "old", "age", "town"]), theirs)
    assert ff.Segments.scan(own, **NAMED, truth=theirs, on=on) == counted(rows)


def test_standard_input(rows, monkeypatch):
    text = rows.to_csv(index=False).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    assert ff.Segments.scan("-", **NAMED) == counted(rows)


def test_weights_clusters_and_a_feature_that_is_also_a_label(rows, tmp_path):
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    names = ["age", "label"]
    scanned = ff.Segments.scan(path, **NAMED | {"features": names}, weight="id", cluster="age")
    expected = counted(rows, names, sample_weight=rows.id, cluster=rows.age)
    assert scanned.to_json() == expected.to_json()


def scanned_text(tmp_path, values, **options):
    (path := tmp_path / "rows.csv").write_text("y,p,x\n" + "".join(f"a,b,{it}\n" for it in values))
    return ff.Segments.scan(path, true="y", pred="p", features="x", missing="drop", **options)


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        (["0.5", "NA", "", "nan", "inf"], [0.5, 0.6]),
        (["1.1", "1.10", "1.2"], None),
        (["1.5", "beta"], None),
        (["", ""], None),
        ([], None),
    ],
)
def test_which_text_is_numbers(tmp_path, values, edges):
    assert scanned_text(tmp_path, values).bins == {"x": edges}


def test_errors_name_the_column_and_row(tmp_path):
    with pytest.raises(ValueError, match=r"rows\.csv.*'x'.*'old'.* 3"):
        scanned_text(tmp_path, ["1", "old"], bins={"x": [1]})
    with pytest.raises(ValueError, match=r"rows\.csv: column 'x' has more than 10,000 values"):
        scanned_text(tmp_path, [f"id{at}" for at in range(10_001)])
    with pytest.raises(ValueError, match="bins names 'z'"):
        scanned_text(tmp_path, ["1"], bins={"z": [1]})
    with pytest.raises(ValueError, match="repeat a name"):
        ff.Segments.scan(tmp_path, true="y", pred="p", features=["x", "X"])
