"""`regress`: the shared solver, on counts that were observed."""

from collections.abc import Iterable, Mapping
from dataclasses import fields

import numpy as np

from ogive.analyses import restrictions
from ogive.analyses.description import Axis
from ogive.analyses.fit import Hypothesis, Method, for_all_items, wants_priors
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.model_choice import Baselines, ModelNames, item_models, with_covariates
from ogive.analyses.regression.estimators import Estimates, RegressionProblem
from ogive.analyses.regression.predictors import Covariates, complete_people, covariates_of, observed_ability
from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.tabulation import Tabulation, tabulate
from ogive.analyses.regression.terms import Terms, terms_of
from ogive.analyses.screening import estimable, log_curve_statuses
from ogive.analyses.statuses import NoTest, Status, StatusLog
from ogive.arrays import Flags, Floats, Integers
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice
from ogive.messages import Message
from ogive.models.family import Role, Shape
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints


def regress(
    data: Responses,
    model: ModelNames = None,
    *,
    ability: object = "zscore",
    items: Iterable[str] | None = None,
    link: str = "logit",
    method: str = "ml",
    se: str | None = None,
    covariates: Covariates = None,
    interactions: bool | str | Iterable[str] = False,
    baseline: Baselines = None,
    fixed: Mapping[object, object] | None = None,
    priors: str | None = "default",
) -> Regression:
    """Fit each item's curve on an observed ability.

    data
        `Responses`, or a table or array of scores.
    model
        One name, a name for each item, or a dict for some. By default each item gets the 2pl, graded or linear model.
    ability
        "zscore", "total", "rest", the name of a column, or a number for each person.
    items
        Those to fit, where not all. A total or rest score is still that on the whole test.
    link
        "logit" or "probit", for the binary and graded models.
    method, se
        "ml" or "nls"; "classical" or "sandwich". The sandwich is the default for sampling weights, and for least
        squares on right-or-wrong items.
    covariates, interactions
        Columns whose effects are added, and those whose effects change with ability (True for all).
    baseline
        The option that a nominal item's others are set against, in place of the key; a dict gives one for each item.
    fixed
        Parameters to hold, as in {"c": 0.25} or {"Item 3": {"a": 1}}. Test them with `compare`.
    priors
        By default an item whose estimate would run to infinity gets a weak prior. None turns that off.

    Returns a `Regression`, whose `parameters()`, `by_item()`, `predict()` and `describe()` give tables.

    >>> random = np.random.default_rng(0)
    >>> right = random.normal(size=(500, 1)) > random.logistic(size=(500, 8))  # simulated
    >>> ogive.regress(right.astype(int), ability="rest").parameters()["parameter"].to_list()[:2]
    ['a', 'b']
    """
    data, method = as_responses(data), choice("method", method, ("ml", "nls"))
    se = se if se is None else choice("se", se, ("classical", "sandwich"))
    sampled = data.weights.sampling is not None
    if sampled and se == "classical":
        raise InputError(Message("{se} does not hold with sampling weights. Leave it out.", se=se))
    measure = observed_ability(data, ability)
    effects = covariates_of(data, covariates, interactions)
    kept, exclusions = complete_people(data, measure, effects)
    answers = [item.among(kept) for item in (data if items is None else data.select(items)).columns]
    models = item_models(answers, model, link, baseline, latent=False)
    log = StatusLog([item.name for item in answers])
    table = tabulate(data, answers, models, measure, effects, kept)
    sizes = table.all_sizes()
    fitted = _fittable(table, sizes, estimable(answers, models, log), log)
    terms = terms_of(table, sizes, effects)
    models = with_covariates(models, terms.labels)
    held = restrictions.settings({} if fixed is None else fixed, models, "fixed", fitted)

    which = np.flatnonzero(fitted)
    chosen = [models[index] for index in which]
    constraints = _constraints(chosen, held, terms)
    linear = np.array([each.family.shape is Shape.CONTINUOUS for each in chosen])
    parts, use_priors = [], wants_priors(priors)
    for alike, is_linear in ((linear, True), (~linear, False)):
        if alike.any():
            part = ItemSet([models[index].family for index in which[alike]])
            squares = is_linear or method == "nls"
            sandwich = sampled or (se == "sandwich" if se else squares and not is_linear)
            limits = constraints.take(alike, part.width)
            problem = RegressionProblem(table, terms, which[alike].tolist(), part, limits, sandwich, use_priors)
            parts.append((which[alike], _estimate(problem, squares)))
    everything = ItemSet([each.family for each in models])
    estimates = _joined(parts, everything)

    curves = ItemParameters(tuple(models), (terms.to_given(everything) @ estimates.values[:, :, None])[:, :, 0])
    standardised = estimates.values[fitted, : constraints.width]
    on_bound = for_all_items(constraints.on_bound(standardised), fitted, everything.width)
    _log_statuses(estimates, fitted, log)
    log_curve_statuses(curves, terms.typical(everything, estimates.values), terms.sds[0], on_bound, log)
    if measure.values is None:
        levels = np.broadcast_to(table.variables[:, 0], sizes.shape)[sizes > 0]
    else:
        levels = measure.values[kept]
    counts = sizes[sizes > 0] / len(sizes) if measure.values is None else data.weights.each[kept]
    centre, spread = (0.0, 1.0) if measure.unit is None else (float(terms.means[0]), float(terms.sds[0]))
    binary_squares = method == "nls" and not linear.all()
    obstacle = NoTest.UNEQUAL_VARIANCES if binary_squares else None
    return Regression(
        curves=curves,
        loglik=float(np.nansum(estimates.logliks)),
        free_parameters=constraints.free_count + int(len(which) if method == "nls" else linear.sum()),
        sample_size=sum(answers[index].size for index in which),
        converged=not estimates.diverged.any(),
        notes=(*measure.notes, *exclusions, *log.notes),
        axis=Axis(measure.label, centre, spread, float(levels.min()), float(levels.max()), measure.unit),
        hypothesis=Hypothesis(
            Method.LEAST_SQUARES if binary_squares else Method.REGRESSION,
            tuple(answers),
            ItemParameters(tuple(chosen), standardised),
            constraints,
            None if measure.values is None else (levels - terms.means[0]) / terms.sds[0],
            NoTest.SAMPLING_WEIGHTS if sampled else obstacle,
        ),
        status_codes=tuple(log.statuses),
        _table=table,
        _terms=terms,
        _estimates=estimates,
        _distribution=(levels, counts),
    )


