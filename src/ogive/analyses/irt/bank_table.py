"""A bank from a plain table of a, b, c and d."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ogive.analyses.curves import Curves, metric
from ogive.analyses.irt.bank_file import validated
from ogive.analyses.item_model import ItemModel
from ogive.arrays import Floats
from ogive.data.column import Column
from ogive.data.delimited import read_table
from ogive.data.table import Table
from ogive.data.vocabulary import words
from ogive.errors import InputError
from ogive.models.catalogue import model_named
from ogive.wording import listing

_HEADINGS = {
    "a": ("a", "slope", "discrimination", "dscrmn"),
    "b": ("b", "difficulty", "location", "dffclt"),
    "c": ("c", "g", "guess", "guessing", "gussng", "pseudo guessing", "asymptote", "lower asymptote"),
    "d": ("d", "u", "upper asymptote"),
}
_NAME_HEADINGS = ("item", "item name", "name", "item id", "itemid", "id", "question", "label", "")
_ABSENT = {"c": 0.0, "d": 1.0}


def read(
    path: Path, scale: float | None, items: Iterable[str] | None, encoding: str | None
) -> tuple[Curves, tuple[str, ...]]:
    table = read_table(path, encoding=encoding)
    columns = {name: _column(table, headings) for name, headings in _HEADINGS.items()}
    if not (columns["a"] and columns["b"]):
        found = listing(column.name for column in table.columns) if table.named else "unnamed"
        raise InputError(f"{path} needs columns headed a and b, and may have c and d. Its columns are {found}.")
    if scale is None:
        raise InputError(
            f"{path} does not show its metric. Use scale=1 if its slopes are logistic, as in mirt, "
            "or scale=1.7 if they are in the normal metric."
        )
    a, b, c, d = (_numbers(table, column, name) for name, column in columns.items())
    labels = next(filter(None, (_column(table, (heading,)) for heading in _NAME_HEADINGS)), None)
    if labels is None and not table.columns[0].numeric and table.columns[0].variety == table.height:
        labels = table.columns[0]
    names = [labels.label_at(row) if labels else str(row + 1) for row in range(table.height)]
    if items is not None and len(names := list(map(str, items))) != table.height:
        raise InputError(f"items= has {len(names)} names, but {path} has {table.height} rows.")

    kinds = ["4pl" if upper != 1 else "3pl" if lower else "2pl" for lower, upper in zip(c, d, strict=True)]
    models = [ItemModel(name, model_named(kind), np.array([0.0, 1.0])) for name, kind in zip(names, kinds, strict=True)]
    rows = [
        each.family.from_irt_form(row[None, : len(each.family.parameters)])[0]
        for each, row in zip(models, np.column_stack([metric(scale) * a, b, c, d]), strict=True)
    ]
    try:
        curves = validated(models, list(rows))
    except InputError as error:
        raise InputError(f"In {path}, {error}. The columns c and d are the lower and upper asymptotes.") from None
    used = {id(column) for column in (labels, *columns.values())}
    notes = list(table.notes)
    if scale != 1:
        notes.append(f"Slopes were multiplied by {scale:g}, to put them in the logistic metric.")
    if unused := [column.name for column in table.columns if column.name and id(column) not in used]:
        notes.append(f"Columns not used: {listing(unused)}.")
    return curves, tuple(notes)


def _column(table: Table, headings: tuple[str, ...]) -> Column | None:
    found = [column for column in table.columns if words(column.name) in headings]
    if len(found) > 1:
        raise InputError(
            f"{table.source} has the columns {listing(each.name for each in found)}, which mean the same. Keep one."
        )
    return found[0] if found else None


def _numbers(table: Table, column: Column | None, name: str) -> Floats:
    if column is None:
        return np.full(table.height, _ABSENT[name])
    numbers = np.where(column.empty, _ABSENT.get(name, np.nan), column.numbers)
    if np.isnan(numbers).any():
        row = column.first_row(np.isnan(numbers))
        raise InputError(f"{table.place(row, column)} holds {column.label_at(row)!r}, where a number is needed.")
    return numbers[column.codes]
