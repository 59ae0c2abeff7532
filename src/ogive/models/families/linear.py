"""A measurement rather than a choice: its mean is intercept + slope * ability. It has no categories."""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.models.family import Family, Parameter, Role, Shape


@dataclass(frozen=True)
class Linear(Family):
    shape = Shape.CONTINUOUS
    categories = 0
    parameters = (
        Parameter("intercept", Role.INTERCEPT, feeds=(0,)),
        Parameter("slope", Role.LOADING, feeds=(0,)),
        Parameter("sigma", Role.RESIDUAL_SD, feeds=(), lower=0.0),
    )

    def log_probabilities(self, predictors: Floats) -> Floats:
        return predictors[:, :0]

    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        return log_probabilities[:, None]

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        return [np.zeros((len(slopes), len(self.parameters)))]

    def means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        return predictors[:, 0]

    def mean_predictor_derivatives(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        return np.ones_like(predictors)
