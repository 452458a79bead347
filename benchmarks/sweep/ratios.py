"""Time each case in both libraries."""

from collections import defaultdict
from dataclasses import dataclass, replace

from benchmarks.agreement import relative_error
from benchmarks.attempt import attempt
from benchmarks.filters import matches
from benchmarks.sweep.shapes import MATRICES
from benchmarks.sweep.subjects import OPTIONS, SUBJECTS
from benchmarks.sweep.variants import BASE, VARIANTS
from benchmarks.timing import Stopwatch, wait_for_idle_threads

REPEAT_SECONDS = 0.005
# One run that takes this long is steady enough for a ratio.
STEADY_SECONDS = 0.02
# scikit-learn works in float32 when the scores or weights are.
TOLERANCE = 1e-4
# Cases, by two parts of their names, whose answers differ as docs/compatibility.md says.
DIFFERENT_ON_PURPOSE = [
    ("log_loss", "float16"),
    ("classification_report", "weights"),
    ("classification_report", "Chinese"),
    ("classification_report", "nullable"),
    ("metric_at_thresholds", "negative labels"),
    ("metric_at_thresholds", "far apart"),
]


@dataclass
class Case:
    name: str
    # A time is None where the library raised.
    fourfold: float | None
    sklearn: float | None
    failure: str | None

    @property
    def lead(self):
        return self.sklearn / self.fourfold


def plan(filters, max_rows):
    """Names and subjects, grouped by input so that each input is built once."""
    cases = defaultdict(dict)
    for variant in VARIANTS:
        for subject in SUBJECTS + OPTIONS if variant is BASE else SUBJECTS:
            if subject.kind not in variant.kinds or variant.shape.classes > subject.max_classes:
                continue
            shape = _cut_to_size(variant.shape, subject, max_rows)
            name = f"{subject.name}: {variant.name} [{shape.rows:,} rows]"
            if matches(name, filters):
                # A size that was cut may repeat a case that is already there.
                cases[shape, subject.kind].setdefault(subject, name)
    return cases


def _cut_to_size(shape, subject, max_rows):
    if subject.kind in MATRICES:
        max_rows = max(max_rows // shape.classes, min(max_rows, 1_000))
    return replace(shape, rows=min(shape.rows, subject.max_rows, max_rows))


def run(cases):
    for (shape, kind), names in cases.items():
        inputs = shape.build(kind)
        for subject, name in names.items():
            yield _measure(name, subject, inputs)


def _measure(name, subject, inputs):
    theirs, _ = attempt(_time, subject, subject.calls.sklearn, inputs)
    wait_for_idle_threads()
    ours, failure = attempt(_time, subject, subject.calls.fourfold, inputs)
    differs = any(function in name and data in name for function, data in DIFFERENT_ON_PURPOSE)
    if theirs and ours and subject.comparable and not differs:
        error = relative_error(ours.answer, theirs.answer)
        if error > TOLERANCE:
            failure = f"the answer differs from scikit-learn's by {error:.0e}"
    return Case(name, ours and ours.best, theirs and theirs.best, theirs and failure)


def _time(subject, prepare, inputs):
    stopwatch = Stopwatch(subject.call(prepare, inputs))
    if stopwatch.best < STEADY_SECONDS:
        stopwatch.repeat(REPEAT_SECONDS)
    return stopwatch
