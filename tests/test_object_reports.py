"""`report`, `repr` and the notebook table of `Confusion` and `Curve`."""

import csv
import io
import json
import math
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import fourfold as ff
import numpy as np
import pytest
from fourfold._core import display_width
from fourfold._reports import FORMATS, SORTS, Gate
from markdown_it import MarkdownIt
from state_kinds import render

pytestmark = pytest.mark.filterwarnings("error")

FOR_PEOPLE = ("text", "markdown", "html")
MARKUP = [
    "<script>x()</script>",
    "</td><b>&amp;",
    "a|b\\|c",
    "**bold** _it_ `code`",
    "[link](page) ![i](i.png)",
    "~~gone~~ $x$ :smile:",
    "ends with \\",
]

STATES = {
    "empty": lambda: ff.Confusion(),
    "empty with classes": lambda: ff.Confusion(classes=["a", "b"], pos_label="a"),
    "empty multilabel": lambda: ff.Confusion(multilabel=True),
    "all dropped": lambda: ff.Confusion([None], [1], by={"k": ["a"]}, missing="drop"),
    "one class": lambda: ff.Confusion([0, 0], [0, 0]),
    "never predicted": lambda: ff.Confusion([0, 1, 1], [0, 0, 0], by={"k": [1, 1, None]}),
    "absent positive": lambda: ff.Confusion(["a", "b"], ["a", "a"], pos_label="c"),
    "named like figures": lambda: ff.Confusion(
        ["accuracy", "rows", "f1"], ["rows"] * 3, by={"rows": [1, 2, 2], "accuracy": ["a"] * 3}
    ),
    "weighted": lambda: ff.Confusion([0, 1, 2], [0, 1, 1], sample_weight=[0.5, 2.0, 0.0]),
    "no weight": lambda: ff.Confusion([0, 1], [0, 1], sample_weight=[0.0, 0.0]),
    "negative weight": lambda: ff.Confusion([0, 1], [0, 0], sample_weight=[-1.0, 2.0]),
    "multilabel": lambda: ff.Confusion(
        [["a"], [], ["b"]], [["a", "b"], [], []], multilabel=True, by={"k": [1, 2, 2]}
    ),
    "many classes": lambda: ff.Confusion(range(50), np.arange(50) // 2),
    "empty curve": lambda: ff.Curve(score_digits=2),
    "curve of one class": lambda: ff.Curve([1, 1], [0.2, 0.4]),
    "curve of logits": lambda: ff.Curve([0, 1, 1], [-3, 2, 7], by={"k": ["a", "a", "b"]}),
    "weighted curve": lambda: ff.Curve([0, 1, 0], [0.9, 0.6, 0.1], sample_weight=[0, 1.5, 2]),
    "rounded curve": lambda: ff.Curve(["n", "y"], [0.51, 0.52], pos_label="y", score_digits=1),
}


@pytest.fixture(scope="module")
def digits():
    path = Path(__file__).parent.parent / "examples" / "digits.csv"
    label, prediction, score = np.loadtxt(path, delimiter=",", skiprows=1).T
    by = {"third": np.arange(len(label)) % 3}
    label, prediction = label.astype(int), prediction.astype(int)
    return ff.Confusion(label, prediction, by=by), ff.Curve(label, score, by=by)


def from_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def from_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def fields(value):
    """The names in a JSON value, at every depth outside lists."""
    return {name: fields(part) for name, part in value.items()} if isinstance(value, dict) else None


@pytest.mark.parametrize("make", STATES.values(), ids=STATES)
def test_every_state_has_every_format_and_the_same_schema(make, digits):
    state = make()
    for text in [*map(state.report, FORMATS), repr(state), state._repr_html_()]:
        assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)
    gates = [Gate("f1>=0.9", None, math.nan, "failed")]
    full, own = from_json(render(*digits, "json", gates=gates)), from_json(state.report("json"))
    assert fields(own) == fields(full)
    for table in ("top_confusions", "classes", "groups"):
        assert all(list(record) == list(full[table][0]) for record in own[table])
    lines = list(csv.reader(io.StringIO(state.report("csv"))))
    assert ",".join(lines[0]) == "section,metric,value,low,high,label,predicted,group,note"
    assert {len(line) for line in lines} == {9}


