"""The goals, one module a section. K is the number of classes."""

from benchmarks.rows import (
    class_scores,
    counts,
    files,
    footprint,
    inputs,
    intervals,
    objects,
    parity,
    scores,
    segments,
)

SECTIONS = {
    "Counts": counts.ROWS,
    "Other inputs": inputs.ROWS,
    "Scores": scores.ROWS,
    "Objects": objects.ROWS,
    "Class scores": class_scores.ROWS,
    "Intervals": intervals.ROWS,
    "Segments": segments.ROWS,
    "Files": files.ROWS,
    "File variants": files.VARIANT_ROWS,
    "Truth in another file": files.JOIN_ROWS,
    "Parity": parity.ROWS,
    "Footprint": footprint.ROWS,
}
