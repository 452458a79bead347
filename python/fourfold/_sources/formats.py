"""Tells a file's format from its name or, where that says nothing, from its first bytes."""

import codecs
import os
import re
from contextlib import suppress
from typing import Literal

type Format = Literal["parquet", "arrow", "npy", "npz", "excel", "delimited", "json"]

TYPED: tuple[Format, ...] = ("parquet", "arrow", "npy", "npz")
TEXT: tuple[Format, ...] = ("delimited", "json")
FORMATS: dict[str, Format] = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm"], "excel"),
    ".npy": "npy",
    ".npz": "npz",
}
WITHOUT_A_READER = {
    *(".zip", ".tar", ".tgz", ".7z", ".xls", ".xlsb", ".ods", ".orc", ".avro"),
    *(".pkl", ".pickle", ".h5", ".hdf5", ".sqlite"),
}
SNIFFED_BYTES = 1 << 20
"""bzip2 gives nothing before a whole block has come."""

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
_COMPRESSED = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bz2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd"),
    "lz4": re.compile(rb"\x04\x22\x4d\x18"),
    "xz": re.compile(rb"\xfd7zXZ\0"),
}
_BINARY: dict[Format, re.Pattern[bytes]] = {
    # A header may start with a column called PAR1.
    "parquet": re.compile(rb"PAR1[\0-\x08\x0e-\x1f]"),
    "arrow": re.compile(rb"ARROW1\0\0|\xff\xff\xff\xff"),
    "npy": re.compile(rb"\x93NUMPY"),
    "npz": re.compile(rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy", re.DOTALL),
    "excel": re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/|xl/)", re.DOTALL),
}
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')


def split_name(path: str) -> tuple[str, str, str | None]:
    """The stem, the extension and the compression: "a.CSV.gz" gives "a", ".csv" and "gzip"."""
    stem, extension = os.path.splitext(path)
    if compression := _COMPRESSIONS.get(extension.lower()):
        stem, extension = os.path.splitext(stem)
    return stem, extension.lower(), compression


def binary_format(start: bytes) -> Format | None:
    return next((format for format, mark in _BINARY.items() if mark.match(start)), None)


def compression_of(start: bytes) -> str | None:
    return next((name for name, mark in _COMPRESSED.items() if mark.match(start)), None)


def first_text(start: bytes, compression: str | None, size: int) -> bytes:
    """Up to `size` bytes of what a file holds, with the ASCII of UTF-16 as plain ASCII."""
    text = _unpacked(start, compression, size) if compression else start[:size]
    for mark in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        text = text.removeprefix(mark)
    return text.replace(b"\0", b"")


def text_format(start: bytes, compression: str | None) -> Format:
    return "json" if _JSON.match(first_text(start, compression, 1 << 12)) else "delimited"


def _unpacked(start: bytes, compression: str, size: int) -> bytes:
    """Nothing if it is damaged, which its reader will say."""
    import lzma

    import pyarrow as pa

    with suppress(OSError, lzma.LZMAError, pa.ArrowException):
        if compression == "xz":
            return lzma.LZMADecompressor().decompress(start, size)
        return bytes(pa.CompressedInputStream(pa.BufferReader(start), compression).read(size))
    return b""
