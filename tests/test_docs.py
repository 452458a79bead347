"""The manual's examples run, and its tables are complete."""

import re
from pathlib import Path

import fourfold as ff
import pytest
from checks import run_python
from fourfold import _core

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = {page: page.read_text(encoding="utf-8") for page in PAGES}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(TEXT[p])], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/digits.csv").write_bytes((ROOT / "examples/digits.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.setenv("PYTHONUTF8", "1")
    program = "\n".join([*EXAMPLE.findall(TEXT[page]), "print('finished')"])
    assert run_python(program).endswith("finished")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", TEXT[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_metric_and_function_is_described():
    names = {re.sub("_(micro|macro|weighted|samples)$", "", name) for name in _core.metric_names()}
    names |= {name for name in ff.__all__ if name.islower()}
    described = set(re.findall(r"`(\w+)", TEXT[ROOT / "docs/metrics.md"])) | {"confusion_matrix"}
    assert names - described == set()


def test_the_example_prints_the_known_figures():
    path = ROOT / "examples/digits.py"
    lines = run_python(f"import runpy; runpy.run_path({str(path)!r})").splitlines()
    assert lines[:3] == ["[[399, 3], [7, 41]]", "precision 0.9318", "recall    0.8542"]
