"""Rows of a sheet that describe its items: their key, points, maxima or wording. Summary rows go out with them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np
import polars as pl

from ogive.arrays import Floats
from ogive.data import vocabulary
from ogive.data.column import Column, parse_numbers
from ogive.data.footers import has_a_name, is_footnote, is_unlabelled_summary
from ogive.data.table import Key, Table, distinct_names
from ogive.data.versions import version_column
from ogive.errors import InputError
from ogive.messages import Message, Typed
from ogive.wording import counted, listing

_NEAR_AN_END = 6
NO_LABEL = "(blank)"
"""What `not_people=` calls a row with no label."""


class _Kind(StrEnum):
    """What a row holds if it is no person. Each value is its words in the note."""

    KEY = "the key"
    POINTS = "the points"
    MAXIMA = "the maxima"
    SUMMARY = "a summary"
    SUMS = "the columns' sums or means"
    FOOTNOTE = "a footnote"
    NAMED = "a row that was named"


def people_only(table: Table, not_people: Sequence[str], *, all_listed: bool) -> Table:
    """Drop the rows that are no people. The items' key, points, maxima and wording in them go into `known`.

    The user has named the rows `not_people` by their labels, and has perhaps said that these are `all_listed`.
    """
    table = _without_wordings(_without_repeated_headers(table))
    labelling = [*table.columns[:3], *(col for col in table.columns[3:60] if vocabulary.is_id(col.name))]
    kinds = {
        row: (_Kind.MAXIMA if _has_full_marks(table, row) else _Kind.NAMED, label)
        for label in not_people
        for row in _rows_labelled(labelling, label)
    }
    labelling = [col for col in labelling if not _holds_worded_answers(table, col)]
    ids = [col for col in labelling if vocabulary.is_id(col.name)]
    for row in (row for row in _rows_to_look_at(table, labelling) if row not in kinds):
        if kind := _kind(table, row, ids if has_a_name(table, row) else labelling, ask=not all_listed):
            kinds[row] = kind
    kinds = dict(sorted(kinds.items()))
    table = _with_blocks_as_versions(table, {row: label for row, (kind, label) in kinds.items() if kind == _Kind.KEY})
    kinds_found = [(kind, label, table.row(row)) for row, (kind, label) in kinds.items()]
    kinds_found += [(*kind, list(cells)) for cells in table.above[-6:] if (kind := _kind_above(table, cells))]
    rows = (Message("{} ({})", kind, listing([Typed(label)])) if label else kind for kind, label, _ in kinds_found)
    note = Message("Rows that are not people: {}.", listing(rows))
    table = table.without_rows(list(kinds)).noting(note if kinds_found else None)

    numbers = {
        kind: _numbers_in(table, cells) for kind, _, cells in kinds_found if kind in (_Kind.POINTS, _Kind.MAXIMA)
    }
    worth = numbers.get(_Kind.POINTS) or numbers.get(_Kind.MAXIMA) or {}
    keys = [(label, cells) for kind, label, cells in kinds_found if kind == _Kind.KEY]
    if keys:
        table = _with_keys(table, keys, worth)
    return table.with_known(maxima={**table.known.maxima, **worth})


def _rows_labelled(labelling: list[Column], label: str) -> list[int]:
    """The rows with this label, in the first of the columns in which only a few have it."""
    for column in labelling:
        rows = np.flatnonzero((column.text() == ("" if label == NO_LABEL else label)).to_numpy())
        if 0 < len(rows) <= _NEAR_AN_END and 2 * column.variety >= len(column.codes) - len(rows):
            return list(map(int, rows))
    return []


def _rows_to_look_at(table: Table, labelling: list[Column]) -> list[int]:
    """The rows near either end, and any in between whose label speaks of a key or an average."""
    rows = {*range(min(_NEAR_AN_END, table.height)), *range(max(0, table.height - 2 * _NEAR_AN_END), table.height)}
    for column in (col for col in labelling if isinstance(col.values, pl.Series) and 2 * col.variety > table.height):
        telling = pl.Series(column.values).str.contains(r"(?i)^(\w+ )?(key|average|mean|total)\b").to_numpy()
        rows.update(np.flatnonzero(telling[column.codes])[:100].tolist())
    return sorted(rows)


def _with_blocks_as_versions(table: Table, keys: dict[int, str]) -> Table:
    """Add a column of versions, where there is none and each row of keys stands over a block of people."""
    rows = list(keys)
    if len(rows) < 2 or rows[0] > 1 or min(np.diff(rows)) < 2 or version_column(table):
        return table
    names = pl.Series([_version_keyed(label) or str(number) for number, label in enumerate(keys.values(), 1)])
    blocks = names.gather(np.searchsorted(rows[1:], np.arange(table.height), "right"))
    return table.with_column(Column.of_text("version", blocks))


def _without_repeated_headers(table: Table) -> Table:
    if not table.named or len(table.columns) < 2:
        return table
    last = table.columns[-1]
    same = np.flatnonzero((last.text() == last.name).to_numpy()).tolist() if last.words.any() else []
    repeats = [row for row in same if distinct_names(table.row(row)) == table.names]
    return table.without_rows(repeats, f"Skipped {counted(len(repeats), 'repeat')} of the header.")


def _without_wordings(table: Table) -> Table:
    """Drop a second header of question texts: a first row with words where the others have numbers or few answers."""
    few = [col for col in table.columns[:200] if col.variety and (col.numeric or 1 < col.variety <= table.height / 2)]
    cells = [col.label_at(0) for col in few if col.words[col.codes[0]] and col.counts[col.codes[0]] == 1]
    worded = len(set(cells)) >= max(2, 0.7 * len(few)) and np.median(list(map(len, cells))) > 3
    if not (worded and table.named and table.height > 3) or any(map(vocabulary.is_key, table.row(0)[:3])):
        return table
    texts = dict(zip(table.names, table.row(0), strict=True))
    table = table.without_rows([0], "The row under the header holds the questions' wording.")
    return table.with_known(texts={**table.known.texts, **texts})


def _kind(table: Table, row: int, labelling: list[Column], *, ask: bool) -> tuple[_Kind, str] | None:
    """What a row holds if it is no person, and its label."""
    for column in (col for col in labelling if not col.label_at(row).startswith("#")):  # #VALUE! is no label
        label, times = column.label_at(row), column.counts[column.codes[row]]
        if _version_keyed(label) is not None and times <= _NEAR_AN_END and not _is_summary(table, row, label):
            if times == 1 or column.variety > table.height / 2:
                return _Kind.KEY, label
        elif times > (_NEAR_AN_END if 2 * column.variety > table.height > 10 else 1):
            continue
        elif vocabulary.is_points(label):
            return _Kind.POINTS, label
        elif vocabulary.is_maxima(label) or (vocabulary.words(label) == "max" and _is_maxima(table, row, ask=ask)):
            return _Kind.MAXIMA, label
        elif vocabulary.is_summary_row(label):
            return _Kind.SUMMARY, label
    if row < 2 and not any(col.label_at(row) for col in labelling[:1]) and _has_full_marks(table, row, beyond=True):
        return _Kind.MAXIMA, ""
    if row >= max(3, table.height - 2) and is_unlabelled_summary(table, row):
        return _Kind.SUMS, ""
    if row >= 2 and is_footnote(table, row):
        return _Kind.FOOTNOTE, ""
    first = table.columns[0]
    nameless = not first.label_at(row) and first.counts[first.codes[row]] == 1 and first.variety == table.height - 1 > 3
    if (
        row == 0
        and nameless
        and not any(col.label_at(0) for col in table.columns[:4] if vocabulary.is_identifying(col.name))
    ):
        answers = [col for col in table.columns[1:] if col.words[col.codes[0]]]
        return (_Kind.KEY, "") if _is_commonest(answers, [col.label_at(0) for col in answers]) else None
    return None


def _kind_above(table: Table, cells: Sequence[str]) -> tuple[_Kind, str] | None:
    """As `_kind`, for a row over the header. With no label, it is the key if it has the commonest answers."""
    pairs = [(col, cell) for col, cell in zip(table.columns, cells, strict=False) if cell]
    if len(pairs) < 3:
        return None
    if (label := pairs[0][1]) and _version_keyed(label) is not None:
        return _Kind.KEY, label
    if vocabulary.is_points(label) or vocabulary.is_maxima(label) or vocabulary.words(label) == "max":
        return (_Kind.POINTS if vocabulary.is_points(label) else _Kind.MAXIMA), label
    numbers = parse_numbers(pl.Series([cell for _, cell in pairs]))
    full_marks = all(col.ends[1] <= number for (col, _), number in zip(pairs, numbers.tolist(), strict=True))
    if full_marks and any(col.ends[0] == 0 for col, _ in pairs):
        return (_Kind.MAXIMA, "") if len(set(numbers.tolist())) < len(numbers) else None
    return (
        (_Kind.KEY, "") if not vocabulary.is_summary_row(label) and _is_commonest(*zip(*pairs, strict=True)) else None
    )


def _is_commonest(columns: Sequence[Column], cells: Sequence[str]) -> bool:
    commonest = (col.labels[int((col.counts * ~col.empty).argmax())] for col in columns)
    same = sum(one.casefold() == other.casefold() for one, other in zip(commonest, cells, strict=True))
    shares = [
        col.counts[np.array(col.labels) == cell].sum() / len(col.codes)
        for col, cell in zip(columns, cells, strict=True)
    ]
    return len(cells) > 2 and (
        same >= max(3, len(cells) / 2) or (not columns[0].numeric and sum(shares) >= 0.38 * len(cells))
    )


def _version_keyed(label: str) -> str | None:
    """'' for a row headed Key, and 'B' for one headed 'Key B'. None for any other."""
    if vocabulary.is_key(label) or vocabulary.words(label) in ("answer", "answers", "ans"):
        return ""
    match = re.fullmatch(r"(.+?) (?:(?:version|form) )?(\w)", vocabulary.words(label))
    return match[2].upper() if match and vocabulary.is_key(match[1]) else None


def _numbers_in(table: Table, cells: Sequence[str]) -> dict[str, float]:
    numbers = parse_numbers(cells).tolist()
    return {col.name: number for col, number in zip(table.columns, numbers, strict=False) if number == number}


def _with_keys(table: Table, rows: list[tuple[str, list[str]]], worth: dict[str, float]) -> Table:
    """Several rows of keys that differ are those of the exam's versions."""
    column = version_column(table)
    keys = [_key_in(table, cells, label, column) for label, cells in rows]
    if len({key.entries for key in keys}) == 1:
        key = keys[0]
        points = tuple(worth.get(name, np.nan) for name in key.names or ())
        return table.with_known(key=replace(key, points=points if worth else None))
    place = None if column is None else table.columns.index(column)
    names = [(place is not None and cells[place].upper()) or _version_keyed(label) or "" for label, cells in rows]
    if column is None or "" in names or len(set(names)) < len(names) or len({key.names for key in keys}) > 1:
        raise InputError(
            f"{table.source} has {len(keys)} rows of keys, which differ by position. Keep one; or, for versions of an "
            "exam, say in a column headed version which each key and each person has."
        )
    return table.with_known(version_keys=dict(zip(names, keys, strict=True)))