def test_figures_are_those_of_the_objects(digits):
    confusion, curve = digits
    report = from_json(render(confusion, curve, "json"))
    assert report["matrix"] == {"labels": [0, 1], "counts": [[399, 3], [7, 41]]}
    assert report["top_confusions"][0] == {"true": 1, "predicted": 0, "count": 7}
    assert (report["scores"]["positives"], report["scores"]["negatives"]) == (48, 402)
    for state, metrics in [
        (confusion, ["accuracy", "precision", "recall", "f1", "f1_macro"]),
        (curve, ["roc_auc", "average_precision"]),
    ]:
        for metric in metrics:
            assert report["metrics"][metric] == state.interval(metric)._asdict() | {"reason": None}
            assert [group[metric] for group in report["groups"]] == list(
                state.table(metric)[metric]
            )
    assert report["metrics"]["calibration_error"]["value"] == curve.score("calibration_error")
    for column, values in confusion.per_class().items():
        assert [record[column] for record in report["classes"]] == list(values)


def test_csv_is_not_rounded(digits):
    lines = from_csv(digits[0].report("csv", digits=1))
    [f1] = [line for line in lines if (line["section"], line["metric"]) == ("metrics", "f1")]
    assert (float(f1["value"]), f1["note"]) == (digits[0].score("f1"), "jackknife")


@pytest.mark.parametrize("format", FOR_PEOPLE)
def test_people_see_rounded_figures_with_intervals(digits, format):
    text = render(*digits, format, digits=2)
    assert "0.96 to 0.99" in text
    assert "0.9778" not in text


def test_undefined_figures_are_null_and_count_as_zero_in_averages():
    report = from_json(STATES["never predicted"]().report("json"))
    assert report["metrics"]["precision"]["value"] is None
    assert report["metrics"]["f1_macro"]["value"] == 0.25
    assert report["classes"][1]["precision"] is None
    assert [(group["key"], group["precision"]) for group in report["groups"]] == [
        ([1], None),
        ([None], None),
    ]
    assert re.search(r"precision +n/a", STATES["never predicted"]().report())


def test_metrics_of_one_class_need_a_known_positive():
    labels = ["ham", "spam", "spam"], ["ham", "spam", "ham"]
    unknown = from_json(ff.Confusion(*labels).report("json"))
    known = from_json(ff.Confusion(*labels, pos_label="spam").report("json"))
    assert (unknown["pos_label"], unknown["metrics"]["recall"]["value"]) == (None, None)
    assert (known["pos_label"], known["metrics"]["recall"]["value"]) == ("spam", 0.5)


@pytest.mark.parametrize("labels", [[False, True], [-1, 2**62 + 1], ["1", "accuracy"]])
def test_json_labels_keep_their_type(labels):
    report = from_json(ff.Confusion(labels, labels, by={"k": labels}).report("json"))
    assert repr([record["label"] for record in report["classes"]]) == repr(labels)
    assert repr([record["key"][0] for record in report["groups"]]) == repr(labels)


@pytest.mark.parametrize("kind", [ff.Confusion, ff.Curve])
def test_dropped_rows_show_everywhere(kind):
    state = kind([0, 1, None, None, None], [0, 1, 1, 1, 1], missing="drop")
    for text in [*map(state.report, FOR_PEOPLE), repr(state), state._repr_html_()]:
        assert "2 rows (3 dropped)" in text
    assert from_json(state.report("json"))["dropped"] == 3
    assert "summary,dropped,3," in state.report("csv")


def test_rows_dropped_for_their_scores_alone_show_too():
    options = {"by": {"k": ["a", "a", "b"]}, "missing": "drop"}
    confusion = ff.Confusion([0, 1, 1], [0, 1, 1], **options)
    curve = ff.Curve([0, 1, 1], [0.1, 0.9, math.nan], **options)
    assert "Scores: 2 rows (1 dropped)" in render(confusion, curve, "text")
    assert from_json(render(confusion, curve, "json"))["scores"]["dropped"] == 1


