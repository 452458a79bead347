"""Items of lists are read from CPython's own structs, at the edges of each layout."""

import fourfold as ff
import numpy as np
import pytest

EDGES = sorted({s * 2**b + d for s in (1, -1) for b in (0, 8, 15, 30, 32, 60) for d in (-1, 0, 1)})
INTEGERS = [-(2**63), *EDGES, 2**63 - 1]
TEXTS = ["", "a", "a\0b", "a" * 600, "\x7f", "\x80", "é", "鶴", "🦉"]


class Text(str):
    """Its characters lie apart from the object."""


@pytest.mark.parametrize("container", [list, tuple, np.object_])
@pytest.mark.parametrize("values", [INTEGERS, TEXTS, list(map(Text, TEXTS))])
def test_each_item_equals_numpy_s_copy(values, container):
    matrix = ff.confusion_matrix(container(values), np.array(values))
    assert np.array_equal(matrix, np.eye(len(values)))
