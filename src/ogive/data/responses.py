"""`Responses`: what people answered, validated once, in the form that every analysis takes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl

from ogive.arrays import Floats
from ogive.data import rescoring
from ogive.data.checks.file_total import total_notes
from ogive.data.column import Column, number_label
from ogive.data.decision import Decision
from ogive.data.formats import read_table
from ogive.data.frames import as_names, as_table
from ogive.data.intake import take_in
from ogive.data.item import Item, in_total, item_indices
from ogive.data.marking import BLANK
from ogive.data.options import FileOptions, Options, function_taking, method_taking
from ogive.data.recipe import call_text, literal
from ogive.data.scales import ScaleSource, read_scales
from ogive.data.table import Table, distinct_names
from ogive.data.totals import Totals
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.files import PathLike, as_path
from ogive.messages import Option, joined
from ogive.wording import counted, listing, people


class Responses:
    """People's answers to items, from a NumPy array or a pandas, polars or Arrow table. For a file, use `read`.

    key
        The right answers: a file, a list in item order, a dict by item name, or a string such as "DBAD".
    points
        What right answers are worth: one number, one for each item, or a dict for some. For a question that holds
        marks, its maximum. An item worth 0 is a pretest item: it is analysed and calibrated, and not counted.
    items, id
        The columns that hold items and ids, where they should not be worked out.
    also_items, not_items
        Columns that are items, and columns that are not, whatever is worked out for the rest.
    missing
        Values that mean no score. `[]` says that every number is a score, and `[99, "no others"]` all but 99.
    zero
        Words among marks that score 0, such as "-".
    not_people
        The labels of rows that are no people. `[]` says that all of those left are.
    blank
        "wrong" or "missing". By default a blank is wrong where there is a key or a maximum, and otherwise no score.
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

    Where the table can be read in ways that give different results, this raises an `InputError` with `choices`.
    Responses never change: `rekeyed`, `reversed`, `dichotomized`, `select` and `without` each give a new one.

    >>> data = ogive.Responses({"id": ["ann", "bo", "cy"], "Q1": ["A", "B", "A"], "Q2": ["C", "C", "D"]}, key="AC")
    >>> data.items, data.persons, data.scores.tolist()
    (['Q1', 'Q2'], ['ann', 'bo', 'cy'], [[1.0, 1.0], [0.0, 1.0], [1.0, 0.0]])
    >>> data.without(["Q1"]).rekeyed({"Q2": "D"}).scores.tolist()
    [[0.0], [0.0], [1.0]]
    """

    columns: tuple[Item, ...]
    """Each item's answers."""
    weights: Weights
    notes: tuple[str, ...]
    """What was assumed or skipped in reading, and what was changed since."""
    path: Path | None = None
    """The file of answers, where they came from `read`."""
    sources: tuple[Path, ...] = ()
    """The files that were read, which no output may overwrite."""
    scales: Mapping[str, list[str]]
    """The items of each subscale."""
    recipe: str = "ogive.Responses(table)"
    """The call that gives these responses."""
    changes: tuple[str, ...] = ()
    """The notes on what was changed after reading."""
    texts: Mapping[str, str]
    """The wording of each item, where the file has it."""
    decisions: tuple[Decision, ...] = ()
    """What was decided in reading, why, and whether that is sure."""
    id_column: Column | None = None
    roster_columns: tuple[Column, ...] = ()
    other_columns: tuple[Column, ...] = ()
    scoring_notes: tuple[str, ...] = ()
    """Those of the notes that turn on how the items are scored. They are made anew after a change."""

    @method_taking(Options)
    def __init__(self, data: object, **options: Any) -> None:
        options = {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()}
        given = Options(**options)
        try:
            parts = take_in(data if isinstance(data, Table) else as_table(data), given)
        except InputError as error:
            error.choices = given.extend_choices(error.choices)
            raise
        made = self.of(**parts, recipe=call_text("ogive.Responses", ["table"], options))
        made = made._copy_with(notes=(*made.notes, *made._layout_notes()))
        if given.reverse:
            columns, notes = rescoring.reversed_items(made.columns, given.reverse)
            made = made._copy_with(columns=columns, notes=(*made.notes, *notes))
        made = made._with_scoring_notes(made._check_scoring())
        vars(self).update(vars(made if given.scales is None else made.with_scales(given.scales)))

    @classmethod
    def of(cls, columns: Sequence[Item], weights: Weights, notes: Sequence[str] = (), **parts: Any) -> Self:
        """Make responses from items that are valid already, with no checks. `parts` are any other attributes."""
        made = cls.__new__(cls)
        vars(made).update(columns=tuple(columns), weights=weights, notes=tuple(notes), scales={}, texts={})
        vars(made).update(parts)
        return made

    def item(self, name: object) -> Item:
        """The item with this name, which has its `key`, `options` and `levels` (the scores that occur)."""
        place = self._places[name] if name in self._places else item_indices(self.items, [name], Option("items"))[0]
        return self.columns[place]

    def dichotomized(self, cut: float | Mapping[str, float]) -> Self:
        """Score ratings above `cut` as 1, and the rest as 0. A dict gives a cut for each item that it names."""
        return self._changed(*rescoring.dichotomized_items(self.columns, cut), f".dichotomized({literal(cut)})")

    def rekeyed(self, keys: Mapping[str, str]) -> Self:
        """Mark some items by a new key. `keys` is by item name, as in {"Q7": "B", "Q9": "A|C"}: "|" accepts either."""
        return self._changed(*rescoring.rekeyed_items(self.columns, keys), f".rekeyed({literal(keys)})")

    def reversed(self, items: rescoring.Reversals) -> Self:
        """Reverse these items' ratings, to lowest + highest - rating, as `reverse=` does. A second time undoes it."""
        return self._changed(*rescoring.reversed_items(self.columns, items), f".reversed({literal(items)})")

    def without(self, items: Iterable[object]) -> Self:
        """Drop the items with these names, from the test and from its subscales."""
        gone = self._named(as_names(items), "items")
        kept = self.select(name for name in self.items if name not in gone).columns
        scales = {name: [item for item in members if item not in gone] for name, members in self.scales.items()}
        made = self._changed(kept, [f"Dropped: {listing(gone, 12)}."], f".without({literal(list(gone))})")
        return made._copy_with(scales={name: members for name, members in scales.items() if members})

    def select(self, items: Iterable[object]) -> Self:
        """Keep only the items with these names, in this order, as one test with no subscales."""
        chosen = self._named(as_names(items), "items")
        if not any(item.size for item in chosen.values()):
            raise InputError("That leaves no item with any scores.")
        columns = list(chosen.values())
        columns = columns if in_total(columns) else [replace(item, counted=True) for item in columns]
        made = self._copy_with(columns=columns, scales={}, recipe=f"{self.recipe}.select({literal(list(chosen))})")
        return made._with_scoring_notes([])

    def with_columns(self, columns: Sequence[Item]) -> Self:
        """The same people, with these items in place of theirs."""
        return self._copy_with(columns=columns)

    def with_scales(self, scales: ScaleSource) -> Self:
        """Divide the test into subscales: a dict of item names by scale, or a file with the columns item and scale."""
        named, path = read_scales(scales)
        members = {name: list(self._named(items, "scales")) for name, items in named.items()}
        return self._copy_with(scales=members, sources=(*self.sources, path.resolve()) if path else self.sources)

    def _named(self, names: Iterable[object], option: str) -> dict[str, Item]:
        """Each of these items once, under its own spelling."""
        return {self.columns[at].name: self.columns[at] for at in item_indices(self.items, names, Option(option))}

    def _changed(self, columns: Sequence[Item], notes: Sequence[str], call: str) -> Self:
        logs = {"notes": (*self.notes, *notes), "changes": (*self.changes, *notes)}
        made = self._copy_with(columns=columns, recipe=self.recipe + call, **logs)
        return made._with_scoring_notes(made._check_scoring())

    def _with_scoring_notes(self, notes: Sequence[str]) -> Self:
        others = [note for note in self.notes if note not in self.scoring_notes]
        return self._copy_with(notes=(*others, *notes), scoring_notes=tuple(notes))

    def _check_scoring(self) -> list[str]:
        notes = total_notes(self.other_columns, self.totals.earned, len(self.columns)) if self.other_columns else []
        keyed = [item for item in self.columns if item.key is not None]
        if unchosen := [item.name for item in keyed if item.size and not item.counts[item.points > 0].any()]:
            notes.append(f"Nobody gave the key's answer to {listing(unchosen)}. Check the key.")
        if pretest := [item.name for item in self.columns if not item.counted]:
            notes.append(f"Worth 0 points, so analysed and not counted: {listing(pretest, 12)}.")
        return notes

    def _copy_with(self, **parts: Any) -> Self:
        """A copy. With new columns, what was worked out from the old ones is left behind."""
        kept = Responses.__annotations__ if "columns" in parts else vars(self)
        return self.of(**{name: getattr(self, name) for name in kept} | parts)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Responses cannot be changed. Make new ones.")

    def __len__(self) -> int:
        return self.weights.rows

    def __repr__(self) -> str:
        headline = f"Responses of {people(self.weights.people)} to {counted(len(self.columns), 'item')}"
        return joined([headline, *self.notes], "\n")

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    @property
    def items(self) -> list[str]:
        """The items' names, in the order of the columns of `scores`."""
        return list(self._places)

    @property
    def persons(self) -> list[str]:
        """Each row's id. Where the table has none, people are numbered from 1."""
        return self.ids.to_list()

    @property
    def scores(self) -> Floats:
        """The scores as an array of persons x items, with NaN where there is none. It is built anew each time."""
        scores = np.full((len(self.columns), len(self)), np.nan)
        for row, item in zip(scores, self.columns, strict=True):
            row[item.who] = item.scores
        return scores.T

    def to_frame(self) -> pl.DataFrame:
        """A table with the columns `person`, those of `variables`, and one of text for each item.

        Answers are as they were given: options where there is a key, no rating reversed, and null for a blank.
        """
        answers = []
        for item in self.columns:
            given = item.points if item.mirror is None else item.mirror - item.points
            labels = item.options if item.key is not None else tuple(map(number_label, given.tolist()))
            cells = pl.Series([*(None if label == BLANK else label for label in labels), None], dtype=pl.String)
            answers.append(cells.gather(item.answers.filled(len(self), len(labels))).alias(item.name))
        about = [series for series in (self.ids, *self.variables) if series.name not in self._places]
        return pl.DataFrame(about + answers)

    @cached_property
    def variables(self) -> pl.DataFrame:
        """A table of the columns that are neither items nor the id, such as groups, with a row for each person."""
        return _frame(self.other_columns, Column.series)

    @cached_property
    def roster(self) -> pl.DataFrame:
        """Everyone's names and ids, as text under the file's own headings. It is empty if the file has none."""
        return _frame(self.roster_columns, Column.text)

    @cached_property
    def ids(self) -> pl.Series:
        if self.id_column is None:
            return pl.int_range(1, len(self) + 1, eager=True).cast(pl.String).alias("person")
        return self.id_column.text().alias("person")

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.columns, self.weights)

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {item.name: place for place, item in enumerate(self.columns)}

    def _layout_notes(self) -> list[str]:
        notes = []
        if self.id_column is not None:
            name = self.id_column.name
            notes.append(f"Ids are in the column {name!r}." if name else "Ids are in the first column.")
            if repeats := len(self) - pl.Series(self.id_column.values).n_unique():
                notes.append(f"Rows whose id is that of an earlier row: {repeats:,}. Each counts as a person.")
        if others := [col.name or "a nameless column" for col in self.other_columns]:
            notes.append(f"Not items: {listing(others, 12)}.")
        return notes


