"""Predictions in one source, true labels in another: the counts are those of one table."""

import datetime
import json
import uuid
from decimal import Decimal
from pathlib import Path

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._sources.pairing import lookup, pairs

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "id": RANDOM.permutation(60) * 3,
        "t": RANDOM.integers(0, 3, 60),
        "p": RANDOM.integers(0, 3, 60),
        "s": RANDOM.integers(0, 16, 60) / 16,
        "w": RANDOM.integers(1, 5, 60),
        "shop": RANDOM.choice(["north", "south"], 60),
    }
)
COLUMNS = {"true": "t", "pred": "p"}


def in_parts(frame, name):
    Path(name).mkdir()
    for number, start in enumerate(range(0, len(frame), 25)):
        frame[start : start + 25].to_csv(f"{name}/part-{number}.csv", index=False)
    return name


def written(method, extension, **options):
    def write(frame, name):
        getattr(frame, method)(f"{name}.{extension}", **options)
        return f"{name}.{extension}"

    return write


FORMS = {
    "csv": written("to_csv", "csv", index=False),
    "jsonl": written("to_json", "jsonl", orient="records", lines=True),
    "parquet": written("to_parquet", "parquet", row_group_size=16),
    "folder": in_parts,
    "pandas": lambda frame, _: frame,
    "lazy": lambda frame, _: pl.from_pandas(frame).lazy(),
    "stream": lambda frame, _: pa.Table.from_pandas(frame).to_reader(11),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pairs, "BATCH_ROWS", 23)


def file(name, text):
    Path(name).write_text(text)
    return name


def side(ids, name, column):
    """Text is the id column of a CSV file, and anything else that of a table."""
    if isinstance(ids, str):
        rows = (f"{own},{at}\n" for at, own in enumerate(ids.split("|")))
        return file(f"{name}.csv", f"id,{column}\n{''.join(rows)}")
    return pa.table({"id": ids, column: range(len(ids))})


def scan_ids(predicted, true, **options):
    truth = side(true, "gold", "t")
    return ff.Confusion.scan(side(predicted, "a", "p"), truth=truth, on="id", **COLUMNS, **options)


@pytest.mark.parametrize("on", ["id", None])
@pytest.mark.parametrize("truth", FORMS)
@pytest.mark.parametrize("source", FORMS)
def test_any_two_sources_count_as_one_table(source, truth, on):
    true_rows = (ROWS.sort_values("id") if on else ROWS)[["shop", "t", "id"]]
    predictions = FORMS[source](ROWS[["id", "p", "s", "w"]], "a")
    options = {"truth": FORMS[truth](true_rows, "gold"), "on": on, "weight": "w", "by": "shop"}
    expected = ff.Confusion(ROWS.t, ROWS.p, sample_weight=ROWS.w, by=ROWS.shop)
    assert ff.Confusion.scan(predictions, **COLUMNS, **options) == expected


@pytest.mark.parametrize("on", ["id", None])
@pytest.mark.parametrize(("source", "truth"), [("csv", "parquet"), ("parquet", "jsonl")])
def test_scores(source, truth, on, threads):
    options = {"truth": FORMS[truth](ROWS[["id", "t"]], "gold"), "on": on, "pos_label": 2}
    curve = ff.Curve.scan(FORMS[source](ROWS[["id", "s"]], "a"), true="t", score="s", **options)
    assert curve == ff.Curve(ROWS.t, ROWS.s, pos_label=2)


def test_sums_of_floats_do_not_depend_on_the_cuts():
    table = pa.Table.from_pandas(ROWS.assign(w=ROWS.s / 7 + 0.1))
    options = {"truth": ROWS[["id", "t"]], "weight": "w", **COLUMNS}
    for on in "id", None:
        first, *others = (
            ff.Confusion.scan(table.to_reader(n), on=on, **options) for n in (1, 7, 60)
        )
        assert others == [first, first]


