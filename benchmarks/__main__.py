"""Check fourfold's answers, then measure it against its speed and memory goals.

Lead is how many times faster fourfold is than the fastest other library that is not wrong.
Read is its time over that of a bare two-thread read of the input, so run on two cores
(taskset -c 0,1). The exit status is 1 if a row fails; a missed goal is only reported.
"""

import argparse
import json
import logging
import sys
import warnings
from dataclasses import asdict
from pathlib import Path

from benchmarks import formatting, serial_share
from benchmarks.attempt import attempt
from benchmarks.filters import add_filters, matches
from benchmarks.machine import add_machine_options, set_up_machine
from benchmarks.results import Result
from benchmarks.rows import SECTIONS


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add_filters(parser)
    add_machine_options(parser)
    parser.add_argument("--only-fourfold", action="store_true", help="time no rivals, for tuning")
    parser.add_argument("--markdown", action="store_true", help="print tables for the docs")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the results")
    parser.add_argument("--max-rows", type=int, help="shrink the inputs, to check that all runs")
    parser.add_argument("--list", action="store_true", help="print the names of the rows")
    parser.add_argument(
        "--serial-share",
        action="store_true",
        help="time each large row on one thread and on two, and print the share that one does",
    )
    arguments = parser.parse_args()
    if arguments.serial_share and (arguments.cpu_time or arguments.json):
        parser.error("--serial-share goes with neither --cpu-time nor --json")
    return arguments


def select(filters):
    selected = {
        section: [row for row in rows if matches(f"{section}: {row.name}", filters)]
        for section, rows in SECTIONS.items()
    }
    return {section: rows for section, rows in selected.items() if rows}


def run(row, arguments):
    rows = min(row.rows, arguments.max_rows or row.rows)
    result, failure = attempt(row.run, rows, arguments.only_fourfold)
    return result or Result(row.name, failure=failure)


def main():
    arguments = parse_arguments()
    sections = select(arguments.filters)
    if not sections:
        return "No row has such a name. See --list."
    if arguments.list:
        for section, rows in sections.items():
            print(*(f"{section}: {row.name}" for row in rows), sep="\n")
        return 0

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    machine = set_up_machine(arguments)
    print(f"Measured on {machine}.")
    if arguments.max_rows:
        print(f"Inputs are cut to {arguments.max_rows:,} rows, so the goals do not apply.")
    if arguments.serial_share:
        return serial_share.print_table(sections, arguments.filters, arguments.max_rows)

    progress = sys.stderr if arguments.markdown else sys.stdout
    results = []
    for section, rows in sections.items():
        print(f"\n{section}", file=progress)
        for row in rows:
            results.append(run(row, arguments))
            print(formatting.row_text(results[-1]), file=progress, flush=True)
        if arguments.markdown:
            print(f"\n### {section}\n\n{formatting.markdown_table(results[-len(rows) :])}")
    print(f"\n{formatting.summary(results)}")

    if arguments.json:
        saved = {"machine": machine, "results": list(map(asdict, results))}
        arguments.json.write_text(json.dumps(saved, indent=1))
    return int(any(result.failure for result in results))


if __name__ == "__main__":
    sys.exit(main())
