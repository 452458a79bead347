"""The arguments and options that several commands share."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from .. import _types

if TYPE_CHECKING:
    from .._types import Case, Missing, ReportFormat, Unknown, WeightKind
else:
    # Typer lists the choices of a Literal, but does not look into an alias.
    Case, Missing = _types.Case.__value__, _types.Missing.__value__
    ReportFormat, Unknown = _types.ReportFormat.__value__, _types.Unknown.__value__
    WeightKind = _types.WeightKind.__value__

Files = Annotated[
    list[str],
    Argument(
        metavar="FILES",
        help="Files, folders, globs or URLs: Parquet, Arrow, CSV, TSV, JSON, Excel or numpy. "
        "- is standard input.",
    ),
]
TrueColumn = Annotated[str, Option("--true", metavar="COL", help="The column of true labels.")]
Truth = Annotated[
    str | None,
    Option(metavar="FILE", help="Take --true from this file, folder or glob, not from FILES."),
]
On = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Pair rows with --truth by this id, not by line. Can repeat."),
]
Weight = Annotated[str | None, Option(metavar="COL", help="The column of weights.")]
Cluster = Annotated[
    str | None,
    Option(metavar="COL", help="For intervals: the id of a patient or user with several rows."),
]
Labels = Annotated[
    str | None, Option(metavar="A,B,...", help="The classes to average over, if not all.")
]
Format = Annotated[
    ReportFormat | None, Option(help="By default text, or what the extension of --output says.")
]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write here instead of printing.")]


@dataclass(frozen=True)
class ReadingOptions:
    """Those of `Confusion.scan`."""

    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Of text files that are not UTF-8: gbk, utf-16, ..."),
    ] = None
    separator: Annotated[
        str | None, Option(metavar="CHAR", help="Between fields, if it is no comma, tab, ; or |.")
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="The decimal mark, if the first rows do not show it.")
    ] = None
    case: Annotated[
        Case | None, Option(help="Keep Spam and spam apart, or fold labels to lower case.")
    ] = None
    no_header: Annotated[
        bool, Option("--no-header", help="The first line is a row. Give columns by number, from 1.")
    ] = False
    null: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="It stands for a missing value, as NA may. Can repeat."),
    ] = None
    escape: Annotated[
        str | None, Option(metavar="CHAR", help="Before a quote within quotes, as Spark's \\ is.")
    ] = None
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet to read, of a workbook with several.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        given = dict(vars(self))
        return {"header": not given.pop("no_header")} | given


@dataclass(frozen=True)
class ClassOptions:
    """Those of the objects' constructors, with their labels still as text."""

    pos_label: Annotated[
        str | None,
        Option(metavar="LABEL", help="The class to score against the rest, if not 1 or true."),
    ] = None
    classes: Annotated[
        str | None, Option(metavar="A,B,...", help="All the classes. Any other label is an error.")
    ] = None
    unknown: Annotated[
        Unknown, Option(help="Stop at a prediction outside --classes, or count it as wrong.")
    ] = "raise"
    missing: Annotated[
        Missing,
        Option(
            help="Stop at a missing value or an id without a partner, drop its row, or count a "
            "missing prediction as wrong."
        ),
    ] = "raise"
    ignore: Annotated[
        str | None, Option(metavar="LABEL", help="Leave out the rows with this true label.")
    ] = None
    weight_kind: Annotated[
        WeightKind,
        Option(help="For intervals: --weight corrects a sample, or counts independent rows."),
    ] = "sampling"

    def __post_init__(self) -> None:
        if self.unknown == "wrong" and self.classes is None:
            raise ValueError(
                "--unknown wrong needs --classes, to tell which predictions are unknown."
            )

    def for_labels(self) -> dict[str, Any]:
        return vars(self) | {"classes": label_list(self.classes, "--classes")}

    def for_scores(self, *, beside_labels: bool) -> dict[str, Any]:
        """No score can stand for a wrong answer."""
        if self.classes is not None and not beside_labels:
            raise without_labels("--classes")
        missing = "drop" if self.missing == "drop" else "raise"
        shared = {name: getattr(self, name) for name in ("pos_label", "ignore", "weight_kind")}
        return shared | {"missing": missing}


def label_list(text: str | None, option: str, what: str = "labels") -> list[str] | None:
    if text is None:
        return None
    try:
        labels = [label.strip() for label in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error:
        labels = []
    if not labels or not all(labels):
        raise ValueError(f"{option} takes {what} with commas between them, not {text!r}.")
    return labels


def without_labels(option: str) -> ValueError:
    return ValueError(f"{option} is for predicted labels, but there are only scores.")
