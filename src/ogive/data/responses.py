"""`Responses`: what people answered, validated once, in the form that every analysis takes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from types import MappingProxyType
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats
from ogive.data import doubts, rescoring, roles
from ogive.data.column import Column
from ogive.data.delimited import read_table
from ogive.data.frames import as_table, cell_text
from ogive.data.item import Item, item_index
from ogive.data.keys import KeySource, read_key
from ogive.data.marking import MissingCodes, blank_values, keyed_item, scored_item
from ogive.data.rows import people_only
from ogive.data.scales import ScaleSource, read_scales
from ogive.data.table import Table
from ogive.data.totals import Totals
from ogive.data.weights import Weights, weight_column
from ogive.errors import InputError, choice
from ogive.files import PathLike
from ogive.wording import counted, listing, people


class Responses:
    """People's answers to items, from a NumPy array or a pandas, polars or Arrow table. For a file, use `read`.

    key
        The right answers: a file, a list in item order, a dict by item name, or a string such as "DBAD".
    items, id
        The columns that hold items and ids, where they should not be worked out.
    missing
        Values that mean no score. `[]` says that every number is a score.
    blank
        "wrong" or "missing". By default a blank is wrong where there is a key, and no score where there is none.
    reverse
        Items that are worded in reverse. A dict also gives the ends of each one's scale: {"R3": (1, 5)}.
    frequencies, weights
        How many people each row stands for, and sampling weights: a column's name, or a number for each row.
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
    _ids: Column | None
    _others: tuple[Column, ...]

    def __init__(
        self,
        data: object,
        *,
        key: KeySource | None = None,
        items: Iterable[object] | None = None,
        id: str | None = None,
        missing: Iterable[object] | None = None,
        blank: str | None = None,
        reverse: rescoring.Reversals = (),
        frequencies: object = None,
        weights: object = None,
    ) -> None:
        table = data if isinstance(data, Table) else as_table(data)
        bare = not table.named and table.path is None and all(column.numeric for column in table.columns[:1])
        chosen = _listed(items)
        if chosen and not table.named and len(chosen) == len(table.columns) and table.find(chosen[0]) is None:
            named = (replace(column, name=name) for column, name in zip(table.columns, chosen, strict=True))
            table = replace(table, columns=tuple(named))
        table, found_key = (table, None) if bare else people_only(table)
        found_key = found_key if key is None else read_key(key, table)
        table, row_weights = _weighed(table, frequencies, weights)
        reserved = {table.index(name, "weights=") for name in (frequencies, weights) if isinstance(name, str)}
        found = roles.assign(table, chosen, id, found_key, reserved, bare=bare)

        columns = [table.columns[index] for index in found.items]
        if not table.named and chosen is None and not bare:  # items are numbered from 1, whatever stands before them
            columns = [replace(column, name=str(number + 1)) for number, column in enumerate(columns)]
        marked, marking_notes = _mark(table, columns, found.entries, _listed(missing), blank)
        if not any(item.size for item in marked):
            raise InputError(f"{table.source} has no scores: every item is empty.")
        taken = {found.id, *found.items}
        vars(self).update(
            columns=tuple(item.weighted(row_weights) for item in marked),
            sources=tuple(path.resolve() for path in (table.path, found_key and found_key.path) if path),
            weights=row_weights,
            _ids=None if found.id is None else table.columns[found.id],
            _others=tuple(column for index, column in enumerate(table.columns) if index not in taken),
        )
        notes = (*table.notes, *self._layout_notes(), *marking_notes)
        # A total in the file was checked against the scores as given, so they are reversed only now.
        turned, reversals = rescoring.reversed_items(self.columns, reverse or ())
        vars(self).update(columns=tuple(turned), notes=(*notes, *reversals))
        if reversals:
            vars(self).pop("totals", None)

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
        return self._with(*rescoring.dichotomized_items(self.columns, cut))

    def select(self, items: Iterable[object]) -> Self:
        """With these items only, as one test."""
        made = self._with(list({item.name: item for item in map(self.item, _listed(items) or ())}.values()), [])
        if not any(item.size for item in made.columns):
            raise InputError("The items that were named have no scores.")
        vars(made).update(scales={})
        return made

    def with_scales(self, scales: ScaleSource) -> Self:
        """With subscales: a dict of item names by scale, or a file with the columns item and scale."""
        made = self._with(self.columns, [])
        named, path = read_scales(scales)
        vars(made).update(
            scales={name: list(dict.fromkeys(self.items[item_index(self.items, own, "scales=")] for own in items)) for name, items in named.items()},
            sources=(*self.sources, *([path.resolve()] if path else [])),
        )
        return made

    def turned(self, which: Flags) -> Self:
        """With these items' scores mirrored within their own ranges."""
        pairs = zip(self.columns, which, strict=True)
        return self._with([item.reversed(item.levels[[0, -1]].sum()) if turn else item for item, turn in pairs], []) if which.any() else self

    def _with(self, columns: Sequence[Item], notes: Sequence[str]) -> Self:
        made = self.of(columns, self.weights, self._others, (*self.notes, *notes))
        vars(made).update(sources=self.sources, scales=self.scales, recipe=self.recipe, _ids=self._ids)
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

    @cached_property
    def ids(self) -> pl.Series:
        if self._ids is None:
            return pl.int_range(1, len(self) + 1, eager=True).cast(pl.String).alias("person")
        return pl.Series("person", self._ids.labels, dtype=pl.String).gather(self._ids.codes)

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
            if repeats := len(self) - len(set(self._ids.labels)):
                notes.append(f"Rows whose id is that of an earlier row: {repeats:,}. Each counts as a person.")
        if self._others:
            notes.append(f"Not items: {listing((column.name or 'a nameless column' for column in self._others), 12)}.")
            notes += doubts.total_notes(self._others, self.totals.earned)
        return notes


