"""Counts on a real Dask cluster of two worker processes equal those of one machine."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import fourfold as ff
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    columns = {
        "label": np.sort(random.choice(["ham", "spam"], 2000)),
        "prediction": random.choice(["ham", "spam", "unsure"], 2000),
        "score": random.random(2000).round(2),
        "weight": random.integers(0, 5, 2000),
        "country": random.choice(["DE", "NA", None], 2000),
        "patient": random.integers(0, 200, 2000),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def spread(rows):
    """The labels are sorted, so most partitions lack a class. The first is empty."""
    parts = [rows[:0], *(rows[start : start + 100] for start in range(0, len(rows), 100))]
    return dd.from_map(lambda part: part, parts, meta=rows[:0])


def confusion_of(frame):
    return ff.Confusion(frame.label, frame.prediction, sample_weight=frame.weight, by=frame.country)


def curve_of(frame):
    return ff.Curve(frame.label, frame.score, pos_label="spam", by=frame[["country"]])


def scanned(frame):
    return ff.Confusion.scan(frame, true="label", pred="prediction", weight="weight", by="country")


def test_scan(rows, spread):
    assert scanned(spread) == confusion_of(rows)
    curve = ff.Curve.scan(spread, true="label", score="score", pos_label="spam", by="country")
    assert curve == curve_of(rows)


@pytest.mark.parametrize("cluster", [None, "patient"])
def test_intervals_with_weights_and_with_clusters_that_span_partitions(rows, spread, cluster):
    def results(frame):
        given = {"sample_weight": frame.weight, "cluster": cluster and frame[cluster]}
        curve = ff.Curve(frame.label, frame.score, pos_label="spam", by=frame.country, **given)
        return [
            ff.Confusion(frame.label, frame.prediction, **given).interval("accuracy"),
            curve.groups["DE"].interval("roc_auc"),
            ff.compare(frame.label, frame.prediction, frame.label, **given),
        ]

    expected = results(rows)
    for found, own in zip(results(spread), expected, strict=True):
        assert found == pytest.approx(own)
    named = {"true": "label", "pred": "prediction", "weight": "weight", "cluster": cluster}
    assert ff.Confusion.scan(spread, **named).interval("accuracy") == pytest.approx(expected[0])
    numbered = rows.assign(id=range(len(rows)))
    predictions = dd.from_pandas(numbered[["id", "prediction", "weight"]], npartitions=3)
    truth = dd.from_pandas(numbered[["id", "label", "patient"]], npartitions=2)
    joined = ff.Confusion.scan(predictions, truth=truth, on="id", **named)
    assert joined.interval("accuracy") == pytest.approx(expected[0])


@pytest.mark.parametrize("cluster", [None, "patient"])
@pytest.mark.parametrize("kind", ["pred", "scores"])
def test_several_models(rows, spread, kind, cluster):
    def counted(frame):
        given = {"sample_weight": frame.weight, "cluster": cluster and frame[cluster]}
        models = {"y_pred" if kind == "pred" else kind: {name: frame[name] for name in names}}
        return ff.Paired(frame.label, **models, by=frame.country, pos_label="spam", **given)

    names = ["prediction", "other"] if kind == "pred" else ["score", "patient"]
    rows, spread = (
        own.assign(other=own.label.where(own.score < 0.6, "ham")) for own in (rows, spread)
    )
    named = {"true": "label", kind: names, "weight": "weight", "cluster": cluster, "by": "country"}
    expected = counted(rows)
    for found in (counted(spread), ff.Paired.scan(spread, pos_label="spam", **named)):
        assert found == expected
        pd.testing.assert_frame_equal(*(pd.DataFrame(own.table()) for own in (found, expected)))


def test_masks_keep_the_id_of_each_image():
    masks, ids = np.random.default_rng(0).integers(0, 2, (2, 24, 4, 4)), np.arange(24)
    pieces = [da.from_array(own, chunks=(10, 2, 3)) for own in masks]
    found = ff.Confusion(*pieces, cluster=da.from_array(ids, chunks=7))
    assert found.interval("f1") == pytest.approx(ff.Confusion(*masks, cluster=ids).interval("f1"))
    with pytest.raises(ff.NoIntervalError, match="pixels"):
        ff.Confusion(*pieces).interval("f1")


def test_one_class_against_the_rest(rows):
    frame = dd.from_pandas(rows.sort_values("prediction", ignore_index=True), npartitions=2)
    expected = ff.Curve(rows.prediction, rows.score, pos_label="unsure")
    assert ff.Curve.scan(frame, true="prediction", score="score", pos_label="unsure") == expected
    assert ff.Curve(frame.prediction, frame.score, pos_label="unsure") == expected


def sides(rows):
    """The ids are whole numbers in one and floats in the other, in other orders and partitions."""
    rows = rows.assign(id=range(len(rows)))
    truth = rows[["id", "label", "country"]].astype({"id": float}).sample(frac=1, random_state=0)
    predictions = dd.from_pandas(rows[["id", "prediction", "weight", "country"]], npartitions=5)
    return predictions, dd.from_pandas(truth, npartitions=3, sort=False)


def paired(predictions, truth, **options):
    columns = {"true": "label", "pred": "prediction", "on": "id"}
    return ff.Confusion.scan(predictions, truth=truth, **columns | options)


@pytest.mark.parametrize("method", ["p2p", "tasks"])
def test_truth_in_another_frame(rows, method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        assert paired(*sides(rows), weight="weight", by="country") == confusion_of(rows)


def test_a_frame_pairs_with_a_file_or_a_table(rows, tmp_path):
    (predictions, truth), options = sides(rows), {"weight": "weight", "by": "country"}
    truth.compute().to_csv(tmp_path / "gold.csv")
    assert paired(predictions, tmp_path / "gold.csv", **options) == confusion_of(rows)
    assert paired(predictions.compute(), truth, **options) == confusion_of(rows)


def test_ids_that_do_not_pair(rows):
    predictions, truth = sides(rows)
    fewer = predictions[predictions.id != 7]
    with pytest.raises(ValueError, match=r"truth has the id 7.0, and source does not"):
        paired(fewer, truth)
    assert paired(fewer, truth, missing="wrong").unanswered.sum() == 1
    assert paired(predictions[predictions.id < 0], truth, missing="drop").dropped == len(rows)
    with pytest.raises(ValueError, match="truth: column 'id' has a missing id"):
        paired(fewer, truth.assign(id=truth.id.where(truth.id != 7)))
    with pytest.raises(ValueError, match="source has the id 7 more than once"):
        paired(dd.concat([predictions, predictions[predictions.id == 7]]), truth)
    with pytest.raises(ValueError, match="numbers in some rows and text in others"):
        paired(predictions.astype({"id": str}), truth, missing="drop")
    with pytest.raises(ValueError, match="no sure order"):
        paired(predictions, truth, on=None)


def test_series_in_the_constructors(rows, spread):
    for frame in (spread, spread.shuffle("weight")):
        assert confusion_of(frame) == confusion_of(rows)
        assert curve_of(frame) == curve_of(rows)


def test_arrays_of_any_chunks():
    random = np.random.default_rng(0)
    masks, logits = random.integers(0, 3, (4, 6, 6)), random.random((4, 3, 6, 6))
    counts = ff.Confusion(masks, masks)
    counts.update(da.from_array(masks, 3), scores=da.from_array(logits, 2), class_axis=1)
    assert counts == ff.Confusion(masks, masks) + ff.Confusion(masks, scores=logits, class_axis=1)
    truth, scores = masks.ravel() > 0, logits[:, 0].ravel()
    assert ff.Curve(da.from_array(truth, 50), da.from_array(scores, 7)) == ff.Curve(truth, scores)
    tags = random.integers(0, 2, (2, 20, 4))
    lazy = [da.from_array(side, 3) for side in tags]
    assert ff.Confusion(*lazy, multilabel=True) == ff.Confusion(*tags, multilabel=True)
    with pytest.raises(ValueError, match="shape"):
        ff.Confusion(da.from_array(truth, 50), da.from_array(truth[1:]))


def test_columns_of_different_rows_are_refused(spread):
    with pytest.raises(ValueError, match="one dataframe"):
        ff.Confusion(spread.label, spread[spread.weight > 1].prediction)


@pytest.fixture(params=["p2p", "tasks", "disk"])
def joined(request):
    """A perfect model's predictions, merged with the truth. Disk shuffles are for one machine."""
    rows = pd.DataFrame({"id": range(400), "t": np.arange(400) % 7, "spare": 0})
    predictions = rows.rename(columns={"t": "p", "spare": "w"}).sample(frac=1, random_state=0)
    scheduler = {"scheduler": "threads"} if request.param == "disk" else {}
    with dask.config.set({"dataframe.shuffle.method": request.param} | scheduler):
        yield dd.from_pandas(rows, 4).merge(dd.from_pandas(predictions, 4, sort=False), on="id")


