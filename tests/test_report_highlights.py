"""What a report points out: its subject, failed gates, weak spots and the best thresholds."""

import csv
import io
import json
import re
from pathlib import Path

import fourfold as ff
import numpy as np
import pytest
from fourfold._cli import main
from markdown_it import MarkdownIt

pytestmark = pytest.mark.filterwarnings("error")

FOR_PEOPLE = ("text", "markdown", "html")


def grouped(**right_and_wrong):
    rows = [
        (key, is_right)
        for key, (right, wrong) in right_and_wrong.items()
        for is_right in [True] * right + [False] * wrong
    ]
    keys, are_right = zip(*rows, strict=True)
    truth = np.arange(len(rows)) % 2
    return ff.Confusion(truth, np.where(are_right, truth, 1 - truth), by={"k": list(keys)})


SHOP = grouped(a=(90, 10), b=(30, 10), tiny=(0, 2))


def test_a_title_and_a_source_stay_text():
    options = {"title": "<i>*A*\x1b #", "source": [Path("a_<b>.csv"), *"bcde"]}
    assert SHOP.report(**options).startswith("<i>*A*\\x1b #\nSource: a_<b>.csv, b, c and 2 more\n")
    markdown = MarkdownIt().render(SHOP.report("markdown", **options))
    for html in (markdown, SHOP.report("html", **options)):
        assert "<h1>&lt;i&gt;*A*\\x1b #</h1>" in html and "Source: a_&lt;b&gt;.csv" in html


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("s3://KEY:SEC/RET@bucket/day=1/p?rt*?endpoint_override=SECRET", "s3://bucket/day=1/p?rt*"),
        ("abfss://box@store.example/p?sv=1&sig=SECRET", "abfss://box@store.example/p"),
        ("https://SECRET@host.example:8080/p.csv?SECRET#SECRET", "https://host.example:8080/p.csv"),
        ("jdbc:sqlserver://db.example;password=SECRET", "jdbc:sqlserver://db.example"),
        ("orders in postgresql://me:SEC@RET@db.example/a", "orders in postgresql://db.example/a"),
        ("zip://p.csv::s3://KEY:SECRET@bucket/a.zip", "zip://p.csv::s3://bucket/a.zip"),
    ],
)
def test_a_source_never_shows_credentials(source, shown):
    assert SHOP.report(source=source).startswith(f"Source: {shown}\n")


def test_the_command_knows_its_source(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text("p\n1\n0\n")
    Path("gold.csv").write_text("t\n1\n1\n")
    options = ["--truth", "gold.csv", "--true", "t", "--pred", "p", "--title", "Nightly"]
    assert main(["report", "p.csv", *options]) == 0
    assert capsys.readouterr().out.startswith("Nightly\nSource: p.csv, gold.csv\n")


@pytest.mark.parametrize("option", [{"title": 1}, {"source": b"a"}], ids=str)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} has to be"):
        SHOP.report(**option)


def test_gates_come_as_text_or_as_a_verdict():
    verdict = SHOP.check("accuracy>=0.9", "accuracy>=0.5")
    expected = SHOP.report("json", gates=verdict)
    assert [gate["status"] for gate in json.loads(expected)["gates"]] == ["failed", "passed"]
    assert SHOP.report("json", gates=["accuracy>=0.9", "accuracy>=0.5"]) == expected
    assert "Gates: 1 passed" in SHOP.report(gates="accuracy>=0.5")


def test_failed_gates_lead_and_the_others_are_out_of_the_way():
    gates = SHOP.check(each=["accuracy>=0.8"], min_rows=10)
    text, markdown, html = (SHOP.report(format, gates=gates) for format in FOR_PEOPLE)
    order = ["Gates: 1 failed, 1 skipped, 1 passed", "k=b  0.75", "Metrics", "Groups", "k=a "]
    assert sorted(order, key=text.index) == order
    for folded in (markdown, html):
        unfolded = re.sub("<details.*?</details>", "", folded, flags=re.DOTALL)
        assert "k=a" in folded and "k=tiny" in folded
        assert "k=a" not in unfolded and "k=tiny" not in unfolded and "failed" in unfolded


def test_a_gate_names_its_model_and_counts_rows_whole():
    paired = ff.Paired([0, 1], {"old": [0, 1], "new": [0, 0], "large": [0, 1]})
    text = paired.report(gates=["accuracy>=0.9", "rows>=1"])
    assert re.search(r"failed +accuracy>=0.9 +new: all rows +0.5000\n", text)
    assert re.search(r"passed +rows>=1 .* 2\n", text)


@pytest.mark.parametrize(
    ("right", "gate", "digits", "shown"),
    [
        (27_000, "accuracy>=0.9", 4, "failed 0.89997"),
        (27_001, "accuracy>0.9", 4, "passed 0.900003"),
        (26_283, "accuracy>=0.878", 2, "failed 0.876"),
        (26_283, "accuracy>=0.9", 2, "failed 0.88"),
    ],
)
def test_a_value_is_not_rounded_across_its_bound(right, gate, digits, shown):
    state = ff.Confusion([1, 1], [1, 0], sample_weight=[right, 30_001 - right])
    found = re.search(r"(\w+) +\S+ +all rows +(\S+)", state.report(gates=gate, digits=digits))
    assert " ".join(found.groups()) == shown


