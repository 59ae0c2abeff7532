"""Marginal maximum likelihood by the EM algorithm (Bock and Aitkin), with any priors added to the objective.

In each cycle the E-step gives the expected complete-data log-likelihood, and the M-step takes one Newton step on that.
The integration's accelerator, if it has one, lengthens the step, and Anderson acceleration extrapolates from the last
few. Neither is trusted: new values are kept only if the objective has not fallen there.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.latent.integration import AnyExpectation, Integration
from ogive.latent.model import LatentModel
from ogive.optimise.anderson import Anderson
from ogive.optimise.loss import Penalised, Quadratic
from ogive.optimise.newton import NewtonStep
from ogive.progress import announce

_TOLERANCE_PER_ANSWER, _LOOSEST_TOLERANCE = 1e-11, 1e-4
"""On the squared Newton decrement. The next cycle would then move each parameter by a few millionths."""
_NEARLY_SETTLED = 1e-4  # `give_up` is asked once a cycle gains less than this in the objective, for each item
_REFINE_EVERY = 8  # cycles


@dataclass(frozen=True, eq=False)
class EMState(Generic[AnyExpectation]):
    """A model, and the E-step at its values."""

    model: LatentModel
    integration: Integration[AnyExpectation]

    @cached_property
    def expectation(self) -> AnyExpectation:
        return self.integration.expect(self.model)

    @cached_property
    def objective(self) -> float:
        """The marginal log-likelihood plus the log prior."""
        return self.expectation.loglik - self.model.penalty

    @cached_property
    def item_loss(self) -> Penalised:
        return Penalised(self.expectation.item_loss, self.model.priors.separable_at(self.model.values))

    @property
    def population_loss(self) -> Penalised:
        return Penalised(self.expectation.population_loss, self.model.population.priors)

    def newton_steps(self, model: LatentModel, likelihood: Quadratic | None = None) -> list[NewtonStep]:
        """The M-step from a model's values: for the items and, if any of it is free, for the population.

        `likelihood` is the quadratic of the items' loss without their priors, if the caller has it already.
        """
        quadratic = likelihood and likelihood.plus(self.item_loss.penalty.quadratic(model.values))
        steps = [NewtonStep.at(self.item_loss, model.constraints, model.values, quadratic)]
        if model.population.constraints.free_count:
            steps.append(NewtonStep.at(self.population_loss, model.population.constraints, model.population.values))
        return steps


class EMResult(NamedTuple, Generic[AnyExpectation]):
    state: EMState[AnyExpectation]
    cycles: int
    converged: bool


def maximise(
    start: LatentModel,
    integration: Integration[AnyExpectation],
    max_cycles: int,
    give_up: Callable[[LatentModel], bool] = lambda model: False,
) -> EMResult[AnyExpectation]:
    """Run cycles until the gradient vanishes, `max_cycles` have passed, or `give_up` says that the fit is hopeless.

    That is asked only once the fit has nearly settled: on the way, a bold step can take an item to its limit and back.
    """
    tolerance = min(_TOLERANCE_PER_ANSWER * integration.answer_count, _LOOSEST_TOLERANCE)
    state, anderson, first_gap, gain = EMState(start, integration), Anderson(), None, math.inf
    dampings: list[Floats] = [np.zeros(len(start.values)), np.zeros(len(start.population.values))]
    for cycle in range(max_cycles + 1):
        model, integration = state.model, state.integration
        accelerator = integration.accelerator(model, state.expectation)
        steps = state.newton_steps(model, accelerator.quadratic if accelerator else None)
        decrement = sum(float(step.decrement.sum()) for step in steps)
        done = decrement <= tolerance or (gain < _NEARLY_SETTLED * len(model.values) and give_up(model))
        # The rule is checked at the end, and now and then before that, so that few cycles are wasted on a poor one.
        due = done or cycle % _REFINE_EVERY == 3
        if due and (refined := integration.refined(model, state.expectation)) is not integration:
            state, gain, decrement = EMState(model, refined), math.inf, math.inf
            continue
        if done or cycle == max_cycles:
            break
        gap = math.log(decrement / tolerance)
        first_gap = first_gap or gap
        announce("Calibrating", max(0.0, 1 - gap / first_gap))

        stepped = []
        for part, step in enumerate(steps):
            values, dampings[part] = step.take(dampings[part], step.unsettled(1e-14 * tolerance))
            stepped.append(values)
        lengthened = accelerator.lengthened(steps, stepped) if accelerator else stepped
        for proposal in _proposals(steps, stepped, lengthened, anderson):
            trial = EMState(model.with_values(proposal), integration)
            if trial.objective >= state.objective - 1e-13 * abs(state.objective) - 1e-9:  # within rounding
                break
        state, gain = trial, trial.objective - state.objective
    announce("Calibrating", 1.0)
    return EMResult(state, cycle, decrement <= tolerance)


def _proposals(
    steps: list[NewtonStep], stepped: list[Floats], lengthened: list[Floats], anderson: Anderson
) -> Iterator[list[Floats]]:
    """Where to go next, boldest first. The last is the plain M-step, which cannot lower the objective."""
    informations = [step.quadratic.information for step in steps]
    if extrapolated := anderson.extrapolate([step.values for step in steps], lengthened, informations):
        yield extrapolated
        anderson.forget()
    for share in 1, 1 / 4, 1 / 16, 0:  # where few people set the scale, a lengthened step can go too far
        yield [near + share * (far - near) for near, far in zip(stepped, lengthened, strict=True)]
