"""The grid on which one ability is integrated out by the rectangle rule, and how fine it must be."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Floats
from ogive.interpolation import interpolation_matrix, knots_around
from ogive.latent.kernels import table_width
from ogive.models.item_set import ItemSet

_FINEST, _COARSEST = 0.004, 0.4  # spacings, in SDs
_STEEP = 4.0  # logits for each SD
_ORDER, _LOGITS_BETWEEN_KNOTS = 8, 0.5  # polynomials through 8 knots so far apart follow a curve to about 1e-6
_NODES_WORTH_SAVING = 56


@dataclass(frozen=True)
class Grid:
    """`size` equally spaced *nodes*, from `reach` SDs below the mean to as far above it.

    On a long test, posteriors are far narrower than any bend in an item's curve. Curves are then evaluated at fewer
    *knots*, and interpolated to the nodes.
    """

    reach: float
    size: int
    knot_count: int | None = None

    @classmethod
    def spaced(cls, reach: float, spacing: float) -> Self:
        """With nodes no further apart than `spacing`."""
        return cls(reach, table_width(2 * reach / spacing + 1))

    def with_knots_for(self, steepness: float) -> Self:
        """With enough knots for curves this steep, in logits for each SD; or with none, if that would save little."""
        count = table_width(2 * self.reach * steepness / _LOGITS_BETWEEN_KNOTS + _ORDER)
        return replace(self, knot_count=count if count + _NODES_WORTH_SAVING <= self.size else None)

    def follows(self, steepness: float) -> bool:
        """Whether it has knots enough for curves this steep."""
        return (self.with_knots_for(steepness).knot_count or self.size) <= (self.knot_count or self.size)

    @property
    def spacing(self) -> float:
        return 2 * self.reach / (self.size - 1)

    @cached_property
    def nodes(self) -> Floats:
        return np.linspace(-self.reach, self.reach, self.size)

    @cached_property
    def log_weights(self) -> Floats:
        """Those of a standard normal ability. The weights add up to 1."""
        log_density = -(self.nodes**2) / 2
        return log_density - float(np.log(np.exp(log_density).sum()))

    @cached_property
    def knots(self) -> Floats:
        return knots_around(-self.reach, self.reach, self.knot_count, _ORDER) if self.knot_count else self.nodes

    def log_probabilities(self, items: ItemSet, values: Floats) -> Floats:
        """Items x categories x nodes."""
        at_knots = items.log_probabilities(values, self.knots)
        return np.tensordot(at_knots, self._interpolation, (-1, 1)) if self.knot_count else at_knots

    def onto_knots(self, counts: Floats) -> Floats:
        """Move counts from the nodes (the last axis) to the knots, keeping the sum of count x any curve the same."""
        return np.tensordot(counts, self._interpolation, (-1, 0)) if self.knot_count else counts

    @cached_property
    def _interpolation(self) -> Floats:
        return interpolation_matrix(self.knots, self.nodes, _ORDER)


def safe_spacing(items: ItemSet, values: Floats, most_answered: int, prior_precision: float) -> tuple[float, float]:
    """A spacing at which sums miss their integrals by under a part in 100,000; and the steepest item's steepness.

    The error is about exp(-2π² (SD / spacing)²) for a posterior with a given SD, and for a steep item about
    exp(-2π² / (slope x spacing)). Nobody's posterior is narrower than that of a person with the narrowest prior who
    answered the most informative items at their level. Steepness is in logits for each SD, and at least 1.
    """
    slopes, precision, steepest = np.maximum(items.slope_sizes(values), 1), prior_precision, 1.0
    for part in (slopes <= _STEEP, slopes > _STEEP):  # only a steep item's information needs a close look
        if not part.any():
            continue
        abilities = np.arange(-6, 6, max(2 / slopes[part].max(initial=_STEEP), _FINEST))
        information = items.information(values, abilities, part)
        # Where an item skips its middle categories, it is steeper than its slope says, and its information shows that.
        steepest = max(steepest, slopes[part].max(), 2 * information.max() ** 0.5)
        if most_answered < len(information):
            information = np.partition(information, -most_answered, axis=0)[-most_answered:]
        precision += information.sum(axis=0).max()
    steepest = min(float(steepest), 1 / _FINEST)
    return float(np.clip(1.2 * min(precision**-0.5, 1 / steepest), _FINEST, _COARSEST)), steepest
