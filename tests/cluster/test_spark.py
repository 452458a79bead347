"""Counts on a real local Spark session equal those of one machine."""

import datetime
from decimal import Decimal

import fourfold as ff
import numpy as np
import pytest
from local_spark import local_spark
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions

RANDOM = np.random.default_rng(0)
TRUTH = sorted(RANDOM.choice(["ham", "spam"], 600).tolist())
PREDICTED = RANDOM.choice(["ham", "spam", "unsure"], 600).tolist()
SCORES = RANDOM.random(600).round(2).tolist()
WEIGHTS = RANDOM.integers(0, 5, 600).tolist()
DAYS = RANDOM.choice([datetime.date(2024, 1, 1), datetime.date(2024, 1, 2), None], 600).tolist()


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    """The labels are sorted, so most partitions lack a class. The first is empty."""
    settings = {"spark.sql.execution.arrow.maxRecordsPerBatch": "50"}
    with local_spark(tmp_path_factory, settings) as spark:
        rows = list(zip(TRUTH, PREDICTED, SCORES, WEIGHTS, DAYS, strict=True))
        parts = [[], *(rows[start : start + 150] for start in range(0, 600, 150))]
        spread = spark.sparkContext.parallelize(parts, len(parts)).flatMap(list)
        schema = "label string, `model.``a``` string, score double, weight long, day date"
        yield spark.createDataFrame(spread, schema)


def test_confusion(frame):
    counts = ff.Confusion.scan(frame, true="label", pred="model.`a`", weight="weight", by="day")
    assert counts == ff.Confusion(TRUTH, PREDICTED, sample_weight=WEIGHTS, by={"day": DAYS})


def test_curve(frame):
    counts = ff.Curve.scan(frame, true="label", score="score", pos_label="spam", by="day")
    assert counts == ff.Curve(TRUTH, SCORES, pos_label="spam", by={"day": DAYS})


@pytest.mark.parametrize("cluster", [None, "patient"])
def test_intervals_with_weights_and_with_clusters_that_span_partitions(frame, cluster):
    visits = frame.withColumn("patient", functions.round(frame.score * 100).cast("decimal(9, 2)"))
    named = {"true": "label", "weight": "weight", "cluster": cluster}
    given = {"sample_weight": WEIGHTS, "cluster": cluster and [round(100 * own) for own in SCORES]}
    labels = ff.Confusion.scan(visits, pred="model.`a`", **named)
    expected = ff.Confusion(TRUTH, PREDICTED, **given).interval("accuracy")
    assert labels.interval("accuracy") == pytest.approx(expected)
    curve = ff.Curve.scan(visits, score="score", pos_label="spam", by="day", **named)
    expected = ff.Curve(TRUTH, SCORES, pos_label="spam", by={"day": DAYS}, **given)
    lows = [own.table("roc_auc", intervals=True)["roc_auc_low"] for own in (curve, expected)]
    assert lows[0] == pytest.approx(lows[1])


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_clusters_in_the_files_that_spark_writes(frame, format, tmp_path):
    visits = frame.selectExpr(
        "label", "`model.``a``` as answer", "cast(round(score * 100) as decimal(9, 2)) as patient"
    )
    visits.write.save(str(tmp_path / "visits"), format, header=True)
    found = ff.Confusion.scan(tmp_path / "visits", true="label", pred="answer", cluster="patient")
    expected = ff.Confusion(TRUTH, PREDICTED, cluster=[round(100 * own) for own in SCORES])
    assert found.interval("accuracy") == pytest.approx(expected.interval("accuracy"))


@pytest.mark.parametrize("cluster", [None, "patient"])
@pytest.mark.parametrize("kind", ["pred", "scores"])
def test_several_models(frame, kind, cluster):
    both = frame.selectExpr(
        "*",
        "`model.``a``` as old",
        "if(score < 0.6, label, 'ham') as new",
        "cast(round(score * 100) as long) as patient",
    )
    names = ["old", "new"] if kind == "pred" else ["score", "patient"]
    named = {"true": "label", kind: names, "weight": "weight", "cluster": cluster, "by": "day"}
    found, rows = ff.Paired.scan(both, pos_label="spam", **named), both.toPandas()
    given = {"y_pred" if kind == "pred" else kind: rows[names], "sample_weight": rows.weight}
    given |= {"cluster": cluster and rows[cluster], "by": {"day": DAYS}}
    expected = ff.Paired(rows.label, pos_label="spam", **given)
    assert found == expected
    assert found.table()["p_value"] == pytest.approx(expected.table()["p_value"])


