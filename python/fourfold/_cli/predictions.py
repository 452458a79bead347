"""The options of `report` that name the predictions, and the counts that they ask for."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from .._class_scores import ClassScores
from .._confusion import Confusion
from .._core import Metric
from .._curve import Curve
from .._messages import prefixed
from .._paired import Paired
from .._scanning.file_scan import FileScan
from .options import ClassOptions, label_list

_COLUMNS = ("pred", "score", "scores", "ranked", "baseline")


@dataclass(frozen=True)
class Predictions:
    pred: Annotated[str | None, Option(metavar="COL", help="The column of predicted labels.")] = (
        None
    )
    score: Annotated[
        str | None, Option(metavar="COL", help="The column of scores for the positive class.")
    ] = None
    baseline: Annotated[
        str | None,
        Option(metavar="COL", help="The same of the model to beat, beside --pred or --score."),
    ] = None
    threshold: Annotated[
        float | None,
        Option(metavar="T", help="Predict the positive class where --score is T or more."),
    ] = None
    scores: Annotated[
        str | None,
        Option(
            metavar="COLS",
            help="A probability for each class: columns as A,B,C or 'p_*', or one column of lists.",
        ),
    ] = None
    logits: Annotated[bool, Option("--logits", help="--scores are logits.")] = False
    no_curves: Annotated[
        bool, Option("--no-curves", help="Leave out the areas of --scores, to bound memory.")
    ] = False
    ranked: Annotated[
        str | None,
        Option(metavar="COLS", help="The best labels in order: columns as A,B,C, or one of lists."),
    ] = None
    score_digits: Annotated[
        int | None,
        Option(metavar="N", min=1, max=15, help="Round scores to N digits, to bound memory."),
    ] = None

    def __post_init__(self) -> None:
        named = [f"--{role}" for role in self.columns if role != "baseline"]
        if not named:
            raise ValueError("Name the predictions, with --pred, --score, --scores or --ranked.")
        if len(named) > 1 and named != ["--pred", "--score"]:
            raise ValueError(
                f"{named[-1]} says which class is predicted, so it does not go with {named[0]}. "
                "Pass one of them."
            )
        if (self.logits or self.no_curves) and self.scores is None:
            raise ValueError(f"{'--logits' if self.logits else '--no-curves'} is for --scores.")
        if self.score_digits and (self.no_curves or self.ranked is not None):
            other = "--no-curves" if self.no_curves else "--ranked"
            raise ValueError(f"--score-digits bounds the curves, and with {other} there are none.")
        if self.baseline is not None:
            self._check_suits_baseline(named)
        if self.threshold is None:
            return
        if named != ["--score"]:
            raise ValueError("--threshold turns --score into predictions. Pass no others with it.")
        if not math.isfinite(self.threshold):
            raise ValueError(f"--threshold has to be a finite number, not {self.threshold}.")
        # Refuses one that lies between the rounded scores.
        Curve([0, 1], [0.0, 1.0], score_digits=self.score_digits).at(self.threshold)

    def _check_suits_baseline(self, named: list[str]) -> None:
        if named not in (["--pred"], ["--score"]):
            raise ValueError("--baseline is one column, like --pred or --score. Pass one of those.")
        if self.threshold is not None:
            raise ValueError(
                "--threshold does not go with --baseline, since each model needs its own. Pass "
                "their predicted labels as --pred and --baseline."
            )
        if self.score_digits:
            raise ValueError("--score-digits does not go with --baseline, which keeps every row.")

    @property
    def columns(self) -> dict[str, str]:
        """By their options, as they were given."""
        return {role: name for role in _COLUMNS if (name := getattr(self, role)) is not None}

    @property
    def labels(self) -> dict[str, Any]:
        ranked, baseline = _one_or_several(self.ranked, "--ranked"), self.pred and self.baseline
        return _given(y_pred=self.pred, ranked=ranked, baseline=baseline)

    @property
    def numbers(self) -> dict[str, Any]:
        scores, baseline = _one_or_several(self.scores, "--scores"), self.score and self.baseline
        return _given(y_score=self.score, scores=scores, baseline=baseline)

    def blanks(self, scan: FileScan, given: ClassOptions) -> list[Any]:
        if self.baseline is None:
            return self.blanks_of_the_model(scan, given)
        options = given.for_scores(beside_labels=False) if self.pred is None else given.for_labels()
        return [Paired(**scan.as_stored(options))]

    def blanks_of_the_model(self, scan: FileScan, given: ClassOptions) -> list[Any]:
        if self.scores is not None or self.ranked is not None:
            blank = ClassScores(**scan.as_stored(given.for_labels()), **self._of_class_scores)
            blank._check_options_suit(is_ranked=self.scores is None)
            return [blank]
        blanks: list[Any] = []
        if self.pred is not None:
            blanks.append(Confusion(**scan.as_stored(given.for_labels())))
        if self.score is not None:
            options = scan.as_stored(given.for_scores(beside_labels=self.pred is not None))
            blanks.append(Curve(**options, score_digits=self.score_digits))
        return blanks

    @property
    def _of_class_scores(self) -> dict[str, Any]:
        curves = not self.no_curves
        return {"logits": self.logits, "curves": curves, "score_digits": self.score_digits}

    def check_can_give(self, metrics: list[str]) -> None:
        """A blank `ClassScores` does not know what it will get, so one with rows is asked."""
        metrics = [name for name in metrics if Metric(name).is_of_scores]
        if self.scores is not None:
            example = ClassScores([0, 1], [[1.0, 0.0], [0.0, 1.0]], **self._of_class_scores)
        elif (ranked := self.labels.get("ranked")) is None:
            return
        elif isinstance(ranked, list):
            example = ClassScores([0], ranked=[list(range(len(ranked)))])
        else:  # The lists may be of any length.
            example = ClassScores([0], ranked=[[0]])
            metrics = [name for name in metrics if Metric(name).statistic() != "Share"]
        for name in metrics:
            with prefixed(f"{name} cannot be given. "):
                example._lines((name,), None, None, by_group=False)


def _given(**columns: Any) -> dict[str, Any]:
    return {argument: name for argument, name in columns.items() if name is not None}


def _one_or_several(text: str | None, option: str) -> str | list[str] | None:
    names = label_list(text, option, "columns")
    return names[0] if names and len(names) == 1 else names
