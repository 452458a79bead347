"""Decides which class each named column stands for, for every function and object.

Names are read in a few ways, each of which takes one prefix and one suffix off all of them. A
reading that spells the labels settles it. Failing that, columns go by position, but only if no name
has anything to do with a label. What lies between is an error.
"""

import re
import unicodedata
from collections.abc import Iterator
from numbers import Integral
from typing import Any, Literal

import numpy as np

type Extent = Literal["all", "found", "batch"]
"""Which labels are known: all the classes, those of all true rows, or those of one batch."""

_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,40})(?:\.0+)?")
_SAMPLED_ROWS = 256
_BOOLEANS = {"false": False, "true": True}
_WORD = re.compile(r"\d+|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")


def classes_of_columns(
    argument: str, names: list[Any], source: str, labels: list[Any], extent: Extent
) -> list[Any] | None:
    """The class of each column, or None if the columns go by position.

    `argument` has the columns and `source` the labels, one or more and distinct. Of a batch, the
    caller has to refuse the labels that no column stands for, since it may leave their rows out.
    """
    if are_unnamed(names):
        return None
    texts = list(map(_as_text, names))
    are_numbers = not isinstance(labels[0], str)
    classes = _as_numbers(texts) if are_numbers else _as_text_labels(argument, texts, labels)
    if extent == "batch":
        # Every batch has to give the columns one meaning, whichever labels it happens to have.
        if classes is not None:
            return classes
        if are_numbers:
            positions = list(range(len(names)))
            return classes_of_columns(argument, names, "the default of classes", positions, "all")
        if len(set(texts)) < len(texts):
            raise _mismatch(argument, names, source, labels, classes)
        return texts  # Positions are numbers, which these labels cannot be.
    has_all = classes is not None and set(labels) <= set(classes)
    if classes and has_all and (extent == "found" or len(classes) == len(labels)):
        as_given = {label: label for label in labels}
        return [as_given.get(label, label) for label in classes]
    if _are_related(texts, labels):
        raise _mismatch(argument, names, source, labels, classes)
    # Labels can have a prefix of their own, as "is_cat" has beside "p_cat".
    if not are_numbers and (stems := _stems(labels)) != labels:
        if sorted(own := _stems(texts)) == sorted(stems):
            by_stem = dict(zip(stems, labels, strict=True))
            return [by_stem[stem] for stem in own]
        if _are_related(texts, stems):
            raise _mismatch(argument, names, source, labels, classes)
    return None


def check_spare_columns(
    argument: str, frame: Any, names: list[Any], classes: list[Any], labels: list[Any]
) -> None:
    """A column may be for a class with no true row, unless it plainly holds no scores, as an id."""
    known = set(labels)
    spare = [place for place, own in enumerate(classes) if own not in known]
    if not spare or not hasattr(type(frame), "columns"):
        return
    first = getattr(frame, "iloc", frame)[:_SAMPLED_ROWS]
    columns = [np.asarray(first[name]) for name in names]
    are_floats = [column.dtype.kind == "f" for column in columns]
    if not any(are_floats) or any(column.dtype.kind not in "biuf" for column in columns):
        return
    totals = np.sum(columns, axis=0, dtype=np.float64)
    for place in spare:
        is_extra = _are_ones(totals - columns[place]) and not _are_ones(totals)
        if is_extra or (not are_floats[place] and columns[place].any()):
            raise ValueError(
                f"The column {names[place]!r:.60} of {argument} seems to hold no class's scores: "
                f"{'the others sum to 1' if is_extra else 'it has whole numbers'}, and no true row "
                "has that label. Leave it out, or list all the classes."
            )


def _are_ones(totals: Any) -> bool:
    return bool((np.abs(totals - 1) < 0.02).all())


def column_order(name: str, names: list[Any], other_name: str, other_names: list[Any]) -> list[int]:
    """Which of the other frame's columns goes with each of the first's, whose names are labels."""
    labels, in_place = list(map(_as_text, names)), list(range(len(other_names)))
    if names == other_names:
        return in_place
    classes: list[Any] | None
    if are_unnamed(names):
        labels, classes = list(map(str, range(len(names)))), _numbered(other_names)
    elif are_unnamed(other_names):
        classes = list(map(str, in_place))
        classes = classes if sorted(classes) == sorted(labels) else None
    elif len(set(labels)) < len(labels):
        if _are_related(list(map(_as_text, other_names)), labels):
            raise _mismatch(other_name, other_names, name, labels, None)
        classes = None
    else:
        # As numbers, 1 also matches "1.0" and True.
        numbers = _read_numbers(labels)
        labels = numbers or labels
        classes = classes_of_columns(other_name, other_names, name, labels, "all")
    if classes is None or len(classes) != len(labels):
        return in_place
    places = {label: place for place, label in enumerate(classes)}
    return [places[label] for label in labels]


def check_beside_array(argument: str, names: list[Any]) -> None:
    """Indicators without names could be for 0, 1, 2, or lie in the order of the scores."""
    if _numbered(names) not in (None, list(map(str, range(len(names))))):
        raise ValueError(
            f"The columns of {argument} are numbered {_listed(names)}, but those of y_true have no "
            f"names. Pass y_true as a dataframe to match by name, or {argument} as an array to "
            "match by position."
        )


def are_unnamed(names: list[Any]) -> bool:
    """Whether these are the names that pandas or Polars makes up for columns that have none."""
    return all(
        name == f"column_{place}"
        if isinstance(name, str)
        else isinstance(name, Integral) and not isinstance(name, bool) and int(name) == place
        for place, name in enumerate(names)
    )


