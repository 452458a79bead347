"""Every method of every object, timed on counts that have just been made."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from operator import attrgetter, methodcaller
from typing import NamedTuple

import fourfold as ff

from benchmarks.sweep.forms import FORMS, Size
from benchmarks.sweep.methods import new_axes
from benchmarks.sweep.tasks import Task

BATCH_ROWS = 500
# Of a matrix, so many values stand for one row.
VALUES_A_ROW = 2
SIZES = {
    "small": Size(200, classes=3, groups=2),
    "large": Size(200_000),
    "many classes": Size(20_000, classes=2_000),
    "many groups": Size(20_000, groups=1_000),
    "weights": Size(10_000, groups=20, beside="sample_weight"),
    "clusters": Size(10_000, groups=20, beside="cluster"),
}


class Method(NamedTuple):
    """`text` starts with its name, and `prepare` takes a form and its columns."""

    text: str
    prepare: Callable
    needs_groups: bool = False
    # False for what is only a look-up, or mostly drawing.
    may_grow: bool = True

    def suits(self, form, size):
        name = self.text.partition("(")[0]
        is_there = hasattr(form.cls, name) and name not in form.lacks.split()
        return is_there and (size.groups > 0 or not self.needs_groups)

    def title(self, form):
        return f"{form.cls.__name__}.{self.text.format(*form.metrics)} of {form.name}"

    def fresh(self, form, size):
        return lambda: self.prepare(form, form.columns(size))


def asking(text, ask, **traits):
    return Method(text, lambda form, columns: partial(ask, form.count(columns)), **traits)


def calling(name, *arguments, **traits):
    text = f"{name}({', '.join(map(repr, arguments))})"
    return asking(text, methodcaller(name, *arguments), **traits)


def for_each_metric(text, ask, **traits):
    def prepare(place, form, columns):
        return partial(ask, form.count(columns), form.metrics[place])

    return [Method(text.format(f"{{{at}}}"), partial(prepare, at), **traits) for at in (0, 1)]


def _model(state):
    return {"model": "new"} if isinstance(state, ff.Paired) else {}


def _unless_refused(name):
    def ask(state, metric):
        with suppress(ff.NoIntervalError):
            getattr(state, name)(metric, **_model(state))

    return ask


def _table_with_ends(state, metric):
    return state.table(metric, **{} if isinstance(state, ff.Paired) else {"intervals": True})


def _check(state, metric):
    gate = f"{metric}{'.change' if isinstance(state, ff.Paired) else ''}.low>=0"
    return str(state.check(gate, each=[gate] if state.by else []))


def _batches(columns):
    def cut(column, rows):
        is_named = isinstance(column, dict)
        return {name: cut(own, rows) for name, own in column.items()} if is_named else column[rows]

    ends = range(0, len(columns["y_true"]) + BATCH_ROWS, BATCH_ROWS)
    return [cut(columns, slice(*span)) for span in pairwise(ends)]


def _settled(state):
    """Counts put off merging their parts until they are read."""
    return state.labels, state


def _counting(form, columns):
    return lambda: _settled(form.count(columns))


def _updates(form, columns):
    def update_all(state, batches):
        for batch in batches:
            state.update(**batch)
        return _settled(state)

    return partial(update_all, form.blank(), _batches(columns))


def _additions(form, columns):
    def add_all(total, parts):
        for part in parts:
            total += part
        return _settled(total)

    return partial(add_all, form.blank(), list(map(form.count, _batches(columns))))


def _loading(save, load):
    return lambda form, columns: partial(load(form), save(form.count(columns)))


COUNTING = Method("__init__()", _counting)
LOOK_UPS = "rows dropped weighted by multilabel pos_label score_digits features depth bins"
METHODS = [
    COUNTING,
    Method(f"update() with each {BATCH_ROWS} rows", _updates),
    Method(f"__add__() as += of each {BATCH_ROWS} rows", _additions),
    asking("__eq__()", lambda state: state == state),
    asking("__repr__()", repr),
    asking("__reduce__() to pickle", pickle.dumps),
    Method("__reduce__() to unpickle", _loading(pickle.dumps, lambda _: pickle.loads)),
    calling("to_json"),
    Method("from_json()", _loading(methodcaller("to_json"), attrgetter("cls.from_json"))),
    *for_each_metric("score({})", lambda state, metric: state.score(metric, **_model(state))),
    *for_each_metric("interval({})", _unless_refused("interval")),
    *for_each_metric("compare({})", _unless_refused("compare")),
    *for_each_metric("weakest({})", _unless_refused("weakest")),
    *for_each_metric("table({}) with intervals", _table_with_ends, needs_groups=True),
    *for_each_metric("check({}.low)", _check),
    calling("table", needs_groups=True),
    asking(
        "groups()", lambda state: [own.rows for own in state.groups.values()], needs_groups=True
    ),
    calling("report"),
    calling("report", "html"),
    calling("report", "json"),
    *map(calling, ["per_class", "top_confusions", "thresholds", "gains", "calibration"]),
    calling("at", 0.3),
    calling("best", "f1"),
    calling("curve", 0),
    calling("changes", "new"),
    *(asking(name, attrgetter(name)) for name in ["confusion", "confidence", "models", "overall"]),
    *(asking(name, attrgetter(name)) for name in ["labels", "auc_error_bound"]),
    *(asking(name, attrgetter(name), may_grow=False) for name in LOOK_UPS.split()),
]
# Most of its time is matplotlib's, so one size will do.
PLOT = asking("plot()", lambda state: state.plot(ax=new_axes()), may_grow=False)


def fitted(form, size):
    """The size that stands for this one, with a row of each class."""
    if not form.is_matrix:
        return size
    classes = min(size.classes, 200)
    return replace(size, rows=max(size.rows * VALUES_A_ROW // classes, classes), classes=classes)


def tasks():
    for form in FORMS:
        for name, given in SIZES.items():
            if name == "many classes" and not form.has_classes:
                continue
            size = fitted(form, given)
            counting = COUNTING.fresh(form, size)
            for method in METHODS + [PLOT] * (name == "large"):
                if method.suits(form, size):
                    title = f"{method.title(form)}: {name} [{size.rows:,} rows]"
                    yield Task(title, method.fresh(form, size), counting)
