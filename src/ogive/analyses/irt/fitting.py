"""One fit of a calibration: choose the items and answers that go into it, estimate, and say what happened."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ogive.analyses import restrictions
from ogive.analyses.banks.contents import BankContents
from ogive.analyses.banks.matching import match_items
from ogive.analyses.fit import wants_priors
from ogive.analyses.irt.copies import originals_of
from ogive.analyses.irt.estimation import CalibrationOutcome, fit_with_fallback_priors
from ogive.analyses.irt.groups import Membership, linking_notes
from ogive.analyses.irt.notes import log_item_statuses, notes_on_fit
from ogive.analyses.irt.on_cluster import PackedOnWorkers
from ogive.analyses.irt.prior_choice import PriorChoice
from ogive.analyses.irt.sample import Sample
from ogive.analyses.irt.specification import Specification
from ogive.analyses.irt.user_priors import CombinedPriors, user_priors
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.model_choice import Baselines, ModelNames, item_models
from ogive.analyses.screening import estimable
from ogive.analyses.statuses import Status, StatusLog
from ogive.arrays import Flags, Integers
from ogive.data.item import Coded, Item
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.latent.grid.integration import GridIntegration
from ogive.latent.grid.packing import People, pack
from ogive.models.population import NormalPopulation
from ogive.wording import listing


@dataclass(frozen=True, eq=False)
class SingleFit:
    """`answers`, `given`, `fitted` and `originals` cover all the data's items; `outcome` and `sample`, the fitted."""

    answers: tuple[Item, ...]
    given: ItemParameters
    """Each item's model, and the anchors' values."""
    places_in_bank: Mapping[int, int]
    fitted: Flags
    originals: Integers
    """For a copy of another item, the number of that one; and otherwise the item's own."""
    outcome: CalibrationOutcome
    sample: Sample
    log: StatusLog

    @property
    def loglik(self) -> float:
        return self.outcome.em.state.expectation.loglik


