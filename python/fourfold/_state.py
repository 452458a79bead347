"""What all kinds of counts have in common: adding, groups, saving and reports."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from . import _core, _saved
from ._columns import Columns
from ._inference.gates import Compared, Verdict, check_are_classes, judge
from ._inference.intervals import Interval, Intervals, check_averaged, intervals
from ._inference.requirements import parse_requirement
from ._inference.statistics import check_confidence, check_settings, check_whole_number
from ._inputs import shapes
from ._inputs.adapters import is_dask, readable_twice
from ._inputs.key_values import Style, group_order, joined_style, key_of
from ._inputs.keys import key_column, named_columns
from ._inputs.sampling import Sample, sampling_of
from ._messages import Message, Option
from ._types import Data, GroupLines, Label, ReportFormat, Source, Table

if TYPE_CHECKING:
    from ._reports.gather import Gathering

type Beside = tuple[Data, list[str], list[Data]]
"""The weights, and the names and the data of the keys."""
type Count = Callable[[Any, dict[str, Data], tuple[int, ...] | None, Beside], None]
"""Adds a batch to some native counts, given its columns and the shape that they had."""


class State:
    """Counts that rows can be added to, from any thread."""

    _counts: Any
    _options: dict[str, Any]
    """The constructor's keywords, as built-in values. States add only if theirs are equal."""
    _styles: dict[str, Style] = {}  # noqa: RUF012 (it is replaced, and never changed)
    """For each key column that has one."""

    _class_axis = -1
    """Where `update` finds the classes of scores. It is no option, since it changes no count."""

    _indexed: tuple[int, Any] = (0, None)
    """The `groups` that were last asked for, after the version of the counts that they are of."""

    KIND: ClassVar[str]
    _KEYS: ClassVar[str] = "by"
    """The argument that has the key columns."""

    def _with(self, counts: Any, **options: Any) -> Self:
        state = object.__new__(type(self))
        state._counts, state._options = counts, self._options | options
        state._styles, state._class_axis = self._styles, self._class_axis
        return state

    def _blank(self) -> Self:
        blank = self._with(self._counts.blank())
        blank._styles = {}
        return blank

    def _add(self, other: Self) -> None:
        """Adds in place. Text keys that meet dates or decimals are read as those."""
        if other._styles == self._styles:
            self._counts.add(other._counts)
            self._respell(other._styles)
            return
        own, theirs, other = self._styles, other._styles, other.__copy__()
        other._styles = styles = self._styles_with(theirs)
        other._respell(theirs)
        if not self._is_spelled(styles):
            self._respelled_keys(styles)  # What it refuses, it has to before anything is added.
        self._counts.add(other._counts)
        # Before the keys are respelled, so that a thread whose keys come too late sees it.
        self._styles = self._styles_with(styles)
        is_alone = self._counts.extent()[:2] == other._counts.extent()[:2]
        self._respell(styles if is_alone else own)

    def _add_renamed(self, other: Self, labels: list[Any]) -> None:
        """Adds `other`, with a new label for each of the `found_labels` of its counts."""
        part = self._blank()
        part._counts.add_renamed(other._counts, labels)
        part._styles = other._styles
        self._add(part)

    def _styles_with(self, others: dict[str, Style]) -> dict[str, Style]:
        own = self._styles
        return own | {name: joined_style(own.get(name), it, name) for name, it in others.items()}

    def _is_spelled(self, styles: dict[str, Style]) -> bool:
        return not self._key_names or _spellings(styles) == _spellings(self._styles)

    def _respelled_keys(self, styles: dict[str, Style]) -> tuple[int, list[list[Any]]]:
        columns, version = self._counts.keys()
        return version, [
            [key_of(key, styles.get(name)) if isinstance(key, str) else key for key in column]
            for name, column in zip(self._key_names, columns, strict=True)
        ]

    def _respell(self, earlier: dict[str, Style]) -> None:
        """For keys that came under `earlier` styles, which any thread may have changed since."""
        is_done = earlier == self._styles or self._is_spelled(earlier)
        while not is_done:  # Until no other thread has added keys in between.
            is_done = self._counts.rename_keys(*self._respelled_keys(self._styles))

    def _count(
        self, columns: dict[str, Data], by: Data, count: Count, *, flat: bool = True
    ) -> None:
        """`columns` has the truth first, and "sample_weight" and "cluster" among the others."""
        by = self._key_columns(by)
        if columns["sample_weight"] is not None or columns["cluster"] is not None:
            columns, by = ({k: readable_twice(v) for k, v in own.items()} for own in (columns, by))
        keyed = {name: key_column(data) for name, data in by.items()}
        styles: dict[str, Style]
        styles = {name: own.style for name, own in keyed.items() if own.style is not None}
        given = columns | {f"{self._KEYS}[{name!r}]": own.data for name, own in keyed.items()}
        if columns["cluster"] is not None:
            given["cluster"] = key_column(columns["cluster"]).data
        data, shape = shapes.flatten(given) if flat else (list(given.values()), None)
        batch, options = dict(zip(columns, data, strict=False)), self._options
        weights, names, keys = batch["sample_weight"], list(keyed), data[len(columns) :]
        sample = Sample(weights, batch["cluster"], options["weight_kind"], options["missing"])
        sampling, second = sampling_of(sample, shape)
        part = self if styles == self._styles else self._blank()
        if sampling == "rows":
            count(part._counts, batch, shape, (weights, names, keys))
        else:
            counts, more = self._counts.blank(), second and self._counts.blank()
            count(counts, batch, shape, (weights, names, keys))
            if second:
                count(more, batch, shape, (second.weights, names, keys + second.keys))
            part._counts.add_sampled(counts, sampling, more)
        if part is self:
            self._respell(styles)
        else:
            part._styles = styles if part._key_names else {}
            self._add(part)

    def _derived[S: State](self, target: S) -> S:
        """For counts that were worked out from these, and so have their keys."""
        target._styles = self._styles
        return target

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of every result: `classes`, or else all that occur, sorted."""
        return list(self._counts.labels())

    @property
    def rows(self) -> int:
        """How many rows were counted, whatever their weights."""
        return int(self._counts.extent()[0])

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` left out."""
        return int(self._counts.extent()[1])

    @property
    def weighted(self) -> bool:
        """Whether any row came with a weight."""
        return bool(self._counts.extent()[2])

    @property
    def by(self) -> tuple[str, ...]:
        """The names of the key columns."""
        return self._key_names

    @property
    def _key_names(self) -> tuple[str, ...]:
        return tuple(self._counts.key_names() or ())

    @property
    def groups(self) -> Groups[Self]:
        """Each group's own counts, by its key: a tuple, or the bare value for one key column."""
        rows, _, _, version = self._counts.extent()
        if rows and not self.by:
            raise ValueError("These counts have no groups. Pass by= when counting.")
        indexed, groups = self._indexed
        if groups is None or indexed != version:
            self._indexed = version, (groups := Groups(self._for_groups()))
        return cast("Groups[Self]", groups)

    def _for_groups(self) -> Self:
        return self._with(self._counts.copy_for_groups())

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        for name, own in self._options.items():
            if own != (theirs := other._options[name]):
                raise ValueError(
                    Message.of(
                        t"These counts cannot be added: {Option(name)} is {own!r:.200} in one and "
                        t"{theirs!r:.200} in the other."
                    )
                )
        total = self.__copy__()
        total._add(other)
        return total

    def __radd__(self, other: int) -> Self:
        """Lets `sum` start from its usual zero."""
        return self.__copy__() if isinstance(other, int) and other == 0 else NotImplemented

    def __copy__(self) -> Self:
        return self._with(self._counts.copy())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return _saved.are_equal(*(_saved.without_sampling(own._save()) for own in (self, other)))

    def _save(self) -> dict[str, Any]:
        saved = self._counts.save()
        saved["key_styles"] = [self._styles.get(name) for name in saved["by"] or ()]
        return _saved.document(self.KIND, self._options, saved)

    def _check_restored(self) -> None:
        """Refuses saved counts that the native module takes, and this kind cannot."""

    def to_json(self) -> str:
        """The counts and options as versioned JSON, which `from_json` restores exactly."""
        return _saved.to_json(self._save())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Counts that `to_json` saved, with this or any earlier version of fourfold."""
        state: Self = _saved.restore(cls, _saved.from_json(text))
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        layout = None if self._class_axis == -1 else {"_class_axis": self._class_axis}
        return _saved.restore, (type(self), self._save()), layout

    def report(
        self,
        format: ReportFormat = "text",
        *,
        metrics: Iterable[str] | None = None,
        labels: Data = None,
        sort: str | None = None,
        limit: int | None = None,
        digits: int = 4,
        title: str | None = None,
        source: Source | None = None,
        names: Data = None,
        gates: Verdict | Iterable[str] = (),
    ) -> str:
        """The headline figures with their intervals, and the tables of classes and groups.

        Args:
            format: "text", "markdown", "json", "csv" or "html".
            metrics: The figures of the headline and of the groups, in place of the usual ones.
            labels: The classes to list and to average over, if not all.
            sort: The column to order the classes and groups by, such as "f1" or "support". A
                metric puts the worst first, and a count the largest.
            limit: The most classes, and the most groups, to list.
            digits: The decimals to show. JSON and CSV are never rounded.
            title: The heading.
            source: Where the rows came from. A URL is shown without its login and query.
            names: What people see in place of the labels: a dict from label to name, or a list in
                the order of numbered or given classes. JSON and CSV keep the labels.
            gates: Such as "f1_macro>=0.9", or what `check` returned. A failure does not raise.
        """
        from ._reports import render

        fixed = self.__copy__()
        if not isinstance(gates, Verdict):
            texts = [gates] if isinstance(gates, str) else list(gates)
            gates = fixed.check(*texts, labels=labels) if texts else Verdict(())
        shown: dict[str, Any] = {"metrics": metrics, "labels": labels, "sort": sort, "limit": limit}
        shown |= {"digits": digits, "title": title, "source": source, "names": names}
        return render(fixed._reported(), format, **shown, gates=gates.gates)

    def check(
        self, *gates: str, each: Iterable[str] = (), min_rows: int = 0, labels: Data = None
    ) -> Verdict:
        """Whether gates such as "f1_macro>=0.9" or "recall[fraud].low>=0.8" hold.

        A figure that is undefined fails its gate, and so does the end of an interval where there is
        none.

        Args:
            gates: For all rows together.
            each: For every group.
            min_rows: Smaller groups are skipped.
            labels: The classes that averages are taken over, if not all.
        """
        each = [each] if isinstance(each, str) else each
        overall, in_groups = (list(map(parse_requirement, texts)) for texts in (gates, each))
        check_whole_number("min_rows", min_rows)
        if not overall and not in_groups:
            raise ValueError('There is nothing to check. Pass a gate such as "accuracy>=0.9".')
        if in_groups and self.rows and not self.by:
            raise ValueError("each needs groups. Pass by= when counting.")
        check_are_classes(labels, self._counts.labels())
        return Verdict(judge([self.__copy__()], overall, in_groups, min_rows, labels))

    def _answers(self, metric: _core.Metric) -> bool:
        raise NotImplementedError

    def _reported(self) -> list[Any]:
        """The counts that its report is on, with the leading ones first."""
        return [self]

    def _describe(self, report: Gathering) -> None:
        """Adds what these counts have to say to a report."""
        raise NotImplementedError

    def _summary(self) -> tuple[str, str]:
        """A few words on the classes, and the metric that sums up the counts."""
        raise NotImplementedError

    def __repr__(self) -> str:
        from ._reports import summary_line

        return summary_line(self)

    def _repr_html_(self) -> str:
        from ._reports import notebook_table

        return notebook_table(self)

    def _update_on_dask(self, columns: dict[str, Data], by: Data, **options: Any) -> bool:
        """Counts the rows where they lie, if any argument is a Dask collection."""
        if "dask" not in sys.modules:
            return False
        keys = self._key_columns(by)
        columns = {name: data for name, data in columns.items() if data is not None}
        given = [*columns.values(), *keys.values()]
        if not any(map(is_dask, given)):
            return False
        from ._scanning.dask_collections import count_collections

        self._add(count_collections(self._blank(), columns, keys, options))
        return True

    def _update_from(self, columns: dict[str, Data], by: Data, **options: Any) -> None:
        """Counts a part of the columns that `_update_on_dask` was given."""
        cast("Any", self).update(**columns, by=by, **options)

    def _key_columns(self, by: Data) -> dict[str, Data]:
        return {} if by is None else named_columns(by, self._counts.key_names())

    def _group_order(self, keys: list[list[Any]]) -> list[int] | None:
        return group_order(keys, [self._styles.get(name) for name in self.by])

    def _lines(
        self, metrics: tuple[str, ...], labels: Data, zero_division: Any, *, by_group: bool
    ) -> GroupLines:
        """With `zero_division=None`, an undefined figure is NaN and raises no warning."""
        return self._figures(metrics, labels, zero_division, None, by_group=by_group)[0]

    def _intervals(
        self, metrics: tuple[str, ...], labels: Data, confidence: float, *, by_group: bool
    ) -> list[Intervals]:
        check_confidence(confidence)
        return self._figures(metrics, labels, None, confidence, by_group=by_group)[1]

    def _figures(
        self,
        metrics: tuple[str, ...],
        labels: Data,
        zero_division: Any,
        confidence: float | None,
        *,
        by_group: bool,
    ) -> tuple[GroupLines, list[Intervals]]:
        """With a `confidence`, also the intervals around those figures."""
        counts = self._counts if confidence is None else self._counts.copy()
        asked, found = (self._options["pos_label"], labels, zero_division), []
        lines = GroupLines(*counts.table(metrics, asked, by_group))
        if self._options["weight_kind"] != "frequency":
            lines = lines._replace(cases=lines.rows)
        if confidence is not None:
            variations = counts.variations(metrics, asked, by_group)
            each = zip(metrics, lines.figures, variations, strict=True)
            found = [intervals(*own, confidence) for own in each]
        if not by_group or (order := self._group_order(lines.keys)) is None:
            return lines, found
        keys = [[column[place] for place in order] for column in lines.keys]
        rows, dropped, classes, true_classes, cases = (np.take(own, order) for own in lines[1:6])
        figures = [column[order] for column in lines.figures]
        lines = GroupLines(keys, rows, dropped, classes, true_classes, cases, figures)
        return lines, [own.pick(order) for own in found]

    def _interval(
        self, metric: str, labels: Data, confidence: float, resamples: int, seed: int | None
    ) -> Interval:
        check_settings(confidence, resamples, seed)
        check_averaged(labels, metric)
        return self._intervals((metric,), labels, confidence, by_group=False)[0].single(metric)

    def _for_named_class(self, text: str) -> Self | None:
        """For a class as a gate writes it. None if there is no such class."""
        from ._scanning.label_types import spelled_like

        [label] = spelled_like([text], labels := self.labels, None) or [None]
        return self._for_class(label) if label in labels else None

    def _against_baseline(self) -> Compared | None:
        return None

    def _for_class(self, pos_label: Label | None) -> Self:
        return self if pos_label is None else self._with(self._counts, pos_label=pos_label)

    def _table(
        self, metrics: tuple[str, ...], labels: Data, zero_division: Any, confidence: float | None
    ) -> Table:
        """With a `confidence`, each metric is followed by the ends of its interval."""
        check_averaged(labels, *metrics)
        fixed = self.__copy__()
        if confidence is not None:
            check_confidence(confidence)
        if confidence is None or zero_division in ("warn", None):
            lines, found = fixed._figures(metrics, labels, zero_division, confidence, by_group=True)
        else:  # A value that stands in for an undefined one must not move an interval.
            lines = fixed._lines(metrics, labels, zero_division, by_group=True)
            found = fixed._intervals(metrics, labels, confidence, by_group=True)
        figures = {"rows": lines.rows, "classes": lines.classes}
        for at, metric in enumerate(metrics):
            figures[metric] = lines.figures[at]
            if found:
                figures |= {f"{metric}_low": found[at].lows, f"{metric}_high": found[at].highs}
        return self._with_keys(lines.keys, figures)

    def _with_keys(self, keys: list[list[Any]], figures: Table) -> Table:
        if taken := set(self.by) & set(figures):
            raise ValueError(f"The table has its own column {taken.pop()!r}. Rename that key.")
        return Columns(dict(zip(self.by, keys, strict=False)) | figures)


def _spellings(styles: dict[str, Style]) -> dict[str, Style]:
    return {name: style for name, style in styles.items() if isinstance(style, str)}


class Groups[AnyState: "State"](Mapping[Any, AnyState]):
    """The groups as they were when this was made, in the order of their keys."""

    def __init__(self, whole: AnyState) -> None:
        columns: list[list[Any]] = whole._counts.keys()[0]
        keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        self._whole = whole
        order = whole._group_order(columns) or range(len(keys))
        self._places = {keys[place]: place for place in order}

    def _key(self, value: Any) -> Any:
        """So that a group is found by the date, decimal or bin itself, too."""
        styles = [self._whole._styles.get(name) for name in self._whole.by]
        if isinstance(value, tuple) and len(value) == len(styles) > 1:
            return tuple(map(key_of, value, styles, strict=True))
        return key_of(value, *styles[:1])

    def __getitem__(self, key: Any) -> AnyState:
        group = self._whole._with(self._whole._counts.part(self._places[self._key(key)]))
        group._styles = {}
        return group

    def __contains__(self, key: object) -> bool:
        return self._key(key) in self._places

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<{len(self):,} groups by {', '.join(map(repr, self._whole.by))}>"
