"""Ids as values: equal ones get one form, whichever file or type they came in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._inputs.key_values import key_of, spells_a_time
from ..arrow_columns import is_text, recoded

TEXT = pa.large_string()

# What `value_of` takes for a whole number, but of any size.
_WHOLE = r"^(?:\+|(-))?(0|[1-9][0-9]*)(?:\.0+)?$"
_SCIENTIFIC = r"^[-+]?[0-9](\.[0-9]{1,30})?[eE]\+[0-9]{2}$"
_FLAG_OR_TIME = r"^((?i:true|false)$|\d{4}-\d\d-\d\d($|[T ]\d\d)|\d\d:\d\d:\d\d)"
_INSTANT = r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?"
_UTC = r"(?:Z|\+00:00)"
# Tied to the start as a whole, so that most ids are cleared by their first letters.
_ANY_OF_THESE = rf"^(\+|-0$|-?\d+\.0+$|{_SCIENTIFIC}|{_FLAG_OR_TIME})"
_SIGNIFICANT_BITS = {16: 11, 32: 24, 64: 53}


def decoded(column: Any) -> Any:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def kind_of(data_type: Any, name: str) -> str:
    """Ids of two kinds are never equal, unless they come from a text file, which has no kinds."""
    if pa.types.is_dictionary(data_type):
        return kind_of(data_type.value_type, name)
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    if any(test(data_type) for test in tests):
        return "numbers"
    if pa.types.is_temporal(data_type) or _is_period(data_type):
        return "times"
    if is_text(data_type) or pa.types.is_fixed_size_binary(data_type) or data_type == pa.uuid():
        return "text"
    raise ValueError(
        f"Column {name!r} has the Arrow type {data_type}, which cannot pair rows. "
        "An id is a number, a text or a time."
    )


def _is_period(data_type: Any) -> bool:
    return getattr(data_type, "extension_name", None) == "pandas.period"


def check_one_kind(types: Sequence[Any], name: str) -> None:
    kinds = sorted({kind_of(own, name) for own in types if not pa.types.is_null(own)})
    if len(kinds) > 1:
        raise ValueError(
            f"Column {name!r} holds {kinds[0]} in some rows and {kinds[1]} in others, and those "
            "are never equal. Give it one type in the predictions and the truth."
        )


def from_text(column: Any) -> Any:
    """Int64 where that is quickly seen to do. Otherwise text, with one spelling of each value."""
    if (whole := _plain_integers(column)) is not None:
        return whole
    column = pc.utf8_trim_whitespace(column.cast(TEXT))
    if not pc.any(pc.match_substring_regex(column, _ANY_OF_THESE)).as_py():
        return column
    column = pc.replace_substring_regex(column, _WHOLE, r"\1\2")
    column = pc.if_else(pc.equal(column, "-0"), pa.scalar("0", TEXT), column)
    for pattern, respell in (_SCIENTIFIC, _without_exponent), (_FLAG_OR_TIME, _flags_and_times):
        is_found = pc.match_substring_regex(column, pattern).fill_null(False)
        if is_found.true_count:
            column = pc.replace_with_mask(column, is_found, respell(column.filter(is_found)))
    whole = _plain_integers(column)
    return column if whole is None else whole


def _plain_integers(column: Any) -> Any:
    """Arrow's cast alone would also read 007 and 0x7."""
    if not pc.all(pc.ascii_is_decimal(column)).as_py():
        return None
    if pc.any(pc.match_substring_regex(column.filter(pc.starts_with(column, "0")), "..")).as_py():
        return None
    try:
        return column.cast(pa.int64())
    except pa.ArrowInvalid:  # Too large.
        return None


def _without_exponent(texts: Any) -> Any:
    """R writes the id 100000 as 1e+05."""
    values = texts.cast(pa.float64()).to_numpy()
    is_exact = (values == np.floor(values)) & (np.abs(values) < 2**53)
    wholes = pa.array(np.where(is_exact, values, 0).astype(np.int64))
    return pc.if_else(is_exact, wholes.cast(TEXT), texts)


def _flags_and_times(texts: Any) -> Any:
    """Times get the spelling of keys. Patterns give it to the usual ones, as each may differ."""

    def respelled(text: str) -> str:
        flags = {"true": "1", "false": "0"}
        return key_of(text, "time") if spells_a_time(text) else flags.get(text.lower(), text)

    is_rare = pc.invert(pc.match_substring_regex(texts, f"^{_INSTANT}{_UTC}?$")).fill_null(False)
    rare = decoded(recoded(texts.filter(is_rare), respelled)).cast(TEXT)
    coded = texts.dictionary_encode()
    usual = pc.replace_substring_regex(coded.dictionary, f"^{_INSTANT}{_UTC}$", r"\1 \2\3+00:00")
    usual = pc.replace_substring_regex(usual, f"^{_INSTANT}$", r"\1 \2\3")
    usual = pc.replace_substring_regex(usual, " 00:00:00$", "")
    return pc.replace_with_mask(usual.take(coded.indices), is_rare, rare)


