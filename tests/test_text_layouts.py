"""Text that is no plain table with a header is read rightly, or refused with a remedy."""

import bz2
import gzip
import json
import lzma
import tracemalloc

import fourfold as ff
import pyarrow as pa
import pytest
from fourfold._core import TextFormat
from fourfold._sources import blocks

ROWS = [("ash", "ash"), ("ash", "fir"), ("fir", "fir")]
COUNTS = ff.Confusion(*zip(*ROWS, strict=True))
CSV = "y,p\nash,ash\nash,fir\nfir,fir\n"


@pytest.fixture(params=[5, 1 << 16], ids=["tiny blocks", "one block"])
def write(request, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(blocks, "START_BYTES", max(request.param, 100))

    def write(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def scan(path, true="y", pred="p", **options):
    return ff.Confusion.scan(path, true=true, pred=pred, **options)


def each_row(pattern):
    return "".join(pattern.format(y=y, p=p, n=n) for n, (y, p) in enumerate(ROWS, 1))


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


READ = {
    "row names": "y\tp\n" + each_row("{n}\t{y}\t{p}\n"),
    "quoted row names": '"y","p"\n' + each_row('"case {n}","{y}","{p}"\n'),
    "a column twice": "y,p,Y ,p\n" + each_row('{y},{p},other,"{p}"\n'),
    "lone quotes in TSV": "word\ty\tp\n" + each_row('"\t{y}\t{p}\n\n'),
    "open quotes in TSV": "text\ty\tp\n" + each_row('"so {n}\t{y}\t{p}\n'),
    "quotations in TSV": "text\ty\tp\n" + each_row('"so", she said\t{y}\t{p}\n'),
    "tabs within quotes": "text\ty\tp\n" + each_row('"a\t""b"""\t{y}\t{p}\n'),
    "lines within quotes in TSV": "y\tp\ttext\n" + each_row('{y}\t{p}\t"\nb"\n'),
    "text after a quote": "text,y,p\n" + each_row('"a, b" she said,{y},{p}\n'),
    "a quote after a space": "y, text, p\n" + each_row('{y}, "a, b", {p}\n'),
    "a backslash before a closing quote": "path,y,p\n" + each_row('"C:\\",{y},{p}\n'),
}


@pytest.mark.parametrize("name", READ)
def test_tables(name, write):
    assert scan(write(READ[name])) == COUNTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("y,p\n" + each_row("{y},{p},\n"), "row 2 has 3 field"),
        ("y,p\n" + each_row("{y},{p},0.5\n"), "row 2 has 3 field"),
        ("id,y,p,s\n" + each_row("{n},{y},{p},0,5\n"), "row 2 has 5 field"),
        ("y,p,p\na,b,b\n\na,b,c\n", "several columns that 'p' .* row 4: 'b' and 'c'"),
    ],
)
def test_an_extra_field_is_no_row_name_and_twins_have_to_agree(text, cause, write):
    with pytest.raises(ValueError, match=cause):
        scan(write(text))


def test_quotes_in_tsv_that_have_two_meanings(write):
    path = write('text\ty\tp\n"one\tash\tash\ntwo"\tash\tfir\nthree\tfir\tfir\n')
    with pytest.raises(ValueError, match=r'a quote in row 2 .* escape="none"'):
        scan(path)
    assert scan(path, escape="none") == COUNTS
    assert scan(path, escape='"').rows == 2


@pytest.mark.parametrize("text", ['"5\\""', '"say \\"hi\\" now"', '"a\\",b"', '"\\"\nb"'])
def test_quotes_that_follow_a_backslash(text, write):
    path = write("text,y,p\n" + each_row(text + ",{y},{p}\n"))
    with pytest.raises(ValueError, match=r"row 2 has a backslash .* escape="):
        scan(path)
    assert scan(path, escape="\\") == COUNTS


@pytest.mark.parametrize("pattern", ["{y},{p}\n", "{y};{p}\r\n", "{y}\t{p}\ta, b\n", '"{y}"|{p}\n'])
def test_no_header(pattern, write):
    assert scan(write(each_row(pattern)), 1, 2, header=False) == COUNTS