def test_no_rows(frame):
    assert ff.Confusion.scan(frame.limit(0), true="label", pred="score").rows == 0


def test_errors_are_plain(frame):
    with pytest.raises(ValueError, match="no column 'y'"):
        ff.Confusion.scan(frame, true="y", pred="label")
    with pytest.raises(ValueError, match=r"Partition \d: column 'score' has .* at row \d"):
        ff.Confusion.scan(frame, true="label", pred="score")


@pytest.fixture(scope="module")
def sides(frame):
    """An id has two columns, which have other types in the predictions than in the truth."""
    spark, start = frame.sparkSession, datetime.datetime(2024, 1, 1)
    spark.conf.set("spark.sql.shuffle.partitions", 4)
    ids = [(2**53 + row // 2, start + datetime.timedelta(row % 2)) for row in range(600)]
    predictions = [
        ((number, time), *row) for (number, time), *row in zip(ids, PREDICTED, SCORES, strict=True)
    ]
    truth = [
        ((Decimal(number), time.date()), *row)
        for (number, time), *row in zip(ids, TRUTH, DAYS, strict=True)
    ]
    return (
        spark.createDataFrame(
            predictions, "id struct<n: long, at: timestamp_ntz>, answer string, score double"
        ),
        spark.createDataFrame(
            truth[::-1], "id struct<n: decimal(20, 2), at: date>, label string, day date"
        ),
    )


def paired(predictions, truth, **options):
    columns = {"true": "label", "pred": "answer", "on": ["id.n", "id.at"]}
    return ff.Confusion.scan(predictions, truth=truth, **columns | options)


def test_truth_in_another_frame(sides):
    assert paired(*sides, by="day") == ff.Confusion(TRUTH, PREDICTED, by={"day": DAYS})


def test_a_frame_pairs_with_a_table(sides):
    assert paired(sides[0], sides[1].toArrow()) == ff.Confusion(TRUTH, PREDICTED)


def test_ids_that_do_not_pair(sides):
    predictions, truth = sides
    fewer = predictions.where(f"id.n != {2**53 + 1}")
    with pytest.raises(ValueError, match=rf"truth has the id id.n={2**53 + 1}.* source does not"):
        paired(fewer, truth)
    assert paired(fewer, truth, missing="wrong").unanswered.sum() == 2
    assert paired(predictions.where("id.n < 0"), truth, missing="drop").dropped == 600
    with pytest.raises(ValueError, match="truth: column 'day' has a missing id"):
        paired(predictions.selectExpr("*", "id.at as day"), truth, on="day")
    with pytest.raises(ValueError, match="more than once"):
        paired(*sides, on="id.n")
    with pytest.raises(ValueError, match="numbers in some rows and text in others"):
        paired(predictions, truth.selectExpr("*", "label as score"), on="score")
    with pytest.raises(ValueError, match="no sure order"):
        paired(*sides, on=None)


@pytest.mark.parametrize("scores", ["p_*", "probs.*", "list", "vector"])
def test_class_scores(frame, scores):
    columns = {"p_ham": 1 - frame.score, "p_spam": frame.score}
    wide = frame.withColumns(columns).withColumn("list", functions.array(*columns))
    wide = wide.withColumn("vector", array_to_vector("list"))
    wide = wide.withColumn("probs", functions.struct(*columns))
    classes = None if "*" in scores else ["ham", "spam"]
    found = ff.ClassScores.scan(wide, true="label", scores=scores, classes=classes, by="day")
    matrix = np.column_stack([1 - np.array(SCORES), SCORES])
    expected = ff.ClassScores(TRUTH, matrix, classes=["ham", "spam"], by={"day": DAYS})
    for metric in ("accuracy", "brier_score", "roc_auc_ovr"):
        assert found.table(metric)[metric] == pytest.approx(expected.table(metric)[metric])


def test_ranked_labels(frame):
    listed = frame.withColumn("top", functions.array("`model.``a```", functions.lit("ham")))
    expected = ff.ClassScores(TRUTH, ranked=[[best, "ham"] for best in PREDICTED])
    assert ff.ClassScores.scan(listed, true="label", ranked="top") == expected
