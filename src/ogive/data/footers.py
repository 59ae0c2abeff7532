"""Rows at the foot of a table that are no people: sums, means and footnotes."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Table
from ogive.wording import counted, listing

_MOST_NOTES = 40


def without_totals(table: Table) -> Table:
    """Drop the rows of sums or means, and the footnotes, that someone has added under an export or a list of items."""
    last = range(max(1, table.height - 3), table.height)
    notes = [row for row in last if is_footnote(table, row)]
    labelled = (row for row in last if vocabulary.is_summary_row(table.columns[0].label_at(row)))
    summaries = [row for row in labelled if not has_a_name(table, row)]
    parts = [counted(len(rows), kind) for rows, kind in ((summaries, "summary row"), (notes, "footnote")) if rows]
    return table.without_rows(summaries + notes, f"Skipped {listing(parts)} at the foot.")


def without_unlabelled_summary(table: Table) -> Table:
    rows = [table.height - 1] if table.height > 3 and is_unlabelled_summary(table, table.height - 1) else []
    return table.without_rows(rows, "Skipped a row of sums or means at the foot.")


def without_strays(table: Table, ids: Column, items: Sequence[Column]) -> Table:
    """Drop rows at either end that have no answers, and no id like the others: units, headings or instructions."""

    def is_unanswered(row: int) -> bool:
        return all(col.rows is None and not col.label_at(row) for col in items)

    def is_no_id(row: int) -> bool:
        label = ids.label_at(row)
        return not label or (ids.numeric and ids.words[ids.codes[row]]) or vocabulary.is_personal_name(label)

    if 2 * ids.variety <= table.height or ids in items:
        return table
    foot = takewhile(is_unanswered, range(table.height - 1, max(0, table.height - _MOST_NOTES), -1))
    rows = list(filter(is_no_id, {*filter(is_unanswered, range(min(4, table.height))), *foot}))
    return table.without_rows(rows, f"Skipped {counted(len(rows), 'row')} with no id and no answers.")


def has_a_name(table: Table, row: int) -> bool:
    """Whether a row has a person's name. Someone may be called Key or Sum, but then has another name beside it."""
    cells = [col.label_at(row) for col in table.columns[:4] if vocabulary.is_personal_name(col.name)]
    cells = list(filter(None, cells))
    names = [cell for cell in cells if not (vocabulary.is_key(cell) or vocabulary.is_summary_row(cell))]
    return len(cells) > 1 and any(vocabulary.words(cell) not in ("", "answer", "class", "overall") for cell in names)


def is_unlabelled_summary(table: Table, row: int) -> bool:
    """Whether an unlabelled row holds sums, or means that are no one's score. Another such row may stand beside it."""
    if table.columns[0].label_at(row):
        return False
    people = table.columns[0].text().to_numpy() != ""
    pairs = [(col.cells[row], col.cells[people]) for col in table.columns[1:200] if col.numeric and col.variety]
    pairs = [(cell, others) for cell, others in pairs if not np.isnan(cell) and not np.isnan(others).all()]
    sums = all(abs(cell - np.nansum(others)) < 1e-6 for cell, others in pairs)
    means = np.mean([abs(cell - np.nanmean(others)) < 0.051 for cell, others in pairs] or [0]) >= 0.8
    return len(pairs) > 1 and (sums or means) and any(cell not in others for cell, others in pairs)


def is_footnote(table: Table, row: int) -> bool:
    """A sentence alone on its row, unlike what the column holds; or the fence that closes a pasted block."""
    first = table.columns[0]
    label = first.label_at(row)
    if label == "```":
        return not any(table.row(row)[1:])
    if " " not in label or len(table.columns) < 3 or any(table.row(row)[1:]):
        return False
    return bool(len(label) > 2 * np.median([len(other) for other in first.labels[:1000]]))
