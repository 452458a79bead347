"""Import time and peak memory."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks import data, prediction_files
from benchmarks.calls import MACRO_F1
from benchmarks.memory import MB, extra_peak_bytes, in_new_process, peak_bytes
from benchmarks.results import Goal, Result
from benchmarks.rows.scores import AUC

TIMED_IMPORT = """
import time, numpy
start = time.perf_counter()
import fourfold
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Limit:
    name: str
    rows: int
    measure: Callable[[int], float]
    quantity: str
    at_most: float
    unit: str

    def run(self, rows, only_fourfold):
        goal = Goal(self.quantity, self.measure(rows), self.at_most, unit=self.unit)
        return Result(self.name, goals=[goal])


def import_ms(_rows, runs=10):
    command = [sys.executable, "-c", TIMED_IMPORT]
    return 1000 * min(float(subprocess.check_output(command)) for _ in range(runs))


def label_extra_mb(rows):
    return extra_peak_bytes(MACRO_F1.fourfold(*data.labels(rows, 10))) / MB


def auc_extra_per_score_byte(dtype, rows):
    y_true, y_score = data.scores(rows, dtype)
    return extra_peak_bytes(AUC.fourfold(y_true, y_score)) / y_score.nbytes


def scan_peak_mb(path):
    import fourfold

    fourfold.Confusion.scan(path, true="label", pred="prediction")
    return peak_bytes() / MB


def label_scan_peak_mb(format, columns, rows):
    return in_new_process(scan_peak_mb, prediction_files.long_file(format, rows, columns))


def curve_scan_extra_bytes(path, small_path):
    import fourfold

    def auc(path):
        return fourfold.Curve.scan(path, true="truth", score="output").score("roc_auc")

    auc(small_path)  # Loads the libraries.
    return extra_peak_bytes(partial(auc, path))


def curve_scan_extra_per_score_byte(rows):
    small_path = shutil.copy(path := prediction_files.holding(*data.scores(100)), path + ".pq")
    prediction_files.holding(*data.scores(rows, np.float32))
    return in_new_process(curve_scan_extra_bytes, path, small_path) / (4 * rows)


ROWS = [
    Limit("import fourfold, after numpy", 0, import_ms, "time", 10, " ms"),
    Limit(
        "memory, macro F1, K=10, 100M",
        100_000_000,
        partial(in_new_process, label_extra_mb),
        "extra peak",
        10,
        " MB",
    ),
    *(
        Limit(
            f"memory, AUC, {dtype}, 10M",
            10_000_000,
            partial(in_new_process, auc_extra_per_score_byte, dtype),
            "extra peak against the scores' bytes",
            1.25,
            "×",
        )
        for dtype in ["float32", "float64"]
    ),
    Limit(
        "memory, Parquet scan, 200M rows of text labels",
        200_000_000,
        partial(label_scan_peak_mb, "parquet", ["label", "prediction"]),
        "peak of the process",
        500,
        " MB",
    ),
    Limit(
        "memory, CSV scan, the labels of 5 GB",
        84_000_000,
        partial(label_scan_peak_mb, "csv", None),
        "peak of the process",
        300,
        " MB",
    ),
    Limit(
        "memory, Curve scan, float32, 50M",
        50_000_000,
        curve_scan_extra_per_score_byte,
        "extra peak against the scores' bytes",
        3,
        "×",
    ),
]
