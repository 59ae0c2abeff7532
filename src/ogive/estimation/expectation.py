"""Passes over people: from parameters to expected counts, and to the information that those counts overstate."""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.estimation import kernels
from ogive.estimation.grid import Grid
from ogive.estimation.lanes import LANES, aligned_zeros
from ogive.estimation.packing import Packed
from ogive.estimation.threads import in_chunks
from ogive.models.item_set import IMPOSSIBLE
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
    people = packed.rows_of_person

    def work(start: int, stop: int) -> tuple[float, Floats]:
        counts, weights = aligned_zeros(*table.shape), aligned_zeros(1, grid.size)[0]
        return kernels.expect(people.starts[start : stop + 1], people.entries, table, ends, counts, weights), counts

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


def score_variance(
    packed: Packed, log_probabilities: Floats, derivatives: Floats, grid: Grid, threads: int, *, whole: bool
) -> Floats:
    """Louis's missing information: square in all items' parameters if `whole`, or else one block an item."""
    table, ends = _tables(packed, log_probabilities, grid)
    people, cells = packed.rows_of_person, packed.cells_of_row
    items, width = derivatives.shape[:2]
    scores = np.ascontiguousarray(derivatives.swapaxes(1, 2)).reshape(-1, width, grid.size)
    longest = (int(packed.answered.max()) * width // LANES + 2) * LANES

    def work(start: int, stop: int) -> Floats:
        variance = np.zeros((items * width, items * width if whole else width))
        scratch = aligned_zeros(1, grid.size)[0], aligned_zeros(grid.size + 1, longest), np.zeros(longest, np.int64)
        lists = people.starts[start : stop + 1], people.entries, table, ends, cells.starts, cells.entries
        kernels.add_score_variance(*lists, scores, packed.categories, variance, *scratch)
        return variance

    chunks = int(np.clip(np.sum(packed.answered.astype(float) ** 2) // 5e6, 1, 8 if items > 300 else 256))
    half = np.zeros(())
    for done, part in enumerate(in_chunks(work, len(people), chunks, threads), 1):
        half = half + part
        announce("Standard errors", done / chunks)
    if not whole:
        half = half.reshape(items, width, width)
    return half + half.swapaxes(-1, -2)


def _tables(packed: Packed, log_probabilities: Floats, grid: Grid) -> tuple[Floats, Floats]:
    table = packed.table(log_probabilities)
    table[0] = grid.log_weights
    tiles = grid.size // LANES
    ends = aligned_zeros(len(table), (tiles // LANES + 1) * LANES)
    ends[:, :tiles], ends[:, tiles], ends[0, tiles + 1 :] = table[:, ::LANES], table[:, -1], IMPOSSIBLE
    return table, ends
