"""Compares two columns of predictions in one pass over their source."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from .. import _core
from .._inference.gates import check_are_classes
from .._inference.joint import NO_ANSWER, Joint, count_joint, joined
from .._inference.label_comparisons import compare_counted
from .._inference.paired_test import Comparison, Settings
from .._inference.score_comparisons import compare_scores
from .._inputs.sampling import Buckets, Sample
from .._messages import Argument, Message
from .._sources.arrow_columns import as_number, in_one_piece, recoded
from .._sources.batch import Batch
from .._sources.request import Request
from .._types import Data
from .label_types import TypedLabels, one_spelling, spelled_like, typed_labels, with_one_spelling
from .slips import Answers, Sides, check_labels, check_no_twin_of_positive, check_weights
from .stored_labels import check_tidy, with_plain_labels

_NO_ROWS = "There are no rows to compare the models on."


@dataclass
class _Comparing(ABC):
    request: Request
    options: dict[str, Any]
    settings: Settings
    has_text: bool = False

    @abstractmethod
    def _count(self, batch: Batch) -> None: ...

    def blank(self) -> Self:
        return type(self)(self.request, self.options, self.settings)

    def count(self, batch: Batch) -> None:
        check_weights(batch, self.request)
        self.has_text |= batch.is_from_text
        if not batch.is_from_text:
            batch = with_plain_labels(batch, self.options, self.request)
        if len(batch.labels["y_true"]):
            with batch.explaining(self.request):
                self._count(batch)

    def _sample(self, sample_weight: Data, cluster: Data) -> Sample:
        return Sample(sample_weight, cluster, self.options["weight_kind"], self.options["missing"])

    def _sample_of(self, batch: Batch) -> Sample:
        beside = batch.beside(self.request)
        return self._sample(beside["sample_weight"], beside["cluster"])

    def _answers(self, argument: str) -> Answers:
        return ()

    def _typed_labels(self, sides: Sides) -> TypedLabels:
        found = set[Any]().union(*sides.values())
        if self.has_text:
            written = {argument: set(map(str, side)) for argument, side in sides.items()}
            options, names = typed_labels(written, self.options, self.request, self._answers)
            typed = {label: names[str(label)] for label in found}
        elif len({isinstance(label, str) for label in found}) > 1:
            raise ValueError("Some files have numbers for labels, and others have text.")
        else:
            options, typed = self.options, {label: label for label in found}
        if options.get("classes") is None:
            sides = {argument: set(map(typed.get, side)) for argument, side in sides.items()}
            check_tidy(sides, options, self.request)
            check_labels(sides, self.request)
        return options, typed


@dataclass
class LabelComparison(_Comparing):
    parts: list[Joint] = field(default_factory=list)

    def _count(self, batch: Batch) -> None:
        columns = batch.labels
        classes, ignore, unknown = (self.options[name] for name in ("classes", "ignore", "unknown"))
        if batch.is_from_text:  # The classes apply once the labels have their type.
            columns = with_one_spelling(columns, ignore)
            classes, ignore, unknown = None, one_spelling(ignore), "raise"
        rules = classes, ignore, unknown
        self._keep([count_joint(list(columns.values()), self._sample_of(batch), rules)])

    def _keep(self, parts: list[Joint]) -> None:
        self.parts += parts
        # Only once the cells have doubled, so that joining costs no more than counting did.
        if self.parts and sum(len(own.cells) for own in self.parts) > 2 * len(self.parts[0].cells):
            self.parts = [joined(self.parts)]

    def _answers(self, argument: str) -> Answers:
        place = list(self.request.labels).index(argument)
        for labels, cells, units, _, _ in self.parts:
            amounts = np.bincount(cells[:, place] - NO_ANSWER, units.weights).tolist()
            yield from zip(map(str, [None, *labels]), amounts, strict=False)

    def add(self, other: Self) -> None:
        self.has_text |= other.has_text
        self._keep(other.parts)

    def result(self) -> Comparison:
        if not any(part.rows for part in self.parts):
            raise ValueError(_NO_ROWS)
        joint = joined(self.parts)
        sides = [
            {joint.labels[at] for at in np.unique(own) if at != NO_ANSWER} for own in joint.cells.T
        ]
        options, typed = self._typed_labels(dict(zip(self.request.labels, sides, strict=True)))
        joint = joint.renamed(typed.get)
        listed = spelled_like(self.settings.labels, joint.labels, self.request.case)
        check_are_classes(listed, options["classes"] or joint.labels)
        settings = self.settings._replace(labels=listed)
        return compare_counted(joint, options["pos_label"], settings)


@dataclass
class ScoreComparison(_Comparing):
    """Keeps the columns, because a paired test of scores needs each row's two ranks."""

    parts: list[list[Any]] = field(default_factory=list)

    def _count(self, batch: Batch) -> None:
        for name, column in (batch.labels | batch.numbers).items():
            if pa.types.is_nested(column.type):
                cause = t"{Argument(name)} has the Arrow type {column.type}, not plain values."
                raise ValueError(Message.of(cause))
        # These refuse a bad value while its file and row are still known.
        truth, missing = as_number(batch.labels["y_true"]), self.options["missing"]
        _core.count_together([truth] * 3, missing, (None, None, "raise"), None, None)
        sample, models = self._sample_of(batch), {name: batch.numbers[name] for name in "ab"}
        for name, own in models.items():
            _core.scored_rows(np.ones(len(truth), bool), own, sample.weights, name, (1,), missing)
        self.parts.append([truth, *models.values(), sample.weights, sample.buckets()])

    def add(self, other: Self) -> None:
        self.has_text |= other.has_text
        self.parts += other.parts

    def result(self) -> Comparison:
        if not self.parts:
            raise ValueError(_NO_ROWS)
        truths, *others = zip(*self.parts, strict=True)
        distinct = [in_one_piece(part).unique().drop_null() for part in truths]
        labels = {label for part in distinct for label in part.to_pylist() if label == label}
        options, typed = self._typed_labels({"y_true": labels})
        check_no_twin_of_positive(set(typed.values()), options["pos_label"])
        # In one Arrow type, whichever the files had.
        data_type = pa.array(sorted(set(typed.values())) or [0]).type
        truth = pa.chunked_array([recoded(part, typed.get, data_type) for part in truths])
        a, b, weights, buckets = (
            None if column[0] is None else np.concatenate(list(map(np.asarray, column)))
            for column in others
        )
        sample = self._sample(weights, None if buckets is None else Buckets(buckets))
        return compare_scores((truth, a, b), sample, options["pos_label"], self.settings)
