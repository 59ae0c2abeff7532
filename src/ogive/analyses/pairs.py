"""Covariances and correlations of all pairs of items, each among the people who have both."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats, Who
from ogive.data.weights import Weights

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Pairs:
    """Each is items x items."""

    people: Floats
    means: Floats
    """Of the row's item, among those who have the column's item too."""
    products: Floats
    """Mean products about the pair's means. NaN for a pair that under two people have."""
    squares: Floats
    """The row's item's mean square about `means`."""

    @classmethod
    def of(
        cls, columns: Sequence[tuple[Who, Floats]], weights: Weights, fewest: int = 2, *, correlating: bool = True
    ) -> "Pairs":
        """Unless `correlating`, the `squares` are spared, and are NaN."""
        count, persons = len(columns), weights.rows
        whole = all(isinstance(who, slice) for who, _ in columns)
        rows = [np.arange(0) if whole else np.arange(persons)[who] for who, _ in columns]
        centres = [values.mean() if len(values) else 0.0 for _, values in columns]
        people, together, sums, squares, products = np.zeros((5, count, count))
        step = max(1, _CELLS_AT_ONCE // count)
        for start in range(0, persons, step):
            span = slice(start, min(start + step, persons))
            centred = np.zeros((count, span.stop - start))
            present = np.ones((1, span.stop - start)) if whole else np.zeros(centred.shape)
            for index, ((_, values), own) in enumerate(zip(columns, rows, strict=True)):
                if whole:
                    centred[index] = values[span] - centres[index]
                    continue
                part = slice(*np.searchsorted(own, [start, span.stop]))
                present[index, own[part] - start] = 1
                centred[index, own[part] - start] = values[part] - centres[index]
            weighted = present if weights.given is None else present * weights.given[span]
            together += present @ weighted.T
            if weights.sampling is not None:
                people += present @ (present if weights.frequencies is None else present * weights.frequencies[span]).T
            sums += centred @ weighted.T
            if correlating:
                squares += centred**2 @ weighted.T
            products += centred @ (centred if weights.given is None else centred * weights.given[span]).T
        if weights.sampling is None:
            people = together.copy()
        together[people < fewest] = np.nan
        means = sums / together
        return cls(
            people,
            means + np.array(centres)[:, None],
            products / together - means * means.T,
            squares / together - means**2 if correlating else np.full(squares.shape, np.nan),
        )

    @property
    def covariances(self) -> Floats:
        return self.products * self.people / np.maximum(self.people - 1, 1)

    @property
    def correlations(self) -> Floats:
        """NaN where either item does not vary."""
        spreads = np.sqrt(np.where(self.squares > 1e-12, self.squares, np.nan))
        return np.clip(self.products / spreads / spreads.T, -1, 1)
