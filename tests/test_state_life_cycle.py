"""A state's work follows what is added, and no fork, signal or thread can spoil it."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import fourfold as ff
import numpy as np
import pytest
from checks import run_python

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def test_groups_are_indexed_once_until_rows_are_added():
    state = ff.Confusion([0, 1], [0, 1], by=["a", "b"])
    before = state.groups
    assert state.groups is before
    state.update(np.array([2]), np.array([2]), by=np.array(["c"]))
    assert (list(before), list(state.groups)) == (["a", "b"], ["a", "b", "c"])
    assert (before["a"].labels, state.groups["a"].labels) == ([0, 1], [0, 1, 2])
    state.groups["a"].update([0], [1])
    assert state.groups["a"].rows == 1


def test_rows_and_dropped_are_current_after_each_update():
    state = ff.Confusion(ignore=9, missing="drop")
    for step in range(1, 40):
        state.update(np.array([0, 9, np.nan, step % 9]), np.zeros(4), by=np.full(4, step))
        assert (state.rows, state.dropped) == (2 * step, step)
    assert state.table()["rows"].tolist() == [2] * 39


def test_whole_and_float_scores_add_only_if_one_type_holds_them():
    total = sum(ff.Curve([0, 1], scores) for scores in ([0, 1], [0.25, 0.5], [-1, 2]))
    assert total.thresholds()["threshold"].tolist() == [2, 1, 0.5, 0.25, 0, -1]
    with pytest.raises(ValueError, match="No one numeric type"):
        total.update([1], [2**53 + 1])
    assert total.rows == 6


def test_no_row_is_lost_while_text_keys_become_instants():
    state, text = ff.Confusion(), np.array(["2027-01-04 00:00"])
    one, instant = np.ones(1), text.astype("M8[s]")
    with ThreadPoolExecutor(4) as pool:
        keys = [text] * 300 + [instant] + [text] * 300
        list(pool.map(lambda key: state.update(one, one, by=key), keys))
    assert state.rows == sum(group.rows for group in state.groups.values()) == 601


def test_text_keys_are_respelled_if_an_instant_overtakes_them():
    state, text = ff.Confusion(), np.array(["2027-01-04 00:00"])

    class Label:
        """Stands in for another thread, which adds its row while this one is being counted."""

        def as_py(self):
            if not state.rows:
                state.update([1], [1], by=text.astype("M8[s]"))
            return 1

    state.update([Label()], [1], by=text)
    assert (state.table()["group"], state.rows) == (["2027-01-04"], 2)


def perfect_rows(kind, size):
    """What `update` takes, and a metric that is 1 for it."""
    labels = np.arange(size)
    if kind is ff.Confusion:
        return (labels, labels), "accuracy"
    scores = (labels % 2 + labels / size) / 2
    columns = scores if kind is ff.Curve else np.column_stack([1 - scores, scores])
    return (labels % 2, columns), "roc_auc"


def read_and_add(state):
    rows, (more, metric) = state.rows, perfect_rows(type(state), 2)
    state.update(*more)
    os._exit(int(state.rows != rows + 2 or state.score(metric) != 1))


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("size", [10, 200_000])
@pytest.mark.parametrize("kind", [ff.Confusion, ff.Curve, ff.ClassScores])
def test_a_fork_during_updates_leaves_the_child_a_working_state(kind, size):
    (columns, _), done = perfect_rows(kind, size), threading.Event()
    state = kind(*columns)

    def keep_updating():
        while not done.is_set():
            state.update(*columns)

    with ThreadPoolExecutor(1) as pool:
        updating = pool.submit(keep_updating)
        try:
            for _ in range(10):
                child = multiprocessing.get_context("fork").Process(
                    target=read_and_add, args=[state]
                )
                child.start()
                child.join(60)
                status = child.exitcode
                child.kill()
                assert status == 0
        finally:
            done.set()
    assert updating.exception() is None


@posix_only
@pytest.mark.parametrize("kind", ["Confusion", "Curve", "ClassScores"])
def test_an_interrupted_update_changes_nothing(kind):
    program = f"""
        import signal
        import fourfold as ff, numpy as np

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        truth, other = np.arange(400_000) % 2, np.random.default_rng(0).permutation(400_000)
        if "{kind}" == "ClassScores":
            other = np.column_stack([other, 400_000 - other]) / 400_000
        state, interrupted, wrong = ff.{kind}(truth, other), 0, 0
        for delay in np.geomspace(1e-4, 0.05, 20):
            before = state.rows
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                state.update(truth, other)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                interrupted += 1
                wrong += state.rows != before
        # A signal can still arrive in the instant between the last check and the return.
        print(interrupted > 1, wrong <= 1, state.table()["rows"][0] == state.rows)
    """
    assert run_python(program) == "True True True"


@posix_only
def test_a_signal_handler_can_read_the_state_that_is_being_updated():
    state, seen, labels = ff.Confusion(), [], np.arange(1_000_000)
    before = signal.signal(signal.SIGVTALRM, lambda *_: seen.append(state.rows))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005, 0.05)
    try:
        while len(seen) < 3:
            state.update(labels, labels)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert {rows % len(labels) for rows in seen} == {0}
