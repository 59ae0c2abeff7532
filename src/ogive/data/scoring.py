"""From the columns of a test to its items: by the key or as marks, and with blanks as wrong answers or as gaps."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ogive.arrays import Flags
from ogive.data.blanks import blanks_in_scores, people_present, with_unreached
from ogive.data.column import Column
from ogive.data.item import Item
from ogive.data.marking import MissingCodes, blank_values, keyed_item, out_of, scored_item, with_answers
from ogive.data.options import Options
from ogive.data.table import Table
from ogive.errors import InputError, choice
from ogive.messages import Message, Typed
from ogive.wording import listing


def scored_items(
    table: Table,
    columns: list[Column],
    entries: list[str] | None,
    worth: Mapping[int, float],
    options: Options,
    *,
    ask: bool,
) -> tuple[list[Item], Table]:
    """Score the columns by the key `entries`, or as marks where there is no entry. The table gains the notes.

    `worth` is the points that were given to items. With `ask`, doubt about what blanks mean among scores is a question.
    """
    blank = options.blank and choice("blank", options.blank, ("wrong", "missing"))
    codes = MissingCodes((*options.listed("missing"), *table.known.missing))
    zeroed: Flags | None = np.ones(table.height, bool) if blank == "wrong" else None
    if blank == "wrong":
        columns = [col.for_everyone(table.height) for col in columns]
    _refuse_words(table, columns, entries or [""] * len(columns), codes, options)

    blanks = blank_values(columns, entries) if entries else [col.empty for col in columns] if worth else []
    for index in (index for index, entry in enumerate(entries or ()) if not entry):
        blanks[index] = columns[index].empty
    # A pretest item is often given to only some.
    pretest = [] if blank else [at for at, points in worth.items() if not points]
    sampled = {at for at in pretest if 4 * columns[at].counts[blanks[at]].sum() > table.height}
    set_for_all = [index for index in range(len(columns)) if index not in sampled]

    def marks(index: int) -> Item:
        column, maximum = columns[index], table.maximum(columns[index].name)
        not_yet_marked = zeroed is not None and not blank and not column.variety
        item = scored_item(table, column, codes, None if not_yet_marked or index in sampled else zeroed)
        return out_of(item, maximum) if maximum else item

    notes, in_doubt, is_exam = list[str](), False, entries is not None
    if entries is None:
        if ask and blank is None and not (table.known.answers or options.reverse):  # only ratings are reversed
            with_maximum = sum(bool(worth.get(at) or table.maximum(col.name)) for at, col in enumerate(columns))
            is_exam = table.known.items is None and 2 * with_maximum > len(columns)
            zeroed, in_doubt = blanks_in_scores(table, [columns[at] for at in set_for_all], notes, are_marks=is_exam)
        items = [
            with_answers(marks(at), table.known.answers.get(col.name), table.height) for at, col in enumerate(columns)
        ]
    else:
        if blank is None and any(values.any() for values in blanks):
            undeclared = [blanks[at] & ~codes.among(columns[at]) for at in set_for_all]
            zeroed = people_present(table, [columns[at] for at in set_for_all], undeclared, notes)
        items = [
            keyed_item(columns[at], entry, blanks[at], codes, None if at in sampled else zeroed) if entry else marks(at)
            for at, entry in enumerate(entries)
        ]
        if marked := [item.name for item in items if item.key is None]:
            notes.append(f"These have no key, and hold marks: {listing(marked)}.")
    if not any(item.size for item in items):
        raise InputError(f"{table.source} has no scores: every item is empty.")
    if blank or is_exam:
        items = [replace(item, blank=None if at in sampled else blank or "wrong") for at, item in enumerate(items)]
    elif in_doubt:
        table = table.decided("blanks", "Nothing shows that the scores are marks, so a blank has no score.", sure=False)
    if options.versions is None and all(col.rows is None for col in columns):  # the columns are in the order set
        # Where no 0 is ever written, a blank stands for it, and says nothing of time.
        marked_columns = [] if zeroed is None else [col for col in columns if (col.numbers == 0).any()]
        blank_marks = {col.name: col.is_blank for col in marked_columns if col.empty.any()}
        items = with_unreached(items, blank_marks, table.height)
    return items, replace(table, notes=(*table.notes, *notes))


def _refuse_words(
    table: Table, columns: list[Column], entries: list[str], codes: MissingCodes, options: Options
) -> None:
    """Refuse a spreadsheet's error in any item, and whole columns of words that no key marks."""
    worded = []
    for column, entry in zip(columns, entries, strict=True):
        if column.holds_integers or not column.words.any():
            continue
        undeclared = column.words & ~codes.among(column)
        if (failed := column.errors & undeclared).any():
            row = column.first_row(failed)
            raise InputError(
                f"{table.place(row, column)} holds the error {column.label_at(row)}. Correct the cell or its formula."
            )
        if not entry and 2 * column.counts[undeclared].sum() > column.filled:
            worded.append((column, column.first_row(undeclared)))
    if worded:
        (column, row), names = worded[0], [col.name for col, _ in worded]
        optional = len(worded) < len(columns) and table.named and options.items is None
        optional &= set(names).isdisjoint(options.listed("also_items"))
        words = listing((Typed(label, label) for label in column.labels if label), 8)
        raise InputError(
            table.quoting(row, column)
            + Message(", which is not a score. If these are answers, give a key; if ratings ({}), ", words)
            + Message("their order with {levels}; if no item, name the items with {items}."),
            {f"Leave out {listing(names, 3)}": {"not_items": names}} if optional else {},
        )
