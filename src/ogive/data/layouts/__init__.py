"""From a table as some program lays it out, to one with a row for each person and a column for each item.

A reader takes a table and returns None unless it knows the shape. To add one, write its module and list it here.
"""

from ogive.data.layouts import canvas, google_forms, gradescope, moodle, qualtrics, zipgrade
from ogive.data.table import Table

_READERS = (
    moodle.grades,
    moodle.responses,
    canvas.read,
    zipgrade.read,
    gradescope.read,
    google_forms.read,
    qualtrics.read,
)


def recognised(table: Table) -> Table:
    if not table.named or table.known.items is not None:
        return table
    return next(filter(None, (reader(table) for reader in _READERS)), table)
