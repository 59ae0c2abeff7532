"""SurveyMonkey, LimeSurvey and REDCap. Each says which columns are no items; the usual rules choose among the rest."""

import re
from collections import Counter
from dataclasses import replace

from ogive.data.table import Table, distinct_names, plain_name
from ogive.wording import shortened

_MONKEY_METADATA = re.compile(
    r"(respondent|collector)id|(start|end)date|(ip|email)address|(first|last)name|customdata\d*"
)
_MONKEY_PLAIN = ("", "response", "open-endedresponse")
_LIME_METADATA = re.compile(
    r"id|submitdate|datesubmitted|lastpage|startlanguage|seed|token|startdate|datestarted|datestamp|datelastaction"
    r"|ipaddr|ipaddress|refurl|referrerurl|interviewtime|responseid|totaltime|grouptime.*|questiontime.*"
    r"|.*\[(other|\w*comment)\]"
)
_LIME_CODE_AND_TEXT = re.compile(r"(\w+(?:\[\w+\])*)\. (.+)")
_REDCAP_METADATA = re.compile(
    r"redcap_\w+|\w+_(complete|timestamp)|\w+___\w+|complete\?|surveytimestamp|.*\(choice=.*\)"
)


def surveymonkey(table: Table) -> Table | None:
    """Two header rows: each question over the first of its columns, and then the choices or rows within it."""
    rows = table.top_rows(3)
    top = next((at for at, row in enumerate(rows[:-2]) if plain_name(row[0]).replace("_", "") == "respondentid"), None)
    if top is None or rows[top + 1][0]:
        return None
    question, questions = "", []
    for cell in rows[top]:
        questions.append(question := cell or question)
    parts = ["" if plain_name(part) in _MONKEY_PLAIN else part for part in rows[top + 1]]
    texts = [f"{question} - {part}" if part else question for question, part in zip(questions, parts, strict=True)]
    times = Counter(parts)
    labels = (
        question if not part else part if times[part] == 1 else f"{shortened(question, 35)} - {part}"
        for question, part in zip(questions, parts, strict=True)
    )
    names = distinct_names([shortened(label, 80) for label in labels])
    table = replace(table.below(top + 1).renamed(names), named=True, above=()).read_as("a SurveyMonkey export")
    no_items = [
        col.name
        for col, part in zip(table.columns, parts, strict=True)
        if _MONKEY_METADATA.fullmatch(plain_name(col.name)) or (col.variety == 1 and col.empty.any() and part)  # a box
    ]
    blocks = dict(zip(names, questions, strict=True))
    return table.with_known(
        id=names[0], no_items=tuple(no_items), texts=dict(zip(names, texts, strict=True)), blocks=blocks, survey=True
    )


def limesurvey(table: Table) -> Table | None:
    """Columns are headed Code[Sub], by their wording, or by both."""
    parts = [_LIME_CODE_AND_TEXT.fullmatch(col.name) for col in table.columns[:5]]
    first = {plain_name(match[1] if match else col.name) for match, col in zip(parts, table.columns, strict=False)}
    if not first & {"lastpage", "startlanguage"}:
        return None
    parts = [_LIME_CODE_AND_TEXT.fullmatch(col.name) if all(parts) else None for col in table.columns]
    names = distinct_names([match[1] if match else col.name for match, col in zip(parts, table.columns, strict=True)])
    codes = {plain_name(name).partition("[")[0] for name in names}
    no_items = [name for name in names if _LIME_METADATA.fullmatch(plain_name(name))]
    no_items += [name for name in names if name.lower().endswith("time") and plain_name(name)[:-4] in codes]
    table = table.renamed(names).read_as("a LimeSurvey export", "The answer 'other' has no score.")
    others = tuple(col.replacing({"-oth-": ""}) if col.words.any() else col for col in table.columns)
    table = replace(table, columns=others)
    texts = {name: match[2] for name, match in zip(names, parts, strict=True) if match}
    return table.with_known(no_items=tuple(no_items), texts=texts, survey=True).identified_by("id", "Response ID")


def redcap(table: Table) -> Table | None:
    """The record's id comes first, and each form ends with its status."""
    statuses = [col for col in table.columns if re.fullmatch(r"\w+_complete|complete\?", plain_name(col.name))]
    words = {"", "na", "incomplete", "unverified", "complete"}
    if not statuses or not all(col.ends[1] <= 2 or set(map(str.lower, col.labels)) <= words for col in statuses):
        return None
    table = table.renamed(names := distinct_names(table.names)).read_as("a REDCap export")
    no_items = [name for name in names if _REDCAP_METADATA.fullmatch(plain_name(name.partition(" #")[0]))]
    no_items += [col.name for col in table.columns if not col.variety]
    record = next(filter(None, names))
    return table.with_known(no_items=tuple(no_items), survey=True).identified_by("record_id", "participant_id", record)
