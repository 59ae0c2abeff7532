"""One fit of a calibration: the shared solver, on counts that are expected."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from ogive.analyses import restrictions
from ogive.analyses.banks.contents import IN_USE, NOTHING_KNOWN, PRETEST, RETIRED, Contents, ItemRecord
from ogive.analyses.banks.matching import matches
from ogive.analyses.description import Axis
from ogive.analyses.fit import Hypothesis, spread_out, wants_priors
from ogive.analyses.irt.anchors import ANCHOR_COLUMNS
from ogive.analyses.irt.calibrated import Calibration
from ogive.analyses.irt.checks.sample import Sample
from ogive.analyses.irt.copies import originals_of
from ogive.analyses.irt.groups import Group, Membership, linking_notes
from ogive.analyses.irt.notes import notes_on_fit, remark_on_items
from ogive.analyses.irt.on_cluster import PackedOnWorkers
from ogive.analyses.irt.strategy import Ending, Plan
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.model_choice import Baselines, ModelNames, item_models
from ogive.analyses.screening import estimable, remark_on_shapes
from ogive.analyses.statuses import NoTest, Status, StatusLog
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.latent.grid.packing import People, pack
from ogive.models.item_set import ItemSet
from ogive.models.population import Population
from ogive.wording import listing


@dataclass(frozen=True)
class Request:
    """The data and the options of `calibrate`, which may fit them more than once."""

    data: Responses
    cluster: Cluster | None
    base: Contents | None
    model: ModelNames
    link: str
    baseline: Baselines
    fixed: Mapping[object, object]
    priors: Mapping[object, object] | str | None
    reached_only: bool
    most_cycles: int
    threads: int

    def fitted(self, groups: Membership, freed: Collection[str] = ()) -> Calibration:
        """`freed` names the anchors that keep their model, and get new estimates."""
        data, cluster, priors = self.data, self.cluster, self.priors
        answers, places, notes = self._answers(groups)
        curves = self._unfitted(answers, places, freed)
        log = StatusLog(data.items)
        log.add(np.array([not item.counted for item in answers]), Status.PRETEST)
        log.add(
            np.array([name in freed for name in data.items]),
            Status.DRIFTED,
            "Drifted from the bank, so calibrated anew: {}.",
        )
        fitted = estimable(answers, curves.models, log, given=curves.known)
        use_priors = isinstance(priors, Mapping) or wants_priors(priors)
        originals = originals_of(answers, curves, fitted & (use_priors and not cluster), log)
        fitted &= originals == np.arange(len(fitted))
        if fitted.sum() < 2:
            raise InputError(f"A calibration needs at least 2 items on which people differ; there are {fitted.sum()}.")

        indices = np.flatnonzero(fitted).tolist()
        chosen = curves.take(indices)
        coded = [curves.models[index].coded(answers[index]) for index in indices]
        packed: People
        if cluster is None:
            packed = pack(coded, data.weights, chosen.items.categories)
            groups = groups.among(packed.answered > 0)
            notes += linking_notes(chosen.names, coded, chosen.known, groups)
        else:
            packed = PackedOnWorkers.of(cluster, chosen, self.base, self.reached_only)
            notes.append("On a cluster, Ogive does not look for repeated items, or for booklets.")
        if packed.most_answered < 2:
            raise InputError("The model is not identified: nobody has a score on more than one item.")
        populations = groups.answers

        def settings(given: object, option: str) -> list[restrictions.Setting]:
            return restrictions.among_fitted(restrictions.settings(given, curves.models, option), fitted)

        plan = Plan(
            curves=chosen,
            items=ItemSet([*chosen.items.families, *[Population()] * len(populations)]),
            people=pack([*coded, *populations], data.weights, chosen.items.categories) if populations else packed,
            answers=np.array([*(answers[index].size for index in indices), *[np.inf] * len(populations)], float),
            fixed=settings(self.fixed, "fixed="),
            wishes=settings(priors, "priors=") if isinstance(priors, Mapping) else [],
            use_priors=use_priors,
            most_cycles=self.most_cycles,
            threads=self.threads,
        )
        ending = plan.carried_out()
        sample = Sample(data, chosen.models, None if cluster else coded, groups, ending.maximum.point, ending.scale)
        notes += notes_on_fit(plan, ending, sample)
        remark_on_items(plan, ending, fitted, log)
        return _result(plan, ending, sample, curves, fitted, originals, answers, self.base, places, notes, log)

    def _answers(self, groups: Membership) -> tuple[tuple[Item, ...], dict[int, int], list[str]]:
        """What each item is fitted to; the anchors' places in the bank; and notes on the answers that are not used."""
        items, persons, notes = list(self.data.columns), len(self.data), []
        if len(groups.names) > 1 or (groups.codes < 0).any():
            items = [item.among(groups.codes >= 0) for item in items]
        if self.reached_only and (count := sum(len(own.unreached) for own in items if own.unreached is not None)):
            items = [item.reached(persons) for item in items]
            notes.append(f"Answers that were not reached count as not given here, and as wrong in scores: {count:,}.")
        if self.base is None:
            return tuple(items), {}, notes
        if self.cluster:  # a pooled item has a row for each option
            items = [replace(item, answers=replace(item.answers, who=np.arange(len(item.points)))) for item in items]
            persons = max(len(item.points) for item in items)
        found = matches(self.base, items, persons)
        if unseen := [own.item.name for own in found.values() if len(own.unseen)]:
            notes.append(f"Some answers to {listing(unseen)} are new to the bank, and are taken as in scoring.")
        answers = tuple(found[index].item if index in found else item for index, item in enumerate(items))
        return answers, {index: own.place for index, own in found.items()}, notes

    def _unfitted(self, answers: Sequence[Item], places: Mapping[int, int], freed: Collection[str]) -> ItemParameters:
        """Each item's model, with values for the anchors."""
        anchored, base = {}, self.base
        for index, model in {index: base.curves.models[at] for index, at in places.items() if base}.items():
            item = answers[index]
            points = item.levels if item.name in freed and not model.model.shares_steps else model.points
            anchored[index] = replace(model, name=item.name, points=points)
        models = item_models(answers, self.model, self.link, self.baseline, latent=True, anchored=anchored)
        values = np.full((len(models), max(len(each.family.parameters) for each in models)), np.nan)
        if base is not None:
            held = {index: place for index, place in places.items() if answers[index].name not in freed}
            width = min(values.shape[1], base.curves.items.width)
            values[list(held)] = 0
            values[list(held), :width] = base.curves.values[list(held.values()), :width]
        return ItemParameters(tuple(models), values)


