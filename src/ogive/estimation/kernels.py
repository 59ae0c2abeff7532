"""The compiled loops over people. Each is serial, releases the GIL, and has a plain NumPy twin in the tests.

A list of lists is two arrays: list `n` is `entries[starts[n]:starts[n + 1]]`. A table has a row for each entry and a
column for each grid point, in whole tiles of `LANES`. Strips and banded matrices are two arrays each: see `banded.py`.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from ogive.arrays import Floats, Integers
from ogive.estimation.lanes import LANES, larger, largest, load, repeat, store, total

_Function = TypeVar("_Function", bound=Callable[..., Any])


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
def _sum_tiles(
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


@_helper
def _add_tile(entries: Integers, first: int, last: int, table: Floats, column: int, tile: Any) -> None:
    for entry in range(first, last):
        at = entries[np.uint64(entry)] * table.shape[1] + column
        store(table, at, load(table, at) + tile)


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


@_kernel
def narrow_windows(
    starts: Integers, entries: Integers, ends: Floats, tiles: int, depth: float, scratch: Floats, windows: Integers
) -> None:
    """From each person's columns of `ends` to their columns of the table whose tiles have those ends.

    A tile is left out where the log-posterior at both its ends is `depth` below the highest end.
    """
    for person in range(len(starts) - 1):
        left, right = windows[person, 0], windows[person, 1]
        floor = _sum_tiles(entries, starts[person], starts[person + 1], ends, left, right, ends, scratch) - depth
        low, high = tiles, 0
        for end in range(left, min(right, tiles + 1)):
            inside = scratch[np.uint64(end)] > floor
            low = min(low, end - 1 if inside else tiles)
            high = end + 1 if inside else high
        windows[person, 0], windows[person, 1] = max(low, 0) * LANES, min(high, tiles) * LANES


@_helper
def _posterior(
    entries: Integers, first: int, last: int, table: Floats, low: int, high: int, weights: Floats
) -> tuple[float, float]:
    """Fill `weights[low:high]` with one person's posterior times `mass`. The likelihood is mass x exp(peak).

    Row 0 of the tables is the population.
    """
    peak, masses = _sum_tiles(entries, first, last, table, low, high, table, weights), repeat(0.0)
    for column in range(low, high, LANES):
        tile = _exp(load(weights, column) + repeat(-peak))
        store(weights, column, tile)
        masses = masses + tile
    return total(masses), peak


@_kernel
def sum_rows(starts: Integers, entries: Integers, table: Floats, sums: Floats) -> None:
    """For each list, add to its row of `sums` the table rows that it names."""
    for index in range(len(starts) - 1):
        own = sums[index]
        _sum_tiles(entries, starts[index], starts[index + 1], table, 0, table.shape[1], own, own)


@_kernel
def sum_in_strips(
    starts: Integers, entries: Integers, order: Integers, table: Floats, windows: Integers, sums: Floats
) -> None:
    """`sum_rows` for the lists in `order`, onto strips in that order."""
    for turn, index in enumerate(order):
        own = sums[windows[2, turn] :]
        _sum_tiles(entries, starts[index], starts[index + 1], table, windows[0, turn], windows[1, turn], own, own)


@_kernel
def add_strips(
    starts: Integers, entries: Integers, order: Integers, table: Floats, windows: Integers, parts: Floats
) -> None:
    """The reverse: add each list's strip to the table rows that it names."""
    for turn, index in enumerate(order):
        for column in range(windows[0, turn], windows[1, turn], LANES):
            _add_tile(entries, starts[index], starts[index + 1], table, column, load(parts, windows[2, turn] + column))