DAY, NOON = datetime.date(2027, 1, 2), datetime.datetime(2027, 1, 2, 12)
MIDNIGHT, UUID = datetime.datetime(2027, 1, 2), uuid.UUID(int=10**30)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([7, 0, -3, 100000], "7.0|-0|-3.00|1e+05"),
        ([7, 8], " 7 |+8"),
        ("7|007|7.5|a", "7.0|007|7.5|a"),
        (["7", "7.5", "007", "8.0"], "7|7.5|007|8.0"),
        (["7", "7.0", " 7"], pa.array(["7", "7.0", " 7"]).dictionary_encode()),
        ([2**53, 2**53 + 1], "9007199254740992|9007199254740993.0"),
        (pa.array([1, 2**64 - 1, 2**64 - 2], "uint64"), f"1|{2**64 - 1}|{2**64 - 2}"),
        (pa.array([1, 2], "uint64"), pa.array([1, 2], "int8")),
        ([1, 0], [True, False]),
        ([True, False], "True|false"),
        ([7.0, 0.5, -0.0], [Decimal("7.00"), Decimal("0.50"), Decimal(0)]),
        (pa.array([7.0, 0.1], "float32"), "7|0.1"),
        ([MIDNIGHT, NOON], "2027-01-02|2027-01-02T12:00:00.000"),
        ([MIDNIGHT], [DAY]),
        ([NOON.replace(microsecond=500), NOON], "2027-01-02T12:00:00.00050|2027-01-02 12:00"),
        ("2027-01-02T00:00:00.10Z", "2027-01-02 01:00:00.1+01"),
        ("2027-01-02T00:00:00Z", "2027-01-02 00:00 UTC"),
        (pa.array([NOON], pa.timestamp("s")), pa.array([NOON], pa.timestamp("ns"))),
        (pa.array([NOON], pa.timestamp("s", "Asia/Tokyo")), "2027-01-02T13:00:00+01:00"),
        (pa.array([UUID.bytes, bytes(16)], pa.uuid()), f"{UUID}|{uuid.UUID(int=0)}"),
        ([b"\xff", b"\xfe"], pa.array([b"\xff", b"\xfe"], pa.binary(1))),
    ],
)
def test_ids_are_values(one, other):
    for sides in (one, other), (other, one):
        counts = scan_ids(*sides)
        assert counts.matrix().tolist() == np.eye(counts.rows).tolist()


@pytest.mark.parametrize(
    ("predicted", "true", "cause"),
    [
        ("1|007", [1, 7], "a.csv has the id '007' at row 3, and truth does not"),
        ("1|0x7", [1, 7], "the id '0x7'"),
        ([2**53 + 1], str(2**53), f"source has the id {2**53 + 1} at row 1, and gold.csv does not"),
        ("1", "3|1|4", "gold.csv has the id 3 at row 2, and a.csv does not, nor 1 more of its 3"),
        ("1|2|2.0", [1, 2], "a.csv has the id 2 at row 3, and again at row 4"),
        ([1, 2], "2|1|2", "gold.csv has the id 2 at row 2, and again at row 4"),
        ("1|", [1, 2], "a.csv: column 'id' has a missing id at row 3"),
        ([1, 2], [1.0, np.nan], "truth: column 'id' has a missing id at row 2"),
        (["a", ""], ["a", ""], "source: column 'id' has a missing id at row 2"),
        ([1], ["1"], "numbers in some rows and text in others"),
        ([2.0**53], [2**53], "may be a rounded id"),
        (pa.array([2.0**24], "float32"), [2**24], "may be a rounded id"),
        (pa.array([NOON], pa.timestamp("s", "UTC")), pa.array([NOON]), "truth does not"),
        ([[1]], [[1]], "cannot pair rows"),
        ([b"\xff"], "1", "bytes that are no text"),
    ],
)
def test_ids_that_do_not_pair(predicted, true, cause):
    with pytest.raises(ValueError) as refusal:
        scan_ids(predicted, true)
    assert cause in str(refusal.value)


@pytest.mark.parametrize("missing", ["drop", "wrong"])
@pytest.mark.parametrize(
    "sides", [([1, 1], [1]), ([1], [1, 1]), ([1, 5, 5], [1]), ([1], [5, 1, 5])]
)
def test_no_option_lets_an_id_repeat(sides, missing):
    with pytest.raises(ValueError, match="and again at row"):
        scan_ids(*sides, missing=missing)


@pytest.mark.parametrize("form", ["csv", "parquet", "pandas"])
def test_a_row_without_a_partner_has_a_missing_value(form):
    truth, options = FORMS[form](ROWS[["id", "t", "shop"]][5:], "gold"), {"on": "id", **COLUMNS}
    both = FORMS[form](ROWS[["id", "p", "shop"]][:50], "a")
    true, predicted = [None] * 5 + [*ROWS.t[5:]], [*ROWS.p[:50]] + [None] * 10
    dropped = ff.Confusion.scan(both, truth=truth, by="shop", missing="drop", **options)
    assert dropped == ff.Confusion(true, predicted, by=ROWS.shop, missing="drop")
    with pytest.raises(ValueError, match=f"the id {ROWS.id[0]} .* pass missing=.drop.\\.$"):
        ff.Confusion.scan(both, truth=truth, missing="wrong", **options)
    fewer = FORMS[form](ROWS[["id", "p"]][5:50], "b")
    wrong = ff.Confusion.scan(fewer, truth=truth, by="shop", missing="wrong", **options)
    assert wrong == ff.Confusion(true[5:], predicted[5:], by=ROWS.shop[5:], missing="wrong")
    none = FORMS[form](ROWS[["id", "p"]][:0], "c")
    assert ff.Confusion.scan(none, truth=truth, missing="wrong", **options).unanswered.sum() == 55
    assert ff.Confusion.scan(none, truth=FORMS[form](ROWS[:0], "d"), **options).rows == 0


