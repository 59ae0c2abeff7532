"""Several versions of one exam, in which a column need not be the same item for everyone."""

import re
from collections.abc import Sequence

import numpy as np

from ogive.arrays import Integers
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.frames import cell_text
from ogive.data.table import Table
from ogive.errors import Choices, InputError
from ogive.messages import Message
from ogive.wording import counted, listing

SAME_ORDER = "same-order"
"""For `version=`: the keys differ only because options were shuffled, so a column is one question."""

_VERSION = re.compile(r"((key|exam|test|quiz) )?version( (no|number|code|id))?")
_PERHAPS_VERSION = re.compile(r"((key|exam|test|quiz) )?(form|booklet|variante?|set|paper|key)( (no|number|code|id))?")
_MOST_VERSIONS = 12
_SAMPLE = 2_000


def version_column(table: Table) -> Column | None:
    """The column that says who had which version, going by its name alone."""
    named = [(vocabulary.words(col.name), col) for col in table.columns if col.rows is None]
    return next((col for form in (_VERSION, _PERHAPS_VERSION) for name, col in named if form.fullmatch(name)), None)


def occasion_column(table: Table) -> Column | None:
    """The column of waves or raters, where people have a row for each. `version=` picks one of those too."""
    return next((col for col in table.columns if vocabulary.is_occasion(col.name) and col.rows is None), None)


def only_version(table: Table, column: Column | None, version: object) -> Table:
    if version is None or version in ("all", SAME_ORDER):
        return table
    column = column or occasion_column(table)
    if column is None:
        raise InputError(f"{table.source} has no column headed version, form or booklet to say who had which.")
    if cell_text(version).upper() not in _versions(column):
        raise InputError(f"{table.source} has no version {version!r}. It has {listing(_versions(column))}.")
    others = (column.text().str.to_uppercase() != cell_text(version).upper()).to_numpy()
    return table.without_rows(
        others, f"Only version {version} is used, which leaves out {counted(others.sum(), 'row')}."
    )


def one_version(
    table: Table, items: Sequence[Column], key: Sequence[str] | None, version: object, *, cleared: Sequence[str]
) -> Table:
    """Keep the rows in which each column is one item, or ask. The user has said that `cleared` are no versions."""
    named, keyed = version_column(table), key is not None
    if key is not None and version != SAME_ORDER:
        few = (col for col in table.columns if col.variety <= 6 and not vocabulary.is_total(col.name))
        suspects = (col for col in dict.fromkeys([*filter(None, [named]), *few]) if col.name not in cleared)
        if telling := next((col for col in suspects if _answers_differ(col, items)), None):
            return _version_of_the_key(table, telling, items, key, version, named=telling is named)
    if named and table.known.version_keys and version in (None, "all"):
        raise _question(table, named, "its rows of keys differ by position, so one key cannot mark them all", {})
    table = only_version(table, named, version)
    if version != SAME_ORDER and any(col.variety > 1 for col in table.known.keys_by_row.values()):
        raise keys_differ(table, named)
    # A form may also be a school class, such as 7B. A version is one letter or digit.
    certain = named and (_VERSION.fullmatch(vocabulary.words(named.name)) or max(map(len, named.labels)) == 1)
    if named and certain and version is None and (keyed or table.known.slots) and len(_versions(named)) > 1:
        alike = {"They have the same items in the same order": {"version": "all"}}
        raise _question(table, named, "a column may not be one item", alike)
    return table


def keys_differ(table: Table, column: Column | None) -> InputError:
    alike = {"The questions are in the same order, and only options or numbers differ": {"version": SAME_ORDER}}
    if column is not None and len(_versions(column)) > 1:
        return _question(table, column, "their keys differ by position, so a column may not be one question", alike)
    return InputError(
        f"In {table.source}, people's keys differ by position, as with versions or random questions, so a column may "
        "not be one question. Export it again with the questions' text or the version, if the order differs.",
        alike,
    )


def _question(table: Table, column: Column, doubt: str, more: Choices) -> InputError:
    names = _versions(column)
    return InputError(
        f"{table.source} holds the versions {listing(names)} (column {column.name!r}), and {doubt}. "
        + Message("Choose one with {version}, or map them onto the same items with {versions}."),
        {**{f"Only version {name}": {"version": name} for name in names[:_MOST_VERSIONS]}, **more},
    )


def _versions(column: Column) -> list[str]:
    return sorted({label.upper() for label in column.labels} - {""})


def _version_of_the_key(
    table: Table, column: Column, items: Sequence[Column], key: Sequence[str], version: object, *, named: bool
) -> Table:
    """The answers show that the versions need different keys, so the one key may mark only those that it fits."""
    right = np.sum(
        [col.text().str.to_lowercase() == entry.lower() for col, entry in zip(items, key, strict=True)], axis=0
    )
    had = column.text().str.to_uppercase().to_numpy()
    means = {name: right[had == name].mean() for name in _versions(column)}
    fitting = [name for name, mean in means.items() if mean >= 0.75 * max(means.values())]
    if version not in (None, "all") and cell_text(version).upper() not in means.keys() - fitting:
        return only_version(table, column, version)
    choices: Choices = {f"Only version {name}": {"version": name} for name in fitting}
    raise InputError(
        f"{table.source} holds the versions {listing(means)} (column {column.name!r}), and they drew different "
        f"answers, as if their keys differ by position. This key fits {listing(fitting)}. "
        + Message("Choose one with {version} and give its key, or map them onto the same items with {versions}."),
        choices if named else choices | {f"{column.name} is no version": {"not_items": [column.name]}},
    )


def _answers_differ(groups: Column, items: Sequence[Column]) -> bool:
    """Whether two people in different groups agree clearly less often than two within either group.

    If one group is only weaker, people agree across the groups about as often as they do within that one.
    """
    if groups.rows is not None or not 1 < groups.variety <= _MOST_VERSIONS or groups in items:
        return False
    rows = slice(None, None, max(1, len(groups.codes) // _SAMPLE))
    items = [col for col in items[:200] if col.rows is None]
    largest, *others = (groups.codes[rows] == code for code in np.argsort(-groups.counts) if not groups.empty[code])
    for other in (group for group in others if group.sum() >= max(5, largest.sum() / 5) and len(items) > 3):
        rates = np.array([_agreements(item, item.codes[rows][largest], item.codes[rows][other]) for item in items])
        if len(rates := rates[~np.isnan(rates).any(axis=1)]) > 3:
            within, across = rates[:, :2].mean(axis=0).min(), rates[:, 2].mean()
            error = 0.25 / np.sqrt(other.sum() * len(rates))  # about the SD of the gap between groups that are alike
            on_most_items = (rates[:, 2] < rates[:, :2].min(axis=1)).mean() > 0.5
            if across < 0.75 * within and within - across > 4 * error and on_most_items:
                return True
    return False


def _agreements(item: Column, one: Integers, other: Integers) -> list[float]:
    """How often two people give the same answer: within the one group, within the other, and across them."""
    counts = np.array([np.bincount(codes, minlength=len(item.counts)) * ~item.empty for codes in (one, other)], float)
    if (sizes := counts.sum(axis=1)).min() < 2:
        return [np.nan] * 3
    return [*((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))), counts[0] @ counts[1] / sizes.prod()]