def test_no_header_and_two_separators(write):
    path = write(each_row("{y};{p};0,5\n"))
    with pytest.raises(ValueError, match=r"which of ',', ';' .* separator"):
        scan(path, 1, 2, header=False)
    assert scan(path, 1, 2, header=False, separator=";") == COUNTS
    assert scan(path, 1, 2, header=False, decimal=",") == COUNTS
    with pytest.raises(ValueError, match=r"no column '4'\. Its columns are '1', '2', '3'"):
        scan(path, 1, 4, header=False, separator=";")


def test_a_blank_line_keeps_its_place_among_paired_lines(write):
    truth, path = write("ash\nfir\nash\nfir", "gold.txt"), write("ash\n\nfir\nfir\n", "a.txt")
    counts = scan(path, 1, 1, header=False, truth=truth, missing="drop")
    assert (counts.dropped, counts.matrix().tolist()) == (1, COUNTS.matrix().tolist())


def test_a_point_in_a_file_with_semicolons(write):
    path = write("y;p;w\nash;ash;1.200\nash;fir;350\n")
    with pytest.raises(ValueError, match=r"'w' has '1\.200' at row 2.* decimal="):
        scan(path, weight="w")
    assert scan(path, weight="w", decimal=".").matrix()[0, 0] == 1.2
    assert scan(write("y;p;w\nash;ash;1.200\nash;fir;0.5\n"), weight="w").matrix()[0, 0] == 1.2


def test_null_applies_to_every_column(write):
    path = write("y,p,w,key\nash,ash,1,-9\nash,?,1,a\nfir,fir,-9,a\n")
    counts = scan(path, weight="w", by="key", null=["?", "-9"], missing="drop")
    assert (counts.rows, counts.dropped, counts.groups[None].rows) == (1, 2, 1)
    assert scan(write(CSV + "ash,NA\n"), case="fold", null="na", missing="drop").dropped == 1


def test_a_whole_key_has_one_spelling(write):
    keys = ["7", "7.0", "7.00", "07", "7.10", "9007199254740993.0"]
    path = write("y,p,key\n" + "".join(f"a,a,{key}\n" for key in keys))
    rows = {key: group.rows for key, group in scan(path, by="key").groups.items()}
    assert rows == {"07": 1, "7": 3, "7.10": 1, "9007199254740993": 1}


def test_a_few_fractions_among_answers_are_misses(write):
    path = write("y,p\n" + "1,1\n0,0\n" * 3 + "1,0.5\n0,0.25\n1,0.75\n")
    assert scan(path, classes=[0, 1], unknown="wrong").score("accuracy") == 6 / 9
    with pytest.raises(ValueError, match="look like scores"):
        scan(write("y,p\n1,1\n0,0\n" + "1,0.5\n" * 3), classes=[0, 1], unknown="wrong")


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}


@pytest.mark.parametrize("extension", PACKERS)
def test_joined_members(extension, write):
    members = [PACKERS[extension](part.encode()) for part in (CSV[:9], "", CSV[9:])]
    padding = bytes(8 * (extension in ("gz", "xz")))
    assert scan(write(padding.join(members) + padding, f"a.csv.{extension}")) == COUNTS
    for damaged in (b"".join(members)[:-3], b"".join(members) + b"and some more text"):
        with pytest.raises(ValueError, match="cut short or damaged"):
            scan(write(damaged, f"a.csv.{extension}"))


def test_empty_parts(write):
    empty = [
        write("", "a.csv"),
        write(gzip.compress(b""), "b.jsonl.gz"),
        write("\ufeff\n", "c.csv"),
    ]
    assert scan([*empty, write(CSV, "d.csv")]) == COUNTS
    with pytest.raises(ValueError, match="is empty"):
        scan(empty)


