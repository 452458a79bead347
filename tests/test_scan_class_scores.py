"""`ClassScores.scan`: every source gives what the rows give in memory."""

import json

import fourfold as ff
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._sources import batch, blocks
from pyarrow import feather

ROWS = 60
RANDOM = np.random.default_rng(0)
CODES = np.sort(RANDOM.integers(0, 3, ROWS))  # So that most batches lack a class.
SCORES = RANDOM.multinomial(64, [0.3, 0.3, 0.4], ROWS) / 64
KEYS, WEIGHTS = RANDOM.choice(["a", "b"], ROWS), RANDOM.integers(1, 4, ROWS)
WORDS = np.array(["oak", "elm", "ash"])
BESIDE = {"key": KEYS, "w": WEIGHTS, "id": np.arange(ROWS)}
METRICS = ("accuracy", "f1_macro", "top_2_accuracy", "mrr")
OF_SCORES = ("log_loss", "brier_score", "calibration_error", "roc_auc_ovr_weighted")


@pytest.fixture(autouse=True)
def small_batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "BATCH_VALUES", 21)


def assert_same(found, expected):
    assert repr(found.labels) == repr(expected.labels)
    assert (found.rows, found.dropped) == (expected.rows, expected.dropped)
    assert found.confusion.matrix().tolist() == expected.confusion.matrix().tolist()
    metrics = METRICS + OF_SCORES * bool(expected._counts.shape()[0])
    assert [found.score(own, zero_division=0) for own in metrics] == pytest.approx(
        [expected.score(own, zero_division=0) for own in metrics]
    )
    assert (
        [own.rows for own in found.groups.values()]
        == [own.rows for own in expected.groups.values()]
        if expected.by
        else not found.by
    )
    assert (found + expected).rows == 2 * expected.rows


WRITERS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=10),
    "arrow": lambda table, path: feather.write_feather(table, path, chunksize=10),
    "csv": lambda table, path: table.to_pandas().to_csv(path, index=False),
    "tsv": lambda table, path: table.to_pandas().to_csv(path, index=False, sep="\t"),
    "xlsx": lambda table, path: table.to_pandas().to_excel(path, index=False),
    "jsonl": lambda table, path: path.write_text("\n".join(map(json.dumps, table.to_pylist()))),
    "json": lambda table, path: path.write_text(json.dumps(table.to_pylist(), indent=1)),
}
FRAMES = {
    "pyarrow": lambda table: table,
    "stream": lambda table: table.to_reader(7),
    "pandas": lambda table: table.to_pandas(),
    "polars": lambda table: pl.from_arrow(table),
    "lazy": lambda table: pl.from_arrow(table).lazy(),
}
WITH_LISTS = ["parquet", "arrow", "jsonl", "json", *FRAMES]


@pytest.fixture
def stored(tmp_path):
    def store(kind, columns, parts=3):
        table = pa.table(columns)
        if kind in FRAMES:
            return FRAMES[kind](table)
        (folder := tmp_path / f"{kind}-{len(list(tmp_path.iterdir()))}").mkdir()
        size = -(-len(table) // parts)
        for part in range(parts):
            WRITERS[kind](table.slice(part * size, size), folder / f"part-{part}.{kind}")
        return folder

    return store


def named(names):
    return dict(zip(names, SCORES.T, strict=True))


@pytest.mark.parametrize("kind", [*WRITERS, *FRAMES])
@pytest.mark.parametrize("scores", ["p_*", ["p_ash", "p_oak", "p_elm"]])
def test_a_column_for_each_class(kind, scores, stored):
    columns = {"p_true": WORDS[CODES], **named("p_" + WORDS), **BESIDE}
    order = [0, 1, 2] if scores == "p_*" else [2, 0, 1]
    frame = pd.DataFrame(SCORES[:, order], columns=WORDS[order])
    found = ff.ClassScores.scan(
        stored(kind, columns), true="p_true", scores=scores, by="key", weight="w"
    )
    assert_same(found, ff.ClassScores(WORDS[CODES], frame, by={"key": KEYS}, sample_weight=WEIGHTS))


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("labels", "names", "options"),
    [
        ([1, 2, 10], ["p_1", "p_2", "p_10"], {}),
        ([1, 2, 10], ["p_01", "p_02", "p_10"], {}),
        (["01", "02", "10"], ["p_01", "p_02", "p_10"], {}),
        (["1", "2", "other"], ["p_1", "p_2", "p_other"], {}),
        (["c1", "c2", "c3"], ["c1", "c2", "c3"], {}),
        ([0, 1, 2], ["low", "mid", "high"], {}),
        ([7, 5, 6], ["low", "mid", "high"], {"classes": [7, 5, 6]}),
        ([*"xyz"], ["low", "mid", "high"], {"classes": [*"xyz"], "pos_label": "y"}),
        (["void", "oak", "elm"], ["p_ash", "p_oak", "p_elm"], {"ignore": "void"}),
        ([255, 1, 2], ["p0", "p1", "p2"], {"ignore": 255}),
        ([0, 1, 2], ["p0", "p1", "p2"], {"ignore": 0}),
        ([None, "oak", "elm"], ["p_ash", "p_oak", "p_elm"], {"missing": "drop"}),
        ([None, 1, 2], ["p0", "p1", "p2"], {"missing": "drop", "score_digits": 1}),
    ],
)
def test_the_classes_of_columns_do_not_follow_the_batches(kind, labels, names, options, stored):
    truth = [labels[code] for code in CODES]
    source = stored(kind, {"t": truth, **named(names)}, parts=6)
    found = ff.ClassScores.scan(source, true="t", scores=names, **options)
    assert_same(found, ff.ClassScores(truth, pd.DataFrame(named(names)), **options))


