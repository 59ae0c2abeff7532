"""Passes over people: from parameters to expected counts, or to each person's posterior moments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from ogive.arrays import Floats
from ogive.latent.grid.packing import Packed
from ogive.latent.grid.posteriors import way_for
from ogive.latent.grid.quadrature import Grid
from ogive.latent.threads import in_chunks
from ogive.progress import announce

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Expectation:
    loglik: float
    counts: Sequence[Floats]
    """For each tier of the grid, its items x categories x nodes."""
    population: Floats
    """Everyone's posteriors, added up, at the points."""

    def __add__(self, other: "Expectation") -> "Expectation":
        counts = [own + more for own, more in zip(self.counts, other.counts, strict=True)]
        return Expectation(self.loglik + other.loglik, counts, self.population + other.population)


def expect(packed: Packed, log_probabilities: Sequence[Floats], grid: Grid, threads: int) -> Expectation:
    """`log_probabilities` is at the nodes of each tier."""
    way = way_for(packed, log_probabilities, grid)
    parts = in_chunks(way.expect, len(packed.answered), way.chunks(counting=True), threads)
    loglik, sums = next(parts)
    for more_loglik, more_sums in parts:
        loglik += more_loglik
        for own, more in zip(sums, more_sums, strict=True):
            own += more
    return Expectation(loglik, *way.counts(sums))


def posterior_moments(packed: Packed, log_probabilities: Sequence[Floats], grid: Grid, threads: int) -> Floats:
    """People x 3: the posterior means of ability and of its square, and the posterior's share on the grid's ends."""
    way = way_for(packed, log_probabilities, grid)
    means = partial(way.means, np.stack([grid.points, grid.points**2, np.abs(grid.points) == grid.reach]))
    return np.concatenate(scored_in_chunks(means, len(packed.answered), way.chunks(counting=False), threads))


def scored_in_chunks(score: Callable[[int, int], _Result], people: int, chunks: int, threads: int) -> list[_Result]:
    parts = []
    for part in in_chunks(score, people, chunks, threads):
        parts.append(part)
        announce("Scoring", len(parts) / chunks)
    return parts
