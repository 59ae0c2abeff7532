"""Whether one fitted model is a special case of another.

No list of special cases is kept. The larger model is fitted to exactly what the smaller one predicts, and holds it if
nothing is left over.
"""

from dataclasses import replace

import numpy as np

from ogive.analyses.fit import Hypothesis, Method
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Flags, Floats, Integers
from ogive.models.family import Shape
from ogive.models.losses import Likelihood, Squares
from ogive.optimise.constraints import Constraints
from ogive.optimise.newton import solve_best

_PEOPLE = 1_000  # on each made-up row


def nesting(small: Hypothesis, large: Hypothesis, *, jointly: bool) -> tuple[Flags, Flags]:
    """For each fitted item: whether the large model holds the small, and whether only with a parameter on its bound."""
    count = len(small.curves.models)
    holds, on_edge = np.zeros((2, count), bool)
    if small.method is Method.CALIBRATION and not _same_groups_or_none(small, large):
        return holds, on_edge
    labels = list(dict.fromkeys([*small.curves.models[0].covariates, *large.curves.models[0].covariates]))
    terms = np.random.default_rng(0).uniform(-2, 2, (1 + len(labels), 12 + 4 * len(labels)))
    designs = [
        terms[None, [0, *(1 + labels.index(label) for label in each.curves.models[0].covariates)]]
        for each in (small, large)
    ]
    linear = small.curves.items.with_shape(Shape.CONTINUOUS)
    for which in filter(np.any, (linear, ~linear)):
        given, wanted = (each.curves.take(np.flatnonzero(which).tolist()) for each in (small, large))
        constraints = large.constraints.take(which, wanted.items.width)
        constraints = replace(constraints, lower=wanted.items.bounds[0], upper=wanted.items.bounds[1])  # not a prior's
        values, left = _imitation(given, wanted, constraints, *designs)
        holds[which] = left < 1e-6
        lower, upper = wanted.items.bounds
        touching = (np.minimum(values - lower, upper - values) < 1e-3) & constraints.local
        had = np.pad(small.constraints.local[which], ((0, 0), (0, constraints.width)))
        on_edge[which] = (touching & ~had[:, : constraints.width]).any(axis=1)
    if not jointly:  # an item that shares a parameter gets no test of its own, but has a statistic
        holds |= large.constraints.linked
    return holds, on_edge


def _imitation(
    given: ItemParameters, wanted: ItemParameters, constraints: Constraints, source: Floats, design: Floats
) -> tuple[Floats, Floats]:
    """The values that come nearest, and how far short each item falls."""
    items, rows = wanted.items, design.shape[2]
    design = np.broadcast_to(design, (len(items), *design.shape[1:]))
    if given.models[0].family.shape is Shape.CONTINUOUS:
        means = given.models[0].family.predictors(given.values, source)[:, 0]
        moments = np.stack([np.full(means.shape, _PEOPLE), means, 0 * means], axis=1)
        solution = solve_best(Squares(items, design, moments, means.var(axis=1) + 1e-12), constraints, [wanted.values])
        return solution.values, solution.loss
    logs = given.items.log_probabilities(given.values, source)
    counts = np.zeros((len(items), items.categories, rows))
    for row, target, *pair in zip(logs, counts, given.models, wanted.models, strict=True):
        places = _places(*pair)
        target[places[places >= 0]] = _PEOPLE * np.exp(row[: len(places)][places >= 0])
    loss = Likelihood(items, design, counts)
    starts = [
        wanted.values,
        *(items.put_in_order(constraints.impose(guess), constraints.active) for guess in loss.starting_values()),
    ]
    solution = solve_best(loss, constraints, starts)
    return solution.values, solution.loss + _PEOPLE * (np.exp(logs) * logs).sum(axis=(1, 2))


def _places(given: ItemModel, wanted: ItemModel) -> Integers:
    """Where each of one model's categories is among the other's, or -1."""
    if given.options and wanted.options:
        labels, others = given.labels, wanted.labels
    else:
        labels, others = given.points.tolist(), wanted.points.tolist()
    return np.array([others.index(each) if each in others else -1 for each in labels])


def _same_groups_or_none(small: Hypothesis, large: Hypothesis) -> bool:
    """Whether each of the larger model's groups lies within one of the smaller's."""
    assert small.persons is not None
    assert large.persons is not None
    return bool(np.unique([small.persons, large.persons], axis=1).shape[1] == len(np.unique(large.persons)))
