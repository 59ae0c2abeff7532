"""Telling the items from ids, totals and other columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Key, Table
from ogive.errors import InputError
from ogive.wording import counted, listing

_FEW = 12  # an item with up to this many values is a rating or a mark, not a measurement
_SAMPLE = 300


@dataclass(frozen=True)
class Roles:
    id: int | None
    items: list[int]
    entries: list[str] | None
    """The key, in the order of `items`."""


def assign(
    table: Table, items: Sequence[object] | None, person: object, key: Key | None, reserved: set[int], *, bare: bool
) -> Roles:
    """`reserved` columns have another use. `bare` says that the table is a plain matrix, of items alone."""
    by_key = None if key is None or key.names is None else [table.index(name, "The key") for name in key.names]
    chosen = None if items is None else [table.index(name, "items=") for name in items]
    for indices, source in ((by_key, "The key"), (chosen, "items=")):
        if repeated := [index for index, times in Counter(indices or ()).items() if times > 1]:
            raise InputError(f"{source} names {table.columns[repeated[0]].name!r} more than once.")

    if person is not None:
        id_column: int | None = table.index(person, "id=")
    else:
        id_column = None if bare else _find_id(table, {*(chosen or by_key or ()), *reserved})
    free = [index for index in range(len(table.columns)) if index != id_column and index not in reserved]
    if chosen is None and by_key is not None:
        chosen = sorted({*by_key, *_like_named(table, by_key, free)})
    elif chosen is None:
        chosen = free if bare else _find_items(table, free, key)
    if not chosen:
        raise InputError(f"Found no items in {table.source}. Name their columns with items=, or give a key.")
    if id_column in chosen:
        raise InputError(f"{person!r} cannot be both the id and an item.")
    for index in chosen:
        if not table.columns[index].name:
            raise InputError(f"Column {index + 1} of {table.source} holds answers but has no name. Give it one.")
        table.find(table.columns[index].name)
    return Roles(id_column, chosen, None if key is None else _entries(table, chosen, key, by_key))


def _entries(table: Table, items: list[int], key: Key, by_key: list[int] | None) -> list[str]:
    names = [table.columns[index].name for index in items]
    if by_key is None and len(key.entries) != len(items):
        raise InputError(
            f"The key has {counted(len(key.entries), 'entry', 'entries')}, but {table.source} has "
            f"{counted(len(items), 'item')} ({names[0]} to {names[-1]}). "
            "Correct the key, or name the items with items=."
        )
    entries = dict(zip(by_key or items, key.entries, strict=True))
    if lacking := [name for index, name in zip(items, names, strict=True) if not entries.get(index)]:
        raise InputError(f"The key has no entry for {listing(lacking)}. Add it, or name the items with items=.")
    return [entries[index] for index in items]


def _find_id(table: Table, items: set[int]) -> int | None:
    others = [
        (index, column) for index, column in enumerate(table.columns) if index not in items and column.rows is None
    ]
    for is_named in (vocabulary.is_id, vocabulary.is_personal_name):
        found = [(index, column) for index, column in others if is_named(column.name)]
        found = [(index, column) for index, column in found if column.name or (index == 0 and _all_differ(column))]
        if found:  # a real id is better than a spreadsheet's row numbers
            return max(found, key=lambda pair: (pair[1].variety, not _counts_rows(pair[1])))[0]
    if table.known.items is not None:
        return None
    first, rest = table.columns[0], table.columns[1:]
    if 0 in items or not rest or not _all_differ(first) or 0 in _numbered(table, range(len(table.columns))):
        return None
    if vocabulary.is_no_item(first.name) or (first.numeric and (np.nan_to_num(first.numbers) % 1).any()):
        return None
    unlike_the_rest = first.variety > 2 * np.median([column.variety for column in rest])
    long_labels = min(map(len, first.labels)) > np.median([max(map(len, column.labels)) for column in rest[:20]])
    return 0 if unlike_the_rest or long_labels or (table.height > 5 and _counts_rows(first)) else None


def _all_differ(column: Column) -> bool:
    return column.variety >= 0.9 * len(column.codes)


def _counts_rows(column: Column) -> bool:
    return bool((np.diff(column.numbers[column.codes]) == 1).all() and column.numbers[column.codes[0]] in (0, 1))


def _find_items(table: Table, free: list[int], key: Key | None) -> list[int]:
    columns = table.columns
    summed, totals = _reconciling(table, free) if key is None else ([], [])
    free = [index for index in free if index not in totals]
    if summed:
        return sorted({*summed, *_like_named(table, summed, free)} - set(totals))

    numbered = _numbered(table, free)
    possible = [index for index in free if index in numbered or not vocabulary.is_no_item(columns[index].name)]
    by_values = _like_the_key(table, possible, key) if key else _like_scores(table, possible)
    if len(numbered) < 2 or 2 * len(numbered) < len(by_values):
        return by_values
    # A run of like names stands or falls whole, so that one odd cell is reported and does not just lose its column.
    runs: dict[str | None, list[int]] = {}
    for index in sorted(numbered):
        runs.setdefault(vocabulary.stem(columns[index].name), []).append(index)
    fitting = set(by_values)
    found = [index for run in runs.values() if 2 * len(fitting.intersection(run)) >= len(run) for index in run]
    found = found or max(runs.values(), key=len)
    return sorted({*found, *fitting.intersection(range(min(found), max(found)))})


def _numbered(table: Table, among: Sequence[int]) -> set[int]:
    """Columns in a run of like names, such as Q1, Q2, Q3."""
    if not table.named:
        return set()
    stems = {index: vocabulary.stem(table.columns[index].name) for index in among}
    sizes = Counter(stems.values())
    return {index for index, stem in stems.items() if stem is not None and sizes[stem] > 1}


def _like_named(table: Table, known: list[int], free: list[int]) -> list[int]:
    stems = {vocabulary.stem(table.columns[index].name) for index in known}
    return [index for index in _numbered(table, free) if vocabulary.stem(table.columns[index].name) in stems]


def _like_the_key(table: Table, possible: list[int], key: Key) -> list[int]:
    """Columns that hold one of the key's answers, or mostly the same answers as those that do."""
    wanted = {answer.strip().casefold() for entry in key.entries for answer in entry.split("|")}
    labels = {index: [label.casefold() for label in table.columns[index].labels[:1000]] for index in possible}
    alphabet = {label for own in labels.values() if wanted.intersection(own) and len(own) <= 30 for label in own} - {""}
    found = []
    for index, own in labels.items():
        counts = table.columns[index].counts[:1000]
        if (
            wanted.intersection(own)
            or 2 * counts[np.isin(own, list(alphabet))].sum() >= counts[np.array(own) != ""].sum()
        ):
            found.append(index)
    return found or possible


