"""The nominal response model, with each option against the first: log P(k) / P(0) = slope_k * ability + intercept_k."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.models.family import Family, Parameter, Role, Shape


@dataclass(frozen=True)
class Nominal(Family):
    options: int
    shape = Shape.UNORDERED

    @property
    def categories(self) -> int:
        return self.options

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(name, role, feeds=(option - 1,), category=option)
            for option in range(1, self.options)
            for name, role in (("slope", Role.LOADING), ("intercept", Role.INTERCEPT))
        )

    def log_probabilities(self, predictors: Floats) -> Floats:
        log_odds = np.concatenate([np.zeros_like(predictors[:, :1]), predictors], axis=1)
        log_odds -= log_odds.max(axis=1, keepdims=True)
        log_odds -= np.log(np.exp(log_odds).sum(axis=1, keepdims=True))
        return log_odds

    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        derivatives: Floats = np.eye(self.options)[1:, :, None] - np.exp(log_probabilities[:, 1:, None])
        return derivatives

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        intercepts = np.log((totals[:, 1:] + 0.5) / (totals[:, :1] + 0.5))
        return [np.stack(np.broadcast_arrays(slopes[:, None], intercepts), axis=2).reshape(len(totals), -1)]
