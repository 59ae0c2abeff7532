"""Brightspace's attempt details: a row for each person, question and option, with the question's score on each."""

import re

import polars as pl

from ogive.data.layouts import questions
from ogive.data.layouts.attempts import with_person
from ogive.data.table import Table, plain_name

_ABOUT_A_QUESTION = re.compile(r"section#|q(#|type|title|text)|bonus\??|difficulty|answer(match)?|score|outof")


def read(table: Table) -> Table | None:
    number, score, chosen = (table.column(name) for name in ("Q #", "Score", "Answer Match"))
    if number is None or score is None or chosen is None:
        return None
    used = [index for index, col in enumerate(table.columns) if _ABOUT_A_QUESTION.fullmatch(plain_name(col.name))]
    if len(used) == len(table.columns):
        return None
    state, option = chosen.text().str.to_lowercase(), (table.column("Answer") or chosen).text()
    # Beside a typed answer or a match, the column holds what was given.
    given = (
        pl.when(state.is_in(["checked", ""])).then(option).when(state != "unchecked").then(chosen.text()).fill_null("")
    )
    section = table.column("Section #")
    slot = "Q" + number.text()
    if section and slot.n_unique() < (section.text() + slot).n_unique():
        slot = section.text() + " " + slot
    rows = questions.cells(
        table.height,
        slot=slot.str.strip_chars(),
        text=table.column("Q Text"),
        identity=table.column("Q Title"),
        answer=pl.select(given).to_series(),
        score=score,
        maximum=table.column("Out Of"),
    )
    filled = pl.col("text", "identity", "score", "maximum")
    answers = (
        rows.with_columns(attempt=questions.attempt_of(table, used).text(), option=option)
        .filter(number.text() != "")
        .group_by("attempt", "slot", maintain_order=True)
        .agg(
            pl.col("row").first(),
            filled.filter(filled != "").first().fill_null(""),
            pl.col("answer").filter(pl.col("answer") != "").sort().str.join("; "),
            pl.when(pl.len() > 1).then(pl.col("option").sort().str.join("; ")).otherwise(pl.lit("")).alias("options"),
        )
    )
    # Questions with one wording, or with none, are told apart by their options.
    alike = pl.struct("attempt", "text", "identity").is_duplicated().any().over("text", "identity")
    answers = answers.with_columns(identity=pl.col("identity") + pl.when(alike).then("options").otherwise(pl.lit("")))
    table = table.read_as("Brightspace attempt details")
    table = questions.by_person(table, answers, used)
    return with_person(table, "Org Defined ID", "Username")
