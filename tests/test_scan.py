"""`scan` gives the counts of the same rows in memory, from every kind of source."""

import bz2
import datetime
import decimal
import gzip
import lzma
import pickle
import subprocess
import sys

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._cli.options import ReadingOptions
from fourfold._scanning.reading import Reading
from fourfold._sources import blocks, columnar

LABELS = {"true": "label", "pred": "prediction"}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(blocks, "START_BYTES", 2000)
    monkeypatch.setattr(columnar, "BATCH_ROWS", 64)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    rows = {
        "label": np.sort(random.choice(["ham", "spam"], 500)),
        "prediction": random.choice(["ham", "spam", "unsure"], 500),
        "score": random.integers(0, 64, 500) / 64,
        "weight": random.integers(1, 9, 500) / 4,
        "country": random.choice(["DE", "NA", "a/b"], 500),
        "note": random.choice(["plain", 'say "hi", twice', "two\nlines"], 500),
    }
    return pd.DataFrame(rows)


def assert_scans_as(source, frame):
    keys = {"sample_weight": frame.weight, "by": frame.country}
    names = {"weight": "weight", "by": "country"}
    expected = ff.Confusion(frame.label, frame.prediction, **keys)
    assert ff.Confusion.scan(source(), **LABELS, **names) == expected
    expected = ff.Curve(frame.label, frame.score, pos_label="spam", **keys)
    assert (
        ff.Curve.scan(source(), true="label", score="score", pos_label="spam", **names) == expected
    )


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def as_json(frame):
    return frame.to_json(orient="records", lines=True).encode()


def as_stream(frame):
    table, sink = pa.table(frame), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, 100)
    return sink.getvalue().to_pybytes()


def as_parquet(frame):
    return frame.to_parquet(row_group_size=50)


FILES = {
    "a.parquet": as_parquet,
    "000000_0": as_parquet,
    "a.arrow": lambda frame: pl.from_pandas(frame).write_ipc(None).getvalue(),
    "a.arrows": as_stream,
    "a.CSV": as_csv,
    "a.xlsx.CSV": as_csv,
    "a.tsv": lambda frame: as_csv(frame, sep="\t"),
    "a.csv.gz": lambda frame: gzip.compress(as_csv(frame)),
    "a.csv.bz2": lambda frame: bz2.compress(as_csv(frame)),
    "a.csv.xz": lambda frame: lzma.compress(as_csv(frame)),
    "a.csv.zst": lambda frame: pa.compress(as_csv(frame), "zstd", asbytes=True),
    "a.jsonl": as_json,
    "a.jsonl.gz": lambda frame: gzip.compress(as_json(frame)),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format(name, frame, tmp_path):
    (tmp_path / name).write_bytes(FILES[name](frame))
    assert_scans_as(lambda: tmp_path / name, frame)
    assert_scans_as(lambda: tmp_path, frame)


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(("CSV", "tsv"))])
def test_a_truncated_file_is_an_error(name, frame, tmp_path):
    (tmp_path / name).write_bytes(FILES[name](frame)[:-30])
    with pytest.raises(ValueError, match=rf"(?s){name}.* row"):
        ff.Confusion.scan(tmp_path, **LABELS)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.table,
        pa.record_batch,
        lambda frame: pa.table(frame).to_reader(100),
    ],
)
def test_each_table(convert, frame):
    assert_scans_as(lambda: convert(frame), frame)
    with pytest.raises(ValueError, match=r"no column 'y'\. Its columns are 'label', 'prediction'"):
        ff.Confusion.scan(convert(frame), true="y", pred="prediction")
    frame.loc[300, "prediction"] = None
    with pytest.raises(ValueError, match=r"column 'prediction' has a missing label .* at row 301"):
        ff.Confusion.scan(convert(frame), **LABELS)


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_arrow, pa.Table.to_pandas])
def test_dates_as_keys_decimals_as_scores_and_folding(convert):
    scores = [decimal.Decimal("0.1"), decimal.Decimal("0.7")]
    table = pa.table({"y": ["A", "b"], "s": scores, "day": [datetime.date(2024, 1, 2), None]})
    curve = ff.Curve.scan(convert(table), true="y", score="s", by="day", case="fold", pos_label="A")
    assert (set(curve.groups), curve.labels) == ({"2024-01-02", None}, ["b", "a"])
    assert curve.thresholds()["threshold"].tolist() == [0.7, 0.1]


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_arrow, pa.Table.to_pandas])
def test_decimals_as_keys_and_bytes_as_labels(convert):
    table = pa.table({"y": ["É".encode()], "p": ["é".encode()], "v": [decimal.Decimal("1.10")]})
    counts = ff.Confusion.scan(convert(table), true="y", pred="p", by="v", case="fold")
    assert (list(counts.groups), counts.labels) == (["1.1"], ["é"])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_folding_needs_no_arrow_stream_from_pandas(dtype, monkeypatch):
    monkeypatch.delattr(pd.Series, "__arrow_c_stream__", raising=False)
    rows = {"label": ["Spam", "Ham", None], "prediction": ["spam", "HAM", "ham"]}
    counts = ff.Confusion.scan(
        pd.DataFrame(rows, dtype=dtype), **LABELS, case="fold", missing="drop"
    )
    assert counts == ff.Confusion(["spam", "ham", None], ["spam", "ham", "ham"], missing="drop")


def test_bins_as_keys(frame):
    frame["bin"] = pd.cut(frame.weight, [0, 1, 2])
    assert list(ff.Confusion.scan(frame, **LABELS, by="bin").groups) == ["(0, 1]", "(1, 2]"]


