"""Check that fourfold's time grows in step with the rows."""

from collections import defaultdict

import numpy as np

from benchmarks.attempt import attempt
from benchmarks.filters import matches
from benchmarks.results import Goal, Result
from benchmarks.sweep.shapes import PREDICTED_LABELS, Shape
from benchmarks.sweep.subjects import EVERY_INPUT
from benchmarks.timing import Stopwatch, take_turns

GROWTH = 10
LIMIT = 12
LIMIT_WITH_SORTING = 15
# The smaller input must be well out of cache too. Sorting fills as much again with its scratch.
INPUT_BYTES = 160_000_000
INPUT_BYTES_WITH_SORTING = 80_000_000


def run(filters):
    subjects_by_input = defaultdict(list)
    for subject in EVERY_INPUT:
        if matches(f"{subject.name}: scaling", filters):
            size = INPUT_BYTES_WITH_SORTING if subject.sorts_scores else INPUT_BYTES
            subjects_by_input[subject.kind, size].append(subject)
    for (kind, size), subjects in subjects_by_input.items():
        yield from _measure_all(subjects, *_small_and_large(kind, size))


def _small_and_large(kind, size):
    row_bytes = sum(column[0].nbytes for column in Shape(rows=100).build(kind).columns)
    rows = size // row_bytes
    small = Shape(rows=rows).build(kind)
    if kind not in PREDICTED_LABELS:
        return small, Shape(rows=GROWTH * rows).build(kind)
    # Repeating labels is quicker than drawing more. Repeating scores would make them tie.
    columns = tuple(np.concatenate([column] * GROWTH) for column in small.columns)
    return small, small._replace(columns=columns)


def _measure_all(subjects, small, large):
    for subject in subjects:
        name = f"{subject.name}: scaling from {len(small.columns[0]):,} rows"
        goal, failure = attempt(_growth, subject, small, large)
        yield Result(name, goals=[goal] if goal else [], failure=failure)


def _growth(subject, *sizes):
    calls = [subject.call(subject.calls.fourfold, inputs) for inputs in sizes]
    # In a virtual machine, memory that no process has touched yet is many times as slow.
    calls[1]()
    small, large = map(Stopwatch, calls)
    take_turns([small, large], rounds=2, seconds=0.03)
    limit = LIMIT_WITH_SORTING if subject.sorts_scores else LIMIT
    return Goal("time", large.best / small.best, limit)
