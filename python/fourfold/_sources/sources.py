"""All that a scan reads: one source, or one of predictions and one of true labels."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from .._errors import ArgumentError
from .._messages import Message, Option
from .._types import Column, Missing
from .accumulator import Accumulator
from .any_source import Source, Table, source_of
from .batch import Batch
from .extras import require
from .names import loose
from .request import OtherMatches, Request, feature_argument
from .tables import is_in_memory


class Sources:
    sides: list[tuple[Source, Request]]
    """The source and then any truth, each with the columns that are read from it."""
    request: Request
    """Of all sides, with the columns that a glob stands for."""

    def __init__(
        self, source: Any, truth: Any, on: Column | Iterable[Column] | None, request: Request
    ) -> None:
        if truth is None:
            if on is not None:
                cause = t"{Option('on')} pairs the rows with those of {Option('truth')}, "
                raise ArgumentError(Message.of(cause + t"which is not given."))
            request = _beside_others(request, request.names)
            only = source_of(source, request)
            self.request = _matched(request, only, request)
            self.sides = [(only, self.request)]
            return
        require("Pairing rows with a truth", "pyarrow")
        from .pairing.line_ids import check_indexes, shared_ids
        from .pairing.plan import first_requests, requests_for

        if all(map(_reads_standard_input, (source, truth))):
            raise ValueError("Standard input cannot be both the predictions and the truth.")
        if on is None:
            check_indexes(source, truth)
        first = first_requests(request, on)
        # Without a header, a number is that of another column on each side.
        true = request.labels["y_true"]
        others = [own for own in request.names if own != true or not own.isdecimal()]
        request = _beside_others(request, [*others, *first[0].ids])
        sources = source_of(source, first[0], "source"), source_of(truth, first[1], "truth")
        self.request = _matched(request, sources[0], replace(first[0], glob=request.glob))
        own = requests_for(*sources, self.request, *first_requests(self.request, on))
        self.sides = list(zip(sources, own, strict=True))
        if on is None and (ids := shared_ids(self.sides, self.request)):
            self.sides = [(side, replace(own, ids=ids)) for side, own in self.sides]

    @property
    def is_one_batch(self) -> bool:
        (source, _), *others = self.sides
        return not others and isinstance(source, Table) and is_in_memory(source.table)

    def read_as_numbers(self, features: Iterable[str]) -> None:
        features = list(features)
        self.request = self.request.with_numbers(features)
        self.sides = [(side, own.with_numbers(features)) for side, own in self.sides]

    def first_rows_of(
        self, features: Iterable[str], rows: int, no_headings: frozenset[str] | None
    ) -> Iterator[tuple[str, Batch, int]]:
        """Each feature with the batches that hold its first `rows`, and how many of them are still
        to come. It uses up none."""
        left = list(features)
        for side, request in self.sides:
            own = [
                it for it in left if it in request.keys or feature_argument(it) in request.numbers
            ]
            left, wanted = [name for name in left if name not in own], rows
            if not own:
                continue
            request = replace(request, no_headings=no_headings)
            with closing(side.first_batches(request, rows)) as batches:
                for batch in batches:
                    yield from ((name, batch, wanted) for name in own)
                    if (wanted := wanted - batch.rows) <= 0:
                        break

    def count[A: Accumulator](
        self, blank: A, missing: Missing, no_headings: frozenset[str] | None
    ) -> A:
        """`missing` says what a row without a partner counts as."""
        sides = ((side, replace(own, no_headings=no_headings)) for side, own in self.sides)
        (source, request), *others = sides
        if not others:
            return source.count(request, blank)
        from .pairing.counting import count_paired
        from .pairing.plan import Plan

        ((truth, of_truth),) = others
        has_text_labels = any(side.has_text_files for side, own in self.sides if own.labels)
        plan = Plan(self.request, request, of_truth, missing, has_text_labels)
        return count_paired(source, truth, plan, blank)


def _beside_others(request: Request, names: list[str]) -> Request:
    """A glob leaves out the columns that are named for something else."""
    if request.glob is None:
        return request
    taken = frozenset(loose(name) for name in names if name != request.glob.text)
    return replace(request, glob=request.glob._replace(taken=taken))


def _matched(whole: Request, source: Source, own: Request) -> Request:
    """With what its glob matches at the start of `source`, from which `own` is read."""
    try:
        if whole.glob:
            source.look_for(whole.glob.text, own)
    except OtherMatches as others:
        return whole.with_matches(others.matched)
    return whole


def _reads_standard_input(given: Any) -> bool:
    paths = given if isinstance(given, list | tuple) else [given]
    return any(isinstance(path, str) and path in ("-", "/dev/stdin") for path in paths)
