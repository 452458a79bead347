"""Which files a folder, a pattern or a list stands for, on disk and in a mock object store."""

import gzip
import json
import os

import fourfold as ff
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._cli import main
from fourfold._sources import object_stores
from fourfold._sources.urls import Url
from pyarrow import fs

CSV = "gold,guess\nyes,yes\nyes,no\nno,no\n"
LINES = '{"gold": "yes", "guess": "yes"}\n' * 3
SINK = pa.BufferOutputStream()
pq.write_table(pa.table({"gold": ["yes", "yes", "no"], "guess": ["yes", "no", "no"]}), SINK)
PARQUET = SINK.getvalue().to_pybytes()


class Folder:
    def __init__(self, path, root):
        self.path, self.root = path, root

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content.encode() if type(content) is str else content)

    def scan(self, *names, **options):
        sources = [f"{self.root}/{name}" for name in names] or self.root
        return ff.Confusion.scan(sources, true="gold", pred="guess", **options)


@pytest.fixture
def mock_store(tmp_path, monkeypatch):
    """No real filesystem is made, since it would look for credentials on the network."""
    asked = []

    def connect(uri):
        asked.append(uri)
        return fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "bucket"

    monkeypatch.setattr(object_stores, "connect", connect)
    (tmp_path / "bucket" / "out").mkdir(parents=True)
    return asked


@pytest.fixture(params=["disk", "store"])
def folder(request, tmp_path, mock_store):
    path = tmp_path / "bucket" / "out"
    return Folder(path, str(path) if request.param == "disk" else "gs://bucket/out")


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("", 4),
        ("*", 4),
        ("**", 4),
        ("**/*.csv", 3),
        ("*.csv", 1),
        ("day=?/*", 3),
        ("day=[2-9]", 2),
        ("*/", 3),
        ("*/deep/c.csv", 1),
        ("a.csv", 1),
    ],
)
def test_patterns(pattern, files, folder):
    folder.write({"a.csv": CSV, "day=1/b.csv": CSV, "day=2/deep/c.csv": CSV, "day=2/d": PARQUET})
    folder.write({".hidden/e.csv": CSV, ".a.csv.crc": "1", "_SUCCESS": ""})
    assert folder.scan(pattern).rows == 3 * files


def test_partitions_and_sources_that_overlap(folder):
    folder.write({"shop=a%2Fb/0.csv": CSV, "shop=c d/0.parquet": PARQUET, "shop=c d/1.csv": CSV})
    groups = folder.scan("", "shop=a%2Fb", "*/0.*", by="shop").groups
    assert {key: group.rows for key, group in groups.items()} == {"a/b": 3, "c d": 6}


def test_a_source_without_files_is_named(folder):
    folder.write({"a.csv": CSV, "docs/README.md": "# Run"})
    for name, words in [("b*", "matches .*b\\*"), ("b.csv", "matches"), ("docs", "docs holds no")]:
        with pytest.raises(FileNotFoundError, match=words):
            folder.scan("a.csv", name)


NOTES = {
    "README.md": "| gold | guess |",
    "README": "The columns are gold and guess.",
    "notes.txt": "Run again, with the new model.",
    "train.log": "2027-01-01 10:00:00,123 INFO done\n" * 3,
    "logs/stdout": "done",
    "_logs/7.log.gz": gzip.compress(b"done"),
    "config.yaml": "gold: guess",
    "metadata.json": json.dumps({"gold": "v2", "columns": ["gold", "guess"]}, indent=1),
    "dataset_info.json": json.dumps({"features": {"gold": {"type": 1}, "guess": {"type": 1}}}),
    "_metadata.json": "{}",
    "run-17.json": json.dumps({"seed": 1, "matrix": [[1, 0], [0, 1]]}),
    "classes.json": '["yes", "no"]',
    "DONE": "",
    "000001_0": "",
    "part-1.csv": "",
    "part-2.jsonl": "",
    "plots/roc.png": b"\x89PNG",
}


@pytest.mark.parametrize("name", NOTES)
@pytest.mark.parametrize("part", [{"a.parquet": PARQUET}, {"a.json": LINES}])
def test_what_holds_no_rows_is_passed_over(name, part, folder):
    folder.write(part | {name: NOTES[name]})
    assert folder.scan().rows == 3


def test_a_star_matches_notes_too(folder):
    folder.write({"a.csv": CSV, "b.txt": CSV, "README.md": "#", "metadata.json": "{}"})
    folder.write({"_SUCCESS": "", "c.csv": ""})
    assert folder.scan("*").rows == folder.scan(*os.listdir(folder.path)).rows == 6


