"""The settings of a run, and one line that says what its numbers were measured on."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path

from fourfold import _core

from benchmarks import timing

_level = _core.cpu_levels()[-1]


def add_machine_options(parser):
    parser.add_argument(
        "--cpu-level",
        choices=_core.cpu_levels(),
        default=_level,
        help="the widest vector instructions that fourfold may use; other libraries use all",
    )
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="add up the time of all threads, for a machine that is busy with other work",
    )


def set_up_machine(arguments):
    """Applies those options, and describes the result."""
    set_cpu_level(arguments.cpu_level)
    if arguments.cpu_time:
        timing.use_cpu_time()
    return _describe_machine() + ("; all times are CPU time" if arguments.cpu_time else "")


def cpu_level():
    return _level


def set_cpu_level(name):
    global _level
    _core.set_cpu_level(_level := name)


def _describe_machine():
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = [f"{name} {_version(name)}" for name in ("fourfold", "numpy", "scikit-learn")]
    return (
        f"{cores} cores of {_processor()} at the level {_level}, "
        f"{platform.system()} {platform.machine()}; "
        f"Python {platform.python_version()}, {', '.join(versions)}"
    )


def _processor():
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return model[1] if model else platform.processor() or "an unknown processor"


def _version(package):
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "(no version)"
