"""What item regression and calibration share: choosing what can be fitted, and reporting the fit."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves, abilities
from ogive.analyses.result import Remarks, Result
from ogive.arrays import Flags, Floats
from ogive.data.column import number_label
from ogive.data.item import Item
from ogive.errors import InputError, choice
from ogive.models.catalogue import Model
from ogive.wording import listing

_FLAT = 0.1  # logits for each SD of ability


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    curves: Curves
    loglik: float
    """Without any prior."""
    free_parameters: int
    sample_size: int
    """What BIC counts: people in a calibration, responses in a regression."""
    converged: bool
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def covariance(self) -> Floats:
        """Items x parameters x parameters, in slope-intercept form."""

    @abstractmethod
    def by_item(self) -> pl.DataFrame: ...

    @property
    def aic(self) -> float:
        return 2 * self.free_parameters - 2 * self.loglik

    @property
    def bic(self) -> float:
        return math.log(self.sample_size) * self.free_parameters - 2 * self.loglik

    def parameters(self, form: str = "irt", *, scale: float = 1.0) -> pl.DataFrame:
        """Estimates, with standard errors and 95% intervals. `scale=1.7` gives slopes in the normal metric."""
        return self.curves.table(form, scale, self.covariance)

    def expected_scores(self, ability: object) -> Floats:
        """Abilities x items. For an item scored 0 or 1, that is the chance of a right answer."""
        return self.curves.expected_scores(abilities(ability))

    def _figures(self) -> str:
        ending = "Converged" if self.converged else "DID NOT CONVERGE"
        return f"{ending}. Log-likelihood {self.loglik:,.2f}, AIC {self.aic:,.2f}, BIC {self.bic:,.2f}"


def wants_priors(priors: str | None) -> bool:
    return priors is not None and choice("priors", priors, ("default", "none")) == "default"


def require_binary(items: Sequence[Item], models: Sequence[Model]) -> None:
    for item, model in zip(items, models, strict=True):
        if len(item.levels) > model.family.categories:
            raise InputError(
                f"The {model.name} model is for items with two scores, but {item.name!r} has "
                f"{listing(map(number_label, item.levels.tolist()))}. Score it as right or wrong, or leave it out with items=."
            )


def estimable(items: Sequence[Item], remarks: Remarks) -> Flags:
    """An item says something about ability only if people differ on it."""
    levels = np.array([len(item.levels) for item in items])
    remarks.add(levels == 0, "no answers", "Nobody has a score on {items}, so there are no estimates there.")
    remarks.add(levels == 1, "constant", "Everyone has the same score on {items}, so there are no estimates there.")
    return levels > 1


def spread_out(values: Floats, fitted: Flags, width: int) -> Floats:
    """From the fitted items to all of them, with NaN for the rest."""
    whole = np.zeros((len(fitted), *[width] * (values.ndim - 1)))
    whole[~fitted] = np.nan
    whole[(fitted, *map(slice, values.shape[1:]))] = values
    return whole


def among(flags: Flags, fitted: Flags) -> Flags:
    """From the fitted items to all of them, with False for the rest."""
    whole = np.zeros(len(fitted), bool)
    whole[fitted] = flags
    return whole


def remark_on_shapes(curves: Curves, ability_sd: float, remarks: Remarks) -> None:
    items, values = curves.items, curves.values
    slopes = np.where(items.named("slope"), values / items.units, 0).sum(axis=1) * ability_sd
    flat = np.abs(slopes) < _FLAT
    remarks.add(
        flat, "slope near zero: b is not meaningful", "The slope is near zero on {items}, so b means little there."
    )
    remarks.add(
        (slopes < 0) & ~flat,
        "negative slope",
        "Abler people do worse on {items}. Check the key, or whether the item is worded in reverse.",
    )
    lower, upper = items.bounds
    for name in ("c", "d"):
        remarks.add(
            (items.named(name) & ((values <= lower) | (values >= upper))).any(axis=1),
            f"{name} on its bound",
            f"The asymptote {name} is on its bound for {{items}}, so it has no standard error there.",
        )
