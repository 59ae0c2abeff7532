"""People as short lists of table rows.

A block of a few items has few patterns of answers: six binary items have 64. Each pattern's log-likelihood on the grid
is tabulated once, and a person is then one table row for each block. An item that few people answered is a block of its
own, listed only for them, so cost follows the answers given.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol, Self, TypeVar

import numpy as np

from ogive.arrays import Floats, Integers, Who
from ogive.data.item import Coded
from ogive.data.weights import Weights
from ogive.estimation import kernels
from ogive.estimation.lanes import LANES, aligned_zeros

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Lists:
    """List `n` is `entries[starts[n]:starts[n + 1]]`."""

    starts: Integers
    entries: Integers

    @classmethod
    def grouping(cls, owners: Integers, entries: Integers, size: int) -> Self:
        starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=size))])
        return cls(starts, entries[np.argsort(owners, kind="stable")].astype(np.int32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def part(self, start: int, stop: int) -> "Lists":
        return Lists(self.starts[start : stop + 1], self.entries)

    def sum(self, table: Floats) -> Floats:
        """For each list, the sum of the rows of `table` that it names. The table is whole tiles wide."""
        sums = aligned_zeros(len(self), table.shape[1])
        kernels.sum_rows(self.starts, self.entries, np.ascontiguousarray(table), sums)
        return sums

    def add(self, parts: Floats, table: Floats) -> None:
        """Add each list's row of `parts` to the rows of `table` that it names. Zeros at its ends cost nothing."""
        held = parts != 0
        spans = np.column_stack([held.argmax(axis=1) // LANES * LANES, held.shape[1] - held[:, ::-1].argmax(axis=1)])
        kernels.add_to_rows(self.starts, self.entries, np.ascontiguousarray(parts), spans, table)


class People(Protocol):
    """Packed answers, here or in parts elsewhere. Whatever a calibration needs of them adds up over the parts."""

    def map(self, work: Callable[["Packed"], _Result]) -> list[_Result]: ...

    @property
    def totals(self) -> Floats: ...

    @property
    def most_answered(self) -> int: ...

    @property
    def design_effect(self) -> float | None:
        """How many times sampling weights inflate a variance; None where there are none."""


@dataclass(frozen=True)
class Packed:
    """A cell is one category of one item, numbered item x `categories` + category. Row 0 is left for the population."""

    rows_of_person: Lists
    cells_of_row: Lists
    items: int
    categories: int
    answered: Integers
    """How many items each person answered."""
    weights: Weights

    def map(self, work: Callable[["Packed"], _Result]) -> list[_Result]:
        return [work(self)]

    @cached_property
    def most_answered(self) -> int:
        return int(self.answered.max())

    @property
    def design_effect(self) -> float | None:
        return None if self.weights.sampling is None else self.weights.people / self.weights.effective

    @cached_property
    def sizes(self) -> Floats:
        """How many times each person counts."""
        return np.array(self.weights.each, float)

    @cached_property
    def rows_of_cell(self) -> Lists:
        owners = np.repeat(np.arange(len(self.cells_of_row)), np.diff(self.cells_of_row.starts))
        return Lists.grouping(self.cells_of_row.entries, owners, self.items * self.categories)

    @cached_property
    def totals(self) -> Floats:
        """Items x categories: how many people gave each."""
        people, given = self.rows_of_person, self.weights.given
        each = None if given is None else np.repeat(given, np.diff(people.starts))
        by_row = np.zeros(len(self.cells_of_row))
        np.add.at(by_row, people.entries, 1.0 if each is None else each)
        by_entry = np.repeat(by_row, np.diff(self.cells_of_row.starts))
        totals = np.bincount(self.cells_of_row.entries, by_entry, self.items * self.categories)
        return totals.astype(float).reshape(self.items, self.categories)

    def table(self, by_cell: Floats) -> Floats:
        """From items x categories x grid, or items x grid, to rows x grid."""
        if by_cell.ndim == 2:
            by_cell = np.repeat(by_cell, self.categories, axis=0)
        return self.cells_of_row.sum(by_cell.reshape(-1, by_cell.shape[-1]))

    def by_cell(self, by_row: Floats) -> Floats:
        return self.rows_of_cell.sum(by_row).reshape(self.items, self.categories, -1)


def pack(answers: Sequence[Coded], weights: Weights, categories: int) -> Packed:
    persons = weights.rows
    blocks: list[tuple[Who, Integers, int]] = []
    owners, cells = [], []
    answered, first_row = np.zeros(persons, np.int32), 1
    for members in _blocks(answers, persons):
        who, patterns, shape = _patterns([answers[item] for item in members], persons)
        rows, places, digits, lengths = _digits(shape)
        owners.append(first_row + rows)
        cells.append(np.array(members)[places] * categories + digits)
        answered[who] += lengths[patterns] if any(gaps for _, gaps in shape) else len(members)
        blocks.append((who, patterns, first_row))
        first_row += len(lengths)
    cells_of_row = Lists.grouping(np.concatenate(owners), np.concatenate(cells), first_row)
    return Packed(_by_person(blocks, persons), cells_of_row, len(answers), categories, answered, weights)


def _blocks(answers: Sequence[Coded], persons: int) -> Iterator[list[int]]:
    # More patterns mean shorter lists, but a larger table to fill and to keep in the cache.
    most_patterns = min(64, max(4, persons // 60))
    block: list[int] = []
    patterns = 1
    for item, coded in enumerate(answers):
        if 4 * len(coded.codes) < persons:
            yield [item]
            continue
        options = coded.size + (len(coded.codes) < persons)
        if block and patterns * options > most_patterns:
            yield block
            block, patterns = [], 1
        block.append(item)
        patterns *= options
    if block:
        yield block


def _patterns(members: list[Coded], persons: int) -> tuple[Who, Integers, tuple[tuple[int, bool], ...]]:
    """Who has a row in this block, their pattern numbers, and each item's categories and whether it has gaps."""
    if len(members) == 1:
        return members[0].who, members[0].codes, ((members[0].size, False),)
    shape = tuple((coded.size, len(coded.codes) < persons) for coded in members)
    patterns = np.zeros(persons, np.int8)
    for coded, (size, gaps) in zip(members, shape, strict=True):
        patterns *= size + gaps
        patterns += coded.filled(persons, size) if gaps else coded.codes
    return slice(None), patterns, shape


@cache
def _digits(shape: tuple[tuple[int, bool], ...]) -> tuple[Integers, Integers, Integers, Integers]:
    """Every answer within a block's patterns, as its pattern, item and category; and the answers in each pattern."""
    digits = np.indices([size + gaps for size, gaps in shape]).reshape(len(shape), -1).T
    given = digits < [size for size, _ in shape]
    rows, places = np.nonzero(given)
    return rows, places, digits[given], given.sum(axis=1, dtype=np.int32)


def _by_person(blocks: list[tuple[Who, Integers, int]], persons: int) -> Lists:
    if all(isinstance(who, slice) for who, _, _ in blocks):
        rows = np.stack([patterns for _, patterns, _ in blocks], axis=1).astype(np.int32)
        rows += np.array([first_row for _, _, first_row in blocks], np.int32)
        return Lists(np.arange(persons + 1) * len(blocks), rows.ravel())
    lengths = np.zeros(persons, np.int64)
    for who, _, _ in blocks:
        lengths[who] += 1
    starts = np.concatenate([[0], np.cumsum(lengths)])
    entries, cursor = np.empty(starts[-1], np.int32), starts[:-1].copy()
    for who, patterns, first_row in blocks:
        entries[cursor[who]] = first_row + patterns.astype(np.int32)
        cursor[who] += 1
    return Lists(starts, entries)
