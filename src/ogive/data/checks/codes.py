"""Is each number a score, and not a code for no answer?"""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ogive.arrays import Floats
from ogive.data import vocabulary
from ogive.data.checks.reading import Reading, standardised
from ogive.data.column import number_label
from ogive.data.item import Item
from ogive.data.profiles import USUAL_CODES
from ogive.errors import Choices, InputError
from ogive.messages import Message, Option


def over_the_maximum(reading: Reading) -> None:
    """Ask about marks above a question's stated maximum, except in a program's export, which may have bonus marks."""
    table, points = reading.table, reading.options.points
    for column, item in zip(reading.columns, reading.items, strict=True):
        maximum = table.maximum(item.name)
        if not maximum or item.key is not None or reading.from_an_export or reading.options.lists_all("missing"):
            continue
        over = item.levels[item.levels > maximum + 1e-9]
        if len(over) and not (isinstance(points, Mapping) and item.name in points):
            row = column.first_row(np.isin(column.numbers, over))
            raise InputError(
                f"{table.place(row, column)} holds {column.label_at(row)}, but is out of {maximum:g}. Correct it; "
                + Message("or if it means no score, say so with {missing}."),
                {"It means no score": {"missing": [column.label_at(row)]}, "Marks may exceed that": {"missing": []}},
            )


def far_from_the_scale(reading: Reading) -> None:
    """Ask about numbers far from the rest: a 99 among ratings from 1 to 5 is almost never a rating."""
    if not (items := _with_open_codes(reading)):
        return
    pooled = np.unique(np.concatenate([item.levels for item in items]))
    if len(strays := _outlying_values(pooled, items)):
        all_or_nothing = [len(item.levels) == 2 and item.levels[0] == 0 and item.levels[1] <= 20 for item in items]
        _ask(reading, [item for item, skip in zip(items, all_or_nothing, strict=True) if not skip], strays, pooled)


def next_to_the_scale(reading: Reading) -> None:
    """Ask about a rare 0 under ratings from 1, or a 6 over those to 5, if people unlike those at that end gave it."""
    items = _with_open_codes(reading)
    in_words = any(col.meanings and isinstance(col.values, pl.Series) for col in reading.columns)
    if len(items) < 3 or in_words or reading.keyed or reading.agreeing_total is not None:
        return
    pooled = np.unique(np.concatenate([item.levels for item in items]))
    if not 3 <= len(pooled) <= 12 or (pooled % 1).any() or np.ptp(pooled) > 11:
        return
    suspects = [(pooled[:1], pooled[1])] * int(pooled[0] <= 0) + [(pooled[-1:], pooled[-2])]
    if len(pooled) > 5 and pooled[-2:].tolist() == [8, 9]:
        suspects.append((pooled[-2:], pooled[-3]))
    for codes, neighbour in suspects:
        times = sum(item.counts[np.isin(item.points, codes)].sum() for item in items)
        rest = np.setdiff1d(pooled, codes)
        at_the_top = sum(bool(item.size) and item.levels[-1] >= rest[-1] - (len(rest) > 2) for item in items)
        on_one_scale = at_the_top >= 0.6 * len(items)
        rare = times <= 0.12 * sum(item.counts.sum() for item in items)
        if rare and on_one_scale and _is_a_code(reading.matrix, codes, neighbour):
            _ask(reading, items, codes, pooled)


