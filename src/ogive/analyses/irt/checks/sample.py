"""A calibration's answers and fitted model, on the scale where the reference group is standard normal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.analyses.irt.groups import Membership
from ogive.analyses.irt.scale import Scale
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats, Integers
from ogive.data.item import Coded
from ogive.data.responses import Responses
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.latent.em import Point
from ogive.latent.grid.packing import Packed, pack
from ogive.latent.grid.scoring import Abilities, Scorer

_ON_CLUSTER = "This needs the answers at hand, and they are on a cluster. Check a part with anchors=fit.bank."


@dataclass(frozen=True, eq=False)
class Sample:
    data: Responses
    models: tuple[ItemModel, ...]
    """Of the items that have estimates."""
    coded: Sequence[Coded] | None
    """None where they are on a cluster."""
    groups: Membership
    point: Point
    scale: Scale

    @property
    def weights(self) -> Weights:
        return self.data.weights

    @property
    def packed(self) -> Packed:
        if not isinstance(packed := self.point.problem.people, Packed):
            raise InputError(_ON_CLUSTER)
        return packed

    @property
    def answers(self) -> Sequence[Coded]:
        if self.coded is None:
            raise InputError(_ON_CLUSTER)
        return self.coded

    @cached_property
    def people(self) -> int:
        return self.weights[self.groups.codes >= 0].people

    @cached_property
    def curves(self) -> ItemParameters:
        return ItemParameters(self.models, self.point.values[: len(self.models)])

    @cached_property
    def probabilities(self) -> Floats:
        """Items x categories x grid."""
        return self.curves.probabilities(self.point.grid.points)

    @cached_property
    def counts(self) -> Floats:
        """Items x categories x grid: the expected counts, at every point."""
        point = self.point
        point = point.problem.at(point.values, replace(point.grid, node_counts=())) if point.grid.node_counts else point
        return point.expectation.counts[0]

    @cached_property
    def populations(self) -> Floats:
        """Groups x grid: the share of each group at each point."""
        grid, items = self.point.grid, self.point.problem.items
        ratios = items.log_probabilities(self.point.values, grid.points)[len(self.models) :, 0]
        return np.exp(np.vstack([0 * grid.points, ratios]) + grid.log_weights)

    @cached_property
    def scorer(self) -> Scorer:
        """It knows nothing of groups."""
        packed = (
            self.packed if len(self.groups.names) == 1 else pack(self.answers, self.weights, self.packed.categories)
        )
        return Scorer(packed, self.curves.items, self.curves.values, self.point.problem.threads)

    @cached_property
    def wle(self) -> Floats:
        return self.scorer.weighted_modes().estimate

    @cached_property
    def eap(self) -> Abilities:
        """With each person's own group as the prior."""
        problem = self.point.problem
        return Scorer(self.packed, problem.items, self.point.values, problem.threads).posterior_means()

    @cached_property
    def has_gaps(self) -> bool:
        return any(len(coded.codes) < np.count_nonzero(self.groups.codes >= 0) for coded in self.answers)

    @cached_property
    def adaptive(self) -> bool:
        """Whether, within groups, abler people clearly got harder or easier items. Margins then follow no model."""
        if not self.has_gaps:
            return False
        lowest = self.curves.points.min(axis=1)
        spans = np.maximum(np.ptp(self.curves.points, axis=1), 1e-9)
        shares = (self.populations[0] @ self.curves.expected_scores(self.point.grid.points) - lowest) / spans
        ease, present = np.zeros(len(self.data)), self.groups.codes >= 0
        for coded, share in zip(self.answers, shares, strict=True):
            ease[coded.who] += share
        codes, weights = self.groups.codes[present], self.weights[present]
        ease, ability = (
            own - (np.bincount(codes, own) / np.maximum(np.bincount(codes), 1))[codes]
            for own in (ease[present] / self.scorer.packed.answered[present], self.eap.estimate[present])
        )
        spread = weights.covariance(ease, ease) * weights.covariance(ability, ability)
        return spread > 1e-12 and weights.covariance(ease, ability) ** 2 > spread * max(0.15**2, 16 / self.people)

    def at_most(self, people: int) -> Integers:
        """Rows for everyone, or for a fixed random choice of so many. A row comes once for each person in it."""
        rows = np.flatnonzero(self.groups.codes >= 0)
        frequencies = self.weights[rows].frequencies
        if self.people <= people:
            chosen = np.arange(self.people)
        else:
            chosen = np.random.default_rng(0).choice(self.people, people, replace=False)
        chosen.sort()
        return rows[chosen if frequencies is None else np.searchsorted(np.cumsum(frequencies), chosen, side="right")]

    def categories(self, rows: Integers) -> Integers:
        """Items x rows, with -1 for a gap."""
        return np.stack([coded.filled(len(self.data), -1)[rows] for coded in self.answers])
