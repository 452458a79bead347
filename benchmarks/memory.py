"""Peak memory, as Linux counts it, each measurement in a process of its own."""

import ctypes
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.machine import cpu_level, set_cpu_level

MB = 1e6


def in_new_process(function, *arguments):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, set_cpu_level, (cpu_level(),)) as pool:
        return pool.submit(function, *arguments).result()


def peak_bytes():
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


def extra_peak_bytes(call):
    # Freed memory that the allocator still holds could be used again without being counted.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Lowers the peak to the present use.
    before = peak_bytes()
    call()
    return peak_bytes() - before
