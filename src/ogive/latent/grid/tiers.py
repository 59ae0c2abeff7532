"""Where posteriors are far narrower than any bend in a curve, curves are taken at fewer nodes than there are points.

Each section of a test gets the nodes that its own steepest item needs, so one steep item does not cost all the others.
Sections with the same nodes make a tier.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.interpolation import ORDER, lagrange_weights, nodes_around
from ogive.latent.grid.banded import Banded, Strips
from ogive.latent.grid.packing import Packed, Section, section_bounds
from ogive.latent.kernels.lanes import LANES, aligned_zeros
from ogive.latent.kernels.lists import Lists

Evaluator = Callable[[Floats, Floats, Flags | None], Floats]
"""A method of `ItemSet`, from values, abilities and which items to their curves."""

_WORTH_SAVING = 56  # points
# Few, so that sections share tiers; and odd, so that a table's rows do not crowd into the same sets of the cache.
_TILES_IN_TIERS = np.append(np.arange(1, 17, 2), 17 * 1.18 ** np.arange(100) // 2 * 2 + 1)


def node_counts(needs: Floats, points: int) -> tuple[int, ...]:
    """For each item, from the intervals that it needs across the points. Empty if most would gain little."""
    bounds = section_bounds(len(needs))
    tiles = np.ceil((np.maximum.reduceat(needs, bounds[:-1]) + ORDER) / LANES)
    if len(tiles) > 1:
        tiles = _TILES_IN_TIERS[np.searchsorted(_TILES_IN_TIERS, tiles)]
    counts = np.minimum(LANES * tiles.astype(int), points)
    return tuple(np.repeat(counts, np.diff(bounds)).tolist()) if counts.mean() + _WORTH_SAVING <= points else ()


@dataclass(frozen=True)
class Tier:
    points: Floats
    nodes: Floats
    members: Flags | None = None
    """None for all the items. Arrays of a tier have a row for each member."""

    @property
    def interpolates(self) -> bool:
        return len(self.nodes) < len(self.points)

    def to_points(self, curves: Floats) -> Floats:
        """From the nodes, along the last axis."""
        return self.forward.times(curves) if self.interpolates else curves

    def to_nodes(self, counts: Floats) -> Floats:
        """From the points, so that the sum of counts times any curve stays the same."""
        return self.backward.times(counts) if self.interpolates else counts

    def sections(self, packed: Packed) -> Iterator[tuple[Section, slice]]:
        """Each with its rows in this tier's arrays."""
        first = 0
        for section in packed.sections:
            if self.members is None or self.members[section.items.start]:
                yield section, slice(first, first := first + len(section.items))

    def onto(self, columns: Integers) -> Banded:
        """Nodes x these points."""
        near, weights = self._weights
        return Banded.of(near[:, columns], np.arange(len(columns)), weights[:, columns])

    @cached_property
    def forward(self) -> Banded:
        """Nodes x points."""
        return self.onto(np.arange(len(self.points)))

    @cached_property
    def backward(self) -> Banded:
        return Banded.of(np.arange(len(self.points)), *self._weights)

    @cached_property
    def _weights(self) -> tuple[Integers, Floats]:
        if self.interpolates:
            return lagrange_weights(self.nodes, self.points)
        return np.arange(len(self.points))[None], np.ones((1, len(self.points)))


def tiers_of(points: Floats, counts: Sequence[int]) -> list[Tier]:
    """`counts` is from `node_counts`."""
    if not counts:
        return [Tier(points, points)]
    own = np.array(counts)
    return [
        Tier(points, points if count == len(points) else nodes_around(points[0], points[-1], count), own == count)
        for count in np.unique(own)
    ]


def curves_at_nodes(curves: Evaluator, values: Floats, tiers: Sequence[Tier]) -> list[Floats]:
    return [curves(values, tier.nodes, tier.members) for tier in tiers]


@dataclass(frozen=True)
class Tables:
    """Curves at the nodes, ready to be added up over each person's answers."""

    parts: list[list[tuple[Lists, Floats]]]
    """For each tier and each of its sections, the people and the table."""

    @classmethod
    def of(cls, packed: Packed, tiers: Sequence[Tier], curves: Sequence[Floats]) -> Self:
        return cls(
            [
                [(section.rows_of_person, section.table(own[rows])) for section, rows in tier.sections(packed)]
                for tier, own in zip(tiers, curves, strict=True)
            ]
        )

    def sums(self, start: int, stop: int) -> list[Floats]:
        """For each tier, these people x its nodes."""
        sums = [aligned_zeros(stop - start, own[0][1].shape[1]) for own in self.parts]
        for own, onto in zip(self.parts, sums, strict=True):
            for people, table in own:
                people.part(start, stop).sum(table, onto)
        return sums


def added_at_points(tiers: Sequence[Tier], curves: Sequence[Floats]) -> Floats:
    """The tiers' rows, added up in the array of the last, which is the only one that can be on the points already."""
    total = tiers[-1].to_points(curves[-1])
    for tier, own in zip(tiers[:-1], curves, strict=False):
        tier.forward.add(Strips.whole(own), Strips.whole(total))
    return total
