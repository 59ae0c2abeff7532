"""What every kind of item has in common.

A family turns a few *predictors* into the probability of each category. Each parameter adds to some of the
predictors, after being multiplied by its *term*: 1 for an intercept, ability for a loading, or a covariate. So a binary
item has one linear predictor and its asymptotes, an ordinal item one predictor per threshold with a loading that feeds
them all, and a nominal item a loading and an intercept per option. A family defines that last step; the chain rule,
information and changes of scale follow here.

Arrays run over many items at once. `values` is items x parameters. `design` is items x terms x rows, with ability as
its first term; its first dimension is 1 where the items share their rows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats

LARGEST_EXPONENT = 300.0
"""The derivative of a log-probability can be as large as 1 / P. Capped at exp of this, its square stays finite."""


class Role(Enum):
    """What a parameter does. Rescaling, priors, limits and checks go by the role; the name is only a label."""

    LOADING = auto()
    """Multiplies an ability: the slope, or discrimination."""
    EFFECT = auto()
    """Multiplies an observed covariate."""
    INTERCEPT = auto()
    """Is added to a linear predictor."""
    LOWER_ASYMPTOTE = auto()
    UPPER_ASYMPTOTE = auto()
    RESIDUAL_SD = auto()
    OTHER = auto()
    """Does not change with the scale of ability, such as an exponent. It feeds a predictor of its own."""


class Shape(Enum):
    """How a family's answers go with ability."""

    RISING = auto()
    """The categories are ordered, and a positive loading makes the higher ones likelier."""
    UNORDERED = auto()
    """Each category has a loading of its own."""
    CONTINUOUS = auto()
    """There are no categories, only a mean."""


@dataclass(frozen=True)
class Parameter:
    """One column of `values`. It adds weight x value x term to each predictor that it feeds."""

    name: str
    role: Role
    feeds: tuple[int, ...]
    category: int | None = None
    """Its category, from 1. Parameters that share a name must each have one, so that tables can tell them apart."""
    lower: float = -np.inf
    upper: float = np.inf
    weights: tuple[float, ...] | float = 1.0
    """Its coefficient in each predictor that it feeds, such as the points between two categories."""
    variable: int = 0
    """For a loading or an effect, which of the design's terms multiplies it."""

    @property
    def term(self) -> int | None:
        """The term of the design that multiplies it, or None for the constant 1."""
        return self.variable if self.role in (Role.LOADING, Role.EFFECT) else None


