"""How kernels are compiled, and the inner loops that they share.

Each kernel is serial, releases the GIL, and has a plain NumPy twin in the tests. numba's cache does not see edits here
or in `lanes.py`: touch the files of kernels after one.

A kernel gets `Lists` as its two arrays, `starts` and `entries`. An entry is the number of a table's row.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.lanes import LANES, larger, largest, load, repeat, store, total

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a loop that Python calls."""
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    except RuntimeError:  # there is nowhere to write the cache
        return cast(_Function, numba.njit(nogil=True, error_model="numpy")(function))


def helper(function: _Function) -> _Function:
    """Compile a function that is inlined into kernels."""
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy")(function))


@helper
def sum_table_rows(entries: Integers, first: int, last: int, table: Floats, low: int, high: int, sums: Floats) -> Any:
    """Fill `sums[low:high]` with the sum of the table's rows `entries[first:last]`. Returns the largest of those."""
    top, width = repeat(-np.inf), table.shape[1]
    while low + 3 * LANES <= high:  # three tiles at a time, as neighbours come out of a large table together
        a = b = c = repeat(0.0)
        for entry in range(first, last):
            at = entries[np.uint64(entry)] * width + low
            a, b, c = a + load(table, at), b + load(table, at + LANES), c + load(table, at + 2 * LANES)
        for tile in (a, b, c):
            store(sums, low, tile)
            top, low = larger(top, tile), low + LANES
    for column in range(low, high, LANES):
        tile = repeat(0.0)
        for entry in range(first, last):
            tile = tile + load(table, entries[np.uint64(entry)] * width + column)
        store(sums, column, tile)
        top = larger(top, tile)
    return largest(top)


@helper
def dot(one: Floats, first: int, other: Floats, second: int, low: int, high: int) -> Any:
    """The dot product, over columns `low` to `high`, of the rows that start at flat indices `first` and `second`."""
    tile = repeat(0.0)
    for column in range(low, high, LANES):
        tile = tile + load(one, first + column) * load(other, second + column)
    return total(tile)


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
