"""The dict that a table is returned as."""

import math
from itertools import islice, starmap
from typing import Any

import numpy as np

from ._text import UNDEFINED, name, shortened

MOST_ROWS = 30
MOST_COLUMNS = 30
WIDEST_CELL = 80


class Columns(dict[str, Any]):
    """Equally long columns by name, as in any dict. A notebook shows them as a table.

    Labels and keys come in lists, and are shown in full. Figures come in arrays, and are rounded.
    A threshold is not, since people copy it.
    """

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A plain dict, so that it loads where fourfold is not installed."""
        return dict, (dict(self),)

    def _repr_html_(self) -> str | None:
        """None, which has a notebook show the dict, if it was changed into something else."""
        from ._markup import for_notebook, table, tag

        if not all(isinstance(own, list) or np.ndim(own) == 1 for own in self.values()):
            return None
        if len(lengths := set(map(len, self.values()))) != 1:
            return None
        shown = dict(islice(self.items(), MOST_COLUMNS))
        header = [shortened(name(heading), WIDEST_CELL) for heading in shown]
        parts = [table(header, zip(*starmap(_cells, shown.items()), strict=True), 0)]
        if (rows := lengths.pop()) > MOST_ROWS:
            parts.append(tag("p", f"The first and last {MOST_ROWS // 2} of {rows:,} rows."))
        if len(self) > MOST_COLUMNS:
            parts.append(tag("p", f"The first {MOST_COLUMNS} of {len(self):,} columns."))
        return for_notebook(*parts)


def _cells(heading: str, column: Any) -> list[str]:
    if len(column) > MOST_ROWS:
        half = MOST_ROWS // 2
        return [*_cells(heading, column[:half]), "…", *_cells(heading, column[-half:])]
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf" and heading != "threshold":
        return list(map(_number, column))
    return [shortened(name(value), WIDEST_CELL) for value in column]


def _number(value: Any) -> str:
    """Only 0 shows as 0, and only 1 as 1."""
    if isinstance(value, np.integer):
        return f"{value:,}"
    if math.isnan(value):
        return UNDEFINED
    if value and not 1e-3 <= abs(value) < 1e15:
        return f"{value:.3g}"
    text = f"{value:,.4f}"
    return str(value) if text == "1.0000" and value != 1 else text
