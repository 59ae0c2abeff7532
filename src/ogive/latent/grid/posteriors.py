"""Two ways from people's answers to their posteriors: one table at the points, or one for each section at its nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.grid import strip_kernels
from ogive.latent.grid.banded import Banded, Strips
from ogive.latent.grid.packing import Packed, Section
from ogive.latent.grid.quadrature import Grid
from ogive.latent.grid.tiers import Tables
from ogive.latent.kernels import kernels
from ogive.latent.kernels.lanes import LANES, aligned_zeros
from ogive.latent.kernels.lists import Lists

_DEPTH = 18.0
_RISE = 0.18  # on a safely spaced grid, a log-posterior can rise this times n squared between two points n apart
# Each look's depth, and the fewest tiles for which it saves more than it costs.
_LOOKS = (_DEPTH, 3), (800.0, 5)
_COLUMNS = 2 * LANES
_FITS_IN_CACHE = 500_000  # bytes


@dataclass(frozen=True)
class Windowed:
    """On a fine grid, a person's posterior covers only a few tiles. A look at the tiles' ends finds which."""

    section: Section
    sizes: Floats
    grid: Grid
    table: Floats
    """Each row's log-likelihood at the points. Row 0 is the population."""
    looks: list[tuple[Floats, int, float]]
    """The table at the ends of its tiles, their number, and the depth; then the same of those ends, if many."""

    @classmethod
    def of(cls, packed: Packed, log_probabilities: Floats, grid: Grid) -> Self:
        """`log_probabilities` is at the points."""
        section = packed.whole()
        table = finer = section.table(log_probabilities)
        table[0], looks = grid.log_weights, []
        for depth, fewest in _LOOKS:
            if (tiles := finer.shape[1] // LANES) >= fewest:
                ends = aligned_zeros(len(table), (tiles // LANES + 1) * LANES)
                ends[:, :tiles], ends[:, tiles:] = finer[:, ::LANES], finer[:, -1:]
                looks.append((ends, tiles, depth))
                finer = ends
        return cls(section, packed.sizes, grid, table, looks)

    def windows(self, people: Lists) -> Integers:
        """People x 2: the first column of each one's posterior, and the one after its last."""
        windows = np.zeros((len(people), 2), np.int32)
        windows[:, 1] = (self.looks[-1][0] if self.looks else self.table).shape[1]
        for look in reversed(self.looks):
            kernels.narrow_windows(people.starts, people.entries, *look, self._scratch(), windows)
        return windows

    def chunks(self, *, counting: bool) -> int:
        """Each needs enough people to share the table's columns and, if `counting`, to be worth a table of counts."""
        entries, size = len(self.section.rows_of_person.entries), self.table.size
        if entries <= 200_000:
            return 1
        return _even(min(entries // max(100_000, 4 * size), 64) if counting else entries // max(500_000, size))

    def expect(self, start: int, stop: int) -> tuple[float, list[Floats]]:
        """These people's log-likelihood, and arrays that add up over people, for `counts`."""
        counts = aligned_zeros(*self.table.shape)
        return kernels.expect(*self._visit(start, stop), self.sizes[start:stop], counts, self._scratch()), [counts]

    def counts(self, sums: list[Floats]) -> tuple[list[Floats], Floats]:
        """For each tier, its items x categories x nodes; and all the posteriors added up, at the points."""
        counts = self.section.by_cell(sums[0])
        at_nodes = [tier.to_nodes(counts if tier.members is None else counts[tier.members]) for tier in self.grid.tiers]
        return at_nodes, sums[0][0].copy()

    def means(self, curves: Floats, start: int, stop: int) -> Floats:
        """People x curves: the posterior mean of each. They are given at the points."""
        found = np.empty((stop - start, len(curves)))
        kernels.posterior_means(*self._visit(start, stop), curves, self._scratch(), found)
        return found

    def _visit(self, start: int, stop: int) -> tuple[Integers, Integers, Floats, Integers, Integers]:
        people = self.section.rows_of_person.part(start, stop)
        windows = self.windows(people)
        order = _by_window(windows[:, 0]) if self.table.nbytes > _FITS_IN_CACHE else np.arange(len(people))
        return people.starts, people.entries, self.table, windows, order

    def _scratch(self) -> Floats:
        return np.asarray(aligned_zeros(1, self.grid.size)[0])


@dataclass(frozen=True)
class Sectioned:
    """The same work from tables that do not grow with the test. Each person's sums are interpolated instead."""

    packed: Packed
    grid: Grid
    tables: Tables
    columns: Integers
    """A few of the points. A look at these finds each person's window."""
    look: Tables | None
    """The tables at those columns; None on a grid too small to gain by it."""

    @classmethod
    def of(cls, packed: Packed, log_probabilities: Sequence[Floats], grid: Grid) -> Self:
        columns = np.minimum(np.arange(_COLUMNS) * max(LANES, -(-grid.size // (_COLUMNS - 1))), grid.size - 1)
        look = None
        if grid.size > 2 * _COLUMNS:
            few = [tier.onto(columns).times(own) for tier, own in zip(grid.tiers, log_probabilities, strict=True)]
            look = Tables.of(packed, grid.tiers, few)
        return cls(packed, grid, Tables.of(packed, grid.tiers, log_probabilities), columns, look)

    def chunks(self, *, counting: bool) -> int:
        """Each needs enough people to be worth a pass over every table, and more if it fills tables of counts."""
        people = len(self.packed.answered)
        return 1 if people < 600 else _even(people // (5_000 if counting else 2_000))

    def expect(self, start: int, stop: int) -> tuple[float, list[Floats]]:
        order, posteriors, loglik, population = self._posteriors(start, stop, self.packed.sizes)
        counts = []
        for tier in self.grid.tiers:
            parts, at_nodes = [], posteriors
            if tier.interpolates:
                tier.backward.add(posteriors, at_nodes := tier.forward.sources(posteriors))
            for section, _ in tier.sections(self.packed):
                people, by_row = section.rows_of_person, aligned_zeros(len(section.cells_of_row), len(tier.nodes))
                strip_kernels.add_strips(people.starts, people.entries, order, by_row, *at_nodes)
                parts.append(section.by_cell(by_row))
            counts.append(np.concatenate(parts))
        return loglik, [*counts, population]

    def counts(self, sums: list[Floats]) -> tuple[list[Floats], Floats]:
        return sums[:-1], sums[-1]

    def means(self, curves: Floats, start: int, stop: int) -> Floats:
        order, posteriors, _, _ = self._posteriors(start, stop, None)
        found = np.empty((stop - start, len(curves)))
        matrix = Banded.of(np.arange(self.grid.size), np.arange(len(curves))[:, None], curves)
        found[order - start] = matrix.times(posteriors)[:, : len(curves)]
        return found

    def _posteriors(self, start: int, stop: int, sizes: Floats | None) -> tuple[Integers, Strips, float, Floats]:
        """These people in the order of their windows; their posteriors times `sizes`; the log-likelihood; their sum."""
        windows = self._windows(start, stop)
        order = _by_window(windows[0])
        strips, order = Strips.zeros(*windows.take(order, axis=1)), order + start
        for tier, parts in zip(self.grid.tiers, self.tables.parts, strict=True):
            at_nodes = tier.forward.sources(strips) if tier.interpolates else strips
            for people, table in parts:
                strip_kernels.sum_in_strips(people.starts, people.entries, order, table, *at_nodes)
            if tier.interpolates:
                tier.forward.add(at_nodes, strips)
        own, population = np.ones(len(order)) if sizes is None else sizes[order], np.zeros(self.grid.size)
        loglik = strip_kernels.to_posteriors(*strips, self.grid.log_weights, own, _DEPTH, population)
        return order, strips, loglik, population

    def _windows(self, start: int, stop: int) -> Integers:
        """2 x people: the first column of each one's posterior, and the one after its last."""
        windows = np.repeat([[0], [self.grid.size]], stop - start, axis=1)
        if self.look is not None:
            heights = np.tile(self.grid.log_weights[self.columns], (stop - start, 1))
            for people, table in chain(*self.look.parts):
                people.part(start, stop).sum(table, heights)
            strip_kernels.find_windows(
                heights, self.columns, _DEPTH + _RISE * np.diff(self.columns).max() ** 2, windows
            )
        return windows


def _by_window(firsts: Integers) -> Integers:
    """In this order, people find each other's columns in the cache. Keys this short sort in linear time."""
    return np.argsort((firsts // LANES).astype(np.int16), kind="stable")


def _even(chunks: int) -> int:
    return max(2, chunks // 2 * 2)


def way_for(packed: Packed, log_probabilities: Sequence[Floats], grid: Grid) -> Windowed | Sectioned:
    """`log_probabilities` is at the nodes of each tier."""
    if len(packed.sections) > 1:
        return Sectioned.of(packed, log_probabilities, grid)
    if not grid.node_counts:
        return Windowed.of(packed, log_probabilities[0], grid)
    at_points = np.empty((len(grid.node_counts), packed.categories, grid.size))
    for tier, own in zip(grid.tiers, log_probabilities, strict=True):
        at_points[tier.members] = tier.to_points(own)
    return Windowed.of(packed, at_points, grid)
