"""Batches of paired rows, whose errors name the side that a value came from."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._inputs.keys import KeyColumn
from ..._messages import Argument, Message, Part, Row
from ..._types import Array
from ..arrow_columns import from_numbers
from ..batch import Batch, in_a_scan, rows_within
from ..request import Request
from .columns import joined_column
from .ids import TEXT, decoded, from_text
from .plan import ON, Plan, slots_of
from .rows import Rows, Slot, Stretch, name_of, shown

BATCH_ROWS = 1 << 18
"""Fixed, so that sums of floats do not depend on where the readers cut their files."""

type Indices = Array | range
type Place = Callable[[Argument | None, int], tuple[str, str]]


def batch_rows(predictions: Iterable[Stretch]) -> int:
    return rows_within(BATCH_ROWS, max((own.width for own in predictions), default=1))


@dataclass(frozen=True, kw_only=True)
class _PairedBatch(Batch):
    place: Place
    """The file that an argument's row came from, and the words for that row."""

    @contextmanager
    def explaining(self, request: Request) -> Iterator[None]:
        argument: Argument | None = None
        sources: list[str] = []

        def word(part: Part) -> Part:
            nonlocal argument
            if isinstance(part, Argument):
                argument = part
            if not isinstance(part, Row):
                return in_a_scan(part, request)
            source, row = self.place(argument, part.index)
            sources.append(source)
            return row if source == sources[0] else f"{row} of {source}"

        try:
            yield
        except (ValueError, TypeError) as error:
            message = Message.of(error).worded(word)
            source = sources[0] if sources else self.source
            raise ValueError(Message.of(t"{source}: {message}")) from None


class Pairs:
    """The columns of both sides. A row is given by its index in its side, and none by -1."""

    def __init__(self, predictions: Rows, truth: Rows, plan: Plan) -> None:
        self.predictions, self.truth, self.request = predictions, truth, plan.whole
        self.of_predictions, self.of_truth = slots_of(plan.predictions), slots_of(plan.truth)
        stretches = {
            # The truth's come first, so that its indices hold as they are.
            slot: (truth.stretches if slot in self.of_truth else [])
            + (predictions.stretches if slot in self.of_predictions else [])
            for slot in slots_of(plan.whole)
        }
        self.is_from_text, self.is_by_line = plan.has_text_labels, plan.is_by_line
        self.written_keys = {
            ("key", name)
            for own in predictions.stretches + truth.stretches
            for name in own.written_keys
        }
        self.columns = {slot: joined_column(own, slot, plan) for slot, own in stretches.items()}

    def batches(self, predicted_rows: Indices, true_rows: Indices) -> Iterator[Batch]:
        step = batch_rows(self.predictions.stretches)
        for start in range(0, len(true_rows), step):
            part = slice(start, start + step)
            yield self._batch(predicted_rows[part], true_rows[part])

    def _batch(self, predicted_rows: Indices, true_rows: Indices) -> Batch:
        def place(argument: Argument | None, index: int) -> tuple[str, str]:
            is_true = argument is not None and any(
                (name, role == "key") == (argument.name, argument.is_key)
                for role, name in self.of_truth
            )
            if predicted_rows[index] < 0 or (is_true and true_rows[index] >= 0):
                return self.truth.place(true_rows[index])
            return self.predictions.place(predicted_rows[index])

        roles: dict[str, dict[str, Any]] = {"label": {}, "number": {}, "key": {}}
        for (role, name), (_, style) in self.columns.items():
            taken = self._taken((role, name), predicted_rows, true_rows)
            roles[role][name] = taken if style is None else KeyColumn(taken, style)
        source = f"{self.predictions.name} against {self.truth.name}"
        labels, numbers, keys = roles.values()
        return _PairedBatch(
            labels, numbers, keys, source, lambda index: index + 1, self.is_from_text, place=place
        )

    def _taken(self, slot: Slot, predicted_rows: Indices, true_rows: Indices) -> Any:
        column, _ = self.columns[slot]
        if slot not in self.of_truth:
            return _take(column, predicted_rows)
        if slot not in self.of_predictions:
            return _take(column, true_rows)
        predicted_rows, true_rows = (
            np.arange(own.start, own.stop) if isinstance(own, range) else own
            for own in (predicted_rows, true_rows)
        )
        later_rows = np.where(predicted_rows < 0, true_rows, predicted_rows + len(self.truth))
        own = _take(column, np.where(true_rows < 0, later_rows, true_rows))
        other = _take(column, later_rows)
        differs = _differs(own, other)
        if differs.true_count and slot in self.written_keys:  # One writer's true is another's True.
            differs = _differs(*(from_text(decoded(it)).cast(TEXT) for it in (own, other)))
        if differs.true_count:
            at = pc.index(differs, True).as_py()
            first, second = (
                self.predictions.place(predicted_rows[at]),
                self.truth.place(true_rows[at]),
            )
            cause = (
                f"Column {name_of(slot, self.request)!r} is on both sides, and differs: {first[0]} "
                f"has {shown(other[at])} at {first[1]}, and {second[0]} has {shown(own[at])} at "
                f"{second[1]}. Rename or remove the one that is not meant."
            )
            remedy = t" If the rows are in another order, pair them with {ON}."
            raise ValueError(Message.of(t"{cause}" + (remedy if self.is_by_line else t"")))
        return own


def _take(column: Any, rows: Indices) -> Any:
    if isinstance(rows, range):
        return column[rows.start : rows.stop]
    is_absent = rows < 0
    return column.take(from_numbers(rows, is_absent if is_absent.any() else None))


def _differs(*columns: Any) -> Any:
    one, other = (getattr(column, "storage", column) for column in map(decoded, columns))
    if pa.types.is_struct(one.type):  # As the bins of pandas are.
        return reduce(pc.or_, map(_differs, one.flatten(), other.flatten(), strict=True))
    lacks, other_lacks = (pc.is_null(own, nan_is_null=True) for own in (one, other))
    if pa.types.is_null(one.type) or pa.types.is_nested(one.type):  # The counting refuses lists.
        return pc.not_equal(lacks, other_lacks)
    return pc.if_else(
        pc.or_(lacks, other_lacks), pc.xor(lacks, other_lacks), pc.not_equal(one, other)
    )
