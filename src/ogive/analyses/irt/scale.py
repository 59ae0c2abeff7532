"""The scale that a calibration is reported on.

A fit works on the standard scale, where the reference group has mean 0 and SD 1. Anchors, and the unit slopes of the
Rasch models, set another scale, on which that group has some mean and SD. On the standard scale, an anchor with slope a
and intercept c has slope a x SD and intercept c + a x mean. That is linear in the mean and the SD, so those two are
fitted as shared parameters of the anchors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints

_LEAST_SD = 1e-3


@dataclass(frozen=True)
class Scale:
    """Reported ability is `mean + sd * standard ability`. A negative `sd` turns the scale round."""

    mean: float = 0.0
    sd: float = 1.0

    def reported(self, items: ItemSet, values: Floats) -> Floats:
        """Items' values, from the standard scale to this one."""
        return items.rescaled(values, -self.mean / self.sd, 1 / self.sd)

    def jacobian(self, items: ItemSet) -> Floats:
        """Of `reported`, by each item's values: items x parameters x parameters."""
        return np.stack([self.reported(items, np.tile(unit, (len(items), 1))) for unit in np.eye(items.width)], axis=2)


@dataclass(frozen=True, eq=False)
class AnchoredParameters:
    """The item parameters that are known on the reported scale, and which therefore define it."""

    items: ItemSet
    where: Flags
    values: Floats
    """Both are items x parameters."""

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """How many times the "mean" and the "sd" add to each parameter. One that is not estimated has no entry."""
        moves = (move * self.where for move in self.items.rescaling_derivatives(self.values * self.where))
        return {name: move for name, move in zip(("mean", "sd"), moves, strict=True) if move.any()}

    def constrain(self, constraints: Constraints) -> Constraints:
        """With the anchored parameters tied to the mean and the SD, which take the last slots."""
        constraints = constraints.fixing(self.where, self._offset)
        for weights in self.weights.values():
            constraints = constraints.sharing(weights)
        return constraints

    def scale(self, values: Floats) -> Scale:
        """The scale that values on the standard scale imply."""
        estimates = {
            name: float((weights * (values - self._offset)).sum() / (weights**2).sum())
            for name, weights in self.weights.items()
        }
        sd = estimates.get("sd", 1.0)
        return Scale(estimates.get("mean", 0.0), sd if abs(sd) > _LEAST_SD else _LEAST_SD)

    def jacobian(self, constraints: Constraints, values: Floats, scale: Scale) -> Floats:
        """Of the reported values, by the free parameters: items x parameters x columns."""
        jacobian = scale.jacobian(self.items) @ constraints.matrix
        by_shift, by_stretch = self.items.rescaling_derivatives(values)
        derivatives = {"mean": -by_shift / scale.sd, "sd": (scale.mean * by_shift - by_stretch) / scale.sd**2}
        for slot, name in enumerate(self.weights, -len(self.weights)):
            jacobian[:, :, slot] += derivatives[name]
        jacobian[self.where] = 0
        return jacobian

    @cached_property
    def _offset(self) -> Floats:
        return self.values * ~self.items.loadings
