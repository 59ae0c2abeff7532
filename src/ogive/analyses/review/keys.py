"""Which option behaves like the right answer?

Each option's curve on the rest score is logistic, with an intercept and a slope. Keys are mostly popular and rising,
and distractors unpopular and falling. An option's evidence is how much better the first description predicts its
choosers than the second. That weighs uncertainty by itself: a small class gives little evidence for anything, and the
given key starts far ahead.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.analyses.classical.cells import Cells
from ogive.analyses.review import evidence
from ogive.analyses.review.evidence import Choosers
from ogive.analyses.review.finding import Finding, Kind, Verdict
from ogive.analyses.uncertainty import Correlation
from ogive.arrays import Floats, Integers
from ogive.data.item import Item
from ogive.data.marking import BLANK, canonical

_MOST_RIVALS = 12


@dataclass(frozen=True)
class _Options:
    """The keyed options as one, and then the commonest distractors."""

    cells: Cells
    rivals: Integers
    likelihoods: Floats
    """Options x grid, with 1 at each peak."""

    @classmethod
    def of(cls, cells: Cells) -> "_Options":
        item = cells.item
        counts = cells.by_option() * (item.points == 0) * [option != BLANK for option in item.options]
        rivals = np.argsort(-counts, kind="stable")[: min(_MOST_RIVALS, np.count_nonzero(counts))]
        chose = np.vstack([cells.scores > 0, cells.codes == rivals[:, None]])
        return cls(cells, rivals, evidence.likelihoods(cells, chose))


def key_findings(items: Sequence[Cells]) -> list[list[Finding]]:
    """Each item's wrong key or second answer, if any. One without a key or a rest score has neither."""
    usable = {
        index: _Options.of(cells.rested)
        for index, cells in enumerate(items)
        if cells.item.key is not None and evidence.has_rest(cells)
    }
    usable = {index: options for index, options in usable.items() if len(options.rivals)}
    priors = evidence.priors(_prior_centres(list(usable.values())))
    return [_findings(usable[index], priors) if index in usable else [] for index in range(len(items))]


def _prior_centres(items: Sequence[_Options]) -> Floats:
    """What keys and distractors are like in this test: a hard test has less popular keys, and a short one flatter."""
    sums = evidence.USUAL_WEIGHT * evidence.USUAL
    priors = evidence.priors(evidence.USUAL)
    for options in items:
        posteriors = options.likelihoods[:4] * priors[[0, 1, 1, 1][: len(options.likelihoods)]]
        means = posteriors @ evidence.GRID / posteriors.sum(axis=1, keepdims=True)
        sums = sums + np.stack([means[0], means[1:].mean(axis=0)])
    return np.asarray(np.clip(sums / (evidence.USUAL_WEIGHT + len(items)), *evidence.LIMITS))


def _findings(options: _Options, priors: Floats) -> list[Finding]:
    cells, rivals = options.cells, options.rivals
    as_key, as_distractor = priors @ options.likelihoods.T
    # One option's gain is the others' loss, so with few options their evidence overlaps.
    independence = (2 / 3, 8 / 9, 1)[len(rivals[:3]) - 1]
    # People who half know the answer mark a part of it, so such an option rises without being the key.
    discounts = np.array([4 if _is_part(cells.item, rival) else 1 for rival in rivals])
    prior = np.append(1 - evidence.WRONG_KEYS, evidence.WRONG_KEYS / len(rivals[:4]) / discounts)
    odds = (as_key / as_distractor) ** independence * prior
    posterior, best = odds / odds.sum(), int(odds[1:].argmax())
    if posterior[1 + best] > 0.5:
        return [_wrong_key(cells, int(rivals[best]), float(posterior[1 + best]))]
    return [finding for rival in rivals[:2].tolist() if (finding := _second_answer(cells, rival))][:1]


def _is_part(item: Item, rival: int) -> bool:
    """Whether an option is some of the marks of a key that wants several."""
    marks, wanted = (canonical(answer, in_order=False) for answer in (item.options[rival], item.key or ""))
    return bool(re.fullmatch("[a-j]+", wanted)) and set(marks) < set(wanted)


def _wrong_key(cells: Cells, rival: int, probability: float) -> Finding:
    item, option = cells.item, cells.item.options[rival]
    gain, lose = (item.weights[group].people for group in (item.answers.codes == rival, item.scores > 0))
    of_rival, of_key = Choosers.of(cells, cells.codes == rival), Choosers.of(cells, cells.scores > 0)
    figures = probability, option, of_rival, item.key, of_key, gain, lose
    return Finding(Verdict.FIX, Kind.WRONG_KEY, figures, suggested_key=option, scores_changed=gain + lose)


def _second_answer(cells: Cells, rival: int) -> Finding | None:
    """A common distractor that stronger people clearly choose more often, as they do a key."""
    item, chose = cells.item, cells.codes == rival
    option_rest = Correlation.of(1.0 * chose, cells.rest, cells.weights)
    if cells.weights.mean(1.0 * chose) < 0.1 or not (option_rest.estimate > 0.08 and option_rest.bound(-2.3) > 0):
        return None
    gain = item.weights[item.answers.codes == rival].people
    figures = item.options[rival], Choosers.of(cells, chose), _is_part(item, rival), gain
    return Finding(Verdict.REVIEW, Kind.SECOND_ANSWER, figures, scores_changed=gain)
