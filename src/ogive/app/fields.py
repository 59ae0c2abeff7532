"""The app's names for the library's options, on its controls and in its messages."""

from ogive.wording import as_flag, respelt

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
    return respelt(message, _as_field)


def _as_field(option: str, value: str) -> str:
    if option not in FIELDS:
        return f"the command line's {as_flag(option, value)}"
    return f"“{FIELDS[option]}” set to {value}" if value else f"“{FIELDS[option]}”"