def spelled(column: Any, name: str) -> Any:
    """A typed column as int64 or as text, in the spelling that `from_text` gives."""
    column = decoded(column)
    data_type = column.type
    if pa.types.is_null(data_type):
        return column.cast(pa.int64())
    kind = kind_of(data_type, name)
    if data_type == pa.uuid():
        return _uuids(column)
    if kind == "text":
        return column.cast(pa.large_binary()).view(TEXT)
    if kind == "times":
        return _times(column)
    if pa.types.is_floating(data_type):
        return _floats(column, name)
    if pa.types.is_decimal(data_type):
        return from_text(pc.replace_substring_regex(column.cast(TEXT), r"(\.\d+?)0+$", r"\1"))
    return from_text(column.cast(TEXT)) if data_type == pa.uint64() else column.cast(pa.int64())


def _floats(column: Any, name: str) -> Any:
    values = column.to_numpy(zero_copy_only=False)
    bits, is_missing = _SIGNIFICANT_BITS[column.type.bit_width], np.isnan(values)
    if (is_vague := np.abs(values) >= 2.0**bits).any():
        raise ValueError(
            f"Column {name!r} has {values[is_vague.argmax()]}, and a float of that size may be a "
            "rounded id. Store ids as whole numbers or as text."
        )
    wholes = pa.array(np.where(is_missing, 0, values).astype(np.int64), mask=is_missing)
    is_whole = is_missing | (values == np.floor(values))
    return wholes if is_whole.all() else pc.if_else(is_whole, wholes.cast(TEXT), column.cast(TEXT))


def _times(column: Any) -> Any:
    if _is_period(column.type):
        periods = column.type.to_pandas_dtype().__from_arrow__(column)
        return pa.array(np.asarray(periods.astype(str), object), TEXT, mask=periods.isna())
    if pa.types.is_duration(column.type):
        return decoded(recoded(column, key_of)).cast(TEXT)
    if getattr(column.type, "tz", None):
        column = column.cast(pa.timestamp(column.type.unit, "UTC"))
    return _flags_and_times(column.cast(TEXT))


def _uuids(column: Any) -> Any:
    filled = column.storage.fill_null(bytes(16))
    data = filled.buffers()[1][16 * filled.offset : 16 * (filled.offset + len(filled))]
    digits = np.frombuffer(data.to_pybytes().hex().encode(), np.uint8).reshape(-1, 32)
    texts = np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1).view("S36").ravel()
    return pa.array(texts, mask=np.asarray(column.is_null())).cast(TEXT)


def in_one_form(typed: Sequence[Any], written: Sequence[bool], name: str) -> Any:
    """All these stretches of an id column, end to end, as int64 or as bytes.

    Those that were `written` in a text file have been through `from_text`.
    """
    types = {column.type for column in typed}
    if any(written):
        parts = [
            own if is_written else as_if_written(own, name)
            for own, is_written in zip(typed, written, strict=True)
        ]
    else:
        check_one_kind(list(types), name)
        is_one_time = len(types) == 1 and pa.types.is_timestamp(*types)
        parts = [own.cast(pa.int64()) if is_one_time else by_value(own, name) for own in typed]
    if any(own.type != pa.int64() for own in parts):
        parts = [own.cast(TEXT).view(pa.large_binary()) for own in parts]
    return pa.concat_arrays(parts or [pa.array([], pa.int64())])


def by_value(column: Any, name: str) -> Any:
    """Among typed columns, a narrow float is the value that it holds, not the one that it shows."""
    column = decoded(column)
    plain = spelled(column, name)
    is_fraction = pa.types.is_floating(column.type) and plain.type == TEXT
    return spelled(column.cast(pa.float64()), name) if is_fraction else plain


def as_if_written(column: Any, name: str) -> Any:
    """Beside a text file, `7.0` is `7` in a typed column of text too."""
    plain = spelled(column, name)
    if plain.type != TEXT or kind_of(column.type, name) != "text":
        return plain
    try:
        plain.validate(full=True)
    except pa.ArrowInvalid:
        raise ValueError(
            f"Column {name!r} holds bytes that are no text, so it cannot pair with a text file."
        ) from None
    return from_text(plain)
