"""`dif`: purify the matching score, test each item, and make the one decision on it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.dif.by_calibration import Splitting
from ogive.analyses.dif.by_regression import TERMS, by_regression
from ogive.analyses.dif.contrast import THRESHOLDS, Contrast, Outcome
from ogive.analyses.dif.mantel import mantel
from ogive.analyses.dif.matching import Matching
from ogive.analyses.irt.groups import Membership
from ogive.analyses.regression.regression import Regression, regress
from ogive.analyses.result import Result, tidy
from ogive.analyses.review.finding import Finding
from ogive.analyses.uncertainty import ONE_SIDED_95, adjusted
from ogive.data.item import Item
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice
from ogive.models.catalogue import model_named
from ogive.progress import announce
from ogive.wording import counted, listing, people

_REGRESSIONS = {"logistic": None, "3pl": "3pl", "cumulative": "graded", "adjacent": "gpcm", "multinomial": "nominal"}
METHODS = ("mh", *_REGRESSIONS, "lr", "wald")
FEWEST_PEOPLE = 30
"""In each group, for an item to be judged."""
LEVEL = 0.05
_ENOUGH_PEOPLE = 200
_MOST_ROUNDS = 10
_EFFECTS = {"delta": "ETS delta", "smd": "standardised mean difference", "shift": "share of answers moved"}


@dataclass(frozen=True, repr=False, eq=False)
class Dif(Result):
    items: pl.DataFrame
    """A row for each item and focal group."""
    groups: pl.DataFrame
    method: str
    anchors: tuple[str, ...]
    """The items that people were matched on."""
    notes: tuple[str, ...]
    _search: "_Search"

    @property
    def reference(self) -> str:
        return str(self.groups["group"][0])

    @property
    def findings(self) -> dict[str, Finding]:
        """For each flagged item, in words."""
        said: dict[str, list[str]] = {}
        for row in self.items.filter("flagged").iter_rows(named=True):
            lower, higher = (row["group"], self.reference)[:: 1 if row["effect"] < 0 else -1]
            claim = "choose differently from" if row["effect_kind"] == "shift" else "score lower on it than"
            said.setdefault(row["item"], []).append(
                f"People in group {lower} {claim} equally able people in group {higher} "
                f"({_EFFECTS[row['effect_kind']]} {row['effect']:.2f}, class {row['category']})."
            )
        advice = "Check whether it asks for something beside what the test measures."
        return {name: Finding("review", "DIF", " ".join([*own, advice])) for name, own in said.items()}

    def regressions(self, item: str | None = None) -> dict[str, Regression]:
        """For each group that could be judged, the item's curve on its matching score; or all
        items' on the anchors'.
        """
        search, fits = self._search, {}
        data = search.data if item is None else search.data.select([item])
        scores = search.matching.on(self.anchors if item is None else {*self.anchors, *data.items})[0]
        for code, name in enumerate(search.groups.names):
            if self.groups["n"][code] >= FEWEST_PEOPLE:
                ability = pl.Series(search.matching.label, np.where(search.groups.codes == code, scores, np.nan))
                own = [each.among(search.groups.codes == code) for each in data.columns]
                if any(len(each.levels) > 1 for each in own):
                    fit = regress(data, _REGRESSIONS.get(self.method), ability=ability)
                    fits[name] = replace(fit, axis=replace(fit.axis, label=search.matching.label))
        return fits

    def _summary(self) -> tuple[str, pl.DataFrame]:
        flagged = self.items.filter("flagged")["item"].unique(maintain_order=True)
        outcome = f"Flagged: {listing(flagged, 12)}" if len(flagged) else "No item is flagged"
        return f"DIF by {self.method}, against the group {self.reference!r}. {outcome}", self.items.drop(
            "n_reference", "n_focal", "effect_kind", "p"
        )


def dif(
    data: Responses,
    group: object,
    method: str = "mh",
    *,
    reference: object = None,
    purify: bool = True,
    anchors: Iterable[str] | None = None,
    kind: str = "both",
    model: str | None = None,
) -> Dif:
    """Test each item in each group against the reference group. It is flagged if its effect is both clear and large
    enough.

    group, reference
        A column's name or a value for each person. The reference is the first in sorted order unless named.
    method
        "mh" (Mantel-Haenszel); a regression: "logistic", "3pl", "cumulative", "adjacent" or "multinomial"; or an IRT
        test of the `model`: "lr" or "wald".
    purify, anchors
        By default, flagged items are dropped from the others' matching score. `anchors` names the items to match on.
    kind
        What a regression tests: "uniform", "nonuniform" or "both".
    """
    data, method, kind = as_responses(data), choice("method", method, METHODS), choice("kind", kind, TERMS)
    if kind != "both" and method not in _REGRESSIONS:
        raise InputError(f'kind={kind!r} applies to the regression methods, such as "logistic".')
    if model is not None and (method not in ("lr", "wald") or model_named(model).kind == "nominal"):
        raise InputError('model= names a binary or ordinal model for method="lr" or "wald".')
    groups = Membership.of(data, group, reference)
    if len(groups.names) < 2:
        raise InputError(f"DIF needs group= to give two or more groups, and everyone is in {groups.names[0]!r}.")
    if sum(len(item.levels) > 1 for item in data.columns) < 2:
        raise InputError("DIF needs at least 2 items on which people differ.")
    search = _Search(data, groups, Matching(data, group), method, kind, model)
    if anchors is not None:
        matched, notes = data.select(anchors).items, ["People are matched on the anchors that you named."]
        table = search.table(matched, untested=matched if method in ("lr", "wald") else ())
    else:
        matched, notes, table = search.purified() if purify else (data.items, [], search.table(data.items))
    sizes = [data.weights[groups.codes == code].people for code in range(len(groups.names))]
    notes += search.matching.notes + _notes_on_groups(data, groups.names, sizes)
    return Dif(table, tidy({"group": groups.names, "n": sizes}), method, tuple(matched), tuple(notes), search)


@dataclass(frozen=True)
class _Search:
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
            if 2 * len(sound) < len(self.data.items) or sum(len(self.data.item(name).levels) > 1 for name in sound) < 2:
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
        names = [item.name for item in items if len(item.among(contrast.either).levels) > 1]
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
                outcomes = by_regression(
                    self.data.select(batch), contrast, scores, _REGRESSIONS[self.method], self.kind
                )
            found.update(zip(batch, outcomes, strict=True))
        return found


def _decided(rows: list[tuple[int, str, str, tuple[int, int], Outcome]]) -> pl.DataFrame:
    from scipy.special import chdtrc

    _, items, groups, sizes, outcomes = zip(*rows, strict=True)
    statistic, df, effect = np.array([own[:3] for own in outcomes], float).T
    p = np.asarray(chdtrc(df, statistic), float)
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


def _notes_on_groups(data: Responses, names: Sequence[str], sizes: list[int]) -> list[str]:
    notes = []
    if lacking := data.weights.people - sum(sizes):
        notes.append(f"Left out for having no group or no score: {people(lacking)}.")
    named = [(f"{name!r} ({counted(size, 'person', 'people')})", size) for name, size in zip(names, sizes, strict=True)]
    if tiny := [name for name, size in named if size < FEWEST_PEOPLE]:
        notes.append(f"Too small to judge, with under {FEWEST_PEOPLE} people: the group {listing(tiny)}.")
    if small := [name for name, size in named if FEWEST_PEOPLE <= size < _ENOUGH_PEOPLE]:
        notes.append(
            f"Only large differences can be found in the group {listing(small)}. No flag is not proof of fairness."
        )
    if data.weights.sampling is not None:
        notes.append("Tests allow for unequal sampling weights, roughly, and not for clustering.")
    return notes
