"""Gives the labels that text files had, and those that options name, their types."""

from collections.abc import Callable, Iterable
from typing import Any

from .._messages import Message, Option
from .._sources.labels import in_case, tidy_label, value_of
from .._sources.request import Request, listed
from .._types import Case, Data
from .slips import Answers, Sides, check_no_null_marks, check_strays_are_no_scores, null_hint

type TypedLabels = tuple[dict[str, Any], dict[Any, Any]]
"""The options, and what each counted label stands for: None if that is no answer."""


def typed_labels(
    sides: Sides,
    options: dict[str, Any],
    request: Request,
    answers: Callable[[str], Answers] = lambda _: (),
) -> TypedLabels:
    """`answers` gives those of a column, by the argument that it fills."""
    written = set[str]().union(*sides.values())
    if options.get("classes") is None:
        check_no_null_marks(sides, [options["pos_label"], options.get("ignore")], request)
        typed = typing_of(written, [options["pos_label"]])
        return changed_labels(options, typed), {label: typed(label) for label in written}
    # The classes alone decide, so that one stray answer does not turn numbers into text.
    typed = typing_of((), options["classes"])
    options = changed_labels(options, typed)
    classes = {label: label for label in options["classes"]}
    are_flags = classes.keys() <= {0, 1}

    def class_of(label: str) -> Any:
        value = typed(label)
        return None if isinstance(value, bool) and not are_flags else classes.get(value)

    labels = {label: class_of(label) for label in written}
    for argument, side in sides.items():
        strays = {label for label in side if labels[label] is None}
        check_strays_are_no_scores(strays, answers(argument), request.labels[argument])
        if strays and (argument == "y_true" or options["unknown"] == "raise"):
            cause = (
                t"Column {request.labels[argument]!r} has {listed(sorted(strays), 3)}, but the "
                t"classes are {listed(options['classes'], 10)}."
            )
            cause += null_hint(strays)
            remedy = t" To count those as misses, pass {Option('unknown', 'wrong')}."
            raise ValueError(Message.of(cause if argument == "y_true" else cause + remedy))
    return options, labels


def typing_of(written: Iterable[Any], named: Iterable[Any]) -> Callable[[Any], Any]:
    """How to type a scan's labels, given all of them and those that options name."""
    values = [value_of(label) for label in written]
    values += [value_of(label) for label in named if isinstance(label, str)]
    kinds = set(map(type, values))
    if kinds <= {int} or kinds == {bool}:
        return value_of
    if set(values) <= {0, 1}:
        return lambda label: int(value) if isinstance(value := value_of(label), bool) else value
    return lambda label: label if label is None else tidy_label(str(label), None)


def type_keys_like(written: Any, typed: Any) -> None:
    """Text files have no types, so beside a typed file's key 1, their `1` is that number."""
    if not (written._key_names and typed._key_names):
        return
    (columns, version), (stored, _) = written._counts.keys(), typed._counts.keys()
    retyped = False
    for at, (own, theirs) in enumerate(zip(columns, stored, strict=True)):
        if any(isinstance(key, int) for key in theirs):
            values = list(map(value_of, own))
            if not any(isinstance(value, str) for value in values):
                columns[at], retyped = values, True
    if retyped:
        written._counts.rename_keys(version, columns)


def changed_labels(options: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    changed = {name: change(options[name]) for name in options.keys() & {"pos_label", "ignore"}}
    if options.get("classes") is not None:
        changed["classes"] = list(map(change, options["classes"]))
    return options | changed


def options_in_case(options: dict[str, Any], case: Case | None) -> dict[str, Any]:
    return changed_labels(options, lambda label: in_case(label, case))


def spelled_like(texts: list[str] | None, labels: list[Any], case: Case | None) -> list[Any] | None:
    """Labels from the command line, in the type of those that were counted."""
    is_text = any(isinstance(label, str) for label in labels)
    return texts and [in_case(text, case) if is_text else value_of(text) for text in texts]


def meaning_of(label: Any) -> Any:
    """What a label that an option names has in common with all its spellings."""
    return value_of(tidy_label(label, None) if isinstance(label, str) else label)


def one_spelling(label: Any) -> str | None:
    return None if label is None else str(meaning_of(label))


def with_one_spelling(columns: dict[str, Data], label: Any) -> dict[str, Data]:
    """Lets the label to ignore be found in text, where `255` and `255.0` both stand for it."""
    if label is None:
        return columns
    from .._sources.arrow_columns import recoded

    meaning, spelling = meaning_of(label), one_spelling(label)
    return {
        argument: recoded(column, lambda text: spelling if value_of(text) == meaning else text)
        for argument, column in columns.items()
    }
