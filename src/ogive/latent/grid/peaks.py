"""The maximum of each of many smooth curves, from their values on an equally spaced grid."""

import numpy as np

from ogive.arrays import Floats, Integers

MARGIN = 3
"""A curve is read off the polynomial through a node and this many on each side, so the grid must run on that far."""
_TO_POLYNOMIAL = np.linalg.inv(np.vander(np.arange(-MARGIN, MARGIN + 1.0), increasing=True)).T
_ROUNDING = 1e-12


def highest_peaks(curves: Floats, inside: slice) -> tuple[Integers, Floats]:
    """For each row, the node `inside` that is nearest its highest maximum; and the offset from there, in nodes."""
    rising = np.diff(curves[:, inside], axis=1) > 0
    edge = np.ones((len(curves), 1), bool)
    row, node = np.nonzero(np.hstack([edge, rising]) & np.hstack([~rising, edge]))
    node += inside.start
    centre = curves[row, node]
    coefficients = (around(curves, row, node) - centre[:, None]) @ _TO_POLYNOMIAL
    first = coefficients[:, 1:] * np.arange(1, 2 * MARGIN + 1)
    second = first[:, 1:] * np.arange(1, 2 * MARGIN)
    offset, lowest, highest = np.zeros(len(node)), -1.0 * (node > inside.start), 1.0 * (node < inside.stop - 1)
    for _ in range(4):  # Newton's method, at every local maximum
        step = _polynomial(first, offset) / (np.abs(_polynomial(second, offset)) + 1e-300)
        offset = np.clip(offset + step, lowest, highest)
    heights = centre + _polynomial(coefficients, offset)
    order = np.lexsort((-heights, row))
    best = order[np.flatnonzero(np.diff(row[order], prepend=-1))]
    # A curve that levels off toward a limit has its maximum there, though rounding may put bumps on the way.
    left, right, height = curves[:, inside.start], curves[:, inside.stop - 1], heights[best]
    level = np.maximum(left, right) >= height - _ROUNDING * (1 + np.abs(height))
    node, offset = node[best], offset[best]
    node[level], offset[level] = np.where(right[level] > left[level], inside.stop - 1, inside.start), 0
    return node, offset


def around(curves: Floats, rows: Integers, nodes: Integers) -> Floats:
    """Each of these rows at one node and at the `MARGIN` on either side of it."""
    return np.asarray(curves[rows[:, None], nodes[:, None] + np.arange(-MARGIN, MARGIN + 1)])


def interpolated(neighbours: Floats, offsets: Floats) -> Floats:
    """Each curve at an offset from a node, given its values `around` that node."""
    return _polynomial(neighbours @ _TO_POLYNOMIAL, offsets)


def _polynomial(coefficients: Floats, at: Floats) -> Floats:
    return np.asarray(np.polynomial.polynomial.polyval(at, coefficients.T, tensor=False), float)