class Family(ABC):
    """One kind of item with a given number of categories. Subclasses are frozen dataclasses, so equal ones batch."""

    @property
    def shape(self) -> Shape:
        """It decides the default priors, and whether a negative slope is flagged."""
        return Shape.RISING

    @property
    @abstractmethod
    def categories(self) -> int: ...

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """In slope-intercept form. A predictor that a loading feeds needs an intercept that feeds it alone."""

    @abstractmethod
    def log_probabilities(self, predictors: Floats) -> Floats:
        """From items x predictors x rows to items x categories x rows. NaN where the parameters are out of order."""

    @abstractmethod
    def predictor_derivatives(self, predictors: Floats, log_probabilities: Floats) -> Floats:
        """The derivative of each log-probability by each predictor: items x predictors x categories x rows."""

    @abstractmethod
    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        """One or more guesses at `values`, likeliest first.

        `totals` is items x categories of counts, and `slopes` is each item's rough slope in logits on a z-score.
        """

    @property
    def unit(self) -> float:
        """One logit on this family's linear scale, so that a prior or a limit means the same under every link."""
        return 1.0

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        """With the `movable` parameters shifted until the family's ordering holds, as between graded thresholds."""
        return values

    def means(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        """Expected scores, items x rows. `points` is what each category scores: items x categories."""
        return mean_scores(points, np.exp(log_probabilities))

    def mean_predictor_derivatives(self, predictors: Floats, log_probabilities: Floats, points: Floats) -> Floats:
        """The derivative of the expected score by each predictor: items x predictors x rows."""
        parts = points[:, :, None] * np.exp(log_probabilities)
        return np.asarray(np.einsum("ikr,ijkr->ijr", parts, self.predictor_derivatives(predictors, log_probabilities)))

    def predictors(self, values: Floats, design: Floats) -> Floats:
        """Items x predictors x rows."""
        coefficients = (values[:, None, :] * self._terms) @ self._feeds
        predictors: Floats = coefficients[:, 0, :, None] + coefficients[:, 1, :, None] * design[:, :1]
        for term in range(1, len(self._terms) - 1):
            predictors += coefficients[:, term + 1, :, None] * design[:, term, None]
        return predictors

    def log_probabilities_at(self, values: Floats, design: Floats) -> Floats:
        return self.log_probabilities(self.predictors(values, design))

    def parameter_derivatives(self, values: Floats, design: Floats) -> tuple[Floats, Floats]:
        """Log-probabilities, and their derivatives by parameter: items x parameters x categories x rows."""
        predictors = self.predictors(values, design)
        log_probabilities = self.log_probabilities(predictors)
        return log_probabilities, self._chain_rule(self.predictor_derivatives(predictors, log_probabilities), design)

    def ability_derivatives(self, values: Floats, design: Floats) -> tuple[Floats, Floats]:
        """Log-probabilities, and their derivatives by ability: each items x categories x rows."""
        predictors = self.predictors(values, design)
        log_probabilities = self.log_probabilities(predictors)
        by_predictor = self.predictor_derivatives(predictors, log_probabilities)
        return log_probabilities, np.einsum("ij,ijkr->ikr", (values * self._terms[1]) @ self._feeds, by_predictor)

    def mean_derivatives(self, values: Floats, design: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Expected scores, and their derivatives by parameter: items x parameters x rows."""
        predictors = self.predictors(values, design)
        log_probabilities = self.log_probabilities(predictors)
        by_predictor = self.mean_predictor_derivatives(predictors, log_probabilities, points)
        by_parameter = self._chain_rule(by_predictor[:, :, None], design)[:, :, 0]
        return self.means(predictors, log_probabilities, points), by_parameter

    def information(self, values: Floats, design: Floats) -> Floats:
        """Fisher's information about ability θ, the sum over categories of P (d log P / dθ)²: items x rows."""
        log_probabilities, derivatives = self.ability_derivatives(values, design)
        information: Floats = (np.exp(log_probabilities) * derivatives**2).sum(axis=1)
        return information

    def change_of_terms(self, old_terms: Floats) -> Floats:
        """The matrix from old to new parameters that keeps every curve in place when the terms change linearly.

        `old_terms` has a row for each old term: its constant, and then its coefficient on each new term. So for
        θ = 2 + 3θ' it is [[2, 3]]: a loading a becomes 3a, and the intercepts that go with it gain 2a.
        """
        matrix, intercepts = np.eye(len(self.parameters)), self._intercepts
        for source, old in enumerate(self.parameters):
            if old.term is None:
                continue
            for predictor in old.feeds:
                intercept = intercepts[predictor]
                ratio = self._feeds[source, predictor] / self._feeds[intercept, predictor]
                matrix[intercept, source] = old_terms[old.term, 0] * ratio
            for target, new in enumerate(self.parameters):
                if new.term is not None and new.feeds == old.feeds:
                    matrix[target, source] = old_terms[old.term, 1 + new.term]
        return matrix

    def irt_form(self, values: Floats) -> tuple[Floats, Floats]:
        """With each intercept as a difficulty, b = -intercept / slope; and the Jacobian, for the delta method."""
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
        """For each intercept that has a difficulty: the loading on its predictor, and that one's relative weight."""
        return {
            intercept: (slope, float(self._feeds[slope, predictor] / self._feeds[intercept, predictor]))
            for predictor, intercept in self._intercepts.items()
            for slope, parameter in enumerate(self.parameters)
            if parameter.term == 0 and predictor in parameter.feeds and self.shape is not Shape.CONTINUOUS
        }

    def _chain_rule(self, by_predictor: Floats, design: Floats) -> Floats:
        items, count, *cells = by_predictor.shape
        by_parameter = (self._feeds @ by_predictor.reshape(items, count, -1)).reshape(items, len(self._feeds), *cells)
        for index, parameter in enumerate(self.parameters):
            if parameter.term is not None:
                by_parameter[:, index] *= design[:, parameter.term, None]
        return by_parameter

    @cached_property
    def _intercepts(self) -> dict[int, int]:
        """For each linear predictor, its intercept's place among the parameters."""
        places = {
            parameter.feeds[0]: place
            for place, parameter in enumerate(self.parameters)
            if parameter.role is Role.INTERCEPT and len(parameter.feeds) == 1
        }
        if any(parameter.term is not None and set(parameter.feeds) - set(places) for parameter in self.parameters):
            raise TypeError(f"{self} cannot be rescaled: each predictor with a loading needs an intercept of its own.")
        return places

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


def mean_scores(points: Floats, probabilities: Floats) -> Floats:
    """The expected score at each row. `points` ends in categories, and `probabilities` in categories x rows."""
    return np.asarray(np.einsum("...k,...kr->...r", points, probabilities))


def score_variances(points: Floats, probabilities: Floats) -> Floats:
    """The variance of the score at each row, with the shapes of `mean_scores`."""
    deviations = points[..., None] - mean_scores(points, probabilities)[..., None, :]
    return np.asarray((probabilities * deviations**2).sum(axis=-2))


def attenuation(slopes: Floats) -> Floats:
    """The factor by which a logit shrinks when the curve is averaged over a standard normal ability.

    It is √(1 + (slope / 1.7)²), as the logistic curve is close to a normal one of SD 1.7.
    """
    return np.asarray(np.sqrt(1 + (slopes / 1.7) ** 2))
