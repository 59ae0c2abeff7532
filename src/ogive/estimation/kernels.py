"""The compiled loops over people. Each is serial, releases the GIL, and has a plain NumPy twin in the tests.

A list of lists is two arrays: list `n` is `entries[starts[n]:starts[n + 1]]`. A table has a row for each entry and a
column for each grid point, in whole tiles of `LANES`.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ogive.arrays import Floats, Integers
from ogive.estimation.lanes import LANES, larger, largest, load, repeat, store, total

_Function = TypeVar("_Function", bound=Callable[..., Any])

WINDOW_DEPTH = 20.0
"""A tile is skipped where the log-posterior at both its ends is this far below the highest end of any tile."""


def _kernel(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    except RuntimeError:  # there is nowhere to write the cache
        return cast(_Function, numba.njit(nogil=True, error_model="numpy")(function))


def _helper(function: _Function) -> _Function:
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy")(function))


@_helper
def _sum_tile(entries: Integers, first: int, last: int, table: Floats, column: int, start: Any) -> Any:
    for entry in range(first, last):
        start = start + load(table, entries[np.uint64(entry)] * table.shape[1] + column)
    return start


@_helper
def _exp(x: Any) -> Any:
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


@_helper
def _posterior(
    entries: Integers, first: int, last: int, table: Floats, ends: Floats, weights: Floats
) -> tuple[int, int, float, float]:
    """Fill `weights[low:high]` with one person's posterior times `mass`. Returns low, high, mass and log-likelihood.

    Row 0 of the tables is the population. `ends` is the table at the ends of its tiles: a first look there finds the
    window that holds the posterior, so a fine grid costs little more than a coarse one.
    """
    top = repeat(-np.inf)
    for column in range(0, ends.shape[1], LANES):
        tile = _sum_tile(entries, first, last, ends, column, load(ends, column))
        store(weights, column, tile)
        top = larger(top, tile)
    floor = largest(top) - WINDOW_DEPTH
    tiles = table.shape[1] // LANES
    low, high = tiles, 0
    for end in range(tiles + 1):
        inside = weights[np.uint64(end)] > floor
        low = min(low, end - 1 if inside else tiles)
        high = end + 1 if inside else high
    low, high = max(low, 0) * LANES, min(high, tiles) * LANES

    top = repeat(-np.inf)
    for column in range(low, high, LANES):
        tile = _sum_tile(entries, first, last, table, column, load(table, column))
        store(weights, column, tile)
        top = larger(top, tile)
    peak, masses = largest(top), repeat(0.0)
    for column in range(low, high, LANES):
        tile = _exp(load(weights, column) + repeat(-peak))
        store(weights, column, tile)
        masses = masses + tile
    mass = total(masses)
    return low, high, mass, peak + math.log(mass)


@_kernel
def sum_rows(starts: Integers, entries: Integers, table: Floats, sums: Floats) -> None:
    """For each list, the sum of the table rows that it names."""
    for index in range(len(starts) - 1):
        for column in range(0, table.shape[1], LANES):
            tile = _sum_tile(entries, starts[index], starts[index + 1], table, column, repeat(0.0))
            store(sums, index * table.shape[1] + column, tile)


@_kernel
def expect(
    starts: Integers, entries: Integers, sizes: Floats, table: Floats, ends: Floats, counts: Floats, weights: Floats
) -> float:
    """The E-step: add each person's posterior to their rows of `counts`, and to row 0. Returns the log-likelihood.

    `sizes` is how many times each person counts.
    """
    loglik = 0.0
    for person in range(len(starts) - 1):
        first, last = starts[person], starts[person + 1]
        low, high, mass, own = _posterior(entries, first, last, table, ends, weights)
        loglik += sizes[person] * own
        for column in range(low, high, LANES):
            posterior = load(weights, column) * repeat(sizes[person] / mass)
            store(counts, column, load(counts, column) + posterior)
            for entry in range(first, last):
                at = entries[np.uint64(entry)] * table.shape[1] + column
                store(counts, at, load(counts, at) + posterior)
    return loglik


@_kernel
def add_score_products(
    starts: Integers,
    entries: Integers,
    sizes: Floats,
    table: Floats,
    ends: Floats,
    cell_starts: Integers,
    cells: Integers,
    scores: Floats,
    firsts: Integers,
    of_means: bool,
    within_items: bool,
    sums: Floats,
    weights: Floats,
    centred: Floats,
    places: Integers,
) -> None:
    """Add up the posterior variance of each person's score vector or, `of_means`, its posterior mean times itself.

    `scores` is cells x parameters x grid, and item `n` has the parameters from `firsts[n]` on. Each pair of parameters
    goes to one side of the diagonal of `sums`, and the diagonal is halved. `within_items`, `sums` is one item wide.
    The last three arguments are scratch space.
    """
    categories, stride, products = len(scores) // (len(firsts) - 1), centred.shape[1], len(centred) - 1
    for person in range(len(starts) - 1):
        low, high, mass, _ = _posterior(entries, starts[person], starts[person + 1], table, ends, weights)
        while weights[low] < 1e-10 * mass:
            low += 1
        while weights[high - 1] < 1e-10 * mass:
            high -= 1
        for point in range(low, high):
            weights[point] /= mass
        size = 0
        for entry in range(starts[person], starts[person + 1]):
            for member in range(cell_starts[entries[entry]], cell_starts[entries[entry] + 1]):
                cell = cells[member]
                item = cell // categories
                for parameter in range(firsts[item + 1] - firsts[item]):
                    mean = 0.0
                    for point in range(low, high):
                        mean += weights[point] * scores[cell, parameter, point]
                    for point in range(low, high):
                        centred[point, size] = mean if of_means else scores[cell, parameter, point] - mean
                    places[0, size], places[1, size] = firsts[item] + parameter, parameter
                    size += 1
        for one in range(size):
            first = one - places[1, one] if within_items else 0
            for column in range(first, one + 1, LANES):
                tile = repeat(0.0)
                for point in range(low, high):
                    tile = tile + repeat(weights[point] * centred[point, one]) * load(centred, point * stride + column)
                store(centred, products * stride + column, tile * repeat(sizes[person]))
            centred[products, one] /= 2
            for other in range(first, one + 1):
                sums[places[0, one], np.uint64(places[int(within_items), other])] += centred[products, other]


@_helper
def _add_item(chances: Floats, before: int, most: int, item: int, steps: Integers, probabilities: Floats) -> int:
    """One step of Lord and Wingersky's recursion, in place, from totals up to `before`. Returns the new highest."""
    points, gain = chances.shape[1], 0
    for category in range(steps.shape[1]):
        gain = max(gain, steps[item, category])
    for score in range(min(before + gain, most), -1, -1):
        for column in range(0, points, LANES):
            tile = repeat(0.0)
            for category in range(steps.shape[1]):
                source = score - steps[item, category]
                if 0 <= source <= before:
                    chance = load(probabilities, (item * steps.shape[1] + category) * points + column)
                    tile = tile + chance * load(chances, source * points + column)
            # The floor keeps clear of denormal numbers, which are slow.
            store(chances, score * points + column, larger(tile, repeat(1e-280)))
    return min(before + gain, most)


