"""Score classifiers at memory speed, with scikit-learn's functions and answers."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import VERSION
from ._errors import NoIntervalError, UndefinedMetricWarning
from ._functions.class_metrics import (
    f1_score,
    fbeta_score,
    jaccard_score,
    npv_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)
from ._functions.classification_report import classification_report
from ._functions.label_metrics import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    multilabel_confusion_matrix,
    zero_one_loss,
)
from ._functions.losses import (
    brier_score_loss,
    d2_brier_score,
    d2_log_loss_score,
    hinge_loss,
    log_loss,
    top_k_accuracy_score,
)
from ._functions.metric_at_thresholds import metric_at_thresholds
from ._functions.ranking_metrics import (
    auc,
    average_precision_score,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
)

if TYPE_CHECKING:
    from ._class_scores import ClassScores
    from ._compare import compare
    from ._confusion import Confusion
    from ._curve import Best, Curve
    from ._inference.gates import Verdict
    from ._inference.intervals import Interval
    from ._inference.paired_test import Comparison
    from ._paired import Paired
    from ._segments import Segments
else:
    # The objects take three times as long to import as the functions, so they wait until asked for.
    _MODULES = {
        "ClassScores": "._class_scores",
        "compare": "._compare",
        "Confusion": "._confusion",
        "Best": "._curve",
        "Curve": "._curve",
        "Paired": "._paired",
        "Segments": "._segments",
        "Verdict": "._inference.gates",
        "Interval": "._inference.intervals",
        "Comparison": "._inference.paired_test",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(_MODULES[name], __name__), name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = VERSION

__all__ = [
    "Best",
    "ClassScores",
    "Comparison",
    "Confusion",
    "Curve",
    "Interval",
    "NoIntervalError",
    "Paired",
    "Segments",
    "UndefinedMetricWarning",
    "Verdict",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "compare",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "d2_brier_score",
    "d2_log_loss_score",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "hinge_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "metric_at_thresholds",
    "multilabel_confusion_matrix",
    "npv_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "specificity_score",
    "top_k_accuracy_score",
    "zero_one_loss",
]
