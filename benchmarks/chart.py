"""Draw the headline rows from the output of `python -m benchmarks --json FILE`."""

import argparse
import json
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from benchmarks.formatting import duration, number
from benchmarks.results import FOURFOLD, SKLEARN

HEADLINES = {
    "binary F1, 10M": "Binary F1\n10M rows",
    "macro F1, K=10, 10M": "Macro F1\n10M rows, 10 classes",
    "macro F1, 1M text labels, K=20, pandas": "Macro F1\n1M pandas strings",
    "AUC, float32, 10M": "ROC AUC\n10M float32 scores",
    "top-5 accuracy, float32 50k × 1,000": "Top-5 accuracy\n50k rows, 1,000 classes",
}
COLOURS = {FOURFOLD: "#1f6feb", SKLEARN: "#c9d1d9"}
PEER_COLOUR = "#8b949e"


def draw_row(axes, title, result):
    """Each row has its own linear scale, so the lengths of its bars are in true proportion."""
    seconds = result["seconds"]
    names = list(dict.fromkeys([FOURFOLD, result["fastest_library"], SKLEARN]))
    times = [seconds[name] for name in names]
    colours = [COLOURS.get(name, PEER_COLOUR) for name in names]
    texts = [duration(times[0])]
    texts += [f"{duration(time)}  ({number(time / times[0])}×)" for time in times[1:]]

    # The outline keeps a bar visible when it is thinner than a pixel.
    bars = axes.barh(names, times, height=0.7, color=colours, edgecolor=colours, linewidth=1)
    ours, *_ = axes.bar_label(bars, texts, padding=5, fontsize=9)
    ours.set(color=COLOURS[FOURFOLD], fontweight="bold")
    axes.set(xticks=[], xlim=(-0.005 * max(times), 1.35 * max(times)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    across_figure = blended_transform_factory(axes.figure.transFigure, axes.transAxes)
    axes.text(0.02, 0.5, title, transform=across_figure, va="center", in_layout=False)
    axes.tick_params(length=0, labelsize=9)
    axes.spines[:].set_visible(False)
    return len(names)


def draw(results, machine):
    figure = Figure(figsize=(9, 0.9 * len(results) + 0.7), layout="constrained")
    figure.get_layout_engine().set(hspace=0.12, rect=(0.22, 0, 0.78, 1))
    grid = figure.add_gridspec(len(results), 1)
    bar_counts = [
        draw_row(figure.add_subplot(cell), HEADLINES[result["name"]], result)
        for cell, result in zip(grid, results, strict=True)
    ]
    grid.set_height_ratios(bar_counts)
    figure.suptitle("Time for one call: fourfold, the fastest other library and scikit-learn")
    figure.supxlabel(machine, fontsize=8, color=PEER_COLOUR)
    return figure


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("image", type=Path, nargs="?", default=Path("docs/images/speed.png"))
    arguments = parser.parse_args()

    saved = json.loads(arguments.results.read_text())
    results = [
        result
        for result in saved["results"]
        if result["name"] in HEADLINES and SKLEARN in result["seconds"]
    ]
    if not results:
        return f"{arguments.results} has no race for any of these rows: {'; '.join(HEADLINES)}"
    arguments.image.parent.mkdir(parents=True, exist_ok=True)
    draw(results, saved["machine"]).savefig(arguments.image, dpi=150)
    return 0


if __name__ == "__main__":
    sys.exit(main())