def accuracy_of_counts(*columns):
    return ff.Confusion(*columns).score("accuracy")


ACCURACIES = pytest.mark.parametrize("accuracy", [ff.accuracy_score, accuracy_of_counts])


@ACCURACIES
def test_columns_of_a_merged_frame_pair_up(joined, accuracy):
    assert accuracy(joined.t, joined.p) == 1
    both = joined[["t", "p"]].to_dask_array(lengths=True)
    assert accuracy(both[:, 0], both[:, 1]) == 1


@ACCURACIES
def test_a_shuffle_is_run_once_for_all_columns(joined, accuracy):
    assert accuracy(joined.t, joined.map_partitions(lambda part: part.p)) == 1


@ACCURACIES
def test_files_are_cut_alike_for_all_columns(tmp_path, accuracy):
    wide = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (400, 20))).add_prefix("c")
    dd.from_pandas(wide, 8).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    assert accuracy(frame.c0, frame.map_partitions(lambda part: part.c0)) == 1


@ACCURACIES
def test_rows_of_two_runs_are_refused(joined, accuracy):
    with pytest.raises(ValueError, match="one dataframe"):
        accuracy(joined.t, joined.shuffle("id").p)
    with pytest.raises(ValueError, match="one dataframe"):
        accuracy(joined.t.values, joined.p.values)
    with pytest.raises(ValueError, match="one dataframe"):
        accuracy(joined.t, joined.p.to_dask_array(lengths=True))


