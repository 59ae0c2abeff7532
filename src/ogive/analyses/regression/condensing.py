"""Where a table has many rows, move their counts onto a few knots, and use those wherever the loss comes out the same.

This is not binning. The counts are spread by the weights of an interpolating polynomial, so the sum of count x curve is
unchanged for any curve that the polynomial follows. An item whose curve it does not follow is fitted on the true rows.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ogive.analyses.regression.tabulation import distinct_rows
from ogive.analyses.regression.terms import Terms
from ogive.arrays import Flags, Floats
from ogive.interpolation import interpolation_errors, interpolation_matrix, knots_around
from ogive.models.family import Role
from ogive.models.losses import Likelihood
from ogive.optimise.loss import Quadratic
from ogive.progress import checkpoint

_ORDER = 16
_FEWEST_KNOTS, _MOST_KNOTS = 52, 200
_NEGLIGIBLE = 1e-10  # in any one log-probability
_ROWS_AT_ONCE, _COUNTS_AT_ONCE = 1_024, 100_000


@dataclass(frozen=True)
class CondensedLikelihood:
    """A `Loss` that equals `true`, and takes each item at the knots where it can."""

    true: Likelihood
    at_knots: Likelihood
    """Its rows are the knots, once for each combination of covariates. Some of its counts are negative."""
    knot_count: int

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        smooth, others = self._parted(values, among)
        return self.at_knots.value(values, smooth) + self.true.value(values, others)

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        smooth, others = self._parted(values, among)
        return self.at_knots.quadratic(values, smooth).plus(self.true.quadratic(values, others))

    def starting_values(self) -> list[Floats]:
        return self.at_knots.starting_values()

    def _parted(self, values: Floats, among: Flags | None) -> tuple[Flags, Flags]:
        """The wanted items whose curves the knots follow, and the others.

        An item with an asymptote is never among the first, as a derivative can then be far rougher than its curve.
        """
        items, design = self.at_knots.items, self.at_knots.design
        wanted = np.ones(len(values), bool) if among is None else among
        smooth = wanted & ~items.with_role(Role.LOWER_ASYMPTOTE, Role.UPPER_ASYMPTOTE).any(axis=1)
        for knots in np.split(design, design.shape[2] // self.knot_count, axis=2):
            for batch in items.batches(values, knots, smooth):
                errors = interpolation_errors(batch.family.log_probabilities_at(batch.values, batch.design), _ORDER)
                smooth[batch.items] = errors.max(axis=(1, 2)) < _NEGLIGIBLE
        return smooth, wanted & ~smooth


def condensed(loss: Likelihood, terms: Terms) -> CondensedLikelihood | Likelihood:
    """The loss as it is, unless the items share their rows and knots would be clearly fewer."""
    ability, *covariates = loss.design[0, : len(terms.means)]
    if len(loss.design) > 1 or len(ability) <= _FEWEST_KNOTS:
        return loss
    combinations, which = distinct_rows([np.zeros(len(ability)), *covariates])
    count = combinations.shape[1]
    # The more rows there are, the more it is worth to keep steep items off them.
    knot_count = int(np.clip((len(ability) / count) ** 0.5, _FEWEST_KNOTS, _MOST_KNOTS))
    if len(ability) < 1.5 * knot_count * count:
        return loss
    knots = knots_around(ability.min(), ability.max(), knot_count, _ORDER)
    counts = loss.counts.reshape(-1, len(ability))
    spread = np.zeros((len(counts), count, knot_count))
    for rows in np.array_split(np.argsort(which, kind="stable"), 1 + len(which) // _ROWS_AT_ONCE):
        checkpoint()
        weights = interpolation_matrix(knots, ability[rows], _ORDER)
        reached = np.flatnonzero(weights.any(axis=0))
        near, step = slice(reached[0], reached[-1] + 1), 1 + _COUNTS_AT_ONCE // len(rows)
        present, firsts = np.unique(which[rows], return_index=True)
        for start in range(0, len(counts), step):
            some = counts[start : start + step].take(rows, axis=1).astype(float)
            for combination, (low, high) in zip(present, pairwise([*firsts, len(rows)]), strict=True):
                spread[start : start + step, combination, near] += some[:, low:high] @ weights[low:high, near]
    design = terms.expanded(np.vstack([np.tile(knots, count), combinations[1:].repeat(knot_count, axis=1)])[None])
    at_knots = Likelihood(loss.items, design, spread.reshape(*loss.counts.shape[:2], -1))
    return CondensedLikelihood(loss, at_knots, knot_count)
