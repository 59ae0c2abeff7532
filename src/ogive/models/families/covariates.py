"""Any family, with covariates. A covariate is one more slope, on something other than ability."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.family import Family, Parameter, Role, Shape


@dataclass(frozen=True)
class WithCovariates(Family):
    base: Family
    terms: int
    """How many there are besides ability."""

    @property
    def categories(self) -> int:
        return self.base.categories

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        slopes = [parameter for parameter in self.base.parameters if parameter.role is Role.LOADING]
        effects = (
            replace(slope, name="effect", role=Role.EFFECT, variable=term + 1)
            for term in range(self.terms)
            for slope in slopes
        )
        return *self.base.parameters, *effects

    @property
    def unit(self) -> float:
        return self.base.unit

    @property
    def shape(self) -> Shape:
        return self.base.shape

    def log_probabilities(self, predictors: Floats) -> Floats:
        return self.base.log_probabilities(predictors)

    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        return self.base.predictor_derivatives(predictors, log_probabilities)

    def means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        return self.base.means(predictors, log_probabilities, points)

    def mean_predictor_derivatives(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        return self.base.mean_predictor_derivatives(predictors, log_probabilities, points)

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        effects = len(self.parameters) - len(self.base.parameters)
        return [np.pad(start, ((0, 0), (0, effects))) for start in self.base.starting_values(totals, slopes)]

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        return self.base.put_in_order(values, movable)
