"""Slips in the label columns, and predictions that are no class, from every format."""

import json
import os
import shlex
from pathlib import Path

import fourfold as ff
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fourfold._cli import main

pytestmark = pytest.mark.filterwarnings("error")
WRITERS = {
    "a.csv": pl.DataFrame.write_csv,
    "a.jsonl": pl.DataFrame.write_ndjson,
    "a.parquet": pl.DataFrame.write_parquet,
    "a.arrow": pl.DataFrame.write_ipc,
}
REPORT, COMPARE = "report . --true t --pred p", "compare . --true t --a q --b p"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The report of a run that succeeds, or the message of one that exits with 2."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main([*shlex.split(line), "--format", "json"])
        out, err = capsys.readouterr()
        assert (status, bool(out), bool(err)) in ((0, True, False), (2, False, True)), err
        assert "Traceback" not in err
        return err or json.loads(out)

    return run


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def write(**columns):
        """`q` is a model that is always right."""
        frame = pl.DataFrame({"q": columns["t"]} | columns)
        WRITERS[request.param](frame, tmp_path / request.param)
        return frame

    return write


def value(report, metric):
    return report["metrics"][metric]["value"]


@pytest.mark.parametrize(
    "line", [f"{REPORT} --pred=q", f"{COMPARE} --a p", "merge a --digits 2 --digits 2"]
)
def test_an_option_of_one_value_is_given_once(line, run):
    assert "takes one value, but is given 2 times" in run(line)


@pytest.mark.parametrize(
    "line",
    [
        "report . --true t --pred t",
        "report . --true t --pred ' T'",
        "report . --true t --pred p --score t",
        "compare . --true t --a p --b T",
        "compare . --true t --a p --b p --metric roc_auc",
    ],
)
def test_no_column_is_compared_with_itself(line, run, write):
    write(t=[1, 0], p=[1, 1])
    assert "compared with itself" in run(line)


def test_two_columns_may_differ_only_in_case(run, write):
    write(t=[1, 0], T=[1, 1])
    assert value(run("report . --true t --pred T"), "accuracy") == 0.5


@pytest.mark.parametrize("option", ["--pred p", "--score p"])
@pytest.mark.parametrize("weight", [-1, -0.5])
def test_negative_weights(option, weight, run, write):
    write(t=[1, 0, 1], p=[1, 0, 0], w=[None, weight, -weight])
    assert "column 'w' is negative at row" in run(f"report . --true t {option} --weight w")


@pytest.mark.parametrize("dtype", ["int8", "Int64", "Float32", object, "category"])
def test_negative_weights_in_a_table(dtype):
    frame = pd.DataFrame({"t": [1, 0], "p": [1, 1], "w": pd.Series([3, -1], dtype=dtype)})
    with pytest.raises(ValueError, match="column 'w' is negative at row 2"):
        ff.Confusion.scan(frame, true="t", pred="p", weight="w")


@pytest.mark.parametrize("command", [REPORT, COMPARE])
@pytest.mark.parametrize("options", ["", "--classes 0,1", "--classes 0,1 --unknown wrong"])
def test_probabilities_are_no_labels(command, options, run, write):
    write(t=[1, 0, 1], p=[1.0, 1e-7, 0.75])
    assert "apply a threshold" in run(f"{command} {options}")


def test_many_probabilities_stop_the_scan_early(run):
    Path("a.csv").write_text("t,p\n" + "".join(f"1,0.{row}1\n" for row in range(2000)))
    Path("b.csv").write_text("t,p\n1,\n")
    assert "look like scores" in run(REPORT)


def test_folding_applies_to_the_labels_that_options_name(run, write):
    write(t=["A", "B", "Pad", "B"], p=["a", "b", "a", "?"])
    options = "--case fold --classes A,B --unknown wrong --ignore PAD --labels B"
    assert value(run(f"{REPORT} {options}"), "f1_macro") == 2 / 3


