"""From a table of cells to marked items: every step that files, frames and arrays share, in order."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ogive.data import checks, layouts, rescoring, version_maps, versions, vocabulary
from ogive.data.column import Column
from ogive.data.footers import without_strays
from ogive.data.keys import KeyOfBank, read_key
from ogive.data.layouts.attempts import ATTEMPTS, FULL_NAME, one_attempt
from ogive.data.layouts.crossing import crossings
from ogive.data.layouts.long import widened, with_joined
from ogive.data.layouts.transposed import transposed
from ogive.data.limits import within_limit
from ogive.data.options import Options
from ogive.data.ratings import as_ratings
from ogive.data.roles import NamedColumns, Roles, assign_roles
from ogive.data.rows import people_only
from ogive.data.scales import read_scales
from ogive.data.scoring import scored_items
from ogive.data.table import Key, Table, distinct_names, plain_name
from ogive.data.version_maps import Version
from ogive.data.weights import Weights, weight_column
from ogive.errors import InputError, choice
from ogive.messages import Message, Option
from ogive.wording import counted

LAYOUTS = ("wide", "long", "transposed")
_HIDDEN = "\0"  # starts the name of a column that is not the user's


def take_in(table: Table, options: Options) -> dict[str, Any]:
    """Decide what the table holds, score its items and check that reading. Gives the attributes of `Responses`."""
    within_limit(table.source, len(table.columns), "columns")
    chosen = options.listed("items")
    attempt = options.attempt and choice("attempt", options.attempt, ATTEMPTS)
    plain = not table.named and table.path is None and table.columns[0].numeric and options.layout is None
    if chosen and not table.named and len(chosen) == len(table.columns) and table.find(chosen[0]) is None:
        table = table.renamed(chosen)
    table = table.read_as("an array", quietly=True) if plain else _in_wide_layout(table, options, attempt)
    table, key = _with_key(table, options)
    if not plain:
        checks.of_shape(table, options, key)
    mapping, mapping_path = _version_map(table, options, key)
    if not (key or plain or any(version.key for version in (mapping or {}).values())) or options.levels is not None:
        table = _with_ratings(table, options)
    if zero := dict.fromkeys(map(str.lower, options.listed("zero")), "0"):
        table = replace(table, columns=tuple(col.replacing(zero) if col.words.any() else col for col in table.columns))
    table = _with_weights(table, options)

    if mapping is not None:
        table, key = _with_versions_mapped(table, options, mapping, key, bare=plain)
    said = _named_columns(table, options)
    roles = assign_roles(table, said, key, bare=plain)
    if mapping is None and table.named:
        cleared = options.listed("not_items")
        table = versions.one_version(table, table.at(roles.items), roles.entries, options.version, cleared=cleared)
    for place in () if plain else sorted({0, roles.id or 0}):
        table = without_strays(table, table.columns[place], table.at(roles.items))
    if roles.id is not None:
        table = one_attempt(table, table.columns[roles.id], attempt)
    table, weights = _split_off_weights(replace(table, decisions=(*table.decisions, *roles.decisions)), options)

    columns = table.at(roles.items)
    if not table.named and not chosen and not plain:  # items are numbered from 1, whatever stands before them
        columns = [col.renamed(str(number + 1)) for number, col in enumerate(columns)]
    if not plain:
        checks.of_rows(table, options, roles)
    worth = _item_points([col.name for col in columns], roles.entries, options, key)
    items, table = scored_items(table, columns, roles.entries, worth, options, ask=not plain)
    items = rescoring.with_points(items, worth, keyed=key is not None) if worth else items
    table = checks.of_reading(checks.Reading(table, options, said, roles, items, given_as_array=plain))
    return _about_people(table, roles) | {
        "columns": [item.weighted(weights) for item in items],
        "weights": weights,
        "texts": {item.name: text for item in items if (text := table.known.texts.get(item.name))},
        "decisions": table.decisions,
        "notes": table.notes,
        "sources": tuple(path.resolve() for path in (table.path, key.path if key else None, mapping_path) if path),
    }


def _about_people(table: Table, roles: Roles) -> dict[str, Any]:
    """The columns that are no items: the id, the names and ids that make up the roster, and all but the id."""
    ids, items = None if roles.id is None else table.columns[roles.id], set(roles.items)
    others = (col for index, col in enumerate(table.columns) if index not in items)
    about = [col for col in others if col.rows is None and not col.name.startswith(_HIDDEN)]
    roster = tuple(col for col in about if col.name != FULL_NAME and (col is ids or _identifies(col, table)))
    return {"id_column": ids, "roster_columns": roster, "other_columns": tuple(col for col in about if col is not ids)}


def _identifies(column: Column, table: Table) -> bool:
    """Whether a column holds a person's name or id, and not that of their school or of the quiz."""
    if column.name in table.known.roster or vocabulary.is_personal_name(column.name):
        return True
    unique = column.variety >= 0.9 * column.filled > 0
    return bool(column.name and unique and vocabulary.is_identifying(column.name))


