"""Answers set beside a bank's items, by name, and put into the categories that the bank has."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ogive.analyses.banks.contents import BankContents
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Flags, Floats, Integers
from ogive.data.column import number_label
from ogive.data.item import Item
from ogive.data.marking import BLANK
from ogive.errors import InputError
from ogive.messages import Message, Typed
from ogive.wording import listing

# The signs that answers are coded in another way than the bank's:
_MANY_ANSWERS, _LARGE_SHARE = 10, 0.3  # so many answers to one item, and such a share of them, are suspect
_MANY_ITEMS = 3  # so many items have a suspect answer beyond the bank's range
_ENOUGH_FOR_ENDS = 30  # answers, among which both ends of a scale should occur


class MatchedItem(NamedTuple):
    place: int
    """In the bank."""
    item: Item
    """With only the categories that the bank has."""
    unseen: Integers
    """The people whose answer the bank has never seen."""


def match_items(contents: BankContents, items: Sequence[Item], persons: int) -> dict[int, MatchedItem]:
    """For each of the items that has parameters in the bank, by its index, in the bank's order.

    A score that the bank has not seen counts as the nearest that it has, and a wrong option as the weakest. A score far
    outside the scale is left out. Where the answers as a whole are coded in another way than the bank's, this refuses.
    """
    bank = contents.curves
    if not (places := bank.places_of([item.name for item in items])):
        raise InputError(
            f"None of the data's items ({listing((item.name for item in items), 4)}) has parameters in the bank "
            f"({listing(bank.names, 4)}). Items are matched by name."
        )
    matched, coding = {}, _ScoreScale([(bank.models[place], items[index]) for index, place in places.items()], bank)
    for index, place in sorted(places.items(), key=lambda pair: pair[1]):
        model, item = bank.models[place], items[index]
        matched[index] = MatchedItem(place, item, np.zeros(0, int))
        if model.has_options_of(item):
            continue
        categories = model.categories_of(item)
        if (unseen := (categories < 0) & (item.counts > 0)).any():
            if model.options is None:
                stand_ins = coding.nearest(model, item, unseen, contents.record(model.name).maximum)
            else:
                stand_ins, unseen = _weakest(bank, place, item), unseen & np.not_equal(item.options, BLANK)
                _refuse_if_common(model, item, unseen)
            categories = np.where(categories < 0, stand_ins, categories)
        elif model.mirror == item.mirror:
            continue
        who = np.arange(persons)[item.who][unseen[item.answers.codes]]
        matched[index] = MatchedItem(place, _in_categories(model, item, categories, persons), who)
    return matched


class _ScoreScale:
    """The scores that a bank knows on all its items, beside those that were given. Ratings are as answered."""

    def __init__(self, pairs: list[tuple[ItemModel, Item]], bank: ItemParameters) -> None:
        self._pairs, self._bank, self._items_beyond = pairs, bank, 0

    def nearest(self, model: ItemModel, item: Item, unseen: Flags, maximum: float | None) -> Integers:
        """For each option, the nearest category, or -1 if it is off the scale. Refuses another coding."""
        points, order = model.points_of(item), np.argsort(-model.points)
        values, (low, high) = _as_answered(model, points), self._known[[0, -1]]
        step = np.diff(np.sort(model.points)).min()
        if maximum is not None:
            on_scale = plausible = np.abs(values) <= maximum
        elif len(model.points) == 2 and model.points.min() == 0:  # right or wrong has nothing beyond it
            on_scale = (values >= 0) & (values <= (high if len(self._known) > 2 else model.points.max()))
            plausible = np.zeros(len(values), bool)
        else:
            on_scale = (values >= min(low - step, 0)) & (values <= high + step)
            plausible = np.isin(values, self._known) | (on_scale & self._both_ends_are_used)
        suspect = unseen & ~plausible
        _refuse_if_common(model, item, suspect)
        beyond = suspect & (~on_scale | (values < low) | (values > high) | (len(self._known) == 2))
        self._items_beyond += beyond.any()
        if self._items_beyond >= _MANY_ITEMS:
            raise InputError(_refusal(model, item, int(beyond.argmax())))
        return np.where(on_scale, order[np.abs(points[:, None] - model.points[order]).argmin(axis=1)], -1)

    @cached_property
    def _known(self) -> Floats:
        return np.unique(np.concatenate([_as_answered(model, model.points) for model in self._bank.models]))

    @cached_property
    def _both_ends_are_used(self) -> bool:
        """Ratings from 0 to 4 against a bank of 1 to 5 pass one end of its range, and never reach the other."""
        given = np.concatenate(
            [_as_answered(model, model.points_of(item))[item.counts > 0] for model, item in self._pairs]
        )
        too_few = sum(item.size for _, item in self._pairs) < _ENOUGH_FOR_ENDS
        return too_few or bool(given.min() <= self._known[0] and given.max() >= self._known[-1])


def _as_answered(model: ItemModel, points: Floats) -> Floats:
    return points if model.mirror is None else model.mirror - points


def _weakest(bank: ItemParameters, place: int, item: Item) -> Integers:
    """For each option of a nominal item: the key's category if it is right, and otherwise the one that falls most."""
    model = bank.models[place]
    low, high = bank.take([place]).probabilities(np.array([-1.0, 1.0]))[0, : len(model.points)].T
    return np.where(item.points > 0, model.points.argmax(), np.argmin(high / low))


def _refuse_if_common(model: ItemModel, item: Item, suspect: Flags) -> None:
    if item.counts[suspect].sum() >= max(_MANY_ANSWERS, _LARGE_SHARE * item.counts.sum()):
        raise InputError(_refusal(model, item, int(np.argmax(item.counts * suspect))))


def _in_categories(model: ItemModel, item: Item, categories: Integers, persons: int) -> Item:
    kept = np.ones(persons, bool)
    kept[item.who] = categories[item.answers.codes] >= 0
    item, categories = item.among(kept), np.maximum(categories, 0)
    return replace(
        item,
        answers=item.coded(categories, len(model.points)),
        counts=np.bincount(categories, item.counts, len(model.points)),
        points=model.points,
        written=model.options,
        mirror=model.mirror,
    )


def _refusal(model: ItemModel, item: Item, option: int) -> str:
    if model.options is not None:
        given, known = Message("the answer {}", Typed(item.options[option])), listing(model.options, 12)
    else:
        scores = _as_answered(model, model.points) if item.mirror is None else model.points
        given = Message("the score {}", number_label(item.points[option].item()))
        known = listing(map(number_label, np.sort(scores).tolist()), 12)
    template = "Item {!r} has {}, but the bank knows only {} for it, and that is too common to be a slip. "
    return Message(template, item.name, given, known) + Message("Recode the answers, or use {missing}.")
