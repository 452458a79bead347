"""Makes up the files that the manual's commands read, with the columns that their options name."""

import json
import re
import zlib
from collections import defaultdict
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import pandas as pd
from fourfold._cli import main

ROWS = 400
MODELS = ("--pred", "--baseline", "--a", "--b")
OF_SCORES = re.compile("auc|average_precision|log_loss|brier|^ks")


class MadeUpFiles:
    def __init__(self, store):
        self.store, self.made, self.saved = store, set(), set()
        self.saving = ["report", "day.csv", "--true", "label", "--pred", "prediction"]
        """The latest command that saved counts. Missing counts are saved in its way."""

    def provide(self, arguments):
        """Whether any rows of this command are made up."""
        command, *rest = takewhile(lambda word: word[0] not in "|&;<>", arguments)
        sources = list(takewhile(lambda word: not word.startswith("--"), rest))
        options = defaultdict(list)
        for name, value in pairwise([*rest, ""]):
            if name.startswith("--"):
                options[name].append(value)
        if command == "merge":
            for name in sources:
                if not Path(name).exists():
                    self._save(name)
            return bool(self.saved & set(sources))
        absent = [name for name in sources + options["--truth"] if self._is_absent(name)]
        for name in absent:
            self._write(name, sources, options)
        if absent and options["--save"]:
            self.saving = [command, *rest]
            self.saved |= set(options["--save"])
        return bool(absent)

    def _is_absent(self, name):
        return name in self.made or "://" in name or (name != "-" and not any(Path().glob(name)))

    def _save(self, name):
        command, source, *rest = self.saving
        if "--save" in rest:
            del rest[rest.index("--save") : rest.index("--save") + 2]
        arguments = [command, f"for-{Path(name).stem}-{source}", *rest, "--save", name]
        self.provide(arguments)
        assert main(arguments) in (0, 1)

    def _write(self, name, sources, options):
        truth, predictions = columns_for(options, zlib.crc32(sources[0].encode()))
        both = predictions if options["--truth"] else truth | predictions
        path = re.sub(r"^s3://|\?.*", "", name).replace("*", "part")
        file = Path(path) if Path(path).suffix else Path(path, "part.parquet")
        assert file.resolve().is_relative_to(Path.cwd()), f"{name} lies outside the page's folder"
        file.parent.mkdir(parents=True, exist_ok=True)
        write(file, pd.DataFrame(both if name in sources else truth), not options["--no-header"])
        self.made.add(name)
        if "://" in name:
            self.store.upload(file)


def classes_for(options):
    for option in ("--classes", "--scores"):
        if options[option] and "," in options[option][0]:
            return options[option][0].split(",")
    gates = " ".join(options["--require"] + options["--require-each"])
    named = [*options["--pos-label"], *re.findall(r"\[(.+?)\]", gates)]
    named += [label for labels in options["--labels"] for label in labels.split(",")]
    if not named or all(label.isdecimal() for label in named):
        return list(range(6 if options["--scores"] or options["--ranked"] else 2))
    return [*dict.fromkeys(named), "other"]


def columns_for(options, seed):
    """Those of the truth, and those of a model that is mostly right."""
    random, classes = np.random.default_rng(seed), np.array(classes_for(options))
    codes = random.integers(len(classes), size=ROWS)
    positive = classes[codes].astype(str) == (options["--pos-label"] or ["1"])[0]

    def probabilities():
        odds = np.exp(random.normal(size=(ROWS, len(classes))) + 3 * np.eye(len(classes))[codes])
        return odds / odds.sum(axis=1, keepdims=True)

    def scores():
        return 1 / (1 + np.exp(random.normal(np.where(positive, -2, 2))))

    ids = {name: np.arange(ROWS) for name in options["--on"]}
    columns = {name: scores() for name in options["--score"]} | ids
    has_scores = options["--score"] or any(map(OF_SCORES.search, options["--metric"]))
    for name in (name for option in MODELS for name in options[option]):
        is_score = has_scores and not options["--pred"]
        columns[name] = scores() if is_score else classes[probabilities().argmax(axis=1)]
    for names in options["--scores"]:
        each = [names.replace("*", str(own)) for own in classes] if "*" in names else None
        columns |= spread(each or names.split(","), probabilities())
    for names in options["--ranked"]:
        columns |= spread(names.split(","), classes[np.argsort(-probabilities())])
    binned = {bins.partition("=")[0] for bins in options["--bins"]}
    for name in options["--by"] + options["--feature"]:
        columns[name] = random.choice(range(100) if name in binned else ["north", "south"], ROWS)
    columns |= {name: random.integers(1, 4, ROWS) for name in options["--weight"]}
    columns |= {name: random.integers(100, size=ROWS) for name in options["--cluster"]}
    return dict.fromkeys(options["--true"], classes[codes]) | ids, columns


def spread(names, matrix):
    """One column of lists, or a column for each name."""
    if len(names) == 1:
        return {names[0]: matrix.tolist()}
    return dict(zip(names, matrix.T, strict=False))


def nested(row):
    record = {}
    for name, value in row.items():
        *parents, last = name.split(".")
        inner = record
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[last] = value
    return record


def write(path, frame, has_header):
    match path.suffixes[0]:
        case ".csv" | ".tsv" | ".txt" as kind:
            frame.to_csv(path, sep="\t" if kind == ".tsv" else ",", index=False, header=has_header)
        case ".jsonl" | ".json":
            path.write_text("\n".join(json.dumps(nested(row)) for row in frame.to_dict("records")))
        case ".npy":
            np.save(path, frame.to_numpy().squeeze())
        case ".xlsx":
            frame.to_excel(path, index=False)
        case _:
            frame.to_parquet(path)
