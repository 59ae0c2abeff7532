"""Items of any mix of families, as one rectangular array of parameters."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.models.family import Family, Parameter, Role, Shape
from ogive.optimise.constraints import Constraints
from ogive.progress import checkpoint

IMPOSSIBLE = -1e30
"""The log-probability of a category that an item does not have. It is finite so that a count of 0 cancels it."""

_CELLS_AT_ONCE = 16_384  # items x rows: the temporaries of one batch then stay in the processor's cache


class Batch(NamedTuple):
    """Some items of one family at some rows of the design, with the `values` and `design` that the family takes."""

    family: Family
    items: Integers
    rows: slice
    values: Floats
    design: Floats


class ItemSet:
    """The families of a test's items, with no parameter values: methods take those as `values`, items x `width`.

    An item with fewer parameters or categories than the largest is padded. Where a method takes a `design`, that may
    be just a list of abilities.
    """

    def __init__(self, families: Sequence[Family]) -> None:
        self.families = tuple(families)
        members: dict[Family, list[int]] = {}
        for family, run in groupby(range(len(families)), self.families.__getitem__):  # hashing a family is slow
            members.setdefault(family, []).extend(run)
        self._members = {family: np.array(indices) for family, indices in members.items()}
        self.width = max(len(family.parameters) for family in members)
        self.categories = max(1, *(family.categories for family in members))

    def __len__(self) -> int:
        return len(self.families)

    def with_role(self, *roles: Role) -> Flags:
        """Items x parameters: those that have any of these roles."""
        return np.asarray((self._roles & sum(1 << role.value for role in roles)) > 0)

    def with_shape(self, shape: Shape) -> Flags:
        """For each item, whether its family has this shape."""
        return np.asarray(self._by_family(lambda family: family.shape is shape)[:, 0] > 0)

    @cached_property
    def used(self) -> Flags:
        """Items x parameters: those that are not padding."""
        return self._roles > 0

    @cached_property
    def loadings(self) -> Flags:
        return self.with_role(Role.LOADING)

    @cached_property
    def units(self) -> Floats:
        """Items x parameters: what one logit in the predictor comes to in each."""
        weights = self._by_parameter(lambda parameter: np.abs(parameter.weights).max(), 1.0)
        return self._by_family(lambda family: family.unit, 1.0) / weights

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        return self._by_parameter(lambda each: each.lower, -np.inf), self._by_parameter(lambda each: each.upper, np.inf)

    def unconstrained(self) -> Constraints:
        """Every parameter free, within its family's bounds."""
        return Constraints.independent(self.used, *self.bounds)

    def slope_sizes(self, values: Floats) -> Floats:
        """Each item's largest loading, in logits and without its sign."""
        return np.asarray(np.abs(values / self.units).max(axis=1, where=self.loadings, initial=0))

    def batches(self, values: Floats, design: Floats, among: Flags | None = None) -> Iterator[Batch]:
        """Cut the work on all items, or those flagged in `among`, into batches of bounded size."""
        design = design[None, None] if design.ndim == 1 else design
        for family, everyone in self._members.items():
            members = everyone if among is None else everyone[among[everyone]]
            cells = _CELLS_AT_ONCE // max(1, family.categories * len(family.parameters) // 8)
            rows_at_once = max(1, min(design.shape[2], cells))
            items_at_once = max(1, cells // rows_at_once)
            for first in range(0, len(members), items_at_once):
                items = members[first : first + items_at_once]
                for start in range(0, design.shape[2], rows_at_once):
                    checkpoint()
                    rows = slice(start, start + rows_at_once)
                    part = design[items, :, rows] if len(design) > 1 else design[:, :, rows]
                    yield Batch(family, items, rows, values[items, : len(family.parameters)], part)

    def log_probabilities(self, values: Floats, design: Floats) -> Floats:
        """Items x categories x rows."""
        result = np.full((len(self), self.categories, design.shape[-1]), IMPOSSIBLE)
        for family, items, rows, *arguments in self.batches(values, design):
            result[items, : family.categories, rows] = family.log_probabilities_at(*arguments)
        return result

    def parameter_derivatives(self, values: Floats, design: Floats) -> Floats:
        """The derivatives of the log-probabilities: items x parameters x categories x rows."""
        result = np.zeros((len(self), self.width, self.categories, design.shape[-1]))
        for family, items, rows, *arguments in self.batches(values, design):
            derivatives = family.parameter_derivatives(*arguments)[1]
            result[items, : len(family.parameters), : family.categories, rows] = derivatives
        return result

    def information(self, values: Floats, design: Floats, among: Flags | None = None) -> Floats:
        """Fisher's information about ability: items x rows, for all items or those flagged in `among`."""
        places = np.cumsum(np.ones(len(self), bool) if among is None else among) - 1
        result = np.empty((places[-1] + 1, design.shape[-1]))
        for family, items, rows, *arguments in self.batches(values, design, among):
            result[places[items], rows] = family.information(*arguments)
        return result

    def warm_correction(self, values: Floats, design: Floats) -> Floats:
        """Each item's term in Warm's correction, the sum of P' P'' / P over its categories: items x rows."""
        result, step = np.empty((len(self), design.shape[-1])), 1e-5
        for family, items, rows, part, ability in self.batches(values, design):
            log_probabilities, first = family.ability_derivatives(part, ability)
            above, below = (family.ability_derivatives(part, ability + move)[1] for move in (step, -step))
            second = (above - below) / (2 * step) + first**2
            result[items, rows] = (np.exp(log_probabilities) * first * second).sum(axis=1)
        return result

    def starting_values(self, totals: Floats, slopes: Floats) -> list[Floats]:
        """See `Family.starting_values`. A family with fewer guesses than the others repeats its last."""
        guesses = {
            family: family.starting_values(totals[items, : family.categories], slopes[items])
            for family, items in self._members.items()
        }

        def guess(turn: int) -> Floats:
            return self._by_family(lambda family: guesses[family][min(turn, len(guesses[family]) - 1)])

        return [guess(turn) for turn in range(max(map(len, guesses.values())))]

    def put_in_order(self, values: Floats, movable: Flags) -> Floats:
        values = values.copy()
        for family, items in self._members.items():
            values[items] = family.put_in_order(values[items], movable[items])
        return values

    def change_of_terms(self, old_terms: Floats) -> Floats:
        """Items x parameters x parameters: see `Family.change_of_terms`."""
        matrices = np.tile(np.eye(self.width), (len(self), 1, 1))
        for family, items in self._members.items():
            size = len(family.parameters)
            matrices[items, :size, :size] = family.change_of_terms(old_terms)
        return matrices

    def rescaled(self, values: Floats, shift: float, stretch: float) -> Floats:
        """The values that give the same curves when ability becomes (ability - shift) / stretch."""
        by_shift, by_stretch = self.rescaling_derivatives(values)
        return np.asarray(values + shift * by_shift + (stretch - 1) * by_stretch)

    def rescaling_derivatives(self, values: Floats) -> tuple[Floats, Floats]:
        """The derivatives of `rescaled` by the shift and by the stretch, in both of which it is linear."""
        return (self._by_shift @ values[:, :, None])[:, :, 0], self.loadings * values

    def irt_form(self, values: Floats) -> tuple[Floats, Floats]:
        converted, jacobian = values.copy(), np.zeros((len(self), self.width, self.width))
        for family, items in self._members.items():
            size = len(family.parameters)
            converted[items, :size], jacobian[items, :size, :size] = family.irt_form(values[items, :size])
        return converted, jacobian

    def _by_family(self, rows: Callable[[Family], object], padding: float = 0.0) -> Floats:
        result = np.full((len(self), self.width), padding)
        for family, items in self._members.items():
            result[items, : len(family.parameters)] = rows(family)
        return result

    def _by_parameter(self, entry: Callable[[Parameter], float], padding: float = 0.0) -> Floats:
        return self._by_family(lambda family: list(map(entry, family.parameters)), padding)

    @cached_property
    def _by_shift(self) -> Floats:
        return self.change_of_terms(np.ones((1, 2))) - np.eye(self.width)

    @cached_property
    def _roles(self) -> Integers:
        """Items x parameters, with one bit set for each one's role."""
        return self._by_parameter(lambda parameter: 1 << parameter.role.value).astype(int)
