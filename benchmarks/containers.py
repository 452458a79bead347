"""The forms in which users hold a column, each made from a numpy array."""

from importlib import import_module


def _made_by(library, constructor, **options):
    return lambda array: getattr(import_module(library), constructor)(array, **options)


def _polars_categorical(array):
    import polars as pl

    return pl.Series(array).cast(pl.Categorical)


def _arrow_chunks(array, chunks=10):
    import pyarrow as pa

    size = -(-len(array) // chunks)
    return pa.chunked_array([array[start : start + size] for start in range(0, len(array), size)])


def _arrow_lists(matrix):
    import pyarrow as pa

    return pa.ListArray.from_arrays(range(0, matrix.size + 1, matrix.shape[1]), matrix.ravel())


# `tolist` and `astype(object)` make a new str for each row, as a file reader does.
CONTAINERS = {
    "numpy": lambda array: array,
    "numpy S": lambda array: array.astype("S"),
    "numpy StringDType": lambda array: array.astype("T"),
    "object array": lambda array: array.astype(object),
    "list": lambda array: array.tolist(),
    "pandas": _made_by("pandas", "Series"),
    "pandas nullable": lambda array: CONTAINERS["pandas"](array).convert_dtypes(),
    "pandas categorical": _made_by("pandas", "Series", dtype="category"),
    "pandas frame": _made_by("pandas", "DataFrame"),
    "Polars": _made_by("polars", "Series"),
    "Polars categorical": _polars_categorical,
    "Polars frame": _made_by("polars", "DataFrame", orient="row"),
    "Arrow": _made_by("pyarrow", "array"),
    "Arrow chunks": _arrow_chunks,
    "Arrow lists": _arrow_lists,
    "Polars lists": lambda matrix: CONTAINERS["Polars"](_arrow_lists(matrix)),
    "torch": _made_by("torch", "as_tensor"),
    "CSR": _made_by("scipy.sparse", "csr_array"),
    "CSC": _made_by("scipy.sparse", "csc_array"),
}


def held_in(container, columns):
    return tuple(map(CONTAINERS[container], columns))
