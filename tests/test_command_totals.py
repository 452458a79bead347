"""Saved totals: each scan counts once, and no command destroys rows or counts."""

import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import fourfold as ff
import pandas as pd
import pytest
from fourfold._cli import main

ROWS = "t,p,q,s,w\n1,1,0,0.9,2\n0,1,0,0.4,2\n0,0,0,0.1,2\n"
MORE = "t,p,q,s,w\n0,0,1,0.3,2\n1,1,1,0.8,2\n"
RELEASED = Path(__file__).parent / "released" / "392ac41" / "command.jsonl"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The status, the rows that were reported, and the messages."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main([*shlex.split(line), "--format", "json"])
        out, err = capsys.readouterr()
        return status, json.loads(out)["rows"] if out else None, err

    return run


@pytest.fixture
def save(run):
    def save(name, rows=ROWS, options="--pred p", source=None):
        source = source or f"{name}.csv"
        if rows is not None:
            Path(source).write_text(rows)
        status, _, err = run(f"report {source} --true t {options} --save {name}")
        assert (status, err) == (0, "")

    return save


def assert_refused(outcome, cause):
    assert outcome[:2] == (2, None)
    assert cause in outcome[2]


@pytest.mark.parametrize("files", ["total today", "today total", "total today copy total"])
def test_a_merge_can_be_run_again(files, run, save):
    save("total")
    save("today", MORE)
    shutil.copy("today", "copy")
    assert run("merge total today --save total") == (0, 5, "")
    before = Path("total").read_bytes()
    save("today", MORE)
    status, rows, err = run(f"merge {files} --save total")
    assert (status, rows, Path("total").read_bytes()) == (0, 5, before)
    assert "today is skipped: total holds its rows already." in err


def test_days_with_equal_counts_are_two_days(run, save):
    save("a")
    save("b")
    assert run("merge a b") == (0, 6, "")


@pytest.mark.parametrize("source", ["day.csv", "day.parquet"])
def test_a_file_that_is_written_anew_is_a_new_scan(source, run, save):
    for day, predicted in enumerate([[1, 0], [1, 0], [1, 1]]):
        frame = pd.DataFrame({"day": day, "t": [1, 0], "p": predicted})
        (frame.to_csv if source == "day.csv" else frame.to_parquet)(source)
        save("today", None, source=source)
        assert run(f"merge {'total' if day else ''} today --save total") == (0, 2 * day + 2, "")


def write_parts(*parts):
    """As Spark does: the folder is emptied, and each run names its parts anew."""
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    run_id = uuid.uuid5(uuid.NAMESPACE_OID, str(len(os.listdir())))
    for number, rows in enumerate(parts):
        Path(f"out/part-{number:05}-{run_id}-c000.csv").write_text("t,p\n" + rows)
    return " ".join(sorted(path.as_posix() for path in Path("out").iterdir()))


@pytest.mark.parametrize("source", ["out", "'out/*.csv'", None], ids=["folder", "glob", "shell"])
def test_a_job_that_was_run_again_is_not_added_twice(source, run, save):
    runs = {
        "first": ["1,1\n0,1\n", "0,0\n"],
        "same": ["1,1\n0,1\n", "0,0\n"],
        "recut": ["0,0\n", "0,1\n1,1\n"],
        "next": ["1,1\n0,1\n", "1,0\n"],
    }
    for name, parts in runs.items():
        expanded = write_parts(*parts)
        save(name, None, source=source or expanded)
    status, rows, err = run("merge first same")
    assert (status, rows, "same is skipped" in err) == (0, 3, True)
    assert run("merge first next --save total") == (0, 6, "")
    assert_refused(run("merge total recut"), "a job that was run again")
    assert run("merge total recut --allow-overlap") == (0, 9, "")


