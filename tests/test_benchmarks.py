"""Checks on benchmarks/. Each quick stress run has its own process, so that an abort shows."""

import sys
from pathlib import Path

import pytest
from checks import run_python

ROOT = Path(__file__).parents[1]
PORTABLE = ["many_rows", "many_labels", "long_labels", "changing_arrays"]
LINUX_ONLY = ["many_calls", "forks", "capped_memory"]


@pytest.mark.parametrize("run", PORTABLE + LINUX_ONLY)
def test_quick_stress_run(run):
    if run in LINUX_ONLY and sys.platform != "linux":
        pytest.skip("It needs fork or /proc.")
    printed = run_python(f"""
        import sys
        sys.path.insert(0, {str(ROOT)!r})
        from benchmarks.stress import run
        run({run!r}, is_quick=True)
        print("passed")
    """)
    assert printed == "passed"


def test_the_sweep_has_a_case_for_every_public_call(monkeypatch):
    pytest.importorskip("polars")
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.sweep.subjects import untimed

    assert untimed() == []


@pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")
@pytest.mark.parametrize(
    ("family", "words"),
    [
        ("labels", "5%, F1 0.97; 100 rows"),
        ("scores", "5% positives, AUC 0.97; 100 rows"),
        ("scores", "50% positives, AUC 0.9; 200 rows"),
        ("strays", "5% positives, AUC 0.995, with strays; 400 rows"),
        ("clusters", "5 classes, F1 0.8; 1,000 rows in 100 clusters"),
        ("weights", "F1 0.995; 3,000 rows, tilted"),
        ("weights", "AUC 0.9; 200 rows, by class"),
        ("classes", "10 classes, F1 0.6; 200 rows"),
        ("multilabel", "nested labels, 5 apart; 200 rows"),
    ],
)
def test_intervals_cover_and_tests_seldom_raise_false_alarms(monkeypatch, family, words):
    """The bounds allow for the noise of so few runs."""
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.coverage import FAMILIES, coverage, false_alarms

    setting = next(own for own in FAMILIES[family] if words in str(own))
    for metric, result in coverage(setting, 400):
        assert result.answered > 0.8 and result.covered > 0.92, metric
        assert not result.width > 1.25 or family == "weights", metric
    if setting.can_be_compared:
        assert max(false_alarms(setting, 200).values()) < 0.09
