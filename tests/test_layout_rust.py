"""Imports in the Rust core point one way, so its folders form no cycle."""

import re
from pathlib import Path

import pytest

CORE = Path(__file__).parents[1] / "rust/core/src"
# For a folder, what it holds. Each entry uses only those before it.
LAYERS = {
    (): ["error", "runtime", "column", "labels", "counts", "metrics", "scan", "state"],
    ("scan",): ["encode", "pairs", "multilabel", "order", "losses", "class_scores", "segments"],
}


def module_of(file):
    parts = file.relative_to(CORE).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib") else parts


def expanded(tree):
    """The paths in `a::{b, c::{d, e}}`."""
    if (group := re.search(r"((?:\w+::)*)\{([^{}]*)\}", tree)) is None:
        return [path for path in tree.split(",") if path]
    inner = ",".join(group[1] + path for path in group[2].split(",") if path)
    return expanded(tree[: group.start()] + inner + tree[group.end() :])


def paths_in(source, module):
    """What a module's code names from elsewhere in the crate, as paths from the crate's root."""
    code = re.sub(r"//.*", "", source)
    # The tests at the end of a file are one module deeper.
    for depth, part in enumerate(re.split(r"\bmod tests \{", code)):
        for tree in re.findall(r"\b(?:crate|super)::(?:\w+::)*(?:\{[^;]*\}(?=;)|\w+)", part):
            for path in expanded(re.sub(r"\s+as\s+\w+|\s", "", tree)):
                names = path.split("::")
                start = module + ("tests",) * depth if names[0] == "super" else ()
                rest = (name for name in names if name not in ("crate", "super"))
                yield (*start[: len(start) - names.count("super")], *rest)


def wrong_imports(source, module):
    for path in paths_in(source, module):
        for folder, order in LAYERS.items():
            depth = len(folder)
            if module[:depth] == path[:depth] == folder and len(module) > depth:
                # The crate's root exports only errors. Another folder's could hide a cycle.
                allowed = order[: order.index(module[depth]) + 1]
                if path[depth] not in allowed and (folder or path[depth] in order):
                    yield "::".join(path)


@pytest.mark.parametrize("folder", LAYERS)
def test_every_module_has_its_place(folder):
    found = {path.stem for path in CORE.joinpath(*folder).iterdir()} - {"lib", "mod"}
    assert found <= set(LAYERS[folder])


def test_the_root_exports_only_errors():
    assert re.findall(r"\buse (\w+)", (CORE / "lib.rs").read_text()) == ["error"]


def test_imports_point_one_way():
    files = sorted(CORE.rglob("*.rs"))
    wrong = {file: list(wrong_imports(file.read_text(), module_of(file))) for file in files}
    assert files
    assert not {file: paths for file, paths in wrong.items() if paths}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("metrics::areas", "use crate::scan::rank;"),
        ("column", "let rows = crate::scan::rank(scores);"),
        ("runtime::threads", "use crate::{\n    Result,\n    column::{Column, Value},\n};"),
        ("scan::pairs::joint", "use super::super::order::Rows;"),
        ("scan::encode", "use super::Rows;"),
        ("scan::batches", "use crate::state::State;"),
    ],
)
def test_a_wrong_import_is_found(module, source):
    assert list(wrong_imports(source, tuple(module.split("::"))))
