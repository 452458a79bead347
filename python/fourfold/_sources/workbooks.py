"""Reads a sheet of an Excel workbook as the CSV file of the same table, so both mean the same."""

import csv
import datetime
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import python_calamine as calamine

from .._inputs.key_values import key_of
from .._messages import Message, Option
from .names import matcher, matches
from .paths import File
from .request import Request, listed
from .stores import Held

_HEADER_ROWS = 101
"""A header and the most lines of titles that the reader of CSV allows above it."""


def as_csv(file: File, request: Request) -> tuple[File, Request]:
    with file.open() as stream:
        data = io.BytesIO(stream.read())
    with _reading(file), calamine.load_workbook(data) as workbook:
        name, sheet = _sheet(file, workbook, request)
    file = file._replace(path=f"{file.path}[{name}]", format="delimited", compression=None)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_lines(file, sheet, request))
    content = text.getvalue().encode()
    decimal = request.decimal or "."
    dialect = replace(request, separator=",", decimal=decimal, encoding=None, escape=None)
    return file._replace(origin=Held(content), size=len(content)), dialect


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise ValueError(f"{file.path} has a password. Save it without one.") from None
    except (calamine.CalamineError, OSError) as error:
        raise ValueError(f"{file.path} cannot be read as a workbook: {error}") from None


def _sheet(file: File, workbook: Any, request: Request) -> tuple[str, Any]:
    """The one that is named, or else the only one that has the named columns."""
    kind = calamine.SheetTypeEnum.WorkSheet
    names = [own.name for own in workbook.sheets_metadata if own.typ == kind]
    if request.sheet is not None:
        if not (found := matches(request.sheet, names)):
            cause = f"has no sheet {request.sheet!r}. Its sheets are {listed(names)}"
            raise ValueError(f"{file.path} {cause}.")
        names = [names[at] for at in found]
    sheets = ((name, workbook.get_sheet_by_name(name, load_merged_cells=True)) for name in names)
    fitting = [own for own in sheets if len(names) == 1 or _fits(file, own[1], request)]
    if len(fitting) == 1:
        return fitting[0]
    cause = (
        f"has the named columns in several sheets: {listed([name for name, _ in fitting])}"
        if fitting
        else f"has the named columns in none of its sheets: {listed(names)}"
    )
    raise ValueError(Message.of(t"{file.path} {cause}. Name one with {Option('sheet')}."))


def _top(sheet: Any) -> list[list[Any]]:
    return list(sheet.to_python(skip_empty_area=False, nrows=_HEADER_ROWS))


def _fits(file: File, sheet: Any, request: Request) -> bool:
    if not request.header:
        return bool(sheet.height)
    glob = request.glob
    wanted = [name for name in file.own_names(request) if not glob or name != glob.text]
    rows = (list(map(_text, row)) for row in _top(sheet))
    return any(all(map(matcher(row), wanted)) and (not glob or glob.among(row)) for row in rows)


def _named_places(sheet: Any, request: Request) -> set[int]:
    """Those that may turn out to be of a named column."""
    if not request.header:
        return {int(name) - 1 for name in request.names if name.isdecimal()}
    finders = (matcher(map(_text, row)) for row in _top(sheet))
    return {at for find in finders for name in request.names for at in find(name)}


def _lines(file: File, sheet: Any, request: Request) -> Iterator[list[str]]:
    """One for each row from the sheet's first, so that a line has the number that Excel shows."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    named = _named_places(sheet, request)
    # Only the first of some merged cells holds the value that all their rows show.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1] if left in named else ():
            row[left] = rows[top][left]
    for number, row in enumerate(rows, 1):
        line = [_text(cell, request.decimal) for cell in row]
        for at, cell in enumerate(row):
            if at not in named:
                line[at] = line[at].replace("\n", " ").replace("\r", " ")
            elif isinstance(cell, calamine.CellError) and line[at] not in ("#N/A", *request.null):
                cause = t"{file.path}: row {number} has the error {line[at]}. Repair its formula, "
                remedy = t"or call it missing with {Option('null', line[at])}."
                raise ValueError(Message.of(cause + remedy))
        yield line


def _text(cell: Any, decimal: str | None = None) -> str:
    match cell:
        case str():
            return cell
        case float() if cell.is_integer() and abs(cell) < 2**63:  # Excel has no other numbers.
            return str(int(cell))
        case float():
            return repr(cell).replace(".", decimal or ".")
        case calamine.CellError():
            return cell.value
        case datetime.timedelta():
            return str(key_of(cell))
    return str(cell)
