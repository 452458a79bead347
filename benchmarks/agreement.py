"""Compare two answers: numbers, arrays, text, or tuples and dicts of them."""

import math

import numpy as np


def relative_error(answer, expected):
    """The worst relative error of any number, or infinity if anything else differs."""
    if isinstance(expected, str):
        return 0.0 if answer == expected else math.inf
    if isinstance(expected, dict):
        if not isinstance(answer, dict) or answer.keys() != expected.keys():
            return math.inf
        return max(relative_error(answer[key], expected[key]) for key in expected)
    if isinstance(expected, tuple):
        if not isinstance(answer, tuple) or len(answer) != len(expected):
            return math.inf
        return max(map(relative_error, answer, expected, strict=True))

    answer, expected = np.asarray(answer, dtype=float), np.asarray(expected, dtype=float)
    if answer.shape != expected.shape:
        return math.inf
    differs = (answer != expected) & ~(np.isnan(answer) & np.isnan(expected))
    answer, expected = answer[differs], expected[differs]
    with np.errstate(all="ignore"):
        errors = abs(answer - expected) / np.maximum(abs(answer), abs(expected))
    return float(np.where(np.isnan(errors), math.inf, errors).max(initial=0.0))