@pytest.mark.parametrize("spell", [int, lambda id: id * 10**15 - 7, "row {}".format])
def test_large_and_small_tables_find_the_same_partners(spell, monkeypatch, threads):
    monkeypatch.setattr(lookup, "_BLOCK", 700)
    rows = pd.DataFrame({"id": map(spell, range(3000)), "t": np.arange(3000) % 97})
    predictions = rows.rename(columns={"t": "p"}).sample(2900, random_state=0)
    counts = ff.Confusion.scan(predictions, truth=rows, on="id", missing="drop", **COLUMNS)
    assert (counts.rows, counts.dropped, counts.score("accuracy")) == (2900, 100, 1)


def test_an_id_of_several_columns():
    ids = {
        "doc": ["a", "a", "ab", "a"],
        "word": ["bc", "b", "c", "b"],
        "day": [DAY] * 3 + [NOON.date().replace(day=3)],
    }
    truth = pd.DataFrame(ids | {"t": range(4)})
    predictions = FORMS["csv"](pd.DataFrame(ids | {"p": range(4)})[::-1], "a")
    counts = ff.Confusion.scan(predictions, truth=truth, on=list(ids), by="day", **COLUMNS)
    assert (counts.score("accuracy"), counts.groups[DAY].rows) == (1, 3)
    with pytest.raises(ValueError, match="the id doc='a', word='b' at row 2, and again at row 4"):
        ff.Confusion.scan(predictions, truth=truth, on=["doc", "word"], **COLUMNS)


@pytest.mark.parametrize(
    ("true", "predicted", "labels"),
    [
        ([0, 1], "0.0|1", [0, 1]),
        ([0.0, 1.0], "0|1", [0, 1]),
        ([False, True], "false|True", [False, True]),
        ([False, True], "0|1", [0, 1]),
        (["1", "2"], "1|2", [1, 2]),
        (["01", "other "], "01|other", ["01", "other"]),
        ([["oak"], ["elm"]], "oak|elm", ["elm", "oak"]),
    ],
)
def test_typed_labels_beside_text_mean_what_they_would_in_its_file(true, predicted, labels):
    source = file("a.csv", "p\n" + predicted.replace("|", "\n"))
    counts = ff.Confusion.scan(source, truth=pa.table({"t": true}), **COLUMNS)
    assert (repr(counts.labels), counts.score("accuracy")) == (repr(labels), 1)


def test_two_typed_sides_keep_their_types():
    truth = pd.DataFrame({"t": [[1, 2], [2]], "size": pd.Categorical(["S", "L"], ["S", "L"], True)})
    tags = pl.DataFrame({"p": [[1], [2]]})
    counts = ff.Confusion.scan(tags, truth=truth, by="size", multilabel=True, **COLUMNS)
    assert counts == ff.Confusion(truth.t, tags["p"], by=truth[["size"]], multilabel=True)
    with pytest.raises(ValueError, match="Numbers never equal text"):
        ff.Confusion.scan(pa.table({"p": [1]}), truth=pa.table({"t": ["1"]}), **COLUMNS)


def test_errors_name_the_file_and_row_of_the_value():
    Path("gold").mkdir()
    file("gold/0.csv", "id,t,w\n1,0,1\n")
    options = {"truth": "gold", "on": "id", "weight": "w", **COLUMNS}
    for true_row, predicted, cause in [
        ("2,,1", [1, 1, 0], r"1\.csv: column 't' has a missing label .* at row 3\."),
        ("2,1,-1", [1, 1, 0], r"1\.csv: column 'w' is negative at row 3\."),
        ("2,1,1", [None, 1, 0], r"a\.parquet: column 'p' has a missing label .* at row 1\."),
    ]:
        file("gold/1.csv", f"id,t,w\n3,1,1\n{true_row}\n")
        pq.write_table(pa.table({"id": [2, 3, 1], "p": predicted}), "a.parquet")
        with pytest.raises(ValueError, match=cause):
            ff.Confusion.scan("a.parquet", **options)


