"""How ability is distributed in each group of people, and the parameters of that distribution."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.default_priors import WEAK_SD
from ogive.models.family import Role
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Quadratic
from ogive.optimise.priors import Prior, Priors, lognormal, normal

_WIDEST_RATIO = 30.0  # of a group's SD to the reference group's, either way
_FURTHEST_MEAN = 40.0  # from the reference group's, in the group's own SDs


@dataclass(frozen=True)
class Population(ABC):
    """A density of ability for each group. Group 0 is the reference: a fit holds its mean at 0 and its SD at 1."""

    values: Floats
    """Groups x parameters. To the solver, each group is one block."""
    constraints: Constraints
    """A parameter that is held has its value in `offset`. Groups cannot share one: standard errors assume so."""
    priors: Priors

    @abstractmethod
    def log_densities(self, abilities: Floats) -> Floats:
        """The log of each group's density, which must integrate to 1: groups x abilities."""

    @abstractmethod
    def parameter_derivatives(self, abilities: Floats) -> Floats:
        """The derivatives of the log-densities: groups x parameters x abilities."""

    @abstractmethod
    def moments(self) -> tuple[Floats, Floats]:
        """Each group's mean and variance, groups x 2; and their Jacobian, groups x 2 x parameters."""

    @abstractmethod
    def rescaled(self, shift: float, stretch: float) -> Floats:
        """The values that describe the same people when ability becomes (ability - shift) / stretch."""

    @property
    def precision(self) -> float:
        """The largest -d² log density / dθ² in any group: 1 / variance for a normal. It sets the grid's spacing."""
        abilities, step = np.linspace(-6, 6, 121, retstep=True)
        return float(-np.diff(self.log_densities(abilities), 2).min() / step**2)

    @property
    def diverged(self) -> Flags:
        """The groups that have no finite estimate."""
        return np.zeros(len(self.values), bool)

    def with_weak_prior(self, groups: Flags) -> Self:
        """With a prior that keeps these groups from diverging."""
        return self


@dataclass(frozen=True)
class NormalPopulation(Population):
    """Each group is normal. Its parameters are p = 1 / SD and q = -mean / SD, so that pθ + q is standard normal.

    The log-density, log p - (pθ + q)² / 2 + constant, is concave in those two, which it is not in the mean and SD.
    """

    @classmethod
    def standard(cls, groups: int = 1) -> Self:
        """Every group standard normal, and all but the reference free to move from there."""
        values, free = np.tile([1.0, 0.0], (groups, 1)), np.tile(np.arange(groups)[:, None] > 0, 2)
        bounds = np.array([[1 / _WIDEST_RATIO, -_FURTHEST_MEAN], [_WIDEST_RATIO, _FURTHEST_MEAN]])
        return cls(values, replace(Constraints.independent(free, *bounds), offset=values * ~free), Priors())

    def log_densities(self, abilities: Floats) -> Floats:
        return np.asarray(np.log(self.values[:, :1] / np.sqrt(2 * np.pi)) - self._standardised(abilities) ** 2 / 2)

    def parameter_derivatives(self, abilities: Floats) -> Floats:
        z = self._standardised(abilities)
        return np.stack([1 / self.values[:, :1] - z * abilities, -z], axis=1)

    def moments(self) -> tuple[Floats, Floats]:
        p, q = self.values.T
        jacobian = np.array([[q / p**2, -1 / p], [-2 / p**3, 0 * p]]).transpose(2, 0, 1)
        return np.column_stack([-q / p, p**-2.0]), jacobian

    def rescaled(self, shift: float, stretch: float) -> Floats:
        return np.asarray(self.values @ [[stretch, shift], [0, 1]])

    @property
    def diverged(self) -> Flags:
        """Only the mean counts. A group may rest on the limit of its SD, as one whose members all answer alike does."""
        return self.constraints.on_bound(self.values)[:, 1]

    def with_weak_prior(self, groups: Flags) -> Self:
        """q gets an intercept's weak prior. A lognormal on p keeps the SD within a few times the reference's."""
        p, q = np.outer(groups, [True, False]), np.outer(groups, [False, True])
        priors = Prior(p, lognormal, 0.0, 0.5), Prior(q, normal, 0.0, WEAK_SD[Role.INTERCEPT])
        return replace(self, priors=Priors().adding(*priors))

    def _standardised(self, abilities: Floats) -> Floats:
        return self.values[:, :1] * abilities + self.values[:, 1:]


@dataclass(frozen=True)
class PopulationLikelihood:
    """-Σ count x log density: the loss of a population's parameters, given how many people are at each ability."""

    population: Population
    abilities: Floats
    counts: Floats
    """Groups x abilities."""

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        log_densities = replace(self.population, values=values).log_densities(self.abilities)
        return np.asarray(-(self.counts * log_densities).sum(axis=1))

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        """The information is the sum over people of gradient x gradientᵀ."""
        derivatives = replace(self.population, values=values).parameter_derivatives(self.abilities)
        weighted = derivatives * self.counts[:, None]
        return Quadratic(self.value(values), -weighted.sum(axis=2), weighted @ derivatives.swapaxes(1, 2))
