"""What the solver minimises: a `Loss` with one term for each block, such as minus a log-likelihood."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ogive.arrays import Flags, Floats


class Quadratic(NamedTuple):
    """A loss near one point, block by block: value + gradientᵀ step + stepᵀ information step / 2."""

    value: Floats
    gradient: Floats
    information: Floats
    """Blocks x parameters x parameters. It stands in for the Hessian, and must be positive semi-definite."""

    @classmethod
    def zeros(cls, values: Floats) -> "Quadratic":
        return cls(np.zeros(len(values)), np.zeros(values.shape), np.zeros((*values.shape, values.shape[1])))

    def plus(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(*map(np.add, self, other))


class Loss(Protocol):
    """`among` flags the blocks that the caller needs, or is None for all. The others may be left at 0."""

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        """One number for each block; NaN or infinite where its parameters are not allowed."""

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic: ...


@dataclass(frozen=True)
class Penalised:
    """A loss plus a penalty, such as `Priors`."""

    loss: Loss
    penalty: Loss

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.loss.value(values, among) + self.penalty.value(values, among)

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        return self.loss.quadratic(values, among).plus(self.penalty.quadratic(values, among))


@dataclass(frozen=True)
class Subset:
    """The loss of the chosen blocks, as a smaller problem that has no others. Those stay at `values`."""

    loss: Loss
    values: Floats
    chosen: Flags

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.loss.value(*self._embedded(values, among))[self.chosen]

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        return Quadratic(*(array[self.chosen] for array in self.loss.quadratic(*self._embedded(values, among))))

    def _embedded(self, values: Floats, among: Flags | None) -> tuple[Floats, Flags]:
        whole, wanted = self.values.copy(), self.chosen.copy()
        whole[self.chosen], wanted[self.chosen] = values, True if among is None else among
        return whole, wanted
