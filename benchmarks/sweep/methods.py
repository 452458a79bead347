"""The objects' methods that scikit-learn has an equivalent for, timed from the rows."""

from functools import partial
from operator import attrgetter, methodcaller

import numpy as np
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve

from benchmarks import prediction_files
from benchmarks.calls import (
    BEST_F1,
    GROUP_F1,
    Calls,
    function,
    plain,
    with_fourfold,
    with_sklearn,
)
from benchmarks.sweep.shapes import Kind
from benchmarks.sweep.subject import DENSE, Subject

KINDS = {"Confusion": Kind.LABELS, "Curve": Kind.SCORES, "ClassScores": Kind.CLASS_SCORES}


def _count(class_name, y_true, y_output, sample_weight=None, **options):
    import fourfold

    return getattr(fourfold, class_name)(y_true, y_output, sample_weight=sample_weight, **options)


def _subject(class_name, text, calls, **traits):
    traits |= {"takes_pos_label": True} if class_name == "Curve" else {}
    return Subject(f"{class_name}.{text}", KINDS[class_name], calls, **traits)


def method(class_name, text, ask, equivalent, **traits):
    ours = plain(lambda *columns, **options: ask(_count(class_name, *columns, **options)))
    return _subject(class_name, text, Calls(ours, equivalent), **traits)


def unlike(class_name, text, ask, equivalent, **traits):
    return method(class_name, text, ask, equivalent, comparable=False, **traits)


def score(class_name, metric, equivalent):
    return method(class_name, f"score({metric!r})", methodcaller("score", metric), equivalent)


def _compare(metric, kind, **traits):
    """scikit-learn has no paired test, so it only works out the two values."""

    def ours(ff, y_true, a, sample_weight=None, **options):
        return ff.compare(y_true, a, a, metric=metric, sample_weight=sample_weight, **options)[:2]

    def theirs(*columns, **options):
        one = ROC_AUC if metric == "roc_auc" else function(f"{metric}_score").sklearn
        call = one(*columns, **options)
        return lambda: (call(), call())

    return Subject(f"compare({metric!r})", kind, Calls(with_fourfold(ours), theirs), **traits)


def _roc_auc(metrics, y_true, y_score, sample_weight=None, *, pos_label):
    return metrics.roc_auc_score(y_true, y_score, sample_weight=sample_weight)


def _accuracy_at_half(metrics, y_true, y_score, sample_weight=None, *, pos_label):
    positive, flagged = np.asarray(y_true) == pos_label, np.asarray(y_score) >= 0.5
    return metrics.accuracy_score(positive, flagged, sample_weight=sample_weight)


def _calibration(curve):
    table = curve.calibration()
    return table["positive_rate"], table["score"]


def new_axes():
    return Figure().add_subplot()


def plot(class_name, display):
    def from_rows(metrics, *columns, **options):
        return getattr(metrics, display).from_predictions(*columns, ax=new_axes(), **options)

    def drawing_alone(*columns, **options):
        drawn = with_sklearn(from_rows)(*columns, **options)()
        return lambda: drawn.plot(ax=new_axes())

    floor = "scikit-learn's drawing of a ready result", drawing_alone
    draw = lambda state: state.plot(ax=new_axes())  # noqa: E731
    return unlike(class_name, "plot()", draw, with_sklearn(from_rows), floor=floor)


def scan(class_name, second_column, ask, equivalent):
    def ours(ff, path, **options):
        columns = {"true": "truth", second_column: "output"}
        return ask(getattr(ff, class_name).scan(path, **columns, **options))

    def theirs(path, **options):
        return equivalent(*prediction_files.read_columns(path), **options)()

    def from_file(prepare):
        return lambda *columns, **options: prepare(prediction_files.holding(*columns), **options)

    floor = "pyarrow's decoding", from_file(plain(prediction_files.decode))
    calls = Calls(from_file(with_fourfold(ours)), from_file(plain(theirs)))
    return _subject(class_name, "scan()", calls, floor=floor)


MATRIX = function("confusion_matrix").sklearn
TABLES = function("multilabel_confusion_matrix").sklearn
AT_THRESHOLDS = function("confusion_matrix_at_thresholds").sklearn
LOG_LOSS = function("log_loss").sklearn
ROC_AUC = with_sklearn(_roc_auc)

EVERY_INPUT = [
    method("Confusion", "matrix()", methodcaller("matrix"), MATRIX, **DENSE),
    score("Confusion", "f1_macro", function("f1_score", average="macro").sklearn),
    Subject("Confusion.table('f1_macro')", Kind.GROUPED_LABELS, GROUP_F1),
    score("Curve", "roc_auc", ROC_AUC),
    Subject("Curve.best('f1')", Kind.SCORES, BEST_F1, takes_pos_label=True),
]

EVERY_SIZE = [
    _compare("roc_auc", Kind.SCORES, takes_pos_label=True),
    _compare("accuracy", Kind.LABELS),
    score("ClassScores", "roc_auc_ovr", function("roc_auc_score", multi_class="ovr").sklearn),
]

BASE_CASE = [
    score("Confusion", "accuracy", function("accuracy_score").sklearn),
    score("Confusion", "balanced_accuracy", function("balanced_accuracy_score").sklearn),
    score("Confusion", "matthews_corrcoef", function("matthews_corrcoef").sklearn),
    *(
        unlike("Confusion", name, attrgetter(name), TABLES)
        for name in ("tp", "fp", "fn", "tn", "unanswered")
    ),
    *(
        unlike(class_name, f"{name}()", methodcaller(name), equivalent)
        for class_name, name, equivalent in [
            ("Confusion", "top_confusions", MATRIX),
            ("Confusion", "per_class", function("precision_recall_fscore_support").sklearn),
            ("Confusion", "report", function("classification_report").sklearn),
            ("Curve", "thresholds", AT_THRESHOLDS),
        ]
    ),
    score("ClassScores", "top_5_accuracy", function("top_k_accuracy_score", k=5).sklearn),
    score("ClassScores", "log_loss", LOG_LOSS),
    scan("ClassScores", "scores", methodcaller("score", "log_loss"), LOG_LOSS),
    score("Curve", "average_precision", function("average_precision_score").sklearn),
    method(
        "Curve", "at(0.5)", lambda k: k.at(0.5).score("accuracy"), with_sklearn(_accuracy_at_half)
    ),
    method("Curve", "calibration()", _calibration, plain(partial(calibration_curve, n_bins=10))),
    plot("Confusion", "ConfusionMatrixDisplay"),
    plot("Curve", "RocCurveDisplay"),
    scan("Confusion", "pred", methodcaller("matrix"), MATRIX),
    scan("Curve", "score", methodcaller("score", "roc_auc"), ROC_AUC),
]
