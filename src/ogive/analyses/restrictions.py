"""From what models share, and what the user holds fixed or believes, to constraints and priors."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.arrays import Flags
from ogive.data.item import item_indices
from ogive.errors import InputError
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints
from ogive.wording import listing


class Setting(NamedTuple):
    """Something that the user said of one parameter of one item."""

    item: int
    parameter: int
    name: str
    value: object


def slopes_under(rule: str, models: Sequence[ItemModel], items: ItemSet) -> Flags:
    """`items` may run on past the models."""
    follows = np.zeros((len(items), 1), bool)
    follows[: len(models), 0] = [each.model.slope == rule for each in models]
    return follows & items.named("slope")


def shared_by_model(models: Sequence[ItemModel], items: ItemSet) -> Constraints:
    """The 1PL's one slope, and the rating scale's steps: there, each intercept is the item's own part plus a step's."""
    constraints = Constraints.none(items).tying(slopes_under("shared", models, items))
    rated = [index for index, each in enumerate(models) if each.model.shares_steps]
    if not rated:
        return constraints
    gaps = np.diff(models[rated[0]].points)
    later = np.zeros((len(gaps) - 1, *items.used.shape))
    for step, column in enumerate(later, 1):
        column[rated, 1 + step] = 1
        constraints = constraints.following(rated, 1 + step, 1, gaps[step] / gaps[0])
    return constraints.sharing(list(later))


def settings(given: object, models: Sequence[ItemModel], option: str) -> Iterator[Setting]:
    """`given` maps a parameter to a value for every item that has it, or an item to such a map.

    A parameter is a name, or a name and a category. What is said of one item comes last.
    """
    if not isinstance(given, Mapping):
        raise InputError(f'{option} takes a dict by parameter, such as {{"c": ...}}, or {{"Item 1": {{"c": ...}}}}.')
    names = [each.name for each in models]
    for_one = {key: value for key, value in given.items() if isinstance(value, Mapping)}
    scopes: list[tuple[Sequence[int], Mapping[object, object]]] = [
        (range(len(models)), {key: value for key, value in given.items() if key not in for_one}),
        *(
            ([index], value)
            for index, value in zip(item_indices(names, for_one, option), for_one.values(), strict=True)
        ),
    ]
    for indices, values in scopes:
        for key, value in values.items():
            name, category = map(str, key) if isinstance(key, tuple) and len(key) == 2 else (str(key), None)
            found = {
                (index, place)
                for index in indices
                for irt in (True, False)
                for place, own in enumerate(models[index].parameter_names(irt=irt))
                if own[0] == name != "sigma" and category in (None, own[1])
            }
            if not found:
                known = dict.fromkeys(own for own, _ in models[indices[0]].parameter_names(irt=True))
                raise InputError(f"{option} names {key!r}, but {names[indices[0]]!r} has only {listing(known)}.")
            yield from (Setting(index, place, name, value) for index, place in sorted(found))


def with_fixed(constraints: Constraints, models: Sequence[ItemModel], fixed: Sequence[Setting]) -> Constraints:
    where = np.zeros(constraints.offset.shape, bool)
    values = np.zeros(constraints.offset.shape)
    difficulties = {}
    for index, place, name, value in fixed:
        each = models[index]
        parameter = each.family.parameters[place]
        if (
            not isinstance(value, Real)
            or not parameter.lower <= float(value) <= parameter.upper
            or np.isinf(float(value))
        ):
            raise InputError(f"fixed= cannot hold {name} at {value!r}: it needs a number in that parameter's range.")
        if each.model.shares_steps and parameter.name == "intercept":
            raise InputError(
                f"fixed= cannot hold {name} under the rating scale model, whose steps are shared. Use pcm."
            )
        where[index, place], values[index, place] = True, value
        difficulties[index, place] = float(value) if name == "b" and not parameter.term else None
    constraints = constraints.fixing(where, values)
    for (index, place), difficulty in difficulties.items():
        if difficulty is not None:
            slope, weight = models[index].family.slope_of[place]
            constraints = constraints.following([index], place, slope, -weight * difficulty)
    return constraints


def among_fitted(given: Iterator[Setting], fitted: Flags) -> list[Setting]:
    """Numbered as the fitted items are."""
    places = np.cumsum(fitted) - 1
    return [each._replace(item=int(places[each.item])) for each in given if fitted[each.item]]
