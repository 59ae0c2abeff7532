"""What every kind of item has in common.

A family turns a few *predictors* into the probability of each category. Each parameter adds to some of the
predictors, a slope after being multiplied by ability. So a binary item has one linear predictor and its asymptotes, an
ordinal item one predictor per threshold with a slope that feeds them all, and a nominal item a slope and an
intercept per option. A family defines that last step; the chain rule, information and changes of scale follow here.

Arrays run over many items at once. `values` is items x parameters, and `ability` is items x rows, or 1 x rows where
the items share their rows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats


@dataclass(frozen=True)
class Parameter:
    name: str
    feeds: tuple[int, ...]
    """The predictors that it adds to."""
    category: int | None = None
    lower: float = -np.inf
    upper: float = np.inf


class Family(ABC):
    @property
    @abstractmethod
    def categories(self) -> int: ...

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """In slope-intercept form: those named `slope` and `intercept` are linear in ability."""

    @property
    def unit(self) -> float:
        """One logit on this family's linear scale, so that a prior or a limit means the same under every link."""
        return 1.0

    @abstractmethod
    def respond(self, predictors: Floats) -> Floats:
        """Log-probabilities, items x categories x rows. NaN where the parameters break the family's ordering."""

    @abstractmethod
    def differentiate(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        """Derivatives of the log-probabilities, items x predictors x categories x rows."""

    @abstractmethod
    def starts(self, totals: Floats, slopes: Floats) -> list[Floats]:
        """Starting values, likeliest first, from items x categories counts and rough logit slopes on a z-score."""

    def log_probabilities(self, values: Floats, ability: Floats) -> Floats:
        return self.respond(self._predictors(values, ability))

    def derivatives(self, values: Floats, ability: Floats) -> tuple[Floats, Floats]:
        """Log-probabilities, and their derivatives by parameter: items x parameters x categories x rows."""
        log_probabilities, by_feed = self._by_feed(values, ability)
        by_feed[:, self._slopes] *= ability[:, None, None, :]
        return log_probabilities, by_feed

    def ability_derivatives(self, values: Floats, ability: Floats) -> tuple[Floats, Floats]:
        """Log-probabilities, and their derivatives by ability."""
        log_probabilities, by_feed = self._by_feed(values, ability)
        return log_probabilities, np.einsum("is,iskr->ikr", values[:, self._slopes], by_feed[:, self._slopes])

    def rescaling(self, shift: float, stretch: float) -> Floats:
        """The matrix that keeps every curve in place when ability becomes (ability - shift) / stretch."""
        matrix = np.eye(len(self.parameters))
        matrix[self._slopes, self._slopes] = stretch
        for intercept, slope in self._slope_of.items():
            matrix[intercept, slope] = shift
        return matrix

    def irt_form(self, values: Floats) -> tuple[Floats, Floats]:
        """Each intercept as a difficulty, b = -intercept / slope, with the Jacobian for the delta method."""
        converted = values.copy()
        jacobian = np.tile(np.eye(len(self.parameters)), (len(values), 1, 1))
        for intercept, slope in self._slope_of.items():
            divisor = np.where(values[:, slope] == 0, np.nan, values[:, slope])
            converted[:, intercept] = -values[:, intercept] / divisor
            jacobian[:, intercept, intercept] = -1 / divisor
            jacobian[:, intercept, slope] = -converted[:, intercept] / divisor
        return converted, jacobian

    def from_irt_form(self, values: Floats) -> Floats:
        converted = values.copy()
        for intercept, slope in self._slope_of.items():
            converted[:, intercept] *= -values[:, slope]
        return converted

    def _predictors(self, values: Floats, ability: Floats) -> Floats:
        on_ability = values[:, self._slopes] @ self._feeds[self._slopes]
        constant = np.delete(values, self._slopes, axis=1) @ np.delete(self._feeds, self._slopes, axis=0)
        return on_ability[:, :, None] * ability[:, None, :] + constant[:, :, None]

    def _by_feed(self, values: Floats, ability: Floats) -> tuple[Floats, Floats]:
        predictors = self._predictors(values, ability)
        log_probabilities = self.respond(predictors)
        by_predictor = self.differentiate(predictors, log_probabilities)
        items, count, *cells = by_predictor.shape
        return log_probabilities, (self._feeds @ by_predictor.reshape(items, count, -1)).reshape(items, -1, *cells)

    @cached_property
    def _feeds(self) -> Floats:
        """Parameters x predictors: 1 where the one feeds the other."""
        predictors = range(1 + max(max(parameter.feeds) for parameter in self.parameters))
        return np.array([[index in parameter.feeds for index in predictors] for parameter in self.parameters], float)

    @cached_property
    def _slopes(self) -> list[int]:
        return [index for index, parameter in enumerate(self.parameters) if parameter.name == "slope"]

    @cached_property
    def _slope_of(self) -> dict[int, int]:
        """For each intercept, the slope that feeds the same predictor."""
        return {
            index: slope
            for index, parameter in enumerate(self.parameters)
            for slope in self._slopes
            if parameter.name == "intercept" and parameter.feeds[0] in self.parameters[slope].feeds
        }
