"""Passes over people: from parameters to expected counts, or to each person's posterior moments."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np

from ogive.arrays import Floats
from ogive.estimation.grid import Grid
from ogive.estimation.packing import Lists, Packed
from ogive.estimation.posteriors import cheaper_way
from ogive.estimation.threads import in_chunks
from ogive.progress import announce

_Result = TypeVar("_Result")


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
    people, sizes, way = packed.rows_of_person, packed.sizes, cheaper_way(packed, log_probabilities, grid)

    def work(start: int, stop: int) -> tuple[float, Floats, Floats]:
        return way.expect(people.part(start, stop), sizes[start:stop])

    # Each chunk has its own table of counts, so it needs enough people to be worth one.
    chunks = min(_chunks(people, max(100_000, 4 * way.table.size)), 64)
    parts = in_chunks(work, len(people), chunks, threads)
    loglik, counts, edges = next(parts)
    for more_loglik, more_counts, more_edges in parts:
        loglik, edges = loglik + more_loglik, edges + more_edges
        counts += more_counts
    return Expectation(loglik, way.at_nodes(packed.by_cell(counts)), way.at_nodes(counts[0].copy()), float(edges.max()))


def posterior_moments(packed: Packed, log_probabilities: Floats, grid: Grid, threads: int) -> Floats:
    """People x 3: the posterior means of ability and of its square, and the posterior's share on the grid's ends.

    `log_probabilities` is at the grid's nodes.
    """
    people, way = packed.rows_of_person, cheaper_way(packed, log_probabilities, grid)
    powers = np.stack([grid.points, grid.points**2, np.abs(grid.points) == grid.reach])
    # The larger the table, the more people it takes to share its columns.
    chunks = _chunks(people, max(500_000, way.table.size))
    return np.concatenate(scored_in_chunks(lambda some: way.means(some, powers), people, chunks, threads))


def scored_in_chunks(score: Callable[[Lists], _Result], people: Lists, chunks: int, threads: int) -> list[_Result]:
    parts = []
    for part in in_chunks(lambda *span: score(people.part(*span)), len(people), chunks, threads):
        parts.append(part)
        announce("Scoring", len(parts) / chunks)
    return parts


def _chunks(people: Lists, entries_in_each: int) -> int:
    """An even number, unless the work is too little for two threads."""
    return max(2, len(people.entries) // entries_in_each // 2 * 2) if len(people.entries) > 200_000 else 1
