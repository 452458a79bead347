"""The life cycle of `Segments`: what settles its ranges, and what holds it within its limits.

Its counts are those of `Paired`, with hidden keys: the number of a set of features, and then each
feature in the order of their names, which is null outside the set. The first set is empty.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._inference.segments.evidence import BUCKETS
from ._inference.segments.grid import Grid, feature_sets, single_values
from ._inputs.adapters import Adapted, adapt, is_dask, readable_twice
from ._inputs.dask_rows import first_values
from ._inputs.features import (
    FEW_VALUES,
    FIRST_ROWS,
    Edges,
    checked_bins,
    edges_of,
    feature_column,
    numbers_in,
)
from ._inputs.keys import KeyColumn, named_columns
from ._messages import Argument, Message, Option, Part
from ._sources.request import feature_argument, listed
from ._state import Beside, State
from ._types import Data

_SET = "(set)"
_MOST_DEPTH = 4
_GLANCE = 1024


class SegmentCounts(State):
    _counts: _core.PairedCounts
    _KEYS = "features"

    _values: list[frozenset[Any]] | None = None
    """Of each feature, once they were needed. They bound the segments without merging the parts."""

    def __init__(
        self,
        counts: _core.PairedCounts,
        options: dict[str, Any],
        depth: int,
        bins: Mapping[str, Iterable[float] | None] | None,
    ) -> None:
        if isinstance(depth, bool) or not (
            isinstance(depth, Integral) and 0 < depth <= _MOST_DEPTH
        ):
            cause = f"has to be from 1 to {_MOST_DEPTH}, not {depth!r:.60}."
            raise ArgumentError(Message.of(t"{Option('depth')} {cause}"))
        self._counts = counts
        self._options = options | {"depth": int(depth), "bins": checked_bins(bins)}

    @property
    def features(self) -> tuple[str, ...]:
        """Their names, once there are rows."""
        return tuple(self._options["bins"]) if self._key_names else ()

    @property
    def depth(self) -> int:
        """The most features that a segment crosses."""
        return int(self._options["depth"])

    @property
    def bins(self) -> dict[str, Edges]:
        """Each feature's edges, or None if it is not cut. Pass it on to count parts that add."""
        return {name: edges and list(edges) for name, edges in self._options["bins"].items()}

    @property
    def pos_label(self) -> Any:
        """The class that was named as the positive one, or None."""
        return self._options["pos_label"]

    @property
    def by(self) -> tuple[str, ...]:
        """Empty, since features take the place of groups."""
        return ()

    @property
    def groups(self) -> Any:
        raise AttributeError("Segments has no groups. Count them with Confusion and by=.")

    @property
    def rows(self) -> int:
        """How many rows were counted, whatever their weights."""
        return super().rows // self._sets

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` left out."""
        return super().dropped // self._sets

    @property
    def _sets(self) -> int:
        return len(feature_sets(len(self._key_names[1:]), self.depth))

    @property
    def _has_baseline(self) -> bool:
        return len(self._counts.models()[0]) > 1

    @property
    def _label_options(self) -> dict[str, Any]:
        return {name: own for name, own in self._options.items() if name not in ("depth", "bins")}

    def _of_all_rows(self) -> _core.PairedCounts:
        return self._counts.part(0) if self.rows or self.dropped else self._counts.blank()

    def _grid(self) -> Grid:
        are_ranges = [self._options["bins"][name] is not None for name in self._key_names[1:]]
        return Grid(self._counts.keys()[0], are_ranges, self.depth)

    def _check_restored(self) -> None:
        bins, names = self._options["bins"], self._key_names
        if names and names != (_SET, *sorted(bins)):
            raise ValueError("their features are not those of their bins")
        models, are_scores = self._counts.models()
        if are_scores or models not in ([], ["y_pred"], ["baseline", "y_pred"]):
            raise ValueError(f"their models are {models!r:.100}")
        if not len(rows := self._counts.group_rows()):
            return
        self._check_limits(self._found_values())
        grid = self._grid()
        totals = {rows[own[own >= 0]].sum() for own in grid.groups.values()}
        if len(totals) > 1 or totals.pop() * len(grid.groups) != rows.sum():
            raise ValueError("their segments are not of the same rows")
        for name, values in zip(names[1:], grid.values, strict=True):
            if bins[name] and not {*values} <= {*range(len(bins[name]) + 1), None}:
                raise ValueError(f"{name!r:.60} has a range that its bins lack")

    def _found_values(self) -> list[frozenset[Any]]:
        if self._values is None and self._key_names:
            self._values = list(map(frozenset, single_values(self._counts.keys()[0])))
        return self._values or []

    def _check_limits(self, values: list[frozenset[Any]]) -> None:
        bins = self._options["bins"]
        each = zip(sorted(bins), values, strict=True)
        extents = [(name, len(own), bins[name] is not None) for name, own in each]
        try:
            _core.check_crossings(extents, self.depth)
        except ValueError as error:
            raise _of_features(error) from None

    def _check_features(self, names: Iterable[str]) -> None:
        names, bins = list(names), self._options["bins"]
        if not names or _SET in names:
            raise ArgumentError(f"features has to name at least one column, and none {_SET!r}.")
        if self._key_names and set(names) != set(bins):
            cause = f"These counts have the features {listed(self.features)}"
            raise ValueError(
                f"{cause}, but the new ones {listed(names)}. Pass the same every time."
            )
        if strays := [name for name in bins if name not in names]:
            cause = f"names {listed(strays)}, but the features are {listed(names)}."
            raise ValueError(Message.of(t"{Option('bins')} {cause}"))
        _core.check_crossings([(name, 1, False) for name in names], self.depth)

    def _key_columns(self, by: Data) -> dict[str, Data]:
        return dict(sorted(by.items()))

    def _update_from(self, columns: dict[str, Data], by: Data, **_: Any) -> None:
        columns = columns | {name: columns.get(name) for name in ("sample_weight", "cluster")}
        if columns.get("baseline") is None:
            columns.pop("baseline", None)
        if isinstance(by, str | list | tuple):
            raise ArgumentError('features has to hold columns, as in features={"age": column}.')
        features = named_columns(by, None, "features")
        self._check_features(features)
        try:
            part = self._counted(columns, features)
            # Of two threads that bring the first rows, one settles the ranges.
            bins = part._key_names and vars(self).setdefault("_first_bins", part._options["bins"])
            if bins and bins != part._options["bins"]:
                part = self._blank_for(bins, bins)._counted(columns, features)
        except (ValueError, TypeError) as error:
            raise _of_features(error) from None
        self._add(part)

    def _blank_for(self, features: Iterable[str], edges: dict[str, Edges]) -> Self:
        """With the bins that it has or else these `edges`, for every feature."""
        bins = self._options["bins"] | edges
        blank = self._blank()
        blank._options["bins"] = {name: bins.get(name) for name in features}
        return blank

    def _counted(self, columns: dict[str, Data], features: dict[str, Data]) -> Self:
        """These rows alone, with ranges for the features that have yet to get them."""
        new = [name for name in features if name not in self._options["bins"]]
        if any(map(is_dask, [*columns.values(), *features.values()])):
            firsts = {it: feature_column(it, first_values(features[it], FIRST_ROWS)) for it in new}
            part = self._blank_for(features, _edges(firsts, new))
            bins = part._options["bins"]  # The workers get the features in another order.
            part._update_on_dask(columns, features)
            return part._with(part._counts, bins=bins)
        for given in columns, features:
            given.update({name: readable_twice(data) for name, data in given.items()})
        keyed = {name: feature_column(name, data) for name, data in features.items()}
        glances = {name: numbers_in(name, keyed[name], _GLANCE) for name in new}
        numeric = [name for name in new if glances[name] is not None]
        few = [name for name in numeric if edges_of(glances[name]) is None]
        edges = _edges(keyed, [name for name in numeric if name not in few])
        if few:  # To count those that seem to have few values is the quickest way to be sure.
            with suppress(ValueError):
                part = self._blank_for(features, edges)._filled(columns, keyed)
                values = zip(sorted(features), part._found_values(), strict=False)
                if all(len(own - {None}) <= FEW_VALUES for name, own in values if name in few):
                    return part
        return self._blank_for(features, edges | _edges(keyed, few))._filled(columns, keyed)

    def _filled(self, columns: dict[str, Data], features: dict[str, KeyColumn]) -> Self:
        self._count(columns, features, self._count_natively)
        return self

    def _count_natively(self, counts: Any, batch: dict[str, Data], _: Any, beside: Beside) -> None:
        weights, names, keys = beside
        edges = [self._options["bins"][name] for name in names]
        features = [
            data if own is None else Adapted(adapt(data, feature_argument(name), True))
            for name, data, own in zip(names, keys, edges, strict=False)
        ]
        buckets = [np.mod(own, BUCKETS) for own in keys[len(names) :]]
        models = [(name, batch[name]) for name in ("baseline", "y_pred") if name in batch]
        beside = weights, [_SET, *names], features + buckets
        counts.update_segments(batch["y_true"], models, beside, edges, self.depth)

    def _add(self, other: Self) -> None:
        if not other._key_names:
            return
        if self._key_names and self._has_baseline != other._has_baseline:
            raise ValueError(
                "Some of these rows have a baseline and others none. Pass it every time."
            )
        own, values = self._found_values(), other._found_values()
        if own:
            values = [one | more for one, more in zip(own, values, strict=True)]
            self._check_limits(values)
        else:
            self._options = self._options | {"bins": other._options["bins"]}
        super()._add(other)
        self._values = values

    def __copy__(self) -> Self:
        state = super().__copy__()
        state._values = self._values
        return state

    def __eq__(self, other: object) -> bool:
        """The order of the features does not matter."""
        if not isinstance(other, type(self)):
            return NotImplemented
        bins = self._options["bins"]
        return bins == other._options["bins"] and super().__eq__(
            other._with(other._counts, bins=bins)
        )

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        own, theirs = self._options["bins"], other._options["bins"]
        for one, more in (self, other), (other, self):
            if more._key_names:
                one._check_features(more.features)
        for name in own.keys() & theirs.keys():
            if own[name] != theirs[name]:
                cause = (
                    f"These counts cannot be added: {name!r} has the edges {own[name]!r:.200} in "
                    f"one and {theirs[name]!r:.200} in the other."
                )
                raise ValueError(Message.of(t"{cause} Count both with the same {Option('bins')}."))
        bins = own | theirs if self._key_names else theirs | own
        one, more = (state.__copy__() for state in (self, other))
        one._options, more._options = (it._options | {"bins": bins} for it in (one, more))
        return State.__add__(one, more)


def _edges(columns: dict[str, KeyColumn], names: list[str]) -> dict[str, Edges]:
    return {name: edges_of(numbers_in(name, columns[name])) for name in names}


def _of_features(error: Exception) -> Exception:
    def word(part: Part) -> Part:
        return replace(part, keys="features") if isinstance(part, Argument) else part

    return type(error)(Message.of(error).worded(word))
