"""From a file to a table of cells. One module for each kind of file."""

from dataclasses import replace
from pathlib import Path

from ogive.data.formats import delimited, harness, json_lines, statistical, strings, workbook
from ogive.data.formats.records import TextFile
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import InputError
from ogive.files import read_bytes
from ogive.messages import Message

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: Path,
    *,
    encoding: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    id_width: int | None = None,
    answers: bool = False,
) -> Table:
    """`answers` says that it may be in a layout that only answers come in."""
    if answers and path.is_dir():
        return harness.read_folder(path, lambda log: TextFile.of(log, contents(log), encoding))
    file = opened(path, contents(path), encoding, sheet, header)
    if isinstance(file, Table):
        return file
    special = (harness.read(file) if answers else None) or json_lines.read(file)
    table = special or (strings.read(file, id_width) if answers else None) or delimited.read(file, encoding, header)
    return replace(table, notes=(*file.notes, *table.notes))


def opened(
    path: Path, raw: bytes, encoding: str | None, sheet: str | None = None, header: bool | None = None
) -> Table | TextFile:
    """A file is known by its contents. Text is only decoded, as it may be laid out in many ways."""
    if raw.startswith(_WORKBOOKS):
        return workbook.read(path, raw, sheet, header)
    if sheet is not None:
        raise InputError(Message("{} is not a workbook, so it has no sheets. Leave out {sheet}.", path))
    return statistical.read(path, raw, encoding) or TextFile.of(path, raw, encoding)


def contents(path: Path) -> bytes:
    if path.is_file():
        within_limit(path, path.stat().st_size, "bytes")
    return read_bytes(path)


def sheet_rows(path: Path, raw: bytes) -> list[list[str]] | None:
    """The cells of a workbook's key sheet, or of its only one. None if it is no workbook."""
    return workbook.key_rows(path, raw) if raw.startswith(_WORKBOOKS) else None
