"""What the report says, section by section."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import polars as pl

from ogive import plots
from ogive.analyses.examination import Examination, logged_bug
from ogive.analyses.statuses import Status
from ogive.messages import Message, Typed
from ogive.report import summary
from ogive.report.blocks import (
    Attention,
    AttentionList,
    Block,
    Bullets,
    Document,
    Facts,
    Heading,
    Picture,
    Pictures,
    Table,
    Text,
    with_interval,
)
from ogive.report.cards import SIZE, cards
from ogive.report.headings import column
from ogive.report.outputs import REPEAT_LINE, SUBTITLE
from ogive.report.privacy import FEWEST_PEOPLE, WITHHELD, Privacy

_MOST_ROWS = 300
_MOST_ATTENTION = 30
_MOST_DIF_PLOTS = 12
_STATISTICS = {
    "mean": "Mean total",
    "sd": "Standard deviation",
    "alpha": "Reliability: Cronbach's alpha",
    "omega": "Reliability: McDonald's omega",
    "split_half": "Reliability: split-half (odd and even items)",
    "sem": "Standard error of measurement",
    "criterion_validity": "Criterion validity (correlation with the criterion)",
    "pass_rate": "Pass rate",
    "decision_consistency": "Decision consistency (same decision on a parallel test)",
    "decision_kappa": "Kappa (that consistency, beyond chance)",
}
_METHODS = (
    "Verdicts and cards use the rest score, which is the total without the item itself. Findings allow for chance, "
    "given the number of people. An item marked unsure shows no clear flaw, but is not known to work either.",
    "A key is called wrong where another option is more probably the key, given how popular each option is and how it "
    "rises with the rest score. With marks alone, it is where those marked right are more probably the choosers of a "
    "distractor. In a class of 35, that finds about half of the wrong keys, and fewer on a hard test. Nothing is "
    "rescored unless you ask.",
    "IRT estimates are by marginal maximum likelihood, with the logit a(theta - b) and a normal ability. Scores in "
    "persons.csv are EAP estimates.",
    f"This report holds no names or ids from the file. Typed answers and group labels that fewer than {FEWEST_PEOPLE} "
    f"people gave stand as {WITHHELD}, unless they look like a question's own options. The tables have them all.",
)

Anchors = dict[str, str]


def document(
    tests: Sequence[Examination], title: str, reading: Sequence[str], changes: Sequence[str], script: str
) -> Document:
    privacy = Privacy(tests, script)
    anchors = [
        {name: f"item-{place}-{number}" for number, name in enumerate(test.carded, 1)}
        for place, test in enumerate(tests)
    ]

    def section(name: str, part: Callable[[Examination, Anchors], Iterable[Block]]) -> list[Block]:
        blocks: list[Block] = []
        for test, links in zip(tests, anchors, strict=True):
            if made := list(_guarded(part(test, links))):
                blocks += [Heading(test.name, 2), *made] if test.name else made
        return [Heading(name, anchor=re.sub(r"\W+", "-", name.lower()).strip("-")), *blocks] if blocks else []

    fill_in = "" if privacy.script == script else ", with your own values in place of WITHHELD"
    blocks: list[Block] = [
        *section("Summary", _summary),
        Heading("How the file was read", anchor="reading"),
        Bullets(reading),
        *((Heading("Changes made", 2), Bullets(changes)) if changes else ()),
        *section("Scores and reliability", _test),
        *section("Fairness (DIF)", _fairness),
        *section("Item statistics", partial(_item_tables, privacy=privacy)),
        *section("Item by item", partial(cards, privacy=privacy)),
        *section("Methods", _choices),
        *map(Text, _METHODS),
        Text(f"{REPEAT_LINE} {version('ogive')}{fill_in}:"),
        Text(privacy.script, "code"),
    ]
    return Document(title, SUBTITLE, privacy.redacted(list(_explaining_once(blocks))))


def _explaining_once(blocks: Iterable[Block]) -> Iterator[Block]:
    explained: set[tuple[str, str]] = set()
    for block in blocks:
        if isinstance(block, Table):
            block = replace(block, terms=[term for term in block.terms if term not in explained])
            explained.update(block.terms)
        yield block


def _guarded(blocks: Iterable[Block]) -> Iterator[Block]:
    """One part that cannot be drawn does not lose the report."""
    try:
        yield from blocks
    except Exception as error:
        yield Text(f"The rest of this section could not be made: {logged_bug('A section', error)}", "warning")


def _summary(test: Examination, anchors: Anchors) -> Iterator[Block]:
    if test.warning:
        yield Text(test.warning, "warning")
    yield Facts(summary.facts(test))
    yield Text(" ".join(summary.sentences(test.statistics)))
    if test.review is None:
        yield Text("There are no verdicts, as the review could not be done.", "warning")
        return
    yield Heading("What needs attention", 3 if test.name else 2)
    yield Text(summary.tally(test.review))
    if listed := test.flagged[:_MOST_ATTENTION]:
        yield AttentionList([Attention.of(test, item, anchors) for item in listed])
    if others := len(test.flagged) - len(listed):
        yield Text(f"The other {others:,} are under Item statistics and in items.csv.", "aside")


def _test(test: Examination, anchors: Anchors) -> Iterator[Block]:
    scores = Picture.of(plots.scores(test.statistics, size=(4.6, 3.3)), "How many people got each total.")
    items = plots.difficulty_discrimination(test.statistics, test.flagged, size=(4.6, 3.3))
    caption = "Easier items are to the right, and sharper ones higher. Diamonds need attention."
    yield Pictures([scores, Picture.of(items, caption)])
    table = test.statistics.test.drop_nulls("estimate").with_columns(pl.col("statistic").replace(_STATISTICS))
    yield Table.of("The total score", with_interval(table))
    if fit := test.calibration:
        caption = (
            "A person level with an item has an even chance on it, or expects the middle score. "
            "Items measure best the people near them."
        )
        yield Pictures([Picture.of(plots.wright_map(fit), caption)])
        precision = (
            (plots.information, "The higher the curve, the more the test tells about people there."),
            (plots.standard_error, "The same, as how far an estimate of ability may typically be off."),
        )
        yield Pictures([Picture.of(plot(fit.bank, size=SIZE), caption) for plot, caption in precision])


def _fairness(test: Examination, anchors: Anchors) -> Iterator[Block]:
    if (result := test.dif) is None:
        return
    yield Text(summary.WHAT_DIF_IS, "aside")
    yield Text(summary.fairness(result))
    if result.notes:
        yield Bullets(result.notes)
    if not result.items["category"].count():
        return
    caption = "Diamonds are flagged. Circles are too small to matter (the grey band), or may be chance."
    yield Pictures([Picture.of(plots.dif_effects(result, width=7.6), caption)])
    if names := list(result.findings)[:_MOST_DIF_PLOTS]:
        caption = "Each group's curve, over what was observed."
        pictures = [Picture.of(plots.dif_item(result, name, size=SIZE), caption) for name in names]
        yield Pictures([*pictures, Picture.of(plots.dif_totals(result, size=SIZE), "What the differences add up to.")])
        flagged = result.items.filter("flagged")["item", "group", "effect", "effect_kind", "category", "p_adjusted"]
        yield Table.of("Flagged items", flagged.head(_MOST_ROWS), partial(column, table="dif"))


def _item_tables(test: Examination, anchors: Anchors, privacy: Privacy) -> Iterator[Block]:
    items = summary.shown_items(test).with_columns(key=pl.Series(map(privacy.key, test.data.columns), dtype=pl.String))
    listed = test.data.items
    if len(items) > _MOST_ROWS:
        listed = list(dict.fromkeys([*test.flagged, *listed]))[:_MOST_ROWS]
        yield Text(f"items.csv has all {len(items):,} items. Here are {_MOST_ROWS}, flagged ones first.", "aside")

    def table(caption: str, figures: pl.DataFrame, *names: str) -> Table:
        rows = pl.DataFrame({"item": listed}).join(figures, "item", maintain_order="left")
        shown = rows.select("item", *(name for name in names if name in rows.columns))
        return Table.of(caption, shown, anchors=[anchors.get(name, "") for name in listed])

    means = ["difficulty"] if items["key"].count() == len(items) else ["mean", "sd"]
    discrimination = "item_rest", "upper_lower", "alpha_if_dropped", "criterion"
    yield table("Classical statistics", items, "verdict", "key", "n", *means, *discrimination)
    if fit := test.calibration:
        withheld = {answer for name in test.data.items for answer in privacy.answers(name)}  # a nominal model has these
        pairs = (pair for item in fit.curves.models for pair in item.parameter_names(irt=True))
        parameters = {"_".join(filter(None, pair)): pair for pair in pairs if pair[1] not in withheld}
        sloped = pl.Series(~fit.has_status(Status.SLOPE_NEAR_ZERO))
        items = items.with_columns(pl.when(sloped).then(name) for name, (kind, _) in parameters.items() if kind == "b")
        names = list(parameters)
        if len(names) > 7:  # too many thresholds to read
            items, names = items.with_columns(location=pl.Series(fit.locations(), nan_to_null=True)), ["a", "location"]
        elif any(category for _, category in parameters.values()):
            yield Text("b_2 is the threshold (difficulty) of the score or option 2, and so on.", "aside")
        yield table("IRT estimates", items, "model", *names, "infit", "outfit", "s_x2_p_adjusted")


def _choices(test: Examination, anchors: Anchors) -> Iterator[Block]:
    lines = [f"{failure.part} could not be done. The analysis's notes say why." for failure in test.failures]
    lines += [*test.choices, *test.statistics.notes, *(test.review.notes if test.review else ())]
    if fit := test.calibration:
        figures = f"log-likelihood {fit.loglik:,.1f}, marginal reliability {fit.reliability()['marginal'][0]:.2f}"
        lines += [f"The calibration {'converged' if fit.converged else 'did not converge'}: {figures}.", *fit.notes]
    if test.model_fit is not None:
        lines.append(summary.model_fit(test.model_fit))
    if test.dif:
        against = Message("against the group {}, with Benjamini-Hochberg adjustment.", Typed(test.dif.reference))
        lines.append("Fairness is by Mantel-Haenszel on unflagged items, " + against)
    yield Bullets(list(dict.fromkeys(lines)))
