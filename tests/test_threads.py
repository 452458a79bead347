"""Input that changes during a call, and the GIL. Each runs in a process that may crash."""

import pytest
from checks import run_python
from without_polars import IS_FREE_THREADED

# `make` gives a new object each time, so that the item which it replaces is freed.
RACE = """
    import itertools, sys, threading
    import numpy as np
    import fourfold as ff

    sys.setswitchinterval(1e-4)
    serial = itertools.count()
    def make():
        k = next(serial) % 3
        return {item}

    rows = 64
    data, steady = {container}([make() for _ in range(rows)]), [make() for _ in range(rows)]
    done = threading.Event()

    def change():
        while not done.is_set():
            for row in range(rows):
                {change}

    writer = threading.Thread(target=change, daemon=True)
    writer.start()
    for _ in range({calls}):
        try:
            {call}
        except (IndexError, RuntimeError, ValueError) as error:
            if not {may_raise} or "internal error" in str(error):
                raise
    assert writer.is_alive()
    done.set()
    writer.join()
"""
LABELS = {"integers": "10**6 + k", "large integers": "2**40 + k", "text": "f'label {k}'"}
LABELS |= {"other text": "f'鶴 {k}' * 40", "floats": "1e6 + k"}
REPLACE = "data[row] = make()"
RESIZE = "data.clear(); data.extend([make() for _ in range(rows)])"
READ_LABELS = "assert ff.confusion_matrix(data, steady).shape == (3, 3)"


def race(item, change, call, container="list", calls=10_000):
    may_raise = change != REPLACE
    run_python(RACE.format_map(locals()))


@pytest.mark.parametrize("item", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("container", ["list", "np.object_"])
def test_labels_replaced_by_another_thread(item, container):
    race(item, REPLACE, READ_LABELS, container)


@pytest.mark.parametrize("item", LABELS.values(), ids=LABELS)
def test_a_list_resized_by_another_thread(item):
    race(item, RESIZE, READ_LABELS)


@pytest.mark.parametrize("change", [REPLACE, RESIZE], ids=["replaced", "resized"])
def test_scores_changed_by_another_thread(change):
    race("k / 4", change, "assert ff.brier_score_loss(np.arange(rows) < 0, data) <= 0.25")


@pytest.mark.parametrize("change", [REPLACE, "data[row][:] = []; data[row][:] = make()"])
def test_nested_lists_changed_by_another_thread(change):
    race("[float(k > 0), 1.0]", change, "assert ff.hamming_loss(data, steady) <= 0.5", calls=5000)


@pytest.mark.skipif(not IS_FREE_THREADED, reason="needs free-threaded Python")
def test_the_gil_stays_off(monkeypatch):
    monkeypatch.delenv("PYTHON_GIL", raising=False)
    is_enabled = run_python("""
        import sys
        import fourfold as ff

        ff.Confusion([0, 1], [0, 1]).report()
        print(sys._is_gil_enabled())
    """)
    assert is_enabled == "False"
