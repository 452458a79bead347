"""Joins the stretches of a column into one, whose values mean what they would in one file."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import pyarrow as pa

from ..._inputs.key_values import Style, joined_style
from ..text_batch import written_keys
from .ids import TEXT, decoded, spelled
from .plan import Plan
from .rows import Slot, Stretch, name_of


def joined_column(stretches: Sequence[Stretch], slot: Slot, plan: Plan) -> tuple[Any, Style]:
    (role, key), name = slot, name_of(slot, plan.whole)
    parts = [own.columns[slot] for own in stretches]
    styles = [own.written_keys.get(key) for own in stretches if role == "key"]
    if role == "key" and any(key in own.written_keys for own in stretches):
        for at, own in enumerate(stretches):
            if key not in own.written_keys:
                parts[at], styles[at] = _written_keys(parts[at], name)
    style = reduce(partial(joined_style, name=name), styles, None)
    type_of_none = pa.float64() if role == "number" else pa.null()
    if role == "label" and plan.has_text_labels:
        type_of_none = pa.dictionary(pa.int32(), TEXT)
    return _end_to_end(parts, name, type_of_none), style


def _written_keys(column: Any, name: str) -> tuple[Any, Style]:
    is_flag = pa.types.is_boolean(column.type)
    return written_keys((column if is_flag else spelled(column, name)).cast(pa.string()))


def _end_to_end(parts: list[Any], name: str, type_of_none: Any) -> Any:
    types = {part.type for part in parts if part.null_count < len(part)} or {type_of_none}
    try:
        if len(types) > 1:
            parts = list(map(decoded, parts))
            schemas = [
                pa.schema({name: part.type}) for part in parts if part.null_count < len(part)
            ]
            types = set(pa.unify_schemas(schemas, promote_options="permissive").types)
        (common,) = types
        parts = [
            part.cast(common) if part.null_count < len(part) else pa.nulls(len(part), common)
            for part in parts
        ]
        return pa.chunked_array(parts, common).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise ValueError(
            f"Column {name!r} has several types in the rows to pair. Give it one: {error}"
        ) from None
