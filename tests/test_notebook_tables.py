"""Tables show as tables in a notebook, and are dicts of columns for everything else."""

import json
import pickle
from xml.etree.ElementTree import fromstring

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fourfold._columns import Columns

BY = {"k": ["x", "x", "y", "y"]}
CONFUSION = ff.Confusion(list("abab"), list("abba"), by=BY)
CURVE = ff.Curve([0, 1, 0, 1], [0.1, 0.9, 0.6, 0.4], by=BY)
SCORES = ff.ClassScores([0, 1, 0, 1], [[0.9, 0.1], [0.2, 0.8], [0.4, 0.6], [0.7, 0.3]], by=BY)
MAKERS = [
    *(CONFUSION.table, CONFUSION.per_class, CONFUSION.top_confusions),
    *(CURVE.table, CURVE.thresholds, CURVE.gains, CURVE.calibration),
    *(SCORES.table, SCORES.per_class, SCORES.calibration),
]


def cells(table):
    return [[cell.text for cell in row] for row in fromstring(table._repr_html_()).iter("tr")]


@pytest.mark.parametrize("make", MAKERS, ids=lambda make: make.__qualname__)
def test_every_table_shows_and_stays_a_dict(make):
    table = make()
    plain = dict(table)
    header, *rows = cells(table)
    assert (header, len(rows)) == (list(plain), len(plain[header[0]]))
    assert table == plain and repr(table) == repr(plain)
    assert pd.DataFrame(table).equals(pd.DataFrame(plain))
    assert pl.DataFrame(table).equals(pl.DataFrame(plain))
    assert pa.table(table).equals(pa.table(plain))
    as_json = json.JSONEncoder(default=np.ndarray.tolist).encode
    assert b"fourfold" not in pickle.dumps(table)
    assert as_json(table) == as_json(plain) == as_json(pickle.loads(pickle.dumps(table)))


def test_figures_are_rounded_and_keys_are_not():
    figures = np.array([2 / 3, np.nan, 0.99999, 1.234e-9], np.float32)
    table = Columns(key=[0.123456, None, 2024, "<b>"], rows=np.arange(4) * 1000, f1=figures)
    assert cells(table)[1:] == [
        ["0.123456", "0", "0.6667"],
        ["(missing)", "1,000", "n/a"],
        ["2024", "2,000", "0.99999"],
        ["<b>", "3,000", "1.23e-09"],
    ]


def test_a_large_table_shows_its_ends():
    long = Columns(rows=np.arange(100_000), key=["x" * 1000] * 100_000)
    assert [row[0] for row in cells(long)[14:19]] == ["13", "14", "…", "99,985", "99,986"]
    assert "of 100,000 rows" in long._repr_html_() and len(long._repr_html_()) < 5_000
    wide = Columns({str(place): [0] for place in range(1000)})
    assert len(cells(wide)[0]) == 30 and "of 1,000 columns" in wide._repr_html_()


@pytest.mark.parametrize("added", [1, "text", [1, 2, 3]])
def test_a_dict_that_is_no_table_any_more_shows_as_a_dict(added):
    table = CONFUSION.per_class()
    table["note"] = added
    assert table._repr_html_() is None


def test_thresholds_show_in_full():
    page = ff.Curve([0, 1], [0.123451, 0.123459]).thresholds()._repr_html_()
    assert ">0.123451<" in page and ">0.123459<" in page
