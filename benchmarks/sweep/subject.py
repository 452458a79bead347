"""A public call and its scikit-learn equivalent."""

import math
from dataclasses import dataclass

from benchmarks.calls import Calls, Prepare
from benchmarks.sweep.shapes import Kind

# scikit-learn builds the whole confusion matrix for several metrics.
DENSE = {"max_classes": 1_000}


@dataclass(frozen=True)
class Subject:
    name: str
    kind: Kind
    calls: Calls
    takes_pos_label: bool = False
    # False where the two libraries lay out the same numbers differently.
    comparable: bool = True
    # The most that either library can do in reasonable time and memory.
    max_rows: float = math.inf
    max_classes: float = math.inf
    # Work that both libraries have to do, by name, if that is more than writing the result's bytes.
    floor: tuple[str, Prepare] | None = None

    def call(self, prepare, inputs):
        options = {"pos_label": inputs.greatest_label} if self.takes_pos_label else {}
        return prepare(*inputs.columns, **options)
