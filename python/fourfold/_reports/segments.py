"""Gathers the weak segments."""

from typing import Any, Protocol

from .._core import Metric
from .._errors import NoIntervalError
from .._inference.segments.search import MOST_LISTED
from .._inference.segments.weakest import Finding
from .._types import Data
from .gather import Gathering, why
from .model import Search, WeakSegment, defined

MIN_ROWS = 100
USUAL_LIMIT = 10


class Searched(Protocol):
    @property
    def features(self) -> tuple[str, ...]: ...
    @property
    def _has_baseline(self) -> bool: ...
    def _coarse_features(self) -> list[str]: ...
    def _weakest(
        self, metric: str, labels: Data, bounds: tuple[int, int]
    ) -> tuple[list[dict[str, Any]], list[Finding], int]: ...


def search(state: Searched, metric: str, report: Gathering) -> Search:
    limit = min(report.limit or 0, MOST_LISTED) if report.is_limit_given else USUAL_LIMIT
    asked = Search(metric, state.features, state._has_baseline, MIN_ROWS, limit)
    labels = report.labels if Metric(metric).is_average else None
    try:
        segments, findings, tried = state._weakest(metric, labels, (MIN_ROWS, limit))
    except NoIntervalError as error:
        return asked._replace(reason=why(error._reason))
    found = list(map(_segment, segments, findings, strict=True))
    return asked._replace(tried=tried, found=found, coarse=state._coarse_features())


def _segment(conditions: dict[str, Any], finding: Finding) -> WeakSegment:
    _, rows, own, rest, p_value = finding
    value, baseline, change = (
        map(defined, (*own.models, own.value)) if own.models else (defined(own.value), None, None)
    )
    low, high = defined(own.low), defined(own.high)
    reason = why(own.reason) if low is None else None
    return WeakSegment(
        conditions, rows, value, baseline, change, low, high, defined(rest.value), p_value, reason
    )
