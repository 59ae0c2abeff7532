"""From a table of cells to marked items: every step that files, frames and arrays share, in order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ogive.arrays import Flags
from ogive.data import doubts, layouts, rescoring, roles, versions
from ogive.data.column import Column
from ogive.data.frames import as_names
from ogive.data.item import Item
from ogive.data.keys import KeySource, read_key
from ogive.data.layouts.attempts import ATTEMPTS, one_attempt
from ogive.data.layouts.long import widened
from ogive.data.layouts.transposed import transposed
from ogive.data.limits import within_limit
from ogive.data.marking import MissingCodes, blank_values, keyed_item, out_of, scored_item, with_answers
from ogive.data.ratings import Levels, as_ratings
from ogive.data.rows import people_only, without_totals
from ogive.data.scales import ScaleSource
from ogive.data.table import Key, Table
from ogive.data.versions import VersionSource
from ogive.data.weights import Weights, weight_column
from ogive.errors import InputError, choice
from ogive.wording import counted, people

LAYOUTS = ("wide", "long", "transposed")


@dataclass(frozen=True)
class Options:
    """See `Responses`."""

    key: KeySource | None = None
    points: float | Sequence[float] | Mapping[str, float] | None = None
    items: Iterable[object] | None = None
    id: str | None = None
    missing: Iterable[object] | None = None
    blank: str | None = None
    levels: Levels | None = None
    reverse: rescoring.Reversals | None = None
    scales: ScaleSource | None = None
    frequencies: object = None
    weights: object = None
    layout: str | None = None
    item: str | None = None
    response: str | None = None
    attempt: str | None = None
    version: object = None
    versions: VersionSource | None = None


@dataclass(frozen=True)
class Intake:
    items: list[Item]
    weights: Weights
    ids: Column | None
    others: list[Column]
    notes: list[str]
    sources: list[Path]


def take_in(table: Table, options: Options) -> Intake:
    within_limit(table.source, len(table.columns), "columns")
    chosen = None if options.items is None else as_names(options.items)
    attempt = choice("attempt", options.attempt or "first", ATTEMPTS)
    plain = not table.named and table.path is None and table.columns[0].numeric and options.layout is None
    if chosen and not table.named and len(chosen) == len(table.columns) and table.find(chosen[0]) is None:
        table = replace(
            table, columns=tuple(replace(own, name=name) for own, name in zip(table.columns, chosen, strict=True))
        )
    table = table if plain else _laid_out(table, options, attempt)
    table, key = _with_key(table, options, plain=plain)
    mapping, mapping_path = (
        (None, None) if options.versions is None else versions.read_versions(options.versions, table)
    )
    hint = next((Key(own.key) for own in (mapping or {}).values() if own.key), None)
    if hint and key:
        raise InputError("There is a key in versions= and another beside it. Keep one.")
    if not (key or hint or table.known.answers or plain) or options.levels is not None:
        table = as_ratings(
            table, options.levels, [table.index(name, "items=") for name in chosen or table.known.items or ()]
        )
    table = _with_weights(table, options)

    def assigned(table: Table, chosen: Sequence[str] | None, key: Key | None) -> roles.Roles:
        reserved = {index for index, own in enumerate(table.columns) if own.name in table.known.no_items}
        return roles.assign(table, chosen or table.known.items, options.id or table.known.id, key, reserved, bare=plain)

    if mapping is not None:
        table, entries = versions.merged(table, assigned(table, None, hint).items, mapping)
        key = Key(tuple(entries), table.known.items) if entries else key
    found = assigned(table, chosen, key)
    if mapping is None and table.named:
        table = versions.one_version(table, options.version, doubtful=bool(key or table.known.slots))
    table = one_attempt(table, None if found.id is None else table.columns[found.id], attempt)
    table, weights = _weighed(table, options)

    columns = [table.columns[index] for index in found.items]
    if not table.named and chosen is None and not plain:  # items are numbered from 1, whatever stands before them
        columns = [replace(column, name=str(number + 1)) for number, column in enumerate(columns)]
    items, notes = _marked(table, columns, found.entries, options)
    if not any(item.size for item in items):
        raise InputError(f"{table.source} has no scores: every item is empty.")
    if (points := options.points if options.points is not None else key and key.points_for(columns)) is not None:
        items = rescoring.with_points(items, points)
    taken = {found.id, *found.items}
    others = [
        own
        for index, own in enumerate(table.columns)
        if index not in taken and own.rows is None and not own.name.startswith("\0")
    ]
    return Intake(
        [item.weighted(weights) for item in items],
        weights,
        None if found.id is None else table.columns[found.id],
        others,
        [*table.notes, *notes],
        [path.resolve() for path in (table.path, key.path if key else None, mapping_path) if path],
    )


def _laid_out(table: Table, options: Options, attempt: str) -> Table:
    layout = options.layout and choice("layout", options.layout, LAYOUTS)
    if layout:
        if layout != "long":
            return transposed(table) if layout == "transposed" else table
    elif (table := layouts.recognised(table)).known.items is not None:
        return without_totals(table)
    wide = widened(table, options.id, options.item, options.response, attempt, keyed=options.key is not None)
    if wide is None and layout:
        raise InputError(f"Name the columns of {table.source} with id=, item= and response=.")
    return wide or table


def _with_key(table: Table, options: Options, *, plain: bool) -> tuple[Table, Key | None]:
    """The user's key comes before one in the file."""
    known, found = table.known, table.known.key
    if not plain and known.items is None:
        table, found = people_only(table)
    if known.answers and options.key is not None:
        raise InputError(
            f"{table.source} has its own scores, so leave out key=. To correct a key, use rekeyed (--rekey)."
        )
    if options.key is not None:
        return table, read_key(options.key, table)
    if found is None and known.key_sheet and not known.answers:
        return table.noting(f"The key is on the sheet {known.key_sheet!r}."), read_key(known.key_sheet, table)
    return table, found


