"""Runs that push at fourfold's limits. None may end in a crash, a hang, a panic or a wrong count.

python -m benchmarks.stress [RUN ...] [--quick]

The full runs need Linux and about 8 GB of memory. The tests run the quick forms, but for
`interruptions`, which depends on the clock.
"""

import argparse
import contextlib
import ctypes
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from pathlib import Path

import fourfold as ff
import numpy as np

from benchmarks.memory import in_new_process

PATIENCE_SECONDS = 120


def many_rows(rows):
    """Nearly all fall in one cell. Adding a state to itself takes even a few rows past 2^32."""
    truth = np.zeros(min(rows, 10**8), np.uint8)
    truth[:3], batches = 1, rows // len(truth)
    confusion, curve = ff.Confusion(), ff.Curve()
    for _ in range(batches):
        confusion.update(truth, truth)
        curve.update(truth, truth)
    # In one call too, since a scan has its own counters. This view repeats one byte.
    zeros = np.broadcast_to(np.uint8(0), rows)
    # With classes, the rows go to the table of 32-bit cells.
    for classes in (None, [0]):
        assert ff.Confusion(zeros, zeros, classes=classes).matrix().tolist() == [[rows]]
    while confusion.matrix()[0, 0] <= 2**32:
        confusion, curve, batches = confusion + confusion, curve + curve, 2 * batches
    expected = [[batches * (len(truth) - 3), 0], [0, batches * 3]]
    for counts in (confusion, curve.at(1), ff.Confusion.from_json(confusion.to_json())):
        assert counts.matrix().tolist() == expected
        assert counts.rows == batches * len(truth)
    assert curve.score("roc_auc") == confusion.score("matthews_corrcoef") == 1
    return f"{expected[0][0]:,} rows in one cell"


