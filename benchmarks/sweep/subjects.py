"""The public functions and methods, each with its scikit-learn equivalent."""

import inspect
import math
from dataclasses import dataclass
from operator import methodcaller

import numpy as np
from sklearn import metrics

from benchmarks.calls import (
    BEST_F1,
    GROUP_F1,
    Calls,
    function,
    with_fourfold,
    with_sklearn,
    written_as,
)
from benchmarks.sweep.shapes import BINARY, Kind

# scikit-learn builds the whole confusion matrix for several metrics.
DENSE = {"max_classes": 1_000}
SORTS = {"sorts_scores": True}


@dataclass(frozen=True)
class Subject:
    name: str
    kind: Kind
    calls: Calls
    takes_pos_label: bool = False
    # False where the two libraries lay out the same numbers differently.
    comparable: bool = True
    # The most that scikit-learn can do in reasonable time and memory.
    max_rows: float = math.inf
    max_classes: float = math.inf
    sorts_scores: bool = False

    def call(self, prepare, inputs):
        options = {"pos_label": inputs.greatest_label} if self.takes_pos_label else {}
        return prepare(*inputs.columns, **options)


def functions(kind, names, traits=None, **options):
    written = ", ".join(f"{key}={value!r}" for key, value in options.items())
    return [
        Subject(
            f"{name}({written}) on {kind.name.lower().replace('_', ' ')}",
            kind,
            function(name, **options),
            takes_pos_label=kind in BINARY and _takes_pos_label(name),
            **traits or {},
        )
        for name in names.split()
    ]


def _takes_pos_label(name):
    return "pos_label" in inspect.signature(getattr(metrics, name)).parameters


def negative_rate(name, other_cell):
    """TN / (TN + the other cell), for which scikit-learn has only the cells."""

    def from_cells(metrics, y_true, y_pred, sample_weight=None):
        cells = metrics.multilabel_confusion_matrix(y_true, y_pred, sample_weight=sample_weight)
        return np.mean(cells[:, 0, 0] / (cells[:, 0, 0] + cells[:, *other_cell]))

    calls = Calls(function(name, average="macro").fourfold, with_sklearn(from_cells))
    return Subject(f"{name}(average='macro') on labels", Kind.LABELS, calls)


def accuracy_at_thresholds(library, y_true, y_score, sample_weight=None):
    metric = library.accuracy_score
    return library.metric_at_thresholds(y_true, y_score, metric, sample_weight=sample_weight)


def method(class_name, text, ask, equivalent, **traits):
    def build_and_ask(ff, y_true, y_output, sample_weight=None, **options):
        state = getattr(ff, class_name)(y_true, y_output, sample_weight=sample_weight, **options)
        return ask(state)

    calls = Calls(with_fourfold(build_and_ask), equivalent)
    if class_name == "Confusion":
        return Subject(f"Confusion.{text}", Kind.LABELS, calls, **traits)
    return Subject(f"Curve.{text}", Kind.SCORES, calls, takes_pos_label=True, **SORTS, **traits)


def score(class_name, metric, equivalent, **traits):
    text = f"score({metric!r})"
    return method(class_name, text, lambda state: state.score(metric), equivalent, **traits)


def _roc_auc(metrics, y_true, y_score, sample_weight=None, *, pos_label):
    return metrics.roc_auc_score(y_true, y_score, sample_weight=sample_weight)


def _accuracy_at_half(metrics, y_true, y_score, sample_weight=None, *, pos_label):
    positive, flagged = np.asarray(y_true) == pos_label, np.asarray(y_score) >= 0.5
    return metrics.accuracy_score(positive, flagged, sample_weight=sample_weight)


AVERAGED = "precision_score recall_score f1_score jaccard_score"
AREAS = "roc_auc_score average_precision_score"
LOSSES = "log_loss brier_score_loss d2_brier_score d2_log_loss_score hinge_loss"

