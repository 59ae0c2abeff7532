"""What every result has: notes, and a summary that reads well in a terminal and a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ogive.arrays import Flags
from ogive.wording import listing


class Result(ABC):
    notes: tuple[str, ...]

    @abstractmethod
    def _summary(self) -> tuple[str, pl.DataFrame]:
        """A headline, and the main table."""

    def __repr__(self) -> str:
        headline, table = self._summary()
        with pl.Config(
            tbl_formatting="NOTHING",
            tbl_hide_column_data_types=True,
            tbl_hide_dataframe_shape=True,
            tbl_cell_numeric_alignment="RIGHT",
            tbl_rows=40,
            tbl_cols=-1,
            tbl_width_chars=120,
            fmt_str_lengths=50,
            float_precision=3,
        ):
            return "\n".join([headline, str(table), *self.notes])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def tidy(columns: Mapping[str, pl.Series | NDArray[Any] | Sequence[Any]]) -> pl.DataFrame:
    """A table in which an undefined number is null, never NaN or infinite."""
    table = pl.DataFrame(dict(columns))
    numbers = pl.col(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers), pl.col(pl.Null).cast(pl.String))


class Remarks:
    """What happened to each item: a few words for its `status`, and a sentence for the `notes`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._statuses: list[list[str]] = [[] for _ in names]
        self.notes: list[str] = []

    def add(self, which: Flags | np.bool_, status: str, note: str | None = None) -> None:
        """`{items}` in the note stands for their names."""
        indices = np.flatnonzero(which).tolist()
        for index in indices:
            self._statuses[index].append(status)
        if note and len(indices):
            if len(indices) == len(self._names) > 1:
                names = "every item"
            else:
                names = listing(self._names[index] for index in indices)
            self.notes.append(note.replace("{items}", names))

    @property
    def statuses(self) -> tuple[str, ...]:
        return tuple("; ".join(own) or "ok" for own in self._statuses)