def _like_scores(table: Table, possible: list[int]) -> list[int]:
    """Columns of numbers, less any measurement among marks. If most columns are words, those: they lack a key."""
    columns = table.columns
    numeric = [index for index in possible if columns[index].numeric]
    worded = [index for index in possible if not columns[index].numeric and columns[index].variety <= 30]
    if len(worded) > max(len(numeric), 2) or not numeric:
        return worded
    filled = [columns[index] for index in numeric if columns[index].variety]
    if not filled or np.median([column.variety for column in filled]) > _FEW:
        return numeric
    ceiling = max(_FEW, 3 * np.median([np.nanmax(np.abs(column.numbers)) for column in filled]))
    return [
        index
        for index in numeric
        if columns[index].variety <= 2 * _FEW
        and not (np.abs(columns[index].numbers) > ceiling).sum() > columns[index].variety / 2
    ]


def _reconciling(table: Table, free: list[int]) -> tuple[list[int], list[int]]:
    """Runs of adjacent columns that add up to another column on every row sampled, and those totals."""
    numeric = [index for index in free if table.columns[index].numeric and table.columns[index].variety]
    if len(numeric) < 3 or table.height < 4:
        return [], []
    sample = slice(None, None, max(1, table.height // _SAMPLE))
    cells = np.column_stack([table.columns[index].numbers[table.columns[index].codes[sample]] for index in numeric])
    filled = np.nan_to_num(cells).clip(-1e6, 1e6)
    highest = filled.max(axis=0)
    summed: set[int] = set()
    totals: list[int] = []
    for candidate in np.argsort(-highest, kind="stable")[:20]:
        rows = ~np.isnan(cells[:, candidate])
        if len(np.unique(cells[rows, candidate])) < 3:
            continue
        # Weighing the rows at random leaves one number a column, so that a run is a difference of running sums.
        weighed = np.einsum(
            "n,nc->c",
            np.random.default_rng(0).integers(1, 1000, rows.sum()),
            np.rint(filled[rows] * 1e4).astype(np.int64),
        )
        running = np.concatenate([[0], np.cumsum(weighed)]).tolist()
        ends = {value: index for index, value in enumerate(running)}
        for start, value in enumerate(running):
            stop = ends.get(value + int(weighed[candidate]), 0)
            if stop - start > 1 and not start <= candidate < stop and highest[start:stop].max() < highest[candidate]:
                summed.update(numeric[start:stop])
                totals.append(numeric[candidate])
                break
    return sorted(summed - set(totals)), totals
