"""Work that scikit-learn has no equivalent for, and how it is timed."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.attempt import attempt
from benchmarks.timing import seconds_of

# A call runs twice, since the first run may import something, and then until it has had this long.
REPEAT_SECONDS = 0.01
MOST_RUNS = 5

type Fresh = Callable[[], Callable[[], object]]
"""Does what should not be timed, and returns the call. Each run has its own, since counts keep
what they have worked out."""


class Task(NamedTuple):
    name: str
    fresh: Fresh
    # Work to hold it against, such as counting the rows or reading the file.
    yardstick: Fresh | None = None


class Timing(NamedTuple):
    name: str
    seconds: float | None
    yardstick: float | None
    failure: str | None


def run(tasks):
    yardsticks = {None: None}
    for name, fresh, yardstick in tasks:
        seconds, failure = attempt(best_seconds, fresh)
        if yardstick not in yardsticks:
            yardsticks = {None: None, yardstick: attempt(best_seconds, yardstick)[0]}
        yield Timing(name, seconds, yardsticks[yardstick], failure)


def best_seconds(fresh):
    times, spent = [], 0.0
    while len(times) < 2 or (len(times) < MOST_RUNS and spent < REPEAT_SECONDS):
        spent += seconds_of(lambda: times.append(seconds_of(fresh())))
    return min(times)
