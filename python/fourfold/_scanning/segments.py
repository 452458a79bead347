"""How features are read in a scan: which of them are numbers to cut, and what their values are."""

from typing import Any, Self

import numpy as np

from .._inputs.adapters import is_instance
from .._inputs.features import FEW_VALUES, FIRST_ROWS, Edges, edges_of, feature_column, numbers_in
from .._inputs.keys import KeyColumn
from .._sources.batch import Batch
from .._sources.labels import value_of
from .._sources.request import Request, feature_argument
from .._sources.sources import Sources
from .._types import Array, Data
from .kinds import ConfusionAccumulator, answers_in
from .slips import NULL_WORDS, Answers, Sides

# With a leading zero it is a code, such as a postcode.
_NUMBER = r"^[-+]?((0|[1-9][0-9]*)([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?$"
_INFINITIES = frozenset(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity"))


def settle_ranges(blank: Any, sources: Sources, no_headings: frozenset[str] | None) -> Any:
    """The blank with the edges of every feature, so that all threads and workers cut alike.

    `sources` then reads those with edges as numbers.
    """
    features, known = sources.request.features, blank._options["bins"]
    blank._check_features(features)
    if sources.is_one_batch:
        return blank
    surveys = {name: _Survey(name) for name in features if name not in known}
    for name, batch, rows in sources.first_rows_of(surveys, FIRST_ROWS, no_headings):
        with batch.explaining(sources.request):
            surveys[name].add(batch.keys[name], rows, _is_written(batch, name))
    # Only the readers of text know its decimal mark, so written numbers are read once more.
    surveys |= (again := {name: _Survey(name) for name, it in surveys.items() if it.spells_numbers})
    sources.read_as_numbers(again)
    for name, batch, rows in sources.first_rows_of(again, FIRST_ROWS, no_headings):
        with batch.explaining(sources.request):
            surveys[name].add(_feature(batch, name), rows, is_written=False)
    bins = {name: known[name] if name in known else surveys[name].edges() for name in features}
    sources.read_as_numbers(name for name in features if bins[name] is not None)
    return blank._blank_for(features, bins)


def _is_written(batch: Batch, name: str) -> bool:
    """Whether a key is from a text file, or the name of a folder, and so has no type."""
    return batch.is_from_text or isinstance(batch.keys[name], KeyColumn)


def _feature(batch: Batch, name: str) -> Data:
    if (column := batch.numbers.get(feature_argument(name))) is None:
        return batch.keys[name]
    # As one from the name of a folder is.
    is_coded = is_instance(column, "pyarrow", "DictionaryArray")
    if not is_coded:
        return column
    try:
        return column.dictionary.cast("float64").take(column.indices)
    except ValueError:
        return column  # Counting refuses it, by its name.


class _Survey:
    """What the first rows of a feature hold."""

    def __init__(self, name: str) -> None:
        self.name, self.has_others = name, False
        self.numbers: list[Array] = []
        self.spellings = set[str]()
        """Of the numbers in text, or enough of them to be many."""

    def add(self, column: Data, rows: int, is_written: bool) -> None:
        if self.has_others:
            return
        keyed = feature_column(self.name, column)
        if is_written and not keyed.style and _is_text(keyed.data):
            self._add_text(keyed.data[:rows].unique().cast("string").drop_null())
        elif (numbers := numbers_in(self.name, keyed, rows)) is not None:
            self.numbers.append(numbers)
        else:
            self.has_others = not _is_blank(keyed.data)

    def _add_text(self, entries: Any) -> None:
        import pyarrow.compute as pc

        are_numbers = pc.match_substring_regex(entries, _NUMBER)
        others = entries.filter(pc.invert(are_numbers))[:FEW_VALUES].to_pylist()
        words = {own.lower() for own in others}
        self.has_others = not words <= NULL_WORDS | _INFINITIES
        self.spellings.update(words & _INFINITIES)
        self.spellings.update(entries.filter(are_numbers)[: FEW_VALUES + 1].to_pylist())

    @property
    def spells_numbers(self) -> bool:
        """Whether its text is numbers that have to be cut."""
        if self.has_others or not self.spellings:
            return False
        numbers = {float(own.replace(",", ".")) for own in self.spellings}
        if len(self.spellings) <= FEW_VALUES and _are_versions(self.spellings):
            return False
        return edges_of(np.concatenate([[*numbers], *self.numbers])) is not None

    def edges(self) -> Edges:
        if self.has_others or not self.numbers:
            return None
        # One file's float32 and another's float64 were written as the same number.
        narrowest = min((own.dtype for own in self.numbers), key=lambda own: own.itemsize)
        with np.errstate(over="ignore"):
            return edges_of(np.concatenate(self.numbers, dtype=narrowest))


def _are_versions(spellings: set[str]) -> bool:
    """Such as 3.9 and 3.10. What pads numbers with zeros gives them all as many decimals."""
    decimals = {own.partition(".")[2] for own in spellings} - {""}
    lengths = {len(own) for own in decimals if own.isdecimal()}
    padded = (own for own in decimals if own.isdecimal() and own.endswith("0") and own != "0")
    return any(len(own) > min(lengths) for own in padded)


def _is_blank(column: Data) -> bool:
    """Such a column may have no type."""
    is_arrow = is_instance(column, "pyarrow", "Array", "ChunkedArray")
    return bool(column.null_count == len(column) if is_arrow else len(column) == 0)


def _is_text(column: Data) -> bool:
    from .._sources.arrow_columns import is_text

    return is_instance(column, "pyarrow", "Array", "ChunkedArray") and is_text(column.type)


class SegmentsAccumulator(ConfusionAccumulator):
    def __init__(self, blank: Any, request: Request) -> None:
        super().__init__(blank, request)
        self.written_features = set[str]()

    def _text_options(self) -> dict[str, Any]:
        return super()._text_options() | {name: self.options[name] for name in ("depth", "bins")}

    @property
    def _models(self) -> list[str]:
        return [own for own in ("baseline", "y_pred") if own in self.request.labels]

    def _update(self, state: Any, batch: Batch, labels: dict[str, Any]) -> None:
        names = self.request.features
        kept = (name for name in names if feature_argument(name) not in batch.numbers)
        self.written_features.update(name for name in kept if _is_written(batch, name))
        beside = {name: own for name, own in batch.beside(self.request).items() if name != "by"}
        with batch.explaining(self.request):
            features = {name: _feature(batch, name) for name in names}
            models = {own: labels[own] for own in self._models}
            state.update(labels["y_true"], **models, features=features, **beside)

    def _sides(self, state: Any) -> Sides:
        each = [state._confusion(at)._counts.sides() for at in range(len(self._models))]
        predicted = dict(zip(self._models, (set(own) for _, own in each), strict=True))
        return {"y_true": set(each[0][0])} | predicted

    def _answers(self, argument: str) -> Answers:
        place = ["y_true", *self._models].index(argument)
        return answers_in(self.written._confusion(max(place - 1, 0))._counts, min(place, 1))

    def add(self, other: Self) -> None:
        super().add(other)
        self.written_features |= other.written_features

    def result(self) -> Any:
        total = super().result()
        columns, version = total._counts.keys()
        each = zip(total._key_names, columns, strict=False)
        typed = [_typed(own) if name in self.written_features else own for name, own in each]
        if typed != columns:
            total._counts.rename_keys(version, typed)
            total._values = None
        return total


def _typed(keys: list[Any]) -> list[Any]:
    """As a typed file would hold them, if all are whole numbers or all are booleans."""
    values = {key: value_of(key) for key in set(keys)}
    kinds = {type(own) for own in values.values() if own is not None}
    return [values[key] for key in keys] if kinds in ({int}, {bool}) else keys