def written(tmp_path, *texts, ending="csv"):
    for part, text in enumerate(texts):
        (tmp_path / f"{part}.{ending}").write_text(text)
    return f"?.{ending}"


def test_spellings_of_labels(tmp_path):
    files = written(tmp_path, "t,p_0,p_1\n1.0,0.25,0.75\nskip,1,0\n", "p_1,t,p_0\n1,1,0\n1,0,0\n")
    found = ff.ClassScores.scan(files, true="t", scores="p_*", ignore="skip")
    assert (found.labels, found.confusion.matrix().tolist()) == ([0, 1], [[0, 1], [0, 2]])

    files = written(tmp_path, "t,Oak,Elm\nOAK,0.75,0.25\n", "t,Oak,Elm\nelm,0.75,0.25\n")
    found = ff.ClassScores.scan(files, true="t", scores="*", case="fold")
    assert (found.labels, found.score("accuracy")) == (["elm", "oak"], 0.5)
    with pytest.raises(ValueError, match=r"0\.csv: .*'OAK' at row 2"):
        ff.ClassScores.scan(files, true="t", scores="*")

    files = written(tmp_path, "t,p_true,p_false\nTRUE,1,0\n", "t,p_true,p_false\nfalse,1,0\n")
    assert repr(ff.ClassScores.scan(files, true="t", scores="p_*").labels) == "[False, True]"

    files = written(tmp_path, "t,p_01,p_02\n01,1,0\n", "t,p_01,p_02\n2,1,0\n")
    with pytest.raises(ValueError, match="Spell them one way"):
        ff.ClassScores.scan(files, true="t", scores="p_*")


@pytest.mark.parametrize("scores", ["*", [2, 3]])
def test_numbered_columns_go_by_position(scores, tmp_path):
    files = written(tmp_path, "0,0.75,0.25\n1,0.75,0.25\n")
    found = ff.ClassScores.scan(files, true=1, scores=scores, header=False)
    assert (found.labels, found.score("accuracy")) == ([0, 1], 0.5)


@pytest.mark.parametrize("kind", ["parquet", "arrow", "csv", "jsonl", "xlsx"])
@pytest.mark.parametrize("is_first", [False, True])
def test_a_glob_has_to_match_alike_in_every_file(kind, is_first, stored):
    fewer = {"t": [0], "p0": [0.5], "p1": [0.5]}
    folders = [stored(kind, own, parts=1) for own in (fewer, fewer | {"p2": [0.0]})]
    with pytest.raises(ValueError, match="'p2'"):
        ff.ClassScores.scan(folders[:: -1 if is_first else 1], true="t", scores="p*")


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "pandas", "lazy"])
def test_a_glob_within_a_struct(kind, stored):
    probs = pa.StructArray.from_arrays(list(SCORES.T), WORDS)
    found = ff.ClassScores.scan(
        stored(kind, {"t": WORDS[CODES], "p": probs}), true="t", scores="p.*"
    )
    assert_same(found, ff.ClassScores(WORDS[CODES], pd.DataFrame(named(WORDS))))


