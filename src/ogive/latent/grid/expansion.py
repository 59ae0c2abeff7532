"""Parameter expansion (PX-EM), which lengthens EM's step by an estimate of the missing information.

EM's step is short because it takes abilities for known. Most information is missing along any *warp* of the scale that
the items can follow together, and the more so the longer the test. A shift and a stretch are two such, and asymptotes
let the scale bend as well. So ability θ becomes θ + Σ wₖ θᵏ, and the coefficients w join the Newton step. The marginal
likelihood does not depend on them, so their gradient is 0. The rest of what is missing is each item's own: how much its
score varies across a posterior.

Both corrections are multiples of the gradient, so a maximum stays where it is.
"""

from collections.abc import Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.latent.model import LatentModel
from ogive.models.item_set import Batch
from ogive.models.losses import Likelihood
from ogive.models.population import PopulationLikelihood
from ogive.optimise.arrowhead import Arrowhead
from ogive.optimise.newton import NewtonStep, squared_length

_WARPS = 5  # powers of ability, from 0; more saved no cycles


class ParameterExpansion:
    """An `Accelerator`. It holds the complete-data information of the warps, and between them and the parameters."""

    def __init__(self, model: LatentModel, items: Likelihood, population: PopulationLikelihood) -> None:
        values = model.values
        self._population, self._by_shift = population, model.items.rescaling_derivatives(values)[0]
        self._of_warps, self._with_items = np.zeros((_WARPS, _WARPS)), np.zeros((*values.shape, _WARPS))
        self._missing_per_variance = np.zeros((*values.shape, values.shape[1]))  # if posteriors had a variance of 1
        self.quadratic = items.quadratic(values, on_batch=self._add)

    def _add(self, batch: Batch, scores: Floats, fitted: Floats) -> None:
        items, size = batch.items, scores.shape[1]
        abilities = np.concatenate([batch.design.ravel()] * batch.family.categories)
        # A warp's score is the derivative by ability times a power of ability, so items can be added up first.
        by_ability = self._by_shift[items, None, :size] @ scores
        powers, weighted = np.vander(abilities, _WARPS, increasing=True), fitted * by_ability
        self._with_items[items, :size] += (scores * weighted) @ powers
        self._of_warps += powers.T * np.einsum("ikc,ikc->c", weighted, by_ability) @ powers
        changes, gaps = scores[:, :, 2:] - scores[:, :, :-2], abilities[2:] - abilities[:-2]
        weights = fitted[:, :, 1:-1] / np.where(gaps > 0, gaps**2, np.inf)  # a gap under 0 is to the next category
        self._missing_per_variance[items, :size, :size] += (changes * weights) @ changes.swapaxes(1, 2)

    def lengthened(self, steps: Sequence[NewtonStep], stepped: Sequence[Floats]) -> list[Floats]:
        """Solve for the warps, with the parameters eliminated by the Schur complement; these then follow the warps."""
        of_population, with_groups = _population_information(self._population)
        schur, right, responses = self._of_warps + of_population, np.zeros(_WARPS), []
        posterior_variance = self._population.counts.sum() / schur[0, 0]
        gradients = self._gradient_left(steps[0], stepped[0], posterior_variance), np.zeros(with_groups.shape[:2])
        for step, gradient, crossed in zip(steps, gradients, (self._with_items, with_groups), strict=False):
            sides = step.constraints.matrix.swapaxes(1, 2) @ np.concatenate([gradient[:, :, None], crossed], axis=2)
            responses.append(Arrowhead(step.information, step.constraints.shared_index, step.blocked).solve(sides))
            schur -= np.einsum("bpm,bpn->mn", sides[:, :, 1:], responses[-1][:, :, 1:])
            right += np.einsum("bpm,bp->m", sides[:, :, 1:], step.full_step)
        weights = np.append(1, np.linalg.solve(schur, right))
        return [
            step.constraints.moved(values, response @ weights)
            for step, values, response in zip(steps, stepped, responses, strict=True)
        ]

    def _gradient_left(self, step: NewtonStep, stepped: Floats, posterior_variance: float) -> Floats:
        """The gradient left after EM's step: missing information x step, capped so as at most to double the step."""
        move = stepped - step.values
        gradient = posterior_variance * (self._missing_per_variance @ move[:, :, None])[:, :, 0]
        share = (gradient * move).sum(axis=1) / (squared_length(move, step.quadratic.information) + 1e-300)
        return np.asarray(gradient / np.maximum(share, 1)[:, None])


def _population_information(loss: PopulationLikelihood) -> tuple[Floats, Floats]:
    """The population's part in the warps' information; and that between its parameters and the warps.

    Under the warp θᵏ, a log-density f changes by f' θᵏ + k θᵏ⁻¹: the second term is its thinning where it is stretched.
    A group that is held fixed is weighted by its density and not its counts, which among a few people are a few spikes.
    """
    population, abilities, step = loss.population, loss.abilities, 1e-4
    below, above = (population.log_densities(abilities + move) for move in (-step, step))
    powers = np.vander(abilities, _WARPS, increasing=True)
    scores = ((above - below) / (2 * step))[:, :, None] * powers
    scores[:, :, 1:] += powers[:, :-1] * np.arange(1, _WARPS)
    smooth = np.exp((above + below) / 2) * (abilities[1] - abilities[0]) * loss.counts.sum(axis=1, keepdims=True)
    is_free = population.constraints.movable.any(axis=1, keepdims=True)
    weighted = np.where(is_free, loss.counts, smooth)[:, :, None] * scores
    return np.einsum("gcm,gcn->mn", weighted, scores), population.parameter_derivatives(abilities) @ weighted
