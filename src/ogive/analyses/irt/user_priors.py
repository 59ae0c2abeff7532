"""The user's own priors. They speak of parameters as those are reported, while a fit works on the standard scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np

from ogive.analyses.irt.scale import AnchoredParameters, Scale
from ogive.analyses.restrictions import Setting
from ogive.arrays import Flags, Floats
from ogive.errors import InputError
from ogive.messages import Message
from ogive.models.family import Role
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Quadratic
from ogive.optimise.priors import Prior, Priors, beta, lognormal, normal

_DENSITIES = {"normal": normal, "lognormal": lognormal, "beta": beta}
_SUITED = {Role.LOADING: "lognormal", Role.LOWER_ASYMPTOTE: "beta", Role.UPPER_ASYMPTOTE: "beta"}  # besides the normal
_SPELLINGS = {
    "normal": '("normal", mean, sd)',
    "lognormal": '("lognormal", mean of the log, sd of the log)',
    "beta": '("beta", shape, shape) with both shapes at least 1',
}


class UserPrior(NamedTuple):
    """One density, on the reported parameters that are flagged in `where`. The arrays are items x parameters."""

    density: str
    on_difficulty: bool
    """Whether it is on b = -intercept / slope, where it is flagged on an intercept."""
    where: Flags
    first: Floats
    second: Floats


def user_priors(settings: Sequence[Setting], estimated: Flags) -> list[UserPrior]:
    """The priors that `priors=` gives, checked, on those parameters that are `estimated`."""
    priors: dict[tuple[str, bool], UserPrior] = {}
    last_said = {(each.item, each.parameter): _checked(each) for each in settings}
    for place, (density, on_difficulty, *shape) in last_said.items():
        if estimated[place]:
            if (density, on_difficulty) not in priors:
                arrays = np.zeros_like(estimated), np.zeros(estimated.shape), np.zeros(estimated.shape)
                priors[density, on_difficulty] = UserPrior(density, on_difficulty, *arrays)
            prior = priors[density, on_difficulty]
            prior.where[place], prior.first[place], prior.second[place] = True, *shape
    return list(priors.values())


@dataclass(frozen=True, eq=False)
class CombinedPriors:
    """The user's priors, and the defaults on the other parameters: the `ItemPriors` of a calibration.

    Where anchored parameters set the reported scale, every reported value depends on them, and so couples the items.
    """

    user: Sequence[UserPrior]
    defaults: Priors
    anchored: AnchoredParameters

    def on_scale(self, scale: Scale) -> Priors:
        """As they would be if the reported scale were known."""
        transform = partial(_reported, self.anchored.items, scale)
        user = (
            Prior(where, _DENSITIES[density], first, second, partial(transform, on_difficulty))
            for density, on_difficulty, where, first, second in self.user
        )
        return Priors().adding(*user, *self.defaults.parts)

    def value(self, values: Floats) -> Floats:
        return self.on_scale(self.anchored.scale(values)).value(values)

    def separable_at(self, values: Floats) -> Priors:
        """The priors at the present scale, plus a parabola in its mean and SD that stands for their effect on those.

        The parabola has their slope and curvature, and is laid on the anchored parameters as a normal prior.
        """
        scale = self.anchored.scale(values)
        _, gradient, curvature = self._user_terms(values, scale)
        parabolas = []
        for weights, move in zip(self.anchored.weights.values(), self._equivalent_moves(values, scale), strict=True):
            if (stiffness := np.einsum("ip,ipq,iq->", move, curvature, move)) > 0:
                lowest = values - (gradient * move).sum() / stiffness * weights
                parabolas.append(Prior(weights != 0, normal, lowest, np.sqrt((weights**2).sum() / stiffness)))
        return Priors((*self.on_scale(scale).parts, *parabolas))

    def coupling_information(self, constraints: Constraints, values: Floats) -> Floats:
        """What the Hessian of `on_scale` lacks, as the scale is estimated too: items x columns x columns."""

        def missing_gradient(moved: Floats) -> Floats:
            scale = self.anchored.scale(moved)
            gradient = self._user_terms(moved, scale).gradient
            free = constraints.free_gradient(gradient - self._user_terms(moved, self.anchored.scale(values)).gradient)
            for slot, move in enumerate(self._equivalent_moves(moved, scale), -len(self.anchored.weights)):
                free[:, slot] += (gradient * move).sum(axis=1)
            return free

        steps = 1e-6 * constraints.matrix.transpose(2, 0, 1)
        return np.stack([missing_gradient(values + step) - missing_gradient(values - step) for step in steps], 2) / 2e-6

    def _user_terms(self, values: Floats, scale: Scale) -> Quadratic:
        return Priors(self.on_scale(scale).parts[: len(self.user)]).quadratic(values)

    def _equivalent_moves(self, values: Floats, scale: Scale) -> list[Floats]:
        """For the scale's mean and SD, if estimated: the change in `values` with the reported effect of adding 1."""
        moves = zip(("mean", "sd"), self.anchored.items.rescaling_derivatives(values), strict=True)
        return [-move / scale.sd for name, move in moves if name in self.anchored.weights]


def _reported(items: ItemSet, scale: Scale, irt_form: bool, values: Floats) -> tuple[Floats, Floats]:
    """Values on the reported scale, and their Jacobian."""
    if not irt_form:
        return scale.reported(items, values), scale.jacobian(items)
    converted, jacobian = items.irt_form(scale.reported(items, values))
    return converted, jacobian @ scale.jacobian(items)


def _checked(setting: Setting) -> tuple[str, bool, float, float]:
    value, suited = setting.value, dict.fromkeys([_SUITED.get(setting.role, "normal"), "normal"])
    if isinstance(value, tuple | list) and len(value) == 3 and (density := str(value[0]).lower()) in suited:
        first, second = (float(each) if isinstance(each, Real) else np.nan for each in value[1:])
        if np.isfinite([first, second]).all() and (min(first, second) >= 1 if density == "beta" else second > 0):
            return density, setting.is_difficulty, first, second
    spellings = " or ".join(_SPELLINGS[name] for name in suited)
    raise InputError(Message("{priors} gives {} the prior {!r}. Use {}.", setting.name, value, spellings))