@pytest.mark.parametrize("kind", WITH_LISTS)
def test_a_column_of_lists(kind, stored):
    rows = [None] * 20 + SCORES[20:].tolist()
    source = stored(kind, {"t": WORDS[CODES], "p": rows, **BESIDE})
    options = {"classes": WORDS, "missing": "drop"}
    found = ff.ClassScores.scan(source, true="t", scores="p", **options)
    assert found.dropped == 20
    assert_same(found, ff.ClassScores(WORDS[CODES], pa.array(rows), **options))


def vectors(scores):
    """As Spark stores them. Every other one is sparse."""
    kind = pa.struct(
        {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32())}
        | {"values": pa.list_(pa.float64())}
    )
    dense = [{"type": 1, "values": row} for row in scores.tolist()]
    sparse = {"type": 0, "size": 3, "indices": [0, 1, 2]}
    return pa.array([row | sparse if at % 2 else row for at, row in enumerate(dense)], kind)


LISTS = {
    "fixed": lambda scores: pa.FixedSizeListArray.from_arrays(scores.ravel(), 3),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray,
    "vector": vectors,
}


@pytest.mark.parametrize("kind", ["parquet", "arrow", "pyarrow"])
@pytest.mark.parametrize("lists", LISTS)
@pytest.mark.parametrize("pairing", [None, "by line", "by id"])
def test_kinds_of_lists(kind, lists, pairing, stored):
    source = stored(kind, {"t": CODES, "p": LISTS[lists](SCORES), **BESIDE})
    order = slice(None, None, -1 if pairing == "by id" else 1)
    truth = stored("csv", {"t": CODES[order], "id": BESIDE["id"][order]}, parts=1)
    paired = {"truth": truth, "on": "id" if pairing == "by id" else None} if pairing else {}
    found = ff.ClassScores.scan(source, true="t", scores="p", logits=True, **paired)
    assert_same(found, ff.ClassScores(CODES, SCORES, logits=True))


@pytest.mark.parametrize("kind", ["csv", "tsv", "parquet", "jsonl", "pandas"])
@pytest.mark.parametrize("on", [None, "id"])
def test_a_glob_beside_a_truth(kind, on, stored):
    source = stored(kind, named(WORDS) | {"key": KEYS} | ({"id": BESIDE["id"]} if on else {}))
    truth = stored("parquet", {"t": WORDS[CODES], **BESIDE}, parts=3)
    found = ff.ClassScores.scan(source, true="t", scores="*", truth=truth, on=on, by="key")
    assert_same(found, ff.ClassScores(WORDS[CODES], pd.DataFrame(named(WORDS)), by={"key": KEYS}))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", ">f8"])
def test_numpy_files(order, dtype, stored, monkeypatch):
    monkeypatch.setattr("fourfold._sources.numpy_files._BATCH_BYTES", 100)
    scores = np.array(SCORES, dtype, order=order)
    expected = ff.ClassScores(CODES, scores)
    np.savez_compressed("both.npz", t=CODES, p=scores)
    assert_same(ff.ClassScores.scan("both.npz", true="t", scores="p"), expected)
    np.save("p.npy", scores)
    np.save("t.npy", CODES)
    np.savetxt("p.txt", scores)
    for source, reading in (("p.npy", {}), ("p.txt", {"separator": " "})):
        paired = {"truth": "t.npy", "header": False, **reading}
        assert_same(ff.ClassScores.scan(source, true=1, scores="*", **paired), expected)
    truth = stored("csv", {"t": CODES, "key": KEYS}, parts=1)
    found = ff.ClassScores.scan("p.npy", true="t", scores="*", truth=truth, by="key")
    assert_same(found, ff.ClassScores(CODES, scores, by={"key": KEYS}))


@pytest.mark.parametrize("kind", ["parquet", "npy"])
@pytest.mark.parametrize("is_paired", [False, True])
def test_batches_follow_the_number_of_scores(kind, is_paired, monkeypatch):
    monkeypatch.setattr("fourfold._sources.numpy_files._BATCH_BYTES", 21 * 8)
    pq.write_table(pa.table({"t": CODES, "p": SCORES.tolist()}), "p.parquet")
    np.save("p.npy", SCORES)
    sizes, update = [], ff.ClassScores.update

    def watched(self, y_true, **rest):
        sizes.append(len(y_true))
        update(self, y_true, **rest)

    monkeypatch.setattr(ff.ClassScores, "update", watched)
    truth = pa.table({"t": CODES}) if is_paired or kind == "npy" else None
    ff.ClassScores.scan(f"p.{kind}", true="t", scores="p" if kind != "npy" else "*", truth=truth)
    assert (max(sizes), sum(sizes)) == (7, ROWS)


