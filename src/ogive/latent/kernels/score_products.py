"""Sums over people of the posterior covariance of the score: the missing information in Louis's identity.

A person's score s(θ) is the gradient of their log-likelihood at a known ability θ. It is smooth in θ, so it is expanded
in polynomials that are orthonormal under their posterior: s = c₀ + Σ cₖ pₖ(θ). Its mean is then c₀, and its covariance
is Σ cₖ cₖᵀ. A few terms give that to about a part in 100,000, where plain quadrature would take one for each node.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.compiled import dot, helper, kernel
from ogive.latent.kernels.lanes import LANES, aligned_zeros, gather, load, repeat, store, total
from ogive.latent.kernels.lists import Lists
from ogive.latent.kernels.posteriors import Posteriors, fill_posterior

_MOST_DEGREES = 1 + 64  # with the constant; a slope of 10 on a short test needs them all
_COEFFICIENTS_AT_ONCE = 200_000


class Scores(NamedTuple):
    """The derivatives of a table's rows, by the parameters that each row depends on."""

    of_row: Lists
    """For each row of the table, its rows of `derivatives`."""
    derivatives: Floats
    """A row for each pair of a category and a parameter, and a column for each node."""
    parameters: Integers
    """For each of those rows, the number of its parameter."""
    place_in_block: Integers
    """For each parameter, its place among those of its own item or group."""
    most_for_a_person: int
    """The most parameters that one person's answers depend on."""
    logits: Floats
    """The nodes, in logits of the steepest item. A posterior that spans more of those needs more polynomials."""


