"""Many short lists of numbers, stored as the rows of a compressed sparse matrix are."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.compiled import kernel, sum_table_rows
from ogive.latent.kernels.lanes import aligned_zeros


@dataclass(frozen=True)
class Lists:
    """List `n` is `entries[starts[n]:starts[n + 1]]`."""

    starts: Integers
    entries: Integers

    @classmethod
    def grouping(cls, owners: Integers, entries: Integers, size: int) -> Self:
        """`size` lists, with each entry in the list that its owner names."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=size))])
        return cls(starts, entries[np.argsort(owners, kind="stable")].astype(np.int32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Integers:
        return self.entries[self.starts[index] : self.starts[index + 1]]

    @property
    def lengths(self) -> Integers:
        return np.diff(self.starts)

    def part(self, start: int, stop: int) -> "Lists":
        return Lists(self.starts[start : stop + 1], self.entries)

    def sum(self, table: Floats) -> Floats:
        """For each list, the sum of the table's rows that it names: lists x columns."""
        sums = aligned_zeros(len(self), table.shape[1])
        _sum(self.starts, self.entries, np.ascontiguousarray(table), sums)
        return sums


@kernel
def _sum(starts: Integers, entries: Integers, table: Floats, sums: Floats) -> None:
    for index in range(len(starts) - 1):
        sum_table_rows(entries, starts[index], starts[index + 1], table, 0, table.shape[1], sums[index])
