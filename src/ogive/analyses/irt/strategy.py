"""The ties, limits and default priors of a calibration, and the order in which they are tried."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ogive.analyses.curves import Curves
from ogive.arrays import Flags
from ogive.errors import InputError
from ogive.estimation.constraints import Constraints
from ogive.estimation.marginal import Maximum, Problem, maximise, oriented, starting_values
from ogive.estimation.packing import Packed
from ogive.estimation.priors import Priors
from ogive.models.item_set import ItemSet

FEW_ANSWERS = 200
SLOPE_LIMIT = 12.0
"""In logits for each SD. An item this steep is a step, and its estimate is taken to be running to infinity."""
_INTERCEPT_LIMIT = 40.0


@dataclass(frozen=True)
class Outcome:
    maximum: Maximum
    rasch: Flags
    """Where the Rasch items' slopes are."""
    shrunk: Flags
    common_slope: float
    restrained: Flags


def fit_items(packed: Packed, curves: Curves, use_priors: bool, most_cycles: int, threads: int) -> Outcome:
    items = curves.items
    slopes, rules = items.named("slope"), np.array([model.slope for model in curves.models])
    shared, rasch = (slopes & (rules == rule)[:, None] for rule in ("shared", "one"))
    priors = Priors.flat(items).on_asymptotes() if use_priors else Priors.flat(items)
    problem = Problem(packed, items, _constraints(priors, [shared, rasch]), priors, threads)
    _require_identified(problem)

    shrunk, common_slope = use_priors & (rules == "free") & (packed.totals.sum(axis=1) < FEW_ANSWERS), math.nan
    if shrunk.any():
        # The common value comes from a fit of its own. Estimated along with the slopes, it would sink toward 0, where
        # they differ least, and stretch the scale.
        restrained = priors.restraining(np.arange(len(items)) == 0)
        alike = replace(problem, constraints=_constraints(priors, [slopes]), priors=restrained)
        common_slope = abs(
            float(maximise(alike, starting_values(alike), most_cycles).point.values[slopes][0] / items.units[0, 0])
        )
        problem = replace(problem, priors=priors.shrinking(shrunk, common_slope))

    restrained_items = np.zeros(len(items), bool)
    while True:
        maximum = maximise(problem, starting_values(problem), most_cycles, stop_for=use_priors & ~restrained_items)
        running = problem.runaways(maximum.point.values) & use_priors & ~restrained_items
        if not running.any():
            return Outcome(oriented(maximum, curves.points_table), rasch, shrunk, common_slope, restrained_items)
        # Items that are nearly as steep are on their way too, and each would cost a fit of its own.
        restrained_items |= running | (slopes & (np.abs(maximum.point.values / items.units) > 0.75 * SLOPE_LIMIT)).any(
            axis=1
        )
        problem = replace(problem, priors=problem.priors.restraining(restrained_items))


def _constraints(priors: Priors, ties: list[Flags]) -> Constraints:
    items: ItemSet = priors.items
    return (
        Constraints.build(items, ties=ties)
        .within(items.named("slope"), -SLOPE_LIMIT * items.units, SLOPE_LIMIT * items.units)
        .within(items.named("intercept"), -_INTERCEPT_LIMIT * items.units, _INTERCEPT_LIMIT * items.units)
        .within(priors.beta, 1e-4, 1 - 1e-4)  # a beta prior is 0 at the ends
    )


def _require_identified(problem: Problem) -> None:
    items, free = problem.items, problem.constraints.free_count
    if problem.packed.answered.max() < 2:
        raise InputError("The model is not identified: nobody has a score on more than one item.")
    patterns = math.prod(family.categories for family in items.families[:40])
    if free >= patterns:
        raise InputError(
            f"The model is not identified: it has {free} parameters, but {len(items)} items give only {patterns} "
            'patterns of answers. Add items, or use a simpler model such as "rasch".'
        )
