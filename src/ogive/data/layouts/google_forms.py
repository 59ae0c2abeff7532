"""A Google Forms quiz: each question's answer, its [Score] and its [Feedback], with those two words translated."""

from dataclasses import replace

import numpy as np

from ogive.data.column import Column, parse_numbers
from ogive.data.layouts.attempts import by_email
from ogive.data.table import Table
from ogive.wording import shortened


def read(table: Table) -> Table | None:
    columns = table.columns
    starts = [index for index in range(len(columns) - 2) if _is_question(*columns[index : index + 3])]
    out_of = {index: columns[index + 1].text().str.extract(r"/\s*(\S+)$") for index in starts}
    worth = [index for index in starts if np.nanmax(parse_numbers(out_of[index]), initial=0) > 0]
    if not worth:
        return None
    names = [shortened(columns[index].name, 80) for index in worth]
    repeated = len(set(names)) < len(names)
    items = [
        _earned(columns[index + 1]).renamed(f"{number}. {name}" if repeated else name)
        for number, (index, name) in enumerate(zip(worth, names, strict=True), 1)
    ]
    used = [index + step for index in starts for step in range(index not in worth, 3)]
    # The total is written like the scores.
    cleaned = tuple(
        _earned(col) if index < starts[0] and all(" / " in label for label in col.labels) else col
        for index, col in enumerate(columns)
    )
    table = replace(table, columns=cleaned)
    table = table.read_as("a Google Forms quiz", "Questions that are worth nothing are no items.")
    answers = [columns[index] for index in worth]
    maxima = [out_of[index].drop_nulls()[0] for index in worth]
    table = table.with_items(items, used, answers, maxima, [col.name for col in answers])
    totals = [col.name for col, before in zip(cleaned, columns, strict=True) if col is not before]
    table = table.with_known(total=next(iter(totals), None))
    ids = "Your name", "Name", "Full name", "Student ID", "ID"
    return by_email(table, columns[: starts[0]]) or table.identified_by(*ids)


def _is_question(answers: Column, scores: Column, feedback: Column) -> bool:
    name, others = answers.name, (scores.name, feedback.name)
    headed = all(other.lower().startswith(name.lower()) and other.endswith("]") and other != name for other in others)
    return headed and any("/" in label for label in scores.labels)


def _earned(column: Column) -> Column:
    """'1.00 / 2' is 1, and '-- / 2' is not yet graded."""
    return column.relabelled([label.split("/")[0].strip().removeprefix("--") for label in column.labels])
