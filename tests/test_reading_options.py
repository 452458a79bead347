"""The options that say how a source is read."""

import fourfold as ff
import numpy as np
import pytest
from fourfold._sources.request import Request


def test_columns_without_a_header_are_numbered():
    labels = {"y_true": 1, "y_pred": "02"}
    request = Request.of(labels, {}, np.int64(3), [4, "day"], header=False)
    assert request.names == ["1", "2", "3", "4", "day"]


@pytest.mark.parametrize(("given", "held"), [(None, ()), ("NA", ("NA",)), (["a", "b"], ("a", "b"))])
def test_null_is_one_text_or_several(given, held):
    assert Request.of({"y_true": "t"}, {}, null=given).null == held


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"true": 1}, "header=False"),
        ({"true": 0, "header": False}, "numbered from 1"),
        ({"true": "-1", "header": False}, "numbered from 1"),
        ({"true": True, "header": False}, "by its name"),
        ({"header": None}, "True or False"),
        ({"null": -999}, "null has to be a text"),
        ({"escape": "\\\\"}, "one ASCII character"),
        ({"escape": ";", "separator": ";"}, "no separator"),
        ({"sheet": 0}, "by its name"),
    ],
)
def test_bad_options_are_refused_before_reading(options, message):
    with pytest.raises(ValueError, match=message):
        ff.Confusion.scan("absent.csv", **{"true": "t", "pred": "p"} | options)
