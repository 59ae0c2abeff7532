"""A line for each person, with one character for each answer: scanner files, and Iteman's.

A space is an answer here, so lines are cut by position.
"""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ogive.arrays import Flags
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.formats.records import TextFile
from ogive.data.limits import within_limit
from ogive.data.table import Key, Table
from ogive.errors import InputError
from ogive.messages import Message
from ogive.wording import counted

_ITEMAN = re.compile(r" *(\d{1,3}) (\S| ) (\S| ) +(\d{1,2}) *")
_LINE = re.compile(
    r"(?!.*\d\.\d+ )[^,;\t|]*?(?:(?<![A-Za-z])[A-FTYN*?_.-]{5,}|(?<![A-Za-z])[a-e*?_.-]{6,}|"
    r"[\d*?_]{5,})[A-Za-z\d*?_. -]*"
)
_OMITTED = "._-"
_FEWEST_ITEMS = 5

Lines = list[tuple[int, str]]


def read(file: TextFile, id_width: int | None) -> Table | None:
    if id_width is not None and (not isinstance(id_width, int) or id_width < 0):
        raise InputError(Message("{id_width} must be a whole number of characters, 0 or more.", id_width=id_width))
    sample = [line for line in file.text[:100_000].split("\n")[:100] if line.strip()]
    control = next(
        (index for index, line in enumerate(sample[:4]) if _is_iteman(line, sample[index + 1 : index + 4])), None
    )
    conforming = [bool(_LINE.fullmatch(line[:2000].rstrip())) for line in sample]
    pieces = [len(piece) for line in sample for piece in line.split()]
    # A table between spaces may have one long column.
    spaced = len(pieces) >= 4 * len(sample) and np.median(pieces or [0]) <= 2
    if control is None and id_width is None and (spaced or 2 * sum(conforming) <= len(sample)):
        return None
    lines = [(number, line.rstrip()) for number, line in enumerate(file.text.split("\n"), 1) if line.strip()]
    if control is not None:
        return _iteman(file, lines[control:])
    titles = next((index for index, line in enumerate(sample) if conforming[index] or not _is_title(line)), 0)
    table = _scanned(file, lines[titles:], id_width)
    return table.noting(f"Skipped {counted(titles, 'title row')} above the answers.") if table and titles else table


def _is_title(line: str) -> bool:
    """Whether a line has words, and does not end in answers."""
    ends_in_answers = re.search(r"(\s\s[A-F]|\s[A-F]{2,}|\s[A-F] [A-F]|\s\s\d|\d{5})[A-F\d*?_. -]*$", line)
    return bool(re.search(r"[a-z]{3}", line)) and not ends_in_answers


def _is_iteman(line: str, following: list[str]) -> bool:
    control = _ITEMAN.fullmatch(line)
    return bool(control and len(following) == 3 and following[1].strip().isdigit() and len(following[1].strip()) > 1)


def _iteman(file: TextFile, lines: Lines) -> Table:
    control = _ITEMAN.fullmatch(lines[0][1])
    assert control is not None
    count, omitted, unreached, width = int(control[1]), control[2].upper(), control[3].upper(), int(control[4])
    key, _, included = (line.strip().upper() for _, line in lines[1:4])
    if len(key) != count or len(included) != count or not key.isalnum() or len(lines) < 5:
        raise InputError(
            f"{file.path} starts like an Iteman file of {counted(count, 'item')}. "
            "It needs a key of that many letters or digits, the option counts, the include flags, and then the answers."
        )
    # Iteman takes 1 and A, 2 and B, and so on, as the same answer.
    pairs = list(zip("123456789", "ABCDEFGHI", strict=True))
    swaps = dict(pairs if key.isalpha() else [pair[::-1] for pair in pairs] if key.isdigit() else [])
    kept = [place for place, flag in enumerate(included) if flag not in "N0"]
    swaps |= {unreached: "not reached", omitted: ""}
    table = _table(file, lines[4:], width, [width + place for place in kept], width + count, swaps)
    names = tuple(str(place + 1) for place in kept)
    table = table.renamed([*table.names[: bool(width)], *names])
    left_out = f" Its include flags leave out {counted(count - len(kept), 'item')}." if len(kept) < count else ""
    table = table.noting(f"Read as an Iteman file. An item that was not reached has no score.{left_out}")
    return table.with_known(items=names, key=Key(tuple(key[place] for place in kept), names), missing=("not reached",))


