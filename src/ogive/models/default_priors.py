"""The weak priors that keep estimates finite, chosen by each parameter's role."""

from ogive.arrays import Flags, Floats
from ogive.models.family import Role
from ogive.models.item_set import ItemSet
from ogive.optimise.priors import Prior, beta, normal

ASYMPTOTE_SHAPES = {Role.LOWER_ASYMPTOTE: (2.0, 8.0), Role.UPPER_ASYMPTOTE: (20.0, 2.0)}
"""The shapes of the beta priors. They are set by judgement: modes of 0.125 and 0.95, and worth 8 and 20 answers."""
WEAK_SD = {Role.LOADING: 2.5, Role.EFFECT: 2.5, Role.INTERCEPT: 5.0}
"""The normal prior's SD, in logits on standardised terms. It is set by judgement, to be wide beside any real item's."""


def asymptote_priors(items: ItemSet, where: Flags) -> list[Prior]:
    """Beta priors on the asymptotes that are flagged in `where` (items x parameters)."""
    return [Prior(where & items.with_role(role), beta, *shapes) for role, shapes in ASYMPTOTE_SHAPES.items()]


def weak_prior(items: ItemSet, where: Flags, widening: Floats | float = 1.0, centres: Floats | float = 0.0) -> Prior:
    """A normal prior on the loadings, effects and intercepts that are flagged, with SD `widening` x `WEAK_SD`."""
    sds = sum(items.with_role(role) * sd * items.units for role, sd in WEAK_SD.items())
    return Prior(where & items.with_role(*WEAK_SD), normal, centres, sds * widening)
