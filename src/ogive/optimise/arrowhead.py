"""Linear systems in the free parameters of `Constraints`, whose matrix is a block arrowhead.

Each block has a square matrix [[A, B], [Bᵀ, C]] over its local columns and its slots. Local parameters of different
blocks do not meet, so they are eliminated block by block. That leaves one system in the shared parameters: the Schur
complement S, which is the sum over blocks of C - Bᵀ A⁻¹ B, each added at the parameters that its slots name.
"""

from typing import Any

import numpy as np

from ogive.arrays import Flags, Floats, Integers

_RIDGE = 1e-13  # relative to the diagonal, so that a flat direction can be solved for
_MOST_DENSE = 100  # shared parameters; with no more, a dense solve takes less time than setting up a sparse one


class Arrowhead:
    def __init__(self, blocks: Floats, shared_index: Integers, fixed: Flags) -> None:
        """`blocks` is blocks x columns x columns. The columns that are `fixed` take no part, and come out as 0."""
        self._index, self._fixed, self._width = shared_index, fixed, blocks.shape[1] - shared_index.shape[1]
        self._absent = fixed[:, :, None] | fixed[:, None, :]
        self._blocks = np.where(self._absent, 0, blocks)
        diagonal = np.einsum("bcc->bc", self._blocks)
        diagonal += fixed + _RIDGE * diagonal + 1e-20

    def solve(self, right: Floats) -> Floats:
        """`right` is each block's part in the right-hand side: blocks x columns, or blocks x columns x systems."""
        if right.ndim == 2:
            return self.solve(right[:, :, None])[:, :, 0]
        blocks, width, right = self._blocks, self._width, np.where(self._fixed[:, :, None], 0, right)
        if not self._index.size:
            return np.asarray(np.linalg.solve(blocks, right), float)
        sides = np.concatenate([right[:, :width], blocks[:, :width, width:]], axis=2)
        local, coupling = np.split(np.linalg.solve(blocks[:, :width, :width], sides), [right.shape[2]], axis=2)
        reduced = np.zeros((self._index.max() + 1, right.shape[2]))
        np.add.at(reduced, self._index, right[:, width:] - blocks[:, width:, :width] @ local)
        shared = self._solve_shared(coupling, reduced)[self._index]
        return np.concatenate([local - coupling @ shared, shared], axis=1)

    def inverse_blocks(self, middle: Floats | None = None) -> Floats:
        """Each block's part of the inverse H⁻¹; or, given the blocks of a matrix M as `middle`, of H⁻¹ M H⁻¹."""
        blocks, width, slots = self._blocks, self._width, self._index.shape[1]
        local = np.zeros_like(blocks)
        local[:, :width, :width] = np.linalg.inv(blocks[:, :width, :width])
        coupling = local[:, :width, :width] @ blocks[:, :width, width:]
        # H⁻¹ = local + F S⁻¹ Fᵀ, where F says how each block's columns follow its shared parameters.
        follow = np.concatenate([-coupling, np.tile(np.eye(slots), (len(blocks), 1, 1))], axis=1)
        shared = self._solve_shared(coupling, np.eye(self._index.max(initial=-1) + 1))

        def through_shared(matrix: Floats) -> Floats:
            named: Floats = matrix[self._index[:, :, None], self._index[:, None, :]]
            return np.asarray(follow @ named @ follow.swapaxes(1, 2))

        if middle is None:
            return np.where(self._absent, 0, local + through_shared(shared))
        middle = np.where(self._absent, 0, middle)
        crossed = local @ middle @ through_shared(shared)
        outer = through_shared(shared @ self._assembled(follow.swapaxes(1, 2) @ middle @ follow) @ shared)
        return np.where(self._absent, 0, local @ middle @ local + crossed + crossed.swapaxes(1, 2) + outer)

    def _solve_shared(self, coupling: Floats, right: Floats) -> Floats:
        """S⁻¹ `right`, where `coupling` is each block's A⁻¹ B."""
        blocks, width = self._blocks, self._width
        unnamed = np.bincount(self._index.ravel()) == 0  # numbers that no slot has would leave S singular
        schur = self._assembled(blocks[:, width:, width:] - blocks[:, width:, :width] @ coupling)
        if isinstance(schur, np.ndarray):
            return np.asarray(np.linalg.solve(schur + np.diag(unnamed), right), float)
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import splu

        return np.asarray(splu(schur + diags_array(1.0 * unnamed), "MMD_AT_PLUS_A").solve(right))

    def _assembled(self, parts: Floats) -> Any:
        """From blocks x slots x slots to one matrix over the shared parameters, which is sparse if they are many."""
        size = self._index.max(initial=-1) + 1
        rows, columns = (each.ravel() for each in np.broadcast_arrays(self._index[:, :, None], self._index[:, None, :]))
        if size <= _MOST_DENSE:
            return np.bincount(rows * size + columns, parts.ravel(), size**2).reshape(size, size)
        from scipy.sparse import csc_array

        return csc_array((parts.ravel(), (rows, columns)), shape=(size, size))