@pytest.mark.parametrize(
    "pattern",
    [
        '{{"y": "{y}", "out": {{"all": [{{"p": 0}}], "p": "{p}"}}}}',
        '{{"y": ["{y}"], "out.p": [ "{p}" ], "out": {{"q": 1}}}}',
        '{{"y": "{y}", "out": [{{"p": "{p}"}}]}}',
        '{{"y": "{y}", "OUT": [{{"thought": "hm"}}, null, {{"p": "{p}"}}]}}',
        '{{"Y": "{y}", "OUT": {{"P": "{p}"}}, "Y": "{y}"}}',
        '{{"cut": "\\ud83d", "y": "{y}", "\\u006fut": {{"p": "{p}"}}}}',
    ],
)
def test_json_records(pattern, write):
    assert scan(write(each_row(pattern + "\n"), "a.jsonl"), pred="out.p") == COUNTS
    array = "\n[" + each_row(pattern + ",\n").rstrip(",\n") + "]"
    assert scan(write(array, "a.json"), pred="out.p") == COUNTS


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ('{"y": 1, "a.b": 1, "a": {"b": 1}}', "row 10 has several fields that 'a.b' can mean"),
        ('{"y": 1, "y": 0, "a": {"b": 1}}', "row 10 has several fields that 'y' can mean"),
        ('{"y": 1, "a": [{"b": 1}, {"b": 0}]}', "row 10 has several fields that 'a.b' can mean"),
        ('{"y": 1, "a": {"b": {"c": 1}}}', "at row 10, which is not one value"),
        ('{"y": 1, "a": {"b": []}}', "missing label .* at row 10"),
        ('{"y": 01, "a": {"b": 1}}', "row 10 is not a JSON object"),
        ('{"y": 1., "a": {"b": 1}}', "row 10 is not a JSON object"),
        ('{"y": [1,\n0], "a": {"b": 1}}', "row 10 is not a JSON object"),
    ],
)
def test_bad_json_records(record, cause, write):
    good = lines({"y": 1, "a": {"b": 1}}) * 9
    with pytest.raises(ValueError, match=cause):
        scan(write(f"{good}{record}\n{good}", "a.jsonl"), pred="a.b")


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("", "cut short"), (",", "cut short"), (', {"y": "a', "cut short"), ("] []", "more follows")],
)
def test_a_json_array_has_to_end(ending, cause, write):
    with pytest.raises(ValueError, match=cause):
        scan(write(json.dumps([{"y": 1, "p": 1}] * 20)[:-1] + ending, "a.json"))


def test_a_path_leads_through_a_list_to_a_list(write):
    path = write(lines({"y": "ash", "out": [{"top": ["fir", "ash"]}]}), "a.jsonl")
    assert ff.ClassScores.scan(path, true="y", ranked="out.top").score("mrr") == 0.5


def test_a_json_field_has_to_occur_somewhere(write):
    early = write(lines({"y": "ash", "out": {"label": 1}}) * 30, "a.jsonl")
    for missing in ("raise", "drop"):
        with pytest.raises(ValueError, match=r"column 'p'\. .* are 'y', 'out\.label'"):
            scan(early, missing=missing)
    late = write(lines({"y": "ash"}) * 30 + each_row('{{"y": "{y}", "P": "{p}"}}\n'), "b.jsonl")
    counts = scan([early, late], missing="drop")
    assert (counts.dropped, counts.matrix().tolist()) == (60, COUNTS.matrix().tolist())


def test_many_small_json_files(tmp_path):
    usual = each_row('{{"y": "{y}", "p": "{p}"}}\n')
    odd = {40: usual.upper().replace("ASH", "ash").replace("FIR", "fir"), 50: usual.strip()}
    odd[60] = json.dumps([{"y": y, "p": p} for y, p in ROWS])
    for number in range(200):
        (tmp_path / f"{number:03}.jsonl").write_text(odd.get(number, usual))
    assert (scan(tmp_path, missing="drop").matrix() == 200 * COUNTS.matrix()).all()
    (tmp_path / "120.jsonl").write_text(usual + '{"y": "ash"}')
    with pytest.raises(ValueError, match=r"120\.jsonl: column 'p' has a missing label .* row 4"):
        scan(tmp_path)


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("a.csv", CSV, "row 5 is longer than 32 MB"),
        ("a.csv", "", "first row is longer"),
        ("a.csv", CSV + '"\n', "a quote opens a field in row 5"),
        ("a.jsonl", '{"y": "', "row 1 is longer than 32 MB"),
        ("a.json", '[{"y": "', "row 1 is longer than 32 MB"),
    ],
)
def test_an_endless_row_is_refused_in_little_memory(name, start, cause, tmp_path):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(start.encode()) + gzip.compress(b"," * 2**20) * 300)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            scan(path)
        assert tracemalloc.get_traced_memory()[1] < 3 * TextFormat.LONGEST_ROW
    finally:
        tracemalloc.stop()
