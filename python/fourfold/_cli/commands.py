"""The commands `report`, `merge` and `compare`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from .. import _core
from .._compare import Comparison, Settings
from .._confusion import Confusion
from .._curve import Curve
from .._inference import statistics
from .._inference.gates import parse_requirement
from .._inference.intervals import check_averaged
from .._reports import SORTS
from .._sources.comparing import LabelComparison, ScoreComparison
from .._sources.files import count_files, typing_as_stored
from .._sources.labels import changed_labels, in_case, typing_of
from .._sources.paths import File, find_files, identity
from .._sources.request import Request
from .._sources.state_tallies import tally_for
from .._sources.tallies import Tally
from .._text import printable
from . import options as o
from .counts import Counts
from .label_options import label_list, label_options, score_options, without_labels
from .merging import Merging
from .output import format_of, write_result
from .reporting import Reporting
from .saved_file import locked
from .scans import Scan
from .strict_command import StrictCommand
from .targets import check_is_no_total, check_keeps_scans, check_targets
from .terminal import progress_bar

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


def _count(files: list[File], request: Request, blanks: Sequence[Tally]) -> list[Any]:
    with progress_bar(sum(file.size for file in files)) as advance:
        tallies = count_files(files, request, blanks, advance)
    return [tally.result() for tally in tallies]


def _reporting(
    format: o.Format,
    output: o.Output,
    save: o.Save,
    require: o.Require,
    require_each: o.RequireEach,
    min_rows: int,
    labels: o.Labels,
    sort: o.Sort,
    limit: o.Limit,
    digits: int,
) -> Reporting:
    if sort is not None and sort not in SORTS:
        raise ValueError(f"--sort has to be one of {', '.join(SORTS)}, not {sort!r}.")
    overall, each = (list(map(parse_requirement, texts or ())) for texts in (require, require_each))
    format, listed = format or format_of(output), label_list(labels, "--labels")
    return Reporting(format, output, save, overall, each, min_rows, listed, sort, limit, digits)


def _given(**columns: str | None) -> dict[str, str]:
    return {argument: name for argument, name in columns.items() if name is not None}


@app.command(cls=StrictCommand)
def report(
    files: o.Files,
    true: o.TrueColumn,
    pred: Annotated[
        str | None, Option(metavar="COL", help="The column of predicted labels.")
    ] = None,
    score: Annotated[
        str | None, Option(metavar="COL", help="The column of scores for the positive class.")
    ] = None,
    pos_label: o.PosLabel = None,
    weight: Annotated[str | None, Option(metavar="COL", help="The column of weights.")] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to group by. Can repeat.")
    ] = None,
    classes: o.Classes = None,
    unknown: o.Unknown = "raise",
    missing: o.Missing = "raise",
    ignore: o.Ignore = None,
    labels: o.Labels = None,
    score_digits: Annotated[
        int | None,
        Option(metavar="N", min=1, max=15, help="Round scores to N digits, to bound memory."),
    ] = None,
    require: o.Require = None,
    require_each: o.RequireEach = None,
    min_rows: o.MinRows = 0,
    format: o.Format = None,
    output: o.Output = None,
    save: o.Save = None,
    overwrite: o.Overwrite = False,
    sort: o.Sort = None,
    limit: o.Limit = None,
    digits: o.Digits = 4,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    case: o.Case = None,
) -> None:
    """Score predicted labels, scores or both, overall and by group.

    \b
    Examples:
      fourfold report preds.csv --true label --pred prediction
      fourfold report preds/ --true label --score p --pos-label fraud --output report.html
      fourfold report 'runs/*.parquet' --true label --pred prediction --by country \\
          --require 'f1_macro>=0.9' --require-each 'accuracy>=0.8' --min-rows 100
    """
    if pred is None and score is None:
        raise ValueError("Name the predictions to score, with --pred, --score or both.")
    if pred is None and classes is not None:
        raise without_labels("--classes")
    reporting = _reporting(
        format, output, save, require, require_each, min_rows, labels, sort, limit, digits
    )
    texts, numbers = _given(y_true=true, y_pred=pred), _given(y_score=score, sample_weight=weight)
    request = Request(texts, numbers, tuple(by or ()), case, encoding, separator, decimal)
    found = find_files(files)
    check_targets(output, save, [file.path for file in found])
    if save and not overwrite:
        check_is_no_total(save)
    scan = save and Scan.begun(files, found, true=true, pred=pred, score=score, weight=weight)
    as_stored = typing_as_stored(found, request)
    options = label_options(as_stored, classes, ignore, pos_label, unknown, missing)

    def blank_counts(options: dict[str, Any]) -> Counts:
        return Counts(
            None if pred is None else Confusion(**options),
            None if score is None else Curve(**score_options(options), score_digits=score_digits),
        )

    blank = blank_counts(options)
    reporting.check(blank, has_groups=bool(by))
    counts = Counts.of(_count(found, request, [tally_for(each, request) for each in blank.states]))
    if counts.is_empty and not any(file.is_typed for file in found):
        # Typed as rows would have typed them, so that these counts add to others.
        folded = changed_labels(options, lambda label: in_case(label, case))
        typed = typing_of((), [*(folded["classes"] or ()), folded["pos_label"]])
        counts = blank_counts(changed_labels(folded, typed))
    if counts.confusion is not None and pos_label is not None:
        counts.confusion.score("recall", zero_division=0)  # Refuses a class that does not exist.
    with locked(save):
        if save and not overwrite:
            check_is_no_total(save)  # A merge may have made it one during the scan.
        status = reporting.publish(counts.from_scan(scan, save) if scan and save else counts, case)
    raise Exit(status)


@app.command(cls=StrictCommand)
def merge(
    files: Annotated[list[Path], Argument(metavar="FILES", help="What --save wrote.")],
    mix_columns: Annotated[
        bool, Option("--mix-columns", help="Add counts of other columns, such as two models.")
    ] = False,
    allow_overlap: Annotated[
        bool, Option("--allow-overlap", help="Add scans that seem to have read the same file.")
    ] = False,
    case: Annotated[
        Literal["keep"] | None, Option(help="Keep one file's Spam apart from another's spam.")
    ] = None,
    labels: o.Labels = None,
    require: o.Require = None,
    require_each: o.RequireEach = None,
    min_rows: o.MinRows = 0,
    format: o.Format = None,
    output: o.Output = None,
    save: o.Save = None,
    overwrite: o.Overwrite = False,
    sort: o.Sort = None,
    limit: o.Limit = None,
    digits: o.Digits = 4,
) -> None:
    """Add saved counts, and report on them as if their rows were one file.

    A scan counts once, however many of the files hold it, so a merge can be run again.

    \b
    Examples:
      fourfold report monday/ --true label --pred prediction --save monday.json
      fourfold merge monday.json tuesday.json --require 'accuracy>=0.95'
      fourfold merge total.json today.json --save total.json
    """
    reporting = _reporting(
        format, output, save, require, require_each, min_rows, labels, sort, limit, digits
    )
    check_targets(output, save, files, save_is_read=True)
    with locked(save):
        counts = Merging(mix_columns, allow_overlap, keep_case=case == "keep").merged(files)
        if save and not overwrite and identity(save) not in map(identity, files):
            check_keeps_scans(save, counts.scans)
        reporting.check(counts, has_groups=all(each.by or not each.rows for each in counts.states))
        status = reporting.publish(counts)
    raise Exit(status)


@app.command(cls=StrictCommand)
def compare(
    files: o.Files,
    true: o.TrueColumn,
    a: Annotated[str, Option("--a", metavar="COL", help="The first model's column.")],
    b: Annotated[str, Option("--b", metavar="COL", help="The second model's column.")],
    metric: Annotated[
        str, Option(metavar="NAME", help="It decides whether the columns are labels or scores.")
    ] = "accuracy",
    pos_label: o.PosLabel = None,
    classes: o.Classes = None,
    unknown: o.Unknown = "raise",
    missing: o.Missing = "raise",
    ignore: o.Ignore = None,
    labels: o.Labels = None,
    confidence: Annotated[float, Option(metavar="LEVEL", help="Of the interval.")] = 0.95,
    resamples: Annotated[int, Option(metavar="N", help="How many times to redraw.")] = 2000,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the draws.")] = 0,
    format: Annotated[
        Literal["text", "json"] | None, Option(help="By default text, or JSON for --output *.json.")
    ] = None,
    output: o.Output = None,
    encoding: o.Encoding = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    case: o.Case = None,
) -> None:
    """Test whether two models' predictions for the same rows differ.

    \b
    Examples:
      fourfold compare preds.csv --true label --a old --b new --metric f1_macro
      fourfold compare preds/ --true label --a old_score --b new_score --metric roc_auc
    """
    statistics.check_settings(confidence, resamples)
    check_averaged(labels, metric)
    is_of_scores = _core.Metric(metric).is_of_scores
    if is_of_scores and classes is not None:
        raise without_labels("--classes")
    truth, models = {"y_true": true}, {"a": a, "b": b}
    texts, numbers = (truth, models) if is_of_scores else (truth | models, {})
    request = Request(texts, numbers, (), case, encoding, separator, decimal)
    found = find_files(files)
    check_targets(output, None, [file.path for file in found])
    as_stored = typing_as_stored(found, request)
    options = label_options(as_stored, classes, ignore, pos_label, unknown, missing)
    settings = Settings(metric, confidence, resamples, seed, label_list(labels, "--labels"))
    blank: Tally = (
        ScoreComparison(request, score_options(options), settings)
        if is_of_scores
        else LabelComparison(request, options, settings)
    )
    (result,) = _count(found, request, [blank])
    if (format or format_of(output)) == "json":
        names = {"metric": metric, "a_column": a, "b_column": b, "confidence": confidence}
        write_result(json.dumps(names | result._asdict(), indent=2), output, "json")
    else:
        write_result(_comparison_text(result, metric, a, b, confidence), output, "text")


def _comparison_text(result: Comparison, metric: str, a: str, b: str, confidence: float) -> str:
    dropped = f", {result.dropped:,} dropped" if result.dropped else ""
    return (
        f"{metric} on {result.rows:,} rows{dropped}\n"
        f"a       {result.a:7.4f}  {printable(a)}\n"
        f"b       {result.b:7.4f}  {printable(b)}\n"
        f"b - a   {result.difference:+.4f}  "
        f"{100 * confidence:g}% interval {result.low:+.4f} to {result.high:+.4f}\n"
        f"p-value  {result.p_value:.3g} ({result.method})\n"
    )