def test_the_auc_error_bound_shows_and_is_rounded_up():
    curve = ff.Curve([0, 0, 0, 1], [0.1, 0.2, 0.51, 0.52], score_digits=1)
    assert from_json(curve.report("json"))["scores"]["auc_error_bound"] == curve.auc_error_bound
    assert "at most 0.17" in curve.report()


def test_large_counts_have_intervals_and_a_missing_one_has_its_reason():
    random = np.random.default_rng(0)
    truth = random.integers(0, 100, 20_000)
    confusion = ff.Confusion(truth, random.permutation(truth))
    curve = ff.Curve(truth % 2, random.random(len(truth)))
    for state, metric in [(confusion, "f1_macro"), (curve, "average_precision")]:
        assert (
            from_json(state.report("json"))["metrics"][metric]["low"] == state.interval(metric).low
        )
    ks = from_json(curve.report("json"))["metrics"]["ks"]
    assert (ks["value"], ks["low"]) == (curve.score("ks"), None) and "noise" in ks["reason"]
    assert "No interval for ks: noise" in curve.report()


def test_sort_puts_the_worst_or_the_largest_first():
    confusion = ff.Confusion(list("abbccc"), list("abaaac"), by={"k": list("xyyzzz")})

    def listed(**options):
        report = from_json(confusion.report("json", **options))
        names = [row["label"] for row in report["classes"]]
        return "".join(names + [row["key"][0] for row in report["groups"]])

    assert listed() == "abcxyz"
    assert listed(sort="recall") == "cbaxyz"
    assert listed(sort="f1") == "acbzyx"
    assert listed(sort="support") == listed(sort="rows") == "cbazyx"
    assert listed(limit=1) == "az"
    assert listed(sort="label", limit=2) == "abxy"
    assert listed(limit=0) == ""
    for sort in SORTS:
        assert confusion.report(sort=sort, limit=np.int64(2))


def test_undefined_figures_sort_last():
    report = from_json(ff.Confusion([0, 1, 2], [1, 1, 2]).report("json", sort="precision"))
    assert [record["precision"] for record in report["classes"]] == [0.5, 1.0, None]


