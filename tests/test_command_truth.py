"""The command with --truth, and with one class against the rest."""

import io
import json
import shlex
import sys
from pathlib import Path

import fourfold as ff
import pandas as pd
import pytest
from fourfold._cli import main

GOLD = pd.DataFrame({"id": [4, 3, 2, 1], "t": [1, 1, 0, 0], "old": [0, 0, 0, 0], "shop": [*"aabb"]})
PREDICTIONS = "id,p,s\n1,0,0.1\n2,1,0.6\n3,1,0.5\n4,1,0.9\n"
PAIRED = "--truth gold.parquet --on id --true t"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The JSON of a run that succeeds, or the message of one that exits with 2."""
    monkeypatch.chdir(tmp_path)
    GOLD.to_parquet("gold.parquet")
    Path("a.csv").write_text(PREDICTIONS)

    def run(line):
        status = main([*shlex.split(line), "--format", "json"])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return json.loads(out) if out else err

    return run


def figures(report, *metrics):
    return [report["metrics"][metric]["value"] for metric in metrics]


@pytest.mark.parametrize("source", ["a.csv", "a.parquet", "-"])
def test_report(source, run, monkeypatch):
    pd.read_csv("a.csv").to_parquet("a.parquet")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PREDICTIONS.encode())))
    report = run(f"report {source} {PAIRED} --pred p --score s --by shop --pos-label 1")
    assert figures(report, "accuracy", "recall", "roc_auc") == [0.75, 1, 0.75]
    assert [group["rows"] for group in report["groups"]] == [2, 2]


def test_the_truth_may_come_through_a_pipe(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GOLD.to_csv().encode())))
    report = run("report a.csv --truth - --on id --true t --pred p --by shop --save day")
    assert (figures(report, "accuracy"), len(report["groups"])) == ([0.75], 2)


def test_compare_with_a_model_that_lies_beside_the_truth(run):
    result = run(f"compare a.csv {PAIRED} --a old --b p")
    assert (result["a"], result["b"]) == (0.5, 0.75)
    result = run(f"compare a.csv {PAIRED} --a p --b s --metric roc_auc")
    assert (result["a"], result["b"]) == (0.75, 0.75)


def test_errors_name_the_options(run):
    Path("few.csv").write_text(PREDICTIONS.removesuffix("4,1,0.9\n"))
    assert run(f"report few.csv {PAIRED} --pred p") == (
        "Error: gold.parquet has the id 4 at row 1, and few.csv does not. To leave such rows out, "
        "pass --missing drop. To count them as wrong, pass --missing wrong.\n"
    )
    assert figures(run(f"report few.csv {PAIRED} --pred p --missing wrong"), "accuracy") == [0.5]
    refusal = run(f"report few.csv {PAIRED} --pred p --score s --missing wrong")
    assert refusal.endswith("pass --missing drop.\n")
    assert "with --on." in run("report few.csv --truth gold.parquet --true t --pred p")
    assert "those of --truth" in run("report a.csv --on id --true s --pred p")
    assert "Standard input" in run("report - --truth - --true t --pred p")


@pytest.mark.parametrize(
    "line", ["report --pred p --output", "report --pred p --save", "compare --a old --b p --output"]
)
def test_the_truth_is_never_replaced(line, run):
    before = Path("gold.parquet").read_bytes()
    assert "also read" in run(f"{line} gold.parquet a.csv {PAIRED}")
    assert Path("gold.parquet").read_bytes() == before


def test_saved_totals_know_the_truth(run):
    GOLD.assign(t=1).to_parquet("mended.parquet")
    Path("b.csv").write_text(PREDICTIONS)
    run(f"report a.csv {PAIRED} --pred p --save first")
    run(f"report a.csv {PAIRED} --pred p --save again")
    run(f"report a.csv {PAIRED.replace('gold', 'mended')} --pred p --save mended")
    run(f"report b.csv {PAIRED} --pred p --save anew")
    assert run("merge first again")["rows"] == 4
    for other in "mended", "anew":
        assert "from 'a.csv' against 'gold.parquet'" in run(f"merge first {other}")


def test_days_may_share_a_truth_of_which_each_has_a_part(run):
    for day in 1, 2:
        pd.read_csv("a.csv")[2 * day - 2 : 2 * day].to_csv(f"{day}.csv")
        run(f"report {day}.csv {PAIRED} --pred p --missing drop --save {day}")
    assert figures(run("merge 1 2"), "accuracy") == [0.75]


TREES, SCORES = ["oak", "elm", "ash", "oak", "yew", "elm"], [0.9, 0.3, 0.6, 0.5, 0.1, 0.5]


@pytest.mark.parametrize("names", [TREES, [2, 0, 1, 2, 7, 0], [0, 3, 1, 0, 7, 3]])
@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_one_class_against_the_rest(names, extension, run):
    rows, positive = pd.DataFrame({"t": names, "s": SCORES, "p": names}), names[0]
    expected = ff.Curve(names, SCORES, pos_label=positive)
    assert expected.score("roc_auc") == ff.roc_auc_score(rows.t == positive, SCORES) == 13 / 16
    assert expected.at(0.5).matrix().tolist() == [[2, 2], [0, 2]]
    Path("rows").mkdir()
    for part, own in enumerate([[1, 2], [0, 4], [3, 5]]):
        getattr(rows.iloc[own], f"to_{extension}")(f"rows/{part}.{extension}")
    assert ff.Curve.scan("rows", true="t", score="s", pos_label=positive) == expected
    options = f"--true t --score s --pos-label {positive}"
    assert figures(run(f"report rows {options} --pred p"), "roc_auc", "recall") == [13 / 16, 1]
    for part in 1, 2:
        run(f"report rows/{part}.{extension} {options} --save {part}")
    assert figures(run("merge 1 2"), "roc_auc") == [7 / 8]
    assert "but the labels are" in run(f"report rows/0.{extension} {options}")
    assert "as --pos-label" in run("report rows --true t --score s")


def test_scores_of_two_models_against_the_rest(run):
    pd.DataFrame({"t": TREES, "a": SCORES, "b": SCORES[::-1]}).to_csv("a.csv")
    assert (
        run("compare a.csv --true t --a a --b b --metric roc_auc --pos-label oak")["a"] == 13 / 16
    )


def test_batches_may_lack_the_positive_class_but_all_rows_may_not():
    curve = ff.Curve(pos_label="oak")
    curve.update(TREES[1:3], SCORES[1:3])
    assert "no row has pos_label='oak'" in repr(curve)
    for ask in (curve.table, curve.best, curve.report, lambda: curve.score("roc_auc")):
        with pytest.raises(ValueError, match="pos_label is 'oak', but the labels are"):
            ask()
    curve = ff.Curve.from_json(curve.to_json())
    curve.update(TREES[:1], SCORES[:1])
    assert (curve.labels, curve.score("roc_auc")) == (["not oak", "oak"], 1)
    with pytest.raises(ValueError, match="pos_label is 'fir'"):
        ff.Curve(TREES, SCORES, pos_label="fir")


@pytest.mark.parametrize("labels", [["oak", "oak.", "elm"], ["1", "1.0", "x"], ["1", "true", "2"]])
def test_no_spelling_of_the_positive_class_is_among_the_rest(labels, run):
    pd.DataFrame({"t": labels, "s": SCORES[:3]}).to_csv("a.csv")
    assert "look alike" in run(f"report a.csv --true t --score s --pos-label {labels[0]}")
