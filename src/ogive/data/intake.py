"""From a table of cells to marked items: every step that files, frames and arrays share, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ogive.data import checks, layouts, rescoring, roles, version_maps, versions, vocabulary
from ogive.data.column import Column
from ogive.data.decision import Decision
from ogive.data.footers import without_strays
from ogive.data.item import Item
from ogive.data.keys import KeyOfBank, read_key
from ogive.data.layouts.attempts import ATTEMPTS, FULL_NAME, one_attempt
from ogive.data.layouts.crossing import crossings
from ogive.data.layouts.long import widened, with_joined
from ogive.data.layouts.transposed import transposed
from ogive.data.limits import within_limit
from ogive.data.options import Options
from ogive.data.ratings import as_ratings
from ogive.data.rows import people_only
from ogive.data.scales import read_scales
from ogive.data.scoring import scored_items
from ogive.data.table import Key, Table, distinct_names, plain_name
from ogive.data.weights import Weights, weight_column
from ogive.errors import InputError, choice
from ogive.messages import Message, Option
from ogive.wording import counted

LAYOUTS = ("wide", "long", "transposed")


@dataclass(frozen=True)
class Intake:
    items: list[Item]
    weights: Weights
    ids: Column | None
    others: list[Column]
    roster: list[Column]
    texts: dict[str, str]
    decisions: tuple[Decision, ...]
    notes: list[str]
    sources: list[Path]


def take_in(table: Table, options: Options) -> Intake:
    try:
        return _take_in(table, options)
    except InputError as error:
        error.choices = options.kept_in(error.choices)
        raise


def _take_in(table: Table, options: Options) -> Intake:
    within_limit(table.source, len(table.columns), "columns")
    chosen = options.listed("items")
    attempt = options.attempt and choice("attempt", options.attempt, ATTEMPTS)
    plain = not table.named and table.path is None and table.columns[0].numeric and options.layout is None
    if chosen and not table.named and len(chosen) == len(table.columns) and table.find(chosen[0]) is None:
        table = table.renamed(chosen)
    table = table.read_as("an array", quietly=True) if plain else _laid_out(table, options, attempt)
    table, key = _with_key(table, options)
    if not plain:
        checks.of_shape(table, options, key)
    mapping, mapping_path = _version_map(table, options, key)
    if not (key or plain or any(own.key for own in (mapping or {}).values())) or options.levels is not None:
        table = _with_ratings(table, options)
    if zero := dict.fromkeys(map(str.lower, options.listed("zero")), "0"):
        table = replace(table, columns=tuple(own.replacing(zero) if own.words.any() else own for own in table.columns))
    table = _with_weights(table, options)

    if mapping is not None:
        table, key = _with_versions_mapped(table, options, mapping, key, bare=plain)
    said = _said(table, options)
    found = roles.assign(table, said, key, bare=plain)
    if mapping is None and table.named:
        columns = [table.columns[index] for index in found.items]
        table = versions.one_version(
            table, columns, found.entries, options.version, cleared=options.listed("not_items")
        )
    for place in () if plain else sorted({0, found.id or 0}):
        table = without_strays(table, table.columns[place], [table.columns[index] for index in found.items])
    if found.id is not None:
        table = one_attempt(table, table.columns[found.id], attempt)
    table, weights = _weighed(replace(table, decisions=(*table.decisions, *found.decisions)), options)

    columns = [table.columns[index] for index in found.items]
    if not table.named and not chosen and not plain:  # items are numbered from 1, whatever stands before them
        columns = [replace(column, name=str(number + 1)) for number, column in enumerate(columns)]
    if not plain:
        checks.of_rows(table, options, found)
    worth = _worth([column.name for column in columns], found.entries, options, key)
    items, table = scored_items(table, columns, found.entries, worth, options, ask=not plain)
    items = rescoring.with_points(items, worth, keyed=key is not None) if worth else items
    table = checks.of_reading(checks.Reading(table, options, said, found, items, given_as_array=plain))
    return _intake(
        table,
        found,
        [item.weighted(weights) for item in items],
        weights,
        [key.path if key else None, mapping_path],
    )


def _intake(
    table: Table,
    found: roles.Roles,
    items: list[Item],
    weights: Weights,
    paths: Sequence[Path | None],
) -> Intake:
    ids, taken = None if found.id is None else table.columns[found.id], set(found.items)
    about = [
        own
        for index, own in enumerate(table.columns)
        if index not in taken and own.rows is None and not own.name.startswith("\0")
    ]
    roster = [own for own in about if own.name != FULL_NAME and (own is ids or _identifies(own, table))]
    return Intake(
        items,
        weights,
        ids,
        [own for own in about if own is not ids],
        roster,
        {item.name: text for item in items if (text := table.known.texts.get(item.name))},
        table.decisions,
        list(table.notes),
        [path.resolve() for path in (table.path, *paths) if path],
    )


def _identifies(column: Column, table: Table) -> bool:
    """A person's own name or id, and not that of their school or of the quiz."""
    if column.name in table.known.roster or vocabulary.is_personal_name(column.name):
        return True
    own = column.variety >= 0.9 * column.counts[~column.empty].sum() > 0
    return bool(column.name and own and vocabulary.is_identifying(column.name))