def test_fractions_in_text_can_be_labels(run):
    Path("a.csv").write_text("t,p\n1,1\n2,1.5\n")
    assert run(REPORT).endswith("name all the classes with --classes.\n")
    assert value(run(f"{REPORT} --classes 1,1.5,2"), "accuracy") == 0.5
    Path("a.csv").write_text("t,p\n1.5,1.5\n2,2.5\n")
    assert value(run(REPORT), "accuracy") == 0.5


@pytest.mark.parametrize(
    ("truth", "predicted", "cause", "option", "accuracy"),
    [
        (["yes", "no"], ["Y", "N"], "no label in common", "--classes yes,no,Y,N", 0),
        ([0, 1], [2, 3], "no label in common", "--classes 0,1,2,3", 0),
        (["oak", "elm"], ["Oak", "elm"], "differ only in case", "--case keep", 0.5),
        (["oak", "elm"], ["Oak", "elm"], "differ only in case", "--case fold", 1),
        (["oak", "elm"], ["Oak", "elm"], "differ only in case", "--classes oak,Oak,elm", 0.5),
        (["oak", "elm"], ["oak.", "elm"], "look alike", "--classes oak,oak.,elm", 0.5),
    ],
)
def test_label_columns_that_do_not_fit(truth, predicted, cause, option, accuracy, run, write):
    frame = write(t=truth, p=predicted)
    for command in (REPORT, COMPARE):
        assert cause in (message := run(command))
        assert ("--case" if "case" in cause else "--classes") in message
    assert value(run(f"{REPORT} {option}"), "accuracy") == accuracy
    assert run(f"{COMPARE} {option}")["b"] == accuracy
    for source in (".", frame, frame.to_pandas(), pa.table(frame)):
        with pytest.raises(ValueError, match=cause):
            ff.Confusion.scan(source, true="t", pred="p")


def test_case_drift_in_the_truth_of_scores(run, write):
    write(t=["Spam", "spam"], s=[0.5, 0.25])
    assert "differ only in case" in run("report . --true t --score s --pos-label spam")


def test_a_few_rows_of_two_classes_may_all_be_wrong(run, write):
    write(t=[1, 1], p=[0, 0])
    assert value(run(REPORT), "accuracy") == 0


def test_a_file_under_two_names_is_read_once(run, write):
    write(t=[1, 0], p=[1, 1])
    (name,) = os.listdir()
    os.link(name, f"latest{Path(name).suffix}")
    assert run(REPORT)["rows"] == 2


@pytest.mark.parametrize(("a", "b", "stray"), [("A", "B", "a"), (1, 2, 9)])
def test_stray_and_missing_answers(a, b, stray, run, write):
    truth, predicted = [a, a, a, b, b, b] * 10, [a, stray, b, b, None, b] * 10
    write(t=truth, p=predicted)
    classes = f"--classes {b},{a}"
    options = f"{classes} --unknown wrong --missing wrong"
    report = run(f"{REPORT} {options} --save .saved")
    assert (value(report, "accuracy"), value(report, "answer_rate")) == (1 / 2, 2 / 3)
    assert value(report, "f1_macro") == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert report["matrix"]["counts"] == [[20, 0], [10, 10]]
    assert run("merge .saved") == report
    rules = {"classes": [b, a], "unknown": "wrong", "missing": "wrong"}
    for metric in ("accuracy", "answer_rate", "f1_macro"):
        expected = ff.compare(truth, truth, predicted, metric=metric, **rules)
        assert run(f"{COMPARE} {options} --metric {metric}").items() >= expected._asdict().items()
    for command in (REPORT, COMPARE):
        assert f"olumn 'p' has {stray!r}" in run(f"{command} {classes} --missing wrong").replace(
            "'9'", "9"
        )
        assert "missing label" in run(f"{command} {classes} --unknown wrong")
        assert "olumn 't' has" in run(f"{command} --classes {a} --unknown wrong --missing wrong")


