"""The fit of the whole model to the items' margins and to their pairs: M2 or C2, RMSEA and SRMSR.

The moments are each category's share and each pair's mean product. For right-or-wrong items the statistic is M2
(Maydeu-Olivares and Joe 2006), and otherwise C2 (Cai and Monroe 2014). With gaps, each moment is taken among the people
who have its items, and two moments covary as far as those people are the same.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.irt.sample import Sample
from ogive.analyses.pairs import PairwiseMoments
from ogive.analyses.result import tidy
from ogive.analyses.statuses import OK, NoTest
from ogive.analyses.uncertainty import chi_square_p
from ogive.arrays import Flags, Floats, Integers
from ogive.latent.louis import joint_constraints
from ogive.latent.model import stacked
from ogive.models.family import mean_scores, score_variances

MOST_MOMENTS = 3_300
"""Enough for 80 right-or-wrong items."""
MOST_ITEMS = 1_000
_FEWEST_PEOPLE = 20  # for a moment to count
_CELLS_AT_ONCE = 8_000_000
_MOST_WITH_GAPS = 20_000  # people whose gaps are counted, to learn how far the moments overlap


def model_fit(sample: Sample) -> pl.DataFrame:
    count, statistic, df, size, srmsr = len(sample.models), math.nan, math.nan, math.nan, math.nan
    status = NoTest.ADAPTIVE if sample.adaptive else NoTest.TOO_MANY_ITEMS if count > MOST_ITEMS else OK
    if status == OK:
        margins = [_Margins(sample, code) for code in range(len(sample.groups.names))]
        gaps, sizes = np.concatenate([each.correlation_gaps for each in margins], axis=1)
        srmsr = math.sqrt(np.average(gaps**2, weights=sizes)) if len(gaps) else math.nan
        if sample.weights.sampling is not None:
            status = NoTest.SAMPLING_WEIGHTS
        elif max(len(each.sizes) for each in margins) > MOST_MOMENTS:
            status = NoTest.TOO_MANY_ITEMS
        else:
            statistic, df, size = _statistic([each for each in margins if len(each.sizes)])
            status = OK if df > 0 else NoTest.TOO_LITTLE_DATA
    rmsea = _rmsea(statistic, df, size) if status == OK else [math.nan] * 3
    table = {
        "test": "M2" if sample.curves.items.categories == 2 else "C2",
        "statistic": statistic,
        "df": df,
        "p": float(chi_square_p(statistic, df)),
        **dict(zip(("rmsea", "rmsea_lower", "rmsea_upper"), rmsea, strict=True)),
        "srmsr": srmsr,
        "status": status,
    }
    return tidy(**{name: [value] for name, value in table.items()}).cast({"df": pl.Int64})


def _statistic(margins: list["_Margins"]) -> tuple[float, float, float]:
    """M2, its df, and the sample size.

    It is the residual sum of squares when the moments' residuals are regressed on their Jacobian, both whitened by the
    moments' covariance.
    """
    from scipy.linalg import cholesky, solve_triangular

    parts = []
    for each in margins:
        covariance = each.covariance()
        covariance[np.diag_indices_from(covariance)] *= 1 + 1e-9
        root = cholesky(covariance, lower=True, overwrite_a=True)
        parts.append(solve_triangular(root, np.column_stack([each.residuals(), each.jacobian()]), lower=True))
    if not parts:
        return math.nan, math.nan, math.nan
    residuals, jacobian = np.split(np.concatenate(parts), [1], axis=1)
    jacobian /= np.maximum(np.linalg.norm(jacobian, axis=0), 1e-12)
    taken, _, rank, _ = np.linalg.lstsq(jacobian, residuals, rcond=1e-9)
    if rank >= len(residuals):
        return math.nan, math.nan, math.nan
    size = sum(float(each.sizes.mean()) for each in margins)
    return float(((residuals - jacobian @ taken) ** 2).sum()), float(len(residuals) - rank), size


def _rmsea(statistic: float, df: float, size: float) -> list[float]:
    """With its 90% interval."""
    from scipy.special import chdtr, chndtrinc

    ends = [chndtrinc(statistic, df, level) if chdtr(df, statistic) > level else 0.0 for level in (0.95, 0.05)]
    return [math.sqrt(excess / df / (size - 1)) for excess in (max(statistic - df, 0), *ends)]


@dataclass(frozen=True)
class _Margins:
    """Of one group. The shares come first, and then the pairs."""

    sample: Sample
    group: int

    @cached_property
    def sizes(self) -> Floats:
        return np.concatenate([self._pairs.people.diagonal()[self._cells[0]], self._pairs.people[self._item_pairs]])

    @property
    def correlation_gaps(self) -> Floats:
        """Each pair's observed less its expected correlation, and its people."""
        centred = self._means - (self._means @ self._population)[:, None]
        covariances = (centred * self._population) @ centred.T + np.diag(self._variances @ self._population)
        spreads = np.sqrt(np.maximum(covariances.diagonal(), 1e-300))
        gaps = (self._pairs.correlations - covariances / spreads / spreads[:, None])[self._item_pairs]
        return np.stack([gaps, self._pairs.people[self._item_pairs]])[:, ~np.isnan(gaps)]

    def residuals(self) -> Floats:
        sample, (one, other) = self.sample, self._item_pairs
        weights = sample.weights.each * self._members
        shares = np.zeros(sample.curves.points.shape)
        for row, coded in zip(shares, sample.answers, strict=True):
            row[:] = np.bincount(coded.codes, weights[coded.who], len(row)) / max(weights[coded.who].sum(), 1)
        products = self._pairs.products[one, other] + self._pairs.means[one, other] * self._pairs.means[other, one]
        return np.concatenate([shares[self._cells], products]) - self._curves @ self._population

    def covariance(self) -> Floats:
        """The part that comes from ability, and then that from each item's own noise, and from each pair's."""
        centred = self._curves - (self._curves @ self._population)[:, None]
        population = self._population
        covariance = (centred * population) @ centred.T
        for item, chances in enumerate(self.sample.probabilities):
            moments, given = self._given_category(item)
            given = (given - (given * chances).sum(axis=1, keepdims=True)) * np.sqrt(chances * population)
            covariance[np.ix_(moments, moments)] += np.tensordot(given, given, ((1, 2), (1, 2)))
        pairs, (one, other) = np.arange(len(self._cells[0]), len(covariance)), self._item_pairs
        covariance[pairs, pairs] += (self._variances[one] * self._variances[other]) @ population
        return np.asarray(covariance * self._overlaps() / np.sqrt(np.outer(self.sizes, self.sizes)), float)

    def jacobian(self) -> Floats:
        """Moments x free parameters."""
        model, nodes = self.sample.model, self.sample.grid.nodes
        (constraints, values), estimable = joint_constraints(model), model.estimable
        derivatives = model.items.parameter_derivatives(model.values, nodes)
        by_item = np.zeros((len(model.items), model.items.width, len(self.sizes)))
        for item, chances in enumerate(self.sample.probabilities):
            moments, given = self._given_category(item)
            by_item[item][:, moments] = np.einsum("mkq,pkq->pm", given, derivatives[item] * chances * self._population)
        by_group = np.zeros((*model.population.values.shape, len(self.sizes)))
        scores = model.population.parameter_derivatives(nodes)[self.group]
        by_group[self.group] = (scores * self._population) @ self._curves.T
        matrix = constraints.sparse_matrix(estimable, constraints.interior(values))[0]
        return np.asarray(stacked(by_item, by_group)[estimable].T @ matrix)

    def _given_category(self, item: int) -> tuple[Integers, Floats]:
        """The moments that hold an item, and what each comes to given its category: moments x categories x grid."""
        (owners, categories), (one, other) = self._cells, self._item_pairs
        shares = np.flatnonzero(owners == item)
        pairs = np.flatnonzero((one == item) | (other == item))
        shape = self.sample.probabilities.shape[1:]
        indicators = np.broadcast_to(np.eye(shape[0])[categories[shares], :, None], (len(shares), *shape))
        products = self._points[item, :, None] * self._means[one[pairs] + other[pairs] - item, None]
        return np.concatenate([shares, len(owners) + pairs]), np.concatenate([indicators, products])

    def _overlaps(self) -> Floats | float:
        """For each two moments, the people in both over the geometric mean of those in each."""
        if not self.sample.has_gaps:
            return 1.0
        rows = self.sample.at_most(_MOST_WITH_GAPS)
        rows = rows[self._members[rows]]
        forms, counts = np.unique(self.sample.categories(rows) >= 0, axis=1, return_counts=True)
        together = np.zeros((len(self.sizes), len(self.sizes)))
        for part in np.array_split(np.arange(len(counts)), 1 + len(counts) * len(together) // _CELLS_AT_ONCE):
            had, (one, other) = forms[:, part], self._item_pairs
            having = np.concatenate([had[self._cells[0]], had[one] & had[other]])
            rooted = having * np.sqrt(counts[part])
            together += rooted @ rooted.T
        together[np.diag_indices_from(together)] = each = np.maximum(together.diagonal(), 1)
        return np.asarray(together / np.sqrt(np.outer(each, each)), float)

    @cached_property
    def _members(self) -> Flags:
        return np.asarray(self.sample.groups.codes == self.group)

    @cached_property
    def _population(self) -> Floats:
        return np.asarray(self.sample.populations[self.group], float)

    @cached_property
    def _points(self) -> Floats:
        points = self.sample.curves.points
        return np.asarray(points - points.min(axis=1, keepdims=True), float)

    @cached_property
    def _means(self) -> Floats:
        """Items x grid."""
        return mean_scores(self._points, self.sample.probabilities)

    @cached_property
    def _variances(self) -> Floats:
        return score_variances(self._points, self.sample.probabilities)

    @cached_property
    def _pairs(self) -> PairwiseMoments:
        answers = (coded.only(self._members) for coded in self.sample.answers)
        columns = [(coded.who, points[coded.codes]) for coded, points in zip(answers, self._points, strict=True)]
        return PairwiseMoments.of(columns, self.sample.weights[self._members])

    @cached_property
    def _cells(self) -> tuple[Integers, ...]:
        """The item and the category of each share."""
        counts = np.array([[each.family.categories] for each in self.sample.models])
        categories = np.arange(self._points.shape[1])
        enough = self._pairs.people.diagonal()[:, None] >= _FEWEST_PEOPLE
        return np.nonzero((categories > 0) & (categories < counts) & enough)

    @cached_property
    def _item_pairs(self) -> tuple[Integers, ...]:
        """The two items of each pair."""
        varies = self._points.max(axis=1) > 0
        return np.nonzero(np.triu(self._pairs.people >= _FEWEST_PEOPLE, 1) & varies & varies[:, None])

    @cached_property
    def _curves(self) -> Floats:
        """Moments x grid: what each is expected to be at each ability."""
        one, other = self._item_pairs
        return np.concatenate([self.sample.probabilities[self._cells], self._means[one] * self._means[other]])
