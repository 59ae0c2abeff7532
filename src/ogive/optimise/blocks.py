"""Linear algebra for a matrix that is a block for each item, joined only through a few shared columns.

`blocks` is items x columns x columns, with the `own` columns first. The shared ones are eliminated by the Schur
complement, so the cost is one small solve an item, whatever their number. `held` columns take no part.
"""

import numpy as np

from ogive.arrays import Flags, Floats

_RIDGE = 1e-13  # lets a flat direction be solved for


def solve(blocks: Floats, pull: Floats, held: Flags, own: int) -> Floats:
    return solve_each(blocks, pull[:, :, None], held, own)[:, :, 0]


def solve_each(blocks: Floats, pulls: Floats, held: Flags, own: int) -> Floats:
    """For several pulls at once, along the last axis."""
    blocks, pulls = _without(blocks, held), np.where(held[:, :, None], 0, pulls)
    if blocks.shape[1] == own:
        return np.asarray(np.linalg.solve(blocks, pulls), float)
    solved = np.linalg.solve(blocks[:, :own, :own], np.concatenate([pulls[:, :own], blocks[:, :own, own:]], axis=2))
    alone, reach = np.split(solved, [pulls.shape[2]], axis=2)
    common = np.linalg.solve(_schur(blocks, reach, own), (pulls[:, own:] - blocks[:, own:, :own] @ alone).sum(axis=0))
    return np.concatenate([alone - reach @ common, np.tile(common, (len(blocks), 1, 1))], axis=1)


def inverse(blocks: Floats, held: Flags, own: int, filling: Floats | None = None) -> Floats:
    """Each item's block of the inverse; or, given the `filling`, of the sandwich inverse x filling x inverse."""
    blocks, shared = _without(blocks, held), blocks.shape[1] - own
    alone = np.zeros_like(blocks)
    alone[:, :own, :own] = np.linalg.inv(blocks[:, :own, :own])
    reach = alone[:, :own, :own] @ blocks[:, :own, own:]
    # How each item's columns follow the shared ones.
    follows = np.concatenate([-reach, np.tile(np.eye(shared), (len(blocks), 1, 1))], axis=1)
    spread = follows @ np.linalg.inv(_schur(blocks, reach, own))
    across = follows.swapaxes(1, 2)
    absent = held[:, :, None] | held[:, None, :]
    if filling is None:
        return np.where(absent, 0, alone + spread @ across)
    filling = np.where(absent, 0, filling)
    crossed = alone @ filling @ spread @ across
    common = (across @ filling @ follows).sum(axis=0)
    sandwich = alone @ filling @ alone + crossed + crossed.swapaxes(1, 2) + spread @ common @ spread.swapaxes(1, 2)
    return np.where(absent, 0, sandwich)


def _schur(blocks: Floats, reach: Floats, own: int) -> Floats:
    complement: Floats = (blocks[:, own:, own:] - blocks[:, own:, :own] @ reach).sum(axis=0)
    return complement


def _without(blocks: Floats, held: Flags) -> Floats:
    """With held columns cut loose from the others, and every block invertible."""
    blocks = np.where(held[:, :, None] | held[:, None, :], 0, blocks)
    diagonal = np.arange(held.shape[1])
    blocks[:, diagonal, diagonal] += held + _RIDGE * blocks[:, diagonal, diagonal] + 1e-20
    return blocks
