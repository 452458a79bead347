"""Counts predictions against a truth from another source."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from ..._messages import Message
from ..accumulator import Accumulator, counted
from ..any_source import Cluster, Files, Source, Table
from ..cluster_frames import Frame
from ..tables import batches_of
from .by_id import paired_by_id
from .by_line import PAIR_BY_ID, paired_by_line
from .plan import Plan
from .rows import Gathered, Rows, Stretch


def count_paired[A: Accumulator](predictions: Source, truth: Source, plan: Plan, blank: A) -> A:
    if plan.is_by_line:
        if not (isinstance(predictions, Files | Table) and isinstance(truth, Files | Table)):
            cause = "The rows of a Dask or Spark dataframe have no sure order"
            raise ValueError(Message.of(t"{cause}. Instead, {PAIR_BY_ID}."))
        with closing(paired_by_line(predictions, truth, plan)) as batches:
            return counted(blank, batches)
    if (
        isinstance(predictions, Cluster)
        and isinstance(truth, Cluster)
        and predictions.engine is truth.engine
    ):
        return _count_on_cluster(predictions, truth, plan, blank)
    own, theirs = (
        Rows(side.count(request, Gathered(request, plan.has_text_labels)).stretches, side.name)
        for side, request in ((predictions, plan.predictions), (truth, plan.truth))
    )
    return counted(blank, paired_by_id(own, theirs, plan))


def _count_on_cluster[A: Accumulator](
    predictions: Cluster, truth: Cluster, plan: Plan, blank: A
) -> A:
    """The cluster brings equal ids together, and each bucket is then paired as files are."""
    frames = predictions.asked(plan.predictions), truth.asked(plan.truth)
    asked = [frame.without_data() for frame in frames]

    def count(*tables: Any) -> A:
        own, theirs = map(_shuffled_rows, tables, asked, strict=True)
        return counted(blank, paired_by_id(own, theirs, plan))

    total: A = predictions.engine.count_by_bucket(frames, count, blank)
    return total


def _shuffled_rows(table: Any, frame: Frame) -> Rows:
    batches = batches_of(table, frame.request, frame.name)
    stretches = (replace(Stretch.of(own, frame.request), row_number=None) for own in batches)
    return Rows(stretches, frame.name)