def _with_weights(table: Table, options: Options) -> Table:
    """Weights ride along as hidden columns, so that they lose the rows that the table loses."""
    sources = {name: getattr(options, name) for name in ("frequencies", "weights")}
    hidden = [
        Column.of_numbers(f"\0{name}", values)
        for name, source in sources.items()
        if (values := weight_column(table, source, name)) is not None
    ]
    named = [
        table.columns[table.index(source, f"{name}=")].name
        for name, source in sources.items()
        if isinstance(source, str)
    ]
    no_items = (*table.known.no_items, *named, *(own.name for own in hidden))
    return replace(table, columns=(*table.columns, *hidden)).understood(no_items=no_items) if hidden else table


def _weighed(table: Table, options: Options) -> tuple[Table, Weights]:
    hidden = {own.name[1:]: own.numbers[own.codes] for own in table.columns[-2:] if own.name.startswith("\0")}
    nobody = np.any([np.zeros(table.height, bool), *(values == 0 for values in hidden.values())], axis=0)
    table = table.without_rows(nobody, f"Left out for counting 0: {counted(int(nobody.sum()), 'row')}.")
    parts = (hidden[name][~nobody] if name in hidden else None for name in ("frequencies", "weights"))
    return table, Weights.normalised(table.height, *parts)


def _marked(
    table: Table, columns: list[Column], entries: list[str] | None, options: Options
) -> tuple[list[Item], list[str]]:
    blank = options.blank and choice("blank", options.blank, ("wrong", "missing"))
    missing = None if options.missing is None else as_names(options.missing)
    codes = MissingCodes((*(missing or ()), *table.known.missing))
    zeroed: Flags | None = np.ones(table.height, bool) if blank == "wrong" else None
    if blank == "wrong":
        columns = [column.for_everyone(table.height) for column in columns]
    if entries is None:
        items = [scored_item(table, column, codes, zeroed) for column in columns]
        if missing != [] and not table.known.answers:
            doubts.refuse_stray_codes(table, columns, items)
        items = [out_of(item, table.known.maxima.get(item.name, np.nan)) for item in items]
        return [with_answers(item, table.known.answers.get(item.name), table.height) for item in items], []

    blanks, notes = blank_values(columns, entries), list[str]()
    if blank is None and any(values.any() for values in blanks):
        zeroed = _taking_part(
            table, columns, [own & ~codes.among(column) for own, column in zip(blanks, columns, strict=True)], notes
        )
    items = [keyed_item(*own, codes, zeroed) for own in zip(columns, entries, blanks, strict=True)]
    return items, notes + doubts.unchosen_keys(items)


def _taking_part(table: Table, columns: Sequence[Column], blanks: Sequence[Flags], notes: list[str]) -> Flags:
    """The people whose blanks are wrong answers: those who answered anything."""
    present, count, cells = np.zeros(table.height, bool), 0, 0
    for column, own in zip(columns, blanks, strict=True):
        present[slice(None) if column.rows is None else column.rows] |= ~own[column.codes]
    for column, own in zip(columns, blanks, strict=True):
        theirs = present if column.rows is None else present[column.rows]
        count += int(own[column.codes[theirs]].sum())
        cells += int(theirs.sum())
    if all(column.rows is None for column in columns):
        doubts.refuse_planned_blanks(
            table.source, np.array([own[column.codes[present]] for column, own in zip(columns, blanks, strict=True)])
        )
    if count:
        notes.append(f"Blank answers count as wrong: there are {count:,} ({count / cells:.1%}).")
    if not present.all():
        notes.append(f"{people(int((~present).sum()))} answered nothing: no score is given, as for an absence.")
    return present
