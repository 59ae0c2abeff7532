"""A column of cells, as its distinct values and a code for each row. Every rule then looks at a value only once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ogive.arrays import Flags, Floats, Integers

NO_VALUE = frozenset({"", ".", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "#null!"})
"""What programs write for a missing number. Where answers are words, these may be answers."""

_ERRORS = frozenset({"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!"})
Texts = pl.Series | Sequence[str]
_FEW = 12  # thousands of items have the same few values, so what is worked out from those is kept
_THOUSANDS = r"^-?[1-9]\d{0,2},\d{3}$"


@dataclass(frozen=True, eq=False)
class Column:
    """Cell i holds `values[codes[i]]`. `counts`, `labels`, `numbers`, `empty` and `words` have an entry per value."""

    name: str
    values: pl.Series | NDArray[Any]
    """The distinct values, as text or as numbers. Each is used by some row."""
    codes: Integers
    counts: Integers
    meanings: Mapping[float, str] = field(default_factory=dict)
    """The words that its numbers stand for."""
    rows: Integers | None = None
    """The rows that it has cells in, where not all."""
    lines: Integers | None = None
    """The line of the file that each cell came from, where a row's cells came from several."""

    @classmethod
    def of_text(cls, name: str, cells: Texts) -> Self:
        cells = unnamed(_series(cells))
        cells = cells.fill_null("") if cells.has_nulls() else cells
        codes, values, counts = _encode_by_comparing(cells) or _encode_by_hashing(cells)
        cleaned = _few_cleaned(tuple(values)).clone() if len(values) <= _FEW else _cleaned(values)
        return cls(name, cleaned, codes, counts)

    @classmethod
    def of_numbers(cls, name: str, cells: NDArray[Any]) -> Self:
        if cells.dtype.kind in "iu" and (low := int(cells.min())) > (high := int(cells.max())) - 16:
            # A few comparisons are far quicker than sorting.
            tally = [int(np.count_nonzero(cells == value)) for value in range(low, high)]
            codes = (cells - low).astype(np.int8, copy=False)
            column = cls(name, np.arange(low, high + 1), codes, np.array([*tally, len(cells) - sum(tally)]))
            return column if all(tally) else column._trimmed()
        values, counts = np.unique(cells, return_counts=True)
        narrow = cells.dtype.kind == "f" and cells.dtype != np.float64
        exact = values.astype(str).astype(float) if narrow else values  # by way of text, a 32-bit 0.1 is still 0.1
        return cls(name, exact, np.searchsorted(values, cells).astype(code_type(len(values))), counts)

    @property
    def holds_integers(self) -> bool:
        """Whether it came as integers, so that it has no blanks or words to look for."""
        return not isinstance(self.values, pl.Series) and self.values.dtype.kind == "i"

    @cached_property
    def labels(self) -> list[str]:
        if isinstance(self.values, pl.Series):
            return self.values.to_list()
        return [number_label(value) for value in self.values.tolist()]

    @cached_property
    def numbers(self) -> Floats:
        """NaN for a value that is no number."""
        return np.where(np.isfinite(numbers := self._numbers_and_blanks[0]), numbers, np.nan)

    @property
    def empty(self) -> Flags:
        return self._numbers_and_blanks[1]

    @cached_property
    def _numbers_and_blanks(self) -> tuple[Floats, Flags]:
        if not isinstance(self.values, pl.Series):
            return self.values.astype(float), np.isnan(self.values)
        return _few_parsed(tuple(self.labels)) if len(self.counts) <= _FEW else _parsed(self.values)

    @property
    def is_blank(self) -> Flags:
        """For each cell, whether it is empty."""
        return self.empty[self.codes]

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return int(self.counts[~self.empty].sum())

    @cached_property
    def words(self) -> Flags:
        return np.isnan(self.numbers) & ~self.empty

    @property
    def errors(self) -> Flags:
        """Values that are a spreadsheet's word for a formula that failed."""
        if not self.words.any():
            return self.words
        return np.array([label.upper() in _ERRORS for label in self.labels])

    @cached_property
    def numeric(self) -> bool:
        """Whether most of what it holds is numbers."""
        return bool(2 * self.counts[self.words].sum() <= self.filled)

    @property
    def variety(self) -> int:
        """The number of distinct values, blanks aside."""
        return int(np.count_nonzero(~self.empty))

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Its lowest and its highest number; NaN if it has none."""
        numbers = [number for number in self.numbers.tolist() if number == number]
        return (min(numbers), max(numbers)) if numbers else (np.nan, np.nan)

    @property
    def cells(self) -> Floats:
        """The number in each cell."""
        return self.numbers[self.codes]

    def label_at(self, row: int) -> str:
        value = self.values[int(self.codes[row])]
        return value if isinstance(value, str) else number_label(value.item())

    def first_row(self, values: Flags) -> int:
        return int(values[self.codes].argmax())

    def text(self) -> pl.Series:
        return _series(self.labels).gather(self.codes)

    def distinct(self) -> tuple[Integers, Integers]:
        """For each row, its text's number in order of first appearance; and each text's first row."""
        same = _series(self.labels).rank("dense").to_numpy()[self.codes]
        firsts = pl.Series(same).arg_unique().sort().to_numpy().astype(np.int64)
        numbers = np.zeros(len(self.counts) + 1, np.int64)
        numbers[same[firsts]] = np.arange(len(firsts))
        return numbers[same], firsts

    def is_constant_by(self, owner: Integers, firsts: Integers) -> bool:
        """Whether it is constant within each group of rows. The arguments are another column's `distinct()`."""
        codes = self.distinct()[0]
        return bool((codes == codes[firsts][owner]).all())

    def renamed(self, name: str) -> Self:
        return self if name == self.name else replace(self, name=name)

    def relabelled(self, labels: Sequence[str]) -> Self:
        return replace(self, values=_series(labels))

    def replacing(self, swaps: Mapping[str, str]) -> Self:
        """A copy in which each value whose lower-case text is a key of `swaps` is replaced."""
        return self.relabelled([swaps.get(label.lower(), label) for label in self.labels])

    def take(self, cells: Integers | Flags) -> Self:
        codes, lines = self.codes[cells], None if self.lines is None else self.lines[cells]
        if len(codes) > len(self.counts):
            counts = np.bincount(codes, minlength=len(self.counts))
            return replace(self, codes=codes, counts=counts, lines=lines)._trimmed()
        used, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
        values = self.values.gather(used) if isinstance(self.values, pl.Series) else self.values[used]
        return replace(self, values=values, codes=codes.astype(code_type(len(used))), counts=counts, lines=lines)

    def keeping(self, rows: Flags) -> Self:
        if self.rows is None:
            return self.take(rows)
        return replace(self.take(kept := rows[self.rows]), rows=(np.cumsum(rows) - 1)[self.rows[kept]])

    def for_everyone(self, height: int) -> Self:
        """A sparse column as one with a cell in every row: those that it lacks are blank."""
        if self.rows is None:
            return self
        text = pl.repeat("", height, eager=True).scatter(self.rows, self.text())
        return replace(self.of_text(self.name, text), meanings=self.meanings)

    def series(self) -> pl.Series:
        """The cells as numbers if that loses nothing, or else as text."""
        if self.meanings and all(number in self.meanings for number in self.numbers[~self.empty].tolist()):
            words = list(map(self.meanings.get, self.numbers.tolist()))
            return pl.Series(words, dtype=pl.String).gather(self.codes).alias(self.name)
        padded = isinstance(self.values, pl.Series) and self.values.str.contains(r"^0\d|^\d{16}").any()
        if self.words.any() or padded:
            values = pl.Series([label or None for label in self.labels], dtype=pl.String)
        else:
            values = pl.Series(self.numbers, nan_to_null=True)
            whole = np.nan_to_num(self.numbers)
            values = values.cast(pl.Int64) if (whole % 1 == 0).all() and np.abs(whole).max() < 2**53 else values
        return values.gather(self.codes).alias(self.name)

    def _trimmed(self) -> Self:
        used = self.counts > 0
        if used.all():
            return self
        values = self.values.filter(used) if isinstance(self.values, pl.Series) else self.values[used]
        codes = (np.cumsum(used) - 1).astype(self.codes.dtype)[self.codes]
        return replace(self, values=values, codes=codes, counts=self.counts[used])


