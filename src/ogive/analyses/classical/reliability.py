"""Cronbach's alpha, from the sums of the items' covariances."""

from collections.abc import Sequence

import numpy as np

from ogive.analyses.pairs import Pairs
from ogive.arrays import Floats
from ogive.data.item import Item
from ogive.data.totals import Totals
from ogive.data.weights import Weights

MOST_ITEMS_WITH_GAPS = 3_000


def alphas(variances: Floats, covariances_with_total: Floats) -> tuple[float, Floats]:
    """Alpha, and alpha without each item. NaN where it is undefined."""
    count, total = len(variances), covariances_with_total.sum()

    def alpha(count: int, item_variance: Floats, total_variance: Floats) -> Floats:
        defined = (total_variance > 1e-12 * item_variance) & (count > 1)
        return count / max(count - 1, 1) * (1 - item_variance / np.where(defined, total_variance, np.nan))

    dropped = alpha(count - 1, variances.sum() - variances, total - 2 * covariances_with_total + variances)
    return float(alpha(count, variances.sum(), total)), dropped


def pairwise_covariance_sums(items: Sequence[Item], totals: Totals, weights: Weights) -> Floats:
    """Each item's covariances with all items, added up; each among the people who have both. NaN if a pair has none."""
    if len(items) > MOST_ITEMS_WITH_GAPS or (weights.each @ totals.answered.astype(float) ** 2) < len(items) ** 2:
        return np.full(len(items), np.nan)
    sums: Floats = Pairs.of([(item.who, item.scores) for item in items], weights).covariances.sum(axis=1)
    return sums
