"""Match people on their total over the anchors, as the textbook tests do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.analyses.dif.contrast import MatchingScores
from ogive.analyses.ranks import quantile_groups
from ogive.arrays import Floats, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.data.totals import Totals

_MOST_STRATA = 60
_LONG_TEST = 200


@dataclass(frozen=True)
class TotalMatching:
    data: Responses
    anchors: Sequence[str]

    label = "Matching score"

    @property
    def is_precise(self) -> bool:
        """Whether the test is so long that people with equal totals are equally able, whatever their group."""
        totals = self.data.totals
        return totals.item_count >= _LONG_TEST and 2 * len(self.anchors) >= totals.item_count and not totals.in_booklets

    def match(self, item: Item) -> MatchingScores:
        """An item is always part of its own total: without it, a real gap between groups would look like DIF."""
        scores, strata = self._on_anchors if item.name in self.anchors else self._on([*self.anchors, item.name])
        return MatchingScores(scores[item.who], strata[item.who])

    @cached_property
    def _on_anchors(self) -> tuple[Floats, Integers]:
        return self._on(self.anchors)

    def _on(self, names: Sequence[str]) -> tuple[Floats, Integers]:
        """Each person's score on these items, or NaN; and their stratum, or -1."""
        totals = Totals.of([replace(self.data.item(name), counted=True) for name in names], self.data.weights)
        scores = totals.prorated
        known, strata = ~np.isnan(scores), np.full(len(scores), -1)
        weights = self.data.weights[known]
        exact = not totals.has_gaps and len(totals.distinct[0]) <= 8 * len(names) + 1
        most = len(scores) if exact else int(np.clip(weights.people // 20, 2, _MOST_STRATA))
        strata[known] = quantile_groups(scores[known], weights.each, most)
        return scores, strata
