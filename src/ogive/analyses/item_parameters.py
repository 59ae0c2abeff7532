"""Items with known parameters, and their tables. Regression, calibration and banks all hold one of these."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import compress
from math import lcm
from numbers import Real

import numpy as np
import polars as pl

from ogive.analyses.item_model import ItemModel
from ogive.analyses.result import tidy
from ogive.analyses.uncertainty import NORMAL_95
from ogive.arrays import Flags, Floats, Integers
from ogive.data.frames import as_names
from ogive.data.item import item_indices
from ogive.data.table import plain_name
from ogive.errors import InputError, choice
from ogive.messages import Message, Option
from ogive.models.catalogue import model_named
from ogive.models.families.adjacent import as_nominal
from ogive.models.family import Role, Shape
from ogive.models.item_set import ItemSet
from ogive.optimise.covariance import delta_method

MOST_TOTALS = 100_000  # distinct totals in a table of sum scores


@dataclass(frozen=True, eq=False)
class ItemParameters:
    """Named items with the values of their parameters, which fix their curves. Fits and banks hold one as `curves`."""

    models: tuple[ItemModel, ...]
    values: Floats
    """Items x parameters, in slope-intercept form. NaN for an item that could not be estimated."""

    @cached_property
    def names(self) -> list[str]:
        return [each.name for each in self.models]

    @cached_property
    def items(self) -> ItemSet:
        return ItemSet([each.family for each in self.models])

    @cached_property
    def known(self) -> Flags:
        return ~np.isnan(self.values[:, 0])

    @cached_property
    def points(self) -> Floats:
        """Items x categories, with an item's lowest score in the categories that it lacks."""
        table = np.zeros((len(self.models), self.items.categories))
        for row, each in zip(table, self.models, strict=True):
            row[:] = each.points.min() if len(each.points) else 0
            row[: len(each.points)] = each.points
        return table

    @cached_property
    def gains(self) -> tuple[Integers, int]:
        """Each category's points above the item's lowest, in whole units; and how many units make a point."""
        gains = self.points - self.points.min(axis=1, keepdims=True)
        per_point = lcm(*(Fraction(gain).limit_denominator(10_000).denominator for gain in np.unique(gains).tolist()))
        if per_point * gains.max(axis=1).sum() > MOST_TOTALS:
            raise InputError(f'These points allow over {MOST_TOTALS:,} different totals. Score by "eap" instead.')
        return np.rint(gains * per_point).astype(np.int64), per_point

    @property
    def constant_points(self) -> float:
        """What the items on which everyone had the same score add to a total."""
        unknown = compress(self.models, ~self.known)
        return float(sum(each.points[0] for each in unknown if len(each.points) == 1))

    def indices(self, items: Iterable[str] | str | None) -> list[int]:
        """Of the items named, which must have estimates; or of all that have."""
        if items is None:
            return list(map(int, np.flatnonzero(self.known)))
        indices = list(dict.fromkeys(item_indices(self.names, as_names(items), Option("items"))))
        if not indices:
            raise InputError(Message("{items} names no item."))
        if (lacking := next((index for index in indices if not self.known[index]), None)) is not None:
            raise InputError(f"{self.names[lacking]!r} has no estimates. Its status says why.")
        return indices

    def places_of(self, names: Sequence[str], *, without_estimates: bool = False) -> dict[int, int]:
        """From the index in `names` to the place here, of items with estimates (or any). Case and spaces may differ."""
        exact = {name: place for place, name in enumerate(self.names)}
        loose = Counter(map(plain_name, self.names))
        spellings = {plain_name(name): place for name, place in exact.items() if loose[plain_name(name)] == 1}
        takers: dict[int, int] = {}
        for index, name in enumerate(names):
            place = exact.get(name, spellings.get(plain_name(name)))
            if place is None and (alike := loose[plain_name(name)]):
                raise InputError(f"{name!r} could be any of {alike} items of the bank. Spell it exactly.")
            if place in takers:
                raise InputError(f"Both {names[takers[place]]!r} and {name!r} match one item of the bank. Rename one.")
            if place is not None and (without_estimates or self.known[place]):
                takers[place] = index
        return {index: place for place, index in takers.items()}

    @property
    def estimated(self) -> "ItemParameters":
        """Without the items that have no estimates."""
        return self.take(self.indices(None))

    def take(self, indices: list[int]) -> "ItemParameters":
        models = tuple(self.models[index] for index in indices)
        return ItemParameters(models, self.values[indices, : max(len(each.family.parameters) for each in models)])

    def with_values_of(self, other: "ItemParameters") -> "ItemParameters":
        """With `other`'s values for the items that have no estimates."""
        return replace(self, values=np.where(self.known[:, None], self.values, other.values))

    def rescaled(self, shift: float, stretch: float) -> "ItemParameters":
        """The same curves, when ability becomes (ability - shift) / stretch."""
        return replace(self, values=self.items.rescaled(self.values, shift, stretch))

    def probabilities(self, ability: Floats) -> Floats:
        """Items x categories x abilities."""
        return np.exp(self.items.log_probabilities(self.values, ability))

    def expected_scores(self, design: Floats) -> Floats:
        """Rows x items, in the user's points. `design` is a list of abilities, or 1 x terms x rows."""
        scores = np.empty((design.shape[-1], len(self.models)))
        for family, items, rows, *arguments in self.items.batches(self.values, design):
            predictors, points = family.predictors(*arguments), self.points[items, : family.categories]
            scores[rows, items] = family.means(predictors, family.log_probabilities(predictors), points).T
        return scores

    def as_nominal(self, covariances: Floats) -> tuple["ItemParameters", Floats]:
        """With each adjacent-categories item as the nominal item that has the same curves."""
        adjacent = [each.model.kind == "adjacent" for each in self.models]
        if not any(adjacent):
            template = "{nominal} converts adjacent-categories models, and no item has one."
            raise InputError(Message(template, nominal=True))
        pairs = list(zip(self.models, adjacent, strict=True))
        models = tuple(replace(each, model=model_named("nominal")) if convert else each for each, convert in pairs)
        matrices = np.zeros((len(models), max(len(each.family.parameters) for each in models), self.items.width))
        for matrix, (each, convert) in zip(matrices, pairs, strict=True):
            change = as_nominal(each.family.parameters) if convert else np.eye(len(each.family.parameters))
            matrix[: len(change), : change.shape[1]] = change
        values = (matrices @ self.values[:, :, None])[:, :, 0]
        return ItemParameters(models, values), delta_method(matrices, covariances)

    def in_form(self, form: str, scale: float, covariances: Floats) -> tuple[Floats, Floats]:
        """The estimates and their covariances, in the form and the metric that the user asked for."""
        estimates, irt = self.values, is_irt(form)
        if irt:
            estimates, jacobian = self.items.irt_form(estimates)
            covariances = delta_method(np.nan_to_num(jacobian), covariances)
        in_logits = self.items.with_role(Role.LOADING, Role.EFFECT, *([] if irt else [Role.INTERCEPT]))
        in_logits &= ~self.items.with_shape(Shape.CONTINUOUS)[:, None]
        divisor = np.where(in_logits, metric(scale), 1.0)
        return estimates / divisor, covariances / divisor[:, :, None] / divisor[:, None, :]

    def table(
        self, form: str, scale: float, covariances: Floats | None = None, quantiles: Floats | float = NORMAL_95
    ) -> pl.DataFrame:
        """A row for each parameter. One that was not estimated has no variance, and so no error."""
        covariances = np.zeros((*self.values.shape, self.items.width)) if covariances is None else covariances
        estimates, covariances = self.in_form(form, scale, covariances)
        variances, used = np.diagonal(covariances, axis1=1, axis2=2), self.items.used
        errors = np.sqrt(np.where((variances > 1e-20 * estimates**2) & np.isfinite(estimates), variances, np.nan))
        lower, upper = self.items.bounds
        margins = errors * np.reshape(quantiles, (-1, 1))
        rows = [(each.name, *label) for each in self.models for label in each.parameter_names(irt=is_irt(form))]
        return tidy(
            **dict(zip(("item", "parameter", "category"), zip(*rows, strict=True), strict=True)),
            estimate=estimates[used],
            se=errors[used],
            lower=np.maximum(estimates - margins, lower)[used],
            upper=np.minimum(estimates + margins, upper)[used],
        )

    def wide_table(self) -> pl.DataFrame:
        """A row for each item, in IRT form. A parameter with a category is headed like b_2."""
        heading = pl.concat_str("parameter", "category", separator="_", ignore_nulls=True)
        table = self.table("irt", 1.0).with_columns(parameter=heading)
        table = table.with_columns(pl.col("parameter").replace({"item": "item_", "model": "model_"}))
        table = table.pivot("parameter", index="item", values="estimate")
        return table.insert_column(1, pl.Series("model", [each.model.name for each in self.models]))


def is_irt(form: object) -> bool:
    return choice("form", form, ("irt", "slope-intercept")) == "irt"


def metric(scale: object) -> float:
    if not isinstance(scale, Real) or not 0 < float(scale) < np.inf:
        template = "{scale} must be a positive number: 1 for the logistic metric, 1.7 for the normal."
        raise InputError(Message(template, scale=scale))
    return float(scale)


def abilities(ability: object) -> Floats:
    try:
        levels = np.atleast_1d(np.asarray(ability, float))
    except (TypeError, ValueError):
        levels = np.array([np.nan])
    if levels.ndim != 1 or not len(levels) or not np.isfinite(levels).all():
        raise InputError("Ability must be a finite number, or a flat list of them.")
    return levels
