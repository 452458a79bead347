"""What --names takes: names or pairs of label and name, on the command line or in a file."""

import csv
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from .._messages import prefixed
from .._scanning.label_types import spelled_like
from .._types import Case
from .options import label_list

# The "=" of a label such as "<=50K" is no sign of a pair.
_EQUALS = re.compile(r"(?<![<>!])=")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


class GivenNames(NamedTuple):
    names: list[Any]
    labels: list[str] | None = None
    """One for each name, unless those go by their order."""
    file: Path | None = None
    may_have_header: bool = False

    def for_classes(self, classes: list[Any], case: Case | None) -> list[Any] | dict[Any, Any]:
        if self.labels is None:
            return self.names
        labels = spelled_like(self.labels, classes, case) or []
        pairs = list(zip(labels, self.names, strict=True))
        if self.may_have_header and labels and labels[0] not in classes:
            del pairs[0]
        named = dict[Any, Any]()
        for label, name in pairs:
            if named.setdefault(label, name) != name:
                raise ValueError(f"--names has the label {label!r:.60} twice.")
        return named


def read_names(text: str) -> GivenNames:
    if os.path.exists(text):
        with prefixed(f"--names {text}: "):
            return _of_file(Path(text))._replace(file=Path(text))
    if text.lstrip().startswith("{"):
        with prefixed("--names is no valid JSON: "):
            return _of_json(text)
    if "," not in text and not _EQUALS.search(text):
        raise ValueError(
            f"--names takes a file, names as cat,dog or pairs as 0=cat,1=dog. There is no file "
            f"{text!r:.200}."
        )
    items = label_list(text, "--names", "names") or []
    with prefixed("--names: "):
        return _of_items(items)


def _of_file(path: Path) -> GivenNames:
    text, suffix = path.read_text(encoding="utf-8-sig"), path.suffix.lower()
    if suffix == ".json" or text.lstrip().startswith("{"):
        return _of_json(text)
    lines = [line.strip() for line in text.strip().split("\n")]
    if not all(lines):
        raise ValueError("It has a blank line, where a name has to be.")
    if suffix not in _SEPARATORS:
        return _of_items(lines)
    try:
        rows = list(csv.reader(lines, delimiter=_SEPARATORS[suffix], skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(str(error)) from None
    if any(len(row) != 2 for row in rows):
        raise ValueError("A table of names has two columns: the label, then its name.")
    return _of_pairs(rows)._replace(may_have_header=True)


def _of_json(text: str) -> GivenNames:
    """An object is read as a tuple of pairs, so that a repeated label is seen."""
    try:
        found = json.loads(text, object_pairs_hook=tuple)
    except RecursionError:
        found = None
    if isinstance(found, tuple):
        found = dict(found).get("id2label", found)  # Where a Hugging Face config.json has them.
    if isinstance(found, tuple):
        return GivenNames([name for _, name in found], [label for label, _ in found])
    if not isinstance(found, list):
        raise ValueError("It has to hold a list of names, or an object from label to name.")
    return GivenNames(found)


def _of_items(items: list[str]) -> GivenNames:
    parts = [_EQUALS.split(item, maxsplit=1) for item in items]
    if all(len(own) == 1 for own in parts):
        return GivenNames(items)
    if bare := [own[0] for own in parts if len(own) == 1]:
        raise ValueError(
            f"Some names have a label, as in 0=cat, but {bare[0]!r:.60} has none. Give one to all, "
            'and put quotes around a pair with a comma: "0=cat, wild".'
        )
    return _of_pairs(parts)


def _of_pairs(pairs: list[list[str]]) -> GivenNames:
    return GivenNames([name.strip() for _, name in pairs], [label.strip() for label, _ in pairs])
