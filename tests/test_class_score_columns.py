"""Scores and ranked labels as pandas, Polars, Arrow and Spark hold them."""

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

TRUTH = [0, 2, 1, 2]
SCORES = [[0.75, 0.25, 0.0], [0.0, 0.5, 0.5], [0.0, 1.0, 0.0], [0.125, 0.125, 0.75]]
VECTORS = [
    {"type": 1, "size": None, "indices": None, "values": SCORES[0]},
    {"type": 0, "size": 3, "indices": [1, 2], "values": [0.5, 0.5]},
    {"type": 0, "size": 3, "indices": [1], "values": [1.0]},
    {"type": 1, "size": None, "indices": None, "values": SCORES[3]},
]
EXPECTED = ff.ClassScores(TRUTH, SCORES)


class Vector:
    """What Spark's `toPandas` leaves in each row."""

    def __init__(self, values):
        self.toArray = lambda: np.array(values)


@pytest.mark.parametrize(
    "column",
    [pd.Series(VECTORS), pd.Series(map(Vector, SCORES)), pl.Series(pa.array(VECTORS))],
    ids=["dicts", "objects", "polars"],
)
def test_vectors_in_dataframes(column):
    assert ff.ClassScores(TRUTH, column) == EXPECTED
    assert ff.Confusion(TRUTH, scores=column) == EXPECTED.confusion
    frame = pd.DataFrame if isinstance(column, pd.Series) else pl.DataFrame
    assert (
        ff.ClassScores.scan(frame({"label": TRUTH, "p": column}), true="label", scores="p")
        == EXPECTED
    )


def test_structs_go_by_their_fields(tmp_path):
    structs = pa.array([{"p2": c, "p0": a, "p1": b} for a, b, c in SCORES] + [None])
    found = ff.ClassScores([*TRUTH, 0], structs, missing="drop")
    assert (found.dropped, found.score("log_loss")) == (1, EXPECTED.score("log_loss"))
    pl.DataFrame({"label": TRUTH, "p": structs[:4]}).write_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(ValueError, match=r"name 'p\.\*'"):
        ff.ClassScores.scan(path, true="label", scores="p")


def test_a_tensor_has_one_axis_of_classes():
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray
    assert ff.ClassScores(TRUTH, tensors(np.array(SCORES).reshape(4, 1, 3))) == EXPECTED
    with pytest.raises(ValueError, match=r"tensor of the shape \(3, 2\)"):
        ff.ClassScores(TRUTH, tensors(np.zeros((4, 3, 2))), logits=True)


def test_ranked_text_that_polars_wrote(tmp_path):
    frame = pl.DataFrame({"label": ["oak", "elm"], "best": [["oak"], ["ash", "elm"]]})
    frame.write_ipc(path := tmp_path / "a.arrow")
    assert ff.ClassScores.scan(path, true="label", ranked="best").score("mrr") == 0.75


def test_scores_without_names_follow_one_order_of_labels():
    truth, scores = pd.DataFrame({"oak": [1, 0], "elm": [0, 1]}), [[0.9, 0.1], [0.2, 0.8]]
    options = {"multilabel": True, "classes": ["elm", "oak"]}
    with pytest.raises(ValueError, match="could be in either order"):
        ff.ClassScores(truth, scores, **options)
    named = pd.DataFrame(scores, columns=["oak", "elm"])
    assert ff.ClassScores(truth, named, **options).score("accuracy") == 1
    assert ff.ClassScores(truth[["elm", "oak"]], scores, **options).score("accuracy") == 0