def many_labels(count):
    numbers = np.random.default_rng(0).permutation(count) * 1_000_003
    for truth in (numbers, numbers.astype("S15")):
        predicted = np.append(truth[: count // 2], np.roll(truth[count // 2 :], 1))
        halves = (ff.Confusion(truth[at::2], predicted[at::2]) for at in (0, 1))
        state = sum(halves)
        assert len(state.tp) == count
        assert state.score("f1_macro") == ff.f1_score(truth, predicted, average="macro") == 0.5
    return f"{count:,} distinct labels, as numbers and as text"


def long_labels(length):
    """They differ only in their last character."""
    labels = ["é" * length + end for end in "abc"]
    truth, predicted = labels * 2, labels + labels[::-1]
    for container in (list, np.array):
        state = ff.Confusion(container(truth), container(predicted), by=container(truth))
        assert state.labels == list(state.groups) == labels
        assert state.matrix().tolist() == [[1, 0, 1], [0, 2, 0], [1, 0, 1]]
    assert pickle.loads(pickle.dumps(state)) == state
    try:
        ff.Confusion(truth, predicted, classes=labels[:2])
    except ValueError as error:
        assert len(str(error)) < 1000, "The message quotes a long label in full."
    else:
        raise AssertionError("A label outside the classes was counted.")
    return f"labels of {length:,} characters"


def changing_arrays(rounds):
    """The result is then unspecified, but it is a value or a ValueError, and no row is lost."""
    rows, random = 300_000, np.random.default_rng(0)
    labels, binary = random.integers(0, 5, rows), random.integers(0, 2, rows)
    scores, weights, table = random.random(rows), random.random(rows), random.random((rows, 5))
    text, indicators = labels.astype("U3"), (table < 0.5).astype(np.int8)
    changes = [
        (labels, [2**62, -9, 70_000]),
        (binary, [1, 0, 2**40]),
        (scores, [0.0, 1e-300, 1.0, np.nan]),
        (weights, [0.0, np.nan]),
        (table, [0.0, np.nan]),
        (text, ["", "鹤鹤鹤"]),
        (indicators, [1, 77]),
    ]
    states = [
        lambda: ff.Confusion(labels, labels[::-1], sample_weight=weights),
        lambda: ff.Confusion(text, text[::-1], by=labels),
        lambda: ff.Confusion(labels, scores=table, missing="drop"),
        lambda: ff.Confusion(indicators, indicators[::-1], multilabel=True, by=binary),
        lambda: ff.Curve(binary, scores, missing="drop"),
        lambda: ff.Curve(binary, scores, sample_weight=weights, by=labels),
    ]
    functions = [
        lambda: ff.f1_score(labels, labels, average="macro"),
        lambda: ff.confusion_matrix(binary, binary[::-1]),
        lambda: ff.f1_score(indicators, indicators, average="samples"),
        lambda: ff.roc_auc_score(binary, scores),
        lambda: ff.roc_curve(binary, scores, sample_weight=weights),
        lambda: ff.average_precision_score(indicators, table),
        lambda: ff.log_loss(binary, scores),
        lambda: ff.top_k_accuracy_score(labels, table),
        lambda: ff.compare(labels, labels[::-1], labels),
    ]
    done, refused = threading.Event(), 0

    def keep_changing():
        while not done.is_set():
            for array, values in changes:
                part = array[random.integers(rows) :][: random.choice([1, 50_000])]
                original = part.copy()
                for value in (*values, original):
                    part[...] = value

    writer, interval = threading.Thread(target=keep_changing), sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    writer.start()
    try:
        for call in (states + functions) * rounds:
            try:
                result = call()
            except ValueError:
                refused += 1
            else:
                assert call in functions or result.rows + result.dropped == rows
    finally:
        done.set()
        writer.join()
        sys.setswitchinterval(interval)
    return f"{rounds * len(states + functions):,} calls, of which {refused:,} raised ValueError"


def memory_bytes():
    """The address space and the resident memory of this process."""
    pages = Path("/proc/self/statm").read_text().split()[:2]
    return [int(count) * os.sysconf("SC_PAGE_SIZE") for count in pages]


def many_calls(count):
    truth, scores = np.arange(100) % 2, np.linspace(0, 1, 100)
    text = [f"label {value}" for value in truth]
    confusion, curve = ff.Confusion(), ff.Curve()

    def refused():
        try:
            confusion.update(text, [*text[1:], None], by=text)
        except ValueError:
            return
        raise AssertionError("A missing label was counted.")

    calls = [
        lambda: confusion.update(text, text, by=text),
        lambda: curve.update(truth, scores),
        lambda: ff.f1_score(text, text, average="macro"),
        lambda: ff.roc_curve(truth, scores),
        lambda: (confusion.table(), confusion.matrix(), curve.best()),
        lambda: ff.Confusion.from_json(confusion.to_json()),
        refused,
    ]

    def usage_after(repeats):
        for call in calls:
            for _ in range(repeats):
                call()
        gc.collect()
        return (
            memory_bytes()[1],
            sys.getallocatedblocks(),
            sys.getrefcount(text[0]) + sys.getrefcount(truth),
        )

    before = usage_after(500)
    resident, objects, references = np.subtract(usage_after(count), before)
    assert resident < 2**20 and objects < 500 and references == 0, (resident, objects, references)
    return f"{count:,} of each of {len(calls)} calls; memory grew by {resident // 1024:,} KB"


def in_child(function):
    """The exit code of a forked child that calls the function, which is killed if it hangs."""
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(PATIENCE_SECONDS)
    child.kill()
    child.join()
    return child.exitcode


def forks(count):
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 2, 10**6), random.integers(0, 1000, 10**6) / 1000
    inherited = ff.Confusion(truth, scores > 0.5)

    def answers():
        return (inherited + ff.Confusion(truth, truth)).to_json(), ff.Curve(truth, scores).best()[
            :2
        ]

    def check():
        assert answers() == expected

    for _ in range(count):
        expected = answers()
        assert in_child(check) == 0
    return f"{count} forks, each after threaded calls"


def hungry_calls(rows):
    """Calls whose memory grows with the rows, by name."""
    random = np.random.default_rng(0)
    distinct, binary, scores = (
        random.permutation(rows) * 1001,
        np.arange(rows) % 2,
        random.random(rows),
    )
    text, few, wide = distinct.astype("U12"), distinct % 3001, (binary == 1).reshape(2, -1)
    table, tags = scores.reshape(-1, 4), [[label] for label in distinct[: rows // 4].tolist()]
    labels, groups = ff.Confusion(distinct, distinct), ff.Confusion(binary, binary, by=distinct)
    curve, curves = ff.Curve(binary, scores), ff.Curve(binary, scores, by=distinct)
    saved, flags = labels.to_json(), random.integers(8, size=(rows, 32), dtype=np.uint8) == 0
    return {
        "confusion_matrix": lambda: ff.confusion_matrix(few, few[::-1], normalize="true"),
        "f1_score": lambda: ff.f1_score(distinct, distinct[::-1], average=None),
        "f1_score of text": lambda: ff.f1_score(text, text, average="macro"),
        "f1_score of indicators": lambda: ff.f1_score(wide, wide, average="macro"),
        "roc_auc_score": lambda: ff.roc_auc_score(binary, scores),
        "roc_curve": lambda: ff.roc_curve(binary, scores, sample_weight=scores),
        "average_precision_score": lambda: ff.average_precision_score(binary.reshape(-1, 4), table),
        "compare": lambda: ff.compare(distinct, distinct, distinct[::-1]),
        "Confusion": lambda: ff.Confusion(distinct, distinct[::-1]),
        "Confusion by": lambda: ff.Confusion(binary, binary, by=text),
        "Confusion of tags": lambda: ff.Confusion(tags, tags, multilabel=True),
        "Confusion of indicators by": lambda: ff.Confusion(
            flags, flags, multilabel=True, by=distinct % (rows // 2)
        ),
        "Confusion +": lambda: labels + labels,
        "Confusion.score": lambda: labels.score("f1_macro"),
        "Confusion.per_class": labels.per_class,
        "Confusion.matrix": labels.matrix,
        "Confusion.table": groups.table,
        "Confusion.groups": lambda: groups.groups,
        "Confusion.to_json": labels.to_json,
        "Confusion.from_json": lambda: ff.Confusion.from_json(saved),
        "Curve": lambda: ff.Curve(binary, scores),
        "Curve by": lambda: ff.Curve(binary, scores, by=distinct),
        "Curve +": lambda: curves + curves,
        "Curve.thresholds": curve.thresholds,
        "Curve.at": lambda: curves.at(0.5),
        "Curve.score": lambda: curves.score("roc_auc"),
        "Curve.interval": lambda: curve.interval("roc_auc"),
        "Curve pickle": lambda: pickle.dumps(curve),
    }


def capped_memory(rows):
    """Each call runs in children with more and more room, until it has enough."""
    import resource

    refusal, mmap_threshold, arena_max = 42, -3, -8
    # Otherwise glibc serves the calls from memory that it reserved before the cap.
    ctypes.CDLL(None).mallopt(mmap_threshold, 64 * 1024)
    ctypes.CDLL(None).mallopt(arena_max, 1)
    # Printing a backtrace needs memory too, and without it turns a panic into a hang.
    os.environ["RUST_BACKTRACE"] = "0"

    def exit_code(call, room):
        def capped():
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes()[0] + room,) * 2)
            try:
                call()
            except MemoryError:
                os._exit(refusal)

        return in_child(capped)

    calls, failures, refusals = hungry_calls(rows), {}, 0
    for name, call in calls.items():
        for bytes_a_row in (4, 16, 32, 48, 64, 84, 128, 256):
            code = exit_code(call, rows * bytes_a_row)
            if code != refusal:
                break
            refusals += 1
        if code not in (0, refusal):
            ending = signal.Signals(-code).name if code < 0 else "a panic or another exception"
            failures[name] = f"{ending} with {bytes_a_row} spare bytes a row"
    assert not failures, "".join(f"\n  {name}: {ending}" for name, ending in failures.items())
    return f"{len(calls)} calls; {refusals} refusals, each a MemoryError"


def longest_wait(call):
    """The longest that a signal would wait for its handler at any point of a call, in seconds."""
    times = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: times.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        _result = call()
        times.append(time.perf_counter())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return np.diff(times).max()


def interruptions(rows):
    """Ctrl-C has to reach each call within a second."""
    waits = {}
    for name, call in hungry_calls(rows).items():
        with contextlib.suppress(MemoryError):
            waits[name] = longest_wait(call)
    listing = "".join(f"\n  {name}: {wait:.2f} s" for name, wait in waits.items())
    assert max(waits.values()) < 1, listing
    return f"the longest wait for a signal, at {rows:,} rows:{listing}"


# Each run with its quick size and its full size.
SIZES = {
    many_rows: (10**6, 5 * 10**9),
    many_labels: (50_000, 10**7),
    long_labels: (100_000, 10**7),
    changing_arrays: (3, 100),
    many_calls: (2000, 100_000),
    forks: (2, 100),
    capped_memory: (200_000, 2_000_000),
    interruptions: (20_000, 4_000_000),
}
RUNS = {function.__name__: function for function in SIZES}


def run(name, is_quick):
    warnings.simplefilter("ignore", UserWarning)
    os.environ.setdefault("FOURFOLD_NUM_THREADS", "4")
    quick, full = SIZES[RUNS[name]]
    return RUNS[name](quick if is_quick else full)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(RUNS))
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.runs) - set(RUNS):
        parser.error(f"there is no run called {unknown.pop()}")
    for name in arguments.runs or RUNS:
        start = time.perf_counter()
        result = in_new_process(run, name, arguments.quick)
        print(f"{name}: passed in {time.perf_counter() - start:.0f} s: {result}", flush=True)


if __name__ == "__main__":
    main()
