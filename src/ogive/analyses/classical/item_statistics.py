"""The classical statistics of one item, and of its options."""

import math

import numpy as np
import polars as pl

from ogive.analyses.classical.cells import Cells
from ogive.analyses.uncertainty import NORMAL_95, Correlation, share_bound
from ogive.arrays import Floats, Integers
from ogive.data.item import Item
from ogive.data.weights import Weights

FIGURES = [
    name + end for name in ("difficulty", "item_total", "item_rest", "upper_lower") for end in ("", "_lower", "_upper")
]
OPTION_COLUMNS = pl.Schema(
    {"item": str, "option": str, "is_key": bool, "n": int}
    | dict.fromkeys(
        ("share", "item_rest", "mean_rest", "share_lower_third", "share_middle_third", "share_upper_third"), float
    )
)
_MOST_OPTIONS = 30  # an unkeyed item with more values than this is a measurement, and has no options to list


def cuts_for_thirds(levels: Floats, counts: Floats) -> tuple[float, float]:
    """The lower third is at or under the first, and the upper third above the second. Ties stay together."""
    below = np.cumsum(counts)
    # The order statistics at or just under R's default quantiles, which split people in the same way.
    places = np.searchsorted(below, max(below[-1] - 1, 0) * np.array([1, 2]) / 3 + 1e-9, side="right")
    low, high = np.append(levels, -np.inf)[np.minimum(places, len(levels) - 2)].tolist()
    return low, high


def thirds(totals: Floats, cuts: tuple[float, float]) -> Integers:
    return (totals > cuts[0]).astype(np.int64) + (totals > cuts[1])


def figures(cells: Cells, cuts: tuple[float, float], test_range: tuple[float, float]) -> list[float]:
    """The item's values of `FIGURES`: four statistics, each followed by the ends of its 95% interval."""
    if not cells.item.size:
        return [math.nan] * len(FIGURES)
    return [
        *difficulty(cells.item, test_range),
        *Correlation.of(cells.scores, cells.total, cells.weights).with_interval,
        *cells.with_rest.with_interval,
        *_upper_lower(cells, thirds(cells.total, cuts)),
    ]


def difficulty(item: Item, test_range: tuple[float, float]) -> tuple[float, float, float]:
    """The mean's place between the item's lowest and highest score. A constant item borrows the test's range."""
    if item.key is not None:
        low, high = min(item.points.min(), 0), item.points.max() or 1
    elif item.varies:
        low, high = item.levels[[0, -1]]
    else:
        low, high = test_range
    if len(item.levels) == 1 and (low == 0 or low == high == 1):
        low, high = 0, item.mean or 1
    if item.key is None and item.points[-1] > item.levels[-1]:  # nobody earned full marks
        low, high = min(item.levels[0], 0), item.points[-1]
    if low == high:
        return math.nan, math.nan, math.nan
    share, people = float((item.mean - low) / (high - low)), item.weights.effective
    if len(item.levels) > 2:  # ratings vary less than right-or-wrong answers with the same mean
        people *= share * (1 - share) * (high - low) ** 2 / item.variance
    return share, share_bound(share, people, -NORMAL_95), share_bound(share, people, NORMAL_95)


def options(cells: Cells, cuts: tuple[float, float]) -> list[tuple[object, ...]]:
    """The item's rows of `OPTION_COLUMNS`. `item_rest` correlates choosing the option with the rest score."""
    item, rested, groups = cells.item, cells.rested, thirds(cells.total, cuts)
    if item.key is None and len(item.points) > _MOST_OPTIONS:
        return []
    counts = rested.by_option()
    chose = np.bincount(cells.codes, cells.weights.frequencies, len(item.points))
    means = rested.by_option(rested.rest) / np.where(counts > 0, counts, np.nan)
    correlations = np.full(len(counts), np.nan)
    if len(rested.rest) and rested.rest.min() < rested.rest.max():
        others = np.where((counts > 0) & (counts < counts.sum()), counts.sum() - counts, np.nan)
        correlations = rested.by_option(rested.weights.standardised(rested.rest)) / np.sqrt(counts * others)
    shares = [
        tally / (tally.sum() or np.nan)
        for tally in (item.counts, *(cells.by_option(1.0 * (groups == third)) for third in range(3)))
    ]
    columns = zip(item.options, item.points, chose, shares[0], correlations, means, *shares[1:], strict=True)
    return [
        (item.name, option, None if item.key is None else bool(0 < points == item.points.max()), round(count), *rest)
        for option, points, count, *rest in columns
    ]


def _upper_lower(cells: Cells, groups: Integers) -> tuple[float, float, float]:
    levels = cells.item.levels
    if len(levels) < 2 or groups.min() > 0 or groups.max() < 2:
        return math.nan, math.nan, math.nan
    shares = (cells.scores - levels[0]) / (levels[-1] - levels[0])
    upper, lower = (_agresti_caffo(shares[groups == third], cells.weights[groups == third]) for third in (2, 0))
    centre, margin = upper[1] - lower[1], NORMAL_95 * math.sqrt(upper[2] + lower[2])
    difference = upper[0] - lower[0]
    return difference, min(max(centre - margin, -1), difference), max(min(centre + margin, 1), difference)


def _agresti_caffo(shares: Floats, weights: Weights) -> tuple[float, float, float]:
    """The mean; and, for its interval, the mean and its variance once a 0 and a 1 are added to the sample."""
    mean, people = weights.mean(shares), weights.effective
    padded, square = ((people * moment + 1) / (people + 2) for moment in (mean, weights.mean(shares**2)))
    return mean, padded, (square - padded**2) / (people + 2)