def _encode_by_comparing(cells: pl.Series) -> tuple[Integers, pl.Series, Integers] | None:
    """The quick way for a long column of a few values: compare it with each of those that its first rows hold."""
    if len(cells) < 20_000 or len(values := cells.head(2_000).unique(maintain_order=True)) > 6:
        return None
    codes, counts = np.zeros(len(cells), np.int8), []
    for code, value in enumerate(values):
        counts.append((same := cells == value).sum())
        if code:
            codes += same.to_numpy().view(np.int8) * np.int8(code)
    return (codes, values, np.array(counts)) if sum(counts) == len(cells) else None


def _encode_by_hashing(cells: pl.Series) -> tuple[Integers, pl.Series, Integers]:
    if len(cells) <= 1_000:  # a benchmark has thousands of short columns, and each call of polars has a fixed cost
        places: dict[str, int] = {}
        listed = [places.setdefault(cell, len(places)) for cell in cells.to_list()]
        short = np.array(listed, code_type(len(places)))
        return short, pl.Series(list(places), dtype=pl.String), np.bincount(short)
    values = cells.unique(maintain_order=True)
    codes = cells.cast(pl.Enum(values)).to_physical().to_numpy().astype(code_type(len(values)))
    return codes, values, np.bincount(codes)


@lru_cache(1024)
def _few_cleaned(labels: tuple[str, ...]) -> pl.Series:
    return _cleaned(_series(labels))


def _cleaned(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.normalize("NFC")


@lru_cache(1024)
def _few_parsed(labels: tuple[str, ...]) -> tuple[Floats, Flags]:
    return _parsed(_series(labels))


def _parsed(text: pl.Series) -> tuple[Floats, Flags]:
    return parse_numbers(text), text.str.to_lowercase().is_in(list(NO_VALUE)).to_numpy()


def _series(texts: Texts) -> pl.Series:
    return texts if isinstance(texts, pl.Series) else pl.Series(texts, dtype=pl.String)


def unnamed(cells: pl.Series) -> pl.Series:
    """Drop a series' name. polars would take one such as ^a$ for a pattern, and then find no column."""
    return cells.alias("")


def parse_numbers(texts: Texts) -> Floats:
    """The number in each text, or NaN. A comma is a decimal mark, unless every one could as well mark thousands.

    Exports put an apostrophe before a minus sign, to keep a spreadsheet from running the cell as a formula.
    """
    text = _series(texts).str.to_lowercase().replace({"true": "1", "false": "0"}).str.replace("\N{MINUS SIGN}|^'-", "-")
    if (text.str.contains(",", literal=True) & ~text.str.contains(_THOUSANDS)).any():
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy()


def number_label(value: float) -> str:
    if value != value:
        return ""
    return str(int(value)) if abs(value) < 1e19 and value == int(value) else repr(value)


def code_type(size: int) -> type[np.signedinteger[Any]]:
    return np.int8 if size < 2**7 else np.int16 if size < 2**15 else np.int32
