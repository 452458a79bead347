"""Polars and DuckDB on files: a streaming query that groups and counts."""

from collections import Counter
from importlib import import_module

from benchmarks import by_hand
from benchmarks.peers import peer

_PAIR = "label", "prediction"


def _lazy(file):
    import polars as pl

    scan = {"parquet": pl.scan_parquet, "jsonl": pl.scan_ndjson}.get(file.format, pl.scan_csv)
    return scan(file.path)


def _table(file):
    reader = {"parquet": "read_parquet", "jsonl": "read_ndjson"}.get(file.format, "read_csv")
    return f"{reader}('{file.path}')"


def _counted_by_polars(frame, *columns):
    return frame.group_by(columns).len().collect(engine="streaming").rows()


def _counting_with_duckdb(table, *columns):
    connection = import_module("duckdb").connect()
    query = f"SELECT {', '.join(columns)}, count(*) FROM {table} GROUP BY ALL"
    return lambda: connection.execute(query).fetchall()


def _accuracies(cells):
    right, rows = Counter(), Counter()
    for key, true, predicted, count in cells:
        right[key] += count * (true == predicted)
        rows[key] += count
    return [right[key] / rows[key] for key in sorted(rows)]


@peer("Polars")
def polars_matrix(file):
    return lambda: by_hand.matrix_of_pairs(_counted_by_polars(_lazy(file), *_PAIR))


@peer("DuckDB")
def duckdb_matrix(file):
    count = _counting_with_duckdb(_table(file), *_PAIR)
    return lambda: by_hand.matrix_of_pairs(count())


@peer("Polars")
def polars_accuracies(file):
    return lambda: _accuracies(_counted_by_polars(_lazy(file), "shop", *_PAIR))


@peer("DuckDB")
def duckdb_accuracies(file):
    count = _counting_with_duckdb(_table(file), "shop", *_PAIR)
    return lambda: _accuracies(count())


@peer("Polars and scors")
def polars_auc(file):
    scors = import_module("scors")

    def auc():
        frame = _lazy(file).select("is_fraud", "score").collect(engine="streaming")
        return scors.roc_auc(*(column.to_numpy() for column in frame))

    return auc


@peer("Polars")
def polars_joined_matrix(file, truth):
    """An inner join, which lets ids repeat or go without a partner."""
    return lambda: by_hand.matrix_of_pairs(
        _counted_by_polars(_lazy(file).join(_lazy(truth), on="id"), *_PAIR)
    )


@peer("DuckDB")
def duckdb_joined_matrix(file, truth):
    count = _counting_with_duckdb(f"{_table(file)} JOIN {_table(truth)} USING (id)", *_PAIR)
    return lambda: by_hand.matrix_of_pairs(count())
