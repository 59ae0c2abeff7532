"""Rows of a table that are not people: a key, a repeated header, totals and footnotes."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ogive.arrays import Floats
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Key, Table
from ogive.errors import InputError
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

    ends = sorted({*range(min(_NEAR_AN_END, table.height)), *range(max(0, table.height - _NEAR_AN_END), table.height)})
    labelling = [*table.columns[:3], *(own for own in table.columns[3:60] if vocabulary.is_id(own.name))]
    key, dropped, worth = None, {}, None
    for row in (row for row in ends if not _has_a_name(table, row)):
        for column in labelling:
            label = column.label_at(row)
            if column.counts[column.codes[row]] > 1 or _holds_worded_answers(table, column):
                continue
            if vocabulary.is_key(label) and key is None and not _is_summary(table, row, label):
                key, dropped[row] = _key_in(table, row, label), f"the key ({label!r})"
            elif vocabulary.words(label) in ("points", "marks", "weight", "weights"):
                worth, dropped[row] = row, f"the points ({label!r})"
            elif vocabulary.is_summary_row(label) or (vocabulary.words(label) == "max" and _is_maxima(table, row)):
                dropped[row] = f"a summary ({label!r})"
        if row not in dropped and row == table.height - 1 and _is_unlabelled_sums(table, row):
            dropped[row] = "the columns' sums"
        if row not in dropped and row >= 2 and _is_footnote(table, row):
            dropped[row] = "a footnote"
    if key and key.names and worth is not None:
        cells = [table.columns[table.index(name, "The key")] for name in key.names]
        key = replace(key, points=tuple(float(own.numbers[own.codes[worth]]) for own in cells))
    note = f"Rows that are not people: {listing(dropped.values())}."
    return table.without_rows(table.rows_where(list(dropped)), note), key


def without_totals(table: Table) -> Table:
    """Of an export or a list of items, under which someone may have added rows of sums or means."""
    last = range(max(1, table.height - 3), table.height)
    rows = [
        row for row in last if vocabulary.is_summary_row(table.columns[0].label_at(row)) and not _has_a_name(table, row)
    ]
    return table.without_rows(table.rows_where(rows), f"Skipped {counted(len(rows), 'summary row')} at the foot.")


def _has_a_name(table: Table, row: int) -> bool:
    """Someone may be called Key or Sum, but then has another name beside it."""
    cells = [own.label_at(row) for own in table.columns[:4] if vocabulary.is_personal_name(own.name)]
    labels = (
        vocabulary.is_key,
        vocabulary.is_summary_row,
        lambda cell: vocabulary.words(cell) in ("", "answer", "class", "overall"),
    )
    return len(cells) > 1 and all(cells) and not all(any(is_label(cell) for is_label in labels) for cell in cells)


def _numbers_beside_the_rest(table: Table, row: int) -> list[tuple[float, Floats]]:
    columns = (own.numbers[own.codes] for own in table.columns[1:] if own.numeric and own.variety)
    return [(float(own[row]), np.nan_to_num(np.delete(own, row))) for own in columns if not np.isnan(own[row])]


def _is_maxima(table: Table, row: int) -> bool:
    """Max is a name too, but a row of maxima stands first or last, and nobody has more."""
    pairs = _numbers_beside_the_rest(table, row)
    if row not in (0, table.height - 1) or len(pairs) < 2 or any(own < others.max(initial=0) for own, others in pairs):
        return False
    if all(own == others.max(initial=0) for own, others in pairs):
        raise InputError(
            f"{table.place(row, table.columns[0])} starts a row 'Max' with full marks. If it gives the maxima, head it "
            "'Maximum'. If it is a person, add to the name."
        )
    return True


def _is_unlabelled_sums(table: Table, row: int) -> bool:
    if table.columns[0].label_at(row) or table.height < 4:
        return False
    pairs = _numbers_beside_the_rest(table, row)
    return (
        len(pairs) > 1
        and all(abs(own - others.sum()) < 1e-6 for own, others in pairs)
        and any(own > others.max() for own, others in pairs)
    )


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
        if cell and cell != label and (vocabulary.stem(column.name) is not None or not _is_about_people(column, cell))
    ]
    return Key(tuple(cell for _, cell in pairs), tuple(name for name, _ in pairs))


def _is_about_people(column: Column, cell: str) -> bool:
    """By its name; or it is filled down with one word or date, the key's row too."""
    return vocabulary.is_no_item(column.name) or (column.variety == 1 and len(cell) > 1)


def _is_footnote(table: Table, row: int) -> bool:
    """A sentence alone on its row, unlike what the column holds; or the fence that closes a pasted block."""
    first = table.columns[0]
    label = first.label_at(row)
    if label == "```":
        return not any(table.row(row)[1:])
    if " " not in label or len(table.columns) < 3 or any(table.row(row)[1:]):
        return False
    return bool(len(label) > 2 * np.median([len(other) for other in first.labels[:1000]]))
