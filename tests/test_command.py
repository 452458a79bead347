"""The `fourfold` command: what it prints, writes and exits with."""

import json
import os
import select
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import fourfold as ff
import numpy as np
import pandas as pd
import pytest
from fourfold import _curve
from fourfold._cli import main

DIGITS = Path(__file__).parents[1] / "examples" / "digits.csv"
LABELS = ["--true", "label", "--pred", "prediction"]
BOTH = [*LABELS, "--score", "score"]
COMMAND = [sys.executable, "-m", "fourfold"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture
def grouped(tmp_path):
    rows = "1,1,DE\n0,0,DE\n" * 3 + "1,0,FR\n0,0,FR\n"
    (tmp_path / "a.csv").write_text("label,prediction,country\n" + rows)
    return ["report", "a.csv", *LABELS, "--by", "country"]


def test_the_example_prints_its_known_values(run):
    status, out, err = run("report", DIGITS, *BOTH)
    assert (status, err) == (0, "")
    for value in (440 / 450, 41 / 44, 41 / 48, 82 / 92, 0.9964759535655059):
        assert f"{value:.4f}" in out


@pytest.mark.parametrize(
    ("gate", "status"),
    [("f1>=0.89", 0), ("f1 >= 0.9", 1), ("roc_auc>0.99", 0), ("fpr<0.001", 1), ("log_loss<=1", 0)],
)
def test_gates_set_the_status(gate, status, run):
    outcome = run("report", DIGITS, *BOTH, "--require", "accuracy>0.5", "--require", gate)
    assert (outcome[0], "Failed" in outcome[2]) == (status, bool(status))


def test_each_group_is_gated_and_small_ones_are_listed(run, grouped):
    gated = [*grouped, "--require-each", "accuracy>=0.9"]
    status, _, err = run(*gated)
    assert (status, err) == (1, "Failed: accuracy>=0.9 in group 'FR' (it is 0.5).\n")
    status, out, _ = run(*gated, "--min-rows", 6)
    assert status == 0
    assert any("skipped" in line and "FR" in line for line in out.splitlines())
    assert run(*gated, "--min-rows", 7)[0] == 1


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ("precision>=0", 1),
        ("precision<=1", 1),
        ("precision_macro>=0.25", 0),
        ("precision_macro>=0.5", 1),
        ("precision_macro<=0.5", 1),
    ],
)
def test_what_is_undefined_never_helps(gate, status, run, grouped):
    assert run(*grouped, "--require-each", gate)[2].count("'FR'") == status