@pytest.mark.parametrize("scheme", ["https", "s3", "postgresql"])
def test_a_password_with_a_question_mark_stays_out(scheme):
    text = ff.Confusion([0], [0]).report(source=f"{scheme}://me:hunter?x=2@host/rows")
    assert text.startswith(f"Source: {scheme}://…\n")


def test_the_weakest_group_is_no_tiny_one_and_is_named_beyond_the_limit():
    line = r"Weakest group of 30 rows or more: k=b, with accuracy 0.7500 \(.*\) on 40 rows"
    assert re.search(line, SHOP.report()) and "\n! b " in SHOP.report()
    assert re.search(line, SHOP.report(limit=1))
    assert "\n!" not in SHOP.report(limit=1).partition("\nGroups")[2]
    assert "| b **(weakest)** |" in SHOP.report("markdown")
    assert "Weakest group: k=y," in grouped(x=(2, 1), y=(1, 2)).report()


def test_weakest_follows_the_metric_and_its_direction():
    state = grouped(a=(90, 10), b=(30, 10))
    assert "Weakest group: k=b, with fpr 0.2500" in state.report(metrics=["fpr"])
    state = ff.Confusion(list("aaabbc"), list("aabbbd"))
    assert "Weakest class: c, with f1 0.0000 on 1 row\n" in state.report()
    assert "Weakest class: b, with precision 0.6667" in state.report(sort="precision")


def test_among_equals_none_is_the_weakest():
    assert "eakest" not in grouped(a=(4, 0), b=(2, 0)).report()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("score_digits", [None, 6])
def test_thresholds_are_the_best_and_hold_as_they_are_shown(dtype, score_digits):
    random = np.random.default_rng(0)
    truth = random.random(20_000) < 0.3
    scores = (random.normal(size=len(truth)) + 2 * truth) * (10**7 if dtype is np.int64 else 1)
    curve = ff.Curve(truth, scores.astype(dtype), score_digits=score_digits)
    bests = [
        *(curve.best("f1"), curve.best("balanced_accuracy")),
        *(curve.best("recall", min_precision=0.9), curve.best("precision", min_recall=0.9)),
        curve.best("recall", max_fpr=0.01),
    ]
    rows = curve.report().split("Best thresholds\n")[1].splitlines()[1:6]
    records = json.loads(curve.report("json"))["thresholds"]
    for best, row, record in zip(bests, rows, records, strict=True):
        shown = re.split("  +", row)[2]
        assert len(shown) < 12 and curve.at(float(shown)) == best.confusion
        assert record["threshold"] == best.threshold
        assert record["precision"] == best.confusion.score("precision")
    lines = list(csv.DictReader(io.StringIO(curve.report("csv"))))
    found = [(own["note"], float(own["value"])) for own in lines if own["metric"] == "threshold"]
    assert found[2] == ("recall, min_precision=0.9", bests[2].threshold)


def test_a_goal_out_of_reach_has_no_threshold():
    curve = ff.Curve([1, 0, 1, 0, 0], [0.2, 0.9, 0.3, 0.5, 0.6])
    found = [own["threshold"] for own in json.loads(curve.report("json"))["thresholds"]]
    assert (found[0], found[2], found[4]) == (0.2, None, None)
    assert re.search("Precision of 90% or more +none +n/a", curve.report())
    assert "thresholds" not in ff.Curve([1, 1], [0.2, 0.9]).report()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, None),
        ({"cluster": np.arange(200) // 4}, "allow for clusters of related rows"),
        ({"sample_weight": [1, 2] * 100}, "allow for the weights, as those of a sample"),
        (
            {"sample_weight": [1, 2] * 100, "cluster": np.arange(200) // 4},
            "allow for clusters of related rows and for the weights",
        ),
        (
            {"sample_weight": [1, 2] * 100, "weight_kind": "frequency"},
            "take a weight for that many independent rows",
        ),
        ({"cluster": np.arange(200) % 2}, None),  # Too few for any interval.
    ],
)
def test_a_report_says_what_its_intervals_allow_for(options, words):
    random = np.random.default_rng(0)
    scores = random.random(200)
    truth = (random.random(200) < scores) * 1
    curve = ff.Curve(truth, scores, **options)
    both = ff.ClassScores(truth, np.c_[1 - scores, scores], **options)
    for state in (curve, curve.at(0.5), both):
        for format in FOR_PEOPLE:
            assert re.findall(r"The intervals (.*?)\.", state.report(format)) == [words] * bool(
                words
            )
        assert json.loads(state.report("json"))["clustered"] == ("cluster" in options)
