"""Mantel and Haenszel's test for right-or-wrong items, and Mantel's for scores of any kind."""

import math

import numpy as np

from ogive.analyses.dif.contrast import DELTA, Contrast, DifStatus, Effect, ItemTest, MatchingScores
from ogive.arrays import Floats
from ogive.data.item import Item


def mantel(item: Item, contrast: Contrast, match: MatchingScores) -> ItemTest:
    """Test the focal group's sum of scores within strata; or of scores less expected scores, if `match` has those."""
    kept = contrast.either[item.who] & (match.strata >= 0)
    scores = item.scores[kept]
    expected = np.zeros(len(scores)) if match.expected is None else match.expected[kept]
    if len(levels := np.unique(scores)) < 2:
        return ItemTest(status=DifStatus.CONSTANT_IN_STRATA)
    if binary := len(levels) == 2:
        scores, expected = ((raw - levels[0]) / np.ptp(levels) for raw in (scores, expected))
    cells, weights = 2 * match.strata[kept] + contrast.focal[item.who][kept], item.weights[kept]
    terms, size = (1, scores, scores**2, scores - expected, (scores - expected) ** 2), 2 * match.strata.max() + 2
    tables = np.array([np.bincount(cells, weights.each * term, size).reshape(-1, 2).T for term in terms])
    has_both_groups = (tables[0] > 0).all(axis=0) & (tables[0].sum(axis=0) > 1)
    counts, sums, squares, residuals, residual_squares = tables[:, :, has_both_groups]  # each is groups x strata
    if not counts.size:
        return ItemTest(status=DifStatus.NO_OVERLAP)
    if _variance(counts, sums, squares) < 1e-9:
        return ItemTest(status=DifStatus.CONSTANT_IN_STRATA)
    deviation = abs((residuals[1] - counts[1] * residuals.sum(axis=0) / counts.sum(axis=0)).sum())
    statistic = max(deviation - 0.5 * binary, 0) ** 2 / _variance(counts, residuals, residual_squares)
    if not binary:
        gap = np.average(residuals[1] / counts[1] - residuals[0] / counts[0], weights=counts[1])
        return ItemTest(statistic, 1, float(gap) / math.sqrt(weights.covariance(scores, scores)), Effect.SMD)
    delta, error = _delta(sums, counts - sums, counts.sum(axis=0))
    if match.expected is not None:
        fair = np.clip(sums - residuals, 0, counts)
        delta -= _delta(fair, counts - fair, counts.sum(axis=0))[0]
    return ItemTest(statistic, 1, delta, Effect.DELTA, error)


def _variance(counts: Floats, sums: Floats, squares: Floats) -> float:
    """The variance of the focal group's sum, if each stratum's people were dealt to the groups at random."""
    people, total = counts.sum(axis=0), sums.sum(axis=0)
    return float((counts.prod(axis=0) * (people * squares.sum(axis=0) - total**2) / people**2 / (people - 1)).sum())


def _delta(right: Floats, wrong: Floats, people: Floats) -> tuple[float, float]:
    """-2.35 ln(odds ratio), and its Robins-Breslow-Greenland error. If that is infinite, half a person is added."""
    favouring, against = right[0] * wrong[1] / people, wrong[0] * right[1] / people
    if not (favouring.any() and against.any()):
        return _delta(right + 0.5 / len(people), wrong + 0.5 / len(people), people + 2 / len(people))
    shares = (right[0] + wrong[1]) / people
    parts = favouring / favouring.sum() + against / against.sum()
    variance = parts @ (shares / favouring.sum() + (1 - shares) / against.sum()) / 2
    return -DELTA * math.log(favouring.sum() / against.sum()), DELTA * math.sqrt(variance)
