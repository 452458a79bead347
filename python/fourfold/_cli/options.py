"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from .. import _types

if TYPE_CHECKING:
    from .._types import Case as CaseChoice
    from .._types import Missing as MissingChoice
    from .._types import ReportFormat
    from .._types import Unknown as UnknownChoice
else:
    # Typer lists the choices of a Literal, but does not look into an alias.
    CaseChoice, MissingChoice = _types.Case.__value__, _types.Missing.__value__
    ReportFormat, UnknownChoice = _types.ReportFormat.__value__, _types.Unknown.__value__

Files = Annotated[
    list[str],
    Argument(
        metavar="FILES",
        help="Files, folders or globs: Parquet, Arrow IPC, CSV, TSV or JSON Lines.",
    ),
]
TrueColumn = Annotated[str, Option("--true", metavar="COL", help="The column of true labels.")]
PosLabel = Annotated[
    str | None, Option(metavar="LABEL", help="The positive class, unless it is 1 or true.")
]
Missing = Annotated[
    MissingChoice,
    Option(help="Stop at a missing value, drop its row, or count a missing prediction as wrong."),
]
Classes = Annotated[
    str | None, Option(metavar="A,B,...", help="All the classes. Any other label is an error.")
]
Unknown = Annotated[
    UnknownChoice, Option(help="Stop at a prediction outside --classes, or count it as wrong.")
]
Ignore = Annotated[
    str | None, Option(metavar="LABEL", help="Leave out the rows with this true label.")
]
Labels = Annotated[
    str | None, Option(metavar="A,B,...", help="The classes to average over, if not all.")
]

Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of text files that are not UTF-8: gbk, utf-16, ...")
]
Separator = Annotated[
    str | None, Option(metavar="CHAR", help="Between fields, if it is no comma, tab, ; or |.")
]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The decimal mark, if the first rows do not show it.")
]
Case = Annotated[
    CaseChoice | None, Option(help="Keep Spam and spam apart, or fold labels to lower case.")
]

Format = Annotated[
    ReportFormat | None, Option(help="By default text, or what the extension of --output says.")
]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write here instead of printing.")]
Save = Annotated[Path | None, Option(metavar="FILE", help="Save the counts, for merge.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Let --save discard the scans that its file holds.")
]
Sort = Annotated[
    str | None, Option(metavar="COLUMN", help="Order the tables, worst or largest first.")
]
Limit = Annotated[
    int | None, Option(metavar="N", min=0, help="The most classes, and groups, to list.")
]
Digits = Annotated[int, Option(metavar="N", min=0, max=17, help="The decimals to show.")]

Require = Annotated[
    list[str] | None,
    Option(metavar="GATE", help="Exit with 1 unless this holds: 'f1_macro>=0.9'. Can repeat."),
]
RequireEach = Annotated[
    list[str] | None, Option(metavar="GATE", help="The same, in every group. Can repeat.")
]
MinRows = Annotated[
    int, Option(metavar="N", min=0, help="--require-each skips, and lists, smaller groups.")
]
