"""The command on small inputs, where its time is start-up, held against importing numpy."""

import subprocess
import sys
from functools import cache, partial

import fourfold as ff

from benchmarks.machine import cpu_level
from benchmarks.sweep import sources
from benchmarks.sweep.tasks import Task

ROWS = 200
PROGRAM = """
from fourfold import _cli, _core
_core.set_cpu_level({!r})
_cli.run()
"""
LABELS = "--true label --pred old"
COMMANDS = [
    "--help",
    f"report {{csv}} {LABELS}",
    f"report {{parquet}} {LABELS} --by shop --require accuracy.low>=0",
    "report {csv} --true is_fraud --score score --format html",
    "report {parquet} --true label --scores p_*",
    f"report {{predictions}} {LABELS} --truth {{truth}} --on id",
    "compare {csv} --true label --a old --b new",
    "merge {monday} {tuesday}",
]


@cache
def _files():
    rows = sources.frame(ROWS)
    files = {"csv": sources.CSV.hold(rows), "parquet": sources.PARQUET.hold(rows)}
    files["predictions"] = sources.CSV.hold(rows.drop("label"))
    files["truth"] = sources.CSV.hold(rows.select("id", "label").reverse())
    for day, part in zip(["monday", "tuesday"], rows.iter_slices(ROWS // 2), strict=True):
        files[day] = sources.new_path(".json")
        files[day].write_text(ff.Confusion(part["label"], part["old"]).to_json())
    return files


def _python(program, *arguments):
    ended = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True)
    if ended.returncode:
        raise RuntimeError(ended.stderr.decode())


def _fresh(command):
    arguments = [word.format(**_files()) for word in command.split()]
    return partial(_python, PROGRAM.format(cpu_level()), *arguments)


def _importing_numpy():
    return partial(_python, "import numpy")


def tasks():
    for command in COMMANDS:
        yield Task(f"fourfold {command}: start-up", partial(_fresh, command), _importing_numpy)
