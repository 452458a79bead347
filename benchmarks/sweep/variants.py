"""The departures from the base case, and the kinds of input that each applies to."""

from typing import NamedTuple

from benchmarks.sweep.shapes import BINARY, MATRICES, Kind, Shape

EVERY_KIND = set(Kind)
LABEL_PAIRS = {Kind.LABELS, Kind.BINARY_LABELS}
COLUMNS = LABEL_PAIRS | {Kind.SCORES}
ONE_LABEL_A_ROW = COLUMNS | {Kind.CLASS_SCORES}
WITH_SCORES = {Kind.SCORES, Kind.CLASS_SCORES, Kind.TAG_SCORES, Kind.POINTS}
WITH_WEIGHTS = EVERY_KIND - {Kind.GROUPED_LABELS, Kind.POINTS}


class Variant(NamedTuple):
    name: str
    kinds: set[Kind]
    shape: Shape


def variant(name, kinds, **changes):
    return Variant(name, kinds, Shape(**changes))


def each(factor, values, kinds, name="{}", **changes):
    return [variant(name.format(value), kinds, **{factor: value}, **changes) for value in values]


def text_in(containers, kinds):
    return each("container", containers, kinds, "text in {}", label_values="text")


BASE = variant("base", EVERY_KIND)
SIZES = [
    *each("rows", [10, 1_000, 1_000_000, 10_000_000], EVERY_KIND, "size {:,}"),
    *each("classes", [2, 1_000, 50_000], {Kind.LABELS}, "K={:,}"),
    *each("classes", [3, 100], MATRICES, "K={:,}"),
    *each("groups", [1_000], {Kind.GROUPED_LABELS}, "{:,} groups"),
]
VARIANTS = [
    BASE,
    *SIZES,
    variant("one class dominates", ONE_LABEL_A_ROW, skew=6),
    variant("long tail of 1,000 classes", {Kind.LABELS}, classes=1_000, skew=1),
    variant("all right", LABEL_PAIRS, accuracy=1.0),
    variant("mostly wrong", LABEL_PAIRS, accuracy=0.1),
    variant("sorted by label", ONE_LABEL_A_ROW, sorted_by=0),
    variant("sorted by score", {Kind.SCORES}, sorted_by=1),
    *each("distribution", ["3 decimals", "crowded at 0 and 1"], {Kind.SCORES}, "scores {}"),
    *each("true_dtype", ["uint8", "int32", "float64"], ONE_LABEL_A_ROW, "{} labels"),
    *each("true_dtype", ["int16", "uint64", "float32"], LABEL_PAIRS, "{} labels"),
    *each("true_dtype", ["int64", "float32"], {Kind.INDICATORS}, "{} indicators"),
    variant("bool labels", BINARY | {Kind.INDICATORS}, true_dtype="bool"),
    *each("pred_dtype", ["uint8", "float32"], LABEL_PAIRS, "int64 against {}"),
    variant("float32 scores", WITH_SCORES, score_dtype="float32"),
    variant("float16 scores", {Kind.SCORES}, score_dtype="float16"),
    *each("weight_dtype", ["float64", "int64"], WITH_WEIGHTS, "{} weights"),
    variant("float32 weights", COLUMNS, weight_dtype="float32"),
    *each("label_values", ["negative", "far apart", "text"], ONE_LABEL_A_ROW, "{} labels"),
    *each("label_values", ["near 10^18", "Chinese text", "long text"], {Kind.LABELS}, "{} labels"),
    variant("strided", EVERY_KIND, layout="strided"),
    *each("layout", ["backwards", "byte-swapped", "unaligned"], COLUMNS),
    variant("Fortran order", MATRICES, layout="Fortran"),
    *each("container", ["list", "torch"], EVERY_KIND - {Kind.GROUPED_LABELS}),
    *each("container", ["pandas", "Polars", "Arrow"], COLUMNS | {Kind.POINTS}),
    *each("container", ["pandas nullable", "pandas categorical", "Arrow chunks"], COLUMNS),
    *each("container", ["pandas frame", "Polars frame"], MATRICES),
    *each("container", ["CSR", "CSC"], {Kind.INDICATORS}),
    *text_in(["object array"], COLUMNS),
    *text_in(["list", "numpy S", "numpy StringDType", "Arrow"], {Kind.LABELS}),
    *text_in(["pandas", "pandas categorical", "Polars", "Polars categorical"], {Kind.LABELS}),
]
