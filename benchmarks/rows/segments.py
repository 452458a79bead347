"""The search for weak segments, timed from the raw columns to the weakest one."""

from functools import partial
from importlib import import_module
from itertools import combinations

import numpy as np

from benchmarks import data
from benchmarks.calls import written_as
from benchmarks.peers import peer
from benchmarks.race import Race

NAMES = "abcdefgh"
SETS = [own for size in (1, 2) for own in combinations(NAMES, size)]
VALUES = 10


def labels_and_features(rows, classes):
    """Where c is 3 and f is 7, every other prediction is wrong."""
    y_true, y_pred = data.labels(rows, classes)
    features = np.random.default_rng(0).integers(VALUES, size=(len(NAMES), rows))
    weak = np.flatnonzero((features[2] == 3) & (features[5] == 7))[::2]
    y_pred[weak] = (y_true[weak] + 1) % classes
    return y_true, y_pred, *features


def weakest(ff, y_true, y_pred, *features):
    segments = ff.Segments(y_true, y_pred, features=dict(zip(NAMES, features, strict=True)))
    table = segments.weakest("accuracy", min_rows=1)
    return table["segment"][0], table["rows"][0], table["value"][0]


def weakest_by_hand(y_true, y_pred, *features):
    """The lowest accuracy, with no test."""
    columns, is_right, found = dict(zip(NAMES, features, strict=True)), y_true == y_pred, []
    for names in SETS:
        shape = [VALUES] * len(names)
        codes = np.ravel_multi_index([columns[name] for name in names], shape)
        rows = np.bincount(codes)
        at = np.argmin(accuracies := np.bincount(codes, is_right) / rows)
        found.append(
            (dict(zip(names, np.unravel_index(at, shape), strict=True)), rows[at], accuracies[at])
        )
    return min(found, key=lambda own: own[2])


@peer("DuckDB")
def grouping_sets(y_true, y_pred, *features):
    """On a table of its own, which takes it less time than arrays."""
    connection = import_module("duckdb").connect()
    columns = {"y_true": y_true, "y_pred": y_pred} | dict(zip(NAMES, features, strict=True))
    connection.register("given", import_module("pyarrow").table(columns))
    connection.execute("CREATE TABLE rows AS FROM given")
    sets = ", ".join(f"({', '.join(own)})" for own in SETS)
    query = f"""SELECT {", ".join(NAMES)}, count(*), avg((y_true = y_pred)::INTEGER) AS accuracy
        FROM rows GROUP BY GROUPING SETS ({sets}) ORDER BY accuracy LIMIT 1"""

    def lowest():
        *values, rows, accuracy = connection.execute(query).fetchone()
        named = zip(NAMES, values, strict=True)
        return {name: value for name, value in named if value is not None}, rows, accuracy

    return lowest


ROWS = [
    Race(
        f"weakest of 8 features and their pairs, 10 values each, K={classes}, 5M",
        5_000_000,
        partial(labels_and_features, classes=classes),
        written_as(weakest),
        peers=[grouping_sets],
        reference=weakest_by_hand,
        lead=10,
    )
    for classes in (2, 10)
]
