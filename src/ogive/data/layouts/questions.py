"""Exports that say which question each answer is to. Where questions are drawn at random, a slot is not an item."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.layouts.attempts import joined, numbered_attempts
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import InputError
from ogive.wording import shortened

FIELDS = ("slot", "text", "identity", "answer", "score", "maximum")
"""What is known of an answer: its place in the quiz; its question's wording; anything else that tells that question
from others; the answer itself; what it earned; and what it could have."""


def cells(height: int, **fields: Column | pl.Series | str | None) -> pl.DataFrame:
    """These `FIELDS` for each row of a table, with the row's number. Those that are not given are empty."""
    given = {name: fields.get(name) for name in FIELDS}
    return pl.DataFrame({"row": np.arange(height)}).with_columns(
        pl.lit(value.text() if isinstance(value, Column) else "" if value is None else value).alias(name)
        for name, value in given.items()
    )


def attempt_of(table: Table, used: Collection[int]) -> Column:
    """In a table with a row for each answer, whose attempt each row is part of. `used` columns are the question's."""
    about = [col for index, col in enumerate(table.columns) if index not in used]
    who = [col for col in about if vocabulary.is_identifying(col.name) or vocabulary.names_people(col.name)]
    return joined([*who, *(col for col in about if "attempt" in col.name.lower())] if who else about)


def by_person(table: Table, answers: pl.DataFrame, used: Collection[int]) -> Table:
    """As `by_question`, from a table with a row for each answer."""
    owner = attempt_of(table, used).text()
    if len(answers) == table.height:  # where attempts are not numbered, a slot that comes again starts the next
        owner += answers.select(pl.int_range(pl.len()).over(owner, "slot").cast(pl.String)).to_series().str.pad_start(9)
    person, firsts = Column.of_text("", owner).distinct()
    about = (col for index, col in enumerate(table.columns) if index not in used)
    columns = tuple(col.take(firsts) for col in about if col.is_constant_by(person, firsts))
    people = replace(table, columns=columns, lines=None if table.lines is None else table.lines[firsts], above=())
    people = people.with_known(attempts=numbered_attempts(people))
    return by_question(people, answers.with_columns(row=pl.Series(person).gather(answers["row"])), ())


def by_question(table: Table, answers: pl.DataFrame, used: Collection[int]) -> Table:
    """Make an item of each question in `answers`, which are `cells`. Those that are worth nothing are left out."""
    wordings = {text: _in_any_order(text) for text in answers["text"].unique()}
    answers = answers.with_columns(wording=pl.col("text").replace_strict(wordings, return_dtype=pl.String))
    answers = answers.filter(pl.any_horizontal(pl.col("text", "identity", "answer", "score") != ""))
    answers, drawn = _with_questions(answers)
    if (twice := answers.filter(pl.struct("row", "question").is_duplicated())).height:
        raise InputError(f"{table.source} has two answers by one person to {twice['slot'][0]}. Keep one.")
    questions = [rows.sort("row") for rows in answers.partition_by("question") if _is_scored(rows)]
    within_limit(table.source, len(questions), "columns")
    if not questions:
        raise InputError(f"{table.source} has no question with any scores.")
    texts = [plain_text(rows["text"][0]) for rows in questions]
    names = [(drawn and shortened(text, 80)) or rows["slot"][0] for rows, text in zip(questions, texts, strict=True)]

    def columns_of(field: str) -> list[Column]:
        return [
            replace(
                Column.of_text(name, rows[field]), rows=None if len(rows) == table.height else rows["row"].to_numpy()
            )
            for name, rows in zip(names, questions, strict=True)
        ]

    if drawn:
        table = table.noting("Questions were drawn or shuffled, so they are told apart by their wording, not by place.")
    maxima = [rows["maximum"].sort()[-1] for rows in questions]
    table = table.with_items(columns_of("score"), used, columns_of("answer"), maxima, texts)
    uncertain = [name for name, rows in zip(table.known.items or (), questions, strict=True) if rows["uncertain"].any()]
    doubt = "were shuffled and have one wording, so each may be a mix"
    return table.with_known(doubtful=dict.fromkeys(uncertain, doubt))


def plain_text(html: str) -> str:
    return " ".join(re.sub(r"</?(?:p|br|div|span|b|i|u|em|strong|img|font)\b[^<>]*>|&nbsp;", " ", html).split())


def _with_questions(answers: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """Add a column that tells the questions apart. Also gives whether any slot holds more than one.

    Questions that nothing tells apart go by their slots, and are `uncertain` if those differ between people.
    """
    # A calculated question has other numbers for each person, and is still one question: nobody has it twice.
    answers = answers.with_columns(form=pl.col("wording").str.replace_all(r"-?\d+([.,]\d+)?", "#"))
    calculated = ~pl.struct("row", "form").is_duplicated().any() & (pl.col("wording").n_unique() > 1)
    question = pl.when(calculated.over("form")).then("form").otherwise(pl.concat_str("wording", "identity"))
    answers = answers.with_columns(question=question)
    if answers.group_by("slot").agg(pl.col("question").n_unique())["question"].max() in (None, 1):
        return answers.with_columns(question="slot", uncertain=False), False
    alike = pl.struct("row", "question").is_duplicated().any().over("question")
    by_place = pl.when(alike).then(pl.concat_str("question", "slot")).otherwise("question")
    uncertain = alike & (pl.col("question").n_unique() > 1).over("slot")
    return answers.with_columns(question=by_place, uncertain=uncertain), True


def _in_any_order(text: str) -> str:
    """A wording with its options sorted. Moodle lists them after a colon, in the order that each person saw."""
    stem, colon, options = " ".join(text.casefold().split()).partition(": ")
    return stem + colon + " ".join(sorted(re.findall(r"[^\s;:]+", options)) if ";" in options else [options])


def _is_scored(question: pl.DataFrame) -> bool:
    nothing = pl.col("score", "maximum").str.contains(r"^(0([.,]0*)?)?$").all()
    score, maximum = question.select(nothing).row(0)
    return bool((question["score"] != "").any() and not (score and maximum and (question["maximum"] != "").any()))
