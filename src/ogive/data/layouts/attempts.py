"""Several attempts by one person. Counting each as a person would overstate how much is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Table
from ogive.messages import Message
from ogive.wording import counted

ATTEMPTS = ("first", "last", "all")
FULL_NAME = "Name in full"
"""The id that is made from the parts of a name, where an export has no other."""


def attempt_column(table: Table) -> Column | None:
    names = ("attempt", "attempt number", "attempt no")
    return next((own for own in table.columns if vocabulary.words(own.name) in names and own.rows is None), None)


def numbered_attempts(table: Table) -> Floats | None:
    """From a column that numbers them."""
    column = attempt_column(table)
    return column.cells if column and column.numeric else None


def by_email(table: Table, about: Sequence[Column]) -> Table | None:
    """Of a form, whose rows are in order of arrival. None unless a column `about` the people has their addresses."""
    emails = [own for own in about if all("@" in label for label in own.labels) and 3 * own.variety > table.height]
    return table.understood(id=emails[0].name, attempts=np.arange(table.height, dtype=float)) if emails else None


def with_person(table: Table, *ids: str) -> Table:
    """Identified by one of these columns, or else by all the parts of each person's name."""
    if (table := table.identified_by(*ids)).known.id:
        return table
    others = [own for own in table.columns if own.name not in (table.known.items or ())]
    names = [own for own in others if vocabulary.is_identifying(own.name) and own.variety] or others[:1]
    if len(names) == 1:
        return table.understood(id=names[0].name)
    return replace(table, columns=(*table.columns, person := joined(names))).understood(id=person.name)


def joined(names: Sequence[Column]) -> Column:
    return Column.of_text(
        FULL_NAME, pl.select(pl.concat_str([own.text() for own in names], separator=", ")).to_series()
    )


def one_attempt(table: Table, person: Column, attempt: str | None) -> Table:
    """Attempts are ordered as the layout says, or by a column that numbers them; or if the user chose, as listed."""
    order = numbered_attempts(table) if table.known.attempts is None else table.known.attempts
    if order is None and attempt is None:
        return table
    attempt = attempt or "first"
    ranks = np.lexsort((np.arange(table.height), np.zeros(table.height) if order is None else order)).argsort()
    dropped = other_attempts(person, ranks.astype(float), attempt)
    note = f"Only each person's {attempt} finished attempt is used, which leaves out "
    return table.without_rows(dropped, note + Message("{} ({attempt} overrides).", counted(dropped.sum(), "other")))


def other_attempts(person: Column, order: Floats, attempt: str) -> Flags:
    if attempt == "all":
        return np.zeros(len(order), bool)
    who, firsts = person.distinct()
    ranks = np.nan_to_num(order) * (1 if attempt == "first" else -1)
    best = np.full(len(firsts), np.inf)
    np.minimum.at(best, who, ranks)
    return np.asarray((ranks > best[who]) & (person.text() != "").to_numpy())
