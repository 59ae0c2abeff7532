"""Each person's ability from known items, on a scale where the population is standard normal.

Other people's answers decide only how fine the grid is, which moves nobody's estimate by more than about 1e-5.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent import kernels
from ogive.latent.grid import e_step, peaks
from ogive.latent.grid.packing import Packed
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.latent.threads import in_chunks
from ogive.models.item_set import ItemSet
from ogive.models.population import NormalPopulation, Population
from ogive.progress import announce

_Result = TypeVar("_Result")

_REACHES = (8.0, 16.0, 32.0, 64.0)  # SDs: whoever is at the end of one is estimated again within the next
_STANDARD_NORMAL = NormalPopulation.standard()
_FINER, _STEEPER = 0.7, 1.8  # margins on `safe_spacing`, as the errors of similar items have the same sign and add up
_TINY = 1e-300


class Abilities(NamedTuple):
    """For each person."""

    estimate: Floats
    error: Floats
    edge: Integers
    """-1 or 1 where the estimate is at that end of the range that was searched, and otherwise 0."""


@dataclass(frozen=True)
class Scorer:
    """`gains` below is items x categories: each category's points above the item's lowest, in whole units."""

    packed: Packed
    items: ItemSet
    values: Floats
    threads: int

    def posterior_means(self, population: Population = _STANDARD_NORMAL) -> Abilities:
        """EAP scores, with the posterior SD. The prior is that of each person's group, as they were packed."""
        spacing, steepness = self._safe_spacing(population.precision)

        def within(reach: float) -> Abilities:
            grid = Grid.spaced(reach, _FINER * spacing).with_knots_for(_STEEPER * steepness)
            posteriors = e_step.posteriors(self.packed, grid, self.items, self.values, population)
            functions = np.stack([grid.nodes, grid.nodes**2, np.abs(grid.nodes) == grid.reach])
            chunks = self._in_chunks(
                lambda start, stop: posteriors.means(self.packed.rows_of_person.part(start, stop), functions),
                e_step.chunk_count(self.packed, posteriors.table),
            )
            return _from_moments(*np.concatenate(chunks).T)

        return self._widening(within)

    def posterior_means_given_totals(self, gains: Integers, totals: Integers, forms: Integers) -> Abilities:
        """EAP scores from each person's total alone. People with the same number in `forms` answered the same items."""
        order = np.argsort(forms, kind="stable")
        takers = np.split(order, np.flatnonzero(np.diff(forms[order])) + 1)

        def within(reach: float) -> Abilities:
            grid = self._grid(reach)
            probabilities, moments = self._probabilities(grid), np.zeros((3, len(forms)))
            for done, people in enumerate(takers, 1):
                seen, which = np.unique(totals[people], return_inverse=True)
                answered = self.packed.answered_by(int(people[0]))
                chances = kernels.total_probabilities(answered, gains, probabilities)[seen]
                weights = _unnormalised_posteriors(np.log(chances), grid)
                weights[chances.max(axis=1) < 1e-250] = np.nan  # an impossible total, or one lost to underflow
                sums = [np.einsum("nq,q->n", weights, grid.nodes**power) for power in (1, 2)]
                moments[:, people] = (np.array([*sums, weights[:, 0] + weights[:, -1]]) / weights.sum(axis=1))[:, which]
                announce("Scoring", done / len(takers))
            return _from_moments(*moments)

        return self._widening(within)

    def total_shares(self, gains: Integers) -> Floats:
        """The share of the population that gets each total on all the items."""
        grid, items = self._grid(_REACHES[0]), np.arange(len(gains), dtype=np.int32)
        return kernels.total_probabilities(items, gains, self._probabilities(grid)) @ np.exp(grid.log_weights)

    def posterior_draws(self, chances: Floats) -> Floats:
        """The quantiles of each person's posterior at `chances`, which is people x draws."""
        means, errors, _ = self.posterior_means()
        # Each node stands for an even stretch around it, so the grid is finer than an integral needs.
        grid = self._grid(max(_REACHES[0], float(np.max(np.abs(means) + 6 * errors))), fineness=0.15)
        grid = grid.with_knots_for(_STEEPER * self._needs[1])
        table = self.packed.table(grid.log_probabilities(self.items, self.values))

        def draw(start: int, stop: int) -> Floats:
            weights = _unnormalised_posteriors(self.packed.rows_of_person.part(start, stop).sum(table), grid)
            below = np.cumsum(weights, axis=1)
            targets = chances[start:stop] * below[:, -1:]
            nodes = (below[:, None, :] < targets[:, :, None]).sum(axis=2)
            excess = (np.take_along_axis(below, nodes, 1) - targets) / np.take_along_axis(weights, nodes, 1)
            return np.asarray(grid.nodes[nodes] + grid.spacing * (0.5 - excess), float)

        return np.concatenate(self._in_chunks(draw, 1 + chances.size * grid.size // 500_000))

    def likelihood_modes(self, low: float, high: float) -> Abilities:
        """Maximum likelihood scores between two limits, with 1 / √information as the error."""
        return self._modes(low, high, prior_precision=0.0, warm=False)

    def posterior_modes(self) -> Abilities:
        """MAP scores."""
        return self._widening(lambda reach: self._modes(-reach, reach, prior_precision=1.0, warm=False))

    def weighted_modes(self) -> Abilities:
        """Warm's weighted likelihood scores (WLE), at which d log L / dθ + correction / (2 x information) = 0."""
        return self._widening(lambda reach: self._modes(-reach, reach, prior_precision=0.0, warm=True))

    def _modes(self, low: float, high: float, *, prior_precision: float, warm: bool) -> Abilities:
        """The highest of all local maxima between the limits, from three nodes for each logit of the steepest item."""
        intervals = int(np.ceil((high - low) * 3 * max(self._needs[1], 2)))
        spacing, inside = (high - low) / intervals, slice(peaks.MARGIN + 1, peaks.MARGIN + 2 + intervals)
        nodes = low + spacing * (np.arange(kernels.table_width(inside.stop + peaks.MARGIN + 1)) - inside.start)
        table = self.packed.table(self.items.log_probabilities(self.values, nodes))
        informations = self.packed.table(self.items.information(self.values, nodes))
        corrections = self.packed.table(self.items.warm_correction(self.values, nodes)) if warm else None

        def estimate(start: int, stop: int) -> Abilities:
            people = self.packed.rows_of_person.part(start, stop)
            objective, information = people.sum(table), people.sum(informations)
            if prior_precision:
                objective -= prior_precision * nodes**2 / 2
            if corrections is not None:
                objective += _integral(people.sum(corrections) / (2 * information + _TINY), spacing)
            node, offset = peaks.highest_peaks(objective, inside)
            near = peaks.around(information, np.arange(len(node)), node)
            at_peak = np.exp(peaks.interpolated(np.log(near + _TINY), offset))  # in a tail, only its log is smooth
            edge = (offset == 0) * ((node == inside.stop - 1).astype(int) - (node == inside.start))
            return Abilities(nodes[node] + spacing * offset, (at_peak + prior_precision) ** -0.5, edge)

        chunks = self._in_chunks(estimate, 1 + len(self.packed.answered) * len(nodes) // 100_000)
        return Abilities(*map(np.concatenate, zip(*chunks, strict=True)))

    def _in_chunks(self, score: Callable[[int, int], _Result], chunks: int) -> list[_Result]:
        parts = []
        for part in in_chunks(score, len(self.packed.answered), chunks, self.threads):
            parts.append(part)
            announce("Scoring", len(parts) / chunks)
        return parts

    def _probabilities(self, grid: Grid) -> Floats:
        return np.exp(np.maximum(self.items.log_probabilities(self.values, grid.nodes), -600))

    def _grid(self, reach: float, fineness: float = _FINER) -> Grid:
        return Grid.spaced(reach, fineness * self._needs[0])

    @cached_property
    def _needs(self) -> tuple[float, float]:
        return self._safe_spacing(1.0)

    def _safe_spacing(self, prior_precision: float) -> tuple[float, float]:
        return safe_spacing(self.items, self.values, max(1, self.packed.most_answered), prior_precision)

    def _widening(self, within: Callable[[float], Abilities]) -> Abilities:
        result = within(_REACHES[0])
        for reach in _REACHES[1:]:
            again = (result.edge != 0) & (self.packed.answered > 0)
            if not again.any():
                break
            for whole, wider in zip(result, within(reach), strict=True):
                whole[again] = wider[again]
        return result


def _unnormalised_posteriors(log_likelihoods: Floats, grid: Grid) -> Floats:
    """People x nodes, with 1 at each row's peak. It overwrites the log-likelihoods."""
    log_likelihoods += grid.log_weights
    log_likelihoods -= log_likelihoods.max(axis=1, keepdims=True)
    return np.exp(np.maximum(log_likelihoods, -100, out=log_likelihoods), out=log_likelihoods)


def _from_moments(mean: Floats, square: Floats, share_at_ends: Floats) -> Abilities:
    edge = np.where(mean > 0, 1, -1) * (share_at_ends > 1e-8)
    return Abilities(mean, np.sqrt(np.maximum(square - mean**2, 0)), edge)


def _integral(derivatives: Floats, spacing: float) -> Floats:
    """The running integral along each row: the trapezoid rule, with Euler and Maclaurin's correction."""
    corrected = np.cumsum(derivatives, axis=1) - derivatives / 2 - np.gradient(derivatives, axis=1) / 12
    return np.asarray(spacing * corrected)
