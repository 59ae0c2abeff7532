"""Finding a long table by its shape, whatever its columns are called: two of them cross, as people and items do."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.table import Table
from ogive.messages import Option

_MOST_COLUMNS = 40


class Crossing(NamedTuple):
    """The columns of one long reading."""

    id: str
    item: str
    response: str
    by_name: bool
    """Whether their names agree with it."""


def crossings(table: Table, person: str | None, item: str | None, response: str | None) -> list[Crossing]:
    """The long readings that fit the table and the columns that the user has named, the likeliest first."""
    if not 3 <= len(table.columns) <= _MOST_COLUMNS:
        return []
    wanted = [
        None if name is None else table.required(name, Option(option))
        for option, name in (("id", person), ("item", item), ("response", response))
    ]
    asked = [col for col in table.columns if vocabulary.names_questions(col.name) and 1 < col.variety < table.height]
    repeating = [col for col in table.columns if 1 < col.variety <= 0.6 * table.height and col.name]
    in_blocks = any(_changes(col) < min(col.variety * 1.2, table.height / 3) for col in repeating[:3])
    if not (asked or item or in_blocks) and _has_a_run(table):
        return []
    pairs = [pair for pair in combinations(repeating, 2) if _cross(*pair, table.height)]
    # Without other signs, the people are those whose rows stand together.
    pairs = [ordered for pair in pairs for ordered in sorted((pair, pair[::-1]), key=lambda order: _changes(order[0]))]
    if not pairs and (items := wanted[1] or next(iter(asked), None)):  # too small to tell by shape, or with repeats
        pairs = [(col, items) for col in table.columns if col is not items and vocabulary.names_people(col.name)]
        pairs = pairs or [(col, items) for col in repeating if col is not items and vocabulary.is_identifying(col.name)]
        pairs = [pair for pair in pairs if pair[0].variety < table.height]
    pairs = [pair for pair in pairs if all(one is None or one is col for one, col in zip(wanted, pair, strict=False))]
    pairs = [pair for pair in pairs if pair[1] in asked] or pairs
    named = [pair for pair in pairs if vocabulary.names_people(pair[0].name) or vocabulary.is_id(pair[0].name)]
    pairs = named or pairs
    readings = []
    for people, items in pairs[:4]:
        owners = [people.distinct(), items.distinct()]
        others = [col for col in table.columns if col is not people and col is not items and col.name]
        varying = [col for col in others if not any(col.is_constant_by(*owner) for owner in owners)]
        if not (items in asked or item) and _is_repeated_measures(items, varying):
            continue
        answers = [wanted[2]] if wanted[2] else [col for col in varying if col.variety <= 30] or varying or others
        # Beside a key, what people gave is the options that they chose, and no scores.
        keyed = any(vocabulary.is_key(col.name) for col in others if col not in varying)
        by_name = bool(named) and items in asked and not keyed
        readings += [Crossing(people.name, items.name, col.name, by_name) for col in answers[:6]]
    return readings


def _has_a_run(table: Table) -> bool:
    """Three columns that are numbered as questions, or six that are numbered in any way."""
    few = (col for col in table.columns if col.variety <= 12 and not vocabulary.is_machine_made(col.name))
    stems = [vocabulary.stem(col.name) for col in few]
    questions = sum(vocabulary.is_question(col.name) for col in table.columns)
    return questions >= 3 or any(stem is not None and stems.count(stem) >= 6 for stem in set(stems))


def _cross(one: Column, other: Column, height: int) -> bool:
    """Whether pairs of their values hardly ever repeat, although by chance many would."""
    if len(one.counts) * len(other.counts) < 0.9 * height:
        return False
    pairs = np.unique(one.codes.astype(np.int64) * len(other.counts) + other.codes, return_counts=True)[1]
    repeats, *alone = ((counts * (counts - 1.0) / 2).sum() for counts in (pairs, one.counts, other.counts))
    expected = alone[0] * alone[1] / (height * (height - 1) / 2)
    return bool(expected >= 6 + 15 * repeats and min(one.variety, other.variety) > 2)


def _changes(column: Column) -> int:
    return int(np.count_nonzero(np.diff(column.codes)))


def _is_repeated_measures(second: Column, varying: list[Column]) -> bool:
    """People with several rows, one for each wave or rater, and on each row several items with like values."""
    values = [set(col.labels) for col in varying if col.variety <= 30]
    alike = max((sum(2 * len(one & other) > len(one | other) for other in values) for one in values), default=0)
    return alike >= (2 if vocabulary.is_occasion(second.name) else 3)
