"""The points on which a normal ability is integrated out, spaced to suit the test."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ogive.arrays import Floats
from ogive.estimation.interpolation import LOGITS_BETWEEN_NODES, ORDER, lagrange_weights, nodes_around
from ogive.estimation.lanes import LANES
from ogive.models.item_set import ItemSet

_FINEST = 0.004
_WORTH_SAVING = 56  # points


@dataclass(frozen=True)
class Grid:
    """Equally spaced points in SDs of ability, in whole tiles."""

    reach: float
    size: int
    node_count: int | None = None
    """Where posteriors are far narrower than any bend in a curve, curves are taken at this many nodes only."""

    @classmethod
    def spaced(cls, reach: float, spacing: float) -> Self:
        return cls(reach, LANES * int(np.ceil((2 * reach / spacing + 1) / LANES)))

    def for_slopes(self, steepest: float) -> Self:
        """With nodes that follow such curves to about a part in a million, where that takes far fewer."""
        count = LANES * int(np.ceil((2 * self.reach * steepest / LOGITS_BETWEEN_NODES + ORDER) / LANES))
        return replace(self, node_count=count if count + _WORTH_SAVING <= self.size else None)

    @cached_property
    def nodes(self) -> Floats:
        return self.points if self.node_count is None else nodes_around(-self.reach, self.reach, self.node_count)

    def to_points(self, curves: Floats) -> Floats:
        """From the nodes, along the last axis."""
        return curves if self.node_count is None else _along_last(self._interpolation, curves)

    def to_nodes(self, counts: Floats) -> Floats:
        """From the points, so that the sum of counts times any curve stays the same."""
        return counts if self.node_count is None else _along_last(self._interpolation.T, counts)

    @cached_property
    def _interpolation(self) -> Any:
        from scipy.sparse import csr_array

        near, weights = lagrange_weights(self.nodes, self.points)
        return csr_array(
            (weights.T.ravel(), near.T.ravel(), ORDER * np.arange(self.size + 1)), (self.size, len(self.nodes))
        )

    @property
    def spacing(self) -> float:
        return 2 * self.reach / (self.size - 1)

    @cached_property
    def points(self) -> Floats:
        return np.linspace(-self.reach, self.reach, self.size)

    @cached_property
    def log_weights(self) -> Floats:
        log_density = -(self.points**2) / 2
        return log_density - float(np.log(np.exp(log_density).sum()))


def _along_last(matrix: Any, array: Floats) -> Floats:
    rows = array.reshape(-1, array.shape[-1])
    product = np.empty((len(rows), matrix.shape[0]))
    for start in range(0, len(rows), 128):  # so few are turned round within the cache
        product[start : start + 128] = (matrix @ rows[start : start + 128].T).T
    return product.reshape(*array.shape[:-1], -1)


def safe_spacing(items: ItemSet, values: Floats, most_answered: int) -> tuple[float, float]:
    """A spacing in SDs at which sums miss their integrals by under a part in 100,000; and the steepest slope.

    The error is about exp(-2 pi^2 (width / spacing)^2) for a posterior of a given width, and about
    exp(-2 pi^2 / (slope x spacing)) for a steep item. Nobody's posterior is narrower than that of a person who
    answered the most informative items at their level.
    """
    steepest, information = _sharpness(items, values)
    if most_answered < len(items):
        information = np.partition(information, -most_answered, axis=0)[-most_answered:]
    width = (1 + information.sum(axis=0).max()) ** -0.5
    return float(np.clip(1.2 * min(width, 1 / steepest), _FINEST, 0.4)), steepest


def steepest_slope(items: ItemSet, values: Floats) -> float:
    """In logits, and at least 1."""
    return _sharpness(items, values)[0]


def _sharpness(items: ItemSet, values: Floats) -> tuple[float, Floats]:
    slope = float(items.slope_sizes(values).max(initial=1))
    information = items.information(values, np.arange(-6, 6, np.clip(2 / slope, _FINEST, 0.5)))
    # Where an item skips its middle categories, it is steeper than its slope says, and its information shows that.
    return min(max(slope, 2 * float(information.max()) ** 0.5), 1 / _FINEST), information
