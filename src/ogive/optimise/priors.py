"""Priors, as a penalty: minus the log of the prior density, up to a constant.

A `Density` takes x and its two hyperparameters. It returns the penalty, its first derivative, and its second derivative
or a positive stand-in for that.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.optimise.loss import Quadratic

Density = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]


def normal(x: Floats, mean: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    return ((x - mean) / sd) ** 2 / 2, (x - mean) / sd**2, sd**-2


def hyperbolic_secant(x: Floats, centre: Floats, spread: Floats) -> tuple[Floats, Floats, Floats]:
    """The penalty is log cosh((x - centre) / spread). At the centre it curves as a normal's of SD `spread` does."""
    z = (x - centre) / spread
    return np.logaddexp(z, -z) - np.log(2), np.tanh(z) / spread, (1 - np.tanh(z) ** 2) / spread**2


def lognormal(x: Floats, mean: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    """`mean` and `sd` are those of log x."""
    log = np.log(np.where(x > 0, x, np.nan))
    penalty, first, second = normal(log, mean, sd)
    return penalty + log, (first + 1) / x, (second + np.maximum(-first - 1, 0)) / x**2


def beta(x: Floats, alpha: Floats, beta: Floats) -> tuple[Floats, Floats, Floats]:
    up, down = alpha - 1, beta - 1
    return -up * np.log(x) - down * np.log1p(-x), down / (1 - x) - up / x, down / (1 - x) ** 2 + up / x**2


_SUPPORT: dict[Density, tuple[float, float]] = {lognormal: (1e-3, np.inf), beta: (1e-4, 1 - 1e-4)}


@dataclass(frozen=True)
class Prior:
    """One density, on each of the parameters flagged in `where` (blocks x parameters) independently."""

    where: Flags
    density: Density
    first: Floats | float
    second: Floats | float
    """The two hyperparameters: each a number, or blocks x parameters."""
    transform: Callable[[Floats], tuple[Floats, Floats]] | None = None
    """For a density on functions of a block's parameters: takes `values` to those functions and their Jacobian."""

    def evaluate(self, values: Floats, blocks: Integers | slice) -> tuple[Floats, Floats | None]:
        """The density's three results, as 3 x these blocks x parameters; and the Jacobian of any transform."""
        values, jacobian = (values, None) if self.transform is None else self.transform(values)
        where = self.where[blocks]
        results = np.zeros((3, *where.shape))
        results[:, where] = self.density(*(array[blocks][where] for array in (values, *self._hyperparameters)))
        return results, None if jacobian is None else jacobian[blocks]

    @cached_property
    def _hyperparameters(self) -> list[Floats]:
        return [np.broadcast_to(argument, self.where.shape) for argument in (self.first, self.second)]


@dataclass(frozen=True)
class Priors:
    """The sum of any number of priors. It is a `Loss`."""

    parts: tuple[Prior, ...] = ()

    def adding(self, *priors: Prior) -> Self:
        """With these too, in turn, on the parameters that have no prior yet."""
        for prior in priors:
            if (where := prior.where & ~self.covered).any():
                self = replace(self, parts=(*self.parts, replace(prior, where=where)))
        return self

    @property
    def covered(self) -> Flags:
        """Blocks x parameters: those that have a prior. With no priors, it is a single False."""
        return np.asarray(np.logical_or.reduce([part.where for part in self.parts]), bool)

    def support(self, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Lower and upper bounds that keep each parameter where its density is above 0."""
        lower, upper = np.full(shape, -np.inf), np.full(shape, np.inf)
        for part in self.parts:
            if part.density in _SUPPORT:
                lower[part.where], upper[part.where] = _SUPPORT[part.density]
        return lower, upper

    def separable_at(self, values: Floats) -> "Priors":
        """These priors themselves, as each block's penalty depends on that block alone."""
        return self

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        penalty, blocks = np.zeros(len(values)), _blocks(among)
        for part in self.parts:
            penalty[blocks] += part.evaluate(values, blocks)[0][0].sum(axis=1)
        return penalty

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        """A transform's own curvature is left out, as in Gauss-Newton, which keeps the information positive."""
        (penalty, gradient, curvature), blocks = Quadratic.zeros(values), _blocks(among)
        for part in self.parts:
            (terms, first, second), jacobian = part.evaluate(values, blocks)
            penalty[blocks] += terms.sum(axis=1)
            if jacobian is None:
                gradient[blocks] += first
                np.einsum("bpp->bp", curvature)[blocks] += second
            else:
                jacobian = np.nan_to_num(jacobian)
                gradient[blocks] += (first[:, None] @ jacobian)[:, 0]
                curvature[blocks] += jacobian.swapaxes(1, 2) @ (second[:, :, None] * jacobian)
        return Quadratic(penalty, gradient, curvature)


def _blocks(among: Flags | None) -> Integers | slice:
    return slice(None) if among is None or among.all() else np.flatnonzero(among)
