"""Booklets: the sets of items that were given to different people, as the gaps in the answers show them."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ogive.analyses.irt.groups import MOST_GROUPS, Membership
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item

_FEWEST_PEOPLE, _MOST_BOOKLETS = 15, 100
_MOST_SAMPLED, _MOST_CELLS = 6_000, 5_000_000  # people, and people x items, in whom booklets are looked for
_MOST_MISSES = 10  # the search stops after so many people who are too unlike the others to start a booklet
_LEAST_ANSWERED, _MOST_STRAYS = 0.7, 0.02  # a person's share of their booklet's items; of their answers outside it
_BINS = 12
_MOST_UNEXPLAINED = 0.4  # of all gaps
_MOST_OVERLAP = 0.02  # 1 - AUC for telling two booklets apart by their common items; under this, people were routed


class Booklets(NamedTuple):
    who_had_which: Membership
    """The largest is the first."""
    routing_gain: float
    """The mean log-likelihood gained per person by predicting the booklet from the items that are in all of them."""


def booklets_of(items: Sequence[Item], persons: int, anchors: Collection[str] = ()) -> Booklets | None:
    """None unless a few booklets explain most of the gaps.

    Also None where earlier answers chose the booklet, as in a multistage test or a questionnaire that branches. The
    likelihood of one population allows for that already, and a mean for each path would count those answers twice.
    """
    items = [item for item in items if item.size]
    if all(isinstance(item.who, slice) for item in items):
        return None
    size = min(persons, _MOST_SAMPLED, max(500, _MOST_CELLS // len(items)))
    rows = np.sort(np.random.default_rng(0).choice(persons, size, replace=False))
    scores = np.column_stack([item.scores_of(rows, persons) for item in items])
    present = ~np.isnan(scores).all(axis=1)
    rows, scores = rows[present], scores[present]
    given = ~np.isnan(scores)
    if len(booklets := _item_sets(given)) < 2:
        return None
    # A person's distance from a booklet is its size, less twice the answers in it, plus all their answers.
    distances = np.tile(booklets.sum(axis=1, dtype=np.int32), (persons, 1))
    answered = np.zeros(persons, bool)
    for item, within in zip(items, booklets.T, strict=True):
        distances[item.who] -= 2 * within.astype(np.int32)
        answered[item.who] = True
    codes = distances.argmin(axis=1)
    if (given != booklets[codes[rows]]).sum() > _MOST_UNEXPLAINED * (~given).sum():
        return None
    # A booklet with one score throughout, as where absentees got zeros, is no path that answers led to.
    had, lowest, highest = codes[rows], np.nanmin(scores, axis=1), np.nanmax(scores, axis=1)
    varied = [code for code in np.unique(had) if lowest[had == code].min() < highest[had == code].max()]
    scores, had = scores[np.isin(had, varied)], had[np.isin(had, varied)]
    for (one, its), (other, theirs) in combinations([(scores[had == code], booklets[code]) for code in varied], 2):
        if (both := its & theirs).any() and _routed(one[:, both], other[:, both]):
            return None
    found = _largest_first(np.where(answered, codes, -1), booklets, [item.name for item in items], anchors)
    return Booklets(found, _routing_gain(scores[:, booklets[varied].all(axis=0)], had)) if found else None


def within_groups(booklets: Membership, groups: Membership) -> Membership | None:
    """Each group's booklets, as groups of their own. None if that splits no group.

    The first is the reference group's commonest booklet. The few who had a rare one join their group's commonest.
    """
    codes, names = np.full(len(groups.codes), -1, np.int32), list[str]()
    for code, group in enumerate(groups.names):
        members = groups.codes == code
        sizes = np.bincount(booklets.codes[members & (booklets.codes >= 0)], minlength=len(booklets.names))
        for rank, booklet in enumerate(np.argsort(-sizes, kind="stable").tolist()):
            if not rank or sizes[booklet] >= _FEWEST_PEOPLE:
                codes[members & (not rank or booklets.codes == booklet)] = len(names)
                names.append((f"{group}, " if len(groups.names) > 1 else "") + booklets.names[booklet])
    return Membership(tuple(names), codes) if len(groups.names) < len(names) <= MOST_GROUPS else None


def _item_sets(given: Flags) -> Flags:
    """Booklets x items. Each is what one person and those most like them were mostly given; people may omit some."""
    left, found, misses = given[np.argsort(-given.sum(axis=1), kind="stable")], list[Flags](), 0
    while len(left) >= _FEWEST_PEOPLE and misses < _MOST_MISSES and len(found) <= _MOST_BOOKLETS:
        nearest = np.argsort((left != left[0]).sum(axis=1), kind="stable")[:_FEWEST_PEOPLE]
        booklet = left[nearest].mean(axis=0) > 1 / 3
        inside, answered = left[:, booklet].sum(axis=1), left.sum(axis=1)
        members = (inside >= _LEAST_ANSWERED * booklet.sum()) & (answered - inside <= _MOST_STRAYS * answered)
        if members.sum() >= _FEWEST_PEOPLE:
            found.append(booklet)
        else:
            misses += 1
        left = left[1:][~members[1:]]
    return np.array(found if len(found) <= _MOST_BOOKLETS else [])


def _routed(one: Floats, other: Floats) -> bool:
    """Whether a weighted sum of the common items all but settles which of two booklets a person had."""
    scores, second = np.vstack([one, other]), np.arange(len(one) + len(other)) >= len(one)
    centred = _centred(scores)
    enough = min(len(one), len(other)) >= 5 * scores.shape[1]
    sums = centred @ np.linalg.lstsq(centred, second - second.mean())[0] if enough else centred.sum(axis=1)
    ordered = np.sort(sums[~second].round(9))
    below = np.mean([np.searchsorted(ordered, sums[second].round(9), side) for side in ("left", "right")]) / len(one)
    return bool(min(below, 1 - below) + 1 / min(len(one), len(other)) <= _MOST_OVERLAP)


def _routing_gain(scores: Floats, codes: Integers) -> float:
    """From a table of the booklet against the weighted sum that predicts it best, less what chance would gain."""
    if not scores.size:
        return 0.0
    centred = _centred(scores)
    standings = np.bincount(codes, centred.sum(axis=1)) / np.maximum(np.bincount(codes), 1)
    sums = (centred @ np.linalg.lstsq(centred, standings[codes])[0]).round(9)
    bins = np.searchsorted(np.quantile(sums, np.linspace(0, 1, _BINS + 1)[1:-1]), sums)
    table = np.zeros((_BINS, codes.max() + 1))
    np.add.at(table, (bins, codes), 1)
    expected, used = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes), table > 0
    by_chance = ((_BINS - 1) * (table.shape[1] - 1) + scores.shape[1]) / 2
    return float(table[used] @ np.log(table[used] / expected[used]) - by_chance) / len(codes)


def _centred(scores: Floats) -> Floats:
    """Scores less each item's mean, with 0 for a gap."""
    means = np.nansum(scores, axis=0) / np.maximum((~np.isnan(scores)).sum(axis=0), 1)
    return np.asarray(np.nan_to_num(scores - means))


def _largest_first(
    codes: Integers, booklets: Flags, names: Sequence[str], anchors: Collection[str]
) -> Membership | None:
    """Booklets of one size go by their items' names, so that the order of rows and columns does not matter.

    Where no item or anchor links some booklets to the first, the largest of them is taken to be like it, and joins it.
    """
    from scipy.sparse.csgraph import connected_components

    links = np.column_stack([booklets, booklets[:, np.isin(names, list(anchors))].any(axis=1)]).astype(float)
    sets = connected_components(links @ links.T, directed=False)[1]
    sizes = np.bincount(codes[codes >= 0], minlength=len(booklets))
    contents = [sorted(name for name, within in zip(names, row, strict=True) if within) for row in booklets]
    order = sorted(np.flatnonzero(sizes).tolist(), key=lambda code: (-sizes[code], contents[code]))
    places = np.full(len(booklets) + 1, -1, np.int32)
    firsts = np.take(order, np.unique(sets[order], return_index=True)[1])
    order = [order[0], *(code for code in order if code not in firsts)]
    places[order], places[firsts] = np.arange(len(order)), 0
    labels = tuple(f"booklet {number + 1}" for number in range(len(order)))
    return Membership(labels, places[codes]) if len(order) > 1 else None
