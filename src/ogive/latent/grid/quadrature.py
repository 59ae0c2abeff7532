"""The points on which a normal ability is integrated out, spaced to suit the test."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Floats
from ogive.interpolation import LOGITS_BETWEEN_NODES
from ogive.latent.grid.tiers import Tier, curves_at_nodes, node_counts, tiers_of
from ogive.latent.kernels.lanes import LANES
from ogive.models.item_set import ItemSet

_FINEST = 0.004
_GENTLE = 4.0  # logits for each SD


@dataclass(frozen=True)
class Grid:
    """Equally spaced points in SDs of ability, in whole tiles."""

    reach: float
    size: int
    node_counts: tuple[int, ...] = ()
    """At how many nodes each item's curves are taken. Empty where all are taken at the points."""

    @classmethod
    def spaced(cls, reach: float, spacing: float) -> Self:
        tiles = int(np.ceil((2 * reach / spacing + 1) / LANES))
        # With an even number of tiles, the rows of a wide table would crowd into a few sets of the cache.
        return cls(reach, LANES * (tiles | 1 if tiles > 11 else tiles))

    def for_slopes(self, steepness: Floats) -> Self:
        """With nodes that follow each item's curves to about a part in a million, where that takes far fewer."""
        return replace(self, node_counts=node_counts(2 * self.reach * steepness / LOGITS_BETWEEN_NODES, self.size))

    def follows(self, steepness: Floats) -> bool:
        """Whether its nodes are enough for that."""
        if not self.node_counts:
            return True
        return bool(np.less_equal(self.for_slopes(steepness).node_counts or self.size, self.node_counts).all())

    @cached_property
    def tiers(self) -> list[Tier]:
        return tiers_of(self.points, self.node_counts)

    def log_probabilities(self, items: ItemSet, values: Floats) -> list[Floats]:
        """For each tier, its items x categories x nodes."""
        return curves_at_nodes(items.log_probabilities, values, self.tiers)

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


def safe_spacing(items: ItemSet, values: Floats, most_answered: int) -> tuple[float, Floats]:
    """A spacing in SDs at which sums miss their integrals by under a part in 100,000; and each item's steepness.

    The error is about exp(-2 pi^2 (width / spacing)^2) for a posterior of a given width, and about
    exp(-2 pi^2 / (slope x spacing)) for a steep item. Nobody's posterior is narrower than that of a person who
    answered the most informative items at their level. Steepness is in logits, and at least 1.
    """
    steepness, precision = np.maximum(items.slope_sizes(values), 1), 1.0
    for own in (steepness <= _GENTLE, steepness > _GENTLE):  # only a steep item's information needs a close look
        if not own.any():
            continue
        levels = np.arange(-6, 6, max(2 / steepness[own].max(initial=_GENTLE), _FINEST))
        information = items.information(values, levels, own)
        # Where an item skips its middle categories, it is steeper than its slope says, and its information shows that.
        steepness[own] = np.maximum(steepness[own], 2 * information.max(axis=1) ** 0.5)
        if most_answered < len(information):
            information = np.partition(information, -most_answered, axis=0)[-most_answered:]
        precision += information.sum(axis=0).max()
    steepness = np.minimum(steepness, 1 / _FINEST)
    return float(np.clip(1.2 * min(precision**-0.5, 1 / steepness.max()), _FINEST, 0.4)), steepness