@pytest.mark.parametrize("first", ["a.csv", "a.parquet"])
def test_a_folder_that_grew_is_not_added_to_itself(first, run, save):
    os.mkdir("days")
    frame = pd.DataFrame({"t": [1, 0, 0], "p": [1, 1, 0]})
    (frame.to_csv if first == "a.csv" else frame.to_parquet)(f"days/{first}")
    save("total", None, source="days")
    Path("days/b.csv").write_text(MORE)
    save("again", None, source=os.path.abspath("days").replace(os.sep, "/"))
    assert_refused(run("merge total again --save total"), "1 file(s) that total already holds")
    assert run("merge total again --allow-overlap")[:2] == (0, 8)
    save("new", None, source="days/b.csv")
    assert run("merge total new") == (0, 5, "")


def test_a_log_that_grew_is_not_added_to_itself(run, save):
    log = "id,t,p\n" + "".join(f"{row},1,{row % 2}\n" for row in range(10_000))
    save("total", log, source="log.csv")
    save("again", log + "10000,0,0\n", source="log.csv")
    assert_refused(run("merge total again"), "would count twice")


def test_totals_that_share_a_day_are_refused(run, save):
    for day in "abc":
        save(day)
    run("merge a b --save early")
    run("merge b c --save late")
    assert_refused(run("merge early late --allow-overlap"), "scan of 'b.csv' with early")
    assert run("merge a early b c")[:2] == (0, 9)


@pytest.mark.parametrize("source", ["a.csv", "b.csv"])
@pytest.mark.parametrize(
    "other", ["--pred q --score s", "--pred p --score w", "--pred p --score s --weight w"]
)
def test_other_columns_add_on_request(other, source, run, save):
    save("a", options="--pred p --score s")
    save("b", options=other, source=source)
    assert_refused(run("merge a b"), "--mix-columns")
    assert run("merge a b --mix-columns --save total") == (0, 6, "")
    save("c", options=other)
    assert run("merge total c") == (0, 9, "")


def test_a_column_in_another_case_is_the_same_column(run, save):
    save("a")
    save("b", options="--pred P")
    assert run("merge a b") == (0, 6, "")


def test_labels_that_drift_in_case_between_files(run, save):
    save("a", "t,p\nspam,spam\n")
    save("b", "t,p\nSpam,Spam\n")
    assert_refused(run("merge a b"), "b: It has 'Spam' where other files have 'spam'")
    assert run("merge a b --case keep") == (0, 2, "")


def test_counts_that_name_no_scans_count_once(run, save):
    save("total", "t,p,s,shop\n1,1,0.9,0\n", "--pred p --score s --by shop")
    shutil.copy(RELEASED, "old")
    for _ in range(2):
        assert run("merge total old --save total")[:2] == (0, 61)


@pytest.mark.parametrize("is_merged_again", [False, True])
def test_counts_that_name_no_scans_may_be_a_total(is_merged_again, run):
    shutil.copy(RELEASED, "old")
    if is_merged_again:
        assert run("merge old --save old")[0] == 0
    before = Path("old").read_bytes()
    Path("a.csv").write_text("t,p,s,shop\n1,1,0.9,0\n")
    line = "report a.csv --true t --pred p --score s --by shop --save old"
    assert_refused(run(line), "--overwrite")
    assert Path("old").read_bytes() == before
    assert run(f"{line} --overwrite") == (0, 1, "")


def test_a_day_of_version_1_can_be_counted_again(run, save):
    day = json.loads(ff.Curve([1, 0], [0.5, 0.25]).to_json()) | {"version": 1}
    del day["precision"], day["key_styles"]
    Path("day").write_text(json.dumps(day))
    save("day", "t,s\n1,0.5\n0,0.25\n", "--score s")
    assert json.loads(Path("day").read_text())["version"] == 2


def test_equal_counts_that_name_no_scans_may_be_a_copy(run):
    for name in "ab":
        Path(name).write_text(ff.Confusion([1, 0], [1, 1]).to_json())
    assert_refused(run("merge a b"), "very counts of 'a'")
    assert run("merge a b --allow-overlap") == (0, 4, "")


