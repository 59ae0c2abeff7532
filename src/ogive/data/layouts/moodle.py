"""Moodle's grades and responses reports. Their words are translated, so only their shapes are relied on."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Table
from ogive.wording import counted, listing

_OUT_OF = re.compile(r"(.*\S) ?/ ?(\d+(?:[.,]\d+)?)")
_NUMBERED = re.compile(r"(\D+?) ?(\d+)")
_TIMES = ("%d %B %Y %I:%M %p", "%B %d %Y %I:%M %p", "%d %B %Y %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M")
_SLOTS = "If the quiz drew random questions, a column is a slot and not one question; the file cannot show that."
_MOST_CHOICES = 12


def grades(table: Table) -> Table | None:
    marked = [index for index, column in enumerate(table.columns) if _OUT_OF.fullmatch(column.name)]
    if (
        len(marked) < 3
        or not _has_times(table, marked[0])
        or re.search(r"\d.*/", table.columns[marked[0]].name)
        or not all(re.search(r"\d.*/", table.columns[index].name) for index in marked[1:])
    ):
        return None
    table = _finished(table, marked[0])
    items, ungraded = [], 0
    for column in (table.columns[index] for index in marked[1:]):
        column = column.relabelled(["0" if label == "-" else label for label in column.labels])
        ungraded += int(column.counts[column.words].sum())
        labels = ["" if is_word else label for label, is_word in zip(column.labels, column.words, strict=True)]
        items.append(replace(column.relabelled(labels), name=column.name.rsplit("/", 1)[0].strip()))
    table = table.noting(f"Read as Moodle grades. A dash in a finished attempt scores 0. {_SLOTS}")
    table = table.noting(f"Not yet graded, so with no score: {counted(ungraded, 'answer')}.") if ungraded else table
    maxima = [table.columns[index].name.rsplit("/", 1)[1] for index in marked[1:]]
    return table.with_items(items, used=marked[1:], maxima=maxima)


def responses(table: Table) -> Table | None:
    grade = next((index for index, column in enumerate(table.columns) if _OUT_OF.fullmatch(column.name)), 0)
    questions: dict[str, list[int]] = {}
    for index, column in enumerate(table.columns):
        if index > grade >= 3 and (match := _NUMBERED.fullmatch(column.name)):
            questions.setdefault(match[2], []).append(index)
    if (
        len(questions) < 2
        or not _has_times(table, grade)
        or {len(own) for own in questions.values()} not in ({1}, {2}, {3})
    ):
        return None
    table = _finished(table, grade).noting(f"Read as Moodle responses. {_SLOTS}")
    columns = table.columns
    used = [index for own in questions.values() for index in own]
    # The columns are the question, the response and the right answer, and the first and the last are optional.
    keyed = len(used) > len(questions) and any(
        set(columns[own[-1]].labels) & set(columns[own[-2]].labels) for own in questions.values()
    )
    given = [columns[own[-1 - keyed]] for own in questions.values()]
    given = [column.relabelled(["" if label == "-" else label for label in column.labels]) for column in given]
    if not keyed:
        return table.with_items(given, used)
    rights = [columns[own[-1]] for own in questions.values()]
    matches = [
        (one.text().str.to_lowercase() == other.text().str.to_lowercase()).to_numpy()
        for one, other in zip(given, rights, strict=True)
    ]
    totals = columns[grade].numbers[columns[grade].codes]
    if not _proportional(totals, np.sum(matches, axis=0)):
        typed = [column.variety > _MOST_CHOICES or column.numeric for column in given]
        if any(typed) and not all(typed):
            names = listing(column.name for column, own in zip(given, typed, strict=True) if own)
            table = table.noting(f"Left out, as typed answers cannot be marked by their text: {names}.")
            given = list(compress(given, np.logical_not(typed)))
            matches = list(compress(matches, np.logical_not(typed)))
        table = table.noting(
            "An answer scores 1 if its text is the right answer's. That does not give Moodle's grades here, so it has "
            "weights, partial credit or typed answers. The grades report has the true marks."
        )
    scores = [Column.of_numbers(column.name, own.astype(np.int8)) for column, own in zip(given, matches, strict=True)]
    table = replace(
        table, columns=tuple(replace(own, name="Grade") if index == grade else own for index, own in enumerate(columns))
    )
    return table.with_items(scores, used, answers=given)


def _proportional(totals: Floats, counts: Floats) -> bool:
    known = ~np.isnan(totals)
    worth = totals[known].sum() / max(counts[known].sum(), 1)
    return bool((np.abs(totals - worth * counts)[known] < 0.02).all())


def _has_times(table: Table, grade: int) -> bool:
    """A teacher's own sheet may head its marks in the same way, but has no start time before the total."""
    return grade >= 3 and any(
        re.search(r"\d[:h.]\d\d", label) and len(label) > 8 for label in table.columns[grade - 3].labels[:5]
    )


def _finished(table: Table, grade: int) -> Table:
    """Before the grade come the state, the start, the end and the time taken. The averages at the foot have none."""
    footer = np.all([column.empty[column.codes] for column in table.columns[grade - 3 : grade]], axis=0)
    footer &= np.logical_and.accumulate(footer[::-1])[::-1] & (np.arange(table.height) >= table.height - 2)
    table = table.without_rows(footer & ~footer.all(), f"Skipped {counted(int(footer.sum()), 'row')} of averages.")
    unfinished: Flags = (table.columns[grade].text() == "-").to_numpy()
    table = table.without_rows(unfinished, f"Left out: {counted(int(unfinished.sum()), 'unfinished attempt')}.")
    columns = list(table.columns)
    columns[grade] = replace(columns[grade], name="Total")
    about = [column for column in columns[: max(grade - 3, 1)] if not column.empty[column.codes].any()]
    names = Column.of_text(
        "Full name", columns[0].text() + ", " + columns[1].text() if grade > 5 else columns[0].text()
    )
    about = [own for own in about if own.variety >= 0.9 * names.variety]  # not an address that a class shares
    person = next((own for own in about if all("@" in label for label in own.labels)), None)
    person = person or next(
        (own for own in about if vocabulary.is_id(own.name) or vocabulary.words(own.name) == "username"), None
    )
    if person is None:
        columns.append(person := names)
    return replace(table, columns=tuple(columns)).understood(id=person.name, attempts=_start_times(columns[grade - 3]))


def _start_times(column: Column) -> Floats:
    """The file's own order, where the dates are in a form that is not known."""
    text = column.text().str.replace_all(r"[\s,]+", " ")
    for form in _TIMES:
        if not (times := text.str.to_datetime(form, strict=False)).has_nulls():
            return times.cast(pl.Float64).to_numpy()
    return np.arange(len(text), dtype=float)
