"""Changing what answers score: new keys and points, reversed ratings, and categories merged."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from ogive.data.column import number_label
from ogive.data.frames import as_names
from ogive.data.item import Item, by_index, in_total
from ogive.data.marking import accepted_answers, canonical, out_of
from ogive.errors import InputError
from ogive.messages import Message, Option, Typed, joined
from ogive.wording import listing

Reversals = Iterable[str] | Mapping[str, tuple[float, float]]

OTHER = "(other)"
_MANY = 30  # if this many people gave an item's lowest or highest rating and nobody went further, the scale ends there


def reversed_items(items: Sequence[Item], reverse: Reversals) -> tuple[list[Item], list[str]]:
    ends = reverse if isinstance(reverse, Mapping) else dict.fromkeys(as_names(reverse))
    names, result = [item.name for item in items], list(items)
    changes: dict[str, list[str]] = {}
    ranges = Counter((item.levels[0], item.levels[-1]) for item in items if item.size and item.key is None)
    for index, given in by_index(names, ends, Option("reverse")).items():
        item = items[index]
        if item.key is not None:
            template = "{reverse} names {!r}, which is scored by a key. Change its key instead."
            raise InputError(Message(template, item.name))
        if item.mirror is not None:
            result[index] = item.reversed(item.mirror)
            changes.setdefault("No longer reversed", []).append(item.name)
        elif item.size:
            mirror = sum(_scale_ends(item, ranges) if given is None else _validated_ends(item, given))
            result[index] = item.reversed(mirror)
            changes.setdefault(f"Reversed, as {number_label(mirror)} - score", []).append(item.name)
    return result, [f"{change}: {listing(named, 12)}." for change, named in changes.items()]


def points_by_item(names: Sequence[str], entries: Sequence[str] | None, points: object) -> dict[int, float]:
    """Points by item index, from one number, a list, or a dict for some. A list may skip items with no key entry."""
    if isinstance(points, Mapping):
        worth = by_index(names, points, Option("points"))
    else:
        with_key = [index for index in range(len(names)) if entries is None or entries[index]]
        listed = list(points) if isinstance(points, Iterable) else [points] * len(with_key)
        if len(listed) not in (len(names), len(with_key)):
            raise InputError(Message("{points} has {:,} numbers for {:,} items.", len(listed), len(names)))
        worth = dict(zip(with_key if len(listed) == len(with_key) else range(len(names)), listed, strict=True))
    for index, given in worth.items():
        if not isinstance(given, Real) or not 0 <= float(given) < np.inf:
            template = "{points} gives {!r} for {!r}. It needs a number, 0 or more."
            raise InputError(Message(template, given, names[index]))
    return {index: float(points) for index, points in worth.items()}


def with_points(items: Sequence[Item], worth: Mapping[int, float], *, keyed: bool) -> list[Item]:
    """Make items worth the points in `worth`, which is by item index.

    A right answer earns them. For an item that holds marks, they are its maximum. In a `keyed` exam, those are the
    items with no key. An item that is worth 0 keeps its scores, and is not counted.
    """
    result = list(items)
    for index, points in worth.items():
        item = items[index]
        marked = item.key is None and (keyed or not set(item.points.tolist()) <= {0, 1})
        if points == 0:
            result[index] = replace(item, counted=False)
        elif marked and not (item.levels > points).any():
            result[index] = out_of(item, points)
        elif marked:
            raise InputError(f"{item.name!r} is worth {points:g} points, but somebody has {item.levels[-1]:g}.")
        elif set(item.points.tolist()) <= {0, 1}:
            result[index] = replace(item, points=item.points * points)
        else:
            raise InputError(Message("{points} is for right-or-wrong items, and {!r} has its own scores.", item.name))
    if not in_total(result):
        raise InputError(Message("{points} leaves no item that counts."))
    return result


def rekeyed_items(items: Sequence[Item], keys: Mapping[str, str]) -> tuple[list[Item], list[str]]:
    names, result, notes = [item.name for item in items], list(items), list[str]()
    for index, entry in by_index(names, keys, "The new key").items():
        item = items[index]
        if item.key is None:
            raise InputError(f"{item.name!r} has scores but no answers, so it cannot be given a new key.")
        accepted, in_order = accepted_answers(str(entry), item.options)
        meanings = [canonical(option, in_order) for option in item.options]
        if not accepted or accepted.keys() - set(meanings):
            answers = listing((Typed(option, option) for option in item.options), 12)
            raise InputError(Message("Nobody gave {!r} on {!r}, whose answers are {}.", entry, item.name, answers))
        points = np.isin(meanings, list(accepted)) * (item.points.max() or 1)
        result[index] = replace(item, points=points, key=str(entry), marked_by_file=False)
        changed = item.weights[result[index].scores != item.scores].people if item.counted else 0
        change = Message("from {} to {}", _as_typed(item.key, item), _as_typed(str(entry), item))
        notes.append(Message("The key of {} was changed {}, which changes {:,} totals.", item.name, change, changed))
    return result, notes


def _as_typed(key: str, item: Item) -> Typed:
    """A key may accept what somebody typed, so it can be withheld whole, or answer by answer."""
    options = "|".join(map(re.escape, sorted(item.options, key=len, reverse=True)))  # one may hold a '|' itself
    answers = re.findall(rf"(?:{options})(?=\||$)|[^|]+", key)
    return Typed(key, joined((Typed(answer.strip(), answer) for answer in answers), "|"))


def dichotomized_items(items: Sequence[Item], cut: float | Mapping[str, float]) -> tuple[list[Item], list[str]]:
    names, result = [item.name for item in items], list(items)
    if isinstance(cut, Mapping):
        cuts = by_index(names, cut, Option("cut"))
    else:  # what is right or wrong already stays so
        ratings = [not set(item.points.tolist()) <= {0, 1} for item in items]
        cuts = {index: cut for index, rating in enumerate(ratings) if rating}
    by_cut: dict[float, list[str]] = {}
    for index, threshold in cuts.items():
        if not isinstance(threshold, int | float | np.number) or not np.isfinite(threshold):
            raise InputError(Message("{cut} must be a number: scores above it count 1, and the rest 0.", cut=threshold))
        item = items[index]
        result[index] = replace(item, points=(item.points > threshold).astype(float), written=item.options, mirror=None)
        by_cut.setdefault(float(threshold), []).append(item.name)
    note = "Scores above {} count 1, and the rest 0, on {}."
    return result, [note.format(number_label(threshold), listing(named)) for threshold, named in by_cut.items()]


def _scale_ends(item: Item, ranges: Counter[tuple[float, float]]) -> tuple[float, float]:
    """The ends of an item's scale. In a small sample one may be unused, and the other items' `ranges` then show it."""
    low, high = item.levels[[0, -1]].tolist()
    like = [(bottom, top) for bottom, top in ranges if bottom <= low and top >= high and top - bottom <= high - low + 3]
    usual = max(like, key=ranges.__getitem__)
    firm_low, firm_high = (item.counts[item.points == end].sum() >= _MANY for end in (low, high))
    stops_short = (firm_low and low != usual[0]) or (firm_high and high != usual[1])
    if stops_short and 2 * ranges[usual] > ranges.total():
        ends = tuple(int(end) if end % 1 == 0 else float(end) for end in usual)
        raise InputError(
            f"{item.name!r} runs from {low:g} to {high:g}, and most items from {usual[0]:g} to {usual[1]:g}. "
            + Message("Give the ends of its scale, as in {reverse}.", reverse={item.name: ends})
        )
    return low if firm_low else float(np.min(like)), high if firm_high else float(np.max(like))


def _validated_ends(item: Item, ends: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = map(float, ends)
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low <= item.levels[0] <= item.levels[-1] <= high < np.inf:
        raise InputError(
            Message("{reverse} gives {!r} for {!r}, whose scores run from {:g} ", ends, item.name, item.levels[0])
            + f"to {item.levels[-1]:g}. Give the lowest and the highest rating of its scale."
        )
    return low, high


def with_common_options(item: Item, most: int) -> Item:
    """Merge the rarest distractors into one, so that there are at `most` so many options."""
    order = np.lexsort((-item.counts, -item.points))
    if item.key is None or len(order) <= most:
        return item
    kept = np.sort(order[: max(most - 1, np.count_nonzero(item.points))])
    places = np.full(len(order), len(kept))
    places[kept] = np.arange(len(kept))
    written = (*(item.options[place] for place in kept), OTHER)
    answers, counts = item.coded(places, len(written)), np.bincount(places, item.counts, len(written))
    return replace(item, answers=answers, counts=counts, points=np.append(item.points[kept], 0), written=written)
