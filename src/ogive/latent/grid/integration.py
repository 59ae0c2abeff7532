"""`GridIntegration`: the `Integration` for one ability."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from ogive.arrays import Floats
from ogive.latent.grid import e_step
from ogive.latent.grid.expansion import ParameterExpansion
from ogive.latent.grid.packing import People
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.latent.integration import Integration
from ogive.latent.model import LatentModel
from ogive.models.losses import Likelihood
from ogive.models.population import PopulationLikelihood

_FIRST_REACH, _WIDEST_REACH = 6.0, 200.0  # SDs
_MOST_AT_AN_END = 1e-3  # the grid is widened if the expected people at an end node / spacing are more than this
_SPARE = 0.1  # a new grid is this much finer than it must be, so that it lasts while the estimates move


@dataclass(frozen=True, eq=False)
class GridExpectation:
    """An `Expectation`, whose losses hold the expected counts."""

    loglik: float
    item_loss: Likelihood
    population_loss: PopulationLikelihood

    @property
    def reference_moments(self) -> tuple[float, float]:
        """The mean and the variance of the reference group's posteriors, taken together."""
        squares, total, people = self.population_loss.counts[0] @ np.vander(self.population_loss.abilities, 3)
        return total / people, max(squares / people - (total / people) ** 2, 1e-4)


@dataclass(frozen=True, eq=False)
class GridIntegration(Integration[GridExpectation]):
    people: People
    grid: Grid
    threads: int

    @classmethod
    def suited_to(cls, model: LatentModel, people: People, threads: int) -> Self:
        spacing, steepness = _needs(model, people)
        grid = Grid.spaced(_FIRST_REACH, (1 - _SPARE) * spacing).with_knots_for((1 + _SPARE) * steepness)
        return cls(people, grid, threads)

    @property
    def answer_count(self) -> float:
        return float(self.people.totals.sum())

    def expect(self, model: LatentModel) -> GridExpectation:
        grid = self.grid
        counts = self.people.summed(partial(e_step.expected_counts, grid=grid, model=model, threads=self.threads))
        # On a long test, nobody's posterior reaches the grid's ends, so the M-step need not either.
        reached = np.flatnonzero(grid.onto_knots(counts.groups.sum(axis=0)))
        used = slice(reached[0], reached[-1] + 1)
        item_loss = Likelihood(model.items, grid.knots[used], counts.items[:, :, used])
        population_loss = PopulationLikelihood(model.population, grid.nodes, counts.groups)
        return GridExpectation(counts.loglik, item_loss, population_loss)

    def score_products(self, model: LatentModel, *, whole: bool, of_means: bool) -> Floats:
        grid, steepness = replace(self.grid, knot_count=None), _needs(model, self.people)[1]
        work = partial(e_step.score_products, grid=grid, model=model, steepness=steepness, threads=self.threads)
        return self.people.summed(partial(work, whole=whole, of_means=of_means))

    def refined(self, model: LatentModel, expectation: GridExpectation) -> Self:
        """Finer where the posteriors have grown too narrow for the grid, and wider where they run off its ends."""
        grid, (spacing, steepness) = self.grid, _needs(model, self.people)
        at_ends = expectation.population_loss.counts[:, [0, -1]].sum(axis=0).max()
        spills = bool(grid.reach < _WIDEST_REACH and at_ends > _MOST_AT_AN_END * grid.spacing)
        if not spills and grid.spacing <= spacing and grid.follows(steepness):
            return self
        new = Grid.spaced(grid.reach + spills * max(2, grid.reach // 4), min((1 - _SPARE) * spacing, grid.spacing))
        new = new.with_knots_for((1 + _SPARE) * steepness)
        return self if new == grid else replace(self, grid=new)

    def accelerator(self, model: LatentModel, expectation: GridExpectation) -> ParameterExpansion | None:
        return ParameterExpansion(model, expectation.item_loss, expectation.population_loss)


def _needs(model: LatentModel, people: People) -> tuple[float, float]:
    """The widest spacing and the least steepness that a grid must allow for."""
    return safe_spacing(model.items, model.values, people.most_answered, model.population.precision)
