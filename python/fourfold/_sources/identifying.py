"""Settles which reader a file goes to."""

from . import formats
from .formats import FORMATS, SNIFFED_BYTES, TEXT, split_name
from .paths import File
from .pipes import Pipe
from .stores import Origin

_CODECS = (".gzip", ".snappy", ".zstd", ".br")


def file_at(origin: Origin, path: str, size: int, real: str | None, is_named: bool) -> File | None:
    """None for a file of no known format, unless it is named, which makes it text."""
    stem, extension, compression = split_name(path)
    format = FORMATS.get(extension)
    if extension in formats.WITHOUT_A_READER and is_named:
        raise ValueError(f"{path} cannot be read. Save it as Parquet, CSV or JSON Lines.")
    # One such as a.parquet.bak was renamed to keep it out.
    if not (format or is_named or extension in _CODECS) and split_name(stem)[1] in FORMATS:
        return None
    # Hive gives its Parquet files no extension, and others name them after the codec within.
    if format is None or (compression and format not in TEXT):
        start = origin.start(path, SNIFFED_BYTES if is_named else 1 << 10)
        if binary := formats.binary_format(start):
            format, compression = binary, None
        elif format is not None:
            raise ValueError(f"{path} is compressed as a whole. Unpack it first.")
        elif is_named:
            compression = compression or formats.compression_of(start)
            format = formats.text_format(start, compression)
    return format and File(path, format, compression, size, origin, real)


def piped(path: str) -> File:
    """Its first bytes may be long in coming, so its format is open until it is `identified`."""
    return File(path, None, None, 0, Pipe(path))


def identified(file: File) -> File:
    if file.format is not None or not isinstance(pipe := file.origin, Pipe):
        return file
    file = file_at(pipe, file.path, 0, None, is_named=True) or file
    return file if file.format in TEXT else file._replace(origin=pipe.copy, size=pipe.copy.size)
