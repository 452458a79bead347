"""CSV and JSON Lines files as people save them."""

import csv
import io

import fourfold as ff
import numpy as np
import pytest
from fourfold._sources import blocks
from hypothesis import given
from hypothesis import strategies as st

PLAIN = "y,p,s,key\ncafé,café,0.75,NA\ntea,café,0.5,1.10\ntea,tea,0.25,NA\n"
SCORES = {"true": "y", "score": "s"}


@pytest.fixture(params=[7, 1 << 16], ids=["tiny blocks", "one block"])
def write(request, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(blocks, "START_BYTES", max(request.param, 48))

    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def scan(path, **options):
    return ff.Confusion.scan(path, true="y", pred="p", **options)


def assert_is_plain(path, **options):
    truth, by = ["café", "tea", "tea"], {"key": ["NA", "1.10", "NA"]}
    assert scan(path, by="key", **options) == ff.Confusion(truth, ["café", "café", "tea"], by=by)
    curve = ff.Curve.scan(path, **SCORES, by="key", pos_label="café", **options)
    assert curve == ff.Curve(truth, [0.75, 0.5, 0.25], by=by, pos_label="café")


VARIANTS = {
    "plain": PLAIN,
    "BOM": "\ufeff" + PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "decimal commas": PLAIN.replace(",", ";").replace("0.", "0,"),
    "quoted decimal commas": PLAIN.replace(",0.", ',"0,').replace("5,", '5",'),
    "title": 'A "title, of sorts\n\nsep=,\n' + PLAIN,
    "blank rows": PLAIN.replace("NA\n", 'NA\n\n  \n,,,\n"","","",""\n, , ,\n'),
    "header case": PLAIN.replace("y,p,s,key", " Y , P ,S,Key"),
    "spaces": PLAIN.replace(",", " , "),
    "quotes after spaces": PLAIN.replace(",café", ', "café"'),
    "combining accent": PLAIN.replace("é", "e\u0301", 1),
    "stray quotes": PLAIN.replace("\n", ',5" disk\n'),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_alike(name, write):
    assert_is_plain(write(VARIANTS[name]))


@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le", "cp1252"])
def test_encodings(encoding, write):
    path = write(PLAIN, encoding=encoding)
    assert_is_plain(path, encoding=encoding)
    with pytest.raises(ValueError, match=r"not UTF-8 text at row \d.*encoding="):
        scan(path)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_names_the_encoding(encoding, write):
    assert_is_plain(write("\ufeff" + PLAIN, encoding=encoding))


def test_json_keeps_numbers_as_written(write):
    text = """\ufeff{"y": "café", "p": "café", "s": 0.75, "key": "NA"}

{"key": 1.10, "y": " tea", "p": "caf\\u00e9", "s": "0.5", "more": [{}]}\r
{"y": "tea", "p": "tea", "s": 25e-2, "key": "NA"}"""
    assert_is_plain(write(text, "a.jsonl"))


def test_a_json_field_may_be_absent_or_change_type(write):
    text = '{"y": 1}\n{"y": 1, "p": 1.0}\n{"y": "0", "p": 1}\n{"y": 0, "p": NaN}\n'
    expected = ff.Confusion([1, 1, 0, 0], [None, 1, 1, None], missing="drop")
    assert scan(write(text, "a.jsonl"), missing="drop") == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("null", "row 21 is not a JSON object"),
        ('{"y": "a", "p": "b"} {"y": "a", "p": "b"}\n', "row 21 is not a JSON object"),
        ('{"y": "a", "p": ', "row 21 is not a JSON object"),
        ('{"y": "a", "p": [1, 2]}', r"column 'p' has '\[1, 2\]' at row 21"),
        ('{"y": "a"}', "column 'p' has a missing label .* at row 21"),
    ],
)
def test_bad_json_rows(line, cause, write):
    with pytest.raises(ValueError, match=rf"a\.jsonl: {cause}"):
        scan(write('{"y": "a", "p": "b"}\n' * 20 + line + "\n", "a.jsonl"))


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("1,1.0\n0,-2\n10.00,1", [-2, 0, 1, 10]),
        ("True,true\nFALSE,false", [False, True]),
        ("1,True\n0,False", [0, 1]),
        ("1,1\n01,01", ["01", "1"]),
        ("1,1\n2,2\n" * 9 + "x,x", ["1", "2", "x"]),
        ("N/A,N/A\nNone,None\nEU,EU", ["EU", "N/A", "None"]),
        ("+1,1\n-1,+1.0\n0,-0.0", [-1, 0, 1]),
        ("a,a\nA,A", ["A", "a"]),
        ("9007199254740993,9007199254740992.0", [2**53, 2**53 + 1]),
    ],
)
def test_labels_are_typed_once(rows, labels, write):
    assert repr(scan(write("y,p\n" + rows)).labels) == repr(labels)


