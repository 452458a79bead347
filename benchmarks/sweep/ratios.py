"""Time each case in both libraries."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.agreement import relative_error
from benchmarks.attempt import attempt
from benchmarks.calls import plain
from benchmarks.filters import matches
from benchmarks.sweep.shapes import MATRICES
from benchmarks.sweep.subjects import subjects_of
from benchmarks.sweep.variants import VARIANTS
from benchmarks.timing import Stopwatch, take_turns

LEAD = 10
REPEAT_SECONDS = 0.002
# A case with less of a lead is timed for longer, with the libraries taking turns.
CLOSE_LEAD = 13
# One run that takes this long is steady enough for a ratio.
STEADY_SECONDS = 0.005
# scikit-learn works in float32 when the scores or weights are.
TOLERANCE = 1e-4
# Cases, by two parts of their names, whose answers differ as docs/compatibility.md says.
DIFFERENT_ON_PURPOSE = [
    *((name, "float16") for name in ("log_loss", "brier", "_curve", "matrix_at", "best")),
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
    # For a case that misses the lead: work that both libraries have to do, and its time.
    floor: tuple[str, float] | None = None

    @property
    def lead(self):
        return self.sklearn / self.fourfold


def plan(filters, max_rows):
    """Names and subjects, grouped by input so that each input is built once."""
    cases = defaultdict(dict)
    for variant in VARIANTS:
        for subject in subjects_of(variant):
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
    theirs = attempt(_time, subject, subject.calls.sklearn, inputs)[0]
    ours, failure = attempt(_time, subject, subject.calls.fourfold, inputs)
    if not (theirs and ours):
        return Case(name, ours and ours.best, theirs and theirs.best, theirs and failure)

    differs = any(function in name and data in name for function, data in DIFFERENT_ON_PURPOSE)
    error = relative_error(ours.answer, theirs.answer) if subject.comparable and not differs else 0
    if error > TOLERANCE:
        failure = f"the answer differs from scikit-learn's by {error:.0e}"
    if theirs.best < CLOSE_LEAD * ours.best:
        take_turns([ours, theirs], rounds=2, seconds=0.01)
    floor = _floor(subject, inputs, ours.answer) if theirs.best < LEAD * ours.best else None
    return Case(name, ours.best, theirs.best, failure, floor)


def _time(subject, prepare, inputs):
    stopwatch = Stopwatch(subject.call(prepare, inputs))
    if stopwatch.best < STEADY_SECONDS:
        stopwatch.repeat(REPEAT_SECONDS)
    return stopwatch


def _floor(subject, inputs, answer):
    name, prepare = subject.floor or ("writing the result", plain(lambda *_, **__: _fill(answer)))
    stopwatch = Stopwatch(subject.call(prepare, inputs))
    stopwatch.repeat(0.01)
    return name, stopwatch.best


def _fill(answer):
    """Fresh memory the size of the answer's arrays and text, written once."""
    parts = answer.values() if isinstance(answer, dict) else answer
    return [
        np.ones(len(part) if isinstance(part, str) else part.nbytes, np.uint8)
        for part in (parts if isinstance(answer, dict | tuple) else [answer])
        if isinstance(part, str | np.ndarray)
    ]
