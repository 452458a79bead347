"""Curves such as the ROC curve."""

from matplotlib.axes import Axes

from .._core import Metric
from .._errors import ArgumentError
from .._reports import traces
from .canvas import new_axes

COLUMNS = 4_000
"""More than the pixels across any likely picture."""
LIMITS = (-0.02, 1.02)


def plot_curve(curve: traces.Traced, kind: str, kinds: tuple[str, ...], ax: Axes | None) -> Axes:
    if kind not in kinds:
        raise ArgumentError(f"kind has to be one of {', '.join(kinds)}, not {kind!r}.")
    trace = traces.trace(curve, kind, COLUMNS)
    ax = new_axes(4.8, 4.8) if ax is None else ax
    label = f"{Metric(trace.metric).title} {trace.value:.4f}"
    [line] = ax.plot(trace.x, trace.y, label=label, zorder=3)
    if trace.dots is not None:
        line.set(linewidth=1, alpha=0.5)
        ax.scatter(trace.x, trace.y, (12 * trace.dots) ** 2, color=line.get_color(), zorder=3)
    # Curves that share the axes share one entry in the legend for their baselines.
    is_named = any(line.get_label() == trace.baseline_name for line in ax.lines)
    name = None if is_named else trace.baseline_name
    ax.plot((0, 1), trace.baseline, linestyle="--", linewidth=1, color="gray", label=name)
    ax.set(title=trace.title, xlabel=trace.x_name, ylabel=trace.y_name)
    ax.set(xlim=LIMITS, ylim=LIMITS, aspect="equal")
    ax.grid(alpha=0.25)
    ax.legend(loc="best")
    return ax
