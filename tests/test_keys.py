"""One value is one key, whatever its unit, scale, container or batch."""

import datetime as dt
import json
import pickle
from decimal import Decimal
from zoneinfo import ZoneInfo

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from checks import raises_naming, run_python

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

MOMENTS = [None, dt.datetime(2027, 1, 4, 9, 30, 0, 250_000), dt.datetime(2027, 1, 4)]
MOMENT_KEYS = ["2027-01-04", "2027-01-04 09:30:00.25", None]
ZONED = [moment and moment.replace(tzinfo=dt.UTC) for moment in MOMENTS]
SPANS = [None, dt.timedelta(minutes=10), dt.timedelta(seconds=90.5)]
FEES = [None, Decimal("10.00"), Decimal("2.50")]
CLOCKS = [None, dt.time(10), dt.time(9, 30, 0, 500_000)]
TOKYO = ZoneInfo("Asia/Tokyo")


def everywhere(values):
    return [
        values,
        np.array(values, object),
        pd.Series(values),
        pd.Series(values, dtype=object),
        pd.Series(values).astype("category"),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
        pl.Series(values),
        pa.array(values),
        pa.array(values).dictionary_encode(),
        pa.chunked_array([values[:2], values[2:]], pa.array(values).type),
    ]


def in_units(values, kind):
    containers = everywhere(values)
    for unit in ("ms", "us", "ns"):
        arrow = pa.array(values, getattr(pa, kind)(unit))
        containers += [arrow, pl.Series(arrow), arrow.to_pandas(), arrow.to_numpy(False)]
    return containers


FAMILIES = {
    "instants": (in_units(MOMENTS, "timestamp"), MOMENT_KEYS),
    "zoned": (
        everywhere(ZONED) + everywhere([moment and moment.astimezone(TOKYO) for moment in ZONED]),
        ["2027-01-04 00:00:00+00:00", "2027-01-04 09:30:00.25+00:00", None],
    ),
    "durations": (in_units(SPANS, "duration"), ["90.5s", "600s", None]),
    "decimals": (
        everywhere(FEES) + everywhere([None, Decimal("1E+1"), Decimal("2.5")]),
        ["2.5", "10", None],
    ),
    "clocks": (everywhere(CLOCKS), ["09:30:00.5", "10:00:00", None]),
}


def counted(keys, state=ff.Confusion):
    return state([1] * len(keys), [1] * len(keys), by={"key": keys})


@pytest.mark.parametrize("state", [ff.Confusion, ff.Curve])
@pytest.mark.parametrize(("containers", "keys"), FAMILIES.values(), ids=list(FAMILIES))
def test_every_container_gives_the_same_keys(containers, keys, state):
    total = state()
    for container in containers:
        assert list(counted(container, state).groups) == keys, container
        total.update([1] * 3, [1] * 3, by={"key": container})
    for each in (total, pickle.loads(pickle.dumps(total)), state.from_json(total.to_json())):
        table = each.table()
        assert (table["key"], table["rows"].tolist()) == (keys, [len(containers)] * 3)
    assert total.groups[containers[0][2]].rows == len(containers)


@pytest.mark.parametrize("values", [MOMENTS, ZONED, SPANS, FEES, CLOCKS])
def test_a_scan_gives_the_keys_of_by(values, tmp_path):
    table = pa.table({"t": [1] * 3, "p": [1] * 3, "key": values})
    pq.write_table(table, tmp_path / "a.parquet")
    for source in (tmp_path, table, table.to_pandas(), pl.DataFrame(table).lazy()):
        assert ff.Confusion.scan(source, true="t", pred="p", by="key") == counted(values)


def test_instants_in_text_files_are_one_key_with_those_in_parquet(tmp_path):
    frame = pd.DataFrame({"t": 1, "p": 1, "key": MOMENTS})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "b.csv")
    frame[2:].to_csv(tmp_path / "c.csv")
    pl.DataFrame(frame).write_csv(tmp_path / "d.csv")
    pl.DataFrame(frame).write_ndjson(tmp_path / "e.jsonl")
    table = ff.Confusion.scan(tmp_path, true="t", pred="p", by="key").table()
    assert (table["key"], table["rows"].tolist()) == (MOMENT_KEYS, [5, 4, 4])


def test_a_date_is_its_midnight():
    days = [[dt.date(2027, 1, 1)], np.array(["2027-01"], "M8[M]"), pd.to_datetime(["2027-01-01"])]
    assert list(sum(map(counted, days)).groups) == ["2027-01-01"]


def test_nanoseconds_keep_instants_apart():
    moments = np.array([0, 1], "M8[ns]")
    for container in (moments, list(moments), pd.Series(moments), pl.Series(moments)):
        assert list(counted(container).groups) == ["1970-01-01", "1970-01-01 00:00:00.000000001"]


@pytest.mark.parametrize("state", [ff.Confusion, ff.Curve])
@pytest.mark.parametrize(
    ("written", "value", "key"),
    [
        (["2027-01-04 00:00:00.000000", "2027-01-04T00:00:00"], MOMENTS[2], "2027-01-04"),
        (
            ["2027-01-04 09:00:00.000+0900", "2027-01-04 00:00:00Z"],
            ZONED[2],
            FAMILIES["zoned"][1][0],
        ),
        (["2.50", "2.500"], FEES[2], "2.5"),
    ],
)
def test_keys_that_version_1_spelled_otherwise_add_to_new_ones(written, value, key, state):
    saved = json.loads(counted(written, state).to_json()) | {"version": 1}
    for field in ("checksum", "key_styles", "precision"):
        saved.pop(field, None)
    saved["options"].pop("unknown", None)
    old = state.from_json(json.dumps(saved))
    assert sorted(old.groups) == sorted(written)
    totals = [old + counted([value], state), counted([value], state) + old]
    old.update([1], [1], by={"key": [value]})
    for total in (*totals, old):
        assert [(own, group.rows) for own, group in total.groups.items()] == [(key, 3)]


