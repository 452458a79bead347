"""`fourfold report --feature`, and merging what it saves."""

import fourfold as ff
import numpy as np
import pandas as pd
import pytest
from fourfold._cli import main

FEATURES = ["--feature", "age", "--feature", "device"]


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    columns = {name: random.choice(["ham", "spam"], 2000) for name in ("label", "new", "old")}
    columns |= {"age": random.integers(18, 80, 2000), "device": random.integers(0, 3, 2000)}
    return pd.DataFrame(columns | {"score": random.random(2000)})


@pytest.fixture(autouse=True)
def _in_a_folder_with_files(rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows.to_csv("all.csv", index=False)
    rows[:900].to_csv("monday.csv", index=False)
    rows[900:].to_parquet("tuesday.parquet")


def report(path, *options):
    return main(["report", path, "--true", "label", *options])


def saved(path):
    with open(path) as lines:
        return ff.Segments.from_json(lines.readlines()[-1])


def counted(rows, **options):
    return ff.Segments(rows.label, rows.new, features=rows[["age", "device"]], **options)


@pytest.mark.parametrize(
    "others",
    [
        [],
        ["--by", "age", "--require-each", "accuracy>=0"],
        ["--score", "score", "--pos-label", "spam", "--by", "device"],
        ["--baseline", "old", "--by", "device", "--require", "accuracy.change>=-1"],
    ],
)
def test_the_counts_are_saved_and_add(rows, others):
    options = {"baseline": rows.old} if "--baseline" in others else {}
    options |= {"pos_label": "spam"} if "--pos-label" in others else {}
    assert report("all.csv", "--pred", "new", *FEATURES, *others, "--save", "all.json") == 0
    assert saved("all.json") == counted(rows, **options)
    given = ["--pred", "new", *FEATURES, "--bins", "age=30,50.5", *others]
    rows[900:].to_csv("tuesday.csv", index=False)
    for day in "monday", "tuesday":
        assert report(f"{day}.csv", *given, "--save", f"{day}.json") == 0
    gates = others[-2:] if "--require" in "".join(others) else []
    assert main(["merge", "monday.json", "tuesday.json", "--save", "week.json", *gates]) == 0
    assert saved("week.json") == counted(rows, bins={"age": [30, 50.5]}, **options)


def test_depth_and_values_that_are_kept(rows):
    options = ["--depth", "1", "--bins", "age=none", "--save", "out.json"]
    assert report("tuesday.parquet", "--pred", "new", *FEATURES, *options) == 0
    assert saved("out.json") == counted(rows[900:], depth=1, bins={"age": None})


def test_counts_from_python_merge(rows, tmp_path):
    whole = counted(rows)
    for name, part in ("a.json", rows[:900]), ("b.json", rows[900:]):
        (tmp_path / name).write_text(counted(part, bins=whole.bins).to_json())
    assert main(["merge", "a.json", "b.json", "--require", "rows>=2000", "--save", "c.json"]) == 0
    assert saved("c.json") == whole


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pred", "new", "--depth", "1"], "--depth is for --feature"),
        (["--pred", "new", "--bins", "age=1"], "--bins is for --feature"),
        (["--score", "score", *FEATURES], "Pass it as --pred"),
        (["--pred", "new", *FEATURES, "--depth", "9"], "--depth has to be from 1 to 4"),
        (["--pred", "new", *FEATURES, "--bins", "1,2"], "--bins takes a column and its edges"),
        (["--pred", "new", *FEATURES, "--bins", "age=a"], "--bins takes a column and its edges"),
        (["--pred", "new", *FEATURES, "--bins", "age=2,1"], "--bins for 'age' has to list numbers"),
        (["--pred", "new", *FEATURES, "--bins", "size=1"], "--bins names 'size'"),
        (["--pred", "new", *FEATURES, *["--bins", "age=1"] * 2], "names a column twice"),
        (["--pred", "new", "--feature", "typo"], "has no column 'typo'"),
        (["--pred", "new", "--feature", "score", "--bins", "score=none"], "with --bins"),
    ],
)
def test_bad_options(options, message, capsys):
    assert report("tuesday.parquet", *options) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (FEATURES, "Count both with the same --bins"),
        (FEATURES[2:], "have the features"),
        ([], "--feature as the others"),
    ],
)
def test_counts_that_do_not_add(features, message, capsys):
    assert report("monday.csv", "--pred", "new", *FEATURES, "--save", "a.json") == 0
    assert report("tuesday.parquet", "--pred", "new", *features, "--save", "b.json") == 0
    assert main(["merge", "a.json", "b.json"]) == 2
    assert message in capsys.readouterr().err
