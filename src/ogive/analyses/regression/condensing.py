"""A head start where there are many rows: fit counts that have been spread onto a few nodes.

That likelihood is the true one to within interpolation, so the solver then needs about one pass over the true rows,
to find that it has arrived. Estimates always come from the true rows.
"""

import numpy as np

from ogive.analyses.regression.tabulation import distinct_rows
from ogive.analyses.regression.terms import Terms
from ogive.arrays import Floats
from ogive.estimation.constraints import Constraints
from ogive.estimation.interpolation import LOGITS_BETWEEN_NODES, lagrange_weights, nodes_around
from ogive.estimation.loss import Likelihood, Squares
from ogive.estimation.solver import solve
from ogive.progress import checkpoint

_NODES = 48
_FEWEST_ANSWERS = 1_000  # with fewer, asymptotes give chance peaks that are too sharp for the nodes
_ROWS_AT_ONCE = 4_096
_MOST_STEPS = 30


def condensed(loss: Likelihood, variables: Floats, terms: Terms) -> Likelihood | None:
    """With nodes of ability at each combination of covariates. `variables` are those that the design was made from.

    None unless the items share their rows, and those are many more than the nodes.
    """
    items, (ability, *covariates) = loss.items, variables[0]
    if len(variables) > 1 or len(ability) < 3 * _NODES:
        return None
    if items.named("c").any() and loss.counts.sum(axis=(1, 2), dtype=float).mean() < _FEWEST_ANSWERS:
        return None
    combinations, which = distinct_rows([np.zeros(len(ability)), *covariates])
    if len(ability) < 3 * _NODES * (count := combinations.shape[1]):
        return None
    nodes, counts = nodes_around(ability.min(), ability.max(), _NODES), loss.counts.reshape(-1, len(ability))
    spread = np.zeros((len(counts), count, _NODES))
    for combination in range(count):
        own = np.flatnonzero(which == combination)
        for rows in np.array_split(own, 1 + len(own) // _ROWS_AT_ONCE):
            checkpoint()
            spread[:, combination] += counts[:, rows].astype(float) @ lagrange_weights(nodes, ability[rows]).T
    at_nodes = np.vstack([np.tile(nodes, count), combinations[1:].repeat(_NODES, axis=1)])
    return Likelihood(items, terms.standardised(at_nodes[None]), spread.reshape(*loss.counts.shape[:2], -1))


def as_squares(rough: Likelihood, variances: Floats) -> Squares:
    """Of right-or-wrong items."""
    sizes = rough.counts.sum(axis=1)
    means = np.divide(rough.counts[:, 1], sizes, out=np.zeros(sizes.shape), where=sizes != 0)
    moments = np.stack([sizes, means, sizes * means * (1 - means)], axis=1)
    return Squares(rough.items, rough.design, moments, variances)


def advanced(rough: Likelihood | Squares, constraints: Constraints, start: Floats) -> Floats:
    """The peak that a start leads to. An item that is too steep for the nodes to follow stays where it was."""
    with np.errstate(all="ignore"):  # some counts are negative, so a very steep curve may seem to gain without limit
        solution = solve(rough, constraints, start, steps=_MOST_STEPS)
    logits = np.abs(solution.values) / rough.items.units * (rough.design[0, 0, 1] - rough.design[0, 0, 0])
    steep = rough.items.named("slope", "effect") & (logits > 2 * LOGITS_BETWEEN_NODES)
    followed = solution.converged & ~steep.any(axis=1)
    followed[constraints.linked] = followed[constraints.linked].all()
    return np.where(followed[:, None], solution.values, start)
