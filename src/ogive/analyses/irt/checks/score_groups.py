"""S-X2 (Orlando and Thissen 2000; Kang and Chen 2007): each item's answers against the model, total by total.

Where people had different items, each is set against what their own total on their own items predicts, and they are
then pooled by the ability that this total suggests.
"""

from typing import NamedTuple

import numpy as np

from ogive.analyses.banks.scoring import totals_and_forms
from ogive.analyses.irt.sample import Sample
from ogive.analyses.ranks import quantile_groups
from ogive.analyses.statuses import NoTest
from ogive.arrays import Floats, Integers
from ogive.latent.kernels import category_and_total_probabilities

_LEAST_EXPECTED = 1.0  # people: a cell that expects fewer is merged with its neighbour
_MOST_POOLS = 20  # strata of ability, where people had different items
_BUDGET = 1e10  # steps of the recursion: a few seconds
_COST_OF_A_CALL = 2e5  # in those steps, for each distinct set of items
_FEWEST_SAMPLED = 500  # people; if the budget allows fewer, there is no test

Row = list[list[float]]
"""For each category, its observed and its expected count."""


class ScoreGroupFit(NamedTuple):
    """For each item."""

    statistic: Floats
    df: Floats
    obstacle: NoTest | None


def s_x2(sample: Sample) -> ScoreGroupFit:
    blank = np.full(len(sample.models), np.nan)
    if sample.weights.sampling is not None or sample.adaptive:
        return ScoreGroupFit(blank, blank, NoTest.ADAPTIVE if sample.adaptive else NoTest.SAMPLING_WEIGHTS)
    gains = np.zeros(sample.curves.points.shape, np.int64)
    for row, each in zip(gains, sample.models, strict=True):
        row[: len(each.points)] = np.unique(each.points, return_inverse=True)[1]
    totals, forms = totals_and_forms(gains, sample.answers, len(sample.data))
    sizes = _affordable(sample, forms, totals)
    if sizes is None:
        return ScoreGroupFit(blank, blank, NoTest.TOO_LONG)
    observed, expected = _tables(sample, gains, totals, forms, sizes)
    constraints = sample.model.constraints
    # A sample has less part in the estimates than everyone has, and so loses fewer degrees of freedom to them.
    spent = constraints.interior(sample.model.values)[:, : constraints.width].sum(axis=1) * sizes.sum() / sample.people
    figures = [
        _chi_square(seen[:, : each.family.categories], due[:, : each.family.categories], pooled=sample.has_gaps)
        for each, seen, due in zip(sample.models, observed, expected, strict=True)
    ]
    statistic, cells = np.array(figures).T
    df = cells - np.rint(spent)
    return ScoreGroupFit(np.where(df > 0, statistic, np.nan), np.where(df > 0, df, np.nan), None)


def _affordable(sample: Sample, forms: Integers, totals: Integers) -> Floats | None:
    """How many people of each row to take: all, unless too many had different sets of items."""
    present, highest = sample.groups.codes >= 0, np.zeros(forms.max() + 1)
    np.maximum.at(highest, forms, totals)
    lengths = sample.packed.answered[np.unique(forms, return_index=True)[1]]
    costs = lengths * np.log2(lengths + 1) * (highest + 1) * sample.probabilities[0].size + _COST_OF_A_CALL
    if costs.sum() <= _BUDGET:
        return sample.weights.each * present
    if (people := int(_BUDGET / costs.mean())) < _FEWEST_SAMPLED:
        return None
    return np.bincount(sample.at_most(people), minlength=len(forms)).astype(float)


