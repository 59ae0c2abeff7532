"""Parameters = matrix x free + offset, within bounds.

Free parameters are items x columns. The first columns are each item's own; the last `shared` columns are common to all
items, and repeated on every row.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.item_set import ItemSet

_TOUCHING = 1e-12


@dataclass(frozen=True)
class Constraints:
    matrix: Floats
    """Items x parameters x columns."""
    offset: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def build(cls, items: ItemSet, *, fixed: Floats | None = None, ties: Sequence[Flags] = ()) -> Self:
        """`fixed` is NaN where a parameter is not held at a value. Each tie marks parameters that are equal."""
        held = np.full(items.used.shape, np.nan) if fixed is None else fixed
        own = items.used & np.isnan(held)
        for tie in ties:
            own &= ~tie
        columns = [own[:, :, None] * np.eye(items.width), *(tie[:, :, None] for tie in ties if tie.any())]
        return cls(np.concatenate(columns, axis=2), np.nan_to_num(held), *items.bounds)

    def within(self, where: Flags, lower: Floats | float, upper: Floats | float) -> Self:
        """With narrower bounds on some parameters."""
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

    @property
    def free_count(self) -> int:
        return int(self.feeding[:, : self.own].sum()) + self.shared

    def impose(self, values: Floats) -> Floats:
        """The nearest values that meet the constraints."""
        free = self.pooled(self.gather(values - self.offset)) / np.maximum(self.pooled((self.matrix**2).sum(1)), 1e-300)
        return self.moved(self.offset, free)

    def moved(self, values: Floats, step: Floats) -> Floats:
        return self.clipped(values + (self.matrix @ step[:, :, None])[:, :, 0])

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
        """How far each free parameter can move down and up. A bounded parameter is fed by one of them, with weight 1."""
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