@dataclass(frozen=True)
class CalibrationRequest:
    """The data and the options of `calibrate`, which may fit them more than once."""

    data: Responses
    cluster: Cluster | None
    bank: BankContents | None
    """That of the anchors."""
    model: ModelNames
    link: str
    baseline: Baselines
    fixed: Mapping[object, object]
    priors: Mapping[object, object] | str | None
    reached_only: bool
    max_cycles: int
    threads: int

    def fit(self, groups: Membership, freed: Collection[str] = ()) -> SingleFit:
        """`freed` names the anchors that keep their model, and get new estimates."""
        data, log = self.data, StatusLog(self.data.items)
        answers, places, notes = self._answers(groups)
        given = self._given(answers, places, freed)
        log.add(np.array([not item.counted for item in answers]), Status.PRETEST)
        drifted = np.array([name in freed for name in data.items])
        log.add(drifted, Status.DRIFTED, "Drifted from the bank, so calibrated anew: {}.")
        fitted = estimable(answers, given.models, log, given=given.known)
        originals = originals_of(answers, given, fitted & (not self.cluster), log)
        fitted &= originals == np.arange(len(fitted))
        if fitted.sum() < 2:
            raise InputError(f"A calibration needs at least 2 items on which people differ; there are {fitted.sum()}.")

        indices = np.flatnonzero(fitted).tolist()
        chosen, coded = given.take(indices), [given.models[index].coded(answers[index]) for index in indices]
        people: People
        if self.cluster is None:
            people = pack(coded, data.weights, chosen.items.categories, groups.coded)
            groups = groups.among(people.answered > 0)
            notes += linking_notes(chosen.names, coded, chosen.known, groups)
        else:
            people = PackedOnWorkers.of(self.cluster, chosen, self.bank, self.reached_only)
            notes.append("On a cluster, Ogive does not look for repeated items, or for booklets.")
        if people.most_answered < 2:
            raise InputError("The model is not identified: nobody has a score on more than one item.")

        specification = Specification(chosen, restrictions.settings(self.fixed, given.models, "fixed", fitted))
        from_user = isinstance(self.priors, Mapping)
        settings = restrictions.settings(self.priors, given.models, "priors", fitted) if from_user else []
        choice = PriorChoice(
            specification,
            user_priors(settings, specification.taking_priors),
            use_defaults=from_user or wants_priors(self.priors),
            answers=np.array([answers[index].size for index in indices], float),
            restrained=np.zeros(len(indices), bool),
        )
        population = NormalPopulation.standard(len(groups.names))
        outcome = fit_with_fallback_priors(choice, population, people, self.max_cycles, self.threads)
        sample = self._sample(outcome, coded, groups)
        log.notes[:0] = [*notes, *notes_on_fit(outcome, sample)]
        log_item_statuses(outcome, fitted, log)
        sample = sample.summed_on(people) if self.cluster else sample
        return SingleFit(answers, given, places, fitted, originals, outcome, sample, log)

    def _sample(self, outcome: CalibrationOutcome, coded: Sequence[Coded], groups: Membership) -> Sample:
        """Standard errors take a wider prior on the slopes, and the user's priors as they are at the scale reached."""
        choice, integration = outcome.choice, outcome.em.state.integration
        wider = choice.slope_prior and replace(choice.slope_prior, for_errors=True)
        priors = replace(choice, slope_prior=wider).priors()
        coupling = None
        if isinstance(priors, CombinedPriors):
            coupling = priors.coupling_information(outcome.model.constraints, outcome.model.values)
            priors = priors.on_scale(priors.anchored.scale(outcome.model.values))
        assert isinstance(integration, GridIntegration)
        return Sample(
            data=self.data,
            models=choice.specification.curves.models,
            coded=coded,
            groups=groups,
            model=replace(outcome.model, priors=priors),
            prior_coupling=coupling,
            unshrunk_priors=choice.priors(shrinkage=False) if choice.shrinks else None,
            anchored=choice.specification.anchored,
            scale=outcome.scale,
            grid=integration.grid,
            max_cycles=self.max_cycles,
            threads=self.threads,
        )

    def _answers(self, groups: Membership) -> tuple[tuple[Item, ...], dict[int, int], list[str]]:
        """What each item is fitted to; the anchors' places in the bank; and notes on the answers that are not used."""
        items, persons, notes = list(self.data.columns), len(self.data), []
        if len(groups.names) > 1 or (groups.codes < 0).any():
            items = [item.among(groups.codes >= 0) for item in items]
        if self.reached_only and (count := sum(len(item.unreached) for item in items if item.unreached is not None)):
            items = [item.reached(persons) for item in items]
            notes.append(f"Answers that were not reached count as not given here, and as wrong in scores: {count:,}.")
        if self.bank is None:
            return tuple(items), {}, notes
        if self.cluster:  # a pooled item has a row for each option
            items = [replace(item, answers=replace(item.answers, who=np.arange(len(item.points)))) for item in items]
            persons = max(len(item.points) for item in items)
        matched = match_items(self.bank, items, persons)
        if unseen := [match.item.name for match in matched.values() if len(match.unseen)]:
            notes.append(f"Some answers to {listing(unseen)} are new to the bank, and are taken as in scoring.")
        answers = tuple(matched[index].item if index in matched else item for index, item in enumerate(items))
        return answers, {index: match.place for index, match in matched.items()}, notes

    def _given(self, answers: Sequence[Item], places: Mapping[int, int], freed: Collection[str]) -> ItemParameters:
        """Each item's model, with values for the anchors."""
        anchored, bank = {}, self.bank
        for index, model in {index: bank.curves.models[at] for index, at in places.items() if bank}.items():
            item = answers[index]
            points = item.levels if item.name in freed and not model.model.shares_steps else model.points
            anchored[index] = replace(model, name=item.name, points=points)
        models = item_models(answers, self.model, self.link, self.baseline, latent=True, anchored=anchored)
        values = np.full((len(models), max(len(each.family.parameters) for each in models)), np.nan)
        if bank is not None:
            held = {index: place for index, place in places.items() if answers[index].name not in freed}
            width = min(values.shape[1], bank.curves.items.width)
            values[list(held)] = 0
            values[list(held), :width] = bank.curves.values[list(held.values()), :width]
        return ItemParameters(tuple(models), values)
