"""Reports on models against a baseline, and on weak segments."""

import csv
import io
import json
import math
import re
from html import unescape

import fourfold as ff
import numpy as np
import pytest
from fourfold._cli import main
from fourfold._reports import FORMATS, render
from fourfold._reports.segment_table import in_words
from markdown_it import MarkdownIt
from test_paired import holm

FOR_PEOPLE = ("text", "markdown", "html")
ROWS = 4000
RANDOM = np.random.default_rng(0)
TRUTH, SHOP, AGE = RANDOM.integers(0, 4, ROWS), RANDOM.integers(0, 5, ROWS), RANDOM.random(ROWS)


def guesses(right):
    return np.where(RANDOM.random(ROWS) < right, TRUTH, (TRUTH + RANDOM.integers(1, 4, ROWS)) % 4)


OLD, WORSE = guesses(0.8), guesses(0.7)
NEW = np.where(TRUTH == 0, guesses(0.6), np.where(TRUTH == 3, OLD, guesses(0.99)))
SPOTTY = np.where(SHOP == 4, guesses(0.6), np.where(SHOP == 1, guesses(0.97), OLD))
PAIR = ff.Paired(TRUTH, {"old": OLD, "new": NEW})
SAMPLINGS = {
    "rows": {},
    "weights": {"sample_weight": RANDOM.random(ROWS) + 0.2},
    "frequencies": {"sample_weight": RANDOM.integers(1, 4, ROWS), "weight_kind": "frequency"},
    "clusters": {"cluster": np.arange(ROWS) % 70},
    "both": {"cluster": np.arange(ROWS) % 70, "sample_weight": RANDOM.random(ROWS)},
}


def parsed(state, **options):
    return json.loads(state.report("json", **options))


def shown(state, format, **options):
    text = state.report(format, **options)
    return unescape(MarkdownIt("commonmark").render(text) if format == "markdown" else text)


def figures(record):
    return [record[name] for name in ("baseline", "value", "change", "low", "high", "p_value")]


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_figures_are_those_of_compare_and_table(sampling):
    answers = np.where(np.arange(ROWS) % 50 == 0, 9, NEW)
    options = {"by": {"shop": SHOP}, "classes": [0, 1, 2, 3], "unknown": "wrong"}
    pair = ff.Paired(TRUTH, {"old": OLD, "new": answers}, **options, **SAMPLINGS[sampling])
    report = parsed(pair, sort="key")
    assert (report["baseline"], report["model"]) == ("old", "new")
    assert len(report["changes"]) == 6
    for own in report["changes"]:
        assert figures(own) == pytest.approx(list(pair.compare(own["metric"])[:6]))
    table = pair.table()
    for own in report["group_changes"]:
        assert figures(own) == [column[own["key"][0]] for column in figures(table)]
    tests, moved = [pair.compare("recall", pos_label=own) for own in range(4)], pair.changes()
    adjusted = holm([own.p_value for own in tests])
    assert len(report["class_changes"]) == 4
    for own in report["class_changes"]:
        at = own["label"]
        assert figures(own) == pytest.approx([*tests[at][:5], adjusted[at]], rel=1e-5, abs=0)
        assert (own["fixed"], own["broken"]) == (moved["fixed"][at], moved["broken"][at])


@pytest.mark.parametrize("format", FOR_PEOPLE)
@pytest.mark.parametrize(
    ("model", "metrics", "verdict"),
    [
        (NEW, None, "b is better than a in accuracy"),
        (WORSE, None, "b is worse than a in accuracy"),
        (OLD, None, "b cannot be told apart from a in accuracy"),
        (NEW, ["hamming_loss"], "b is better than a in Hamming loss"),
        (NEW, ["accuracy", "recall"], "b is better than a in accuracy, but is worse in recall"),
    ],
)
def test_the_verdict_comes_first(format, model, metrics, verdict):
    text = shown(ff.Paired(TRUTH, {"a": OLD, "b": model}, pos_label=0), format, metrics=metrics)
    assert text.index(verdict) < text.index("b on its own") < text.index("Confusion matrix")


def test_only_what_moved_is_listed_and_losses_come_first():
    pair = ff.Paired(TRUTH, {"old": OLD, "new": SPOTTY}, by={"shop": SHOP})
    outcomes = [(own["key"], own["outcome"]) for own in parsed(pair)["group_changes"]]
    assert outcomes[:2] == [([4], "worse"), ([1], "better")]
    assert {outcome for _, outcome in outcomes[2:]} == {"unclear"}
    table = pair.report().split("Groups that moved in accuracy: 1 worse, 1 better\n")[1]
    assert [line.split()[0] for line in table.splitlines()[:4]] == ["shop", "4", "1", "The"]
    assert "Showing 1 of 2." in pair.report(limit=1)
    same = ff.Paired(TRUTH, {"old": OLD, "new": OLD}, by={"shop": SHOP})
    for format in FOR_PEOPLE:
        assert "No group moved beyond chance" in same.report(format)
        assert "No class moved beyond chance" in same.report(format)


