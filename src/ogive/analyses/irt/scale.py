"""The scale that a calibration is reported on.

Fitting always takes the reference group as standard normal. Anchors and the unit slopes of the Rasch models set
another scale, on which that group has some mean and SD. Those two are then shared parameters of the items that are
held: an anchor's slope is fitted as a x SD, and its intercept as its own plus a x mean.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints
from ogive.optimise.priors import Prior, tilt

_LEAST_SD = 1e-3


@dataclass(frozen=True)
class Scale:
    """Reported ability is `mean + sd * fitted ability`. A negative `sd` turns the fitted scale round."""

    items: ItemSet
    mean: float = 0.0
    sd: float = 1.0

    def reported(self, values: Floats) -> Floats:
        return self.items.rescaled(values, -self.mean / self.sd, 1 / self.sd)

    @cached_property
    def jacobian(self) -> Floats:
        """Of `reported`, for each item."""
        units = np.eye(self.items.width)
        return np.stack([self.reported(np.tile(unit, (len(self.items), 1))) for unit in units], axis=2)


@dataclass(frozen=True)
class Held:
    """The parameters that are known on the reported scale."""

    items: ItemSet
    where: Flags
    values: Floats

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """What the reference group's mean and SD add to each parameter, for those of the two that are estimated."""
        moves = self.items.moves(self.values * self.where)
        return {name: own for name, move in zip(("mean", "sd"), moves, strict=True) if (own := move * self.where).any()}

    def constrain(self, constraints: Constraints) -> Constraints:
        """The mean and SD become the last shared columns."""
        return constraints.fixing(self.where, self._offset).sharing(list(self.columns.values()))

    def scale(self, values: Floats) -> Scale:
        found = {name: float((reader * (values - self._offset)).sum()) for name, reader in self._readers.items()}
        sd = found.get("sd", 1.0)
        return Scale(self.items, found.get("mean", 0.0), sd if abs(sd) > _LEAST_SD else _LEAST_SD)

    def jacobian(self, constraints: Constraints, values: Floats, scale: Scale) -> Floats:
        """From the free parameters to the reported ones."""
        jacobian = scale.jacobian @ constraints.matrix
        per_shift, per_stretch = self.items.moves(values)
        moves = {"mean": -per_shift / scale.sd, "sd": (scale.mean * per_shift - per_stretch) / scale.sd**2}
        for place, name in enumerate(self.columns, -len(self.columns)):
            jacobian[:, :, place] += moves[name]
        jacobian[self.where] = 0
        return jacobian

    def pull(self, values: Floats, gradient: Floats) -> Prior:
        """What priors on reported values do to the mean and SD, given their gradient by the fitted values.

        To raise the mean or the SD alone is the same, to those priors, as to move every item the other way.
        """
        moves = dict(zip(("mean", "sd"), self.items.moves(values), strict=True))
        sd = self.scale(values).sd
        slopes = sum(-(gradient * moves[name]).sum() / sd * reader for name, reader in self._readers.items())
        return Prior(self.where, tilt, slopes, values)

    @cached_property
    def _offset(self) -> Floats:
        return self.values * ~self.items.named("slope")

    @cached_property
    def _readers(self) -> dict[str, Floats]:
        return {name: column / (column**2).sum() for name, column in self.columns.items()}
