"""`dif`, and what it returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from ogive.analyses.dif.by_ability import AbilityMatching
from ogive.analyses.dif.by_regression import TERMS
from ogive.analyses.dif.by_total import TotalMatching
from ogive.analyses.dif.contrast import FEWEST_PEOPLE, DifStatus, ItemTest
from ogive.analyses.dif.decision import results_table
from ogive.analyses.dif.reference import with_reference
from ogive.analyses.dif.search import IRT_TESTS, REGRESSIONS, Matching, ScaleTester, ScaleTests, answers_by_group
from ogive.analyses.dif.subscales import named_subscales, split_by_trait
from ogive.analyses.irt.groups import Membership
from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress
from ogive.analyses.result import Result, tidy
from ogive.analyses.review.finding import Finding, Kind, Verdict
from ogive.arrays import Floats
from ogive.data.item import Item
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice
from ogive.messages import Message, Typed, joined
from ogive.models.catalogue import model_named
from ogive.models.family import Shape
from ogive.wording import listing, people

METHODS = ("mh", *REGRESSIONS, *IRT_TESTS)
_ENOUGH_PEOPLE = 200


@dataclass(frozen=True, repr=False, eq=False)
class Dif(Result):
    """What `dif` returns. `groups` has each `group` and its `n`, with the reference first.

    `items` has a row for each `item` and focal `group`: the test's `statistic`, `df`, `p` and `p_adjusted`; the
    `effect` (negative where the focal group scores less) and its `effect_kind`; the ETS `category`, A to C; `flagged`;
    `n_reference` and `n_focal`; and a `status`, which says why if there is no test.
    """

    items: pl.DataFrame
    groups: pl.DataFrame
    method: str
    anchors: tuple[str, ...]
    """The items that people were matched on."""
    notes: tuple[str, ...]
    variable: str | None
    """The column that the groups came from, if they came from one."""
    _data: Responses
    _membership: Membership
    _matchings: tuple[Matching, ...]

    @property
    def reference(self) -> str:
        return str(self.groups["group"][0])

    @property
    def untested(self) -> str | None:
        """The groups and the items that lack a test, in words. None if every test was made."""
        made = pl.col("category").is_not_null()
        lacking = self.items.filter(pl.col("status") != DifStatus.ANCHOR.value)
        lacking = lacking.with_columns(group_tested=made.any().over("group"))
        groups = lacking.filter(~pl.col("group_tested"))["group"].unique(maintain_order=True)
        items = lacking.filter("group_tested", ~made)["item"].unique(maintain_order=True)
        parts = ["the group " + listing(map(Typed, groups))] if len(groups) else []
        if len(items):
            parts.append(listing(items, 12) + (", in one group or more" if len(self.groups) - len(groups) > 2 else ""))
        return joined(parts, "; ") or None

    @property
    def findings(self) -> dict[str, Finding]:
        """The review's finding on each flagged item."""
        flagged = self.items.filter("flagged").select("item", "group", "effect", "effect_kind", "category")
        by_item = flagged.rows_by_key("item").items()
        return {name: Finding(Verdict.REVIEW, Kind.DIF, (self.reference, rows)) for name, rows in by_item}

    def regressions(self, item: str | None = None) -> dict[str, Regression]:
        """For each group that could be judged: one item's curve on its matching score, or all on the anchors' score.

        With subscales, "all" are the items of the one with the most flags.
        """
        data, scores, label = self._on_anchors() if item is None else self._on_matching_score(self._data.item(item))
        fits, codes = {}, self._membership.codes
        for code, name in enumerate(self._membership.names):
            members = (codes == code) & ~np.isnan(scores)
            if self.groups["n"][code] >= FEWEST_PEOPLE and any(part.among(members).varies for part in data.columns):
                ability = pl.Series(label, np.where(members, scores, np.nan))
                fit = regress(data, REGRESSIONS.get(self.method), ability=ability)
                fits[name] = replace(fit, axis=replace(fit.axis, label=label))
        return fits

    def _on_matching_score(self, item: Item) -> tuple[Responses, Floats, str]:
        scores = np.full(len(self._data), np.nan)
        matching = next((matching for matching in self._matchings if item.name in matching.data.items), None)
        if matching is None or (isinstance(matching, AbilityMatching) and item.name not in matching.model.items):
            matching = TotalMatching(self._data, self.anchors)
        scores[item.who] = matching.match(item).scores
        return self._data.select([item.name]), scores, matching.label

    def _on_anchors(self) -> tuple[Responses, Floats, str]:
        flagged = self.findings.keys()
        matching = max(self._matchings, key=lambda matching: len(flagged & matching.data.items))
        data = matching.data
        where = f", in the subscale with {data.items[0]}" if len(self._matchings) > 1 else ""
        if isinstance(matching, AbilityMatching) and data.totals.in_booklets:
            anchors = Responses.of([matching.model.items[name] for name in matching.anchors], data.weights)
            return data, matching.fit.bank.score(anchors)["theta"].to_numpy(), AbilityMatching.label + where
        return data, data.select(matching.anchors).totals.prorated, TotalMatching.label + where

    def _summary(self) -> tuple[str, pl.DataFrame]:
        if not self.items["category"].count():
            outcome = "No item could be tested"
        elif flagged := list(self.findings):
            outcome = f"Flagged: {listing(flagged, 12)}"
        else:
            outcome = "The tests that could be made gave no flag" if self.untested else "No item is flagged"
        if self.items["category"].count() and self.untested:
            outcome += f". Not tested: {self.untested}"
        table = self.items.drop("n_reference", "n_focal", "effect_kind", "p")
        return f"DIF by {self.method}, against the group {self.reference!r}. {outcome}", table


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
    """Test for differential item functioning (DIF): whether equally able people of two groups score differently.

    group, reference
        A column's name or a value for each person. Unless named, the reference is the first in sorted order, or the
        largest if the first is too small.
    method
        "mh" (Mantel-Haenszel); a regression: "logistic", "3pl", "cumulative", "adjacent" or "multinomial"; or an IRT
        test of the `model`: "lr" or "wald".
    purify, anchors
        By default people are matched, within each subscale, on the ability that its unflagged items show. `anchors`
        names the items to match on. `purify=False` gives the textbook test on the plain total, which takes a gap in
        ability for DIF on a short test.
    kind
        What a regression tests: "uniform", "nonuniform" or "both".

    An item is flagged where its effect is both significant and large enough. `Dif` lists the result's columns.

    >>> theta, noise = np.linspace(-2, 2, 600)[:, None], np.random.default_rng(0).logistic(size=(600, 8))
    >>> group = np.arange(600) % 2
    >>> noise[:, 0] += 1.5 * group  # in these simulated answers, item 1 is harder for group 1
    >>> ogive.dif(1 * (theta > noise), group).items.filter("flagged")["item"].to_list()
    ['1']
    """
    data, method, kind = as_responses(data), choice("method", method, METHODS), choice("kind", kind, TERMS)
    if kind != "both" and method not in REGRESSIONS:
        raise InputError(Message('{kind} applies to the regression methods, such as "logistic".', kind=kind))
    if model is not None and (method not in IRT_TESTS or model_named(model).shape is Shape.UNORDERED):
        raise InputError(Message('{model} names a binary or ordinal model for {method} or "wald".', method="lr"))
    groups = with_reference(data, group, reference)
    if len(groups.names) < 2:
        raise InputError(Message("DIF needs two or more groups, and {group} puts everyone in {!r}.", *groups.names))
    if sum(item.varies for item in data.columns) < 2:
        raise InputError("DIF needs at least 2 items on which people differ.")
    named = None if anchors is None else data.select(anchors).items
    subscales, notes = named_subscales(data), []
    if data.scales:
        notes.append("People are matched within each subscale.")
    if named is not None:
        notes.append("People are matched on the anchors that you named.")
    elif purify:
        traits = [trait for items in subscales for trait in split_by_trait(data.select(items))]
        if len(traits) > len(subscales):
            sets = "; ".join(listing(items, 8) for items in traits)
            notes.append(f"The items measure different things, so people are matched within each of: {sets}.")
        subscales = traits
    scales = []
    for part in map(data.select, subscales):
        search = ScaleTester(part, groups, method, kind, model, on_total=not (purify or part.totals.in_booklets))
        if named is None:
            scales.append(search.purified() if purify else search.tested(search.counted))
        else:
            in_scale = [name for name in part.items if name in named]
            scales.append(search.tested(in_scale, untested=in_scale if method in IRT_TESTS else ()))
    matched = {name for scale in scales for name in scale.matching.anchors}
    sizes = groups.sizes(data.weights)
    notes += _notes_on_matching(scales, method, named is not None) + _notes_on_groups(data, groups.names, sizes)
    return Dif(
        items=_table(data, groups, scales),
        groups=tidy(group=groups.names, n=sizes),
        method=method,
        anchors=tuple(name for name in data.items if name in matched),
        notes=tuple(notes),
        variable=group if isinstance(group, str) else None,
        _data=data,
        _membership=groups,
        _matchings=tuple(replace(scale.matching) for scale in scales),  # without their cached posteriors
    )


