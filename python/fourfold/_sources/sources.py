"""Sends a source to the code that reads its kind."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from .._inputs.adapters import is_instance
from .._state import AnyState
from .extras import require
from .request import Request
from .state_tallies import tally_for
from .tables import batches_of
from .tallies import AnyTally, counted


def scan(
    blank: AnyState,
    source: Any,
    labels: dict[str, str],
    numbers: dict[str, str],
    weight: str | None,
    by: str | Iterable[str] | None,
    **reading: Any,
) -> AnyState:
    """The counts of the rows in `source`, of the kind and with the options of `blank`."""
    numbers = numbers if weight is None else numbers | {"sample_weight": weight}
    keys = () if by is None else (by,) if isinstance(by, str) else tuple(by)
    request = Request(labels, numbers, keys, **reading)
    result: AnyState = _count(source, request, [tally_for(blank, request)])[0].result()
    return result


def _count(source: Any, request: Request, blanks: Sequence[AnyTally]) -> list[AnyTally]:
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Iterable) and not _is_table(source):
        source = list(source)
        if all(isinstance(path, str | os.PathLike) for path in source):
            require("Reading files", "pyarrow")
            from .files import count_files
            from .paths import find_files

            return count_files(find_files(source), request, blanks)
    if is_instance(source, "dask.dataframe", "DataFrame"):
        from . import on_dask

        return on_dask.count_frame(source, request, blanks)
    if is_instance(source, "pyspark.pandas", "DataFrame"):
        source = source.to_spark()
    if is_instance(source, "pyspark.sql", "DataFrame"):
        require("Scanning a Spark dataframe", "pyarrow", "pandas")
        from . import on_spark

        return on_spark.count_frame(source, request, blanks)
    return counted(blanks, batches_of(source, request))


def _is_table(source: Any) -> bool:
    # On the type, because asking a lazy frame for its columns works out its plan.
    marks = ("columns", "__arrow_c_stream__", "__array__", "keys")
    return any(hasattr(type(source), mark) for mark in marks)
