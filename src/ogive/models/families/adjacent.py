"""Partial credit models, or adjacent-category logits: log P(k) / P(k - 1) = slope * ability + intercept_k."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.models.families.nominal import Nominal
from ogive.models.family import Family, Parameter, Role


@dataclass(frozen=True)
class Adjacent(Family):
    gaps: tuple[float, ...]
    """How far each category is above the one below. The slope counts that many times there."""

    @property
    def categories(self) -> int:
        return len(self.gaps) + 1

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        steps = range(len(self.gaps))
        intercepts = (Parameter("intercept", Role.INTERCEPT, feeds=(step,), category=step + 1) for step in steps)
        return Parameter("slope", Role.LOADING, feeds=tuple(steps), weights=self.gaps), *intercepts

    def log_probabilities(self, predictors: Floats) -> Floats:
        return Nominal(self.categories).log_probabilities(np.cumsum(predictors, axis=1))

    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        by_option = Nominal(self.categories).predictor_derivatives(predictors, log_probabilities)
        return np.cumsum(by_option[:, ::-1], axis=1)[:, ::-1]

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        return [np.column_stack([slopes / np.mean(self.gaps), np.diff(np.log(totals + 0.5), axis=1)])]


def as_nominal(parameters: tuple[Parameter, ...]) -> Floats:
    """The matrix from an adjacent-categories item's parameters to those of the nominal item with the same curves.

    The odds against the lowest category are the product of all the steps up from it.
    """
    steps = len(parameters[0].feeds)
    rises = np.cumsum(np.broadcast_to(parameters[0].weights, steps))
    base = np.eye(len(parameters))[: steps + 1]
    effects = np.eye(len(parameters))[steps + 1 :]
    options = np.stack([np.outer(rises, base[0]), np.cumsum(base[1:], axis=0)], axis=1).reshape(2 * steps, -1)
    return np.vstack([options, *(np.outer(rises, effect) for effect in effects)])
