"""Where there are many rows, spread their counts onto a few nodes, and use those wherever the loss comes out the same.

A longer test has more distinct totals as well as more items. This keeps its cost from growing with both.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ogive.analyses.regression.tabulation import distinct_rows
from ogive.analyses.regression.terms import Terms
from ogive.arrays import Flags, Floats
from ogive.interpolation import interpolation_errors, nodes_around, spreading
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Likelihood, Loss, Penalised, Quadratic, Squares
from ogive.optimise.newton import solve
from ogive.optimise.priors import Priors
from ogive.progress import checkpoint

_ORDER = 16
_FEWEST_NODES, _MOST_NODES = 52, 200
_MOST_LOGITS_BETWEEN_NODES = 1.0
_NEGLIGIBLE = 1e-10  # in any one log-probability
_ROWS_AT_ONCE, _COUNTS_AT_ONCE = 1_024, 100_000
_MOST_STEPS = 60


@dataclass(frozen=True)
class Either:
    """Each item's loss at the nodes where its curve `suits` them, and otherwise on the true rows."""

    true: Loss
    condensed: Loss
    suits: Callable[[Floats, Flags], Flags]
    """Which of the items that it is asked about."""

    def value(self, values: Floats, among: Flags | None = None) -> Floats:
        suited, others = self._parted(values, among)
        return self.condensed.value(values, suited) + self.true.value(values, others)

    def quadratic(self, values: Floats, among: Flags | None = None) -> Quadratic:
        suited, others = self._parted(values, among)
        return Quadratic(*map(np.add, self.condensed.quadratic(values, suited), self.true.quadratic(values, others)))

    def _parted(self, values: Floats, among: Flags | None) -> tuple[Flags, Flags]:
        wanted = np.ones(len(values), bool) if among is None else among
        suited = self.suits(values, wanted)
        return suited, wanted & ~suited


@dataclass(frozen=True)
class Condensed:
    likelihood: Likelihood
    """Its rows are the nodes, once for each combination of covariates. Some of its counts are negative."""
    node_count: int

    def squares(self, variances: Floats) -> Squares:
        """Of right-or-wrong items."""
        counts = self.likelihood.counts
        sizes = counts.sum(axis=1)
        means = np.divide(counts[:, 1], sizes, out=np.zeros(sizes.shape), where=sizes != 0)
        moments = np.stack([sizes, means, sizes * means * (1 - means)], axis=1)
        return Squares(self.likelihood.items, self.likelihood.design, moments, variances)

    def gentle(self, values: Floats, among: Flags) -> Flags:
        """The items whose curves the nodes follow well enough to steer by, and so reach the same peak."""
        items, design = self.likelihood.items, self.likelihood.design
        logits = np.abs(values) / items.units * (design[0, 0, 1] - design[0, 0, 0])
        steep = items.named("slope", "effect") & (logits > _MOST_LOGITS_BETWEEN_NODES)
        return np.asarray(among & ~steep.any(axis=1))

    def exact(self, values: Floats, among: Flags) -> Flags:
        """The items whose curves the nodes follow so well that the true rows would add nothing.

        Never those with asymptotes, where a derivative can be far rougher than its curve.
        """
        items = self.likelihood.items
        exact = among & ~items.named("c").any(axis=1)
        for at in np.split(self.likelihood.design, self.likelihood.design.shape[2] // self.node_count, axis=2):
            for family, which, _, own, nodes in items.batches(values, at, exact):
                errors = interpolation_errors(family.log_probabilities(own, nodes), _ORDER)
                exact[which] = errors.max(axis=(1, 2)) < _NEGLIGIBLE
        return exact


def condensed(loss: Likelihood, terms: Terms) -> Condensed | None:
    """None unless the items share their rows, and nodes would be clearly fewer."""
    ability, *covariates = loss.design[0, : len(terms.means)]
    if len(loss.design) > 1 or len(ability) <= _FEWEST_NODES:
        return None
    combinations, which = distinct_rows([np.zeros(len(ability)), *covariates])
    count = combinations.shape[1]
    # The more rows there are, the more it is worth to keep steep items off them.
    node_count = int(np.clip((len(ability) / count) ** 0.5, _FEWEST_NODES, _MOST_NODES))
    if len(ability) < 1.5 * node_count * count:
        return None
    nodes = nodes_around(ability.min(), ability.max(), node_count, _ORDER)
    counts = loss.counts.reshape(-1, len(ability))
    spread = np.zeros((len(counts), count, node_count))
    for rows in np.array_split(np.argsort(which, kind="stable"), 1 + len(which) // _ROWS_AT_ONCE):
        checkpoint()
        weights = spreading(nodes, ability[rows], _ORDER)
        reached = np.flatnonzero(weights.any(axis=0))
        near, step = slice(reached[0], reached[-1] + 1), 1 + _COUNTS_AT_ONCE // len(rows)
        own, firsts = np.unique(which[rows], return_index=True)
        for start in range(0, len(counts), step):
            some = counts[start : start + step].take(rows, axis=1).astype(float)
            for combination, (low, high) in zip(own, pairwise([*firsts, len(rows)]), strict=True):
                spread[start : start + step, combination, near] += some[:, low:high] @ weights[low:high, near]
    at_nodes = np.vstack([np.tile(nodes, count), combinations[1:].repeat(node_count, axis=1)])
    design = terms.expanded(at_nodes[None])
    return Condensed(Likelihood(loss.items, design, spread.reshape(*loss.counts.shape[:2], -1)), node_count)


def advanced(steering: Either, priors: Priors, constraints: Constraints, start: Floats) -> Floats:
    """Near the peak that a start leads to. An item that lost its way among the nodes stays where it was."""
    with np.errstate(all="ignore"):  # with negative counts, a curve may seem to gain without limit
        solution = solve(Penalised(steering, priors), constraints, start, steps=_MOST_STEPS)
    lost = steering.suits(solution.values, ~solution.converged)
    lost[constraints.linked] = lost[constraints.linked].any()
    return np.where(lost[:, None], start, solution.values)
