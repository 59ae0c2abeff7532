"""The sets of items within which people are matched. Groups may differ on one trait and not on another."""

from itertools import compress

import numpy as np

from ogive.analyses.review.structure import Structure
from ogive.data.responses import Responses

_FEWEST_OTHERS = 3
_LEAST_SHARE = 1 / 3  # of an exam's items, for a set of them to be a test of its own


def named_subscales(data: Responses) -> list[list[str]]:
    """Items in no subscale are one more, if there are enough of them."""
    if not data.scales:
        return [data.items]
    named = {name for members in data.scales.values() for name in members}
    others = [name for name in data.items if name not in named]
    return [*data.scales.values(), *([others] if len(others) >= _FEWEST_OTHERS else [])]


def split_by_trait(data: Responses) -> list[list[str]]:
    """One set, unless the items plainly measure different things. A weak item joins those that it is most like.

    A small set of exam questions, such as those on one passage, stays with the rest. It counts in the same total, and
    matched on itself it could never be found unfair.
    """
    structure = Structure.of(data)
    if structure is None or not structure.grouping:
        return [data.items]
    members = np.array([np.isin(data.items, names) for names in structure.grouping])
    likeness = members @ np.abs(np.nan_to_num(structure.correlations)) / members.sum(axis=1, keepdims=True)
    homes = np.where(members.any(axis=0), members.argmax(axis=0), likeness.argmax(axis=0))
    sizes = np.bincount(homes, minlength=len(members))
    for home in np.flatnonzero(sizes < _LEAST_SHARE * len(homes)).tolist():
        if all(item.blank == "wrong" or len(item.levels) <= 2 for item in compress(data.columns, homes == home)):
            homes[homes == home] = sizes.argmax()
    return [np.array(data.items)[homes == home].tolist() for home in np.unique(homes)]
