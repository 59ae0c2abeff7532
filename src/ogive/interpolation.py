"""An item's curve is smooth, so its values at a few equally spaced nodes give it everywhere between them."""

import math
from functools import lru_cache

import numpy as np

from ogive.arrays import Floats, Integers

ORDER = 8
LOGITS_BETWEEN_NODES = 0.5
"""At that order, nodes this far apart follow a curve to about a part in a million."""


def nodes_around(low: float, high: float, count: int, order: int = ORDER) -> Floats:
    """They run on past the ends, so that each point between those has as many on either side."""
    return (low + high) / 2 + (high - low) / (count - order) * (np.arange(count) - (count - 1) / 2)


def lagrange_weights(nodes: Floats, points: Floats, order: int = ORDER) -> tuple[Integers, Floats]:
    """The nodes nearest each point, and their weights: each `order` x points. The nodes must be equally spaced."""
    near = np.searchsorted(nodes, points) + np.arange(order)[:, None] - order // 2
    gaps = (points - nodes[near]) / (nodes[1] - nodes[0])
    gaps[gaps == 0] = 1e-100  # it cancels below, which leaves that node all the weight
    divisors = [(-1.0) ** after * math.factorial(after) * math.factorial(order - 1 - after) for after in range(order)]
    return near, gaps.prod(axis=0) / gaps / np.array(divisors)[::-1, None]


def spreading(nodes: Floats, points: Floats, order: int) -> Floats:
    """Points x nodes. Counts times this give the same sum of any curve that the nodes follow."""
    near, weights = lagrange_weights(nodes, points, order)
    matrix = np.zeros((len(points), len(nodes)))
    matrix[np.arange(len(points)), near] = weights
    return matrix


def interpolation_errors(at_nodes: Floats, order: int) -> Floats:
    """How far off a curve is midway between nodes, judged by its differences of that order along the last axis."""
    differences = _differences(at_nodes.shape[-1], order)
    errors: Floats = np.abs(at_nodes @ differences) * math.comb(order, order // 2) / 4**order
    return errors


@lru_cache(8)
def _differences(count: int, order: int) -> Floats:
    return np.diff(np.eye(count), order)
