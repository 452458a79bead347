"""Each object with each kind of prediction that it takes, and inputs of any size for it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache

import fourfold as ff
import numpy as np

from benchmarks import data


@dataclass(frozen=True)
class Size:
    rows: int
    classes: int = 10
    groups: int = 0
    # "sample_weight" or "cluster".
    beside: str | None = None


@dataclass(frozen=True)
class Form:
    name: str
    cls: type
    # From the rows and the classes to the arguments of `update`.
    draw: Callable[[int, int], dict]
    # A plain share or area, and one that takes more work.
    metrics: tuple[str, str]
    _: KW_ONLY
    options: tuple[tuple[str, object], ...] = ()
    has_classes: bool = True
    # With a value for each class in each row, there are fewer rows.
    is_matrix: bool = False
    # The methods and attributes that are not for this kind of prediction.
    lacks: str = ""

    def blank(self):
        return self.cls(**dict(self.options))

    def count(self, columns):
        return self.cls(**columns, **dict(self.options))

    @lru_cache(5)  # noqa: B019 (the forms last as long as the process)
    def columns(self, size):
        columns = self.draw(size.rows, size.classes)
        if size.groups and "features" in columns:
            columns["features"]["shop"] = data.groups(size.rows, size.groups).astype(str)
        elif size.groups:
            columns["by"] = {"shop": data.groups(size.rows, size.groups)}
        if size.beside == "sample_weight":
            columns["sample_weight"] = data.weights(size.rows)
        if size.beside == "cluster":
            columns["cluster"] = np.arange(size.rows) // 7
        return columns


def _named(names, columns):
    return dict(zip(names.split(), columns, strict=True))


def _labels(rows, classes):
    return _named("y_true y_pred", data.labels(rows, classes))


def _tags(rows, classes):
    return _named("y_true y_pred", data.indicators(rows, classes))


def _scores(rows, _classes):
    return _named("y_true y_score", data.scores(rows))


def _probabilities(rows, classes):
    return _named("y_true scores", data.class_probabilities(rows, classes))


def _tag_scores(rows, classes):
    return _named("y_true scores", data.tag_scores(rows, classes))


def _ranked(rows, classes):
    y_true, first = data.labels(rows, classes)
    return {"y_true": y_true, "ranked": (first[:, None] + np.arange(3)) % classes}


def _models_labels(rows, classes):
    y_true, old = data.labels(rows, classes)
    # Every third row is right in one, and as the row before it in the other.
    is_changed = np.arange(rows) % 3 == 0
    new, bad = (np.where(is_changed, own, old) for own in (y_true, np.roll(old, 1)))
    return {"y_true": y_true, "y_pred": {"old": old, "new": new, "bad": bad}}


def _models_scores(rows, _classes):
    y_true, old = data.scores(rows)
    new, bad = (old * (1 - share) + np.roll(old, 1) * share for share in (0.1, 0.4))
    return {"y_true": y_true, "scores": {"old": old, "new": new, "bad": bad}}


def _featured(rows, classes):
    features = {"plan": np.arange(rows) % 5, "is_new": np.arange(rows) % 7 == 0}
    return _labels(rows, classes) | {"features": features}


AREAS = "roc_auc", "average_precision"
OF_CURVES = "curve confidence plot"
FORMS = [
    Form("labels", ff.Confusion, _labels, ("accuracy", "f1_macro")),
    Form(
        "tags",
        ff.Confusion,
        _tags,
        ("accuracy", "f1_macro"),
        options=(("multilabel", True),),
        is_matrix=True,
        lacks="matrix top_confusions plot",
    ),
    Form("scores", ff.Curve, _scores, AREAS, has_classes=False),
    Form(
        "probabilities",
        ff.ClassScores,
        _probabilities,
        ("top_2_accuracy", "roc_auc_ovr"),
        is_matrix=True,
        lacks="at",
    ),
    Form(
        "probabilities, without curves",
        ff.ClassScores,
        _probabilities,
        ("top_2_accuracy", "log_loss"),
        options=(("curves", False),),
        is_matrix=True,
        lacks=f"at {OF_CURVES}",
    ),
    Form(
        "tags' scores",
        ff.ClassScores,
        _tag_scores,
        ("roc_auc_ovr", "average_precision_macro"),
        options=(("multilabel", True),),
        is_matrix=True,
        lacks="confusion confidence calibration plot",
    ),
    Form(
        "ranked labels",
        ff.ClassScores,
        _ranked,
        ("top_2_accuracy", "mrr"),
        lacks=f"at calibration {OF_CURVES}",
    ),
    Form("labels", ff.Paired, _models_labels, ("accuracy", "f1_macro")),
    Form("scores", ff.Paired, _models_scores, AREAS, has_classes=False, lacks="changes"),
    Form("labels", ff.Segments, _featured, ("accuracy", "f1_macro"), lacks="groups"),
]
