"""Moodle's grades and responses reports. Their words are translated, so only their shapes are relied on."""

import re

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.footers import without_unlabelled_summary
from ogive.data.layouts import questions
from ogive.data.layouts.attempts import joined
from ogive.data.table import Table
from ogive.wording import counted

_OUT_OF = re.compile(r"(.*\S) ?/ ?(\d+(?:[.,]\d+)?)")
_MONTHS = (
    *("jan|ene|gen|янв", "fe[bv]|fév|фев", "m[aä]r|maa|мар", "a[pbv]r|апр", "ma[iyg]|mei|ма[йя]", "jun|juin|giu|июн"),
    *("jul|juil|lug|июл", "aug|ago|aoû|авг", "se[pt]|сен", "o[ck]t|ott|out|окт", "nov|ноя", "d[eé][cz]|dic|дек"),
)
_SLOTS = "If the quiz drew random questions, a column is a slot and not one question; the file cannot show that."
_DASHES = ("-", "'-")
_MOST_CHOICES = 12


def grades(table: Table) -> Table | None:
    """The grade, any further grade items, and then the questions, whose headings all start with one word."""
    marked = {index: match for index, col in enumerate(table.columns) if (match := _OUT_OF.fullmatch(col.name))}
    if len(marked) < 3:
        return None
    starts = {index: re.split(r"[\s\d]", match[1].lower())[0] for index, match in marked.items()}
    asked, grade = [index for index, start in starts.items() if start == starts[max(starts)]], min(marked)
    exact = all(re.search(r"\. \S+ /\d+[.,]\d+$", marked[index][0]) for index in asked)
    if not (exact or (grade not in asked and _has_times(table, grade))):
        return None
    table = table.read_as("Moodle grades", f"A dash in a finished attempt scores 0. {_SLOTS}")
    table = without_unlabelled_summary(table) if grade in asked else _finished(table, grade).with_known(total="Total")
    worth = [index for index in asked if re.search("[1-9]", marked[index][2])]
    items, ungraded = [], 0
    for index in worth:
        column = table.columns[index].replacing(dict.fromkeys(_DASHES, "0"))
        waiting = column.words & ~column.errors
        ungraded += int(column.counts[waiting].sum())
        labels = ["" if waits else label for label, waits in zip(column.labels, waiting, strict=True)]
        items.append(column.relabelled(labels).renamed(marked[index][1]))
    table = table.noting(f"Not yet graded, so with no score: {counted(ungraded, 'answer')}.") if ungraded else table
    return table.with_items(items, used=asked, maxima=[marked[index][2] for index in worth])


def responses(table: Table) -> Table | None:
    """For each slot the question, the response and the right answer, of which the first and the last are optional."""
    grades = [index for index, col in enumerate(table.columns) if _OUT_OF.fullmatch(col.name)]
    if not grades or not _has_times(table, grades[0]):
        return None
    slots: dict[str, list[int]] = {}
    for index in range(grades[-1] + 1, len(table.columns)):
        if match := re.fullmatch(r"\D+ (\S+)|\D+(\d+)", table.columns[index].name):
            slots.setdefault(match[1] or match[2], []).append(index)
    if len(slots) < 2 or {len(slot) for slot in slots.values()} not in ({1}, {2}, {3}):
        return None
    used = [index for slot in slots.values() for index in slot]
    keyed = len(used) > len(slots) and any(
        (set(table.columns[slot[-1]].labels) & set(table.columns[slot[-2]].labels)) - {"", *_DASHES}
        for slot in slots.values()
    )
    worded = len(used) > (1 + keyed) * len(slots)
    table = _finished(table.read_as("Moodle responses", "" if worded else _SLOTS), grades[0])
    columns = [col.replacing(dict.fromkeys(_DASHES, "")) for col in table.columns]
    given = [columns[slot[-1 - keyed]] for slot in slots.values()]
    texts = [columns[slot[0]] if worded else None for slot in slots.values()]
    table = table.renamed(["Grade" if index == grades[0] else col.name for index, col in enumerate(table.columns)])
    if not keyed and not worded:
        return table.with_items(given, used)
    rights = [columns[slot[-1]] if keyed else None for slot in slots.values()]
    answers = pl.concat(
        questions.cells(
            table.height,
            slot=answer.name,
            text=text,
            identity=_comparable(right) if right and worded else None,
            answer=answer,
            score=_marked(answer, right) if right else answer,
        )
        for answer, text, right in zip(given, texts, rights, strict=True)
    )
    table = questions.by_question(table, answers, used)
    if not keyed:
        return table.with_known(answers={})
    if not worded:
        keys = {one.name: Column.of_text("", _comparable(col)) for one, col in zip(given, rights, strict=True) if col}
        table = table.with_known(keys_by_row={name: col for name, col in keys.items() if name in table.known.answers})
    return _checked_against_grades(table, columns[grades[0]].cells)


def _comparable(column: Column) -> pl.Series:
    """One form for equal answers: choices are listed in the order shown, and a number has many spellings."""
    forms = [
        f"{number:.10g}" if number == number else ";".join(sorted(map(str.strip, label.casefold().split(";"))))
        for label, number in zip(column.labels, column.numbers.tolist(), strict=True)
    ]
    return column.relabelled(forms).text()


def _marked(answer: Column, right: Column) -> pl.Series:
    """Score each answer by whether it is the right one. An essay has no right answer, and so no score here."""
    same = (_comparable(answer) == _comparable(right)).cast(pl.Int8).cast(pl.String)
    return pl.select(pl.when(right.text() == "").then(pl.lit("")).otherwise(same)).to_series()


