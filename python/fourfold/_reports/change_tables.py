"""Models against their baseline, for people: the verdict, and what moved beyond chance."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from .._core import Metric
from .._text import name
from . import wording
from .model import Change, Contrast, Moves, Report
from .section import Mark, Section
from .wording import INTERVAL, figure, quantity, signed

_OUTCOMES = {"worse": "worse", "better": "better", "unclear": "within chance"}
_RELATIONS = {
    "worse": "is worse than",
    "better": "is better than",
    "unclear": "cannot be told apart from",
}


def change_tables(report: Report, digits: int) -> list[Section]:
    """One for each model, with its verdict as the title."""
    contrast, sections = report.contrast, []
    for model in contrast.models:
        if not (changes := [own for own in contrast.changes if own.model == model]):
            continue
        reasons = defaultdict(list)
        for own in changes:
            reasons[own.reason].append(own.metric)
        notes = [f"No test of {', '.join(own)}: {why}" for why, own in reasons.items() if why]
        if lower := [own.metric for own in changes if not Metric(own.metric).higher_is_better]:
            notes.append(f"Lower is better for {', '.join(lower)}.")
        if model == contrast.models[-1]:
            models = len(contrast.models)
            notes.append("A change is beyond chance where its p-value is below 0.05.")
            if models > 1:
                notes.append(f"The p-values are adjusted for {models:,} models, by Holm's method.")
        names = [[own.metric] for own in changes]
        section = _table(contrast, changes, ["metric"], names, [], digits, name(model))
        sections.append(
            section._replace(
                title=verdict(contrast, changes),
                notes=notes,
                row_titles=[Metric(own.metric).title for own in changes],
            )
        )
    return sections


def verdict(contrast: Contrast, changes: Sequence[Change]) -> str:
    """Of one model. The first metric decides, and any that moved another way is named too."""
    first, *others = changes
    relation = _RELATIONS[first.outcome] if first.method else "cannot be tested against"
    text = f"{name(first.model)} {relation} {name(contrast.baseline)}"
    text += f" in {wording.metric(first.metric)}"
    exceptions = [
        f"{outcome} in {wording.joined(metrics)}"
        for outcome in ("worse", "better")
        if outcome != first.outcome
        and (metrics := [wording.metric(own.metric) for own in others if own.outcome == outcome])
    ]
    return f"{text}, but is {', and '.join(exceptions)}" if exceptions else text


def moved_groups(report: Report, digits: int) -> list[Section]:
    def names(change: Change) -> list[str]:
        return list(map(name, change.part["key"]))

    by, moves = list(map(name, report.by)), report.contrast.groups
    return _moved(report.contrast, moves, ("group", "groups"), by, names, ["rows"], digits)


def moved_classes(report: Report, digits: int) -> list[Section]:
    def names(change: Change) -> list[str]:
        return [report.names[change.part["label"]]]

    moves, counts = report.contrast.classes, ["fixed", "broken"]
    sections = _moved(
        report.contrast, moves, ("class", "classes"), ["class"], names, counts, digits
    )
    key = "Fixed rows are those that only the baseline gets wrong, and broken ones the reverse."
    return [own._replace(notes=[*[key] * bool(own.rows), *own.notes]) for own in sections]


def _moved(
    contrast: Contrast,
    moves: Moves,
    nouns: tuple[str, str],
    first: list[str],
    names: Callable[[Change], list[str]],
    counts: list[str],
    digits: int,
) -> list[Section]:
    if not (tested := sum(moves.outcomes.values())) and not moves.untested:
        return []
    metric = wording.metric(moves.metric)
    (one, several), worse, better = nouns, moves.outcomes["worse"], moves.outcomes["better"]
    title = f"{several.capitalize()} that moved in {metric}: {worse:,} worse, {better:,} better"
    if not worse + better:
        title = f"No {one} {'moved beyond chance' if tested else 'can be tested'} in {metric}"
    changes = [own for own in moves.listed if own.outcome != "unclear"]
    rows, model = list(map(names, changes)), name(contrast.models[0])
    if len(contrast.models) > 1:
        first, model = ["model", *first], "value"
        rows = [[name(own.model), *row] for own, row in zip(changes, rows, strict=True)]
        one, several = (f"{pair} of a model and a {one}" for pair in ("pair", "pairs"))
    notes = []
    if len(changes) < worse + better:
        notes.append(f"Showing {len(changes):,} of {worse + better:,}. Raise the limit for more.")
    if tested:
        tests = wording.counted(tested, one, several)
        notes.append(f"The p-values are adjusted for {tests}, by Holm's method.")
    notes += (
        f"No test of {wording.counted(count, one, several)}: {why}"
        for why, count in moves.untested.items()
    )
    section = _table(contrast, changes, first, rows, counts, digits, model)
    return [section._replace(title=title, notes=notes)]


def _table(
    contrast: Contrast,
    changes: Sequence[Change],
    first: list[str],
    names: list[list[str]],
    counts: list[str],
    digits: int,
    model: str,
) -> Section:
    """`first` heads the columns of the `names`, and `model` that of the values."""
    rows = [
        [
            *words,
            signed(own.change, digits),
            wording.span(own.low, own.high, digits, signed),
            _OUTCOMES[own.outcome] if own.method else "not tested",
            wording.p_value(own.p_value),
            figure(own.baseline, digits),
            figure(own.value, digits),
            *(quantity(own.part[count]) for count in counts),
        ]
        for words, own in zip(names, changes, strict=True)
    ]
    figures, models = ["change", INTERVAL, "outcome"], ["p-value", name(contrast.baseline), model]
    header = [*first, *figures, *models, *counts]
    headings = [
        *(own.capitalize() if own in ("metric", "class", "model") else own for own in first)
    ]
    headings += [*map(str.capitalize, figures), *models, *map(str.capitalize, counts)]
    marks = [Mark(own.change, own.low, own.high, own.outcome) for own in changes]
    return Section("", header, rows, len(first), headings=headings, marks=marks)
