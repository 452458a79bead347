"""The physical limit: the time that two threads need just to read a call's input."""

import ctypes
import subprocess
from functools import cache, partial
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).with_suffix(".rs")
LIBRARY = SOURCE.parent.parent / "target" / "benchmarks" / "bare_read.so"
# Below this the time would be that of starting a thread.
MIN_BYTES = 4_000_000


class Buffer(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("len", ctypes.c_size_t))


def applies_to(inputs):
    return (
        all(isinstance(array, np.ndarray) and array.dtype != object for array in inputs)
        and all(array.flags.forc for array in inputs)
        and sum(array.nbytes for array in inputs) >= MIN_BYTES
    )


def prepare(*arrays):
    buffers = (Buffer * len(arrays))(*(Buffer(array.ctypes.data, array.nbytes) for array in arrays))
    return partial(_read_all(), buffers, len(buffers))


@cache
def _read_all():
    if not LIBRARY.exists() or LIBRARY.stat().st_mtime < SOURCE.stat().st_mtime:
        LIBRARY.parent.mkdir(parents=True, exist_ok=True)
        flags = ["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Ctarget-cpu=native"]
        subprocess.run(["rustc", *flags, "-o", LIBRARY, SOURCE], check=True)
    function = ctypes.CDLL(str(LIBRARY)).read_all
    function.argtypes = (ctypes.POINTER(Buffer), ctypes.c_size_t)
    function.restype = ctypes.c_uint64
    return function
