"""Paired tests of two models' scores."""

import numpy as np

from .. import _core
from .._types import Floats
from . import statistics
from .joint import Units
from .paired_test import FEWEST_BUCKETS, Settings, Tests


def compare_scores(
    counts: _core.PairedCounts,
    model: int,
    settings: Settings,
    *,
    has_sampling_weights: bool,
    by_group: bool,
) -> Tests:
    found = counts.score_changes(settings.metric, model, has_sampling_weights, by_group)
    tests = Tests.of(*found, settings)
    for at in np.flatnonzero(tests.words == "Maximum").tolist():
        own = _redrawn(
            counts.part(at) if by_group else counts, model, settings, has_sampling_weights
        )
        for column, (figure,) in zip(tests, own, strict=True):
            column[at] = figure
    return tests


def _redrawn(
    counts: _core.PairedCounts, model: int, settings: Settings, has_sampling_weights: bool
) -> Tests:
    """For a widest gap, which no influence describes. Both models share each draw."""
    classes, given, buckets, models = counts.scores(model)
    # A seed has to give the same draws, in whatever order the rows came.
    order = np.lexsort([own for own in (given, classes, *models, buckets) if own is not None])
    given, _, buckets = Units(given, None, buckets).pick(order)
    weights = np.ones(len(order)) if given is None else given * 1.0
    ranked = [_core.score_cells(classes[order] == 1, scores[order]) for scores in models]

    def of_models(draws: Floats) -> list[Floats]:
        found = []
        for scores, amounts, cells in ranked:
            by_cell = np.array([np.bincount(cells, own, len(amounts)) for own in draws])
            found.append(_core.score_draws(settings.metric, scores, by_cell))
        return found

    shapes, places, factors = np.ones(len(weights)), np.arange(len(weights)), weights
    if buckets is not None:
        found, places = np.unique(buckets, return_inverse=True)
        if len(found) < FEWEST_BUCKETS:
            return Tests.refused("FewClusters", 1)
    elif not has_sampling_weights:
        shapes, factors = weights, shapes

    def difference(draws: Floats) -> Floats:
        a, b = of_models(draws[:, places] * factors)
        return b - a

    draws = statistics.redraw(shapes, difference, settings.resamples, settings.seed)
    rarer = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    p_value = min(1.0, 2 * (int(rarer) + 1) / (len(draws) + 1))
    figures = np.array([*statistics.middle(draws, settings.confidence), p_value])
    return Tests._make([*of_models(weights[None]), *figures[:, None], np.array(["dirichlet"])])