def _checked_against_grades(table: Table, grades: Floats) -> Table:
    """If marking by equal text does not give Moodle's grades, say so, and doubt the items whose answers were typed."""
    items = [table.required(name, "").for_everyone(table.height) for name in table.known.items or ()]
    right = np.nan_to_num(np.column_stack([col.cells for col in items]))[graded := ~np.isnan(grades)]
    grades = grades[graded]
    counts = right.sum(axis=1)
    if (np.abs(grades - counts * grades.sum() / max(counts.sum(), 1)) < 0.06).all():
        return table
    table = table.noting(
        "An answer scores 1 if its text is the right answer's. That does not give Moodle's grades here, so it has "
        "weights, partial credit or typed answers. The grades report has the true marks."
    )
    answers = {name: col.for_everyone(table.height) for name, col in table.known.answers.items()}
    left = _residual_ss(right, grades)
    typed = []
    for name, column in answers.items() if left > 0.004 * len(grades) or len(grades) <= len(items) + 2 else ():
        # Some of its other answers earned marks if knowing which was given explains far more of the grades.
        chosen = column.codes[graded, None] == np.arange(min(len(column.counts), _MOST_CHOICES))
        spare = len(grades) - len(items) - chosen.shape[1]
        after = _residual_ss(np.column_stack([right, chosen]), grades)
        if column.variety > _MOST_CHOICES or (spare > 2 and (left - after) / chosen.shape[1] > 5 * after / spare):
            typed.append(name)
    reason = "cannot be marked by equal text, as other answers earned marks too"
    return table.with_known(doubtful={**table.known.doubtful, **dict.fromkeys(typed, reason)})


def _residual_ss(design: Floats, grades: Floats) -> float:
    """The sum of squares that least squares leaves."""
    return float(((design @ np.linalg.lstsq(design, grades)[0] - grades) ** 2).sum())


def _has_times(table: Table, grade: int) -> bool:
    """Whether a start time stands before the grade. A teacher's sheet may head its marks alike, but has none."""
    return grade >= 3 and any(
        re.search(r"\d[:h.]\d\d", label) and len(label) > 8 for label in table.columns[grade - 3].labels[:5]
    )


def _finished(table: Table, grade: int) -> Table:
    """Keep the finished attempts, and find the ids. Before the grade come the state, start, end and time taken."""
    timed = _has_times(table, grade)
    lacking = table.columns[grade - 3 : grade] if timed else table.columns[1:grade]
    footer = np.all([np.full(table.height, bool(lacking)), *(col.is_blank for col in lacking)], axis=0)
    footer &= np.logical_and.accumulate(footer[::-1])[::-1] & (np.arange(table.height) >= table.height - 2)
    table = table.without_rows(footer & ~footer.all(), f"Skipped {counted(footer.sum(), 'row')} of averages.")
    unfinished: Flags = table.columns[grade].text().is_in(_DASHES).to_numpy()
    table = table.without_rows(unfinished, f"Left out: {counted(unfinished.sum(), 'unfinished attempt')}.")
    table = table.renamed([*table.names[:grade], "Total", *table.names[grade + 1 :]])
    columns = table.columns
    table = table.with_known(attempts=_start_times(columns[grade - 3]) if timed else None)
    if not timed or grade < 5:  # someone has taken columns out
        return table
    roster = columns[: grade - 4]
    names = joined(roster[:2])
    # Not an address that a class shares.
    about = [col for col in roster if not col.is_blank.any() and col.variety >= 0.9 * names.variety]
    emails = [col for col in about if all("@" in label for label in col.labels)]
    ids = [col for col in about if vocabulary.is_id(col.name) or vocabulary.words(col.name) == "username"]
    if (person := [*emails, *ids, names][0]) is names:
        table = table.with_column(names)
    kept = (col for col in roster if col in roster[:2] or vocabulary.is_identifying(col.name) or col in about)
    return table.with_known(id=person.name, roster=tuple(col.name for col in kept))


def _start_times(column: Column) -> Floats | None:
    """Numbers that rise with the dates. None if one is in a form that is not known, so that the user is asked."""
    times = list(map(_minutes, column.labels))
    return None if None in times else np.array(times)[column.codes]


def _minutes(date: str) -> float | None:
    """A number that rises with dates such as '4 March 2024 9:10 AM', '4. März 2024, 09:10' or '2024-03-04 09:10'."""
    if not (time := re.search(r"(\d?\d)[:h](\d\d)(?::\d\d)?\s*([ap]\.? ?m)?", date := date.lower())):
        return None
    hour = int(time[1]) % 12 + 12 * (time[3][0] == "p") if time[3] else int(time[1])
    numbers = list(map(int, re.findall(r"\d+", rest := date.replace(time[0], " "))))
    # The day of the week comes first, and in Spanish or French may start like a month.
    words = re.findall(r"[^\W\d]{3,}", rest)
    named = [month for word in words for month, start in enumerate(_MONTHS, 1) if re.match(start, word)]
    if named and len(numbers) == 2:
        (day, year), month = sorted(numbers), named[-1]
    elif len(numbers) == 3 and (numbers[0] > 31 or "/" not in rest):  # with slashes, the day may be first or second
        day, month, year = numbers[::-1] if numbers[0] > 31 else numbers
    else:
        return None
    return (((year * 12 + month) * 31 + day) * 24 + hour) * 60.0 + int(time[2])
