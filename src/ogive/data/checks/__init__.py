"""A reading is a hypothesis, and these checks test it against the data, whichever rule made it.

Each looks for one sign of a wrong reading. Where it finds its sign, and the decision in doubt is not the user's own, it
raises an `InputError` whose choices each settle that doubt. To add a check, write it and list it here.
"""

from ogive.data.checks import codes, derived, file_total, left_out, misfits, rows, strangers
from ogive.data.checks.reading import Reading
from ogive.data.options import Options
from ogive.data.roles import Roles
from ogive.data.table import Key, Table
from ogive.messages import Message

__all__ = ["Reading", "of_reading", "of_rows", "of_shape"]

# A doubt that would explain others comes before them: a column of ages, say, before the stray codes in it.
_CHECKS = (
    rows.header_is_a_person,
    rows.people_repeat,
    file_total.shows_a_key,
    misfits.keyed_marks,
    misfits.doubted_by_the_layout,
    misfits.unlike_the_rest,
    derived.made_from_others,
    left_out.like_the_items,
    codes.over_the_maximum,
    codes.far_from_the_scale,
    codes.next_to_the_scale,
    file_total.disagrees,
)


def of_shape(table: Table, options: Options, key: Key | None) -> None:
    """Whether a row is a person. This comes before marking, whose errors would give the wrong advice if it is not."""
    named = options.items is not None or (key and key.names and all(table.find(name) is not None for name in key.names))
    if not table.is_sure("layout"):
        rows.are_answers(table, options)
        if not named and options.id is None:
            rows.are_items(table)


def of_rows(table: Table, options: Options, roles: Roles) -> None:
    """Whether any row is something else, once the items are known. This too comes before marking."""
    if table.known.items is None and not options.lists_all("not_people"):
        strangers.among_the_people(table, options, roles)


def of_reading(reading: Reading) -> Table:
    """The table, with the decisions that the checks have made sure."""
    table = reading.table
    if reading.given_as_array:
        codes.far_from_the_scale(reading)
        return table
    for check in _CHECKS:
        check(reading)
    if reading.agreeing_total and not table.is_sure("items"):
        table = table.decided("items", f"They add up to {reading.agreeing_total.name!r}.", sure=True)
    if reading.options.missing is None:
        return table.decided("codes", "No number stands apart from the scores.", sure=reading.from_an_export)
    return table.decided("codes", Message("{missing} gives them."), sure=reading.options.lists_all("missing"))
