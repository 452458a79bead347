"""The recipes give the right figures. Those on heavy libraries are in cluster/test_manual.py."""

import re
import subprocess
import sys

from checks import assert_close
from doc_pages import ROOT, following
from sklearn.model_selection import cross_validate

RECIPES = ROOT / "docs/recipes"


def test_cross_validate_gives_scikit_learn_s_scores(tmp_path):
    with following(RECIPES / "scikit-learn.md", tmp_path) as reader:
        names = reader.names
    scoring = ["f1_macro", "roc_auc_ovr", "neg_log_loss"]
    theirs = cross_validate(names["GaussianNB"](), names["X"], names["y"], scoring=scoring)
    assert_close(names["one"]["test_score"], theirs["test_f1_macro"])
    assert_close(names["several"]["test_f1_macro"], theirs["test_f1_macro"])
    assert_close(names["several"]["test_roc_auc_ovr"], theirs["test_roc_auc_ovr"])
    assert_close(names["several"]["test_log_loss"], -theirs["test_neg_log_loss"])


def test_the_gates_write_their_reports_and_fail_a_worse_model(tmp_path):
    with following(RECIPES / "ci-gate.md", tmp_path) as reader:
        assert "1 passed" in reader.printed
    assert f"{41 / 48:.4f}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{82 / 92:.4f}" in (tmp_path / "summary.md").read_text(encoding="utf-8")

    (tmp_path / "examples/digits.csv").write_text(
        "label,prediction\n" + "0,0\n" * 98 + "1,1\n1,0\n"
    )
    command = [sys.executable, "-m", "pytest", "test_model.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    said = re.search("^E +AssertionError.*", done.stdout, re.MULTILINE)[0]
    assert done.returncode == 1
    assert "f1" in said and "0.666" in said and "accuracy" not in said
