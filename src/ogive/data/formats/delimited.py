"""CSV, TSV and tables between spaces."""

import numpy as np
import polars as pl

from ogive.arrays import Integers
from ogive.data.formats.heading import Heading
from ogive.data.formats.records import SPACES, TextFile
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import InputError
from ogive.wording import counted, listing


def read(file: TextFile, encoding: str | None, header: bool | None) -> Table:
    heading = Heading.of(file.path, file.first_records(), header)
    start, width = heading.start, len(heading.names)
    loaded = _load_regular(file, start, width) or _load_irregular(file, start, width, heading.notes)
    return heading.table(*loaded, encoding)


def _load_regular(file: TextFile, start: int, width: int) -> tuple[pl.DataFrame, Integers] | None:
    """The quick way, for a body with one row a line and every row the same length."""
    text, body = file.text, 0
    for _ in range(start - 1):
        body = text.index("\n", body) + 1
    height = text.count("\n", body)
    if file.separator == SPACES or text.count(file.separator, body) != height * (width - 1):
        return None
    if text.find('"', body) >= 0 and max(text.find(' "', body), text.find('" ', body)) >= 0:
        return None
    try:
        cells = pl.read_csv(
            text.encode(), has_header=False, separator=file.separator, infer_schema=False, skip_lines=start - 1
        )
    except pl.exceptions.PolarsError:
        return None
    return (cells, start + np.arange(height)) if cells.shape == (height, width) else None


def _load_irregular(file: TextFile, start: int, width: int, notes: list[str]) -> tuple[pl.DataFrame, Integers]:
    """Row by row, because polars pads a short row in silence and names no line for a long one."""
    within_limit(file.path, width * file.text.count("\n"), "cells")
    rows, lines, short = [], [], []
    for record in file.records():
        line, cells = record
        if line < start or not (record.filled or len(cells) > 1):
            continue
        # Between spaces an empty cell leaves no trace, so a short row's cells could belong to any column.
        if any(cells[width:]) or (len(cells) < width and file.separator == SPACES):
            remedy = "Write NA for a missing value" if len(cells) < width else "Look for a stray separator there"
            raise InputError(f"{file.path}, line {line} has {counted(len(cells), 'cell')}, not {width}. {remedy}.")
        if len(cells) < width and record.filled:
            short.append(line)
        rows.append(cells[:width] + [""] * (width - len(cells)))
        lines.append(line)
    if short:
        notes.append(f"Rows with too few cells, read as ending in blanks: {len(short):,} (line {listing(short)}).")
    columns = {str(index): cells for index, cells in enumerate(zip(*rows, strict=True))}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)), np.array(lines)
