"""Curves such as the ROC curve."""

from matplotlib.axes import Axes

from .._core import Metric
from .._errors import ArgumentError
from .._reports import traces
from .._text import name
from .canvas import literal_text, new_axes

COLUMNS = 4_000
"""More than the pixels across any likely picture."""
LIMITS = (-0.02, 1.02)


def plot_curve(
    curve: traces.Traced, kind: str, kinds: tuple[str, ...], label: str | None, ax: Axes | None
) -> Axes:
    if kind not in kinds:
        raise ArgumentError(f"kind has to be one of {', '.join(kinds)}, not {kind!r}.")
    trace = traces.trace(curve, kind, COLUMNS)
    ax = new_axes(4.8, 4.8) if ax is None else ax
    entry = f"{Metric(trace.metric).title} {trace.value:.4f}"
    if label is not None:
        # A legend leaves out whatever starts with an underscore.
        shown = name(label)
        entry = f'"{shown}": {entry}' if shown.startswith("_") else f"{shown}: {entry}"
    [line] = ax.plot(trace.x, trace.y, label=entry, zorder=3)
    if trace.dots is not None:
        line.set(linewidth=1, alpha=0.5)
        ax.scatter(trace.x, trace.y, (12 * trace.dots) ** 2, color=line.get_color(), zorder=3)
    # Curves that share the axes share one entry in the legend for their baselines.
    is_named = any(line.get_label() == trace.baseline_name for line in ax.lines)
    baseline = None if is_named else trace.baseline_name
    ax.plot((0, 1), trace.baseline, linestyle="--", linewidth=1, color="gray", label=baseline)
    ax.set(title=trace.title, xlabel=trace.x_name, ylabel=trace.y_name)
    ax.set(xlim=LIMITS, ylim=LIMITS, aspect="equal")
    ax.grid(alpha=0.25)
    entries = zip(*ax.get_legend_handles_labels(), strict=True)
    lines, texts = zip(*sorted(entries, key=lambda own: own[1] == trace.baseline_name), strict=True)
    style = literal_text(texts)
    legend = ax.legend(lines, texts, loc="best", fontsize="small")
    for text in legend.get_texts():
        text.set(**style)
    return ax
