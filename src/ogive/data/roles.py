"""Which columns are the ids and the items: by the user's word, the layout or the key, or else by `proposals`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.decision import Decision
from ogive.data.proposals import find_id, find_items, like_named
from ogive.data.table import Key, Table
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.wording import counted, listing


@dataclass(frozen=True)
class NamedColumns:
    """The columns that the user has named, by their places in the table."""

    id: int | None = None
    items: list[int] | None = None
    """All of the items."""
    also_items: set[int] = field(default_factory=set)
    not_items: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Roles:
    id: int | None
    items: list[int]
    entries: list[str] | None
    """The key, in the order of `items`. An item that holds marks has an empty entry."""
    decisions: tuple[Decision, ...]
    sums: Collection[int] = ()
    """The columns that items add up to."""


def assign_roles(table: Table, said: NamedColumns, key: Key | None, *, bare: bool) -> Roles:
    """Choose the id and the items, and match the key to them. A `bare` table is a plain matrix, of items alone."""
    by_key = None if key is None or key.names is None else [table.index(name, "The key") for name in key.names]
    for indices, source in ((by_key, "The key"), (said.items, Option("items"))):
        if repeated := [index for index, times in Counter(indices or ()).items() if times > 1]:
            raise InputError(Message("{} names {!r} more than once.", source, table.columns[repeated[0]].name))
    known = None if table.known.items is None else [table.index(name, "The layout") for name in table.known.items]
    no_items = set(table.known.no_items)
    reserved = {index for index, col in enumerate(table.columns) if col.name in no_items}
    person, on_ids = _person(table, said, {*(said.items or known or by_key or ()), *said.also_items, *reserved}, bare)
    free = [index for index in range(len(table.columns)) if index != person and index not in reserved]

    sums: list[int] = []
    if said.items is not None:
        chosen, on_items = said.items, Decision("items", Message("{items} names them."), True)
    elif known is not None or bare:
        chosen, on_items = known or free, Decision("items", "The layout shows which they are.", True)
    elif by_key is not None and key is not None:
        chosen = sorted({*by_key, *_beside_the_key(table, by_key, free, key)})
        on_items = Decision("items", "The key names them.", False)
    else:
        chosen, sums, reason = find_items(table, [index for index in free if index not in said.not_items], key)
        on_items = Decision("items", reason, False)
    if key is not None and key.names is None and said.items is None:
        chosen = [index for index in chosen if index not in said.also_items or len(chosen) <= len(key.entries)]
    entries = None if key is None else _entries(table, chosen, key, by_key, said)
    if said.items is None:
        chosen = chosen if entries is None else [index for index in chosen if index in entries]
        marked = _marked_by_hand(table, free) if key and known is None and not bare else ()
        if extra := {*said.also_items, *marked}.difference(chosen):
            chosen = sorted([*chosen, *extra])
        chosen = [index for index in chosen if index not in said.not_items]
    if not chosen:
        raise InputError(Message("Found no items in {}. Name their columns with {items}, or give a key.", table.source))
    if person in chosen and person is not None:
        raise InputError(f"{table.columns[person].name!r} cannot be both the id and an item.")
    if any(not table.columns[index].name for index in chosen):
        raise InputError(f"A column of {table.source} holds answers but has no name. Give it one.")
    listed = None if entries is None else [entries.get(index, "") for index in chosen]
    return Roles(person, chosen, listed, (on_ids, on_items), sums)


def _person(table: Table, said: NamedColumns, taken: set[int], bare: bool) -> tuple[int | None, Decision]:
    if said.id is not None:
        return said.id, Decision("ids", Message("{id} names them."), True)
    if table.known.id is not None:
        return table.index(table.known.id, "The layout"), Decision("ids", "The layout shows where they are.", True)
    if bare or (index := find_id(table, taken)) is None:
        return None, Decision("ids", "No column looks like ids, so people are numbered.", bare)
    return index, Decision("ids", f"The column {table.columns[index].name!r} is headed or filled like ids.", False)


def _entries(table: Table, items: list[int], key: Key, by_key: list[int] | None, said: NamedColumns) -> dict[int, str]:
    """The key's entries by column index. An item may lack one only if it holds marks."""
    columns = table.columns
    if by_key is None and len(key.entries) != len(items):
        letters = not any(entry[:1].isdigit() for entry in key.entries)
        marked = (
            columns[index].numeric and (letters or vocabulary.is_marked_by_hand(columns[index].name)) for index in items
        )
        if len(rest := [index for index, skip in zip(items, marked, strict=True) if not skip]) == len(key.entries):
            return dict(zip(rest, key.entries, strict=True))
        span = f" ({columns[items[0]].name} to {columns[items[-1]].name})" if items else ""
        raise InputError(
            f"The key has {counted(len(key.entries), 'entry', 'entries')}, but {table.source} has "
            f"{counted(len(items), 'item')}{span}. " + Message("Correct the key, or name the items with {items}.")
        )
    entries = dict(zip(by_key or items, key.entries, strict=True))
    keyed = [columns[index] for index, entry in entries.items() if entry]
    lacking = [
        columns[index].name
        for index in items
        if not entries.get(index)
        and index not in said.not_items | said.also_items
        and not _holds_marks(columns[index], keyed, key)
    ]
    if lacking:
        raise InputError(
            Message("The key has no entry for {}. Add it, or name the items with {items}. ", listing(lacking))
            + Message("For a question that holds marks, give its maximum with {points}."),
            {f"Leave out {listing(lacking, 3)}": {"not_items": lacking}} if said.items is None else {},
        )
    return entries


def _holds_marks(column: Column, keyed: Sequence[Column], key: Key) -> bool:
    """Whether a column is marks: numbers beside letters, or ones with a maximum or the name of an essay."""
    numbered = 2 * sum(col.numeric for col in keyed) > len(keyed)
    declared = vocabulary.out_of(column.name) or key.worth(column.name) or vocabulary.is_marked_by_hand(column.name)
    return bool(column.numeric and keyed and (not numbered or declared))


def _beside_the_key(table: Table, by_key: list[int], free: list[int], key: Key) -> list[int]:
    """Answers that are named like those in the key, and so must be in it. `checks` asks about marks."""
    keyed = table.at(by_key)
    alike = set(like_named(table, by_key, free)).difference(by_key)
    return [
        index for index in alike if table.columns[index].variety and not _holds_marks(table.columns[index], keyed, key)
    ]


def _marked_by_hand(table: Table, free: list[int]) -> list[int]:
    """The columns of marks beside keyed questions: those headed as an essay or the like, or with a maximum."""
    names = {index: col.name for index in free if (col := table.columns[index]).numeric and col.variety}
    marked = (index for index, name in names.items() if vocabulary.is_marked_by_hand(name) or table.maximum(name))
    return [index for index in marked if not _is_overall(names[index].partition("/")[0])]


def _is_overall(name: str) -> bool:
    """Whether a heading is no item's, and not that of one question's marks either, as 'Lab score' is."""
    one_part = vocabulary.is_total(name) and not re.search(r"total|sum|percent|correct", name, re.IGNORECASE)
    return vocabulary.is_no_item(name) and (vocabulary.is_overall_total(name) or not one_part)
