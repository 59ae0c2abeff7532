"""Cronbach's alpha, from the sums of the items' covariances."""

from collections.abc import Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.data.item import Item

MOST_ITEMS_WITH_GAPS = 3_000
_CELLS_AT_ONCE = 4_000_000


def alphas(variances: Floats, covariances_with_total: Floats) -> tuple[float, Floats]:
    """Alpha, and alpha without each item. NaN where it is undefined."""
    count, total = len(variances), covariances_with_total.sum()

    def alpha(count: int, item_variance: Floats, total_variance: Floats) -> Floats:
        defined = (total_variance > 1e-12 * item_variance) & (count > 1)
        return count / max(count - 1, 1) * (1 - item_variance / np.where(defined, total_variance, np.nan))

    dropped = alpha(count - 1, variances.sum() - variances, total - 2 * covariances_with_total + variances)
    return float(alpha(count, variances.sum(), total)), dropped


def pairwise_covariance_sums(items: Sequence[Item], persons: int) -> Floats:
    """Each item's covariances with all items, added up; each from the people who have both. NaN if some pair has none."""
    rows = [np.arange(persons)[item.who] for item in items]
    answered = np.bincount(np.concatenate(rows), minlength=persons)
    if len(items) > MOST_ITEMS_WITH_GAPS or (answered.astype(float) ** 2).sum() < 2 * len(items) ** 2:
        return np.full(len(items), np.nan)
    together, sums, products = np.zeros((3, len(items), len(items)))
    step = _CELLS_AT_ONCE // len(items)
    for start in range(0, persons, step):
        present, centred = np.zeros((2, len(items), min(step, persons - start)))
        for index, (item, own) in enumerate(zip(items, rows, strict=True)):
            part = slice(*np.searchsorted(own, [start, start + step]))
            present[index, own[part] - start] = 1
            centred[index, own[part] - start] = item.points[item.answers.codes[part]] - item.mean
        together += present @ present.T
        sums += centred @ present.T
        products += centred @ centred.T
    together[together < 2] = np.nan
    covariances: Floats = ((products - sums * sums.T / together) / (together - 1)).sum(axis=1)
    return covariances
