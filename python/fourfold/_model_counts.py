"""The life cycle of `Paired`, and how each model's own counts come out of the joint ones."""

from collections.abc import Iterable
from typing import Any, Self

from . import _core, _saved
from ._confusion import Confusion
from ._curve import Curve
from ._errors import ArgumentError
from ._inference.gates import states_for
from ._inference.intervals import Intervals
from ._messages import Message, Option
from ._state import Beside, State
from ._types import (
    Data,
    GroupLines,
    Label,
)


class ModelCounts(State):
    _counts: _core.PairedCounts

    _candidate = -1
    """The place of the model that gates and reports are of."""
    _own_counts: tuple[int, dict[int, Any]] = (-1, {})
    """Those of each model that was asked for, after the version of the counts that they are of."""

    @property
    def _missing_scores(self) -> Any:
        return "drop" if self._options["missing"] == "drop" else "raise"

    def _check_positive(self) -> None:
        """Refuses a `pos_label` of scores that no row has. A batch of `update` may well lack it."""
        self._counts.labels()

    def _update_from(self, columns: dict[str, Data], by: Data, **options: Any) -> None:
        """`arguments` says which of the columns each model has, and `are_scores` what they hold."""
        arguments, are_scores = options["arguments"], options["are_scores"]
        own = self._options
        if are_scores and (
            own["classes"] is not None or "wrong" in (own["missing"], own["unknown"])
        ):
            wrong = t"{Option('unknown', 'wrong')} and {Option('missing', 'wrong')}"
            raise ArgumentError(
                Message.of(
                    t"{Option('classes')}, " + wrong + t" are for predicted labels, not for scores."
                )
            )
        columns = columns | {name: columns.get(name) for name in ("sample_weight", "cluster")}

        def count(counts: Any, batch: dict[str, Data], _: Any, beside: Beside) -> None:
            models = [(name, argument, batch[argument]) for name, argument in arguments.items()]
            counts.update(batch["y_true"], models, are_scores, beside)

        if not self._update_on_dask(columns, by, **options):
            self._count(columns, by, count)

    def _with(self, counts: Any, **options: Any) -> Self:
        state = super()._with(counts, **options)
        state._candidate = self._candidate
        if counts is self._counts:
            state._own_counts = self._own_counts
        return state

    def __copy__(self) -> Self:
        state = super().__copy__()
        state._own_counts = self._own_counts
        if state._own_counts[0] != (version := state._counts.extent()[3]):
            state._own_counts = self._own_counts = version, {}
        return state

    def _save(self) -> dict[str, Any]:
        """Equal rows give equal JSON, in whatever order they came."""
        return State._save(self._with(self._counts.in_order()) if self._are_scores else self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _saved.restore, (type(self), State._save(self))

    def _for_groups(self) -> Self:
        counts = self._counts.copy_for_groups()
        return self._with(counts, classes=None if self._are_scores else counts.labels() or None)

    @property
    def _names(self) -> list[str]:
        return self._counts.models()[0]

    @property
    def _are_scores(self) -> bool:
        return self._counts.models()[1]

    @property
    def pos_label(self) -> Any:
        """The positive class of scores. For labels, the one that was named, or None."""
        return self.labels[1] if self._are_scores else self._options["pos_label"]

    @property
    def models(self) -> dict[str, Any]:
        """Each model's own `Confusion` or `Curve`, by its name. The baseline is first."""
        fixed = self.__copy__()
        return {name: fixed._model(at).__copy__() for at, name in enumerate(fixed._names)}

    def _model(self, place: int, metrics: Iterable[str] = ()) -> Confusion | Curve:
        """Without rows, it is of the kind that has the `metrics`."""
        fixed = self.__copy__()
        names, are_scores = fixed._counts.models()
        are_scores |= not names and any(_core.Metric(own).is_of_scores for own in metrics)
        shared = {name: self._options[name] for name in ("pos_label", "ignore", "weight_kind")}
        model = (
            Curve(missing=self._missing_scores, **shared)
            if are_scores
            else Confusion(**self._options)
        )
        if names:
            place, kept = place % len(names), fixed._own_counts[1]
            if place not in kept:
                derive: Any = fixed._counts.curve if are_scores else fixed._counts.confusion
                derive(place, model._counts)
                kept[place] = model._counts
            model._counts = kept[place]
        return fixed._derived(model)

    def _of(self, model: str | None, metric: str | None = None) -> Self:
        """A copy that is of this model, or else of the only one beside the baseline."""
        fixed = self.__copy__()
        if metric is not None:
            states_for(metric, [fixed], f"The metric {metric}")
        names = fixed._names
        if model is not None and str(model) in names:
            fixed._candidate = names.index(str(model))
        elif names and (model is not None or len(names) > 2):
            given = "" if model is None else f", not {model!r:.60}"
            raise ArgumentError(f"model has to be one of {repr(names)[1:-1]:.300}{given}.")
        return fixed

    def _against(self, model: str | None, metric: str | None = None) -> Self:
        fixed = self._of(model, metric)
        if fixed._candidate == 0:
            raise ArgumentError(f"{model!r} is the baseline. Name a model to compare with it.")
        return fixed

    @property
    def _place(self) -> int:
        return self._candidate % max(len(self._names), 1)

    def _for_class(self, pos_label: Label | None) -> Self:
        if pos_label is not None and self._are_scores and pos_label != self.pos_label:
            raise ArgumentError(f"These scores are for {self.pos_label!r}, not {pos_label!r:.60}.")
        return super()._for_class(pos_label)

    def _for_named_class(self, text: str) -> Self | None:
        if not all(self._model(at)._for_named_class(text) for at in (0, self._candidate)):
            return None
        return self if self._are_scores else super()._for_named_class(text)

    def _baseline(self, *metrics: str) -> Confusion | Curve:
        return self._model(0, metrics)

    def _pooled(self) -> Any:
        """The baseline's rows and the model's, as one model's."""
        baseline: Any = self._model(0)
        return baseline + self._model(self._candidate)

    def _lines(
        self, metrics: tuple[str, ...], labels: Data, zero_division: Any, *, by_group: bool
    ) -> GroupLines:
        return self._model(self._candidate, metrics)._lines(
            metrics, labels, zero_division, by_group=by_group
        )

    def _intervals(
        self, metrics: tuple[str, ...], labels: Data, confidence: float, *, by_group: bool
    ) -> list[Intervals]:
        return self._model(self._candidate, metrics)._intervals(
            metrics, labels, confidence, by_group=by_group
        )

    def _answers(self, metric: _core.Metric) -> bool:
        names, are_scores = self._counts.models()
        return not metric.is_of_class_scores and (not names or metric.is_of_scores == are_scores)

    def _summary(self) -> tuple[str, str]:
        return self._model(self._candidate)._summary()
