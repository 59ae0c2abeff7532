"""Qualtrics, whose header is followed by the questions' text and, except in the legacy export, their import ids."""

import re

from ogive.data.table import Table, distinct_names, plain_name
from ogive.wording import counted

_LEGACY_METADATA = re.compile(r"V\d+|Location.*|.*_TEXT", re.IGNORECASE)
_NOT_REAL = r"preview|test|spam|^(1|2|8|9|12|17)$"


def read(table: Table) -> Table | None:
    if table.height < 2:
        return None
    texts, ids = table.row(0), table.row(1)
    names, plain = distinct_names(table.names), list(map(plain_name, texts))
    if any("importid" in cell.lower() for cell in ids):
        headers = [0, 1]
        questions = [bool(re.search(r"QID\d+(?!.*(_TEXT|_DO|_CLICK|_SUBMIT))", cell, re.IGNORECASE)) for cell in ids]
    elif "responseid" in plain and (names[0].upper() == "V1" or names[0] == texts[0].replace(" ", "")):
        headers = [0]
        last = max(index for index, text in enumerate(plain) if text in ("responseid", "finished", "userlanguage"))
        questions = [index > last and not _LEGACY_METADATA.fullmatch(name) for index, name in enumerate(names)]
    else:
        return None
    table = table.renamed(names).without_rows(headers).read_as("a Qualtrics export")
    meanings = {text: index for index, text in enumerate(plain) if not questions[index]}
    if (status := meanings.get("status", meanings.get("responsetype"))) is not None:
        trials = table.columns[status].text().str.to_lowercase().str.contains(_NOT_REAL).to_numpy()
        table = table.without_rows(
            trials & ~trials.all(), f"Left out as previews, tests or spam: {counted(trials.sum(), 'row')}."
        )
    wordings = {name: text for name, text, asked in zip(names, texts, questions, strict=True) if asked}
    no_items = tuple(name for name, asked in zip(names, questions, strict=True) if wordings and not asked)
    ids = [names[meanings["responseid"]]] if "responseid" in meanings else []
    return table.with_known(no_items=no_items, survey=True, texts=wordings).identified_by("ResponseId", *ids)