@pytest.mark.parametrize("rows", ["", "0,0,0.5\n", "1,,\n"])
@pytest.mark.parametrize("gate", ["f1>=0", "fnr_macro<=0.4", "roc_auc>=0", "cohen_kappa>=-1"])
@pytest.mark.parametrize("option", ["--require", "--require-each"])
def test_no_rows_or_one_class_fail(rows, gate, option, run):
    Path("a.csv").write_text("label,prediction,score\n" + rows)
    status = run("report", "a.csv", *BOTH, "--by", "label", "--missing", "drop", option, gate)[0]
    assert status == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--true", "label"], "Name the predictions"),
        (["--true", "[bold]\x1b[2J", "--pred", "prediction"], r"'[bold]\x1b[2J'. Its columns are"),
        ([*LABELS, "--require", "f1"], "no requirement"),
        ([*LABELS, "--require", "f2>=0.5"], "no metric called"),
        ([*LABELS, "--require", "f1>=90"], "outside the range"),
        ([*LABELS, "--require", "roc_auc>=0.9"], "needs --score"),
        ([*LABELS, "--require-each", "f1>=0.9"], "--by"),
        ([*LABELS, "--pos-label", "9"], "--pos-label is 9"),
        ([*LABELS, "--encoding", "klingon"], "klingon"),
        ([*LABELS, "--format", "pdf"], "pdf"),
        ([*LABELS, "--output", "no/such.txt"], "folder does not exist"),
        ([*LABELS, "--output", "x", "--save", "x"], "also read or written"),
        ([*LABELS, "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_exits_with_2(arguments, cause, run):
    status, out, err = run("report", DIGITS, *arguments)
    assert (status, out) == (2, "")
    assert cause in err
    assert "Traceback" not in err


@pytest.mark.parametrize(
    ("rows", "options", "ending"),
    [
        ("a,,1", [], "Fill or remove those rows, or pass --missing drop."),
        ("Spam,spam,1", ["--pos-label", "Spam"], "different classes with --case keep|fold."),
        ("é,é,1", [], "as in --encoding gbk or --encoding utf-16."),
        ('1,1,"1,200"', [], "or name the mark with --decimal ','."),
        (
            "0,0,1\n1,1,1",
            ["--pos-label", 9],
            "--pos-label is 9, but the labels are 0, 1. Pass the positive one as --pos-label.",
        ),
        (
            "0,0,1\n1,1,1\n2,2,1",
            [],
            "0, 1, 2. To score one against the rest, pass it as --pos-label.",
        ),
        (
            "0,0,1\n0,0,2\n1,1,3",
            [],
            "--score holds at most 2 distinct scores. Pass --score-digits 4, or fewer, to round "
            "them to a grid.",
        ),
    ],
)
def test_errors_name_options_not_keywords(rows, options, ending, run, monkeypatch):
    """Each kind of part that the command words its own way meets a message here."""
    monkeypatch.setattr(_curve, "MOST_SCORES", 2)
    Path("a.csv").write_text(f"label,prediction,score\n{rows}\n", encoding="cp1252")
    assert run("report", "a.csv", *BOTH, *options)[2].endswith(f"{ending}\n")


def test_merge_names_the_option_that_differs(run):
    for digits in "23":
        Path(f"{digits}.csv").write_bytes(DIGITS.read_bytes())
        run("report", f"{digits}.csv", *BOTH, "--score-digits", digits, "--save", digits)
    assert "--score-digits is 2 in one and 3 in the other" in run("merge", "2", "3")[2]


def test_the_users_words_are_not_taken_for_keywords(run):
    Path("pos_label.csv").write_text("label,A Curve,my pos_label\n")
    assert run("report", "pos_label.csv", *LABELS)[2] == (
        "Error: pos_label.csv has no column 'prediction'. "
        "Its columns are 'label', 'A Curve', 'my pos_label'.\n"
    )


def test_a_gated_key_may_be_named_like_a_figure(run):
    Path("a.csv").write_text("label,prediction,classes\nx,x,a\ny,y,a\nx,y,b\ny,y,b\n")
    gate = ["--by", "classes", "--pos-label", "x", "--require-each", "recall>0.5"]
    status, _, err = run("report", "a.csv", *LABELS, *gate)
    assert (status, err) == (1, "Failed: recall>0.5 in group 'b' (it is 0.0).\n")


@pytest.mark.parametrize("dtype", [int, bool, str, "S1"])
def test_pos_label_takes_the_type_of_the_column(dtype, run):
    pd.read_csv(DIGITS).astype({"label": dtype, "prediction": dtype}).to_parquet("a.parquet")
    pd.DataFrame(columns=["label", "prediction", "score"]).to_parquet("0.parquet")
    assert run("report", ".", *BOTH, "--pos-label", 0, "--require", "f1>0.98")[0] == 0


def test_an_output_file_is_whole_or_untouched(run, monkeypatch):
    assert run("report", DIGITS, *BOTH, "--output", "r.json", "--require", "f1>0.9")[:2] == (1, "")
    before = Path("r.json").read_text()
    json.loads(before)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    assert run("report", DIGITS, *LABELS, "--output", "r.json")[0] == 2
    assert (os.listdir(), Path("r.json").read_text()) == (["r.json"], before)


def test_merged_counts_report_as_the_whole(run):
    frame = pd.read_csv(DIGITS, dtype=str)
    options = [*BOTH, "--pos-label", 1]
    for name, label in {"a": "0", "b": "1", "empty": "2"}.items():
        frame[frame.label == label].to_csv(f"{name}.csv")
        assert run("report", f"{name}.csv", *options, "--save", f"{name}.json")[0] == 0
    status, merged, errors = run("merge", "a.json", "b.json", "empty.json")
    whole = run("report", DIGITS, *options)[1].partition("\n")[2]
    assert (status, merged, errors) == (0, f"Source: a.json, b.json, empty.json\n{whole}", "")
    run("report", DIGITS, *LABELS, "--save", "labels.json")
    assert ff.Confusion.from_json(Path("labels.json").read_text()).rows == 450
    for other in ("labels.json", "a.csv"):
        assert run("merge", "a.json", other)[0] == 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is full")
def test_a_merge_that_fails_leaves_its_total_alone(run):
    for name in ("total", "today"):
        Path(f"{name}.csv").write_bytes(DIGITS.read_bytes())
        run("report", f"{name}.csv", *LABELS, "--save", name)
    assert run("merge", "total", "today", "--save", "total", "--output", "/dev/full")[0] == 2
    assert ff.Confusion.from_json(Path("total").read_text()).rows == 450


def test_compare_takes_decimal_labels_and_refuses_lists(run):
    truth = list(map(Decimal, "0011"))
    columns = {"y": truth, "tags": [[0], [], [1], [1, 0]], "a": [1, 3, 2, 4], "b": [1, 2, 3, 4]}
    pd.DataFrame(columns).to_parquet("a.parquet")
    command = ["compare", "a.parquet", "--a", "a", "--b", "b", "--metric", "roc_auc", "--true"]
    assert "+0.2500" in run(*command, "y")[1]
    assert run(*command, "tags")[2].startswith("Error: a.parquet: column 'tags' has a list of 2")


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "roc_auc"])
def test_compare_equals_the_function(metric, name, run):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 300)
    a, b = ((truth + random.normal(0, noise, 300)).round(2) for noise in (0.6, 0.4))
    if metric != "roc_auc":
        a, b = (a > 0.5) * 1, (b > 0.5) * 1.0
    b[7] = np.nan
    frame = pd.DataFrame({"y": truth, "old": a, "new": b})
    (frame.to_csv if name == "a.csv" else frame.to_parquet)(name, index=False)
    arguments = ["compare", name, "--true", "y", "--a", "old", "--b", "new", "--metric", metric]
    status, _, err = run(*arguments)
    assert status == 2
    assert "column 'new' has a missing" in err
    assert f"at row {9 if name == 'a.csv' else 8}" in err
    printed = json.loads(run(*arguments, "--missing", "drop", "--format", "json")[1])
    expected = ff.compare(truth, a, b, metric=metric, missing="drop")
    assert printed.items() >= expected._asdict().items()
    assert f"{expected.difference:+.4f}" in run(*arguments, "--missing", "drop")[1]


