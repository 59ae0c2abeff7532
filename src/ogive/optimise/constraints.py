"""Parameters = matrix x free + offset, within bounds.

Free parameters are items x columns. The first columns are each item's own; the last `shared` columns are common to all
items, and repeated on every row.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.models.item_set import ItemSet
from ogive.optimise import blocks

_TOUCHING = 1e-10


@dataclass(frozen=True)
class Constraints:
    matrix: Floats
    """Items x parameters x columns."""
    offset: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def none(cls, items: ItemSet) -> Self:
        return cls(items.used[:, :, None] * np.eye(items.width), np.zeros(items.used.shape), *items.bounds)

    def fixing(self, where: Flags, values: Floats | float) -> Self:
        """With these parameters held at given values, and out of any tie."""
        matrix = self.matrix * ~where[:, :, None]
        needed = matrix.any(axis=(0, 1)) | (np.arange(matrix.shape[2]) < self.own)
        return replace(self, matrix=matrix[:, :, needed], offset=np.where(where, values, self.offset))

    def sharing(self, columns: Sequence[Floats | Flags]) -> Self:
        """With more shared parameters. Each column says how many times its parameter adds to each of the items'."""
        shared = [column[:, :, None] for column in columns if column.any()]
        return replace(self, matrix=np.concatenate([self.matrix, *shared], axis=2))

    def tying(self, where: Flags) -> Self:
        return self.fixing(where, 0.0).sharing([where])

    def following(self, items: list[int], follower: int, leader: int, ratio: float) -> Self:
        """With one parameter of these items a multiple of another."""
        matrix, offset = self.matrix.copy(), self.offset.copy()
        matrix[items, follower], offset[items, follower] = ratio * matrix[items, leader], ratio * offset[items, leader]
        return replace(self, matrix=matrix, offset=offset)

    def through(self, substitution: Floats) -> Self:
        """The same constraints on `substitution` x parameters, which must leave the bounded ones alone.

        The new parameters themselves become the own columns, so that the solver gains their conditioning.
        """
        matrix = substitution @ self.matrix
        offset = (substitution @ self.offset[:, :, None])[:, :, 0]
        free = self.feeding[:, : self.own]
        square = np.where(free[:, :, None] & free[:, None, :], matrix[:, :, : self.own], np.eye(self.own))
        own = matrix[:, :, : self.own] @ np.linalg.inv(square)
        shared = matrix[:, :, self.own :] - own @ matrix[:, :, self.own :]
        matrix = np.concatenate([own, shared], axis=2)
        return replace(self, matrix=np.where(np.abs(matrix) < 1e-14, 0, matrix), offset=offset)

    def take(self, which: Flags, width: int) -> Self:
        """On some items only, which have at most `width` parameters."""
        shared = self.own + np.flatnonzero(self.feeding[which, self.own :].any(axis=0))
        matrix = self.matrix[which, :width][:, :, [*range(width), *shared]]
        return type(self)(matrix, *(part[which, :width] for part in (self.offset, self.lower, self.upper)))

    def apart(self, which: Flags) -> Self:
        """On some items only, for steps that leave the shared parameters where they are."""
        return type(self)(self.matrix[which, :, : self.own], self.offset[which], self.lower[which], self.upper[which])

    def within(self, lower: Floats, upper: Floats) -> Self:
        """With narrower bounds on the parameters that can have any: those that are one free parameter, as it is."""
        where = (np.count_nonzero(self.matrix, axis=2) == 1) & (self.matrix.sum(axis=2) == 1)
        return replace(
            self,
            lower=np.where(where, np.maximum(self.lower, lower), self.lower),
            upper=np.where(where, np.minimum(self.upper, upper), self.upper),
        )

    @property
    def own(self) -> int:
        return int(self.offset.shape[1])

    @property
    def shared(self) -> int:
        return int(self.matrix.shape[2]) - self.own

    @cached_property
    def feeding(self) -> Flags:
        """Items x columns: whether a free parameter bears on that item."""
        return np.asarray(self.matrix.any(axis=1))

    @cached_property
    def linked(self) -> Flags:
        """The items that a shared parameter bears on."""
        return np.asarray(self.feeding[:, self.own :].any(axis=1))

    @property
    def free_count(self) -> int:
        return int(self.feeding[:, : self.own].sum()) + self.shared

    def free_values(self, values: Floats) -> Floats:
        """Items x columns: the free parameters that come nearest to these values."""
        held = self.pooled(self.feeding.astype(float)) == 0
        return blocks.solve(self._gram, self.gather(values - self.offset), held, self.own)

    def impose(self, values: Floats) -> Floats:
        """The nearest values that meet the constraints."""
        if self._plain:
            return self.clipped(np.where(self.feeding, values, self.offset))
        return self.moved(self.offset, self.free_values(values))

    def moved(self, values: Floats, step: Floats) -> Floats:
        return self.clipped(
            values + (step * self.feeding if self._plain else (self.matrix @ step[:, :, None])[:, :, 0])
        )

    def clipped(self, values: Floats) -> Floats:
        # Snapping undoes the rounding in value + (bound - value).
        values = np.where(values < self.lower + _TOUCHING, self.lower, values)
        return np.where(values > self.upper - _TOUCHING, self.upper, values)

    def on_bound(self, values: Floats) -> Flags:
        return ((values <= self.lower) | (values >= self.upper)) & self.matrix.any(axis=2)

    def gather(self, gradient: Floats) -> Floats:
        """From derivatives by parameter to each item's part in those by free parameter."""
        return (gradient[:, None, :] @ self.matrix)[:, 0]

    def gather_information(self, information: Floats) -> Floats:
        return self.matrix.swapaxes(1, 2) @ information @ self.matrix

    def pooled(self, parts: Floats) -> Floats:
        """With each shared column summed over items."""
        if not self.shared:
            return parts
        pooled = parts.copy()
        pooled[:, self.own :] = parts[:, self.own :].sum(axis=0)
        return pooled

    def room(self, values: Floats) -> tuple[Floats, Floats]:
        """How far each free parameter can move down and up. A bounded parameter is fed by one, with weight 1."""
        if self._plain:
            free = self.feeding
            return np.where(free, self.lower - values, -np.inf), np.where(free, self.upper - values, np.inf)
        feeds = self.matrix != 0
        down = np.where(feeds, (self.lower - values)[:, :, None], -np.inf).max(axis=1)
        up = np.where(feeds, (self.upper - values)[:, :, None], np.inf).min(axis=1)
        if self.shared:
            down[:, self.own :], up[:, self.own :] = down[:, self.own :].max(axis=0), up[:, self.own :].min(axis=0)
        return down, up

    def estimated(self, values: Floats) -> Flags:
        """Items x columns: the free parameters that exist and are clear of their bounds."""
        down, up = self.room(values)
        return (self.pooled(self.feeding.astype(float)) > 0) & (down < 0) & (up > 0)

    def joined(self, used: Flags, kept: Flags) -> tuple[Any, Integers]:
        """One sparse matrix from the `kept` free parameters to the `used` parameters, and each column's number in it.

        The columns that are not kept have the number after the last.
        """
        from scipy.sparse import csr_array

        count = len(kept)
        shared = np.tile(count * self.own + np.arange(self.shared), (count, 1))
        names = np.hstack([np.arange(count * self.own).reshape(count, self.own), shared])
        order = np.unique(names[kept])
        numbers = np.where(kept, np.searchsorted(order, names), len(order))
        item, parameter, column = np.nonzero(self.matrix * kept[:, None, :])
        places = np.cumsum(used).reshape(used.shape)[item, parameter] - 1, numbers[item, column]
        return csr_array((self.matrix[item, parameter, column], places), shape=(used.sum(), len(order))), numbers

    @cached_property
    def _gram(self) -> Floats:
        return self.matrix.swapaxes(1, 2) @ self.matrix

    @cached_property
    def _plain(self) -> bool:
        """Whether each parameter is simply free or fixed."""
        return not self.shared and bool((self.matrix == self.feeding[:, :, None] * np.eye(self.own)).all())
