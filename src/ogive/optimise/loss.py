"""What the solver minimises: minus the log-likelihood of category counts, or a sum of squares, with priors added."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.models.family import Family
from ogive.models.item_set import ItemSet
from ogive.optimise.priors import Priors

_Piece = tuple[Family, Integers, Floats, Floats, Floats]  # a family, some of its items, their values, design and counts
_Onlooker = Callable[[Family, Integers, Floats, Floats, Floats], None]
"""Is shown each piece's family, items, design, derivatives and expected counts, which then need not be found twice."""


class Quadratic(NamedTuple):
    """A loss near one point, item by item."""

    value: Floats
    gradient: Floats
    information: Floats

    def with_priors(self, priors: Priors, values: Floats, among: Flags | None = None) -> "Quadratic":
        if not priors.parts:
            return self
        pull, curvature = priors.derivatives(values, among)
        return Quadratic(self.value + priors.penalty(values, among), self.gradient + pull, self.information + curvature)


class Loss(Protocol):
    """Only the items that are `among` those wanted need be worked out. The others get 0."""

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        """One number an item; NaN or infinite where its parameters are not allowed."""

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic: ...


class _OfCounts(ABC):
    """Minus the log-likelihood of category counts."""

    @abstractmethod
    def _pieces(self, values: Floats, among: Flags | None) -> Iterator[_Piece]: ...

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        value = np.zeros(len(values))
        for family, items, own, at, counts in self._pieces(values, among):
            value[items] -= np.einsum("ikr,ikr->i", counts, family.log_probabilities(own, at))
        return value

    def quadratic(self, values: Floats, among: Flags | None = None, also: _Onlooker | None = None) -> Quadratic:
        """With the expected information, which is never negative, however far the values are from a maximum."""
        value, gradient = np.zeros(len(values)), np.zeros(values.shape)
        information = np.zeros((*values.shape, values.shape[1]))
        for family, items, own, at, counts in self._pieces(values, among):
            size = own.shape[1]
            log_probabilities, derivatives = family.derivatives(own, at)
            derivatives = derivatives.reshape(len(items), size, -1)
            expected = family.expected_counts(log_probabilities, counts).reshape(len(items), 1, -1)
            value[items] -= np.einsum("ikr,ikr->i", counts, log_probabilities)
            gradient[items, :size] -= np.einsum("ipc,ic->ip", derivatives, counts.reshape(len(items), -1))
            information[items, :size, :size] += (derivatives * expected) @ derivatives.swapaxes(1, 2)
            if also is not None:
                also(family, items, at, derivatives, expected)
        return Quadratic(value, gradient, information)


@dataclass(frozen=True)
class ExpectedLikelihood(_OfCounts):
    """In a calibration, where some items may have their counts at other abilities than the rest."""

    items: ItemSet
    parts: list[tuple[Flags | None, Floats, Floats]]
    """Which items, or None for all; their abilities; and those items x categories x abilities."""

    def _pieces(self, values: Floats, among: Flags | None) -> Iterator[_Piece]:
        for members, abilities, counts in self.parts:
            wanted = among if members is None else members if among is None else members & among
            places = self.items.places(members)[0]
            for family, items, rows, own, at in self.items.batches(values, abilities, wanted):
                yield family, items, own, at, counts[places[items], : family.categories, rows]


@dataclass(frozen=True)
class Likelihood(_OfCounts):
    items: ItemSet
    design: Floats
    """An ability for each row, or items x terms x rows."""
    counts: Floats
    """Items x categories x rows."""

    def _pieces(self, values: Floats, among: Flags | None) -> Iterator[_Piece]:
        for family, items, rows, own, at in self.items.batches(values, self.design, among):
            yield family, items, own, at, np.asarray(self.counts[items, : family.categories, rows], float)

    def score_variance(self, values: Floats) -> Floats:
        """Each answer's gradient times itself, added up: the filling of a sandwich, if `counts` are squared weights."""
        variance = np.zeros((*values.shape, values.shape[1]))
        for family, items, own, at, counts in self._pieces(values, None):
            derivatives, size = family.derivatives(own, at)[1], own.shape[1]
            weighted = derivatives * counts[:, None]
            variance[items, :size, :size] += np.einsum("ipkr,iqkr->ipq", weighted, derivatives)
        return variance

    def starts(self) -> list[Floats]:
        """Starting values from the counts' moments, for an ability that is roughly a z-score."""
        ability = self.design[None] if self.design.ndim == 1 else self.design[:, 0]
        ability = np.broadcast_to(ability, self.counts[:, 0].shape)
        totals = self.counts.sum(axis=2, dtype=float)
        sums = np.einsum("ikr,ir->ik", self.counts, ability)
        size = np.maximum(totals.sum(axis=1), 1e-12)
        spread = np.einsum("ikr,ir,ir->i", self.counts, ability, ability) - sums.sum(axis=1) ** 2 / size
        steps = np.arange(totals.shape[1]) - (totals @ np.arange(totals.shape[1]) / size)[:, None]
        # Near a slope of 0, the covariance of score and ability is the slope times the variances of both.
        variances = (totals * steps**2).sum(axis=1) * spread / size
        return self.items.starts(totals, np.clip((steps * sums).sum(axis=1) / np.maximum(variances, 1e-12), -3, 3))


