"""What released versions saved opens whole, and adds to new counts."""

import json
import pickle
from pathlib import Path

import fourfold as ff
import pytest
from checks import assert_close
from fourfold._cli import main

# Each folder is named after the commit that wrote it. Add new ones, and never rewrite these.
RELEASES = sorted((Path(__file__).parent / "released").iterdir())
KNOWN = {
    f"{release.name}/{name}": (release / name, known)
    for release in RELEASES
    for name, known in json.loads((release / "known.json").read_text()).items()
    if "kind" in known
}


def load(path, kind, form):
    if form == "pickle":
        return pickle.loads(path.with_suffix(".pickle").read_bytes())
    return getattr(ff, kind).from_json(path.with_suffix(".json").read_text())


@pytest.mark.parametrize("form", ["json", "pickle"])
@pytest.mark.parametrize(("path", "known"), KNOWN.values(), ids=list(KNOWN))
def test_counts_open_with_their_known_values(path, known, form):
    state = load(path, known["kind"], form)
    assert (type(state).__name__, state.rows, state.dropped) == (
        known["kind"],
        known["rows"],
        known["dropped"],
    )
    saved_again = type(state).from_json(state.to_json())
    assert saved_again == state == load(path, known["kind"], "json")
    for each in (state, state + saved_again):
        assert_close({metric: each.score(metric) for metric in known["scores"]}, known["scores"])


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_what_the_command_saved_merges_with_a_new_scan(release, tmp_path, capsys):
    rows, today = tmp_path / "today.csv", tmp_path / "today.json"
    rows.write_text("t,p,s,shop\n1,1,0.9,0\n0,1,0.6,2\n")
    columns = ["--true", "t", "--pred", "p", "--score", "s", "--by", "shop"]
    assert main(["report", str(rows), *columns, "--save", str(today)]) == 0
    capsys.readouterr()
    assert main(["merge", str(release / "command.jsonl"), str(today), "--format", "json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [(group["key"], group["rows"]) for group in report["groups"]] == [
        (["0"], 29),
        (["1"], 32),
        (["2"], 1),
    ]
    assert report["matrix"]["counts"] == [[29, 11], [12, 10]]
