"""Every kind of state, with seeded rows to fill it and the functions' answers."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import ROUND_FLOOR, Context
from pathlib import Path

import fourfold as ff
import numpy as np
import pytest
from checks import assert_close
from fourfold import _reports

SAVED = Path(__file__).parent / "saved"
BIRDS = ["wren", "owl", "Owl", "鹤", "élan", ""]
# Batches of up to 4,096 rows are added in place, and larger ones are counted apart.
SMALL, LARGE = 300, 10_000
IGNORED = 255


def choice(*values, dtype=None):
    """The last value is the rarest and comes late, so that some parts lack it."""

    def column(random, rows):
        places = random.integers(0, len(values) - (len(values) > 2), rows)
        places[-max(1, rows // 50) :] = len(values) - 1
        return np.array(values, dtype)[places]

    return column


def uniform(*width, dtype=np.float64):
    return lambda random, rows: random.random((rows, *width)).astype(dtype)


def indicators(random, rows):
    return (random.random((rows, 4)) < 0.4).astype(np.int8)


def probabilities(width, dtype=np.float64):
    return lambda random, rows: random.dirichlet(np.ones(width), rows).astype(dtype)


def logits(width):
    return lambda random, rows: random.normal(0, 3, (rows, width))


def best_three(random, rows):
    return np.array(BIRDS)[random.random((rows, len(BIRDS))).argsort()[:, :3]]


def tags(random, rows):
    chosen = indicators(random, rows)
    chosen[: rows // 2, 0] = 0
    return np.array([{BIRDS[at] for at in np.flatnonzero(row)} for row in chosen])


def round_down(scores, digits):
    grid = Context(digits, ROUND_FLOOR)
    return np.array([float(grid.create_decimal(repr(float(score)))) for score in scores])


def take(columns, rows):
    return {
        name: take(column, rows) if name == "by" else column[rows]
        for name, column in columns.items()
    }


def is_null(column):
    return np.array([value is None or value != value for value in column.tolist()], bool)


@dataclass
class Kind:
    state: type
    columns: dict[str, Callable]
    options: dict = field(default_factory=dict)

    def rows(self, count, seed=0):
        random = np.random.default_rng(seed)

        def draw(makers):
            return {
                name: draw(make) if name == "by" else make(random, count)
                for name, make in makers.items()
            }

        return draw(self.columns)

    def count(self, columns=None):
        return self.state(**(columns or {}), **self.options)

    def has_float_weights(self):
        """Or weights so large that their squares are rounded."""
        weights = self.rows(9).get("sample_weight", np.array(0))
        return weights.dtype.kind == "f" or weights.max() > 2**26

    def assert_same(self, actual, expected):
        if self.has_float_weights() or self.state is ff.ClassScores:
            assert_close_json(actual.to_json(), expected.to_json())
        else:
            assert actual.to_json() == expected.to_json()
            assert actual == expected

    def usable(self, columns):
        """The rows that are counted, and how many of the others are reported as dropped."""
        columns = {name: column for name, column in columns.items() if name != "by"}
        if "ignore" in self.options:
            columns = take(columns, columns["y_true"] != IGNORED)
        nulls = np.any([is_null(column) for column in columns.values()], axis=0)
        return take(columns, ~nulls), int(nulls.sum())

    def answers(self, columns, labels):
        """Some metrics by name, as the functions give them on the usable rows."""
        columns = self.usable(columns)[0]
        weights, truth = {"sample_weight": columns.get("sample_weight")}, columns["y_true"]
        if self.state is ff.Curve:
            scores, truth = columns["y_score"], truth == self.options.get("pos_label", 1)
            if digits := self.options.get("score_digits"):
                scores = round_down(scores, digits)
            return {
                "roc_auc": ff.roc_auc_score(truth, scores, **weights),
                "average_precision": ff.average_precision_score(truth, scores, **weights),
            }
        if self.state is ff.ClassScores:
            return self.class_answers(columns, weights)
        if "scores" in columns:
            classes = np.array(self.options.get("classes", range(columns["scores"].shape[1])))
            predicted = classes[columns["scores"].argmax(axis=1)]
        else:
            predicted = columns["y_pred"]
        if isinstance(truth[0], set):
            truth, predicted = (
                np.array([[label in row for label in labels] for row in side])
                for side in (truth, predicted)
            )
        averages = ["macro", "weighted", "samples" if truth.ndim == 2 else "micro"]
        return {"accuracy": ff.accuracy_score(truth, predicted, **weights)} | {
            f"f1_{average}": ff.f1_score(truth, predicted, average=average, **weights)
            for average in averages
        }

    def class_answers(self, columns, weights):
        truth, scores = columns["y_true"], columns.get("scores")
        if scores is None:
            is_listed = (columns["ranked"][:, :2] == truth[:, None]).any(axis=1)
            return {
                "accuracy": ff.accuracy_score(truth, columns["ranked"][:, 0], **weights),
                "top_2_accuracy": np.average(is_listed, weights=weights["sample_weight"]),
            }
        if self.options.get("multilabel"):
            return {
                "f1_samples": ff.f1_score(truth, scores >= 0.5, average="samples", **weights),
                "roc_auc_ovr": ff.roc_auc_score(truth, scores, **weights),
            }
        if self.options.get("logits"):
            scores = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        classes = self.options.get("classes", list(range(scores.shape[1])))
        places = np.array([classes.index(label) for label in truth.tolist()])
        every = weights | {"labels": range(len(classes))}
        answers = {
            "accuracy": ff.accuracy_score(places, scores.argmax(axis=1), **weights),
            "top_2_accuracy": ff.top_k_accuracy_score(places, scores, **every),
            "log_loss": ff.log_loss(places, scores, **every),
            "brier_score": ff.brier_score_loss(places, scores, **every),
        }
        if self.options.get("curves", True):
            if digits := self.options.get("score_digits"):
                scores = round_down(scores.ravel(), digits).reshape(scores.shape)
            marks = places[:, None] == np.arange(len(classes))
            answers["roc_auc_ovr"] = ff.roc_auc_score(marks, scores, **weights)
        return answers


def render(confusion, curve, format, **options):
    """One report on both, as the command makes it."""
    return _reports.render(
        [own for own in (confusion, curve) if own is not None], format, **options
    )


def assert_close_json(actual, expected):
    def parse(text):
        floats = []
        return json.loads(text, parse_float=lambda number: floats.append(float(number))), floats

    (actual, actual_floats), (expected, expected_floats) = parse(actual), parse(expected)
    assert actual == expected
    assert_close(np.array(actual_floats), expected_floats, rtol=1e-9)


def confusion(labels, predicted=None, options=None, **columns):
    prediction = {} if "scores" in columns else {"y_pred": predicted or labels}
    return Kind(ff.Confusion, {"y_true": labels} | prediction | columns, options or {})


def curve(scores, labels=None, options=None, **columns):
    return Kind(ff.Curve, {"y_true": labels or BINARY, "y_score": scores} | columns, options or {})


def class_scores(labels, options=None, **columns):
    return Kind(ff.ClassScores, {"y_true": labels} | columns, options or {})


BINARY, NUMBERS, TEXT = choice(0, 1), choice(3, 1, 4, 2, 0), choice(*BIRDS)
WHOLE_WEIGHTS, FLOAT_WEIGHTS = choice(0, 1, 5, 17), uniform()
ONE_KEY = {"country": choice("DE", "中国", None, "AR", dtype=object)}
SEVERAL_KEYS = {"shop": choice(2.0, np.nan, 1.0, -7.0), "new": choice(False, True)} | ONE_KEY
TIED = choice(0.25, -0.0, 0.0, 0.1, 0.9, 1.0)
PATIENTS = choice(*(f"p{number}" for number in range(40)))
MULTILABEL, DROP = {"multilabel": True}, {"missing": "drop"}

KINDS = {
    "plain": confusion(NUMBERS),
    "bools": confusion(choice(False, True)),
    "float-labels": confusion(choice(2.0, -1.0, 1e15)),
    "large-labels": confusion(choice(2**64 - 1, 2**53 + 1, 2**53, 0, dtype=np.uint64)),
    "many-labels": confusion(lambda random, rows: random.integers(0, 700, rows) * 1001),
    "text": confusion(TEXT, choice(*BIRDS[::-1], dtype=object)),
    "whole-weights": confusion(NUMBERS, sample_weight=WHOLE_WEIGHTS),
    "large-weights": confusion(BINARY, sample_weight=choice(2**47 + 1, 2**46, 3)),
    "float-weights": confusion(TEXT, sample_weight=FLOAT_WEIGHTS),
    "classes": confusion(TEXT, options={"classes": ["unseen", *BIRDS], "pos_label": "owl"}),
    "ignore": confusion(choice(0, IGNORED, 1, 2, dtype=np.uint8), NUMBERS, {"ignore": IGNORED}),
    "drop": confusion(
        choice("a", None, "b", "c", dtype=object),
        options=DROP,
        sample_weight=choice(1.5, np.nan, 0.1, 2.0),
        by=ONE_KEY,
    ),
    "one-key": confusion(NUMBERS, by=ONE_KEY),
    "several-keys": confusion(TEXT, sample_weight=WHOLE_WEIGHTS, by=SEVERAL_KEYS),
    "clusters": confusion(TEXT, cluster=PATIENTS),
    "clusters-grouped": confusion(
        NUMBERS, sample_weight=WHOLE_WEIGHTS, by=SEVERAL_KEYS, cluster=PATIENTS
    ),
    "frequencies": confusion(
        NUMBERS, options={"weight_kind": "frequency"}, sample_weight=WHOLE_WEIGHTS
    ),
    "argmax": confusion(NUMBERS, scores=uniform(5, dtype=np.float32)),
    "argmax-classes": confusion(TEXT, options={"classes": BIRDS}, scores=uniform(6), by=ONE_KEY),
    "indicators": confusion(indicators, options=MULTILABEL),
    "indicators-grouped": confusion(
        indicators,
        options=MULTILABEL | {"classes": BIRDS[:4]},
        sample_weight=FLOAT_WEIGHTS,
        by=ONE_KEY,
    ),
    "tags": confusion(tags, options=MULTILABEL),
    "tags-grouped": confusion(tags, options=MULTILABEL, sample_weight=WHOLE_WEIGHTS, by=ONE_KEY),
    "tags-clusters": confusion(tags, options=MULTILABEL, by=ONE_KEY, cluster=PATIENTS),
    "curve": curve(uniform()),
    "curve-float32": curve(uniform(dtype=np.float32), choice(-1, 1)),
    "curve-large-scores": curve(choice(2**62, 2**62 + 1, -(2**63), 5, 2**63 - 1)),
    "curve-unsigned-scores": curve(choice(2**64 - 1, 2**64 - 2, 0, 7, dtype=np.uint64)),
    "curve-text": curve(TIED, choice("ok", "fraud"), {"pos_label": "fraud"}),
    "curve-grid": curve(uniform(), options={"score_digits": 2}),
    "curve-whole-weights": curve(TIED, sample_weight=WHOLE_WEIGHTS),
    "curve-float-weights": curve(uniform(), sample_weight=FLOAT_WEIGHTS),
    "curve-drop": curve(choice(0.5, np.nan, 0.1, 0.7), choice(0, np.nan, 1, 1), DROP, by=ONE_KEY),
    "curve-grouped": curve(uniform(), by=SEVERAL_KEYS),
    "curve-grid-grouped": curve(
        uniform(), options={"score_digits": 1}, sample_weight=FLOAT_WEIGHTS, by=ONE_KEY
    ),
    "curve-ignore": curve(uniform(), choice(0, IGNORED, 1, 1), {"ignore": IGNORED}, by=ONE_KEY),
    "curve-clusters": curve(uniform(), by=ONE_KEY, cluster=PATIENTS),
    "classes-probabilities": class_scores(NUMBERS, scores=probabilities(5, np.float32)),
    "classes-logits": class_scores(
        TEXT, {"classes": BIRDS, "logits": True}, scores=logits(6), sample_weight=FLOAT_WEIGHTS
    ),
    "classes-grouped": class_scores(
        choice(0, IGNORED, 2, np.nan, 1, 1),
        DROP | {"ignore": IGNORED},
        scores=probabilities(3),
        by=ONE_KEY,
    ),
    "classes-grid": class_scores(
        NUMBERS, {"score_digits": 1}, scores=probabilities(5), sample_weight=WHOLE_WEIGHTS
    ),
    "classes-no-curves": class_scores(
        NUMBERS, {"curves": False}, scores=probabilities(5), by=ONE_KEY
    ),
    "classes-clusters": class_scores(NUMBERS, scores=probabilities(5), cluster=PATIENTS),
    "classes-ranked": class_scores(TEXT, ranked=best_three, by=ONE_KEY),
    "classes-multilabel": class_scores(indicators, MULTILABEL, scores=uniform(4), by=ONE_KEY),
}


def each_kind(condition=lambda kind: True):
    chosen = {name: kind for name, kind in KINDS.items() if condition(kind)}
    return pytest.mark.parametrize("kind", chosen.values(), ids=list(chosen))
