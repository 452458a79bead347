"""Work that threads share gives what one thread would: reading text, whole files and pairing."""

import csv
import gzip
import json
import threading

import fourfold as ff
import numpy as np
import pytest
from checks import run_python

pa = pytest.importorskip("pyarrow")

from fourfold._sources import blocks, pieces, text_files  # noqa: E402
from fourfold._sources.pairing.lookup import places_among  # noqa: E402

ROWS = 600
RANDOM = np.random.default_rng(0)
TRUTH, PREDICTED = RANDOM.integers(3, size=(2, ROWS)).tolist()
WEIGHTS = RANDOM.random(ROWS).tolist()
COLUMNS = {"true": "t", "pred": "p"}
NOTES = {
    "plain": ["a", "bc"],
    "line feeds in quotes": ["a\n1,2,x\n", '"\n"', "\n\n"],
    "one longer than a block": ["a"] * 299 + ["b\n" * 700],
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    monkeypatch.setattr(blocks, "_overlap", lambda: 100)
    monkeypatch.setattr(blocks, "START_BYTES", 300)


def write_csv(path, notes, line_end="\n", predicted=PREDICTED):
    with open(path, "w", newline="") as stream:
        writer = csv.writer(stream, lineterminator=line_end, quoting=csv.QUOTE_STRINGS)
        writer.writerow(["t", "p", "note", "w"])
        writer.writerows(zip(TRUTH, predicted, notes * ROWS, WEIGHTS, strict=False))
    return path


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("notes", NOTES)
def test_stretches_of_a_file_join_up(notes, line_end, tmp_path, threads):
    path = write_csv(tmp_path / "a.csv", NOTES[notes], line_end)
    assert ff.Confusion.scan(path, **COLUMNS) == ff.Confusion(TRUTH, PREDICTED)


@pytest.mark.parametrize("indent", [None, 1])
def test_stretches_of_a_json_array_join_up(indent, tmp_path, threads):
    records = [{"t": t, "p": p, "more": [{"t": 9}]} for t, p in zip(TRUTH, PREDICTED, strict=True)]
    (path := tmp_path / "a.json").write_text(json.dumps(records, indent=indent))
    assert ff.Confusion.scan(path, **COLUMNS) == ff.Confusion(TRUTH, PREDICTED)


@pytest.mark.parametrize("row", [0, 250, ROWS - 1])
def test_a_fault_in_any_stretch_has_its_line(row, tmp_path, threads):
    path = write_csv(tmp_path / "a.csv", ["a\nb"], predicted=[*PREDICTED[:row], None, *PREDICTED])
    with pytest.raises(ValueError, match=rf"row {2 + 2 * row}\b"):
        ff.Confusion.scan(path, **COLUMNS)


def test_floats_add_up_alike_on_any_number_of_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "SMALL_BYTES", 0)
    text = write_csv(tmp_path / "0.csv", NOTES["line feeds in quotes"]).read_bytes()
    for number in range(1, 4):
        (tmp_path / f"{number}.csv.gz").write_bytes(gzip.compress(text))
    found = set()
    for count in ["1", "2", "40"]:
        monkeypatch.setenv("FOURFOLD_NUM_THREADS", count)
        found.add(ff.Confusion.scan(tmp_path, **COLUMNS, weight="w").matrix().tobytes())
    expected = 4 * ff.Confusion(TRUTH, PREDICTED, sample_weight=WEIGHTS).matrix()
    assert len(found) == 1 and np.allclose(np.frombuffer(*found), expected.ravel())


def test_compressed_files_are_unpacked_side_by_side(tmp_path, monkeypatch):
    packed = gzip.compress(write_csv(tmp_path / "plain.csv", ["a"]).read_bytes())
    for number in range(5):
        (tmp_path / f"{number}.csv.gz").write_bytes(packed)
    openers = []

    def opened(*arguments):
        openers.append(threading.current_thread())
        return blocks.TextFile(*arguments)

    monkeypatch.setattr(pieces, "SMALL_BYTES", 0)
    monkeypatch.setattr(text_files, "TextFile", opened)
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", "3")
    assert ff.Confusion.scan(tmp_path / "*.gz", **COLUMNS).rows == 5 * ROWS
    assert threading.current_thread() not in openers[-4:]


def test_a_fault_among_small_record_batches_has_its_row():
    table = pa.table({"t": TRUTH, "p": [*PREDICTED[:-2], None, 0]})
    stream = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(7))
    with pytest.raises(ValueError, match=rf"row {ROWS - 1}\b"):
        ff.Confusion.scan(stream, **COLUMNS)


@pytest.mark.parametrize("distinct", [3, 70_000])
@pytest.mark.parametrize("spell", [lambda id: id << 40, lambda id: b"%d" % id * (1 + id % 5)])
def test_each_id_finds_the_same_equal_one(spell, distinct, threads):
    ids = list(map(spell, RANDOM.integers(distinct, size=100_000).tolist()))
    column = pa.array(ids, pa.int64() if isinstance(ids[0], int) else pa.large_binary())
    sought, among = ids[3:], ids[40_000:]
    places = places_among(column[3:], column[40_000:]).tolist()
    known = set(among)
    assert [among[at] if at >= 0 else None for at in places] == [
        id if id in known else None for id in sought
    ]
    assert len(set(places) - {-1}) == len(known)


def test_pairing_and_folder_keys_leave_pandas_unimported(tmp_path):
    (tmp_path / "site=x").mkdir()
    (tmp_path / "site=x" / "p.csv").write_text("id,n,p,k\na,1,0,u\nb,2,1,v\n")
    (tmp_path / "t.csv").write_text("id,n,t,k\nb,2,1,v\na,1,1,u\nc,3,0,u\n")
    printed = run_python(f"""
        import sys
        import fourfold as ff
        source = {str(tmp_path / "site=x")!r}
        options = dict(true="t", pred="p", truth={str(tmp_path / "t.csv")!r}, missing="drop")
        for on in ("id", "n", ["id", "n"]):
            counts = ff.Confusion.scan(source, on=on, by=["k", "site"], **options)
            assert counts.score("accuracy") == 0.5
        print("pandas" in sys.modules)
    """)
    assert printed == "False"