def _in_wide_layout(table: Table, options: Options, attempt: str | None) -> Table:
    """Reshape the table to have a row for each person, and a distinct name for each column."""
    layout = options.layout and choice("layout", options.layout, LAYOUTS)
    if layout == "transposed":
        table = transposed(table)
    elif layout is None and options.item is None:
        table = layouts.recognised(table)
    if table.known.items is not None:
        return table.read_as("a line of answers for each person", quietly=True)
    # A first column with no name holds ids, as R and pandas write them.
    names = [col.name or (f"Column {place + 1}" if place else "") for place, col in enumerate(table.columns)]
    table = table.renamed(distinct_names(names))
    if layout in ("wide", "transposed"):
        return table.decided("layout", Message("{layout} says so."), sure=True)
    if table.is_sure("layout"):
        return table
    said = options.id, options.item, options.response
    table = with_joined(table, options.id, options.item)
    if wide := widened(table, *said, attempt, keyed=options.key is not None):
        return wide
    if len(readings := crossings(table, *said)) == 1 and (readings[0].by_name or layout):
        return widened(table, *readings[0][:3], attempt, keyed=options.key is not None) or table
    if not readings and (layout or options.item or options.response):
        raise InputError(Message("Name the columns of {} with {id}, {item} and {response}.", table.source))
    return table.decided("layout", "Most files have a row for each person.", sure=False)


def _with_key(table: Table, options: Options) -> tuple[Table, Key | None]:
    """Take out the rows that are no people, and find the key. The user's key comes before one in the file."""
    if table.known.items is None and (table.named or table.path or not table.is_sure("layout")):
        table = people_only(table, options.listed("not_people"), all_listed=options.lists_all("not_people"))
    known = table.known
    if isinstance(options.key, KeyOfBank):
        if not (known.key or known.answers) and (key := options.key.among(table)):
            table = table.noting("The bank's key marks the answers.")
            return table.decided("key", "The bank holds it.", sure=True), key
        options = replace(options, key=None)
    if known.answers and options.key is not None:
        template = "{} has its own scores, so leave out {key}. To correct a key, use rekeyed (--rekey)."
        raise InputError(Message(template, table.source))
    if options.key is not None:
        return table.decided("key", Message("{key} gives it."), sure=True), read_key(options.key, table)
    if known.key is None and known.key_sheet and not known.answers:
        reason = f"The key is on the sheet {known.key_sheet!r}."
        return table.noting(reason).decided("key", reason, sure=False), read_key(known.key_sheet, table)
    return (table.decided("key", "The file holds it.", sure=False) if known.key else table), known.key


