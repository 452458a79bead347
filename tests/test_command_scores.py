"""The command with a score for each class, ranked labels, a threshold and chosen metrics."""

import io
import json
import math
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
from fourfold._cli import main

ROWS = """t,p_oak,p_elm,p_ash,a,b,shop
oak,0.7,0.2,0.1,oak,elm,x
elm,0.5,0.4,0.1,oak,elm,x
ash,0.1,0.1,0.8,ash,oak,y
oak,0.2,0.3,0.5,ash,elm,y
"""
LOG_LOSS = -math.log(0.7 * 0.4 * 0.8 * 0.2) / 4
OAK = "--true t --score p_oak --pos-label oak"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The JSON of a run that has this status, or the message of one that exits with 2."""
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(ROWS)
    pd.read_csv("a.csv").to_parquet("a.parquet")

    def run(line, status=0):
        found = main([*shlex.split(line), "--format", "json"])
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status == 2 else json.loads(out)

    return run


def figures(report, *metrics):
    return [report["metrics"][metric]["value"] for metric in metrics]


@pytest.mark.parametrize("source", ["a.csv", "a.parquet", "-"])
@pytest.mark.parametrize("scores", ["p_*", "p_ash,p_oak,p_elm"])
def test_scores(source, scores, run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ROWS.encode())))
    report = run(f"report {source} --true t --scores {scores} --by shop --pos-label oak")
    assert figures(report, "accuracy", "recall", "log_loss") == pytest.approx([0.5, 0.5, LOG_LOSS])
    assert [own["roc_auc"] for own in report["classes"]] == [1, 1, 0.75]
    assert [group["rows"] for group in report["groups"]] == [2, 2]


def test_logits_without_curves(run):
    pd.DataFrame({"t": [0, 1], "z": [[0.0, 0.0], [3.0, 3.0]]}).to_parquet("z.parquet")
    assert "pass --logits" in run("report z.parquet --true t --scores z", 2)
    report = run("report z.parquet --true t --scores z --logits --no-curves --ignore 255")
    assert figures(report, "log_loss", "roc_auc_ovr") == [pytest.approx(math.log(2)), None]


@pytest.mark.parametrize("source", ["a.csv", "a.parquet"])
def test_ranked(source, run):
    line = f"report {source} --true t --ranked a,b --metric mrr --require top_2_accuracy>=0.8"
    report = run(line, 1)
    assert (figures(report, "mrr"), report["gates"][0]["value"]) == ([0.625], 0.75)


def test_scores_are_saved_merged_and_gated(run):
    for source in ("csv", "parquet"):
        run(f"report a.{source} --true t --scores p_* --by shop --save {source}.json")
    line = "merge csv.json parquet.json --metric log_loss --sort log_loss --labels oak,elm"
    report = run(f"{line} --require-each log_loss<=0.7 --require roc_auc_ovr>0.8", 1)
    assert (report["rows"], figures(report, "log_loss")) == (8, [pytest.approx(LOG_LOSS)])
    assert [group["key"] for group in report["groups"]] == [["y"], ["x"]]
    assert [gate["status"] for gate in report["gates"]] == ["passed", "passed", "failed"]
    run("report a.csv --true t --pred a --by shop --save labels.json")
    assert "the same of" in run("merge csv.json labels.json", 2)
    assert "needs --scores" in run("merge labels.json --metric mrr", 2)


def test_a_threshold_flags_from_itself_up(run):
    report = run(f"report a.csv {OAK} --threshold 0.5 --require recall>=0.5 --require roc_auc>0.7")
    assert figures(report, "precision", "recall", "roc_auc") == [0.5, 0.5, 0.75]
    assert report["matrix"] == {"labels": ["not oak", "oak"], "counts": [[1, 1], [1, 1]]}


def test_a_threshold_is_rounded_as_the_scores_were(run):
    pd.DataFrame({"t": [0, 1], "s": pd.array([0.1, 0.7], "float32")}).to_parquet("s.parquet")
    assert figures(run("report s.parquet --true t --score s --threshold 0.7"), "accuracy") == [1]


def test_days_with_a_threshold_add_whatever_their_other_classes(run):
    Path("b.csv").write_text("t,p_oak\noak,0.9\nelm,0.1\n")
    Path("c.csv").write_text("t,p_oak\n")
    for day in "abc":
        run(f"report {day}.csv {OAK} --threshold 0.5 --save {day}.json")
    run("merge b.json c.json --save total.json")
    report = run("merge total.json a.json --save total.json")
    assert report["matrix"] == {"labels": ["not oak", "oak"], "counts": [[2, 1], [1, 2]]}
    assert run("merge total.json") == report
    run(f"report a.parquet {OAK} --threshold 0.6 --save other.json")
    assert "--threshold 0.6, and others with --threshold 0.5" in run("merge b.json other.json", 2)


@pytest.mark.parametrize("source", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("more", ["", "--pred a", "--threshold 0.5"])
def test_ignore_beside_a_score(source, more, run):
    report = run(f"report {source} {OAK} --ignore elm {more}")
    assert (report["rows"], report["scores"]["rows"], *figures(report, "roc_auc")) == (3, 3, 1)


def test_chosen_metrics_replace_the_usual_ones(run):
    report = run(f"report a.csv {OAK} --pred a --metric fpr --metric ks --by shop --sort fpr")
    assert figures(report, "fpr", "ks", "accuracy") == [0.5, 0.5, None]
    assert [group["fpr"] for group in report["groups"]] == [1, 0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "Name the predictions"),
        ("--scores p_* --pred a", "does not go with --pred"),
        ("--scores p_* --score p_oak", "does not go with --score"),
        ("--scores p_* --ranked a,b", "does not go with --scores"),
        ("--scores p_oak,,p_elm", "columns with commas"),
        ("--ranked a,b --logits", "--logits is for --scores"),
        ("--score p_oak --no-curves", "--no-curves is for --scores"),
        ("--scores p_* --no-curves --score-digits 3", "there are none"),
        ("--scores p_* --missing wrong", "are for --ranked"),
        ("--scores p_* --threshold 0.5", "--threshold turns --score"),
        ("--score p_oak --pred a --threshold 0.5", "--threshold turns --score"),
        ("--score p_oak --threshold nan", "finite"),
        ("--score p_oak --threshold 0.55 --score-digits 1", "on the grid"),
        ("--score p_oak --metric f1", "needs --pred"),
        ("--pred a --metric top_5_accuracy", "needs --scores"),
        ("--pred a --metric nonsense", "nonsense"),
        ("--pred a --sort fpr", "or a --metric"),
        ("--scores p_* --no-curves --metric roc_auc_ovr", "--no-curves leaves out"),
        ("--ranked a,b --require log_loss<1", "only ranked labels"),
        ("--ranked a,b --metric top_3_accuracy", "needs 3 ranked labels"),
    ],
)
def test_what_makes_no_sense_is_refused_before_the_scan(options, words, run):
    Path("a.csv").write_text(ROWS + "a broken row\n")
    assert words in run(f"report a.csv --true t {options}", 2)


def test_compare_takes_no_score_for_each_class(run):
    line = "compare a.csv --true t --a p_oak --b p_elm --metric"
    assert "needs a score for each class" in run(f"{line} top_2_accuracy", 2)
