"""S-X2 (Orlando and Thissen 2000; Kang and Chen 2008): each item's answers against the model, total by total.

Where people had different items, each is set against what their own total on their own items predicts, and they are
then pooled by the ability that this total suggests.
"""

from typing import NamedTuple

import numpy as np

from ogive.analyses.fit import SAMPLING_OBSTACLE
from ogive.analyses.irt.checks.sample import ADAPTIVE, Sample
from ogive.analyses.irt.scoring import totals_and_forms
from ogive.analyses.prediction import pools
from ogive.arrays import Floats, Integers
from ogive.estimation import kernels

_LEAST_EXPECTED = 1.0
_MOST_POOLS = 20
_BUDGET = 1e10  # steps of the recursion: a few seconds
_FEWEST_SAMPLED = 500


class ScoreGroupFit(NamedTuple):
    """For each item."""

    statistic: Floats
    df: Floats
    obstacle: str | None


def s_x2(sample: Sample) -> ScoreGroupFit:
    blank = np.full(len(sample.models), np.nan)
    if sample.weights.sampling is not None or sample.adaptive:
        return ScoreGroupFit(blank, blank, ADAPTIVE if sample.adaptive else SAMPLING_OBSTACLE)
    steps = np.zeros(sample.curves.points.shape, np.int64)
    for row, each in zip(steps, sample.models, strict=True):
        row[: len(each.points)] = np.unique(each.points, return_inverse=True)[1]
    totals, forms = totals_and_forms(steps, sample.answers, len(sample.data))
    # People with the same group, items and total are one case.
    cases = (forms * len(sample.groups.names) + sample.groups.codes) * (totals.max() + 1) + totals
    sizes = _affordable(sample, cases, totals)
    if sizes is None:
        return ScoreGroupFit(blank, blank, "no test: the test is too long")
    observed, expected = _tables(sample, steps, totals, cases, sizes)
    constraints = sample.point.problem.constraints
    # A sample has less part in the estimates than everyone has, and so loses fewer degrees of freedom to them.
    spent = constraints.estimated(sample.point.values)[:, : constraints.own].sum(axis=1) * sizes.sum() / sample.people
    figures = [
        _chi_square(seen[:, : each.family.categories], due[:, : each.family.categories], pooled=sample.has_gaps)
        for each, seen, due in zip(sample.models, observed, expected, strict=True)
    ]
    statistic, cells = np.array(figures).T
    df = cells - np.rint(spent[: len(cells)])
    return ScoreGroupFit(np.where(df > 0, statistic, np.nan), np.where(df > 0, df, np.nan), None)


def _affordable(sample: Sample, cases: Integers, totals: Integers) -> Floats | None:
    """How many people of each row to take: all, unless there are too many cases."""
    present = sample.groups.codes >= 0
    first = np.flatnonzero(present)[np.unique(cases[present], return_index=True)[1]]
    costs = sample.scorer.packed.answered[first] * (totals[first] + 1.0) * sample.probabilities[0].size + 2e5
    if costs.sum() <= _BUDGET:
        return sample.weights.each * present
    if (people := int(_BUDGET / costs.mean())) < _FEWEST_SAMPLED:
        return None
    return np.bincount(sample.at_most(people), minlength=len(cases)).astype(float)


def _tables(sample: Sample, steps: Integers, totals: Integers, cases: Integers, sizes: Floats) -> tuple[Floats, Floats]:
    """Observed and expected counts: items x strata x categories. The lowest and highest totals say nothing."""
    highest = np.zeros(len(totals), np.int64)
    for coded, own in zip(sample.answers, steps, strict=True):
        highest[coded.who] += own.max()
    rows = np.flatnonzero((sizes > 0) & (totals > 0) & (totals < highest))
    _, first, case_of = np.unique(cases[rows], return_index=True, return_inverse=True)
    counts, (case, item) = np.bincount(case_of, sizes[rows]), np.nonzero(sample.categories(rows[first]).T >= 0)
    chances, means = np.zeros((len(item), steps.shape[1])), np.zeros(len(first))
    kernels.categories_given_totals(
        np.searchsorted(case, np.arange(len(first) + 1)),
        np.ascontiguousarray(item),
        totals[rows[first]],
        sample.populations[sample.groups.codes[rows[first]]],
        steps,
        sample.probabilities,
        sample.point.grid.points,
        chances,
        means,
    )
    strata = totals[rows[first]] - 1
    if sample.has_gaps and len(first):
        strata = pools(means, counts, _MOST_POOLS)
    height = _MOST_POOLS if sample.has_gaps else max(int(highest.max()) - 1, 1)
    observed, expected = np.zeros((2, len(steps), height, steps.shape[1]))
    np.add.at(expected, (item, strata[case]), counts[case, None] * chances)
    stratum_of, weight_of = np.zeros(len(totals), np.int64), np.zeros(len(totals))
    stratum_of[rows], weight_of[rows] = strata[case_of], sizes[rows]
    for table, coded in zip(observed, sample.answers, strict=True):
        cells = stratum_of[coded.who] * steps.shape[1] + coded.codes
        table[:] = np.bincount(cells, weight_of[coded.who], table.size).reshape(table.shape)
    return observed, expected


def _chi_square(observed: Floats, expected: Floats, *, pooled: bool) -> tuple[float, int]:
    """Pearson's statistic once small cells are merged, and how many cells are free to vary."""
    rows, edge = np.stack([observed, expected], axis=2), 1 if pooled else observed.shape[1] - 1
    if len(rows) > 2 * edge:  # a total within `edge` of either end rules some categories out
        rows = np.add.reduceat(rows, [0, *range(edge, len(rows) - edge + 1)])
    if rows.shape[1] == 2:
        merged = _merged(list(rows), forward=True)
    else:
        merged = [np.array(_merged(list(row), forward=False)) for row in rows]
    merged = [row for row in merged if len(row) > 1 and row[:, 1].min() > 0]
    statistic = sum(float(((row[:, 0] - row[:, 1]) ** 2 / row[:, 1]).sum()) for row in merged)
    return statistic, sum(len(row) - 1 for row in merged)


def _merged(parts: list[Floats], *, forward: bool) -> list[Floats]:
    """Join neighbours until none expects too few. The last axis of a part is its observed and its expected count.

    `forward`, the first that is too small joins the next. Otherwise the smallest joins its smaller neighbour.
    """
    while len(parts) > 1 and (least := np.array([part[..., 1].min() for part in parts])).min() < _LEAST_EXPECTED:
        small = int((least < _LEAST_EXPECTED).argmax() if forward else least.argmin())
        if small == len(parts) - 1 or (small and not forward and least[small - 1] < least[small + 1]):
            small -= 1
        parts[small : small + 2] = [parts[small] + parts[small + 1]]
    return parts
