"""Total and rest scores, and the rule for people who lack some items.

A gap is never a zero. The *prorated* score gives a missing item its mean, plus as many of its SDs as the person is
above the mean on the items that they have. For a person with no gaps it is the total.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.data.item import Item, in_total
from ogive.data.weights import Weights

_PRORATING = (
    "Where a person lacks some items, ranks and correlations use a prorated score: each missing item gets its mean, "
    "plus as many of its SDs as the person is above the mean on their other items."
)


class Totals:
    def __init__(self, items: Sequence[Item], weights: Weights, earned: Floats, answered: Integers) -> None:
        self._items, self._weights = in_total(items), weights
        self.earned, self.answered = _rounded(earned), answered
        self.present = answered > 0
        """The people with any score."""
        self.has_gaps = bool((self.present & (self.answered < len(self._items))).any())
        """Whether somebody with a score lacks an item of the total."""

    @classmethod
    def of(cls, items: Sequence[Item], weights: Weights) -> Self:
        earned, answered = np.zeros(weights.rows), np.zeros(weights.rows, np.int32)
        # Where an item's codes are its scores and everyone has it, small whole numbers are added: far quicker.
        small = sum(len(item.points) for item in items) < 2**15
        whole: Integers = np.zeros(weights.rows, np.int16 if small else np.int64)
        complete = 0
        for item in in_total(items):
            if isinstance(item.who, slice) and item.points.tolist() == list(range(len(item.points))):
                whole += item.answers.codes
                complete += 1
            else:
                earned[item.who] += item.scores
                answered[item.who] += 1
        return cls(items, weights, earned + whole, answered + complete)

    @property
    def people(self) -> int:
        """The number of people with any score."""
        return self._weights[self.present].people

    @property
    def item_count(self) -> int:
        """The number of items in the total."""
        return len(self._items)

    @property
    def highest(self) -> float:
        """Full marks."""
        return float(sum(item.points.max() for item in self._items))

    @property
    def notes(self) -> list[str]:
        return [_PRORATING] if self.has_gaps else []

    @cached_property
    def total(self) -> Floats:
        """Each person's total score. It is NaN for a person with gaps."""
        return np.where(self.answered == len(self._items), self.earned, np.nan)

    @cached_property
    def prorated(self) -> Floats:
        """Each person's prorated score, as the module describes it. It is NaN for a person with no scores."""
        if not self.has_gaps:
            return self.total
        return self._prorate(self.earned, self.answered, *self._answered_sums, *self._test_sums)

    @cached_property
    def z(self) -> Floats:
        """The prorated scores, standardised. They are NaN for everyone if they do not vary."""
        known, weights = self.prorated[self.present], self._weights[self.present]
        if known.min() == known.max():
            return np.full(len(self.earned), np.nan)
        return (self.prorated - weights.mean(known)) / float(np.sqrt(weights.covariance(known, known)))

    @cached_property
    def in_booklets(self) -> bool:
        """Whether people had so few of the items, on average, that they were given different ones."""
        return self.has_gaps and bool(self.answered[self.present].mean() < 0.75 * len(self._items))

    def reach(self, mark: float) -> Floats:
        """1 for those who reach a total and 0 for those who do not, whatever their gaps would score. Otherwise NaN."""
        if not self.has_gaps:
            return np.where(np.isnan(self.total), np.nan, self.total >= mark)
        ends = np.array([[item.points.min(), item.points.max()] for item in self._items])
        possible = self.earned[:, None] + ends.sum(axis=0)
        for item, item_ends in zip(self._items, ends, strict=True):
            possible[item.who] -= item_ends
        lowest, highest = _rounded(possible).T
        return np.select([self.answered == 0, lowest >= mark, highest < mark], [np.nan, 1, 0], np.nan)

    def undecided(self, mark: float) -> int:
        """For how many people it turns on their gaps whether they reach a total."""
        return self._weights[np.isnan(self.reach(mark)) & self.present].people

    @cached_property
    def distinct(self) -> tuple[Floats, Integers]:
        """The prorated scores that occur, rising; and which each person has, or the number after the last for none."""
        levels, levels_had = distinct_values(self.prorated[self.present])
        which = np.full(len(self.present), len(levels))
        which[self.present] = levels_had
        return levels, which

    @cached_property
    def level_counts(self) -> Floats:
        """How many have each of the `distinct` scores, weighted."""
        levels, which = self.distinct
        return np.bincount(which, self._weights.given, len(levels))[: len(levels)].astype(float)

    def rest(self, item: Item) -> Floats:
        """The score on all other items, for each person in `item.who`. NaN for one who has no others."""
        if not item.counted:
            return self.prorated[item.who]
        earned = self.earned[item.who] - item.scores
        if not self.has_gaps or not item.size:
            return _rounded(earned) if len(self._items) > 1 else earned * np.nan
        (means, spreads), (all_means, all_spreads), spread = self._answered_sums, self._test_sums, _sd(item)
        others = means[item.who] - item.mean, spreads[item.who] - spread
        return self._prorate(earned, self.answered[item.who] - 1, *others, all_means - item.mean, all_spreads - spread)

    @cached_property
    def _answered_sums(self) -> tuple[Floats, Floats]:
        """For each person, the sums of the means and of the SDs of the items that they have."""
        means, spreads = np.zeros((2, len(self.earned)))
        for item in self._items:
            means[item.who] += item.mean
            spreads[item.who] += _sd(item)
        return means, spreads

    @cached_property
    def _test_sums(self) -> tuple[float, float]:
        return sum(item.mean for item in self._items), sum(map(_sd, self._items))

    @staticmethod
    def _prorate(
        earned: Floats, answered: Integers, means: Floats, spreads: Floats, all_means: float, all_spreads: float
    ) -> Floats:
        standing = np.divide(earned - means, spreads, out=np.zeros(len(earned)), where=spreads > 1e-9)
        return np.where(answered > 0, _rounded(earned + all_means - means + standing * (all_spreads - spreads)), np.nan)


def _sd(item: Item) -> float:
    return float(np.sqrt(item.variance)) if item.size > 1 else 0.0


def _rounded(scores: Floats) -> Floats:
    """Round, so that equal totals compare equal in whatever order their marks were added."""
    return np.round(scores, 9)


def distinct_values(values: Floats) -> tuple[Floats, Integers]:
    """As `np.unique` with its inverse. Totals are mostly whole numbers, which are counted instead of sorted."""
    if len(values) and np.ptp(values) < 4 * len(values):
        steps = (values - (lowest := values.min())).astype(np.intp)
        if (lowest + steps == values).all():
            seen = np.bincount(steps) > 0
            return lowest + np.flatnonzero(seen), (np.cumsum(seen) - 1).take(steps)
    levels = np.unique(values)
    return levels, np.searchsorted(levels, values)
