"""Starting values for the EM algorithm, from two cycles on a rough grid."""

import math
from dataclasses import replace

import numpy as np

from ogive.latent.em import EMState
from ogive.latent.grid.integration import GridExpectation, GridIntegration
from ogive.latent.grid.packing import People
from ogive.latent.grid.quadrature import Grid
from ogive.latent.model import LatentModel

_ROUGH = Grid.spaced(3.5, 0.5)


def starting_model(guess: LatentModel, people: People, threads: int) -> LatentModel:
    """See where a first guess at the items puts people, regress each item on that, and do so once more."""
    integration = GridIntegration(people, _ROUGH, threads)
    state = EMState(guess, integration)
    model = guess.with_values(state.expectation.item_loss.starting_values()[:1])
    if any(prior.transform for prior in guess.priors.separable_at(guess.values).parts):
        # The user's priors may rule out what the counts suggest, such as a negative slope.
        better = state.item_loss.value(model.values) < state.item_loss.value(guess.values)
        model = replace(model, values=np.where(better[:, None], model.values, guess.values))
    state = EMState(_standardised(state, _m_step(state, _m_step(state, model))), integration)
    return _standardised(state, _m_step(state, state.model))


def _m_step(state: EMState[GridExpectation], model: LatentModel) -> LatentModel:
    steps = state.newton_steps(model)
    return model.with_values([step.take(np.zeros(len(step.values)), step.unsettled(1e-12))[0] for step in steps])


def _standardised(state: EMState[GridExpectation], model: LatentModel) -> LatentModel:
    """The model on the scale where the reference group's posteriors, taken together, have mean 0 and SD 1.

    This uses their moments, as the grid may be too rough for the likelihood's gradient to say where the scale is.
    Priors pull on the scale too, so with those the shift and the stretch are chosen to maximise the whole objective.
    """
    people, mean, variance = state.expectation.reference_moments
    shift, stretch = mean, math.sqrt(variance)
    if (priors := model.priors.separable_at(model.values)).parts:
        moves = np.stack(model.items.rescaling_derivatives(model.values), axis=2)
        _, gradient, curvature = priors.quadratic(model.values)
        prior_gradient = np.einsum("ip,ipm->m", gradient, moves)
        prior_curvature = np.einsum("ipm,ipn->mn", moves, curvature @ moves)
        for _ in range(6 * np.isfinite(prior_curvature).all()):  # Fisher scoring, with the priors as a quadratic
            precision, squares = people / stretch**2, variance + (mean - shift) ** 2
            gradient = precision * np.array([shift - mean, stretch - squares / stretch]) + prior_gradient
            information = prior_curvature + precision * np.diag([1, 1 + max(1, squares / stretch**2)])
            step = np.linalg.lstsq(information, -gradient - prior_curvature @ [shift, stretch - 1])[0]
            shift = shift + np.clip(step[0], -1, 1)
            stretch = np.clip(stretch + step[1], stretch / 2, 2 * stretch)
    return model.rescaled(shift, stretch)
