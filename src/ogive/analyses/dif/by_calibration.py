"""IRT tests. An item that may differ by group is calibrated as two items, each answered by one group."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ogive.analyses.dif.contrast import Contrast, Outcome, effect_of
from ogive.analyses.dif.fair_model import FEWEST_ITEMS, too_steep
from ogive.analyses.irt.calibrated import Calibration
from ogive.analyses.irt.calibration import calibrate
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.latent.grid.quadrature import Grid
from ogive.models.catalogue import model_named

_ALIKE = 0.25  # SDs of ability


@dataclass(frozen=True)
class Splitting:
    items: Sequence[Item]
    weights: Weights
    contrast: Contrast
    anchors: Collection[str]
    model: str | None
    wald: bool

    def tested(self, name: str) -> Outcome:
        """An anchor is tested against the other anchors."""
        if name not in self._usable:
            return Outcome(status="no test: its scores do not vary in both groups")
        kept, baseline = self._baseline
        if not (kept & set(self.anchors)) - {name}:
            raise InputError(
                "An IRT test needs anchors other than the item itself, with scores that vary in both groups."
            )
        apart = baseline if name in kept & self._apart else self._fitted(kept | {name}, self._apart | {name})
        halves = apart.curves.take(indices := apart.curves.indices(self._halves(name)))
        if self.wald:
            statistic, df = apart.wald_test(*indices)
        else:
            joined = baseline if name in kept - self._apart else self._fitted(kept | {name}, self._apart - {name})
            statistic = 2 * max(apart.loglik - joined.loglik, 0)
            df = apart.free_parameters - joined.free_parameters
            statistic = statistic if joined.converged else np.nan
        if not apart.converged or np.isnan(statistic):
            return Outcome(status="no test: the calibration has no finite estimates")
        grid, focal = Grid.spaced(4, 0.2), apart.bank.groups[1]
        chances = halves.probabilities(focal.mean + focal.sd * grid.points)
        return Outcome(
            statistic,
            df,
            *effect_of(self._usable[name], halves.models[0], chances[0], chances[1], np.exp(grid.log_weights)),
        )

    @cached_property
    def _usable(self) -> dict[str, Item]:
        """With a score that one group lacks merged into the nearest that both have, so that the halves match."""
        usable = {}
        for item in self.items:
            common = np.intersect1d(item.among(self.contrast.reference).levels, item.among(self.contrast.focal).levels)
            if len(common) > 1:
                points = common[np.abs(item.points[:, None] - common).argmin(axis=1)]
                usable[item.name] = replace(item, points=points, mirror=None).among(self.contrast.either)
        return usable

    @cached_property
    def _apart(self) -> set[str]:
        return self._usable.keys() - set(self.anchors)

    @cached_property
    def _baseline(self) -> tuple[set[str], Calibration]:
        """The items that every fit has, and their calibration. One that is too steep joins only its own test."""
        kept = set(self._usable)
        while True:
            fit = self._fitted(kept, self._apart)
            steep = {name.partition("\0")[0] for name in compress(fit.curves.names, too_steep(fit))}
            if not steep or len(kept - steep) < FEWEST_ITEMS:
                return kept, fit
            kept -= steep

    def _halves(self, name: str) -> list[str]:
        return [f"{name}\0{side}" for side in ("reference", "focal")]

    @cached_property
    def _allows_guessing(self) -> bool:
        """Where no model is named. Guessing that is not modelled looks like DIF, but only if one group is weaker."""
        items = list(self._usable.values())
        if self.model is None and any(len(item.levels) == 2 for item in items):
            with suppress(InputError):
                plain = self._calibrated(items, guessing=False)
                reference, focal = plain.bank.groups
                differ = abs(focal.mean - reference.mean) + abs(focal.sd - reference.sd) > _ALIKE
                return differ and self._calibrated(items, guessing=True).aic < plain.aic
        return False

    def _fitted(self, kept: set[str], apart: set[str]) -> Calibration:
        items, sides = [], (self.contrast.reference, self.contrast.focal)
        for name, item in self._usable.items():
            halves = (
                replace(item.among(side), name=half) for side, half in zip(sides, self._halves(name), strict=True)
            )
            if name in kept:
                items += list(halves) if name in apart else [item]
        return self._calibrated(items, guessing=self._allows_guessing)

    def _calibrated(self, items: list[Item], *, guessing: bool) -> Calibration:
        models = {item.name: "3pl" for item in items if len(item.levels) == 2} if guessing else self.model
        # Priors would move the likelihoods that are compared, but asymptotes cannot do without them.
        priors = "default" if guessing or (self.model and model_named(self.model).asymptotes) else None
        group = np.where(self.contrast.either, self.contrast.focal, np.nan)
        return calibrate(Responses.of(items, self.weights), models, group=group, priors=priors)
