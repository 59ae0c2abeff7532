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
    """
    mean, variance = state.expectation.reference_moments
    return model.rescaled(mean, math.sqrt(variance))
