"""`Confusion.scan` on files that are in the page cache."""

from functools import partial

from benchmarks import peers, prediction_files
from benchmarks.calls import written_as
from benchmarks.race import Baseline, Race

SCAN = written_as(prediction_files.scanned_matrix)


def decode_csv(path):
    from pyarrow import csv

    options = csv.ConvertOptions(include_columns=prediction_files.COLUMNS)
    return partial(csv.read_csv, path, convert_options=options)


ROWS = [
    Race(
        "Parquet, 10M rows of text labels, K=10",
        10_000_000,
        prediction_files.parquet,
        SCAN,
        peers=[peers.duckdb_parquet_matrix, peers.polars_parquet_matrix],
        reference=prediction_files.right_matrix,
        lead=1.5,
    ),
    Race(
        "CSV, 10M rows of text labels, K=10",
        10_000_000,
        prediction_files.csv,
        SCAN,
        reference=prediction_files.right_matrix,
        baseline=Baseline("pyarrow's decoding", decode_csv, 1.2),
    ),
]
