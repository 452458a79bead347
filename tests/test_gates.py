"""Gates on a class, on the end of an interval and on a change, in Python and in the command."""

import json
import subprocess
import sys

import fourfold as ff
import numpy as np
import pytest
from test_paired import FRAME, NAMES, paired

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")
NEW = ff.Confusion(FRAME.label, FRAME.new, by=FRAME.country)
BOTH = ff.Paired(FRAME.label, FRAME[["old", "new"]], by=FRAME.country)


def value(state, text, **options):
    [gate] = state.check(text, **options).gates
    assert gate.requirement == text
    return gate.value


def test_each_part_is_the_figure_that_its_method_gives():
    owl, change = NEW.interval("recall", pos_label="owl"), BOTH.compare("f1_macro")
    crane = BOTH.compare("precision", pos_label="鹤")
    expected = {
        "recall[owl]>=0.5": owl.value,
        "recall[owl].low>=0.5": owl.low,
        "recall[owl].high<=1": owl.high,
        "f1_macro.low>0": NEW.interval("f1_macro").low,
        "rows>=1000": len(FRAME),
    }
    assert {text: value(NEW, text) for text in expected} == pytest.approx(expected)
    expected |= {
        "f1_macro.change>=0": change.difference,
        "f1_macro.change.low>=-0.01": change.low,
        "f1_macro.change.high<1": change.high,
        "precision[鹤].change.low>=-1": crane.low,
    }
    assert {text: value(BOTH, text) for text in expected} == pytest.approx(expected)


def test_scores_and_class_scores():
    both = paired(FRAME, "scores")
    assert value(both, "roc_auc[1].change.low>=0", model="new") == pytest.approx(
        both.compare("roc_auc", "new").low
    )
    assert not both.check("roc_auc[0]>=0") and not both.models["new"].check("roc_auc[0]>=0")
    scores = np.random.default_rng(0).dirichlet(np.ones(3), 90)
    each = ff.ClassScores(np.arange(90) % 3, scores)
    assert value(each, "roc_auc[2].low>=0") == pytest.approx(each.curve(2).interval("roc_auc").low)


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        ([0, 1, 2], "2"),
        ([False, True], "true"),
        ([1.0, 2.0], "2"),
        (["1", "2"], "2"),
        (["x", "a]>=1"], "a]>=1"),
    ],
)
def test_a_class_is_written_as_in_a_file(labels, written):
    counts = ff.Confusion([*labels, labels[-1]], [*labels, labels[0]])
    assert value(counts, f"recall[{written}]>=0.5") == 0.5


def test_each_group_and_each_model():
    both = paired(FRAME, "y_pred", "groups")
    verdict, table = both.check(each="accuracy.change.low>=0"), both.table()
    found = {(gate.group[0], gate.model): gate.value for gate in verdict.gates}
    keys = zip(table["country"], table["model"], strict=True)
    assert found == pytest.approx(dict(zip(keys, table["low"], strict=True)))
    assert not verdict and "for 'new' in group" in str(verdict)
    assert {gate.model for gate in both.check("accuracy>=0.9").gates} == set(NAMES[1:])


@pytest.mark.parametrize(
    ("state", "text", "reason"),
    [
        (NEW, "accuracy.change>=-1", "no baseline"),
        (NEW, "recall[Owl]>=0", "'Owl' is no class"),
        (ff.Curve(FRAME.flag, FRAME.new_score), "ks.low>=0", "no interval, since noise"),
        (ff.Confusion(np.eye(4), np.eye(4)), "accuracy.low>=0", "pixels"),
        (
            ff.Paired([0, 1], {"a": [0, 1], "b": [0, 1]}, cluster=[1, 2]),
            "accuracy.change.low>=-1",
            "clusters",
        ),
    ],
)
def test_a_gate_without_its_figure_fails_and_says_why(state, text, reason):
    verdict = state.check(text)
    assert not verdict and reason in str(verdict)


def test_an_undefined_class_flatters_no_part():
    """No row is a 2, so its false negative rate is undefined."""
    truth, new = [0, 1] * 200, [2] + [1, 0] * 199 + [1]
    both = ff.Paired(truth, {"old": truth, "new": new})
    for part in ("", ".high", ".change", ".change.high"):
        assert not both.check(f"fnr_macro{part}<=0.3")
    assert value(both, "fnr_macro<=1") == pytest.approx((1 + 1 / 200) / 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("f1_macro[owl]>=0.5", "of all classes"),
        ("log_loss[1]<=0.5", "of all classes"),
        ("rows.low>=5", "no class and no part"),
        ("f1.low.change>=0", "is no requirement"),
        ("f1[]>=0", "is no requirement"),
        ("f1.change>=-5", "a change in f1, -1 to 1"),
    ],
)
def test_what_is_no_gate_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        NEW.check(text)