def test_options_apply_to_the_changes():
    text = PAIR.report(names=["ant", "bee", "cat", "dog"])
    assert re.search(r"1 worse, 2 better\n  class .*\n  ant +-0\.\d{4} .* worse", text)
    report = parsed(PAIR, labels=[2, 0], metrics=["f1_macro", "accuracy"])
    assert [own["label"] for own in report["class_changes"]] == [0, 2]
    tests = PAIR.compare("f1_macro", labels=[2, 0]), PAIR.compare("accuracy")
    assert list(map(figures, report["changes"])) == [pytest.approx(own[:6]) for own in tests]
    pair = ff.Paired(TRUTH, {"old": OLD, "new": NEW}, by=SHOP)
    assert parsed(pair, sort="f1_macro")["group_changes"][0]["metric"] == "f1_macro"


def test_a_missing_test_has_its_reason():
    pair = ff.Paired(TRUTH, {"old": OLD, "new": NEW}, cluster=SHOP, by=SHOP)
    for format in FOR_PEOPLE:
        text = shown(pair, format)
        assert "new cannot be tested against old" in text
        assert "No test of 5 groups: there are fewer than 10 clusters" in text
    own = parsed(pair)["changes"][0]
    assert own["change"] == pytest.approx(np.mean(NEW == TRUTH) - np.mean(OLD == TRUTH))
    assert own["low"] is own["p_value"] is None and "10 clusters" in own["reason"]


def test_three_models_of_scores():
    truth, noise = TRUTH % 2, np.random.default_rng(1).normal(size=(3, ROWS))
    scores = {"old": truth + noise[0], "small": truth / 2 + noise[1], "big": 2 * truth + noise[2]}
    scores["big"] = 1 / (1 + np.exp(-scores["big"]))
    models, gates = ff.Paired(truth, scores=scores), ["roc_auc.change>=0"]
    report, table = parsed(models, gates=gates), models.table()
    found = [figures(own) for own in report["changes"] if own["metric"] == "roc_auc"]
    assert found == np.transpose(figures(table)).tolist()
    assert [(own["model"], own["status"]) for own in report["gates"]] == [
        ("small", "failed"),
        ("big", "passed"),
    ]
    lines = list(csv.DictReader(io.StringIO(models.report("csv", gates=gates))))
    assert [own["model"] for own in lines if own["section"] == "gates"] == ["small", "big"]
    changes = [float(own["value"]) for own in lines if own["metric"] == "roc_auc.change"]
    assert changes == table["change"].tolist()
    for text in (*(models.report(own) for own in FOR_PEOPLE), models._repr_html_()):
        assert "small is worse than old" in text and "big is better than old" in text


@pytest.mark.parametrize(
    "state",
    [
        ff.Paired(),
        ff.Segments(),
        ff.Paired([0], {"a": [0], "b": [0]}, by=["x"]),
        ff.Paired([0, 1], {"a": [2, 1], "b": [0, 1]}),
        ff.Paired([0, 1], {"a": [None, 1], "b": [0, None]}, missing="drop", by=[1, 2]),
        ff.Paired([0, 1], {"a": [0, 0], "b": [0, 1]}, sample_weight=[0, 0]),
        ff.Paired([0, 1, 1], {"a": [0, 0, 1], "b": [0, 1, 0]}, sample_weight=[1, -1, 1]),
        ff.Paired([1, 1], scores={"a": [0.1, 0.2], "b": [0.3, 0.1]}, by=[1, 2]),
        ff.Segments([0, 1], [0, 0], features={"x": [1, 2]}, baseline=[1, 1], cluster=[1, 2]),
        ff.Segments([0, 1], [0, 1], features={"x": [1, 2]}, sample_weight=[0, 0]),
        ff.Segments([0], [0], features={"x": [None]}),
    ],
    ids=repr,
)
def test_thin_counts_have_every_format(state):
    assert all(state.report(format) for format in FORMATS) and state._repr_html_()
    assert parsed(state).keys() == parsed(ff.Confusion()).keys()


