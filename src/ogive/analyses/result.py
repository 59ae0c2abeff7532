"""What every result has: notes, and a summary that reads well in a terminal and a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import Any

import polars as pl
from numpy.typing import NDArray

from ogive.messages import joined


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
            return joined([headline, str(table), *self.notes], "\n")

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def tidy(**columns: pl.Series | NDArray[Any] | Sequence[Any]) -> pl.DataFrame:
    """A table in which an undefined number is null, never NaN or infinite, and a code is its words."""
    texts = (name for name, column in columns.items() if len(column) and isinstance(column[0], str))
    table = pl.DataFrame(columns, schema_overrides=dict.fromkeys(texts, pl.String))
    numbers = pl.col(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers), pl.col(pl.Null).cast(pl.String))
