"""Builds fourfold into .venv and runs one task there. It needs only Python and Rust.

python3 dev.py example    compare two models on the made-up predictions in examples/preds
python3 dev.py test       the Rust and Python tests; further arguments go to pytest
python3 dev.py threads    the thread tests on free-threaded Python, or with --all every test
python3 dev.py systems    the tests on Dask, Spark, S3, torch and a browser; needs Java, Chromium
python3 dev.py lint       ruff, mypy, stubtest, rustfmt and clippy
python3 dev.py bench      the race against other libraries; further arguments go to it
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 14)
PYTEST = ("python", "-m", "pytest", "--quiet")
IN_PARALLEL = ("--numprocesses", "auto", "--maxprocesses", "8", "--dist", "worksteal")
ADVICE = {
    "cargo": "Rust comes from https://rustup.rs.",
    "micromamba": "Install it: this task takes a program from conda-forge with it.",
}


def run(program, *arguments):
    found = shutil.which(program)
    if found is None:
        sys.exit(f"{program} was not found. {ADVICE.get(program, '')}")
    done = subprocess.run([found, *arguments], cwd=ROOT)
    if done.returncode:
        sys.exit(done.returncode)


def from_conda_forge(program, package):
    """The path of a program, which is installed into .conda unless the machine has it."""
    prefix = ROOT / ".conda" / program
    path = shutil.which(program) or prefix / "bin" / program
    if not os.path.exists(path):
        channel = ("--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, *channel, package)
    return path


def install(*arguments):
    run("python", "-m", "pip", "install", "--quiet", *arguments)


def made_by(config):
    """The version of the Python that made a virtual environment."""
    return tuple(map(int, re.search(r"version\w* = (\d+)\.(\d+)", config.read_text()).groups()))


def set_up(extras, *requirements, python=sys.executable, venv=".venv"):
    """Install fourfold in a virtual environment, which later commands then run in."""
    scripts = ROOT / venv / ("Scripts" if os.name == "nt" else "bin")
    config = ROOT / venv / "pyvenv.cfg"
    is_usable = shutil.which("pip", path=scripts) and made_by(config) >= OLDEST_PYTHON
    if not is_usable:
        run(python, "-m", "venv", "--clear", venv)
    os.environ["PATH"] = f"{scripts}{os.pathsep}{os.environ['PATH']}"
    # Lasting build tools let cargo reuse its earlier build, and setuptools is for pyspark, which
    # comes as source.
    install("maturin>=1.17,<2", "setuptools>=84")
    print("Building fourfold. The first build takes a few minutes.", file=sys.stderr)
    install("--no-build-isolation", f".[{extras}]", *requirements)


def example():
    set_up("cli")
    models = ("--true", "label", "--pred", "new", "--baseline", "old")
    parts = ("--by", "country", "--feature", "age", "--feature", "device")
    gate = ("--require", "f1_macro.change.low>=-0.01")
    run("fourfold", "report", "examples/preds/", *models, *parts, *gate)


def test(*arguments):
    set_up("cli,plot", "--group", "test")
    run("cargo", "test", "--quiet", "--workspace", "--exclude", "fourfold-bindings")
    run(*PYTEST, *IN_PARALLEL, *arguments)


def threads(*arguments):
    python = from_conda_forge("python3.14t", "python-freethreading=3.14")
    os.environ["MATURIN_PEP517_ARGS"] = "--profile quick"
    set_up("cli,plot", "--group", "test-free-threaded", python=python, venv=".venv-threads")
    # One process leaves the other cores to the threads that have to race.
    chosen = IN_PARALLEL if "--all" in arguments else ("-k", "thread or fork")
    run(*PYTEST, *chosen, *(argument for argument in arguments if argument != "--all"))


def systems(*arguments):
    weed = Path(from_conda_forge("weed", "seaweedfs"))
    os.environ["PATH"] += f"{os.pathsep}{weed.parent}"
    set_up("cli,dask,plot,spark", "--group", "test", "--group", "browser", "--group", "recipes")
    run(*PYTEST, "tests/cluster", "tests/browser", *arguments)


def lint():
    set_up("cli,plot", "--group", "lint")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("stubtest", "--allowlist", ".ci/stubtest-allowlist", "fourfold._core")
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--quiet", "--workspace", "--all-targets", "--", "--deny", "warnings")


def bench(*arguments):
    set_up("files", "--requirement", "benchmarks/requirements.txt")
    run("python", "-m", "benchmarks", *arguments)


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"fourfold needs Python 3.14 or later, but this is {sys.version.split()[0]}.")
    tasks = {task.__name__: task for task in (example, test, threads, systems, lint, bench)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    rust = Path.home() / ".cargo" / "bin"
    os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{rust}"
    tasks[sys.argv[1]](*sys.argv[2:])