def _tables(sample: Sample, gains: Integers, totals: Integers, forms: Integers, sizes: Floats) -> tuple[Floats, Floats]:
    """Observed and expected counts: items x strata x categories. The lowest and highest totals say nothing."""
    highest = np.zeros(len(totals), np.int64)
    for coded, gain in zip(sample.answers, gains, strict=True):
        highest[coded.who] += gain.max()
    rows = np.flatnonzero((sizes > 0) & (totals > 0) & (totals < highest))
    # People with the same items, group and total are one case.
    cases = ((forms * len(sample.groups.names) + sample.groups.codes) * (totals.max() + 1) + totals)[rows]
    _, first, case_of = np.unique(cases, return_index=True, return_inverse=True)
    counts, first = np.bincount(case_of, sizes[rows]).astype(float), rows[first]
    parts = [part for part in np.split(np.arange(len(first)), np.flatnonzero(np.diff(forms[first])) + 1) if len(part)]
    answered = (sample.categories(first[[part[0] for part in parts]]) >= 0).T
    found = [
        _given_totals(sample, gains, np.flatnonzero(had), first[part], totals)
        for had, part in zip(answered, parts, strict=True)
    ]
    strata = totals[first] - 1
    if sample.has_gaps and found:
        strata = quantile_groups(np.concatenate([means for _, means in found]), counts, _MOST_POOLS)
    height = _MOST_POOLS if sample.has_gaps else max(int(highest.max()) - 1, 1)
    observed, expected = np.zeros((2, len(gains), height, gains.shape[1]))
    for had, part, (chances, _) in zip(answered, parts, found, strict=True):
        np.add.at(expected, (np.flatnonzero(had), strata[part, None]), counts[part, None, None] * chances)
    stratum_of, weight_of = np.zeros(len(totals), np.int64), np.zeros(len(totals))
    stratum_of[rows], weight_of[rows] = strata[case_of], sizes[rows]
    for table, coded in zip(observed, sample.answers, strict=True):
        cells = stratum_of[coded.who] * gains.shape[1] + coded.codes
        table[:] = np.bincount(cells, weight_of[coded.who], table.size).reshape(table.shape)
    return observed, expected


def _given_totals(
    sample: Sample, gains: Integers, items: Integers, rows: Integers, totals: Integers
) -> tuple[Floats, Floats]:
    """For people who had these items: P(category | total), as people x items x categories; and their mean abilities."""
    weights = sample.populations[sample.groups.codes[rows]]
    weights = np.vstack([weights, weights * sample.grid.nodes])
    joint = category_and_total_probabilities(items, np.tile(totals[rows], 2), weights, gains, sample.probabilities)
    masses = joint[: len(rows)].sum(axis=2, keepdims=True)
    return joint[: len(rows)] / masses, joint[len(rows) :, 0].sum(axis=1) / masses[:, 0, 0]


def _chi_square(observed: Floats, expected: Floats, *, pooled: bool) -> tuple[float, int]:
    """Pearson's statistic once small cells are merged, and how many cells are free to vary."""
    cells = np.stack([observed, expected], axis=2)
    edge = 1 if pooled else observed.shape[1] - 1
    if len(cells) > 2 * edge:  # a total within `edge` of either end rules some categories out
        cells = np.add.reduceat(cells, [0, *range(edge, len(cells) - edge + 1)])
    rows = _merged_rows(cells) if cells.shape[1] == 2 else list(map(_merged_cells, cells.tolist()))
    rows = [row for row in rows if len(row) > 1 and all(due > 0 for _, due in row)]
    return sum((seen - due) ** 2 / due for row in rows for seen, due in row), sum(len(row) - 1 for row in rows)


def _merged_rows(cells: Floats) -> list[Row]:
    """Each row joins the next until both its cells expect enough. What is left at the top joins the row below."""
    starts, wrong, right = [0], 0.0, 0.0
    for place, (one, other) in enumerate(cells[:, :, 1].tolist(), 1):
        wrong, right = wrong + one, right + other
        if min(wrong, right) >= _LEAST_EXPECTED:
            starts.append(place)
            wrong = right = 0.0
    return list(np.add.reduceat(cells, starts[:-1] or starts).tolist())


def _merged_cells(row: Row) -> Row:
    """The cell that expects least joins its smaller neighbour, until all expect enough."""
    while len(row) > 1 and min(dues := [due for _, due in row]) < _LEAST_EXPECTED:
        small = dues.index(min(dues))
        small -= small == len(row) - 1 or (small > 0 and dues[small - 1] < dues[small + 1])
        row[small : small + 2] = [[one + other for one, other in zip(row[small], row[small + 1], strict=True)]]
    return row
