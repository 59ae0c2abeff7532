"""Answers drawn from known items."""

import numpy as np

from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats, Integers
from ogive.data.column import Column, code_type
from ogive.data.item import Coded, Item
from ogive.data.responses import Responses
from ogive.data.weights import Weights


def drawn(curves: ItemParameters, index: int, theta: Floats, random: np.random.Generator) -> Integers:
    """A category of one item for each ability."""
    family = curves.models[index].family
    values = curves.values[index, None, : len(family.parameters)]
    below = np.exp(family.log_probabilities_at(values, theta[None, None])[0, :-1]).cumsum(axis=0)
    return np.asarray((random.random(len(theta)) > below).sum(axis=0), code_type(family.categories))


def simulated(curves: ItemParameters, theta: Floats, random: np.random.Generator) -> Responses:
    items = []
    for index, model in enumerate(curves.models):
        order = np.argsort(model.options or model.points)
        codes = drawn(curves, index, theta, random)
        codes = np.argsort(order).astype(codes.dtype)[codes]
        options = model.options and tuple(model.options[place] for place in order)
        answers = Coded(slice(None), codes, len(order))
        counts = np.bincount(codes, minlength=len(order))
        items.append(Item(model.name, answers, counts, model.points[order], options, model.key, model.mirror))
    truth = (Column.of_numbers("theta", theta),)
    return Responses.of(items, Weights(len(theta)), ["These answers are simulated."], other_columns=truth)
