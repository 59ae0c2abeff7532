"""`LatentModel`: items and a population, at given parameter values. It is plain data, and knows of no answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ogive.arrays import Flags, Floats
from ogive.models.family import Role
from ogive.models.item_set import ItemSet
from ogive.models.population import Population
from ogive.optimise.constraints import Constraints
from ogive.optimise.priors import Priors

_Entry = TypeVar("_Entry", bound=np.generic)

_FLAT_LOGITS, _FURTHEST_ABILITY = 10.0, 6.0  # a curve is flat if |intercept| > 10 + 6 |slope|, in logits


class ItemPriors(Protocol):
    """Priors on the items' parameters. Plain `Priors` are one kind. Another may couple the items with each other."""

    def value(self, values: Floats) -> Floats:
        """Minus the log prior density, as terms that add up."""

    def separable_at(self, values: Floats) -> Priors:
        """Priors with a term for each item, as the solver needs, that have the same gradient at these values."""


@dataclass(frozen=True, eq=False)
class LatentModel:
    """Ability is on the *standard scale*, where the reference group has mean 0 and SD 1."""

    items: ItemSet
    values: Floats
    constraints: Constraints
    priors: ItemPriors
    """These three are the items'. The population has its own."""
    population: Population

    @property
    def free_count(self) -> int:
        return self.constraints.free_count + self.population.constraints.free_count

    @property
    def estimable(self) -> Flags:
        """The parameters that standard errors deal in, `stacked`: all of the items', and the population's free ones."""
        return stacked(self.items.used, self.population.constraints.movable)

    @property
    def penalty(self) -> float:
        """Minus the log prior density of all the parameters."""
        return float(self.priors.value(self.values).sum() + self.population.priors.value(self.population.values).sum())

    def with_values(self, values: Sequence[Floats]) -> Self:
        """With the items' values and, if a second array is given, the population's; each moved to meet constraints."""
        population = self.population
        if len(values) > 1:
            population = replace(population, values=population.constraints.impose(values[1]))
        return replace(self, values=self.constraints.impose(values[0]), population=population)

    def rescaled(self, shift: float, stretch: float) -> Self:
        """The nearest model to this one when ability becomes (ability - shift) / stretch."""
        items = self.items.rescaled(self.values, shift, stretch)
        return self.with_values([items, self.population.rescaled(shift, stretch)])

    @cached_property
    def diverged(self) -> Flags:
        """The items that have no finite estimate: a loading or an intercept is on its limit, or the curve is flat."""
        large = self.items.with_role(Role.LOADING, Role.INTERCEPT) & (np.abs(self.values) > self.items.units)
        return np.asarray((self.constraints.on_bound(self.values) & large).any(axis=1) | self._flat_on_asymptote)

    @property
    def _flat_on_asymptote(self) -> Flags:
        """The items that lie flat along an asymptote. With nothing left to gain, they may stop short of their limit."""
        items, logits = self.items, self.values / self.items.units
        floor, ceiling = (items.with_role(role).any(axis=1) for role in (Role.LOWER_ASYMPTOTE, Role.UPPER_ASYMPTOTE))
        height = (logits * (items.with_role(Role.INTERCEPT) & self.constraints.movable)).sum(axis=1)
        flat = np.abs(height) > _FLAT_LOGITS + _FURTHEST_ABILITY * np.abs(logits * items.loadings).sum(axis=1)
        return np.asarray(flat & np.where(height < 0, floor, ceiling))


def stacked(of_items: NDArray[_Entry], of_groups: NDArray[_Entry]) -> NDArray[_Entry]:
    """One array with a row for each item and then for each group, padded with zeros to the larger in each dimension."""
    shape = np.maximum(of_items.shape, of_groups.shape)
    whole = np.zeros((len(of_items) + len(of_groups), *shape[1:]), of_items.dtype)
    for rows, part in ((whole, of_items), (whole[len(of_items) :], of_groups)):
        rows[tuple(map(slice, part.shape))] = part
    return whole
