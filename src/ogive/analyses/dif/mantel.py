"""Mantel and Haenszel's test for right-or-wrong items, and Mantel's for scores of any kind."""

import math

import numpy as np

from ogive.analyses.dif.contrast import DELTA, Contrast, Outcome
from ogive.arrays import Floats, Integers
from ogive.data.item import Item


def mantel(item: Item, contrast: Contrast, strata: Integers) -> Outcome:
    own, focal = strata[item.who], contrast.focal[item.who]
    kept = contrast.either[item.who] & (own >= 0)
    cells, weights = 2 * own[kept] + focal[kept], item.weights[kept].each
    scores = item.scores[kept]
    if len(levels := np.unique(scores)) == 2:
        scores = 1.0 * (scores == levels[1])
    tables = np.array(
        [np.bincount(cells, weights * scores**power, 2 * own.max() + 2).reshape(-1, 2).T for power in range(3)]
    )
    counts, sums, squares = tables[:, :, (tables[0] > 0).all(axis=0) & (tables[0].sum(axis=0) > 1)]
    people, total = counts.sum(axis=0), sums.sum(axis=0)
    deviation = (sums[1] - counts[1] * total / people).sum()
    variance = (counts.prod(axis=0) * (people * squares.sum(axis=0) - total**2) / people**2 / (people - 1)).sum()
    if variance < 1e-9:
        return Outcome(status="no test: matched people do not differ on it")
    if len(levels) == 2:
        delta, error = _delta(sums, counts - sums, people)
        return Outcome(max(abs(deviation) - 0.5, 0) ** 2 / variance, 1, delta, "delta", error)
    gap = np.average(sums[1] / counts[1] - sums[0] / counts[0], weights=counts[1])
    return Outcome(
        deviation**2 / variance, 1, float(gap) / math.sqrt(item.weights[kept].covariance(scores, scores)), "smd"
    )


def _delta(right: Floats, wrong: Floats, people: Floats) -> tuple[float, float]:
    """With Robins, Breslow and Greenland's error. Where the odds ratio is 0 or infinite, half a person is added."""
    favouring, against = right[0] * wrong[1] / people, wrong[0] * right[1] / people
    if not (favouring.any() and against.any()):
        return _delta(right + 0.5 / len(people), wrong + 0.5 / len(people), people + 2 / len(people))
    shares = (right[0] + wrong[1]) / people
    parts = favouring / favouring.sum() + against / against.sum()
    variance = parts @ (shares / favouring.sum() + (1 - shares) / against.sum()) / 2
    return -DELTA * math.log(favouring.sum() / against.sum()), DELTA * math.sqrt(variance)
