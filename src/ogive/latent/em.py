"""Marginal maximum likelihood, for a standard normal ability.

Each cycle takes expected counts from the E-step, and hands them to the solver for one Newton step. Two things make that
fast: an estimate of the missing information, which lengthens the step, and Anderson acceleration. Neither is trusted:
a point is taken only if the objective has not fallen there.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.latent.grid.e_step import Expectation, expect
from ogive.latent.grid.expansion import MissingInformation
from ogive.latent.grid.packing import People
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.models.item_set import ItemSet
from ogive.models.population import Population
from ogive.optimise.anderson import Anderson
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import ExpectedLikelihood, Penalised
from ogive.optimise.newton import Newton, solve_apart, squared_length
from ogive.optimise.priors import Priors
from ogive.progress import announce

_REACH, _WIDEST_REACH = 6.0, 200.0
_MOST_EXTRA_STEPS = 40
_SETTLED = 1e-4  # a cycle's gain in the objective, for each item
_FLAT = 10.0  # logits from the middle of its curve, for the nearest person that the grid has room for
_MOST_ON_EDGE = 1e-3  # people's worth of posterior per SD at an end of the grid, above which it is widened


@dataclass(frozen=True)
class Problem:
    people: People
    items: ItemSet
    constraints: Constraints
    priors: Priors
    threads: int

    def at(self, values: Floats, grid: Grid) -> "Point":
        log_probabilities = grid.log_probabilities(self.items, values)
        first, *others = self.people.map(
            partial(expect, log_probabilities=log_probabilities, grid=grid, threads=self.threads)
        )
        expectation = sum(others, first)
        return Point(self, values, grid, expectation, expectation.loglik - float(self.priors.penalty(values).sum()))

    def spacing(self, values: Floats) -> tuple[float, Floats]:
        return safe_spacing(self.items, values, self.people.most_answered)

    def runaways(self, values: Floats) -> Flags:
        """Items that have no finite estimate."""
        return self.at_limit(values) | self.faded(values)

    def faded(self, values: Floats) -> Flags:
        """Items that lie flat along an asymptote. They have nothing left to gain, so may stop short of their limit."""
        if not self.items.named("c").any():
            return np.zeros(len(values), bool)
        logits = values / self.items.units
        height = (logits * (self.items.named("intercept") & self.constraints.matrix.any(axis=2))).sum(axis=1)
        flat = np.abs(height) > _FLAT + _REACH * np.abs(logits * self.items.named("slope")).sum(axis=1)
        asymptote = np.where(height < 0, self.items.named("c").any(axis=1), self.items.named("d").any(axis=1))
        return np.asarray(flat & asymptote)

    def at_limit(self, values: Floats) -> Flags:
        """Items whose slope or intercept has reached its limit. A group may rest on the limit of its SD."""
        limited = self.items.named("slope", "intercept") & (np.abs(values) > self.items.units)
        limited[self.items.groups.get(Population(), []), 0] = False
        return np.asarray((self.constraints.on_bound(values) & limited).any(axis=1))


@dataclass(frozen=True)
class Point:
    problem: Problem
    values: Floats
    grid: Grid
    expectation: Expectation
    objective: float

    @cached_property
    def likelihood(self) -> ExpectedLikelihood:
        """That of the expected counts. At `values` its gradient is the marginal likelihood's (Fisher's identity)."""
        parts = []
        for tier, counts in zip(self.grid.tiers, self.expectation.counts, strict=True):
            # On a long test, nobody's window has the grid's ends.
            reached = np.flatnonzero(tier.to_nodes(self.expectation.population))
            nodes = slice(reached[0], reached[-1] + 1)
            parts.append((tier.members, tier.nodes[nodes], counts[:, :, nodes]))
        return ExpectedLikelihood(self.problem.items, parts)

    @property
    def loss(self) -> Penalised:
        return Penalised(self.likelihood, self.problem.priors)

    @property
    def reference(self) -> tuple[float, float, float]:
        """How many people are in no `Population`, and the mean and variance of their posteriors together."""
        items, sums = self.problem.items, self.expectation.population @ np.vander(self.grid.points, 3)
        if (groups := items.groups.get(Population())) is not None:
            for members, nodes, counts in self.likelihood.parts:
                own = groups if members is None else items.places(members)[0][groups[members[groups]]]
                sums -= counts[own, 0].sum(axis=0) @ np.vander(nodes, 3)
        squares, total, people = sums
        return people, total / people, max(squares / people - (total / people) ** 2, 1e-4)

    def newton_and_missing(self) -> tuple[Newton, MissingInformation]:
        """From one pass over the items."""
        problem, values = self.problem, self.values
        missing = MissingInformation(problem.items, values, self.expectation.population.sum(), self.reference[0])
        quadratic = self.likelihood.quadratic(values, also=missing.add).with_priors(problem.priors, values)
        return Newton.of(quadratic, problem.constraints, values), missing


@dataclass(frozen=True)
class Maximum:
    point: Point
    cycles: int
    converged: bool


def maximise(problem: Problem, start: Floats, most_cycles: int, *, stop_for: Flags | bool = False) -> Maximum:
    """Climb until the gradient vanishes. Returns early if one of the items `stop_for` runs away.

    That waits until the fit has nearly settled: on the way, a bold step or a coarse grid can take an item to its limit.
    """
    # Every parameter is then within a few millionths of where the next cycle would put it.
    tolerance = min(1e-11 * float(problem.people.totals.sum()), 1e-4)
    values = problem.constraints.impose(start)
    spacing, steepness = problem.spacing(values)
    point = problem.at(values, Grid.spaced(_REACH, 0.9 * spacing).for_slopes(1.1 * steepness))
    anderson, first_gap, gain = Anderson(), None, math.inf
    damping: Floats = np.zeros(len(values))
    for cycle in range(most_cycles + 1):
        newton, missing = point.newton_and_missing()
        decrement = float(newton.decrement.sum())
        settled = gain < _SETTLED * len(values)
        done = decrement <= tolerance or (settled and (problem.runaways(point.values) & stop_for).any())
        if (done or cycle % 8 == 3) and (grid := _fitting_grid(point)) != point.grid:
            point, gain, decrement = problem.at(point.values, grid), math.inf, math.inf
            continue
        if done or cycle == most_cycles:
            break
        gap = math.log(decrement / tolerance)
        first_gap = first_gap or gap
        announce("Calibrating", max(0.0, 1 - gap / first_gap))

        stepped, damping, leapt = _m_step(point, newton, damping, tolerance)
        further = missing.further(newton, stepped)
        guess = anderson.guess(point.values, further, newton.quadratic.information, leapt)
        for values in _proposals(point, stepped, further, anderson, guess):
            trial = problem.at(values, point.grid)
            if trial.objective >= point.objective - 1e-13 * abs(point.objective) - 1e-9:
                break
        point, gain = trial, trial.objective - point.objective
    announce("Calibrating", 1.0)
    return Maximum(point, cycle, decrement <= tolerance)


def _m_step(point: Point, newton: Newton, damping: Floats, tolerance: float) -> tuple[Floats, Floats, Flags]:
    """One Newton step, and more for any item that lags far behind: it would cost everyone a cycle for each.

    Returns the values, the damping to try next, and the items that those further steps took far.
    """
    loss, left = point.loss, newton.decrement
    once, damping = newton.descend(loss, damping, newton.jointly(left) > 1e-14 * tolerance)
    # These are squared SEs. An item lags at ten times the usual distance; if within 0.01 SE, at a hundred times.
    usual = float(np.median(left))
    far = max(100 * usual, min(1e-4, 1e4 * usual), tolerance / 10)
    # Near a bound, curvature changes within a step, and an asymptote may only double its distance from it in each.
    if not (lagging := left > np.where(newton.cramped, far / 100, far)).any():
        return once, damping, lagging
    values = solve_apart(loss, point.problem.constraints, once, lagging, damping, far / 100, _MOST_EXTRA_STEPS)
    return values, damping, squared_length(values - once, newton.quadratic.information) > far


def _proposals(
    point: Point, stepped: Floats, further: Floats, anderson: Anderson, guess: Floats | None
) -> Iterator[Floats]:
    """Where to go next, boldest first. The last is a plain EM step, which cannot lower the objective."""
    if guess is not None:
        yield point.problem.constraints.impose(guess)
        anderson.forget()
    for share in 1, 1 / 4, 1 / 16:  # where few people set the scale, `further` can go the right way but too far
        yield stepped + share * (further - stepped)
    yield stepped


def _fitting_grid(point: Point) -> Grid:
    """The point's own grid, unless the posteriors have grown too narrow for it or run off its ends."""
    grid, (needed, steepness) = point.grid, point.problem.spacing(point.values)
    spills = grid.reach < _WIDEST_REACH and point.expectation.population[[0, -1]].max() > _MOST_ON_EDGE * grid.spacing
    if spills or grid.spacing > needed or not grid.follows(steepness):
        return Grid.spaced(grid.reach + spills * max(2, grid.reach // 4), min(0.9 * needed, grid.spacing)).for_slopes(
            1.1 * steepness
        )
    return grid
