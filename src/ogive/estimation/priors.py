"""Priors on item parameters: normal on slopes and intercepts, beta on asymptotes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.models.item_set import ItemSet

ASYMPTOTE_SHAPES = {"c": (2.0, 8.0), "d": (20.0, 2.0)}
WEAK_SD = {"slope": 2.5, "intercept": 5.0}  # in logits, on a standardised ability
SHRINKAGE_SD = 0.5


@dataclass(frozen=True)
class Priors:
    """Each array is items x parameters, and 0 where there is no such prior."""

    items: ItemSet
    centre: Floats
    precision: Floats
    successes: Floats
    failures: Floats
    """A beta prior's two shapes, less 1."""

    @classmethod
    def flat(cls, items: ItemSet) -> Self:
        return cls(items, *np.zeros((4, len(items), items.width)))

    def on_asymptotes(self) -> Self:
        shapes = sum(
            self.items.named(name)[..., None] * np.subtract(pair, 1) for name, pair in ASYMPTOTE_SHAPES.items()
        )
        successes, failures = np.moveaxis(np.asarray(shapes), 2, 0)
        return replace(self, successes=successes, failures=failures)

    def restraining(self, which: Flags) -> Self:
        """With a weak prior that keeps these items finite, wherever they have no stronger one."""
        weak = sum(self.items.named(name) / (sd * self.items.units) ** 2 for name, sd in WEAK_SD.items())
        return replace(self, precision=np.where(self.precision > 0, self.precision, which[:, None] * weak))

    def shrinking(self, which: Flags, common_slope: float) -> Self:
        """With these items' slopes drawn toward a common value, in logits."""
        slopes = which[:, None] & self.items.named("slope")
        return replace(
            self,
            centre=np.where(slopes, common_slope * self.items.units, self.centre),
            precision=np.where(slopes, (SHRINKAGE_SD * self.items.units) ** -2, self.precision),
        )

    @cached_property
    def beta(self) -> Flags:
        return self.successes + self.failures > 0

    def penalty(self, values: Floats) -> Floats:
        """Minus the log-density of each item's parameters, up to a constant."""
        penalty = self.precision * (values - self.centre) ** 2 / 2
        share = values[self.beta]
        penalty[self.beta] -= self.successes[self.beta] * np.log(share) + self.failures[self.beta] * np.log1p(-share)
        total: Floats = penalty.sum(axis=1)
        return total

    def derivatives(self, values: Floats) -> tuple[Floats, Floats]:
        """First and second derivatives of the penalty."""
        first, second = self.precision * (values - self.centre), self.precision.copy()
        share, successes, failures = values[self.beta], self.successes[self.beta], self.failures[self.beta]
        first[self.beta] += failures / (1 - share) - successes / share
        second[self.beta] += failures / (1 - share) ** 2 + successes / share**2
        return first, second