def test_each_side_gives_its_own_column_of_one_name():
    truth, predictions = file("gold.csv", "id,y\n1,0\n2,1\n"), file("a.csv", "id,y\n2,1\n1,1\n")
    options = {"truth": truth, "on": "id", "true": "y", "pred": "y"}
    assert ff.Confusion.scan(predictions, **options).score("accuracy") == 0.5
    with pytest.raises(ValueError, match="compared with itself"):
        ff.Confusion.scan(truth, **options)
    with pytest.raises(ValueError, match=r"b\.csv has no column 'y'"):
        ff.Confusion.scan(file("b.csv", "id,p\n2,1\n1,1\n"), **options)


def test_columns_come_from_the_side_that_has_them():
    truth = pa.table({"id": [1, 2], "t": [0, 1], "p": [0, 1], "shop": [7, 8], "w": [1, 2]})
    options = {"truth": truth, "on": "id", **COLUMNS}
    both = file("a.csv", "id,t,p,shop,w\n2,9,0,8.0,2\n1,9,0,7,1.0\n")
    counts = ff.Confusion.scan(both, by="shop", weight="w", **options)
    assert (counts.matrix().tolist(), len(counts.groups)) == ([[1, 0], [2, 0]], 2)
    late = [{"id": 2}, {"id": 1, "site": "x"}]
    sites = file("b.jsonl", "".join(json.dumps(row) + "\n" for row in late))
    assert ff.Confusion.scan(sites, by="site", **options).groups["x"].rows == 1
    with pytest.raises(ValueError, match=r"b\.jsonl has no column 'p'"):
        ff.Confusion.scan(sites, **options)
    with pytest.raises(ValueError, match=r"a\.csv has no column 'x'.* truth has no column 'x'"):
        ff.Confusion.scan(both, by="x", **options)


@pytest.mark.parametrize("role", ["by", "weight"])
@pytest.mark.parametrize("value", [3, None])
def test_a_column_on_both_sides_has_to_agree(role, value):
    truth = pa.table({"t": [0, 1], "x": [1, 2]})
    cause = f"source has {value} at row 2, and truth has 2 at row 2"
    with pytest.raises(ValueError, match=cause):
        ff.Confusion.scan(
            pa.table({"p": [0, 1], "x": [1, value]}), truth=truth, **COLUMNS, **{role: "x"}
        )


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_folder_gives_a_part_of_the_id(form):
    for day in 1, 2:
        Path(f"days/day={day}").mkdir(parents=True)
        FORMS[form](pd.DataFrame({"id": [0, 1], "p": [day, 0]}), f"days/day={day}/a")
    truth = pa.table({"day": [2, 2, 1, 1], "id": [0, 1, 0, 1], "t": [2, 0, 1, 1]})
    counts = ff.Confusion.scan("days", truth=truth, on=["day", "id"], by="day", **COLUMNS)
    assert counts.table("accuracy")["accuracy"].tolist() == [0.5, 1]


@pytest.mark.parametrize(
    "keys",
    [
        pd.period_range("2027-01", periods=2, freq="M"),
        pd.date_range("2027-01", periods=2, tz="Asia/Tokyo"),
        pd.interval_range(0, 2),
        [True, False],
    ],
)
def test_a_key_of_any_type_may_be_on_both_sides(keys):
    rows = pd.DataFrame({"t": [0, 1], "p": [1, 1], "k": keys})
    counts = ff.Confusion.scan(rows[["p", "k"]], truth=rows, by="k", **COLUMNS)
    assert counts == ff.Confusion(rows.t, rows.p, by=rows.k)
    with pytest.raises(ValueError, match="on both sides, and differs"):
        ff.Confusion.scan(rows[::-1].reset_index(drop=True), truth=rows, by="k", **COLUMNS)
    if not isinstance(keys, pd.IntervalIndex):
        options = {"truth": FORMS["csv"](rows, "gold"), "on": "k", "by": "k"}
        assert len(ff.Confusion.scan(rows[::-1], **options, **COLUMNS).groups) == 2


def test_a_category_that_no_row_has_is_no_label():
    truth = pd.DataFrame({"t": pd.Categorical(["0", "1"], ["0", "1", "NA"])})
    source = file("a.csv", "p\n0\n1\n")
    assert ff.Confusion.scan(source, truth=truth, **COLUMNS).labels == [0, 1]


@pytest.mark.parametrize("truth", [ROWS.t, pl.Series([1]), pa.chunked_array([[1]]), [0, 1]])
def test_a_bare_column_is_no_truth(truth):
    with pytest.raises(TypeError, match="truth has to be a path"):
        ff.Confusion.scan(ROWS, truth=truth, **COLUMNS)


@pytest.mark.parametrize("options", [{"on": "id"}, {"truth": ROWS, "on": []}])
def test_on_needs_a_truth_and_a_column(options):
    with pytest.raises(TypeError, match=r"^on "):
        ff.Confusion.scan(ROWS, **COLUMNS, **options)