def test_large_states_stay_short_for_people_and_whole_for_programs():
    labels = np.arange(20_000)
    confusion = ff.Confusion(labels, labels // 2 * 2, by={"k": labels % 5_000})
    for format in FOR_PEOPLE:
        text = confusion.report(format)
        assert "Showing 30 of 20,000" in text
        assert "Showing 30 of 5,000" in text
        assert len(text) < 20_000
    assert len(confusion._repr_html_()) < 5_000
    report = from_json(confusion.report("json"))
    assert (len(report["classes"]), len(report["groups"])) == (20_000, 5_000)
    assert report["matrix"] == {"labels": [], "counts": []}


def test_html_curves_are_thinned():
    random = np.random.default_rng(0)
    page = ff.Curve(random.integers(0, 2, 100_000), random.random(100_000)).report("html")
    assert page.count("<svg") == 3
    assert len(page) < 100_000


def test_gates_list_failures_first_and_never_hide_an_overall_one(digits):
    gates = [Gate("accuracy>=0.9", (key,), 0.95, "passed") for key in range(3)]
    gates += [Gate("accuracy>=0.9", (3,), math.nan, "skipped"), Gate("f1>=1", None, 0.5, "failed")]
    text = render(*digits, "text", gates=gates, limit=1)
    assert "Gates: 1 failed, 1 skipped, 3 passed" in text
    assert re.findall(r"^  (failed|skipped|passed) ", text, re.MULTILINE) == [
        "failed",
        "skipped",
        "passed",
    ]
    assert re.search(r"skipped +accuracy>=0.9 +third=3 +n/a", text)
    assert "Showing 1 of the 3 passed" in text
    assert "f1>=1" in render(*digits, "text", gates=gates, limit=0)
    listed = from_json(render(*digits, "json", gates=gates, limit=1))["gates"]
    assert {gate.pop("model") for gate in listed} == {None}
    assert listed[3:] == [
        {"requirement": "accuracy>=0.9", "group": [3], "value": None, "status": "skipped"},
        {"requirement": "f1>=1", "group": None, "value": 0.5, "status": "failed"},
    ]
    assert "gates,f1>=1,0.5,,,,,,failed\n" in render(*digits, "csv", gates=gates)


@pytest.mark.parametrize(
    "labels", [["猫", "大熊猫", "e\u0301", "cat"], ["猫" * 60, "狗" * 30, "c"]]
)
def test_text_aligns_by_display_width(labels):
    text = ff.Confusion(labels, labels[::-1], by={"地区": labels}).report()
    for block in text.split("\n\n")[2:]:
        assert len({display_width(line) for line in block.splitlines()[1:]}) == 1


def test_control_characters_are_spelled_out():
    labels = ["\x1b[2Jclear", "two\nlines", "\x9b1m", "\u202eback"]
    confusion = ff.Confusion(labels, labels[::-1], by={labels[0]: labels}, pos_label=labels[0])
    gates = [Gate(labels[0], (labels[2],), 1.0, "passed")]
    for text in [repr(confusion), *(render(confusion, None, f, gates=gates) for f in FORMATS)]:
        assert text.replace("\n", "").isprintable()
        assert "two\nlines" not in text


def test_blank_and_missing_keys_can_be_told_apart():
    text = ff.Confusion([0] * 4, [0] * 4, by={"k": ["", " a", "(missing)", None]}).report()
    for shown in ('""', '" a"', '"(missing)"', "(missing)"):
        assert f"\n  {shown} " in text


def test_markup_in_labels_stays_text():
    confusion = ff.Confusion(MARKUP, MARKUP[::-1], by={MARKUP[0]: MARKUP}, pos_label=MARKUP[3])
    plain = ff.Confusion(range(7), range(7)[::-1], by={"k": range(7)}, pos_label=3)
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for html_of in (
        lambda state: state.report("html"),
        lambda state: state._repr_html_(),
        lambda state: markdown.render(state.report("markdown")),
    ):
        page = Page(html_of(confusion))
        assert page.tags == Page(html_of(plain)).tags
        assert set(MARKUP) <= {text.replace("\N{ZERO WIDTH SPACE}", "") for text in page.texts}


def test_csv_holds_no_formula_and_keeps_numbers():
    labels = ["=1+1", "+a", "-1", "@a", " =a", "\t=a", "'a", 'a,"b']
    confusion = ff.Confusion(labels, labels[::-1], by={"=k": labels})
    lines = from_csv(confusion.report("csv"))
    assert {line["label"] for line in lines if line["section"] == "classes"} == {
        *("'=1+1", "'+a", "'-1", "'@a", "' =a", "\\t=a", "''a", 'a,"b')
    }
    assert not any(line["predicted"].startswith(tuple("=+-@\t")) for line in lines)
    assert {json.loads(line["group"])["=k"] for line in lines if line["group"]} == set(labels)
    numbers = ff.Confusion([-1, 1], [1, -1]).report("csv")
    assert "matthews_corrcoef,-1.0," in numbers
    assert "'" not in numbers


def test_repr_is_one_useful_line(digits):
    assert list(map(repr, digits)) == [
        "<Confusion: 450 rows, 2 classes, by third, accuracy 0.9778>",
        "<Curve: 450 rows, positive class 1, by third, roc_auc 0.9965>",
    ]


@pytest.mark.parametrize(
    "option",
    [{"format": "pdf"}, {"sort": "best"}, {"limit": -1}, {"limit": 1.5}, {"digits": "2"}],
    ids=str,
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} has to be"):
        ff.Confusion([0], [0]).report(**option)


def test_labels_and_scores_need_the_same_groups():
    with pytest.raises(ValueError, match="same groups"):
        render(ff.Confusion([0], [0], by={"k": [1]}), ff.Curve([0], [0], by={"k": [2]}), "text")


def test_reports_need_numpy_alone():
    program = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "jinja2", "pandas", "rich"]))
import fourfold as ff
curve = ff.Curve([0, 1], [0.2, 0.7])
assert "<svg" in curve.report("html") and "<table" in curve._repr_html_()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
