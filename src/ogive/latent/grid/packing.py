"""Answers packed for the E-step: each person is a short list of the rows of a table.

A *bundle* of a few items has few patterns of answers: six binary items have 64. Each pattern's log-likelihood on the
grid is one row of the table, and a person lists one row for each bundle. An item that few people answered is a bundle
by itself, listed only for them, so cost follows the answers given. The table begins with a row for each group, which
holds its log prior weights, and a person's list begins with that of their group.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from ogive.arrays import Floats, Integers, Who
from ogive.data.item import Coded
from ogive.data.weights import Weights
from ogive.latent.kernels import Lists

_Result = TypeVar("_Result")


class People(Protocol):
    """Packed answers, here or in parts on a cluster. Whatever a calibration needs of them adds up over the parts."""

    def summed(self, work: Callable[["Packed"], _Result]) -> _Result:
        """The sum of `work` over the parts."""

    @property
    def totals(self) -> Floats:
        """Items x categories: how many people gave each, weighted."""

    @property
    def most_answered(self) -> int:
        """The most items that one person answered."""


@dataclass(frozen=True)
class Packed:
    """A *cell* is one category of one item. Its number is item x `categories` + category."""

    items: int
    categories: int
    rows_of_person: Lists
    cells_of_row: Lists
    answered: Integers
    """How many items each person answered."""
    weights: Weights

    def summed(self, work: Callable[["Packed"], _Result]) -> _Result:
        return work(self)

    @cached_property
    def totals(self) -> Floats:
        people, cells, weights = self.rows_of_person, self.cells_of_row, self.weights.given
        by_row = np.zeros(len(cells))
        np.add.at(by_row, people.entries, 1.0 if weights is None else np.repeat(weights, people.lengths))
        totals = np.bincount(cells.entries, np.repeat(by_row, cells.lengths), self.items * self.categories)
        return totals.astype(float).reshape(-1, self.categories)

    @cached_property
    def most_answered(self) -> int:
        return int(self.answered.max())

    @cached_property
    def person_weights(self) -> Floats:
        return np.array(self.weights.each, float)

    def answered_by(self, person: int) -> Integers:
        """The items that this person answered."""
        cells = [self.cells_of_row[row] for row in self.rows_of_person[person].tolist()]
        return np.concatenate(cells) // self.categories

    def table(self, by_cell: Floats, by_group: Floats | None = None) -> Floats:
        """Rows x nodes, from items x categories x nodes (or items x nodes) and groups x nodes, which default to 0."""
        if by_cell.ndim == 2:
            by_cell = np.repeat(by_cell, self.categories, axis=0)
        table = self.cells_of_row.sum(by_cell.reshape(-1, by_cell.shape[-1]))
        if by_group is not None:
            table[: len(by_group)] = by_group
        return table

    def by_cell(self, by_row: Floats) -> Floats:
        """From counts as rows x nodes to items x categories x nodes."""
        return self._rows_of_cell.sum(by_row).reshape(self.items, self.categories, -1)

    @cached_property
    def _rows_of_cell(self) -> Lists:
        rows = np.repeat(np.arange(len(self.cells_of_row)), self.cells_of_row.lengths)
        return Lists.grouping(self.cells_of_row.entries, rows, self.items * self.categories)


class _Bundle(NamedTuple):
    who: Who
    """The people who list one of its rows."""
    patterns: Integers
    """Which row each of them lists, counted from `first_row`."""
    first_row: int


def pack(answers: Sequence[Coded], weights: Weights, categories: int, groups: Coded | None = None) -> Packed:
    """`groups` has everyone's group, as if that were an item. Somebody who has no answers counts as in group 0."""
    persons, answered = weights.rows, np.zeros(weights.rows, np.int32)
    first_row = groups.size if groups else 1
    bundles, rows, cells = [], [], []
    for members in _bundled(answers, persons):
        who, patterns, shape = _patterns([answers[item] for item in members], persons)
        pattern_of, place_of, category_of, lengths = _answers_in_patterns(shape)
        rows.append(first_row + pattern_of)
        cells.append(np.array(members)[place_of] * categories + category_of)
        answered[who] += lengths[patterns] if any(gaps for _, gaps in shape) else len(members)
        bundles.append(_Bundle(who, patterns, first_row))
        first_row += len(lengths)
    codes = groups.codes * (answered > 0) if groups else np.zeros(persons, np.int8)
    rows_of_person = _by_person([_Bundle(slice(None), codes, 0), *bundles], persons)
    cells_of_row = Lists.grouping(np.concatenate(rows), np.concatenate(cells), first_row)
    return Packed(len(answers), categories, rows_of_person, cells_of_row, answered, weights)


def _bundled(answers: Sequence[Coded], persons: int) -> Iterator[list[int]]:
    """The items of each bundle. More patterns mean shorter lists, but a larger table to fill and to cache."""
    most_patterns = min(64, max(4, persons // 60))
    bundle: list[int] = []
    patterns = 1
    for item, coded in enumerate(answers):
        if 4 * len(coded.codes) < persons:
            yield [item]
            continue
        options = coded.size + (len(coded.codes) < persons)
        if bundle and patterns * options > most_patterns:
            yield bundle
            bundle, patterns = [], 1
        bundle.append(item)
        patterns *= options
    if bundle:
        yield bundle


def _patterns(members: list[Coded], persons: int) -> tuple[Who, Integers, tuple[tuple[int, bool], ...]]:
    """Who has a row in this bundle; their patterns; and its shape: each item's categories, and whether it has gaps."""
    if len(members) == 1:
        return members[0].who, members[0].codes, ((members[0].size, False),)
    shape = tuple((coded.size, len(coded.codes) < persons) for coded in members)
    patterns = np.zeros(persons, np.int8)
    for coded, (size, gaps) in zip(members, shape, strict=True):
        patterns *= size + gaps
        patterns += coded.filled(persons, size) if gaps else coded.codes
    return slice(None), patterns, shape


@cache
def _answers_in_patterns(shape: tuple[tuple[int, bool], ...]) -> tuple[Integers, Integers, Integers, Integers]:
    """The pattern, item and category of every answer within a bundle's patterns; and how many each pattern has."""
    digits = np.indices([size + gaps for size, gaps in shape]).reshape(len(shape), -1).T
    given = digits < [size for size, _ in shape]
    patterns, places = np.nonzero(given)
    return patterns, places, digits[given], given.sum(axis=1, dtype=np.int32)


def _by_person(bundles: list[_Bundle], persons: int) -> Lists:
    if all(isinstance(bundle.who, slice) for bundle in bundles):
        rows = np.stack([bundle.patterns for bundle in bundles], axis=1).astype(np.int32)
        rows += np.array([bundle.first_row for bundle in bundles], np.int32)
        return Lists(np.arange(persons + 1) * len(bundles), rows.ravel())
    lengths = np.zeros(persons, np.int64)
    for bundle in bundles:
        lengths[bundle.who] += 1
    starts = np.concatenate([[0], np.cumsum(lengths)])
    entries, cursor = np.empty(starts[-1], np.int32), starts[:-1].copy()
    for who, patterns, first_row in bundles:
        entries[cursor[who]] = first_row + patterns.astype(np.int32)
        cursor[who] += 1
    return Lists(starts, entries)
