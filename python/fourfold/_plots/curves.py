"""The ROC, precision-recall and calibration curves."""

from matplotlib.axes import Axes

from .._core import Metric
from .._errors import ArgumentError
from .._reports import traces
from .._reports.model import defined
from .canvas import new_axes

COLUMNS = 4_000
"""More than the pixels across any likely picture."""
LIMITS = (-0.02, 1.02)


def plot_curve(curve: traces.Traced, kind: str, ax: Axes | None) -> Axes:
    if kind not in tuple(traces.METRIC_OF):
        raise ArgumentError(f"kind has to be one of {', '.join(traces.METRIC_OF)}, not {kind!r}.")
    metric = traces.METRIC_OF[kind]
    value = defined(curve._lines((metric,), None, None, by_group=False).figures[0][0])
    if value is None:
        raise ValueError(
            f"There is no curve to draw: these rows lack a class, so {metric} is undefined."
        )
    trace = traces.trace(curve, kind, COLUMNS)
    ax = new_axes(4.8, 4.8) if ax is None else ax
    label = f"{Metric(metric).title} {value:.4f}"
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
