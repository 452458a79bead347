"""Pairs rows by their ids. Both sides are in memory, or one bucket of both."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._messages import Message, Option
from ..._types import Array
from ..arrow_columns import from_numbers
from ..batch import Batch
from .ids import in_one_form
from .lookup import places_among
from .pairs import Pairs
from .plan import ON, Plan
from .rows import Rows


def paired_by_id(predictions: Rows, truth: Rows, plan: Plan) -> Iterator[Batch]:
    """In the order of the predictions. The true labels that have none come last."""
    partners, unpredicted = _partners(predictions, truth, plan)
    pairs = Pairs(predictions, truth, plan)
    return chain(
        pairs.batches(range(len(predictions)), partners),
        pairs.batches(np.full(len(unpredicted), -1), unpredicted),
    )


def _partners(predictions: Rows, truth: Rows, plan: Plan) -> tuple[Array, Array]:
    """The truth's row for each prediction, or -1, and the rows of the truth that are left."""
    ids = _ids(predictions, truth, plan.truth.ids)
    own, theirs = ids[: len(predictions)], ids[len(predictions) :]
    partners = places_among(own, theirs)
    is_taken = np.zeros(len(truth) + 1, bool)
    is_taken[partners] = True
    unlabelled, unpredicted = np.flatnonzero(partners < 0), np.flatnonzero(~is_taken[:-1])
    # Where each row has a partner of its own, no id can repeat.
    if len(unpredicted):
        _check_no_repeat(truth, theirs)
    if len(truth) - len(unpredicted) < len(predictions):
        _check_no_repeat(predictions, own)
    if len(unlabelled) and plan.missing != "drop":
        _refuse_alone(predictions, unlabelled, truth, may_be_wrong=False)
    if len(unpredicted) and plan.missing == "raise":
        has_scores = bool(plan.whole.numbers.keys() - {"sample_weight"})
        _refuse_alone(truth, unpredicted, predictions, may_be_wrong=not has_scores)
    return partners, unpredicted


def _ids(predictions: Rows, truth: Rows, names: tuple[str, ...]) -> Any:
    """One for each row of the predictions, and then of the truth, however many columns make it."""
    stretches = predictions.stretches + truth.stretches
    whole = None
    for name in names:
        written = [name in own.written_ids for own in stretches]
        column = in_one_form([own.columns["id", name] for own in stretches], written, name)
        _check_none_missing(column, name, predictions, truth)
        if whole is not None:
            first, second = (places_among(own, own) for own in (whole, column))
            column = from_numbers(first.astype(np.int64) * len(column) + second)
        whole = column
    return whole


def _check_none_missing(ids: Any, name: str, predictions: Rows, truth: Rows) -> None:
    is_missing = ids.is_null()
    if ids.type != pa.int64():
        is_missing = pc.or_kleene(is_missing, pc.invert(pc.binary_length(ids).cast(pa.bool_())))
    if is_missing.true_count:
        at = pc.index(is_missing, True).as_py()
        side, at = (predictions, at) if at < len(predictions) else (truth, at - len(predictions))
        source, row = side.place(at)
        where = f" at {row}" if side.has_numbers() else ""
        raise ValueError(
            f"{source}: column {name!r} has a missing id{where}, so that row cannot be paired. "
            "Fill or remove such rows."
        )


def _check_no_repeat(side: Rows, ids: Any) -> None:
    places = places_among(ids, ids)
    if not (is_repeated := np.bincount(places)[places] > 1).any():
        return
    first, second = np.flatnonzero(places == places[is_repeated.argmax()])[:2].tolist()
    (source, row), (other, other_row) = side.place(first), side.place(second)
    where = f"at {row}, and again at {other_row}" + ("" if other == source else f" of {other}")
    cause = f"{source} has {side.id_at(first)} {where if side.has_numbers() else 'more than once'}."
    raise ValueError(
        Message.of(
            t"{cause} Keep one row for each id, or name all the columns that make it in {ON}."
        )
    )


def _refuse_alone(side: Rows, rows: Array, other: Rows, *, may_be_wrong: bool) -> NoReturn:
    source, row = side.place(rows[0])
    cause = f"{source} has {side.id_at(rows[0])}"
    # A shuffled bucket knows neither the rows' places nor the other buckets.
    cause += f" at {row}" if side.has_numbers() else ""
    cause += f", and {other.name} does not"
    if side.has_numbers() and len(rows) > 1:
        cause += f", nor {len(rows) - 1:,} more of its {len(side):,} ids"
    remedy = t"To leave such rows out, pass {Option('missing', 'drop')}."
    if may_be_wrong:
        remedy += t" To count them as wrong, pass {Option('missing', 'wrong')}."
    raise ValueError(Message.of(t"{cause}. " + remedy))
