"""An Arrow stream gives what its rows would in a table, however they are handed over."""

import fourfold as ff
import numpy as np
import pytest

pa = pytest.importorskip("pyarrow")

COLUMNS = {"true": "t", "pred": "p"}


def refilling(columns, batch_rows):
    """As a loop of inference does that writes each batch into the same arrays."""

    table = pa.table(columns)

    def batches():
        arrays = {name: np.empty(batch_rows, np.int64) for name in columns}
        for start in range(0, len(table), batch_rows):
            for name, array in arrays.items():
                array[:] = columns[name][start : start + batch_rows]
            yield pa.record_batch(arrays)

    return pa.RecordBatchReader.from_batches(table.schema, batches())


@pytest.mark.parametrize("batch_rows", [1000, 70_000])
def test_a_stream_may_refill_its_arrays(batch_rows):
    truth, predicted, feature = np.random.default_rng(0).integers(3, size=(3, 140_000))
    columns = {"t": truth, "p": predicted, "f": feature}
    counted = ff.Confusion.scan(refilling(columns, batch_rows), **COLUMNS)
    assert counted.matrix().ravel().tolist() == np.bincount(3 * truth + predicted).tolist()
    segments = ff.Segments.scan(refilling(columns, batch_rows), features="f", **COLUMNS)
    assert segments == ff.Segments.scan(pa.table(columns), features="f", **COLUMNS)


def test_a_stream_may_have_a_column_of_unions():
    unions = pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [pa.array([5, 6])])
    table = pa.table({"id": [1, 2], "t": [0, 1], "p": [0, 0], "other": unions})
    assert ff.Confusion.scan(table.to_reader(), **COLUMNS).score("accuracy") == 0.5
    predictions, truth = (table.drop_columns(name).to_reader() for name in "tp")
    assert ff.Confusion.scan(predictions, truth=truth, on="id", **COLUMNS).score("accuracy") == 0.5


@pytest.mark.parametrize("on", ["id", None])
def test_a_stream_that_is_paired_may_refill_its_arrays(on):
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 210_000))
    ids = {"id": np.arange(len(truth))} if on else {}
    own, theirs = refilling({"p": predicted} | ids, 70_000), refilling({"t": truth} | ids, 1000)
    counted = ff.Confusion.scan(own, truth=theirs, on=on, **COLUMNS)
    assert counted.matrix().ravel().tolist() == np.bincount(3 * truth + predicted).tolist()
