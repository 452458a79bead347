"""Everything that the sweep times, and the inputs that each meets."""

import inspect
import re

from benchmarks.sweep import functions, methods
from benchmarks.sweep.variants import BASE, SIZES

EVERY_INPUT = functions.EVERY_INPUT + methods.EVERY_INPUT
# What reads counts does not see the rows' container, dtype or layout.
EVERY_SIZE = EVERY_INPUT + methods.EVERY_SIZE
# These change an option or the question asked.
BASE_CASE = EVERY_SIZE + functions.BASE_CASE + methods.BASE_CASE


def subjects_of(variant):
    return BASE_CASE if variant is BASE else EVERY_SIZE if variant in SIZES else EVERY_INPUT


def untimed():
    """The public functions and methods that have no subject."""
    import fourfold as ff

    public = {name for name in ff.__all__ if inspect.isfunction(getattr(ff, name))}
    for cls in (ff.Confusion, ff.Curve, ff.ClassScores):
        public |= {f"{cls.__name__}.{name}" for name in dir(cls) if re.match("[a-z]", name)}
    return sorted(public - {subject.name.partition("(")[0] for subject in BASE_CASE})
