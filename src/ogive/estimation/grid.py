"""The points on which a normal ability is integrated out, spaced to suit the test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Floats
from ogive.estimation.lanes import LANES
from ogive.models.item_set import ItemSet

_FINEST = 0.004


@dataclass(frozen=True)
class Grid:
    """Equally spaced points in SDs of ability, in whole tiles."""

    reach: float
    size: int

    @classmethod
    def spaced(cls, reach: float, spacing: float) -> Self:
        return cls(reach, LANES * int(np.ceil((2 * reach / spacing + 1) / LANES)))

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


def safe_spacing(items: ItemSet, values: Floats, most_answered: int) -> float:
    """A spacing, in SDs of ability, at which sums over the grid miss their integrals by under one part in 100,000.

    The error is about exp(-2 pi^2 (width / spacing)^2) for a posterior of a given width, and about
    exp(-2 pi^2 / (slope x spacing)) for a steep item. Nobody's posterior is narrower than that of a person who
    answered the most informative items at their level.
    """
    steepest, information = _sharpness(items, values)
    if most_answered < len(items):
        information = np.partition(information, -most_answered, axis=0)[-most_answered:]
    width = (1 + information.sum(axis=0).max()) ** -0.5
    return float(np.clip(1.2 * min(width, 1 / steepest), _FINEST, 0.4))


def steepest_slope(items: ItemSet, values: Floats) -> float:
    """In logits, and at least 1."""
    return _sharpness(items, values)[0]


def _sharpness(items: ItemSet, values: Floats) -> tuple[float, Floats]:
    slope = float(np.abs(values / items.units)[items.named("slope")].max(initial=1))
    information = items.information(values, np.arange(-6, 6, np.clip(2 / slope, _FINEST, 0.5)))
    # Where an item skips its middle categories, it is steeper than its slope says, and its information shows that.
    return min(max(slope, 2 * float(information.max()) ** 0.5), 1 / _FINEST), information
