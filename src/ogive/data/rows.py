"""Rows of a table that are not people: a key, a repeated header, totals and footnotes."""

from collections.abc import Iterable

import numpy as np

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Key, Table
from ogive.wording import counted, listing

_NEAR_AN_END = 6


def people_only(table: Table) -> tuple[Table, Key | None]:
    """The table without them, and the key if a row held one."""
    if table.named and len(table.columns) > 1:
        last = table.columns[-1]
        same: Iterable[int] = (
            np.flatnonzero(np.isin(last.codes, np.flatnonzero(last.values == last.name))) if last.words.any() else []
        )
        names = [column.name for column in table.columns]
        repeats = [int(row) for row in same if table.row(int(row)) == names]
        table = table.without_rows(
            table.rows_where(repeats), f"Skipped {counted(len(repeats), 'repeat')} of the header."
        )

    ends = [row for row in range(table.height) if row < 2] + list(
        range(max(2, table.height - _NEAR_AN_END), table.height)
    )
    key, dropped = None, {}
    for row in ends:
        for column in table.columns[:3]:
            label = column.label_at(row)
            if column.counts[column.codes[row]] > 1 or _holds_worded_answers(table, column):
                continue
            if vocabulary.is_key(label) and key is None and not _is_summary(table, row, label):
                key, dropped[row] = _key_in(table, row, label), f"the key ({label!r})"
            elif vocabulary.is_summary_row(label):
                dropped[row] = f"a summary ({label!r})"
        if row not in dropped and row >= 2 and _is_footnote(table, row):
            dropped[row] = "a footnote"
    note = f"Rows that are not people: {listing(dropped.values())}."
    return table.without_rows(table.rows_where(list(dropped)), note), key


def _holds_worded_answers(table: Table, column: Column) -> bool:
    """Then 'mean' or 'key' in it could be what somebody answered."""
    numbered = table.named and vocabulary.stem(column.name) is not None
    return numbered and sum(len(label) > 3 for label in column.labels) > 2


def _is_summary(table: Table, row: int, label: str) -> bool:
    """'Correct' at the foot of a table counts right answers, unless it holds letters."""
    numeric = sum(not column.words[column.codes[row]] for column in table.columns)
    return vocabulary.is_summary_row(label) and 2 * numeric > len(table.columns)


def _key_in(table: Table, row: int, label: str) -> Key:
    pairs = [
        (column.name, cell)
        for column, cell in zip(table.columns, table.row(row), strict=True)
        if cell and cell != label and not (vocabulary.stem(column.name) is None and vocabulary.is_no_item(column.name))
    ]
    return Key(tuple(cell for _, cell in pairs), tuple(name for name, _ in pairs))


def _is_footnote(table: Table, row: int) -> bool:
    """A sentence alone on its row, unlike what the column holds."""
    first = table.columns[0]
    label = first.label_at(row)
    if " " not in label or len(table.columns) < 3 or any(table.row(row)[1:]):
        return False
    return bool(len(label) > 2 * np.median([len(other) for other in first.labels[:1000]]))
