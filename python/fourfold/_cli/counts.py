"""The counts behind one report, and the file that --save keeps them in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import _saved
from .._confusion import Confusion
from .._curve import Curve
from .._errors import warn

_KINDS: dict[str, Any] = {kind.KIND: kind for kind in (Confusion, Curve)}


class Counts(NamedTuple):
    confusion: Confusion | None = None
    curve: Curve | None = None

    @classmethod
    def of(cls, states: Sequence[Confusion | Curve]) -> "Counts":
        return cls(**{state.KIND.lower(): state for state in states})  # type: ignore[arg-type]

    @property
    def states(self) -> list[Confusion | Curve]:
        return [state for state in self if state is not None]

    def to_json_lines(self) -> str:
        return "".join(state.to_json() + "\n" for state in self.states)


def _load(path: Path) -> list[Any]:
    data = path.read_bytes()
    try:
        documents = [_saved.from_json(data)]
    except ValueError:
        documents = [_saved.from_json(line) for line in data.strip().split(b"\n")]
    kinds = [str(_saved.kind_of(document)) for document in documents]
    if sorted(kinds) not in (["Confusion"], ["Curve"], ["Confusion", "Curve"]):
        raise ValueError(f"It should hold a Confusion, a Curve or one of each, not {kinds!r:.100}.")
    return [_saved.restore(_KINDS[kind], each) for kind, each in zip(kinds, documents, strict=True)]


def _check_fit(total: Confusion | Curve, part: Confusion | Curve, path: Path) -> None:
    """Looks for slips that adding would let through."""
    if total.rows and part.rows and total.weighted != part.weighted:
        raise ValueError("Some of the files were saved with --weight, and others without.")
    known = set(total.labels)
    by_lower_case = {str(label).lower(): label for label in known.difference(part.labels)}
    for label in part.labels:
        if label not in known and (twin := by_lower_case.get(str(label).lower())) is not None:
            warn(
                f"{path} has {label!r} where earlier files have {twin!r}. They are counted as "
                "different classes. To make them one, count with --case fold."
            )
            return


def merged(paths: Sequence[Path]) -> Counts:
    totals: dict[str, Any] = {}
    for path in paths:
        try:
            states = {state.KIND: state for state in _load(path)}
            if totals and totals.keys() != states.keys():
                raise ValueError(
                    f"It was not saved with the same of --pred and --score as {paths[0]}."
                )
            for kind in totals:
                _check_fit(totals[kind], states[kind], path)
            totals = {kind: totals.get(kind, 0) + state for kind, state in states.items()}
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return Counts.of(list(totals.values()))
