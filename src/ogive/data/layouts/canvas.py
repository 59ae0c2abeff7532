"""Canvas's student analysis: each question's answers, and then a column that is headed by its points."""

import re
from dataclasses import replace
from itertools import pairwise

from ogive.data.table import Table
from ogive.wording import shortened


def read(table: Table) -> Table | None:
    pairs = [
        (index, answers, scores)
        for index, (answers, scores) in enumerate(pairwise(table.columns))
        if re.match(r"\d+: ", answers.name) and re.match(r"\d(?!\d*: )", scores.name)
    ]
    if len(pairs) < 2:
        return None
    # A text block or a survey question is worth nothing, and is no item.
    worth = [pair for pair in pairs if not re.fullmatch(r"0([.,]0+)?([._].*)?", pair[2].name)]
    items = [replace(scores, name=shortened(answers.name, 80)) for _, answers, scores in worth]
    table = table.noting("Read as a Canvas student analysis. A question that was not drawn for someone has no score.")
    used = [place for index, _, _ in pairs for place in (index, index + 1)]
    return table.with_items(
        items, used, answers=[answers for _, answers, _ in worth], maxima=[scores.name for _, _, scores in worth]
    ).identified_by("id", "sis_id", "name")
