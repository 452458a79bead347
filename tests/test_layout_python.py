"""The Python modules import one way. Imports within functions, or just for types, count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fourfold as ff

PACKAGE = Path(ff.__file__).parent
# Each may use those before it.
LAYERS = [
    *("_core", "_types", "_text", "_markup", "_columns", "_errors", "_messages", "_faults"),
    *("_inputs", "_functions", "_inference", "_sources", "_reports", "_plots", "_scanning"),
    *(
        "_saved",
        "_state",
        "_confusion",
        "_curve",
        "_class_scores",
        "_model_counts",
        "_paired",
        "_compare",
    ),
    *("_segment_counts", "_segments", "_cli", "__init__", "metrics", "__main__"),
]


def path_of(dotted):
    """The file of the module that a dotted name is, or lies in."""
    while dotted:
        for ending in (".py", ".pyi", "/__init__.py"):
            if (PACKAGE / (path := "/".join(dotted) + ending)).exists():
                return path
        dotted = dotted[:-1]
    return "__init__.py"


def imported_by(path):
    folder = ["fourfold", *path.relative_to(PACKAGE).parent.parts]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            start = folder[: len(folder) + 1 - node.level] if node.level else []
            module = start + (node.module.split(".") if node.module else [])
            names = [[*module, alias.name] for alias in node.names]
        else:
            names = [own.name.split(".") for own in node.names] if type(node) is ast.Import else []
        yield from (path_of(name[1:]) for name in names if name[0] == "fourfold")


IMPORTS = {
    path.relative_to(PACKAGE).as_posix(): set(imported_by(path)) for path in PACKAGE.rglob("*.py")
}


def layer(path):
    return LAYERS.index(path.split("/")[0].split(".")[0])


def test_each_layer_uses_only_those_before_it():
    assert "_state.py" in IMPORTS["_curve.py"]
    uses = [(path, used) for path in IMPORTS for used in IMPORTS[path]]
    assert [(path, used) for path, used in uses if layer(used) > layer(path)] == []


def test_no_modules_import_each_other_in_a_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= IMPORTS.keys()