def _version_map(table: Table, options: Options, key: Key | None) -> tuple[dict[str, Version] | None, Path | None]:
    """Each version's items and key, from `versions=` or from the file's rows of keys; and the file that was read."""
    if options.versions is None:
        in_file = {name: Version(None, key.entries) for name, key in table.known.version_keys.items()}
        return in_file if in_file and key is None else None, None
    mapping, path = version_maps.read_versions(options.versions, table)
    if key and any(version.key for version in mapping.values()):
        raise InputError(Message("There is a key in {versions} and another beside it. Keep one."))
    return mapping, path


def _with_versions_mapped(
    table: Table, options: Options, mapping: dict[str, Version], key: Key | None, *, bare: bool
) -> tuple[Table, Key | None]:
    """Map each version's columns onto the same items. Any one version's key shows which columns hold the answers."""
    keys = [Key(version.key) for version in mapping.values() if version.key]
    keys = list(table.known.version_keys.values()) if options.versions is None else keys
    slots = assign_roles(table, _named_columns(table, Options(id=options.id)), next(iter(keys), None), bare=bare).items
    table = versions.only_version(table, versions.version_column(table), options.version)
    table, entries = version_maps.merged(table, slots, mapping, options.version)
    return table, Key(tuple(entries), table.known.items) if entries else key


def _with_ratings(table: Table, options: Options) -> Table:
    if table.known.answers and options.levels is None:
        return table
    named = [*(options.listed("items") or table.known.items or ()), *options.listed("also_items")]
    return as_ratings(table, options.levels, [index for name in named if (index := table.find(name)) is not None])


def _named_columns(table: Table, options: Options) -> NamedColumns:
    """The columns that the options name. One that `reverse=`, `scales=` or `points=` names is an item too."""
    also, others, items = (
        [table.index(name, Option(option)) for name in options.listed(option)]
        for option in ("also_items", "not_items", "items")
    )
    if both := set(others).intersection(also):
        raise InputError(Message("{!r} is named in both {also_items} and {not_items}.", table.columns[both.pop()].name))
    scales = {} if options.scales is None else read_scales(options.scales)[0]
    implied = [*options.listed("reverse"), *(options.points if isinstance(options.points, Mapping) else ())]
    implied += [name for names in scales.values() for name in names]
    implied += options.key if isinstance(options.key, KeyOfBank) else ()
    if table.named and table.known.items is None:
        also += [index for name in implied if (index := table.find(name)) is not None]
    ids = None if options.id is None else table.index(options.id, Option("id"))
    return NamedColumns(ids, None if options.items is None else items, set(also).difference(others), set(others))


def _item_points(names: list[str], entries: list[str] | None, options: Options, key: Key | None) -> dict[int, float]:
    """The items' points, where `points=` or the key gives them."""
    points = options.points
    if points is None and key and key.points:
        worth = key.points_for([name for name, entry in zip(names, entries or (), strict=False) if entry])
        points = {name: worth[plain_name(name)] for name in names if plain_name(name) in worth}
    return {} if points is None else rescoring.points_by_item(names, entries, points)


def _with_weights(table: Table, options: Options) -> Table:
    """Append the weights as hidden columns, so that they lose the rows that the table loses."""
    for option in ("frequencies", "weights"):
        if (source := getattr(options, option)) is not None:
            hidden = Column.of_numbers(_HIDDEN + option, weight_column(table, source, option))
            named = [table.required(source, Option(option)).name] if isinstance(source, str) else []
            table = table.with_column(hidden).with_known(no_items=(*table.known.no_items, *named, hidden.name))
    return table


def _split_off_weights(table: Table, options: Options) -> tuple[Table, Weights]:
    hidden = {col.name[1:]: col.cells for col in table.columns[-2:] if col.name.startswith(_HIDDEN)}
    nobody = np.any([np.zeros(table.height, bool), *(values == 0 for values in hidden.values())], axis=0)
    table = table.without_rows(nobody, f"Left out for counting 0: {counted(nobody.sum(), 'row')}.")
    parts = (hidden[name][~nobody] if name in hidden else None for name in ("frequencies", "weights"))
    return table, Weights.normalised(table.height, *parts)
