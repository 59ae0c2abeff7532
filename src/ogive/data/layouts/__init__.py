"""From a table as some program lays it out, to one with a row for each person and a column for each item.

A reader takes a table and returns None unless it knows the shape. To add one, write its module and list it here.
"""

from ogive.data.footers import without_totals
from ogive.data.layouts import (
    blackboard,
    brightspace,
    canvas,
    google_forms,
    gradescope,
    kahoot,
    microsoft_forms,
    moodle,
    qualtrics,
    surveys,
    transposed,
    zipgrade,
)
from ogive.data.table import Table

_READERS = (
    moodle.grades,
    moodle.responses,
    canvas.classic_quiz,
    canvas.new_quiz,
    canvas.gradebook,
    brightspace.read,
    blackboard.read,
    zipgrade.read,
    gradescope.read,
    google_forms.read,
    microsoft_forms.read,
    kahoot.summary,
    kahoot.raw,
    qualtrics.read,
    surveys.limesurvey,
    surveys.redcap,
)
_WITH_OR_WITHOUT_HEADER = (transposed.with_key, surveys.surveymonkey)  # their two header rows can look like none


def recognised(table: Table) -> Table:
    if table.known.metrics:
        return table
    trimmed = without_totals(table)
    if table.known.items is not None:
        return trimmed
    readers = (*(_READERS if table.named else ()), *_WITH_OR_WITHOUT_HEADER)
    return next(filter(None, (reader(trimmed) for reader in readers)), table)
