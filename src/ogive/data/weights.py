"""How much each row counts: the people that it stands for, and their sampling weight."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats, Who
from ogive.data.table import Table
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.wording import counted


@dataclass(frozen=True)
class Weights:
    rows: int
    frequencies: Floats | None = None
    sampling: Floats | None = None
    """Sampling weights. They average 1 over everyone, so that no result depends on their unit."""

    @classmethod
    def normalised(cls, rows: int, frequencies: Floats | None, sampling: Floats | None) -> Self:
        sampling = None if sampling is None else sampling / np.average(sampling, weights=frequencies)
        return cls(rows, frequencies, sampling)

    def __getitem__(self, who: Who) -> "Weights":
        if isinstance(who, slice):
            return self
        rows = int(np.count_nonzero(who)) if who.dtype == bool else len(who)
        return Weights(rows, *(None if part is None else part[who] for part in (self.frequencies, self.sampling)))

    @cached_property
    def people(self) -> int:
        return self.rows if self.frequencies is None else round(self.frequencies.sum())

    @cached_property
    def given(self) -> Floats | None:
        """Each row's weight, or None where all are 1."""
        if self.frequencies is None or self.sampling is None:
            return self.frequencies if self.sampling is None else self.sampling
        return self.frequencies * self.sampling

    @property
    def each(self) -> Floats:
        return np.ones(self.rows) if self.given is None else self.given

    @property
    def squares(self) -> Floats:
        """The squared weights of each row's people, added up: what a row adds to the variance of a weighted sum."""
        return self.each if self.sampling is None else self.each * self.sampling

    @cached_property
    def effective(self) -> float:
        """Kish's effective sample size, (sum of w)² / (sum of w²) over people."""
        unweighted = self.sampling is None or not self.rows
        return float(self.people if unweighted else self.each.sum() ** 2 / self.squares.sum())

    def mean(self, values: Floats | Flags) -> float:
        if not self.rows:
            return np.nan
        return float(values.mean() if self.given is None else np.einsum("n,n", self.given, values) / self.given.sum())

    def covariance(self, one: Floats, other: Floats) -> float:
        """The weighted covariance, with the number of people less 1 as its divisor."""
        if self.people < 2:
            return np.nan
        return self.mean((one - self.mean(one)) * (other - self.mean(other))) * self.people / (self.people - 1)

    def standardised(self, values: Floats) -> Floats:
        """The values, moved and scaled to a weighted mean of 0 and mean square of 1. They must vary."""
        centred = values - self.mean(values)
        return np.asarray(centred / self.mean(centred**2) ** 0.5)

    def applied(self, values: Floats) -> tuple[Floats | None, Floats]:
        """The weights and the weighted values, to be added up."""
        return self.given, values if self.given is None else self.given * values


def weight_column(table: Table, source: object, option: str) -> Floats:
    """Validated frequencies or sampling weights, from the name of a column or from a number for each row."""
    if isinstance(source, str):
        column = table.required(source, Option(option))
        values = column.cells
    else:
        try:
            values = np.asarray(source, float)
        except (TypeError, ValueError):
            template = "{} must be the name of a column, or a number for each row."
            raise InputError(Message(template, Option(option))) from None
        if values.shape != (table.height,):
            sizes = counted(values.size, "value"), counted(table.height, "row")
            raise InputError(Message("{} has {} for {}.", Option(option), *sizes))
    whole = option == "frequencies"
    if (wrong := ~(np.isfinite(values) & (values >= 0)) | (whole & (np.rint(values) != values))).any():
        row = int(wrong.argmax())
        in_list = Message("{} has {:g} in row {}", Option(option), values[row], row + 1)
        cell = table.quoting(row, column) if isinstance(source, str) else in_list
        raise InputError(cell + f", but {option} must be {'whole numbers' if whole else 'numbers'}, 0 or more.")
    return values
