"""Wrong keys in marks alone, where the file says who got an item right but not what anybody answered.

Under a wrong key, the people marked right are those who chose a distractor: they are few, and no stronger than the
others. So an item's marks are weighed as a key's curve against a distractor's, with the same odds beforehand as in
`keys`. No other option can be seen to rise, so the right answer cannot be named.
"""

from collections.abc import Sequence

import numpy as np

from ogive.analyses.classical.cells import Cells
from ogive.analyses.review import evidence
from ogive.analyses.review.finding import Finding, Kind, Verdict
from ogive.arrays import Floats
from ogive.data.item import Item

_FIX, _REVIEW = 0.6, 0.3
"""The posterior probabilities of a wrong key above which an item gets these verdicts."""
_FEWEST_ITEMS = 5
_CYCLES = 4
_LEAST_SPREAD = 0.5
_VARIANCE_TO_SCALE = 0.75  # a t distribution with 8 degrees of freedom has a squared scale of 3/4 its variance


def mark_findings(items: Sequence[Cells]) -> list[list[Finding]]:
    """Each item's wrong or doubtful key, if any. Only one that is right or wrong, and has no key, is judged."""
    findings: list[list[Finding]] = [[] for _ in items]
    usable = {
        index: cells.rested
        for index, cells in enumerate(items)
        if _is_right_or_wrong(cells.item) and evidence.has_rest(cells)
    }
    # Among ratings from 0, a rare symptom may happen to have only two scores.
    enough = sum(cells.item.levels[-1] > 0 for cells in usable.values()) >= min(_FEWEST_ITEMS, len(items) / 2)
    if not enough or all(cells.item.key is not None for cells in usable.values()):
        return findings
    likelihoods = np.vstack([evidence.likelihoods(cells, cells.scores[None] > 0) for cells in usable.values()])
    for (index, cells), probability in zip(usable.items(), _wrong_key_posteriors(likelihoods).tolist(), strict=True):
        if cells.item.key is None and probability > _REVIEW and cells.item.levels[0] <= 0:
            verdict, kind = (Verdict.FIX, Kind.WRONG_KEY) if probability > _FIX else (Verdict.REVIEW, Kind.DOUBTFUL_KEY)
            findings[index].append(Finding(verdict, kind, (probability, evidence.Choosers.of(cells, cells.scores > 0))))
    return findings


def _is_right_or_wrong(item: Item) -> bool:
    """Whether only one score is above 0. A wrong answer may cost marks where a blank costs none."""
    return len(item.levels) <= 3 and len(item.levels[item.levels > 0]) <= 1


def _wrong_key_posteriors(likelihoods: Floats) -> Floats:
    """The probability that each item's key is wrong. `likelihoods` is items x grid.

    A few cycles of EM fit the prior of a sound key to this test. A hard item is then no suspect where many are hard, or
    where the items differ widely.
    """
    centres, spreads = evidence.USUAL.copy(), evidence.SPREADS.copy()
    for _ in range(1 + _CYCLES):
        priors = evidence.priors(centres, spreads) * [[1 - evidence.WRONG_KEYS], [evidence.WRONG_KEYS]]
        sound, wrong = priors @ likelihoods.T
        keys = 1 / (sound + wrong) @ likelihoods * priors[0]  # the expected number of sound items at each point
        count = evidence.USUAL_WEIGHT + keys.sum()
        intercept, slope = (evidence.USUAL_WEIGHT * evidence.USUAL[0] + keys @ evidence.GRID) / count
        squares = _VARIANCE_TO_SCALE * keys @ (evidence.GRID[:, 0] - intercept) ** 2
        spread = np.sqrt((evidence.USUAL_WEIGHT * evidence.SPREADS[0, 0] ** 2 + squares) / count)
        centres[0], spreads[0, 0] = (intercept, np.clip(slope, *evidence.LIMITS[:, 0, 1])), max(spread, _LEAST_SPREAD)
    return np.asarray(wrong / (sound + wrong))
