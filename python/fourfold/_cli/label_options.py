"""The options that name labels, which arrive as text."""

import csv
from collections.abc import Callable
from typing import Any

from .._sources.labels import changed_labels
from .._types import Missing, Unknown


def label_list(text: str | None, option: str) -> list[str] | None:
    if text is None:
        return None
    try:
        labels = [label.strip() for label in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error:
        labels = []
    if not labels or not all(labels):
        raise ValueError(f"{option} takes labels with commas between them, not {text!r}.")
    return labels


def label_options(
    as_stored: Callable[[Any], Any],
    classes: str | None,
    ignore: str | None,
    pos_label: str | None,
    unknown: Unknown,
    missing: Missing,
) -> dict[str, Any]:
    """As `Confusion` takes them."""
    if unknown == "wrong" and classes is None:
        raise ValueError("--unknown wrong needs --classes, to tell which predictions are unknown.")
    named = {"classes": label_list(classes, "--classes"), "ignore": ignore, "pos_label": pos_label}
    return changed_labels(named, as_stored) | {"unknown": unknown, "missing": missing}


def score_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those that apply to scores, none of which can stand for a wrong answer."""
    if options["ignore"] is not None:
        raise ValueError("--ignore is for predicted labels, and would leave the scores' rows in.")
    missing = "drop" if options["missing"] == "drop" else "raise"
    return {"pos_label": options["pos_label"], "missing": missing}


def without_labels(option: str) -> ValueError:
    return ValueError(f"{option} is for predicted labels, but there are only scores.")
