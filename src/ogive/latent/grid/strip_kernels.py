"""The compiled loops for long tests. Strips and banded matrices are two arrays each: see `banded.py`."""

import math

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.compiled import add_tile, exp, kernel, sum_tiles
from ogive.latent.kernels.lanes import LANES, larger, largest, load, repeat, store, total


@kernel
def sum_in_strips(
    starts: Integers, entries: Integers, order: Integers, table: Floats, windows: Integers, sums: Floats
) -> None:
    """`sum_rows` for the lists in `order`, onto strips in that order."""
    for turn, index in enumerate(order):
        own = sums[windows[2, turn] :]
        sum_tiles(entries, starts[index], starts[index + 1], table, windows[0, turn], windows[1, turn], own, own)


@kernel
def add_strips(
    starts: Integers, entries: Integers, order: Integers, table: Floats, windows: Integers, parts: Floats
) -> None:
    """The reverse: add each list's strip to the table rows that it names."""
    for turn, index in enumerate(order):
        for column in range(windows[0, turn], windows[1, turn], LANES):
            add_tile(entries, starts[index], starts[index + 1], table, column, load(parts, windows[2, turn] + column))


@kernel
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


@kernel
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


@kernel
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
            store(own, column, exp(load(own, column) + repeat(-peak)))
            masses = masses + load(own, column)
        for column in range(low, high, LANES):
            store(own, column, load(own, column) * repeat(size / total(masses)))
            store(population, column, load(population, column) + load(own, column))
        loglik += size * (peak + math.log(total(masses)))
        windows[0, person], windows[1, person] = low, high
    return loglik