@pytest.mark.parametrize("command", [[], ["report"], ["merge"], ["compare"]])
def test_help_has_examples(command, run):
    status, out, _ = run(*command, "--help")
    assert status == 0
    assert "Examples:" in out


def test_a_missing_library_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "typer", None)
    assert run("--help") == (2, "", "Error: The fourfold command needs typer: pip install typer\n")


@posix_only
def test_a_closed_pipe_does_not_change_the_status(tmp_path):
    (tmp_path / "a.csv").write_text("label,prediction\n")
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, "report", tmp_path, *LABELS]
    assert subprocess.run(arguments, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)


@posix_only
@pytest.mark.parametrize("option", ["--output", "--save"])
def test_a_closed_pipe_named_as_a_file_is_no_failed_gate(option):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, "report", DIGITS, *LABELS, option, f"/dev/fd/{writer}"]
    done = subprocess.run(arguments, pass_fds=[writer], capture_output=True, text=True, timeout=60)
    os.close(writer)
    assert (done.returncode, "cannot be written" in done.stderr) == (2, True)


@posix_only
def test_a_terminal_shows_progress_and_ctrl_c_leaves_no_output(tmp_path):
    screen, terminal = os.openpty()
    arguments = [*COMMAND, "report", "/dev/stdin", *LABELS, "--output", tmp_path / "r.txt"]
    options = {"stdin": subprocess.PIPE, "stderr": terminal, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(arguments, **options) as process:
        shown = b""
        while b"Counting" not in shown:
            assert select.select([screen], [], [], 60)[0]
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    os.close(screen)
    os.close(terminal)
    assert not os.listdir(tmp_path)
