"""Every kind of source, small and large, held against the reading of it by Polars."""

from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import fourfold as ff
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import data, prediction_files
from benchmarks.sweep.tasks import Task

SIZES = {"small": 200, "large": 200_000}
CLASSES = 5
_numbers = count()


@cache
def frame(rows):
    (truth, old), (is_fraud, score) = data.labels(rows, CLASSES), data.scores(rows)
    names, shares = pl.Series(data.CLASS_NAMES), data.class_probabilities(rows, CLASSES)[1]
    columns = {"id": np.arange(rows) * 7919, "label": names[truth], "old": names[old]}
    columns |= {"new": names[np.roll(old, 1)], "is_fraud": is_fraud, "score": score}
    columns |= {"shop": data.groups(rows, 30), "weight": data.weights(rows)}
    columns |= {f"p_{name}": own for name, own in zip(names, shares.T, strict=False)}
    return pl.DataFrame(columns).with_columns(user=pl.format("user {}", pl.col("id") % 20_011))


def new_path(suffix):
    return Path(prediction_files.folder(), f"source-{next(_numbers)}{suffix}")


class Source(NamedTuple):
    """`hold` turns a frame into the source, and `read` reads that back."""

    name: str
    hold: Callable
    read: Callable | None
    options: tuple[tuple[str, object], ...] = ()
    # For a source that can be read only once.
    opened: Callable = lambda held: held


def file(name, suffix, write, read, **options):
    def hold(rows):
        write(rows, path := new_path(suffix))
        return path

    return Source(name, hold, read, tuple(options.items()))


def _recoded(change):
    return lambda rows, path: path.write_bytes(change(rows.write_csv()))


def _parts(write, suffix):
    def write_parts(rows, folder):
        folder.mkdir()
        for number, part in enumerate(rows.iter_slices(1_000)):
            write(part, folder / f"{number:05}{suffix}")

    return write_parts


def _ipc_batches(rows, path):
    table = rows.to_arrow(compat_level=pl.CompatLevel.oldest())
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=256)


def _small_batches(rows):
    return rows.to_arrow(compat_level=pl.CompatLevel.oldest()).to_batches(256)


def _stream(batches):
    return pa.RecordBatchReader.from_batches(batches[0].schema, batches)


def _on_dask(rows):
    import dask.dataframe as dd

    return dd.from_pandas(rows.to_pandas(), npartitions=4)


Frame = pl.DataFrame
PARQUET = file("Parquet", ".parquet", Frame.write_parquet, pl.read_parquet)
CSV = file("CSV", ".csv", Frame.write_csv, pl.read_csv)
MAIN_SOURCES = [
    PARQUET,
    CSV,
    file("JSON Lines", ".jsonl", Frame.write_ndjson, pl.read_ndjson),
    Source("pandas", Frame.to_pandas, None),
]
OTHER_SOURCES = [
    file(
        "Parquet in row groups of 256",
        ".parquet",
        lambda rows, path: pq.write_table(rows.to_arrow(), path, row_group_size=256),
        pl.read_parquet,
    ),
    file("Parquet in parts", "", _parts(Frame.write_parquet, ".parquet"), pl.read_parquet),
    file(
        "Parquet in a folder for each key",
        "",
        partial(Frame.write_parquet, partition_by="shop"),
        pl.read_parquet,
    ),
    file("Arrow file", ".arrow", Frame.write_ipc, pl.read_ipc),
    file("Arrow file in batches of 256", ".arrows", _ipc_batches, pl.read_ipc_stream),
    file("Arrow files in parts", "", _parts(Frame.write_ipc, ".arrow"), pl.read_ipc),
    file("CSV in parts", "", _parts(Frame.write_csv, ".csv"), lambda at: pl.read_csv(at / "*")),
    file("quoted CSV", ".csv", partial(Frame.write_csv, quote_style="always"), pl.read_csv),
    file(
        "CSV with semicolons and decimal commas",
        ".csv",
        partial(Frame.write_csv, separator=";", decimal_comma=True, line_terminator="\r\n"),
        partial(pl.read_csv, separator=";", decimal_comma=True),
    ),
    file(
        "UTF-16 CSV",
        ".csv",
        _recoded(lambda text: text.encode("utf-16")),
        partial(pl.read_csv, encoding="utf-16"),
    ),
    file(
        "zstd CSV",
        ".csv.zst",
        _recoded(lambda text: pa.compress(text.encode(), "zstd", asbytes=True)),
        pl.read_csv,
    ),
    Source("Polars", Frame.clone, None),
    Source("Polars LazyFrame", Frame.lazy, None),
    Source("Arrow table", Frame.to_arrow, None),
    Source("Arrow table in chunks of 256", _small_batches, None, opened=pa.Table.from_batches),
    Source("Arrow stream in batches of 256", _small_batches, None, opened=_stream),
    Source("Dask", _on_dask, None),
]


class Scan(NamedTuple):
    text: str
    cls: type
    columns: dict
    # The source of the true labels is another of the same kind.
    has_truth: bool = False

    def fresh(self, source, rows):
        def scan(opened, **truth):
            counts = self.cls.scan(opened, **self.columns, **truth, **dict(source.options))
            return counts.labels

        def prepare():
            if not self.has_truth:
                return partial(scan, source.opened(_held(source, rows)))
            ours, truth = (
                _held(source, rows, side) for side in ("ours", self.columns.get("on", ""))
            )
            return partial(scan, source.opened(ours), truth=source.opened(truth))

        return prepare

    def title(self, source):
        return f"{self.cls.__name__}.scan({self.text}) of {source.name}"


@cache
def _held(source, rows, side=None):
    """`side` is "ours" for the predictions alone, or for the truth alone its column of ids."""
    whole = frame(rows)
    if side is None or side == "ours":
        return source.hold(whole.drop("label") if side else whole)
    truth = whole.select("id", "label", "shop")
    return source.hold(truth.sample(fraction=1, shuffle=True, seed=0) if side else truth)


LABELS = {"true": "label", "pred": "old"}
MAIN_SCANS = [
    Scan("", ff.Confusion, LABELS),
    Scan("by=shop", ff.Curve, {"true": "is_fraud", "score": "score", "by": "shop"}),
]
OTHER_SCANS = [
    Scan("by=20,000 users", ff.Confusion, LABELS | {"by": "user"}),
    Scan("weight", ff.Confusion, LABELS | {"weight": "weight"}),
    Scan("cluster", ff.Confusion, LABELS | {"cluster": "user"}),
    Scan("truth by line", ff.Confusion, LABELS, has_truth=True),
    Scan("truth on id", ff.Confusion, LABELS | {"on": "id"}, has_truth=True),
    Scan("", ff.ClassScores, {"true": "label", "scores": "p_*"}),
    Scan("labels", ff.Paired, {"true": "label", "pred": ["old", "new"]}),
    Scan("scores", ff.Paired, {"true": "is_fraud", "scores": ["score", "weight"]}),
    Scan("", ff.Segments, LABELS | {"features": ["shop", "score", "is_fraud"]}),
]


def pairs():
    for source in MAIN_SOURCES + OTHER_SOURCES:
        yield source, MAIN_SCANS + OTHER_SCANS * (source in MAIN_SOURCES)


def tasks():
    for name, rows in SIZES.items():
        for source, scans in pairs():
            reading = source.read and partial(_reading, source, rows)
            for scan in scans:
                title = f"{scan.title(source)}: {name} [{rows:,} rows]"
                yield Task(title, scan.fresh(source, rows), reading)


def _reading(source, rows):
    return partial(source.read, _held(source, rows))
