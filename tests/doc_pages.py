"""Runs the examples on a page of the manual, in order, in a folder that holds examples/.

- The Python blocks of a page share their names. One that opens with a comment such as
  `# train.py` is saved as that file instead, for a later command to run.
- In shell and YAML blocks, and in inline code, a line runs if it calls `fourfold` with a source or
  names such a file. It has to succeed, unless it ends with a comment such as `# Exits with 1.`
- Files that a command reads and the page has not written are made up, by doc_files.py.
- A `text` block right under a block, or under one more paragraph that ends with a colon, is what
  that block prints. Spacing is free, and `...` stands for anything.
- From the first block that uses a heavy library or S3, a page is left to cluster/test_manual.py.
"""

import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from doc_files import MadeUpFiles
from fourfold._cli import main
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PYTHON, SHELL = {"python", "py"}, {"sh", "bash", "shell", "yaml"}
NO_CODE = {"text", "json", "csv", "toml", "rust"}
SYSTEMS = re.compile(
    r"s3://|^\s*(from|import) (dask|distributed|duckdb|lightning|pyspark|torch|transformers)\b",
    re.MULTILINE,
)
URL = re.compile(r"\b(\w+)://([^\s'\"?]*)(?:\?[^\s'\"]*)?")
CALL = re.compile(r"(?:^|[|;&(]\s*|\b(?:if|run|python3? -m) )fourfold (?=[a-z-])")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@dataclass
class Block:
    line: int
    language: str
    code: str
    shown: str | None = None

    @property
    def needs_systems(self):
        return bool(SYSTEMS.search(self.code))


def blocks_of(page):
    blocks, last = [], None
    for token in MarkdownIt("js-default").parse(page.read_text(encoding="utf-8")):
        if token.type == "inline":
            spans = (own.content for own in token.children if own.type == "code_inline")
            calls = (span for span in spans if re.match(r"fourfold [a-z]+ [^A-Z.]\S* --", span))
            blocks += (Block(token.map[0], "sh", call) for call in calls)
            last = last if token.content.endswith(":") else None
        elif token.type in ("fence", "code_block"):
            language, line = token.info.strip(), token.map[0] + 1
            known = sorted(PYTHON | SHELL | NO_CODE)
            assert language in known, f"{page}:{line}: mark the block as one of {known}"
            if language == "text" and last:
                last.shown = token.content
            last = None if language in NO_CODE else Block(line, language, token.content)
            blocks += [last] if last else []
    return blocks


def needs_systems(page):
    return any(block.needs_systems for block in blocks_of(page))


class Reader:
    """Follows a page in the current folder."""

    def __init__(self, page, store):
        self.page, self.store, self.files = page, store, MadeUpFiles(store)
        self.folder, self.names = Path.cwd(), {"__name__": "__main__"}
        self.scripts, self.scripts_run = set(), set()
        self.printed = ""
        """By the latest block."""

    def follow(self, block):
        place, code = f"{self.page}:{block.line}", block.code
        if block.language in SHELL:
            self.printed = "".join(self._run(line, place) for line in self._commands(code))
        elif script := re.match(r"# (\w+\.py)\n", code):
            Path(script[1]).write_text(self._on_loopback(code), encoding="utf-8")
            self.scripts.add(script[1])
        else:
            program = compile("\n" * block.line + self._on_loopback(code), self.page, "exec")
            with redirect_stdout(io.StringIO()) as out:
                exec(program, self.names)
            self.printed = out.getvalue()
        if block.shown is not None:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            is_shown = doctest.OutputChecker().check_output(block.shown, self.printed, flags)
            assert is_shown, f"{place} prints something else:\n{self.printed}"

    def _on_loopback(self, code):
        def moved(url):
            assert url[1] == "s3", f"{self.page}: the tests have no server for {url[0]}"
            return self.store.url(url[2])

        return URL.sub(moved, code)

    def _commands(self, code):
        for line in code.replace("\\\n", " ").splitlines():
            line = re.sub(r"^\s*(\$ |(- )?run: )?", "", line)
            scripts = self.scripts & set(line.split())
            self.scripts_run |= scripts
            if not line.startswith("#") and (scripts or CALL.search(line)):
                yield line

    def _run(self, line, place):
        stated = re.search(r"# .*exits with (\d)", line, re.IGNORECASE)
        allowed = {int(stated[1]) if stated else 0}
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = [self._on_loopback(word) for word in lexer]
        if CALL.search(line) and self.files.provide(words[words.index("fourfold") + 1 :]):
            allowed = {0, 1}  # Gates say nothing about rows that are made up.
        if words[0] == "fourfold" and not any(re.match(r"[|&;<>$]", word) for word in words):
            terminal = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
            with redirect_stdout(terminal), redirect_stderr(terminal):
                status = main(words[1:])
            printed = everything = terminal.buffer.getvalue().decode()
        else:
            if os.name != "posix":
                pytest.skip("needs a POSIX shell")
            assert not URL.search(line), f"{place}: only a plain command can be sent to the store"
            shell = ["bash", "-o", "pipefail", "-c", line]
            done = subprocess.run(
                shell, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
            )
            status, printed, everything = done.returncode, done.stdout, done.stdout + done.stderr
        assert status in allowed, f"{place}: {line}\nexits with {status}:\n{everything}"
        return printed


@contextmanager
def following(page, folder, *, store=None, systems=False):
    """The reader after the page or, without `systems`, before the first block that needs them."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    settings = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "MPLBACKEND": "Agg",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, value in settings.items():
            patch.setenv(name, value)
        reader = Reader(page, store)
        try:
            for block in blocks_of(page):
                if block.needs_systems and not systems:
                    break
                reader.follow(block)
            else:
                assert reader.scripts == reader.scripts_run, f"{page}: no command runs a script"
            yield reader
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")