def _frame(columns: Sequence[Column], cells: Callable[[Column], pl.Series]) -> pl.DataFrame:
    names = distinct_names([col.name or "unnamed" for col in columns])
    return pl.DataFrame([cells(col).alias(name) for col, name in zip(columns, names, strict=True)])


@function_taking(FileOptions)
def read(path: PathLike, **options: Any) -> Responses:
    """Read a table, a workbook, an SPSS, Stata, Parquet or JSON Lines file, or an export of a quiz or survey program.

    A folder is read as logs of lm-evaluation-harness.

    sheet
        The sheet of a workbook that has several tables.
    header
        Whether the first row holds names, where that should not be worked out.
    encoding
        A text file's encoding, where it should not be worked out.
    id_width
        In a scanner file, how many characters stand before the answers.

    The other options, such as `key`, are those of `Responses`. The result's `notes` say how the file was read.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "quiz.csv")).write_text("id,Q1,Q2\\nann,A,C\\nbo,B,C\\n")
    ...     ogive.read(path, key="AC").scores.tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"ogive.read takes a file's path, not a {type(path).__name__}. Use ogive.Responses for that.")
    of_file = {name: options.pop(name, None) for name in FileOptions.__annotations__}
    data = Responses(read_table(as_path(path), answers=True, **of_file), **options)
    files = {
        name: Path(value)
        for name, value in options.items()
        if isinstance(value, str) and Path(value).suffix and Path(value).expanduser().resolve() in data.sources
    }
    recipe = call_text("ogive.read", [literal(Path(path))], options | files | of_file)
    return data._copy_with(path=data.sources[0], recipe=recipe)


def as_responses(data: object) -> Responses:
    if isinstance(data, Responses):
        return data
    return read(data) if isinstance(data, str | os.PathLike) else Responses(data)
