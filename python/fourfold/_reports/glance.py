"""What a prompt and a notebook show. Neither works out intervals or the figures of groups."""

import copy

from .._confusion import Confusion
from .._curve import Curve
from .._state import State
from . import layout, wording
from .gather import class_listing, label_values, positive_label, score_values, small_matrix, split
from .markup import serialized, table, tag
from .model import defined

DIGITS = 4
MOST_CLASSES = 10


def summary_line(state: State) -> str:
    if not state.rows:
        return f"<{_description(state)}>"
    if isinstance(state, Confusion):
        metric, value = "accuracy", state.score("accuracy", zero_division=0.0)
    else:
        metric, value = "roc_auc", state._counts.score("roc_auc")
    return f"<{_description(state)}, {metric} {wording.figure(defined(value), DIGITS)}>"


def _description(state: State) -> str:
    facts = [wording.extent(state.rows, state.dropped, state.weighted)]
    if isinstance(state, Confusion):
        facts.append(wording.class_count(len(state.labels), state.multilabel))
    elif isinstance(state, Curve):
        facts.append(f"positive class {wording.name(state.pos_label)}")
    if state.by:
        facts.append(wording.grouping(state.by))
    return f"{type(state).__name__}: {', '.join(facts)}"


def notebook_table(state: State) -> str:
    state = copy.copy(state)
    confusion, curve = split(state)
    if confusion is not None:
        values = label_values(confusion, positive_label(confusion, None))
    elif curve is not None:
        values = score_values(curve)
    figures = [wording.figure(defined(value), DIGITS) for value in values.values()]
    parts = [tag("p", _description(state))]
    for section in [layout.Section("", list(values), [figures], 0), *_details(confusion)]:
        parts += [tag("p", tag("b", section.title))] if section.title else []
        parts += [table(section), *(tag("p", note) for note in section.notes)]
    # These classes keep MathJax from reading a label's dollar signs as a formula.
    return serialized(tag("div", *parts, class_="tex2jax_ignore mathjax_ignore"))


def _details(confusion: Confusion | None) -> list[layout.Section]:
    if confusion is None:
        return []
    if matrix := layout.matrix(small_matrix(confusion)):
        return matrix
    listed = class_listing(confusion, None, None, MOST_CLASSES)
    notes = [f"report() lists more of the {listed.total:,}."] if listed.total > MOST_CLASSES else []
    return [section._replace(notes=notes) for section in layout.classes(listed, DIGITS)]
