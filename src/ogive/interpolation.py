"""Lagrange interpolation between equally spaced knots, through the `order` knots nearest each point."""

import math

import numpy as np

from ogive.arrays import Floats


def knots_around(low: float, high: float, count: int, order: int) -> Floats:
    """Knots that run on past `low` and `high`, so that each point between those has order / 2 on either side."""
    return (low + high) / 2 + (high - low) / (count - order) * (np.arange(count) - (count - 1) / 2)


def interpolation_matrix(knots: Floats, points: Floats, order: int) -> Floats:
    """Points x knots: times a curve's values at the knots, it gives those at the points."""
    near = np.searchsorted(knots, points) + np.arange(order)[:, None] - order // 2
    gaps = (points - knots[near]) / (knots[1] - knots[0])
    gaps[gaps == 0] = 1e-100  # it cancels below, which leaves that knot all the weight
    divisors = [(-1.0) ** after * math.factorial(after) * math.factorial(order - 1 - after) for after in range(order)]
    matrix = np.zeros((len(points), len(knots)))
    matrix[np.arange(len(points)), near] = gaps.prod(axis=0) / gaps / np.array(divisors)[::-1, None]
    return matrix


def interpolation_errors(at_knots: Floats, order: int) -> Floats:
    """How far off curves are midway between knots, judged by their differences of that order along the last axis."""
    differences = at_knots @ np.diff(np.eye(at_knots.shape[-1]), order)
    return np.asarray(np.abs(differences) * (math.comb(order, order // 2) / 4**order))
