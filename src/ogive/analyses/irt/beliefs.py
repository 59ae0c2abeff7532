"""The user's own priors, which speak of parameters as they are reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from ogive.analyses.irt.scale import Scale
from ogive.analyses.restrictions import Setting
from ogive.arrays import Flags, Floats
from ogive.errors import InputError
from ogive.optimise.priors import Prior, Priors, beta, lognormal, normal

_DENSITIES = {"normal": normal, "lognormal": lognormal, "beta": beta}
_SUITED = {
    "a": ("lognormal", "normal"),
    "slope": ("lognormal", "normal"),
    "c": ("beta", "normal"),
    "d": ("beta", "normal"),
}


@dataclass(frozen=True)
class Belief:
    density: str
    first: float
    second: float
    of_difficulty: bool


Beliefs = dict[tuple[int, int], Belief]
"""By item and parameter."""


def beliefs_of(settings: Sequence[Setting], free: Flags) -> Beliefs:
    checked = {(each.item, each.parameter): _checked(each) for each in settings}
    return {place: belief for place, belief in checked.items() if free[place]}


def as_priors(beliefs: Beliefs, scale: Scale) -> Priors:
    priors, shape = Priors(scale.items), scale.items.used.shape
    for density, of_difficulty in sorted({(each.density, each.of_difficulty) for each in beliefs.values()}):
        where, first, second = np.zeros(shape, bool), np.zeros(shape), np.zeros(shape)
        for place, each in beliefs.items():
            if (each.density, each.of_difficulty) == (density, of_difficulty):
                where[place], first[place], second[place] = True, each.first, each.second
        priors = priors.adding(Prior(where, _DENSITIES[density], first, second, partial(_form, scale, of_difficulty)))
    return priors


def _form(scale: Scale, irt: bool, values: Floats) -> tuple[Floats, Floats]:
    if not irt:
        return scale.reported(values), scale.jacobian
    converted, jacobian = scale.items.irt_form(scale.reported(values))
    return converted, jacobian @ scale.jacobian


def _checked(setting: Setting) -> Belief:
    value, suited = setting.value, _SUITED.get(setting.name, ("normal",))
    if isinstance(value, tuple | list) and len(value) == 3 and (density := str(value[0]).lower()) in suited:
        first, second = (float(each) if isinstance(each, Real) else np.nan for each in value[1:])
        if np.isfinite([first, second]).all() and (min(first, second) >= 1 if density == "beta" else second > 0):
            return Belief(density, first, second, setting.name == "b")
    forms = {
        "normal": '("normal", mean, sd)',
        "lognormal": '("lognormal", mean of the log, sd of the log)',
        "beta": '("beta", shape, shape) with both shapes at least 1',
    }
    raise InputError(
        f"priors= gives {setting.name} the prior {value!r}. Use {' or '.join(map(forms.__getitem__, suited))}."
    )
