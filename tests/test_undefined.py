"""An undefined figure never flatters a table, a report or a gate."""

import csv
import io
import json
import math

import fourfold as ff
import pytest
from checks import assert_close
from fourfold._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")
NAN = math.nan


def test_a_table_has_nan_unless_zero_division_says_otherwise():
    state = ff.Confusion([1, 0, 0, 0], [1, 1, 0, 0], by=list("aabb"))
    names = ["precision", "recall", "f1", "fnr", "matthews_corrcoef"]
    with pytest.warns(ff.UndefinedMetricWarning):
        table = state.table(*names)
    assert_close(tuple(table[name][1:] for name in names), ([NAN],) * 5)
    assert state.table("recall", zero_division=1)["recall"].tolist() == [1, 1]


def test_an_error_rate_is_never_zero_for_lack_of_rows():
    state = ff.Confusion([0, 0], [0, 1])
    assert_close((state.score("fnr"), state.score("neg_fnr")), (NAN, NAN))
    assert_close(ff.Confusion([1, 1], [0, 1]).score("fpr"), NAN)
    assert_close(state.per_class("fnr")["fnr"], [0.5, NAN])
    assert state.score("fnr_macro") == 1 - state.score("recall_macro") == 0.75
    assert state.score("fnr", zero_division=0) == 0


def test_a_report_has_no_correlation_for_one_class():
    state = ff.Confusion([0, 0], [0, 1])
    assert state.score("matthews_corrcoef") == 0
    assert json.loads(state.report("json"))["metrics"]["matthews_corrcoef"]["value"] is None


@pytest.fixture
def gated(tmp_path, capsys):
    def run(rows, *options):
        (tmp_path / "a.csv").write_text("t,p,s,g\n" + rows)
        columns = ["--true", "t", "--pred", "p", "--by", "g", "--missing", "drop"]
        return main(["report", str(tmp_path / "a.csv"), *columns, *options]), capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "metric", ["f1_macro", "recall_micro", "f1_weighted", "balanced_accuracy", "matthews_corrcoef"]
)
def test_a_gate_across_classes_needs_two_true_ones(metric, gated):
    status, shown = gated("0,0,1,a\n" * 9 + "0,1,1,a\n", "--require", f"{metric}>=0")
    assert (status, "the truth has one class" in shown.out) == (1, True)
    rows = "0,0,1,a\n1,1,1,a\n1,1,1,b\n"
    assert gated(rows, "--require", f"{metric}>=0")[0] == 0
    status, shown = gated(rows, "--require-each", f"{metric}>=0")
    assert (status, "'a'" in shown.err, "'b'" in shown.err) == (1, False, True)


@pytest.mark.parametrize(
    ("dropped", "gates", "status"),
    [
        (2, ["accuracy>=1"], 0),
        (3, [], 0),
        (3, ["accuracy>=1"], 1),
        (3, ["accuracy>=1", "dropped_rate>=0"], 1),
        (3, ["accuracy>=1", "dropped_rate<=0.2"], 0),
        (1, ["dropped_rate<0.01"], 1),
    ],
)
@pytest.mark.parametrize("lacking", ["1,,1,a\n", "1,1,,a\n"])
def test_gates_bound_the_dropped_rows(lacking, dropped, gates, status, gated):
    options = [word for gate in gates for word in ("--require", gate)]
    rows = "0,0,0,a\n1,1,1,a\n" * 9 + lacking * dropped
    assert gated(rows, "--score", "s", *options)[0] == status


def test_dropping_cannot_get_a_group_through_its_gate(gated):
    rows = "1,1,1,a\n" * 100 + "1,1,1,b\n" + "1,,1,b\n" * 5
    status, shown = gated(rows, "--require-each", "accuracy>=0.9", "--min-rows", "5")
    assert (status, "dropped_rate<=0.1 in group 'b'" in shown.err) == (1, True)


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_of_a_csv_report_is_a_formula(separator):
    labels = ["=1+1", "a;=1+1", 'b;"=1+1', "c; @x", "d;e"]
    text = ff.Confusion(labels, labels, by={"k;=2": labels}).report("csv")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip(' "').startswith(("=", "@"))] == []
    groups = {row["group"] for row in csv.DictReader(io.StringIO(text))} - {""}
    assert {json.loads(group)["k;=2"] for group in groups} == set(labels)


def test_check_gives_the_verdict_of_the_command():
    state = ff.Confusion([0, 1, 1, 1], [0, 1, 1, 0], by=list("aabb"))
    assert state.check("accuracy>=0.75", each=["accuracy>=0.5"])
    assert state.check(each="accuracy>=0.9", min_rows=2).gates[1].status == "failed"
    verdict = state.check("accuracy>0.75", each=["f1_macro>=0"])
    assert (bool(verdict), str(verdict).splitlines()) == (
        False,
        [
            "Failed: accuracy>0.75 (it is 0.75).",
            "Failed: f1_macro>=0 in group 'b' (it is undefined: the truth has one class).",
        ],
    )
    assert not ff.Curve([1, 1], [0.2, 0.9]).check("roc_auc>=0")
    with pytest.raises(ValueError, match="needs scores"):
        state.check("roc_auc>=0.5")


def test_a_bound_for_groups_holds_for_all_rows_too(gated):
    rows = "1,1,1,a\n" * 10 + "".join(f"1,,1,g{group}\n" for group in range(90))
    gates = ["--require", "accuracy>=0.9", "--min-rows", "10", "--require-each"]
    assert gated(rows, *gates, "dropped_rate<=0.05")[0] == 1
    assert gated(rows, *gates, "dropped_rate<=0.95")[0] == 0


def test_a_misspelt_label_passes_no_gate(gated):
    rows = "PER,PER,1,a\nLOC,O,1,a\nO,O,1,a\n"
    status, shown = gated(rows, "--labels", "PER,loc", "--require", "f1_micro>=0.9")
    assert (status, "'loc'" in shown.err, "--classes" in shown.err) == (2, True, True)
    with pytest.raises(ValueError, match="'loc'"):
        ff.Confusion(["PER", "LOC"], ["PER", "O"]).check("f1_micro>=0.9", labels=["PER", "loc"])
