"""Counts each partition of a Spark dataframe where it lies, and adds the counts in a tree.

The tree is made of dataframe steps, since Spark Connect has no RDDs.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from itertools import starmap
from typing import Any

import pyarrow as pa

from .._messages import Message
from .accumulator import Accumulator, added, counted
from .cluster_frames import Frame
from .fields import with_fields
from .pairing.ids import check_one_kind, kind_of
from .tables import stream_batches

LEVELS = (16, 1)
"""The tasks at each level of the tree."""

_SCHEMA = "counts binary"
_BUCKETS = 200
"""Spark's own default, for a session whose number of shuffle partitions is "auto"."""


def _named_columns(frame: Frame, prefix: str = "c") -> tuple[Any, list[str]]:
    """Spark reads dots and backticks in a name as syntax, so the columns get plain names."""
    places, names = frame.places(), frame.data.columns
    plain = frame.data.toDF(*(f"{prefix}{place}" for place in range(len(names))))
    return plain.select(*(f"{prefix}{at}" for at in places)), [names[at] for at in places]


def first_rows(frame: Frame) -> Any:
    """Enough to show the fields of structs."""
    return next(heads(frame, 0))


def heads(frame: Frame, rows: int) -> Iterator[Any]:
    """Tables with its first rows."""
    plain, names = _named_columns(frame)
    yield plain.limit(rows).toArrow().rename_columns(names)


def count_frame[A: Accumulator](frame: Frame, blank: A) -> A:
    (plain, names), asked = _named_columns(frame), frame.without_data()

    def count(batches: Iterable[Any]) -> Iterator[Any]:
        source = asked.partition_name(import_module("pyspark").TaskContext.get().partitionId())
        tables = (batch.rename_columns(names) for batch in batches)
        return _packed(lambda: counted(blank, stream_batches(tables, asked.request, source)))

    return _added_in_a_tree(plain.mapInArrow(count, _SCHEMA), blank)


def count_by_bucket[A: Accumulator](
    frames: Sequence[Frame], count: Callable[[Any, Any], A], blank: A
) -> A:
    """`count` gets a table of each of the two frames, with all their rows of some ids."""
    functions = import_module("pyspark.sql.functions")
    setting = frames[0].data.sparkSession.conf.get("spark.sql.shuffle.partitions")
    buckets = int(setting) if setting.isdecimal() else _BUCKETS
    grouped, headers, ids = [], [], []
    for frame, prefix in zip(frames, "pt", strict=True):
        plain, header = _named_columns(frame, prefix)
        own = _ids(frame._replace(data=plain), header)
        bucket = functions.pmod(functions.xxhash64(*starmap(_by_value, own.values())), buckets)
        grouped.append(plain.withColumn("bucket", bucket).groupBy("bucket"))
        headers.append(header)
        ids.append(own)
    # Here, because ids of two kinds may never meet in a bucket.
    for name in ids[0]:
        check_one_kind([own[name][1] for own in ids], name)

    def count_bucket(first: Any, second: Any) -> Any:
        tables = (
            table.drop_columns("bucket").rename_columns(header)
            for table, header in zip((first, second), headers, strict=True)
        )
        return pa.Table.from_batches(_packed(lambda: count(*tables)))

    counts = grouped[0].cogroup(grouped[1]).applyInArrow(count_bucket, _SCHEMA)
    return _added_in_a_tree(counts, blank)


def _ids(frame: Frame, header: list[str]) -> dict[str, tuple[Any, Any]]:
    """The Spark column and the Arrow type of each, which may lie within a struct."""
    data, request, name = frame
    as_arrow = import_module("pyspark.sql.pandas.types").to_arrow_type

    def fields(column: tuple[Any, Any]) -> list[tuple[str, Any]]:
        within = getattr(column[1], "fields", ())
        return [(own.name, (column[0].getField(own.name), own.dataType)) for own in within]

    top = [(data[own.name], own.dataType) for own in data.schema]
    columns = list(with_fields(zip(header, top, strict=True), fields, request))
    places = request.find([own for own, _ in columns], name)
    found = {own: columns[places[own]][1] for own in request.ids}
    return {own: (column, as_arrow(kind)) for own, (column, kind) in found.items()}


def _by_value(column: Any, data_type: Any) -> Any:
    """What equal ids share, whatever their types. Others may share it too."""
    if pa.types.is_date(data_type):
        return column.cast("timestamp_ntz")
    if not pa.types.is_null(data_type) and kind_of(data_type, "") == "numbers":
        return column.cast("double") + 0.0  # Without the sign of a zero.
    return column


def _added_in_a_tree[A: Accumulator](counts: Any, blank: A) -> A:
    def add(batches: Iterable[Any]) -> Iterator[Any]:
        parts = (part.as_py() for batch in batches for part in batch[0])
        return _packed(lambda: added(blank, map(_unpacked, parts)))

    for tasks in LEVELS:
        counts = counts.repartition(tasks).mapInArrow(add, _SCHEMA)
    return added(blank, (_unpacked(row[0]) for row in counts.collect()))


def _packed(work: Callable[[], Any]) -> Iterator[Any]:
    """A refusal travels as a result. Raised, it would be retried and wrapped in a Java trace."""
    try:
        outcome = work()
    except ValueError as error:
        outcome = ValueError(Message.of(error))
    yield pa.record_batch(
        [pa.array([import_module("pyspark.cloudpickle").dumps(outcome)], pa.binary())], ["counts"]
    )


def _unpacked(packed: bytes) -> Any:
    outcome = pickle.loads(packed)
    if isinstance(outcome, ValueError):
        raise outcome
    return outcome
