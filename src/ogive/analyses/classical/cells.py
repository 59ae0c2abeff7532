"""An item's answers beside the total, with people who are alike in both as one row."""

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
    item: Item
    codes: Integers
    total: Floats
    rest: Floats
    """NaN for people who have no other item."""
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
        each = self.weights.each
        return np.bincount(self.codes, each if values is None else each * values, len(self.item.points)).astype(float)


def cells_of(data: Responses) -> Iterator[Cells]:
    totals = data.totals
    poolable = not totals.has_gaps and data.weights.sampling is None and totals.item_count > 1
    levels, which = totals.distinct if poolable else (np.zeros(0), np.zeros(0, int))
    for item in data.columns:
        if poolable and 2 * len(levels) * len(item.points) < item.weights.rows:
            counts = np.bincount(which[item.who] * len(item.points) + item.answers.codes, item.weights.frequencies)
            places, codes = np.divmod(np.flatnonzero(counts), len(item.points))
            rest = np.round(levels[places] - item.points[codes], 9)
            yield Cells(item, codes, levels[places], rest, Weights(len(codes), counts[counts > 0].astype(float)))
        else:
            yield Cells(item, item.answers.codes, totals.prorated[item.who], totals.rest(item), item.weights)
