"""Canvas: the student analyses of Classic and New Quizzes, and the gradebook."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from ogive.data import vocabulary
from ogive.data.layouts import questions
from ogive.data.table import Table, plain_name
from ogive.wording import shortened

_QUESTION = re.compile(r"\d+:(?: (.*))?")
_POINTS = re.compile(r"\d+(?:[.,]\d+)?(?:e\d)?")  # a program that saved the file again may have numbered repeats
_NEW_QUIZ_FIELDS = ("itemid", "itemtype", "earnedpoints", "status")
_NOT_DRAWN = "A question that was not drawn for someone has no score."


def classic_quiz(table: Table) -> Table | None:
    """Each question's answers, under '101: its wording', and then a column that is headed by its points."""
    columns = table.columns
    asked = {
        index: (question[1] or "", points[0] if (points := _POINTS.match(scores.name)) else "")
        for index, (answers, scores) in enumerate(pairwise(columns))
        if (question := _QUESTION.fullmatch(answers.name)) and not _QUESTION.fullmatch(scores.name) and scores.numeric
    }
    if sum(bool(points) for _, points in asked.values()) < 2:
        return None
    # A text block or a survey question is worth nothing, and is no item.
    worth = [
        index for index, (_, maximum) in asked.items() if re.search("[1-9]", maximum) or columns[index + 1].ends[1] > 0
    ]
    # The fixed headings are translated: the name and ids come first, the attempt last, and the score ends the row.
    about, last = columns[: min(asked)], columns[-1]
    if len(about) > 3 and about[-1].ends[0] == 1 and about[-1].numeric and not about[-2].numeric:
        table = table.with_known(attempts=about[-1].cells)
    table = table.read_as("a Canvas student analysis", _NOT_DRAWN).with_items(
        [columns[index + 1].renamed(shortened(columns[index].name, 80)) for index in worth],
        used=[place for index in asked for place in (index, index + 1)],
        answers=[columns[index] for index in worth],
        maxima=[asked[index][1] for index in worth],
        texts=[asked[index][0] for index in worth],
    )
    table = table.with_known(total=last.name if len(columns) == max(asked) + 5 else None)
    roster = tuple(col.name for col in about[:3] if len(about) > 5)
    return table.with_known(roster=roster).identified_by("id", "sis_id", *roster[1:2], "name")


def new_quiz(table: Table) -> Table | None:
    """For each question, ItemID, ItemType, its wording, EarnedPoints and Status."""
    kinds = [re.sub(r"[\W_\d]", "", col.name.lower()) for col in table.columns]
    starts = [index for index, kind in enumerate(kinds) if kind == "itemid"]
    if not starts or kinds.count("earnedpoints") < 2 or kinds.index("earnedpoints") < starts[0]:
        return None
    slots, used = [], list[int]()
    for start, stop in pairwise([*starts, min(starts[-1] + 5, len(kinds))]):
        block = {kinds[index]: table.columns[index] for index in range(start, stop)}
        answers = next((col for kind, col in block.items() if kind not in _NEW_QUIZ_FIELDS), None)
        text, number = answers.name if answers else "", block["itemid"]
        name = shortened(f"{max(number.labels)}: {questions.plain_text(text)}".strip(), 80)
        slot = questions.cells(
            table.height, slot=name, text=text, identity=number, answer=answers, score=block.get("earnedpoints")
        )
        slots.append(slot.filter(pl.col("score") != ""))
        used += range(start, stop)
    table = questions.by_question(table.read_as("a Canvas New Quizzes analysis", _NOT_DRAWN), pl.concat(slots), used)
    total = table.column("OverallScore")
    return table.with_known(total=total and total.name).identified_by("ID", "SISID", "Name")


def gradebook(table: Table) -> Table | None:
    """A column such as 'Lab (4101)' for each assignment. Rows with no id, the last of them the maxima, come first."""
    graded = [index for index, col in enumerate(table.columns) if re.fullmatch(r".*\S \(\d+\)", col.name)]
    ids, students = table.column("ID"), table.column("Student") or table.columns[0]
    labelled = [row + 1 for row in range(min(3, table.height)) if vocabulary.is_maxima(students.label_at(row))]
    first = labelled[0] if labelled else ids.first_row(~ids.empty) if ids else 0  # the label is translated
    if not graded or not 0 < first <= 3:
        return None
    possible = {index: table.columns[index].cells[first - 1] for index in graded}
    if np.isnan(list(possible.values())).all():
        return None
    table = table.read_as("a Canvas gradebook", "An excused assignment has no score.")
    trial = students.text().str.to_lowercase().is_in(["student, test", "test student"]).to_numpy()
    note = "Left out: Canvas's test student." if trial.any() else None
    table = table.without_rows(trial | (np.arange(table.height) < first), note)
    scores = {index: table.columns[index].replacing({"ex": ""}) for index in graded}
    worth = [index for index, col in scores.items() if col.variety and (possible[index] > 0 or col.ends[1] > 0)]
    table = table.with_items([scores[index] for index in worth], worth, maxima=[str(possible[at]) for at in worth])
    names = [col.name for col in table.columns[: graded[0]] if plain_name(col.name) not in ("section", "")]
    return table.with_known(id=(ids or students).name, roster=tuple(names))
