"""`Specification`: which item parameters are free, tied, fixed or anchored, and within what limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.analyses import restrictions
from ogive.analyses.irt.scale import AnchoredParameters
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.restrictions import Setting
from ogive.arrays import Flags, Floats
from ogive.errors import InputError
from ogive.messages import Message
from ogive.models.family import Role, Shape
from ogive.models.item_set import ItemSet
from ogive.models.population import Population
from ogive.optimise.constraints import Constraints
from ogive.wording import counted

SLOPE_LIMIT = 12.0
"""In logits for each SD. An item this steep is a step, and its estimate is taken to be running to infinity."""
_INTERCEPT_LIMIT = 40.0  # logits: an intercept this large is taken to be running to infinity too


@dataclass(frozen=True, eq=False)
class Specification:
    curves: ItemParameters
    """The items to fit. Only anchors have values."""
    fixed: Sequence[Setting]

    def __post_init__(self) -> None:
        if wrong := [each.name for each in self.fixed if each.role not in (Role.LOWER_ASYMPTOTE, Role.UPPER_ASYMPTOTE)]:
            template = "In a calibration, {fixed} holds only c and d, not {}. Use {anchors} to hold items."
            raise InputError(Message(template, wrong[0]))

    @property
    def items(self) -> ItemSet:
        return self.curves.items

    @cached_property
    def anchored(self) -> AnchoredParameters:
        """Those of the anchor items, and the slopes that a Rasch model holds at 1."""
        anchors = self.curves.known[:, None] & self.items.used
        ones = restrictions.slopes_under("one", self.curves.models, self.items) & ~anchors
        return AnchoredParameters(self.items, anchors | ones, np.where(anchors, self.curves.values, 1.0 * ones))

    @cached_property
    def constraints(self) -> Constraints:
        """All of them, with the limits that stop an estimate that is running to infinity."""
        roles = [self.items.loadings, self.items.with_role(Role.INTERCEPT)]
        limits = np.select(roles, [SLOPE_LIMIT, _INTERCEPT_LIMIT], np.inf) * self.items.units
        return self.anchored.constrain(self._unanchored).within(-limits, limits)

    @property
    def local(self) -> Flags:
        """Items x parameters: those that an item has to itself."""
        return self._unanchored.local

    @cached_property
    def taking_priors(self) -> Flags:
        """Items x parameters: those that are estimated, with a shared slope flagged on its first item only."""
        shared = self._unanchored.movable & ~self.local & self.items.loadings
        return np.asarray(self._unanchored.movable & ~(shared & (np.cumsum(shared.any(axis=1)) > 1)[:, None]))

    def first_guess(self, totals: Floats) -> Floats:
        """Every item as steep as the others, and rising with its points. `totals` is items x categories of counts."""
        backward = (self.anchored.values * self.items.loadings).sum(axis=1) < 0
        guess = self.items.starting_values(totals, np.where(backward, -1.0, 1.0))[0]
        for item in np.flatnonzero(self.items.with_shape(Shape.UNORDERED)).tolist():
            model = self.curves.models[item]
            for place, parameter in enumerate(model.family.parameters):
                if parameter.role is Role.LOADING and parameter.category:
                    gain = model.points[parameter.category] - model.points[0]
                    guess[item, place] = gain / (np.ptp(model.points) or 1)
        return self.items.put_in_order(self.constraints.impose(guess), ~self.anchored.where)

    def require_identified(self, population: Population) -> None:
        """Refuse a model with more parameters than its patterns of answers can settle, or two free slopes alone."""
        count, free = len(self.items), self.constraints.free_count + population.constraints.free_count
        patterns = math.prod(family.categories for family in self.items.families[:40])  # 2⁴⁰ is enough for any model
        two_slopes = count == 2 and (self.local & self.items.loadings).any(axis=1).all()
        if free > (patterns - 1) * len(population.values) or two_slopes:
            raise InputError(
                f"The model is not identified: answers to {counted(count, 'item')} cannot settle its {free} "
                'parameters. Add items, or use a simpler model such as "rasch" or "pcm".'
            )

    @cached_property
    def _unanchored(self) -> Constraints:
        """With the anchored parameters at 0, as they share nothing with the new items."""
        models = [
            replace(item, model=replace(item.model, slope="free", shares_steps=False)) if anchor else item
            for item, anchor in zip(self.curves.models, self.curves.known, strict=True)
        ]
        constraints = restrictions.shared_by_model(models, self.items)
        return restrictions.with_fixed(constraints, self.curves.models, self.fixed).fixing(self.anchored.where, 0.0)
