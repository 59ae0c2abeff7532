"""The calibration in which no item has DIF: groups differ only in the mean and the variance of their ability."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ogive.analyses.banks.bank import ItemBank
from ogive.analyses.irt.calibration import calibrate
from ogive.analyses.irt.result import Calibration
from ogive.analyses.irt.specification import SLOPE_LIMIT
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.ranks import quantile_groups
from ogive.analyses.statuses import Status
from ogive.arrays import Flags, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.errors import InputError

FEWEST_ITEMS = 3
_MOST_CATEGORIES = 7
_STEEP = 4.0  # logits for each SD


class Estimates(NamedTuple):
    """What is kept of a calibration. A copy of an item has a curve in `curves`, and none in `bank`."""

    curves: ItemParameters
    bank: ItemBank
    too_steep: Flags


@dataclass(frozen=True)
class FairModel:
    data: Responses
    codes: Integers
    """Each person's group, or -1 for those in none that is compared."""

    @cached_property
    def items(self) -> dict[str, Item]:
        """The items that vary, as they are calibrated."""
        return {item.name: _categorised(item) for item in self.data.columns if item.among(self.codes >= 0).varies}

    def fitted_to(self, anchors: Collection[str]) -> tuple[list[str], Estimates]:
        """The anchors that are not too steep, and a calibration in which only they link the groups.

        Any other item is there with one group's answers, so that its DIF cannot bend its curve. Raises an
        `InputError` where the anchors cannot be calibrated.
        """
        names = self._whole.curves.names
        if (linking := [name for name in names if name in anchors]) == names:
            return linking, self._whole
        if len(linking) < 2:
            raise InputError("One anchor cannot settle a group's mean and variance.")
        others = [self._in_largest_group(self.items[name]) for name in names if name not in anchors]
        complete = [item for item in others if item.counts.all()]
        return linking, self._calibrated([*(self.items[name] for name in linking), *complete])

    def curves_with(self, name: str) -> ItemParameters:
        """Curves from all groups' answers that include this item, even if it was left out as too steep."""
        names = self._whole.curves.names
        return (self._whole if name in names else self._calibrated([self.items[key] for key in (*names, name)])).curves

    def _in_largest_group(self, item: Item) -> Item:
        return item.among(self.codes == np.bincount(self.codes[item.who] + 1, item.weights.each)[1:].argmax())

    @cached_property
    def _whole(self) -> Estimates:
        fit = self._calibrated(items := list(self.items.values()))
        kept = list(compress(items, ~fit.too_steep))
        return self._calibrated(kept) if FEWEST_ITEMS <= len(kept) < len(items) else fit

    def _calibrated(self, items: list[Item]) -> Estimates:
        """Guessing is allowed for: it makes low scores less reliable, and so bears on the weaker group."""
        models = ["3pl" if len(item.points) == 2 else "graded" for item in items]
        group = np.where(self.codes >= 0, self.codes, np.nan)
        fit = calibrate(Responses.of(items, self.data.weights), models, group=group)
        return Estimates(fit.curves, replace(fit.bank, covariances=dict), too_steep(fit, items))


def too_steep(fit: Calibration, items: Sequence[Item]) -> Flags:
    """Which of the fit's items would make ability little more than their score: dominant ones, steps and duplicates."""
    slopes = np.nan_to_num(fit.curves.items.slope_sizes(fit.curves.values))
    dominant = (slopes > _STEEP) & (slopes**2 > 0.2 * (slopes**2).sum())
    return np.asarray(duplicated(fit, items) | dominant | (slopes > 0.75 * SLOPE_LIMIT))


def duplicated(fit: Calibration, items: Sequence[Item]) -> Flags:
    """Which of the fit's items are copies, or the originals of copies."""
    copies = list(compress(items, fit.has_status(Status.COPY)))
    return np.array([any(map(item.repeats, copies)) for item in items])


def _categorised(item: Item) -> Item:
    """With a category for each score. Many scores are pooled into a few, each worth its mean."""
    given = item.counts > 0
    categories = np.zeros(len(given), int)
    categories[given] = quantile_groups(item.points[given], 1.0 * item.counts[given], _MOST_CATEGORIES)
    counts = np.bincount(categories, item.counts)
    points = np.bincount(categories, item.counts * item.points) / counts
    return replace(Item(item.name, item.coded(categories, len(counts)), counts, points), _weights=item.weights)
