"""People's posteriors on the grid, and the sums over them that the E-step and EAP scores need.

A person's log-posterior is the sum of their rows of a table. On a fine grid it is negligible outside a few tiles, their
*window*. That is found first, from every eighth column, and only the window is then visited.
"""

import math

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.compiled import dot, exp, helper, kernel, sum_table_rows
from ogive.latent.kernels.lanes import LANES, aligned_zeros, load, repeat, store, total
from ogive.latent.kernels.lists import Lists

_NEGLIGIBLE = 18.0  # below a log-posterior's peak: a density 1.5e-8 times the highest
_FEWEST_TILES = 3  # on a smaller grid, to find windows costs more than it saves


class Posteriors:
    def __init__(self, table: Floats) -> None:
        """`table` is rows x nodes. A person's rows add up to their log-likelihood plus their log prior weight."""
        self.table, self._tiles = table, table.shape[1] // LANES
        self._tile_ends = aligned_zeros(len(table), (self._tiles // LANES + 1) * LANES)
        self._tile_ends[:, : self._tiles], self._tile_ends[:, self._tiles :] = table[:, ::LANES], table[:, -1:]

    def windows(self, people: Lists) -> Integers:
        """People x 2: the first column of each one's window, and the column after its last."""
        windows = np.zeros((len(people), 2), np.int32)
        windows[:, 1] = self.table.shape[1]
        if self._tiles >= _FEWEST_TILES:
            _find_windows(people.starts, people.entries, self._tile_ends, self._tiles, self.scratch(), windows)
        return windows

    def expected_counts(self, people: Lists, weights: Floats) -> tuple[float, Floats]:
        """These people's log-likelihood; and for each row of the table, the weighted sum of its people's posteriors."""
        counts = aligned_zeros(*self.table.shape)
        arguments = people.starts, people.entries, self.table, self.windows(people), self.scratch()
        return _add_posteriors(*arguments, weights, counts), counts

    def means(self, people: Lists, functions: Floats) -> Floats:
        """People x functions: the posterior mean of each. `functions` has each one's values at the nodes."""
        means = np.empty((len(people), len(functions)))
        _means(people.starts, people.entries, self.table, self.windows(people), self.scratch(), functions, means)
        return means

    def scratch(self) -> Floats:
        """Room for one person's posterior."""
        return np.asarray(aligned_zeros(1, self.table.shape[1])[0])


@helper
def fill_posterior(
    entries: Integers, first: int, last: int, table: Floats, low: int, high: int, posterior: Floats
) -> tuple[float, float]:
    """Fill `posterior[low:high]` with one person's posterior times `mass`. Their likelihood is mass x exp(peak)."""
    peak, masses = sum_table_rows(entries, first, last, table, low, high, posterior), repeat(0.0)
    for column in range(low, high, LANES):
        tile = exp(load(posterior, column) + repeat(-peak))
        store(posterior, column, tile)
        masses = masses + tile
    return total(masses), peak


@kernel
def _find_windows(
    starts: Integers, entries: Integers, ends: Floats, tiles: int, scratch: Floats, windows: Integers
) -> None:
    """A tile is left out where the log-posterior is negligible at both of its ends."""
    for person in range(len(starts) - 1):
        peak = sum_table_rows(entries, starts[person], starts[person + 1], ends, 0, ends.shape[1], scratch)
        low, high = tiles, 0
        for end in range(tiles + 1):
            inside = scratch[np.uint64(end)] > peak - _NEGLIGIBLE
            low = min(low, end - 1 if inside else tiles)
            high = end + 1 if inside else high
        windows[person, 0], windows[person, 1] = max(low, 0) * LANES, min(high, tiles) * LANES


@kernel
def _add_posteriors(
    starts: Integers,
    entries: Integers,
    table: Floats,
    windows: Integers,
    scratch: Floats,
    weights: Floats,
    counts: Floats,
) -> float:
    loglik, masses = 0.0, 1.0
    for person, weight in enumerate(weights):
        first, last, low, high = starts[person], starts[person + 1], windows[person, 0], windows[person, 1]
        mass, peak = fill_posterior(entries, first, last, table, low, high, scratch)
        loglik += weight * peak
        masses *= mass
        if masses > 1e200 or person + 1 == len(weights) or weights[person + 1] != weight:  # logs are slow
            loglik, masses = loglik + weight * math.log(masses), 1.0
        for column in range(low, high, LANES):
            posterior = load(scratch, column) * repeat(weight / mass)
            for entry in range(first, last):
                at = entries[np.uint64(entry)] * counts.shape[1] + column
                store(counts, at, load(counts, at) + posterior)
    return loglik


@kernel
def _means(
    starts: Integers,
    entries: Integers,
    table: Floats,
    windows: Integers,
    scratch: Floats,
    functions: Floats,
    means: Floats,
) -> None:
    for person in range(len(means)):
        low, high = windows[person, 0], windows[person, 1]
        mass, _ = fill_posterior(entries, starts[person], starts[person + 1], table, low, high, scratch)
        for row in range(len(functions)):
            means[person, row] = dot(scratch, 0, functions, row * functions.shape[1], low, high) / mass
