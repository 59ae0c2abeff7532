"""Blackboard's results: six columns for each question, numbered; or the same six once, with a row for each answer."""

import re

import polars as pl

from ogive.data.column import Column
from ogive.data.layouts import questions
from ogive.data.layouts.attempts import with_person
from ogive.data.table import Table

_COLUMN = re.compile(r"(question id|question|answer|possible points|auto score|manual score) ?(\d*)", re.IGNORECASE)


def read(table: Table) -> Table | None:
    slots: dict[str, dict[str, Column]] = {}
    used = []
    for index, column in enumerate(table.columns):
        if match := _COLUMN.fullmatch(column.name):
            slots.setdefault(match[2], {})[match[1].lower()] = column
            used.append(index)
    all_scored = all({"auto score", "possible points"} <= fields.keys() for fields in slots.values())
    if not (all_scored and 0 < len(used) < len(table.columns)):
        return None
    table = table.read_as("Blackboard results", "A manual score comes before the automatic one.")
    answers = pl.concat(_cells(table, number, fields) for number, fields in slots.items())
    table = questions.by_person(table, answers, used) if "" in slots else questions.by_question(table, answers, used)
    return with_person(table, "Username", "Student ID")


def _cells(table: Table, number: str, columns: dict[str, Column]) -> pl.DataFrame:
    """A question that was left unanswered scores 0, and one that still needs grading has no score."""
    automatic = columns["auto score"].text()
    manual, answer = (columns[name].text() if name in columns else automatic for name in ("manual score", "answer"))
    skipped = answer.str.to_lowercase() == "<unanswered>"
    score = pl.when(manual != "").then(manual).when(skipped & (automatic == "")).then(pl.lit("0")).otherwise(automatic)
    place = columns.get("question id") or columns.get("question")
    return questions.cells(
        table.height,
        slot=f"Q{number}" if number or not place else place.text().str.replace(r"(?i)^question id ?", "Q"),
        text=columns.get("question"),
        answer=pl.select(pl.when(skipped).then(pl.lit("")).otherwise(answer)).to_series(),
        score=pl.select(score).to_series().str.replace(r"(?i)^needs grading$", ""),
        maximum=columns["possible points"],
    )
