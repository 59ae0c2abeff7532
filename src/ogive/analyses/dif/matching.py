"""The score on which people are matched."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ogive.analyses.irt.bank import ItemBank
from ogive.analyses.irt.calibration import calibrate
from ogive.analyses.ranks import pools
from ogive.arrays import Floats, Integers
from ogive.data.responses import Responses

_MOST_STRATA = 60


@dataclass(frozen=True)
class Matching:
    data: Responses
    group: object
    _known: dict[frozenset[str], tuple[Floats, Integers]] = field(default_factory=dict)

    @property
    def by_ability(self) -> bool:
        return self.data.totals.in_booklets

    @property
    def label(self) -> str:
        return "Ability (EAP)" if self.by_ability else "Matching score"

    @property
    def notes(self) -> list[str]:
        if self.by_ability:
            return ["People had different items, so they are matched on their EAP ability."]
        return self.data.totals.notes

    def on(self, names: Collection[str]) -> tuple[Floats, Integers]:
        """Each person's score on these items, or NaN; and their stratum, or -1."""
        if (key := frozenset(names)) not in self._known:
            if len(self._known) > 2:  # the anchors' score is asked for again and again, and the others once
                self._known.popitem()
            self._known[key] = self._scored([name for name in self.data.items if name in key])
        return self._known[key]

    def _scored(self, names: list[str]) -> tuple[Floats, Integers]:
        part = self.data.select(names)
        scores = self._bank.score(part)["theta"].to_numpy() if self.by_ability else part.totals.prorated
        known, strata = ~np.isnan(scores), np.full(len(scores), -1)
        weights = self.data.weights[known]
        exact = not part.totals.has_gaps and len(part.totals.distinct[0]) <= 8 * len(names) + 1
        most = len(scores) if exact else int(np.clip(weights.people // 20, 2, _MOST_STRATA))
        strata[known] = pools(scores[known], weights.each, most)
        return scores, strata

    @cached_property
    def _bank(self) -> ItemBank:
        return calibrate(self.data, group=self.group).bank
