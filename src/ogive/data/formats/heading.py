"""Finding the table among rows of cells: its title rows, its header and its body."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from ogive.arrays import Integers
from ogive.data import vocabulary
from ogive.data.column import NO_VALUE, Column, parse_numbers
from ogive.data.decision import Decision
from ogive.data.formats.records import Record
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import InputError, empty_file
from ogive.messages import Message
from ogive.wording import counted


@dataclass(frozen=True)
class Heading:
    path: Path
    names: list[str]
    named: bool
    start: int
    """The body's first line."""
    notes: list[str]
    decision: Decision
    above: list[list[str]]

    @classmethod
    def of(cls, path: Path, records: list[Record], header: bool | None) -> Self:
        """Find the header and the start of the body among the first rows that hold anything."""
        if not records:
            raise empty_file(path)
        within_limit(path, max(len(record.cells) for record in records), "columns")
        top = _top_row(records)
        top = top if header is False else _header_near(records, top)
        first, body = records[top], records[top + 1 :]
        named = _is_header(first.cells, body) if header is None else header
        if named and not body:
            raise InputError(f"{path} has a header, but no rows below it.")
        names = first.cells
        reason = f"Line {first.line} holds {'the names of the columns' if named else 'answers'}, "
        reason += f"as it is {'un' * named}like the lines below it." if header is None else Message("as {header} says.")
        notes = [f"Skipped {counted(top, 'title row')} above the table."] if top else []
        if not named:
            names = [str(index + 1) for index in range(max(len(first.cells), _usual_width(records[top:])))]
            doubt = "The first row looks like answers, not names, "
            notes.append(doubt + Message("so the columns are numbered ({header} overrides)."))
        elif all(len(row.cells) == len(names) + 1 for row in body) and all(row.cells[-1] for row in body[:3]):
            names = ["", *names]  # R's write.table leaves out the header of the row names
        names, start = [" ".join(name.split()) for name in names], body[0].line if named else first.line
        above = [(row.cells + [""] * len(names))[: len(names)] for row in records[:top]]
        return cls(path, names, named, start, notes, Decision("header", reason, header is not None), above)

    def table(self, cells: pl.DataFrame, lines: Integers, encoding: str | None) -> Table:
        columns = [Column.of_text(name, texts) for name, texts in zip(self.names, cells, strict=True)]
        nameless = [len(col.counts) == 1 and col.labels == [""] and not (self.named and col.name) for col in columns]
        # In a file without names, an empty column between others is an item that nobody answered.
        edges = np.minimum.accumulate(nameless) | np.minimum.accumulate(nameless[::-1])[::-1]
        places = np.flatnonzero(np.logical_not(nameless if self.named else edges)).tolist()
        if not (kept := tuple(columns[place] for place in places)):
            raise InputError(f"{self.path} has no columns that hold anything.")
        above = tuple(tuple(row[place] for place in places) for row in self.above)
        table = Table(
            kept, self.named, self.path, encoding, lines, tuple(self.notes), decisions=(self.decision,), above=above
        )
        empty = np.ones(len(cells), bool)
        for column in kept:
            if not empty.any():
                break
            empty &= (pl.Series(column.values) == "").to_numpy()[column.codes]
        return table.without_rows(empty, f"Skipped {counted(empty.sum(), 'empty row')}.")


