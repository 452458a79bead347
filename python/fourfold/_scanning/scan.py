"""The `scan` of every kind of state."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .._sources.request import Request
from .._sources.sources import Sources
from .._types import Column
from .class_scores import ScoresAccumulator
from .kinds import ConfusionAccumulator, CurveAccumulator
from .label_types import options_in_case
from .paired import PairedLabelsAccumulator, PairedScoresAccumulator
from .ranked import RankedAccumulator
from .reading import Reading
from .segments import SegmentsAccumulator, settle_ranges
from .slips import no_headings
from .states import StateAccumulator


def accumulator_in(sources: Sources, blank: Any) -> StateAccumulator:
    """For `Segments`, it reads the first rows, and may change the request of `sources`."""
    request = sources.request
    if blank.KIND == "Segments":
        options = options_in_case(blank._options, request.case)
        blank = settle_ranges(blank, sources, no_headings(options, request))
        return SegmentsAccumulator(blank, sources.request)
    of_classes = RankedAccumulator if request.columns_of("ranked") else ScoresAccumulator
    paired = PairedScoresAccumulator if "baseline" in request.numbers else PairedLabelsAccumulator
    kinds: dict[str, type[StateAccumulator]]
    kinds = {"Confusion": ConfusionAccumulator, "Curve": CurveAccumulator, "Paired": paired}
    return kinds.get(blank.KIND, of_classes)(blank, request)


def scan[S](
    blank: S,
    source: Any,
    labels: dict[str, Any],
    numbers: dict[str, Any],
    weight: Column | None,
    by: Column | Iterable[Column] | None,
    cluster: Column | None,
    truth: Any,
    on: Column | Iterable[Column] | None,
    reading: Reading,
    features: Column | Iterable[Column] | None = None,
) -> S:
    """The counts of the rows in `source`, of the kind and with the options of `blank`."""
    if unknown := reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"scan() got an unexpected keyword argument {min(unknown)!r}")
    request = Request.of(labels, numbers, weight, by, cluster, **reading).with_features(features)
    if getattr(blank, "multilabel", False):
        request = replace(request, lists=(*request.lists, *labels))
    sources = Sources(source, truth, on, request)
    accumulator = accumulator_in(sources, blank)
    options = accumulator.options
    result: S = sources.count(
        accumulator, options["missing"], no_headings(options, request)
    ).result()
    return result
