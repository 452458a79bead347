"""One line that says what the numbers were measured on."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path


def describe_machine():
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = [f"{name} {_version(name)}" for name in ("fourfold", "numpy", "scikit-learn")]
    return (
        f"{cores} cores of {_processor()}, {platform.system()} {platform.machine()}; "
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