def test_text_stays_as_it_is_and_types_do_not_mix():
    assert len(counted(["1.10", "1.1", "2027-01-04", "2027-01-04 00:00"]).groups) == 4
    with raises_naming("time", "decimal"):
        counted(FEES) + counted(MOMENTS)


GRADES = ["low", "mid", "high"]


@pytest.mark.parametrize(
    "container",
    [
        lambda keys: pd.Categorical(keys, GRADES, ordered=True),
        lambda keys: pd.Series(keys, dtype=pd.CategoricalDtype(GRADES, ordered=True)),
        lambda keys: pa.array(pd.Categorical(keys, GRADES, ordered=True)),
        lambda keys: pl.Series(keys, dtype=pl.Enum(GRADES)),
    ],
)
def test_ordered_categories_keep_their_order(container):
    state = counted(container(["high", None])) + counted(["other", "low"])
    state.update([1], [0], by={"key": container(["mid"])})
    expected = [*GRADES, "other", None]
    assert list(ff.Confusion.from_json(state.to_json()).groups) == expected
    table = state.table("accuracy")
    assert (table["key"], table["accuracy"].tolist()) == (expected, [1, 0, 1, 1, 1])
    assert [group["key"][0] for group in json.loads(state.report("json"))["groups"]] == expected


def test_orders_join_unless_they_contradict():
    def ordered(*keys):
        return counted(pd.Categorical(keys, keys, ordered=True))

    assert list((ordered("low", "high") + ordered("low", "mid", "high")).groups) == GRADES
    assert list((ordered("b", "a") + ordered("a", "b") + ordered("b", "a")).groups) == ["a", "b"]


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_the_order_comes_through_parquet(writer, tmp_path):
    keys = pd.Categorical(["high", "low", "mid", "low"], GRADES, ordered=True)
    frame = pd.DataFrame({"t": 1, "p": 1, "key": keys})
    if writer == "pandas":
        frame.to_parquet(tmp_path / "a.parquet", row_group_size=2)
    else:
        polars = pl.DataFrame(frame).cast({"key": pl.Enum(GRADES)})
        polars.write_parquet(tmp_path / "a.parquet", row_group_size=2)
    assert list(ff.Confusion.scan(tmp_path, true="t", pred="p", by="key").groups) == GRADES


def test_bins_keep_their_order_everywhere():
    bins = pd.cut(pd.Series([120, 7, 30, 500]), [5, 10, 100, 200])
    frame = pd.DataFrame({"t": 1, "p": 1, "key": bins, "new": [True, False, True, True]})
    expected = ["(5, 10]", "(10, 100]", "(100, 200]", None]
    for keys in (bins, bins.array):
        assert list(counted(keys).groups) == expected
    for source in (frame, pa.table(frame)):
        assert ff.Confusion.scan(source, true="t", pred="p", by="key") == counted(bins)
    crossed = ff.Curve(frame.t, frame.p, by=frame[["new", "key"]])
    assert crossed.table()["key"] == crossed.at(1).table()["key"] == expected
    assert crossed.groups[True, pd.Interval(10, 100)].rows == 1


def test_masks_take_instants_as_keys():
    days = np.array([["2027-01-04", "NaT"], ["2027-01-04", "2027-01-05"]], "M8[ns]")
    table = ff.Confusion(np.eye(2), np.eye(2), by={"day": days}).table()
    assert (table["day"], table["rows"].tolist()) == (["2027-01-04", "2027-01-05", None], [2, 1, 1])


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_periods_come_through_a_file_before_pandas_is_loaded(form, tmp_path):
    months, path = pd.period_range("2027-01", periods=2, freq="M"), str(tmp_path / f"a.{form}")
    getattr(pd.DataFrame({"t": 1, "p": 1, "key": months}), f"to_{form}")(path)
    scan = f"fourfold.Confusion.scan({path!r}, true='t', pred='p', by='key')"
    assert run_python(f"import fourfold; print(*{scan}.groups)") == "2027-01 2027-02"


def test_instants_with_and_without_a_time_zone_do_not_mix():
    with raises_naming("zoned time"):
        counted(ZONED) + counted(MOMENTS)
    with raises_naming("time zone"):
        counted([ZONED[1], MOMENTS[1]])


def test_a_number_without_a_unit_joins_no_durations():
    state = counted(["500000"])
    with raises_naming("500000", "unit"):
        state.update([1], [1], by={"key": SPANS[1:2]})
    assert state == counted(["500000"])


def test_text_files_and_folders_spell_times_once_and_leave_months_alone(tmp_path):
    for unit in ("us", "ns"):
        frame = pd.DataFrame(
            {"t": [1], "p": [1], "key": np.array(["2027-01-04T10"], f"M8[{unit}]")}
        )
        frame.to_parquet(tmp_path / "parts", partition_cols=["key"])
    (tmp_path / "a.csv").write_text("t,p,key\n1,1,2027-01\n1,1,2027-01-01\n")
    (tmp_path / "b.csv").write_text("t,p,key\n1,1,10:00:00.000000000\n1,1,10:00:00\n")
    for name, keys in {
        "parts": ["2027-01-04 10:00:00"],
        "a.csv": ["2027-01", "2027-01-01"],
        "b.csv": ["10:00:00"],
    }.items():
        assert list(ff.Confusion.scan(tmp_path / name, true="t", pred="p", by="key").groups) == keys
