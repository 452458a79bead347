"""Time calls that take anything from a microsecond to many seconds."""

import os
import time
import timeit

ONE_RUN_ABOVE = 1.5
# A loop of this length hides the cost and the resolution of the clock.
LOOP_SECONDS = 0.001
# OpenMP, BLAS and Polars workers spin after a call, and would take a core from the next one.
IDLE_SECONDS = 0.01
LONGEST_SPIN = 1.0

clock = time.perf_counter


def use_cpu_time():
    """That of all threads and ended subprocesses, which other work on the machine hardly moves."""
    global clock
    clock = lambda: time.process_time() + sum(os.times()[2:4])  # noqa: E731


def seconds_of(call):
    start = clock()
    _answer = call()  # Freeing it is not timed.
    return clock() - start


def wait_for_idle_threads():
    deadline = time.perf_counter() + LONGEST_SPIN
    while time.perf_counter() < deadline:
        cpu_before = time.process_time()
        time.sleep(IDLE_SECONDS)
        if time.process_time() - cpu_before < IDLE_SECONDS / 10:
            return


class Stopwatch:
    """The answer of a call, and its best time so far. Creating one runs the call once."""

    def __init__(self, call):
        start = clock()
        self.answer = call()
        self.best = self._spent = clock() - start
        self._timer = timeit.Timer(call, timer=clock)

    def repeat(self, seconds):
        """Run at least once more and for about `seconds`, unless the call has had its share."""
        stop = self._spent + seconds
        while self._spent < min(stop, ONE_RUN_ABOVE):
            loops = int(LOOP_SECONDS / self.best) + 1
            elapsed = self._timer.timeit(loops)
            self.best = min(self.best, elapsed / loops)
            self._spent += elapsed


def take_turns(stopwatches, rounds=4, seconds=0.1):
    """Alternate between the calls, so that a busy moment on the machine costs each the same."""
    for _ in range(rounds):
        for stopwatch in stopwatches:
            wait_for_idle_threads()
            stopwatch.repeat(seconds)
