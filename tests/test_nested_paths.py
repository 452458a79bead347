"""A dotted path means the same in every format."""

import json

import fourfold as ff
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather


def reply(true, *contents):
    parts = [{"site": "north"}]
    choices = [
        {"index": at, "message": {"content": own, "parts": parts}}
        for at, own in enumerate(contents)
    ]
    return {"tags": [1, 2], "choices": choices, "y": true}


def stored(kind, records, folder):
    table, path = pa.Table.from_pylist(records), folder / f"a.{kind}"
    if kind == "jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    elif kind == "arrow":
        feather.write_feather(table, path)
    elif kind.endswith("parquet"):
        pq.write_table(table, path, row_group_size=2, use_compliant_nested_type=kind == "parquet")
    else:
        frames = {"pandas": table.to_pandas(), "polars": pl.DataFrame(table)}
        return (frames | {"table": table, "lazy": frames["polars"].lazy()})[kind]
    return path


KINDS = ["jsonl", "parquet", "old.parquet", "arrow", "table", "pandas", "polars", "lazy"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_path_leads_through_lists_of_structs(kind, tmp_path):
    records = [reply("a", "a"), reply("a"), reply("b", "b", "b"), reply("b", "a")]
    source = stored(kind, [*records, reply("b") | {"choices": None}], tmp_path)
    site = "choices.message.parts.site"
    found = ff.Confusion.scan(
        source, true="y", pred="choices.message.content", by=site, missing="wrong"
    )
    keys = {site: ["north", None, "north", "north", None]}
    assert found == ff.Confusion([*"aabbb"], ["a", None, "b", "a", None], by=keys, missing="wrong")


@pytest.mark.parametrize("kind", KINDS)
def test_a_path_has_to_find_one_value_in_a_list(kind, tmp_path):
    source = stored(kind, [reply("a", "a"), reply("a", "a"), reply("b", "b", "a")], tmp_path)
    with pytest.raises(ValueError, match=r"row 3 has several fields that 'choices\.message"):
        ff.Confusion.scan(source, true="y", pred="choices.message.content")


def test_a_path_is_found_behind_columns_of_every_nesting(tmp_path):
    table = pa.table(
        {
            "map": pa.array([[("k", 1)]] * 2, pa.map_(pa.string(), pa.int8())),
            "uuid": pa.array([bytes(16)] * 2, pa.uuid()),
            "grid": [[[1, 2]], [[3]]],
            "out": [[{"n": 1, "label": "a"}], [{"n": 2, "label": "b"}]],
            "y": ["a", "a"],
        }
    )
    pq.write_table(table, tmp_path / "a.parquet")
    found = ff.Confusion.scan(tmp_path, true="y", pred="out.label")
    assert found == ff.Confusion([*"aa"], [*"ab"])
    with pytest.raises(ValueError, match=r"has fields\. Name one: 'out\.n', 'out\.label'"):
        ff.Confusion.scan(tmp_path, true="y", pred="out")
