"""Linear constraints with bounds: parameters = sparse matrix x free parameters + offset.

A free parameter is *local* to one block, or *shared* between any number of blocks. The matrix is stored by block, with
only the columns that can be non-zero there: first the block's local ones, and then a few *slots*, each of which names
one shared parameter. So memory grows with blocks x slots, however many shared parameters there are. Arrays by free
parameter have the same layout, blocks x columns, and repeat a shared parameter in every slot that names it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.optimise.arrowhead import Arrowhead

_SNAP_TO_BOUND = 1e-10  # undoes the rounding in value + (bound - value)


@dataclass(frozen=True)
class Constraints:
    matrix: Floats
    """Blocks x parameters x columns: how many times each free parameter adds to each parameter."""
    offset: Floats
    lower: Floats
    upper: Floats
    """These three are blocks x parameters. A parameter with a finite bound must equal one free parameter."""
    shared_index: Integers
    """Blocks x slots: the number of the shared parameter that each slot names."""

    @classmethod
    def independent(cls, free: Flags, lower: Floats | float = -np.inf, upper: Floats | float = np.inf) -> Self:
        """Each parameter that is `free` is a local free parameter, and the others are 0."""
        zeros = np.zeros(free.shape)
        no_slots = np.zeros((len(free), 0), int)
        return cls(free[:, :, None] * np.eye(free.shape[1]), zeros, zeros + lower, zeros + upper, no_slots)

    def fixing(self, where: Flags, values: Floats | float) -> Self:
        """With these parameters held at the given values, and so no longer tied to any other."""
        if not where.any():
            return self
        offset = np.where(where, values, self.offset)
        return replace(self, matrix=self.matrix * ~where[:, :, None], offset=offset)._without_empty_slots()

    def sharing(self, weights: Floats | Flags, which: Integers | int = 0) -> Self:
        """With one more slot, whose shared parameter adds `weights` (blocks x parameters) times to the parameters.

        By default the slot names the same new parameter in every block. `which` gives each block one of several new
        parameters instead, numbered from 0.
        """
        if not weights.any():
            return self
        index = np.broadcast_to(self.shared_index.max(initial=-1) + 1 + which, len(weights))
        matrix = np.concatenate([self.matrix, weights[:, :, None].astype(float)], axis=2)
        return replace(self, matrix=matrix, shared_index=np.column_stack([self.shared_index, index]))

    def tying(self, where: Flags) -> Self:
        """With all these parameters equal to one shared parameter."""
        return self.fixing(where, 0.0).sharing(where)

    def proportional(self, blocks: list[int], follower: int, leader: int, ratio: float) -> Self:
        """With parameter `follower` equal to `ratio` times parameter `leader`, in each of these blocks."""
        matrix, offset = self.matrix.copy(), self.offset.copy()
        for array in (matrix, offset):
            array[blocks, follower] = ratio * array[blocks, leader]
        return replace(self, matrix=matrix, offset=offset)

    def within(self, lower: Floats, upper: Floats) -> Self:
        """With narrower bounds, on those parameters that equal one free parameter."""
        boundable = (np.count_nonzero(self.matrix, axis=2) == 1) & (self.matrix.sum(axis=2) == 1)
        lower, upper = np.where(boundable, lower, -np.inf), np.where(boundable, upper, np.inf)
        return replace(self, lower=np.maximum(self.lower, lower), upper=np.minimum(self.upper, upper))

    def transformed(self, transform: Floats) -> Self:
        """The same constraints on new parameters, `transform @ old` in each block. Bounded ones must not change.

        The new parameters themselves become the local free parameters, so that the solver gains their conditioning.
        """
        matrix = transform @ self.matrix
        offset = (transform @ self.offset[:, :, None])[:, :, 0]
        local, slots = matrix[:, :, : self.width], matrix[:, :, self.width :]
        square = np.where(self.local[:, :, None] & self.local[:, None, :], local, np.eye(self.width))
        local = local @ np.linalg.inv(square)
        matrix = np.concatenate([local, slots - local @ slots], axis=2)
        return replace(self, matrix=np.where(np.abs(matrix) < 1e-14, 0, matrix), offset=offset)

    def take(self, blocks: Flags, width: int) -> Self:
        """The constraints on some blocks only, which have at most `width` parameters."""
        matrix = self.matrix[blocks, :width][:, :, [*range(width), *range(self.width, self.matrix.shape[2])]]
        offset, lower, upper = (array[blocks, :width] for array in (self.offset, self.lower, self.upper))
        return type(self)(matrix, offset, lower, upper, self.shared_index[blocks])._without_empty_slots()

    @property
    def width(self) -> int:
        """How many parameters a block has, which is also its number of local columns."""
        return int(self.offset.shape[1])

    @cached_property
    def active(self) -> Flags:
        """Blocks x columns: whether that free parameter moves any parameter of that block."""
        return np.asarray(self.matrix.any(axis=1))

    @property
    def local(self) -> Flags:
        """Blocks x parameters: those that have a local free parameter."""
        return self.active[:, : self.width]

    @cached_property
    def movable(self) -> Flags:
        """Blocks x parameters: those that are not fixed."""
        return np.asarray(self.matrix.any(axis=2))

    @cached_property
    def linked(self) -> Flags:
        """For each block, whether a shared parameter moves it."""
        return np.asarray(self.active[:, self.width :].any(axis=1))

    @cached_property
    def present(self) -> Flags:
        """Blocks x columns: whether the column stands for a free parameter at all."""
        return self.pooled(self.active.astype(float)) > 0

    @cached_property
    def free_count(self) -> int:
        return int(self.local.sum()) + len(np.unique(self.shared_index[self.active[:, self.width :]]))

    def nearest_free(self, values: Floats) -> Floats:
        """Blocks x columns: the free parameters that come nearest to these values, by least squares."""
        system = Arrowhead(self.matrix.swapaxes(1, 2) @ self.matrix, self.shared_index, ~self.present)
        return system.solve(self.free_gradient(values - self.offset))

    def impose(self, values: Floats) -> Floats:
        """The nearest values that meet the constraints."""
        if self._independent:
            return self._clipped(np.where(self.active, values, self.offset))
        return self.moved(self.offset, self.nearest_free(values))

    def moved(self, values: Floats, step: Floats) -> Floats:
        """The values after a step in the free parameters, cut off at the bounds."""
        change = step * self.active if self._independent else (self.matrix @ step[:, :, None])[:, :, 0]
        return self._clipped(values + change)

    def on_bound(self, values: Floats) -> Flags:
        """Blocks x parameters: those that are not fixed, and have reached a bound."""
        return ((values <= self.lower) | (values >= self.upper)) & self.movable

    def free_gradient(self, gradient: Floats) -> Floats:
        """By the chain rule, each block's part in the gradient with respect to the free parameters."""
        return (gradient[:, None, :] @ self.matrix)[:, 0]

    def free_information(self, information: Floats) -> Floats:
        """The same for second derivatives: blocks x columns x columns."""
        return self.matrix.swapaxes(1, 2) @ information @ self.matrix

    def pooled(self, parts: Floats, combine: np.ufunc = np.add, initial: float = 0.0) -> Floats:
        """With each slot's entry replaced by the sum (or other combination) over all slots that name its parameter."""
        if not self.shared_index.size:
            return parts
        totals = np.full(self.shared_index.max() + 1, initial)
        combine.at(totals, self.shared_index, parts[:, self.width :])
        return np.hstack([parts[:, : self.width], totals[self.shared_index]])

    def step_limits(self, values: Floats) -> tuple[Floats, Floats]:
        """Blocks x columns: the lowest and the highest step in each free parameter that stays within the bounds."""
        down, up = self.lower - values, self.upper - values
        if self._independent:
            return np.where(self.active, down, -np.inf), np.where(self.active, up, np.inf)
        moves = self.matrix != 0
        return (
            self.pooled(np.where(moves, down[:, :, None], -np.inf).max(axis=1), np.maximum, -np.inf),
            self.pooled(np.where(moves, up[:, :, None], np.inf).min(axis=1), np.minimum, np.inf),
        )

    def interior(self, values: Floats) -> Flags:
        """Blocks x columns: the free parameters that are clear of their bounds, and so have standard errors."""
        down, up = self.step_limits(values)
        return self.present & (down < 0) & (up > 0)

    def sparse_matrix(self, rows: Flags, columns: Flags) -> tuple[Any, Integers]:
        """The whole matrix in SciPy's form, for the chosen parameters (`rows`) and free parameters (`columns`).

        Also returns, as blocks x columns, each free parameter's column in it, or -1 where it was not chosen.
        """
        from scipy.sparse import csr_array

        local_count = self.offset.size
        identities = np.hstack([np.arange(local_count).reshape(self.offset.shape), local_count + self.shared_index])
        chosen = np.unique(identities[columns])
        numbers = np.where(columns, np.searchsorted(chosen, identities), -1)
        block, parameter, column = np.nonzero(self.matrix * columns[:, None, :])
        places = np.cumsum(rows).reshape(rows.shape)[block, parameter] - 1, numbers[block, column]
        return csr_array((self.matrix[block, parameter, column], places), shape=(rows.sum(), len(chosen))), numbers

    def _clipped(self, values: Floats) -> Floats:
        values = np.where(values < self.lower + _SNAP_TO_BOUND, self.lower, values)
        return np.where(values > self.upper - _SNAP_TO_BOUND, self.upper, values)

    def _without_empty_slots(self) -> Self:
        kept = self.active.any(axis=0) | (np.arange(self.matrix.shape[2]) < self.width)
        return replace(self, matrix=self.matrix[:, :, kept], shared_index=self.shared_index[:, kept[self.width :]])

    @cached_property
    def _independent(self) -> bool:
        """Whether each parameter is simply free or fixed. That is the common case, and needs no matrix products."""
        return not self.shared_index.size and bool((self.matrix == self.active[:, :, None] * np.eye(self.width)).all())
