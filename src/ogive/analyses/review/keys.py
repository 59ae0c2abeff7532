"""Which option behaves like the right answer?

Each option's curve on the rest score is logistic, with an intercept and a slope. Keys are mostly popular and rising,
and distractors unpopular and falling. An option's evidence is how much better the first description predicts its
choosers than the second. That weighs uncertainty by itself: a small class gives little evidence for anything, and the
given key starts far ahead.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ogive.analyses.classical.cells import Cells
from ogive.analyses.review.finding import Finding, percent
from ogive.analyses.uncertainty import Correlation
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item
from ogive.data.marking import BLANK, canonical
from ogive.models.links import LINKS

WRONG_KEYS = 0.02
"""The share of keys that are taken to be wrong before the answers are seen."""
_MOST_RIVALS = 12
_MOST_PEOPLE = 2_000  # past this the curves are known, and a likelihood would be narrower than the grid
_INTERCEPTS, _SLOPES = (axis.ravel() for axis in np.meshgrid(np.arange(-7, 6.01, 0.2), np.arange(-3, 3.51, 0.125)))
_LEVELS = np.arange(-3.5, 3.6, 0.5)
_USUAL = np.array([[0.5, 0.8], [-2.0, -0.5]])  # the intercept and slope of a key, and of a distractor
_LIMITS = np.array([[[-0.8, 0.35], [-3.5, -1.2]], [[2.0, 1.6], [-0.5, -0.2]]])
_SPREADS = np.array([[1.1, 0.4], [1.2, 0.4]])
_USUAL_WEIGHT = 5  # items
_TAIL_DF = 8


@dataclass(frozen=True)
class _Options:
    """The keyed options as one, and then the commonest distractors."""

    cells: Cells
    rivals: Integers
    likelihoods: Floats
    """Options x grid, with 1 at each peak."""

    @classmethod
    def of(cls, cells: Cells) -> "_Options":
        item, weights = cells.item, cells.weights
        counts = cells.by_option() * (item.points == 0) * [option != BLANK for option in item.options]
        rivals = np.argsort(-counts, kind="stable")[: min(_MOST_RIVALS, np.count_nonzero(counts))]
        each = weights.each * min(weights.effective, _MOST_PEOPLE) / weights.each.sum()
        # Each person is shared between the two nearest levels, so that one table of curves serves every item.
        place = np.interp(weights.standardised(cells.rest), _LEVELS, np.arange(len(_LEVELS)) * (1 - 1e-12))
        lower = place.astype(int)
        chose = np.vstack([np.ones(len(each)), cells.scores > 0, cells.codes == rivals[:, None]])
        sizes, *choosers = (
            np.bincount(lower, own * (1 - place % 1), len(_LEVELS))
            + np.bincount(lower + 1, own * (place % 1), len(_LEVELS))
            for own in chose * each
        )
        below, above = _curves()
        logs = np.einsum("kl,lg->kg", choosers, above - below) + np.einsum("l,lg->g", sizes, below)
        return cls(cells, rivals, np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -300)))


def key_findings(items: Sequence[Cells]) -> list[list[Finding]]:
    """For each item. One without a key or a rest score has none."""
    usable = {
        index: _Options.of(cells.rested)
        for index, cells in enumerate(items)
        if cells.item.key is not None and len(cells.rested.rest) > 2 and np.ptp(cells.rested.rest) > 0
    }
    usable = {index: options for index, options in usable.items() if len(options.rivals)}
    priors = _priors(_usual_in(list(usable.values())))
    return [_findings(usable[index], priors) if index in usable else [] for index in range(len(items))]


@cache
def _curves() -> tuple[Floats, Floats]:
    return LINKS["logit"].log_tails(_INTERCEPTS + _SLOPES * _LEVELS[:, None])


def _priors(centres: Floats) -> Floats:
    """Of a key and of a distractor, on the grid. The tails are heavy, as real items are often odd."""
    distances = (np.stack([_INTERCEPTS, _SLOPES]) - centres[:, :, None]) / _SPREADS[:, :, None]
    densities = ((1 + distances**2 / _TAIL_DF) ** (-(_TAIL_DF + 1) / 2)).prod(axis=1)
    densities[0] *= np.interp(_SLOPES, [0, 0.3], [0.03, 1])  # a key may be weak, but it is seldom flat or falling
    return np.asarray(densities / densities.sum(axis=1, keepdims=True), float)


def _usual_in(items: Sequence[_Options]) -> Floats:
    """What keys and distractors are like in this test: a hard test has less popular keys, and a short one flatter."""
    sums = _USUAL_WEIGHT * _USUAL
    priors = _priors(_USUAL)
    grid = np.column_stack([_INTERCEPTS, _SLOPES])
    for options in items:
        posteriors = options.likelihoods[:4] * priors[[0, 1, 1, 1][: len(options.likelihoods)]]
        means = posteriors @ grid / posteriors.sum(axis=1, keepdims=True)
        sums = sums + np.stack([means[0], means[1:].mean(axis=0)])
    return np.asarray(np.clip(sums / (_USUAL_WEIGHT + len(items)), *_LIMITS))


def _findings(options: _Options, priors: Floats) -> list[Finding]:
    cells, rivals = options.cells, options.rivals
    as_key, as_distractor = priors @ options.likelihoods.T
    # One option's gain is the others' loss, so with few options their evidence overlaps.
    fresh = (2 / 3, 8 / 9, 1)[len(rivals[:3]) - 1]
    # People who half know the answer mark a part of it, so such an option rises without being the key.
    before = np.array([WRONG_KEYS / len(rivals[:4]) / (4 if _is_part(cells.item, rival) else 1) for rival in rivals])
    odds = (as_key / as_distractor) ** fresh * np.append(1 - WRONG_KEYS, before)
    chances, best = odds / odds.sum(), int(odds[1:].argmax())
    if chances[1 + best] > 0.5:
        return [_wrong_key(cells, int(rivals[best]), float(chances[1 + best]))]
    return [found for rival in rivals[:2].tolist() if (found := _second_answer(cells, rival))][:1]


def _is_part(item: Item, rival: int) -> bool:
    """Whether an option is some of the marks of a key that wants several."""
    marks, wanted = (canonical(own, in_order=False) for own in (item.options[rival], item.key or ""))
    return bool(re.fullmatch("[a-j]+", wanted)) and set(marks) < set(wanted)


def _wrong_key(cells: Cells, rival: int, chance: float) -> Finding:
    item, option = cells.item, cells.item.options[rival]
    gain, lose = (item.weights[own].people for own in (item.answers.codes == rival, item.scores > 0))
    reason = (
        f"The key {'is probably' if chance > 0.8 else 'may be'} wrong: {option} behaves like the right answer. "
        f"{_standing(cells, cells.codes == rival, option)}; "
        f"{_standing(cells, cells.scores > 0, f'the key, {item.key}')}. "
        f"With {option} as the key, {gain:,} people would gain on it and {lose:,} would lose."
    )
    return Finding("fix", "wrong key", reason, option, gain + lose)


def _second_answer(cells: Cells, rival: int) -> Finding | None:
    """A common distractor that stronger people clearly choose more often, as they do a key."""
    chose, option = cells.codes == rival, cells.item.options[rival]
    relation = Correlation.of(1.0 * chose, cells.rest, cells.weights)
    if cells.weights.mean(1.0 * chose) < 0.1 or not (relation.estimate > 0.08 and relation.bound(-2.3) > 0):
        return None
    gain = cells.item.weights[cells.item.answers.codes == rival].people
    if _is_part(cells.item, rival):
        claim = "is part of the key, and may deserve credit"
    else:
        claim = "may be a defensible answer too"
    reason = (
        f"{option} {claim}: stronger people choose it more often than weaker ones. "
        f"{_standing(cells, chose, option)}. Accepting it would raise {gain:,} totals."
    )
    return Finding("review", "second answer", reason, scores_changed=gain)


def _standing(cells: Cells, chose: Flags, name: str) -> str:
    if not chose.any() or chose.all():
        return f"{'Everyone' if chose.any() else 'nobody'} chose {name}"
    own, others = (cells.weights[group].mean(cells.rest[group]) for group in (chose, ~chose))
    share = percent(cells.weights.mean(1.0 * chose))
    return f"{share} chose {name}, and they average {own:.1f} on the other items against {others:.1f}"
