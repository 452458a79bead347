"""Without ids, a prediction belongs to the true label on the same line."""

import tracemalloc
from pathlib import Path

import fourfold as ff
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from fourfold._sources.pairing import pairs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pairs, "BATCH_ROWS", 3)


def scan(predicted, true, **options):
    """Each side is the text of one file, or of several by their names."""
    for name, texts in ("preds", predicted), ("gold", true):
        Path(name).mkdir()
        for stem, text in texts.items() if isinstance(texts, dict) else [("all", texts)]:
            Path(name, f"{stem}.csv").write_text(text.replace(" ", "\n"))
    return ff.Confusion.scan("preds", true=1, pred=1, truth="gold", header=False, **options)


@pytest.mark.parametrize(
    ("predicted", "true"),
    [
        ("a b b a", "a b a a "),
        ("a b b a     ", "a b a a"),
        ("a b  b a ", "a b  a a "),
        ({"part-0": "a", "part-1": "b b a"}, "a b a a"),
        ("a b b a", {"09": "a b a", "10": "a"}),
        ({"pred_de": "a b b", "pred_en": "a"}, {"de.gold": "a b a", "en.gold": "a"}),
    ],
)
def test_lines_pair_up(predicted, true):
    assert scan(predicted, true) == ff.Confusion([*"abaa"], [*"abba"])


@pytest.mark.parametrize(
    ("predicted", "true", "cause"),
    [
        ("a b a", "a b a a", r"preds.all\.csv has 3 row\(s\), and gold.all\.csv has 4"),
        ("a " * 9 + " ", "a", r"has 9 row\(s\), and gold.all\.csv has 1"),
        ({"0": "a a", "1": "b"}, {"0": "a", "1": "a b"}, r"0\.csv has 2 row\(s\)"),
        ({"0": "a", "1": "b"}, {"1": "a", "2": "b"}, "not named alike"),
        ({"1": "a", "2": "b", "10": "a"}, "a b a", "no sure order"),
        ({"test": "a", "train": "b"}, "a b", "no sure order"),
    ],
)
def test_lines_that_may_not_pair_up(predicted, true, cause):
    with pytest.raises(ValueError, match=f"{cause}.* pair the rows by a column of ids"):
        scan(predicted, true, missing="drop")


def test_a_blank_line_keeps_its_place():
    with pytest.raises(ValueError, match=r"preds.all\.csv: .* missing label .* at row 2\."):
        scan("a  b a", "a b a a")


@pytest.mark.parametrize("predicted", [" b  a ", '"" b "" a'])
def test_a_blank_line_is_a_missing_prediction(predicted):
    expected = ff.Confusion([*"abaa"], [None, "b", None, "a"], missing="wrong")
    assert scan(predicted, "a b a a", missing="wrong") == expected


def test_blank_lines_in_other_places_shift_no_row():
    counts = scan("a  b a b", "a b b  b", missing="drop")
    assert (counts.rows, counts.dropped, counts.score("accuracy")) == (3, 2, 1)


def test_one_side_may_have_a_header():
    Path("preds.txt").write_text("oak\nelm\n")
    Path("gold.tsv").write_text("text\tlabel\nacorn\toak\nleaf\toak\n")
    counts = ff.Confusion.scan("preds.txt", pred=1, truth="gold.tsv", true="label", header=False)
    assert counts == ff.Confusion(["oak", "oak"], ["oak", "elm"])


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    monkeypatch.setattr(pairs, "BATCH_ROWS", 1000)
    monkeypatch.setattr("fourfold._sources.arrow_columns._GATHERED_ROWS", 1000)

    def stream(name, rows):
        batches = (pa.record_batch({name: np.arange(rows) % 2}) for _ in range(350_000 // rows))
        return pa.RecordBatchReader.from_batches(pa.schema({name: "int64"}), batches)

    def count():
        return ff.Confusion.scan(stream("p", 700), truth=stream("t", 500), true="t", pred="p")

    count()
    tracemalloc.start()
    try:
        assert count().matrix().tolist() == [[175_000, 0], [0, 175_000]]
        assert tracemalloc.get_traced_memory()[1] < 8 * 350_000 / 4
    finally:
        tracemalloc.stop()


def test_frames_with_one_index_in_two_orders_are_not_paired_by_line():
    truth = pd.DataFrame({"y": [0, 1, 1]}, index=["a", "b", "c"])
    shuffled = truth.rename(columns={"y": "p"}).iloc[[1, 2, 0]]
    with pytest.raises(ValueError, match="one index in two orders"):
        ff.Confusion.scan(shuffled, truth=truth, true="y", pred="p")
    sides = {"source": shuffled.reset_index(), "truth": truth.reset_index(), "on": "index"}
    assert ff.Confusion.scan(**sides, true="y", pred="p").score("accuracy") == 1
    by_line = ff.Confusion.scan(shuffled.reset_index(drop=True), truth=truth, true="y", pred="p")
    assert by_line.score("accuracy") == 1 / 3