def test_spellings_of_a_label_add_up(write):
    path = write("y,p,s\n" + "0,0.0,1\n" * 9 + "1,1.0,2\n1.0,0,3\n255.0,,4\n")
    assert scan(path, ignore=255, weight="s").matrix().tolist() == [[9, 0], [3, 2]]
    assert scan(path, ignore=255, classes=[1, 0, 7]).labels == [1, 0, 7]
    with pytest.raises(ValueError, match=r"'y' has '1', '1.0', but the classes are 0, 7"):
        scan(path, ignore=255, classes=[0, 7])
    with pytest.raises(ValueError, match="two classes, but the labels are 0, 1, 255"):
        ff.Curve.scan(path, **SCORES)
    path = write("y,s\n" + "0,1\n" * 20 + "1,2\n1.0,3\n")
    for positive in (None, 1, 0):
        expected = ff.Curve([0] * 20 + [1, 1], [1.0] * 20 + [2, 3], pos_label=positive)
        assert ff.Curve.scan(path, **SCORES, pos_label=positive) == expected


@pytest.mark.parametrize("truth", [["ham", "ham"], ["spam", "spam"], ["ham", None, "spam", "x"]])
def test_a_curve_has_the_labels_that_it_would_have_in_memory(truth, write):
    scores = [0.5, 0.25, 0.75, None][: len(truth)]
    rows = "".join(f"{y or ''},{s or ''}\n" for y, s in zip(truth, scores, strict=True))

    def outcome(count):
        try:
            return count(pos_label="spam", missing="drop")
        except ValueError:
            return None

    scanned = outcome(lambda **options: ff.Curve.scan(write("y,s\n" + rows), **SCORES, **options))
    assert scanned == outcome(lambda **options: ff.Curve(truth, scores, **options))


def test_labels_that_differ_in_case(write):
    path = write("y,p\nspam,spam\nSpam,spam\nham,ham\n")
    with pytest.raises(ValueError, match="'Spam', 'spam' differ only in case"):
        scan(path)
    assert scan(path, case="keep").labels == ["Spam", "ham", "spam"]
    assert scan(path, case="fold", pos_label="SPAM").score("recall") == 1


