"""IRT tests. An item that may differ by group is calibrated as two items, each answered by one group."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ogive.analyses.dif.contrast import Contrast, DifStatus, ItemTest, effect_of
from ogive.analyses.dif.fair_model import FEWEST_ITEMS, duplicated, too_steep
from ogive.analyses.irt.calibration import calibrate
from ogive.analyses.irt.result import Calibration
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.latent.grid.quadrature import Grid
from ogive.models.catalogue import model_named

_ALIKE = 0.25  # SDs of ability


class _SplitFit(NamedTuple):
    """A calibration in which some items are split. The sets hold the items' names, and not those of their halves."""

    fit: Calibration
    too_steep: set[str]
    duplicated: set[str]


@dataclass(frozen=True)
class IrtTests:
    """Likelihood-ratio or Wald tests, for one focal group, that an item's two halves have the same parameters."""

    data: Responses
    contrast: Contrast
    anchors: Collection[str]
    model: str | None
    wald: bool

    def tested(self, name: str) -> ItemTest:
        """An anchor is tested against the other anchors."""
        if name not in self._usable:
            return ItemTest(status=DifStatus.CONSTANT_IN_A_GROUP)
        kept, baseline = self._baseline
        if not (kept & set(self.anchors)) - {name}:
            raise InputError(
                "An IRT test needs anchors other than the item itself, with scores that vary in both groups."
            )
        fits = [
            baseline if name in kept and split == self._split else self._fitted(kept | {name}, split)
            for split in [self._split | {name}, self._split - {name}][: 1 if self.wald else 2]
        ]
        # A copy counts once in a calibration, so the fits would not be of the same answers.
        if any(name in fit.duplicated for fit in fits):
            return ItemTest(status=DifStatus.DUPLICATE)
        apart, joined = fits[0].fit, fits[-1].fit
        halves = apart.curves.take(indices := apart.curves.indices([half.name for half in self._halves[name]]))
        if self.wald:
            statistic, df = apart.wald_test(*indices)
        else:
            statistic, df = 2 * max(apart.loglik - joined.loglik, 0), apart.free_parameters - joined.free_parameters
        if not (apart.converged and joined.converged) or np.isnan(statistic):
            return ItemTest(status=DifStatus.CALIBRATION_FAILED)
        grid, focal = Grid.spaced(4, 0.2), apart.bank.groups[1]
        chances = halves.probabilities(focal.mean + focal.sd * grid.nodes)
        effect = effect_of(self._usable[name], halves.models[0], chances[0], chances[1], np.exp(grid.log_weights))
        return ItemTest(statistic, df, *effect)

    @cached_property
    def _usable(self) -> dict[str, Item]:
        """The items that vary in both groups. A score that one group lacks joins the nearest that both have."""
        usable = {}
        for item in self.data.columns:
            common = np.intersect1d(item.among(self.contrast.reference).levels, item.among(self.contrast.focal).levels)
            if len(common) > 1:
                points = common[np.abs(item.points[:, None] - common).argmin(axis=1)]
                usable[item.name] = replace(item, points=points, mirror=None).among(self.contrast.either)
        return usable

    @cached_property
    def _halves(self) -> dict[str, list[Item]]:
        """Each item as the reference group answered it, and as the focal group did. No real item's name has a NUL."""
        sides = {"reference": self.contrast.reference, "focal": self.contrast.focal}
        return {
            name: [replace(item.among(members), name=f"{name}\0{side}") for side, members in sides.items()]
            for name, item in self._usable.items()
        }

    @cached_property
    def _split(self) -> set[str]:
        return self._usable.keys() - set(self.anchors)

    @cached_property
    def _baseline(self) -> tuple[set[str], _SplitFit]:
        """The items that every fit has, and their calibration. One that is too steep joins only its own test."""
        kept = set(self._usable)
        while (fit := self._fitted(kept, self._split)).too_steep and len(kept - fit.too_steep) >= FEWEST_ITEMS:
            kept -= fit.too_steep
        return kept, fit

    @cached_property
    def _allows_guessing(self) -> bool:
        """Whether to fit the 3PL. Guessing that is not modelled looks like DIF, but only if one group is weaker."""
        items = list(self._usable.values())
        if self.model is None and any(len(item.levels) == 2 for item in items):
            with suppress(InputError):
                plain = self._calibrated(items, guessing=False)
                reference, focal = plain.bank.groups
                differ = abs(focal.mean - reference.mean) + abs(focal.sd - reference.sd) > _ALIKE
                return differ and self._calibrated(items, guessing=True).aic < plain.aic
        return False

    def _fitted(self, kept: set[str], split: set[str]) -> _SplitFit:
        parts = {name: self._halves[name] if name in split else [item] for name, item in self._usable.items()}
        sources, items = zip(*((name, part) for name in parts if name in kept for part in parts[name]), strict=True)
        fit = self._calibrated(items, guessing=self._allows_guessing)
        steep, twins = (set(compress(sources, find(fit, items))) for find in (too_steep, duplicated))
        return _SplitFit(fit, steep, twins)

    def _calibrated(self, items: Sequence[Item], *, guessing: bool) -> Calibration:
        models = {item.name: "3pl" for item in items if len(item.levels) == 2} if guessing else self.model
        # Priors would move the likelihoods that are compared, but asymptotes cannot do without them.
        priors = "default" if guessing or (self.model and model_named(self.model).asymptotes) else None
        group = np.where(self.contrast.either, self.contrast.focal, np.nan)
        return calibrate(Responses.of(items, self.data.weights), models, group=group, priors=priors)
