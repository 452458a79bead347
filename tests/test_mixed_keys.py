"""Keys from text files, beside those of typed files."""

import fourfold as ff
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.mark.parametrize(
    ("stored", "written"),
    [([1, 2], ["1", "2.0"]), ([1, None], ["+1", ""]), ([True, False], ["true", "False"])],
)
@pytest.mark.parametrize("kind", [ff.Confusion, ff.Curve, ff.ClassScores])
def test_keys_in_text_take_the_type_of_those_beside_them(kind, stored, written, tmp_path):
    columns = {"y": [0, 1], "a": [1, 0], "b": [0, 1], "shop": stored, "zip": ["1", "01"]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    pd.DataFrame(columns | {"shop": written}).to_csv(tmp_path / "b.csv", index=False)
    model = {ff.Confusion: {"pred": "a"}, ff.Curve: {"score": "a"}}.get(kind, {"scores": [*"ab"]})
    found = kind.scan(tmp_path, true="y", by=["shop", "zip"], **model)
    assert {key: own.rows for key, own in found.groups.items()} == {
        (stored[0], "1"): 2,
        (stored[1], "01"): 2,
    }


@pytest.mark.parametrize("written", ["north", "01"])
def test_a_key_that_is_no_plain_number_stays_text(written, tmp_path):
    pq.write_table(pa.table({"y": [0], "p": [0], "shop": [1]}), tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text(f"y,p,shop\n0,0,1\n1,1,{written}\n")
    with pytest.raises(ValueError, match="text files do not fit"):
        ff.Confusion.scan(tmp_path, true="y", pred="p", by="shop")
