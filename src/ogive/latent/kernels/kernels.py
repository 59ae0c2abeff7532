"""The compiled loops over people. `compiled.py` has the form of their arguments."""

import math
from typing import Any

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.compiled import add_tile, exp, helper, kernel, sum_tiles
from ogive.latent.kernels.lanes import LANES, gather, larger, load, repeat, store, total


@kernel
def narrow_windows(
    starts: Integers, entries: Integers, ends: Floats, tiles: int, depth: float, scratch: Floats, windows: Integers
) -> None:
    """From each person's columns of `ends` to their columns of the table whose tiles have those ends.

    A tile is left out where the log-posterior at both its ends is `depth` below the highest end.
    """
    for person in range(len(starts) - 1):
        left, right = windows[person, 0], windows[person, 1]
        floor = sum_tiles(entries, starts[person], starts[person + 1], ends, left, right, ends, scratch) - depth
        low, high = tiles, 0
        for end in range(left, min(right, tiles + 1)):
            inside = scratch[np.uint64(end)] > floor
            low = min(low, end - 1 if inside else tiles)
            high = end + 1 if inside else high
        windows[person, 0], windows[person, 1] = max(low, 0) * LANES, min(high, tiles) * LANES


@helper
def _posterior(
    entries: Integers, first: int, last: int, table: Floats, low: int, high: int, weights: Floats
) -> tuple[float, float]:
    """Fill `weights[low:high]` with one person's posterior times `mass`. The likelihood is mass x exp(peak).

    Row 0 of the tables is the population.
    """
    peak, masses = sum_tiles(entries, first, last, table, low, high, table, weights), repeat(0.0)
    for column in range(low, high, LANES):
        tile = exp(load(weights, column) + repeat(-peak))
        store(weights, column, tile)
        masses = masses + tile
    return total(masses), peak


@kernel
def sum_rows(starts: Integers, entries: Integers, table: Floats, sums: Floats) -> None:
    """For each list, add to its row of `sums` the table rows that it names."""
    for index in range(len(starts) - 1):
        own = sums[index]
        sum_tiles(entries, starts[index], starts[index + 1], table, 0, table.shape[1], own, own)


@kernel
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
            add_tile(entries, first, last, counts, column, posterior)
    return loglik


@helper
def _dot(one: Floats, first: int, other: Floats, second: int, low: int, high: int) -> Any:
    """Of two rows, which start at these places, over a window."""
    tile = repeat(0.0)
    for column in range(low, high, LANES):
        tile = tile + load(one, first + column) * load(other, second + column)
    return total(tile)


@helper
def _dots(one: Floats, starts: Integers, at: int, other: Floats, row: int, low: int, high: int) -> Any:
    """Of the eight rows that begin at `starts[at:]`, in lanes, with each of four rows of `other` from `row` on."""
    a = b = c = d = repeat(0.0)
    first, second, third, fourth = other[row], other[row + 1], other[row + 2], other[row + 3]
    for column in range(np.uint64(low), np.uint64(high)):
        tile = gather(one, starts, at, column)
        a, b = a + tile * repeat(first[column]), b + tile * repeat(second[column])
        c, d = c + tile * repeat(third[column]), d + tile * repeat(fourth[column])
    return a, b, c, d


@kernel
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


@helper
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


@kernel
def score_factors(
    starts: Integers,
    entries: Integers,
    sizes: Floats,
    table: Floats,
    windows: Integers,
    logits: Floats,
    score_starts: Integers,
    score_entries: Integers,
    scores: Floats,
    parameters: Integers,
    of_means: bool,
    weights: Floats,
    bases: Floats,
    offsets: Integers,
    factors: Floats,
    places: Integers,
    shapes: Integers,
) -> int:
    """For each person, a few rows whose products add up to the posterior variance of their score vector.

    The rows are its coefficients on `_polynomials`; `of_means`, there is one, the mean. Each row of the table has a
    list of rows of `scores`, which belong to `parameters`. A person gets rows of `factors`, a row of `places` that
    numbers their parameters, and in `shapes` how many rows and parameters. Returns how many people fitted in.
    """
    row, size = 0, len(logits)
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
        column, root, weighted = 0, repeat(math.sqrt(sizes[person])), bases[1]
        for entry in range(starts[person], starts[person + 1]):
            for member in range(score_starts[entries[entry]], score_starts[entries[entry] + 1]):
                score = score_entries[np.uint64(member)]
                offsets[np.uint64(column)] = score * size
                places[np.uint64(person), np.uint64(column)] = parameters[np.uint64(score)]
                column += 1
        while weights[low] < 1e-10 * mass:  # now point by point; a long test magnifies what is cut
            low += 1
        while weights[high - 1] < 1e-10 * mass:
            high -= 1
        # Eight scores by four degrees at a time. Whatever is past the last of either is never used.
        for degree in range(0, count, 4):
            for at in range(0, column, LANES):
                for step, tile in enumerate(_dots(scores, offsets, at, weighted, first + degree, low, high)):
                    store(factors, (row + degree + step) * factors.shape[1] + at, root * tile)
        shapes[person, 0], shapes[person, 1] = count, column
        row += count
    return len(starts) - 1


@kernel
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


@kernel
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


@helper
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


@kernel
def total_probabilities(items: Integers, steps: Integers, probabilities: Floats, chances: Floats) -> None:
    """Fill `chances`, totals x grid, with P(total | ability) on these items.

    `steps` is items x categories, in whole units from 0; `probabilities` is items x categories x grid.
    """
    highest = 0
    for column in range(0, chances.shape[1], LANES):
        store(chances, column, repeat(1.0))
    for item in items:
        highest = _add_item(chances, highest, len(chances) - 1, item, steps, probabilities)


@kernel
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
