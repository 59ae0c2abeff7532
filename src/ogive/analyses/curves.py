"""Items with known parameters, and their table. Regression, calibration and banks all hold one of these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
import polars as pl

from ogive.analyses.result import tidy
from ogive.arrays import Flags, Floats
from ogive.data.column import number_label
from ogive.errors import InputError, choice
from ogive.estimation.solver import delta_method
from ogive.models.catalogue import Model
from ogive.models.item_set import ItemSet

_IRT_NAMES = {"slope": "a", "intercept": "b"}
_NORMAL_95 = 1.959963984540054


@dataclass(frozen=True)
class Curves:
    names: tuple[str, ...]
    models: tuple[Model, ...]
    points: tuple[Floats, ...]
    """What each category of each item scores."""
    values: Floats
    """Items x parameters, in slope-intercept form. NaN for an item that could not be estimated."""

    @cached_property
    def items(self) -> ItemSet:
        return ItemSet([model.family for model in self.models])

    @cached_property
    def known(self) -> Flags:
        return ~np.isnan(self.values[:, 0])

    @cached_property
    def points_table(self) -> Floats:
        """Items x categories, with an item's lowest score in the categories that it lacks."""
        table = np.zeros((len(self.names), self.items.categories))
        for row, points in zip(table, self.points, strict=True):
            row[:] = points.min() if len(points) else 0
            row[: len(points)] = points
        return table

    def take(self, indices: Sequence[int]) -> "Curves":
        models = tuple(self.models[index] for index in indices)
        width = max(len(model.family.parameters) for model in models)
        names, points = (tuple(self.names[index] for index in indices), tuple(self.points[index] for index in indices))
        return Curves(names, models, points, self.values[list(indices), :width])

    def probabilities(self, ability: Floats) -> Floats:
        """Items x categories x abilities."""
        probabilities = np.exp(self.items.log_probabilities(self.values, ability))
        return np.where(self.known[:, None, None], probabilities, np.nan)

    def expected_scores(self, ability: Floats) -> Floats:
        """Abilities x items, in the user's points."""
        expected: Floats = np.einsum("ik,ikq->qi", self.points_table, self.probabilities(ability))
        return expected

    def table(self, form: str, scale: float, covariance: Floats | None = None) -> pl.DataFrame:
        """A row for each parameter. One that was not estimated has no variance, and so no error."""
        irt = choice("form", form, ("irt", "slope-intercept")) == "irt"
        estimates = self.values
        covariance = np.zeros((*estimates.shape, estimates.shape[1])) if covariance is None else covariance
        if irt:
            estimates, jacobian = self.items.irt_form(estimates)
            covariance = delta_method(jacobian, covariance)
        variances = np.diagonal(covariance, axis1=1, axis2=2)
        divisor = np.where(self.items.named("slope", *([] if irt else ["intercept"])), metric(scale), 1.0)
        used = self.items.used
        estimates, errors = (
            (estimates / divisor)[used],
            (np.sqrt(np.where(variances > 0, variances, np.nan)) / divisor)[used],
        )
        lower, upper = (bound[used] for bound in self.items.bounds)
        rows = [
            (name, parameter, points)
            for name, model, points in zip(self.names, self.models, self.points, strict=True)
            for parameter in model.family.parameters
        ]
        return tidy(
            {
                "item": [name for name, _, _ in rows],
                "parameter": [_IRT_NAMES.get(each.name, each.name) if irt else each.name for _, each, _ in rows],
                "category": [
                    None if each.category is None else number_label(points[each.category].item())
                    for _, each, points in rows
                ],
                "estimate": estimates,
                "se": errors,
                "lower": np.maximum(estimates - _NORMAL_95 * errors, lower),
                "upper": np.minimum(estimates + _NORMAL_95 * errors, upper),
            }
        )

    def wide_table(self) -> pl.DataFrame:
        """A row for each item, in IRT form."""
        table = self.table("irt", 1.0).pivot("parameter", index="item", values="estimate")
        return table.insert_column(1, pl.Series("model", [model.name for model in self.models]))


def metric(scale: object) -> float:
    if not isinstance(scale, Real) or not 0 < float(scale) < np.inf:
        raise InputError(f"scale={scale!r} must be a positive number: 1 for the logistic metric, 1.7 for the normal.")
    return float(scale)


def abilities(ability: object) -> Floats:
    try:
        levels = np.atleast_1d(np.asarray(ability, float))
    except (TypeError, ValueError):
        levels = np.array([np.nan])
    if levels.ndim != 1 or not np.isfinite(levels).all():
        raise InputError("Ability must be a finite number, or a flat list of them.")
    return levels
