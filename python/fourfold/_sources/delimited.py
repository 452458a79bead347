"""Reads CSV and TSV files, strictly from their header on."""

from collections.abc import Iterator
from functools import partial
from string.templatelib import Template

from .._core import TextFormat
from .._messages import Message, Option
from .batch import Piece
from .blocks import TextFile
from .header import Layout, find_layout
from .list_columns import name_several
from .names import matcher
from .request import NO_HEADER, SEVERAL, NoSuchColumn, Request
from .text_batch import Reader, wanted_columns
from .text_faults import Wording


def delimited_pieces(text: TextFile, request: Request) -> Iterator[Piece]:
    layout = find_layout(text.file, text.ahead, request)
    text.skip(layout.start)
    reader = reader_for(text, layout, request)
    for block in text.blocks(reader.format, reader.wording):
        yield Piece(partial(reader.batches, block), block.size)


def reader_for(text: TextFile, layout: Layout, request: Request) -> Reader:
    places = dict(zip(request.names, map(matcher(layout.names), request.names), strict=True))
    repeats = {at for found in places.values() for at in found[1:]} - {
        found[0] for found in places.values() if found
    }
    names = [name for at, name in enumerate(layout.names) if at not in repeats]
    try:
        constants = text.file.find_columns(names, request)[1]
    except NoSuchColumn as error:
        if not request.header or any(places.values()):
            raise
        remedy = t" If that is a row, number the columns from 1, with {NO_HEADER}."
        raise NoSuchColumn(Message.of(t"{error}" + remedy)) from None
    for argument in SEVERAL:
        if argument in request.labels | request.numbers:
            cause = t"{text.file.path} has one value in each field, and no lists. "
            raise ValueError(Message.of(cause + t"{name_several(argument)}"))
    fields = [
        (layout.unnamed + at, own) for own in wanted_columns(request) for at in places[own.name]
    ]
    decimal = request.decimal
    if decimal is None and (numbers := [at for at, own in fields if own.role == "number"]):
        decimal = layout.dialect.mark_in(text.ahead, layout.width, numbers)
    # Where fields are separated by semicolons, a comma is the usual decimal mark.
    decimal = decimal or (None if layout.separator == ";" else ".")
    format = TextFormat.delimited(
        layout.dialect,
        layout.width,
        layout.names if request.header else [],
        [(at, own.role) for at, own in fields],
        (request.null, decimal, request.keeps_blank_rows),
    )
    wanted = [own for _, own in fields]
    wording = Wording(
        text.file.path, [own.name for own in wanted], decimal, _width(layout, request)
    )
    return Reader(format, wanted, constants, request, wording)


def _width(layout: Layout, request: Request) -> Template:
    first = "the header" if request.header and not layout.unnamed else "the first row"
    if layout.width > 1 and request.header:
        return t"{first} has {layout.width}."
    remedy = t"If {layout.separator!r} is not its separator, name that with {Option('separator')}."
    return t"{first} has {layout.width}. " + remedy