def _result(
    plan: Plan,
    ending: Ending,
    sample: Sample,
    unfitted: ItemParameters,
    fitted: Flags,
    originals: Integers,
    answers: tuple[Item, ...],
    base: Contents | None,
    places: Mapping[int, int],
    notes: list[str],
    log: StatusLog,
) -> Calibration:
    point, scale, count = ending.maximum.point, ending.scale, len(plan.curves.models)
    constraints, width = point.problem.constraints, unfitted.items.width
    values = np.where(plan.held.where, plan.held.values, scale.reported(point.values))
    curves = replace(unfitted, values=spread_out(values[:count], fitted, width))
    on_bound = spread_out(constraints.on_bound(point.values)[:count] * 1.0, fitted, width) == 1
    remark_on_shapes(curves, curves.values, abs(scale.sd) if abs(scale.sd) > 0.1 else 1.0, on_bound, log)
    converged = ending.maximum.converged and not point.problem.runaways(point.values).any()
    groups = _groups(sample.groups.names, values[count:], scale.mean, scale.sd)
    doubts: tuple[str, ...] = () if converged else ("The calibration did not converge.",)
    if not (fitted | unfitted.known).all():
        names = listing(name for name, known in zip(unfitted.names, fitted | unfitted.known, strict=True) if not known)
        doubts += (
            f"Scores do not use {names}. "
            "In tables of totals, a constant item counts as everyone scored it, and a copy does not count.",
        )
    obstacle = NoTest.USER_PRIORS if plan.beliefs else None
    spread = abs(scale.sd)
    planned_gaps = bool(np.mean([item.size for item in answers]) < 0.75 * sample.people)
    banked = {index: base.record(base.curves.names[place]) for index, place in places.items() if base}
    held = {answers[index].name: place for index, place in places.items() if unfitted.known[index]}
    return Calibration(
        curves=replace(curves, values=curves.values[originals]),
        loglik=point.expectation.loglik,
        free_parameters=constraints.free_count,
        sample_size=sample.people,
        converged=converged,
        notes=(*notes, *log.notes),
        axis=Axis("Ability", scale.mean, spread, scale.mean - 3.5 * spread, scale.mean + 3.5 * spread),
        hypothesis=Hypothesis(
            "calibration",
            answers,
            sample.curves,
            constraints,
            sample.groups.codes.astype(float),
            obstacle if sample.data.weights.sampling is None else NoTest.SAMPLING_WEIGHTS,
        ),
        status_codes=tuple(log.statuses),
        populations=groups,
        anchors=pl.DataFrame(schema=ANCHOR_COLUMNS),
        _contents=Contents(
            curves.with_values_of(unfitted),
            groups,
            base.reporting if base else None,
            doubts,
            base.population if base else None,
            {
                item.name: _record(item, banked.get(index), held=item.name in held, planned_gaps=planned_gaps)
                for index, item in enumerate(answers)
            },
            base.cuts if base else (),
            partial(_of_anchors, base, held) if base else dict,
        ),
        _places={answers[index].name: place for index, place in places.items()},
        cycles=ending.maximum.cycles,
        _sample=sample,
        _plan=plan,
        _ending=ending,
        _rows=np.where(fitted, np.cumsum(fitted) - 1, -1)[originals],
    )


def _record(item: Item, banked: ItemRecord | None, *, held: bool, planned_gaps: bool) -> ItemRecord:
    """An anchor keeps what its bank knew, except where this sitting says otherwise."""
    known = banked or NOTHING_KNOWN
    has_key = item.key is not None and len(set(item.points.tolist())) <= 2
    maximum = float(item.points.max()) if item.key is None and item.blank == "wrong" and item.size else None
    return ItemRecord(
        key=item.key if has_key else known.key,
        marked_by_file=item.marked_by_file if has_key else known.marked_by_file,
        # That items of a booklet were not set says nothing of what a skipped one earns.
        blank=known.blank if planned_gaps and item.blank == "missing" else item.blank or known.blank,
        maximum=known.maximum or maximum,
        status=PRETEST if not item.counted else RETIRED if known.status == RETIRED else IN_USE,
        n=known.n if held else item.size or None,
        attributes=known.attributes,
    )


def _of_anchors(base: Contents, places: Mapping[str, int]) -> dict[str, Floats]:
    known = base.covariances()
    return {name: known[own] for name, place in places.items() if (own := base.curves.names[place]) in known}


def _groups(names: Sequence[str], populations: Floats, mean: float, sd: float) -> tuple[Group, ...]:
    others = zip(names[1:], *Population.moments(populations).T.tolist(), strict=True)
    return Group(names[0], mean, sd**2), *(Group(*each) for each in others)
