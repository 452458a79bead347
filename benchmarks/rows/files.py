"""Scans of files that are in the page cache. Each has eight columns, unless its row says more."""

from functools import partial

from benchmarks import file_peers, prediction_files
from benchmarks.calls import written_as
from benchmarks.race import Race


def _matrix(ff, file):
    return ff.Confusion.scan(file.path, true="label", pred="prediction").matrix()


def _joined_matrix(ff, file, truth):
    columns = {"true": "label", "pred": "prediction", "on": "id"}
    return ff.Confusion.scan(file.path, truth=truth.path, **columns).matrix()


def _accuracies(ff, file):
    counts = ff.Confusion.scan(file.path, true="label", pred="prediction", by="shop")
    return counts.table("accuracy")["accuracy"]


def _auc(ff, file):
    return ff.Curve.scan(file.path, true="is_fraud", score="score").score("roc_auc")


# fourfold's call, the peers and the right answer.
WORK = {
    "labels": (
        _matrix,
        [file_peers.polars_matrix, file_peers.duckdb_matrix],
        prediction_files.right_matrix,
    ),
    "labels by key": (
        _accuracies,
        [file_peers.polars_accuracies, file_peers.duckdb_accuracies],
        prediction_files.right_accuracies,
    ),
    "AUC": (_auc, [file_peers.polars_auc], prediction_files.right_auc),
}
FORMATS = {"parquet": "Parquet", "csv": "CSV", "csv.gz": "gzip CSV", "jsonl": "JSON Lines"}
LEADS = {
    ("parquet", "labels"): 2,
    ("parquet", "labels by key"): 2,
    ("parquet", "AUC"): 6,
    ("csv", "labels"): 1.5,
    ("csv", "labels by key"): 2,
    ("csv", "AUC"): 3,
    ("csv.gz", "labels"): 1,
    ("jsonl", "labels"): 1.5,
}
VARIANTS = {"quoted": "quoted text", "wide": "200 columns", "parts": "2,000 parts"}
# Of a plain file's lead, a variant has to keep this much.
KEPT_LEAD = 0.8


def _race(format, work, variant=None):
    call, peers, reference = WORK[work]
    rows = (2_000_000 if format == "jsonl" else 5_000_000) // (10 if variant == "wide" else 1)
    size = f"{rows // 10**6}M" if rows >= 10**6 else f"{rows // 1000}k"
    return Race(
        ", ".join(filter(None, [VARIANTS.get(variant), FORMATS[format], work, size])),
        rows,
        partial(prediction_files.written, format, variant),
        written_as(call),
        peers=peers,
        reference=reference,
        lead=round(LEADS[format, work] * (KEPT_LEAD if variant else 1), 2),
    )


ROWS = [_race(format, work) for format, work in LEADS]
VARIANT_ROWS = [
    _race(format, work, variant)
    for variant in VARIANTS
    for format, work in LEADS
    if (format, variant) != ("parquet", "quoted")
]
JOIN_ROWS = [
    Race(
        f"joined on {spelling} ids, {FORMATS[format]}, 5M",
        5_000_000,
        partial(prediction_files.split_in_two, format, spelling),
        written_as(_joined_matrix),
        peers=[file_peers.polars_joined_matrix, file_peers.duckdb_joined_matrix],
        reference=prediction_files.right_matrix,
        lead=1,
    )
    for format in ("parquet", "csv")
    for spelling in ("dense", "scattered", "text")
]
