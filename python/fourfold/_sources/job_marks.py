"""Refuses the output of a job that has not finished, or whose own log says that it is other files.

Spark, Hadoop and Databricks keep their state beside the rows, in files whose names start with `_`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from urllib.parse import unquote

from .paths import File
from .stores import Entry, Store

MARK = re.compile(
    r"_(SUCCESS|temporary|delta_log|(common_|spark_)?metadata|(started|committed)_.*)", re.DOTALL
)
_IN_PROGRESS = re.compile(r"_temporary|\.spark-staging-.*|__magic.*", re.DOTALL)
_READ_THE_TABLE = "Read it with Polars or Spark, and scan that."


def check_folders(store: Store, folders: Iterable[str], files: Iterable[File]) -> None:
    """`folders` are the real paths of those that were searched, and `files` are to be read."""
    names_in: dict[str, list[str]] = defaultdict(list, {folder: [] for folder in folders})
    with_parquet: dict[str, None] = {}
    for file in files:
        folder, name = store.split(file.real_path or file.path)
        names_in[folder].append(name)
        if file.format == "parquet":
            with_parquet[folder] = None
    for folder in dict.fromkeys(own for at in with_parquet for own in _upwards(store, at)):
        _check_no_table(store, folder)
    outputs: dict[str, list[str]] = defaultdict(list)
    for folder, names in names_in.items():
        _check_commits(store, folder, names)
        if "_temporary" in PurePath(folder).parts:
            raise _unfinished(folder, "it lies within _temporary")
        for output in _upwards(store, folder):
            outputs[output] += names
            if "=" not in store.split(output)[1]:  # Only a partition is part of a job above it.
                break
    for folder, names in outputs.items():
        entries = _entries(store, folder)
        if mark := next(filter(_IN_PROGRESS.fullmatch, entries), None):
            raise _unfinished(folder, f"{mark} is still in it")
        if "_spark_metadata" in entries:
            _check_stream_log(store, folder, names)


def _upwards(store: Store, folder: str) -> Iterator[str]:
    yield folder
    while (above := store.split(folder)[0]) != folder:
        yield (folder := above)


def _entries(store: Store, folder: str) -> dict[str, Entry]:
    """One may be allowed to read files, but not to list the folders around them."""
    with suppress(PermissionError):
        return store.entries(folder)
    return {}


def _has_folder(store: Store, folder: str, name: str) -> bool:
    with suppress(PermissionError):
        return (entry := store.entry(store.join(folder, name))) is not None and (
            entry.kind == "folder"
        )
    return False


def _check_no_table(store: Store, folder: str) -> None:
    is_iceberg = _has_folder(store, folder, "metadata") and any(
        ".metadata.json" in name for name in _entries(store, store.join(folder, "metadata"))
    )
    if is_iceberg or any(_has_folder(store, folder, log) for log in ("_delta_log", ".hoodie")):
        raise ValueError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
            + _READ_THE_TABLE
        )


def _unfinished(folder: str, sign: str) -> ValueError:
    return ValueError(
        f"The job that writes {folder} has not finished: {sign}. Wait for the job, or run it "
        "again. If the rows are complete, remove that mark."
    )


def _overridden(folder: str, log: str, name: str) -> ValueError:
    return ValueError(
        f"{folder} holds {name}, which is no part of the job's output according to {log}. "
        "Remove the files that the log leaves out, or read the folder with Spark and scan that."
    )


def _unreadable(path: str) -> ValueError:
    return ValueError(f"{path} should list a job's files, but cannot be read. {_READ_THE_TABLE}")


def _check_commits(store: Store, folder: str, names: list[str]) -> None:
    """Databricks marks each write as started, and then lists the files it added and removed."""
    entries, to_read = _entries(store, folder), set(names)
    for mark in [name for name in entries if name.startswith(("_started_", "_committed_"))]:
        state, _, write = mark[1:].partition("_")
        if state == "started" and f"_committed_{write}" not in entries:
            raise _unfinished(folder, f"{mark} has no _committed_{write}")
        if state == "committed" and entries[mark].size:
            with store.open(path := store.join(folder, mark)) as stream:
                try:
                    commit = json.load(stream)
                    added, removed = set(commit.get("added", ())), set(commit.get("removed", ()))
                except ValueError, TypeError, AttributeError, RecursionError:
                    raise _unreadable(path) from None
            # A task that failed leaves its file behind, under the number of the write.
            of_failed_tasks = {name for name in names if f"-tid-{write}-" in name} - added
            if dropped := (removed & to_read) | of_failed_tasks:
                raise _overridden(folder, mark, min(dropped))


def _check_stream_log(store: Store, folder: str, names: list[str]) -> None:
    """Each batch of a Spark stream has a file with a version, and then a line for each part."""
    log, committed = store.join(folder, "_spark_metadata"), set()
    for batch in filter(re.compile(r"\d+(\.compact)?").fullmatch, store.entries(log)):
        with store.open(path := store.join(log, batch)) as stream:
            try:
                parts = [json.loads(line) for line in stream.read().splitlines()[1:]]
                added = (part["path"] for part in parts if part.get("action", "add") == "add")
                committed |= {unquote(own.rpartition("/")[2]) for own in added}
            except ValueError, TypeError, LookupError, AttributeError, RecursionError:
                raise _unreadable(path) from None
    if strays := set(names) - committed:
        raise _overridden(folder, "_spark_metadata", min(strays))
