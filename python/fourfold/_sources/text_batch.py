"""Batches from text files, whose labels and keys are read as text."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from .._inputs.key_values import key_of, spells_a_time, style_of_times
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
    keys = {name: written_keys(texts[name]) for name in request.keys}
    ids = {name: texts[name] for name in request.ids}
    batch = Batch(labels, by_argument, keys, source, row_number, ids=ids)
    return replace(batch, tidy=cache(partial(_with_tidy_labels, batch, request)))


def written_keys(column: Any) -> KeyColumn:
    """Writers spell one instant in many ways, and pandas in two, by what else its column holds."""
    keys = recoded(column, tidy_key)
    if not any(map(spells_a_time, keys.dictionary.to_pylist())):
        return KeyColumn(keys)
    keys = recoded(keys, lambda key: key_of(key, "time") if spells_a_time(key) else key)
    return KeyColumn(keys, style_of_times(keys.dictionary.to_pylist()))


def _with_tidy_labels(batch: Batch, request: Request) -> Batch:
    tidy = partial(tidy_label, case=request.case)
    labels = {argument: recoded(column, tidy) for argument, column in batch.labels.items()}
    return replace(batch, labels=labels)


def _whole_if_possible(weights: Any) -> Any:
    """Whole weights are summed exactly, and shown as counts."""
    values = np.asarray(weights.drop_null())
    is_whole = ((values == np.floor(values)) & (np.abs(values) < 2**53)).all()
    return weights.cast("int64") if is_whole else weights
