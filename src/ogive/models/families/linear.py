"""A measurement rather than a choice: its mean is intercept + slope * ability. It has no categories."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats
from ogive.models.family import Family, Parameter

_PARAMETERS = (
    Parameter("intercept", feeds=(0,)),
    Parameter("slope", feeds=(0,), term=0),
    Parameter("sigma", feeds=(), lower=0.0),
)


@dataclass(frozen=True)
class Linear(Family):
    @property
    def categories(self) -> int:
        return 0

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return _PARAMETERS

    @cached_property
    def slope_of(self) -> dict[int, tuple[int, float]]:
        return {}

    def respond(self, predictors: Floats) -> Floats:
        return predictors[:, :0]

    def differentiate(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        return log_probabilities[:, None]

    def starts(self, totals: Floats, slopes: Floats) -> list[Floats]:
        return [np.zeros((len(slopes), len(_PARAMETERS)))]

    def means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        return predictors[:, 0]

    def differentiate_means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        return np.ones_like(predictors)
