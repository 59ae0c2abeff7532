"""What every method takes and gives: two groups, how their people are matched, and one item's test and effect."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.analyses.statuses import Status
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item
from ogive.models.family import Shape, mean_scores

FEWEST_PEOPLE = 30
"""In each group, for an item to be judged."""
DELTA = 2.35
"""ETS's units of difficulty in one logit."""


class Effect(StrEnum):
    """The kinds of effect size: ETS delta, the standardised mean difference, and the share of answers moved."""

    DELTA = "delta"
    SMD = "smd"
    SHIFT = "shift"


THRESHOLDS = {Effect.DELTA: (1.0, 1.5), Effect.SMD: (0.17, 0.25), Effect.SHIFT: (0.05, 0.10)}
"""The sizes from which an effect is moderate (class B) and large (class C)."""


class DifStatus(StrEnum):
    """Whether an item was tested in a group, and if not, why. Each value is what the table shows."""

    OK = "ok"
    ANCHOR = "anchor"
    TOO_FEW_PEOPLE = "too few people to judge"
    NO_SUBSCALE = "no test: it is in no subscale"
    CONSTANT = "no test: everyone has the same score"
    CONSTANT_IN_A_GROUP = "no test: its scores do not vary in both groups"
    CONSTANT_IN_STRATA = "no test: matched people do not differ on it"
    NO_OTHER_ITEM = "no test: there is no other item to match people on"
    NO_OVERLAP = "no test: the groups do not overlap in ability"
    DUPLICATE = "no test: another item has the same answers"
    CALIBRATION_FAILED = "no test: the calibration has no finite estimates"
    REGRESSION_FAILED = "no test"


@dataclass(frozen=True)
class Contrast:
    """Who is in the reference group, and who in the focal group that is compared with it."""

    reference: Flags
    focal: Flags

    @property
    def either(self) -> Flags:
        return self.reference | self.focal


class MatchingScores(NamedTuple):
    """How people are matched for one item's test. Each array has a value for each person who answered it."""

    scores: Floats
    """NaN for a person who cannot be matched."""
    strata: Integers
    """Or -1."""
    expected: Floats | None = None
    """The score on the item, were it fair. None where people of one stratum are taken to be alike."""
    variance_ratio: float = 1.0
    """The variance of the groups' difference, over what it would be if their mean abilities were known."""
    retained: float = 1.0
    """The share of a true difference that shows. An anchor's is partly taken for a difference in ability."""
    attenuation: float = 1.0
    """The log odds ratio of people with equal matching scores, over that of people with equal ability."""

    def corrected(self, outcome: "ItemTest") -> "ItemTest":
        shown = self.retained * (self.attenuation if outcome.kind is Effect.DELTA else 1)
        return outcome._replace(
            statistic=outcome.statistic / self.variance_ratio,
            effect=outcome.effect / shown,
            error=outcome.error * math.sqrt(self.variance_ratio) / shown,
        )


class ItemTest(NamedTuple):
    """One item's chi-square test and effect size in one focal group."""

    statistic: float = math.nan
    df: float = math.nan
    effect: float = math.nan
    """Negative where the focal group scores less."""
    kind: Effect | None = None
    error: float = 0.0
    """Of the effect, where the method gives one."""
    status: DifStatus = DifStatus.OK
    causes: tuple[Status, ...] = ()
    """Where a regression failed, the item's statuses in it."""


def effect_of(item: Item, model: ItemModel, reference: Floats, focal: Floats, weights: Floats) -> tuple[float, Effect]:
    """The effect size from each group's probabilities (categories x abilities), `weights` being the focal group's.

    Gaps count whichever way they go, so that crossing curves do not cancel. The sign is that of their balance.
    """
    weights = weights / weights.sum()
    gaps = mean_scores(model.points, focal - reference)
    sign = math.copysign(1, gaps @ weights)
    if model.model.shape is Shape.UNORDERED:
        return sign * float(np.abs(focal - reference).sum(axis=0) @ weights) / 2, Effect.SHIFT
    if len(model.points) > 2:
        return sign * float(np.abs(gaps) @ weights) / math.sqrt(item.variance), Effect.SMD
    # The odds ratio is pooled over abilities as Mantel and Haenszel pool it over totals.
    crossed = np.sort([reference[0] * focal[1], reference[1] * focal[0]], axis=0) @ weights + 1e-12
    return sign * DELTA * math.log(crossed[1] / crossed[0]), Effect.DELTA