def _laid_out(table: Table, options: Options, attempt: str | None) -> Table:
    """With a row for each person, and a name of its own for each column."""
    layout = options.layout and choice("layout", options.layout, LAYOUTS)
    if layout == "transposed":
        table = transposed(table)
    elif layout is None and options.item is None:
        table = layouts.recognised(table)
    if table.known.items is not None:
        return table.read_as("a line of answers for each person", quietly=True)
    # A first column with no name holds ids, as R and pandas write them.
    names = [own.name or (f"Column {place + 1}" if place else "") for place, own in enumerate(table.columns)]
    table = table.renamed(distinct_names(names))
    if layout in ("wide", "transposed"):
        return table.decided("layout", Message("{layout} says so."), sure=True)
    if table.is_sure("layout"):
        return table
    said = options.id, options.item, options.response
    table = with_joined(table, options.id, options.item)
    if wide := widened(table, *said, attempt, keyed=options.key is not None):
        return wide
    if len(found := crossings(table, *said)) == 1 and (found[0].by_name or layout):
        return widened(table, *found[0][:3], attempt, keyed=options.key is not None) or table
    if not found and (layout or options.item or options.response):
        raise InputError(Message("Name the columns of {} with {id}, {item} and {response}.", table.source))
    return table.decided("layout", "Most files have a row for each person.", sure=False)


def _with_key(table: Table, options: Options) -> tuple[Table, Key | None]:
    """The user's key comes before one in the file."""
    if table.known.items is None and (table.named or table.path or not table.is_sure("layout")):
        table = people_only(table, options.listed("not_people"), all_listed=options.lists_all("not_people"))
    known = table.known
    if isinstance(options.key, KeyOfBank):
        if not (known.key or known.answers) and (key := options.key.among(table)):
            return table.noting("The bank's key marks the answers.").decided(
                "key", "The bank holds it.", sure=True
            ), key
        options = replace(options, key=None)
    if known.answers and options.key is not None:
        raise InputError(
            Message("{} has its own scores, so leave out {key}. To correct a key, use rekeyed (--rekey).", table.source)
        )
    if options.key is not None:
        return table.decided("key", Message("{key} gives it."), sure=True), read_key(options.key, table)
    if known.key is None and known.key_sheet and not known.answers:
        reason = f"The key is on the sheet {known.key_sheet!r}."
        return table.noting(reason).decided("key", reason, sure=False), read_key(known.key_sheet, table)
    return (table.decided("key", "The file holds it.", sure=False) if known.key else table), known.key


def _version_map(
    table: Table, options: Options, key: Key | None
) -> tuple[dict[str, version_maps.Version] | None, Path | None]:
    """From `versions=`, or from the file's own rows of keys."""
    if options.versions is None:
        own = {name: version_maps.Version(None, own.entries) for name, own in table.known.version_keys.items()}
        return own if own and key is None else None, None
    mapping, path = version_maps.read_versions(options.versions, table)
    if key and any(own.key for own in mapping.values()):
        raise InputError(Message("There is a key in {versions} and another beside it. Keep one."))
    return mapping, path


def _with_versions_mapped(
    table: Table, options: Options, mapping: dict[str, version_maps.Version], key: Key | None, *, bare: bool
) -> tuple[Table, Key | None]:
    """Any one version's key shows which columns hold the answers."""
    keys = [Key(own.key) for own in mapping.values() if own.key]
    keys = list(table.known.version_keys.values()) if options.versions is None else keys
    slots = roles.assign(table, _said(table, Options(id=options.id)), next(iter(keys), None), bare=bare).items
    table = versions.only_version(table, versions.version_column(table), options.version)
    table, entries = version_maps.merged(table, slots, mapping, options.version)
    return table, Key(tuple(entries), table.known.items) if entries else key


def _with_ratings(table: Table, options: Options) -> Table:
    if table.known.answers and options.levels is None:
        return table
    named = [*(options.listed("items") or table.known.items or ()), *options.listed("also_items")]
    return as_ratings(table, options.levels, [index for own in named if (index := table.find(own)) is not None])


def _said(table: Table, options: Options) -> roles.Said:
    """A column that `reverse=`, `scales=` or `points=` names is an item too."""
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
    return roles.Said(
        None if options.id is None else table.index(options.id, Option("id")),
        None if options.items is None else items,
        set(also).difference(others),
        set(others),
    )


def _worth(names: list[str], entries: list[str] | None, options: Options, key: Key | None) -> dict[int, float]:
    """The items' points, where `points=` or the key gives them."""
    points = options.points
    if points is None and key and key.points:
        worth = key.points_for([name for name, entry in zip(names, entries or (), strict=False) if entry])
        points = {name: worth[plain_name(name)] for name in names if plain_name(name) in worth}
    return {} if points is None else rescoring.worth_of(names, entries, points)


def _with_weights(table: Table, options: Options) -> Table:
    """Weights ride along as hidden columns, so that they lose the rows that the table loses."""
    sources = {name: getattr(options, name) for name in ("frequencies", "weights")}
    hidden = [
        Column.of_numbers(f"\0{name}", values)
        for name, source in sources.items()
        if (values := weight_column(table, source, name)) is not None
    ]
    named = [
        table.columns[table.index(source, Option(name))].name
        for name, source in sources.items()
        if isinstance(source, str)
    ]
    no_items = (*table.known.no_items, *named, *(own.name for own in hidden))
    return replace(table, columns=(*table.columns, *hidden)).understood(no_items=no_items) if hidden else table


def _weighed(table: Table, options: Options) -> tuple[Table, Weights]:
    hidden = {own.name[1:]: own.cells for own in table.columns[-2:] if own.name.startswith("\0")}
    nobody = np.any([np.zeros(table.height, bool), *(values == 0 for values in hidden.values())], axis=0)
    table = table.without_rows(nobody, f"Left out for counting 0: {counted(int(nobody.sum()), 'row')}.")
    parts = (hidden[name][~nobody] if name in hidden else None for name in ("frequencies", "weights"))
    return table, Weights.normalised(table.height, *parts)