@pytest.mark.parametrize("columns", [["country"], ["country", "label"]])
def test_hive_partitions(columns, frame, tmp_path):
    pq.write_to_dataset(pa.table(frame), tmp_path, columns)
    (tmp_path / "_SUCCESS").touch()
    patterns = [f"{tmp_path}/**/*.parquet", f"{tmp_path}/**"]
    for source in (tmp_path, *patterns, [tmp_path, tmp_path], tmp_path.iterdir()):
        assert ff.Confusion.scan(source, **LABELS, by="country") == ff.Confusion(
            frame.label, frame.prediction, by=frame.country
        )


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_folder_keys_stay_as_written(name, frame, tmp_path):
    for folder in ("v=1.10", "v=NA", "v=__HIVE_DEFAULT_PARTITION__"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_bytes(FILES[name.replace("csv", "CSV")](frame))
    assert set(ff.Confusion.scan(tmp_path, **LABELS, by="v").groups) == {"1.10", "NA", None}


def test_formats_mix_and_an_empty_file_adds_nothing(frame, tmp_path):
    frame[:200].to_parquet(tmp_path / "a.parquet")
    frame[200:].to_csv(tmp_path / "b.csv")
    frame[:0].to_parquet(tmp_path / "c.parquet")
    frame[:0].to_csv(tmp_path / "d.csv")
    assert_scans_as(lambda: tmp_path, frame)


@pytest.mark.parametrize("changed", [["label", "prediction"], ["country"]])
def test_a_file_of_other_types_is_named(changed, frame, tmp_path):
    numbered = frame.assign(**dict.fromkeys(changed, 1))
    numbered.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "c.csv")
    with pytest.raises(ValueError, match="text files do not fit"):
        ff.Confusion.scan(tmp_path, **LABELS, by="country")
    frame.to_parquet(tmp_path / "b.parquet")
    with pytest.raises(ValueError, match=r"b\.parquet: .*number.*text"):
        ff.Confusion.scan(tmp_path, **LABELS, by="country")


def test_an_error_names_the_file_column_and_row(frame, tmp_path):
    frame.loc[333, "weight"] = np.inf
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=100)
    with pytest.raises(ValueError, match=r"a\.parquet: column 'weight' is infinite at row 334"):
        ff.Confusion.scan(tmp_path, **LABELS, weight="weight")


@pytest.mark.parametrize(
    ("prediction", "options", "start"),
    [
        (
            None,
            {},
            "column 'prediction' has a missing label (empty, NaN or null) at row 1. "
            'Fill or remove those rows, or pass missing="drop".',
        ),
        ("a", {"weight": "x"}, "column 'x' is infinite at row 1."),
        ("a", {"by": "key"}, "column 'key' has the continuous value 0.5 at row 1."),
        (
            "it's y_true is at row 7",
            {"classes": ["a"]},
            r"column 'prediction' has 'it\'s y_true is at row 7' at row 1,",
        ),
    ],
)
def test_errors_speak_of_columns_and_leave_labels_alone(prediction, options, start):
    """The core's messages are reworded by pattern, so each pattern meets its message here."""
    table = pa.table({"label": ["a"], "prediction": [prediction], "x": [np.inf], "key": [0.5]})
    with pytest.raises(ValueError) as caught:
        ff.Confusion.scan(table, **LABELS, **options)
    assert str(caught.value).startswith(f"The table: {start}")


def test_float_weights_add_alike_on_any_number_of_threads(frame, tmp_path, monkeypatch):
    frame.assign(weight=frame.weight / 7).to_csv(tmp_path / "a.csv")
    results = set()
    for threads in "137":
        monkeypatch.setenv("FOURFOLD_NUM_THREADS", threads)
        results.add(ff.Confusion.scan(tmp_path, **LABELS, weight="weight").to_json())
    assert len(results) == 1


def test_lists_of_tags(tmp_path):
    tags = {"label": [["a"], ["a", "b"]], "prediction": [["b"], ["a"]]}
    pq.write_table(pa.table(tags), tmp_path / "a.parquet")
    expected = ff.Confusion(*tags.values(), multilabel=True)
    assert ff.Confusion.scan(tmp_path, **LABELS, multilabel=True) == expected
    with pytest.raises(ValueError, match="one label a row"):
        ff.Confusion.scan(tmp_path, **LABELS, multilabel=True, case="fold")


def test_the_reader_is_imported_on_first_use_and_named_if_missing():
    program = """
import sys, fourfold
assert not {"pyarrow", "typer", "dask", "fourfold._sources"} & set(sys.modules)
sys.modules["pyarrow"] = None
fourfold.Confusion.scan("a.csv", true="a", pred="b")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stderr.endswith("Reading files needs pyarrow: pip install pyarrow\n")


def test_an_unknown_keyword_is_refused(frame):
    with pytest.raises(TypeError, match=r"^scan\(\) got an unexpected keyword argument 'labels'"):
        ff.Confusion.scan(frame, true="label", pred="prediction", labels=[1])


def test_the_command_has_every_reading_option():
    assert ReadingOptions().keywords().keys() == Reading.__optional_keys__


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"t": [1, None]}, {}, r"column 't' has a missing label .* at row 2\. .* pass missing="),
        ({"w": [1, "x"]}, {"weight": "w"}, "column 'w' has 'x' at row 2, not a number"),
        ({"t": [["a"], "b"]}, {"multilabel": True}, "column 't' has 'b' at row 2"),
    ],
)
def test_an_error_names_the_column_and_row_even_after_pickling(columns, options, words):
    table = pd.DataFrame({"t": [1, 0], "p": [1, 1]} | columns)
    with pytest.raises(ValueError, match=words) as raised:
        ff.Confusion.scan(table, true="t", pred="p", **options)
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args
