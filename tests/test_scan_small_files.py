"""Small files that share a batch give the counts, and the errors, that they give one by one."""

import gzip
import io

import fourfold as ff
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._sources import blocks, columnar, pieces
from fourfold._sources.finding import find_files
from fourfold._sources.request import Request

NAMES = {"true": "gold", "pred": "guess", "weight": "w", "by": "shop"}
HEADER, ROWS = "gold,guess,w,note\n", "a,a,1.5,x\na,b,2,y\nb,b,0.25,z\n"
COLUMNS = {"gold": ["a", "a", "b"], "guess": ["a", "b", "b"], "w": [1.5, 2, 0.25]}


def parquet(columns=COLUMNS, **options):
    pq.write_table(pa.table(columns), sink := io.BytesIO(), **options)
    return sink.getvalue()


USUAL = {"csv": (HEADER + ROWS).encode(), "parquet": parquet()}
USUAL["csv.gz"] = gzip.compress(USUAL["csv"])


@pytest.fixture(autouse=True)
def small_groups(monkeypatch):
    monkeypatch.setattr(pieces, "_FEWEST_GROUPS", 2)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 150)
    monkeypatch.setattr(columnar, "BATCH_ROWS", 10)


def write(folder, extension, odd, at):
    for part in range(16):
        path = folder / f"shop={part // 11}" / f"{part:02}.{extension}"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(odd if part == at else USUAL[extension])


def outcome(folder):
    try:
        return ff.Confusion.scan(folder, **NAMES)
    except ValueError as error:
        return str(error)


READ = [
    ("csv", HEADER + ROWS[:-1]),
    ("csv", HEADER + ROWS * 20),
    ("csv", HEADER),
    ("csv", "\n \n"),
    ("csv", "guess,gold,w,note\n" + ROWS),
    ("csv", "A title\n" + HEADER + ROWS),
    ("csv", HEADER + 'a,b,"1,5","two\nlines"\n'),
    ("csv", HEADER + "1,a,b,3,x\n2,b,a,3,x\n"),
    ("csv", (HEADER + ROWS).encode("utf-16")),
    ("csv", "gold;guess;w\na;b;0,5\n"),
    ("csv.gz", gzip.compress((HEADER + ROWS * 20).encode())),
    ("parquet", parquet(dict(reversed(COLUMNS.items())))),
    ("parquet", parquet(COLUMNS | {"w": [1, 2, 3]})),
    ("parquet", parquet(COLUMNS | {"gold": pa.array("bab").dictionary_encode()})),
    ("parquet", parquet({name: column * 9 for name, column in COLUMNS.items()})),
    ("parquet", parquet(pa.table(COLUMNS)[:0])),
    ("parquet", parquet(use_dictionary=False, column_encoding={"gold": "DELTA_BYTE_ARRAY"})),
]
REFUSED = [
    ("csv", HEADER + ROWS + "a,,1,x\n", "row 5"),
    ("csv", HEADER + ROWS + "a,b,heavy,x\n", "row 5"),
    ("csv", HEADER + 'a,b,1,"open\n', "row 2"),
    ("csv", "gold,other,w,note\n" + ROWS, "no column 'guess'"),
    ("csv.gz", USUAL["csv.gz"][:-9], "cut short"),
    ("parquet", parquet(COLUMNS | {"guess": ["a", "b", None]}), "row 3"),
    ("parquet", parquet(COLUMNS | {"gold": [1, 2, 3], "guess": [1, 2, 3]}), "text"),
    ("parquet", USUAL["parquet"][:-9], "cut short"),
]


@pytest.mark.parametrize("at", [1, 4, 10, 15])
@pytest.mark.parametrize("case", range(len(READ + REFUSED)))
def test_one_file_among_many_differs(case, at, tmp_path, monkeypatch):
    extension, odd, *words = (READ + REFUSED)[case]
    write(tmp_path, extension, odd.encode() if isinstance(odd, str) else odd, at)
    together = outcome(tmp_path)
    monkeypatch.setattr(pieces, "SMALL_BYTES", 0)
    alone = outcome(tmp_path)
    if words:
        assert all(f"{at:02}.{extension}" in own and words[0] in own for own in (together, alone))
    else:
        assert isinstance(together, ff.Confusion) and together == alone


def test_a_quote_is_not_closed_by_the_next_file(tmp_path):
    write(tmp_path, "csv", (HEADER + 'a,b,1,"open\n').encode(), 2)
    (tmp_path / "shop=0" / "03.csv").write_text(HEADER + 'a,b,1,shut"\n')
    assert "02.csv" in outcome(tmp_path)


def test_structs_that_change_places(tmp_path):
    old, new = [{"label": "a"}], [{"label": "b"}]
    for part in range(8):
        models = {"old": old, "new": new} if part % 3 else {"new": new, "old": old}
        (tmp_path / f"{part}.parquet").write_bytes(parquet({"gold": ["a"]} | models))
    counts = ff.Confusion.scan(tmp_path, true="gold", pred="old.label")
    assert counts.matrix().tolist() == [[8]]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_they_do_share_batches(extension, tmp_path):
    write(tmp_path, extension, None, None)
    request = Request.of({"y_true": "gold", "y_pred": "guess"}, {})
    job = list(pieces.jobs(find_files([tmp_path], request), request))[1]
    assert len(list(job.shortcut())) <= 2 < len(job.pieces)
