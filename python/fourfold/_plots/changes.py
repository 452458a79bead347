"""Changes from a baseline, each as a dot on its interval."""

from matplotlib.axes import Axes

from .._core import Metric
from .._reports import wording
from .._reports.model import Change, Report
from .._text import name, shortened
from .canvas import literal_text, new_axes

_COLOURS = {"worse": "#c0262d", "better": "#19713f", "unclear": "#5d6877"}
_WIDEST_NAME = 48


def plot_changes(report: Report, kind: str, ax: Axes | None) -> Axes:
    baseline, models, overall, groups, classes = report.contrast
    moves = {"groups": groups, "classes": classes}.get(kind)
    if not (changes := overall if moves is None else moves.listed):
        raise ValueError(f"These counts have no {kind} to compare the models on.")
    names = [f"{name(own.model)}: " * (len(models) > 1) + _name(report, own) for own in changes]
    ax = new_axes(6.4, 1.4 + 0.3 * len(changes)) if ax is None else ax
    ax.axvline(0, color="gray", linewidth=1)
    for place, own in enumerate(changes):
        if own.low is not None and own.high is not None:
            ax.hlines(place, own.low, own.high, _COLOURS[own.outcome], linewidth=2)
        if own.change is not None:
            ax.scatter(own.change, place, color=_COLOURS[own.outcome], zorder=3)
    title = f"{wording.joined(list(map(name, models)))} against {name(baseline)}"
    style = literal_text([title, *names])
    ax.set_yticks(range(len(names)), [shortened(own, _WIDEST_NAME) for own in names], **style)
    ax.set_title(shortened(title, _WIDEST_NAME), **style)
    metric = "" if moves is None else f" in {wording.metric(moves.metric)}"
    ax.set(xlabel=f"Change{metric}, with its {wording.INTERVAL}", ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="x", alpha=0.25)
    return ax


def _name(report: Report, change: Change) -> str:
    if "key" in change.part:
        return wording.group_name(report.by, change.part["key"])
    return report.names[change.part["label"]] if change.part else Metric(change.metric).title