def _is_a_code(scores: Floats, codes: Floats, neighbour: float) -> bool:
    """Whether these values behave like a code for no answer, and not like the end of the scale beyond `neighbour`.

    Each answer is predicted from the person's others. A true end of the scale is predicted further out than its
    neighbour, and a code is predicted no differently from any answer.

    A 0 is the usual code, so the rarer it is beside the 1s, the more it has to show that it is a score.
    """
    code, coded = codes[0], np.isin(scores, codes)
    known = standardised(np.where(coded, np.nan, scores))
    correlations = known.T @ known / len(known)
    np.fill_diagonal(correlations, 0)
    given = ~np.isnan(scores) & ~coded
    has_others = given.sum(axis=1, keepdims=True) > 1
    predicted = known @ correlations / np.maximum(given @ np.abs(correlations), 1e-9)
    outward = standardised(np.where(has_others, predicted, np.nan)) * np.sign(code - neighbour)
    people = int((coded & has_others).any(axis=1).sum())
    if not people or not (beside := (scores == neighbour) & has_others).any():
        return bool(code == 0 and coded.any())
    rarity = (coded & has_others).sum() / beside.sum() if code == 0 else 1
    observed, expected = outward[coded & has_others].mean(), outward[beside].mean()
    # An end lies beyond its neighbour, but only a large sample shows by how much.
    inner = given & has_others & ~beside
    end = expected + (expected - outward[inner].mean()) / 2 if inner.any() and len(scores) >= 100 else expected
    surely_unlike = (end - observed) * people**0.5 > (3 if code == 0 else 4) and observed < end / 3
    surely_like = observed * people**0.5 > 2.5 and observed > expected / 2
    rare = 0.35 if coded.all(axis=1).any() else 0.05  # someone who answered nothing has a whole row of codes
    return bool(surely_unlike or (rarity < 0.2 and observed < expected / 2) or (rarity < rare and not surely_like))


def _with_open_codes(reading: Reading) -> list[Item]:
    """The items in which a number may be a code."""
    if reading.options.lists_all("missing") or reading.table.known.answers or reading.from_an_export:
        return []
    points = reading.options.points if isinstance(reading.options.points, Mapping) else {}

    def within_its_maximum(item: Item) -> bool:
        maximum = points.get(item.name) or reading.table.maximum(item.name)
        return bool(maximum and item.size and 0 <= item.levels[0] <= item.levels[-1] <= maximum)

    return [item for item in reading.items if item.key is None and not within_its_maximum(item)]


def _ask(reading: Reading, items: Sequence[Item], codes: Floats, pooled: Floats) -> None:
    table, suspects = reading.table, set(map(id, items))
    pairs = zip(reading.columns, reading.items, strict=True)
    masks = ((col, np.isin(col.numbers, codes)) for col, item in pairs if id(item) in suspects)
    if holding := [(col, is_code) for col, is_code in masks if is_code.any()]:
        column, is_code = holding[0]
        row, rest = column.first_row(is_code), np.setdiff1d(pooled, codes)
        listed = [int(code) if code % 1 == 0 else code for code in codes.tolist()]
        choices: Choices = {"It means no score": {"missing": listed}, "Every number is a score": {"missing": []}}
        if len(holding) == 1 and table.named and not table.is_sure("items") and not vocabulary.pattern(column.name):
            choices["The column is no item"] = {"not_items": [column.name]}
        raise InputError(
            f"{table.place(row, column)} holds {column.label_at(row)}, but the other scores run from "
            f"{number_label(rest[0].item())} to {number_label(rest[-1].item())}. If it means no score, "
            + Message("use {missing}; if every number is a score, {}.", Option("missing", []), missing=listed),
            choices,
        )


def _outlying_values(pooled: Floats, items: Sequence[Item]) -> Floats:
    if len(pooled) < 3 or not len(ordinary := pooled[~np.isin(pooled, list(USUAL_CODES))]):
        return pooled[:0]
    low, high = ordinary[0], ordinary[-1]
    while high < high + 1 and high + 1 in pooled:  # past 2**53, adding 1 changes nothing
        high += 1
    while low - 1 < low and low - 1 in pooled and 1 - low <= high / 2 + 1 and high > 1 and -high in pooled:
        low -= 1
    ratings = bool((np.diff(ordinary) == 1).all())  # marks have gaps and halves, so there an 8 after a 5 is no code
    ratings &= high < 6 or 2 * sum(bool((item.levels >= high - 1).any()) for item in items) > len(items)
    above = (pooled > high + 1) & np.where(pooled < 10, ratings, pooled > 1.5 * high)
    below = (pooled < min(low, 0)) & ((low >= 0) | (pooled < 2 * low - 1))
    # A slip of the finger, such as 55 for 5, is rare and far out.
    if 3 < len(pooled) + 1 <= 13 and pooled[-1] >= max(2 * pooled[-2], pooled[-2] + 6):
        times = sum(int(item.counts[item.points == pooled[-1]].sum()) for item in items)
        above[-1] |= times <= max(1, max(item.size for item in items) / 50)
    return np.asarray(pooled[above | below])
