"""Batches from text files, whose labels and keys are read as text."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from .._inputs.key_values import key_of, spells_an_instant
from .._inputs.keys import KeyColumn
from .arrow_columns import recoded, repeated
from .batch import Batch
from .labels import tidy_key, tidy_label
from .request import Request


def text_batch(
    texts: dict[str, Any],
    numbers: dict[str, Any],
    constants: dict[str, str | None],
    request: Request,
    source: str,
    row_number: Callable[[int], int],
) -> Batch:
    """The columns are by their requested names. The labels are left as written."""
    rows = len(next(iter((texts | numbers).values())))
    texts = texts | {name: repeated(value, rows) for name, value in constants.items()}
    by_argument = {
        argument: numbers.get(name, texts.get(name)) for argument, name in request.numbers.items()
    }
    if request.numbers.get("sample_weight") in numbers:
        by_argument["sample_weight"] = _whole_if_possible(by_argument["sample_weight"])
    labels = {argument: texts[name] for argument, name in request.labels.items()}
    keys = {name: _keys(texts[name]) for name in request.keys}
    batch = Batch(labels, by_argument, keys, source, row_number)
    return replace(batch, tidy=cache(partial(_with_tidy_labels, batch, request)))


def _keys(column: Any) -> KeyColumn:
    """Writers spell one instant in many ways, and pandas in two, by what else its column holds."""
    keys = recoded(column, tidy_key)
    if any(map(spells_an_instant, keys.dictionary.to_pylist())):
        return KeyColumn(recoded(keys, partial(key_of, style="time")), "time")
    return KeyColumn(keys)


def _with_tidy_labels(batch: Batch, request: Request) -> Batch:
    tidy = partial(tidy_label, case=request.case)
    labels = {argument: recoded(column, tidy) for argument, column in batch.labels.items()}
    return replace(batch, labels=labels)


def _whole_if_possible(weights: Any) -> Any:
    """Whole weights are summed exactly, and shown as counts."""
    values = np.asarray(weights.drop_null())
    is_whole = ((values == np.floor(values)) & (np.abs(values) < 2**53)).all()
    return weights.cast("int64") if is_whole else weights
