"""`regress`: the shared solver, on counts that were observed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves
from ogive.analyses.fit import Fit, among, estimable, remark_on_shapes, require_binary, spread_out, wants_priors
from ogive.analyses.regression.ability import Tabulation, tabulate
from ogive.analyses.result import Remarks, tidy
from ogive.arrays import Flags, Floats, Integers
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice
from ogive.estimation.constraints import Constraints
from ogive.estimation.loss import Likelihood, Penalised
from ogive.estimation.priors import Priors
from ogive.estimation.solver import Solution, delta_method, free_covariance, solve_best
from ogive.models.catalogue import models_named
from ogive.models.item_set import ItemSet
from ogive.wording import counted

# Where an estimate runs to infinity the likelihood goes flat: the solver stops with a standard error in the millions.
_FLAT_VARIANCE = 1e6


@dataclass(frozen=True, repr=False, eq=False)
class Regression(Fit):
    tabulation: Tabulation
    _covariance: Floats
    _logliks: Floats
    _parameter_counts: Integers
    _statuses: tuple[str, ...]

    @property
    def covariance(self) -> Floats:
        return self._covariance

    def by_item(self) -> pl.DataFrame:
        """A shared slope counts as one of each item's parameters here."""
        sizes = self.tabulation.counts.sum(axis=(1, 2)).astype(int)
        return tidy(
            {
                "item": self.curves.names,
                "model": [model.name for model in self.curves.models],
                "n": sizes,
                "loglik": self._logliks,
                "aic": 2 * self._parameter_counts - 2 * self._logliks,
                "bic": np.log(np.maximum(sizes, 1)) * self._parameter_counts - 2 * self._logliks,
                "status": self._statuses,
            }
        )

    def _summary(self) -> tuple[str, pl.DataFrame]:
        title = f"Regression of {counted(len(self._statuses), 'item')} on: {self.tabulation.label}"
        return f"{title}\n{self._figures()}", self.curves.wide_table().with_columns(status=pl.Series(self._statuses))


def regress(
    data: Responses,
    model: str | Iterable[str] | None = None,
    *,
    ability: object = "zscore",
    link: str = "logit",
    method: str = "ml",
    priors: str | None = "default",
) -> Regression:
    """Fit each item's curve on an observed ability.

    model
        rasch, 1pl, 2pl (the default), 3pl or 4pl; or one name for each item.
    ability
        "zscore", "total", "rest", the name of a column, or a number for each person.
    priors
        By default an item whose estimate would run to infinity gets a weak prior. None turns that off.
    """
    data = as_responses(data)
    choice("method", method, ("ml",))
    models = models_named(model, link, len(data.columns))
    require_binary(data.columns, models)
    everything = ItemSet([each.family for each in models])
    table = tabulate(data, ability, everything.categories)
    remarks = Remarks(data.items)
    fitted = _fittable(table, estimable(data.columns, remarks), remarks)

    # The solver works on a z-score, so that a height in millimetres is as well conditioned as any other ability.
    mean, sd = table.moments()
    chosen = [each for each, is_fitted in zip(models, fitted, strict=True) if is_fitted]
    items = ItemSet([each.family for each in chosen])
    levels = table.levels[fitted] if len(table.levels) > 1 else table.levels
    likelihood = Likelihood(items, (levels - mean) / sd, table.counts[fitted])
    slopes, rules = items.named("slope"), np.array([[each.slope] for each in chosen])
    fixed = np.where(slopes & (rules == "one"), sd, np.nan)
    constraints = Constraints.build(items, fixed=fixed, ties=[slopes & (rules == "shared")])

    solution, covariance, runaway = _solve(likelihood, constraints, Priors.flat(items))
    restrained = runaway & wants_priors(priors)
    if restrained.any():
        solution, covariance, runaway = _solve(likelihood, constraints, Priors.flat(items).restraining(restrained))
    covariance[runaway] = np.nan

    back = items.rescaling(-mean / sd, 1 / sd)
    values = spread_out((back @ solution.values[:, :, None])[:, :, 0], fitted, everything.width)
    curves = Curves(tuple(data.items), tuple(models), tuple(item.levels for item in data.columns), values)
    logliks = -likelihood.value(solution.values)
    remarks.add(
        among(restrained, fitted),
        "weak prior",
        "A weak prior keeps {items} finite: the estimate would run to infinity.",
    )
    remarks.add(
        among(runaway, fitted),
        "no finite estimate",
        "The likelihood has no peak for {items}. The values shown are where the search stopped.",
    )
    remark_on_shapes(curves, sd, remarks)
    return Regression(
        curves=curves,
        loglik=float(logliks.sum()),
        free_parameters=constraints.free_count,
        sample_size=int(likelihood.counts.sum()),
        converged=not runaway.any(),
        notes=(*table.notes, *remarks.notes),
        tabulation=table,
        _covariance=spread_out(delta_method(back, covariance), fitted, everything.width),
        _logliks=spread_out(logliks, fitted, 0),
        _parameter_counts=np.nan_to_num(spread_out(constraints.feeding.sum(axis=1), fitted, 0)).astype(int),
        _statuses=remarks.statuses,
    )


def _fittable(table: Tabulation, varied: Flags, remarks: Remarks) -> Flags:
    """Leaving out people with no ability can leave an item with one score, or with one ability."""
    too_few = varied & (
        ((table.counts.sum(axis=2) > 0).sum(axis=1) < 2) | ((table.counts.sum(axis=1) > 0).sum(axis=1) < 2)
    )
    remarks.add(too_few, "no variation", "Scores or abilities do not vary on {items}, so there are no estimates there.")
    if not (varied & ~too_few).any():
        raise InputError("No item can be fitted: people must differ both in their scores and in their ability.")
    return varied & ~too_few


def _solve(likelihood: Likelihood, constraints: Constraints, priors: Priors) -> tuple[Solution, Floats, Flags]:
    solution = solve_best(Penalised(likelihood, priors), constraints, likelihood.starts())
    covariance = delta_method(constraints.matrix, free_covariance(solution.information, constraints, solution.values))
    flat = ~(np.abs(np.diagonal(covariance, axis1=1, axis2=2)).max(axis=1) < _FLAT_VARIANCE)
    return solution, covariance, flat | ~solution.converged
