"""Time every public call and source on many inputs, and print the worst cases first.

The parts are "ratios" (beside scikit-learn), "objects" (each method), "sources" (each kind of file
and table), "command" (its start-up) and "scaling" (ten times the rows, classes or groups). The exit
status is 1 if fourfold raises, or disagrees where scikit-learn has an answer.
"""

import argparse
import sys
import time
import warnings
from functools import partial

from benchmarks.filters import add_filters, matches
from benchmarks.formatting import duration, number
from benchmarks.machine import add_machine_options, set_up_machine
from benchmarks.sweep import command, objects, ratios, scaling, sources, tasks
from benchmarks.sweep.ratios import LEAD
from benchmarks.sweep.subjects import untimed


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    add_filters(parser)
    add_machine_options(parser)
    parser.add_argument("--part", action="append", choices=PARTS, help="run only this; repeatable")
    parser.add_argument(
        "--max-rows",
        type=int,
        default=10_000,
        help="cut the inputs of the ratios, whose time is scikit-learn's; 10000000 cuts none",
    )
    parser.add_argument("--show", type=int, default=20, help="how many of the worst to print")
    return parser.parse_args()


def with_progress(outcomes):
    for done, outcome in enumerate(outcomes, start=1):
        if sys.stderr.isatty():
            print(f"{done} done", end="\r", file=sys.stderr)
        yield outcome


def run_ratios(arguments):
    cases = list(with_progress(ratios.run(ratios.plan(arguments.filters, arguments.max_rows))))
    if not cases:
        return cases
    raced = sorted((case for case in cases if case.fourfold and case.sklearn), key=lambda c: c.lead)
    slow = [case for case in raced if case.floor]
    print(f"\n{'lead':>8}{'fourfold':>11}{'scikit-learn':>14}")
    for case in raced[: max(len(slow), arguments.show)]:
        times = f"{duration(case.fourfold):>11}{duration(case.sklearn):>14}"
        print(f"{number(case.lead):>7}×{times}  {case.name}")
        if case.floor:
            print(f"{duration(case.floor[1]):>19}{'':16}for {case.floor[0]}")
    print(f"\n{len(slow)} of {len(raced)} cases are under {LEAD} times as fast as scikit-learn.")

    refused = [case for case in cases if case.sklearn is None]
    accepted = [case for case in refused if case.fourfold]
    print(f"scikit-learn refuses {len(refused)} more, of which fourfold takes {len(accepted)}.")
    if accepted:
        slowest = max(accepted, key=lambda case: case.fourfold)
        print(f"The slowest of those takes {duration(slowest.fourfold)}: {slowest.name}")
    return cases


def run_tasks(part, yardstick, arguments):
    chosen = (task for task in part.tasks() if matches(task.name, arguments.filters))
    timings = list(with_progress(tasks.run(chosen)))
    timed = sorted((own for own in timings if not own.failure), key=lambda own: -own.seconds)
    small = [own for own in timed if ": small" in own.name]
    for worst in filter(None, [[own for own in timed if ": small" not in own.name], small]):
        print(f"\n{'fourfold':>11}{yardstick:>16}")
        for own in worst[: arguments.show]:
            beside = duration(own.yardstick) if own.yardstick else ""
            print(f"{duration(own.seconds):>11}{beside:>16}  {own.name}")
    return timings


def run_scaling(arguments):
    results = list(with_progress(scaling.run(arguments.filters)))
    judged = sorted((own for own in results if own.goals), key=lambda own: -own.goals[0].measured)
    if judged:
        missed = sum(not own.goals[0].met for own in judged)
        print(f"\n{'growth':>8}{'from':>11}{'to':>11}")
        for own in judged[: max(missed, arguments.show)]:
            times = "".join(f"{duration(seconds):>11}" for seconds in own.seconds.values())
            print(f"{number(own.goals[0].measured):>7}×{times}  {own.name}")
        print(
            f"\n{missed} of {len(judged)} calls take over {scaling.LIMIT} times as long for "
            f"{scaling.GROWTH} times as much."
        )
    return results


PARTS = {
    "ratios": run_ratios,
    "objects": partial(run_tasks, objects, "counting"),
    "sources": partial(run_tasks, sources, "Polars reads it"),
    "command": partial(run_tasks, command, "import numpy"),
    "scaling": run_scaling,
}


def main():
    arguments = parse_arguments()
    if names := untimed():
        return f"The sweep has no case for {', '.join(names)}."
    warnings.simplefilter("ignore")
    print(f"Measured on {set_up_machine(arguments)}.")

    outcomes = []
    for part in arguments.part or PARTS:
        start = time.perf_counter()
        if found := PARTS[part](arguments):
            for own in filter(lambda own: own.failure, found):
                print(f"FAILED {own.name}: {own.failure}")
            seconds = time.perf_counter() - start
            print(f'The {len(found):,} cases of "{part}" took {seconds:.0f} s.', flush=True)
        outcomes += found
    if not outcomes:
        return "No case has such a name."
    return int(any(outcome.failure for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
