"""Hypothesis strategies. A `*_call` strategy gives `(columns, options)` for a named function."""

import math

from checks import AVERAGED_FUNCTIONS, CURVES
from hypothesis import strategies as st

MAX_ROWS = 16
LABEL_SETS = [
    [0, 1, 2, 3, 4],
    [1, -1, 0, -5, 9],
    [10**18, -(10**18), 7, 10**18 + 1, 70_000],
    [0.0, 1.0, -3.0, 2.0, 1e6],
    ["wren", "owl", "Owl", "gull 2", "élan"],
    [False, True],
]
WHOLE_WEIGHTS = st.integers(1, 5)
# Eighths add without rounding, so any two libraries agree on which sums are zero or equal.
EXACT_WEIGHTS = (WHOLE_WEIGHTS, st.integers(1, 40).map(lambda n: n / 8))
ROUNDED_WEIGHTS = (*EXACT_WEIGHTS, st.integers(1, 40).map(lambda n: n / 10))
SCORES = (
    st.integers(-3, 3),
    st.sampled_from([-0.0, 0.0, 0.25, 0.5, 0.75, 1.0]),
    st.floats(-1e6, 1e6),
)


def column(elements, rows):
    return st.lists(elements, min_size=rows, max_size=rows)


def subsets(values, min_size=1):
    """Some of the values, in any order."""
    return st.lists(st.sampled_from(values), min_size=min_size, unique=True)


def some_of(**options):
    """Keyword arguments, each of which may be left at its default."""
    choices = {k: st.sampled_from(v) if isinstance(v, list) else v for k, v in options.items()}
    return st.fixed_dictionaries({}, optional=choices)


def weights(rows, kinds=EXACT_WEIGHTS, zeros=True):
    def of_kind(kind):
        return column(st.one_of(kind, kind.map(lambda w: w * 0)) if zeros else kind, rows)

    return st.sampled_from(kinds).flatmap(of_kind).filter(any)


def indicators(rows, width):
    return column(column(st.integers(0, 1), width), rows)


def _label_options(name, labels, averages):
    """The parameters of a label function, other than sample_weight."""
    listed = subsets(labels)
    zero_division = ["warn", 0.0, 1.0, math.nan]
    if name in AVERAGED_FUNCTIONS:
        required = {"average": st.sampled_from(averages)}
        optional = {"labels": listed, "zero_division": st.sampled_from(zero_division)}
        if name in ("fbeta_score", "precision_recall_fscore_support"):
            required["beta"] = st.sampled_from([1, 0.5, 2, 0.3, 0, math.inf])
        if name == "precision_recall_fscore_support":
            optional["warn_for"] = subsets(["precision", "recall", "f-score"], 0).map(tuple)
        return st.fixed_dictionaries(required, optional=optional)
    return {
        "confusion_matrix": some_of(labels=listed, normalize=["true", "pred", "all"]),
        "multilabel_confusion_matrix": some_of(labels=listed, samplewise=["samples" in averages]),
        "accuracy_score": some_of(normalize=[False]),
        "zero_one_loss": some_of(normalize=[False]),
        "balanced_accuracy_score": some_of(adjusted=[True]),
        "cohen_kappa_score": some_of(
            labels=listed, weights=["linear", "quadratic"], replace_undefined_by=[0.0, -1.0]
        ),
        "class_likelihood_ratios": some_of(
            labels=st.permutations(labels), replace_undefined_by=[1.0, {"LR+": 9.0, "LR-": 0.5}]
        ),
        "classification_report": some_of(labels=listed, zero_division=zero_division).map(
            lambda options: options | {"output_dict": True}
        ),
    }.get(name, some_of())


@st.composite
def label_call(draw, name, weight_kinds=EXACT_WEIGHTS):
    labels = draw(st.sampled_from(LABEL_SETS))
    if name == "class_likelihood_ratios":
        labels = labels[:2]
        rows = draw(st.integers(2, MAX_ROWS))
        y_true = draw(covering(labels, rows))
        y_pred = draw(column(st.sampled_from(labels), rows))
    else:
        # The labels left over are the absent ones that labels= can list.
        present = st.sampled_from(labels[: draw(st.sampled_from([2, 3, 4]))])
        rows = draw(st.integers(1, MAX_ROWS))
        y_true, y_pred = draw(column(present, rows)), draw(column(present, rows))
    options = draw(_label_options(name, labels, ["binary", None, "micro", "macro", "weighted"]))
    if options.get("average") == "binary":
        options["pos_label"] = draw(st.sampled_from(labels[:3]))
    zeros = name != "class_likelihood_ratios"
    options |= draw(some_of(sample_weight=weights(rows, weight_kinds, zeros)))
    return (y_true, y_pred), options