@ACCURACIES
def test_two_frames_pair_up_only_by_a_shared_index(accuracy):
    truth, predicted = pd.Series([0, 1, 1, 0]), pd.Series([0, 1, 0, 0])
    columns = [dd.from_pandas(column, 2) for column in (truth, predicted)]
    assert accuracy(*columns) == 0.75
    with pytest.raises(ValueError, match="one dataframe"):
        accuracy(*(column.clear_divisions() for column in columns))


@pytest.mark.filterwarnings("ignore:Dask currently has limited support")
def test_functions_take_series_frames_and_arrays(rows, spread):
    def scores(frame):
        is_spam = frame.label == "spam"
        named = frame.assign(p_spam=frame.score, p_ham=1 - frame.score)[["p_spam", "p_ham"]]
        return [
            ff.f1_score(frame.label, frame.prediction, average="macro", sample_weight=frame.weight),
            ff.cohen_kappa_score(frame.label, frame.prediction),
            ff.log_loss(frame.label, named),
            ff.Confusion(frame.label, scores=named).score("accuracy"),
            ff.roc_auc_score(is_spam.values, frame.score.values),
            ff.brier_score_loss(is_spam, frame.score.values),
            ff.metric_at_thresholds(is_spam, frame.score, ff.f1_score)[0].max(),
        ]

    assert scores(spread) == pytest.approx(scores(rows))
    assert ff.auc(da.arange(3), da.arange(3)) == 2


def test_dask_beside_local_rows_is_refused(rows, spread):
    calls = [
        lambda: ff.accuracy_score(spread.label, rows.prediction),
        lambda: ff.accuracy_score(rows.label, rows.prediction, sample_weight=spread.weight),
        lambda: ff.roc_auc_score(rows.label, spread.score.values),
        lambda: ff.Confusion(spread.label, rows.prediction),
        lambda: ff.Confusion(spread.label, spread.prediction, by=rows.country),
        lambda: ff.Curve(rows.label, rows.score, pos_label="spam", by=spread.country),
        lambda: ff.compare(spread.label, spread.prediction, rows.prediction),
        lambda: ff.compare(rows.weight > 2, rows.score, spread.score, metric="roc_auc"),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="is a Dask collection"):
            call()


def test_an_error_names_its_partition_and_column(spread):
    with pytest.raises(ValueError, match=r"Partition \d+: column 'country' has a missing label"):
        ff.Confusion.scan(spread, true="label", pred="country")


def test_a_worker_killed_mid_run_loses_and_repeats_nothing(rows, spread, tmp_path, client):
    killed = tmp_path / "killed"

    def die_once(partition):
        if 1000 in partition.index and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return partition

    workers = client.run(os.getpid).values()
    assert scanned(spread.map_partitions(die_once, meta=rows[:0])) == confusion_of(rows)
    assert int(killed.read_text()) in workers


@pytest.mark.parametrize("scores", ["p_*", "probs.*", "list"])
@pytest.mark.parametrize("is_paired", [False, True])
def test_class_scores(rows, scores, is_paired):
    matrix = np.column_stack([1 - rows.score, rows.score])
    lists = pd.array(matrix.tolist(), pd.ArrowDtype(pa.list_(pa.float64())))
    wide = rows.assign(p_ham=matrix[:, 0], p_spam=matrix[:, 1], list=lists, id=range(len(rows)))
    probs = pa.StructArray.from_arrays(list(matrix.T), ["ham", "spam"])
    wide["probs"] = pd.arrays.ArrowExtensionArray(probs)
    spread, classes = dd.from_pandas(wide, npartitions=5), ["ham", "spam"]
    options = {"truth": dd.from_pandas(wide[::-1], 3, sort=False), "on": "id"} if is_paired else {}
    options["classes"] = None if "*" in scores else classes
    found = ff.ClassScores.scan(spread, true="label", scores=scores, by="country", **options)
    expected = ff.ClassScores(rows.label, matrix, classes=classes, by=rows.country)
    for metric in ("accuracy", "brier_score", "roc_auc_ovr"):
        assert found.table(metric)[metric] == pytest.approx(expected.table(metric)[metric])


def test_ranked_labels(rows, spread):
    found = ff.ClassScores.scan(
        spread.assign(next="ham"), true="label", ranked=["prediction", "next"]
    )
    assert found == ff.ClassScores(rows.label, ranked=rows[["prediction"]].assign(next="ham"))
