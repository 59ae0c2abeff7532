"""EM's step is short, as it takes abilities for known. An estimate of the information that is missing lengthens it.

Most is missing along any warp of the scale that the items can follow together, and the more so the longer the test.
Shift and stretch are two such, and asymptotes let the scale bend as well. So a polynomial is added to ability, and its
coefficients join the Newton step: this is parameter expansion. The marginal likelihood does not depend on them, so
their gradient is 0. The rest is each item's own: how much its scores vary across a posterior.

Both are multiples of the items' gradient, so a maximum stays where it is.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from ogive.arrays import Floats, Integers
from ogive.models.family import Family
from ogive.models.item_set import ItemSet
from ogive.models.population import Population
from ogive.optimise import blocks
from ogive.optimise.newton import Newton, squared_length

_WARPS = 5  # powers of ability, from 0; more saved no cycles


class MissingInformation:
    """It is added up piece by piece, along with the information on the items. A piece's items share their abilities."""

    def __init__(self, items: ItemSet, values: Floats, people: float, in_reference: float) -> None:
        self._people, self._per_shift = people, items.moves(values)[0]
        self._of_warps = in_reference * _FROM_STANDARD_NORMAL
        self._crossed = np.zeros((*values.shape, _WARPS))
        self._per_variance = np.zeros((*values.shape, values.shape[1]))  # items' own, if posteriors had variance 1

    def add(self, family: Family, items: Integers, design: Floats, scores: Floats, expected: Floats) -> None:
        """`scores` is items x parameters x cells and `expected` items x 1 x cells, of categories and then abilities."""
        size, abilities = scores.shape[1], np.concatenate([design.ravel()] * family.categories)
        rise = self._per_shift[items, None, :size] @ scores  # of the log-probabilities, by ability
        if isinstance(family, Population):
            warped = _density_scores(rise[:, 0], abilities)
            weighted = expected.swapaxes(1, 2) * warped
            self._crossed[items, :size] += scores @ weighted
            self._of_warps += np.einsum("icm,icn->mn", weighted, warped)
        else:  # a warp's score is only `rise` times its power, so items can be added up first
            powers, weighted = np.vander(abilities, _WARPS, increasing=True), expected * rise
            self._crossed[items, :size] += (scores * weighted) @ powers
            self._of_warps += powers.T * np.einsum("ikc,ikc->c", weighted, rise) @ powers
        changes, steps = scores[:, :, 2:] - scores[:, :, :-2], abilities[2:] - abilities[:-2]
        weights = expected[:, :, 1:-1] / np.where(steps > 0, steps**2, np.inf)  # a step back is to the next category
        self._per_variance[items, :size, :size] += (changes * weights) @ changes.swapaxes(1, 2)

    def further(self, newton: Newton, stepped: Floats) -> Floats:
        """Beyond where EM `stepped`. The items are eliminated from the warps' equations by the Schur complement."""
        constraints = newton.constraints
        own = self._own_pull(stepped - newton.values, newton.quadratic.information)
        pulls = constraints.matrix.swapaxes(1, 2) @ np.concatenate([own[:, :, None], self._crossed], axis=2)
        moves = blocks.solve_each(newton.information, pulls, newton.held, constraints.own)
        crossed, follow = pulls[:, :, 1:], moves[:, :, 1:]
        unabsorbed = self._of_warps - np.einsum("ipm,ipn->mn", crossed, follow)
        warps = np.linalg.solve(unabsorbed, np.einsum("ipm,ip->m", crossed, newton.full_step))
        return constraints.moved(stepped, moves[:, :, 0] + follow @ warps)

    def _own_pull(self, step: Floats, information: Floats) -> Floats:
        """The gradient that EM's step will have left. A rough estimate, so capped where it would double the step."""
        variance = self._people / self._of_warps[0, 0]  # of a usual posterior
        pull = variance * (self._per_variance @ step[:, :, None])[:, :, 0]
        share = (pull * step).sum(axis=1) / (squared_length(step, information) + 1e-300)
        return np.asarray(pull / np.maximum(share, 1)[:, None])


def _density_scores(rise: Floats, abilities: Floats) -> Floats:
    """By each warp, the derivative of a log-density that has this `rise` by ability, and thins where stretched."""
    powers = np.vander(abilities, _WARPS, increasing=True)
    slopes = np.pad(powers[:, :-1] * np.arange(1, _WARPS), [(0, 0), (1, 0)])
    return rise[..., None] * powers + slopes


def _from_standard_normal() -> Floats:
    abilities, weights = hermegauss(_WARPS + 1)
    scores = _density_scores(-abilities, abilities)
    return np.asarray(scores.T * weights / weights.sum() @ scores)


_FROM_STANDARD_NORMAL = _from_standard_normal()