@pytest.fixture
def run(tmp_path):
    FRAME.to_csv(tmp_path / "p.csv", index=False)

    def run(line, status=0):
        command = [sys.executable, "-m", "fourfold", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


def test_the_command_gates_on_a_baseline_and_so_does_a_merge(run):
    gates = "--require f1_macro.change.low>=-0.02 --require recall[owl].low>=0.5 --format json"
    first = run(f"report p.csv --true label --pred new --baseline old --save s.json {gates}")
    expected = [BOTH.compare("f1_macro").low, NEW.interval("recall", pos_label="owl").low]
    for report in (first, run(f"merge s.json {gates}")):
        assert [gate["value"] for gate in json.loads(report)["gates"]] == pytest.approx(expected)
    assert "no baseline" in run(f"report p.csv --true label --pred new {gates}", 1)
    scores = "report p.csv --true flag --score old_score --baseline large_score"
    run(f"{scores} --require roc_auc.change>=0", 1)
    run("report p.csv --true label --pred new --case fold --require recall[Kite]>=0.5")
    assert "itself" in run("report p.csv --true label --pred new --baseline new", 2)


def test_the_command_compares_several_models(run):
    found = json.loads(run("compare p.csv --true label --a old --b new --b large --format json"))
    table = paired(FRAME).table()
    assert [own["b_column"] for own in found] == table["model"]
    assert [own["p_value"] for own in found] == pytest.approx(table["p_value"])


def test_a_stray_prediction_of_the_baseline_passes_no_worse_model():
    truth = ["a"] * 50 + ["b"] * 50
    models = {"old": ["z", *truth[1:]], "new": truth[10:] + truth[:10]}
    both = ff.Paired(truth, models)
    for metric in ("f1_macro", "recall_macro", "specificity_micro"):
        assert "over different classes" in str(both.check(f"{metric}.change>=-1"))
        assert np.isnan(both.table(metric)["change"]).all()
        with pytest.raises(ff.NoIntervalError, match="labels"):
            both.compare(metric)
    changes = {own["metric"]: own["change"] for own in json.loads(both.report("json"))["changes"]}
    assert changes["f1_macro"] is None and changes["accuracy"] == pytest.approx(-0.19)
    named = value(both, "f1_macro.change>=0", labels=["a", "b"])
    assert named == pytest.approx(0.8 - (98 / 99 + 1) / 2)
    assert value(both, "f1_weighted.change>=0") == pytest.approx(named)
    assert "'z' is no class" in str(both.check("recall[z].change>=0"))


def test_an_undefined_class_of_the_baseline_helps_no_gate():
    truth, old = np.repeat([0, 1, 2], 50), np.repeat([0, 1, 0], 50)
    both = ff.Paired(truth, {"old": old, "new": np.repeat([0, 1, 2, 0, 2], [50, 10, 40, 40, 10])})
    known = (5 / 9 + 1 + 1 / 5) / 3 - (1 / 2 + 1) / 3
    assert value(both, "precision_macro.change>=0") == pytest.approx(known - 1 / 3)
    assert value(both, "precision_macro.change<=0") == pytest.approx(known)
    same = ff.Paired(truth, {"old": old, "new": old})
    assert value(same, "precision_macro.change>=0") == value(same, "precision_macro.change<=0") == 0


def test_frequencies_count_as_the_rows_that_they_stand_for():
    given = {"sample_weight": [900, 100, 3], "by": list("aab"), "weight_kind": "frequency"}
    for counts in (
        ff.Confusion([1, 0, 1], [0, 0, 1], **given),
        ff.Curve([1, 0, 1], [0, 1, 1], **given),
    ):
        verdict = counts.check("rows>=1003", each="rows>1000", min_rows=10)
        assert [gate.status for gate in verdict.gates] == ["passed", "failed", "skipped"]


def test_no_rows_of_scores_fail_a_gate():
    assert not ff.Paired([], scores={"a": [], "b": []}).check("roc_auc.change.low>=0")
