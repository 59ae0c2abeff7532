"""Lists of lists of table rows, in the form that the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels import kernels
from ogive.latent.kernels.lanes import aligned_zeros


@dataclass(frozen=True)
class Lists:
    """List `n` is `entries[starts[n]:starts[n + 1]]`."""

    starts: Integers
    entries: Integers

    @classmethod
    def grouping(cls, owners: Integers, entries: Integers, size: int) -> Self:
        starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=size))])
        return cls(starts, entries[np.argsort(owners, kind="stable")].astype(np.int32))

    @classmethod
    def side_by_side(cls, parts: Sequence["Lists"], offsets: Integers) -> Self:
        """List `n` is that of each part in turn, with the part's offset added to its entries."""
        starts = np.asarray(sum(part.starts for part in parts))
        entries, cursor = np.empty(starts[-1], np.int32), starts[:-1].copy()
        for part, offset in zip(parts, offsets, strict=True):
            moves = np.repeat(cursor - part.starts[:-1], part.lengths)
            entries[moves + np.arange(len(moves))] = part.entries + offset
            cursor += part.lengths
        return cls(starts, entries)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Integers:
        return self.entries[self.starts[index] : self.starts[index + 1]]

    @property
    def lengths(self) -> Integers:
        return np.diff(self.starts)

    def part(self, start: int, stop: int) -> "Lists":
        return Lists(self.starts[start : stop + 1], self.entries)

    def sum(self, table: Floats, onto: Floats | None = None) -> Floats:
        """For each list, the sum of the rows of `table` that it names. The table is whole tiles wide."""
        sums = aligned_zeros(len(self), table.shape[1]) if onto is None else onto
        kernels.sum_rows(self.starts, self.entries, np.ascontiguousarray(table), sums)
        return sums
