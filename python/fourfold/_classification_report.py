"""The per-class report, in scikit-learn's layout."""

import numbers
from collections import Counter
from typing import Any, Literal, TypeAlias, overload

from . import _core
from ._errors import ArgumentError
from ._text import amount, pad_left, printable
from ._types import Data, ZeroDivision

Row: TypeAlias = tuple[str, float, float, float, float]
"""A heading, precision, recall, F1 and support."""

COLUMNS = ("precision", "recall", "f1-score", "support")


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
    if not isinstance(digits, numbers.Integral) or not 0 <= digits <= 100:
        raise ArgumentError(f"digits has to be a whole number from 0 to 100, not {digits!r}.")
    if output_dict not in (True, False):
        raise ArgumentError(f"output_dict has to be True or False, not {output_dict!r}.")
    classes, columns, support, means = _core.report(
        y_true, y_pred, labels, sample_weight, zero_division
    )
    names = _names(classes, target_names)
    rows: list[Row] = list(zip(names, *columns, support.tolist(), strict=True))
    total = support.sum().item()
    averages: list[Row] = [(*mean, total) for mean in means]
    return _as_dict(rows, averages) if output_dict else _as_text(rows, averages, int(digits))


def _names(classes: list[Any], target_names: Data) -> list[str]:
    if target_names is None:
        return [str(label) for label in classes]
    is_flat = hasattr(target_names, "__len__") and getattr(target_names, "ndim", 1) == 1
    if isinstance(target_names, str | dict | set) or not is_flat:
        raise ArgumentError("target_names has to be a list, with a name for each class in order.")
    if len(target_names) != len(classes):
        raise ValueError(
            f"target_names has {len(target_names)} names for {len(classes)} classes. "
            "Pass labels too, with the class that each name stands for."
        )
    return [name.decode() if isinstance(name, bytes) else str(name) for name in target_names]


def _as_dict(rows: list[Row], averages: list[Row]) -> dict[str, Any]:
    report: dict[str, Any] = {
        heading: {"precision": precision, "recall": recall, "f1-score": f1, "support": float(size)}
        for heading, precision, recall, f1, size in rows + averages
    }
    if len(report) < len(rows) + len(averages):
        [(heading, _)] = Counter(row[0] for row in rows + averages).most_common(1)
        raise ValueError(
            f"Two rows of the report are called {heading!r}, so a dict would lose one. "
            "Pass distinct target_names."
        )
    if averages[0][0] == "accuracy":
        report["accuracy"] = averages[0][1]
    return report


def _as_text(rows: list[Row], averages: list[Row], digits: int) -> str:
    names = [printable(row[0]) for row in rows]
    width = max(len("weighted avg"), digits, *map(_core.display_width, names))
    figure = f" %9.{digits}f"
    full, last_only = f"%s {figure * 3} %9s\n", f"%s {' ' * 20}{figure} %9s\n"
    lines = [
        full % (pad_left(name, width), precision, recall, f1, amount(size, digits))
        for name, (_, precision, recall, f1, size) in zip(names, rows, strict=True)
    ]
    lines.append("\n")
    for heading, precision, recall, f1, size in averages:
        layout, figures = (
            (last_only, [f1]) if heading == "accuracy" else (full, [precision, recall, f1])
        )
        lines.append(layout % (heading.rjust(width), *figures, amount(size, digits)))
    header = " " * (width + 1) + "".join(f" {column:>9}" for column in COLUMNS)
    return "".join([header, "\n\n", *lines])