def _numbers_beside_the_rest(table: Table, row: int) -> list[tuple[float, Floats]]:
    columns = (col.cells for col in table.columns[1:200] if col.numeric and col.variety)
    return [(float(cells[row]), np.nan_to_num(np.delete(cells, row))) for cells in columns if not np.isnan(cells[row])]


def _has_full_marks(table: Table, row: int, *, beyond: bool = False) -> bool:
    """Whether nobody has more in any column, and it is no row of sums. With `beyond`, somewhere nobody has as much."""
    pairs = [(cell, others.max(initial=0)) for cell, others in _numbers_beside_the_rest(table, row)]
    full = len(pairs) > 1 and all(most <= cell for cell, most in pairs)
    sums = 2 * sum(cell > 2 * most for cell, most in pairs) > len(pairs)
    return full and not sums and (not beyond or any(cell > most for cell, most in pairs))


def _is_maxima(table: Table, row: int, *, ask: bool) -> bool:
    """Max is a name too, but a row of maxima stands first or last, and nobody has more."""
    if row not in (0, table.height - 1) or not _has_full_marks(table, row):
        return False
    if (beyond := _has_full_marks(table, row, beyond=True)) or not ask:
        return beyond
    raise InputError(
        f"{table.place(row, table.columns[0])} starts a row 'Max' with full marks. If it gives the maxima, head it "
        "'Maximum', or choose below.",
        {"It gives the maxima": {"not_people": [table.columns[0].label_at(row)]}, "It is a person": {"not_people": []}},
    )


