"""Test each item of one scale, and purify the anchors that people are matched on."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.dif.by_ability import AbilityMatching
from ogive.analyses.dif.by_calibration import IrtTests
from ogive.analyses.dif.by_regression import by_regression
from ogive.analyses.dif.by_total import TotalMatching
from ogive.analyses.dif.contrast import FEWEST_PEOPLE, Contrast, DifStatus, ItemTest
from ogive.analyses.dif.decision import results_table
from ogive.analyses.dif.fair_model import FairModel
from ogive.analyses.dif.mantel import mantel
from ogive.analyses.irt.groups import Membership
from ogive.arrays import Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.progress import announce

REGRESSIONS = {"logistic": None, "3pl": "3pl", "cumulative": "graded", "adjacent": "gpcm", "multinomial": "nominal"}
IRT_TESTS = ("lr", "wald")
_MOST_ROUNDS = 10

Matching = AbilityMatching | TotalMatching


@dataclass(frozen=True)
class ScaleTests:
    """The tests of one scale's items, and how its people were matched."""

    matching: Matching
    tests: dict[tuple[str, str], ItemTest]
    """By item and focal group."""
    impure: bool = False
    """Whether so many items were flagged that no sound anchors were found."""


@dataclass(frozen=True)
class ScaleTester:
    """The items of one scale, and the options of `dif` to test them with."""

    data: Responses
    groups: Membership
    method: str
    kind: str
    model: str | None
    on_total: bool
    """Whether to match on the total even where ability can be estimated."""

    @cached_property
    def counted(self) -> list[str]:
        """The items that may be anchors. A pretest item is tested, and is none."""
        return [item.name for item in self.data.columns if item.counted]

    def purified(self) -> ScaleTests:
        """Drop flagged items from the anchors and test again, until that repeats. IRT anchors are found by "mh"."""
        finder = replace(self, method="mh") if self.method in IRT_TESTS else self
        anchors, tried, impure = self.counted, [], False
        while True:
            result = finder.tested(anchors)
            tried.append(anchors)
            # A biased anchor makes fair ones lean the other way, so the clearest go first.
            flagged, is_anchor = results_table(result.tests).filter("flagged"), pl.col("item").is_in(anchors)
            clear = pl.col("statistic") >= pl.col("statistic").filter(is_anchor).max() / 3
            dropped = set(flagged.filter(~is_anchor | clear)["item"])
            sound = [name for name in self.counted if name not in dropped]
            if sound in tried or len(tried) == _MOST_ROUNDS:
                break
            if impure := 2 * len(sound) < len(self.counted) or sum(self.data.item(name).varies for name in sound) < 2:
                break
            anchors = sound
        return replace(result if finder is self else self._tested(result.matching, ()), impure=impure)

    def tested(self, anchors: Sequence[str], untested: Sequence[str] = ()) -> ScaleTests:
        total = TotalMatching(self.data, anchors)
        matching: Matching = total
        if not (self.on_total or (self.method == "mh" and total.is_precise)):
            with suppress(InputError):  # with too few items or people, only the total is left
                matching = AbilityMatching(self.data, self._fair_model, *self._fair_model.fitted_to(anchors))
        return self._tested(matching, untested)

    def _tested(self, matching: Matching, untested: Sequence[str]) -> ScaleTests:
        tests, names = {}, self.groups.names
        wald = self.method == "wald"
        irt_tests = [IrtTests(self.data, contrast, matching.anchors, self.model, wald) for contrast in self._contrasts]
        measuring = {name for name in matching.anchors if self.data.item(name).varies}
        for done, (item, sizes) in enumerate(zip(self.data.columns, self._sizes.tolist(), strict=True), 1):
            match = None
            for code, contrast in enumerate(self._contrasts, 1):
                if item.name in untested:
                    outcome = ItemTest(status=DifStatus.ANCHOR)
                elif min(sizes[0], sizes[code]) < FEWEST_PEOPLE:
                    outcome = ItemTest(status=DifStatus.TOO_FEW_PEOPLE)
                elif not item.among(contrast.either).varies:
                    outcome = ItemTest(status=DifStatus.CONSTANT)
                elif not measuring - {item.name}:
                    outcome = ItemTest(status=DifStatus.NO_OTHER_ITEM)
                elif self.method in IRT_TESTS:
                    outcome = irt_tests[code - 1].tested(item.name)
                else:
                    match = match or matching.match(item)
                    if self.method == "mh":
                        outcome = mantel(item, contrast, match)
                    else:
                        outcome = by_regression(self.data, item, contrast, match, REGRESSIONS[self.method], self.kind)
                    outcome = match.corrected(outcome)
                tests[item.name, names[code]] = self._weighted(outcome, contrast)
            announce("Testing items", done / len(self.data.columns))
        return ScaleTests(matching, tests)

    def _weighted(self, outcome: ItemTest, contrast: Contrast) -> ItemTest:
        """Unequal weights make a sample count for less (Rao and Scott's first-order correction)."""
        if self.data.weights.sampling is None or self.method == "wald":
            return outcome
        weights = self.data.weights[contrast.either]
        worth = weights.effective / weights.each.sum()
        return outcome._replace(statistic=worth * outcome.statistic, error=outcome.error / math.sqrt(worth))

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        codes = self.groups.codes
        return [Contrast(codes == 0, codes == focal) for focal in range(1, len(self.groups.names))]

    @cached_property
    def _sizes(self) -> Integers:
        """Items x groups."""
        return np.array([answers_by_group(item, self.groups) for item in self.data.columns])

    @cached_property
    def _fair_model(self) -> FairModel:
        """The model without DIF, for the groups that are large enough to be compared on some item."""
        compared = np.minimum(self._sizes, self._sizes[:, :1]).max(axis=0) >= FEWEST_PEOPLE
        return FairModel(self.data, self.groups.among(compared[self.groups.codes]).codes)


def answers_by_group(item: Item, groups: Membership) -> Integers:
    return np.bincount(groups.codes[item.who] + 1, item.weights.frequencies, len(groups.names) + 1)[1:].astype(int)
