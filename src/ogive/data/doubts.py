"""Signs that a file means something other than it seems to. Where the numbers would change, the read stops."""

from collections.abc import Sequence

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.data import vocabulary
from ogive.data.column import Column, number_label
from ogive.data.item import Item
from ogive.data.table import Table
from ogive.errors import InputError
from ogive.wording import listing, people

_USUAL_CODES = [7, 8, 9, 66, 77, 88, 97, 98, 99, 888, 998, 999, 9999]
_USUAL_CODES += [-1, -2, -7, -8, -9, -77, -88, -98, -99, -999, -9999]


def refuse_planned_blanks(source: str, blanks: Flags) -> None:
    """`blanks` is items x people, for those who answered something."""
    items, persons = blanks.shape
    if not blanks.any():
        return
    # Blanks after a person's last answer are a matter of time, not of design.
    skipped = blanks & ~np.minimum.accumulate(blanks[::-1])[::-1]
    often = skipped[skipped.sum(axis=1) >= max(5, persons / 10)][:200].astype(np.float32)
    together = often @ often.T
    either = together.diagonal() + together.diagonal()[:, None] - together
    per_person = np.bincount(blanks.sum(axis=0))
    if blanks.mean() > 0.25 and blanks.sum() > 4:
        sign = f"{blanks.mean():.0%} of the answers are blank"
    elif (np.triu(together, 1) > 0.8 * either).any():
        sign = "some items are blank together, for the same people"
    elif persons >= 10 and per_person[1:].max() >= 0.9 * persons and blanks.mean(axis=1).max() < 0.9:
        sign = f"nearly everyone left the same number of the {items} items blank"
    else:
        return
    raise InputError(
        f"In {source}, {sign}, as with booklets or a choice of questions. "
        'Use blank="missing" if those items were not set, or blank="wrong" if they were.',
        {"They were not set": {"blank": "missing"}, "Blanks are wrong answers": {"blank": "wrong"}},
    )


def refuse_stray_codes(table: Table, columns: Sequence[Column], items: Sequence[Item]) -> None:
    """A 99 among ratings from 1 to 5 is almost never a rating."""
    pooled = np.unique(np.concatenate([item.levels for item in items]))
    strays = _stray(pooled, items)
    if not len(strays):
        return
    for column, item in zip(columns, items, strict=True):
        all_or_nothing = len(item.levels) == 2 and item.levels[0] == 0 and item.levels[1] <= 20
        if (found := np.isin(column.numbers, strays)).any() and not all_or_nothing:
            row, rest = column.first_row(found), np.setdiff1d(pooled, strays)
            raise InputError(
                f"{table.place(row, column)} holds {column.label_at(row)}, but the other scores run from "
                f"{number_label(rest[0].item())} to {number_label(rest[-1].item())}. If it means no score, use "
                f"missing=[{', '.join(map(number_label, strays.tolist()))}]; if every number is a score, missing=[].",
                {"It means no score": {"missing": strays.tolist()}, "Every number is a score": {"missing": []}},
            )


def _stray(pooled: Floats, items: Sequence[Item]) -> Floats:
    if len(pooled) < 3 or not len(ordinary := pooled[~np.isin(pooled, _USUAL_CODES)]):
        return pooled[:0]
    low, high = ordinary[0], ordinary[-1]
    while high + 1 in pooled:
        high += 1
    while low - 1 in pooled and 1 - low <= high / 2 + 1 and high > 1 and -high in pooled:
        low -= 1
    above = (pooled > high + 1) & ((pooled < 10) | (pooled > 1.5 * high))
    below = (pooled < min(low, 0)) & ((low >= 0) | (pooled < 2 * low - 1))
    # A slip of the finger, such as 55 for 5, is rare and far out.
    if 3 < len(pooled) + 1 <= 13 and pooled[-1] >= max(2 * pooled[-2], pooled[-2] + 6):
        times = sum(int(item.counts[item.points == pooled[-1]].sum()) for item in items)
        above[-1] |= times <= max(1, max(item.size for item in items) / 50)
    return np.asarray(pooled[above | below])


def unchosen_keys(items: Sequence[Item]) -> list[str]:
    unchosen = [item.name for item in items if item.size and not item.counts[item.points > 0].any()]
    return [f"Nobody gave the key's answer to {listing(unchosen)}. Check the key."] if unchosen else []


def total_notes(columns: Sequence[Column], totals: Floats, items: int) -> list[str]:
    """A total in the file is a free check of the items and the key."""
    differing, slack = {}, 0.011 + 0.005 * items * bool((totals % 0.25).any())  # marks such as 0.33 were rounded
    for column in columns:
        if vocabulary.is_total(column.name) and column.numeric and column.variety:
            gaps = np.abs(column.numbers[column.codes] - totals)
            differing[column.name] = (int((gaps > slack).sum()), int((gaps >= 0).sum()))
    if agreeing := [name for name, (wrong, compared) in differing.items() if compared and not wrong]:
        return [f"The items add up to the column {agreeing[0]!r}."]
    return [
        f"The column {name!r} differs from the sum of the items for {people(wrong)}; Ogive uses the sum."
        for name, (wrong, _) in differing.items()
        if wrong
    ]
