"""Everything that is timed beside scikit-learn, and the inputs that each meets."""

import inspect
import re

import fourfold as ff

from benchmarks.sweep import functions, methods, objects, sources
from benchmarks.sweep.forms import FORMS
from benchmarks.sweep.variants import BASE, SIZES

EVERY_INPUT = functions.EVERY_INPUT + methods.EVERY_INPUT
# These read their rows as those above do.
EVERY_SIZE = EVERY_INPUT + methods.EVERY_SIZE
# These change an option or the question asked.
BASE_CASE = EVERY_SIZE + functions.BASE_CASE + methods.BASE_CASE


def subjects_of(variant):
    return BASE_CASE if variant is BASE else EVERY_SIZE if variant in SIZES else EVERY_INPUT


def untimed():
    """The public functions and methods that no part of the sweep times."""
    public = {name for name in ff.__all__ if inspect.isfunction(getattr(ff, name))}
    for cls in {form.cls for form in FORMS}:
        public |= {f"{cls.__name__}.{name}" for name in dir(cls) if re.match("[a-z]", name)}
    public.remove("Segments.groups")  # It only says that there are none.
    timed = [*BASE_CASE, *objects.tasks(), *sources.tasks()]
    return sorted(public - {re.split("[( ]", own.name)[0] for own in timed})