def test_merges_at_once_lose_nothing(run, save):
    days = [f"day{number}" for number in range(4)]
    for name in ("total", *days):
        save(name)
    merge = [sys.executable, "-m", "fourfold", "merge", "--save", "total", "total"]
    running = [subprocess.Popen([*merge, day], stdout=subprocess.DEVNULL) for day in days]
    assert [process.wait(120) for process in running] == [0] * 4
    assert run("merge total") == (0, 15, "")


def test_each_line_opens_in_python(save):
    save("day", options="--pred p --score s")
    first, second = Path("day").read_text().splitlines()
    assert ff.Confusion.from_json(first) == ff.Confusion([1, 0, 0], [1, 1, 0])
    assert ff.Curve.from_json(second) == ff.Curve([1, 0, 0], [0.9, 0.4, 0.1])


def test_a_cut_or_altered_file_is_refused(run, save):
    for name in "ab":
        save(name, options="--pred p --score s")
    (first, second), (_, foreign) = (Path(name).read_text().splitlines(True) for name in "ab")
    altered = [first + second.replace("0.9", "0.8"), first.replace("a.csv", "c.csv") + second]
    for text in ("", first[:-9], first, second, first + second[:-9], first + foreign, *altered):
        Path("bad").write_text(text)
        assert_refused(run("merge bad"), "bad: The saved counts are")


@pytest.mark.parametrize("command", ["report a.csv --true t --pred p", "merge a"])
@pytest.mark.parametrize("name", ["rows.csv", "report.json"])
def test_save_replaces_only_saved_counts(command, name, run, save):
    save("a")
    Path("rows.csv").write_text(MORE)
    run("merge a --output report.json")
    before = Path(name).read_bytes()
    assert_refused(run(f"{command} --save {name} --overwrite"), "holds no saved counts")
    assert Path(name).read_bytes() == before
    Path("empty").touch()
    assert run(f"{command} --save empty --output report.json")[0] == 0


@pytest.mark.parametrize("command", ["report a.csv --true t --pred p", "merge a"])
def test_a_total_is_discarded_only_on_request(command, run, save):
    save("a")
    save("b", MORE)
    for _ in range(2):
        assert run("merge a b --save total") == (0, 5, "")
    assert_refused(run(f"{command} --save total"), "--overwrite")
    assert run("merge total")[1] == 5
    assert run(f"{command} --save total --overwrite")[0] == 0
    assert run("merge total")[1] == 3


@pytest.mark.parametrize(
    "command", ["report a.csv --true t --pred p", "compare a.csv --true t --a p --b q", "merge a"]
)
def test_output_replaces_no_counts_and_no_input(command, run, save):
    save("a")
    save("b")
    Path("pickled").write_bytes(pickle.dumps(ff.Confusion([1], [1])))
    os.link(command.split()[1], "link")
    for name, cause in {"b": "saved counts", "pickled": "saved counts", "link": "read"}.items():
        before = Path(name).read_bytes()
        assert_refused(run(f"{command} --output {name}"), cause)
        assert Path(name).read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_equal_counts_from_two_pipes_may_be_a_copy(run, save):
    for name in ("a", "b"):
        reader, writer = os.pipe()
        os.write(writer, ROWS.encode())
        os.close(writer)
        save(name, None, source=f"/dev/fd/{reader}")
        os.close(reader)
    assert_refused(run("merge a b"), "--allow-overlap")
    assert run("merge a b --allow-overlap --save total") == (0, 6, "")
    assert run("merge total b")[:2] == (0, 6)


@pytest.mark.parametrize(
    "command",
    [
        "report a.csv --true t --pred p",
        "compare a.csv --true t --a p --b q --metric f1_micro",
        "merge a",
    ],
)
def test_labels_have_to_be_classes(command, run, save):
    save("a", ROWS + ROWS.partition("\n")[2] * 40)
    assert_refused(run(f"{command} --labels 1,2"), "--classes")
    assert run(f"{command} --labels 1")[0] == 0
    if "merge" not in command:
        assert run(f"{command} --labels 1,2 --classes 0,1,2")[0] == 0