def score_products(
    posteriors: Posteriors, people: Lists, weights: Floats, scores: Scores, *, whole: bool, of_means: bool
) -> Floats:
    """The weighted sum of these people's Cov(s) or, `of_means`, of their E(s) E(s)ᵀ. Only one triangle is filled.

    Each pair of parameters is added on one side of the diagonal, and the diagonal is halved, so the caller adds the
    transpose. The result is parameters x parameters if `whole`, and otherwise parameters x those of the same block.
    """
    count, nodes = len(scores.place_in_block), len(scores.logits)
    longest = -(-scores.most_for_a_person // LANES) * LANES
    room = max(3 * _MOST_DEGREES, _COEFFICIENTS_AT_ONCE // max(longest, 1))
    factors, places = aligned_zeros(room, longest), np.empty((room // 3, longest), np.int64)
    shapes = np.empty((room // 3, 2), np.int64)
    degrees = 4 if of_means else _MOST_DEGREES  # a mean needs only the constant, but they are read four at a time
    scratch = posteriors.scratch(), np.zeros((2, degrees, nodes)), np.zeros(longest, np.int64), factors, places, shapes
    # Where everyone has every parameter, the products are one matrix product.
    had = scores.of_row.lengths[people.entries[people.starts[0] : people.starts[-1]]].sum()
    complete = whole and had == count * len(people)
    sums = np.zeros((count, count if whole else scores.place_in_block.max() + 1))
    in_order = aligned_zeros(longest * complete, longest)
    windows, start = posteriors.windows(people), 0
    while start < len(people):
        arguments: tuple[Any, ...] = people.starts[start:], people.entries, weights[start:], posteriors.table
        arguments += windows[start:], scores.logits, scores.of_row.starts, scores.of_row.entries, scores.derivatives
        arguments += scores.parameters, of_means, *scratch
        done = _score_factors(*arguments)
        if complete:
            _add_complete_products(factors, int(shapes[:done, 0].sum()), in_order)
        else:
            _add_products(factors, places, shapes[:done], scores.place_in_block, sums)
        start += done
    if complete:
        sums[np.ix_(places[0, :count], places[0, :count])] = np.tril(in_order[:count, :count]) * (1 - np.eye(count) / 2)
    return sums


@helper
def _dots(one: Floats, starts: Integers, at: int, other: Floats, row: int, low: int, high: int) -> Any:
    """Dot products of the eight rows that begin at `starts[at:]` with four rows of `other`, as four tiles."""
    a = b = c = d = repeat(0.0)
    first, second, third, fourth = other[row], other[row + 1], other[row + 2], other[row + 3]
    for column in range(np.uint64(low), np.uint64(high)):
        tile = gather(one, starts, at, column)
        a, b = a + tile * repeat(first[column]), b + tile * repeat(second[column])
        c, d = c + tile * repeat(third[column]), d + tile * repeat(fourth[column])
    return a, b, c, d


@helper
def _polynomials(posterior: Floats, low: int, high: int, mass: float, logits: Floats, bases: Floats) -> int:
    """Polynomials in ability that are orthonormal under a posterior, in `bases[0]`; and times it, in `bases[1]`.

    Returns how many. The more logits the posterior spans, the more it takes to follow an item's curve across it.
    """
    size, plain, weighted, wanted = len(logits), bases[0], bases[1], len(bases[0])
    for column in range(low, high, LANES):
        store(plain, column, repeat(1.0))
        store(weighted, column, load(posterior, column) * repeat(1 / mass))
    for degree in range(1, len(plain)):
        row = degree * size
        for column in range(low, high, LANES):
            store(plain, row + column, load(plain, row - size + column) * load(logits, column))
        for lower in range(degree - 1, -1, -1):
            overlap = repeat(-dot(plain, row, weighted, lower * size, low, high))
            for column in range(low, high, LANES):
                store(plain, row + column, load(plain, row + column) + overlap * load(plain, lower * size + column))
        for column in range(low, high, LANES):
            store(weighted, row + column, load(plain, row + column) * load(weighted, column))
        length = math.sqrt(dot(plain, row, weighted, row, low, high))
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
def _score_factors(
    starts: Integers,
    entries: Integers,
    weights: Floats,
    table: Floats,
    windows: Integers,
    logits: Floats,
    score_starts: Integers,
    score_entries: Integers,
    scores: Floats,
    parameters: Integers,
    of_means: bool,
    posterior: Floats,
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
        mass, _ = fill_posterior(entries, starts[person], starts[person + 1], table, low, high, posterior)
        while total(load(posterior, low)) < 1e-8 * mass:
            low += LANES
        while total(load(posterior, high - LANES)) < 1e-8 * mass:
            high -= LANES
        count = _polynomials(posterior, low, high, mass, logits, bases)
        first, count = (0, 1) if of_means else (1, count - 1)
        column, root, weighted = 0, repeat(math.sqrt(weights[person])), bases[1]
        for entry in range(starts[person], starts[person + 1]):
            for member in range(score_starts[entries[entry]], score_starts[entries[entry] + 1]):
                score = score_entries[np.uint64(member)]
                offsets[np.uint64(column)] = score * size
                places[np.uint64(person), np.uint64(column)] = parameters[np.uint64(score)]
                column += 1
        while posterior[low] < 1e-10 * mass:  # now node by node; a long test magnifies what is cut
            low += 1
        while posterior[high - 1] < 1e-10 * mass:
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
def _add_complete_products(factors: Floats, rows: int, sums: Floats) -> None:
    """`_add_products` where all people have the same parameters. Only the lower triangle of `sums` is complete.

    It avoids BLAS, whose threads would fight with those that this runs on. `factors` and `sums` are whole tiles wide.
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
                    tile, factor = load(factors, row * width + column), factors[np.uint64(row)]
                    a = a + tile * repeat(factor[np.uint64(one)])
                    b = b + tile * repeat(factor[np.uint64(one + 1)])
                    c = c + tile * repeat(factor[np.uint64(one + 2)])
                    d = d + tile * repeat(factor[np.uint64(one + 3)])
                for step, tile in enumerate((a, b, c, d)):
                    store(sums, at + step * width, tile)


@kernel
def _add_products(factors: Floats, places: Integers, shapes: Integers, within: Integers, sums: Floats) -> None:
    """Add each person's products from `_score_factors` to one side of the diagonal of `sums`, with the diagonal halved.

    Where `sums` is only one item wide, `within` is each parameter's place in its item, and items are kept apart.
    """
    row, apart = 0, sums.shape[1] < len(sums)
    for person in range(len(shapes)):
        count, place_of = shapes[person, 0], places[person]
        for one in range(shapes[person, 1]):
            target = sums[place_of[one]]
            for other in range(one - within[place_of[one]] if apart else 0, one + 1):
                product = 0.0
                for degree in range(row, row + count):
                    product += factors[np.uint64(degree), np.uint64(one)] * factors[np.uint64(degree), np.uint64(other)]
                place = place_of[np.uint64(other)]
                target[np.uint64(within[place] if apart else place)] += product / 2 if one == other else product
        row += count
