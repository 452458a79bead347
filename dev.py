"""Builds fourfold into .venv and runs one task there. It needs only Python and Rust.

python3 dev.py example    score the predictions in examples/digits.csv
python3 dev.py test       the Rust and Python tests; further arguments go to pytest
python3 dev.py systems    the tests on Dask, Spark and Chromium, which need Java and Chromium
python3 dev.py lint       ruff, mypy, rustfmt and clippy
python3 dev.py bench      the race against other libraries; further arguments go to it
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PATH = os.pathsep.join(
    [str(SCRIPTS), os.environ.get("PATH", os.defpath), str(Path.home() / ".cargo" / "bin")]
)


def run(program, *arguments):
    found = shutil.which(program, path=PATH)
    if found is None:
        sys.exit(f"{program} was not found. Rust comes from https://rustup.rs.")
    done = subprocess.run([found, *arguments], cwd=ROOT, env=os.environ | {"PATH": PATH})
    if done.returncode:
        sys.exit(done.returncode)


def install(*arguments):
    run("python", "-m", "pip", "install", "--quiet", *arguments)


def set_up(extras, *requirements):
    if shutil.which("pip", path=SCRIPTS) is None:
        venv.create(VENV, with_pip=True)
    # Dependency groups need this pip. Lasting build tools let cargo reuse its earlier build, and
    # setuptools is for pyspark, which comes as source.
    install("pip>=25.1", "maturin>=1.9.4,<2", "setuptools>=77")
    print("Building fourfold. The first build takes a few minutes.", file=sys.stderr)
    install("--no-build-isolation", f".[{extras}]", *requirements)


def example():
    set_up("cli")
    columns = ["--true", "label", "--pred", "prediction", "--score", "score"]
    run("fourfold", "report", "examples/digits.csv", *columns)


def test(*arguments):
    set_up("cli,plot", "--group", "test")
    run("cargo", "test", "--quiet", "--package", "fourfold-core")
    run("python", "-m", "pytest", "--quiet", *arguments)


def systems(*arguments):
    set_up("cli,dask,spark", "--group", "test", "--group", "cluster", "--group", "browser")
    run("python", "-m", "pytest", "--quiet", "tests/cluster", "tests/browser", *arguments)


def lint():
    set_up("cli,plot", "--group", "lint")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--quiet", "--workspace", "--all-targets", "--", "--deny", "warnings")


def bench(*arguments):
    set_up("files", "--requirement", "benchmarks/requirements.txt")
    run("python", "-m", "benchmarks", *arguments)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (example, test, systems, lint, bench)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
