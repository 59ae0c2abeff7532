"""From what models share, and what the user says of parameters in `fixed=` and `priors=`, to constraints."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.arrays import Flags
from ogive.data.item import item_indices
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.models.family import Role
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints
from ogive.wording import listing


class Setting(NamedTuple):
    """Something that the user said of one parameter of one item."""

    item: int
    parameter: int
    name: str
    """As the user wrote it."""
    role: Role
    is_difficulty: bool
    """Whether it names an intercept in its IRT form, b."""
    value: object


def slopes_under(rule: str, models: Sequence[ItemModel], items: ItemSet) -> Flags:
    """Items x parameters: the loadings of the items whose `Model.slope` is this rule."""
    return np.asarray(items.loadings & np.array([[item.model.slope == rule] for item in models]))


def shared_by_model(models: Sequence[ItemModel], items: ItemSet) -> Constraints:
    """The 1PL's one slope, and the rating scale's steps: there, each intercept is the item's own part plus a step's."""
    constraints = items.unconstrained().tying(slopes_under("shared", models, items))
    if rated := [index for index, item in enumerate(models) if item.model.shares_steps]:
        gaps = np.diff(models[rated[0]].points)
        first, *later = np.flatnonzero(items.with_role(Role.INTERCEPT)[rated[0]]).tolist()
        for place, gap in zip(later, gaps[1:], strict=True):
            weights = np.zeros(items.used.shape)
            weights[rated, place] = 1
            constraints = constraints.proportional(rated, place, first, gap / gaps[0]).sharing(weights)
    return constraints


def settings(given: object, models: Sequence[ItemModel], option: str, fitted: Flags) -> list[Setting]:
    """What an option says of the `fitted` items, which the settings number among themselves.

    `given` maps a parameter to a value for every item that has it, or an item to such a map. A parameter is a name, or
    a name and a category. What is said of one item comes last.
    """
    if not isinstance(given, Mapping):
        template = '{} takes a dict by parameter, such as {{"c": ...}}, or {{"Item 1": {{"c": ...}}}}.'
        raise InputError(Message(template, Option(option)))
    names, numbers, result = [item.name for item in models], np.cumsum(fitted) - 1, []
    for_one = {key: value for key, value in given.items() if isinstance(value, Mapping)}
    for_all = {key: value for key, value in given.items() if key not in for_one}
    named: list[Sequence[int]] = [[index] for index in item_indices(names, for_one, Option(option))]
    for indices, values in zip([range(len(models)), *named], [for_all, *for_one.values()], strict=True):
        for key, value in values.items():
            name, category = map(str, key) if isinstance(key, tuple) and len(key) == 2 else (str(key), None)
            matching = {
                (index, place): irt and place in models[index].family.slope_of
                for index in indices
                for irt in (False, True)
                for place, (label, label_category) in enumerate(models[index].parameter_names(irt=irt))
                if label == name and category in (None, label_category)
                if models[index].family.parameters[place].role is not Role.RESIDUAL_SD
            }
            if not matching:
                known = listing(dict.fromkeys(label for label, _ in models[indices[0]].parameter_names(irt=True)))
                template = "{} names {!r}, but {!r} has only {}."
                raise InputError(Message(template, Option(option), key, names[indices[0]], known))
            for (index, place), is_difficulty in matching.items():
                if fitted[index]:
                    role = models[index].family.parameters[place].role
                    result.append(Setting(int(numbers[index]), place, name, role, is_difficulty, value))
    return result


def with_fixed(constraints: Constraints, models: Sequence[ItemModel], fixed: Sequence[Setting]) -> Constraints:
    """A difficulty b is held by making the intercept -b times the slope."""
    where, values, difficulties = np.zeros(constraints.offset.shape, bool), np.zeros(constraints.offset.shape), {}
    for index, place, name, role, is_difficulty, value in fixed:
        parameter = models[index].family.parameters[place]
        number = float(value) if isinstance(value, Real) else np.nan
        if not (np.isfinite(number) and parameter.lower <= number <= parameter.upper):
            template = "{fixed} cannot hold {} at {!r}: it needs a number in that parameter's range."
            raise InputError(Message(template, name, value))
        if models[index].model.shares_steps and role is Role.INTERCEPT:
            template = "{fixed} cannot hold {} under the rating scale model, whose steps are shared. Use pcm."
            raise InputError(Message(template, name))
        where[index, place], values[index, place], difficulties[index, place] = True, number, is_difficulty
    constraints = constraints.fixing(where, values)
    for index, place in filter(difficulties.get, difficulties):
        slope, weight = models[index].family.slope_of[place]
        constraints = constraints.proportional([index], place, slope, -weight * values[index, place])
    return constraints
