"""`names=` and `--names`: what people see in place of coded classes."""

import json
import re
import shlex
from pathlib import Path

import fourfold as ff
import numpy as np
import pandas as pd
import pytest
from fourfold._cli import main

pytestmark = pytest.mark.filterwarnings("error")

PETS = ff.Confusion([0, 1, 2, 2], [0, 1, 2, 1])
ID2LABEL = {"0": "cat", "1": "dog", "2": "eel"}


def classes_in(text):
    rows = text.split("\nClasses\n")[1].split("\n\n")[0].splitlines()[1:]
    return [re.split("  +", row[2:])[0] for row in rows]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["cat", "dog", "eel"], "cat,dog,eel"),
        (np.array(["cat", "dog", "eel"]), "cat,dog,eel"),
        (pd.Series(["eel", "cat", "dog"], index=[2, 0, 1]), "cat,dog,eel"),
        (ID2LABEL, "cat,dog,eel"),
        ({False: "cat", 1.0: "dog", np.int8(2): "eel", 3: "absent today"}, "cat,dog,eel"),
        ({1: "dog"}, "0,dog,2"),
        (["crane", "dog", "crane"], "crane (0),dog,crane (2)"),
        ({0: "1"}, "1 (0),1 (1),2"),
        (["\x1b[2J", "", " a"], '\\x1b[2J,""," a"'),
    ],
)
def test_names_stand_in_for_labels(names, expected):
    assert classes_in(PETS.report(names=names)) == expected.split(",")


def test_people_see_names_everywhere_and_programs_see_labels():
    state = ff.Confusion([701, 702, 703, 703], [701, 702, 703, 702], pos_label=702)
    names = ["cat", "dog", "<b>eel"]
    for format in ("text", "markdown", "html"):
        text = state.report(format, names=names)
        assert "positive class dog" in text and not re.search(r"(?<![\d.])70[123]\b", text)
        assert format == "text" or "<b>" not in text
    for format in ("json", "csv"):
        assert state.report(format, names=names, title="T", source="s") == state.report(format)


def test_a_list_may_follow_the_chosen_labels_or_the_given_classes():
    assert classes_in(PETS.report(labels=[2, 0], names=["eel", "cat"])) == ["eel", "cat"]
    assert classes_in(PETS.report(labels=[2, 0], names=["cat", "dog", "eel"])) == ["eel", "cat"]
    graded = ff.Confusion(["l"], ["h"], classes=["l", "m", "h"])
    assert classes_in(graded.report(names=["low", "mid", "high"])) == ["low", "mid", "high"]


def test_chosen_labels_state_the_order_of_text():
    graded = ff.Confusion(["l", "m"], ["h", "m"])
    assert classes_in(graded.report(labels=["l", "h"], names=["low", "high"])) == ["low", "high"]


def test_a_gate_on_a_class_shows_its_name():
    text = PETS.report(names={2: "eel"}, gates=["recall[2]>=0.9", "recall[1]>=0.9", "rows>=2"])
    gates = re.findall(r"^  (?:failed|passed) +(.*?) +all rows", text, re.MULTILINE)
    assert gates == ["recall[2]>=0.9 (eel)", "recall[1]>=0.9", "rows>=2"]


def test_ranked_labels_may_lack_a_named_class():
    state = ff.ClassScores([0, 1], ranked=[[0, 1], [1, 0]])
    assert classes_in(state.report(names=ID2LABEL)) == ["cat", "dog"]


