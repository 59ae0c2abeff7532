"""From a finished fit to the `Calibration` that users get: all items, on the reported scale, and their bank."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from ogive.analyses.banks.contents import IN_USE, NOTHING_KNOWN, PRETEST, RETIRED, BankContents, ItemRecord
from ogive.analyses.description import Axis
from ogive.analyses.fit import Hypothesis, Method, for_all_items
from ogive.analyses.irt.fitting import SingleFit
from ogive.analyses.irt.groups import Group, Membership
from ogive.analyses.irt.result import Calibration
from ogive.analyses.irt.sample import Sample
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.screening import log_curve_statuses
from ogive.analyses.statuses import NoTest
from ogive.arrays import Floats
from ogive.data.item import Item
from ogive.wording import listing


def calibration_of(
    fit: SingleFit, base: BankContents | None, anchors: pl.DataFrame, pooled: Membership | None
) -> Calibration:
    """`base` is the anchors' bank. Where the fit's groups were booklets, `pooled` has the user's own groups."""
    sample, scale, model, anchored = fit.sample, fit.sample.scale, fit.sample.model, fit.sample.anchored
    values = np.where(anchored.where, anchored.values, scale.reported(model.items, model.values))
    curves = replace(fit.given, values=for_all_items(values, fit.fitted, fit.given.items.width))
    on_bound = for_all_items(model.constraints.on_bound(model.values), fit.fitted, curves.items.width)
    sd = abs(scale.sd)
    log_curve_statuses(curves, curves.values, sd if sd > 0.1 else 1.0, on_bound, fit.log)
    groups = tuple(
        Group(name, scale.mean + scale.sd * mean, scale.sd**2 * variance)
        for name, (mean, variance) in zip(sample.groups.names, model.population.moments()[0].tolist(), strict=True)
    )
    if pooled:
        fit.log.notes.insert(0, "The booklets went to unequal groups, so each has its own mean and variance.")
    obstacle = NoTest.USER_PRIORS if fit.outcome.choice.user else None
    obstacle = obstacle if sample.weights.sampling is None else NoTest.SAMPLING_WEIGHTS
    return Calibration(
        curves=replace(curves, values=curves.values[fit.originals]),
        loglik=fit.loglik,
        free_parameters=model.free_count,
        sample_size=sample.people,
        converged=fit.outcome.converged,
        notes=tuple(fit.log.notes),
        axis=Axis("Ability", scale.mean, sd, scale.mean - 3.5 * sd, scale.mean + 3.5 * sd),
        hypothesis=Hypothesis(
            Method.CALIBRATION, fit.answers, sample.curves, model.constraints, 1.0 * sample.groups.codes, obstacle
        ),
        status_codes=tuple(fit.log.statuses),
        populations=groups,
        anchors=anchors,
        cycles=fit.outcome.em.cycles,
        _contents=_bank_contents(fit, curves, _pooled(groups, sample, pooled) if pooled else groups, base),
        _sample=sample,
        _rows=np.where(fit.fitted, np.cumsum(fit.fitted) - 1, -1)[fit.originals],
    )


def _pooled(booklets: tuple[Group, ...], sample: Sample, groups: Membership) -> tuple[Group, ...]:
    """Each group as the mixture of its booklets, so that no score depends on who had which booklet."""
    means, variances = np.array([[booklet.mean, booklet.variance] for booklet in booklets]).T
    pooled = []
    for code, name in enumerate(groups.names):
        members = (groups.codes == code) & (sample.groups.codes >= 0)
        sizes = np.bincount(sample.groups.codes[members], sample.weights.each[members], len(means)) + 1e-12
        mean = float(np.average(means, weights=sizes))
        pooled.append(Group(name, mean, float(np.average(variances + (means - mean) ** 2, weights=sizes))))
    return tuple(pooled)


def _bank_contents(
    fit: SingleFit, curves: ItemParameters, groups: tuple[Group, ...], base: BankContents | None
) -> BankContents:
    """With the covariances of the anchors only. `Calibration.bank` adds the others when they are asked for."""
    notes = [] if fit.outcome.converged else ["The calibration did not converge."]
    if unused := [name for name, known in zip(curves.names, fit.fitted | fit.given.known, strict=True) if not known]:
        notes.append(
            f"Scores do not use {listing(unused)}. "
            "In tables of totals, a constant item counts as everyone scored it, and a copy does not count."
        )
    planned_gaps = bool(np.mean([item.size for item in fit.answers]) < 0.75 * fit.sample.people)
    in_base = {index: base.curves.names[place] for index, place in fit.places_in_bank.items() if base}
    held = {curves.names[index]: name for index, name in in_base.items() if fit.given.known[index]}
    records = {}
    for index, item in enumerate(fit.answers):
        known = base.record(in_base[index]) if base and index in in_base else NOTHING_KNOWN
        records[item.name] = _record(item, known, held=item.name in held, planned_gaps=planned_gaps)
    contents = BankContents(curves.with_values_of(fit.given), groups, notes=tuple(notes), records=records)
    if base is None:
        return contents
    inherited = partial(_inherited_covariances, base, held)
    return replace(
        contents, reporting=base.reporting, base_population=base.population, cuts=base.cuts, covariances=inherited
    )


def _record(item: Item, known: ItemRecord, *, held: bool, planned_gaps: bool) -> ItemRecord:
    """An anchor keeps what its bank knew, except where this sitting says otherwise."""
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


def _inherited_covariances(base: BankContents, names_in_base: Mapping[str, str]) -> dict[str, Floats]:
    known = base.covariances()
    return {name: known[old] for name, old in names_in_base.items() if old in known}
