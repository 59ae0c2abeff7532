"""Is any item made from others, as a copy, a reversal, a sum or a mean?"""

import re

import numpy as np

from ogive.arrays import Floats
from ogive.data.checks.item_question import which_are_items
from ogive.data.checks.reading import Reading, standardised
from ogive.errors import InputError
from ogive.messages import Message
from ogive.wording import listing


def made_from_others(reading: Reading) -> None:
    """Ask about an item that is exactly a copy of another, perhaps reversed, or a sum or mean of several."""
    if reading.items_are_settled or not reading.all_sampled:
        return
    open_, columns = set(reading.unconfirmed), reading.columns
    if copies := {copy: first for first, copy in _copies(reading) if copy in open_}:
        later, earlier = (
            [columns[number].name for number in dict.fromkeys(side)] for side in (copies, copies.values())
        )
        choices = {f"Leave out {listing(later, 3)}": {"not_items": later}}
        if open_.issuperset(copies.values()):
            choices[f"Leave out {listing(earlier, 3)}"] = {"not_items": earlier}
        raise InputError(
            f"In {reading.table.source}, the scores of {listing(later)} are those of {listing(earlier)}, perhaps "
            + Message("reversed. Choose below, or name the items with {items}."),
            choices | {"They are all items": {"also_items": later}},
        )
    if sums := [number for number in _sums(reading) if number in open_]:
        raise which_are_items(
            reading, [columns[number] for number in sums], "can be worked out exactly from other items"
        )


def _copies(reading: Reading) -> list[tuple[int, int]]:
    """Pairs that agree for more people than chance allows. Items measure one thing, so half the evidence is counted."""
    scores, known = standardised(reading.matrix), ~np.isnan(reading.matrix)
    sizes = known.sum(axis=0)
    close = np.abs(scores.T @ scores) >= np.maximum(sizes[:, None], sizes) * (1 - 1e-9)
    pairs, beyond_chance = [], False
    for first, second in np.argwhere(np.triu(close, 1) & (sizes > 0)).tolist():
        counts = np.unique(scores[known[:, first], first], return_counts=True)[1]
        evidence = -(counts * np.log(counts / counts.sum())).sum() / 2
        one, other = (reading.columns[number].name for number in (first, second))
        by_name = _derives(one, other) or _derives(other, one)
        beyond_chance |= evidence > (1 if by_name else 3 + 2 * np.log(len(sizes)))
        if evidence > 1:  # one sure copy makes others likely
            pairs.append((second, first) if _derives(one, other) else (first, second))
    return pairs if beyond_chance else []


def _derives(name: str, source: str) -> bool:
    """Whether a name is made from another, as Q3_r is from Q3, but Q31 is not."""
    return bool(re.search(rf"(?<!\d){re.escape(source.casefold())}(?!\d)", name.casefold())) and len(source) > 1


def _sums(reading: Reading) -> list[int]:
    """The items that are linear functions of items with fewer values, and that have more values than is usual."""
    varying = [number for number, profile in enumerate(reading.profiles) if len(profile.values) > 1]
    matrix = reading.complete[:, varying]
    if len(varying) < 3 or not reading.can_show_sums:
        return []
    # In this order, the diagonal of R is what is left of each item after those with fewer values.
    order = np.argsort([len(reading.profiles[number].values) for number in varying], kind="stable")
    left: Floats = np.abs(np.linalg.qr(standardised(matrix[:, order])).R.diagonal()) / len(matrix) ** 0.5
    usual = np.median([len(reading.profiles[number].values) for number in varying])
    derived = [varying[number] for number in order[left < 0.02]]
    return sorted(number for number in derived if len(reading.profiles[number].values) > usual)
