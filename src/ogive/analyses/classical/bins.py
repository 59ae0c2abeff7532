"""The empirical item curve: each item's mean among people with like totals."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
import polars as pl

from ogive.analyses.result import tidy
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.messages import Message

_MOST_BINS = 10_000


def score_bins(data: Responses, items: Sequence[Item], width: float) -> pl.DataFrame:
    """Bins run from 0, or from the lowest total if that is negative. Each holds its lower edge and not its upper."""
    totals = data.totals.prorated
    lowest, highest = min(np.nanmin(totals), 0), np.nanmax(totals)
    if not isinstance(width, Real) or not (highest - lowest) / _MOST_BINS < float(width) < np.inf:
        template = "{width} must be a positive number of points, for at most {:,} bins."
        raise InputError(Message(template, _MOST_BINS, width=width))
    first = np.floor(lowest / width)
    bins = (np.floor(np.nan_to_num(totals) / width + 1e-9) - first).astype(int)
    edges, tables = width * (first + np.arange(bins.max() + 2)), []
    for item in items:
        in_bin, weights = bins[item.who], item.weights
        people, sizes, earned, sums = (
            np.bincount(in_bin, term, len(edges) - 1)
            for term in (weights.frequencies, *weights.applied(item.scores), weights.applied(totals[item.who])[1])
        )
        divisor = np.where(sizes > 0, sizes, np.nan)
        columns = {"item": [item.name] * len(sizes), "low": edges[:-1], "high": edges[1:], "mean_total": sums / divisor}
        tables.append(tidy(**columns, n=people.astype(np.int64), points=earned, observed=earned / divisor))
    return pl.concat(tables)
