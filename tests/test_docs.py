"""The manual's examples run, and its tables are complete. doc_pages.py has the rules for a page."""

import dataclasses
import inspect
import re

import fourfold as ff
import pytest
import typer.main
from checks import run_python
from doc_pages import PAGES, ROOT, following, name_of
from fourfold import _core
from fourfold._cli.commands import app

TEXT = {page: page.read_text(encoding="utf-8") for page in PAGES}
REFERENCE = TEXT[ROOT / "docs/reference.md"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, tmp_path):
    with following(page, tmp_path):
        pass


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```python\nprint(1)\n```\n\nIt prints:\n\n```text\n2\n```", "prints something else"),
        ("- Nested:\n  ```py\n  assert 0, 'it ran'\n  ```", "it ran"),
        ("```sh\nfourfold report a.csv --true t \\\n --pred p --bogus\n```", "exits with 2"),
        ("Run `fourfold report examples/digits.csv --true label --pred typo`.", "exits with 2"),
        (
            "```yaml\n- run: fourfold report examples/digits.csv --true label --pred prediction "
            "--require 'f1>=0.9'\n```",
            "exits with 1",
        ),
        ("```python\n# unused.py\n```", "no command runs"),
        ("```pycon\n>>> 1\n```", "mark the block"),
    ],
)
def test_a_wrong_example_is_caught(text, complaint, tmp_path):
    (page := tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=complaint), following(page, tmp_path):
        pass


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
    return anchor in (re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def members_of(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    own = [base for base in kind.__mro__ if base.__module__.startswith("fourfold")]
    names = {field.name for field in fields}.union(*map(vars, own))
    return {name for name in names if name[0] != "_" and name.islower()}


@pytest.mark.parametrize("name", ff.__all__)
def test_the_reference_has_every_public_name(name):
    assert re.search(rf"`{name}[`(]", REFERENCE)
    if inspect.isclass(kind := getattr(ff, name)):
        # A member counts if it shares a line with its class, or stands under a heading that has it.
        parts = re.split(r"^(?=#+ )", REFERENCE, flags=re.MULTILINE) + REFERENCE.splitlines()
        about = "".join(part for part in parts if f"`{name}" in part.partition("\n")[0])
        assert members_of(kind) - set(re.findall(r"`(\w+)[`(]", about)) == set()


def test_the_reference_has_every_command():
    commands = typer.main.get_command(app).commands
    assert [name for name in commands if f"`fourfold {name}" not in REFERENCE] == []


def test_every_metric_and_function_is_described():
    names = {re.sub("_(micro|macro|weighted|samples)$", "", name) for name in _core.metric_names()}
    names |= {name for name in ff.__all__ if name.islower()}
    described = set(re.findall(r"`(\w+)", TEXT[ROOT / "docs/metrics.md"])) | {"confusion_matrix"}
    assert names - described == set()


def test_the_example_prints_the_known_figures():
    path = ROOT / "examples/digits.py"
    lines = run_python(f"import runpy; runpy.run_path({str(path)!r})").splitlines()
    assert lines[:3] == ["[[399, 3], [7, 41]]", "precision 0.9318", "recall    0.8542"]
