"""Groups of people, each with its own distribution of ability, and whether the answers put them on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Integers
from ogive.data.column import code_type
from ogive.data.frames import cell_text
from ogive.data.item import Coded
from ogive.data.responses import Responses
from ogive.data.variables import as_categories, person_variable
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.messages import Message, Typed
from ogive.wording import listing, people

EVERYONE = "all"
MOST_GROUPS = 300


@dataclass(frozen=True)
class Group:
    """Some people, with the mean and the variance of their ability."""

    name: str
    mean: float = 0.0
    variance: float = 1.0

    @property
    def sd(self) -> float:
        return float(self.variance**0.5)


@dataclass(frozen=True)
class Membership:
    """Who is in which group."""

    names: tuple[str, ...]
    """The reference group is the first."""
    codes: Integers
    """Each person's group, or -1."""

    @classmethod
    def of(cls, data: Responses, group: object, reference: object = None) -> "Membership":
        """People without a score belong to no group."""
        if group is None:
            if reference is not None:
                raise InputError(Message("{reference} names one of the groups, so it needs {group}."))
            return cls((EVERYONE,), np.zeros(len(data), np.int32))
        names, codes = as_categories(person_variable(data.variables, len(data), group, "group"))
        codes = np.where(data.totals.present, codes, -1)
        order = np.unique(codes[codes >= 0]).tolist()
        if not order:
            raise InputError(Message("{group} is empty for everyone who has a score."))
        if len(order) > min(MOST_GROUPS, max(2, data.weights.people // 3)):
            size = people(data.weights.people)
            raise InputError(Message("{group} has {:,} values for {}. Use fewer groups.", len(order), size))
        if reference is not None:
            order.sort(key=lambda code: names[code] != cell_text(reference))
            if names[order[0]] != cell_text(reference):
                known = listing(Typed(names[code], names[code]) for code in order)
                raise InputError(Message("{reference} is not a group. They are {}.", known, reference=reference))
        places = np.full(len(names) + 1, -1, np.int32)
        places[order] = np.arange(len(order))
        return cls(tuple(names[code] for code in order), places[codes])

    def sizes(self, weights: Weights) -> list[int]:
        """How many people are in each group."""
        return [weights[self.codes == code].people for code in range(len(self.names))]

    def among(self, kept: Flags) -> "Membership":
        return Membership(self.names, np.where(kept, self.codes, -1))

    @property
    def coded(self) -> Coded | None:
        """As `pack` takes the groups. Somebody who is in none has no answers either."""
        count = len(self.names)
        return Coded(slice(None), np.maximum(self.codes, 0).astype(code_type(count)), count) if count > 1 else None


def linking_notes(names: Sequence[str], answers: Sequence[Coded], anchored: Flags, groups: Membership) -> list[str]:
    """Say where items fall into sets that nobody's answers join, and refuse groups that nothing joins."""
    count, present = len(answers), groups.codes >= 0
    if any(len(coded.codes) == np.count_nonzero(present) for coded in answers):
        return []
    # Each person joins all of their items to their last one.
    last = np.zeros(len(present), np.int32)
    for index, coded in enumerate(answers):
        last[coded.who] = index
    links = [_edges(index, last[coded.who]) for index, coded in enumerate(answers)]
    links.append(_edges(int(anchored.argmax()), np.flatnonzero(anchored)))
    sets = _components(links, count)
    links += [_edges(count + code, last[groups.codes == code]) for code in range(len(groups.names))]
    joined = _components(links, count + len(groups.names))[count:]
    if (apart := np.flatnonzero(joined != joined[0])).size:
        template = (
            "No item links the group {} to {}, so their means cannot be compared. Add common items or anchors, "
            "or leave out {group} to assume equal groups."
        )
        labels = list(map(Typed, groups.names))
        raise InputError(Message(template, listing(labels[code] for code in apart), labels[0]))
    if not sets.any():
        return []
    firsts = listing((names[index] for index in np.unique(sets, return_index=True)[1]), 4)
    return [
        f"The items fall into {sets.max() + 1} sets that share no person (those with {firsts}). They are on one scale "
        "only by assuming that equal groups took them."
    ]


def _edges(node: int, others: Integers) -> Integers:
    """2 x edges of a graph: from one node to each of the others."""
    distinct = np.flatnonzero(np.bincount(others))
    return np.stack([np.full(len(distinct), node), distinct])


def _components(links: list[Integers], size: int) -> Integers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])
