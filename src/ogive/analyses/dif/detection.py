"""`dif`, and what it returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ogive.analyses.dif.by_regression import TERMS
from ogive.analyses.dif.matching import Matching
from ogive.analyses.dif.search import FEWEST_PEOPLE, REGRESSIONS, Search
from ogive.analyses.irt.groups import Membership
from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress
from ogive.analyses.result import Result, tidy
from ogive.analyses.review.finding import Finding
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice
from ogive.models.catalogue import model_named
from ogive.wording import listing, people

METHODS = ("mh", *REGRESSIONS, "lr", "wald")
_ENOUGH_PEOPLE = 200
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
    _search: Search

    @property
    def reference(self) -> str:
        return str(self.groups["group"][0])

    @property
    def variable(self) -> str | None:
        """The column that the groups came from, if they came from one."""
        return group if isinstance(group := self._search.matching.group, str) else None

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
        """For each group that could be judged: one item's curve on its matching score, or all on the anchors'."""
        search, fits = self._search, {}
        data = search.data if item is None else search.data.select([item])
        scores = search.matching.on(self.anchors if item is None else {*self.anchors, *data.items})[0]
        for code, name in enumerate(search.groups.names):
            if self.groups["n"][code] >= FEWEST_PEOPLE:
                ability = pl.Series(search.matching.label, np.where(search.groups.codes == code, scores, np.nan))
                own = [each.among(search.groups.codes == code) for each in data.columns]
                if any(each.varies for each in own):
                    fit = regress(data, REGRESSIONS.get(self.method), ability=ability)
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
    """Test each item in each group against the reference group, and flag those whose effect is clear and large enough.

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
    if kind != "both" and method not in REGRESSIONS:
        raise InputError(f'kind={kind!r} applies to the regression methods, such as "logistic".')
    if model is not None and (method not in ("lr", "wald") or model_named(model).kind == "nominal"):
        raise InputError('model= names a binary or ordinal model for method="lr" or "wald".')
    groups = Membership.of(data, group, reference)
    if len(groups.names) < 2:
        raise InputError(f"DIF needs group= to give two or more groups, and everyone is in {groups.names[0]!r}.")
    if sum(item.varies for item in data.columns) < 2:
        raise InputError("DIF needs at least 2 items on which people differ.")
    search = Search(data, groups, Matching(data, group), method, kind, model)
    if anchors is not None:
        matched, notes = data.select(anchors).items, ["People are matched on the anchors that you named."]
        table = search.table(matched, untested=matched if method in ("lr", "wald") else ())
    else:
        matched, notes, table = search.purified() if purify else (data.items, [], search.table(data.items))
    sizes = [data.weights[groups.codes == code].people for code in range(len(groups.names))]
    notes += search.matching.notes + _notes_on_groups(data, groups.names, sizes)
    return Dif(table, tidy({"group": groups.names, "n": sizes}), method, tuple(matched), tuple(notes), search)


def _notes_on_groups(data: Responses, names: Sequence[str], sizes: list[int]) -> list[str]:
    notes = []
    if lacking := data.weights.people - sum(sizes):
        notes.append(f"Left out for having no group or no score: {people(lacking)}.")
    named = [(f"{name!r} ({people(size)})", size) for name, size in zip(names, sizes, strict=True)]
    if tiny := [name for name, size in named if size < FEWEST_PEOPLE]:
        notes.append(f"Too small to judge, with under {FEWEST_PEOPLE} people: the group {listing(tiny)}.")
    if small := [name for name, size in named if FEWEST_PEOPLE <= size < _ENOUGH_PEOPLE]:
        notes.append(
            f"Only large differences can be found in the group {listing(small)}. No flag is not proof of fairness."
        )
    if data.weights.sampling is not None:
        notes.append("Tests allow for unequal sampling weights, roughly, and not for clustering.")
    return notes
