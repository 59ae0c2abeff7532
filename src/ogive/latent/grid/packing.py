"""People as short lists of table rows.

A block of a few items has few patterns of answers: six binary items have 64. Each pattern's log-likelihood on the grid
is tabulated once, and a person is then one table row for each block. An item that few people answered is a block of its
own, listed only for them, so cost follows the answers given.

A long test is packed in sections, each as if it were a short test. Its cost for each item is then that of a short one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

from ogive.arrays import Floats, Integers, Who
from ogive.data.item import Coded
from ogive.data.weights import Weights
from ogive.latent.kernels.lists import Lists

_Result = TypeVar("_Result")
_Block = tuple[Who, Integers, int]  # who has a row in it, their patterns, and the first pattern's row

_SECTION, _LONG = 128, 448  # items
_FEW_PEOPLE = 2_500
_WORTH_A_SECTION = 16  # answers for each person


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
class Section:
    """Some neighbouring items. Row 0 is left for the population.

    A cell is one category of one item, numbered item x `categories` + category from the section's first item.
    """

    items: range
    categories: int
    rows_of_person: Lists
    cells_of_row: Lists

    @cached_property
    def rows_of_cell(self) -> Lists:
        owners = np.repeat(np.arange(len(self.cells_of_row)), self.cells_of_row.lengths)
        return Lists.grouping(self.cells_of_row.entries, owners, len(self.items) * self.categories)

    def totals(self, sizes: Floats | None) -> Floats:
        people, cells = self.rows_of_person, self.cells_of_row
        by_row = np.zeros(len(cells))
        np.add.at(by_row, people.entries, 1.0 if sizes is None else np.repeat(sizes, people.lengths))
        totals = np.bincount(cells.entries, np.repeat(by_row, cells.lengths), len(self.items) * self.categories)
        return totals.astype(float).reshape(-1, self.categories)

    def answered_by(self, person: int) -> Integers:
        cells = [self.cells_of_row[row] for row in self.rows_of_person[person].tolist()]
        return self.items.start + np.concatenate([self.cells_of_row[0], *cells]) // self.categories

    def table(self, by_cell: Floats) -> Floats:
        """From items x categories x grid, or items x grid, to rows x grid."""
        if by_cell.ndim == 2:
            by_cell = np.repeat(by_cell, self.categories, axis=0)
        return self.cells_of_row.sum(by_cell.reshape(-1, by_cell.shape[-1]))

    def by_cell(self, by_row: Floats) -> Floats:
        return self.rows_of_cell.sum(by_row).reshape(len(self.items), self.categories, -1)


@dataclass(frozen=True)
class Packed:
    sections: tuple[Section, ...]
    """One for all the items, or those of `section_bounds`."""
    answered: Integers
    """How many items each person answered."""
    weights: Weights

    def map(self, work: Callable[["Packed"], _Result]) -> list[_Result]:
        return [work(self)]

    @property
    def categories(self) -> int:
        return self.sections[0].categories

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
    def totals(self) -> Floats:
        """Items x categories: how many people gave each."""
        return np.concatenate([each.totals(self.weights.given) for each in self.sections])

    def whole(self) -> Section:
        """All the items as one section."""
        if len(self.sections) == 1:
            return self.sections[0]
        first_rows = np.cumsum([0, *(len(each.cells_of_row) for each in self.sections[:-1])])
        people = Lists.side_by_side([each.rows_of_person for each in self.sections], first_rows)
        lengths = np.concatenate([[0], *(each.cells_of_row.lengths for each in self.sections)])
        cells = [each.cells_of_row.entries + each.items.start * self.categories for each in self.sections]
        items = range(self.sections[-1].items.stop)
        return Section(items, self.categories, people, Lists(np.cumsum(lengths), np.concatenate(cells)))


def section_bounds(items: int) -> Integers:
    """Where each section starts, and the last one stops. They are the same for any people."""
    count = items // _SECTION if items >= _LONG else 1
    return np.arange(count + 1) * items // count


def pack(answers: Sequence[Coded], weights: Weights, categories: int) -> Packed:
    persons, bounds = weights.rows, section_bounds(len(answers)).tolist()
    # Everyone has a list in every section, which is a waste where many people each had a few items of a large bank.
    given = sum(len(coded.codes) for coded in answers)
    if persons > _FEW_PEOPLE and given < _WORTH_A_SECTION * persons * (len(bounds) - 1):
        bounds = [0, len(answers)]
    answered = np.zeros(persons, np.int32)
    sections = []
    for start, stop in pairwise(bounds):
        blocks, cells_of_row = _numbered(answers[start:stop], categories, answered)
        # Short entries halve a long test's memory. A short test keeps to one kind, which spares compiling for a second.
        people = _by_person(blocks, persons, np.int32 if len(bounds) == 2 or len(cells_of_row) >= 2**16 else np.uint16)
        sections.append(Section(range(start, stop), categories, people, cells_of_row))
    return Packed(tuple(sections), answered, weights)


def _numbered(answers: Sequence[Coded], categories: int, answered: Integers) -> tuple[list[_Block], Lists]:
    """The blocks, and the cells of each row. Each person's answers are counted into `answered`."""
    persons, first_row = len(answered), 1
    blocks, owners, cells = [], [], []
    for members in _blocks(answers, persons):
        who, patterns, shape = _patterns([answers[item] for item in members], persons)
        rows, places, digits, lengths = _digits(shape)
        owners.append(first_row + rows)
        cells.append(np.array(members)[places] * categories + digits)
        answered[who] += lengths[patterns] if any(gaps for _, gaps in shape) else len(members)
        blocks.append((who, patterns, first_row))
        first_row += len(lengths)
    return blocks, Lists.grouping(np.concatenate(owners), np.concatenate(cells), first_row)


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


def _by_person(blocks: list[_Block], persons: int, kind: type[np.integer]) -> Lists:
    if all(isinstance(who, slice) for who, _, _ in blocks):
        rows = np.stack([patterns for _, patterns, _ in blocks], axis=1).astype(kind)
        rows += np.array([first_row for _, _, first_row in blocks], kind)
        return Lists(np.arange(persons + 1) * len(blocks), rows.ravel())
    lengths = np.zeros(persons, np.int64)
    for who, _, _ in blocks:
        lengths[who] += 1
    starts = np.concatenate([[0], np.cumsum(lengths)])
    entries, cursor = np.empty(starts[-1], kind), starts[:-1].copy()
    for who, patterns, first_row in blocks:
        entries[cursor[who]] = first_row + patterns.astype(np.int32)
        cursor[who] += 1
    return Lists(starts, entries)
