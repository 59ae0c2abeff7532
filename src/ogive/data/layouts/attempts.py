"""Several attempts by one person. Counting each as a person would overstate how much is known."""

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Table
from ogive.wording import counted

ATTEMPTS = ("first", "last", "all")


def one_attempt(table: Table, person: Column | None, attempt: str) -> Table:
    """Attempts are ordered as the layout says, or by a column that numbers them."""
    if person is None:
        return table
    order = table.known.attempts
    numbering = [
        own
        for own in table.columns
        if vocabulary.words(own.name) in ("attempt", "attempt number") and own.numeric and own.rows is None
    ]
    if order is None and numbering:
        order = numbering[0].numbers[numbering[0].codes]
    if order is None and attempt != "last":
        return table
    ranks = np.lexsort((np.arange(table.height), np.zeros(table.height) if order is None else order)).argsort()
    dropped = other_attempts(person, ranks.astype(float), attempt)
    note = (
        f"Only each person's {attempt} finished attempt is used, which leaves out "
        f"{counted(int(dropped.sum()), 'other')} (attempt= overrides)."
    )
    return table.without_rows(dropped, note)


def other_attempts(person: Column, order: Floats, attempt: str) -> Flags:
    if attempt == "all":
        return np.zeros(len(order), bool)
    who, firsts = person.distinct()
    ranks = np.nan_to_num(order) * (1 if attempt == "first" else -1)
    best = np.full(len(firsts), np.inf)
    np.minimum.at(best, who, ranks)
    return np.asarray((ranks > best[who]) & (person.text() != "").to_numpy())