# These meet every variant of the input.
SUBJECTS = [
    *functions(Kind.LABELS, "accuracy_score hamming_loss zero_one_loss classification_report"),
    *functions(Kind.LABELS, "multilabel_confusion_matrix precision_recall_fscore_support"),
    *functions(Kind.LABELS, "confusion_matrix balanced_accuracy_score", DENSE),
    *functions(Kind.LABELS, "matthews_corrcoef cohen_kappa_score", DENSE),
    *functions(Kind.LABELS, AVERAGED, average="macro"),
    *functions(Kind.LABELS, "fbeta_score", beta=2, average="macro"),
    negative_rate("specificity_score", other_cell=(0, 1)),
    negative_rate("npv_score", other_cell=(1, 0)),
    *functions(Kind.BINARY_LABELS, "f1_score class_likelihood_ratios"),
    *functions(Kind.INDICATORS, "accuracy_score hamming_loss multilabel_confusion_matrix"),
    *functions(Kind.INDICATORS, "f1_score", average="macro"),
    *functions(Kind.INDICATORS, "f1_score", average="samples"),
    *functions(Kind.SCORES, f"{AREAS} roc_curve precision_recall_curve det_curve", SORTS),
    *functions(Kind.SCORES, "confusion_matrix_at_thresholds", SORTS),
    Subject(
        "metric_at_thresholds(accuracy_score) on scores",
        Kind.SCORES,
        written_as(accuracy_at_thresholds, accuracy_at_thresholds),
        max_rows=200,
        **SORTS,
    ),
    *functions(Kind.SCORES, LOSSES),
    *functions(Kind.CLASS_SCORES, f"{LOSSES} top_k_accuracy_score"),
    *functions(Kind.CLASS_SCORES, "roc_auc_score", SORTS, multi_class="ovr"),
    *functions(Kind.TAG_SCORES, "roc_auc_score", SORTS),
    *functions(Kind.POINTS, "auc"),
    method(
        "Confusion", "matrix()", lambda c: c.matrix(), function("confusion_matrix").sklearn, **DENSE
    ),
    score("Confusion", "f1_macro", function("f1_score", average="macro").sklearn),
    Subject("Confusion.table('f1_macro')", Kind.GROUPED_LABELS, GROUP_F1),
    score("Curve", "roc_auc", with_sklearn(_roc_auc)),
    Subject("Curve.best('f1')", Kind.SCORES, BEST_F1, takes_pos_label=True, **SORTS),
]

# These change an option or the question asked, so they meet only the base case.
OPTIONS = [
    *functions(Kind.LABELS, AVERAGED, average="micro"),
    *functions(Kind.LABELS, AVERAGED, average="weighted"),
    *functions(Kind.LABELS, AVERAGED, average=None, zero_division=1.0),
    *functions(Kind.LABELS, "f1_score", average="macro", labels=[7, 2, 11]),
    *functions(Kind.LABELS, "confusion_matrix classification_report", labels=[7, 2, 11]),
    *functions(Kind.LABELS, "confusion_matrix", normalize="true"),
    *functions(Kind.LABELS, "accuracy_score zero_one_loss", normalize=False),
    *functions(Kind.LABELS, "balanced_accuracy_score", adjusted=True),
    *functions(Kind.LABELS, "cohen_kappa_score", weights="quadratic"),
    *functions(Kind.LABELS, "classification_report", output_dict=True),
    *functions(Kind.BINARY_LABELS, "precision_score recall_score jaccard_score"),
    *functions(Kind.BINARY_LABELS, "confusion_matrix accuracy_score matthews_corrcoef"),
    *functions(Kind.INDICATORS, AVERAGED, average="micro"),
    *functions(Kind.INDICATORS, "jaccard_score precision_score", average="samples"),
    *functions(Kind.INDICATORS, "f1_score", average="samples", labels=[7, 2]),
    *functions(Kind.INDICATORS, "multilabel_confusion_matrix", samplewise=True),
    *functions(Kind.INDICATORS, "zero_one_loss classification_report"),
    *functions(Kind.SCORES, "roc_auc_score", max_fpr=0.1),
    *functions(Kind.SCORES, "roc_curve", drop_intermediate=False),
    *functions(Kind.SCORES, "precision_recall_curve det_curve", drop_intermediate=True),
    *functions(Kind.SCORES, "top_k_accuracy_score", k=1),
    *functions(Kind.CLASS_SCORES, "roc_auc_score", multi_class="ovo"),
    *functions(Kind.CLASS_SCORES, "roc_auc_score", multi_class="ovr", average="micro"),
    *functions(Kind.CLASS_SCORES, "average_precision_score"),
    *functions(Kind.CLASS_SCORES, "top_k_accuracy_score", k=5),
    *functions(Kind.TAG_SCORES, "average_precision_score"),
    *functions(Kind.TAG_SCORES, AREAS, average="micro"),
    *functions(Kind.TAG_SCORES, "average_precision_score", {"max_rows": 1_000}, average="samples"),
    score("Confusion", "accuracy", function("accuracy_score").sklearn),
    score("Confusion", "balanced_accuracy", function("balanced_accuracy_score").sklearn),
    score("Confusion", "matthews_corrcoef", function("matthews_corrcoef").sklearn),
    score("Curve", "average_precision", function("average_precision_score").sklearn),
    method(
        "Curve", "at(0.5)", lambda k: k.at(0.5).score("accuracy"), with_sklearn(_accuracy_at_half)
    ),
    *(
        method(class_name, f"{name}()", methodcaller(name), equivalent, comparable=False)
        for class_name, name, equivalent in [
            ("Confusion", "per_class", function("precision_recall_fscore_support").sklearn),
            ("Confusion", "report", function("classification_report").sklearn),
            ("Curve", "thresholds", function("confusion_matrix_at_thresholds").sklearn),
        ]
    ),
]
