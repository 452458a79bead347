"""Plots, for which matplotlib is imported on first use."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "Plots need matplotlib. Install it with: pip install matplotlib", name=error.name
    ) from error

from .changes import plot_changes
from .curves import plot_curve
from .matrix import plot_matrix

__all__ = ["plot_changes", "plot_curve", "plot_matrix"]
