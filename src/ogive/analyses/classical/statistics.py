"""`classical`: the tables of items, options and people."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.analyses.classical.reliability import MOST_ITEMS_WITH_GAPS, alphas, pairwise_covariance_sums
from ogive.analyses.result import Remarks, Result, tidy
from ogive.arrays import Floats, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses, as_responses
from ogive.data.totals import PRORATING, Totals
from ogive.data.weights import Weights
from ogive.progress import announce
from ogive.wording import counted, people

_MOST_OPTIONS = 30  # an unkeyed item with more values than this is a measurement, and has no options to list


@dataclass(frozen=True, repr=False, eq=False)
class Classical(Result):
    items: pl.DataFrame
    options: pl.DataFrame
    persons: pl.DataFrame
    alpha: float | None
    sample_size: int
    notes: tuple[str, ...]

    def _summary(self) -> tuple[str, pl.DataFrame]:
        alpha = "undefined" if self.alpha is None else f"{self.alpha:.3f}"
        size = f"{counted(len(self.items), 'item')} and {people(self.sample_size)}"
        return f"Classical statistics of {size}. Alpha is {alpha}", self.items


def classical(data: Responses) -> Classical:
    """Difficulty and discrimination of each item and option, each person's standing, and Cronbach's alpha."""
    data = as_responses(data)
    items, totals = data.columns, data.totals
    notes = [PRORATING] if totals.has_gaps else []
    thirds = _thirds(totals.prorated, data.weights, notes)
    relations, options = [], []
    for done, item in enumerate(items, 1):
        scores, total, rest = item.scores, totals.prorated[item.who], totals.rest(item)
        upper_lower = _upper_lower(item, scores, thirds[item.who])
        correlations = (item.weights.correlation(scores, other) for other in (total, rest))
        relations.append((item.weights.covariance(scores, total), *correlations, upper_lower))
        if item.key is not None or len(item.points) <= _MOST_OPTIONS:
            options += _options(item, rest)
        announce("Item statistics", done / len(items))
    with_total, item_total, item_rest, upper_lower_all = np.array(relations).T
    variances = np.array([item.variance for item in items])
    alpha, dropped = _reliability(data, variances, with_total, notes)

    remarks, levels = Remarks(data.items), np.array([len(item.levels) for item in items])
    remarks.add(levels == 0, "no answers", "Nobody has a score on {items}, which the total leaves out.")
    remarks.add(levels == 1, "constant", "Everyone has the same score on {items}, so correlations are undefined there.")
    remarks.add((levels > 1) & np.isnan(item_rest), "the rest score does not vary")
    remarks.add((levels > 1) & np.isnan(upper_lower_all), "no upper or lower group")
    item_table = {
        "item": data.items,
        "n": [item.size for item in items],
        "mean": [item.mean for item in items],
        "sd": np.sqrt(variances),
        "difficulty": _difficulties(data),
        "item_total": item_total,
        "item_rest": item_rest,
        "upper_lower": upper_lower_all,
        "alpha_if_dropped": dropped,
        "key": [item.key for item in items],
        "status": remarks.statuses,
    }
    option_table = pl.DataFrame(options, schema=_OPTION_COLUMNS, orient="row").fill_nan(None)
    return Classical(
        tidy(item_table),
        option_table,
        _persons(data.ids, totals, data.weights),
        alpha,
        data.weights.people,
        (*notes, *remarks.notes),
    )


_OPTION_COLUMNS = pl.Schema(
    {"item": str, "option": str, "is_key": bool, "n": int, "share": float, "item_rest": float, "mean_rest": float}
)


def _options(item: Item, rest: Floats) -> list[tuple[object, ...]]:
    """An option's `item_rest` is the correlation of choosing it with the rest score."""
    known = ~np.isnan(rest)
    codes, rest, weights = item.answers.codes[known], rest[known], item.weights[known]
    counts, sums = (np.bincount(codes, own, len(item.points)) for own in weights.applied(rest))
    means = sums / np.where(counts > 0, counts, np.nan)
    correlations = np.full(len(counts), np.nan)
    if len(rest) and rest.min() < rest.max():
        odds = counts / np.where(counts < counts.sum(), counts.sum() - counts, np.nan)
        centre = weights.mean(rest)
        correlations = (means - centre) * np.sqrt(odds / weights.mean((rest - centre) ** 2))
    chose = (
        item.counts
        if weights.sampling is None
        else np.bincount(item.answers.codes, item.weights.frequencies, len(counts))
    )
    shares = item.counts / (item.counts.sum() or np.nan)
    return [
        (item.name, option, None if item.key is None else bool(points), int(count), *figures)
        for option, points, count, *figures in zip(
            item.options, item.points, chose, shares, correlations, means, strict=True
        )
    ]


