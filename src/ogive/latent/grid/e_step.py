"""Passes over one part of the people, on threads. What they return adds up over the parts of a cluster."""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats
from ogive.latent import kernels
from ogive.latent.grid.packing import Packed
from ogive.latent.grid.quadrature import Grid
from ogive.latent.model import LatentModel, stacked
from ogive.latent.threads import in_chunks
from ogive.models.item_set import ItemSet
from ogive.models.population import Population
from ogive.progress import announce

_WORTH_A_THREAD = 100_000  # entries in people's lists


@dataclass(frozen=True, eq=False)
class ExpectedCounts:
    """People's posteriors, added up by their answers and by their groups."""

    loglik: float
    items: Floats
    """Items x categories x knots."""
    groups: Floats
    """Groups x nodes."""

    def __add__(self, other: "ExpectedCounts") -> "ExpectedCounts":
        return ExpectedCounts(self.loglik + other.loglik, self.items + other.items, self.groups + other.groups)


def posteriors(
    packed: Packed, grid: Grid, items: ItemSet, values: Floats, population: Population
) -> kernels.Posteriors:
    log_weights = population.log_densities(grid.nodes) + np.log(grid.spacing)
    return kernels.Posteriors(packed.table(grid.log_probabilities(items, values), log_weights))


def chunk_count(packed: Packed, table: Floats) -> int:
    """Into how many chunks to cut a pass. Each fills a table of counts, so it needs enough people to be worth that."""
    entries = len(packed.rows_of_person.entries)
    if entries <= 2 * _WORTH_A_THREAD:
        return 1
    return max(2, min(entries // max(_WORTH_A_THREAD, 4 * table.size), 64) // 2 * 2)


def expected_counts(packed: Packed, grid: Grid, model: LatentModel, threads: int) -> ExpectedCounts:
    found = posteriors(packed, grid, model.items, model.values, model.population)

    def work(start: int, stop: int) -> tuple[float, Floats]:
        return found.expected_counts(packed.rows_of_person.part(start, stop), packed.person_weights[start:stop])

    chunks = in_chunks(work, len(packed.answered), chunk_count(packed, found.table), threads)
    loglik, by_row = next(chunks)
    for more_loglik, more_counts in chunks:
        loglik += more_loglik
        by_row += more_counts
    by_group = by_row[: len(model.population.values)].copy()
    return ExpectedCounts(loglik, grid.onto_knots(packed.by_cell(by_row)), by_group)


def score_products(
    packed: Packed, grid: Grid, model: LatentModel, steepness: float, threads: int, *, whole: bool, of_means: bool
) -> Floats:
    """See `Integration.score_products`."""
    found = posteriors(packed, grid, model.items, model.values, model.population)
    scores, estimable = _scores(packed, grid, model, steepness), model.estimable
    weights = np.array(packed.weights.squares, float) if of_means else packed.person_weights

    def work(start: int, stop: int) -> Floats:
        people = packed.rows_of_person.part(start, stop)
        return kernels.score_products(found, people, weights[start:stop], scores, whole=whole, of_means=of_means)

    # Each chunk fills a matrix of its own, so there are few where that is large.
    chunks = int(np.clip(np.sum(packed.answered.astype(float) ** 2) // 2e7, 1, 4 if estimable.sum() > 600 else 256))
    triangle: Floats = np.zeros(())
    for done, part in enumerate(in_chunks(work, len(packed.answered), chunks, threads), 1):
        triangle = triangle + part
        announce("Standard errors", done / chunks)
    if not whole:
        rows, triangle = triangle, np.zeros((*estimable.shape, estimable.shape[1]))
        triangle[estimable, : rows.shape[-1]] = rows
    return triangle + triangle.swapaxes(-1, -2)


def _scores(packed: Packed, grid: Grid, model: LatentModel, steepness: float) -> kernels.Scores:
    """The derivatives of each row of the table. To share the items' layout, a group counts as an item's category."""
    estimable, categories, group_count = model.estimable, packed.categories, len(model.population.values)
    of_items = model.items.parameter_derivatives(model.values, grid.nodes).swapaxes(1, 2)
    derivatives = stacked(of_items, model.population.parameter_derivatives(grid.nodes)[:, None])
    cells = np.concatenate([(packed.items + np.arange(group_count)) * categories, packed.cells_of_row.entries])
    starts = packed.cells_of_row.starts + np.minimum(np.arange(len(packed.cells_of_row) + 1), group_count)
    wanted, width = estimable[cells // categories], estimable.shape[1]
    of_row = kernels.Lists(
        np.concatenate([[0], np.cumsum(wanted.sum(axis=1))])[starts],
        (cells[:, None] * width + np.arange(width))[wanted],
    )
    parameters = np.repeat(np.cumsum(estimable).reshape(estimable.shape) - 1, categories, axis=0).ravel()
    most = min((packed.most_answered + 1) * width, int(estimable.sum()))
    places = np.nonzero(estimable)[1].copy()
    return kernels.Scores(of_row, derivatives.reshape(-1, grid.size), parameters, places, most, steepness * grid.nodes)
