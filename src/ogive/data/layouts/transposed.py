"""A row for each item, and a column for each person. Other columns may describe the items: a key, points, a topic."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.limits import within_limit
from ogive.data.table import Key, Table
from ogive.errors import InputError
from ogive.messages import Message
from ogive.wording import listing

_DESCRIBING = re.compile(
    r"((question|item) )?(type|category|topic|chapter|subject|section|domain|skill|objective|level|task|text|title"
    r"|wording|stem|options|source|discrimination|max|id|no|nr|number|#|index|name)"
)
_MOST_DESCRIBING = 12


def with_key(table: Table) -> Table | None:
    """Recognise a transposed table by a column of questions beside one that is headed as their key."""
    for row in table.top_rows(0 if table.named else 2):
        heads = row[:_MOST_DESCRIBING]
        labels = next((at for at, cell in enumerate(heads) if vocabulary.names_questions(cell)), None)
        keys = [cell for cell in (*heads, *row[-3:]) if vocabulary.is_key(cell) and cell.lower() != "correct"]
        if keys and labels is not None and table.columns[labels].variety >= max(2, 0.9 * table.height):
            return transposed(table).read_as("questions in rows, with a column for their key")
    return None


def transposed(table: Table) -> Table:
    table, headings, ids = _under_its_headers(table)
    within_limit(table.source, table.height, "columns")
    about = _item_description_columns(table, headings, ids)
    people = [index for index in range(len(ids)) if index not in about]
    if not people:
        raise InputError(Message("{} has no columns of people's answers. Leave out {layout}.", table.source))
    described = {headings[index]: table.columns[index] for index in about}
    labels = next((col for col in described.values() if col.variety >= 0.9 * table.height), None)
    names = labels.text().to_list() if labels else [str(number + 1) for number in range(table.height)]
    cells = pl.DataFrame([table.columns[index].text().alias(str(index)) for index in people]).transpose()
    columns = [Column.of_text(name, answers) for name, answers in zip(names, cells, strict=True)]
    if table.named:
        columns.insert(0, Column.of_text("id", [ids[index] for index in people]))
    result = Table(tuple(columns), True, table.path, table.encoding, notes=table.notes, decisions=table.decisions)
    result = result.noting("Rows were read as items, and columns as people.")
    if others := {name: col for name, col in described.items() if col is not labels}:
        result = result.noting(f"Columns that describe the items, and are no people: {listing(others, 12)}.")
    result = result.with_known(sheets=table.known.sheets, key_sheet=table.known.key_sheet)
    return _with_descriptions(result, names, others)


def _under_its_headers(table: Table) -> tuple[Table, list[str], list[str]]:
    """The rows of items, each column's heading, and its person's id. The ids may be on a second header row."""
    rows = [(index, row) for index, row in enumerate(table.top_rows(5)) if sum(map(bool, row)) > 2]  # not titles
    for (_, first), (index, second) in pairwise(rows):
        headed = sum(map(bool, first))
        ids = second[headed:]
        if 1 < headed < len(first) - 1 and all(first[:headed]) and len(set(ids)) >= 0.9 * len(ids):
            # The last heading stands over all of the people, as 'Response Data' does.
            headings = [*first[: headed - 1], *second[headed - 1 :]] if second[headed - 1] else [*first[:headed], *ids]
            if any(map(_describes, first)) and index >= len(table.above):
                return replace(table.below(index), named=True), headings, second
    return table, table.names, table.names


def _describes(heading: str) -> bool:
    known = (vocabulary.is_key, vocabulary.is_points, vocabulary.is_summary_row, vocabulary.names_questions)
    return bool(_DESCRIBING.fullmatch(vocabulary.words(heading))) or any(test(heading) for test in known)


def _item_description_columns(table: Table, headings: list[str], ids: list[str]) -> list[int]:
    """Columns at either end that are headed so, or unlike all the people; or that hold what no person answered."""
    columns = table.columns
    forms = [re.sub(r"\d+", "#", name) for name in ids]
    usual, times = Counter(forms).most_common(1)[0]
    answers = Counter(label for col in columns[:500] for label in col.labels[:100])
    variety = np.median([col.variety for col in columns])
    numeric = 2 * sum(col.numeric for col in columns) > len(columns)

    def describes(index: int) -> bool:
        column = columns[index]
        headed_so = _describes(headings[index]) or vocabulary.is_total(headings[index]) or not (index or ids[0])
        unlike_the_ids = forms[index] not in (usual, "") and times >= max(5, 0.7 * len(ids)) and "#" not in forms[index]
        if table.named and (headed_so or unlike_the_ids):
            return True
        strange = 2 * sum(answers[label] <= 1 for label in column.labels) > column.variety
        if numeric and column.numeric:
            return index == 0 and column.variety == table.height > max(col.variety for col in columns[1:] or [column])
        return strange and (numeric or column.variety > variety or index == 0)

    start = next((index for index in range(len(columns)) if not describes(index)), len(columns))
    stop = next((index for index in range(len(columns), start, -1) if not describes(index - 1)), start)
    return [*range(start), *range(stop, len(columns))]


def _with_descriptions(table: Table, names: list[str], described: dict[str, Column]) -> Table:
    """The key, the points and the wording of the items, where a column gives them."""
    key = next((col for name, col in described.items() if vocabulary.is_key(name) and not _counts(name, col)), None)
    worth = next(
        (col for name, col in described.items() if vocabulary.is_points(name) or vocabulary.is_maxima(name)), None
    )
    wording = next((col for col in described.values() if 2 * col.variety > len(names) and " " in col.labels[0]), None)
    table = table.with_known(texts=dict(zip(names, wording.text(), strict=True)) if wording else {})
    points = worth.cells.tolist() if worth else [np.nan] * len(names)
    if key is None:
        return table.with_known(maxima=dict(zip(names, points, strict=True)))
    rows = [row for row in zip(key.text(), names, points, strict=True) if row[0] or row[2] > 0]
    rows = [row for row in rows if not vocabulary.is_total(row[1])]
    entries, named, worths = zip(*rows, strict=True)
    return table.with_known(key=Key(entries, named, points=worths if worth else None))


def _counts(heading: str, column: Column) -> bool:
    """Whether a column headed like a key is none: 'Correct' counts right answers, unless it holds letters."""
    return not column.variety or (vocabulary.is_summary_row(heading) and column.numeric)
