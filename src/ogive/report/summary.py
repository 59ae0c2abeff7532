"""A test in a few sentences. The report, the command line and the app all say these."""

from collections.abc import Iterator

import polars as pl

from ogive.analyses.classical import Classical
from ogive.analyses.dif import Dif
from ogive.analyses.examination import Examination
from ogive.analyses.review import Review
from ogive.analyses.review.finding import Kind, Verdict
from ogive.analyses.uncertainty import NORMAL_95
from ogive.messages import Message, Typed
from ogive.wording import counted, listing, people, shortened

WHAT_DIF_IS = "An item shows differential item functioning (DIF) if equally able people of two groups differ on it."
_MOST_LISTED = 12
_FLAGS = (Verdict.FIX, Verdict.REVIEW)
_RELIABILITIES = (
    (0.9, "precise enough for decisions about individuals"),
    (0.8, "good enough for most grading"),
    (0.7, "fair: useful for feedback and for groups, but rough for a decision about one person"),
    (-float("inf"), "too low to judge individuals by"),
)


def conclusions(test: Examination) -> Iterator[str]:
    """For a terminal: a few lines, with the gravest findings."""
    if test.name:
        yield f"{test.name}:"
    if test.warning:
        yield test.warning
    yield from sentences(test.statistics)
    if test.review:
        yield tally(test.review)
        for judged in test.review.flagged[:_MOST_LISTED]:
            remedy = f" (try {key})" if (key := judged.findings[0].suggested_key) else ""
            yield f"  {judged.verdict:<7}{shortened(judged.item)}: {judged.kinds_in_words}{remedy}"
    if test.dif and test.dif.untested:
        yield Message("Not tested for fairness: {}.", test.dif.untested)
    yield from test.failure_notes


def _figures(statistics: Classical) -> dict[str, tuple[float, float, float]]:
    """Those that are defined, each with its interval."""
    return {name: (value, low, high) for name, value, low, high in statistics.test.rows() if value is not None}


def facts(test: Examination) -> list[tuple[str, str]]:
    data, figures = test.data, _figures(test.statistics)
    listed = [("People", f"{data.totals.people:,}"), ("Items", f"{len(data.columns):,}")]
    listed.append(("Mean total", f"{figures['mean'][0]:,.1f}"))
    if "alpha" in figures:
        listed.append(("Reliability", f"{figures['alpha'][0]:.2f}"))
    if test.review:
        listed += [(f"To {verdict}", f"{len(test.review.given(verdict)):,}") for verdict in _FLAGS]
    return listed


def sentences(statistics: Classical) -> list[str]:
    data, figures = statistics.data, _figures(statistics)
    said = [f"{people(data.totals.people)} answered {counted(len(data.columns), 'item')}."]
    spread = f", with an SD of {figures['sd'][0]:,.1f}" if "sd" in figures else ""
    highest = f" out of {data.totals.highest:g}" if all(item.key for item in data.columns) else ""
    total = "prorated total" if data.totals.has_gaps else "total"
    said.append(f"The mean {total} is {figures['mean'][0]:,.1f}{highest}{spread}.")
    if "alpha" in figures:
        alpha, low, high = figures["alpha"]
        meaning = next(words for least, words in _RELIABILITIES if round(alpha, 2) >= least)
        interval = f", 95% interval {low:.2f} to {high:.2f}" if low is not None else ""
        said.append(f"Reliability is {alpha:.2f} (alpha{interval}), which is {meaning}.")
    if "sem" in figures:
        said.append(f"A person's total may be off by about {NORMAL_95 * figures['sem'][0]:,.1f} points either way.")
    if "criterion_validity" in figures:
        validity, low, high = figures["criterion_validity"]
        said.append(f"The total correlates {validity:.2f} with the criterion (95% interval {low:.2f} to {high:.2f}).")
    if statistics.pass_mark is not None and "pass_rate" in figures:
        undecided = data.totals.undecided(statistics.pass_mark)
        apart = f", leaving out {people(undecided)} whose result turns on a gap" if undecided else ""
        said.append(f"At a pass mark of {statistics.pass_mark:g}, {figures['pass_rate'][0]:.0%} pass{apart}.")
    if "decision_consistency" in figures:
        said.append(f"About {figures['decision_consistency'][0]:.0%} would get the same decision on another such test.")
    return said


def shown_items(test: Examination) -> pl.DataFrame:
    """The table of items, with the verdicts that readers see."""
    verdicts = [judged.shown_verdict.value for judged in test.review.judgements.values()] if test.review else None
    return test.items.with_columns(verdict=pl.Series(verdicts)) if verdicts else test.items


def tally(review: Review) -> str:
    parts = [f"{counted(len(given), 'item')} to {verdict}" for verdict in _FLAGS if (given := review.given(verdict))]
    said = f"{' and '.join(parts)}." if parts else "No item shows a clear problem."
    if unsure := sum(judged.has(Kind.TOO_FEW_TO_TELL) for judged in review.judgements.values()):
        items = counted(unsure, "other item" if parts else "item")
        said += f" There are too few people to tell how well {items} {'works' if unsure == 1 else 'work'}."
    return said


def fairness(result: Dif) -> str:
    flagged = list(result.findings)
    judged = {result.reference, *result.items.drop_nulls("category")["group"]}
    if len(judged) < 2:
        return (
            "Fairness could not be judged on any item: the groups are too small, "
            "their scores do not vary, or there is nothing to match them on."
        )
    sizes = [(Typed(name, shortened(name)), n) for name, n in result.groups.rows() if name in judged]
    groups = listing((Message("{} ({:,})", *pair) for pair in sizes), 8)
    by = f" by {result.variable}" if result.variable else ""
    opening = Message("People of equal ability were compared{}, across the groups {}.", by, groups)
    if flagged:
        outcome = f"The difference is clear, and large enough to matter, on {listing(flagged, 12)}."
    else:
        subject = "None of the tests that could be made" if result.untested else "No item"
        outcome = f"{subject} shows a difference that is both clear and large enough to matter."
    return opening + f" {outcome}" + (Message(" Not tested: {}.", result.untested) if result.untested else "")


def model_fit(table: pl.DataFrame) -> str:
    row = table.row(0, named=True)
    tested = row["status"]
    if (p := row["p"]) is not None:
        shown = "< 0.001" if p < 0.001 else f"= {p:.3f}"
        tested = "{test} = {statistic:,.1f} on {df:,} df, p {}, RMSEA {rmsea:.3f}".format(shown, **row)
    residuals = "" if row["srmsr"] is None else f"; SRMSR {row['srmsr']:.3f}"
    return f"Model fit: {tested}{residuals}."
