"""Covariances and correlations of all pairs of items, each among the people who have both."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats, Integers, Who
from ogive.data.item import Item
from ogive.data.weights import Weights

_CELLS_AT_ONCE = 4_000_000
_Column = tuple[Who, Floats | Integers]


@dataclass(frozen=True)
class PairwiseMoments:
    """The moments of each pair of items, under pairwise deletion. Every array is items x items."""

    people: Floats
    means: Floats
    """Of the row's item, among those who have the column's item too."""
    products: Floats
    """Mean products about the pair's means."""
    squares: Floats
    """The row's item's mean square about `means`."""

    @classmethod
    def of(cls, columns: Sequence[_Column], weights: Weights, fewest: int = 2) -> "PairwiseMoments":
        """A column is who answered, and their values. A pair that under `fewest` people have gets NaN."""
        count, centres = len(columns), np.array([values.mean() if len(values) else 0.0 for _, values in columns])
        together, sums, products, squares = (np.zeros((count, count)) for _ in range(4))
        people = together if weights.sampling is None else np.zeros((count, count))
        for span, present, centred in _blocks(columns, centres, weights.rows):
            weighted = present if weights.given is None else present * weights.given[span]
            together += present @ weighted.T
            if weights.sampling is not None:
                people += present @ (present if weights.frequencies is None else present * weights.frequencies[span]).T
            sums += centred @ weighted.T
            squares += centred**2 @ weighted.T
            products += centred @ (centred if weights.given is None else centred * weights.given[span]).T
        together = np.where(people < fewest, np.nan, together)
        means = sums / together
        products, squares = products / together - means * means.T, squares / together - means**2
        return cls(people, means + centres[:, None], products, squares)

    @property
    def covariances(self) -> Floats:
        return self.products * self.people / np.maximum(self.people - 1, 1)

    @property
    def correlations(self) -> Floats:
        """NaN where either item does not vary."""
        spreads = np.sqrt(np.where(self.squares > 1e-12, self.squares, np.nan))
        return np.clip(self.products / spreads / spreads.T, -1, 1)


def score_columns(items: Iterable[Item]) -> list[_Column]:
    """The items as columns for `PairwiseMoments.of`. All are held at once, so scores are bytes where that is exact."""
    columns: list[_Column] = []
    for item in items:
        small = item.points.clip(-128, 127).astype(np.int8)
        columns.append((item.who, small.take(item.answers.codes) if (small == item.points).all() else item.scores))
    return columns


def _blocks(columns: Sequence[_Column], centres: Floats, persons: int) -> Iterator[tuple[slice, Floats, Floats]]:
    """Some people, and items x people: 1 where they have a value, and that less its centre. Gaps are 0 in both.

    Without gaps, the 1s are a single row.
    """
    whole, used = all(isinstance(who, slice) for who, _ in columns), [0] * len(columns)
    step = max(1, _CELLS_AT_ONCE // len(columns))
    for start in range(0, persons, step):
        span = slice(start, min(start + step, persons))
        centred = np.zeros((len(columns), span.stop - start))
        present = np.ones((1, span.stop - start)) if whole else np.zeros(centred.shape)
        for index, (who, values) in enumerate(columns):
            places: Who
            if isinstance(who, slice):
                places, size = who, span.stop - start
            elif who.dtype == bool:
                places, size = who[span], int(np.count_nonzero(who[span]))
            else:
                size = int(np.searchsorted(who, span.stop)) - used[index]
                places = who[used[index] : used[index] + size] - start
            centred[index][places] = values[used[index] : used[index] + size] - centres[index]
            used[index] += size
            if not whole:
                present[index][places] = 1
        yield span, present, centred
