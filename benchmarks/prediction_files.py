"""Files of predictions, written on first use and removed when the process ends."""

import gzip
import tempfile
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import by_hand, data

CLASSES, KEYS, PARTS, WIDE = 10, 200, 2_000, 200
# A longer file repeats this many rows.
DISTINCT_ROWS = 5_000_000
REMARKS = ['asked for "a refund", twice', "late, and damaged", "no reply\nsince Monday", "fine"]


class Predictions(NamedTuple):
    """`path` is a file, or a pattern that matches many."""

    path: str
    format: str
    rows: int


@cache
def _temporary_folder():
    return tempfile.TemporaryDirectory(prefix="fourfold-benchmarks-")


def folder():
    return _temporary_folder().name


@lru_cache(1)
def _frame(rows):
    import polars as pl

    names = pl.Series(data.CLASS_NAMES[:CLASSES])
    shops = pl.Series([f"shop {number:03}" for number in range(KEYS)])
    (truth, predicted), (is_fraud, score) = data.labels(rows, CLASSES), data.scores(rows)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "label": names.gather(truth),
            "prediction": names.gather(predicted),
            "is_fraud": is_fraud,
            "score": score,
            "shop": shops.gather(data.groups(rows, KEYS)),
            "amount": (100 * data.weights(rows)).round(2),
            "day": 1 + np.arange(rows) * 28 // rows,
        }
    )


def _quoted(frame):
    import polars as pl

    return frame.with_columns(day=pl.Series(REMARKS).gather(data.groups(len(frame), len(REMARKS))))


def _wide(frame):
    """The eight columns lie in the middle."""
    import polars as pl

    more = [(pl.col("id") * step % 997).alias(f"x{step}") for step in range(WIDE - frame.width)]
    return frame.select(*more[: len(more) // 2], pl.all(), *more[len(more) // 2 :])


def _write(frame, path, format, quote_style="necessary"):
    import pyarrow as pa
    import pyarrow.parquet as pq

    if format == "parquet":
        table = frame.to_arrow()
        plain = [f.with_type(pa.string()) if "string" in str(f.type) else f for f in table.schema]
        pq.write_table(table.cast(pa.schema(plain)), path)
    elif format == "jsonl":
        frame.write_ndjson(path)
    elif format == "csv":
        frame.write_csv(path, quote_style=quote_style)
    else:
        Path(path).write_bytes(gzip.compress(frame.write_csv(quote_style=quote_style).encode(), 6))


@cache
def written(format, variant, rows):
    """`format` is an extension, and `variant` one of None, "quoted", "wide" and "parts"."""
    frame, stem = _frame(rows), Path(folder(), f"{variant or 'plain'}-{rows}")
    path = f"{stem}.{format}"
    if variant == "parts":
        Path(path).mkdir()
        for number, part in enumerate(frame.iter_slices(-(-rows // PARTS))):
            _write(part, f"{path}/part-{number:05}.{format}", format)
        path += f"/*.{format}"
    elif variant == "quoted":
        _write(_quoted(frame), path, format, "non_numeric")
    else:
        _write(_wide(frame) if variant == "wide" else frame, path, format)
    return (Predictions(path, format, rows),)


def split_in_two(format, spelling, rows):
    """The predictions, and the truth in another order. `spelling` is that of the ids."""
    import polars as pl

    scattered = pl.col("id").hash() // 2
    ids = {"dense": pl.col("id"), "scattered": scattered, "text": pl.format("doc-{}", scattered)}
    frame, files = _frame(rows).with_columns(id=ids[spelling]), []
    frame = frame.with_columns(pl.col(pl.UInt64).cast(pl.Int64))
    truth = frame.select("id", "label", "is_fraud").sample(fraction=1, shuffle=True, seed=0)
    for name, side in {"predictions": frame.drop("label", "is_fraud"), "truth": truth}.items():
        files.append(Predictions(str(Path(folder(), f"{name}.{format}")), format, rows))
        _write(side, files[-1].path, format)
    return tuple(files)


def long_file(format, rows, columns=None):
    """A Parquet or CSV file that repeats its rows. It lasts until the next of its format."""
    import pyarrow.parquet as pq

    path, frame = str(Path(folder(), f"long.{format}")), _frame(min(rows, DISTINCT_ROWS))
    frame = frame.select(columns or frame.columns)
    parts = (frame.head(rows - start) for start in range(0, rows, len(frame)))
    if format == "csv":
        with open(path, "wb") as stream:
            for number, part in enumerate(parts):
                part.write_csv(stream, include_header=number == 0)
    else:
        with pq.ParquetWriter(path, frame.to_arrow().schema, store_schema=False) as writer:
            for part in parts:
                writer.write_table(part.to_arrow())
    return path


def right_matrix(file, *_):
    return by_hand.matrix(*data.labels(file.rows, CLASSES), classes=CLASSES)


def right_accuracies(file):
    is_right, key = np.equal(*data.labels(file.rows, CLASSES)), data.groups(file.rows, KEYS)
    present = np.unique(key)
    return np.bincount(key, is_right)[present] / np.bincount(key)[present]


def right_auc(file):
    return by_hand.roc_auc(*data.scores(file.rows))


def holding(truth, output):
    """A Parquet file of these two columns, which lasts until the next call."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = str(Path(folder(), "columns.parquet"))
    if getattr(output, "ndim", 1) > 1:
        output = pa.FixedSizeListArray.from_arrays(output.ravel(), output.shape[1])
    pq.write_table(pa.table({"truth": truth, "output": output}), path)
    return path


def decode(path, **_):
    import pyarrow.parquet as pq

    return pq.ParquetFile(path).read()


def read_columns(path):
    truth, output = decode(path).columns
    if width := getattr(output.type, "list_size", None):
        return truth.to_numpy(), output.combine_chunks().flatten().to_numpy().reshape(-1, width)
    return truth.to_numpy(), output.to_numpy()
