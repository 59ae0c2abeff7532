"""Maximum likelihood and least squares on a tabulation, and the errors that suit each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.analyses.regression.condensing import condensed
from ogive.analyses.regression.tabulation import Tabulation
from ogive.analyses.regression.terms import Terms
from ogive.analyses.uncertainty import NORMAL_95
from ogive.arrays import Flags, Floats
from ogive.errors import InputError
from ogive.messages import Message
from ogive.models.default_priors import weak_prior
from ogive.models.family import Role
from ogive.models.item_set import ItemSet
from ogive.models.losses import Likelihood, Squares
from ogive.optimise.constraints import Constraints
from ogive.optimise.covariance import delta_method, free_covariance
from ogive.optimise.loss import Loss, Penalised
from ogive.optimise.newton import Solution, solve_best
from ogive.optimise.priors import Priors

# Where an estimate runs to infinity the likelihood goes flat: the solver stops with a standard error in the thousands.
_FLAT_VARIANCE = 1e6
_BINARY_VARIANCE = 0.2  # about that of a right-or-wrong answer: it puts a sum of squares on the scale of a likelihood


@dataclass(frozen=True)
class Estimates:
    """For each item, on standardised terms."""

    values: Floats
    covariances: Floats
    logliks: Floats
    parameter_counts: Floats
    quantiles: Floats
    """How many standard errors a 95% interval reaches."""
    r_squared: Floats
    restrained: Flags
    """Whether it needed the weak prior."""
    diverged: Flags


@dataclass(frozen=True)
class RegressionProblem:
    """Some items of a tabulation, which are all fitted by the same criterion."""

    table: Tabulation
    terms: Terms
    which: Sequence[int]
    """The items of the table that are to be fitted."""
    items: ItemSet
    constraints: Constraints
    sandwich: bool
    use_priors: bool

    def by_likelihood(self) -> Estimates:
        design = self.terms.standardised(self.table.variables_of(self.which))
        loss = condensed(Likelihood(self.items, design, self.table.counts(self.which)), self.terms)
        solution, restrained, diverged = self._solve(loss, loss.starting_values(), np.ones(len(self.which)))
        middle = None
        if self.sandwich:
            squared = Likelihood(self.items, design, self.table.counts(self.which, squared=True))
            middle = squared.gradient_covariance(solution.values)
        counts = self.constraints.active.sum(axis=1).astype(float)
        blank = np.full(len(self.which), np.nan)
        covariances = self._covariances(solution, middle)
        logliks = -(loss.value(solution.values) if restrained.any() else solution.loss)  # without any prior
        quantiles = np.full(len(counts), NORMAL_95)
        return Estimates(solution.values, covariances, logliks, counts, quantiles, blank, restrained, diverged)

    def by_squares(self) -> Estimates:
        """Sigma is estimated afterwards, and counts as a parameter. The likelihood is Gaussian, as in R."""
        from scipy.special import stdtrit

        answers = [self.table.items[index] for index in self.which]
        design = self.terms.standardised(self.table.variables_of(self.which))
        sigmas = self.items.with_role(Role.RESIDUAL_SD)
        variances, people = np.array([[item.variance, item.size] for item in answers]).T
        if sigmas.any():
            scales, starts = variances, self.items.starting_values(np.zeros((len(answers), 0)), np.zeros(len(answers)))
        else:
            scales = np.full(len(answers), _BINARY_VARIANCE)
            starts = Likelihood(self.items, design, self.table.counts(self.which)).starting_values()
        loss = Squares(self.items, design, self.table.moments(self.which), scales)
        solution, restrained, diverged = self._solve(loss, starts, np.maximum(scales, 1))

        values, counts = solution.values, self.constraints.active.sum(axis=1)
        weight = loss.moments[:, 0].sum(axis=1)
        spare = np.where(people > counts, people - counts, np.nan)
        mean_square = 2 * scales * loss.value(values) / weight
        mean_square[mean_square < 1e-20 * variances] = 0
        if self.sandwich:
            squared = Squares(self.items, design, self.table.moments(self.which, squared=True), scales)
            middle = squared.gradient_covariance(values)
        else:
            middle = loss.quadratic(values).information * (mean_square / scales)[:, None, None]
        covariances = self._covariances(solution, middle) * (people / spare)[:, None, None]
        sigma = np.sqrt(mean_square * people / spare)
        if not self.sandwich:  # sigma's own error rests on normal residuals
            covariances += sigmas[:, :, None] * sigmas[:, None, :] * (sigma**2 / (2 * spare))[:, None, None]
        logliks = -weight / 2 * (np.log(2 * np.pi * np.where(mean_square > 0, mean_square, np.nan)) + 1)
        explained = np.where(sigmas.any(), 1 - mean_square * people / (people - 1) / variances, np.nan)
        values = np.where(sigmas, sigma[:, None], values)
        quantiles = stdtrit(spare, 0.975)
        return Estimates(values, covariances, logliks, counts + 1.0, quantiles, explained, restrained, diverged)

    def _starts(self, loss: Loss, starts: list[Floats]) -> list[Floats]:
        """Moved to meet the constraints."""
        movable = self.constraints.local
        starts = [self.items.put_in_order(self.constraints.impose(start), movable) for start in starts]
        if (disordered := np.isnan(loss.value(self.constraints.impose(starts[0])))).any():
            name = self.table.items[self.which[int(disordered.argmax())]].name
            template = "The values in {fixed} are out of order for {!r}. Each threshold needs its own."
            raise InputError(Message(template, name))
        return starts

    def _solve(self, loss: Loss, starts: list[Floats], units: Floats) -> tuple[Solution, Flags, Flags]:
        """The best solution, the items that needed a weak prior for it, and those that have no finite estimate."""

        def attempt(restrained: Flags, origins: list[Floats]) -> tuple[Solution, Flags]:
            priors = Priors().adding(weak_prior(self.items, restrained[:, None]))
            solution = solve_best(Penalised(loss, priors), self.constraints, origins)
            variances = np.abs(np.diagonal(self._covariances(solution, None), axis1=1, axis2=2)).max(axis=1)
            return solution, ~(variances < _FLAT_VARIANCE * units) | ~solution.converged

        starts = self._starts(loss, starts)
        solution, diverged = attempt(np.zeros(len(units), bool), starts)
        restrained = diverged & self.use_priors
        if restrained.any():
            again = (restrained | self.constraints.linked)[:, None]
            solution, diverged = attempt(restrained, [np.where(again, start, solution.values) for start in starts])
        return solution, restrained, diverged

    def _covariances(self, solution: Solution, middle: Floats | None) -> Floats:
        free = free_covariance(solution.information, self.constraints, solution.values, middle)
        return delta_method(self.constraints.matrix, free)
