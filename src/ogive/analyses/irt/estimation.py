"""Run the EM algorithm for one specification, as often as its default priors call for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.analyses.irt.prior_choice import PriorChoice
from ogive.analyses.irt.scale import Scale
from ogive.analyses.irt.specification import SLOPE_LIMIT
from ogive.arrays import Flags, Floats
from ogive.latent.em import EMResult, maximise
from ogive.latent.grid.integration import GridExpectation, GridIntegration
from ogive.latent.grid.packing import People
from ogive.latent.grid.starting import starting_model
from ogive.latent.model import LatentModel
from ogive.models.family import Role, Shape
from ogive.models.population import Population

_MOST_ROUNDS, _CYCLES_A_ROUND = 8, 6  # to estimate the slopes' prior, which must not depend on `max_cycles`
_NO_INFORMATION = 0.01  # in the whole test: a standard error of over 10 SDs


@dataclass(frozen=True, eq=False)
class CalibrationOutcome:
    em: EMResult[GridExpectation]
    choice: PriorChoice
    """The priors that the fit ended with."""
    restrained_groups: Flags
    scale: Scale

    @property
    def model(self) -> LatentModel:
        return self.em.state.model

    @cached_property
    def converged(self) -> bool:
        """Whether the EM loop converged and no item or group diverged. A group beyond every item needs a weak prior."""
        groups = self.model.population.diverged | (diverged_groups(self.model) & ~self.restrained_groups)
        return self.em.converged and not self.model.diverged.any() and not groups.any()


def fit_with_fallback_priors(
    choice: PriorChoice, population: Population, people: People, max_cycles: int, threads: int
) -> CalibrationOutcome:
    """Fit; give the weak prior to any item or group whose estimates diverge; and fit again, until none is left."""
    specification, items = choice.specification, choice.specification.items
    specification.require_identified(population)
    guess = specification.first_guess(people.totals)
    restrained_groups = np.zeros(len(population.values), bool)

    def newly_diverged(model: LatentModel) -> tuple[Flags, Flags]:
        return model.diverged & ~choice.restrained, diverged_groups(model) & ~restrained_groups

    def needs_fallback(model: LatentModel) -> bool:
        return choice.use_defaults and any(flags.any() for flags in newly_diverged(model))

    def run(choice: PriorChoice, start: LatentModel | None, cycles: int, *, watch: bool) -> EMResult[GridExpectation]:
        groups = (start.population if start else population).with_weak_prior(restrained_groups)
        model = _model(choice, start.values if start else guess, groups)
        model = model if start else starting_model(model, people, threads)
        integration = GridIntegration.suited_to(model, people, threads)
        return maximise(model, integration, cycles, lambda model: watch and needs_fallback(model))

    start = None
    if slope_prior := choice.first_slope_prior():
        for _ in range(_MOST_ROUNDS):  # by turns, a few cycles under the slopes' prior, and the prior that they suggest
            state = run(replace(choice, user=(), slope_prior=slope_prior), start, _CYCLES_A_ROUND, watch=False).state
            slope_prior, before, start = slope_prior.updated(state), slope_prior, state.model
            if slope_prior.is_near(before):
                break
        choice, start = replace(choice, slope_prior=slope_prior), None if choice.user else start
    while True:
        result = run(choice, start, max_cycles, watch=True)
        if not needs_fallback(model := result.state.model):
            return CalibrationOutcome(result, choice, restrained_groups, _reported_scale(choice, model.values))
        diverged, groups = newly_diverged(model)
        # Items that are nearly as steep are on their way too, and each would cost a fit of its own.
        steep = (items.slope_sizes(model.values * specification.local) > 0.75 * SLOPE_LIMIT) & ~choice.restrained
        choice = replace(choice, restrained=choice.restrained | diverged | steep)
        restrained_groups, start = restrained_groups | groups, None


def diverged_groups(model: LatentModel) -> Flags:
    """Those on a limit, and those beyond every item, such as a group with only perfect scores: it may stop anywhere."""
    if not model.population.constraints.free_count:
        return model.population.diverged
    means, variances = model.population.moments()[0].T
    abilities = means[:, None] + np.sqrt(variances)[:, None] * np.linspace(-2, 2, 9)
    information = model.items.information(model.values, abilities.ravel()).sum(axis=0).reshape(abilities.shape)
    beyond = (information.max(axis=1) < _NO_INFORMATION) & (np.abs(means) > 1)
    return np.asarray(model.population.diverged | beyond)


def _model(choice: PriorChoice, values: Floats, population: Population) -> LatentModel:
    specification, priors = choice.specification, choice.priors()
    constraints = specification.constraints.within(*priors.separable_at(values).support(values.shape))
    return LatentModel(specification.items, constraints.impose(values), constraints, priors, population)


def _reported_scale(choice: PriorChoice, values: Floats) -> Scale:
    """Unless anchors or the user's priors say which way is up, the expected total rises with ability."""
    specification, items = choice.specification, choice.specification.items
    if specification.anchored.weights or (choice.from_user & items.with_role(Role.LOADING, Role.INTERCEPT)).any():
        return specification.anchored.scale(values)
    if items.with_shape(Shape.RISING).all() and (values[items.loadings] > 0).all():
        return Scale()  # every curve rises, so none need be worked out
    abilities = np.linspace(-3, 3, 13)
    totals = replace(specification.curves, values=values).expected_scores(abilities).sum(axis=1)
    return Scale(sd=-1.0 if (abilities * np.exp(-(abilities**2) / 2)) @ totals < 0 else 1.0)
