"""`Sample`: a calibration's answers beside its fitted model. Standard errors and checks of fit come from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ogive.analyses.irt.groups import Membership
from ogive.analyses.irt.scale import AnchoredParameters, Scale
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats, Integers
from ogive.data.item import Coded
from ogive.data.responses import Responses
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.latent.em import EMState, maximise
from ogive.latent.grid import e_step
from ogive.latent.grid.integration import GridIntegration
from ogive.latent.grid.packing import Packed, People, pack
from ogive.latent.grid.quadrature import Grid
from ogive.latent.grid.scoring import Abilities, Scorer
from ogive.latent.louis import Covariances, ObservedInformation
from ogive.latent.model import ItemPriors, LatentModel
from ogive.messages import Message


class ClusterSums(NamedTuple):
    """What is worked out while a cluster's workers are still there, as the answers never leave them."""

    counts: Floats
    covariances: Covariances
    unshrunk_loglik: float | None


@dataclass(frozen=True, eq=False)
class Sample:
    """It holds only data. What takes another pass over the people is worked out on first use."""

    data: Responses
    models: tuple[ItemModel, ...]
    """Of the items that were fitted."""
    coded: Sequence[Coded] | ClusterSums
    """The answers to those, by category."""
    groups: Membership
    model: LatentModel
    """On the standard scale, with the priors that standard errors take."""
    prior_coupling: Floats | None
    """See `CombinedPriors.coupling_information`."""
    unshrunk_priors: ItemPriors | None
    """The priors without shrinkage, if there was any."""
    anchored: AnchoredParameters
    scale: Scale
    grid: Grid
    max_cycles: int
    threads: int

    def summed_on(self, workers: People) -> "Sample":
        """With what needs the people's answers worked out now, on a cluster."""
        return replace(self, coded=ClusterSums(self._counts(workers), self._covariances(workers), self._refit(workers)))

    @property
    def weights(self) -> Weights:
        return self.data.weights

    @property
    def answers(self) -> Sequence[Coded]:
        if isinstance(self.coded, ClusterSums):
            template = "This needs the answers, which are on a cluster. Check a part, with the bank as {anchors}."
            raise InputError(Message(template))
        return self.coded

    @cached_property
    def packed(self) -> Packed:
        return pack(self.answers, self.weights, self.model.items.categories, self.groups.coded)

    @cached_property
    def people(self) -> int:
        return self.weights[self.groups.codes >= 0].people

    @cached_property
    def curves(self) -> ItemParameters:
        return ItemParameters(self.models, self.model.values)

    @cached_property
    def probabilities(self) -> Floats:
        """Items x categories x nodes."""
        return self.curves.probabilities(self.grid.nodes)

    @cached_property
    def populations(self) -> Floats:
        """Groups x nodes: the share of each group at each node."""
        return np.asarray(np.exp(self.model.population.log_densities(self.grid.nodes)) * self.grid.spacing)

    @cached_property
    def counts(self) -> Floats:
        """The expected counts: items x categories x nodes."""
        return self.coded.counts if isinstance(self.coded, ClusterSums) else self._counts(self.packed)

    @cached_property
    def covariances(self) -> Covariances:
        return self.coded.covariances if isinstance(self.coded, ClusterSums) else self._covariances(self.packed)

    @cached_property
    def unshrunk_loglik(self) -> float | None:
        """The log-likelihood when the fit is resumed without shrinkage; None if there was none."""
        return self.coded.unshrunk_loglik if isinstance(self.coded, ClusterSums) else self._refit(self.packed)

    def observed_information(self, people: People) -> ObservedInformation:
        state = EMState(self.model, GridIntegration(people, self.grid, self.threads))
        return ObservedInformation(state, self.weights.sampling is not None, self.prior_coupling)

    @cached_property
    def wle(self) -> Floats:
        return self._scorer.weighted_modes().estimate

    @cached_property
    def eap(self) -> Abilities:
        """With each person's own group as the prior."""
        return self._scorer.posterior_means(self.model.population)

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
        shares = (self.populations[0] @ self.curves.expected_scores(self.grid.nodes) - lowest) / spans
        ease, present = np.zeros(len(self.data)), self.groups.codes >= 0
        for coded, share in zip(self.answers, shares, strict=True):
            ease[coded.who] += share
        codes, weights = self.groups.codes[present], self.weights[present]
        ease, ability = (
            figure - (np.bincount(codes, figure) / np.maximum(np.bincount(codes), 1))[codes]
            for figure in (ease[present] / self.packed.answered[present], self.eap.estimate[present])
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

    @property
    def _scorer(self) -> Scorer:
        return Scorer(self.packed, self.model.items, self.model.values, self.threads)

    def _counts(self, people: People) -> Floats:
        grid, model, threads = replace(self.grid, knot_count=None), self.model, self.threads
        return people.summed(partial(e_step.expected_counts, grid=grid, model=model, threads=threads)).items

    def _covariances(self, people: People) -> Covariances:
        reference = self.weights[self.groups.codes == 0]
        return self.observed_information(people).covariances(reference.effective)

    def _refit(self, people: People) -> float | None:
        if self.unshrunk_priors is None:
            return None
        model = replace(self.model, priors=self.unshrunk_priors)
        integration = GridIntegration.suited_to(model, people, self.threads)
        return maximise(model, integration, self.max_cycles).state.expectation.loglik
