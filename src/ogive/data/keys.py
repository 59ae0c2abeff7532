"""Answer keys, in whatever form they come."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ogive.data import vocabulary
from ogive.data.column import parse_numbers
from ogive.data.formats import contents, sheet_rows
from ogive.data.formats.records import SPACES, TextFile
from ogive.data.frames import as_table, cell_text
from ogive.data.table import Key, Table
from ogive.errors import InputError
from ogive.files import PathLike, as_path
from ogive.messages import Message

KeySource = PathLike | Mapping[str, object] | Iterable[object]

_POINT_HEADINGS = ("points", "point", "marks", "weight", "max points", "points possible", "max score", "value", "score")
_ANSWER_HEADINGS = ("answer", "answers", "response", "ans", "x")


class KeyOfBank(dict[str, str]):
    """A key for whichever of its items a table has. An empty entry is an item that holds marks."""

    def __init__(self, entries: Mapping[str, str], items: Iterable[str] = ()) -> None:
        super().__init__(dict.fromkeys(items, "") | dict(entries))

    def among(self, table: Table) -> Key | None:
        present = {name: entry for name, entry in self.items() if table.find(name) is not None}
        return Key(tuple(present.values()), tuple(present)) if any(present.values()) else None


def read_key(source: KeySource, table: Table) -> Key:
    """Read a key in any of its forms. `table` is the answers, whose column names tell item names from entries."""
    if isinstance(source, str) and source in table.known.sheets:
        return _from_rows(table.known.sheets[source], table, None)
    if isinstance(source, str) and not os.path.isfile(source) and re.fullmatch(r"[\w|,; ]+", source):  # noqa: PTH113
        return Key(tuple(typed_key(source)))
    if isinstance(source, str | os.PathLike):
        return _from_file(as_path(source), table)
    if hasattr(source, "columns"):
        frame = as_table(source)
        rows = [frame.names, *map(frame.row, range(frame.height))]
        return _from_rows(rows, table, None)
    if hasattr(source, "items"):  # a dict, or a pandas Series, whose index may be mere positions
        pairs = list(source.items())
        by_position = not isinstance(source, Mapping) and [name for name, _ in pairs] == list(range(len(pairs)))
        names = None if by_position else tuple(str(name) for name, _ in pairs)
        return Key(tuple(_entry(entry) for _, entry in pairs), names)
    if not isinstance(source, Iterable) or isinstance(source, set):
        template = "{key} is not a key. Give a file, a list in item order, or a dict by item name."
        raise InputError(Message(template, key=source))
    return Key(tuple(map(_entry, source)))


def typed_key(text: str) -> list[str]:
    """A key's entries from 'DBAD', or from entries with spaces or commas between them."""
    parts = re.split(r"\s*[,;]\s*|\s+", text.strip())
    return parts if len(parts) > 1 else re.findall(r"\w(?:\|\w)*", text)


def _entry(entry: object) -> str:
    if isinstance(entry, list | tuple | set):
        raise InputError(f"The key entry {entry!r} is ambiguous. Write 'A|C' to accept either, or 'AC' to want both.")
    return cell_text(entry)


def _from_file(path: Path, table: Table) -> Key:
    if (rows := sheet_rows(path, raw := contents(path))) is not None:
        return _from_rows(rows, table, path)
    file = TextFile.of(path, raw, table.encoding)
    numbered = re.findall(r"^ *(\d+)[.):] *([^\d\s,;][^,;\t\n]*)$", file.text, re.MULTILINE)
    if len(numbered) > 1 and [int(number) for number, _ in numbered] == list(range(1, len(numbered) + 1)):
        return Key(tuple(entry.strip() for _, entry in numbered), None, path)
    rows = [record.cells for record in file.records()]
    if len(rows) > 2 and len(rows[-1]) > 1 and vocabulary.words(rows[-1][0]) in ("total", "sum"):
        rows.pop()
    if file.separator in (SPACES, "|"):
        # In a key, these occur within entries too: they separate cells only if they cut every line alike.
        lines = [record.cells for record in TextFile(path, file.text, "\t").records()]
        widths = {len(row) for row in rows if row}
        if len(widths) > 1 or widths == {1}:
            rows = lines
    return _from_rows(rows, table, path)


