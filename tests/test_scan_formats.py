"""Files that are not text, and tables, in the shapes that their writers give them."""

import datetime
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import fourfold as ff
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._cli import main
from fourfold._sources import columnar, pipes

GOLD, GUESS = ["a", "a", "b", "b", "c"], ["a", "b", "b", "b", "a"]
TABLE, COUNTS = pa.table({"gold": GOLD, "guess": GUESS}), ff.Confusion(GOLD, GUESS)
CSV = TABLE.to_pandas().to_csv(index=False).encode()


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(columnar, "BATCH_ROWS", 3)


def scan(source, **options):
    return ff.Confusion.scan(source, **{"true": "gold", "pred": "guess"} | options)


def as_parquet(table, **options):
    pq.write_table(table, sink := io.BytesIO(), row_group_size=2, **options)
    return sink.getvalue()


def as_stream(table, new=pa.ipc.new_stream):
    with new(sink := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, 2)
    return sink.getvalue()


def as_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(sink := io.BytesIO())
    return sink.getvalue()


def saved(save, *arrays, **named):
    save(sink := io.BytesIO(), *arrays, **named)
    return sink.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


HOLDERS = {
    "parquet": lambda table, file: file("a.parquet", as_parquet(table)),
    "ipc": lambda table, file: file("a.arrow", as_stream(table, pa.ipc.new_file)),
    "arrow": lambda table, _: table,
    "stream": lambda table, _: table.to_reader(2),
    "pandas": lambda table, _: table.to_pandas(),
    "pandas on arrow": lambda table, _: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda table, _: pl.from_arrow(table),
    "lazy": lambda table, _: pl.from_arrow(table).lazy(),
}


@pytest.fixture(params=HOLDERS)
def hold(request, file):
    return lambda columns: HOLDERS[request.param](pa.table(columns), file)


def test_dotted_paths(hold):
    outputs = [{"n": [1, 2], "top": {"label": guess, "p": 0.5}} for guess in GUESS]
    columns = {"doc.gold": GOLD, "out": [*outputs[:4], None]}
    names = {"true": "doc.gold", "pred": "Out.top.label", "weight": "out.top.p"}
    expected = ff.Confusion(GOLD, [*GUESS[:4], None], sample_weight=[0.5] * 5, missing="drop")
    assert scan(hold(columns), **names, missing="drop") == expected
    with pytest.raises(ValueError, match=r"no column 'out\.top\.x'.*'out\.top\.label'"):
        scan(hold(columns), true="doc.gold", pred="out.top.x")


def test_only_the_named_leaf_is_read(file):
    rows = [{"guess": guess, "text": "long" * 9} for guess in GUESS]
    data = as_parquet(pa.table({"gold": GOLD, "out": rows}), write_page_checksum=True)
    other = pq.read_metadata(io.BytesIO(data)).row_group(0).column(2)
    at = other.dictionary_page_offset
    path = file("a.parquet", data[:at] + bytes(20) + data[at + 20 :])
    assert scan(path, pred="out.guess") == COUNTS
    with pytest.raises(ValueError, match="damaged"):
        scan(path, pred="out.text")
    with pytest.raises(ValueError, match=r"has fields\. Name one: 'out\.guess', 'out\.text'"):
        scan(path, pred="out")


def test_a_list_of_one_answer(hold):
    columns = {"gold": GOLD, "guess": [None, ["B"], [], ["b"], ["a"]], "w": [[2]] * 5}
    options = {"missing": "wrong"}
    expected = ff.Confusion(GOLD, [None, "b", None, "b", "a"], sample_weight=[2] * 5, **options)
    assert scan(hold(columns), weight="w", case="fold", **options) == expected
    columns["guess"] = [["a"]] * 4 + [["a", "b"]]
    with pytest.raises(ValueError, match=r"'guess' has a list of 2 at row 5.*multilabel=True"):
        scan(hold(columns))


def test_blank_labels_are_missing(hold):
    columns = {"gold": GOLD, "guess": ["a", "", " ", "b", "a"]}
    with pytest.raises(ValueError, match=r"'guess' has the blank label.*missing=\"drop\""):
        scan(hold(columns))
    for missing in ("drop", "wrong"):
        expected = ff.Confusion(GOLD, ["a", None, None, "b", "a"], missing=missing)
        assert scan(hold(columns), missing=missing) == expected
    assert scan(hold(columns), classes=["a", "b", "c", "", " "]).rows == 5
    with pytest.raises(ValueError, match="blank label"):
        ff.Curve.scan(hold({"y": ["a", ""], "s": [1, 0]}), true="y", score="s", pos_label="a")


