"""Four ways to find the line from one scale to another: base ability = slope x new ability + intercept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.irt.groups import Group
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Flags, Floats
from ogive.latent.grid.quadrature import Grid
from ogive.models.family import Role, mean_scores, score_variances
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Quadratic
from ogive.optimise.newton import solve

METHODS = ("stocking-lord", "haebara", "mean-mean", "mean-sigma")
_GRID = Grid.spaced(4.0, 0.2)
_MOST_BLOCKS = 40


@dataclass(frozen=True)
class CommonItems:
    """The common items of a link, with the parameters that each of the two banks has for them."""

    new: ItemParameters
    base: ItemParameters
    population: Group
    """The base's: curves are compared where its people are."""
    answers: Floats
    """For each item, 1 / (1 / its answers in one bank + 1 / those in the other). Infinite where neither is known."""

    def __len__(self) -> int:
        return len(self.new.models)

    def take(self, indices: list[int]) -> "CommonItems":
        return CommonItems(self.new.take(indices), self.base.take(indices), self.population, self.answers[indices])

    def line(self, method: str) -> Floats:
        """The slope and the intercept. Rasch items have set the unit already, so their slope is 1."""
        (new_a, new_b), (base_a, base_b) = _moments(self.new), _moments(self.base)
        unit = all(item.model.slope == "one" for item in self.new.models)
        if method == "mean-sigma":
            slope = base_b.std() / new_b.std() if new_b.std() > 1e-9 else np.nan
        else:
            slope = new_a.mean() / base_a.mean() if abs(base_a.mean()) > 1e-9 else np.nan
        slope = 1.0 if unit else slope
        if method in ("mean-mean", "mean-sigma"):
            return np.array([slope, base_b.mean() - slope * new_b.mean()])
        # A nearly flat item has a wild difficulty, so the search starts from medians.
        slope = 1.0 if unit else np.median(np.abs(new_a)) / np.median(np.abs(base_a))
        start = np.array([[1, slope * np.median(new_b) - np.median(base_b)]]) / slope
        free = Constraints.independent(np.ones((1, 2), bool)).fixing(np.array([[unit, False]]), 1.0)
        solution = solve(_CurveLoss(self, summed=method == "stocking-lord"), free, start, tolerance=1e-18)
        stretch, shift = solution.values[0]
        return np.array([1 / stretch, -shift / stretch])

    def errors(self, method: str) -> Floats:
        """The line's standard errors, by the jackknife over items, which counts their estimation error and drift."""
        blocks = min(len(self), _MOST_BLOCKS)
        lines = [
            self.take([index for index in range(len(self)) if index % blocks != block]).line(method)
            for block in range(blocks)
        ]
        return np.asarray(np.sqrt((blocks - 1) * np.var(lines, axis=0)))

    def displacements(self, line: Floats) -> tuple[Floats, Floats]:
        """How far each item's curve has moved, in logits, averaged over people; positive where it has become harder.

        The second is each one's error from one answer: an item that few get wrong, or few right, is placed less surely.
        """
        moved = self.new.rescaled(-line[1] / line[0], 1 / line[0])
        steps = np.arange(self.base.items.categories, dtype=float)
        new, base = (form.probabilities(self.levels) for form in (moved, self.base))
        gaps, spread = mean_scores(steps, base - new), score_variances(steps, (new + base) / 2) @ self.weights
        # What a shift of one logit does to the expected score. For the 2PL and the GPCM, that is the score's variance.
        rises = [self._rise_per_logit(form, steps) for form in (moved, self.base)]
        per_logit = np.mean(rises, axis=0).clip(spread / 10)
        return np.copysign(np.abs(gaps) @ self.weights / per_logit, gaps @ self.weights), np.sqrt(spread) / per_logit

    def _rise_per_logit(self, curves: ItemParameters, steps: Floats) -> Floats:
        rises = mean_scores(steps, curves.probabilities(self.levels + 1e-4) - curves.probabilities(self.levels)) / 1e-4
        return np.asarray(np.abs(rises) @ self.weights / np.maximum(curves.items.slope_sizes(curves.values), 1e-6))

    @cached_property
    def levels(self) -> Floats:
        return self.population.mean + self.population.sd * _GRID.nodes

    @cached_property
    def weights(self) -> Floats:
        return np.exp(_GRID.log_weights)


def effective_answers(one: int | None, other: int | None) -> float:
    """1 / (1 / one + 1 / other): the sample size whose error is that of a difference. None is an exact value."""
    return 1 / total if (total := sum(1 / n for n in (one, other) if n)) else np.inf


@dataclass(frozen=True)
class _CurveLoss:
    """Haebara's loss, the squared gap between two banks' category curves; or, `summed`, Stocking and Lord's.

    Theirs is on expected totals. To the solver it is one item, whose two parameters take base ability to new ability.
    """

    common: CommonItems
    summed: bool

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.quadratic(values).value

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        new, levels, weights = self.common.new, self.common.levels, self.common.weights
        at = values[0, 0] * levels + values[0, 1]
        gaps = new.probabilities(at) - self.common.base.probabilities(levels)
        rises = (new.probabilities(at + 1e-5) - new.probabilities(at - 1e-5)) / 2e-5
        if self.summed:
            gaps, rises = (mean_scores(new.points, part).sum(axis=0) for part in (gaps, rises))
        gaps, rises = (part.reshape(-1, len(levels)) for part in (gaps, rises))
        terms = np.stack([levels, np.ones(len(levels))])
        value = (gaps**2).sum(axis=0) @ weights / 2
        gradient = terms @ ((gaps * rises).sum(axis=0) * weights)
        return Quadratic(value[None], gradient[None], ((terms * (rises**2).sum(axis=0) * weights) @ terms.T)[None])


def _moments(curves: ItemParameters) -> tuple[Floats, Floats]:
    """All the slopes, and all the difficulties."""
    converted = curves.items.irt_form(curves.values)[0]
    return converted[curves.items.loadings], converted[curves.items.with_role(Role.INTERCEPT)]
