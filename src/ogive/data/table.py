"""Columns of cells, before anything is known about what they mean. Every reader ends here."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ogive.arrays import Flags, Integers
from ogive.data.column import Column
from ogive.errors import InputError
from ogive.wording import listing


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

    @property
    def source(self) -> str:
        """What to call it in a message."""
        return str(self.path or "the data")

    @property
    def height(self) -> int:
        return len(self.columns[0].codes)

    def place(self, row: int, column: Column) -> str:
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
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
            names = [column.name for column in self.columns]
            near = get_close_matches(str(name), names, 1)
            hint = f"Did you mean {near[0]!r}?" if near else f"Its columns are {listing(names)}."
            raise InputError(f"{option} names {name!r}, but {self.source} has no such column. {hint}")
        return found

    def without_rows(self, dropped: Flags, note: str) -> Self:
        if not dropped.any():
            return self
        if dropped.all():
            raise InputError(f"{self.source} has no rows of people.")
        lines = None if self.lines is None else self.lines[~dropped]
        columns = tuple(column.keeping(~dropped) for column in self.columns)
        return replace(self, columns=columns, lines=lines, notes=(*self.notes, note))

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
    return "".join(name.casefold().split())
