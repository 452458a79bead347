"""How the columns of several models are counted in a scan."""

from collections.abc import Iterable, Set
from typing import Any, ClassVar

from .._errors import ArgumentError
from .._sources.request import argument_of, one_or_several
from .._types import Column, Data
from .kinds import ConfusionAccumulator, CurveAccumulator, answers_in
from .slips import Answers, Sides
from .states import StateAccumulator


def model_columns(
    true: Column, pred: Iterable[Column] | None, scores: Iterable[Column] | None
) -> tuple[dict[str, Column], dict[str, Column]]:
    """The labels and the numbers of a `Request`, from columns that start with the baseline's."""
    if (pred is None) == (scores is None):
        raise ArgumentError("Pass either pred or scores.")
    name, argument = ("pred", "y_pred") if scores is None else ("scores", "y_score")
    if isinstance(given := scores if pred is None else pred, Set):
        raise ArgumentError(f"{name} is a set, which has no first model. Pass a list.")
    columns = one_or_several(given)
    if len(columns) < 2:
        raise ArgumentError(f"{name} has to list the baseline's column, and at least one other.")
    arguments = ["baseline", argument, *(f"{argument}[{at}]" for at in range(2, len(columns)))]
    models = dict(zip(arguments, columns, strict=True))
    return ({"y_true": true} | models, {}) if scores is None else ({"y_true": true}, models)


class _OfModels(StateAccumulator):
    ARE_SCORES: ClassVar[bool]

    @property
    def _models(self) -> dict[str, str]:
        """The argument of each, by its column's name."""
        columns = self.request.numbers if self.ARE_SCORES else self.request.labels
        others = [own for own in columns if argument_of(own) in ("y_pred", "y_score")]
        return {columns[argument]: argument for argument in ("baseline", *others)}

    def _fill(self, state: Any, columns: dict[str, Data], **beside: Data) -> None:
        by, models = beside.pop("by", None), self._models
        own = {argument: columns[argument] for argument in ("y_true", *models.values())}
        state._update_from(own | beside, by, arguments=models, are_scores=self.ARE_SCORES)


class PairedLabelsAccumulator(_OfModels, ConfusionAccumulator):
    ARE_SCORES = False

    def _sides(self, state: Any) -> Sides:
        each = [state._model(at)._counts.sides() for at in range(len(self._models))]
        predicted = (set(own) for _, own in each)
        return {"y_true": set(each[0][0])} | dict(
            zip(self._models.values(), predicted, strict=True)
        )

    def _answers(self, argument: str) -> Answers:
        place = ["y_true", *self._models.values()].index(argument)
        return answers_in(self.written._model(max(place - 1, 0))._counts, min(place, 1))


class PairedScoresAccumulator(_OfModels, CurveAccumulator):
    ARE_SCORES = True
