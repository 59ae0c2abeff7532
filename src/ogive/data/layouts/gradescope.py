"""Gradescope's scores: a column such as '1.1: Title (2.0 pts)', or '1 (5.0 pts)', for each part."""

import re

from ogive.data.table import Table
from ogive.wording import counted

_PART = re.compile(r"(\d[\d.]*(?:: ?(.*?))?) ?\((-?[\d.,]+) pts?\)", re.IGNORECASE)


def read(table: Table) -> Table | None:
    parts = {index: match.groups() for index, col in enumerate(table.columns) if (match := _PART.fullmatch(col.name))}
    if len(parts) < 2:
        return None
    table = table.read_as("Gradescope scores")
    if (status := table.find("Status")) is not None:
        absent = (table.columns[status].text().str.to_lowercase() == "missing").to_numpy()
        table = table.without_rows(absent, f"Left out for handing in nothing: {counted(absent.sum(), 'student')}.")
    names, texts, maxima = zip(*parts.values(), strict=True)
    items = [table.columns[index].renamed(name) for index, name in zip(parts, names, strict=True)]
    table = table.with_items(items, list(parts), maxima=maxima, texts=texts)
    total = table.column("Total Score")
    return table.identified_by("SID", "Email").with_known(slots=True, total=total and total.name)
