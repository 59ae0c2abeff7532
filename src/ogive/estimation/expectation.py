"""Passes over people: from parameters to expected counts, or to each person's posterior moments."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.estimation import kernels
from ogive.estimation.grid import Grid
from ogive.estimation.lanes import LANES, aligned_zeros
from ogive.estimation.packing import Lists, Packed
from ogive.estimation.threads import in_chunks
from ogive.models.item_set import IMPOSSIBLE
from ogive.progress import announce


@dataclass(frozen=True)
class Expectation:
    loglik: float
    counts: Floats
    """Items x categories x nodes."""
    population: Floats
    """Everyone's posteriors, added up, at the nodes."""
    on_edge: float
    """The more that either end of the grid has of them."""

    def __add__(self, other: "Expectation") -> "Expectation":
        return Expectation(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))


def expect(packed: Packed, log_probabilities: Floats, grid: Grid, threads: int) -> Expectation:
    """`log_probabilities` is at the grid's nodes."""
    people, sizes = packed.rows_of_person, packed.sizes
    table, ends = _cheaper_tables(packed, log_probabilities, grid)

    def work(start: int, stop: int) -> tuple[float, Floats, Floats]:
        counts, own = aligned_zeros(*table.shape), people.part(start, stop)
        if ends is None:
            return _expect_between_nodes(own, sizes[start:stop], table, grid, counts)
        loglik = kernels.expect(
            own.starts,
            own.entries,
            sizes[start:stop],
            table,
            *_windows(own, ends, grid),
            counts,
            aligned_zeros(1, grid.size)[0],
        )
        return loglik, counts, counts[0, [0, -1]]

    # Each chunk has its own table of counts, so it needs enough people to be worth one.
    chunks = min(len(people.entries) // max(100_000, 4 * table.size), 64) // 2 * 2
    if len(people.entries) > 200_000:
        chunks = max(chunks, 2)
    parts = in_chunks(work, len(people), chunks, threads)
    loglik, counts, edges = next(parts)
    for more_loglik, more_counts, more_edges in parts:
        loglik, edges = loglik + more_loglik, edges + more_edges
        counts += more_counts
    by_cell, population = packed.by_cell(counts), counts[0].copy()
    if ends is not None:
        by_cell, population = grid.to_nodes(by_cell), grid.to_nodes(population)
    return Expectation(loglik, by_cell, population, float(edges.max()))


def _expect_between_nodes(
    people: Lists, sizes: Floats, table: Floats, grid: Grid, counts: Floats
) -> tuple[float, Floats, Floats]:
    loglik, edges = 0.0, np.zeros(2)
    for span, weights, peaks in _posteriors_between_nodes(people, table, grid):
        loglik += float(sizes[span] @ (peaks + np.log(masses := weights.sum(axis=1))))
        weights *= (sizes[span] / masses)[:, None]
        edges += weights[:, [0, -1]].sum(axis=0)
        at_nodes = grid.to_nodes(weights)
        counts[0] += at_nodes.sum(axis=0)
        people.part(span.start, span.stop).add(at_nodes, counts)
    return loglik, counts, edges


def _posteriors_between_nodes(people: Lists, table: Floats, grid: Grid) -> Iterator[tuple[slice, Floats, Floats]]:
    """A few people at a time: their posteriors at the points, with 1 at each peak; and the logs of those peaks."""
    for start in range(0, len(people), kernels.ABREAST):
        span = slice(start, start + kernels.ABREAST)
        logs = grid.to_points(people.part(span.start, span.stop).sum(table))
        logs += grid.log_weights
        peaks = logs.max(axis=1)
        logs -= peaks[:, None]
        # On a long test most of a posterior is as good as zero, and zeros cost nothing.
        yield span, np.exp(logs, out=np.zeros_like(logs), where=logs > -2 * kernels.WINDOW_DEPTH), peaks


def posterior_moments(packed: Packed, log_probabilities: Floats, grid: Grid, threads: int) -> Floats:
    """People x 3: the posterior means of ability and of its square, and the posterior's share on the grid's ends.

    `log_probabilities` is at the grid's nodes.
    """
    table, ends = _cheaper_tables(packed, log_probabilities, grid)
    people = packed.rows_of_person
    powers = np.stack([grid.points, grid.points**2, np.abs(grid.points) == grid.reach])
    found = np.empty((len(people), 3))

    def work(start: int, stop: int) -> None:
        own, moments = people.part(start, stop), found[start:stop]
        if ends is None:
            for span, weights, _ in _posteriors_between_nodes(own, table, grid):
                moments[span] = np.einsum("nq,mq->nm", weights, powers) / weights.sum(axis=1, keepdims=True)
        else:
            weights = aligned_zeros(1, grid.size)[0]
            kernels.posterior_moments(
                own.starts, own.entries, table, *_windows(own, ends, grid), powers, weights, moments
            )

    chunks = 1 + len(people.entries) // 500_000
    for done, _ in enumerate(in_chunks(work, len(people), chunks, threads), 1):
        announce("Scoring", done / chunks)
    return found


def _windows(people: Lists, ends: Floats, grid: Grid) -> tuple[Integers, Integers]:
    """Each person's columns; and an order in which neighbours share theirs, so that few need be in the cache."""
    windows, scratch = np.empty((len(people), 2), np.int32), aligned_zeros(1, ends.shape[1])[0]
    kernels.find_windows(people.starts, people.entries, grid.size // LANES, ends, scratch, windows)
    return windows, np.argsort(
        (windows[:, 0] // LANES).astype(np.int16), kind="stable"
    )  # short keys sort in linear time


def _cheaper_tables(packed: Packed, log_probabilities: Floats, grid: Grid) -> tuple[Floats, Floats | None]:
    """`tables`; or, for people too few to be worth those, just one at the nodes. Each person is then interpolated."""
    if grid.node_count and 2 * len(packed.rows_of_person.entries) < len(packed.cells_of_row) * grid.size:
        return packed.table(log_probabilities), None
    return tables(packed, grid.to_points(log_probabilities), grid)


def tables(packed: Packed, log_probabilities: Floats, grid: Grid) -> tuple[Floats, Floats]:
    """What the kernels look a person up in: each row's log-likelihood on the grid, and at the ends of its tiles."""
    table = packed.table(log_probabilities)
    table[0] = grid.log_weights
    tiles = grid.size // LANES
    ends = aligned_zeros(len(table), (tiles // LANES + 1) * LANES)
    ends[:, :tiles], ends[:, tiles], ends[0, tiles + 1 :] = table[:, ::LANES], table[:, -1], IMPOSSIBLE
    return table, ends
