"""Containers whose shape or type is lost if they are read as plain Arrow data."""

import fourfold as ff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from checks import raises_naming
from PIL import Image

MASK = np.array([[0, 1, 2], [2, 1, 1]], np.uint8)


class Interface:
    def __init__(self, array):
        self.array, self.__array_interface__ = array, array.__array_interface__


class Convertible:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def with_palette(mask):
    image = Image.fromarray(mask)
    image.putpalette([200, 0, 0, 0, 90, 0, 0, 0, 30])
    return image


HOLDERS = {
    "L": Image.fromarray,
    "P": with_palette,
    "I": lambda mask: Image.fromarray(mask.astype(np.int32)),
    "I;16": lambda mask: Image.fromarray(mask.astype(np.uint16)),
    "F": lambda mask: Image.fromarray(mask.astype(np.float32)),
    "interface": Interface,
    "convertible": Convertible,
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_a_mask_keeps_its_shape(hold):
    other = MASK[::-1].copy()
    assert ff.Confusion(hold(MASK), other) == ff.Confusion(MASK, other)
    assert ff.Confusion([hold(MASK), hold(other)], np.stack([MASK, other])).score("accuracy") == 1
    assert ff.Confusion(hold(MASK), scores=np.eye(3)[MASK]).score("accuracy") == 1
    with raises_naming("shape"):
        ff.Confusion(hold(MASK), hold(MASK.T.copy()))


def test_an_image_of_bits_is_boolean():
    image = Image.fromarray(MASK > 0)
    assert ff.Confusion(image, MASK > 0) == ff.Confusion(MASK > 0, MASK > 0)
    assert ff.Confusion([image], [MASK > 0]).tp.tolist() == [1, 5]
    assert ff.accuracy_score(image, MASK > 1) == ff.accuracy_score(MASK > 0, MASK > 1)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA"])
def test_an_image_of_several_bands_is_refused(mode):
    image = Image.new(mode, (3, 2))
    for count in (ff.Confusion, ff.accuracy_score):
        for given in (image, [image]):
            with raises_naming("y_true", mode):
                count(given, given)


def test_a_transposed_xarray_is_refused():
    xarray = pytest.importorskip("xarray")
    mask = xarray.DataArray(MASK[:, :2], dims=("y", "x"))
    assert ff.Confusion(mask, mask.values).score("accuracy") == 1
    with raises_naming("y_pred", "transpose"):
        ff.Confusion(mask, mask.T)


def bool8(values):
    return pa.ExtensionArray.from_storage(pa.bool8(), pa.array(values, pa.int8()))


BYTES, FLAGS = [0, 1, 2, -1, 0], [False, True, True, True, False]
BOOL8 = {
    "array": bool8(BYTES),
    "slice": bool8([7, *BYTES])[1:],
    "chunked": pa.chunked_array([bool8(BYTES[:2]), bool8(BYTES[2:])]),
    "table": pa.table({"flag": bool8(BYTES)}),
    "dictionary": pa.DictionaryArray.from_arrays([0, 1, 2, 3, 0], bool8(BYTES[:4])),
    "pandas": pd.Series(pd.arrays.ArrowExtensionArray(bool8(BYTES))),
}


@pytest.mark.parametrize("column", BOOL8.values(), ids=BOOL8)
def test_bool8_is_boolean(column):
    counts = ff.Confusion(column, FLAGS, sample_weight=column, by={"flag": column})
    assert counts == ff.Confusion(FLAGS, FLAGS, sample_weight=FLAGS, by={"flag": FLAGS})
    assert repr((counts.labels, list(counts.groups))) == "([False, True], [False, True])"
    assert ff.roc_curve(FLAGS, column)[2].tolist() == [np.inf, 1, 0]


def test_bool8_indicators_and_nulls():
    table = pa.table({"a": bool8(BYTES), "b": pa.array([0, 1, 1, 1, 0], pa.int8())})
    assert ff.accuracy_score(table, np.column_stack([FLAGS, FLAGS])) == 1
    assert ff.Confusion(bool8([2, None]), [True, True], missing="drop").tp.tolist() == [1]


def test_bool8_in_a_file(tmp_path):
    table = pa.table({"t": bool8(BYTES), "p": FLAGS, "key": bool8(BYTES)})
    pq.write_table(table, tmp_path / "rows.parquet")
    for source in (table, tmp_path / "rows.parquet"):
        counts = ff.Confusion.scan(source, true="t", pred="p", by="key")
        assert counts == ff.Confusion(FLAGS, FLAGS, by={"key": FLAGS})
