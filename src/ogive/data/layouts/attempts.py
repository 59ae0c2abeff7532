"""Several attempts by one person. Counting each as a person would overstate how much is known."""

from collections.abc import Sequence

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
    return next((col for col in table.columns if vocabulary.words(col.name) in names and col.rows is None), None)


def numbered_attempts(table: Table) -> Floats | None:
    """Each row's attempt, if a column numbers them."""
    column = attempt_column(table)
    return column.cells if column and column.numeric else None


def by_email(table: Table, about: Sequence[Column]) -> Table | None:
    """Identify a form's people by their addresses, if a column `about` them has those. Rows are in order of time."""
    emails = [col for col in about if all("@" in label for label in col.labels) and 3 * col.variety > table.height]
    return table.with_known(id=emails[0].name, attempts=np.arange(table.height, dtype=float)) if emails else None


def with_person(table: Table, *ids: str) -> Table:
    """Identify people by one of these columns, or else by all the parts of each person's name."""
    if (table := table.identified_by(*ids)).known.id:
        return table
    others = [col for col in table.columns if col.name not in (table.known.items or ())]
    names = [col for col in others if vocabulary.is_identifying(col.name) and col.variety] or others[:1]
    if len(names) == 1:
        return table.with_known(id=names[0].name)
    return table.with_column(joined(names)).with_known(id=FULL_NAME)


def joined(names: Sequence[Column]) -> Column:
    return Column.of_text(
        FULL_NAME, pl.select(pl.concat_str([col.text() for col in names], separator=", ")).to_series()
    )


def one_attempt(table: Table, person: Column, attempt: str | None) -> Table:
    """Keep one attempt a person. The layout or a column of numbers orders them; or, if the user chose, the rows do."""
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