@st.composite
def multilabel_call(draw, name, weight_kinds=EXACT_WEIGHTS):
    rows, width = draw(st.integers(1, 8)), draw(st.integers(2, 4))
    averages = ["samples", None, "micro", "macro", "weighted"]
    options = draw(_label_options(name, list(range(width)), averages))
    options |= draw(some_of(sample_weight=weights(rows, weight_kinds, zeros=False)))
    return (draw(indicators(rows, width)), draw(indicators(rows, width))), options


@st.composite
def covering(draw, labels, rows):
    """A column in which every label occurs."""
    rest = draw(column(st.sampled_from(labels), rows - len(labels)))
    return draw(st.permutations(labels + rest))


@st.composite
def distribution(draw, width):
    """Probabilities in sixteenths, which sum to exactly one and often tie."""
    cuts = [0, *sorted(draw(column(st.integers(0, 16), width - 1))), 16]
    return [(cuts[i + 1] - cuts[i]) / 16 for i in range(width)]


@st.composite
def ranking_call(draw, name):
    """Two classes, of which one may be absent, against one score."""
    labels = draw(st.sampled_from([[0, 1], [-1, 1], [False, True], [7, 3], ["yes", "no"]]))
    rows = draw(st.integers(1, MAX_ROWS))
    y_true = draw(column(st.sampled_from(labels), rows))
    y_score = draw(column(draw(st.sampled_from(SCORES)), rows))
    options = draw(some_of(sample_weight=weights(rows, zeros=name != "det_curve")))
    if name == "roc_auc_score":
        options |= draw(some_of(max_fpr=[1, 0.5, 0.1, 0.875], pos_label=y_true))
    elif labels[1] != 1 or draw(st.booleans()):
        options["pos_label"] = draw(st.sampled_from(y_true))
    if name in CURVES and name != "confusion_matrix_at_thresholds":
        options |= draw(some_of(drop_intermediate=[True, False]))
    return (y_true, y_score), options


@st.composite
def multilabel_ranking_call(draw, name):
    rows, width = draw(st.integers(2, 8)), draw(st.integers(2, 4))
    y_score = draw(column(column(draw(st.sampled_from(SCORES)), width), rows))
    averages = ["micro", "macro", "weighted", "samples", None]
    options = draw(some_of(average=averages, sample_weight=weights(rows, zeros=False)))
    if name == "roc_auc_score":
        options |= draw(some_of(max_fpr=[0.25, 0.7]))
    return (draw(indicators(rows, width)), y_score), options


@st.composite
def multiclass_call(draw, name):
    """A column of scores for each class."""
    labels = sorted(draw(st.sampled_from(LABEL_SETS[:-1]))[: draw(st.integers(3, 5))])
    rows, width = draw(st.integers(len(labels), 10)), len(labels)
    options = draw(some_of(sample_weight=weights(rows, zeros=False)))
    present = labels
    if name != "average_precision_score" and draw(st.booleans()):
        options["labels"] = labels
        present = draw(subsets(labels, min_size=2))
    row = distribution(width)
    if name in ("top_k_accuracy_score", "hinge_loss"):
        row = column(draw(st.sampled_from(SCORES[:2])), width)
    elif name == "roc_auc_score" and draw(st.booleans()):
        options |= {"multi_class": "ovo", "sample_weight": None}
        options |= draw(some_of(average=["weighted"]))
    elif name == "roc_auc_score":
        options |= {"multi_class": "ovr"} | draw(some_of(average=["micro", "weighted", None]))
    elif name == "average_precision_score":
        options |= draw(some_of(average=["micro", "weighted", "samples", None]))
    options |= draw(_loss_options(name, width))
    return (draw(covering(present, rows)), draw(column(row, rows))), options


@st.composite
def binary_loss_call(draw, name):
    labels = sorted(draw(st.sampled_from(LABEL_SETS))[:2])
    rows = draw(st.integers(2, MAX_ROWS))
    options = draw(some_of(sample_weight=weights(rows, zeros=False), labels=[labels]))
    if name in ("top_k_accuracy_score", "hinge_loss"):
        score = draw(st.sampled_from(SCORES))
    else:
        score = draw(st.sampled_from([st.integers(0, 100).map(lambda n: n / 100), distribution(2)]))
    y_score = draw(column(score, rows))
    takes_pos_label = "brier" in name and not isinstance(y_score[0], list)
    if takes_pos_label and (isinstance(labels[0], str) or draw(st.booleans())):
        options["pos_label"] = draw(st.sampled_from(labels))
    options |= draw(_loss_options(name, 2))
    return (draw(covering(labels, rows)), y_score), options


def _loss_options(name, classes):
    return {
        "log_loss": some_of(normalize=[False]),
        "brier_score_loss": some_of(scale_by_half=[True, False, "auto"]),
        "top_k_accuracy_score": some_of(k=st.integers(1, classes + 1), normalize=[False]),
    }.get(name, some_of())
