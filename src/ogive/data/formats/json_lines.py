"""JSON Lines: a record for each person or for each answer. py-irt nests a person's answers in one field."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ogive.data.column import Column
from ogive.data.formats.records import TextFile
from ogive.data.frames import cell_text
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import InputError


def read(file: TextFile) -> Table | None:
    if not re.match(r'\s*(\[\s*)?\{\s*"', file.text):
        return None
    whole = file.text.lstrip().startswith("[")
    rows = [(number, row) for number, record in records(file) for row in _flat(record)]
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    if not names:
        raise InputError(f"{file.path} has no answers in its records.")
    within_limit(file.path, len(names), "columns")
    within_limit(file.path, len(names) * len(rows), "cells")
    columns = (Column.of_text(name, [cell_text(row.get(name)) for _, row in rows]) for name in names)
    return Table(tuple(columns), True, file.path, lines=None if whole else np.array([number for number, _ in rows]))


def records(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with the number of its line."""
    lines = [(1, file.text)] if file.text.lstrip().startswith("[") else enumerate(file.text.split("\n"), 1)
    return ((number, record) for number, line in lines if line.strip() for record in _records(file, number, line))


def _records(file: TextFile, number: int, line: str) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(line, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        raise InputError(f"{file.path}, line {number} is not valid JSON. It may have been cut short.") from None
    records = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'{file.path}, line {number} is not a record such as {{"id": "1", "Q1": 0}}.')
    return records


def _flat(record: dict[str, Any]) -> list[dict[str, Any]]:
    nested = [name for name, value in record.items() if isinstance(value, dict)]
    answers = next((name for name in nested if len(nested) == 1 or name == "responses"), None)
    if answers is None:
        return [record]
    person = {name: value for name, value in record.items() if name not in nested}
    return [person | {"item": item, "response": response} for item, response in record[answers].items()] or [person]