@_kernel
def add_banded_products(
    given: Integers, rows: Floats, runs: Integers, band: Floats, wanted: Integers, sums: Floats
) -> None:
    """Add each strip of `rows`, times a banded matrix, to its strip of `sums`."""
    for index in range(given.shape[1]):
        for column in range(wanted[0, index], wanted[1, index], LANES):
            tile, at = np.uint64(column // LANES), wanted[2, index] + column
            product = load(sums, at)
            for row in range(max(runs[tile, 0], given[0, index]), min(runs[tile, 1], given[1, index])):
                weights = load(band, (runs[tile, 2] + row) * LANES)
                product = product + weights * repeat(rows[np.uint64(given[2, index] + row)])
            store(sums, at, product)


@_kernel
def find_windows(heights: Floats, columns: Integers, depth: float, windows: Integers) -> None:
    """From people's log-posteriors at these columns to their windows, 2 x people.

    The stretch between two of the columns is left out where both are `depth` below the highest.
    """
    last = len(columns) - 1
    for person in range(len(heights)):
        top = repeat(-np.inf)
        for column in range(0, len(columns), LANES):
            top = larger(top, load(heights, person * len(columns) + column))
        floor, low, high = largest(top) - depth, last, 0
        for end in range(len(columns)):
            outside = heights[person, end] < floor
            low, high = min(low, last if outside else end), high if outside else end
        windows[0, person] = columns[max(low - 1, 0)] // LANES * LANES
        windows[1, person] = -(-columns[min(high + 1, last)] // LANES) * LANES


@_kernel
def to_posteriors(
    windows: Integers, strips: Floats, prior: Floats, sizes: Floats, depth: float, population: Floats
) -> float:
    """Turn each person's log-likelihoods into their posterior times their size, and add that to `population`.

    Their strip shrinks to the tiles that come within `depth` of their peak. Returns the log-likelihood.
    """
    loglik = 0.0
    for person, size in enumerate(sizes):
        own, low, high = strips[windows[2, person] :], windows[0, person], windows[1, person]
        top, masses = repeat(-np.inf), repeat(0.0)
        for column in range(low, high, LANES):
            store(own, column, load(own, column) + load(prior, column))
            top = larger(top, load(own, column))
        peak = largest(top)
        while low + LANES < high and largest(load(own, low)) < peak - depth:
            low += LANES
        while low + LANES < high and largest(load(own, high - LANES)) < peak - depth:
            high -= LANES
        for column in range(low, high, LANES):
            store(own, column, _exp(load(own, column) + repeat(-peak)))
            masses = masses + load(own, column)
        for column in range(low, high, LANES):
            store(own, column, load(own, column) * repeat(size / total(masses)))
            store(population, column, load(population, column) + load(own, column))
        loglik += size * (peak + math.log(total(masses)))
        windows[0, person], windows[1, person] = low, high
    return loglik


@_kernel
def expect(
    starts: Integers,
    entries: Integers,
    table: Floats,
    windows: Integers,
    order: Integers,
    sizes: Floats,
    counts: Floats,
    weights: Floats,
) -> float:
    """The E-step: add each person's posterior to their rows of `counts`, and to row 0. Returns the log-likelihood.

    `sizes` is how many times each person counts.
    """
    loglik, masses = 0.0, 1.0
    for turn, person in enumerate(order):
        first, last, low, high = starts[person], starts[person + 1], windows[person, 0], windows[person, 1]
        mass, peak = _posterior(entries, first, last, table, low, high, weights)
        loglik += sizes[person] * peak
        masses *= mass
        if masses > 1e200 or turn + 1 == len(order) or sizes[order[turn + 1]] != sizes[person]:  # logs are slow
            loglik, masses = loglik + sizes[person] * math.log(masses), 1.0
        for column in range(low, high, LANES):
            posterior = load(weights, column) * repeat(sizes[person] / mass)
            store(counts, column, load(counts, column) + posterior)
            _add_tile(entries, first, last, counts, column, posterior)
    return loglik


@_helper
def _dot(one: Floats, first: int, other: Floats, second: int, low: int, high: int) -> Any:
    """Of two rows, which start at these places, over a window."""
    tile = repeat(0.0)
    for column in range(low, high, LANES):
        tile = tile + load(one, first + column) * load(other, second + column)
    return total(tile)


@_helper
def _four_dots(one: Floats, first: int, other: Floats, second: int, size: int, low: int, high: int) -> Any:
    """Of one row with four that follow each other."""
    a = b = c = d = repeat(0.0)
    for column in range(low, high, LANES):
        tile, at = load(one, first + column), second + column
        a, b = a + tile * load(other, at), b + tile * load(other, at + size)
        c, d = c + tile * load(other, at + 2 * size), d + tile * load(other, at + 3 * size)
    return total(a), total(b), total(c), total(d)


@_kernel
def posterior_means(
    starts: Integers,
    entries: Integers,
    table: Floats,
    windows: Integers,
    order: Integers,
    curves: Floats,
    weights: Floats,
    found: Floats,
) -> None:
    """Fill `found`, people x rows of `curves`, with each person's posterior mean of each row."""
    for person in order:
        low, high = windows[person, 0], windows[person, 1]
        mass, _ = _posterior(entries, starts[person], starts[person + 1], table, low, high, weights)
        for row in range(len(curves)):
            found[person, row] = _dot(weights, 0, curves, row * curves.shape[1], low, high) / mass


@_helper
def _polynomials(weights: Floats, low: int, high: int, mass: float, logits: Floats, bases: Floats) -> int:
    """Polynomials in ability that are orthonormal under a posterior, in `bases[0]`; and times it, in `bases[1]`.

    Returns how many. The more logits the posterior spans, the more it takes to follow an item's curve across it.
    """
    size, plain, weighted, wanted = len(logits), bases[0], bases[1], len(bases[0])
    for column in range(low, high, LANES):
        store(plain, column, repeat(1.0))
        store(weighted, column, load(weights, column) * repeat(1 / mass))
    for degree in range(1, len(plain)):
        row = degree * size
        for column in range(low, high, LANES):
            store(plain, row + column, load(plain, row - size + column) * load(logits, column))
        for lower in range(degree - 1, -1, -1):
            overlap = repeat(-_dot(plain, row, weighted, lower * size, low, high))
            for column in range(low, high, LANES):
                store(plain, row + column, load(plain, row + column) + overlap * load(plain, lower * size + column))
        for column in range(low, high, LANES):
            store(weighted, row + column, load(plain, row + column) * load(weighted, column))
        length = math.sqrt(_dot(plain, row, weighted, row, low, high))
        if length < 1e-4:
            return degree
        for column in range(low, high, LANES):
            store(plain, row + column, load(plain, row + column) * repeat(1 / length))
            store(weighted, row + column, load(weighted, row + column) * repeat(1 / length))
        if degree == 1:
            wanted = 5 + 4 * int(2 * length**2)
        if degree + 1 == wanted:
            return degree + 1
    return len(plain)


@_kernel
def score_factors(
    starts: Integers,
    entries: Integers,
    sizes: Floats,
    table: Floats,
    windows: Integers,
    logits: Floats,
    cell_starts: Integers,
    cells: Integers,
    scores: Floats,
    firsts: Integers,
    of_means: bool,
    weights: Floats,
    bases: Floats,
    factors: Floats,
    places: Integers,
    shapes: Integers,
) -> int:
    """For each person, a few rows whose products add up to the posterior variance of their score vector.

    The rows are its coefficients on `_polynomials`; `of_means`, there is one, the mean. `scores` is cells x parameters
    x grid, and item `n` has the parameters from `firsts[n]` on. A person gets rows of `factors`, a row of `places`
    that numbers their parameters, and in `shapes` how many rows and parameters. Returns how many people fitted in.
    """
    categories, row, size = len(scores) // (len(firsts) - 1), 0, len(logits)
    for person in range(len(starts) - 1):
        if row + len(bases[0]) > len(factors) or person == len(places):
            return person
        low, high = windows[person, 0], windows[person, 1]
        mass, _ = _posterior(entries, starts[person], starts[person + 1], table, low, high, weights)
        while total(load(weights, low)) < 1e-8 * mass:
            low += LANES
        while total(load(weights, high - LANES)) < 1e-8 * mass:
            high -= LANES
        count = _polynomials(weights, low, high, mass, logits, bases)
        first, count = (0, 1) if of_means else (1, count - 1)
        column, root, weighted = 0, math.sqrt(sizes[person]), bases[1]
        for entry in range(starts[person], starts[person + 1]):
            for member in range(cell_starts[entries[entry]], cell_starts[entries[entry] + 1]):
                cell = cells[np.uint64(member)]
                item = np.uint64(np.uint32(cell) // np.uint32(categories))
                for parameter in range(firsts[item + np.uint64(1)] - firsts[item]):
                    at = (cell * scores.shape[1] + parameter) * size
                    for degree in range(0, count, 4):  # four at a time, with any past the last written over later
                        basis, target = (first + degree) * size, np.uint64(row + degree)
                        for step, product in enumerate(_four_dots(scores, at, weighted, basis, size, low, high)):
                            factors[target + np.uint64(step), np.uint64(column)] = root * product
                    places[np.uint64(person), np.uint64(column)] = firsts[item] + parameter
                    column += 1
        shapes[person, 0], shapes[person, 1] = count, column
        row += count
    return len(starts) - 1


@_kernel
def add_complete_products(factors: Floats, rows: int, sums: Floats) -> None:
    """`add_products` where all rows have the same parameters. Each pair is added once, on or below the diagonal.

    The linear algebra library's own threads would fight with those that this runs on. Both are whole tiles wide.
    """
    width = factors.shape[1]
    for start in range(0, rows, 32):  # in strips that stay in the cache
        for one in range(0, width, 4):
            for column in range(0, one + 4, LANES):
                at = one * width + column
                a = load(sums, at)
                b = load(sums, at + width)
                c = load(sums, at + 2 * width)
                d = load(sums, at + 3 * width)
                for row in range(start, min(start + 32, rows)):
                    tile, own = load(factors, row * width + column), factors[np.uint64(row)]
                    a = a + tile * repeat(own[np.uint64(one)])
                    b = b + tile * repeat(own[np.uint64(one + 1)])
                    c = c + tile * repeat(own[np.uint64(one + 2)])
                    d = d + tile * repeat(own[np.uint64(one + 3)])
                for step, tile in enumerate((a, b, c, d)):
                    store(sums, at + step * width, tile)


@_kernel
def add_products(factors: Floats, places: Integers, shapes: Integers, within: Integers, sums: Floats) -> None:
    """Add each person's products from `score_factors` to one side of the diagonal of `sums`, with the diagonal halved.

    Where `sums` is only one item wide, `within` is each parameter's place in its item, and items are kept apart.
    """
    row, apart = 0, sums.shape[1] < len(sums)
    for person in range(len(shapes)):
        count, own = shapes[person, 0], places[person]
        for one in range(shapes[person, 1]):
            target = sums[own[one]]
            for other in range(one - within[own[one]] if apart else 0, one + 1):
                product = 0.0
                for degree in range(row, row + count):
                    product += factors[np.uint64(degree), np.uint64(one)] * factors[np.uint64(degree), np.uint64(other)]
                place = own[np.uint64(other)]
                target[np.uint64(within[place] if apart else place)] += product / 2 if one == other else product
        row += count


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
    outside = np.ones((depth + 1, most + 1, points))
    highest = np.zeros(depth + 1, np.int64)
    for place in range(len(items)):
        for level in range(depth):
            half = 1 << depth - level - 1
            if place % half == 0:
                highest[level + 1] = highest[level]
                for cell in range(0, (highest[level] + 1) * points, LANES):
                    store(outside[level + 1], cell, load(outside[level], cell))
                for item in items[place ^ half : (place ^ half) + half]:
                    highest[level + 1] = _add_item(
                        outside[level + 1], highest[level + 1], most, item, steps, probabilities
                    )
        for case in range(len(totals)):
            for category in range(steps.shape[1]):
                rest, tile = totals[case] - steps[items[place], category], repeat(0.0)
                for column in range(0, points * (0 <= rest <= highest[depth]), LANES):
                    chance = load(probabilities, (items[place] * steps.shape[1] + category) * points + column)
                    tile = tile + chance * load(weights, case * points + column) * load(
                        outside[depth], rest * points + column
                    )
                joint[case, place, category] = total(tile)
