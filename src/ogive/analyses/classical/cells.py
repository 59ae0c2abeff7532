"""The cross-table of an item's options with the total score, from which all of its classical statistics follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.uncertainty import Correlation
from ogive.arrays import Floats, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.data.weights import Weights


@dataclass(frozen=True)
class Cells:
    """One item's answers beside the total. A row is a person, or all who gave one option and have one total."""

    item: Item
    codes: Integers
    total: Floats
    rest: Floats
    """The total without this item. NaN for people who have no other item."""
    weights: Weights

    @cached_property
    def scores(self) -> Floats:
        return self.item.points[self.codes]

    @cached_property
    def with_rest(self) -> Correlation:
        return Correlation.of(self.scores, self.rest, self.weights)

    @cached_property
    def rested(self) -> "Cells":
        """The people who have a rest score."""
        known = ~np.isnan(self.rest)
        return Cells(self.item, self.codes[known], self.total[known], self.rest[known], self.weights[known])

    def by_option(self, values: Floats | None = None) -> Floats:
        """The weighted count of each option, or the weighted sum of these values."""
        weights = self.weights.each if values is None else self.weights.each * values
        return np.bincount(self.codes, weights, len(self.item.points)).astype(float)


def cells_of(data: Responses) -> Iterator[Cells]:
    """One item at a time. People are tallied only where the table is under half their number, which bounds memory."""
    totals = data.totals
    can_tally = not totals.has_gaps and data.weights.sampling is None and totals.item_count > 1
    for item in data.columns:
        if item.counted and can_tally and 2 * len(totals.distinct[0]) * len(item.points) < item.weights.rows:
            (levels, level_of), options = totals.distinct, len(item.points)
            counts = np.bincount(level_of[item.who] * options + item.answers.codes, item.weights.frequencies)
            rows, codes = np.divmod(np.flatnonzero(counts), options)
            yield tallied(item, codes, levels[rows], counts[counts > 0])
        else:
            item = item if item.counted else item.among(totals.present)
            yield Cells(item, item.answers.codes, totals.prorated[item.who], totals.rest(item), item.weights)


def tallied(item: Item, codes: Integers, total: Floats, counts: Floats | Integers) -> Cells:
    """From the option, the total and the number of people in each cell that is not empty."""
    rest = np.round(total - item.counted * item.points[codes], 9)
    return Cells(item, codes, total, rest, Weights(len(codes), counts.astype(float)))
