"""The same rows give one answer through a function, an object, groups, files and the command."""

import contextlib
import datetime as dt
import io
import json
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from checks import assert_close
from fourfold._cli import main
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

# Each set has two classes, the positive one last, and then a prediction that is no class.
LABEL_SETS = [(0, 1, 7), ("ok", "fraud", "I cannot say")]
MOMENTS = {
    dt.datetime(2027, 1, 4): "2027-01-04",
    dt.datetime(2027, 1, 4, 9, 30, 0, 500_000): "2027-01-04 09:30:00.5",
    None: None,
}
CONTAINERS = [
    lambda column: column.to_pylist(),
    lambda column: column.to_numpy(),
    lambda column: column.to_pandas(),
    lambda column: column.to_pandas().astype("category"),
    lambda column: column,
    pl.Series,
]
WRITERS = {
    ".parquet": pq.write_table,
    ".arrow": lambda table, path: pl.DataFrame(table).write_ipc(path),
    ".csv": lambda table, path: table.to_pandas().to_csv(path, index=False),
    ".tsv": lambda table, path: pl.DataFrame(table).write_csv(path, separator="\t"),
    ".jsonl": lambda table, path: pl.DataFrame(table).write_ndjson(path),
}
LABEL_METRICS = ["accuracy", "f1_macro"]


class Case(NamedTuple):
    classes: list
    whole: pa.Table
    batches: list
    """The same rows, with instants in a unit of each batch's own."""

    @property
    def options(self):
        return {"classes": self.classes, "unknown": "wrong", "pos_label": self.classes[1]}


@st.composite
def cases(draw):
    *classes, stray = draw(st.sampled_from(LABEL_SETS))
    row = st.tuples(
        st.sampled_from(classes),
        st.sampled_from([*classes, stray]),
        st.integers(0, 8).map(lambda eighths: eighths / 8),
        st.integers(1, 3),
        st.sampled_from(list(MOMENTS)),
    )
    rows = [(label, label, 0.5, 1, None) for label in classes] + draw(st.lists(row, max_size=12))
    columns = dict(zip(["t", "p", "s", "w", "at"], zip(*rows, strict=True), strict=True))
    whole = pa.table(columns | {"at": pa.array(columns["at"], pa.timestamp("us"))})
    cuts = sorted({0, len(rows), *draw(st.lists(st.integers(1, len(rows)), max_size=3))})
    batches = []
    for start, end in pairwise(cuts):
        unit, width = draw(st.sampled_from(["ms", "us", "ns"])), draw(st.sampled_from(["f4", "f8"]))
        types = {"at": pa.timestamp(unit), "s": pa.type_for_alias(width)}
        schema = pa.schema([(own.name, types.get(own.name, own.type)) for own in whole.schema])
        batches.append(whole[start:end].cast(schema))
    return Case(classes, whole, batches)


def by_the_functions(case, table):
    truth, predicted, scores, weights = (np.array(table[name]) for name in "tpsw")
    present = [label for label in case.classes if label in {*truth, *predicted}]
    weight = {"sample_weight": weights}
    return [
        ff.accuracy_score(truth, predicted, **weight),
        ff.f1_score(truth, predicted, labels=present, average="macro", **weight),
        ff.roc_auc_score(truth == case.classes[1], scores, **weight),
    ]


def expected(case):
    """The figures of all rows under "all", and those of each group under its key."""
    moments = case.whole["at"].to_pylist()
    tables = {"all": case.whole} | {
        key: case.whole.filter([own == moment for own in moments])
        for moment, key in MOMENTS.items()
        if moment in moments
    }
    return {key: by_the_functions(case, table) for key, table in tables.items()}


def assert_states_agree(case, confusion, curve):
    def figures(confusion, curve):
        return np.array([*map(confusion.score, LABEL_METRICS), curve.score("roc_auc")])

    groups = {key: figures(group, curve.groups[key]) for key, group in confusion.groups.items()}
    assert_close({"all": figures(confusion, curve)} | groups, expected(case))
    table = pd.DataFrame(confusion.table(*LABEL_METRICS) | curve.table("roc_auc"))
    assert_close(table[[*LABEL_METRICS, "roc_auc"]].to_numpy(), list(groups.values()))


@given(cases(), st.data())
def test_batches_in_any_containers(case, data):
    confusion, curve = ff.Confusion(**case.options), ff.Curve(pos_label=case.classes[1])
    for batch in case.batches:
        t, p, s, w, at = (data.draw(st.sampled_from(CONTAINERS))(own) for own in batch.columns)
        confusion.update(t, p, sample_weight=w, by={"at": at})
        curve += ff.Curve(t, s, sample_weight=w, by={"at": at}, pos_label=case.classes[1])
    assert_states_agree(case, confusion, curve)


@pytest.mark.parametrize("formats", [*([name] for name in WRITERS), list(WRITERS)], ids=" ".join)
@given(case=cases(), data=st.data())
def test_files_and_the_command(formats, case, data):
    with tempfile.TemporaryDirectory() as folder:
        for number, batch in enumerate(case.batches):
            extension = data.draw(st.sampled_from(formats))
            WRITERS[extension](batch, Path(folder, f"{number}{extension}"))
        columns, positive = {"true": "t", "weight": "w", "by": "at"}, case.classes[1]
        confusion = ff.Confusion.scan(folder, pred="p", **columns, **case.options)
        curve = ff.Curve.scan(folder, score="s", pos_label=positive, **columns)
        assert_states_agree(case, confusion, curve)

        line = (
            f"--true t --pred p --score s --weight w --by at --pos-label {positive} --format json"
        )
        line += " --unknown wrong --classes {},{}".format(*case.classes)
        with contextlib.redirect_stdout(io.TextIOWrapper(printed := io.BytesIO())):
            assert main(["report", folder, *line.split()]) == 0
            report = json.loads(printed.getvalue())
    names = [*LABEL_METRICS, "roc_auc"]
    found = {"all": [report["metrics"][name]["value"] for name in names]}
    found |= {group["key"][0]: [group[name] for name in names] for group in report["groups"]}
    assert_close({key: np.array(own, float) for key, own in found.items()}, expected(case))
