"""What item regression and calibration share: the fitted items, and all that can be read off them."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ogive.analyses import description, prediction
from ogive.analyses.description import Axis
from ogive.analyses.item_parameters import ItemParameters, abilities, is_irt
from ogive.analyses.result import Result, tidy
from ogive.analyses.screening import flat_slopes
from ogive.analyses.statuses import NoTest, Status, in_words
from ogive.analyses.uncertainty import NORMAL_95
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item
from ogive.errors import InputError, choice
from ogive.models.family import Role, Shape
from ogive.optimise.constraints import Constraints

_Entry = TypeVar("_Entry", bound=np.generic)


class Method(StrEnum):
    CALIBRATION = "calibration"
    REGRESSION = "regression"
    LEAST_SQUARES = "least squares"


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """What was fitted to what. It shows whether two fits can be ranked, and whether one is nested in the other."""

    method: Method
    answers: tuple[Item, ...]
    curves: ItemParameters
    """The items that were fitted, on a standardised ability."""
    constraints: Constraints
    persons: Floats | None
    """Each person's standardised ability in a regression, or their group's number in a calibration."""
    obstacle: NoTest | None
    """Why the likelihood-ratio test would not hold its level, if it would not."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """Fitted items. `loglik`, `aic` and `bic` are for all of them together, and `notes` says what else to know."""

    curves: ItemParameters
    loglik: float
    """Without any prior."""
    free_parameters: int
    sample_size: int
    """What BIC counts: people in a calibration, responses in a regression."""
    converged: bool
    notes: tuple[str, ...]
    axis: Axis
    hypothesis: Hypothesis
    status_codes: tuple[tuple[Status, ...], ...]
    """What happened to each item."""

    @property
    def statuses(self) -> tuple[str, ...]:
        """Each item's status, in words."""
        return tuple(map(in_words, self.status_codes))

    def has_status(self, status: Status) -> Flags:
        return np.array([status in codes for codes in self.status_codes])

    @abstractmethod
    def by_item(self) -> pl.DataFrame: ...

    @abstractmethod
    def distribution(self) -> tuple[Floats, Floats]:
        """Abilities, and how many people have each."""

    @property
    def highest_loglik(self) -> float:
        """What `compare` takes: `loglik` as it would be if no slopes were drawn toward each other."""
        return self.loglik

    @property
    def aic(self) -> float:
        return float(criteria(self.loglik, self.free_parameters, self.sample_size)[0])

    @property
    def bic(self) -> float:
        return float(criteria(self.loglik, self.free_parameters, self.sample_size)[1])

    def parameters(self, form: str = "irt", *, scale: float = 1.0, nominal: bool = False) -> pl.DataFrame:
        """A row for each parameter. Columns: item, parameter, category, estimate, se, lower, upper (95%).

        form
            "irt" for a and b, or "slope-intercept".
        scale
            1.7 gives slopes in the normal metric.
        nominal
            Whether to restate adjacent-categories items as nominal ones, against their lowest category.
        """
        curves, covariances = self.curves.as_nominal(self._covariances) if nominal else (self.curves, self._covariances)
        return curves.table(form, scale, covariances, self._quantiles)

    def covariance(self, item: str, form: str = "irt", *, scale: float = 1.0) -> pl.DataFrame:
        """The covariance matrix of one item's estimates: a column `parameter`, and then one for each of them."""
        one = self.curves.take(indices := self.curves.indices([item]))
        matrix = one.in_form(form, scale, self._covariances[indices, : one.items.width, : one.items.width])[1][0]
        names = ["_".join(filter(None, parts)) for parts in one.models[0].parameter_names(irt=is_irt(form))]
        return tidy(parameter=names, **dict(zip(names, matrix, strict=True)))

    def predict(
        self,
        ability: object,
        kind: str = "score",
        *,
        items: Iterable[str] | str | None = None,
        covariates: Mapping[str, object] | None = None,
    ) -> pl.DataFrame:
        """What the model expects at each ability, with standard errors and 95% intervals.

        `kind` is "score" (for a 0 or 1 item, the chance of a right answer), "category" for each category's
        probability, or "cumulative" for that of it or a higher one. Covariates left out are at their means.
        Columns: item, category, ability, estimate, se, lower, upper.
        """
        design, curves = self._design(abilities(ability), covariates or {}), self.curves
        covariances, quantiles = self._covariances, self._quantiles
        return pl.concat(
            prediction.predicted(curves.models[at], curves.values[at], covariances[at], quantiles[at], design, kind)
            for at in curves.indices(items)
        )

    def expected_scores(self, ability: object) -> Floats:
        """Abilities x items, with any covariates at their means. NaN for an item without estimates."""
        return self.curves.expected_scores(self._design(abilities(ability), {})[None])

    def locations(self) -> Floats:
        """Each item's difficulty as one number: the ability at which its expected score is halfway along its rise.

        NaN where the curve is too flat to have one. A linear item's is where it meets the mean of all items' scores.
        """
        levels = self.axis.mean + self.axis.sd * np.sinh(np.linspace(-7, 7, 1401))
        scores = self.expected_scores(levels)
        middle = self.expected_scores(self.axis.mean)[0]
        items, points = self.curves.items, self.curves.points
        halfway = (points.min(axis=1) + points.max(axis=1)) / 2
        has_asymptote = items.with_role(Role.LOWER_ASYMPTOTE, Role.UPPER_ASYMPTOTE).any(axis=1)
        halfway = np.where(has_asymptote, scores[[0, -1]].mean(axis=0), halfway)
        gaps = scores - np.where(items.with_shape(Shape.CONTINUOUS), np.nanmean(middle), halfway)
        # A nominal item's curve may cross twice, so the crossing nearest the mean is taken.
        distances = np.where(gaps[:-1] * gaps[1:] <= 0, np.abs(levels[:-1] - self.axis.mean)[:, None], np.inf)
        flat = flat_slopes(self.curves, self.typical_values, self.axis.sd) | ~items.loadings
        before, after = (gaps[distances.argmin(axis=0) + side, np.arange(len(items))] for side in (0, 1))
        placed = np.isfinite(distances.min(axis=0)) & ~flat.all(axis=1) & (before != after)
        crossings = distances.argmin(axis=0) + before / np.where(placed, before - after, np.nan)
        return np.asarray(np.interp(crossings, np.arange(len(levels)), levels))

    def observed(
        self, kind: str = "score", *, items: Iterable[str] | str | None = None, points: int | None = None
    ) -> pl.DataFrame:
        """What `predict` should match: means or shares among people of like ability, in at most `points` groups.

        Columns: item, category, ability, n, observed.
        """
        return pl.concat(
            prediction.observed(self.curves.models[index], *self._tabulated(index), kind, points)
            for index in self.curves.indices(items)
        )

    def describe(self, form: str = "irt") -> pl.DataFrame:
        """Each item in words. Columns: item, equation (with x for ability), meaning (a plain sentence)."""
        rows: list[tuple[str, str | None, str]] = []
        for index, (item, values) in enumerate(zip(self.curves.models, self.curves.values, strict=True)):
            if not self.curves.known[index] or Status.NO_FINITE_ESTIMATE in self.status_codes[index]:
                rows.append((item.name, None, f"There is nothing to interpret: {in_words(self.status_codes[index])}."))
                continue
            meaning = description.meaning(item, self.typical_values[index], self.axis)
            if item.covariates:
                meaning += " That is with the covariates at their means."
            rows.append((item.name, description.equation(item, values, irt=is_irt(form)), meaning))
        return pl.DataFrame(rows, schema=dict.fromkeys(("item", "equation", "meaning"), pl.String), orient="row")

    @property
    def typical_values(self) -> Floats:
        """The slopes and intercepts of a person whose covariates are at their means."""
        return self.curves.values

    @property
    @abstractmethod
    def _covariances(self) -> Floats:
        """Items x parameters x parameters, in slope-intercept form."""

    @abstractmethod
    def _tabulated(self, index: int) -> tuple[Floats, Floats, Floats]:
        """An item's abilities, the people at each, and their counts by category or their summed scores."""

    @property
    def _quantiles(self) -> Floats:
        return np.full(len(self.statuses), NORMAL_95)

    def _design(self, ability: Floats, covariates: Mapping[str, object]) -> Floats:
        if covariates:
            raise InputError("This fit has no covariates.")
        return ability[None]

    def _summarised(self, title: str) -> tuple[str, pl.DataFrame]:
        ending = "Converged" if self.converged else "DID NOT CONVERGE"
        figures = f"{ending}. Log-likelihood {self.loglik:,.2f}, AIC {self.aic:,.2f}, BIC {self.bic:,.2f}"
        return f"{title}\n{figures}", self.curves.wide_table().with_columns(status=pl.Series(self.statuses))


def criteria(loglik: Floats | float, parameters: Floats | int, size: Integers | int) -> tuple[Floats, Floats]:
    """AIC and BIC."""
    deviance = -2 * np.asarray(loglik)
    return deviance + 2 * parameters, deviance + np.log(np.maximum(size, 1)) * parameters


def wants_priors(priors: object) -> bool:
    return priors is not None and choice("priors", priors, ("default", "none")) == "default"


def for_all_items(of_fitted: NDArray[_Entry], fitted: Flags, width: int = 0) -> NDArray[_Entry]:
    """From a row for each fitted item to one for every item, padded to `width`. The others get NaN, or False."""
    whole = np.zeros((len(fitted), *[width] * (of_fitted.ndim - 1)), of_fitted.dtype)
    whole[~fitted] = of_fitted.dtype != bool and np.nan
    whole[np.ix_(fitted, *map(np.arange, of_fitted.shape[1:]))] = of_fitted
    return whole
