"""The confusion matrix as a heat map."""

import numbers
from itertools import chain
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from .._core import display_width
from .._errors import ArgumentError
from .._reports import wording
from .._types import Array, Data, Normalize, Table
from .canvas import literal_text, new_axes

MOST_NAMED_CLASSES = 100
MOST_ANNOTATED_CLASSES = 40
SMALLEST_LEGIBLE_POINTS = 4

_SHARES = {"true": "the true class", "pred": "the predicted class", "all": "all rows"}


class Plotted(Protocol):
    @property
    def labels(self) -> list[Any]: ...
    def matrix(self, *, labels: Data = None, normalize: Normalize | None = None) -> Array: ...
    def top_confusions(self, n: int) -> Table: ...
    def per_class(self, *, zero_division: float) -> Table: ...


def plot_matrix(confusion: Plotted, top: int, normalize: Normalize | None, ax: Axes | None) -> Axes:
    if not isinstance(top, numbers.Integral) or top < 1:
        raise ArgumentError(f"top has to be a whole number from 1 up, not {top!r}.")
    every_label = confusion.labels
    if not every_label:
        raise ValueError("There is no matrix to draw: no rows have been counted.")
    if len(every_label) <= top:
        labels, title = every_label, "Confusion matrix"
        cells = confusion.matrix(normalize=normalize)
    else:
        labels = _most_confused(confusion, top)
        title = f"The {top:,} most confused of {len(every_label):,} classes"
        cells = _part_of_matrix(confusion, labels, normalize)
    if normalize is not None:
        title += f"\nas shares of {_SHARES[normalize]}"
    names = wording.short_names(labels)
    if ax is None:
        side = min(16, 3.4 + 0.2 * len(labels) + 0.07 * max(map(display_width, names)))
        ax = new_axes(side, side)
    # On a linear scale, the diagonal would leave the mistakes too pale to see.
    shades = PowerNorm(0.5, vmin=min(0, cells.min()), vmax=max(0, cells.max()) or 1)
    image = ax.imshow(cells, cmap="Blues", norm=shades, interpolation="nearest")
    ax.set(title=title, xlabel="Predicted label", ylabel="True label")
    ax.grid(False)
    _name_classes(ax, names)
    if not _annotate(ax, cells, shades(cells), is_share=normalize is not None):
        ax.figure.colorbar(image, ax=ax, shrink=0.7)
    return ax


def _most_confused(confusion: Plotted, top: int) -> list[Any]:
    """Both classes of each of the most frequent mistakes, side by side, so that it shows."""
    # Fewer than `top` classes cannot hold this many mistakes.
    mistakes = confusion.top_confusions(int(top) ** 2)
    pairs = zip(mistakes["true"], mistakes["predicted"], strict=True)
    return list(dict.fromkeys(chain(*pairs, confusion.labels)))[:top]


def _part_of_matrix(confusion: Plotted, labels: list[Any], normalize: Normalize | None) -> Array:
    """Shares are of the whole matrix's rows and columns, which `matrix(labels=...)` cuts short."""
    cells = confusion.matrix(labels=labels)
    if normalize is None:
        return cells
    if normalize not in tuple(_SHARES):
        raise ArgumentError(f"normalize has to be one of {', '.join(_SHARES)}, not {normalize!r}.")
    places = list(map(confusion.labels.index, labels))
    classes = confusion.per_class(zero_division=0)
    true, predicted = classes["support"], classes["tp"] + classes["fp"]
    whole = {"true": true[places, None], "pred": predicted[places], "all": true.sum()}[normalize]
    shares: Array = np.divide(cells, whole, out=np.zeros(cells.shape), where=whole != 0)
    return shares


def _cell_points(ax: Axes, classes: int) -> float:
    """About how wide a cell will be, since the layout is settled only when the figure is drawn."""
    box = ax.get_window_extent()
    return float(min(box.width, box.height) * 72 / ax.figure.dpi / classes)


def _name_classes(ax: Axes, names: list[str]) -> None:
    step = -(-len(names) // MOST_NAMED_CLASSES)
    places, shown = range(0, len(names), step), names[::step]
    room = _cell_points(ax, len(shown))
    size = min(10, 0.8 * room)
    style: dict[str, Any] = literal_text(shown) | {"fontsize": size}
    ax.set_yticks(places, shown, **style)
    if 0.7 * size * max(map(display_width, shown)) > room:
        style |= {"rotation": 45 if room > 2 * size else 90, "rotation_mode": "anchor"}
        style |= {"horizontalalignment": "right", "verticalalignment": "center"}
    ax.set_xticks(places, shown, **style)
    ax.tick_params(length=0, pad=6)


def _annotate(ax: Axes, cells: Array, darkness: Array, *, is_share: bool) -> bool:
    """Writes the cells' values in them, if there is room. A large matrix leaves its zeros blank."""
    if len(cells) > MOST_ANNOTATED_CLASSES:
        return False
    texts = {
        (row, column): _percent(value) if is_share else wording.quantity(value)
        for row, values in enumerate(cells.tolist())
        for column, value in enumerate(values)
        if value or len(cells) <= 4
    }
    longest = max(map(len, texts.values()), default=1)
    size = min(12, _cell_points(ax, len(cells)) / (0.7 * longest + 0.7))
    if size < SMALLEST_LEGIBLE_POINTS:
        return False
    for (row, column), text in texts.items():
        colour = "white" if darkness[row, column] > 0.6 else "black"
        ax.text(
            column, row, text, ha="center", va="center", size=size, color=colour, in_layout=False
        )
    return True


def _percent(share: float) -> str:
    """A few mistakes are never rounded to none, nor nearly all rows to all."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