def _fittable(table: Tabulation, sizes: Floats, varied: Flags, log: StatusLog) -> Flags:
    levels = np.broadcast_to(table.variables[:, 0], sizes.shape)
    alike = levels.min(axis=1, where=sizes > 0, initial=np.inf) == levels.max(axis=1, where=sizes > 0, initial=-np.inf)
    log.add(varied & alike, Status.NO_VARIATION, "Ability does not vary on {}, so there are no estimates there.")
    if not (varied & ~alike).any():
        raise InputError("No item can be fitted: people must differ both in their scores and in their ability.")
    return np.asarray(varied & ~alike)


def _constraints(models: list[ItemModel], fixed: list[restrictions.Setting], terms: Terms) -> Constraints:
    items = ItemSet([each.family for each in models])
    constraints = restrictions.shared_by_model(models, items).fixing(items.with_role(Role.RESIDUAL_SD), 1.0)
    constraints = constraints.fixing(restrictions.slopes_under("one", models, items), 1.0)
    return restrictions.with_fixed(constraints, models, fixed).transformed(items.change_of_terms(terms.from_standard))


def _estimate(problem: RegressionProblem, squares: bool) -> Estimates:
    if not squares:
        return problem.by_likelihood()
    for each in (problem.table.models[index] for index in problem.which):
        if each.model.kind not in ("linear", "binary"):
            template = "{method} is for linear and binary models, but {!r} has {}."
            raise InputError(Message(template, each.name, each.model.name, method="nls"))
    return problem.by_squares()


def _joined(parts: list[tuple[Integers, Estimates]], items: ItemSet) -> Estimates:
    """For all items, with NaN or False for those that were not fitted."""
    whole = {}
    for field in fields(Estimates):
        example = getattr(parts[0][1], field.name)
        whole[field.name] = np.full((len(items), *[items.width] * (example.ndim - 1)), example.dtype != bool and np.nan)
        for indices, estimates in parts:
            part = getattr(estimates, field.name)
            whole[field.name][indices] = np.pad(part, [(0, 0), *[(0, items.width - part.shape[-1])] * (part.ndim - 1)])
    return Estimates(**whole)


def _log_statuses(estimates: Estimates, fitted: Flags, log: StatusLog) -> None:
    note = "A weak prior keeps {} finite: the estimate would run to infinity. Its intervals are rough."
    log.add(estimates.restrained, Status.WEAK_PRIOR, note)
    note = "The likelihood has no peak for {}. The values shown are where the search stopped."
    log.add(estimates.diverged, Status.NO_FINITE_ESTIMATE, note)
    note = "The fit to {} is perfect, so its likelihood has no limit and is left out."
    log.add(fitted & np.isnan(estimates.logliks), Status.PERFECT_FIT, note)
