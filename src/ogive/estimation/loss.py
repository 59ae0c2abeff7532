"""What the solver minimises: minus the log-likelihood of category counts, with priors added."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ogive.arrays import Floats
from ogive.estimation.priors import Priors
from ogive.models.item_set import ItemSet


class Quadratic(NamedTuple):
    """A loss near one point, item by item."""

    value: Floats
    gradient: Floats
    information: Floats


class Loss(Protocol):
    def value(self, values: Floats) -> Floats:
        """One number an item; NaN or infinite where its parameters are not allowed."""

    def quadratic(self, values: Floats) -> Quadratic: ...


@dataclass(frozen=True)
class Likelihood:
    items: ItemSet
    ability: Floats
    """A level for each row; items x rows where each item has its own."""
    counts: Floats
    """Items x categories x rows: observed in item regression, expected in calibration."""

    def value(self, values: Floats) -> Floats:
        value = np.zeros(len(values))
        for family, items, rows, own, at in self.items.batches(values, self.ability):
            counts = self.counts[items, : family.categories, rows]
            value[items] -= np.einsum("ikr,ikr->i", counts, family.log_probabilities(own, at))
        return value

    def quadratic(self, values: Floats) -> Quadratic:
        """With the expected information, which is never negative, however far the values are from a maximum."""
        value, gradient = np.zeros(len(values)), np.zeros(values.shape)
        information = np.zeros((*values.shape, values.shape[1]))
        for family, items, rows, own, at in self.items.batches(values, self.ability):
            size = own.shape[1]
            counts = self.counts[items, : family.categories, rows]
            log_probabilities, derivatives = family.derivatives(own, at)
            derivatives = derivatives.reshape(len(items), size, -1)
            expected = (np.exp(log_probabilities) * counts.sum(axis=1, keepdims=True)).reshape(len(items), 1, -1)
            value[items] -= np.einsum("ikr,ikr->i", counts, log_probabilities)
            gradient[items, :size] -= np.einsum("ipc,ic->ip", derivatives, counts.reshape(len(items), -1))
            information[items, :size, :size] += np.einsum("ipc,iqc->ipq", derivatives * expected, derivatives)
        return Quadratic(value, gradient, information)

    def starts(self) -> list[Floats]:
        """Starting values from the counts' moments, for an ability that is roughly a z-score."""
        totals, by_row = self.counts.sum(axis=2), self.counts.sum(axis=1)
        ability = np.broadcast_to(self.ability, by_row.shape)
        size = totals.sum(axis=1, keepdims=True)
        centred = ability - (by_row * ability).sum(axis=1, keepdims=True) / size
        steps = np.arange(totals.shape[1]) - totals @ np.arange(totals.shape[1])[:, None] / size
        covariance = np.einsum("ikr,ik,ir->i", self.counts, steps, centred)
        # Near a slope of 0, the covariance is the slope times the variances of both.
        variances = (totals * steps**2).sum(axis=1) * (by_row * centred**2).sum(axis=1) / size[:, 0]
        return self.items.starts(totals, np.clip(covariance / np.maximum(variances, 1e-12), -3, 3))


@dataclass(frozen=True)
class Penalised:
    loss: Loss
    priors: Priors

    def value(self, values: Floats) -> Floats:
        return self.loss.value(values) + self.priors.penalty(values)

    def quadratic(self, values: Floats) -> Quadratic:
        value, gradient, information = self.loss.quadratic(values)
        pull, curvature = self.priors.derivatives(values)
        information += curvature[:, :, None] * np.eye(values.shape[1])
        return Quadratic(value + self.priors.penalty(values), gradient + pull, information)


def observed_information(loss: Loss, values: Floats, bounds: tuple[Floats, Floats]) -> Floats:
    """Second derivatives, by differencing the exact gradient, so that a family need only supply first derivatives."""
    lower, upper = bounds
    # The step shrinks near a bound, where curvature can be extreme, and is one-sided on it.
    room = np.minimum(values - lower, upper - values)
    steps = np.clip(1e-3 * room, 1e-9, 1e-5)
    columns = []
    for direction in np.eye(values.shape[1]):
        above, below = np.minimum(values + steps * direction, upper), np.maximum(values - steps * direction, lower)
        width = (above - below) @ direction
        columns.append((loss.quadratic(above).gradient - loss.quadratic(below).gradient) / width[:, None])
    second = np.stack(columns, axis=2)
    return (second + second.swapaxes(1, 2)) / 2
