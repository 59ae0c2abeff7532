"""Columns of cells, before anything is known about what they mean. Every reader ends here."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats, Integers
from ogive.data.column import Column, parse_numbers
from ogive.errors import InputError
from ogive.wording import hint


@dataclass(frozen=True)
class Key:
    entries: tuple[str, ...]
    names: tuple[str, ...] | None = None
    """The item that each entry belongs to; None where they go by position."""
    path: Path | None = None
    points: tuple[float, ...] | None = None

    def points_for(self, columns: Sequence[Column]) -> list[float] | None:
        if self.points is None or self.names is None:
            return None if self.points is None else list(self.points)
        worth = dict(zip(map(plain_name, self.names), self.points, strict=True))
        return [worth[plain_name(column.name)] for column in columns]


@dataclass(frozen=True)
class Known:
    """What a file's layout has settled. Columns go by their names."""

    items: tuple[str, ...] | None = None
    no_items: tuple[str, ...] = ()
    id: str | None = None
    answers: Mapping[str, Column] = field(default_factory=dict)
    """For each item whose column holds scores, the answers that earned them."""
    maxima: Mapping[str, float] = field(default_factory=dict)
    """Each item's full marks, which perhaps nobody earned."""
    key: Key | None = None
    missing: tuple[str, ...] = ()
    attempts: Floats | None = None
    """A number for each row, which rises from a person's first attempt to their last."""
    slots: bool = False
    """Whether, in different versions of the exam, a column may be a different item."""
    sheets: Mapping[str, list[list[str]]] = field(default_factory=dict)
    """A workbook's other sheets."""
    key_sheet: str | None = None


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    named: bool
    """False where the columns' names are only their numbers."""
    path: Path | None = None
    encoding: str | None = None
    lines: Integers | None = None
    """The line of the file that each row came from."""
    notes: tuple[str, ...] = ()
    known: Known = field(default_factory=Known)

    @property
    def source(self) -> str:
        """What to call it in a message."""
        return str(self.path or "the data")

    @property
    def height(self) -> int:
        return len(self.columns[0].codes)

    def place(self, row: int, column: Column) -> str:
        lines = self.lines if column.lines is None else column.lines
        where = f"row {row + 1}" if lines is None else f"{'line' if self.path else 'row'} {lines[row]}"
        return f"{self.source}, {where}, column {column.name!r}"

    def row(self, row: int) -> list[str]:
        return [column.label_at(row) for column in self.columns]

    def find(self, name: object) -> int | None:
        """The column with this name; failing that, the one that differs only in case and spaces."""
        found = self._by_name.get(str(name)) or self._by_name.get(plain_name(str(name)), [])
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Give each its own name.")
        return found[0] if found else None

    def index(self, name: object, option: str) -> int:
        found = self.find(name)
        if found is None:
            remedy = hint(name, [column.name for column in self.columns], "Its columns")
            raise InputError(f"{option} names {name!r}, but {self.source} has no such column. {remedy}")
        return found

    def without_rows(self, dropped: Flags, note: str) -> Self:
        if not dropped.any():
            return self
        if dropped.all():
            raise InputError(f"{self.source} has no rows of people.")
        lines = None if self.lines is None else self.lines[~dropped]
        columns = tuple(column.keeping(~dropped) for column in self.columns)
        answers = {name: column.keeping(~dropped) for name, column in self.known.answers.items()}
        attempts = None if self.known.attempts is None else self.known.attempts[~dropped]
        return replace(self, columns=columns, lines=lines).noting(note).understood(answers=answers, attempts=attempts)

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def understood(self, **known: Any) -> Self:
        return replace(self, known=replace(self.known, **known))

    def with_items(
        self, items: Sequence[Column], used: Collection[int], answers: Sequence[Column] = (), maxima: Sequence[str] = ()
    ) -> Self:
        """With these columns as its items, in place of those that were `used` to make them."""
        names, gone = tuple(column.name for column in items), set(used)
        taken = set(names)
        others = (
            replace(own, name=f"{own.name} (not the item)") if own.name in taken else own
            for index, own in enumerate(self.columns)
            if index not in gone
        )
        return replace(self, columns=(*others, *items), named=True).understood(
            items=names,
            answers=dict(zip(names, answers, strict=False)),
            maxima=dict(zip(names, parse_numbers(pl.Series(maxima, dtype=pl.String)).tolist(), strict=False)),
        )

    def identified_by(self, *names: str) -> Self:
        """The first of these columns that it has, filled for most people."""
        found = (self.columns[index] for name in names if (index := self.find(name)) is not None)
        return self.understood(
            id=next((own.name for own in found if 2 * own.counts[own.empty].sum() < self.height), None)
        )

    def rows_where(self, rows: list[int]) -> Flags:
        return np.isin(np.arange(self.height), rows)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            exact.setdefault(column.name, []).append(index)
            loose.setdefault(plain_name(column.name), []).append(index)
        return loose | exact


def plain_name(name: str) -> str:
    """Without case, spaces, or the apostrophe that keeps a spreadsheet from running a name as a formula."""
    return "".join(unicodedata.normalize("NFC", name).casefold().split()).removeprefix("'")
