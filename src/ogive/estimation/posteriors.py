"""Two ways from a person's table rows to their posterior: in a window of the grid, or from the nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.estimation import kernels
from ogive.estimation.grid import Grid
from ogive.estimation.lanes import LANES, aligned_zeros
from ogive.estimation.packing import Lists, Packed

_DEPTH = 18.0
# Each look's depth, and the fewest tiles for which it saves more than it costs. On a safely spaced grid, a
# log-posterior can rise 12 between the ends of a tile, and 740 between those of eight.
_LOOKS = (_DEPTH, 3), (800.0, 5)
_FITS_IN_CACHE = 500_000  # bytes


@dataclass(frozen=True)
class Windowed:
    """On a fine grid, a person's posterior covers only a few tiles. A look at the tiles' ends finds which."""

    grid: Grid
    table: Floats
    """Each row's log-likelihood at the points. Row 0 is the population."""
    looks: list[tuple[Floats, int, float]]
    """The table at the ends of its tiles, their number, and the depth; then the same of those ends, if many."""

    @classmethod
    def of(cls, packed: Packed, log_probabilities: Floats, grid: Grid) -> Self:
        """`log_probabilities` is at the points."""
        table = finer = packed.table(log_probabilities)
        table[0], looks = grid.log_weights, []
        for depth, fewest in _LOOKS:
            if (tiles := finer.shape[1] // LANES) >= fewest:
                ends = aligned_zeros(len(table), (tiles // LANES + 1) * LANES)
                ends[:, :tiles], ends[:, tiles:] = finer[:, ::LANES], finer[:, -1:]
                looks.append((ends, tiles, depth))
                finer = ends
        return cls(grid, table, looks)

    def windows(self, people: Lists) -> Integers:
        """People x 2: the first column of each one's posterior, and the one after its last."""
        windows = np.zeros((len(people), 2), np.int32)
        windows[:, 1] = (self.looks[-1][0] if self.looks else self.table).shape[1]
        for look in reversed(self.looks):
            kernels.narrow_windows(people.starts, people.entries, *look, self._scratch(), windows)
        return windows

    def expect(self, people: Lists, sizes: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, the posteriors added up for each row of the table, and their sums at the grid's ends."""
        counts = aligned_zeros(*self.table.shape)
        return kernels.expect(*self._visit(people), sizes, counts, self._scratch()), counts, counts[0, [0, -1]]

    def at_nodes(self, counts: Floats) -> Floats:
        return self.grid.to_nodes(counts)

    def means(self, people: Lists, curves: Floats) -> Floats:
        """People x curves: the posterior mean of each. They are given at the points."""
        found = np.empty((len(people), len(curves)))
        kernels.posterior_means(*self._visit(people), curves, self._scratch(), found)
        return found

    def _visit(self, people: Lists) -> tuple[Integers, Integers, Floats, Integers, Integers]:
        """In the order of their windows, people find each other's columns in the cache."""
        windows, order = self.windows(people), np.arange(len(people))
        if self.table.nbytes > _FITS_IN_CACHE:  # keys this short sort in linear time
            order = np.argsort((windows[:, 0] // LANES).astype(np.int16), kind="stable")
        return people.starts, people.entries, self.table, windows, order

    def _scratch(self) -> Floats:
        return np.asarray(aligned_zeros(1, self.grid.size)[0])


@dataclass(frozen=True)
class Interpolated:
    """The same work from a far smaller table. Each person costs more, as their log-likelihood is interpolated."""

    grid: Grid
    table: Floats
    """Each row's log-likelihood at the nodes."""

    def expect(self, people: Lists, sizes: Floats) -> tuple[float, Floats, Floats]:
        loglik, counts, edges = 0.0, aligned_zeros(*self.table.shape), np.zeros(2)
        for span, weights, peaks in self._posteriors(people):
            loglik += float(sizes[span] @ (peaks + np.log(masses := weights.sum(axis=1))))
            weights *= (sizes[span] / masses)[:, None]
            edges += weights[:, [0, -1]].sum(axis=0)
            at_nodes = self.grid.to_nodes(weights)
            counts[0] += at_nodes.sum(axis=0)
            people.part(span.start, span.stop).add(at_nodes, counts)
        return loglik, counts, edges

    def at_nodes(self, counts: Floats) -> Floats:
        return counts

    def means(self, people: Lists, curves: Floats) -> Floats:
        found = np.empty((len(people), len(curves)))
        for span, weights, _ in self._posteriors(people):
            found[span] = np.einsum("nq,mq->nm", weights, curves) / weights.sum(axis=1, keepdims=True)
        return found

    def _posteriors(self, people: Lists) -> Iterator[tuple[slice, Floats, Floats]]:
        """A few people at a time: their posteriors at the points, with 1 at each peak; and the logs of those peaks."""
        for start in range(0, len(people), kernels.ABREAST):
            span = slice(start, start + kernels.ABREAST)
            logs = self.grid.to_points(people.part(span.start, span.stop).sum(self.table))
            logs += self.grid.log_weights
            peaks = logs.max(axis=1)
            logs -= peaks[:, None]
            # On a long test most of a posterior is as good as zero, and zeros cost nothing.
            yield span, np.exp(logs, out=np.zeros(logs.shape), where=logs > -2 * _DEPTH), peaks


def cheaper_way(packed: Packed, log_probabilities: Floats, grid: Grid) -> Windowed | Interpolated:
    """A table at every point takes enough people to be worth it. `log_probabilities` is at the nodes."""
    if grid.node_count and 2 * len(packed.rows_of_person.entries) < len(packed.cells_of_row) * grid.size:
        return Interpolated(grid, packed.table(log_probabilities))
    return Windowed.of(packed, grid.to_points(log_probabilities), grid)
