"""Findings that need only the counts of an item's answers, and so hold whatever the test measures."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ogive.analyses.review.finding import Finding, Kind, Verdict
from ogive.analyses.screening import is_measurement, unused_ratings
from ogive.analyses.uncertainty import ONE_SIDED_95, share_bound
from ogive.arrays import Flags
from ogive.data.item import Item
from ogive.data.marking import BLANK
from ogive.data.responses import Responses

EASY, HARD = 0.95, 0.20
"""An item is past one of these shares if its estimate is, and it is clearly within 0.05 of being so."""
RARE, MANY_BLANK = 0.02, 0.10
_ENOUGH_FOR_UNUSED = 200
_PLANNED_GAPS = 0.25


def answer_findings(data: Responses) -> list[list[Finding]]:
    items = data.columns
    keyed = [item for item in items if item.key is not None]
    offered = Counter(option for item in keyed for option in item.options)
    usual = [option for option, times in offered.items() if times > 0.9 * len(keyed)]
    unused = unused_ratings([item for item in items if item.key is None and not is_measurement(item)])
    return [
        [*_extremes(item), *blank, *_idle_options(item, usual), *_unused(item, unused.get(item.name, []))]
        for item, blank in zip(items, _blanks(data), strict=True)
    ]


def _extremes(item: Item) -> Iterator[Finding]:
    if not item.size:
        yield Finding(Verdict.REVIEW, Kind.NO_ANSWERS)
        return
    count = item.weights.effective
    right_or_wrong = item.key is not None or (len(item.levels) <= 2 and item.levels[0] == 0) or set(item.levels) == {1}
    right_or_wrong &= item.key is not None or item.levels[-1] == 0 or item.levels[-1] == item.points[-1]
    scores = item.levels.tolist() if len(item.levels) < 12 else []
    commonest = max(scores, key=lambda score: item.counts[item.points == score].sum(), default=np.nan)
    share = item.counts[item.points > 0 if right_or_wrong else item.points == commonest].sum() / item.counts.sum()
    if share > EASY and (share_bound(share, count, -ONE_SIDED_95) > EASY - 0.05 or (share == 1 and count >= 10)):
        if right_or_wrong:
            yield Finding(Verdict.REVIEW, Kind.TOO_EASY, (share, item.size))
        else:
            yield Finding(Verdict.REVIEW, Kind.LITTLE_VARIETY, (share, item.size, commonest))
    elif right_or_wrong and share < HARD and share_bound(share, count, ONE_SIDED_95) < HARD + 0.05:
        yield Finding(Verdict.REVIEW, Kind.TOO_HARD, (share, item.size))


def _idle_options(item: Item, usual: list[str]) -> Iterator[Finding]:
    """An option that nobody chose is known only from the letters around it, or from the other items."""
    letters = [option for option in item.options if option != BLANK]
    if item.key is None or not item.size or any(len(option) > 1 for option in letters):
        return
    if all(map(str.isalpha, letters)) and 0 < ord(max(letters)) - ord(min(letters)) < 8:
        letters = list(map(chr, range(ord(min(letters)), ord(max(letters)) + 1)))
    shares = dict.fromkeys(sorted({*letters, *(option for option in usual if len(option) == 1)}), 0.0)
    shares |= {option: count / item.counts.sum() for option, count in zip(item.options, item.counts, strict=True)}
    keys = {BLANK, *(option for option, points in zip(item.options, item.points, strict=True) if points)}
    idle = [
        (option, share)
        for option, share in shares.items()
        if option not in keys and share < RARE and share_bound(share, item.weights.effective, ONE_SIDED_95) < 1.5 * RARE
    ]
    if idle:
        yield Finding(Verdict.KEEP, Kind.IDLE_DISTRACTOR, (idle,))


def _unused(item: Item, ratings: list[float]) -> Iterator[Finding]:
    if ratings:
        inner = item.size >= _ENOUGH_FOR_UNUSED and any(item.levels[0] < score < item.levels[-1] for score in ratings)
        yield Finding(Verdict.REVIEW if inner else Verdict.KEEP, Kind.UNUSED_CATEGORY, (ratings, item.size))


def _blanks(data: Responses) -> list[list[Finding]]:
    """A blank is not reached if everything after it is blank too, and otherwise omitted."""
    present, items = data.totals.present, data.columns
    weights, counted = data.weights[present], [item for item in items if item.size]
    if data.totals.answered[present].mean() < (1 - _PLANNED_GAPS) * len(counted):
        return [[] for _ in items]
    trailing, shares = np.ones(weights.rows, bool), {}
    for item in reversed(counted):
        blank = _blank(item, len(data))[present]
        trailing &= blank
        shares[item.name] = weights.mean(blank), weights.mean(trailing)
    usual = float(np.median([blank - late for blank, late in shares.values()]))

    def finding(blank: float, late: float, is_last: bool) -> Iterator[Finding]:
        if share_bound(late, weights.effective, -ONE_SIDED_95) > MANY_BLANK and not is_last:
            yield Finding(Verdict.REVIEW, Kind.NOT_REACHED, (late,))
        elif share_bound(blank, weights.effective, -ONE_SIDED_95) > max(MANY_BLANK, 2 * usual):
            yield Finding(Verdict.REVIEW, Kind.OFTEN_BLANK, (blank, usual))

    return [list(finding(*shares[item.name], item is counted[-1])) if item.size else [] for item in items]


def _blank(item: Item, persons: int) -> Flags:
    blank = np.ones(persons, bool)
    blank[item.who] = (
        item.written is not None and BLANK in item.written and item.answers.codes == item.written.index(BLANK)
    )
    return blank
