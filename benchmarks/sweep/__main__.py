"""Time every public call beside scikit-learn, and print the worst cases first.

Then check that ten times the rows takes about ten times as long; the filter "scaling" runs only
that. The exit status is 1 if fourfold raises or disagrees where scikit-learn has an answer.
"""

import argparse
import sys
import warnings

from benchmarks.filters import add_filters
from benchmarks.formatting import duration, number, summary, verdicts
from benchmarks.machine import describe_machine
from benchmarks.sweep import ratios, scaling
from benchmarks.sweep.ratios import LEAD
from benchmarks.sweep.subjects import untimed

ALL_ROWS = 10_000_000


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    add_filters(parser)
    parser.add_argument(
        "--max-rows",
        type=int,
        default=ALL_ROWS,
        help="cut larger inputs, and leave out the scaling check; 10000 takes about a minute",
    )
    parser.add_argument(
        "--show", type=int, default=30, help=f"cases to print besides those under {LEAD} times"
    )
    return parser.parse_args()


def run_with_progress(plan):
    total = sum(map(len, plan.values()))
    for done, case in enumerate(ratios.run(plan), start=1):
        if sys.stderr.isatty():
            print(f"{done} of {total}", end="\r", file=sys.stderr)
        yield case


def print_cases(cases, show):
    raced = sorted((case for case in cases if case.fourfold and case.sklearn), key=lambda c: c.lead)
    slow = [case for case in raced if case.floor]
    print(f"\n{'lead':>8}{'fourfold':>11}{'scikit-learn':>14}")
    for case in raced[: len(slow) + show]:
        times = f"{duration(case.fourfold):>11}{duration(case.sklearn):>14}"
        print(f"{number(case.lead):>7}×{times}  {case.name}")
        if case.floor:
            print(f"{duration(case.floor[1]):>19}{'':16}for {case.floor[0]}")
    print(f"\n{len(slow)} of {len(raced)} cases are under {LEAD} times as fast as scikit-learn.")

    refused = [case for case in cases if case.has_equivalent and case.sklearn is None]
    accepted = [case for case in refused if case.fourfold]
    print(f"scikit-learn refuses {len(refused)} more, of which fourfold takes {len(accepted)}.")
    if accepted:
        slowest = max(accepted, key=lambda case: case.fourfold)
        print(f"The slowest of those takes {duration(slowest.fourfold)}: {slowest.name}")

    alone = [case for case in cases if case.fourfold and not case.has_equivalent]
    print(f"\nThe slowest of {len(alone)} cases that scikit-learn has no equivalent for:")
    for case in sorted(alone, key=lambda case: -case.fourfold)[:show]:
        print(f"{duration(case.fourfold):>19}  {case.name}")
    for case in cases:
        if case.failure:
            print(f"FAILED {case.name}: {case.failure}")


def print_scaling(results):
    print(f"\nWith {scaling.GROWTH} times the rows:")
    for result in results:
        print(f"  {result.name}: {'; '.join(verdicts(result))}")
    print(summary(results))


def main():
    arguments = parse_arguments()
    if names := untimed():
        return f"The sweep has no case for {', '.join(names)}."
    warnings.simplefilter("ignore")
    print(f"Measured on {describe_machine()}.")

    cases = list(run_with_progress(ratios.plan(arguments.filters, arguments.max_rows)))
    if cases:
        print_cases(cases, arguments.show)
    growth = list(scaling.run(arguments.filters)) if arguments.max_rows >= ALL_ROWS else []
    if growth:
        print_scaling(growth)
    if not cases and not growth:
        return "No case has such a name."
    return int(any(outcome.failure for outcome in cases + growth))


if __name__ == "__main__":
    sys.exit(main())
