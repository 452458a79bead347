"""The public functions, each with its scikit-learn equivalent."""

import inspect

import numpy as np
from sklearn import metrics

from benchmarks.calls import Calls, function, plain, with_sklearn, written_as
from benchmarks.sweep.shapes import BINARY, Kind
from benchmarks.sweep.subject import DENSE, Subject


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


def at_thresholds(name, traits=None, **params):
    """`name` is that of the library's own metric, or else of `share_right`."""

    def sweep(library, y_true, y_score, sample_weight=None):
        options = {"sample_weight": sample_weight, "metric_params": params}
        metric = getattr(library, name, share_right)
        return library.metric_at_thresholds(y_true, y_score, metric, **options)

    text = ", ".join([name, *(f"{key}={value!r}" for key, value in params.items())])
    traits = {"max_rows": 200, **(traits or {})}
    calls = written_as(sweep, sweep)
    return Subject(f"metric_at_thresholds({text}) on scores", Kind.SCORES, calls, **traits)


def share_right(y_true, y_pred):
    return np.mean(y_true == y_pred)


def _call_for_each_threshold(y_true, y_score):
    return [share_right(y_true, y_true) for _ in y_score]


AVERAGED = "precision_score recall_score f1_score jaccard_score"
AREAS = "roc_auc_score average_precision_score"
LOSSES = "log_loss brier_score_loss d2_brier_score d2_log_loss_score hinge_loss"

EVERY_INPUT = [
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
    *functions(Kind.SCORES, f"{AREAS} roc_curve precision_recall_curve det_curve"),
    *functions(Kind.SCORES, "confusion_matrix_at_thresholds"),
    at_thresholds("accuracy_score"),
    *functions(Kind.SCORES, LOSSES),
    *functions(Kind.CLASS_SCORES, f"{LOSSES} top_k_accuracy_score"),
    *functions(Kind.CLASS_SCORES, "roc_auc_score", multi_class="ovr"),
    *functions(Kind.TAG_SCORES, "roc_auc_score"),
    *functions(Kind.POINTS, "auc"),
]

BASE_CASE = [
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
    at_thresholds("fbeta_score", beta=2),
    at_thresholds("f1_score", pos_label=0),
    at_thresholds("cohen_kappa_score", weights="linear"),
    at_thresholds("confusion_matrix"),
    at_thresholds(
        "share_right", {"floor": ("the calls to the metric alone", plain(_call_for_each_threshold))}
    ),
]
