"""The methods of `Confusion`, `Curve` and `ClassScores`, and `compare`.

A method that scikit-learn has an equivalent for is timed from the rows, counting included. Any
other is timed alone, on counts that are ready.
"""

import pickle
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
    written_as,
)
from benchmarks.sweep.shapes import Kind
from benchmarks.sweep.subject import DENSE, SORTS, Subject

KINDS = {"Confusion": Kind.LABELS, "Curve": Kind.SCORES, "ClassScores": Kind.CLASS_SCORES}


def _count(class_name, y_true, y_output, sample_weight=None, **options):
    import fourfold

    return getattr(fourfold, class_name)(y_true, y_output, sample_weight=sample_weight, **options)


def _subject(class_name, text, calls, **traits):
    traits |= {"takes_pos_label": True, **SORTS} if class_name == "Curve" else {}
    return Subject(f"{class_name}.{text}", KINDS[class_name], calls, **traits)


def method(class_name, text, ask, equivalent, **traits):
    ours = plain(lambda *columns, **options: ask(_count(class_name, *columns, **options)))
    return _subject(class_name, text, Calls(ours, equivalent), **traits)


def unlike(class_name, text, ask, equivalent, **traits):
    return method(class_name, text, ask, equivalent, comparable=False, **traits)


def score(class_name, metric, equivalent):
    return method(class_name, f"score({metric!r})", methodcaller("score", metric), equivalent)


def alone(class_name, text, ask, given=lambda state: state, **traits):
    """`given` turns the counts into what `ask` takes, and is not timed."""

    def prepare(*columns, **options):
        return partial(ask, given(_count(class_name, *columns, **options)))

    return _subject(class_name, text, Calls(prepare), **traits)


def attributes(class_name, names):
    return [alone(class_name, name, attrgetter(name)) for name in names.split()]


def interval(class_name, metric, **traits):
    return alone(class_name, f"interval({metric!r})", methodcaller("interval", metric), **traits)


def of_every_class(class_name):
    def with_json(state):
        return type(state).from_json, state.to_json()

    def update(y_true, y_output, **options):
        return partial(_count(class_name, y_true, y_output, **options).update, y_true, y_output)

    # Text of millions of distinct scores takes seconds in any JSON library.
    as_text = {"max_rows": 1_000_000}
    return [
        _subject(class_name, "update()", Calls(update)),
        alone(class_name, "__add__()", lambda state: (state + state).rows),
        alone(class_name, "__eq__()", lambda state: state == state, **as_text),
        alone(class_name, "__repr__()", repr),
        alone(class_name, "__reduce__()", lambda state: pickle.loads(pickle.dumps(state))),
        alone(class_name, "to_json()", methodcaller("to_json"), **as_text),
        alone(class_name, "from_json()", lambda pair: pair[0](pair[1]), with_json, **as_text),
        alone(class_name, "report('html')", methodcaller("report", "html")),
        alone(class_name, "check()", lambda state: bool(state.check("dropped_rate<=0.1"))),
        *attributes(class_name, "rows dropped weighted by labels"),
    ]


def _grouped(class_name, text, ask):
    def prepare(y_true, y_pred, group):
        columns = (y_true % 2, y_pred) if class_name == "Curve" else (y_true, y_pred)
        if class_name == "ClassScores":
            columns = y_true % 2, np.eye(2)[y_pred % 2]
        return partial(ask, _count(class_name, *columns, by={"group": group}))

    return Subject(f"{class_name}.{text}", Kind.GROUPED_LABELS, Calls(prepare))


def _tags_at_threshold(y_true, y_score):
    return partial(_count("ClassScores", y_true, y_score, multilabel=True).at, 0.3)


def _each_group(state):
    return [group.rows for group in state.groups.values()]


def _compare(metric, kind, **traits):
    def compare(ff, y_true, a, **options):
        return ff.compare(y_true, a, a[::-1], metric=metric, **options)

    return Subject(f"compare({metric!r})", kind, written_as(compare), **traits)


def _roc_auc(metrics, y_true, y_score, sample_weight=None, *, pos_label):
    return metrics.roc_auc_score(y_true, y_score, sample_weight=sample_weight)


def _accuracy_at_half(metrics, y_true, y_score, sample_weight=None, *, pos_label):
    positive, flagged = np.asarray(y_true) == pos_label, np.asarray(y_score) >= 0.5
    return metrics.accuracy_score(positive, flagged, sample_weight=sample_weight)


def _calibration(curve):
    table = curve.calibration()
    return table["positive_rate"], table["score"]


def _axes():
    return Figure().add_subplot()


def plot(class_name, display):
    def from_rows(metrics, *columns, **options):
        return getattr(metrics, display).from_predictions(*columns, ax=_axes(), **options)

    def drawing_alone(*columns, **options):
        drawn = with_sklearn(from_rows)(*columns, **options)()
        return lambda: drawn.plot(ax=_axes())

    floor = "scikit-learn's drawing of a ready result", drawing_alone
    draw = lambda state: state.plot(ax=_axes())  # noqa: E731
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
    Subject("Curve.best('f1')", Kind.SCORES, BEST_F1, takes_pos_label=True, **SORTS),
]

EVERY_SIZE = [
    *of_every_class("Confusion"),
    *of_every_class("Curve"),
    *attributes("Confusion", "multilabel pos_label"),
    *attributes("Curve", "score_digits auc_error_bound pos_label"),
    interval("Confusion", "accuracy"),
    interval("Confusion", "matthews_corrcoef", **DENSE),
    interval("Curve", "roc_auc"),
    # These draw every distinct score, or every row, a thousand times or more.
    interval("Curve", "average_precision", max_rows=10_000),
    _compare("average_precision", Kind.SCORES, takes_pos_label=True, max_rows=10_000),
    _compare("roc_auc", Kind.SCORES, takes_pos_label=True, **SORTS),
    _compare("accuracy", Kind.LABELS),
    _compare("matthews_corrcoef", Kind.LABELS, max_classes=10),
    _grouped("Confusion", "groups", _each_group),
    _grouped("Curve", "groups", _each_group),
    _grouped("Curve", "table()", methodcaller("table")),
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
    *of_every_class("ClassScores"),
    *attributes("ClassScores", "multilabel confusion confidence"),
    score("ClassScores", "roc_auc_ovr", function("roc_auc_score", multi_class="ovr").sklearn),
    score("ClassScores", "top_5_accuracy", function("top_k_accuracy_score", k=5).sklearn),
    score("ClassScores", "log_loss", LOG_LOSS),
    interval("ClassScores", "top_5_accuracy"),
    alone("ClassScores", "curve(0)", methodcaller("curve", 0)),
    alone("ClassScores", "per_class()", methodcaller("per_class")),
    alone("ClassScores", "calibration()", methodcaller("calibration")),
    alone("ClassScores", "plot()", lambda state: state.plot(ax=_axes())),
    Subject("ClassScores.at(0.3)", Kind.TAG_SCORES, Calls(_tags_at_threshold)),
    _grouped("ClassScores", "groups", _each_group),
    _grouped("ClassScores", "table()", methodcaller("table")),
    scan("ClassScores", "scores", methodcaller("score", "log_loss"), LOG_LOSS),
    alone("Curve", "gains()", methodcaller("gains")),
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