def _holds_worded_answers(table: Table, column: Column) -> bool:
    """Whether a column holds answers in words, so that 'mean' or 'key' in it could be somebody's answer."""
    numbered = table.named and vocabulary.stem(column.name) is not None
    return numbered and sum(len(label) > 3 for label in column.labels) > 2


def _is_summary(table: Table, row: int, label: str) -> bool:
    """'Correct' at the foot of a table counts right answers, unless it holds letters."""
    numeric = sum(not col.words[col.codes[row]] for col in table.columns)
    return vocabulary.is_summary_row(label) and 2 * numeric > len(table.columns)


def _key_in(table: Table, cells: Sequence[str], label: str, version: Column | None) -> Key:
    pairs = [
        (col.name, cell)
        for col, cell in zip(table.columns, cells, strict=False)
        if cell
        and _version_keyed(cell) is None
        and cell != label
        and col is not version
        and not _is_about_people(col, cell)
    ]
    return Key(tuple(cell for _, cell in pairs), tuple(name for name, _ in pairs))


def _is_about_people(column: Column, cell: str) -> bool:
    """Whether a column is no item: by its name, by having a value for each person, or by one word filled down."""
    if column.variety > max(30, 0.7 * len(column.codes)):
        return True
    numbered = vocabulary.stem(column.name) is not None
    return not numbered and (vocabulary.is_no_item(column.name) or (column.labels == [cell] and len(cell) > 1))
