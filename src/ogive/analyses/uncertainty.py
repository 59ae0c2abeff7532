"""Intervals for shares and correlations, and p-values."""

import math
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.data.weights import Weights

NORMAL_95 = 1.959963984540054
ONE_SIDED_95 = 1.6448536269514722


class Correlation(NamedTuple):
    estimate: float
    error: float
    """On Fisher's z scale."""

    @classmethod
    def of(cls, one: Floats, other: Floats, weights: Weights) -> "Correlation":
        """Pearson's r, among the rows where `other` is known. NaN if either does not vary.

        The error is the larger of Fisher's, which assumes normal scores, and one that does not but is rough when few.
        """
        if not (known := ~np.isnan(other)).all():
            one, other, weights = one[known], other[known], weights[known]
        if not weights.rows or one.min() == one.max() or other.min() == other.max():
            return cls(math.nan, math.nan)
        x, y = weights.standardised(one), weights.standardised(other)
        r = float(np.clip(weights.mean(x * y), -1, 1))
        influences = float(weights.squares @ (x * y - r * (x * x + y * y) / 2) ** 2)
        distribution_free = math.sqrt(influences) / weights.each.sum()
        fisher = (weights.effective - 3) ** -0.5 if weights.effective > 3 else math.inf
        return cls(r, max(fisher, distribution_free / max(1 - r * r, 1e-6)))

    def bound(self, errors: float) -> float:
        return math.tanh(math.atanh(min(max(self.estimate, -1 + 1e-9), 1 - 1e-9)) + errors * self.error)

    @property
    def with_interval(self) -> tuple[float, float, float]:
        return self.estimate, self.bound(-NORMAL_95), self.bound(NORMAL_95)


def share_bound(share: float, people: float, errors: float) -> float:
    """One end of Wilson's score interval for a proportion. `errors` is the normal quantile, negative for the lower."""
    spare = errors**2 / people
    return (share + spare / 2 + errors * math.sqrt((max(share * (1 - share), 0) + spare / 4) / people)) / (1 + spare)


def chi_square_p(statistic: Floats | float, df: Floats | float) -> Floats:
    from scipy.special import chdtrc

    return np.asarray(chdtrc(df, statistic), float)


def benjamini_hochberg(p: Floats) -> Floats:
    """Benjamini-Hochberg adjusted p-values, which control the false discovery rate. A NaN is no test, and stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    result = np.full(len(p), np.nan)
    result[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return result
