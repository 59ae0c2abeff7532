"""The covariance of marginal maximum likelihood estimates, from the observed information by Louis's identity.

The information in the expected counts is that of known abilities. Taking away the posterior variance of each person's
score leaves the information in the answers alone.
"""

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.estimation.constraints import Constraints
from ogive.estimation.expectation import score_variance
from ogive.estimation.loss import observed_information
from ogive.estimation.marginal import Point
from ogive.estimation.solver import free_covariance

MOST_PARAMETERS = 3_000
"""Above this many, the whole information matrix is too large, and `approximates` is true."""


def approximates(point: Point) -> bool:
    return point.values.size > MOST_PARAMETERS


def marginal_covariance(point: Point) -> Floats:
    """Of the free parameters: items x columns x columns. NaN for an item along which the likelihood is not peaked."""
    problem, values, points = point.problem, point.values, point.grid.points
    items, constraints = problem.items, problem.constraints
    complete = observed_information(point.loss, values, (constraints.lower, constraints.upper))
    curves = items.log_probabilities(values, points), items.derivatives(values, points)
    lost = score_variance(problem.packed, *curves, point.grid, problem.threads, whole=not approximates(point))
    if approximates(point):
        return _item_by_item(point, complete - lost)
    information = -lost.reshape(*values.shape, *values.shape)
    information[np.arange(len(items)), :, np.arange(len(items))] += complete
    return _whole(information, constraints, constraints.estimated(values))


def _whole(information: Floats, constraints: Constraints, estimated: Flags) -> Floats:
    from scipy.sparse import coo_array

    # Number the estimated parameters; the others take the last number, whose covariance is 0.
    count, own = len(estimated), constraints.own
    names = np.hstack([np.arange(count * own).reshape(count, own), np.tile(np.arange(constraints.shared), (count, 1))])
    names[:, own:] += count * own
    kept = np.unique(names[estimated])
    numbers = np.where(estimated, np.searchsorted(kept, names), len(kept))
    item, parameter, column = np.nonzero(constraints.matrix * estimated[:, None, :])
    entries = constraints.matrix[item, parameter, column], (item * own + parameter, numbers[item, column])
    matrix = coo_array(entries, shape=(count * own, len(kept))).tocsr()
    covariance = np.pad(_inverse(matrix.T @ (matrix.T @ information.reshape(count * own, -1)).T), (0, 1))
    return covariance[numbers[:, :, None], numbers[:, None, :]]


def _inverse(information: Floats) -> Floats:
    """NaN in the rows of parameters that lie along a flat or rising direction."""
    scale = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-300))
    curvatures, directions = np.linalg.eigh(information / scale / scale[:, None])
    peaked = curvatures > 1e-7
    inverse: Floats = (directions[:, peaked] / curvatures[peaked]) @ directions[:, peaked].T / scale / scale[:, None]
    inverse[(directions[:, ~peaked] ** 2).sum(axis=1) > 1e-4] = np.nan
    return inverse


def _item_by_item(point: Point, information: Floats) -> Floats:
    """Each item's own block, as if the others were known, plus what they all share: doubt about the scale itself.

    From n people, ability's mean has a variance of 1 / n and its SD one of 1 / 2n. Priors on slopes pin the SD further.
    """
    problem, values = point.problem, point.values
    constraints, items = problem.constraints, problem.items
    covariance = free_covariance(information, constraints, values)
    flat = np.linalg.eigvalsh(covariance).min(axis=1) < -1e-12
    people = np.count_nonzero(problem.packed.answered)
    for shift, stretch, precision in ((1, 1, people), (0, 2, 2 * people)):
        move = items.rescaled(values, shift, stretch) - values
        free_move = constraints.gather(move)
        variance = 1 / (precision + (problem.priors.precision * move**2).sum())
        covariance += variance * free_move[:, :, None] * free_move[:, None, :]
    covariance[flat] = np.nan
    return covariance