@pytest.mark.parametrize(
    ("label", "mark"), [("a", "NA"), ("a", "NULL"), ("a", "\\N"), ("a", "nan"), ("1", "None")]
)
def test_a_mark_for_missing_is_no_silent_class(label, mark, write):
    path = write(f"y,p,s\n{label},{label},1\n{mark},{label},2\n")
    with pytest.raises(ValueError, match=r"'y' has the label .* null=.* classes="):
        scan(path)
    assert scan(path, null=mark, missing="drop").dropped == 1
    assert scan(path, classes=[label, mark]).rows == scan(path, null="").rows == 2
    assert scan(path, ignore=mark).rows == 1
    with pytest.raises(ValueError, match='If it is a class, pass null=""'):
        ff.Curve.scan(path, **SCORES, pos_label=label)
    assert ff.Curve.scan(path, **SCORES, pos_label=mark).rows == 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,a,1,x,extra", r"row 9 has 5 field\(s\), but the header has 4"),
        ("a,a", "row 9 has 2 field"),
        (" ,a,1,x", "column 'y' has a missing label .* at row 9"),
        ("a,a,,x", "column 's' has a missing weight .* at row 9"),
        ("a,a,one,x", "column 's' has 'one' at row 9, which is not a number"),
        ('a,a,"1,200",x', "'1,200' at row 9.*thousands"),
        ("y,p,s,note", "row 9 repeats the header"),
        ('a,a,1,"never closed\nb,b,1,x', "a quote opens a field in row 9"),
        ('a,a,1,"closed late\nb,b,1,x\nb,b,1,y" and', "a quote opens a field in row 9"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_bad_row_is_named(row, cause, line_end, write):
    text = f'title\ny,p,s,note\na,a,1,x\n\n,,,\na,b,1,"two\nlines"\nb,b,1,x\n{row}\na,a,1,x\n'
    with pytest.raises(ValueError, match=rf"a\.csv: .*{cause}"):
        scan(write(text.replace("\n", line_end)), weight="s")


@pytest.mark.parametrize("header", ["y,p,id", "\ufeffy,p,id", '"y","p","id"', "Y, P, ID", "p,id,y"])
def test_a_repeated_header_is_not_a_class(header, write):
    with pytest.raises(ValueError, match="row 3 repeats the header"):
        scan(write(f"y,p,id\na,b,1\n{header}\na,b,2\n"))


def test_a_class_may_be_named_like_a_column(write):
    assert scan(write("y,p,id\ny,p,1\np,y,2\n")).matrix().tolist() == [[0, 1], [1, 0]]


def test_rows_above_the_header_are_refused(write):
    with pytest.raises(ValueError, match=r"header is row 4, below 2 row\(s\) .* from row 2 on"):
        scan(write("title,\n0,0\n1,0\ny,p\n1,1\n"))


def test_headers_that_do_not_fit(write):
    with pytest.raises(ValueError, match=r"no column 'p'\. Its columns are 'y', 'guess'"):
        scan(write("title\ny;guess\na;b\n"))
    with pytest.raises(ValueError, match="several columns"):
        scan(write("y,p,p\na,b,c\n"))
    with pytest.raises(ValueError, match="is empty"):
        scan(write(""))
    assert scan(write("y,p")).rows == 0
    assert scan(write("y:p\na:a"), separator=":").rows == 1


def test_a_column_can_have_two_roles(write):
    counts = scan(write("y,p\n1,2\n2,2\n"), weight="p", by="y")
    assert (list(counts.groups), counts.matrix().tolist()) == (["1", "2"], [[0, 2], [0, 2]])


FIELDS = st.text('ab,;" \n\r', max_size=5)


@given(st.lists(st.tuples(FIELDS, FIELDS, FIELDS), min_size=1, max_size=12))
def test_whatever_a_csv_writer_quotes_is_read_back(write, rows):
    rows = [(note, f"x{y}x", f"x{p}x") for note, y, p in rows]
    text = io.StringIO()
    csv.writer(text).writerows([("note", "y", "p"), *rows, ("", "xx", "xx")])
    _, truth, predicted = zip(*rows, ("", "xx", "xx"), strict=True)
    assert scan(write(text.getvalue())) == ff.Confusion(truth, predicted)


def test_whole_labels_in_scientific_form(tmp_path):
    rows = [[0, 0, 0.25], [1, 0, 0.75], [1, 1, 0.5]]
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="y,p,s", comments="")
    assert scan(tmp_path / "a.csv") == ff.Confusion([0, 1, 1], [0, 0, 1])
    assert ff.Curve.scan(tmp_path / "a.csv", true="y", score="s").score("roc_auc") == 1


@pytest.mark.parametrize(
    ("written", "label"),
    [("-1.2E+01", -12), ("1E5", "1E5"), ("1.5e+00", "1.5e+00"), ("1e+19", "1e+19")],
)
def test_only_an_exact_whole_number_with_a_signed_exponent_is_one(written, label, write):
    assert scan(write(f"y,p\n{written},{written}\n")).labels == [label]
