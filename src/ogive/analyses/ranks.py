"""People's places in a distribution."""

import numpy as np

from ogive.arrays import Floats, Integers


def quantile_groups(levels: Floats, sizes: Floats, most: int) -> Integers:
    """Each row's quantile group, of at most `most` that are about equal in summed `sizes`. Ties stay together."""
    distinct, which = np.unique(levels, return_inverse=True)
    if len(distinct) <= most:
        return which
    middles = mid_ranks(np.bincount(which, sizes).astype(float))
    return np.unique((middles * most).astype(int).clip(max=most - 1), return_inverse=True)[1][which]


def mid_ranks(counts: Floats) -> Floats:
    """For each of some rising scores, the share of people below it, with half of those who have it."""
    return np.asarray((np.cumsum(counts) - counts / 2) / counts.sum())
