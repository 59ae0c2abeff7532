"""A finished reading, and the evidence that several checks draw from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.item import Item
from ogive.data.options import Options
from ogive.data.profiles import Profile, Scale
from ogive.data.roles import NamedColumns, Roles
from ogive.data.table import Table

_MOST_PEOPLE, _MOST_ITEMS = 1_500, 300


class Relation(NamedTuple):
    """How a column goes with the rest of the test. The z values are in standard errors, by Fisher's transformation."""

    above_zero: float
    below_typical: float
    """How far its correlation falls short of that of the median item."""
    weak: bool
    """Whether its correlation is under half of that one."""

    @property
    def related(self) -> bool:
        return self.above_zero > 2.5 and not self.unrelated

    @property
    def unrelated(self) -> bool:
        return self.below_typical > 2.5 and self.weak


@dataclass(frozen=True)
class Reading:
    table: Table
    options: Options
    said: NamedColumns
    roles: Roles
    items: list[Item]
    given_as_array: bool

    @property
    def keyed(self) -> bool:
        return self.roles.entries is not None

    @property
    def from_an_export(self) -> bool:
        """Whether a program wrote the scores, and said what each is out of or which answer earned it."""
        known = self.table.known
        return known.items is not None and bool(known.answers or known.maxima)

    @cached_property
    def columns(self) -> list[Column]:
        """The items' columns."""
        return self.table.at(self.roles.items)

    @cached_property
    def others(self) -> dict[int, Column]:
        """The columns, by place, that have no other use and on which the user has said nothing."""
        taken, no_items = {self.roles.id, *self.roles.items, *self.said.not_items}, set(self.table.known.no_items)
        columns = enumerate(self.table.columns)
        return {at: col for at, col in columns if at not in taken and col.rows is None and col.name not in no_items}

    @cached_property
    def profiles(self) -> list[Profile]:
        return [Profile.of(item.points, item.counts) for item in self.items]

    @cached_property
    def scale(self) -> Scale | None:
        return Scale.shared_by([profile for profile in self.profiles if profile.values])

    @cached_property
    def rows(self) -> Integers:
        """The people on whom correlations are worked out: everyone, or a fixed sample."""
        height = self.table.height
        return np.sort(np.random.default_rng(0).choice(height, min(height, _MOST_PEOPLE), replace=False))

    def scores(self, item: Item) -> Floats:
        """An item's scores for the people in `rows`, with NaN for none."""
        return item.scores_of(self.rows, self.table.height)

    def cells(self, column: Column) -> Floats:
        return column.numbers[column.codes[self.rows]]

    @cached_property
    def sampled(self) -> list[int]:
        """The items, by number, that `matrix` has."""
        return list(range(0, len(self.items), -(-len(self.items) // _MOST_ITEMS)))

    @property
    def all_sampled(self) -> bool:
        return len(self.sampled) == len(self.items)

    @cached_property
    def matrix(self) -> Floats:
        """The scores, as an array of `rows` x `sampled`."""
        return np.column_stack([self.scores(self.items[number]) for number in self.sampled])

    @cached_property
    def complete(self) -> Floats:
        """The rows of `matrix` that have no gaps, except on items that nobody answered."""
        gaps = np.isnan(self.matrix)
        return np.asarray(self.matrix[~gaps[:, ~gaps.all(axis=0)].any(axis=1)])

    @property
    def can_show_sums(self) -> bool:
        """Whether there are clearly more people than items. If not, any column is a linear function of the others."""
        return len(self.complete) >= len(self.items) + 8

    @cached_property
    def sums(self) -> Floats:
        """The sum of the scores of each person in `rows`."""
        if self.all_sampled:
            return np.asarray(np.nansum(self.matrix[:, [item.counted for item in self.items]], axis=1))
        return np.asarray(sum(np.nan_to_num(self.scores(item)) for item in self.items if item.counted))

    @cached_property
    def totals(self) -> list[Column]:
        """The columns that claim to be the sum of all the items."""
        known = self.table.known
        claims = (lambda name: name == known.total) if self.from_an_export else vocabulary.is_overall_total
        return [col for col in self.others.values() if claims(col.name) and col.numeric and col.variety > 1]

    def disagreement(self, total: Column, sums: Floats) -> float:
        """The share of people for whom a total is not this sum."""
        gaps = np.abs(self.cells(total) - sums)
        return float((gaps > rounding_slack(sums, len(self.items))).sum() / max(1, (gaps >= 0).sum()))

    @cached_property
    def agreeing_total(self) -> Column | None:
        """A column that the items add up to, for nearly everybody."""
        totals = [*self.totals, *(self.table.columns[index] for index in self.roles.sums)]
        return next((col for col in totals if col.variety > 2 and self.disagreement(col, self.sums) <= 0.1), None)

    @cached_property
    def unconfirmed(self) -> list[int]:
        """The numbers of the items that neither `also_items=` nor a key has vouched for."""
        pairs = enumerate(zip(self.roles.items, self.roles.entries or [""] * len(self.items), strict=True))
        return [number for number, (index, entry) in pairs if not entry and index not in self.said.also_items]

    @property
    def items_are_settled(self) -> bool:
        return self.table.is_sure("items") or self.agreeing_total is not None or not self.unconfirmed

    def relation(self, values: Floats, excluded: Sequence[int] = ()) -> Relation:
        """How `values`, for the people in `rows`, correlate with the sum of the items that are not `excluded`."""
        places = np.isin(self.sampled, excluded)
        rest = self._aligned_scores.sum(axis=1) - self._aligned_scores[:, places].sum(axis=1)
        known = ~np.isnan(values)
        correlation = float(_correlations(values[known, None], rest[known, None])[0])
        correlation = abs(correlation) if self._has_reversals else correlation
        root = max(int(known.sum()) - 3, 0) ** 0.5
        z, typical = np.arctanh(np.clip([correlation, self._median_correlation], -0.99, 0.99)).tolist()
        return Relation(z * root, (typical - z) * root, correlation < self._median_correlation / 2)

    @property
    def _has_reversals(self) -> bool:
        return self.scale is not None and self.scale.high - self.scale.low > 1

    @cached_property
    def _aligned_scores(self) -> Floats:
        """Standard scores, with ratings turned to point one way by their first principal component."""
        scores = standardised(self.matrix)
        if not self._has_reversals:
            return scores
        return np.asarray(scores * np.where(np.linalg.eigh(scores.T @ scores)[1][:, -1] < 0, -1, 1))

    @cached_property
    def _median_correlation(self) -> float:
        scores = self._aligned_scores[:, self._aligned_scores.any(axis=0)]
        return float(np.median(_correlations(scores, scores.sum(axis=1)[:, None] - scores))) if scores.size else 0.0


def standardised(scores: Floats) -> Floats:
    """Each column with mean 0 and SD 1, and 0 for a gap."""
    known = ~np.isnan(scores)
    sizes, scores = np.maximum(known.sum(axis=0), 1), np.nan_to_num(scores).clip(-1e100, 1e100)
    centred = (scores - scores.sum(axis=0) / sizes) * known
    spreads = np.sqrt((centred**2).sum(axis=0) / sizes)
    return np.asarray(np.divide(centred, spreads, out=np.zeros_like(centred), where=spreads > 1e-9))


def _correlations(one: Floats, other: Floats) -> Floats:
    """The correlation of each column of one array with the same column of the other."""
    return np.asarray((standardised(one) * standardised(other)).sum(axis=0) / max(len(one), 1))


def rounding_slack(sums: Floats, items: int) -> float:
    """How far a total may be from the sum of marks such as 0.33, which were rounded."""
    return 0.011 + 0.005 * items * bool((sums % 0.25).any())
