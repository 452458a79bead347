"""The commands `report`, `merge` and `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from .. import _core
from .._confusion import Confusion
from .._scanning.file_scan import FileScan
from .._sources.paths import identity
from .._sources.request import Request
from .comparing import compare
from .counts import Counts
from .features import Features
from .merging import Merging
from .options import (
    ClassOptions,
    Cluster,
    Files,
    On,
    ReadingOptions,
    TrueColumn,
    Truth,
    Weight,
)
from .predictions import Predictions
from .reporting import Reporting
from .saved_file import locked
from .scan_records import ScanRecord
from .targets import check_is_no_total, check_keeps_scans, check_keeps_unknown_rows, check_targets
from .terminal import progress_bar
from .typer_additions import StrictCommand, with_option_groups

# Without markup, the user's own words in an error message stay as they are.
app = Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"fourfold {_core.VERSION}")
        raise Exit


@app.callback()
def fourfold(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Score a classifier's predictions, straight from their files.

    The exit status is 0 on success, 1 when a gate fails and 2 on bad input.

    \b
    Examples:
      fourfold report preds/ --true label --pred prediction --require 'f1_macro>=0.9'
      fourfold merge monday.json tuesday.json --output week.html
      fourfold compare preds.csv --true label --a old --b new
    """


@app.command(cls=StrictCommand)
@with_option_groups
def report(
    files: Files,
    true: TrueColumn,
    predictions: Predictions,
    truth: Truth = None,
    on: On = None,
    weight: Weight = None,
    cluster: Cluster = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to group by. Can repeat.")
    ] = None,
    *,
    features: Features,
    class_options: ClassOptions,
    reporting: Reporting,
    reading: ReadingOptions,
) -> None:
    """Score predicted labels, scores, or a score for each class, overall and by group.

    \b
    Examples:
      fourfold report preds.csv --true label --pred prediction
      fourfold report preds/ --true label --score p --pos-label fraud --output report.html
      fourfold report preds/ --true label --score p --threshold 0.8 --metric recall --metric fpr
      fourfold report preds.parquet --true label --scores 'p_*' --by country
      fourfold report preds/ --true label --pred new --baseline old \\
          --require 'f1_macro.change.low>=-0.01'
      fourfold report preds/ --true label --pred new --feature age --feature device
      fourfold report preds.csv --true label --pred prediction --title Pets --names 0=cat,1=dog
      fourfold report preds.jsonl --pred answer --truth gold.csv --true label --on id
      fourfold report 'runs/*.parquet' --true label --pred prediction --by country \\
          --require 'f1_macro>=0.9' --require-each 'accuracy>=0.8' --min-rows 100
    """
    labels, numbers = {"y_true": true} | predictions.labels, predictions.numbers
    request = Request.of(labels, numbers, weight, by, cluster, **reading.keywords())
    features.check(has_labels=predictions.pred is not None)
    scan = FileScan(files, truth, on, request.with_features(features.feature))
    save, keeps_totals = reporting.save, not reporting.overwrite
    check_targets(reporting.output, save, [*(file.path for file in scan.files), *reporting.inputs])
    if save and keeps_totals:
        check_is_no_total(save)
    columns = {"true": true, **predictions.columns, "weight": weight, "cluster": cluster}
    record = save and ScanRecord.begun(files, scan.files_by_side[0], **columns)
    if record and truth is not None:
        is_shared = class_options.missing == "drop"
        record = record.against(truth, scan.files_by_side[1], may_be_shared=is_shared)
    blanks, threshold = predictions.blanks(scan, class_options), predictions.threshold
    blanks += features.blanks(scan, class_options)
    asked = predictions.blanks_of_the_model(scan, class_options)
    reporting.check(Counts(asked if threshold is None else [Confusion(), *asked]), bool(by))
    predictions.check_can_give(reporting.asked_metrics)
    with progress_bar(scan.files) as advance:
        counts = Counts.of(scan.count(blanks, advance), threshold)
    if predictions.columns.keys() - {"score", "baseline"} and class_options.pos_label is not None:
        counts.of_labels.score("recall", zero_division=0)  # Refuses a class that does not exist.
    with locked(save):
        if save and keeps_totals:
            check_is_no_total(save)  # A merge may have made it one during the scan.
            check_keeps_unknown_rows(save, counts)
        counts = counts.from_scan(record, save) if record and save else counts
        status = reporting.publish(
            counts, files if truth is None else [*files, truth], reading.case
        )
    raise Exit(status)


@app.command(cls=StrictCommand)
@with_option_groups
def merge(
    files: Annotated[list[Path], Argument(metavar="FILES", help="What --save wrote.")],
    merging: Merging,
    reporting: Reporting,
) -> None:
    """Add saved counts, and report on them as if their rows were one file.

    A scan counts once, however many of the files hold it, so a merge can be run again.

    \b
    Examples:
      fourfold report monday/ --true label --pred prediction --save monday.json
      fourfold merge monday.json tuesday.json --require 'accuracy>=0.95'
      fourfold merge total.json today.json --save total.json
    """
    save = reporting.save
    check_targets(reporting.output, save, [*files, *reporting.inputs], save_is_read=True)
    with locked(save):
        counts = merging.merged(files)
        if save and not reporting.overwrite and identity(save) not in map(identity, files):
            check_keeps_scans(save, counts.scans)
        reporting.check(counts, has_groups=all(each.by or not each.rows for each in counts.gated))
        status = reporting.publish(counts, list(map(str, files)))
    raise Exit(status)


app.command(cls=StrictCommand)(compare)