def _table(data: Responses, groups: Membership, scales: list[ScaleTests]) -> pl.DataFrame:
    """An item in several subscales has the test of the first."""
    tests = {key: test for scale in reversed(scales) for key, test in scale.tests.items()}
    outside, focal = ItemTest(status=DifStatus.NO_SUBSCALE), groups.names[1:]
    table = results_table({key: tests.get(key, outside) for key in product(data.items, focal)})
    sizes = np.array([answers_by_group(item, groups) for item in data.columns])
    table = table.with_columns(n_reference=sizes[:, 0].repeat(len(focal)), n_focal=sizes[:, 1:].ravel())
    return table.select(pl.exclude("status"), "status")


def _notes_on_matching(scales: list[ScaleTests], method: str, anchors_named: bool) -> list[str]:
    notes: list[str] = []
    scales = [scale for scale in scales if any(test.kind for test in scale.tests.values())]
    if any(scale.impure for scale in scales):
        template = "Most items differ by group, so no sound matching score was found. Name {anchors} to give one."
        notes.append(Message(template))
    matchings = [scale.matching for scale in scales]
    dropped = [item.name for by in matchings for item in by.data.columns if item.varies and item.name not in by.anchors]
    if dropped and not anchors_named:
        notes.append(f"Left out of the other items' matching score: {listing(dropped, 12)}.")
    for matching in matchings if method not in IRT_TESTS else ():
        if isinstance(matching, TotalMatching):
            on = f" on {listing(matching.data.items, 4)}" if len(scales) > 1 else ""
            risk = "" if matching.is_precise else ", so a gap in ability can look like DIF"
            notes += [f"People are matched on their total{on}{risk}.", *matching.data.totals.notes]
        elif matching.data.totals.in_booklets:
            notes.append("People had different items, so they are matched on their EAP ability.")
    return list(dict.fromkeys(notes))


def _notes_on_groups(data: Responses, names: Sequence[str], sizes: list[int]) -> list[str]:
    notes = []
    if lacking := data.weights.people - sum(sizes):
        notes.append(f"Left out for having no group or no score: {people(lacking)}.")
    tiny, small = (
        listing(listing([Typed(name)]) + f" ({people(n)})" for name, n in zip(names, sizes, strict=True) if n in span)
        for span in (range(FEWEST_PEOPLE), range(FEWEST_PEOPLE, _ENOUGH_PEOPLE))
    )
    if tiny:
        notes.append(Message("Too small to judge, with under {} people: the group {}.", FEWEST_PEOPLE, tiny))
    if small:
        template = "Only large differences can be found in the group {}. No flag is not proof of fairness."
        notes.append(Message(template, small))
    if data.weights.sampling is not None:
        notes.append("Tests allow for unequal sampling weights, roughly, and not for clustering.")
    return notes
