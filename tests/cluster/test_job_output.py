"""The files that Spark writes give the counts of its dataframe, and so does Dask's view of them."""

import dask.dataframe as dd
import fourfold as ff
import pyarrow.parquet as pq
import pytest
from local_spark import local_spark

NAMES = {"true": "gold", "pred": "out.top"}
ROWS = """
    select id % 2 as shop, string(id % 3) as gold, named_struct('top', string(id % 4)) as out,
    timestamp_seconds(1700000000 + id % 5 * 50000000000) as at from range(60)
"""


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with local_spark(tmp_path_factory, {"spark.sql.session.timeZone": "Asia/Tokyo"}) as spark:
        yield spark


@pytest.fixture(scope="module")
def written(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job") / "rows"
    spark.sql(ROWS).write.parquet(str(folder), partitionBy="shop")
    return folder


def test_instants_and_structs(spark, written):
    assert pq.read_metadata(next(written.glob("*/part*"))).schema[2].physical_type == "INT96"
    counts = ff.Confusion.scan(written, **NAMES, by="at")
    assert counts == ff.Confusion.scan(spark.sql(ROWS), **NAMES, by="at")
    assert next(iter(counts.groups)) == "2023-11-14 22:13:20+00:00"


def test_a_struct_on_dask(written):
    frame = dd.read_parquet(written, columns=["gold", "out"])
    assert ff.Confusion.scan(frame, **NAMES) == ff.Confusion.scan(written, **NAMES)


def test_the_output_of_a_stream(spark, written, tmp_path):
    rows = spark.readStream.schema(spark.sql(ROWS).schema).parquet(str(written))
    writer = rows.writeStream.option("checkpointLocation", str(tmp_path / "state"))
    writer.trigger(availableNow=True).start(str(out := tmp_path / "out")).awaitTermination()
    assert ff.Confusion.scan(out, **NAMES).rows == 60
    next(out.glob("part*")).copy(out / "part-of-a-failed-batch.parquet")
    with pytest.raises(ValueError, match=r"part-of-a-failed-batch.*_spark_metadata"):
        ff.Confusion.scan(out, **NAMES)
