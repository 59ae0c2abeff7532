"""Priors on item parameters. Each density gives minus its log, up to a constant, with a slope and a curvature."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.models.item_set import ItemSet

ASYMPTOTE_SHAPES = {"c": (2.0, 8.0), "d": (20.0, 2.0)}
WEAK_SD = {"slope": 2.5, "effect": 2.5, "intercept": 5.0}  # in logits, on standardised terms

Density = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]


def normal(x: Floats, mean: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    return ((x - mean) / sd) ** 2 / 2, (x - mean) / sd**2, sd**-2


def hyperbolic_secant(x: Floats, centre: Floats, spread: Floats) -> tuple[Floats, Floats, Floats]:
    """1 / cosh((x - centre) / spread). It is as curved at its centre as a normal density whose SD is the spread."""
    z = (x - centre) / spread
    return np.logaddexp(z, -z) - np.log(2), np.tanh(z) / spread, (1 - np.tanh(z) ** 2) / spread**2


def lognormal(x: Floats, mean: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    log = np.log(np.where(x > 0, x, np.nan))
    penalty, first, second = normal(log, mean, sd)
    return penalty + log, (first + 1) / x, (second + np.maximum(-first - 1, 0)) / x**2


def beta(x: Floats, alpha: Floats, beta: Floats) -> tuple[Floats, Floats, Floats]:
    up, down = alpha - 1, beta - 1
    return -up * np.log(x) - down * np.log1p(-x), down / (1 - x) - up / x, down / (1 - x) ** 2 + up / x**2


def tilt(x: Floats, slope: Floats, origin: Floats) -> tuple[Floats, Floats, Floats]:
    """Not a density: a pull at the origin, which is spent after one unit."""
    move, stiffness = x - origin, np.abs(slope)
    return slope * move + stiffness * move**2 / 2, slope + stiffness * move, stiffness


_SUPPORT: dict[Density, tuple[float, float]] = {lognormal: (1e-3, np.inf), beta: (1e-4, 1 - 1e-4)}

Form = Callable[[Floats], tuple[Floats, Floats]]
"""From the solver's values to those that a prior speaks of, with the Jacobian."""


@dataclass(frozen=True)
class Prior:
    where: Flags
    density: Density
    first: Floats | float
    second: Floats | float
    """The density's two parameters, each a number or items x parameters."""
    form: Form | None = None

    def at(self, values: Floats, rows: Integers | slice) -> tuple[Floats, Floats | None]:
        """The density's three figures, each these items x parameters, and the Jacobian of the form that they are in."""
        values, jacobian = (values, None) if self.form is None else self.form(values)
        where = self.where[rows]
        figures = np.zeros((3, *where.shape))
        figures[:, where] = self.density(*(each[rows][where] for each in (values, *self._arguments)))
        return figures, None if jacobian is None else jacobian[rows]

    @cached_property
    def _arguments(self) -> list[Floats]:
        return [np.broadcast_to(argument, self.where.shape) for argument in (self.first, self.second)]


@dataclass(frozen=True)
class Priors:
    items: ItemSet
    parts: tuple[Prior, ...] = ()

    @cached_property
    def covered(self) -> Flags:
        return np.asarray(sum((part.where for part in self.parts), np.zeros(self.items.used.shape)) > 0)

    def adding(self, prior: Prior) -> Self:
        """Where a parameter has a prior already, it keeps that one."""
        where = prior.where & ~self.covered
        return replace(self, parts=(*self.parts, replace(prior, where=where))) if where.any() else self

    def on_asymptotes(self, free: Flags) -> Self:
        for name, shapes in ASYMPTOTE_SHAPES.items():
            self = self.adding(Prior(free & self.items.named(name), beta, *shapes))
        return self

    def restraining(self, where: Flags, widening: Floats | float = 1.0, centres: Floats | float = 0.0) -> Self:
        """With a weak prior that keeps these parameters finite."""
        sd = sum(self.items.named(name) * sd * self.items.units for name, sd in WEAK_SD.items())
        return self.adding(Prior(where & self.items.named(*WEAK_SD), normal, centres, sd * widening))

    def support(self) -> tuple[Floats, Floats]:
        """Bounds that keep each parameter where its density is above 0."""
        lower = np.full(self.covered.shape, -np.inf)
        upper = np.full(self.covered.shape, np.inf)
        for part in self.parts:
            lower[part.where], upper[part.where] = _SUPPORT.get(part.density, (-np.inf, np.inf))
        return lower, upper

    def penalty(self, values: Floats, among: Flags | None = None) -> Floats:
        """For each item. Here and below, those that are not `among` the wanted get 0."""
        penalty, rows = np.zeros(len(values)), _rows(among)
        for part in self.parts:
            penalty[rows] += part.at(values, rows)[0][0].sum(axis=1)
        return penalty

    def derivatives(self, values: Floats, among: Flags | None = None) -> tuple[Floats, Floats]:
        """The penalty's gradient, and a curvature matrix for each item that is never negative."""
        gradient, rows = np.zeros(values.shape), _rows(among)
        curvature = np.zeros((*values.shape, values.shape[1]))
        for part in self.parts:
            (_, first, second), jacobian = part.at(values, rows)
            if jacobian is None:
                gradient[rows] += first
                np.einsum("ipp->ip", curvature)[rows] += second
            else:
                jacobian = np.nan_to_num(jacobian)
                gradient[rows] += (first[:, None] @ jacobian)[:, 0]
                curvature[rows] += jacobian.swapaxes(1, 2) @ (second[:, :, None] * jacobian)
        return gradient, curvature


def _rows(among: Flags | None) -> Integers | slice:
    return slice(None) if among is None or among.all() else np.flatnonzero(among)
