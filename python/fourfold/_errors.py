"""The package's own exceptions and warning, and how warnings are raised."""

import functools
import os
import sys
import warnings


class ArgumentError(ValueError, TypeError):
    """An argument of the wrong type or value. Like scikit-learn's, it is caught as either."""


class NoIntervalError(ValueError):
    """No method gives an interval that can be trusted here. The message says why."""

    __module__ = "fourfold"
    _reason = "Undefined"


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on the data, such as a ratio of zero to zero.

    Once the program has imported scikit-learn, a filter on its class of this name applies too.
    """

    __module__ = "fourfold"

    def __reduce__(self) -> tuple[type[Warning], tuple[object, ...]]:
        # The class that joins both has no importable name.
        return UndefinedMetricWarning, self.args


@functools.cache
def _joined_with(theirs: type[Warning]) -> type[Warning]:
    bases = (UndefinedMetricWarning, theirs)
    return type("UndefinedMetricWarning", bases, {"__module__": "fourfold"})


def warn_undefined(message: str) -> None:
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", None)
    warn(message, UndefinedMetricWarning if theirs is None else _joined_with(theirs))


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this package."""
    warnings.warn(message, category, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))
