"""A signal stops a call. These calls would run for hours, so one that does not stop times out."""

import signal

import fourfold as ff
import pytest
from checks import run_python
from without_polars import IS_FREE_THREADED

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="It needs a timer.")

PRELUDE = """
import signal, threading
import fourfold as ff
import numpy as np

def endless(*row, dtype=None):
    return np.broadcast_to(np.array(row, dtype).squeeze(), (2**44, *np.squeeze(row).shape))

def raised_by(call, handler=signal.default_int_handler, delay=0.05):
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, delay)
    try:
        call()
    except BaseException as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)

one, half, text, flags = endless(1), endless(0.5), endless("a"), endless(1, 0, 1)
objects, table = endless("a", dtype=object), endless(0.25, 0.25, 0.5)
wide = np.broadcast_to(np.zeros(2**20), (2**22, 2**20))
"""

CALLS = {
    "two labels": "ff.accuracy_score(one, one)",
    "table": "ff.Confusion(one, one, classes=[0, 1])",
    "float weights": "ff.f1_score(one, one, sample_weight=half)",
    "text": "ff.confusion_matrix(text, text)",
    "objects": "ff.confusion_matrix(objects, objects)",
    "groups": "ff.Confusion(one, one, by=text)",
    "argmax": "ff.Confusion(one, scores=table)",
    "multilabel": "ff.f1_score(flags, flags, average='samples')",
    "loss": "ff.log_loss(one, table, labels=[0, 1, 2])",
    "curve": "ff.Curve(one, half)",
    "area": "ff.roc_auc_score(one, half)",
    "class scores": "ff.ClassScores(one[: len(wide)], wide, logits=True, curves=False)",
    "ranked labels": "ff.ClassScores(one, ranked=endless(1, 0, 2))",
}
if IS_FREE_THREADED:
    del CALLS["objects"]  # There an object array is copied, so an endless one is refused.


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_ctrl_c_stops_a_call(call, count, monkeypatch):
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", str(count))
    assert run_python(f"{PRELUDE}print(repr(raised_by(lambda: {call})))") == "KeyboardInterrupt()"


@pytest.mark.parametrize("scan", ["Confusion.scan(path, pred='p'", "Curve.scan(path, score='p'"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_ctrl_c_stops_a_scan_and_its_threads(scan, suffix, tmp_path):
    start, row = (b"t,p\n", b"1,1\n") if suffix == "csv" else (b"", b'{"t": 1, "p": 1}\n')
    program = f"""
import contextlib, os

def write():
    with contextlib.suppress(BrokenPipeError), open(path, "wb") as pipe:
        pipe.write({start} + {row} * 2**22)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGALRM)
        while True:
            pipe.write({row} * 2**16)

os.mkfifo(path := {str(tmp_path / f"endless.{suffix}")!r})
(writer := threading.Thread(target=write, daemon=True)).start()
error = raised_by(lambda: ff.{scan}, true="t"), delay=0)
print(repr(error), set(threading.enumerate()) <= {{threading.main_thread(), writer}})
"""
    assert run_python(PRELUDE + program) == "KeyboardInterrupt() True"


def test_a_handler_can_count_and_its_own_exception_comes_out():
    program = """
error = ValueError("mine")

def handler(*_):
    if not seen:
        seen.append(ff.accuracy_score(one[:10**6], one[:10**6]))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
    else:
        raise error

seen = []
print(raised_by(lambda: ff.accuracy_score(one, one), handler) is error, seen)
print(ff.accuracy_score(one[:10**7], one[:10**7]))
"""
    assert run_python(PRELUDE + program) == "True [1.0]\n1.0"


def test_a_handler_can_empty_the_list_that_is_being_counted():
    program = """
labels = [str(row % 7) * 2 for row in range(3 * 10**6)]

def count():
    while labels:
        ff.Confusion(labels, labels, by={str(key): labels for key in range(8)})

print(isinstance(raised_by(count, lambda *_: labels.clear()), ValueError | None))
"""
    assert run_python(PRELUDE + program) == "True"


def test_the_thread_that_forked_is_interrupted_in_the_child():
    program = """
import os

def fork():
    # A few polls tell this thread that it is not the main one.
    ff.confusion_matrix(text[: 3 * 10**7], text[: 3 * 10**7])
    if (child := os.fork()) == 0:
        threading.Timer(100, os._exit, [1]).start()
        os._exit(not isinstance(raised_by(lambda: ff.accuracy_score(one, one)), KeyboardInterrupt))
    print(os.waitpid(child, 0)[1])

thread = threading.Thread(target=fork)
thread.start()
thread.join()
"""
    assert run_python(PRELUDE + program) == "0"


def test_ctrl_c_in_the_code_of_a_label_is_no_fault_of_the_label():
    class Label:
        def as_py(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ff.accuracy_score([Label()], [Label()])
    assert ff.accuracy_score([1], [1]) == 1
