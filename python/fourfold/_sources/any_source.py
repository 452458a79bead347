"""Sends a source to the code that reads its kind."""

import os
from collections.abc import Iterable
from typing import Any

from .._inputs.adapters import is_instance
from .accumulator import Accumulator, counted
from .extras import require
from .request import Request
from .tables import batches_of


def count_source[A: Accumulator](source: Any, request: Request, blank: A) -> A:
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Iterable) and not _is_table(source):
        source = list(source)
        if all(isinstance(path, str | os.PathLike) for path in source):
            require("Reading files", "pyarrow")
            from .files import count_files
            from .finding import find_files

            return count_files(find_files(source, request), request, blank)
    if is_instance(source, "dask.dataframe", "DataFrame"):
        from . import on_dask

        return on_dask.count_frame(source, request, blank)
    if is_instance(source, "pyspark.pandas", "DataFrame"):
        source = source.to_spark()
    if is_instance(source, "pyspark.sql", "DataFrame"):
        require("Scanning a Spark dataframe", "pyarrow", "pandas")
        from . import on_spark

        return on_spark.count_frame(source, request, blank)
    return counted(blank, batches_of(source, request))


def _is_table(source: Any) -> bool:
    # On the type, because asking a lazy frame for its columns works out its plan.
    marks = ("columns", "__arrow_c_stream__", "__array__", "keys")
    return any(hasattr(type(source), mark) for mark in marks)
