"""How much of each large row a second thread does not speed up.

By Amdahl's law, work with a serial share s takes (1 + s) / 2 as long on two threads as on one, and
no number of cores makes it more than 1 / s times as fast. Waiting for memory looks the same as a
serial step, so the share of a bare read stands beside the rows as the least that they can show.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.attempt import attempt
from benchmarks.calls import Calls
from benchmarks.formatting import duration
from benchmarks.race import Race
from benchmarks.timing import Stopwatch, take_turns

LARGE_SECONDS = 0.001
# These repeat other rows' work on other inputs. A filter can still pick them.
REPEATS = ("Parity", "File variants")


def print_table(sections, filters, max_rows):
    """Returns the exit status."""
    print("\n| Work | One thread | Two threads | Serial share |\n| --- | --- | --- | --- |")
    has_failed = False
    for row in _races(sections, filters):
        times, failure = attempt(_on_one_and_two, row, min(row.rows, max_rows or row.rows))
        if failure:
            has_failed = True
            print(f"| {row.name} | | | FAILED: {failure} |")
        elif times:
            one, two = times
            share = min(max(2 * two / one - 1, 0), 1)
            print(f"| {row.name} | {duration(one)} | {duration(two)} | {share:.0%} |", flush=True)
    return int(has_failed)


def _races(sections, filters):
    yield BARE_READ
    for section, rows in sections.items():
        if filters or section not in REPEATS:
            yield from (row for row in rows if isinstance(row, Race))


def _on_one_and_two(row, rows):
    call = row.calls.fourfold(*row.data(rows))
    one = Stopwatch(partial(_on_threads, 1, call))
    one.repeat(0.01)
    if one.best < LARGE_SECONDS:
        return None
    two = Stopwatch(partial(_on_threads, 2, call))
    take_turns([one, two], rounds=4, seconds=0.05)
    return one.best, two.best


def _on_threads(count, call):
    os.environ["FOURFOLD_NUM_THREADS"] = str(count)
    return call()


def _prepare_read(*columns):
    """numpy lets go of the GIL while it looks for a maximum."""

    def read():
        with ThreadPoolExecutor(int(os.environ["FOURFOLD_NUM_THREADS"])) as pool:
            return list(pool.map(np.max, columns))

    return read


BARE_READ = Race("a bare read of 320 MB", 20_000_000, data.labels, Calls(_prepare_read))
