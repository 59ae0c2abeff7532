"""One item's answers. Only those who have a score are stored, so sparse data stays small."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.data.column import code_type, number_label

Who = slice | Flags | Integers
"""An index into people: everyone, a mask where most have a score, or row numbers where few do."""


def compact(present: Flags) -> Who:
    count = np.count_nonzero(present)
    if count == len(present):
        return slice(None)
    return present if 4 * count >= len(present) else np.flatnonzero(present).astype(np.int32)


def recode(codes: Integers, to: Integers, size: int) -> Integers:
    if (to == np.arange(len(to))).all():
        return codes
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


@dataclass(frozen=True)
class Item:
    name: str
    answers: Coded
    """The option that each person gave."""
    counts: Integers
    points: Floats
    """What each option scores."""
    written: tuple[str, ...] | None = None
    """The options as the user wrote them, where a key scored them."""
    key: str | None = None

    @property
    def who(self) -> Who:
        return self.answers.who

    @property
    def size(self) -> int:
        return len(self.answers.codes)

    @property
    def options(self) -> tuple[str, ...]:
        return self.written or tuple(number_label(points) for points in self.points.tolist())

    @property
    def scores(self) -> Floats:
        """One for each person in `who`."""
        return self.points.take(self.answers.codes)

    @cached_property
    def levels(self) -> Floats:
        """The scores that somebody got, in rising order."""
        return np.unique(self.points[self.counts > 0])

    @cached_property
    def mean(self) -> float:
        return float(self.counts @ self.points / self.size) if self.size else np.nan

    @cached_property
    def variance(self) -> float:
        if len(self.levels) == 1 and self.size > 1:
            return 0.0
        return float(self.counts @ (self.points - self.mean) ** 2 / (self.size - 1)) if self.size > 1 else np.nan

    def coded(self, levels: Floats | None = None) -> Coded:
        """Each person's score as the number of its level. Every score given must be one of the levels."""
        levels = self.levels if levels is None else levels
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, self.points)
        return Coded(self.who, recode(self.answers.codes, nearest, len(levels)), len(levels))
