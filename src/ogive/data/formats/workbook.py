"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ogive.data import vocabulary
from ogive.data.formats.heading import Heading
from ogive.data.formats.records import LOOK, Record
from ogive.data.limits import within_limit
from ogive.data.table import Table, plain_name
from ogive.errors import InputError, empty_file, unreadable
from ogive.messages import Message
from ogive.wording import listing

if TYPE_CHECKING:
    from fastexcel import ExcelSheet

_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!", "Ref": "#REF!"}
_KAHOOT_SHEETS = ("rawreportdatadata", "kahoot!summary")  # those with answers, the best first
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')


def read(path: Path, raw: bytes, sheet: str | None, header: bool | None) -> Table:
    sheets = _sheets(path, raw)
    keys = [name for name in sheets if vocabulary.is_key(name)] if len(sheets) > 1 else []
    name = _choose_sheet(path, sheets, sheet, keys)
    cells = sheets[name]
    filled = np.flatnonzero(cells.select(pl.any_horizontal(pl.all() != "")).to_series())
    heading = Heading.of(path, [Record(row + 1, list(cells.row(row))) for row in filled[:LOOK].tolist()], header)
    table = heading.table(cells[heading.start - 1 :], np.arange(heading.start, len(cells) + 1), None)
    small = (other for other in sheets if other != name and np.prod(sheets[other].shape) < 100_000)
    others = {other: list(map(list, sheets[other].rows())) for other in small}
    table = table.noting(f"Read the sheet {name!r}.") if len(sheets) > 1 else table
    return table.with_known(sheets=others, key_sheet=next((key for key in keys if key in others), None))


def key_rows(path: Path, raw: bytes) -> list[list[str]]:
    sheets = _sheets(path, raw)
    named = list(sheets) if len(sheets) == 1 else [name for name in sheets if vocabulary.is_key(name)]
    if len(named) != 1:
        raise InputError(f"{path} has the sheets {listing(sheets)}. Name the one with the key 'Key'.")
    return list(map(list, sheets[named[0]].rows()))


def _sheets(path: Path, raw: bytes) -> dict[str, pl.DataFrame]:
    """The sheets that are visible and hold anything, as text."""
    import fastexcel

    with unreadable(path, "a workbook"):
        if raw.startswith(b"PK"):
            _check_size(path, zipfile.ZipFile(io.BytesIO(raw)))
        book = fastexcel.read_excel(raw)
        loaded = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names)
        sheets = {sheet.name: _cells(sheet) for sheet in loaded if sheet.visible == "visible" and sheet.width}
    sheets = {name: cells.select(pl.all().fill_null("").str.strip_chars()) for name, cells in sheets.items()}
    if not (sheets := {name: cells for name, cells in sheets.items() if any((col != "").any() for col in cells)}):
        raise empty_file(path)
    return sheets


def _cells(sheet: "ExcelSheet") -> pl.DataFrame:
    """A sheet's cells. An error stays in its cell, as a spreadsheet writes it to a CSV."""
    batch, failed = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    for error in failed.errors if failed else ():
        row, column = error.offset_position
        kind = re.search(r"Error\((\w+)\)", error.detail)
        columns[column].scatter(row, _ERRORS.get(kind[1] if kind else "", "#VALUE!"))
    return pl.DataFrame(columns)


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could take all memory."""
    within_limit(path, sum(member.file_size for member in archive.infolist()), "bytes when unpacked")
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        columns, height = set(), 0
        for match in _FILLED_CELL.finditer(archive.read(name)):
            columns.add(match[1])
            height = max(height, int(match[2]))
        numbers = (sum((char - 64) * 26**place for place, char in enumerate(letters[::-1])) for letters in columns)
        within_limit(path, max(numbers, default=0) * height, "cells in a sheet")


def _choose_sheet(path: Path, sheets: dict[str, pl.DataFrame], wanted: str | None, keys: list[str]) -> str:
    if wanted is not None:
        matches = [name for name in sheets if plain_name(name) == plain_name(str(wanted))]
        if not matches:
            raise InputError(f"{path} has no sheet {wanted!r} with anything in it. It has {listing(sheets)}.")
        return matches[0]
    if kahoot := [name for known in _KAHOOT_SHEETS for name in sheets if plain_name(name) == known]:
        return kahoot[0]
    others = [name for name in sheets if name not in keys] or list(sheets)
    tables = [name for name in others if min(sheets[name].shape) > 2] or others
    if len(tables) > 1:
        raise InputError(
            Message("{} has tables on the sheets {}. Choose one with {sheet}.", path, listing(tables)),
            {name: {"sheet": name} for name in tables},
        )
    return tables[0]
