"""Right-or-wrong items, from the Rasch model to the 4PL: P(right) = c + (d - c) F(slope * ability + intercept)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.family import LARGEST_EXPONENT, Family, Parameter, Role, attenuation
from ogive.models.links import Link

_PARAMETERS = (
    Parameter("slope", Role.LOADING, feeds=(0,)),
    Parameter("intercept", Role.INTERCEPT, feeds=(0,)),
    Parameter("c", Role.LOWER_ASYMPTOTE, feeds=(1,), lower=0.0, upper=0.99),
    Parameter("d", Role.UPPER_ASYMPTOTE, feeds=(2,), lower=0.01, upper=1.0),
)


@dataclass(frozen=True)
class Binary(Family):
    link: Link
    asymptotes: int = 0
    """0 for the 2PL, 1 to estimate c, 2 to estimate c and d."""
    categories = 2

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return _PARAMETERS[: 2 + self.asymptotes]

    @property
    def unit(self) -> float:
        return self.link.unit

    def log_probabilities(self, predictors: Floats) -> Floats:
        tails = np.stack(self.link.log_tails(predictors[:, 0]), axis=1)
        if not self.asymptotes:
            return tails
        log_floors, log_span = self._floors_and_span(predictors)
        tails += log_span
        floored = slice(-self.asymptotes, None)  # without d, a wrong answer has no floor
        tails[:, floored] = _log_sum(log_floors[:, floored], tails[:, floored])
        return tails

    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        linear = predictors[:, 0]
        if self.asymptotes:
            below, above = self.link.log_tails(linear)
            log_span = self._floors_and_span(predictors)[1][:, 0]
            by_linear = log_span + self.link.log_density(linear, below, above)
            log_derivatives = [by_linear, below, above][: 1 + self.asymptotes]
        else:
            log_derivatives = [self.link.log_density(linear, log_probabilities[:, 0], log_probabilities[:, 1])]
        # What P(right) gains, P(wrong) loses; dividing each by its own probability gives the derivative of its log.
        exponents = np.stack(log_derivatives, axis=1)[:, :, None] - log_probabilities[:, None]
        derivatives: Floats = np.exp(np.minimum(exponents, LARGEST_EXPONENT, out=exponents), out=exponents)
        derivatives[:, :, 0] *= -1
        return derivatives

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        right = (totals[:, 1] + 0.5) / (totals.sum(axis=1) + 1)

        def start(guessing: float, slipping: float, steepness: float) -> Floats:
            c = np.minimum(guessing, 0.9 * right) if self.asymptotes > 0 else 0 * right
            d = 1 - (np.minimum(slipping, 0.9 * (1 - right)) if self.asymptotes > 1 else 0 * right)
            slope = steepness * slopes
            intercept = np.log((right - c) / (d - right)) * attenuation(slope)
            return np.column_stack([self.unit * slope, self.unit * intercept, c, d])[:, : len(self.parameters)]

        # Asymptotes give the likelihood several maxima: a gentle curve, or a steep one on a high floor.
        # Each shape is c, 1 - d, and a factor on the slope.
        shapes = [(0.15, 0.05, 1.0), (0.0, 0.0, 1.0), (0.35, 0.15, 3.0), (0.9, 0.05, 4.0), (0.05, 0.9, 4.0)]
        return [start(*shape) for shape in shapes[: (1, 4, 5)[self.asymptotes]]]

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        if self.asymptotes < 2:
            return values
        values, crossed = values.copy(), values[:, 2] >= values[:, 3]
        values[crossed & movable[:, 2], 2], values[crossed & movable[:, 3], 3] = 0, 1
        return values

    def _floors_and_span(self, predictors: Floats) -> tuple[Floats, Floats]:
        """Logs of the least that each category's probability can be, and of the span that the curve shares out."""
        c = predictors[:, 1:2, :1]  # the same in every row
        d = predictors[:, 2:3, :1] if self.asymptotes > 1 else np.ones_like(c)
        with np.errstate(divide="ignore"):
            # Without c < d, the 4PL has a mirror image of every fit.
            return np.log(np.concatenate([1 - d, c], axis=1)), np.log(np.where(c < d, d - c, np.nan))


def _log_sum(one: Floats, other: Floats) -> Floats:
    """`np.logaddexp`, in operations that NumPy vectorises."""
    with np.errstate(invalid="ignore"):  # two impossibilities give NaN, and the solver then turns back
        total: Floats = np.maximum(one, other) + np.log1p(np.exp(-np.abs(one - other)))
    return total
