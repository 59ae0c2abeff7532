"""How much the people who gave an answer look like the choosers of a key, or of a distractor.

The chance of giving an answer is logistic in the standardised rest score: P = 1 / (1 + exp(-intercept - slope * z)).
Likelihoods and priors are held on one grid of intercepts and slopes, so a marginal likelihood is their dot product.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ogive.analyses.classical.cells import Cells
from ogive.arrays import Flags, Floats
from ogive.models.links import LINKS

WRONG_KEYS = 0.02
"""The share of keys that are taken to be wrong before the answers are seen."""
GRID = np.column_stack([axis.ravel() for axis in np.meshgrid(np.arange(-7, 6.01, 0.2), np.arange(-3, 3.51, 0.125))])
"""Each row is an intercept and a slope."""
USUAL = np.array([[0.5, 0.8], [-2.0, -0.5]])
"""The centres of the priors: the intercept and slope of a key, and of a distractor. `SPREADS` are their scales."""
SPREADS = np.array([[1.1, 0.4], [1.2, 0.4]])
LIMITS = np.array([[[-0.8, 0.35], [-3.5, -1.2]], [[2.0, 1.6], [-0.5, -0.2]]])
"""The lowest and the highest values to which a test's own items may move `USUAL`."""
USUAL_WEIGHT = 5
"""`USUAL` counts as so many items beside a test's own."""
_MOST_PEOPLE = 2_000  # past this the curves are known, and a likelihood would be narrower than the grid
_LEVELS = np.arange(-3.5, 3.6, 0.5)
_TAIL_DF = 8


class Choosers(NamedTuple):
    """The share of people who gave an answer, their mean rest score, and that of everyone else."""

    share: float
    mean_rest: float = np.nan
    others_mean_rest: float = np.nan

    @classmethod
    def of(cls, cells: Cells, chose: Flags) -> "Choosers":
        if chose.all() or not chose.any():
            return cls(float(chose.any()))
        means = (cells.weights[group].mean(cells.rest[group]) for group in (chose, ~chose))
        return cls(cells.weights.mean(1.0 * chose), *means)


def has_rest(cells: Cells) -> bool:
    """Whether the item's people differ on the other items, without which there is no curve."""
    return len(cells.rested.rest) > 2 and bool(np.ptp(cells.rested.rest) > 0)


def likelihoods(cells: Cells, chose: Flags) -> Floats:
    """Answers x grid, with 1 at each peak. `chose` is answers x cells, and says who gave each."""
    weights = cells.weights
    counts = weights.each * min(weights.effective, _MOST_PEOPLE) / weights.each.sum()
    # Each person is shared between the two nearest levels, so that one table of curves serves every item.
    place = np.interp(weights.standardised(cells.rest), _LEVELS, np.arange(len(_LEVELS)) * (1 - 1e-12))
    lower, upper_share, size = place.astype(int), place % 1, len(_LEVELS)
    sizes, *choosers = (
        np.bincount(lower, group * (1 - upper_share), size) + np.bincount(lower + 1, group * upper_share, size)
        for group in (counts, *chose * counts)
    )
    log_odds, below = _curves()
    logs = np.einsum("kl,lg->kg", choosers, log_odds) + np.einsum("l,lg->g", sizes, below)
    return np.asarray(np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -300)))


def priors(centres: Floats, spreads: Floats = SPREADS) -> Floats:
    """2 x grid: the prior of a key, and of a distractor. Each is a product of t densities, as real items are odd."""
    distances = (GRID.T - centres[:, :, None]) / spreads[:, :, None]
    densities = ((1 + distances**2 / _TAIL_DF) ** (-(_TAIL_DF + 1) / 2)).prod(axis=1)
    densities[0] *= np.interp(GRID[:, 1], [0, 0.3], [0.03, 1])  # a key may be weak, but it is seldom flat or falling
    return np.asarray(densities / densities.sum(axis=1, keepdims=True), float)


@cache
def _curves() -> tuple[Floats, Floats]:
    """Levels x grid: the log odds of giving the answer, and the log probability of not giving it."""
    below, above = LINKS["logit"].log_tails(GRID[:, 0] + GRID[:, 1] * _LEVELS[:, None])
    return above - below, below
