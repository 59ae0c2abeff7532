"""What every kind of item has in common.

A family turns a few *predictors* into the probability of each category. Each parameter adds to some of the
predictors, after being multiplied by its *term*: 1 for an intercept, ability for a slope, or a covariate. So a binary
item has one linear predictor and its asymptotes, an ordinal item one predictor per threshold with a slope that feeds
them all, and a nominal item a slope and an intercept per option. A family defines that last step; the chain rule,
information and changes of scale follow here.

Arrays run over many items at once. `values` is items x parameters. `design` is items x terms x rows, with ability as
its first term; its first dimension is 1 where the items share their rows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats

LARGEST_EXPONENT = 300.0
"""The derivative of a log-probability can be as large as 1 / P. Its square must stay finite."""


@dataclass(frozen=True)
class Parameter:
    name: str
    feeds: tuple[int, ...]
    """The predictors that it adds to."""
    term: int | None = None
    """The term of the design that multiplies it."""
    category: int | None = None
    lower: float = -np.inf
    upper: float = np.inf
    weights: tuple[float, ...] | float = 1.0
    """How many times it adds to each predictor that it feeds."""


class Family(ABC):
    @property
    @abstractmethod
    def categories(self) -> int: ...

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """In slope-intercept form."""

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

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        """With the movable parameters making room for those that are held, so that the family's ordering is met."""
        return values

    def predictors(self, values: Floats, design: Floats) -> Floats:
        """Items x predictors x rows."""
        coefficients = (values[:, None, :] * self._terms) @ self._feeds
        predictors: Floats = coefficients[:, 0, :, None] + coefficients[:, 1, :, None] * design[:, :1]
        for term in range(1, len(self._terms) - 1):
            predictors += coefficients[:, term + 1, :, None] * design[:, term, None]
        return predictors

    def log_probabilities(self, values: Floats, design: Floats) -> Floats:
        return self.respond(self.predictors(values, design))

    def derivatives(self, values: Floats, design: Floats) -> tuple[Floats, Floats]:
        """Log-probabilities, and their derivatives by parameter: items x parameters x categories x rows."""
        predictors = self.predictors(values, design)
        log_probabilities = self.respond(predictors)
        return log_probabilities, self._chain(self.differentiate(predictors, log_probabilities), design)

    def ability_derivatives(self, values: Floats, design: Floats) -> tuple[Floats, Floats]:
        """Log-probabilities, and their derivatives by ability."""
        predictors = self.predictors(values, design)
        log_probabilities = self.respond(predictors)
        slopes = (values * self._terms[1]) @ self._feeds
        return log_probabilities, np.einsum("ij,ijkr->ikr", slopes, self.differentiate(predictors, log_probabilities))

    def information(self, values: Floats, design: Floats) -> Floats:
        """What an answer tells about ability: items x rows."""
        log_probabilities, rise = self.ability_derivatives(values, design)
        information: Floats = (np.exp(log_probabilities) * rise**2).sum(axis=1)
        return information

    def expected_counts(self, log_probabilities: Floats, counts: Floats) -> Floats:
        expected: Floats = np.exp(log_probabilities) * counts.sum(axis=1, keepdims=True)
        return expected

    def means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        """Expected scores, items x rows. `points` is items x categories."""
        return mean_scores(points, np.exp(log_probabilities))

    def differentiate_means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        """Items x predictors x rows."""
        parts = points[:, :, None] * np.exp(log_probabilities)
        return np.asarray(np.einsum("ikr,ijkr->ijr", parts, self.differentiate(predictors, log_probabilities)))

    def mean_derivatives(self, values: Floats, design: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Expected scores, and their derivatives by parameter."""
        predictors = self.predictors(values, design)
        log_probabilities = self.respond(predictors)
        by_predictor = self.differentiate_means(predictors, log_probabilities, points)
        by_parameter = self._chain(by_predictor[:, :, None], design)[:, :, 0]
        return self.means(predictors, log_probabilities, points), by_parameter

    def substitution(self, old_terms: Floats) -> Floats:
        """The matrix that keeps every curve in place when the terms change.

        `old_terms` has a row for each old term: its constant, and then its coefficient on each new term.
        """
        matrix = np.eye(len(self.parameters))
        for source, old in enumerate(self.parameters):
            for target, new in enumerate(self.parameters):
                if old.term is not None and new.name == "intercept":
                    matrix[target, source] = old_terms[old.term, 0] * self._feeds[source, new.feeds[0]]
                elif old.term is not None and new.term is not None and new.feeds == old.feeds:
                    matrix[target, source] = old_terms[old.term, 1 + new.term]
        return matrix

    def irt_form(self, values: Floats) -> tuple[Floats, Floats]:
        """Each intercept as a difficulty, b = -intercept / slope, with the Jacobian for the delta method."""
        converted = values.copy()
        jacobian = np.tile(np.eye(len(self.parameters)), (len(values), 1, 1))
        for intercept, (slope, weight) in self.slope_of.items():
            divisor = np.where(values[:, slope] == 0, np.nan, weight * values[:, slope])
            converted[:, intercept] = -values[:, intercept] / divisor
            jacobian[:, intercept, intercept] = -1 / divisor
            jacobian[:, intercept, slope] = -weight * converted[:, intercept] / divisor
        return converted, jacobian

    def from_irt_form(self, values: Floats) -> Floats:
        converted = values.copy()
        for intercept, (slope, weight) in self.slope_of.items():
            converted[:, intercept] *= -weight * values[:, slope]
        return converted

    @cached_property
    def slope_of(self) -> dict[int, tuple[int, float]]:
        """For each intercept that has an IRT form, the slope that feeds the same predictor, and its weight there."""
        return {
            index: (slope, float(self._feeds[slope, parameter.feeds[0]]))
            for index, parameter in enumerate(self.parameters)
            for slope, other in enumerate(self.parameters)
            if parameter.name == "intercept" and other.term == 0 and parameter.feeds[0] in other.feeds
        }

    def _chain(self, by_predictor: Floats, design: Floats) -> Floats:
        items, count, *cells = by_predictor.shape
        by_parameter = (self._feeds @ by_predictor.reshape(items, count, -1)).reshape(items, len(self._feeds), *cells)
        for index, parameter in enumerate(self.parameters):
            if parameter.term is not None:
                by_parameter[:, index] *= design[:, parameter.term, None]
        return by_parameter

    @cached_property
    def _feeds(self) -> Floats:
        """Parameters x predictors: how many times the one adds to the other."""
        feeds = np.zeros((len(self.parameters), 1 + max(max(each.feeds, default=0) for each in self.parameters)))
        for row, parameter in zip(feeds, self.parameters, strict=True):
            row[list(parameter.feeds)] = parameter.weights
        return feeds

    @cached_property
    def _terms(self) -> Floats:
        """The constant and then each term, by parameters: 1 where it multiplies that parameter."""
        terms = np.array([0 if parameter.term is None else 1 + parameter.term for parameter in self.parameters])
        return np.asarray(np.arange(terms.max() + 1)[:, None] == terms, float)


def mean_scores(points: Floats, chances: Floats) -> Floats:
    """`points` ends in categories, and `chances` in categories x rows."""
    return np.asarray(np.einsum("...k,...kr->...r", points, chances))


def score_variances(points: Floats, chances: Floats) -> Floats:
    deviations = points[..., None] - mean_scores(points, chances)[..., None, :]
    return np.asarray((chances * deviations**2).sum(axis=-2))


def flattening(slopes: Floats) -> Floats:
    """Averaged over a normal ability, a logistic curve is close to one that is flatter by this factor."""
    return np.asarray(np.sqrt(1 + (slopes / 1.7) ** 2))
