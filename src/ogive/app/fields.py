"""The app's names for the library's options, on its controls and in its messages."""

from ogive.messages import Option, rendered
from ogive.wording import FLAGS, as_flag, as_typed_in

FIELDS = {
    "key": "Key",
    "items": "Items",
    "id": "Ids",
    "group": "Groups",
    "reference": "Reference group",
    "pass_mark": "Pass mark",
    "missing": "Codes for no score",
    "levels": "Ratings in words",
    "blank": "Blanks",
    "attempt": "Attempt",
    "layout": "Layout",
    "version": "Version",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "id_width": "Width of a scanner's id",
    "item": "Column of item names",
    "response": "Column of answers",
    "scales": "Subscales",
    "model": "Model",
    "ability": "Ability",
}


def with_fields(message: str) -> str:
    """A note or an error, with each option named as the app's field, or else as where it can be given."""
    return str(rendered(message, _as_field))


def _as_field(option: Option) -> str:
    if option.name not in FIELDS:
        return f"the command line's {as_flag(option)}" if option.name in FLAGS else as_flag(option)
    return f"“{FIELDS[option.name]}”" + ("" if option.value is ... else f" set to {as_typed_in(option.value)}")