@_kernel
def total_probabilities(items: Integers, steps: Integers, probabilities: Floats, chances: Floats) -> None:
    """Fill `chances`, totals x grid, with P(total | ability) on these items.

    `steps` is items x categories, in whole units from 0; `probabilities` is items x categories x grid.
    """
    highest = 0
    for column in range(0, chances.shape[1], LANES):
        store(chances, column, repeat(1.0))
    for item in items:
        highest = _add_item(chances, highest, len(chances) - 1, item, steps, probabilities)


@_kernel
def categories_with_totals(
    items: Integers, totals: Integers, weights: Floats, steps: Integers, probabilities: Floats, joint: Floats
) -> None:
    """Fill `joint`, cases x items x categories, with the chance of each category together with each case's total.

    `weights` is cases x grid. Each item needs the totals on all the others. Halving the items again and again, and
    adding the half that it is not in, gets those for all items in n log n steps.
    """
    depth, most, points = 0, totals.max(), weights.shape[1]
    while 1 << depth < len(items):
        depth += 1
    outside, highest = np.ones((depth + 1, most + 1, points)), np.zeros(depth + 1, np.int64)
    for place in range(len(items)):
        for level in range(depth):
            half = 1 << depth - level - 1
            if place % half == 0:
                highest[level + 1] = highest[level]
                for cell in range(0, (highest[level] + 1) * points, LANES):
                    store(outside[level + 1], cell, load(outside[level], cell))
                for item in items[place ^ half : (place ^ half) + half]:
                    highest[level + 1] = _add_item(outside[level + 1], highest[level + 1], most, item, steps, probabilities)
        for case in range(len(totals)):
            for category in range(steps.shape[1]):
                rest, tile = totals[case] - steps[items[place], category], repeat(0.0)
                for column in range(0, points * (0 <= rest <= highest[depth]), LANES):
                    chance = load(probabilities, (items[place] * steps.shape[1] + category) * points + column)
                    tile = tile + chance * load(weights, case * points + column) * load(outside[depth], rest * points + column)
                joint[case, place, category] = total(tile)
