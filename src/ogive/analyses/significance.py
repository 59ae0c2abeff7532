"""P-values for many tests at once."""

import numpy as np

from ogive.arrays import Floats


def adjusted(p: Floats) -> Floats:
    """By Benjamini and Hochberg's rule. A NaN is no test, and stays so."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    result = np.full(len(p), np.nan)
    result[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return result
