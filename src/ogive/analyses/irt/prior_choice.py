"""`PriorChoice`: which prior each item parameter of a calibration gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.irt.slope_prior import PLENTY_OF_ANSWERS, SlopePrior, widening
from ogive.analyses.irt.specification import Specification
from ogive.analyses.irt.user_priors import CombinedPriors, UserPrior
from ogive.arrays import Flags, Floats
from ogive.latent.model import ItemPriors
from ogive.models.default_priors import asymptote_priors, weak_prior
from ogive.models.family import Shape
from ogive.optimise.priors import Priors


@dataclass(frozen=True, eq=False)
class PriorChoice:
    """A parameter gets the first of these that applies to it, and no other.

    1. The user's own prior.
    2. A beta prior, on an asymptote.
    3. The weak prior, on an item that has been `restrained` because its estimates diverged.
    4. *Shrinkage*, on an item with few answers: the `SlopePrior`, or a weak prior if the item is nominal.
    """

    specification: Specification
    user: Sequence[UserPrior]
    use_defaults: bool
    answers: Floats
    """How many each item has."""
    restrained: Flags
    slope_prior: SlopePrior | None = None

    def priors(self, *, shrinkage: bool = True) -> ItemPriors:
        specification, items = self.specification, self.specification.items
        defaults = Priors().adding(
            *asymptote_priors(items, specification.local & self.use_defaults),
            weak_prior(items, self.restrained[:, None] & specification.taking_priors),
        )
        if shrinkage and self.sparse_nominal.any():
            defaults = defaults.adding(weak_prior(items, self.sparse_nominal[:, None], widening(self.answers)[:, None]))
        if shrinkage and self.slope_prior:
            defaults = defaults.adding(self.slope_prior.prior)
        return CombinedPriors(self.user, defaults, specification.anchored) if self.user else defaults

    @property
    def shrinks(self) -> bool:
        return self.slope_prior is not None or bool(self.sparse_nominal.any())

    @cached_property
    def from_user(self) -> Flags:
        """Items x parameters: those that have the user's prior."""
        return np.asarray(sum((prior.where for prior in self.user), np.zeros(self.specification.local.shape)) > 0)

    @cached_property
    def sparse_nominal(self) -> Flags:
        """The nominal items with few answers, whose rare options need a prior."""
        nominal = self.specification.items.with_shape(Shape.UNORDERED) & ~self.specification.curves.known
        return nominal & (self.answers < PLENTY_OF_ANSWERS) & self.use_defaults

    def first_slope_prior(self) -> SlopePrior | None:
        """The slopes' prior before anything is known of its centre and spread; None if no slope would have it."""
        if not (self.use_defaults and (self.answers < PLENTY_OF_ANSWERS).any()):
            return None
        items = self.specification.items
        slopes = items.loadings & self.specification.local & ~self.from_user & items.with_shape(Shape.RISING)[:, None]
        prior = SlopePrior(items, slopes, self.answers)
        return prior if prior.applies.any() else None
