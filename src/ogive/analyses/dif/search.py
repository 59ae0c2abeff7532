"""Purify the matching score, test each item, and make the one decision on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.dif.by_calibration import Splitting
from ogive.analyses.dif.by_regression import by_regression
from ogive.analyses.dif.contrast import THRESHOLDS, Contrast, Outcome
from ogive.analyses.dif.mantel import mantel
from ogive.analyses.dif.matching import Matching
from ogive.analyses.irt.groups import Membership
from ogive.analyses.result import tidy
from ogive.analyses.uncertainty import ONE_SIDED_95, adjusted, chi_square_p
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.progress import announce
from ogive.wording import listing

REGRESSIONS = {"logistic": None, "3pl": "3pl", "cumulative": "graded", "adjacent": "gpcm", "multinomial": "nominal"}
FEWEST_PEOPLE = 30
"""In each group, for an item to be judged."""
LEVEL = 0.05
_MOST_ROUNDS = 10


@dataclass(frozen=True)
class Search:
    data: Responses
    groups: Membership
    matching: Matching
    method: str
    kind: str
    model: str | None

    def purified(self) -> tuple[list[str], list[str], pl.DataFrame]:
        """Drop the flagged items from the match and test again, until that repeats. IRT anchors are found by "mh"."""
        finder = replace(self, method="mh") if self.method in ("lr", "wald") else self
        anchors, tried, notes = self.data.items, [], []
        while True:
            table = finder.table(anchors)
            tried.append(anchors)
            flagged = set(table.filter("flagged")["item"])
            sound = [name for name in self.data.items if name not in flagged]
            if sound in tried or len(tried) == _MOST_ROUNDS:
                break
            if 2 * len(sound) < len(self.data.items) or sum(self.data.item(name).varies for name in sound) < 2:
                notes.append(
                    "Most items differ by group, so no sound matching score was found. Name anchors= to give one."
                )
                break
            anchors = sound
        if dropped := [name for name in self.data.items if name not in anchors]:
            notes.append(f"Left out of the other items' matching score: {listing(dropped, 12)}.")
        return anchors, notes, table if finder is self else self.table(anchors)

    def table(self, anchors: list[str], untested: Sequence[str] = ()) -> pl.DataFrame:
        rows = []
        for name, contrast, sizes in self._contrasts:
            judged = [
                item
                for item, own in zip(self.data.columns, sizes, strict=True)
                if min(own) >= FEWEST_PEOPLE and item.name not in untested
            ]
            found = self._outcomes(judged, contrast, anchors) if judged else {}
            weights = self.data.weights[contrast.either]
            # Unequal weights make a sample count for less (Rao and Scott's first-order correction).
            worth = 1 if self.method == "wald" else weights.effective / weights.each.sum()
            for place, (item, own) in enumerate(zip(self.data.items, sizes, strict=True)):
                outcome = found.get(item) or Outcome(status="anchor" if item in untested else "too few people to judge")
                rows.append(
                    (
                        place,
                        item,
                        name,
                        own,
                        outcome._replace(statistic=worth * outcome.statistic, error=outcome.error / math.sqrt(worth)),
                    )
                )
        return _decided(sorted(rows, key=lambda row: row[0]))

    @cached_property
    def _contrasts(self) -> list[tuple[str, Contrast, list[tuple[int, int]]]]:
        codes, count = self.groups.codes, len(self.groups.names)
        sizes = [
            np.bincount(codes[item.who] + 1, item.weights.frequencies, count + 1)[1:].astype(int)
            for item in self.data.columns
        ]
        return [
            (name, Contrast(codes == 0, codes == code), [(int(own[0]), int(own[code])) for own in sizes])
            for code, name in enumerate(self.groups.names[1:], 1)
        ]

    def _outcomes(self, items: list[Item], contrast: Contrast, anchors: list[str]) -> dict[str, Outcome]:
        found = {item.name: Outcome(status="no test: everyone has the same score") for item in items}
        names = [item.name for item in items if item.among(contrast.either).varies]
        if self.method in ("lr", "wald"):
            splitting = Splitting(
                self.data.columns, self.data.weights, contrast, anchors, self.model, self.method == "wald"
            )
            for done, name in enumerate(names, 1):
                found[name] = splitting.tested(name)
                announce("Testing items", done / len(names))
            return found
        # An item is always part of its own matching score: without it, a real gap between groups would look like DIF.
        kept = set(anchors)
        for batch in filter(
            None, [[name for name in names if name in kept], *([name] for name in names if name not in kept)]
        ):
            scores, strata = self.matching.on({*anchors, *batch})
            if self.method == "mh":
                outcomes = [mantel(self.data.item(name), contrast, strata) for name in batch]
            else:
                outcomes = by_regression(self.data.select(batch), contrast, scores, REGRESSIONS[self.method], self.kind)
            found.update(zip(batch, outcomes, strict=True))
        return found


def _decided(rows: list[tuple[int, str, str, tuple[int, int], Outcome]]) -> pl.DataFrame:
    _, items, groups, sizes, outcomes = zip(*rows, strict=True)
    statistic, df, effect = np.array([own[:3] for own in outcomes], float).T
    p = chi_square_p(statistic, df)
    p_adjusted = adjusted(p)
    categories = [_category(own, each <= LEVEL) for own, each in zip(outcomes, p_adjusted, strict=True)]
    table = {
        "item": items,
        "group": groups,
        "statistic": statistic,
        "df": df,
        "p": p,
        "p_adjusted": p_adjusted,
        "effect": effect,
        "effect_kind": [own.kind for own in outcomes],
        "category": categories,
        "flagged": [own in ("B", "C") for own in categories],
        "n_reference": [own[0] for own in sizes],
        "n_focal": [own[1] for own in sizes],
        "status": [own.status for own in outcomes],
    }
    return tidy(table).cast({"df": pl.Int64})


def _category(outcome: Outcome, significant: bool) -> str | None:
    if outcome.kind is None:
        return None
    (moderate, large), size = THRESHOLDS[outcome.kind], abs(outcome.effect)
    if not significant or size < moderate:
        return "A"
    return "C" if size >= large and size - ONE_SIDED_95 * outcome.error > moderate else "B"