def _usual_width(records: list[Record]) -> int:
    widths = Counter(len(record.cells) for record in records[len(records) // 3 :])
    return max(widths, key=lambda width: (widths[width], width))


def _top_row(records: list[Record]) -> int:
    """The first row of the table proper. Titles above it are thin, or are cut into a different number of cells."""
    width = _usual_width(records)
    fullest = max(record.filled for record in records if len(record.cells) >= width)
    for index, record in enumerate(records[:-1]):
        if record.cells[0].startswith("#") and record.cells[0] != "#" and len(record.cells) != width:
            continue
        if record.filled == 2 and record.cells[0].endswith(":") and len(record.cells) > 2:  # as in 'Course:, Geo 101'
            continue
        following = records[index + 1]
        thin = 2 * record.filled <= fullest and fullest > 1
        if not thin and len(record.cells) >= width - 1:
            # A long title can fall into about as many pieces as there are columns, but then a header follows it.
            if len(record.cells) == width or len(following.cells) < width - 1 or index + 2 >= len(records):
                return index
            measured = (parse_numbers(following.cells) % 1 > 0).any()
            if measured or not _is_header(following.cells, records[index + 2 :]):
                return index
        elif len(record.cells) >= width and not _has_header_below(records, index, fullest):
            return index  # a person who answered little, in a file with no header
    return len(records) - 1


def _header_near(records: list[Record], top: int) -> int:
    """A key or the maxima may stand above the header. Such a row is no header itself, and has no person's id.

    So may a row of topics, which repeat.
    """
    if _is_header(records[top].cells, records[top + 1 :]):
        first, second = records[top], records[min(top + 1, len(records) - 1)]
        topics = len(set(first.cells) - {""}) <= first.filled / 2 and len(set(second.cells)) == len(first.cells)
        numbered = 2 * sum(vocabulary.is_question(cell) for cell in second.cells) > second.filled
        return top + (topics and numbered and top + 2 < len(records))
    full = [index for index in range(top, len(records) - 1) if records[index].filled > 2]  # the rest are titles
    for above, index in pairwise(full[:4]):
        labelled = any(map(_labels_a_row, records[above].cells))
        if not labelled and records[above].filled >= max(row.filled for row in records[index:]):
            break
        if _is_header(records[index].cells, records[index + 1 :]):
            return index
    return top


def _labels_a_row(cell: str) -> bool:
    return vocabulary.is_key(cell) or vocabulary.is_maxima(cell) or vocabulary.is_points(cell)


def _has_header_below(records: list[Record], index: int, fullest: int) -> bool:
    below = next((at for at in range(index + 1, len(records)) if 2 * records[at].filled > fullest), None)
    lone_title = records[index].filled == 1 and " " in "".join(records[index].cells)
    return lone_title or (below is not None and _is_header(records[below].cells, records[below + 1 :]))


def _is_header(cells: list[str], body: list[Record]) -> bool:
    """A header's cells are unlike those below them, or they count upward."""
    names = [cell for cell in cells if cell]
    numbers = parse_numbers(names)
    if not names:
        return False
    addresses_below = any("@" in cell for row in body[:2] for cell in row.cells)
    if addresses_below and any("@" in cell and " " not in cell for cell in cells):
        return False
    counting = numbers[~np.isnan(numbers)]
    if len(counting) >= max(3, len(names) / 2) and counting[0] in (0, 1) and (np.diff(counting) == 1).all():
        return True
    import_ids_below = any("importid" in row.cells[0].lower() for row in body[:2])
    if import_ids_below and any(len(cell) > 5 and cell.isalpha() for cell in cells):
        return True  # Qualtrics repeats its header's words below it
    if body and _has_long_ids(cells) and not _has_long_ids(body[len(body) // 2].cells):
        return True
    if _repeats_answers(cells, body):
        return False
    seen = {cell.casefold() for record in body for cell in record.cells}
    further = {cell.casefold() for record in body[1:] for cell in record.cells[:3]}  # a second header may repeat it
    if any(_heads_people(name) and name.casefold() not in further for name in cells[:3] if name):
        return True
    below = parse_numbers(list(seen))
    continuous = np.count_nonzero(~np.isnan(below)) > max(12, 1.5 * len(body))
    strange = 0
    for name, number in zip(names, numbers, strict=True):
        if np.isnan(number):
            strange += (
                name.casefold() not in seen
                and name.casefold() not in NO_VALUE
                and not _looks_like_an_answer(name, seen)
            )
        else:
            strange += bool(body) and not continuous and number not in below and len(set(names)) == len(names)
    return 2 * strange > len(names) or (2 * strange == len(names) and len(set(names)) == len(names) > 2)


def _has_long_ids(cells: list[str]) -> bool:
    """Nearly all are different numbers of four digits or more, as ids of people or of questions are."""
    return len({cell for cell in cells if len(cell) > 3 and cell.isdecimal()}) >= max(4, 0.8 * len(cells))


def _heads_people(cell: str) -> bool:
    return len(cell) > 2 or cell.lower() == "id" if vocabulary.is_id(cell) else vocabulary.is_personal_name(cell)


def _repeats_answers(cells: list[str], body: list[Record]) -> bool:
    """Whether, over the columns of one-character answers, this row has such answers too. Names may be most of a row."""
    columns = zip(cells, *(record.cells for record in body if len(record.cells) == len(cells)), strict=True)
    short = [(first, below) for first, *below in columns if len(below) > 1 and max(map(len, below)) == 1]
    firsts = [first for first, _ in short]
    given = {cell for _, below in short for cell in below}
    return len(firsts) > 1 and set(firsts) <= given and firsts != sorted(set(firsts))


def _looks_like_an_answer(name: str, seen: set[str]) -> bool:
    """With few rows to go by, a lone letter is an answer even if nobody else gave it."""
    return len(name) == 1 and all(len(cell) <= 1 for cell in seen) and not any(cell.isdigit() for cell in seen)