def test_stray_text_leaves_numbers_numbers(run):
    answers = ["2", "2.0", "I cannot say", "", "true", "2.5", "NA", "4"]
    rows = (f"{t},{t},{p}\n" for t, p in zip("22341234", answers, strict=True))
    Path("a.csv").write_text("t,q,p\n" + "".join(rows) + ",,\n")
    rules = {"classes": [1, 2, 3, 4], "unknown": "wrong", "missing": "wrong"}
    expected = ff.Confusion([2, 2, 3, 4, 1, 2, 3, 4], [2, 2, *[None] * 5, 4], **rules)
    options = "--classes 1,2,3,4 --unknown wrong --missing wrong"
    run(f"{REPORT} {options} --save .saved")
    assert ff.Confusion.from_json(Path(".saved").read_text()) == expected
    assert ff.Confusion.scan(".", true="t", pred="p", **rules) == expected
    assert run(f"{COMPARE} {options}")["b"] == 3 / 8


@pytest.mark.parametrize(("a", "b", "pad"), [("x", "y", "PAD"), ("x", "y", "-100"), (0, 1, -100)])
def test_ignore(a, b, pad, run, write):
    write(t=[a, a, b, b, pad], p=[a, pad, b, b, a])
    report = run(f"{REPORT} --ignore {pad}")
    assert (report["rows"], report["matrix"]["counts"]) == (4, [[1, 0], [0, 2]])
    assert value(report, "accuracy") == run(f"{COMPARE} --ignore {pad}")["b"] == 0.75


@pytest.mark.parametrize(("pad", "again"), [("255", "255.0"), ("PAD", " PAD")])
def test_what_is_ignored_in_text_has_no_say_in_the_type(pad, again, run):
    Path("a.csv").write_text(f"t,q,p\n0,0,0.0\n1,1,{again}\n{again},0,0\n")
    report = run(f"{REPORT} --ignore {pad} --save .saved")
    assert (report["matrix"]["labels"], value(report, "accuracy")) == ([0, 1], 0.5)
    assert run("merge .saved") == report
    assert run(f"{COMPARE} --ignore {pad}")["b"] == 0.5


@pytest.mark.parametrize("names", [["O", "PER", "L, C"], [0, 1, 2]])
def test_averages_over_some_labels(names, run, write):
    o, a, b = names
    write(t=[o, o, o, a, b] * 20, p=[o, o, a, a, o] * 20)
    option = f"""--labels '{a}, "{b}"'"""
    run(f"{REPORT} --save .saved")
    for command in (REPORT, "merge .saved"):
        report = run(f"{command} {option} --require f1_micro<0.55")
        assert value(report, "f1_micro") == 0.5
    assert run(f"{COMPARE} {option} --metric f1_micro")["b"] == 0.5


def test_a_day_without_rows_adds_to_any(run):
    for name, rows in {"empty": "", "day": "x,-100\n-100,x\nx,x\n"}.items():
        Path(f"{name}.csv").write_text(f"t,p\n{rows}")
        run(f"report {name}.csv --true t --pred p --ignore -100 --save {name}")
    assert run("merge empty day") == run("merge day empty") == run("merge day")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{REPORT} --unknown wrong", "needs --classes"),
        (f"{REPORT} --classes 0,,1", "commas between"),
        (f"{REPORT} --score s --missing wrong", "column 's' has a missing score"),
        ("report . --true t --score p --classes 0,1", "only scores"),
        ("report . --true t --score p --labels 1", "only scores"),
        (f"{COMPARE} --metric roc_auc --classes 0,1", "only scores"),
        (f"{COMPARE} --labels 1", "accuracy is none"),
    ],
)
def test_options_that_do_not_apply(line, cause, run):
    Path("a.csv").write_text("t,q,p,s\n1,1,1,0.5\n0,0,1,\n")
    assert cause in run(line)