def _from_rows(rows: list[list[str]], table: Table, path: Path | None) -> Key:
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows if any(row)]
    if any(sum(map(bool, row)) > 1 for row in rows[1:]):  # titles and footnotes fill one cell, and name no item
        rows = [row for row in rows if sum(map(bool, row)) > 1 or _names_items(["".join(row)], table)]
    columns = [list(col) for col in zip(*rows, strict=True) if any(col)]
    rows = [list(row) for row in zip(*columns, strict=True)]
    if not rows:
        raise InputError(f"There is no key in {path or 'that table'}: it is empty.")
    for lines in (columns, rows):
        worth = next((line for line in lines if vocabulary.words(line[0]) in _POINT_HEADINGS), None)
        if len(lines) > 1 and worth:
            return _with_points([line for line in lines if line is not worth], worth, table, path)
    if len(rows) == 1 or len(columns) == 1:
        entries = _without_heading(rows[0] if len(rows) == 1 else columns[0], table)
        if _names_items(entries, table) and not any({*entries} & {*col.labels} for col in table.columns):
            raise InputError(f"{path or 'The key'} names the items, but not their answers. Add a column headed 'key'.")
        return Key(tuple(entries[0] if len(entries) == 1 and entries[0].isalpha() else entries), None, path)
    lines = rows if len(rows) == 2 < len(columns) else columns

    labels = next((line for line in lines if _names_items(line, table)), None)
    labels = labels or next(filter(_numbers_items, lines), None)
    others = [line for line in lines if line is not labels]
    headed = [line for line in others if _is_heading(line[0])]
    if len(headed or others) != 1:
        raise InputError(
            f"Cannot find the key in {path or 'that table'}. It should have one column of answers, "
            f"or one of item names as in {table.source}, beside one headed 'key'."
        )
    entries = (headed or others)[0]
    if labels is None:
        names = next(line for line in lines if line is not entries)
        if any(vocabulary.stem(name) is not None for name in names[1:]):  # named items, but not these
            return Key(tuple(entries[1:]), tuple(names[1:]), path)
        return Key(tuple(entries[1:]), None, path)
    pairs = list(zip(labels, entries, strict=True))
    if headed or (table.find(labels[0]) is None and vocabulary.stem(labels[0]) is None):
        pairs = pairs[1:]
    if lines is rows:  # a copy of the answers' header may include columns that are not items
        pairs = [(name, entry) for name, entry in pairs if entry or vocabulary.stem(name) is not None]
    if not _names_items(labels, table):
        return Key(tuple(entry for _, entry in sorted(pairs, key=lambda pair: int(pair[0]))), None, path)
    return Key(tuple(entry for _, entry in pairs), tuple(name for name, _ in pairs), path)


def _with_points(lines: list[list[str]], worth: list[str], table: Table, path: Path | None) -> Key:
    """The points are read as a second key, so that they are put in order in the same way."""
    key = _from_rows(list(map(list, zip(*lines, strict=True))), table, path)
    headed = [line for line in lines if _is_heading(line[0])]
    beside = [["key", *worth[1:]], *(line for line in lines if headed and line not in headed)]
    points = parse_numbers(
        pl.Series(_from_rows(list(map(list, zip(*beside, strict=True))), table, path).entries, dtype=pl.String)
    )
    if len(points) != len(key.entries) or np.isnan(points).any():
        raise InputError(f"In {path or 'the key'}, the column {worth[0]!r} needs a number for each item.")
    return replace(key, points=tuple(points.tolist()))


def _names_items(cells: list[str], table: Table) -> bool:
    if not table.named or len(set(cells)) < 0.8 * len(cells):
        return False
    return 2 * sum(bool(cell) and table.find(cell) is not None for cell in cells) >= len(cells)


def _numbers_items(cells: list[str]) -> bool:
    numbers = cells if cells[0].isdecimal() else cells[1:]
    return sorted(numbers) == sorted(str(number + 1) for number in range(len(numbers)))


def _is_heading(cell: str) -> bool:
    return vocabulary.is_key(cell) or (vocabulary.words(cell) in _ANSWER_HEADINGS and cell != "X")


def _without_heading(cells: list[str], table: Table) -> list[str]:
    """Drop the title and heading above the entries: words that nobody gave as an answer."""
    headings = [index for index, cell in enumerate(cells[:5]) if _is_heading(cell)]
    if headings:
        return cells[headings[-1] + 1 :]
    first = cells[0]
    if len(cells) > 1 and len(first) > 2 and re.search(r"[^\W\dA-Ja-j]", first) and "|" not in first:
        given = {label.casefold() for col in table.columns if col.variety < 1000 for label in col.labels}
        if first.casefold() not in given:
            return _without_heading(cells[1:], table)
    return cells
