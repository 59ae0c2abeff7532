"""What the numbers in a column look like, and whether the columns of a test share one scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ogive.arrays import Floats, Integers
from ogive.data.column import Column

USUAL_CODES = frozenset({7, 8, 9, 66, 77, 88, 97, 98, 99, 888, 998, 999, 9999, -1, -2, -7, -8, -9, -77, -88, -98})
USUAL_CODES |= {-99, -999, -9999}
"""Numbers that often stand for no answer."""
FEW = 12
"""A column with up to this many values holds ratings or marks, and not measurements."""


@dataclass(frozen=True)
class Profile:
    """A column's values, rising, and how many people have each."""

    values: list[float]
    counts: list[float]

    @classmethod
    def of(cls, values: Floats, counts: Floats | Integers) -> Self:
        """Tally the values, without blanks, and without a code such as 99 that stands far from the rest."""
        tally: dict[float, float] = {}
        for value, count in zip(values.tolist(), counts.tolist(), strict=True):
            if value == value and count:
                tally[value] = tally.get(value, 0) + count
        ordinary = [value for value in tally if value not in USUAL_CODES]
        if ordinary and len(ordinary) < len(tally):
            low, high = min(ordinary), max(ordinary)
            far = [value for value in tally if value > max(2 * high, 20) or value < min(0, 2 * low - 1) * (low < 0)]
            tally = {value: count for value, count in tally.items() if value not in far}
        return cls(order := sorted(tally), [tally[value] for value in order])

    @classmethod
    def of_column(cls, column: Column) -> Self:
        return cls.of(column.numbers, column.counts)

    @property
    def low(self) -> float:
        return self.values[0]

    @property
    def high(self) -> float:
        return self.values[-1]

    @property
    def size(self) -> float:
        return sum(self.counts)

    @cached_property
    def whole(self) -> bool:
        return all(value % 1 == 0 for value in self.values)

    @property
    def discrete(self) -> bool:
        return len(self.values) <= FEW and max(-self.low, self.high) <= FEW and self.like_marks

    @property
    def like_marks(self) -> bool:
        """Whether the values are up to 100, with two decimals at most, and not huddled far from 0 as ages are."""
        if max(-self.low, self.high) > 100 or (self.high > FEW and self.low > 0.6 * self.high):
            return False
        return self.whole or all(
            round(value, 2) == round(value, 8) or abs(3 * value - round(3 * value)) < 0.01 for value in self.values
        )


@dataclass(frozen=True)
class Scale:
    """The whole numbers from `low` to `high`, on which most items of a test are scored."""

    low: float
    high: float

    @classmethod
    def shared_by(cls, profiles: Sequence[Profile]) -> Self | None:
        """The scale of most items, if there is one. In a small sample, it is enough that a third show each end."""
        if not (fitting := [profile for profile in profiles if profile.discrete and profile.whole]):
            return None
        third = len(fitting) // 3
        scale = cls(
            sorted(profile.low for profile in fitting)[third], sorted(profile.high for profile in fitting)[-1 - third]
        )
        on_it = sum(scale.holds(profile) for profile in fitting)
        # Marks with their own maxima may look like one scale on which some items are skewed.
        near = 0 if scale.low == 0 and fitting[0].size >= 20 else 1
        assorted = 2 * sum(abs(profile.high - scale.high) <= near for profile in fitting) <= len(fitting)
        return scale if scale.low < scale.high and on_it >= 0.6 * len(profiles) and not assorted else None

    @property
    def is_rating(self) -> bool:
        """Whether this is a rating scale. One that starts at 0 is taken for marks, whose maxima may differ."""
        return self.low != 0

    def holds(self, profile: Profile) -> bool:
        return not self.exceeded_by(profile) and not self.wider_than(profile)

    def exceeded_by(self, profile: Profile) -> bool:
        """Whether many of its values are off the scale, or a few are far off. Half marks are on a scale of marks."""
        step = 1 if self.is_rating else 0.25
        pairs = zip(profile.values, profile.counts, strict=True)
        off = [(value, count) for value, count in pairs if not self.low <= value <= self.high or value % step]
        return sum(count for _, count in off) >= max(4, 0.15 * profile.size) or len(off) > 2

    def wider_than(self, profile: Profile) -> bool:
        """Whether it stops abruptly, two steps short of the top, as a code for a site or a sex does."""
        return profile.high <= self.high - 2 and profile.counts[-1] >= max(4, 0.15 * profile.size)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


def worded_alike(columns: Sequence[Column]) -> list[Column]:
    """The most columns of words that have much the same few words, as options or the steps of a rating scale do."""
    columns = [col for col in columns if not col.numeric and col.variety <= 30]
    said = [frozenset(label.casefold() for label in col.labels) - {"", "na"} for col in columns]
    groups = (
        [col for col, other in zip(columns, said, strict=True) if 2 * len(words & other) >= min(len(words), len(other))]
        for words, _ in Counter(said).most_common(20)
        if len(words) > 1
    )
    return max(groups, key=len, default=[])