def _scanned(file: TextFile, lines: Lines, id_width: int | None) -> Table | None:
    within_limit(file.path, longest := max(len(line) for _, line in lines), "columns")
    within_limit(file.path, longest * len(lines), "cells")
    grid = _grid(lines, longest)
    used = (grid != " ").any(axis=0)
    start = _answers_start(file, grid, used) if id_width is None else id_width
    if start is None:
        return None
    places = (start + np.flatnonzero(used[start:])).tolist()
    if not places:
        raise InputError(
            Message("{} has no answers after the first {} characters of its lines. Check {id_width}.", file.path, start)
        )
    keyed = [index for index, (_, line) in enumerate(lines) if vocabulary.is_key(line[:start])]
    if len(keyed) > 1:
        raise InputError(f"{file.path} has {len(keyed)} key lines. Save each version of the exam in a file of its own.")
    key = Key(tuple(entry.strip() for entry in grid[keyed[0], places].tolist())) if keyed else None
    people = [line for index, line in enumerate(lines) if index not in keyed]
    table = _table(file, people, start, places, longest, dict.fromkeys(_OMITTED, ""))
    note = Message("Read as one character for each answer, from column {} ({id_width} overrides).", start + 1)
    note += " A line holds the key." if key else ""
    return table.noting(note).with_known(items=tuple(col.name for col in table.columns[bool(start) :]), key=key)


def _answers_start(file: TextFile, grid: NDArray[np.str_], used: Flags) -> int | None:
    """Fields are parted by columns that are blank on every line. The answers are the last, and any like it before."""
    starts = np.flatnonzero(used & ~np.append(False, used[:-1])).tolist()
    ends = (1 + np.flatnonzero(used & ~np.append(used[1:], False))).tolist()
    widths = np.subtract(ends, starts)
    if widths[len(widths) > 1 :].max() < _FEWEST_ITEMS:
        return None  # a table between spaces, with long ids
    letters, digits = np.char.isalpha(grid).sum(axis=0), np.char.isdigit(grid).sum(axis=0)
    lettered = letters > digits
    if len(starts) > 1:  # answers may come in blocks, after one or more fields about the person
        first = len(starts) - 1
        alphabets = [
            set(np.unique(grid[:, start:end]).tolist()) - set(_OMITTED + " *?")
            for start, end in zip(starts, ends, strict=True)
        ]
        while (
            first > 1
            and widths[first - 1] >= 3
            and len(alphabets[first - 1] - alphabets[-1]) <= 1 < len(alphabets[first - 1] & alphabets[-1])
        ):
            first -= 1
        return int(starts[first])
    if lettered[-1] and not lettered[used].all():
        return int(np.flatnonzero(~lettered)[-1] + 1)
    varieties = np.array([len(np.unique(col)) for col in grid.T[used]])
    if varieties[:12].max() > np.median(varieties) + 2 or (len(grid) > 20 and varieties[0] == 1):
        template = "Cannot tell where the ids end and the answers start in {}. Say so with {id_width}."
        raise InputError(Message(template, file.path))
    return 0


def _grid(lines: Lines, width: int) -> NDArray[np.str_]:
    return np.array([line.ljust(width) for _, line in lines]).view("U1").reshape(len(lines), width)


def _table(file: TextFile, lines: Lines, start: int, places: list[int], longest: int, swaps: dict[str, str]) -> Table:
    if not lines or not places:
        raise InputError(f"{file.path} has no lines of answers.")
    if overlong := [number for number, line in lines if len(line) > longest]:
        raise InputError(f"{file.path}, line {overlong[0]} has more answers than there are items.")
    text = pl.Series([line for _, line in lines], dtype=pl.String)
    columns = [Column.of_text("id", text.str.slice(0, start))] if start else []
    for number, place in enumerate(places, 1):
        columns.append(Column.of_text(str(number), text.str.slice(place, 1).str.to_uppercase().replace(swaps)))
    return Table(tuple(columns), True, file.path, lines=np.array([number for number, _ in lines]))
