"""`Responses`: what people answered, validated once, in the form that every analysis takes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from types import MappingProxyType
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats
from ogive.data import doubts, rescoring
from ogive.data.column import Column, number_label
from ogive.data.formats import read_table
from ogive.data.frames import as_table
from ogive.data.intake import Options, listed, take_in
from ogive.data.item import Item, item_index
from ogive.data.marking import BLANK
from ogive.data.recipe import call_text, literal
from ogive.data.scales import ScaleSource, read_scales
from ogive.data.table import Table
from ogive.data.totals import Totals
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.files import PathLike
from ogive.wording import counted, listing, people


class Responses:
    """People's answers to items, from a NumPy array or a pandas, polars or Arrow table. For a file, use `read`.

    key
        The right answers: a file, a list in item order, a dict by item name, or a string such as "DBAD".
    points
        What right answers are worth: one number, one for each item, or a dict for some.
    items, id
        The columns that hold items and ids, where they should not be worked out.
    missing
        Values that mean no score. `[]` says that every number is a score.
    blank
        "wrong" or "missing". By default a blank is wrong where there is a key, and no score where there is none.
    levels
        Ratings in words, from lowest to highest, or a dict of their scores. Usual scales need none.
    reverse
        Items that are worded in reverse. A dict also gives the ends of each one's scale: {"R3": (1, 5)}.
    scales
        Subscales: a dict of item names, or a file with the columns item and scale.
    frequencies, weights
        How many people each row stands for, and sampling weights: a column's name, or a number for each row.
    layout, item, response
        "wide", "long" or "transposed"; and a long table's columns, where their names do not show them.
    attempt
        Of a person's several attempts, the "first" (the default), the "last" or "all".
    version, versions
        The one version of an exam to read; or each version's key and items, as a dict or a file.
    """

    columns: tuple[Item, ...]
    """Each item's answers."""
    weights: Weights
    notes: tuple[str, ...]
    sources: tuple[Path, ...]
    """The files that were read, which no output may overwrite."""
    scales: Mapping[str, list[str]] = MappingProxyType({})
    """The items of each subscale."""
    recipe: str = "ogive.Responses(table)"
    """The call that gives these responses."""
    changes: tuple[str, ...] = ()
    """The notes on what was changed after reading."""
    _ids: Column | None
    _others: tuple[Column, ...]

    def __init__(self, data: object, **options: Any) -> None:
        given = Options(**options)
        found = take_in(data if isinstance(data, Table) else as_table(data), given)
        vars(self).update(
            columns=tuple(found.items),
            weights=found.weights,
            sources=tuple(found.sources),
            recipe=call_text("ogive.Responses", ["table"], options),
            _ids=found.ids,
            _others=tuple(found.others),
        )
        vars(self).update(notes=(*found.notes, *self._layout_notes()))
        # A total in the file was checked against the scores as given, so they are reversed only now.
        finished = self._with(*rescoring.reversed_items(self.columns, given.reverse)) if given.reverse else self
        finished = finished if given.scales is None else finished.with_scales(given.scales)
        if finished is not self:
            vars(self).pop("totals", None)
            vars(self).update(vars(finished))

    @classmethod
    def of(cls, columns: Sequence[Item], weights: Weights, others: Sequence[Column], notes: Sequence[str]) -> Self:
        """From items that are valid already."""
        made = cls.__new__(cls)
        vars(made).update(
            columns=tuple(columns), weights=weights, notes=tuple(notes), sources=(), _ids=None, _others=tuple(others)
        )
        return made

    def item(self, name: object) -> Item:
        return self.columns[self._places[name] if name in self._places else item_index(self.items, name, "items=")]

    def dichotomized(self, cut: float | Mapping[str, float]) -> Self:
        """With scores above the cut as 1, and the rest as 0. A dict gives a cut for each item that it names."""
        return self._with(*rescoring.dichotomized_items(self.columns, cut), f".dichotomized({literal(cut)})")

    def rekeyed(self, keys: Mapping[str, str]) -> Self:
        """With these items marked by a new key, as in {"Q7": "B", "Q9": "A|C"}."""
        return self._with(*rescoring.rekeyed_items(self.columns, keys), f".rekeyed({literal(keys)})")

    def reversed(self, items: rescoring.Reversals) -> Self:
        return self._with(*rescoring.reversed_items(self.columns, items), f".reversed({literal(items)})")

    def without(self, items: Iterable[object]) -> Self:
        gone = list(dict.fromkeys(self.item(name).name for name in listed(items) or ()))
        kept = self.select(name for name in self.items if name not in gone).columns
        made = self._with(kept, [f"Dropped: {listing(gone, 12)}."], f".without({literal(gone)})")
        scales = {name: [own for own in members if own not in gone] for name, members in self.scales.items()}
        vars(made).update(scales={name: members for name, members in scales.items() if members})
        return made

    def select(self, items: Iterable[object]) -> Self:
        """With these items only, as one test."""
        made = self._with(list({item.name: item for item in map(self.item, listed(items) or ())}.values()), [])
        if not any(item.size for item in made.columns):
            raise InputError("That leaves no item with any scores.")
        vars(made).update(scales={}, recipe=f"{self.recipe}.select({literal(made.items)})")
        return made

    def with_scales(self, scales: ScaleSource) -> Self:
        """With subscales: a dict of item names by scale, or a file with the columns item and scale."""
        made = self._with(self.columns, [])
        named, path = read_scales(scales)
        vars(made).update(
            scales={
                name: list(dict.fromkeys(self.items[item_index(self.items, own, "scales=")] for own in items))
                for name, items in named.items()
            },
            sources=(*self.sources, *([path.resolve()] if path else [])),
        )
        return made

    def turned(self, which: Flags) -> Self:
        """With these items' scores mirrored within their own ranges."""
        pairs = zip(self.columns, which, strict=True)
        return (
            self._with([item.reversed(item.levels[[0, -1]].sum()) if turn else item for item, turn in pairs], [])
            if which.any()
            else self
        )

    def _with(self, columns: Sequence[Item], notes: Sequence[str], step: str = "") -> Self:
        made = self.of(columns, self.weights, self._others, (*self.notes, *notes))
        vars(made).update(sources=self.sources, scales=self.scales, recipe=self.recipe + step, _ids=self._ids)
        vars(made).update(changes=(*self.changes, *notes) if step else self.changes)
        return made

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Responses cannot be changed. Make new ones.")

    def __len__(self) -> int:
        return self.weights.rows

    def __repr__(self) -> str:
        return "\n".join(
            [f"Responses of {people(self.weights.people)} to {counted(len(self.columns), 'item')}", *self.notes]
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    @property
    def items(self) -> list[str]:
        return list(self._places)

    @property
    def persons(self) -> list[str]:
        return self.ids.to_list()

    @property
    def scores(self) -> Floats:
        """Persons x items, NaN where there is no score. It is built anew each time."""
        scores = np.full((len(self.columns), len(self)), np.nan)
        for row, item in zip(scores, self.columns, strict=True):
            row[item.who] = item.scores
        return scores.T

    def to_frame(self) -> pl.DataFrame:
        """Ids, other variables and answers as they were given: options where there is a key, and no rating reversed."""
        answers = []
        for item in self.columns:
            given = item.points if item.mirror is None else item.mirror - item.points
            labels = item.options if item.key is not None else tuple(map(number_label, given.tolist()))
            cells = pl.Series(item.name, [*(None if own == BLANK else own for own in labels), None], dtype=pl.String)
            answers.append(cells.gather(item.answers.filled(len(self), len(labels))))
        return pl.DataFrame([own for own in (self.ids, *self.variables) if own.name not in self._places] + answers)

    @cached_property
    def variables(self) -> pl.DataFrame:
        """The columns that are neither items nor the id."""
        names: dict[str, Column] = {}
        for column in self._others:
            name = column.name or "unnamed"
            while name in names:
                name += "_"
            names[name] = column
        return pl.DataFrame([column.series().alias(name) for name, column in names.items()])

    @property
    def has_ids(self) -> bool:
        return self._ids is not None

    @cached_property
    def ids(self) -> pl.Series:
        if self._ids is None:
            return pl.int_range(1, len(self) + 1, eager=True).cast(pl.String).alias("person")
        return self._ids.text().alias("person")

    @cached_property
    def totals(self) -> Totals:
        return Totals(self.columns, self.weights)

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {item.name: place for place, item in enumerate(self.columns)}

    def _layout_notes(self) -> list[str]:
        notes = []
        if self._ids is not None:
            notes.append(f"Ids are in {f'the column {self._ids.name!r}' if self._ids.name else 'the first column'}.")
            if repeats := len(self) - pl.Series(self._ids.values).n_unique():
                notes.append(f"Rows whose id is that of an earlier row: {repeats:,}. Each counts as a person.")
        if self._others:
            notes.append(f"Not items: {listing((column.name or 'a nameless column' for column in self._others), 12)}.")
            notes += doubts.total_notes(self._others, self.totals.earned, len(self.columns))
        return notes


def read(
    path: PathLike,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    id_width: int | None = None,
    **options: Any,
) -> Responses:
    """Read a table, a workbook, an SPSS, Stata, Parquet or JSON Lines file, or an export of a quiz or survey program.

    sheet
        The sheet of a workbook that has several tables.
    header
        Whether the first row holds names, where that should not be worked out.
    encoding
        One other than UTF-8, UTF-16 and Windows-1252.
    id_width
        In a scanner file, how many characters stand before the answers.

    The other options, such as `key`, are those of `Responses`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"ogive.read takes a file's path, not a {type(path).__name__}. Use ogive.Responses for that.")
    own: dict[str, Any] = {"sheet": sheet, "header": header, "encoding": encoding, "id_width": id_width}
    data = Responses(read_table(Path(path).expanduser(), answers=True, **own), **options)
    files = {
        name: Path(value)
        for name, value in options.items()
        if isinstance(value, str) and Path(value).suffix and Path(value).expanduser().resolve() in data.sources
    }
    vars(data).update(recipe=call_text("ogive.read", [literal(Path(path))], options | files | own))
    return data


def as_responses(data: object) -> Responses:
    if isinstance(data, Responses):
        return data
    return read(data) if isinstance(data, str | os.PathLike) else Responses(data)
