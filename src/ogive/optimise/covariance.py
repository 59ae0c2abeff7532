"""Covariances of estimates, from the curvature of the loss at its minimum."""

import numpy as np

from ogive.arrays import Floats
from ogive.optimise.arrowhead import Arrowhead
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Loss

_CANCELLED = 1e-14  # a variance that is this small beside the terms that sum to it is only their rounding


def free_covariance(
    information: Floats, constraints: Constraints, values: Floats, gradient_covariance: Floats | None = None
) -> Floats:
    """The inverse information of the free parameters: blocks x columns x columns. One on a bound counts as known.

    Given also the covariance of the gradient, M, it is the sandwich estimate: information⁻¹ M information⁻¹.
    """
    middle = None if gradient_covariance is None else constraints.free_information(gradient_covariance)
    known = ~constraints.interior(values)
    return Arrowhead(constraints.free_information(information), constraints.shared_index, known).inverse_blocks(middle)


def delta_method(jacobian: Floats, covariance: Floats) -> Floats:
    """J Σ Jᵀ for each block: the covariance of functions of the estimates. A function that is held fixed gets 0."""
    result = jacobian @ covariance @ jacobian.swapaxes(1, 2)
    terms = (np.abs(jacobian) @ np.abs(covariance) * np.abs(jacobian)).sum(axis=2)
    fixed = np.abs(np.diagonal(result, axis1=1, axis2=2)) < _CANCELLED * terms
    return np.where(fixed[:, :, None] | fixed[:, None, :], 0, result)


def hessian(loss: Loss, constraints: Constraints, values: Floats) -> Floats:
    """Each block's second derivatives, by central differences of the exact gradient."""
    lower, upper = constraints.lower, constraints.upper
    # The difference shrinks near a bound, where curvature can be extreme, and is one-sided on it.
    sizes = np.clip(1e-3 * np.minimum(values - lower, upper - values), 1e-9, 1e-5)
    columns = []
    for direction in np.eye(values.shape[1]):
        above = np.minimum(values + sizes * direction, upper)
        below = np.maximum(values - sizes * direction, lower)
        width = (above - below) @ direction
        columns.append((loss.quadratic(above).gradient - loss.quadratic(below).gradient) / width[:, None])
    second = np.stack(columns, axis=2)
    return np.asarray((second + second.swapaxes(1, 2)) / 2)
