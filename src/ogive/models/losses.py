"""How badly items fit tabulated answers: minus the log-likelihood, or a sum of squares. Each item is one block.

`design` is an ability for each row of the table, or items x terms x rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.models.item_set import Batch, ItemSet
from ogive.optimise.loss import Quadratic


@dataclass(frozen=True)
class Likelihood:
    """-Σ count x log P(category | row). The counts are observed in a regression, and expected in a calibration."""

    items: ItemSet
    design: Floats
    counts: Floats
    """Items x categories x rows."""

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        value = np.zeros(len(values))
        for batch, counts in self._batches(values, among):
            log_probabilities = batch.family.log_probabilities_at(batch.values, batch.design)
            value[batch.items] -= np.einsum("ikr,ikr->i", counts, log_probabilities)
        return value

    def quadratic(
        self,
        values: Floats,
        among: Flags | None = None,
        on_batch: Callable[[Batch, Floats, Floats], None] | None = None,
    ) -> Quadratic:
        """With Fisher's expected information, so that Newton's method becomes Fisher scoring.

        `on_batch` is for a caller who needs the same derivatives. It is given each batch, its derivatives (items x
        parameters x cells) and its fitted counts (items x 1 x cells), where cells are categories x rows, flattened.
        """
        value, gradient, information = result = Quadratic.zeros(values)
        for batch, counts in self._batches(values, among):
            items, size = batch.items, batch.values.shape[1]
            log_probabilities, derivatives = batch.family.parameter_derivatives(batch.values, batch.design)
            derivatives = derivatives.reshape(len(items), size, -1)
            fitted = (np.exp(log_probabilities) * counts.sum(axis=1, keepdims=True)).reshape(len(items), 1, -1)
            value[items] -= np.einsum("ikr,ikr->i", counts, log_probabilities)
            gradient[items, :size] -= np.einsum("ipc,ic->ip", derivatives, counts.reshape(len(items), -1))
            information[items, :size, :size] += (derivatives * fitted) @ derivatives.swapaxes(1, 2)
            if on_batch is not None:
                on_batch(batch, derivatives, fitted)
        return result

    def gradient_covariance(self, values: Floats) -> Floats:
        """Σ count x gradient x gradientᵀ over answers: the middle of a sandwich, if the counts are squared weights."""
        covariance = Quadratic.zeros(values).information
        for batch, counts in self._batches(values, None):
            derivatives, size = batch.family.parameter_derivatives(batch.values, batch.design)[1], batch.values.shape[1]
            weighted = derivatives * counts[:, None]
            covariance[batch.items, :size, :size] += np.einsum("ipkr,iqkr->ipq", weighted, derivatives)
        return covariance

    def starting_values(self) -> list[Floats]:
        """Guesses from the counts' moments, for an ability that is roughly a z-score."""
        ability = self.design[None] if self.design.ndim == 1 else self.design[:, 0]
        ability = np.broadcast_to(ability, self.counts[:, 0].shape)
        totals = self.counts.sum(axis=2, dtype=float)
        sums = np.einsum("ikr,ir->ik", self.counts, ability)
        size = np.maximum(totals.sum(axis=1), 1e-12)
        spread = np.einsum("ikr,ir,ir->i", self.counts, ability, ability) - sums.sum(axis=1) ** 2 / size
        centred = np.arange(totals.shape[1]) - (totals @ np.arange(totals.shape[1]) / size)[:, None]
        # Near a slope of 0, the covariance of score and ability is the slope times the variances of both.
        variances = (totals * centred**2).sum(axis=1) * spread / size
        slopes = (centred * sums).sum(axis=1) / np.maximum(variances, 1e-12)
        return self.items.starting_values(totals, np.clip(slopes, -3, 3))

    def _batches(self, values: Floats, among: Flags | None) -> Iterator[tuple[Batch, Floats]]:
        for batch in self.items.batches(values, self.design, among):
            yield batch, np.asarray(self.counts[batch.items, : batch.family.categories, batch.rows], float)


@dataclass(frozen=True)
class Squares:
    """Σ (score - expected score)² / (2 x variance). A right-or-wrong item scores 0 or 1."""

    items: ItemSet
    design: Floats
    moments: Floats
    """Items x 3 x rows: how many scores there are, their mean, and their sum of squares about it."""
    variances: Floats
    """A rough variance for each item, which puts its loss on the scale of a log-likelihood."""

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        return self.quadratic(values, among).value

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        """With the Gauss-Newton information."""
        value, gradient, information = Quadratic.zeros(values)
        for items, counts, residuals, squares, derivatives in self._batches(values, among):
            size = derivatives.shape[1]
            value[items] += squares.sum(axis=1) / 2
            gradient[items, :size] -= np.einsum("ipr,ir->ip", derivatives, counts * residuals)
            information[items, :size, :size] += (derivatives * counts[:, None]) @ derivatives.swapaxes(1, 2)
        scale = self.variances
        return Quadratic(value / scale, gradient / scale[:, None], information / scale[:, None, None])

    def gradient_covariance(self, values: Floats) -> Floats:
        """As `Likelihood.gradient_covariance`."""
        covariance = Quadratic.zeros(values).information
        for items, _, _, squares, derivatives in self._batches(values, None):
            size = derivatives.shape[1]
            covariance[items, :size, :size] += (derivatives * squares[:, None]) @ derivatives.swapaxes(1, 2)
        return covariance / self.variances[:, None, None] ** 2

    def _batches(
        self, values: Floats, among: Flags | None
    ) -> Iterator[tuple[Integers, Floats, Floats, Floats, Floats]]:
        """Each batch's items; and by row, their counts, mean residuals, sums of squared residuals, and derivatives."""
        for family, items, rows, part, design in self.items.batches(values, self.design, among):
            counts, observed, within = self.moments[items, :, rows].swapaxes(0, 1)
            means, derivatives = family.mean_derivatives(part, design, np.arange(family.categories, dtype=float)[None])
            yield items, counts, observed - means, within + counts * (observed - means) ** 2, derivatives
