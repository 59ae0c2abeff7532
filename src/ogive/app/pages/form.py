"""The Data page's form, for correcting how a file is read."""

from collections.abc import Mapping, Sequence
from typing import Any

from htmltools import TagChild
from shiny import Inputs, ui

from ogive.app import widgets
from ogive.app.fields import FIELDS
from ogive.data.keys import typed_key
from ogive.wording import between_commas, with_commas

MOST_TO_PICK = 400
_UNSET: Any = None  # a numeric field may start empty, though its type says otherwise
_LISTS = {"missing": "such as 99, or none", "levels": "lowest first"}
_TEXTS = ("version", "sheet", "encoding")
_MENUS = {
    "blank": {"wrong": "are wrong answers", "missing": "are missing: no score"},
    "attempt": {"first": "the first", "last": "the last", "all": "all"},
    "layout": {
        "wide": "wide: a row for each person",
        "long": "long: a row for each answer",
        "transposed": "transposed: a row for each item",
    },
}


def form(
    chosen: Mapping[str, Any], columns: Sequence[str], pickable: list[str], items: list[str], groups: Sequence[str]
) -> TagChild:
    """`chosen` has the options and settings so far. Of the `pickable` columns, `items` are the items."""

    def menu(name: str, choices: Mapping[str, str], unset: str = "work it out") -> TagChild:
        value = chosen.get(name, "")
        return ui.input_select(name, FIELDS[name], {"": unset, value: value or unset, **choices}, selected=value)

    def listed(name: str) -> str:
        return "none" if chosen.get(name) == [] else with_commas(chosen.get(name, []))

    named = {name: name for name in columns[:MOST_TO_PICK]}
    key = chosen["key"] if isinstance(chosen.get("key"), list) else []
    scales = "\n".join(f"{name}: {', '.join(members)}" for name, members in chosen.get("scales", {}).items())
    usual = [
        menu("id", named),
        menu("group", {name: name for name in groups}, "none: do not check fairness"),
        ui.input_text("key", f"{FIELDS['key']}, typed in", " ".join(key), placeholder="such as DBAD, or D B A|C"),
        ui.input_numeric("pass_mark", FIELDS["pass_mark"], chosen.get("pass_mark", _UNSET)),
        *(ui.input_text(name, FIELDS[name], listed(name), placeholder=hint) for name, hint in _LISTS.items()),
        *(menu(name, choices) for name, choices in _MENUS.items()),
    ]
    rare = [
        *(ui.input_text(name, FIELDS[name], chosen.get(name, "")) for name in _TEXTS),
        menu("item", named),
        menu("response", named),
        ui.input_numeric("id_width", FIELDS["id_width"], chosen.get("id_width", _UNSET), min=0),
    ]
    picker = f"{FIELDS['items']} (leave empty to work them out)"
    return widgets.panel(
        "Correct the reading",
        ui.input_selectize("items", picker, pickable, selected=items, multiple=True, width="100%"),
        ui.div(*usual, class_="fields"),
        ui.input_text_area(
            "scales", f"{FIELDS['scales']}, one on each line", scales, placeholder="calm: R1, R2, R3", width="100%"
        ),
        ui.tags.details(ui.tags.summary("Less usual choices"), ui.div(*rare, class_="fields")),
        ui.input_action_button("apply", "Apply", class_="btn-primary btn-sm"),
    )


def options_in(given: Inputs, pickable: list[str]) -> dict[str, Any]:
    """Of `ogive.read`, with None for those that are left to be worked out."""
    options: dict[str, Any] = {name: given[name]().strip() or None for name in (*_TEXTS, *_MENUS)}
    options |= {name: given[name]() or None for name in ("id", "item", "response")}
    options |= {name: between_commas(given[name]()) or None for name in _LISTS}
    if options["missing"] == ["none"]:
        options["missing"] = []
    scales = (line.partition(":") for line in given.scales().splitlines() if line.strip())
    picked = given["items"]()
    return options | {
        # In the file's order, whatever the order of picking, as a key may go by position.
        "items": [name for name in pickable if name in picked] or None,
        # As a list: text could name a file of the host's.
        "key": typed_key(typed) if (typed := given.key().strip()) else None,
        "scales": {name.strip(): between_commas(items) for name, _, items in scales} or None,
        "id_width": given.id_width(),
    }
