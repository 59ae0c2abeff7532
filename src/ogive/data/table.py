"""Columns of cells, before anything is known about what they mean. Every reader ends here."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.data import vocabulary
from ogive.data.column import Column, parse_numbers
from ogive.data.decision import Decision, Subject
from ogive.errors import InputError
from ogive.messages import Message, Option, Typed
from ogive.wording import hint


@dataclass(frozen=True)
class Key:
    entries: tuple[str, ...]
    names: tuple[str, ...] | None = None
    """The item that each entry belongs to; None where they go by position."""
    path: Path | None = None
    points: tuple[float, ...] | None = None

    def worth(self, name: str) -> float:
        """The points that it gives an item by name, or 0."""
        return self.points_for(()).get(plain_name(name), 0)

    def points_for(self, keyed: Sequence[str]) -> dict[str, float]:
        """By plain item name. `keyed` are the items that entries go with by position."""
        pairs = zip(self.names or keyed, self.points or (), strict=False)
        return {plain_name(name): points for name, points in pairs if points == points}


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
    texts: Mapping[str, str] = field(default_factory=dict)
    """The wording of each question that has one."""
    survey: bool = False
    """Whether it is from a survey program, where questions on age or sex are numbered like the items."""
    blocks: Mapping[str, str] = field(default_factory=dict)
    """For the columns of a grid of questions, the grid's name."""
    roster: tuple[str, ...] = ()
    """Columns that say who a person is, where their names may not show it."""
    metrics: tuple[str, ...] = ()
    """In a long table, the columns that each hold scores of their own kind."""
    total: str | None = None
    """The column that the items should add up to, perhaps after rescaling."""
    doubtful: Mapping[str, str] = field(default_factory=dict)
    """Items whose scores may not be the true ones, each with the reason."""
    key: Key | None = None
    version_keys: Mapping[str, Key] = field(default_factory=dict)
    """In place of `key`, where the file has one for each version."""
    missing: tuple[str, ...] = ()
    attempts: Floats | None = None
    """A number for each row, which rises from a person's first attempt to their last."""
    slots: bool = False
    """Whether, in different versions of the exam, a column may be a different item."""
    keys_by_row: Mapping[str, Column] = field(default_factory=dict)
    """For each item, the right answer that each person was marked by."""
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
    decisions: tuple[Decision, ...] = ()
    above: tuple[tuple[str, ...], ...] = ()
    """The rows over the header, with a cell for each column as it was read."""

    @property
    def source(self) -> str:
        """What messages call the table."""
        return f"{self.path or 'the data'}"

    @property
    def height(self) -> int:
        return len(self.columns[0].codes)

    @property
    def names(self) -> list[str]:
        return [col.name for col in self.columns]

    def at(self, indices: Iterable[int]) -> list[Column]:
        return [self.columns[index] for index in indices]

    def place(self, row: int, column: Column) -> str:
        lines = self.lines if column.lines is None else column.lines
        where = f"row {row + 1}" if lines is None else f"{'line' if self.path else 'row'} {lines[row]}"
        return f"{self.source}, {where}, column {column.name!r}"

    def quoting(self, row: int, column: Column) -> str:
        """The start of a message about one cell: where it is, and what it holds."""
        return Message("{} holds {}", self.place(row, column), Typed(column.label_at(row)))

    def row(self, row: int) -> list[str]:
        return [col.label_at(row) for col in self.columns]

    def find(self, name: object) -> int | None:
        """The index of the column with this name; failing that, of the one that differs only in case and spaces."""
        indices = self._by_name.get(str(name)) or self._by_name.get(plain_name(str(name)), [])
        if len(indices) > 1:
            raise InputError(f"{self.source} has {len(indices)} columns named {name!r}. Give each its own name.")
        return indices[0] if indices else None

    def index(self, name: object, option: Option | str) -> int:
        """As `find`, but a column that is not there is an error, which blames the `option`."""
        if (index := self.find(name)) is None:
            remedy = hint(name, self.names, "Its columns")
            raise InputError(Message("{} names {!r}, but {} has no such column. {}", option, name, self.source, remedy))
        return index

    def required(self, name: object, option: Option | str) -> Column:
        return self.columns[self.index(name, option)]

    def column(self, *names: str) -> Column | None:
        """The first of the columns with these names that the table has."""
        matches = (self._by_name.get(name) or self._by_name.get(plain_name(name)) for name in names)
        return next((self.columns[indices[0]] for indices in matches if indices), None)

    def without_rows(self, rows: Flags | list[int], note: str | None = None) -> Self:
        """Drop rows, given by a mask or by their indices. The note is added only if there are any."""
        dropped = np.isin(np.arange(self.height), rows) if isinstance(rows, list) else rows
        if not dropped.any():
            return self
        if dropped.all():
            raise InputError(f"{self.source} has no rows of people.")
        lines = None if self.lines is None else self.lines[~dropped]
        columns = tuple(col.keeping(~dropped) for col in self.columns)
        answers, keys = (
            {name: col.keeping(~dropped) for name, col in by_item.items()}
            for by_item in (self.known.answers, self.known.keys_by_row)
        )
        attempts = None if self.known.attempts is None else self.known.attempts[~dropped]
        table = replace(self, columns=columns, lines=lines).noting(note)
        return table.with_known(answers=answers, keys_by_row=keys, attempts=attempts)

    def noting(self, note: str | None) -> Self:
        return replace(self, notes=(*self.notes, note)) if note else self

    def decided(self, about: Subject, reason: str, *, sure: bool) -> Self:
        """Record a decision, in place of any earlier one on the same subject."""
        others = (decision for decision in self.decisions if decision.about != about)
        return replace(self, decisions=(*others, Decision(about, reason, sure)))

    def is_sure(self, about: Subject) -> bool:
        return any(decision.sure for decision in self.decisions if decision.about == about)

    def read_as(self, layout: str, remark: str = "", *, quietly: bool = False) -> Self:
        """Record that the table has a known layout, which settles its header and what its rows are."""
        if quietly and self.is_sure("layout"):
            return self
        reason = f"Read as {layout}."
        table = self.decided("header", reason, sure=True).decided("layout", reason, sure=True)
        return table if quietly else table.noting(f"{reason} {remark}".strip())

    def with_known(self, **known: Any) -> Self:
        return replace(self, known=replace(self.known, **known))

    def with_column(self, column: Column) -> Self:
        return replace(self, columns=(*self.columns, column))

    def with_items(
        self,
        items: Sequence[Column],
        used: Collection[int],
        answers: Sequence[Column] = (),
        maxima: Sequence[str] = (),
        texts: Sequence[str] = (),
    ) -> Self:
        """Make these columns the table's items, in place of those that were `used` to make them."""
        names, gone = distinct_names([col.name for col in items]), set(used)
        items = list(map(Column.renamed, items, names))
        taken = set(names)
        others = (col for index, col in enumerate(self.columns) if index not in gone)
        others = (col.renamed(f"{col.name} (not the item)") if col.name in taken else col for col in others)
        return replace(self, columns=(*others, *items), named=True, above=()).with_known(
            items=tuple(names),
            answers=dict(zip(names, answers, strict=False)),
            maxima=dict(zip(names, parse_numbers(maxima).tolist(), strict=False)),
            texts={name: text for name, text in zip(names, texts, strict=False) if text},
        )

    def renamed(self, names: Sequence[str]) -> Self:
        pairs = zip(self.columns, names, strict=True)
        return replace(self, columns=tuple(col.renamed(name) for col, name in pairs))

    def identified_by(self, *names: str) -> Self:
        """Take the ids from the first of these columns that is filled for most people, and not all with one value."""
        filled = [col for col in map(self.column, names) if col and 2 * col.counts[col.empty].sum() < self.height]
        best = next((col for col in filled if col.variety > 1), next(iter(filled), None))
        return self.with_known(id=best and best.name)

    def top_rows(self, most: int) -> list[list[str]]:
        """The rows above the header, the header, and up to `most` below it, for layouts with several header rows."""
        header = [self.names] if self.named else []
        return [*map(list, self.above), *header, *map(self.row, range(min(most, self.height)))]

    def below(self, top_row: int) -> Self:
        """Without the rows up to and including this one of `top_rows`."""
        return self.without_rows(np.arange(self.height) <= top_row - len(self.above) - self.named)

    def maximum(self, name: str) -> float | None:
        """An item's full marks, as a row of the table or its own heading gives them."""
        maximum = self.known.maxima.get(name, np.nan)
        return maximum if maximum > 0 else vocabulary.out_of(name)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            exact.setdefault(column.name, []).append(index)
            loose.setdefault(plain_name(column.name), []).append(index)
        return loose | exact


def distinct_names(names: Sequence[str]) -> list[str]:
    """A repeated name gets a number, as in 'Score', 'Score #2', so that options can name each column."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} #{seen[name]}" in taken:
            seen[name] += 1
        result.append(f"{name} #{seen[name]}" if name and seen[name] > 1 else name)
    return result


def plain_name(name: str) -> str:
    """A name for comparing: without case, spaces, or the apostrophe that keeps a spreadsheet from running it."""
    return "".join(unicodedata.normalize("NFC", name).casefold().split()).removeprefix("'")
