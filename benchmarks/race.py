"""A row of the benchmark: check the answers, time the contenders, judge the goals."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from benchmarks import bare_read
from benchmarks.agreement import relative_error
from benchmarks.attempt import attempt
from benchmarks.calls import Calls, Prepare, plain
from benchmarks.peers import Peer
from benchmarks.results import BARE_READ, BY_HAND, FOURFOLD, SKLEARN, Goal, Result
from benchmarks.timing import Stopwatch, take_turns, wait_for_idle_threads

LEAD_OVER_HAND = 2
# A peer within this of the right answer is only inexact, and stays in the race.
WRONG_ABOVE = 1e-3


class Baseline(NamedTuple):
    """Other work that fourfold may take at most `limit` times as long as."""

    name: str
    prepare: Prepare
    limit: float


@dataclass(frozen=True)
class Race:
    name: str
    rows: int
    data: Callable[[int], tuple]
    calls: Calls
    _: KW_ONLY
    peers: Sequence[Peer] = ()
    by_hand: Callable | None = None
    # Gives the right answer, untimed, where scikit-learn is not in the race.
    reference: Callable | None = None
    tolerance: float = 1e-9
    # At least this many times faster than the fastest other library.
    lead: float | None = None
    # At most this many times the bare read.
    read: float | None = None
    baseline: Baseline | None = None

    def run(self, rows, only_fourfold):
        inputs = self.data(rows)
        result = Result(self.name)
        watches = {FOURFOLD: _start(self.calls.fourfold, inputs)}
        if not only_fourfold:
            watches |= self._start_rivals(inputs, result.notes)
        wrong = self._check_answers(inputs, watches, result.notes)
        libraries = watches.keys() - {FOURFOLD, BY_HAND} - wrong

        if self.baseline:
            watches[self.baseline.name] = _start(self.baseline.prepare, inputs)
        if bare_read.applies_to(inputs):
            watches[BARE_READ] = _start(bare_read.prepare, inputs)
        take_turns(watches.values())

        result.seconds = {name: watch.best for name, watch in watches.items()}
        result.fastest_library = min(libraries, key=result.seconds.get, default=None)
        result.goals = list(self._goals(result.seconds, result.fastest_library))
        return result

    def _start_rivals(self, inputs, notes):
        watches = {}
        if self.calls.sklearn:
            watches[SKLEARN] = _start(self.calls.sklearn, inputs)
        for peer in self.peers:
            watch, failure = attempt(_start, peer.prepare, inputs)
            if failure:
                notes[peer.name] = f"skipped: {failure}"
            else:
                watches[peer.name] = watch
        if self.by_hand:
            watches[BY_HAND] = _start(plain(self.by_hand), inputs)
        return watches

    def _check_answers(self, inputs, watches, notes):
        """Raise if fourfold is off, note any rival that is, and return those that are wrong."""
        if SKLEARN in watches:
            expected = watches[SKLEARN].answer
        elif reference := self.reference or self.by_hand:
            expected = reference(*inputs)
        else:
            notes[FOURFOLD] = "answer not checked"
            return set()

        errors = {name: relative_error(watch.answer, expected) for name, watch in watches.items()}
        if errors[FOURFOLD] > self.tolerance:
            raise AssertionError(f"wrong answer, off by {errors[FOURFOLD]:.1e} of the right one")
        wrong = {name for name, error in errors.items() if error > WRONG_ABOVE}
        for name, error in errors.items():
            if error > self.tolerance:
                notes[name] = f"{'wrong' if name in wrong else 'inexact'} by {error:.0e}"
        return wrong

    def _goals(self, seconds, fastest_library):
        ours = seconds[FOURFOLD]
        if self.lead and fastest_library:
            yield Goal("lead", seconds[fastest_library] / ours, self.lead, at_least=True)
        if self.read and BARE_READ in seconds:
            yield Goal("read", ours / seconds[BARE_READ], self.read)
        if BY_HAND in seconds:
            yield Goal("lead over hand", seconds[BY_HAND] / ours, LEAD_OVER_HAND, at_least=True)
        if self.baseline:
            name, _, limit = self.baseline
            yield Goal(f"time against {name}", ours / seconds[name], limit)


def _start(prepare, inputs):
    call = prepare(*inputs)
    wait_for_idle_threads()
    return Stopwatch(call)
