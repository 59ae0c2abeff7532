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
    name = _chosen(path, sheets, sheet, keys)
    cells = sheets[name]
    filled = np.flatnonzero(cells.select(pl.any_horizontal(pl.all() != "")).to_series())
    heading = Heading.of(path, [Record(row + 1, list(cells.row(row))) for row in filled[:LOOK].tolist()], header)
    table = heading.table(cells[heading.start - 1 :], np.arange(heading.start, len(cells) + 1), None)
    others = {
        other: list(map(list, own.rows()))
        for other, own in sheets.items()
        if other != name and np.prod(own.shape) < 100_000
    }
    table = table.noting(f"Read the sheet {name!r}.") if len(sheets) > 1 else table
    return table.understood(sheets=others, key_sheet=next((own for own in keys if own in others), None))


def key_rows(path: Path, raw: bytes) -> list[list[str]]:
    sheets = _sheets(path, raw)
    named = list(sheets) if len(sheets) == 1 else [name for name in sheets if vocabulary.is_key(name)]
    if len(named) != 1:
        raise InputError(f"{path} has the sheets {listing(sheets)}. Name the one with the key 'Key'.")
    return list(map(list, sheets[named[0]].rows()))


def _sheets(path: Path, raw: bytes) -> dict[str, pl.DataFrame]:
    """Those that are visible and hold anything, as text."""
    import fastexcel

    with unreadable(path, "a workbook"):
        if raw.startswith(b"PK"):
            _check_size(path, zipfile.ZipFile(io.BytesIO(raw)))
        book = fastexcel.read_excel(raw)
        loaded = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names)
        sheets = {own.name: _cells(own) for own in loaded if own.visible == "visible" and own.width}
    sheets = {name: cells.select(pl.all().fill_null("").str.strip_chars()) for name, cells in sheets.items()}
    if not (sheets := {name: cells for name, cells in sheets.items() if any((column != "").any() for column in cells)}):
        raise empty_file(path)
    return sheets


def _cells(sheet: "ExcelSheet") -> pl.DataFrame:
    """An error stays in its cell, as a spreadsheet writes it to a CSV."""
    batch, found = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    for error in found.errors if found else ():
        row, column = error.offset_position
        kind = re.search(r"Error\((\w+)\)", error.detail)
        columns[column].scatter(row, _ERRORS.get(kind[1] if kind else "", "#VALUE!"))
    return pl.DataFrame(columns)


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could take all memory."""
    within_limit(path, sum(each.file_size for each in archive.infolist()), "bytes when unpacked")
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        columns, height = set(), 0
        for match in _FILLED_CELL.finditer(archive.read(name)):
            columns.add(match[1])
            height = max(height, int(match[2]))
        width = max(
            (sum((letter - 64) * 26**place for place, letter in enumerate(own[::-1])) for own in columns), default=0
        )
        within_limit(path, width * height, "cells in a sheet")


def _chosen(path: Path, sheets: dict[str, pl.DataFrame], wanted: str | None, keys: list[str]) -> str:
    if wanted is not None:
        found = [name for name in sheets if plain_name(name) == plain_name(str(wanted))]
        if not found:
            raise InputError(f"{path} has no sheet {wanted!r} with anything in it. It has {listing(sheets)}.")
        return found[0]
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
