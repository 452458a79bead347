"""The command `compare`."""

import json
from typing import Annotated, Any, Literal

import numpy as np
from typer import Option

from .. import _core
from .._inference.gates import check_are_classes
from .._inference.intervals import check_averaged
from .._inference.paired_test import Comparison
from .._inference.statistics import check_settings, holm
from .._paired import Paired
from .._scanning.file_scan import FileScan
from .._scanning.label_types import spelled_like
from .._scanning.paired import model_columns
from .._sources.request import Request
from .._text import printable
from .options import (
    ClassOptions,
    Cluster,
    Files,
    Labels,
    On,
    Output,
    ReadingOptions,
    TrueColumn,
    Truth,
    Weight,
    label_list,
)
from .output import format_of, write_result
from .targets import check_targets
from .terminal import progress_bar
from .typer_additions import with_option_groups


@with_option_groups
def compare(
    files: Files,
    true: TrueColumn,
    a: Annotated[str, Option("--a", metavar="COL", help="The first model's column.")],
    b: Annotated[
        list[str], Option("--b", metavar="COL", help="The second model's column. Can repeat.")
    ],
    truth: Truth = None,
    on: On = None,
    metric: Annotated[
        str, Option(metavar="NAME", help="It decides whether the columns are labels or scores.")
    ] = "accuracy",
    weight: Weight = None,
    cluster: Cluster = None,
    *,
    class_options: ClassOptions,
    labels: Labels = None,
    confidence: Annotated[float, Option(metavar="LEVEL", help="Of the interval.")] = 0.95,
    resamples: Annotated[int, Option(metavar="N", help="How often to redraw, for ks.")] = 2000,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the draws.")] = 0,
    format: Annotated[
        Literal["text", "json"] | None, Option(help="By default text, or JSON for --output *.json.")
    ] = None,
    output: Output = None,
    reading: ReadingOptions,
) -> None:
    """Test whether two models' predictions for the same rows differ.

    Several of --b are each tested against --a, with p-values adjusted by Holm's method.

    \b
    Examples:
      fourfold compare preds.csv --true label --a old --b new --metric f1_macro
      fourfold compare preds/ --true label --a old_score --b new_score --metric roc_auc
    """
    check_settings(confidence, resamples, seed)
    check_averaged(labels, metric)
    listed = label_list(labels, "--labels")
    if _core.Metric(metric).is_of_class_scores:
        raise ValueError(
            f"{metric} needs a score for each class, and compare takes one column a model. "
            "Run report with --scores for each model instead."
        )
    if _core.Metric(metric).is_of_scores:
        options = class_options.for_scores(beside_labels=False)
        columns = model_columns(true, None, [a, *b])
    else:
        options, columns = class_options.for_labels(), model_columns(true, [a, *b], None)
    request = Request.of(*columns, weight, None, cluster, **reading.keywords())
    scan = FileScan(files, truth, on, request)
    check_targets(output, None, [file.path for file in scan.files])
    with progress_bar(scan.files) as advance:
        [paired] = scan.count([Paired(**scan.as_stored(options))], advance)
    if not paired.rows:
        raise ValueError("There are no rows to compare the models on.")
    chosen = spelled_like(listed, paired.labels, reading.case)
    check_are_classes(chosen, paired.labels)
    settings: dict[str, Any] = {"confidence": confidence, "resamples": resamples, "seed": seed}
    results = [paired.compare(metric, own, labels=chosen, **settings) for own in paired._names[1:]]
    adjusted = holm(np.array([own.p_value for own in results])).tolist()
    results = [own._replace(p_value=p) for own, p in zip(results, adjusted, strict=True)]
    each = list(zip(b, results, strict=True))
    if (format or format_of(output)) == "json":
        records = [
            {"metric": metric, "a_column": a, "b_column": name, "confidence": confidence}
            | own._asdict()
            for name, own in each
        ]
        write_result(json.dumps(records if len(b) > 1 else records[0], indent=2), output, "json")
    else:
        texts = [_as_text(own, metric, a, name, confidence) for name, own in each]
        texts += [f"The p-values are adjusted for {len(b)} tests, by Holm's method.\n"] * (
            len(b) > 1
        )
        write_result("\n".join(texts), output, "text")


def _as_text(result: Comparison, metric: str, a: str, b: str, confidence: float) -> str:
    dropped = f", {result.dropped:,} dropped" if result.dropped else ""
    return (
        f"{metric} on {result.rows:,} rows{dropped}\n"
        f"a       {result.a:7.4f}  {printable(a)}\n"
        f"b       {result.b:7.4f}  {printable(b)}\n"
        f"b - a   {result.difference:+.4f}  "
        f"{100 * confidence:g}% interval {result.low:+.4f} to {result.high:+.4f}\n"
        f"p-value  {result.p_value:.3g} ({result.method})\n"
    )
