"""The covariance of marginal maximum likelihood estimates, from the observed information by Louis's identity.

The information in the expected counts is that of known abilities. Taking away the posterior variance of each person's
score leaves the information in the answers alone.
"""

from functools import partial
from typing import Any

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.estimation.expectation import score_products
from ogive.estimation.loss import observed_information
from ogive.estimation.marginal import Point
from ogive.estimation.solver import free_covariance

MOST_PARAMETERS = 3_000
"""Above this many, the whole information matrix is too large, and `approximates` is true."""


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
    places = np.cumsum(used).reshape(used.shape) - 1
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
    people = point.reference.sum() / (problem.people.design_effect or 1)
    curvature = problem.priors.derivatives(values)[1]
    for move, precision in zip(problem.items.moves(values), (people, 2 * people), strict=True):
        free_move = constraints.free_values(constraints.offset + move)
        variance = 1 / (precision + np.einsum("ip,ipq,iq->", move, curvature, move))
        covariance += variance * free_move[:, :, None] * free_move[:, None, :]
    covariance[flat] = np.nan
    return covariance
