"""What the items' correlations show: which run backward, which repeat each other, and whether they are one test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.classical.reliability import stepped_up
from ogive.analyses.pairs import PairwiseMoments, score_columns
from ogive.analyses.review.finding import Finding, Kind, Verdict
from ogive.arrays import Flags, Floats
from ogive.data.item import Item
from ogive.data.responses import Responses

MOST_ITEMS = 1_000
_FEWEST_IN_GROUP = 3
_MOST_GROUPS = 12
_LEAST_ALPHA = 0.5
_SEPARATE = 0.55
"""Groups of items measure different things if their true scores correlate less than this."""


@dataclass(frozen=True)
class Structure:
    items: Sequence[Item]
    correlations: Floats
    """NaN for a pair that too few people have, or that has a constant item."""
    people: Floats

    @classmethod
    def of(cls, data: Responses) -> "Structure | None":
        if len(data.columns) > MOST_ITEMS:
            return None
        pairs = PairwiseMoments.of(score_columns(data.columns), data.weights)
        people = pairs.people * data.weights.effective / data.weights.people
        return cls(data.columns, np.where(people >= 5, pairs.correlations, np.nan), people)

    @cached_property
    def backward(self) -> Flags:
        """The unkeyed items that oppose most others.

        Where half do, it is the half with the lower scores; and failing that, the half without the first name in the
        alphabet. The order of the columns plays no part.
        """
        votes = [(vote, item) for vote, item in zip(self._votes, self.items, strict=True) if vote]
        heights = sum(vote * (item.mean - item.levels[0]) / np.ptp(item.levels) for vote, item in votes)
        first = min(votes, key=lambda pair: pair[1].name)[0] if votes else 0
        direction = self._votes.sum() or round(heights, 9) or first
        return np.asarray((self._loadings * direction < 0) & [item.key is None for item in self.items])

    @property
    def evenly_split(self) -> bool:
        """Whether as many items run one way as the other."""
        return not self._votes.sum()

    @cached_property
    def grouping(self) -> list[list[str]]:
        """Groups of items that plainly measure different things; none if the items may be one test."""
        values, vectors = self._eigen
        size, known = int(self._varied.sum()), ~np.isnan(self.correlations)
        if size < 2 * _FEWEST_IN_GROUP or known.sum() < 0.9 * size**2:
            return []
        # An eigenvalue counts if it is clear of the largest that noise would give (Marchenko and Pastur's edge).
        edge = 1.1 * (1 + np.sqrt(size / np.median(self.people[known]))) ** 2
        left = np.cumsum(values[:size][::-1])[::-1] / np.arange(size, 0, -1)
        count = min(int(np.logical_and.accumulate(values[:size] > edge * left).sum()), _MOST_GROUPS)
        if count < 2:
            return []
        loadings = _varimax(vectors[:, :count] * np.sqrt(values[:count]))
        best = np.abs(loadings).argmax(axis=1)
        strongest = loadings[np.arange(len(best)), best]
        signs = [np.where((best == group) & (np.abs(strongest) > 0.3), np.sign(strongest), 0) for group in range(count)]
        groups = self._separate([group for group in signs if self._coherent(group)])
        sizes = sorted(map(np.count_nonzero, groups))
        if len(groups) < 2 or sum(sizes[:-1]) < 0.2 * sum(sizes):  # a few linked items do not make another test
            return []
        members = sorted(np.flatnonzero(group).tolist() for group in groups)
        return [[self.items[index].name for index in group] for group in members]

    def near_duplicates(self, item_rest: Floats) -> list[list[Finding]]:
        """Pairs that agree very closely, and far more than their common trait explains."""
        r = np.abs(np.nan_to_num(self.correlations))
        np.fill_diagonal(r, 0)
        shared = np.minimum(np.abs(np.nan_to_num(item_rest)), 0.99)
        partial = (r - np.outer(shared, shared)) / np.sqrt(np.outer(1 - shared**2, 1 - shared**2))
        least = np.tanh(np.arctanh(np.minimum(r, 0.99)) - 3 / np.sqrt(np.maximum(self.people - 3, 1e-9)))
        # Two items that only a few people miss can agree by chance.
        unusual = np.array([_share_off_the_mode(item) if item.size else 0 for item in self.items])
        alike = (r >= 0.8) & (least > 0.7) & (partial > 0.5)
        alike &= np.minimum(unusual, unusual[:, None]) * self.people >= 8
        findings: list[list[Finding]] = [[] for _ in self.items]
        for index in np.flatnonzero(alike.any(axis=1)).tolist():
            other = int((r[index] * alike[index]).argmax())
            figures = self.items[other].name, self.correlations[index, other]
            findings[index].append(Finding(Verdict.REVIEW, Kind.NEAR_DUPLICATE, figures))
        return findings

    def _coherent(self, signs: Floats) -> bool:
        """Whether a group could stand as a scale. Picking its items flatters it, so it is marked down."""
        size = int(np.count_nonzero(signs))
        if size < _FEWEST_IN_GROUP:
            return False
        people = float(np.median(self.people[np.ix_(signs != 0, signs != 0)]))
        mean = (signs @ self._filled @ signs - size) / size / (size - 1) - people**-0.5
        return bool(mean > 0 and stepped_up(mean, size) >= _LEAST_ALPHA)

    def _separate(self, groups: list[Floats]) -> list[Floats]:
        """Join the two groups whose true scores correlate most, until all are separate. A group is its items' signs."""
        between = self._tetrachoric - np.diag(self._tetrachoric.diagonal())
        while len(groups) > 1:
            signs = np.array(groups)
            sizes = np.abs(signs).sum(axis=1)
            means = signs @ between @ signs.T / (np.outer(sizes, sizes) - np.diag(sizes))
            spreads = np.sqrt(np.maximum(means.diagonal(), 1e-9))
            true = np.triu(means / spreads / spreads[:, None], 1)
            one, other = divmod(int(np.abs(true).argmax()), len(groups))
            if abs(true[one, other]) < _SEPARATE:
                break
            groups[one] = groups[one] + np.sign(true[one, other]) * groups.pop(other)
        return groups

    @cached_property
    def _tetrachoric(self) -> Floats:
        """The correlations, with Bonett and Price's approximate tetrachoric for pairs of right-or-wrong items.

        Easy and hard ones correlate little even when they measure the same thing, and would seem to be two tests.
        """
        shares = np.array([item.share_right for item in self.items])
        spreads, one, other = np.sqrt(shares * (1 - shares)), shares[:, None], shares
        both = self.correlations * np.outer(spreads, spreads) + one * other
        cells = np.maximum([both, 1 - one - other + both, one - both, other - both], 0) * self.people + 0.5
        least = np.minimum(np.minimum(one, 1 - one), np.minimum(other, 1 - other))
        power = (1 - np.abs(one - other) / 5 - (0.5 - least) ** 2) / 2
        tetrachoric = np.cos(np.pi / (1 + (cells[0] * cells[1] / cells[2] / cells[3]) ** power))
        return np.where(np.isnan(tetrachoric), self._filled, tetrachoric)

    @cached_property
    def _loadings(self) -> Floats:
        """Each item's loading on the first principal component."""
        return np.asarray(self._eigen[1][:, 0] * self._varied)

    @cached_property
    def _votes(self) -> Floats:
        """1 or -1 for the way that each item runs, and 0 for one that hardly loads."""
        sizes = np.abs(self._loadings)
        return np.asarray(np.sign(self._loadings) * (sizes > 0.3 * sizes.max(initial=0)))

    @cached_property
    def _filled(self) -> Floats:
        return np.nan_to_num(self.correlations)

    @cached_property
    def _varied(self) -> Flags:
        return ~np.isnan(self.correlations.diagonal())

    @cached_property
    def _eigen(self) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(self._filled)
        vectors *= np.where((vectors**3).sum(axis=0) < 0, -1, 1)  # or signs would follow the order of the columns
        return np.maximum(values[::-1], 0), vectors[:, ::-1]


def _share_off_the_mode(item: Item) -> float:
    return float(1 - item.counts[item.points == item.points[item.counts.argmax()]].sum() / item.counts.sum())


def _varimax(loadings: Floats) -> Floats:
    """Kaiser's rotation, which brings each item near one axis."""
    lengths = np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-9)
    # Two equal factors start at the worst rotation, where the criterion is level, so the search starts off it.
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(loadings.shape[1],) * 2))[0]
    for _ in range(200):
        turned = loadings / lengths @ rotation
        gradient = (loadings / lengths).T @ (turned**3 - turned * (turned**2).mean(axis=0))
        left, _, right = np.linalg.svd(gradient + 0.2 * np.abs(gradient).max() * rotation)
        rotation = left @ right
    return np.asarray(loadings @ rotation)
