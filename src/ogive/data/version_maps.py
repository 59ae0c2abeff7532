"""`versions=`: each version's key and order of items, by which its columns are mapped onto the same items."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ogive.data.column import Column
from ogive.data.formats import read_table
from ogive.data.frames import cell_text
from ogive.data.keys import read_key
from ogive.data.marking import MissingCodes, blank_values, keyed_item
from ogive.data.table import Table, plain_name
from ogive.data.versions import SAME_ORDER, keys_differ, version_column
from ogive.errors import InputError
from ogive.files import PathLike, as_path
from ogive.messages import Message
from ogive.wording import listing

VersionSource = Mapping[str, object] | PathLike
_FORMS = '{"A": {"key": "DBA"}, "B": {"key": "ADB", "items": ["Q3", "Q1", "Q2"]}}'


@dataclass(frozen=True)
class Version:
    items: tuple[str, ...] | None
    """The item in each column; None where that is the column's own."""
    key: tuple[str, ...] | None


def read_versions(source: VersionSource, table: Table) -> tuple[dict[str, Version], Path | None]:
    if isinstance(source, str | os.PathLike):
        return _from_file(path := as_path(source)), path
    if not isinstance(source, Mapping) or not source:
        raise InputError(Message("{versions} takes a file, or a dict such as {}.", _FORMS))
    versions = {}
    for name, given in source.items():
        parts: Mapping[str, Any] = given if isinstance(given, Mapping) else {"items": given}
        items, key = parts.get("items"), parts.get("key")
        if parts.keys() - {"items", "key"} or isinstance(items, str) or not isinstance(items, Iterable | None):
            template = "{versions} cannot use {!r} for {!r}. It takes a dict such as {}."
            raise InputError(Message(template, given, name, _FORMS))
        if key is not None and (parsed := read_key(key, table)).names is not None:
            raise InputError(f"The key of version {name!r} must be in the order of its columns: a list, or a string.")
        versions[cell_text(name).upper()] = Version(
            None if items is None else tuple(map(cell_text, items)), None if key is None else parsed.entries
        )
    return versions, None


def _from_file(path: Path) -> dict[str, Version]:
    table = read_table(path, header=True)
    version, position, item, key = (
        None if (index := table.find(name)) is None else table.columns[index]
        for name in ("version", "position", "item", "key")
    )
    if version is None or position is None or not (item or key) or np.isnan(position.numbers).any():
        raise InputError(f"{path} needs the columns version and position (a number), and item or key or both.")
    rows: dict[str, list[int]] = {}
    for row in np.argsort(position.cells, kind="stable").tolist():
        rows.setdefault(version.label_at(row).upper(), []).append(row)
    return {
        name: Version(*(tuple(map(col.label_at, ordered)) if col else None for col in (item, key)))
        for name, ordered in rows.items()
    }


def merged(
    table: Table, slots: Sequence[int], versions: dict[str, Version], version: object
) -> tuple[Table, list[str] | None]:
    """Merge the versions into a column for each item. Also gives their key, if the versions have keys that agree.

    Where the keys differ, the options were shuffled too. Each version is then marked, and only the scores are kept.
    """
    column = version_column(table)
    if column is None:
        raise InputError(f"{table.source} has no column headed version, form or booklet to say who had which.")
    had = column.text().str.to_uppercase()
    columns = table.at(slots)
    if unknown := sorted(set(had) - versions.keys()):
        row = (had == unknown[0]).arg_max() or 0
        raise InputError(table.quoting(row, column) + Message(", a version that {versions} lacks."))
    versions = {name: version for name, version in versions.items() if name in set(had)}
    unmapped = not any(version.items for version in versions.values())
    if unmapped and len({version.key for version in versions.values()}) > 1 and version != SAME_ORDER:
        raise keys_differ(table, column)
    places = _places(versions, columns)
    entries = {name: version.key for name, version in versions.items() if version.key}
    keys = [{entries[name][slot] for name, slot in holders.items() if name in entries} for holders in places.values()]
    if len({version.key is None for version in versions.values()}) > 1:
        raise InputError(Message("{versions} gives a key for some versions only. Give one for each, or none."))
    shuffled = any(len(answers) > 1 for answers in keys)

    def cells(name: str, slot: int) -> pl.Series:
        return _marked(columns[slot], entries[name][slot]) if shuffled else columns[slot].text()

    items = []
    for item, holders in places.items():
        rows = had.is_in(list(holders)).to_numpy()
        by_version = (pl.when(had == name).then(cells(name, slot)) for name, slot in holders.items())
        answers = Column.of_text(item, pl.select(pl.coalesce(by_version)).to_series().filter(rows))
        items.append(replace(answers, rows=None if rows.all() else np.flatnonzero(rows)))
    note = f"The versions {listing(versions)} were mapped onto the same items." if len(versions) > 1 else ""
    if shuffled:
        note += " Their keys differ, so only scores are kept, and a blank scores 0."
    elif table.known.answers:
        note += " Only scores are kept."
    table = table.noting(note)
    return table.with_items(items, slots), None if shuffled or not keys[0] else [answers.pop() for answers in keys]


def _places(versions: dict[str, Version], columns: Sequence[Column]) -> dict[str, dict[str, int]]:
    """For each item, its column in each version that has it. A number stands for that column's item."""
    names = {str(number): col.name for number, col in enumerate(columns, 1)}
    names |= {plain_name(col.name): col.name for col in columns}
    places: dict[str, dict[str, int]] = {col.name: {} for col in columns}
    for name, version in versions.items():
        items = [names.get(plain_name(item), item) for item in version.items or [col.name for col in columns]]
        if len(set(items)) != len(columns) or len(items) != len(columns) or len(version.key or items) != len(columns):
            raise InputError(
                f"Version {name!r} needs a different item, and any key, for each of the {len(columns)} columns."
            )
        for slot, item in enumerate(items):
            places.setdefault(item, {})[name] = slot
    return {item: holders for item, holders in places.items() if holders}


def _marked(column: Column, entry: str) -> pl.Series:
    everyone, blank = np.ones(len(column.codes), bool), blank_values([column], [entry])[0]
    return pl.Series(keyed_item(column, entry, blank, MissingCodes(()), everyone).scores).cast(pl.String)