RANKED = np.argsort(-SCORES, axis=1)


@pytest.mark.parametrize("kind", [*WRITERS, *FRAMES])
@pytest.mark.parametrize("labels", [WORDS, np.array([5, 10, 2])])
def test_ranked_columns(kind, labels, stored):
    source = stored(
        kind, {"t": labels[CODES], "b": labels[RANKED[:, 1]], "a": labels[RANKED[:, 0]]}
    )
    found = ff.ClassScores.scan(source, true="t", ranked=["a", "b"])
    assert_same(found, ff.ClassScores(labels[CODES], ranked=labels[RANKED[:, :2]]))


@pytest.mark.parametrize("kind", WITH_LISTS)
@pytest.mark.parametrize("labels", [WORDS, np.array([5, 10, 2])])
@pytest.mark.parametrize("is_paired", [False, True])
def test_ranked_lists(kind, labels, is_paired, stored):
    rows = [None] * 20 + [labels[row[: at % 4]].tolist() for at, row in enumerate(RANKED[20:])]
    source = stored(kind, {"t": labels[CODES], "top": rows})
    truth = stored("csv", {"t": labels[CODES]}, parts=1) if is_paired else None
    found = ff.ClassScores.scan(source, true="t", ranked="top", truth=truth, missing="wrong")
    assert_same(found, ff.ClassScores(labels[CODES], ranked=rows, missing="wrong"))


def test_a_blank_line_keeps_its_place_among_lists(tmp_path):
    files = written(tmp_path, '{"top":[1]}\n\n{"top":[1,2]}\n\n', ending="jsonl")
    truth = pa.table({"t": [1, 1, 2]})
    found = ff.ClassScores.scan(files, true="t", ranked="top", truth=truth, missing="wrong")
    assert found.score("mrr") == 0.5


def test_spellings_of_ranked_labels(tmp_path):
    files = written(tmp_path, "t,a,b\n1,2,1.0\n2.0,2,\n9.0,1,2\n", "t,a,b\n1,what,1\n")
    options = {"true": "t", "ranked": ["a", "b"], "ignore": 9}
    found = ff.ClassScores.scan("0.csv", **options)
    assert (found.labels, found.score("mrr")) == ([1, 2], 0.75)
    found = ff.ClassScores.scan(files, **options, classes=[1, 2], unknown="wrong")
    assert [found.score(own) for own in ("top_2_accuracy", "answer_rate")] == [1, 2 / 3]
    with pytest.raises(ValueError, match="look alike"):
        ff.ClassScores.scan(files, **options)


def test_ranked_labels_are_folded_in_lists_too(stored):
    for kind in ("parquet", "jsonl"):
        source = stored(kind, {"t": ["Oak", "elm"], "top": [["ELM", "oak"], ["Elm"]]}, parts=1)
        assert ff.ClassScores.scan(source, true="t", ranked="top", case="fold").score("mrr") == 0.75


