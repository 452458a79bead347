"""Names for the types in the public signatures."""

from typing import Any, Literal, TypeAlias

import numpy as np

Data: TypeAlias = Any
"""An array, list, series, dataframe, tensor, sparse matrix or Arrow array."""

Label: TypeAlias = bool | int | float | str | bytes | np.generic
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Average: TypeAlias = Literal["binary", "micro", "macro", "weighted", "samples"]
ZeroDivision: TypeAlias = Literal["warn"] | float
Normalize: TypeAlias = Literal["true", "pred", "all"]
Missing: TypeAlias = Literal["raise", "drop", "wrong"]
Unknown: TypeAlias = Literal["raise", "wrong"]
Case: TypeAlias = Literal["keep", "fold"]
ReportFormat: TypeAlias = Literal["text", "markdown", "json", "csv", "html"]

Table: TypeAlias = dict[str, Any]
"""Columns by name, as `pandas.DataFrame` and `polars.DataFrame` take them."""

Statistic: TypeAlias = Literal[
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
