"""`calibrate`: the shared solver, on counts that are expected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves
from ogive.analyses.fit import Fit, among, estimable, remark_on_shapes, require_binary, spread_out, wants_priors
from ogive.analyses.irt.bank import ItemBank
from ogive.analyses.irt.strategy import FEW_ANSWERS, SLOPE_LIMIT, Outcome, fit_items
from ogive.analyses.result import Remarks, tidy
from ogive.arrays import Flags, Floats
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError
from ogive.estimation import louis
from ogive.estimation.marginal import Point
from ogive.estimation.packing import pack
from ogive.estimation.priors import ASYMPTOTE_SHAPES, SHRINKAGE_SD
from ogive.estimation.solver import delta_method
from ogive.estimation.threads import thread_count
from ogive.models.catalogue import models_named
from ogive.wording import counted, people


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Fit):
    bank: ItemBank
    cycles: int
    _point: Point
    _rasch: Flags
    _sizes: Sequence[int]
    _statuses: tuple[str, ...]

    @property
    def groups(self) -> pl.DataFrame:
        bank = self.bank
        return tidy({"group": ["all"], "n": [self.sample_size], "mean": [bank.mean], "variance": [bank.variance]})

    @cached_property
    def covariance(self) -> Floats:
        """Items x parameters x parameters, in slope-intercept form. It takes a pass over the people, on first use."""
        point = self._point
        items, jacobian = point.problem.items, point.problem.constraints.matrix
        if self._rasch.any():
            # Slopes were divided by the Rasch items' own, which is the last free parameter.
            slopes, sd = items.named("slope"), np.sqrt(self.bank.variance)
            jacobian = items.rescaling(0, 1 / sd) @ jacobian
            jacobian[:, :, -1] -= slopes * point.values / sd**2 * np.sign(point.values[self._rasch].mean())
            jacobian[self._rasch] = 0
        covariance = delta_method(jacobian, louis.marginal_covariance(point))
        covariance[point.problem.runaways(point.values)] = np.nan
        return spread_out(covariance, self.curves.known, self.curves.items.width)

    def by_item(self) -> pl.DataFrame:
        flat = np.isnan(self.covariance).any(axis=(1, 2)) & self.curves.known
        statuses = [
            f"{status}; no standard errors: the likelihood is flat".removeprefix("ok; ") if is_flat else status
            for status, is_flat in zip(self._statuses, flat, strict=True)
        ]
        models = [model.name for model in self.curves.models]
        return tidy({"item": self.curves.names, "model": models, "n": self._sizes, "status": statuses})

    def _summary(self) -> tuple[str, pl.DataFrame]:
        title = f"Calibration of {counted(len(self._sizes), 'item')} on {people(self.sample_size)}"
        return f"{title}\n{self._figures()}", self.curves.wide_table().with_columns(status=pl.Series(self._statuses))


def calibrate(
    data: Responses,
    model: str | Iterable[str] | None = None,
    *,
    link: str = "logit",
    priors: str | None = "default",
    max_cycles: int = 1000,
    threads: int | None = None,
) -> Calibration:
    """Estimate item parameters by marginal maximum likelihood.

    model
        rasch, 1pl, 2pl (the default), 3pl or 4pl; or one name for each item.
    priors
        By default there are weak priors on asymptotes and on items that would run to infinity, and the slopes of
        items with few answers are drawn toward their common value. None turns all three off.
    threads
        How many to use; all, by default. The result is the same for any number.
    """
    data = as_responses(data)
    models = models_named(model, link, len(data.columns))
    require_binary(data.columns, models)
    if not isinstance(max_cycles, int) or max_cycles < 1:
        raise InputError(f"max_cycles={max_cycles!r} must be a whole number, at least 1.")
    remarks = Remarks(data.items)
    fitted = estimable(data.columns, remarks)
    if fitted.sum() < 2:
        raise InputError(f"A calibration needs at least 2 items on which people differ; there are {fitted.sum()}.")

    width = max(len(each.family.parameters) for each in models)
    levels = tuple(item.levels for item in data.columns)
    curves = Curves(tuple(data.items), tuple(models), levels, np.zeros((len(models), width)))
    chosen = curves.take(np.flatnonzero(fitted).tolist())
    answers = [item.coded() for item, is_fitted in zip(data.columns, fitted, strict=True) if is_fitted]
    packed = pack(answers, len(data), chosen.items.categories)
    outcome = fit_items(packed, chosen, wants_priors(priors), max_cycles, thread_count(threads))
    point = outcome.maximum.point

    # Rasch items were fitted with one slope on a standard normal ability. That slope is the SD where theirs is 1.
    sd = max(abs(float(point.values[outcome.rasch].mean())), 1e-3) if outcome.rasch.any() else 1.0
    values = np.where(outcome.rasch, 1.0, chosen.items.rescaled(point.values, 0, 1 / sd))
    curves = replace(curves, values=spread_out(values, fitted, width))
    notes = _notes(outcome, fitted, len(data), remarks)
    remark_on_shapes(curves, 1.0 if outcome.rasch.any() else sd, remarks)
    if outcome.rasch.any() and sd < 0.1:
        notes.append("Ability has almost no variance: these items show no common trait, and scores will mean little.")
    converged = outcome.maximum.converged and not point.problem.runaways(point.values).any()
    return Calibration(
        curves=curves,
        loglik=point.expectation.loglik,
        free_parameters=point.problem.constraints.free_count,
        sample_size=int(np.count_nonzero(packed.answered)),
        converged=converged,
        notes=(*notes, *remarks.notes),
        bank=ItemBank(curves, variance=sd**2, notes=() if converged else ("The calibration did not converge.",)),
        cycles=outcome.maximum.cycles,
        _point=point,
        _rasch=outcome.rasch,
        _sizes=[item.size for item in data.columns],
        _statuses=remarks.statuses,
    )


def _notes(outcome: Outcome, fitted: Flags, persons: int, remarks: Remarks) -> list[str]:
    """Notes on the whole fit. Those on single items go to `remarks`."""
    maximum, problem = outcome.maximum, outcome.maximum.point.problem
    notes = []
    if not maximum.converged:
        notes.append(
            f"The fit did not converge in {counted(maximum.cycles, 'cycle')}, so the estimates are not final. "
            "Try a simpler model, the default priors, or a larger max_cycles."
        )
        remarks.add(fitted, "not converged")
    if silent := persons - int(np.count_nonzero(problem.packed.answered)):
        notes.append(f"Left out for having no score on any fitted item: {people(silent)}.")
    if louis.approximates(maximum.point):
        notes.append(
            "With this many items, standard errors are approximate: each item's own, plus doubt about the scale."
        )
    for name, shapes in ASYMPTOTE_SHAPES.items():
        remarks.add(
            among((problem.priors.beta & problem.items.named(name)).any(axis=1), fitted),
            f"prior on {name}",
            f"The asymptote {name} has a weak Beta({shapes[0]:g}, {shapes[1]:g}) prior.",
        )
    remarks.add(
        among(outcome.shrunk, fitted),
        "slope shrunk",
        f"With under {FEW_ANSWERS} answers, the slope is drawn toward the common value of {outcome.common_slope:.2f} "
        f"(prior SD {SHRINKAGE_SD}) on {{items}}.",
    )
    remarks.add(
        among(outcome.restrained, fitted),
        "weak prior",
        "A weak prior keeps {items} finite: the estimate would run to infinity. Look for repeated or linked items.",
    )
    remarks.add(
        among(problem.runaways(maximum.point.values), fitted),
        "no finite estimate",
        f"The estimates for {{items}} ran to their limit (for a slope, {SLOPE_LIMIT:g} logits), and were held there.",
    )
    return notes
