"""The option that a message suggests settles the matter when it is pasted."""

import ast
import re
import shlex

import fourfold as ff
import pytest
from fourfold._cli import main

CASES = {
    "backslash": ("escape", 'y,p,text\na,a,"5\\" disk"\nb,b,x\n'),
    **{mark: ("null", f"y,p\na,a\nb,b\n{mark},a\n") for mark in ("NA", "\\N", "<NA>", "#N/A")},
}


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    option, text = CASES[request.param]
    (path := tmp_path / "a.csv").write_text(text)
    return option, str(path)


def test_in_python(case):
    option, path = case
    columns = {"true": "y", "pred": "p", "missing": "drop"}
    with pytest.raises(ValueError, match=option) as refusal:
        ff.Confusion.scan(path, **columns)
    value = ast.literal_eval(re.search(rf'{option}=("\S+")', str(refusal.value))[1])
    assert ff.Confusion.scan(path, **columns, **{option: value}).rows == 2


def test_in_a_shell(case, capsys):
    option, path = case
    command = ["report", path, "--true", "y", "--pred", "p", "--missing", "drop"]
    assert main(command) == 2
    remedy = re.search(rf"--{option} [^\s.]+", capsys.readouterr().err)[0]
    assert (
        main(
            [
                *command,
                *shlex.split(remedy, comments=True),
                "--require",
                "accuracy>=1",
                "--require",
                "dropped_rate<=0.5",
            ]
        )
        == 0
    )
    assert not re.search("[<>]", re.sub("'.*'", "", remedy))


def test_a_file_without_a_header(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,a\nb,a\n")
    with pytest.raises(ValueError, match=r"no column 'y'.* header=False"):
        ff.Confusion.scan(path, true="y", pred="p")
    assert ff.Confusion.scan(path, true=1, pred=2, header=False).rows == 2
