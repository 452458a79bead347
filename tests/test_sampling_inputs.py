"""Weights and cluster ids give the same intervals in every form that they come in."""

import uuid

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from checks import assert_close, raises_naming

RANDOM = np.random.default_rng(0)
TRUTH, PATIENTS, WEIGHTS = (RANDOM.integers(*ends, 400) for ends in ((0, 2), (0, 40), (1, 5)))
OLD, NEW = ((TRUTH + RANDOM.random(400) * spread) / 4 for spread in (3, 2))
GUESSES = (NEW > 0.4) * 1


def stream(*columns):
    """It can be read only once."""
    return pa.table(list(columns), names=list("01")[: len(columns)]).to_reader(max_chunksize=150)


def array(*columns):
    return np.column_stack(columns).squeeze()


@pytest.mark.parametrize("beside", [{"sample_weight": WEIGHTS}, {"cluster": PATIENTS}])
def test_streams_are_read_once(beside):
    def results(form):
        def given():
            return {name: form(column) for name, column in beside.items()}

        def keyed():
            return given() | {"by": {"half": form(PATIENTS % 2)}}

        states = (
            ff.Confusion(form(TRUTH), form(GUESSES), **keyed()),
            ff.Confusion(form(TRUTH), scores=form(1 - NEW, NEW), **keyed()),
            ff.Curve(form(TRUTH), form(NEW), **keyed()).at(0.4),
            ff.ClassScores(form(TRUTH), form(1 - NEW, NEW), **keyed()),
            ff.ClassScores(form(TRUTH), ranked=form(GUESSES, 1 - GUESSES), **keyed()),
        )
        return [state.interval("accuracy") for state in states] + [
            ff.compare(form(TRUTH), form(OLD > 0.4), form(GUESSES), **given()),
            ff.compare(form(TRUTH), form(OLD), form(NEW), metric="roc_auc", **given()),
        ]

    for found, expected in zip(results(stream), results(array), strict=True):
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-170, 1e-160, 1e200])
def test_weights_that_cannot_be_squared_give_no_interval(scale):
    weights = WEIGHTS * scale
    counts = ff.Confusion(TRUTH, GUESSES, sample_weight=weights)
    assert_close(counts.score("accuracy"), np.average(TRUTH == GUESSES, weights=WEIGHTS))
    with raises_naming("scaled", error=ff.NoIntervalError):
        counts.interval("accuracy")
    with raises_naming("scaled", error=ff.NoIntervalError):
        ff.compare(TRUTH, OLD > 0.4, GUESSES, sample_weight=weights)


def test_a_batch_without_any_weight_leaves_the_interval():
    counts = ff.Confusion(TRUTH, GUESSES, sample_weight=WEIGHTS, missing="drop")
    expected = counts.interval("accuracy")
    for weights in ([0, 0], [0.0, None], [False, False], []):
        counts.update([0] * len(weights), [1] * len(weights), sample_weight=weights)
    assert counts.interval("accuracy") == pytest.approx(expected, abs=1e-4)


def test_a_uuid_is_the_id_that_its_text_is(tmp_path):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(patient)) for patient in PATIENTS]
    texts, column = list(map(str, ids)), pa.array([own.bytes for own in ids], pa.uuid())
    expected = ff.Confusion(TRUTH, GUESSES, cluster=texts).interval("f1")
    pieces = pa.chunked_array([column[:7], column[7:]])
    for own in (ids, pd.Series(ids), pl.Series(ids, dtype=pl.Object), column, pieces):
        assert ff.Confusion(TRUTH, GUESSES, cluster=own).interval("f1") == expected
        assert ff.Confusion(TRUTH, GUESSES, by=own).groups[ids[0]].rows == ids.count(ids[0])
    pq.write_table(pa.table({"y": TRUTH, "p": GUESSES, "id": column}), tmp_path / "visits.parquet")
    scanned = ff.Confusion.scan(tmp_path / "visits.parquet", true="y", pred="p", cluster="id")
    assert scanned.interval("f1") == expected
    with raises_naming("cluster", row=1):
        ff.Confusion([0, 1], [0, 1], cluster=pa.array([ids[0].bytes, None], pa.uuid()))


def test_ids_in_two_columns_are_refused():
    with raises_naming("cluster", "one id"):
        ff.Confusion(TRUTH, GUESSES, cluster=pd.DataFrame({"site": 0, "patient": PATIENTS}))


@pytest.mark.parametrize("name", ["sample_weight", "cluster"])
def test_a_batch_that_does_not_fit_the_earlier_ones_changes_nothing(name):
    beside = {name: [1, 2]}
    for state, refused in [
        (ff.Confusion([0, 1], [0, 1], **beside), (["a", "b"], ["a", "b"])),
        (ff.Confusion([0, 1], [0, 1], by=[0, 0], **beside), ([0, 1], [0, 1])),
        (ff.Curve([0, 1], [0.1, 0.9], **beside), ([-1, 1], [0.1, 0.9])),
        (ff.ClassScores([0, 1], np.eye(2), **beside), ([0, 1], np.eye(3)[:2])),
    ]:
        before = state.to_json()
        with pytest.raises((ValueError, TypeError)):
            state.update(*refused, **beside)
        assert state.to_json() == before


@pytest.mark.parametrize("metric", ["recall", "f1_macro", "roc_auc", "average_precision", "ks"])
@pytest.mark.parametrize("clusters", [1, 4])
def test_a_few_clusters_with_all_positives_give_no_comparison(metric, clusters):
    models = (OLD > 0.4, GUESSES) if metric in ("recall", "f1_macro") else (OLD, NEW)
    with raises_naming("all of a class", error=ff.NoIntervalError):
        ff.compare(
            TRUTH, *models, metric=metric, cluster=np.where(TRUTH, PATIENTS % clusters, PATIENTS)
        )
