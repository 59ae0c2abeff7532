"""A head start where there are many rows: fit counts that have been spread onto a few nodes.

That likelihood is the true one to within interpolation, so the solver then needs about one pass over the true rows,
to find that it has arrived. Estimates always come from the true rows.
"""

import numpy as np

from ogive.arrays import Floats
from ogive.estimation.constraints import Constraints
from ogive.estimation.interpolation import LOGITS_BETWEEN_NODES, lagrange_weights, nodes_around
from ogive.estimation.loss import Likelihood
from ogive.estimation.solver import solve
from ogive.progress import checkpoint

_NODES = 48
_FEWEST_ANSWERS = 1_000  # with fewer there is little to save, and asymptotes give chance peaks too sharp for the nodes
_ROWS_AT_ONCE = 4_096
_MOST_STEPS = 30


def condensed(loss: Likelihood) -> Likelihood | None:
    """None unless ability is the only term, the items share their rows, and rows and answers are many."""
    if loss.design.shape[:2] != (1, 1) or len(levels := loss.design[0, 0]) < 3 * _NODES:
        return None
    if loss.counts.sum(axis=(1, 2), dtype=float).mean() < _FEWEST_ANSWERS:
        return None
    nodes, counts = nodes_around(levels.min(), levels.max(), _NODES), loss.counts.reshape(-1, len(levels))
    spread = np.zeros((len(counts), _NODES))
    for start in range(0, len(levels), _ROWS_AT_ONCE):
        checkpoint()
        rows = slice(start, start + _ROWS_AT_ONCE)
        spread += counts[:, rows].astype(float) @ lagrange_weights(nodes, levels[rows]).T
    return Likelihood(loss.items, nodes, spread.reshape(*loss.counts.shape[:2], _NODES))


def advanced(rough: Likelihood, constraints: Constraints, start: Floats) -> Floats:
    """The peak that a start leads to. An item that is too steep for the nodes to follow stays where it was."""
    with np.errstate(all="ignore"):  # some counts are negative, so a very steep curve may seem to gain without limit
        solution = solve(rough, constraints, start, steps=_MOST_STEPS)
    logits = np.abs(solution.values) / rough.items.units * (rough.design[1] - rough.design[0])
    followed = solution.converged & ~(rough.items.named("slope") & (logits > 2 * LOGITS_BETWEEN_NODES)).any(axis=1)
    followed[constraints.linked] = followed[constraints.linked].all()
    return np.where(followed[:, None], solution.values, start)
