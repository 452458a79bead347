"""All that a scan reads: one source, or one of predictions and one of true labels."""

from collections.abc import Iterable
from typing import Any

from .._errors import ArgumentError
from .._messages import Message, Option
from .._types import Column, Missing
from .accumulator import Accumulator
from .any_source import Source, source_of
from .extras import require
from .request import Request


class Sources:
    sides: list[tuple[Source, Request]]
    """The source and then any truth, each with the columns that are read from it."""

    def __init__(
        self, source: Any, truth: Any, on: Column | Iterable[Column] | None, request: Request
    ) -> None:
        self._request = request
        if truth is None:
            if on is not None:
                cause = t"{Option('on')} pairs the rows with those of {Option('truth')}, "
                raise ArgumentError(Message.of(cause + t"which is not given."))
            self.sides = [(source_of(source, request), request)]
            return
        require("Pairing rows with a truth", "pyarrow")
        from .pairing.plan import first_requests, requests_for

        if all(map(_reads_standard_input, (source, truth))):
            raise ValueError("Standard input cannot be both the predictions and the truth.")
        first = first_requests(request, on)
        sources = source_of(source, first[0], "source"), source_of(truth, first[1], "truth")
        self.sides = list(zip(sources, requests_for(*sources, request, *first), strict=True))

    def count[A: Accumulator](self, blank: A, missing: Missing) -> A:
        """`missing` says what a row without a partner counts as."""
        (source, request), *others = self.sides
        if not others:
            return source.count(request, blank)
        from .pairing.counting import count_paired
        from .pairing.plan import Plan

        ((truth, of_truth),) = others
        has_text_labels = any(side.has_text_files for side, own in self.sides if own.labels)
        plan = Plan(self._request, request, of_truth, missing, has_text_labels)
        return count_paired(source, truth, plan, blank)


def _reads_standard_input(given: Any) -> bool:
    paths = given if isinstance(given, list | tuple) else [given]
    return any(isinstance(path, str) and path in ("-", "/dev/stdin") for path in paths)
