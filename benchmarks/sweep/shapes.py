"""What a call's input can look like, and how to build it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from benchmarks import data
from benchmarks.containers import held_in


class Kind(Enum):
    LABELS = auto()
    BINARY_LABELS = auto()
    GROUPED_LABELS = auto()
    INDICATORS = auto()
    SCORES = auto()
    CLASS_SCORES = auto()
    TAG_SCORES = auto()
    POINTS = auto()


BINARY = {Kind.BINARY_LABELS, Kind.SCORES}
PREDICTED_LABELS = {Kind.LABELS, Kind.BINARY_LABELS, Kind.GROUPED_LABELS, Kind.INDICATORS}
MATRICES = {Kind.INDICATORS, Kind.CLASS_SCORES, Kind.TAG_SCORES}

# From class codes to label values. Each keeps the order of the classes.
LABEL_VALUES = {
    "negative": lambda codes: 2 * codes - 1,
    "far apart": lambda codes: codes * 1_000_003,
    "near 10^18": lambda codes: codes + 10**18,
    "text": lambda codes: data.CLASS_NAMES[codes],
    "Chinese text": lambda codes: np.array(sorted("猫狗鸟鱼马牛羊猪鸡鸭"))[codes] + "类",
    "long text": lambda codes: ("products/home and garden/" * 3 + data.CLASS_NAMES)[codes],
}
LAYOUTS = {
    "strided": lambda array: array.repeat(2, axis=0)[::2],
    "backwards": lambda array: array[::-1],
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": lambda array: np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1),
    "Fortran": np.asfortranarray,
}


class Inputs(NamedTuple):
    columns: tuple
    greatest_label: object


@dataclass(frozen=True)
class Shape:
    """The defaults are the base case."""

    rows: int = 100_000
    classes: int = 10
    groups: int = 10
    skew: float = 0.0
    accuracy: float = data.ACCURACY
    # The column that the rows are sorted by.
    sorted_by: int | None = None
    label_values: str | None = None
    true_dtype: str | None = None
    pred_dtype: str | None = None
    score_dtype: str = "float64"
    distribution: str = "smooth"
    weight_dtype: str | None = None
    layout: str | None = None
    container: str = "numpy"

    def build(self, kind):
        columns = self._draw(kind)
        if self.sorted_by is not None:
            columns = data.sorted_by(columns[self.sorted_by], columns)
        y_true, y_output, *more = columns

        y_true = self._as_labels(y_true, self.true_dtype)
        if kind in PREDICTED_LABELS:
            y_output = self._as_labels(y_output, self.pred_dtype or self.true_dtype)
            columns = held_in(self.container, self._laid_out(y_true, y_output))
        else:
            columns = self._with_scores(*self._laid_out(y_true, y_output))
        if self.weight_dtype:
            more.append((2 * data.weights(self.rows)).astype(self.weight_dtype))
        greatest_label = np.unique(y_true)[-1].item() if kind in BINARY else None
        return Inputs((*columns, *more), greatest_label)

    def _draw(self, kind):
        match kind:
            case Kind.LABELS | Kind.BINARY_LABELS:
                classes = 2 if kind in BINARY else self.classes
                return data.labels(self.rows, classes, skew=self.skew, accuracy=self.accuracy)
            case Kind.GROUPED_LABELS:
                return *self._draw(Kind.LABELS), data.groups(self.rows, self.groups)
            case Kind.INDICATORS:
                return data.indicators(self.rows, self.classes)
            case Kind.SCORES:
                return data.scores(self.rows, self.score_dtype, self.distribution, self.skew)
            case Kind.CLASS_SCORES:
                classes = min(self.classes, self.rows)
                return data.class_probabilities(self.rows, classes, self.score_dtype, self.skew)
            case Kind.TAG_SCORES:
                return data.tag_scores(self.rows, self.classes, self.score_dtype)
            case Kind.POINTS:
                x = np.linspace(0, 1, self.rows, dtype=self.score_dtype)
                return x, np.sqrt(x)

    def _as_labels(self, codes, dtype):
        if self.label_values:
            return LABEL_VALUES[self.label_values](codes)
        return codes.astype(dtype) if dtype else codes

    def _laid_out(self, *columns):
        return tuple(map(LAYOUTS[self.layout], columns)) if self.layout else columns

    def _with_scores(self, y_true, y_score):
        """A container made for labels, or for a matrix, holds only the column that it suits."""
        if self.container.endswith("frame") and y_true.ndim == 1:
            return y_true, *held_in(self.container, [y_score])
        if self.label_values or self.container.endswith("categorical"):
            return *held_in(self.container, [y_true]), y_score
        return held_in(self.container, (y_true, y_score))