@dataclass(frozen=True)
class Squares:
    """Half the sum of squared residuals, over a rough variance. A right-or-wrong item scores 0 or 1."""

    items: ItemSet
    design: Floats
    moments: Floats
    """Items x 3 x rows: how many scores there are, their mean, and their sum of squares about it."""
    variances: Floats

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.quadratic(values, among).value

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        """With Gauss and Newton's information."""
        value, gradient = np.zeros(len(values)), np.zeros(values.shape)
        information = np.zeros((*values.shape, values.shape[1]))
        for items, counts, residuals, squares, derivatives in self._pieces(values, among):
            size = derivatives.shape[1]
            value[items] += squares.sum(axis=1) / 2
            gradient[items, :size] -= np.einsum("ipr,ir->ip", derivatives, counts * residuals)
            information[items, :size, :size] += (derivatives * counts[:, None]) @ derivatives.swapaxes(1, 2)
        scale = self.variances
        return Quadratic(value / scale, gradient / scale[:, None], information / scale[:, None, None])

    def score_variance(self, values: Floats) -> Floats:
        variance = np.zeros((*values.shape, values.shape[1]))
        for items, _, _, squares, derivatives in self._pieces(values):
            size = derivatives.shape[1]
            variance[items, :size, :size] += (derivatives * squares[:, None]) @ derivatives.swapaxes(1, 2)
        return variance / self.variances[:, None, None] ** 2

    def _pieces(
        self, values: Floats, among: Flags | None = None
    ) -> Iterator[tuple[Integers, Floats, Floats, Floats, Floats]]:
        for family, items, rows, own, at in self.items.batches(values, self.design, among):
            counts, observed, within = self.moments[items, :, rows].swapaxes(0, 1)
            means, derivatives = family.mean_derivatives(own, at, np.arange(family.categories, dtype=float)[None])
            yield items, counts, observed - means, within + counts * (observed - means) ** 2, derivatives


@dataclass(frozen=True)
class Penalised:
    loss: Loss
    priors: Priors

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.loss.value(values, among) + self.priors.penalty(values, among)

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        return self.loss.quadratic(values, among).with_priors(self.priors, values, among)


@dataclass(frozen=True)
class Part:
    """The loss of some items, as if there were no others. Those stay at `values`."""

    loss: Loss
    values: Floats
    which: Flags

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.loss.value(*self._in_place(values, among))[self.which]

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        return Quadratic(*(each[self.which] for each in self.loss.quadratic(*self._in_place(values, among))))

    def _in_place(self, values: Floats, among: Flags | None) -> tuple[Floats, Flags]:
        whole, wanted = self.values.copy(), self.which.copy()
        whole[self.which], wanted[self.which] = values, True if among is None else among
        return whole, wanted


def observed_information(loss: Loss, values: Floats, bounds: tuple[Floats, Floats]) -> Floats:
    """Second derivatives, by differencing the exact gradient, so that a family need only supply first derivatives."""
    lower, upper = bounds
    # The step shrinks near a bound, where curvature can be extreme, and is one-sided on it.
    room = np.minimum(values - lower, upper - values)
    steps = np.clip(1e-3 * room, 1e-9, 1e-5)
    columns = []
    for direction in np.eye(values.shape[1]):
        above = np.minimum(values + steps * direction, upper)
        below = np.maximum(values - steps * direction, lower)
        width = (above - below) @ direction
        columns.append((loss.quadratic(above).gradient - loss.quadratic(below).gradient) / width[:, None])
    second = np.stack(columns, axis=2)
    return np.asarray((second + second.swapaxes(1, 2)) / 2)
