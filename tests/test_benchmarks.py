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
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.sweep.subjects import untimed

    assert untimed() == []
