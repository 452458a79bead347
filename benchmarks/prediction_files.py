"""Files of predictions, written on first use and removed when the process ends."""

import tempfile
from functools import cache
from pathlib import Path

from benchmarks import by_hand, data

CLASSES = 10
COLUMNS = ["label", "prediction"]
# A longer file repeats this many rows.
DISTINCT_ROWS = 10_000_000


@cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="fourfold-benchmarks-")


def _table(rows):
    import pyarrow as pa

    codes = data.labels(rows, CLASSES, "int32")
    names = data.CLASS_NAMES[:CLASSES]
    return pa.table([pa.DictionaryArray.from_arrays(column, names) for column in codes], COLUMNS)


def parquet(rows):
    import pyarrow.parquet as pq

    path = str(Path(_folder().name, f"{rows}.parquet"))
    table = _table(min(rows, DISTINCT_ROWS))
    # With no stored Arrow schema, readers see plain strings, as in a file from any other writer.
    with pq.ParquetWriter(path, table.schema, store_schema=False) as writer:
        for start in range(0, rows, len(table)):
            writer.write_table(table.slice(0, rows - start))
    return (path,)


def csv(rows):
    import pyarrow.csv

    path = str(Path(_folder().name, f"{rows}.csv"))
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(_table(rows), path, options)
    return (path,)


def right_matrix(path):
    return by_hand.matrix(*data.labels(int(Path(path).stem), CLASSES), classes=CLASSES)


def scanned_matrix(ff, path):
    return ff.Confusion.scan(path, true="label", pred="prediction").matrix()


def holding(truth, output):
    """A Parquet file of these two columns, which lasts until the next call."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = str(Path(_folder().name, "columns.parquet"))
    pq.write_table(pa.table({"truth": truth, "output": output}), path)
    return path


def decode(path, **_):
    import pyarrow.parquet as pq

    return pq.ParquetFile(path).read()


def read_columns(path):
    return [column.to_numpy() for column in decode(path).columns]
