"""Groups of people, each with its own distribution of ability, and whether the answers put them on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Integers
from ogive.data.frames import cell_text
from ogive.data.item import Coded, compact
from ogive.data.responses import Responses
from ogive.data.variables import as_categories, person_variable
from ogive.errors import InputError
from ogive.wording import listing, people

EVERYONE = "all"
MOST_GROUPS = 300


@dataclass(frozen=True)
class Group:
    name: str
    mean: float = 0.0
    variance: float = 1.0
    """Of ability."""

    @property
    def sd(self) -> float:
        return float(self.variance**0.5)


@dataclass(frozen=True)
class Membership:
    names: tuple[str, ...]
    """The reference group is the first."""
    codes: Integers
    """Each person's group, or -1."""

    @classmethod
    def of(cls, data: Responses, group: object, reference: object = None) -> "Membership":
        """People without a score belong to no group."""
        if group is None:
            if reference is not None:
                raise InputError("reference= names one of the groups, so it needs group=.")
            return cls((EVERYONE,), np.zeros(len(data), np.int32))
        names, codes = as_categories(person_variable(data.variables, len(data), group, "group"))
        codes = np.where(data.totals.present, codes, -1)
        order = np.unique(codes[codes >= 0]).tolist()
        if not order:
            raise InputError("group= is empty for everyone who has a score.")
        if len(order) > min(MOST_GROUPS, max(2, data.weights.people // 3)):
            raise InputError(f"group= has {len(order):,} values for {people(data.weights.people)}. Use fewer groups.")
        if reference is not None:
            order.sort(key=lambda code: names[code] != cell_text(reference))
            if names[order[0]] != cell_text(reference):
                raise InputError(
                    f"reference={reference!r} is not a group. They are {listing(names[i] for i in order)}."
                )
        places = np.full(len(names) + 1, -1, np.int32)
        places[order] = np.arange(len(order))
        return cls(tuple(names[code] for code in order), places[codes])

    def among(self, kept: Flags) -> "Membership":
        return Membership(self.names, np.where(kept, self.codes, -1))

    @property
    def answers(self) -> list[Coded]:
        """To the `Population` item of each group but the reference."""
        members = (self.codes == code for code in range(1, len(self.names)))
        return [Coded(compact(own), np.zeros(np.count_nonzero(own), np.int8), 1) for own in members]


def linking_notes(names: Sequence[str], answers: Sequence[Coded], anchored: Flags, groups: Membership) -> list[str]:
    """Say where items fall into sets that nobody's answers join, and refuse groups that nothing joins."""
    count, present = len(answers), groups.codes >= 0
    if any(len(coded.codes) == np.count_nonzero(present) for coded in answers):
        return []
    # Each person joins all of their items to their last one.
    last = np.zeros(len(present), np.int32)
    for index, coded in enumerate(answers):
        last[coded.who] = index
    links = [_from(index, last[coded.who]) for index, coded in enumerate(answers)]
    links.append(_from(int(anchored.argmax()), np.flatnonzero(anchored)))
    sets = _components(links, count)
    links += [_from(count + code, last[groups.codes == code]) for code in range(len(groups.names))]
    joined = _components(links, count + len(groups.names))[count:]
    if (apart := np.flatnonzero(joined != joined[0])).size:
        raise InputError(
            f"No item links the group {listing(repr(groups.names[code]) for code in apart)} to {groups.names[0]!r}, so "
            "their means cannot be compared. Add common items or anchors, or leave out group= to assume equal groups."
        )
    if not sets.any():
        return []
    firsts = listing((names[index] for index in np.unique(sets, return_index=True)[1]), 4)
    return [
        f"The items fall into {sets.max() + 1} sets that share no person (those with {firsts}). They are on one scale "
        "only by assuming that equal groups took them."
    ]


def _from(node: int, others: Integers) -> Integers:
    distinct = np.flatnonzero(np.bincount(others))
    return np.stack([np.full(len(distinct), node), distinct])


def _components(links: list[Integers], size: int) -> Integers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])