def _numbered(names: list[Any]) -> list[str] | None:
    """Each name's number as text, if they are 0, 1, 2 and so on in any order."""
    numbers = _as_numbers(list(map(_as_text, names))) or []
    return [str(int(n)) for n in numbers] if set(numbers) == set(range(len(names))) else None


def _as_text(name: Any) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


def _readings(texts: list[str]) -> Iterator[tuple[int, list[str]]]:
    """What is left without each shared prefix and suffix, and how many words those cut in two.

    Longer remainders come first, from the texts themselves on. No number is cut in two.
    """
    yield 0, texts
    starts = _cuts(texts, 1)
    ends = _cuts(texts, -1)
    shortest = min(map(len, texts))
    for start, splits_first in starts:
        for end, splits_last in ends:
            if 0 < start + end < shortest:
                yield splits_first + splits_last, [text[start : len(text) - end] for text in texts]


def _cuts(texts: list[str], direction: int) -> list[tuple[int, bool]]:
    """Each length that a shared prefix, or suffix, can have, and whether it ends within a word."""
    cuts = [(0, False)]
    for length, letters in enumerate(zip(*(text[::direction] for text in texts), strict=False), 1):
        if len(set(letters)) > 1:
            break
        at = direction * length
        pairs = {text[:at][-1:] + text[at:][:1] for text in texts}
        if not any(len(pair) == 2 and pair.isdigit() for pair in pairs):
            cuts.append((length, any(map(_is_within_a_word, pairs))))
    return cuts


def _is_within_a_word(pair: str) -> bool:
    return len(pair) == 2 and pair.isalpha() and not (pair[0].islower() and pair[1].isupper())


def _read_numbers(texts: list[str]) -> list[Any] | None:
    """Distinct whole numbers or booleans, if that is what every text spells."""
    numbers: list[Any] = []
    for text in texts:
        whole = _WHOLE_NUMBER.fullmatch(text)
        if not whole and text.lower() not in _BOOLEANS:
            return None
        numbers.append(int(whole[1]) if whole else _BOOLEANS[text.lower()])
    return numbers if len(set(numbers)) == len(numbers) else None


def _as_numbers(texts: list[str]) -> list[Any] | None:
    for _, cores in _readings(texts):
        # The dash of "p-1" beside "p-2" is no minus sign.
        has_dash = all(core[:1] == "-" for core in cores) and re.search(r"^[^-]*[^\W_]-", texts[0])
        if not has_dash and (numbers := _read_numbers(cores)) is not None:
            return numbers
    return None


def _as_text_labels(argument: str, texts: list[str], labels: list[str]) -> list[str] | None:
    """The reading that spells most labels. Of equals, whole names win, and then whole words."""
    wanted = set(labels)
    if len(set(texts)) < len(texts):
        return None
    if wanted <= set(texts):
        return texts
    ranked = [
        ((len(wanted.intersection(cores)), cores is texts, -splits), cores)
        for splits, cores in _readings(texts)
    ]
    top = max(rank for rank, _ in ranked)
    best = [cores for rank, cores in ranked if rank == top]
    if top[0] and best.count(best[0]) < len(best):
        raise ValueError(
            f"The columns of {argument} could stand for {_listed(best[0])} or for "
            f"{_listed(best[-1])}. Name each column as its class is named."
        )
    return best[0] if top[0] else None


def _stems(texts: list[str]) -> list[str]:
    """The texts without the whole words and the marks that all of them start or end with."""
    if len(texts) < 2:
        return texts
    whole = (cores for splits, cores in _readings(texts) if not splits)
    return min(whole, key=lambda cores: len(cores[0]))


def _without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def _words(text: str) -> list[str]:
    return [word.casefold().lstrip("0") or "0" for word in _WORD.findall(text)]


def _are_related(texts: list[str], labels: list[Any]) -> bool:
    """Whether a name spells a label, or holds its words, whatever the case, marks and accents."""
    texts = list(map(_without_accents, texts))
    spellings = [_without_accents(own) if isinstance(own, str) else str(int(own)) for own in labels]
    spellings += [text for text, flag in _BOOLEANS.items() if flag in labels]
    folded = {text.casefold() for text in spellings}
    if any(not folded.isdisjoint(map(str.casefold, cores)) for _, cores in _readings(texts)):
        return True
    phrases = list(filter(None, map(_words, spellings)))
    wanted, longest = set(map("".join, phrases)), max(map(len, phrases), default=0)
    mentions = [
        wanted.intersection(
            "".join(words[start : start + length])
            for start in range(len(words))
            for length in range(1, longest + 2)
        )
        for words in map(_words, texts)
    ]
    # What every name holds, as "model1_low" and "model1_high" hold 1, tells no column's class.
    return mentions.count(mentions[0]) < len(mentions)


def _mismatch(
    argument: str, names: list[Any], source: str, labels: list[Any], classes: list[Any] | None
) -> ValueError:
    named, known = set(classes or ()), set(labels)
    if len(set(names)) < len(names) or len(known) < len(labels):
        cause = "some names repeat"
    elif lacking := [label for label in labels if label not in named]:
        cause = f"none stands for {_listed(lacking)}, which {source} has"
    else:
        spare = [name for name, own in zip(names, classes or (), strict=True) if own not in known]
        cause = f"{source} has no class for {_listed(spare)}"
    return ValueError(
        f"The columns of {argument} ({_listed(names)}) are matched by name, but {cause}. Name each "
        "after its class, in the same case and with one prefix or suffix for all, or pass an array "
        "to match by position."
    )


def _listed(values: list[Any]) -> str:
    more = f" and {len(values) - 10} more" if len(values) > 10 else ""
    return ", ".join(f"{value!r:.60}" for value in values[:10]) + more
