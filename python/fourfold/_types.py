"""Names for the types in the public signatures."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import matplotlib.axes

type Axes = matplotlib.axes.Axes
"""An alias, so that `inspect.signature` can evaluate annotations without matplotlib."""

type Data = Any
"""An array, list, series, dataframe, tensor, sparse matrix or Arrow array."""

type Label = bool | int | float | str | bytes | np.generic
type Array = np.ndarray[Any, np.dtype[Any]]
type Floats = np.ndarray[Any, np.dtype[np.float64]]
type Average = Literal["binary", "micro", "macro", "weighted", "samples"]
type ZeroDivision = Literal["warn"] | float
type Normalize = Literal["true", "pred", "all"]
type Missing = Literal["raise", "drop", "wrong"]
type Unknown = Literal["raise", "wrong"]
type WeightKind = Literal["sampling", "frequency"]
type Column = str | int
"""A name or, without a header, a number from 1."""
type Case = Literal["keep", "fold"]
type Source = str | PathLike[str] | Sequence[str | PathLike[str]]
type ReportFormat = Literal["text", "markdown", "json", "csv", "html"]

type Table = dict[str, Any]
"""Columns by name, as `pandas.DataFrame` and `polars.DataFrame` take them."""

type Statistic = Literal[
    "Right",
    "Wrong",
    "Answered",
    "Share",
    "OneClass",
    "Cells",
    "Macro",
    "Weighted",
    "Recalls",
    "Dependent",
    "Pairs",
    "Scores",
    "Maximum",
    "Gaps",
]
"""How a metric varies from sample to sample. The metric table says what each stands for."""


class GroupLines(NamedTuple):
    """A list or array for each column, with an entry for each group, in the order of their keys."""

    keys: list[list[Any]]
    rows: Array
    dropped: Array
    classes: Array
    true_classes: Array
    cases: Array
    """The rows, or with frequencies as weights, how many they stand for."""
    figures: list[Array]