def test_the_page_and_the_plot_draw_each_change():
    test = PAIR.compare("accuracy")
    page = PAIR.report("html", metrics=["accuracy"])
    reach = float(re.search(r'class="end">([^<]*)', page)[1])
    places = re.search(r'<line x1="([\d.]+)%" x2="([\d.]+)%" y1="50%".*?cx="([\d.]+)%', page)
    drawn = [(float(own) - 50) / 46 * reach for own in places.groups()]
    assert drawn == pytest.approx([test.low, test.high, test.difference], abs=reach / 500)
    from matplotlib.figure import Figure

    ax = PAIR.plot(metrics=["accuracy"], ax=Figure().add_subplot())
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == [test.low, test.high]
    ax = PAIR.plot("classes", names=["ant", "bee", "cat", "dog"], top=1, ax=Figure().add_subplot())
    assert [own.get_text() for own in ax.get_yticklabels()] == ["ant"]
    with pytest.raises(ValueError, match="no groups"):
        PAIR.plot("groups")


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ({"device": "tablet", "age": (60, math.inf)}, "device is tablet, and age is 60 or more"),
        (
            {"a": (-math.inf, 0.5), "b": (1, 3), "c": None},
            "a is under 0.5, b is from 1 to under 3, and c is (missing)",
        ),
    ],
)
def test_segments_in_words(conditions, words):
    assert in_words(conditions) == words


@pytest.mark.parametrize("baseline", [None, OLD], ids=["alone", "with a baseline"])
def test_segments_are_those_of_weakest(baseline):
    features = {"shop": SHOP, "age": AGE}
    segments = ff.Segments(TRUTH, SPOTTY, features=features, baseline=baseline, depth=1)
    report, table = parsed(segments), segments.weakest()
    [own] = report["segments"]
    assert own["conditions"] == [{"feature": "shop", "value": 4, "low": None, "high": None}]
    assert all(own[name] == table[name][0] for name in table if name != "segment")
    # Five shops, and each run of ten ranges but the whole.
    assert report["segment_search"]["tried"] == 5 + 54
    for text in (*(segments.report(own) for own in FOR_PEOPLE), segments._repr_html_()):
        assert "shop is 4" in text and "Tried 59 segments of shop and age" in text
    lines = csv.DictReader(io.StringIO(segments.report("csv")))
    listed = {it["metric"]: float(it["value"]) for it in lines if it["section"] == "segments"}
    assert (listed["rows"], listed["accuracy.rest"]) == (own["rows"], own["rest"])


def test_segments_beside_other_counts():
    pair = ff.Paired(TRUTH, {"old": OLD, "new": SPOTTY}, by={"half": AGE < 0.5})
    segments = ff.Segments(TRUTH, SPOTTY, features={"shop": SHOP}, baseline=OLD)
    both, own = json.loads(render([pair, segments], "json")), parsed(segments)
    assert both == parsed(pair) | {name: own[name] for name in ("segments", "segment_search")}
    assert "Where new lost most in accuracy" in render([pair, segments], "text")


def test_no_weak_segment_is_said_plainly():
    text = ff.Segments(TRUTH, OLD, features={"shop": SHOP}).report()
    assert "No weak segment was found in accuracy\n  Tried 5 segments of shop" in text


def test_markdown_fits_a_comment():
    names = np.array([f"{'&@' * 200}{number}" for number in range(60)])
    truth = names[np.arange(3000) % 60]
    models = {names[0]: truth, names[1]: np.roll(truth, 1), names[2]: np.roll(truth, 2)}
    pair = ff.Paired(truth, models, by={names[3]: truth})
    gates = pair.check(*(f"accuracy>=0.{at}1" for at in range(300)), each=["accuracy>=0.5"])
    few = ff.Confusion(names[:20], names[:20])
    for text in pair.report("markdown", gates=gates), few.report("markdown"):
        assert len(text) < 51_000 and "Classes" in text and "too long" not in text
    assert len(pair.report("markdown", gates=gates, limit=30)) > 65_536


def test_markdown_mentions_and_links_nothing():
    names = ["@octocat", "#12", "GH-3", "<img src=x>", "[a](http://b.c)", ":tada:", "a@b.com"]
    truth = np.array(names)[np.arange(1400) % 7]
    guess = np.where(np.arange(1400) % 7 < 2, np.roll(truth, 1), truth)
    pair = ff.Paired(truth, {"@old": truth, "<b>@new</b>": guess}, by={"#1": truth})
    segments = ff.Segments(truth, guess, baseline=truth, features={"@me": truth})
    text = render([pair, segments], "markdown", gates=pair.check(each=["accuracy>0.5"]).gates)
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert not re.search(r"@\w|#\d|GH-\d|:tada:|<(a|b|img)\b", html)
    plain = unescape(html).replace("\N{ZERO WIDTH SPACE}", "")
    assert all(name in plain for name in [*names, "<b>@new</b> is worse than @old", "@me is #12"])


def test_a_threshold_is_stated(capsys, tmp_path):
    (path := tmp_path / "p.csv").write_text("t,s\n0,0.1\n1,0.4\n")
    line = ["report", str(path), "--true", "t", "--score", "s", "--threshold", "0.35", "--format"]
    words = "Threshold: a score of 0.35 or more"
    expected = {"json": '"threshold": 0.35', "csv": "summary,threshold,0.35,"}
    for format in FORMATS:
        assert main([*line, format]) == 0
        assert expected.get(format, words) in capsys.readouterr().out
