"""Files whose rows would be counted wrongly if an option were forgotten, or given by mistake."""

import json
from pathlib import Path

import fourfold as ff
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._cli import main
from fourfold._sources.pairing import pairs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, name="a.csv"):
    Path(name).write_text(text.replace(" ", "\n"))
    return name


def stored(kind, stem, columns):
    table, path = pa.table(columns), f"{stem}.{kind}"
    frames = {
        "pandas": table.to_pandas,
        "stream": table.to_reader,
        "lazy": pl.DataFrame(table).lazy,
    }
    if kind in frames:
        return frames[kind]()
    if kind == "parquet":
        pq.write_table(table, path)
    elif kind == "jsonl":
        Path(path).write_text("\n".join(map(json.dumps, table.to_pylist())))
    elif kind == "xlsx":
        table.to_pandas().to_excel(path, index=False)
    else:
        table.to_pandas().to_csv(path, index=False)
    return path


def paired(predicted, true, kinds=("csv", "csv"), **options):
    source = stored(kinds[0], "preds", predicted | {"p": [*"abbb"]})
    truth = stored(kinds[1], "gold", true | {"y": [*"abab"]})
    return ff.Confusion.scan(source, truth=truth, true="y", pred="p", **options).score("accuracy")


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx", "pandas", "stream", "lazy"])
@pytest.mark.parametrize("name", ["id", "doc_id", "ImageId"])
def test_ids_have_to_agree_on_each_line(kind, name, monkeypatch):
    monkeypatch.setattr(pairs, "BATCH_ROWS", 2)
    ids, swapped = {name: [1, 2, 3, 4]}, {name: [1, 2, 4, 3]}
    for kinds in (kind, "csv"), ("parquet", kind):
        assert paired(ids, ids, kinds) == 0.75
        with pytest.raises(ValueError, match=f"'{name}' differs: .* has 3 at row .* has 4 .* on="):
            paired(ids, swapped, kinds)
        assert paired(ids, swapped, kinds, on=name) == 0.75


@pytest.mark.parametrize(
    ("predicted", "true"),
    [
        ({"id": [1.0, 2.0, None, 4.0]}, {"ID": ["1", "2", "3", "4"]}),
        ({"id": [1, 2, 3, 4]}, {"doc_id": [4, 3, 2, 1]}),
        ({"run_id": [7] * 4}, {"run_id": [8] * 4}),
        ({"label_id": [0, 1, 1, 1]}, {"label_id": [0, 1, 0, 1]}),
        ({"paid": [1, 2, 3, 4]}, {"paid": [4, 3, 2, 1]}),
        ({"_id": [{"of": 1}] * 4}, {"_id": [{"of": 2}] * 4}),
        ({"id": [[1, 2]] * 4}, {"id": [[2, 1]] * 4}),
    ],
)
@pytest.mark.parametrize("kind", ["jsonl", "parquet", "pandas"])
def test_columns_that_say_nothing_against_the_order(predicted, true, kind):
    assert paired(predicted, true, (kind, kind)) == 0.75


def test_ids_may_be_bytes():
    hashes = [bytes([255, at]) for at in range(4)]
    assert paired({"id": hashes}, {"id": hashes}, ("parquet", "pandas")) == 0.75
    with pytest.raises(ValueError, match="'id' differs"):
        paired({"id": hashes}, {"id": hashes[::-1]}, ("parquet", "pandas"))


def test_the_command_names_its_option(capsys):
    written("id,p 1,a 2,b", "preds.csv"), written("id,y 2,b 1,a", "gold.csv")
    line = ["report", "preds.csv", "--truth", "gold.csv", "--true", "y", "--pred", "p"]
    for more in [], ["--by", "id"]:
        assert main(line + more) == 2
        assert "--on" in capsys.readouterr().err
    assert main([*line, "--on", "id", "--require", "accuracy>=1"]) == 0


@pytest.mark.parametrize(
    "text", ["y,p 0,0 1,1", "y,y 0,0 1,1", "y,p True,True", "y,p,s a,a,0.5 b,b,", "y;p;n a;a;1,5"]
)
def test_a_header_is_not_counted(text):
    with pytest.raises(ValueError, match=r"a\.csv starts with .* header, with 'y' .*header=False"):
        ff.Confusion.scan(written(text), true=1, pred=2, header=False)


def test_a_header_is_not_counted_in_a_truth_or_a_comparison(capsys):
    source, truth = written("p 0 1", "preds.csv"), written("y 0 1", "gold.csv")
    with pytest.raises(ValueError, match=r"gold\.csv starts with"):
        ff.Confusion.scan(source, truth=truth, true=1, pred=1, header=False)
    written("y,a,b 0,0,1 1,1,1")
    assert main(["compare", "a.csv", "--no-header", "--true", "1", "--a", "2", "--b", "3"]) == 2
    assert "leave out --no-header" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("other,1 0,0 1,1", {"classes": ["0", "1", "other"]}, 3),
        ("other,1 0,0 other,1", {}, 3),
        ("1,what 0,0 1,1", {}, 3),
        ("pad,1 0,0 1,1", {"ignore": "pad"}, 2),
        ("?,1 0,0 1,1", {"null": "?", "missing": "drop"}, 2),
        ("a,a,NA b,b,0.5", {}, 2),
        ("a,a", {}, 1),
    ],
)
def test_a_word_may_start_a_file(text, options, rows):
    assert ff.Confusion.scan(written(text), true=1, pred=2, header=False, **options).rows == rows


def rows_below(header, pattern):
    labels = [("a", "a"), ("a", "b"), ("b", "b"), ("b", "b")] * 6
    rows = (pattern.format(n=n, y=y, p=p) for n, (y, p) in enumerate(labels, 1))
    return written(" ".join([header, *rows]))


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("id,y,p", "d{n},{y},{p},b"),
        ("id,y,p", "{n},{y},{p},b"),
        ("file,y,p", "d{n}.png,{y},{p},b"),
        ('"id","y","p"', '"d{n}","{y}","{p}","b"'),
    ],
)
def test_a_header_that_lacks_its_last_name(header, pattern):
    with pytest.raises(ValueError, match=r"row 2 has 4 field.*header has 3\. Add the name"):
        ff.Confusion.scan(rows_below(header, pattern), true="y", pred="p")


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ('"id","y","p"', '"{n}",7,"{y}","{p}"'),
        ('"site","y","p"', '"gene{n}","north","{y}","{p}"'),
        ("id\ty\tp", "{n}\td{n}\t{y}\t{p}"),
        ("y\tp", "gene{n}\t{y}\t{p}"),
        ("w\ty\tp", "gene{n}\t2\t{y}\t{p}"),
    ],
)
def test_row_names_of_r(header, pattern):
    weight = "w" if header.startswith("w") else None
    counts = ff.Confusion.scan(rows_below(header, pattern), true="y", pred="p", weight=weight)
    assert (counts.rows, counts.score("accuracy")) == (24, 0.75)