DOUBTFUL = {
    "b.txt": CSV,
    "xab": "yes,no\n",
    "b.csv.part": CSV,
    "c.csv.part": "",
    "a.parquet.bak": PARQUET,
    "b.orc": "ORC",
    "notes.txt": CSV,
    "run.log": "started\n" + LINES,
    "run.log.gz": gzip.compress(CSV.encode()),
    "config.json": json.dumps({"gold": "a column", "guess": "another"}),
    "run.json": json.dumps({"gold": "v2"}),
    "_late.csv": CSV,
    "_late/b.csv": CSV,
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_file_that_may_hold_rows_stops_the_scan(name, folder):
    folder.write({"a.csv": CSV, name: DOUBTFUL[name]})
    with pytest.raises(ValueError, match=f"may hold rows.*{name}'"):
        folder.scan()
    assert folder.scan("a*.csv").rows == 3


@pytest.mark.parametrize("pattern", ["", "*", "**/*.csv"])
@pytest.mark.parametrize("name", ["_late.csv", "_late/b.csv"])
def test_an_underscore_is_read_only_by_name(name, pattern, folder):
    folder.write({"a.csv": CSV, name: CSV})
    with pytest.raises(ValueError, match=r"may hold rows.*_late"):
        folder.scan(pattern)
    assert folder.scan(pattern, name).rows == folder.scan(name, pattern).rows == 6


@pytest.mark.parametrize(
    "content",
    [
        {"results": [{"gold": "yes", "guess": "no"}]},
        {"data": {"gold": ["yes"], "guess": ["no"]}},
        {"columns": ["gold", "guess"], "data": [["yes", "no"]]},
    ],
)
@pytest.mark.parametrize("name", ["b.json", "summary.json"])
def test_rows_within_an_object_are_no_note(name, content, folder):
    folder.write({"a.csv": CSV, name: json.dumps(content)})
    with pytest.raises(ValueError, match=f"may hold rows.*{name}"):
        folder.scan(missing="drop")


def test_a_part_of_one_record_is_no_note(folder):
    folder.write({"a.csv": CSV, "b.json": '{"gold": "no", "guess": "no"}'})
    assert folder.scan().rows == 4


@pytest.mark.parametrize("name", ["b.parquet", "b.jsonl.gz"])
def test_no_bytes_are_too_few_until_the_job_is_done(name, folder):
    folder.write({"a.csv": CSV, name: ""})
    with pytest.raises(ValueError, match=f"{name} is cut short"):
        folder.scan()
    folder.write({"_SUCCESS": ""})
    assert folder.scan().rows == 3


@pytest.mark.parametrize(
    "name", ["a.csv.gz", "a.parquet", "a (1).csv", "a copy 2.csv", "a - Copy.csv", "a_backup.csv"]
)
def test_a_copy_beside_its_original(name, folder):
    folder.write({"a.csv": CSV, name: CSV})
    for sources in ([], ["a*"], ["a.csv", name]):
        with pytest.raises(ValueError, match="a file and its copy"):
            folder.scan(*sources)
    assert folder.scan("a.csv").rows == 3


def test_parts_are_no_copies(folder):
    folder.write({"b (1).csv": CSV, "b (2).csv": CSV, "c.0": PARQUET, "c.1": PARQUET})
    assert folder.scan().rows == 12


@pytest.mark.parametrize("name", ["a.xls", "a.csv.zip", "a.tar.gz", "a.pkl"])
def test_a_format_that_is_not_read_is_refused(name, folder):
    folder.write({name: CSV})
    with pytest.raises(ValueError, match="Save it as Parquet"):
        folder.scan(name)


def stream_log(*names):
    parts = (json.dumps({"path": f"file:/old/day%3D1/{name}", "action": "add"}) for name in names)
    return "\n".join(["v1", *parts])


A, B = "part-0-tid-7-x.parquet", "part-1-tid-8-x.parquet"
JOBS = [
    ({"_temporary/0/half.parquet": PARQUET}, "has not finished: _temporary"),
    ({".spark-staging-1/half.parquet": PARQUET}, "has not finished"),
    ({"day=1/_started_8": "", "day=1/_committed_7": ""}, "_started_8 has no _committed_8"),
    ({"day=1/_committed_8": json.dumps({"added": [B], "removed": [A]})}, f"holds {A}"),
    ({"day=1/_committed_8": json.dumps({"added": [], "removed": []})}, f"holds {B}"),
    ({"day=1/_committed_8": "[1"}, "cannot be read"),
    ({"_spark_metadata/0": stream_log(A)}, f"holds {B}.*_spark_metadata"),
    ({"_spark_metadata/0": "v1\n7"}, "cannot be read"),
    ({"_delta_log/0.json": "{}"}, "deleted rows"),
    ({".hoodie/0": "0"}, "deleted rows"),
    ({"metadata/v1.metadata.json": "{}"}, "deleted rows"),
]


@pytest.mark.parametrize(("marks", "words"), JOBS)
def test_a_job_is_checked_however_its_files_are_reached(marks, words, folder):
    folder.write({f"day=1/{A}": PARQUET, f"day=1/{B}": PARQUET} | marks)
    for sources in ([], ["*"], ["day=1"], ["**/part*"], [f"day=1/{A}", f"day=1/{B}"]):
        with pytest.raises(ValueError, match=words):
            folder.scan(*sources)
    assert folder.scan(f"day=1/{A}").rows == 3


@pytest.mark.parametrize(
    "marks",
    [
        {"_spark_metadata/9.compact": stream_log(A), "_spark_metadata/10": stream_log(B)},
        {"_started_8": "", "_committed_8": json.dumps({"added": [B], "removed": ["gone"]})},
    ],
)
def test_a_log_that_agrees_with_the_files(marks, folder):
    folder.write({A: PARQUET, B: PARQUET} | marks)
    assert folder.scan().rows == folder.scan("*").rows == 6


def test_a_job_that_has_written_nothing_yet(folder):
    folder.write({"monday/a.csv": CSV, "tuesday/_temporary/0/a.csv": CSV})
    for sources in ([], ["tuesday"], ["*/*"], ["*/*.csv"]):
        with pytest.raises(ValueError, match="tuesday has not finished"):
            folder.scan(*sources)
    with pytest.raises(ValueError, match="within _temporary"):
        folder.scan("tuesday/_temporary/0")
    assert folder.scan("monday").rows == 3


def test_links_add_no_rows(tmp_path):
    folder = Folder(tmp_path, str(tmp_path))
    folder.write({"real/a.csv": CSV})
    (tmp_path / "real" / "loop").symlink_to(tmp_path)
    (tmp_path / "soft.csv").symlink_to(tmp_path / "real" / "a.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "real" / "a.csv")
    assert folder.scan().rows == folder.scan("**/*.csv").rows == 3
    (tmp_path / "lost.csv").symlink_to(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match=r"lost\.csv"):
        folder.scan()


@pytest.mark.parametrize(
    ("source", "shown", "connection"),
    [
        ("s3://b/day=?/x y%2F/", "s3://b/day=?/x y%2F", "s3://b"),
        ("s3://b/a@b:c?region=x", "s3://b/a@b:c", "s3://b/?region=x"),
        ("s3://id:12/se+cret@b/a@1", "s3://b/a@1", "s3://id:12%2Fse%2Bcret@b"),
        ("s3://id:se%2Fcret@b?a=b@c/d", "s3://b", "s3://id:se%2Fcret@b/?a=b@c/d"),
        ("abfs://box@me.net/a?sv=1&sig=x", "abfs://box@me.net/a", "abfs://box@me.net/?sv=1&sig=x"),
        ("abfs://host:80/box/a@b", "abfs://host:80/box/a@b", "abfs://host:80"),
    ],
)
def test_the_parts_of_a_url(source, shown, connection):
    url = Url.of(source)
    assert (url.shown, url.connection) == (shown, connection)


@pytest.mark.parametrize("url", ["abfs://box@me/out?sig=hush", "s3://id:hush@bucket/out"])
def test_no_secret_is_shown_or_saved(url, mock_store, tmp_path, monkeypatch, capsys):
    (tmp_path / "bucket" / "out" / "a.csv").write_text(CSV)
    saved = tmp_path / "saved.json"
    command = ["report", url, "--true", "gold", "--save", str(saved), "--pred"]
    assert (main([*command, "guess"]), main([*command, "absent"])) == (0, 2)
    assert all("hush" in uri for uri in mock_store)

    def refuse(uri):
        raise OSError(f"Cannot parse {uri}, or reach https://me.net/out?sig=hush")

    monkeypatch.setattr(object_stores, "connect", refuse)
    assert main([*command, "guess"]) == 2
    assert main(["report", "https://me:hush@host/a.csv?key=hush", *command[2:], "guess"]) == 2
    shown = "".join(capsys.readouterr()) + saved.read_text()
    assert "hush" not in shown
    assert all(words in shown for words in ("/out/a.csv has no", "Cannot parse", "is local, or"))
