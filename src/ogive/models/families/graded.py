"""The graded response model, or cumulative logits: P(Y >= k) = F(slope * ability + intercept_k)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.family import LARGEST_EXPONENT, Family, Parameter, Role, attenuation
from ogive.models.links import Link

_ROOM = 0.1  # left between two thresholds that had to be put in order


@dataclass(frozen=True)
class Graded(Family):
    link: Link
    thresholds: int

    @property
    def categories(self) -> int:
        return self.thresholds + 1

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        steps = range(self.thresholds)
        intercepts = (Parameter("intercept", Role.INTERCEPT, feeds=(step,), category=step + 1) for step in steps)
        return Parameter("slope", Role.LOADING, feeds=tuple(steps)), *intercepts

    @property
    def unit(self) -> float:
        return self.link.unit

    def log_probabilities(self, predictors: Floats) -> Floats:
        below, above = self.link.log_tails(predictors)
        # A middle category is a difference of tails. Of the two ways to take it, that of the small tails is exact.
        high = predictors[:, :-1] + predictors[:, 1:] > 0
        larger = np.where(high, below[:, 1:], above[:, :-1])
        gap = np.where(high, below[:, :-1], above[:, 1:]) - larger
        middle = larger + np.log(-np.expm1(np.where(gap < 0, gap, np.nan)))
        return np.concatenate([below[:, :1], middle, above[:, -1:]], axis=1)

    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        log_density = self.link.log_density(predictors, *self.link.log_tails(predictors))
        derivatives = np.zeros((len(predictors), self.thresholds, *log_probabilities.shape[1:]))
        steps = np.arange(self.thresholds)
        # Each threshold moves probability from the category below it to the one above.
        for side, sign in ((0, -1), (1, 1)):
            exponents = log_density - log_probabilities[:, side : side + self.thresholds]
            derivatives[:, steps, steps + side] = sign * np.exp(np.minimum(exponents, LARGEST_EXPONENT))
        return derivatives

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        below = np.cumsum(totals + 0.5, axis=1)
        intercepts = np.log(below[:, -1:] / below[:, :-1] - 1)
        return [self.unit * np.column_stack([slopes, intercepts * attenuation(slopes)[:, None]])]

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        values = values.copy()
        for step in range(2, self.categories):
            late = movable[:, step] & (values[:, step] >= values[:, step - 1])
            values[late, step] = values[late, step - 1] - _ROOM
        for step in range(self.thresholds - 1, 0, -1):
            early = movable[:, step] & (values[:, step] <= values[:, step + 1])
            values[early, step] = values[early, step + 1] + _ROOM / self.thresholds**2
        return values
