"""The confusion matrix as a heat map."""

import numbers
from itertools import chain
from typing import Any, Protocol

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.colors import Normalize as Scale
from matplotlib.image import AxesImage

from .._core import display_width
from .._errors import ArgumentError
from .._reports import wording
from .._reports.names import Names
from .._types import Array, Data, Normalize, Table
from .canvas import literal_text, new_axes

MOST_NAMED_CLASSES = 100
MOST_ANNOTATED_CLASSES = 40
SMALLEST_LEGIBLE_POINTS = 4

_SHARES = {"true": "the true class", "pred": "the predicted class", "all": "all rows"}


class Plotted(Protocol):
    @property
    def labels(self) -> list[Any]: ...
    @property
    def unanswered(self) -> Array: ...
    def matrix(self, *, labels: Data = None) -> Array: ...
    def top_confusions(self, n: int) -> Table: ...
    def per_class(self, *, zero_division: float) -> Table: ...


def plot_matrix(
    confusion: Plotted, top: int, normalize: Normalize | None, names: Names, ax: Axes | None
) -> Axes:
    if not isinstance(top, numbers.Integral) or top < 1:
        raise ArgumentError(f"top has to be a whole number from 1 up, not {top!r}.")
    every_label = confusion.labels
    if not every_label:
        raise ValueError("There is no matrix to draw: no rows have been counted.")
    if len(every_label) <= top:
        labels, title = every_label, "Confusion matrix"
    else:
        labels = _most_confused(confusion, top)
        title = f"The {top:,} most confused of {len(every_label):,} classes"
    cells = _cells(confusion, labels, normalize)
    if normalize is not None:
        title += f"\nas shares of {_SHARES[normalize]}"
    if unanswered := confusion.unanswered.sum().item():
        title += f"\nNot drawn: {wording.quantity(unanswered)} unanswered"
    shown = wording.short_names([names[label] for label in labels])
    if ax is None:
        side = min(16, 3.4 + 0.2 * len(labels) + 0.07 * max(map(display_width, shown)))
        ax = new_axes(side, side)
    # Each on its own scale, since the diagonal would leave all mistakes equally pale.
    is_right = np.eye(len(cells), dtype=bool)
    right = _shade(ax, np.ma.masked_array(cells, ~is_right), "Blues")
    wrong = _shade(ax, np.ma.masked_array(cells, is_right), "Oranges")
    ax.set(title=title, xlabel="Predicted label", ylabel="True label")
    ax.set_facecolor("white")
    ax.grid(False)
    _name_classes(ax, shown)
    if not _annotate(ax, cells, is_share=normalize is not None):
        ax.figure.colorbar(right, ax=ax, shrink=0.7, label="Right")
        ax.figure.colorbar(wrong, ax=ax, shrink=0.7, label="Wrong")
    return ax


def _shade(ax: Axes, cells: Array, hue: str) -> AxesImage:
    """A zero is white, and the rarest mistake is not."""
    values = np.ma.compressed(cells)
    scale = Scale(values.min(initial=0), values.max(initial=0) or 1)
    colours = ListedColormap(colormaps[hue](np.linspace(0.06, 0.62, 256)))
    cells = np.ma.masked_array(cells, np.ma.getdata(cells) == 0)
    return ax.imshow(cells, cmap=colours, norm=scale, interpolation="nearest")


def _most_confused(confusion: Plotted, top: int) -> list[Any]:
    """Both classes of each of the most frequent mistakes, side by side, so that it shows."""
    # Fewer than `top` classes cannot hold this many mistakes.
    mistakes = confusion.top_confusions(int(top) ** 2)
    pairs = zip(mistakes["true"], mistakes["predicted"], strict=True)
    return list(dict.fromkeys(chain(*pairs, confusion.labels)))[:top]


def _cells(confusion: Plotted, labels: list[Any], normalize: Normalize | None) -> Array:
    """Shares are of all rows, with the unanswered ones and those of classes that are not shown."""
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


def _annotate(ax: Axes, cells: Array, *, is_share: bool) -> bool:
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
        ax.text(
            column, row, text, ha="center", va="center", size=size, color="black", in_layout=False
        )
    return True


def _percent(share: float) -> str:
    """A few mistakes are never rounded to none, nor nearly all rows to all."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