def read(
    path: PathLike,
    *,
    key: KeySource | None = None,
    items: Iterable[object] | None = None,
    id: str | None = None,
    missing: Iterable[object] | None = None,
    blank: str | None = None,
    reverse: rescoring.Reversals = (),
    frequencies: object = None,
    weights: object = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Responses:
    """Read a CSV or whitespace table with a row for each person.

    `header` says whether the first row holds names, and `encoding` names one other than UTF-8, UTF-16 and
    Windows-1252. The other options are those of `Responses`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"ogive.read takes a file's path, not a {type(path).__name__}. Use ogive.Responses for that.")
    table = read_table(Path(path).expanduser(), encoding=encoding, header=header)
    return Responses(
        table,
        key=key,
        items=items,
        id=id,
        missing=missing,
        blank=blank,
        reverse=reverse,
        frequencies=frequencies,
        weights=weights,
    )


def as_responses(data: object) -> Responses:
    if isinstance(data, Responses):
        return data
    return read(data) if isinstance(data, str | os.PathLike) else Responses(data)


def _listed(values: object) -> list[str] | None:
    if values is None:
        return None
    return list(map(cell_text, values if isinstance(values, Iterable) and not isinstance(values, str) else [values]))


def _weighed(table: Table, frequencies: object, weights: object) -> tuple[Table, Weights]:
    parts = [weight_column(table, frequencies, "frequencies"), weight_column(table, weights, "weights")]
    nobody = np.zeros(table.height, bool)
    for part in parts:
        nobody |= part is not None and part == 0
    table = table.without_rows(nobody, f"Left out for counting 0: {counted(int(nobody.sum()), 'row')}.")
    return table, Weights.normalised(table.height, *(None if part is None else part[~nobody] for part in parts))


def _mark(
    table: Table, columns: Sequence[Column], entries: list[str] | None, missing: list[str] | None, blank: str | None
) -> tuple[list[Item], list[str]]:
    blank = blank if blank is None else choice("blank", blank, ("wrong", "missing"))
    codes = MissingCodes(tuple(missing or ()))
    zeroed: Flags | None = np.ones(table.height, bool) if blank == "wrong" else None
    if entries is None:
        items = [scored_item(table, column, codes, zeroed) for column in columns]
        if missing != []:
            doubts.refuse_stray_codes(table, columns, items)
        return items, []

    blanks, notes = blank_values(columns, entries), []
    if blank is None and any(values.any() for values in blanks):
        cells = np.array(
            [(own & ~codes.among(column))[column.codes] for own, column in zip(blanks, columns, strict=True)]
        )
        zeroed = ~cells.all(axis=0)
        doubts.refuse_planned_blanks(table.source, cells := cells[:, zeroed])
        if cells.any():
            notes.append(f"Blank answers count as wrong: there are {cells.sum():,} ({cells.mean():.1%}).")
        if not zeroed.all():
            notes.append(f"{people(int((~zeroed).sum()))} answered nothing: no score is given, as for an absence.")
    items = [keyed_item(*own, codes, zeroed) for own in zip(columns, entries, blanks, strict=True)]
    return items, notes + doubts.unchosen_keys(items)
