"""Passes over people: from parameters to expected counts, and to the information that those counts overstate."""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.estimation import kernels
from ogive.estimation.grid import Grid
from ogive.estimation.lanes import LANES, aligned_zeros
from ogive.estimation.packing import Packed
from ogive.estimation.threads import in_chunks
from ogive.models.item_set import IMPOSSIBLE, ItemSet
from ogive.progress import announce


@dataclass(frozen=True)
class Expectation:
    loglik: float
    counts: Floats
    """Items x categories x grid."""
    population: Floats
    """Everyone's posteriors, added up."""


def expect(packed: Packed, log_probabilities: Floats, grid: Grid, threads: int) -> Expectation:
    table, ends = _tables(packed, log_probabilities, grid)
    people, sizes = packed.rows_of_person, packed.sizes

    def work(start: int, stop: int) -> tuple[float, Floats]:
        counts, weights = aligned_zeros(*table.shape), aligned_zeros(1, grid.size)[0]
        own = people.starts[start : stop + 1], people.entries, sizes[start:stop]
        return kernels.expect(*own, table, ends, counts, weights), counts

    # Each chunk has its own table of counts, so it needs enough people to be worth one.
    chunks = min(len(people.entries) // max(100_000, 4 * table.size), 64) // 2 * 2
    if len(people.entries) > 200_000:
        chunks = max(chunks, 2)
    parts = in_chunks(work, len(people), chunks, threads)
    loglik, counts = next(parts)
    for more_loglik, more_counts in parts:
        loglik += more_loglik
        counts += more_counts
    return Expectation(loglik, packed.by_cell(counts), counts[0].copy())


def score_products(
    packed: Packed, items: ItemSet, values: Floats, grid: Grid, threads: int, *, whole: bool, of_means: bool = False
) -> Floats:
    """Louis's missing information or, `of_means`, the filling of a sandwich.

    If `whole`, it is square in all the parameters that items use. Otherwise it is one block an item.
    """
    table, ends = _tables(packed, items.log_probabilities(values, grid.points), grid)
    people, cells = packed.rows_of_person, packed.cells_of_row
    sizes = np.array(packed.weights.squares, float) if of_means else packed.sizes
    derivatives = items.derivatives(values, grid.points)
    scores = np.ascontiguousarray(derivatives.swapaxes(1, 2)).reshape(-1, items.width, grid.size)
    firsts = np.concatenate([[0], np.cumsum(items.used.sum(axis=1))])
    longest = (min(int(packed.answered.max()) * items.width, int(firsts[-1])) // LANES + 2) * LANES

    def work(start: int, stop: int) -> Floats:
        sums, places = np.zeros((firsts[-1], firsts[-1] if whole else items.width)), np.zeros((2, longest), np.int64)
        own = people.starts[start : stop + 1], people.entries, sizes[start:stop], table, ends
        scratch = aligned_zeros(1, grid.size)[0], aligned_zeros(grid.size + 1, longest), places
        kernels.add_score_products(
            *own, cells.starts, cells.entries, scores, firsts, of_means, not whole, sums, *scratch
        )
        return sums

    chunks = int(np.clip(np.sum(packed.answered.astype(float) ** 2) // 5e6, 1, 8 if firsts[-1] > 600 else 256))
    half = np.zeros(())
    for done, part in enumerate(in_chunks(work, len(people), chunks, threads), 1):
        half = half + part
        announce("Standard errors", done / chunks)
    if not whole:
        half, rows = np.zeros((len(items), items.width, items.width)), half
        half[items.used] = rows
    return half + half.swapaxes(-1, -2)


def _tables(packed: Packed, log_probabilities: Floats, grid: Grid) -> tuple[Floats, Floats]:
    table = packed.table(log_probabilities)
    table[0] = grid.log_weights
    tiles = grid.size // LANES
    ends = aligned_zeros(len(table), (tiles // LANES + 1) * LANES)
    ends[:, :tiles], ends[:, tiles], ends[0, tiles + 1 :] = table[:, ::LANES], table[:, -1], IMPOSSIBLE
    return table, ends
