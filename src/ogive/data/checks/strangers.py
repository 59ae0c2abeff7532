"""Is any row no person's: counts, maxima, topics or a key, under a label that is not known, or under none?"""

import numpy as np

from ogive.arrays import Flags
from ogive.data.column import Column
from ogive.data.marking import MissingCodes
from ogive.data.options import Options
from ogive.data.roles import Roles
from ogive.data.rows import NO_LABEL
from ogive.data.table import Table
from ogive.errors import Choices, InputError
from ogive.messages import Message
from ogive.wording import listing

_MOST_ITEMS, _MOST_ROWS, _AT_AN_END = 100, 5_000, 15


def among_the_people(table: Table, options: Options, roles: Roles) -> None:
    columns = table.at(roles.items[:_MOST_ITEMS])
    if table.height < 8 or len(columns) < 3 or any(col.rows is not None for col in columns):
        return
    # In a large file, such rows are at its ends.
    rows = np.arange(table.height)
    rows = rows if table.height <= _MOST_ROWS else np.concatenate([rows[:_AT_AN_END], rows[-_AT_AN_END:]])
    codes, entries = MissingCodes(tuple(options.listed("missing"))), roles.entries or [""] * len(columns)
    given = [~col.empty & ~codes.among(col) for col in columns]
    unusual = [values & _is_odd(col, entry) for values, col, entry in zip(given, columns, entries, strict=False)]
    filled, odd = (
        np.sum([values[col.codes[rows]] for values, col in zip(masks, columns, strict=True)], axis=0)
        for masks in (given, unusual)
    )
    ids = None if roles.id is None else table.columns[roles.id]
    strange = rows[(filled > 2) & (odd >= 0.6 * filled)].tolist()
    for row in strange:
        if len(said := {col.label_at(row) for col in columns} - {""}) == 1 and (word := said.pop()).isalpha():
            as_zero = {"zero": [word]} if roles.entries is None else {"not_people": []}
            raise InputError(
                f"{table.place(row, columns[0])} holds {word!r}, as does every other item in that row. "
                + Message("If it means no score, say so with {missing}."),
                {"That person has no scores": {"missing": [word]}, "They score 0": as_zero},
            )
    # A code such as 99 all along a row is a matter for `codes`.
    suspects = [row for row in strange if not _is_one_code(columns, row)]
    if suspects and ids is not None:
        labels = [ids.label_at(row) or NO_LABEL for row in suspects]
        raise _question(table, labels, "values unlike everybody's answers", {})
    if ids is not None and ids.counts[ids.empty].sum() == 1 and not ids.label_at(0) and filled[0] >= 0.8 * len(columns):
        key = {table.columns[index].name: table.columns[index].label_at(0) for index in roles.items}
        as_key = {"It is the key": {"not_people": [NO_LABEL], "key": key}} if roles.entries is None else {}
        raise _question(table, [NO_LABEL], "answers but no id, as a key or a row of maxima would", as_key)


def _is_odd(column: Column, entry: str) -> Flags:
    """Which of its values few have, and are of another kind than the rest, or far above them."""
    size = column.filled
    rare = column.counts <= max(2, 0.03 * size)
    if not column.numeric or column.words.all():
        long = np.array(list(map(len, column.labels))) > 2 * len(entry or column.labels[0])
        return np.asarray(~column.words | (rare & long))
    numbers = np.nan_to_num(column.numbers)
    order = np.argsort(numbers)
    high = numbers[order][np.searchsorted(np.cumsum(column.counts[order]), 0.75 * column.counts.sum())]
    whole = column.counts[numbers % 0.5 == 0].sum() >= 0.8 * column.counts.sum()
    return np.asarray(column.words | (rare & ((numbers > 2 * max(high, 1) + 1) | (whole & (numbers % 0.25 != 0)))))


def _is_one_code(columns: list[Column], row: int) -> bool:
    said = {col.label_at(row) for col in columns} - {""}
    return len(said) == 1 and said.pop().lstrip("-").strip("789") == ""


def _question(table: Table, labels: list[str], sign: str, more: Choices) -> InputError:
    labels = list(dict.fromkeys(labels))
    rows, they = ("row", "It is") if len(labels) == 1 else ("rows", "They are")
    no, yes = ("no person", "a person") if len(labels) == 1 else ("no people", "people")
    return InputError(
        f"In {table.source}, the {rows} {listing(map(repr, labels))} may not be people's, having {sign}. "
        "Choose below, or take such rows out.",
        more | {f"{they} {no}": {"not_people": labels}, f"{they} {yes}": {"not_people": []}},
    )
