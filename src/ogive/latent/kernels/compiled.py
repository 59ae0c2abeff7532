"""How kernels are compiled, and the inner loops that they share.

Each kernel is serial, releases the GIL, and has a plain NumPy twin in the tests. numba's cache does not see edits here
or in `lanes.py`: touch the files of kernels after one.

A list of lists is two arrays: list `n` is `entries[starts[n]:starts[n + 1]]`. A table has a row for each entry and a
column for each grid point, in whole tiles of `LANES`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.lanes import LANES, larger, largest, load, repeat, store

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    except RuntimeError:  # there is nowhere to write the cache
        return cast(_Function, numba.njit(nogil=True, error_model="numpy")(function))


def helper(function: _Function) -> _Function:
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy")(function))


@helper
def _sum_tile(entries: Integers, first: int, last: int, table: Floats, column: int, start: Any) -> Any:
    for entry in range(first, last):
        start = start + load(table, entries[np.uint64(entry)] * table.shape[1] + column)
    return start


@helper
def sum_tiles(
    entries: Integers, first: int, last: int, table: Floats, low: int, high: int, start: Floats, sums: Floats
) -> Any:
    """Fill `sums[low:high]` with the first row of `start` plus these rows of the table. Returns the largest."""
    top = repeat(-np.inf)
    while low + 3 * LANES <= high:  # three at a time, as a large table gives up neighbours soonest
        a, b, c = load(start, low), load(start, low + LANES), load(start, low + 2 * LANES)
        for entry in range(first, last):
            at = entries[np.uint64(entry)] * table.shape[1] + low
            a, b, c = a + load(table, at), b + load(table, at + LANES), c + load(table, at + 2 * LANES)
        for tile in (a, b, c):
            store(sums, low, tile)
            top, low = larger(top, tile), low + LANES
    for column in range(low, high, LANES):
        tile = _sum_tile(entries, first, last, table, column, load(start, column))
        store(sums, column, tile)
        top = larger(top, tile)
    return largest(top)


@helper
def add_tile(entries: Integers, first: int, last: int, table: Floats, column: int, tile: Any) -> None:
    for entry in range(first, last):
        at = entries[np.uint64(entry)] * table.shape[1] + column
        store(table, at, load(table, at) + tile)


@helper
def exp(x: Any) -> Any:
    """exp(x) for x <= 0, to within 1e-13: the series for exp(x / 128), squared seven times.

    The maths library's takes one number at a time, and would cost more than the rest of the E-step together.
    """
    small = larger(x, repeat(-100.0)) * repeat(1 / 128)
    result = repeat(1 / 5040)
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        result = result * small + repeat(1 / factorial)
    for _ in range(7):
        result = result * result
    return result
