"""The covariance of marginal maximum likelihood estimates, from the observed information by Louis's identity.

The information in the expected counts is that of known abilities. Taking away the posterior variance of each person's
score leaves the information in the answers alone.
"""

from functools import partial
from typing import Any

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.latent.em import Point
from ogive.latent.grid.packing import Packed
from ogive.latent.grid.posteriors import Windowed
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.latent.kernels import kernels
from ogive.latent.kernels.lanes import LANES, aligned_zeros
from ogive.latent.kernels.lists import Lists
from ogive.latent.threads import in_chunks
from ogive.models.item_set import ItemSet
from ogive.optimise.loss import observed_information
from ogive.optimise.newton import free_covariance
from ogive.progress import announce

MOST_PARAMETERS = 3_000
"""Above this many, the whole information matrix is too large, and `approximates` is true."""


_MOST_DEGREES = 1 + 64  # with the constant; a slope of 10 on a short test needs them all
_FACTORS_AT_ONCE = 200_000


def approximates(point: Point) -> bool:
    return int(point.problem.items.used.sum()) > MOST_PARAMETERS


def marginal_covariance(point: Point) -> Floats:
    """Of the free parameters: items x columns x columns. NaN for an item along which the likelihood is not peaked.

    With sampling weights it is the sandwich estimate.
    """
    if approximates(point):
        complete, lost, filling = _parts(point, whole=False)
        return _item_by_item(point, complete - lost, filling)
    covariance, numbers = joint_covariance(point)
    return covariance[numbers[:, :, None], numbers[:, None, :]]


def joint_covariance(point: Point) -> tuple[Floats, Integers]:
    """Of all free parameters together, and where each item's columns are in it."""
    used, constraints = point.problem.items.used, point.problem.constraints
    complete, information, filling = _parts(point, whole=True)
    places = point.problem.items.parameter_places
    item, one, other = np.nonzero(used[:, :, None] & used[:, None, :])
    information *= -1
    information[places[item, one], places[item, other]] += complete[item, one, other]
    matrix, numbers = constraints.joined(used, constraints.estimated(point.values))
    covariance, flat = _inverse(matrix.T @ (matrix.T @ information).T)
    if filling is not None:
        covariance = covariance @ (matrix.T @ (matrix.T @ filling).T) @ covariance
    covariance[flat] = np.nan
    return np.pad(covariance, (0, 1)), numbers


def _parts(point: Point, *, whole: bool) -> tuple[Floats, Floats, Floats | None]:
    """The information if abilities were known, what is lost as they are not, and a sandwich's filling if needed."""
    problem, values = point.problem, point.values
    complete = observed_information(point.loss, values, (problem.constraints.lower, problem.constraints.upper))
    complete[~np.isfinite(complete).all(axis=(1, 2))] = 0  # at the edge of what a family allows, there is no peak

    def products(*, of_means: bool) -> Floats:
        settings: dict[str, Any] = {
            "grid": point.grid,
            "threads": problem.threads,
            "whole": whole,
            "of_means": of_means,
        }
        first, *others = problem.people.map(partial(score_products, items=problem.items, values=values, **settings))
        return sum(others, first)

    return complete, products(of_means=False), products(of_means=True) if problem.people.design_effect else None


def _inverse(information: Floats) -> tuple[Floats, Flags]:
    """Along the directions in which the likelihood is peaked; and the parameters that lie along the others."""
    scale = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-100))
    curvatures, directions = np.linalg.eigh(information / scale / scale[:, None])
    peaked = curvatures > 1e-7
    inverse = (directions[:, peaked] / curvatures[peaked]) @ directions[:, peaked].T / scale / scale[:, None]
    return inverse, (directions[:, ~peaked] ** 2).sum(axis=1) > 1e-4


