"""`review`: every finding on every item, and the verdict that they add up to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from ogive.analyses.classical.cells import Cells, cells_of
from ogive.analyses.review import discrimination
from ogive.analyses.review.answers import answer_findings
from ogive.analyses.review.finding import Finding, Kind, NotJudged, Verdict
from ogive.analyses.review.keys import key_findings
from ogive.analyses.review.marks import mark_findings
from ogive.analyses.review.structure import MOST_ITEMS, Structure
from ogive.analyses.uncertainty import Correlation
from ogive.arrays import Flags
from ogive.data.responses import Responses, as_responses
from ogive.messages import joined
from ogive.progress import announce
from ogive.wording import listing

_COLUMNS = pl.Schema(
    {"item": str, "verdict": str, "suggested_key": str, "reason": str, "finding": str, "scores_changed": int}
)
_NO_TRAIT = 0.05  # a median item-rest correlation under this shows no common trait
_UNSURE = {Kind.TOO_FEW_TO_TELL, Kind.NOT_JUDGED}
_NO_FLAW = {Kind.SOUND, Kind.BORDERLINE, *_UNSURE}
_BACKWARD_OR_FLAT = {Kind.NEGATIVE_DISCRIMINATION, Kind.LOW_DISCRIMINATION, Kind.MAY_RUN_BACKWARD}
_EXPLAINED_BY_KEY = {Kind.TOO_HARD, Kind.IDLE_DISTRACTOR, *_BACKWARD_OR_FLAT}


@dataclass(frozen=True)
class Judgement:
    """The findings on one item, gravest first. The first gives its verdict."""

    item: str
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, item: str, findings: Iterable[Finding]) -> "Judgement":
        """A finding that a graver one explains, or contradicts, is left out."""
        ordered = sorted(findings, key=lambda finding: list(Verdict).index(finding.verdict))
        unsaid = set() if ordered[0].verdict is Verdict.KEEP else _NO_FLAW
        if any(finding.kind is Kind.WRONG_KEY for finding in ordered):
            unsaid = unsaid | _EXPLAINED_BY_KEY
        return cls(item, tuple(finding for finding in ordered if finding.kind not in unsaid))

    def has(self, *kinds: Kind) -> bool:
        return any(finding.kind in kinds for finding in self.findings)

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict

    @property
    def shown_verdict(self) -> Verdict:
        return Verdict.UNSURE if self.has(*_UNSURE) else self.verdict

    @property
    def reason(self) -> str:
        return joined(finding.reason for finding in self.findings)

    @property
    def kinds_in_words(self) -> str:
        return "; ".join(finding.kind for finding in self.findings if finding.kind is not Kind.SOUND) or str(Kind.SOUND)


@dataclass(frozen=True)
class Review:
    """The verdicts on the items of one test."""

    judgements: dict[str, Judgement]
    grouping: list[list[str]]
    """Where the items plainly measure several things, the groups that they fall into."""
    warning: str | None
    """What a reader must know before any verdict."""
    notes: tuple[str, ...]

    def adding(self, findings: dict[str, Finding]) -> "Review":
        added = {name: Judgement.of(name, [*self.judgements[name].findings, findings[name]]) for name in findings}
        return replace(self, judgements=self.judgements | added)

    def given(self, *verdicts: Verdict) -> list[Judgement]:
        """The items that have these verdicts, in that order."""
        return [judged for verdict in verdicts for judged in self.judgements.values() if judged.verdict is verdict]

    @property
    def flagged(self) -> list[Judgement]:
        return self.given(Verdict.FIX, Verdict.REVIEW)

    @property
    def table(self) -> pl.DataFrame:
        return _table(self.judgements.values())


def review(data: Responses) -> pl.DataFrame:
    """Give each item a verdict, with its reason. Ogive changes no key and no score by itself.

    data
        The responses. Where they have subscales, each item is judged within the first that holds it.

    Returns a row for each item, with its `verdict` ("fix", "review", or "keep" where nothing speaks against it), the
    `reason` in sentences, and the `finding` in a few words, such as "wrong key" or "too few to tell", with "; " between
    several. Where another option behaves like the right answer, `suggested_key` names it. `scores_changed` counts the
    totals that a new key, or a second accepted answer, would change.

    >>> ogive.review(np.tri(40, 4, -39)).select("verdict", "finding").row(1)
    ('review', 'too hard')
    """
    data = as_responses(data)
    outside = Finding(Verdict.KEEP, Kind.NOT_JUDGED, (NotJudged.NO_SUBSCALE,))
    judgements = {name: Judgement(name, (outside,)) for name in data.items}
    for test in reversed([*map(data.select, data.scales.values())] or [data]):
        judgements |= review_test(test).judgements
    return _table(judgements.values())


def review_test(data: Responses) -> Review:
    """Review all of the items as one test, whatever their subscales."""
    structure, notes = Structure.of(data), []
    if structure is None:
        notes.append(f"With over {MOST_ITEMS:,} items, near-duplicates and separate traits were not looked for.")
    grouping = structure.grouping if structure else []
    items, turned = (list(cells_of(data)), np.zeros(len(data.items), bool)) if grouping else _oriented(data, structure)
    if turned.any():
        notes.append("Items that run backward were counted as reversed when judging the others.")
    announce("Reviewing", 0.4)
    item_rest = np.array([cells.with_rest.estimate for cells in items])
    median = float(np.median(known)) if len(known := item_rest[~np.isnan(item_rest)]) else 0.0
    warning = None
    if grouping:
        warning = (
            f"These items measure {len(grouping)} different things, so one total means little. "
            f"Name subscales, perhaps: {'; '.join(listing(group, 8) for group in grouping)}. "
            "Until then, verdicts that assume one trait are withheld."
        )
    elif median < _NO_TRAIT and len(known) > 2:
        warning = (
            f"The items' scores show no common trait: the median item-rest correlation is {median:.2f}. Check that "
            "the key and the columns line up, and that people were not given items by their ability."
        )

    def on_discrimination(cells: Cells, is_turned: bool) -> Iterator[Finding]:
        if warning:
            yield Finding(Verdict.KEEP, Kind.NOT_JUDGED, (NotJudged.NO_SINGLE_TRAIT,))
            if len(cells.item.levels) == 2 and (is_turned or discrimination.leans_backward(cells.with_rest)):
                yield Finding(Verdict.KEEP, Kind.MAY_RUN_BACKWARD)
        elif is_turned:
            as_given = Correlation(-cells.with_rest.estimate, cells.with_rest.error)
            yield Finding(Verdict.FIX, Kind.REVERSED, (as_given, bool(structure and structure.evenly_split)))
        else:
            yield from discrimination.discrimination_findings(cells, median)

    checks: list[Iterable[Iterable[Finding]]] = [] if grouping else [key_findings(items)]
    if not warning:  # an item that was turned round has its finding already
        checks.append([] if is_turned else marks for marks, is_turned in zip(mark_findings(items), turned, strict=True))
    checks += [map(on_discrimination, items, turned), answer_findings(data)]
    if structure:
        checks.append(structure.near_duplicates(item_rest))
    judgements = {name: Judgement.of(name, chain(*parts)) for name, *parts in zip(data.items, *checks, strict=True)}
    announce("Reviewing", 1.0)
    return Review(judgements, grouping, warning, tuple(notes))


def _oriented(data: Responses, structure: Structure | None) -> tuple[list[Cells], Flags]:
    """Turn round the items that clearly run backward, which would spoil every rest score, and say which they are."""
    if structure is None:
        turned = np.array([cells.item.key is None and cells.with_rest.estimate < 0 for cells in cells_of(data)])
    else:
        turned = structure.backward
    while True:
        pairs = zip(data.columns, turned, strict=True)
        columns = [item.reversed(item.levels[[0, -1]].sum()) if turn else item for item, turn in pairs]
        items = list(cells_of(Responses.of(columns, data.weights) if turned.any() else data))
        clear = turned & [cells.with_rest.bound(-discrimination.CLEARLY) > 0 for cells in items]
        if (clear == turned).all():
            return items, turned
        turned = clear


def _table(judgements: Iterable[Judgement]) -> pl.DataFrame:
    rows = []
    for judged in judgements:
        key, changed = judged.findings[0].suggested_key, judged.findings[0].scores_changed
        rows.append((judged.item, judged.verdict.value, key, judged.reason, judged.kinds_in_words, changed))
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row")