def test_spaces_around_labels_and_null_markers(hold):
    columns = {"gold": GOLD, "guess": [" a", "b\n", "b", "NA", "a"]}
    with pytest.raises(ValueError, match=r"'guess' has ' a', 'b\\n', with spaces.*classes="):
        scan(hold(columns))
    options = {"classes": ["a", "b", "c"], "unknown": "wrong", "missing": "drop"}
    expected = ff.Confusion(GOLD, ["a", "b", "b", None, "a"], **options)
    assert scan(hold(columns), null="NA", **options) == expected


@pytest.mark.parametrize("holder", ["parquet", "ipc", "arrow", "pandas"])
def test_a_column_that_is_there_twice(holder, file):
    def twice(twin):
        table = pa.table([GOLD, GUESS, twin], ["gold", "guess", "gold"])
        return HOLDERS[holder](table, file)

    assert scan(twice(pa.array(GOLD, pa.large_string()))) == COUNTS
    with pytest.raises(ValueError, match="'gold' can mean, and they differ at row 5: 'c', None"):
        scan(twice([*GOLD[:4], None]))


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_each_encoding_of_text(encoding, file):
    data = as_parquet(TABLE, use_dictionary=False, column_encoding=encoding)
    assert scan(file("a.parquet", data)) == COUNTS


@pytest.mark.parametrize("name", ["a.parquet.gz", "a.parquet.gzip", "a.gz.parquet"])
def test_parquet_that_is_named_after_its_codec(name, file, tmp_path):
    file(name, as_parquet(TABLE, compression="gzip"))
    assert scan(tmp_path) == COUNTS


def test_int96_is_an_instant_in_utc(file):
    times = [datetime.datetime(year, 1, 2, 3, tzinfo=datetime.UTC) for year in (2024, 9999)]
    table = pa.table({"gold": [1, 0], "guess": [1, 1], "at": times})
    data = as_parquet(table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert scan(file("a.parquet", data), by="at") == scan(table, by="at")


def test_arrow_streams_one_after_another(file):
    second = TABLE[3:].select([1, 0]).append_column("other", [[1, 2]])
    data = as_stream(TABLE[:3]) + as_stream(TABLE[:0]) + as_stream(second)
    assert scan(file("a.arrows", data)) == COUNTS
    with pytest.raises(ValueError, match="damaged, at or after row 6"):
        scan(file("a.arrows", data + b"more rows"))


STRUCTURED = np.rec.fromarrays([GOLD, np.arange(5.0), GUESS], names="gold,other,guess")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.npy", saved(np.save, STRUCTURED), {}),
        ("a.npz", saved(np.savez, gold=GOLD, guess=np.array([GUESS], "S").T, x=np.eye(2)), {}),
        ("a.npz", saved(np.savez_compressed, gold=GOLD, guess=GUESS, x=np.array([{}]), y=1), {}),
        ("a.npz", saved(np.savez, a=STRUCTURED), {"true": "a.gold", "pred": "a.guess"}),
    ],
    ids=range(4),
)
def test_named_arrays(name, content, options, file):
    assert scan(file(name, content), **options) == COUNTS


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">i8"])
def test_numbered_columns(order, dtype, file):
    rows = np.array(np.random.default_rng(0).integers(0, 3, (8, 4)), dtype, order=order)
    path = file("a.npy", saved(np.save, rows))
    assert scan(path, true=4, pred=2, header=False) == ff.Confusion(rows[:, 3], rows[:, 1])
    with pytest.raises(ValueError, match="header=False"):
        scan(path)


def header_of(shape, dtype):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


def archive_of(member):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name in ("gold.npy", "guess.npy"):
            archive.writestr(name, member)
    return sink.getvalue()


WHOLE = saved(np.savez, gold=np.zeros(5), guess=np.full(5, 0x4142434445464748))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (saved(np.savez, gold=np.array(GOLD, object), guess=GUESS), "pickles are never loaded"),
        (saved(np.savez, gold=GOLD, guess=GUESS[1:]), "5 in 'gold' and 4 in 'guess'"),
        (saved(np.savez, gold=GOLD, guess=np.eye(5)), "not one value for each row"),
        (saved(np.savez, gold=1, guess=1), "not one value for each row"),
        (saved(np.savez, gold=[1j], guess=[1]), "dtype complex128"),
        (archive_of(header_of((10**15,), "<i8")), "stands for 8,000,000,000,000,128 bytes"),
        (archive_of(header_of((10**15,), "<U0")), "damaged"),
        (archive_of(b"no array"), "damaged"),
        (WHOLE[:-30], "damaged"),
        (WHOLE.replace(b"HGFE", b"HGFF", 1), "damaged.*CRC"),
    ],
    ids=range(10),
)
def test_arrays_that_are_refused(content, words, file):
    with pytest.raises(ValueError, match=words):
        scan(file("a.npz", content))


ROWS = [["gold", "guess"], *zip(GOLD, GUESS, strict=True)]


