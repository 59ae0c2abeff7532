"""The verdicts, and the changes that they suggest."""

from collections.abc import Iterator

from htmltools import TagChild
from shiny import render, ui

from ogive import plots
from ogive.analyses.examination import Examination
from ogive.analyses.review import Judgement
from ogive.analyses.review.finding import Kind
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.visit import Visit
from ogive.data.recipe import call_text
from ogive.report import summary
from ogive.report.analysis import Analysis

_MOST_LISTED = 40
_COLUMNS = ("item", "verdict", "finding", "key", "n", "mean", "item_rest", "upper_lower", "alpha_if_dropped")


def layout() -> TagChild:
    return widgets.page("Overview", [], status("overview"), ui.output_ui("changes"), ui.output_ui("overview_shown"))


def serve(visit: Visit) -> None:
    job = visit.job(
        "Overview", "overview", _view, lambda: (analysis,) if (analysis := visit.analysis.result()) else None
    )

    def open_item(name: str) -> None:
        if (data := visit.data()) and (scales := [scale for scale, items in data.scales.items() if name in items]):
            ui.update_select("scale", selected=scales[0])
        visit.item.set(name)
        ui.update_navset("page", "Items")

    visit.on("edit", lambda change: visit.edit(*change))
    visit.on("item", open_item)
    visit.on("undo", lambda _: visit.undo())
    visit.on("page", lambda name: ui.update_navset("page", name))
    visit.scripts["Overview"] = lambda: [
        f"analysis = {call_text('ogive.analyze', ['data'], visit.settings())}",
        "print(analysis)",
    ]

    @render.ui
    def changes() -> TagChild:
        if not visit.edits():
            return None
        made = data.changes if (data := visit.data()) else ()
        return widgets.panel("Your changes", widgets.bullets(made), widgets.action("Undo the last change", "undo", 0))

    @render.ui
    def overview_shown() -> TagChild:
        return job.result() if visit.source() else widgets.empty()


def _view(analysis: Analysis) -> TagChild:
    return ui.TagList(*(panel for test in analysis.tests for panel in _panels(test)))


def _panels(test: Examination) -> Iterator[TagChild]:
    statistics, prefix = test.statistics, f"{test.name}: " if test.name else ""
    warning = ui.div(test.warning, class_="notice") if test.warning else None
    figures = widgets.facts(summary.facts(test)), ui.p(" ".join(summary.sentences(statistics)))
    yield widgets.panel(f"{prefix}Scores and reliability", warning, *figures)
    if test.review:
        verdicts = map(_verdict, test.review.flagged[:_MOST_LISTED])
        yield widgets.panel(f"{prefix}What needs attention", ui.p(summary.tally(test.review)), *verdicts)
    scores = widgets.picture(plots.scores(statistics, size=widgets.HALF), "Score distribution")
    scatter = plots.difficulty_discrimination(statistics, test.flagged, size=widgets.HALF)
    pictures = widgets.beside(scores, widgets.picture(scatter, "Difficulty and discrimination"))
    items = test.items.select(name for name in _COLUMNS if name in test.items.columns)
    table = widgets.table(items, "Items", shown=summary.shown_items(test).select(items.columns))
    notes = widgets.bullets([*test.choices, *test.failure_notes])
    yield widgets.panel(f"{prefix}Item statistics", pictures, table, notes)


def _verdict(judged: Judgement) -> TagChild:
    item = judged.item
    buttons = [widgets.action("Open", "item", item, described=f"Open {item}")]
    if key := judged.findings[0].suggested_key:
        buttons.append(widgets.action(f"Use {key} as the key", "edit", ["rekeyed", item, key], primary=True))
    if judged.has(Kind.REVERSED):
        buttons.append(widgets.action("Reverse", "edit", ["reversed", item], primary=True, described=f"Reverse {item}"))
    buttons.append(widgets.action("Drop", "edit", ["without", item], described=f"Drop {item}"))
    badge = ui.span(judged.verdict, class_=f"verdict {judged.verdict}")
    words = ui.p(ui.strong(f"{item}: "), judged.reason)
    return ui.div(badge, words, ui.div(*buttons, class_="buttons"), class_="finding")
