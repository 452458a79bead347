"""Random tables from Python's csv and json modules give the same counts in blocks of any size."""

import csv
import gzip
import io
import json
import random

import fourfold as ff
import pytest
from fourfold._sources import blocks

BLOCK_SIZES = [1, 37, 64, 500, 1 << 20]
AWKWARD = [
    '"',
    '""',
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    "\r",
    "\\",
    " ",
    "é",
    "語",
    "{",
    "]",
    "word " * 9,
]
DIALECTS = [
    {},
    {"quoting": csv.QUOTE_ALL},
    {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n"},
    {"delimiter": ";", "lineterminator": "\r"},
    {"delimiter": "\t", "lineterminator": "\n"},
    {"delimiter": "\t", "quoting": csv.QUOTE_STRINGS},
    {"quoting": csv.QUOTE_STRINGS, "doublequote": False, "escapechar": "\\"},
]


def random_rows(rng):
    def text(most):
        return "".join(rng.choices(AWKWARD, k=rng.randrange(most)))

    labels = [f"a{text(4)}{number}" for number in range(rng.randint(2, 5))]
    keys = [f"k{text(3)}{number}" for number in range(rng.randint(1, 30))]
    makers = {
        "y": lambda: rng.choice(labels),
        "p": lambda: rng.choice([*labels, None]),
        "is": lambda: rng.randrange(2),
        "s": lambda: rng.choice([rng.random(), -rng.random() * 1e-9, rng.randrange(9), None]),
        "w": lambda: rng.randrange(1, 9) / 4,
        "key": lambda: rng.choice(keys),
    }
    makers |= {f"x{number}": lambda: text(5) for number in range(rng.choice([0, 1, 3, 40]))}
    names = rng.sample(list(makers), len(makers))
    rows = [{name: makers[name]() for name in names} for _ in range(rng.randint(2, 60))]
    rows[0] |= {"is": 0, "s": 0.5, "p": labels[0]}
    rows[1] |= {"is": 1, "s": 0.5}
    return rows, labels


def assert_read_back(path, rows, labels, monkeypatch, prefix="", **reading):
    column = {name: [row[name] for row in rows] for name in rows[0]}
    given = {"sample_weight": column["w"], "by": {"key": column["key"]}, "missing": "drop"}
    confusion = ff.Confusion(column["y"], column["p"], classes=labels, **given)
    curve = ff.Curve(column["is"], column["s"], **given)
    named = {"weight": "w", "by": "key", "missing": "drop", **reading}
    for size in BLOCK_SIZES:
        monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
        for threads in ("1", "3"):
            monkeypatch.setenv("FOURFOLD_NUM_THREADS", threads)
            counted = ff.Confusion.scan(path, true="y", pred=prefix + "p", classes=labels, **named)
            assert counted == confusion
            assert ff.Curve.scan(path, true="is", score=prefix + "s", **named) == curve


@pytest.mark.parametrize("seed", range(4 * len(DIALECTS)))
def test_csv(seed, tmp_path, monkeypatch):
    rng, dialect = random.Random(seed), DIALECTS[seed % len(DIALECTS)]
    rows, labels = random_rows(rng)
    writer = csv.DictWriter(text := io.StringIO(newline=""), rows[0], **dialect)
    writer.writeheader()
    monkeypatch.setattr(blocks, "START_BYTES", len(text.getvalue()) + 1)
    writer.writerows(rows)
    name, pack = rng.choice([("a.csv", bytes), ("a.csv.gz", gzip.compress)])
    (tmp_path / name).write_bytes(pack(text.getvalue().encode()))
    assert_read_back(tmp_path / name, rows, labels, monkeypatch, escape=dialect.get("escapechar"))


@pytest.mark.parametrize("seed", range(16))
def test_json(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    rows, labels = random_rows(rng)
    is_array, is_nested, omits_nulls, is_ascii = (bool(seed >> bit & 1) for bit in range(4))
    records = [
        {name: value for name, value in row.items() if value is not None or not omits_nulls}
        for row in rows
    ]
    for record in records if is_nested else ():
        record["out"] = {name: record.pop(name) for name in ("p", "s") if name in record} or None
        record["more"] = [{"p": [1, {}]}] * rng.randrange(3)
    if is_array:
        text = json.dumps(records, ensure_ascii=is_ascii, indent=rng.choice([None, 2]))
    else:
        line_end = rng.choice(["\n", "\r\n"])
        text = line_end.join(json.dumps(record, ensure_ascii=is_ascii) for record in records)
    (tmp_path / "a.json").write_bytes(text.encode())
    monkeypatch.setattr(blocks, "START_BYTES", 4)
    assert_read_back(tmp_path / "a.json", rows, labels, monkeypatch, "out." * is_nested)