def _persons(ids: pl.Series, totals: Totals, weights: Weights) -> pl.DataFrame:
    known, percentiles = ~np.isnan(totals.prorated), np.full(len(ids), np.nan)
    which = np.unique(totals.prorated[known], return_inverse=True)[1]
    counts = np.bincount(which, weights[known].given)
    percentiles[known] = (100 * (np.cumsum(counts) - counts / 2) / counts.sum())[which]
    return tidy(
        {
            "person": ids,
            "total": totals.total,
            "z": totals.z,
            "percentile": percentiles,
            "n_items": totals.answered.astype(np.int64),
            **({"prorated": totals.prorated} if totals.has_gaps else {}),
        }
    )


def _reliability(
    data: Responses, variances: Floats, with_total: Floats, notes: list[str]
) -> tuple[float | None, Floats]:
    answered = np.array([item.size > 0 for item in data.columns])
    sums = with_total[answered]
    if data.totals.has_gaps:
        sums = pairwise_covariance_sums([item for item in data.columns if item.size], data.totals, data.weights)
    dropped = np.full(len(answered), np.nan)
    alpha, dropped[answered] = alphas(variances[answered], sums)
    if not math.isnan(alpha):
        notes += ["Alpha uses each pair's covariance among the people who have both items."] * data.totals.has_gaps
        return alpha, dropped
    if not data.totals.has_gaps or not np.isnan(sums).any():
        notes.append("Alpha is undefined: it needs two items, and totals that vary.")
    elif len(sums) > MOST_ITEMS_WITH_GAPS:
        notes.append(f"Alpha is not computed for data with gaps and over {MOST_ITEMS_WITH_GAPS:,} items.")
    else:
        notes.append("Alpha is undefined: some pairs of items were never answered together by two people.")
    return None, dropped


def _difficulties(data: Responses) -> list[float]:
    """The mean's place between the item's lowest and highest score. A constant item borrows the test's range."""
    levels = np.concatenate([item.levels for item in data.columns])

    def difficulty(item: Item) -> float:
        if item.key is not None or not item.size:
            return item.mean
        if len(item.levels) == 1 and (levels.min() == 0 or levels.max() == 1 == levels.min()):
            return float(item.mean > 0)
        own = item.levels if len(item.levels) > 1 else levels
        return float((item.mean - own.min()) / (np.ptp(own) or np.nan))

    return [difficulty(item) for item in data.columns]


def _thirds(scores: Floats, weights: Weights, notes: list[str]) -> Integers:
    """-1 for the lowest third and 1 for the highest. People with the same score stay together."""
    known = ~np.isnan(scores)
    levels, which = np.unique(scores[known], return_inverse=True)
    below = np.cumsum(np.bincount(which, weights[known].given))
    # The order statistics at or just under R's default quantiles, which split people in the same way.
    low, high = levels[np.searchsorted(below, (below[-1] - 1) * np.array([1, 2]) / 3 + 1e-9, side="right")]
    lower, upper = scores <= low, scores > high
    if not upper.any():
        upper = scores >= high
        lower &= ~upper
    sizes = [weights[group].people for group in (lower, upper)]
    if max(abs(size / weights[known].people - 1 / 3) for size in sizes) > 0.1:
        notes.append(f"Tied scores make the groups uneven: {sizes[0]:,} in the lower and {sizes[1]:,} in the upper.")
    return upper.astype(np.int8) - lower


def _upper_lower(item: Item, scores: Floats, thirds: Integers) -> float:
    counts, sums = (np.bincount(thirds + 1, weights, 3) for weights in item.weights.applied(scores))
    if len(item.levels) < 2 or not (counts[0] and counts[2]):
        return np.nan
    return float((sums[2] / counts[2] - sums[0] / counts[0]) / np.ptp(item.levels))