@pytest.mark.parametrize("kind", ["parquet", "pandas", "polars"])
def test_multilabel(kind, stored):
    indicators = (SCORES > 0.3) & (np.arange(ROWS) >= 20)[:, None]
    tags = pa.array([WORDS[row].tolist() for row in indicators], pa.list_(pa.string()))
    source = stored(kind, {"t": tags, **named("p_" + WORDS), "p": SCORES.tolist()})
    expected = ff.ClassScores(indicators, SCORES, multilabel=True, classes=WORDS)
    for options in ({"scores": "p_*"}, {"scores": "p", "classes": WORDS}):
        found = ff.ClassScores.scan(source, true="t", multilabel=True, **options)
        assert (found.rows, sorted(found.labels)) == (ROWS, sorted(WORDS))
        assert found.score("roc_auc_ovr") == pytest.approx(expected.score("roc_auc_ovr"))
    np.savez("tags.npz", t=indicators, p=SCORES)
    found = ff.ClassScores.scan("tags.npz", true="t", scores="p", multilabel=True, classes=WORDS)
    assert found == expected


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("t,a,b\n0,1,0\n", {}, "either scores or ranked"),
        ("t,a,b\n0,1,0\n", {"scores": []}, "names no column"),
        ("t,a,b\n0,1,0\n", {"scores": "p_*"}, r"no column that 'p_\*' matches.*'a', 'b'"),
        ("t,a,b\n0,1,0\n", {"scores": "a"}, "a column for each class"),
        ("t,a,b\n0,1,0\n", {"ranked": "a"}, "a column for each place"),
        ("t,a,b\n0,1,0\n", {"scores": ["a", "A"]}, "named twice"),
        ("t,a,b\n0,1,0\n", {"ranked": ["t", "a"]}, "compared with itself"),
        ("t,a,b\n0,1,0\n", {"ranked": ["a"], "logits": True}, "are for scores"),
        ("t,a,b\n0,1,0\n", {"scores": "*", "multilabel": True}, "text file"),
        ("t,a,b\n0,1,0\n1,3,4\n", {"scores": "*"}, r"0\.csv: .*'a', 'b' .* row 3.*logits=True"),
        ("t,a,b\n0,1,0\n1,,1\n", {"scores": "*"}, r"missing .* row 3"),
        ("t,a,b\na,1,0\nNA,0,1\n", {"scores": "*"}, r"'NA' at row 3.*null"),
        ('{"t":0,"p":[1,0]}\n\n{"t":0,"p":[1]}', {"scores": "p"}, "1 values at row 3"),
        ('{"t":0,"p":[1,0]}\n{"t":0,"p":1}', {"scores": "p"}, "'p' has '1' at row 2.* no list"),
        ('{"t":0,"p":[1,"x"]}', {"scores": "p"}, "'x' at row 1, which is not a number"),
        ('{"t":0,"p":[[1]]}', {"ranked": "p"}, "row 1, which is no list of plain values"),
        ('{"t":0,"p":[1,0],"p":[0,1]}', {"scores": "p"}, "row 1 has several fields"),
    ],
)
def test_refusals(text, options, words, tmp_path):
    files = written(tmp_path, text, ending="jsonl" if text[0] == "{" else "csv")
    with pytest.raises(ValueError, match=words):
        ff.ClassScores.scan(files, true="t", **options)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_an_id_is_no_logit(kind, stored):
    source = stored(kind, {"t": WORDS[CODES], **named(WORDS), "id": BESIDE["id"]})
    with pytest.raises(ValueError, match="'id' of scores seems to hold no class's scores"):
        ff.ClassScores.scan(source, true="t", scores="*", logits=True)
    assert ff.ClassScores.scan(source, true="t", scores="*", by="id", logits=True).rows == ROWS


def test_a_field_that_a_glob_matches_may_not_start_late(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    monkeypatch.setattr(blocks, "START_BYTES", 64)
    text = '{"t":0,"p0":1,"p1":0}\n' * 20 + '{"t":0,"p0":1,"p1":0,"p2":5}\n'
    with pytest.raises(ValueError, match="Only some have 'p2'"):
        ff.ClassScores.scan(written(tmp_path, text, ending="jsonl"), true="t", scores="p*")


@pytest.mark.parametrize("kind", ["parquet", "pandas", "polars"])
def test_a_plain_column_is_no_column_of_lists(kind, stored):
    with pytest.raises(ValueError, match=r"column 'p' has the type double, and no lists"):
        ff.ClassScores.scan(stored(kind, {"t": CODES, "p": SCORES[:, 0]}), true="t", scores="p")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("labels", "options"),
    [([255, 0, 1], {"ignore": 255}), (WORDS, {"ignore": "oak", "pos_label": "elm"})],
)
def test_a_curve_leaves_out_the_ignored_rows(kind, labels, options, stored):
    truth = np.array(labels)[CODES]
    source = stored(kind, {"t": truth, "s": SCORES[:, 0]})
    found = ff.Curve.scan(source, true="t", score="s", **options)
    assert found == ff.Curve(truth, SCORES[:, 0], **options)


def test_a_curve_ignores_a_word_among_numbers(tmp_path):
    files = written(tmp_path, "t,s\n1,0.9\nskip,\n0,0.2\n")
    found = ff.Curve.scan(files, true="t", score="s", ignore="skip")
    assert (found.rows, found.labels, found.score("roc_auc")) == (2, [0, 1], 1)


def test_a_glob_of_logits_may_not_take_in_a_column_that_is_no_label(tmp_path):
    source = written(tmp_path, "t,l_oak,l_elm,l_max\noak,1.5,0.5,1.5\nelm,0.5,2.5,2.5\n")
    with pytest.raises(ValueError, match="'max', which no row has"):
        ff.ClassScores.scan(source, true="t", scores="l_*", logits=True)
    listed = ff.ClassScores.scan(source, true="t", scores=["l_oak", "l_elm"], logits=True)
    assert listed.score("accuracy") == 1
