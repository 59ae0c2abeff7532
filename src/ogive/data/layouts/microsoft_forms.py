"""A Microsoft Forms quiz: each question's answers, 'Points - ' and its wording, and perhaps its feedback.

The words before the wording are translated.
"""

import re
from collections import Counter

from ogive.data.column import Column
from ogive.data.layouts.attempts import by_email
from ogive.data.table import Table
from ogive.wording import shortened

_ABOUT_A_QUESTION = re.compile(r"(\w+)(?: [-\u2013]| ?:) (.+)")


def read(table: Table) -> Table | None:
    columns = table.columns
    about = {
        index + step: (index, prefix)
        for step in (2, 1)
        for index, (question, other) in enumerate(zip(columns, columns[step:], strict=False))
        if (prefix := _prefix(question, other))
    }
    # Feedback is words, or nothing.
    common = Counter(prefix for at, (_, prefix) in about.items() if columns[at].numeric and columns[at].variety)
    word, times = next(iter(common.most_common(1)), ("", 0))
    if times < 2 and word != "points":
        return None
    points = {index: columns[at] for at, (index, prefix) in sorted(about.items()) if prefix == word}
    scored = [index for index, col in points.items() if _is_scored(columns[index], col)]
    used, answers = [*scored, *about], [columns[index] for index in scored]
    items = [points[index].renamed(shortened(columns[index].name, 80)) for index in scored]
    table = table.read_as("a Microsoft Forms quiz", "Questions that have no points are no items.")
    total = table.column("Total points")
    table = table.with_items(items, used, answers, texts=[col.name for col in answers])
    table = table.with_known(total=total and total.name)
    return by_email(table, columns[: min(points)]) or table.identified_by("Name", "Student ID", "ID")


def _prefix(question: Column, other: Column) -> str | None:
    """The word that the other column's name has before the question's. Long names are cut short."""
    match = _ABOUT_A_QUESTION.fullmatch(other.name)
    return match[1].lower() if match and match[2][:60].lower() == question.name[:60].lower() else None


def _is_scored(answers: Column, points: Column) -> bool:
    """A question that asks for a name may give everybody 0."""
    nearly_all_differ = answers.variety > max(5, 0.8 * len(answers.codes))
    return bool(points.variety) and not (points.ends == (0, 0) and nearly_all_differ)