@pytest.mark.parametrize(
    ("state", "options", "message"),
    [
        (PETS, {"names": {1: "cat", 2: "dog", 3: "eel"}}, "a name for 3, but the classes are 0, 1"),
        (PETS, {"names": {"cat": 0, "dog": 1, "eel": 2}}, "a name for 'cat'"),
        (PETS, {"names": ["cat", "dog"]}, "2 names for the 3 classes"),
        (PETS, {"names": ["cat", "dog", "eel", "fox"]}, "4 names for the 3 classes"),
        (PETS, {"names": ["cat", None, "eel"]}, "None for 1, but a name is text"),
        (PETS, {"names": {1: "dog", "1": "hound"}}, "label 1 twice"),
        (PETS, {"names": "abc"}, "has to be a dict"),
        (PETS, {"names": {"cat", "dog", "eel"}}, "has to be a dict"),
        (PETS, {"names": list("abc"), "labels": [2, 1, 0]}, "order 0, 1, 2 or 2, 1, 0"),
        (ff.Confusion([0], [1], classes=[0, 1]), {"names": ID2LABEL}, "a name for 2"),
        (ff.Curve([0, 1], [0.9, 0.1], pos_label=0), {"names": list("ab")}, "order 1, 0 or 0, 1"),
        (ff.Confusion(["low", "high"], ["low", "mid"]), {"names": list("lmh")}, "no stated order"),
        (ff.Curve(["no", "yes"], [0, 1], pos_label="yes"), {"names": list("YN")}, "no stated"),
        (ff.Curve([0, 1, 2], [0, 0, 1], pos_label=2), {"names": list("abc")}, "against the rest"),
        # Its 0 stands for both 0 and 1.
        (ff.Curve([0, 1, 2], [0, 0, 1], pos_label=2).at(1), {"names": ID2LABEL}, "a name for 1"),
    ],
)
def test_names_that_do_not_fit_are_refused(state, options, message):
    with pytest.raises(ValueError, match=message):
        state.report(**options)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "p.csv": "t,p,s\n0,0,0.1\n1,1,0.2\n2,1,0.9\n",
        "income.csv": "t,p\n<=50K,>50K\n>50K,>50K\n",
        "list.json": json.dumps(list(ID2LABEL.values())),
        "map.json": json.dumps(ID2LABEL),
        "config.json": json.dumps({"model_type": "bert", "id2label": ID2LABEL}),
        "a=b,c.txt": "\ufeffcat\r\ndog\r\neel\r\n\r\n",
        "pairs.txt": "2 = eel\n0=cat\n1=dog",
        "headed.csv": "id,name\n0,cat\n1,dog\n2,eel\n",
        "bare.tsv": "0\tcat\n1\tdog\n2\teel\n",
        "twice.json": '{"0": "cat", "0": "dog"}',
        "gap.txt": "cat\n\ndog\neel",
        "wide.csv": "0,cat,1",
        "broken.json": "[",
    }
    for name, text in files.items():
        Path(name).write_bytes(text.encode())

    def run(names, line="report p.csv --true t --pred p"):
        status = main([*shlex.split(line), "--names", names])
        out, err = capsys.readouterr()
        return classes_in(out) if status == 0 else err

    return run


@pytest.mark.parametrize(
    "names",
    [
        *("cat,dog,eel", "2=eel, 0=cat, 1.0=dog", json.dumps(ID2LABEL), "list.json", "map.json"),
        *("config.json", "a=b,c.txt", "pairs.txt", "headed.csv", "bare.tsv"),
    ],
)
def test_the_command_takes_names_in_any_usual_form(run, names):
    assert run(names) == ["cat", "dog", "eel"]


def test_signs_and_commas_in_names_and_labels(run):
    assert run('<=50K,>=50K,"a, b"') == ["<=50K", ">=50K", "a, b"]
    assert run("0=<=50K") == ["<=50K", "1", "2"]
    line = "report income.csv --true t --pred p --case fold"
    assert run("<=50K=low,>50K=high", line) == ["low", "high"]


def test_the_rest_of_the_classes_never_takes_one_of_their_names(run):
    line = "report p.csv --true t --score s --pos-label 2 --threshold 0.5 --save s.json"
    assert run("map.json", line) == run("map.json", "merge s.json") == ["not eel", "eel"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("cat,dog", "--names lists 2 names for the 3 classes 0, 1, 2. Give each name with its"),
        ("1=cat,2=dog,3=eel", "--names has a name for 3"),
        ("0=cat,dog", "'dog' has none"),
        ("nmaes.json", "There is no file 'nmaes.json'"),
        ("twice.json", "label 0 twice"),
        ("gap.txt", "--names gap.txt: It has a blank line"),
        ("wide.csv", "two columns"),
        ("broken.json", "--names broken.json: Expecting value"),
    ],
)
def test_the_command_says_what_is_wrong_with_names(run, names, message):
    assert message in run(names)


def test_the_file_of_names_is_never_overwritten(run):
    assert "also read" in run("map.json", "report p.csv --true t --pred p --output map.json")
