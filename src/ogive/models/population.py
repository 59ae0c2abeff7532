"""A group's distribution of ability, as one more item that only the group's members answer.

In the group, slope * ability + intercept is standard normal. The item's one category has as its "probability" the
ratio of that density to the standard normal one, so the E-step, the solver and the standard errors handle groups
without knowing of them.
"""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.models.family import Family, Parameter

_PARAMETERS = (Parameter("slope", feeds=(0,), term=0), Parameter("intercept", feeds=(0,)))


@dataclass(frozen=True)
class Population(Family):
    @property
    def categories(self) -> int:
        return 1

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return _PARAMETERS

    def respond(self, predictors: Floats) -> Floats:
        return -(predictors**2) / 2

    def differentiate(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        return -predictors[:, None]

    def starts(self, totals: Floats, slopes: Floats) -> list[Floats]:
        return [self.values_of(np.zeros(len(totals)), np.ones(len(totals)))]

    def log_probabilities(self, values: Floats, design: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return super().log_probabilities(values, design) + np.log(np.abs(values[:, :1, None])) + design**2 / 2

    def derivatives(self, values: Floats, design: Floats) -> tuple[Floats, Floats]:
        derivatives = super().derivatives(values, design)[1]
        derivatives[:, 0] += 1 / values[:, :1, None]
        return self.log_probabilities(values, design), derivatives

    def information(self, values: Floats, design: Floats) -> Floats:
        return np.maximum(values[:, :1] ** 2 - 1, 0) * np.ones_like(design[:, 0])

    def expected_counts(self, log_probabilities: Floats, counts: Floats) -> Floats:
        return counts

    @staticmethod
    def values_of(means: Floats, variances: Floats) -> Floats:
        return np.column_stack([variances**-0.5, -means * variances**-0.5])

    @staticmethod
    def moments(values: Floats) -> Floats:
        """Groups x 2: the means and variances."""
        return np.column_stack([-values[:, 1] / values[:, 0], values[:, 0] ** -2.0])

    @staticmethod
    def moment_derivatives(values: Floats) -> Floats:
        """Groups x moments x parameters."""
        slope, intercept = values.T
        return np.array([[intercept / slope**2, -1 / slope], [-2 / slope**3, 0 * slope]]).transpose(2, 0, 1)
