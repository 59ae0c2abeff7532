"""An item's curve is smooth, so its values at a few equally spaced nodes give it everywhere between them."""

import numpy as np

from ogive.arrays import Floats

ORDER = 8
LOGITS_BETWEEN_NODES = 0.5
"""Nodes this far apart follow a curve to about a part in a million."""


def nodes_around(low: float, high: float, count: int) -> Floats:
    """They run on past the ends, so that each point between those has as many on either side."""
    return (low + high) / 2 + (high - low) / (count - ORDER) * (np.arange(count) - (count - 1) / 2)


def lagrange_weights(nodes: Floats, points: Floats) -> Floats:
    """Nodes x points, on the nodes nearest each point."""
    near = np.searchsorted(nodes, points)[:, None] + np.arange(ORDER) - ORDER // 2
    others = ~np.eye(ORDER, dtype=bool)
    above = np.where(others, (points[:, None] - nodes[near])[:, None], 1).prod(axis=2)
    below = np.where(others, nodes[:ORDER, None] - nodes[:ORDER], 1).prod(axis=1)
    weights = np.zeros((len(points), len(nodes)))
    np.put_along_axis(weights, near, above / below, axis=1)
    return weights.T