def test_a_sheet_means_what_its_csv_does(file):
    rows = [
        ["Results"],
        [],
        ["note", "Gold", "guess", "w", "day"],
        ['two\n"lines"', 1.0, "1", 0.1, datetime.date(2024, 1, 2)],
        [],
        [None, 2, " 1 ", 2, datetime.datetime(2024, 1, 2, 3)],
        ["#REF!", 2, "NA", 1, None],
    ]
    text = "gold,guess,w,day\n1,1,0.1,2024-01-02\n2,1,2,2024-01-02 03:00:00\n2,NA,1,\n"
    path = file("a.xlsx", as_workbook(Run=rows))
    with pytest.raises(ValueError, match=r"'NA'.*null"):
        scan(path)
    options = {"weight": "w", "by": "day", "null": "NA"}
    counts = scan(path, **options, missing="drop")
    assert counts == scan(file("a.csv", text.encode()), **options, missing="drop")
    assert (counts.labels, counts.rows, counts.dropped) == ([1, 2], 2, 1)
    with pytest.raises(ValueError, match=r"a\.xlsx\[Run\]: column 'guess' .* at row 7"):
        scan(path, **options)


def test_which_sheet_is_read(file):
    assert scan(file("a.xlsx", as_workbook(About=[["gold"]], Run=ROWS, Empty=[]))) == COUNTS
    path = file("a.xlsx", as_workbook(Old=ROWS[:2], New=ROWS))
    assert scan(path, sheet="New") == COUNTS
    with pytest.raises(ValueError, match=r"several sheets: 'Old', 'New'\. Name one with sheet"):
        scan(path)
    with pytest.raises(ValueError, match=r"no sheet 'Best'\. Its sheets are 'Old', 'New'"):
        scan(path, sheet="Best")
    with pytest.raises(ValueError, match="none of its sheets"):
        scan(path, pred="other")


def test_merged_cells_hold_their_value_in_each_row(tmp_path):
    frame = TABLE.to_pandas().assign(shop=list("xxxyy"), n=range(5))
    frame.set_index(["shop", "n"]).to_excel(tmp_path / "a.xlsx")
    assert scan(tmp_path, by="shop") == scan(frame, by="shop")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (as_workbook(Run=[*ROWS, ["a", "#DIV/0!"]]), "row 7 has the error #DIV/0!"),
        (as_workbook(Run=ROWS)[:-30], "cannot be read as a workbook"),
    ],
    ids=range(2),
)
def test_workbooks_that_are_refused(content, words, file):
    with pytest.raises(ValueError, match=words):
        scan(file("a.xlsx", content))


def test_the_reader_of_workbooks_is_named_if_missing(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ModuleNotFoundError, match="pip install python-calamine"):
        scan(file("a.xlsx", as_workbook(Run=ROWS)))


LINES = "".join(json.dumps(row) + "\n" for row in TABLE.to_pylist()).encode()
UNNAMED = {
    "csv": CSV,
    "lines": b"\n " + LINES,
    "gzip": gzip.compress(LINES),
    "xz": lzma.compress(CSV),
    "zstd": pa.compress(LINES, "zstd", asbytes=True),
    "parquet": as_parquet(TABLE),
    "arrow": as_stream(TABLE),
    "npz": saved(np.savez, gold=GOLD, guess=GUESS),
    "excel": as_workbook(Run=ROWS),
}


def pipe_in(data, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize("kind", UNNAMED)
def test_the_first_bytes_tell_the_format(kind, file, monkeypatch):
    pipe_in(UNNAMED[kind], monkeypatch)
    assert scan("-") == scan(file("unnamed", UNNAMED[kind])) == COUNTS


def test_a_pipe_is_read_past_the_bytes_that_it_keeps(monkeypatch):
    pipe_in(LINES * 40_000, monkeypatch)
    monkeypatch.setattr(pipes, "_KEPT_BYTES", 1_100_000)
    assert scan(["-", "-"]).matrix().tolist() == (COUNTS.matrix() * 40_000).tolist()


def test_totals_of_standard_input(tmp_path, monkeypatch, capsys):
    paths = [str(tmp_path / name) for name in ("a.json", "b.json")]
    for data, path in zip((CSV, CSV + b"c,c\n"), paths, strict=True):
        pipe_in(data, monkeypatch)
        assert main(["report", "-", "--true", "gold", "--pred", "guess", "--save", path]) == 0
    capsys.readouterr()
    assert main(["merge", *paths, paths[0], "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 11


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/stdin to be a link.")
def test_the_file_behind_standard_input_is_not_overwritten(file):
    path = file("a.csv", CSV)
    command = ["report", "-", "--true", "gold", "--pred", "guess", "--output", path]
    with path.open() as source:
        done = subprocess.run([sys.executable, "-m", "fourfold", *command], stdin=source)
    assert (done.returncode, path.read_bytes()) == (2, CSV)
