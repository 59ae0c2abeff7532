"""Each person's ability from known items, on a scale where the population is standard normal.

Other people's answers decide only how the tables are laid out, which moves nobody's estimate by more than about 1e-5.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.interpolation import LOGITS_BETWEEN_NODES, ORDER
from ogive.latent.grid.e_step import posterior_moments, scored_in_chunks
from ogive.latent.grid.packing import Packed, section_bounds
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.latent.grid.tiers import Evaluator, Tables, Tier, added_at_points, curves_at_nodes, node_counts, tiers_of
from ogive.latent.kernels import kernels
from ogive.latent.kernels.lanes import LANES
from ogive.latent.threads import in_chunks
from ogive.models.item_set import ItemSet
from ogive.progress import announce

_SIDE = 3  # a peak is read off the polynomial through a grid point and this many on each side
_TO_POLYNOMIAL = np.linalg.inv(np.vander(np.arange(-_SIDE, _SIDE + 1.0), increasing=True)).T
_REACHES = (8.0, 16.0, 32.0, 64.0)
_TINY, _ROUNDING = 1e-300, 1e-12


class Abilities(NamedTuple):
    estimate: Floats
    error: Floats
    edge: Integers
    """-1 or 1 where the estimate is at that end of its range, and otherwise 0."""


class _Span(NamedTuple):
    """Where modes are looked for. The points run on a little past those `inside` the limits."""

    points: Floats
    spacing: float
    inside: slice
    tiers: list[Tier]


@dataclass(frozen=True)
class Scorer:
    packed: Packed
    items: ItemSet
    values: Floats
    threads: int

    def posterior_means(self) -> Abilities:
        def within(reach: float) -> Abilities:
            grid = self._grid(reach).for_slopes(self._steepness_together)
            logs = grid.log_probabilities(self.items, self.values)
            return _summarised(*posterior_moments(self.packed, logs, grid, self.threads).T)

        return self._widening(within)

    def posterior_means_given_totals(self, steps: Integers, totals: Integers, forms: Integers) -> Abilities:
        """`steps` is each category's points, and `totals` each person's, in whole units from 0.

        People with the same number in `forms` answered the same items.
        """
        order = np.argsort(forms, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(forms[order])) + 1)

        def within(reach: float) -> Abilities:
            grid = self._grid(reach)
            probabilities = self._probabilities(grid)
            result = _blank(len(forms))
            for done, group in enumerate(groups, 1):
                answered = np.concatenate([each.answered_by(int(group[0])) for each in self.packed.sections])
                seen, which = np.unique(totals[group], return_inverse=True)
                mean, sd, edge = _given_totals(total_chances(answered, steps, probabilities)[seen], grid)
                for whole, part in zip(result, (mean, sd, edge), strict=True):
                    whole[group] = part[which]
                announce("Scoring", done / len(groups))
            return result

        return self._widening(within)

    def total_shares(self, steps: Integers) -> Floats:
        """The share of the population that gets each total on all the items."""
        grid = self._grid(_REACHES[0])
        probabilities = self._probabilities(grid)
        return total_chances(np.arange(len(steps), dtype=np.int32), steps, probabilities) @ np.exp(grid.log_weights)

    def posterior_draws(self, chances: Floats) -> Floats:
        """The quantiles of each person's posterior at `chances`, which is people x draws."""
        means, errors, _ = self.posterior_means()
        # Each point stands for an even stretch around it, so the grid is finer than an integral needs.
        grid = self._grid(max(_REACHES[0], float(np.max(np.abs(means) + 6 * errors))), fineness=0.15)
        tiers = self._tiers(grid.points, self._steepness_together / LOGITS_BETWEEN_NODES)
        tables = Tables.of(self.packed, tiers, curves_at_nodes(self.items.log_probabilities, self.values, tiers))

        def draw(start: int, stop: int) -> Floats:
            weights = _posteriors(added_at_points(tiers, tables.sums(start, stop)), grid)
            below = np.cumsum(weights, axis=1)
            targets = chances[start:stop] * below[:, -1:]
            points = (below[:, None, :] < targets[:, :, None]).sum(axis=2)
            short = (np.take_along_axis(below, points, 1) - targets) / np.take_along_axis(weights, points, 1)
            return np.asarray(grid.points[points] + grid.spacing * (0.5 - short), float)

        return np.concatenate(list(in_chunks(draw, len(means), 1 + chances.size * grid.size // 500_000, self.threads)))

    def likelihood_modes(self, low: float, high: float) -> Abilities:
        span = self._span(low, high)
        found = self._modes(span, prior=0.0, warm=False)
        # Where a likelihood is nearly flat, the slight ripple between nodes could move its peak, or make one.
        flat = (found.error > 1) & (self.packed.answered > 0)
        if flat.any() and any(tier.interpolates for tier in span.tiers):
            at_points = self._modes(span._replace(tiers=tiers_of(span.points, ())), prior=0.0, warm=False)
            for whole, exact in zip(found, at_points, strict=True):
                whole[flat] = exact[flat]
        return found

    def posterior_modes(self) -> Abilities:
        return self._widening(lambda reach: self._modes(self._span(-reach, reach), prior=1.0, warm=False))

    def weighted_modes(self) -> Abilities:
        """Warm's estimator."""
        return self._widening(lambda reach: self._modes(self._span(-reach, reach), prior=0.0, warm=True))

    def _span(self, low: float, high: float) -> _Span:
        densities = 3 * np.maximum(self._sharpness[1], 2)
        intervals = int(np.ceil((high - low) * densities.max()))
        spacing = (high - low) / intervals
        size = ((intervals + 2 * _SIDE + 2) // LANES + 1) * LANES
        points = low + spacing * (np.arange(size) - _SIDE - 1)
        return _Span(points, spacing, slice(_SIDE + 1, _SIDE + 2 + intervals), self._tiers(points, densities))

    def _modes(self, span: _Span, *, prior: float, warm: bool) -> Abilities:
        """The highest of all local maxima in the span. `prior` is the precision of a normal prior."""
        points, spacing, inside, tiers = span
        log_likelihoods = Tables.of(
            self.packed, tiers, curves_at_nodes(self.items.log_probabilities, self.values, tiers)
        )
        informations = self._over_answered(self.items.information, tiers)
        biases = self._over_answered(self.items.bias, tiers) if warm else None

        def estimate(start: int, stop: int) -> Abilities:
            objective, at_nodes = added_at_points(tiers, log_likelihoods.sums(start, stop)), informations(start, stop)
            parts = list(map(_information_at_points, tiers, at_nodes))
            information = reduce(np.add, parts)
            if prior:
                objective -= prior * points**2 / 2
            if biases is not None:
                bias = reduce(np.add, map(_bias_at_points, tiers, biases(start, stop), at_nodes, parts))
                objective += _integral(bias / (2 * information + _TINY), spacing)
            point, offset = _highest_peak(objective, inside)
            near = _around(np.broadcast_to(information, objective.shape), np.arange(len(point)), point)
            at_peak = np.exp(_polynomial(np.log(near + _TINY) @ _TO_POLYNOMIAL, offset))
            edge = (offset == 0) * ((point == inside.stop - 1).astype(int) - (point == inside.start))
            return Abilities(points[point] + spacing * offset, (at_peak + prior) ** -0.5, edge)

        people = len(self.packed.answered)
        found = scored_in_chunks(estimate, people, 1 + people * len(points) // 100_000, self.threads)
        return Abilities(*map(np.concatenate, zip(*found, strict=True)))

    def _tiers(self, points: Floats, densities: Floats) -> list[Tier]:
        """`densities` is the nodes that each item needs for each SD."""
        sectioned = len(self.packed.sections) > 1
        return tiers_of(points, node_counts(densities * np.ptp(points), len(points)) if sectioned else ())

    def _over_answered(self, curves: Evaluator, tiers: list[Tier]) -> Callable[[int, int], list[Floats]]:
        """What adds up these curves, tier by tier, over the items that some people answered. One row may serve all."""
        if self.packed.answered.min() == len(self.items):
            whole = [own.sum(axis=0, keepdims=True) for own in curves_at_nodes(curves, self.values, tiers)]
            return lambda *_: whole
        return Tables.of(self.packed, tiers, curves_at_nodes(curves, self.values, tiers)).sums

    def _probabilities(self, grid: Grid) -> Floats:
        return np.exp(np.maximum(self.items.log_probabilities(self.values, grid.points), -600))

    def _grid(self, reach: float, fineness: float = 0.7) -> Grid:
        return Grid.spaced(reach, fineness * self._sharpness[0])

    @cached_property
    def _sharpness(self) -> tuple[float, Floats]:
        """A safe spacing, and each item's steepness."""
        return safe_spacing(self.items, self.values, max(1, self.packed.most_answered))

    @cached_property
    def _steepness_together(self) -> Floats:
        """Between nodes an item's error goes with its slope to the power of the order. Those of like items add up."""
        bounds = section_bounds(len(self.items))
        powers = np.add.reduceat(self.items.slope_sizes(self.values) ** ORDER, bounds[:-1]) / np.diff(bounds)
        return np.maximum(self._sharpness[1], np.repeat(1.8 * powers ** (1 / ORDER), np.diff(bounds)))

    def _widening(self, within: Callable[[float], Abilities]) -> Abilities:
        """People whose estimate reaches the end of the grid are estimated again on a wider one."""
        result = within(_REACHES[0])
        for reach in _REACHES[1:]:
            again = (result.edge != 0) & (self.packed.answered > 0)
            if not again.any():
                break
            for whole, wider in zip(result, within(reach), strict=True):
                whole[again] = wider[again]
        return result


def total_chances(items: Integers, steps: Integers, probabilities: Floats) -> Floats:
    """P(total | ability) on these items: totals x grid. `steps` is each category's points, in whole units from 0."""
    chances = np.zeros((steps[items].max(axis=1).sum() + 1, probabilities.shape[2]))
    kernels.total_probabilities(items, steps, probabilities, chances)
    return chances


def _given_totals(chances: Floats, grid: Grid) -> Abilities:
    found = _moments(np.log(chances), grid)
    found.estimate[chances.max(axis=1) < 1e-250] = np.nan  # impossible, or lost to underflow
    return found


def _blank(size: int) -> Abilities:
    return Abilities(np.zeros(size), np.zeros(size), np.zeros(size, int))


def _posteriors(log_likelihoods: Floats, grid: Grid) -> Floats:
    """In place, and with 1 at each row's peak."""
    log_likelihoods += grid.log_weights
    log_likelihoods -= log_likelihoods.max(axis=1, keepdims=True)
    return np.exp(np.maximum(log_likelihoods, -100, out=log_likelihoods), out=log_likelihoods)


def _moments(log_likelihoods: Floats, grid: Grid) -> Abilities:
    weights = _posteriors(log_likelihoods, grid)
    mass, first, second = (np.einsum("nq,q->n", weights, grid.points**power) for power in range(3))
    return _summarised(first / mass, second / mass, (weights[:, 0] + weights[:, -1]) / mass)


def _summarised(mean: Floats, square: Floats, on_ends: Floats) -> Abilities:
    return Abilities(mean, np.sqrt(np.maximum(square - mean**2, 0)), np.sign(mean).astype(int) * (on_ends > 1e-8))


def _information_at_points(tier: Tier, information: Floats) -> Floats:
    """In a tail it falls faster than a polynomial can follow, and its log does not."""
    return np.exp(tier.to_points(np.log(information + _TINY))) if tier.interpolates else information


def _bias_at_points(tier: Tier, bias: Floats, information: Floats, at_points: Floats) -> Floats:
    """It falls with the information, so their ratio is smooth."""
    return at_points * tier.to_points(bias / (information + _TINY)) if tier.interpolates else bias


def _integral(rises: Floats, spacing: float) -> Floats:
    """Along each row: the trapezoid rule, with Euler and Maclaurin's correction."""
    integral: Floats = spacing * (np.cumsum(rises, axis=1) - rises / 2 - np.gradient(rises, axis=1) / 12)
    return integral


def _highest_peak(objective: Floats, inside: slice) -> tuple[Integers, Floats]:
    """For each row, the grid point nearest its maximum, and the maximum's distance from there in steps."""
    rising = np.diff(objective[:, inside], axis=1) > 0
    edge = np.ones((len(objective), 1), bool)
    person, point = np.nonzero(np.hstack([edge, rising]) & np.hstack([~rising, edge]))
    point += inside.start
    centre = objective[person, point]
    coefficients = (_around(objective, person, point) - centre[:, None]) @ _TO_POLYNOMIAL
    slopes = coefficients[:, 1:] * np.arange(1, 2 * _SIDE + 1)
    bends = slopes[:, 1:] * np.arange(1, 2 * _SIDE)
    offset, lowest, highest = np.zeros(len(point)), -1.0 * (point > inside.start), 1.0 * (point < inside.stop - 1)
    for _ in range(4):
        offset = np.clip(
            offset + _polynomial(slopes, offset) / (np.abs(_polynomial(bends, offset)) + _TINY), lowest, highest
        )
    heights = centre + _polynomial(coefficients, offset)
    order = np.lexsort((-heights, person))
    best = order[np.flatnonzero(np.diff(person[order], prepend=-1))]
    # A curve that levels off toward a limit has its maximum there, though rounding may put bumps on the way.
    first, last, height = objective[:, inside.start], objective[:, inside.stop - 1], heights[best]
    level = np.maximum(first, last) >= height - _ROUNDING * (1 + np.abs(height))
    point, offset = point[best], offset[best]
    point[level], offset[level] = np.where(last[level] > first[level], inside.stop - 1, inside.start), 0
    return point, offset


def _around(table: Floats, rows: Integers, points: Integers) -> Floats:
    return np.asarray(table[rows[:, None], points[:, None] + np.arange(-_SIDE, _SIDE + 1)])


def _polynomial(coefficients: Floats, at: Floats) -> Floats:
    return np.asarray(np.polynomial.polynomial.polyval(at, coefficients.T, tensor=False), float)