def _item_by_item(point: Point, information: Floats, filling: Floats | None) -> Floats:
    """Each item's own block, as if the others were known, plus what they all share: doubt about the scale itself.

    From n people, ability's mean has a variance of 1 / n and its SD one of 1 / 2n. Priors on slopes pin the SD further.
    """
    problem, values = point.problem, point.values
    constraints = problem.constraints
    flat = np.linalg.eigvalsh(free_covariance(information, constraints, values)).min(axis=1) < -1e-12
    covariance = free_covariance(information, constraints, values, filling)
    people = point.reference[0] / (problem.people.design_effect or 1)
    curvature = problem.priors.derivatives(values)[1]
    for move, precision in zip(problem.items.moves(values), (people, 2 * people), strict=True):
        free_move = constraints.free_values(constraints.offset + move)
        variance = 1 / (precision + np.einsum("ip,ipq,iq->", move, curvature, move))
        covariance += variance * free_move[:, :, None] * free_move[:, None, :]
    covariance[flat] = np.nan
    return covariance


def _scores(cells: Lists, items: ItemSet, values: Floats, grid: Grid) -> tuple[Integers, Integers, Floats, Integers]:
    """Lists of the scores of each row's `cells`; all the scores, at the points; and the parameter that each is by."""
    scores = np.ascontiguousarray(items.derivatives(values, grid.points).swapaxes(1, 2)).reshape(-1, grid.size)
    parameters = np.repeat(items.parameter_places, items.categories, axis=0).ravel()
    used = items.used[cells.entries // items.categories]
    starts = np.concatenate([[0], np.cumsum(used.sum(axis=1))])[cells.starts]
    return starts, (cells.entries[:, None] * items.width + np.arange(items.width))[used], scores, parameters


def score_products(
    packed: Packed, items: ItemSet, values: Floats, grid: Grid, threads: int, *, whole: bool, of_means: bool = False
) -> Floats:
    """Louis's missing information or, `of_means`, the filling of a sandwich.

    If `whole`, it is square in all the parameters that items use. Otherwise it is one block an item.
    """
    way = Windowed.of(packed, items.log_probabilities(values, grid.points), grid)
    people = way.section.rows_of_person
    sizes = np.array(packed.weights.squares, float) if of_means else packed.sizes
    scores = _scores(way.section.cells_of_row, items, values, grid)
    count = int(items.used.sum())
    longest = (min(packed.most_answered * items.width, count) + LANES - 1) // LANES * LANES
    within = np.nonzero(items.used)[1].copy()
    logits = safe_spacing(items, values, len(items))[1].max() * grid.points
    # Where everyone has every item, the products are one matrix product.
    complete = whole and packed.answered.min() == len(items)
    degrees = 4 if of_means else _MOST_DEGREES  # a mean needs only the constant, but they are read four at a time
    room = max(3 * _MOST_DEGREES, _FACTORS_AT_ONCE // max(longest, 1))

    def work(start: int, stop: int) -> Floats:
        sums = np.zeros((count, count if whole else items.width))
        factors = aligned_zeros(room, longest)
        in_order = aligned_zeros(longest * complete, longest)
        places = np.empty((room // 3, longest), np.int64)
        shapes = np.empty((room // 3, 2), np.int64)
        weights: Floats = aligned_zeros(1, grid.size)[0]
        scratch = weights, np.zeros((2, degrees, grid.size)), np.zeros(longest, np.int64), factors, places, shapes
        windows = way.windows(people.part(start, stop))
        while start < stop:
            own = people.starts[start : stop + 1], people.entries, sizes[start:stop], way.table, windows, logits
            arguments = *own, *scores, of_means, *scratch
            done = kernels.score_factors(*arguments)
            if complete:
                kernels.add_complete_products(factors, int(shapes[:done, 0].sum()), in_order)
            else:
                kernels.add_products(factors, places, shapes[:done], within, sums)
            start, windows = start + done, windows[done:]
        if complete:
            sums[np.ix_(places[0, :count], places[0, :count])] = np.tril(in_order[:count, :count]) * (
                1 - np.eye(count) / 2
            )
        return sums

    chunks = int(np.clip(np.sum(packed.answered.astype(float) ** 2) // 2e7, 1, 4 if count > 600 else 256))
    half = np.zeros(())
    for done, part in enumerate(in_chunks(work, len(people), chunks, threads), 1):
        half = half + part
        announce("Standard errors", done / chunks)
    if not whole:
        half, rows = np.zeros((len(items), items.width, items.width)), half
        half[items.used] = rows
    return half + half.swapaxes(-1, -2)
