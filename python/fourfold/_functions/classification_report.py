"""The per-class report, in scikit-learn's layout."""

import numbers
from collections import Counter
from typing import Any, Literal, overload

from .. import _core
from .._errors import ArgumentError
from .._text import amount, printable
from .._types import Data, ZeroDivision

type Figures = tuple[float, float, float, float]
"""Precision, recall, F1 and support."""

COLUMNS = ("precision", "recall", "f1-score", "support")
_HEADER = "".join(f" {column:>9}" for column in COLUMNS)


@overload
def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = ...,
    target_names: Data = ...,
    sample_weight: Data = ...,
    digits: int = ...,
    output_dict: Literal[False] = ...,
    zero_division: ZeroDivision = ...,
) -> str: ...


@overload
def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = ...,
    target_names: Data = ...,
    sample_weight: Data = ...,
    digits: int = ...,
    output_dict: Literal[True],
    zero_division: ZeroDivision = ...,
) -> dict[str, Any]: ...


def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    target_names: Data = None,
    sample_weight: Data = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[str, Any]:
    """Each class's precision, recall, F1 and support, and their averages, from one pass.

    Args:
        y_true: The true label of each row, or a matrix of multilabel indicators.
        y_pred: The predictions, in the same shape.
        labels: The classes to show, in order. By default, all that occur, sorted.
        target_names: A name to show for each of those classes.
        sample_weight: How much each row counts.
        digits: The decimals to show in the text.
        output_dict: Return a dict of unrounded figures by row heading, instead of text.
        zero_division: As for `f1_score`.
    """
    if not isinstance(digits, (int, numbers.Integral)) or not 0 <= digits <= 100:
        raise ArgumentError(f"digits has to be a whole number from 0 to 100, not {digits!r}.")
    if output_dict not in (True, False):
        raise ArgumentError(f"output_dict has to be True or False, not {output_dict!r}.")
    classes, columns, support, means = _core.report(
        y_true, y_pred, labels, sample_weight, zero_division
    )
    names = _names(classes, target_names)
    rows: list[Figures] = list(zip(*columns, support.tolist(), strict=True))
    total = support.sum().item()
    averages = {heading: (precision, recall, f1, total) for heading, precision, recall, f1 in means}
    if output_dict:
        return _as_dict([*names, *averages], [*rows, *averages.values()], "accuracy" in averages)
    return _as_text(names, rows, averages, int(digits))


def _names(classes: list[Any], target_names: Data) -> list[str]:
    if target_names is None:
        return list(map(str, classes))
    is_flat = hasattr(target_names, "__len__") and getattr(target_names, "ndim", 1) == 1
    if isinstance(target_names, str | dict | set) or not is_flat:
        raise ArgumentError("target_names has to be a list, with a name for each class in order.")
    if len(target_names) != len(classes):
        raise ValueError(
            f"target_names has {len(target_names)} names for {len(classes)} classes. "
            "Pass labels too, with the class that each name stands for."
        )
    return [name.decode() if isinstance(name, bytes) else str(name) for name in target_names]


def _as_dict(headings: list[str], rows: list[Figures], has_accuracy: bool) -> dict[str, Any]:
    report: dict[str, Any] = {
        heading: {"precision": precision, "recall": recall, "f1-score": f1, "support": float(size)}
        for heading, (precision, recall, f1, size) in zip(headings, rows, strict=True)
    }
    if len(report) < len(rows):
        [(heading, _)] = Counter(headings).most_common(1)
        raise ValueError(
            f"Two rows of the report are called {heading!r}, so a dict would lose one. "
            "Pass distinct target_names."
        )
    if has_accuracy:
        report["accuracy"] = report["accuracy"]["precision"]
    return report


def _as_text(
    names: list[str], rows: list[Figures], averages: dict[str, Figures], digits: int
) -> str:
    names = list(map(printable, names))
    widths = list(map(_core.display_width, names))
    width = max(len("weighted avg"), digits, *widths)

    ratio = f" %9.{digits}f"
    layout = f" {ratio * 3} %9s\n"

    def written(precision: float, recall: float, f1: float, size: float) -> str:
        # Adding zero turns -0.0 into 0.0.
        return layout % (precision + 0, recall + 0, f1 + 0, amount(size + 0, digits))

    # Many classes have few rows each, and so share their figures.
    texts = {figures: written(*figures) for figures in set(rows)}
    lines = [
        f"{' ' * (width - own)}{name}{texts[figures]}"
        for name, own, figures in zip(names, widths, rows, strict=True)
    ]
    means = [heading.rjust(width) + written(*figures) for heading, figures in averages.items()]
    if "accuracy" in averages:
        _, _, accuracy, size = averages["accuracy"]
        alone = f" {'':20}{ratio} %9s\n" % (accuracy + 0, amount(size + 0, digits))
        means[0] = "accuracy".rjust(width) + alone
    return "".join([" " * (width + 1), _HEADER, "\n\n", *lines, "\n", *means])
