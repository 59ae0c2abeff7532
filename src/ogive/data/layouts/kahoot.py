"""Kahoot's report. Its points depend on speed, so only right and wrong are kept."""

import re

import numpy as np

from ogive.data.column import Column
from ogive.data.layouts import questions
from ogive.data.table import Table, plain_name

_REMARK = "A right answer scores 1, however quick it was."


def summary(table: Table) -> Table | None:
    """Each question's points, under Q1, Q2 and so on, and then the answers, under its wording."""
    columns = table.columns
    if not (table.column("Rank") and table.column("Player", "Players")):
        return None
    starts = [index for index, col in enumerate(columns[:-1]) if re.fullmatch(r"[Qq]\d+", col.name) and col.numeric]
    scored = [index for index in starts if columns[index].variety]
    if not scored or min(np.diff(starts), default=2) < 2:
        return None
    table = table.read_as("a Kahoot summary", f"{_REMARK} A poll looks like a question that nobody got right.")
    answers = [columns[index + 1] for index in scored]
    used = [index + step for index in starts for step in range(index not in scored, 2)]
    return table.with_items(
        [_right_or_wrong(columns[index]) for index in scored], used, answers, texts=[col.name for col in answers]
    ).identified_by("Player", "Players")


def raw(table: Table) -> Table | None:
    """A row for each player and question."""
    number, player, right = (
        table.column(*names) for names in (["Question Number"], ["Player", "Players"], ["Correct"])
    )
    key = table.column("Correct Answers")
    if number is None or player is None or right is None or key is None:
        return None
    answers = questions.cells(
        table.height,
        slot=number.text().str.replace(r"^(\d+).*", "Q${1}"),
        text=table.column("Question"),
        answer=table.column("Answer"),
        score=right,
    ).filter(key.text() != "")  # a poll or a slide has no right answer
    used = [index for index, col in enumerate(table.columns) if "player" not in plain_name(col.name)]
    table = questions.by_person(table.read_as("Kahoot's raw data", _REMARK), answers, used)
    return table.with_known(id=player.name)


def _right_or_wrong(points: Column) -> Column:
    labels = [
        str(int(value > 0)) if value == value else label
        for value, label in zip(points.numbers, points.labels, strict=True)
    ]
    return points.relabelled(labels).renamed(points.name.upper())
