"""Findings on discrimination: how an item goes with the rest score, which is the total of the other items."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ogive.analyses.classical.cells import Cells
from ogive.analyses.review.finding import Finding, Kind, NotJudged, Verdict
from ogive.analyses.screening import is_measurement
from ogive.analyses.uncertainty import ONE_SIDED_95, Correlation

CLEARLY = 2.6
"""Standard errors: a sound item is this far out once in 200 times."""
_FEWEST_IN_CATEGORY = 10
_BACKWARD = -0.05  # a correlation between this and 0 is flat, unless it is clearly negative
_WELL_KNOWN = 0.06  # the error of a correlation among about 300 people


def leans_backward(item_rest: Correlation) -> bool:
    return bool(item_rest.estimate < _BACKWARD or item_rest.bound(ONE_SIDED_95) < 0)


def discrimination_findings(cells: Cells, median_item_rest: float) -> Iterator[Finding]:
    """The usual floor for an item-rest correlation is 0.2. It is lower where the test's median is itself low."""
    item_rest = cells.with_rest
    if math.isnan(item_rest.estimate):
        yield Finding(Verdict.KEEP, Kind.NOT_JUDGED, (NotJudged.NO_VARIATION,))
        return
    floor = np.clip(0.6 * median_item_rest, 0.1, 0.2) * _attainable(cells.item.share_right)
    if item_rest.bound(CLEARLY) < 0:
        yield Finding(Verdict.FIX, Kind.NEGATIVE_DISCRIMINATION, (item_rest,))
    elif item_rest.bound(ONE_SIDED_95) < floor:
        yield Finding(Verdict.REVIEW, Kind.LOW_DISCRIMINATION, (item_rest, leans_backward(item_rest)))
    else:
        yield from _disorder(cells.rested)
        if item_rest.bound(-ONE_SIDED_95) > floor / 2:
            yield Finding(Verdict.KEEP, Kind.SOUND, (item_rest,))
        elif item_rest.error < _WELL_KNOWN:
            yield Finding(Verdict.KEEP, Kind.BORDERLINE, (item_rest,))
        else:
            yield Finding(Verdict.KEEP, Kind.TOO_FEW_TO_TELL, (item_rest, cells.item.size))
        if leans_backward(item_rest):
            yield Finding(Verdict.KEEP, Kind.MAY_RUN_BACKWARD)


def _attainable(p: float) -> float:
    """Point-biserial over biserial correlation, pdf(ndtri(p)) / sqrt(p (1 - p)), as a share of its value at p = 0.5."""
    from scipy.special import ndtri

    return 1.0 if math.isnan(p) else float(math.exp(-(ndtri(p) ** 2) / 2) / (2 * math.sqrt(p * (1 - p))))


def _disorder(cells: Cells) -> Iterator[Finding]:
    """The first category whose people are clearly weaker than those in the one below."""
    if len(cells.item.levels) < 3 or is_measurement(cells.item):
        return
    categories = []
    for score in cells.item.levels.tolist():
        if (gave := cells.scores == score).any() and (weights := cells.weights[gave]).effective >= _FEWEST_IN_CATEGORY:
            rest = cells.rest[gave]
            categories.append((score, weights.mean(rest), weights.covariance(rest, rest) / weights.effective))
    for (low, low_mean, low_variance), (high, high_mean, high_variance) in pairwise(categories):
        if low_mean - high_mean > CLEARLY * math.sqrt(low_variance + high_variance):
            yield Finding(Verdict.REVIEW, Kind.DISORDERED_CATEGORIES, (low, low_mean, high, high_mean))
            return
