"""One item's answers. Only those who have a score are stored, so sparse data stays small."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ogive.arrays import Flags, Floats, Integers, Who
from ogive.data.column import code_type, number_label
from ogive.data.table import plain_name
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.wording import hint

_Value = TypeVar("_Value")


def compact(present: Flags) -> Who:
    """The smallest index that selects these people: a slice for everyone, the mask itself, or row numbers."""
    count = np.count_nonzero(present)
    if count == len(present):
        return slice(None)
    return present if 4 * count >= len(present) else np.flatnonzero(present).astype(np.int32)


def recode(codes: Integers, to: Integers, size: int) -> Integers:
    if to.tolist() == list(range(len(to))):
        return codes
    if len(to) < 100 and (np.diff(to) == 1).all():  # far quicker than looking each one up
        return codes + int(to[0])
    return to.astype(code_type(size)).take(codes)


@dataclass(frozen=True)
class Coded:
    """Who answered, and for each of them one of `size` categories, numbered from 0."""

    who: Who
    codes: Integers
    size: int

    def filled(self, persons: int, blank: int) -> Integers:
        everyone = np.full(persons, blank, self.codes.dtype)
        everyone[self.who] = self.codes
        return everyone

    def only(self, people: Flags) -> "Coded":
        """Keep the people in this mask, and number their rows anew."""
        present = np.zeros(len(people), bool)
        present[self.who] = True
        return Coded(compact(present[people]), self.codes[people[self.who]], self.size)


@dataclass(frozen=True)
class Item:
    """An item's answers and their scoring. `counts`, `points` and `options` have an entry for each option."""

    name: str
    answers: Coded
    """The option that each person gave."""
    counts: Integers | Floats
    """How many gave each option, weighted."""
    points: Floats
    """What each option scores."""
    written: tuple[str, ...] | None = None
    """The options as the user wrote them, where a key scored them."""
    key: str | None = None
    mirror: float | None = None
    """Where the item is reversed, its points are this less the rating given."""
    counted: bool = True
    """False for a pretest item. It is analysed and calibrated like any other, and is in nobody's total or score."""
    marked_by_file: bool = False
    """Whether `key` only lists the answers that the file's own marks accepted. Another sitting may add to them."""
    blank: str | None = None
    """What a blank on it means, "wrong" or "missing", where the user has said so or it is an exam question."""
    unreached: Integers | None = None
    """The people who ran out of time before it. They score 0, and a calibration leaves them out."""
    _weights: Weights | None = None

    def weighted(self, everyone: Weights) -> "Item":
        if everyone.given is None:
            return self
        weights = everyone[self.who]
        counts = np.bincount(self.answers.codes, weights.given, len(self.points)).astype(float)
        return replace(self, counts=counts, _weights=weights)

    def among(self, people: Flags) -> "Item":
        """Keep only the answers of the people in this mask. Rows keep their numbers."""
        kept = people[self.who]
        if kept.all():
            return self
        present, codes, weights = np.zeros(len(people), bool), self.answers.codes[kept], self.weights[kept]
        present[self.who] = kept
        counts = np.bincount(codes, weights.given, len(self.points))
        return replace(self, answers=Coded(compact(present), codes, len(counts)), counts=counts, _weights=weights)

    def reached(self, persons: int) -> "Item":
        """Keep only the answers of those who got as far as this item."""
        if self.unreached is None:
            return self
        return replace(self.among(~np.isin(np.arange(persons), self.unreached)), unreached=None)

    def repeats(self, other: "Item") -> bool:
        """Whether the same people answered both, each with the same option and score."""
        same_people = np.array_equal(np.asarray(self.who), np.asarray(other.who))
        same_points = np.array_equal(self.points, other.points)
        return same_people and same_points and np.array_equal(self.answers.codes, other.answers.codes)

    def reversed(self, mirror: float) -> "Item":
        """Score each rating as `mirror` - rating; or, if the item is reversed already, undo that."""
        points = np.round((mirror if self.mirror is None else self.mirror) - self.points[::-1], 9)
        return replace(
            self,
            answers=replace(self.answers, codes=self.answers.size - 1 - self.answers.codes),
            counts=self.counts[::-1],
            points=points,
            written=self.written and self.written[::-1],
            mirror=mirror if self.mirror is None else None,
        )

    @cached_property
    def weights(self) -> Weights:
        """The weights of the people in `who`."""
        return self._weights or Weights(len(self.answers.codes))

    @property
    def who(self) -> Who:
        return self.answers.who

    @cached_property
    def size(self) -> int:
        """The number of people with a score."""
        return self.weights.people

    @property
    def options(self) -> tuple[str, ...]:
        return self.written or tuple(number_label(points) for points in self.points.tolist())

    @property
    def scores(self) -> Floats:
        """The score of each person in `who`."""
        return self.points.take(self.answers.codes)

    def scores_of(self, rows: Integers, persons: int) -> Floats:
        """The scores of the people in these rows, of `persons` in all, with NaN for none."""
        codes = self.answers.codes if isinstance(self.who, slice) else self.answers.filled(persons, -1)
        return np.append(self.points, np.nan)[codes[rows]]

    @cached_property
    def levels(self) -> Floats:
        """The scores that somebody got, in rising order."""
        return np.array(sorted(set(self.points[self.counts > 0].tolist())), float)

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.points, weights=self.counts)) if self.size else np.nan

    @property
    def varies(self) -> bool:
        return len(self.levels) > 1

    @property
    def share_right(self) -> float:
        """The share who have the higher of its two scores. NaN unless it has two."""
        return float((self.mean - self.levels[0]) / np.ptp(self.levels)) if len(self.levels) == 2 else np.nan

    @cached_property
    def variance(self) -> float:
        if self.size < 2 or len(self.levels) < 2:
            return 0.0 if self.size > 1 else np.nan
        return float(np.average((self.points - self.mean) ** 2, weights=self.counts)) * self.size / (self.size - 1)

    def coded(self, categories: Integers, size: int) -> Coded:
        """The answers as a model's `size` categories. `categories` gives the category of each option."""
        return Coded(self.who, recode(self.answers.codes, categories, size), size)


def in_total(items: Iterable[Item]) -> list[Item]:
    """The items that make up the total score: those that count, and that anyone answered."""
    return [item for item in items if item.counted and item.size]


def item_indices(names: Sequence[str], wanted: Iterable[object], option: Option | str) -> list[int]:
    """The index of each wanted item, by its name or else ignoring case and spaces. An error blames the `option`."""
    exact, wanted = {name: index for index, name in enumerate(names)}, list(wanted)
    loose: dict[str, list[int]] = {}
    if not all(str(name) in exact for name in wanted):
        for index, name in enumerate(names):
            loose.setdefault(plain_name(name), []).append(index)

    def index_of(name: object) -> int:
        if str(name) in exact:
            return exact[str(name)]
        if len(alike := loose.get(plain_name(str(name)), [])) == 1:
            return alike[0]
        remedy = hint(name, names, "The items")
        raise InputError(Message("{} names {!r}, which is not an item. {}", option, name, remedy))

    return list(map(index_of, wanted))


def by_index(names: Sequence[str], given: Mapping[Any, _Value], option: Option | str) -> dict[int, _Value]:
    """A dict by item name, as one by item index."""
    return dict(zip(item_indices(names, given, option), given.values(), strict=True))
