"""Items of any mix of families, as one rectangle of parameters."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.models.family import Family
from ogive.progress import checkpoint

IMPOSSIBLE = -1e30
"""The log-probability of a category that an item does not have. It is finite so that a count of 0 cancels it."""

_CELLS_AT_ONCE = 16_384  # items x rows: the temporaries of one batch then stay in the processor's cache


class ItemSet:
    """`values` is items x `width`; an item with fewer parameters or categories than the largest is padded."""

    def __init__(self, families: Sequence[Family]) -> None:
        self.families = tuple(families)
        members: dict[Family, list[int]] = {}
        for family, run in groupby(range(len(families)), self.families.__getitem__):  # hashing a family is slow
            members.setdefault(family, []).extend(run)
        self.groups = {family: np.array(indices) for family, indices in members.items()}
        self._found: dict[tuple[str, ...], Flags] = {}
        self.width = max(len(family.parameters) for family in members)
        self.categories = max(1, *(family.categories for family in members))

    def __len__(self) -> int:
        return len(self.families)

    def named(self, *names: str) -> Flags:
        """Where in `values` the parameters with these names are."""
        if names not in self._found:
            self._found[names] = np.logical_or.reduce([self._names == name for name in names])
            self._found[names].flags.writeable = False
        return self._found[names]

    @cached_property
    def used(self) -> Flags:
        return ~self.named("")

    @cached_property
    def parameter_places(self) -> Integers:
        """Each parameter's place in one list of all that are `used`."""
        return np.cumsum(self.used).reshape(self.used.shape) - 1

    @cached_property
    def units(self) -> Floats:
        """What one logit comes to in each parameter."""
        return self._by_family(
            lambda family: family.unit / np.array([np.max(each.weights) for each in family.parameters]), 1.0
        )

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        lower = self._by_family(lambda family: np.array([each.lower for each in family.parameters]), -np.inf)
        upper = self._by_family(lambda family: np.array([each.upper for each in family.parameters]), np.inf)
        return lower, upper

    def slope_sizes(self, values: Floats) -> Floats:
        """Each item's largest slope, in logits and without its sign."""
        return np.asarray(np.abs(values / self.units).max(axis=1, where=self._slopes, initial=0))

    def batches(
        self, values: Floats, design: Floats, among: Flags | None = None
    ) -> Iterator[tuple[Family, Integers, slice, Floats, Floats]]:
        """Pieces of bounded size: a family, which items and rows, and their values and design.

        `design` is items x terms x rows, or just a list of abilities. `among` leaves the other items out.
        """
        design = design[None, None] if design.ndim == 1 else design
        for family, everyone in self.groups.items():
            members = everyone if among is None else everyone[among[everyone]]
            cells = _CELLS_AT_ONCE // max(1, family.categories * len(family.parameters) // 8)
            rows_at_once = max(1, min(design.shape[2], cells))
            items_at_once = max(1, cells // rows_at_once)
            for first in range(0, len(members), items_at_once):
                items = members[first : first + items_at_once]
                own = values[items, : len(family.parameters)]
                for start in range(0, design.shape[2], rows_at_once):
                    checkpoint()
                    rows = slice(start, start + rows_at_once)
                    yield family, items, rows, own, design[items, :, rows] if len(design) > 1 else design[:, :, rows]

    def log_probabilities(self, values: Floats, ability: Floats, only: Flags | None = None) -> Floats:
        """Items x categories x rows. Here and below, `only` chooses the items."""
        places, count = self.places(only)
        result = np.full((count, self.categories, ability.shape[-1]), IMPOSSIBLE)
        for family, items, rows, own, at in self.batches(values, ability, only):
            result[places[items], : family.categories, rows] = family.log_probabilities(own, at)
        return result

    def derivatives(self, values: Floats, ability: Floats) -> Floats:
        """Of the log-probabilities: items x parameters x categories x rows."""
        result = np.zeros((len(self), self.width, self.categories, ability.shape[-1]))
        for family, items, rows, own, at in self.batches(values, ability):
            result[items, : own.shape[1], : family.categories, rows] = family.derivatives(own, at)[1]
        return result

    def information(self, values: Floats, ability: Floats, only: Flags | None = None) -> Floats:
        """What each item tells about ability: items x rows."""
        places, count = self.places(only)
        result = np.empty((count, ability.shape[-1]))
        for family, items, rows, own, at in self.batches(values, ability, only):
            result[places[items], rows] = family.information(own, at)
        return result

    def bias(self, values: Floats, ability: Floats, only: Flags | None = None) -> Floats:
        """Each item's part in Warm's correction, the sum of P' P'' / P over its categories: items x rows."""
        (places, count), step = self.places(only), 1e-5
        result = np.empty((count, ability.shape[-1]))
        for family, items, rows, own, at in self.batches(values, ability, only):
            log_probabilities, rise = family.ability_derivatives(own, at)
            above, below = (family.ability_derivatives(own, at + move)[1] for move in (step, -step))
            bend = (above - below) / (2 * step) + rise**2
            result[places[items], rows] = (np.exp(log_probabilities) * rise * bend).sum(axis=1)
        return result

    def places(self, only: Flags | None) -> tuple[Integers, int]:
        """Each item's row in an array of only these items, and how many they are."""
        if only is None:
            return self._numbers, len(self)
        return np.cumsum(only) - 1, int(np.count_nonzero(only))

    def starts(self, totals: Floats, slopes: Floats) -> list[Floats]:
        """Every family's starting values; one with fewer than the others repeats its last."""
        own = {
            family: family.starts(totals[items, : family.categories], slopes[items])
            for family, items in self.groups.items()
        }

        def start(turn: int) -> Floats:
            return self._by_family(lambda family: own[family][min(turn, len(own[family]) - 1)], 0.0)

        return [start(turn) for turn in range(max(map(len, own.values())))]

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        values = values.copy()
        for family, items in self.groups.items():
            values[items] = family.put_in_order(values[items], movable[items])
        return values

    def substitution(self, old_terms: Floats) -> Floats:
        """Items x parameters x parameters: see `Family.substitution`."""
        matrices = np.tile(np.eye(self.width), (len(self), 1, 1))
        for family, items in self.groups.items():
            size = len(family.parameters)
            matrices[items, :size, :size] = family.substitution(old_terms)
        return matrices

    def rescaled(self, values: Floats, shift: float, stretch: float) -> Floats:
        """The same curves, when ability becomes (ability - shift) / stretch."""
        per_shift, per_stretch = self.moves(values)
        return np.asarray(values + shift * per_shift + (stretch - 1) * per_stretch)

    def moves(self, values: Floats) -> tuple[Floats, Floats]:
        """What `rescaled` adds to the values for each unit of shift, and of stretch."""
        return (self._shifting @ values[:, :, None])[:, :, 0], self._slopes * values

    def irt_form(self, values: Floats) -> tuple[Floats, Floats]:
        converted, jacobian = values.copy(), np.zeros((len(self), self.width, self.width))
        for family, items in self.groups.items():
            size = len(family.parameters)
            converted[items, :size], jacobian[items, :size, :size] = family.irt_form(values[items, :size])
        return converted, jacobian

    def _by_family(self, rows: Callable[[Family], Floats], padding: float) -> Floats:
        result = np.full((len(self), self.width), padding)
        for family, items in self.groups.items():
            result[items, : len(family.parameters)] = rows(family)
        return result

    @cached_property
    def _numbers(self) -> Integers:
        return np.arange(len(self))

    @cached_property
    def _shifting(self) -> Floats:
        return self.substitution(np.ones((1, 2))) - np.eye(self.width)

    @cached_property
    def _slopes(self) -> Flags:
        return self.named("slope")

    @cached_property
    def _names(self) -> np.ndarray[tuple[int, ...], np.dtype[np.object_]]:
        names = np.full((len(self), self.width), "", dtype=object)
        for family, items in self.groups.items():
            names[items, : len(family.parameters)] = [parameter.name for parameter in family.parameters]
        return names
