"""A Spark session that stays on loopback."""

import sys
from contextlib import contextmanager

import pytest
from pyspark.sql import SparkSession


@contextmanager
def local_spark(tmp_path_factory, own_settings):
    settings = own_settings | {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
            yield spark
