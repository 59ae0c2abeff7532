"""Match people on ability, as a calibration of the anchors estimates it with a mean and a variance for each group.

Equal totals do not mean equal ability. A total has error, so of two people with the same one, the member of the abler
group is likely to be abler, and steep items then seem to favour that group. The shorter the test, the more so.

Here each person has a posterior of ability, from their group's distribution and their answers to the anchors other
than the studied item. Its mean is their matching score, and the item's curve averaged over it is the score that they
are expected to get if the item is fair.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.dif.contrast import MatchingScores
from ogive.analyses.dif.fair_model import Estimates, FairModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats
from ogive.data.item import Item
from ogive.data.responses import Responses

_POINTS = 48
_NARROWEST_STRATUM = 0.4  # in SDs of ability


@dataclass(frozen=True)
class AbilityMatching:
    data: Responses
    model: FairModel
    anchors: Sequence[str]
    fit: Estimates

    label = "Ability (EAP)"

    def match(self, item: Item) -> MatchingScores:
        ability, ability_square, expected, product, score_square, curve_square = self._posterior_means(item.name)
        codes = self.model.codes[item.who]
        weights = item.weights.each * (codes >= 0)
        weights /= weights.sum()
        means, sds = self._populations[:, codes]
        prior_variance, between_groups = weights @ sds**2, weights @ (means - weights @ means) ** 2
        posterior_variance = max(weights @ (ability_square - ability**2), 0)
        score_variance = weights @ (score_square - expected**2)
        # A group's mean ability is estimated, and an error in it moves the expected scores of all of its people.
        # This is the variance that adds to the groups' difference on the item, as a share of the answers' own.
        reliable_variance = max(prior_variance - posterior_variance, 0.1 * prior_variance)
        added = (weights @ (product - expected * ability)) ** 2 / (prior_variance * reliable_variance * score_variance)
        if item.name in self.anchors:  # it helped to estimate those means, so its difference is shrunk instead
            variance_ratio = retained = 1 / (1 + min(added, 1))
        else:  # the anchors' reliability is estimated too, and that error grows with the gap between the groups
            variance_ratio, retained = 1 + added * (1 + between_groups / prior_variance), 1.0
        width = np.sqrt(max(_NARROWEST_STRATUM**2 * prior_variance, posterior_variance))
        return MatchingScores(
            scores=np.where(codes >= 0, ability, np.nan),
            strata=np.where(codes >= 0, (ability - ability.min()) // width, -1).astype(int),
            expected=expected,
            variance_ratio=variance_ratio,
            retained=retained,
            attenuation=max(weights @ (score_square - curve_square) / score_variance, 0.5),
        )

    def _posterior_means(self, name: str) -> Floats:
        """The posterior means of θ, θ², x, xθ, x² and E(x | θ)², for the item's score x: 6 x those who answered."""
        item, grid, is_anchor = self.model.items[name], self._grid, name in self.anchors
        curves = self.fit.curves if name in self.fit.curves.names else self.model.curves_with(name)
        chances = self._chances(curves, [name])[0]
        curve = item.points @ chances
        functions = np.array([grid**0, grid, grid**2, curve, curve * grid, item.points**2 @ chances, curve**2])
        posteriors = self._posteriors[item.who]
        if is_anchor:  # dividing by the chance of a person's own answer takes it out of their posterior
            sums = np.empty((len(functions), len(posteriors)))
            for category, chance in enumerate(chances):
                chose = np.flatnonzero(item.answers.codes == category)
                sums[:, chose] = (functions / chance).astype(np.float32) @ posteriors.take(chose, axis=0).T
        else:
            sums = (functions.astype(np.float32) @ posteriors.T).astype(float)
        return np.asarray(sums[1:] / sums[0])

    @cached_property
    def _populations(self) -> Floats:
        """The mean and the SD of ability, each by group code."""
        moments = {group.name: (group.mean, group.sd) for group in self.fit.bank.groups}
        return np.array([moments.get(str(code), (0.0, 1.0)) for code in range(self.model.codes.max() + 1)]).T

    @cached_property
    def _grid(self) -> Floats:
        means, sds = self._populations
        return np.linspace(max((means - 4.5 * sds).min(), -10), min((means + 4.5 * sds).max(), 10), _POINTS)

    @cached_property
    def _posteriors(self) -> Floats:
        """People x grid points, given all the anchors. Each row's highest is 1. Single precision, for speed."""
        means, sds = self._populations[:, :, None]
        logs = (-0.5 * ((self._grid - means) / sds) ** 2).astype(np.float32)[self.model.codes]
        for name, chances in zip(self.anchors, self._chances(self.fit.curves, self.anchors), strict=True):
            item = self.model.items[name]
            logs[item.who] += np.log(chances, dtype=np.float32).take(item.answers.codes, axis=0)
        # The floor keeps clear of subnormal numbers, with which arithmetic is slow.
        return np.asarray(np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -60)))

    def _chances(self, curves: ItemParameters, names: Sequence[str]) -> Floats:
        return np.maximum(curves.take(curves.indices(names)).probabilities(self._grid), 1e-12)
