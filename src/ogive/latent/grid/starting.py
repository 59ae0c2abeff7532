"""Where a calibration starts: after two cycles on a rough grid."""

import math

import numpy as np

from ogive.arrays import Floats
from ogive.latent.em import Point, Problem
from ogive.latent.grid.quadrature import Grid
from ogive.optimise.loss import Likelihood
from ogive.optimise.newton import Newton

_ROUGH = Grid(3.5, 16)


def starting_values(problem: Problem, guess: Floats) -> Floats:
    """See where a first guess at the items puts people, regress each item on that, and do so once more."""
    point = problem.at(problem.constraints.impose(guess), _ROUGH)
    start = problem.constraints.impose(
        Likelihood(problem.items, _ROUGH.points, point.expectation.counts[0]).starts()[0]
    )
    if any(part.form for part in problem.priors.parts):  # the user's priors may rule out a slope that runs backward
        start = np.where((point.loss.value(start) < point.loss.value(point.values))[:, None], start, point.values)
    point = problem.at(_standardised(point, _stepped(point, _stepped(point, start))), _ROUGH)
    return _standardised(point, _stepped(point, point.values))


def _stepped(point: Point, values: Floats) -> Floats:
    newton = Newton.at(point.loss, point.problem.constraints, values)
    return newton.descend(point.loss, np.zeros(len(values)), newton.jointly(newton.decrement) > 1e-12)[0]


def _standardised(point: Point, values: Floats) -> Floats:
    """Let ability take the mean and SD that the posteriors show, then fold those into the items.

    This uses their moments, as the grid may be too rough for the likelihood's gradient to say where the scale is.
    Priors pull on the scale too, so the shift and the stretch are those that maximise the whole objective.
    """
    problem = point.problem
    people, mean, variance = point.reference
    shift, stretch = mean, math.sqrt(variance)
    if problem.priors.parts:
        moves = np.stack(problem.items.moves(values), axis=2)
        gradient, curvature = problem.priors.derivatives(values)
        pull = np.einsum("ip,ipm->m", gradient, moves)
        resistance = np.einsum("ipm,ipn->mn", moves, curvature @ moves)
        for _ in range(6 * np.isfinite(resistance).all()):  # Fisher scoring, with the priors as a quadratic
            precision, squares = people / stretch**2, variance + (mean - shift) ** 2
            rise = precision * np.array([shift - mean, stretch - squares / stretch])
            information = resistance + precision * np.diag([1, 1 + max(1, squares / stretch**2)])
            step = np.linalg.lstsq(information, -rise - pull - resistance @ [shift, stretch - 1])[0]
            shift = shift + np.clip(step[0], -1, 1)
            stretch = np.clip(stretch + step[1], stretch / 2, 2 * stretch)
    return problem.constraints.impose(problem.items.rescaled(values, shift, stretch))
