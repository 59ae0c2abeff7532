"""The verdicts, and the changes that they suggest."""

from typing import Any

from htmltools import TagChild
from shiny import render, ui

from ogive import plots
from ogive.analyses.examination import Examination
from ogive.analyses.review import needing_attention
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
    return ui.TagList(*(part for test in analysis.tests for part in _test(test)))


def _test(test: Examination) -> list[TagChild]:
    statistics = test.statistics
    verdicts = test.verdicts
    prefix = f"{test.name}: " if test.name else ""
    warning = ui.div(test.warning, class_="notice") if test.warning else None
    parts: list[TagChild] = [
        widgets.panel(
            f"{prefix}The test",
            warning,
            widgets.facts(summary.facts(statistics, verdicts)),
            ui.p(" ".join(summary.sentences(statistics))),
        )
    ]
    flagged = [] if verdicts is None else needing_attention(verdicts).to_dicts()
    if verdicts is not None:
        parts.append(
            widgets.panel(
                f"{prefix}What needs attention", ui.p(summary.tally(verdicts)), *map(_verdict, flagged[:_MOST_LISTED])
            )
        )
    pictures = (
        widgets.picture(plots.scores(statistics, size=widgets.HALF), "Scores"),
        widgets.picture(
            plots.difficulty_discrimination(statistics, [row["item"] for row in flagged], size=widgets.HALF),
            "Ease and discrimination",
        ),
    )
    items = test.items.select(name for name in _COLUMNS if name in test.items.columns)
    return [
        *parts,
        widgets.panel(
            f"{prefix}All items",
            widgets.beside(*pictures),
            widgets.table(items, "Items"),
            widgets.notes(test.choices),
        ),
    ]


def _verdict(row: dict[str, Any]) -> TagChild:
    item, key = row["item"], row["suggested_key"]
    buttons = [widgets.action("Open", "item", item, described=f"Open {item}")]
    if key:
        buttons.append(widgets.action(f"Use {key} as the key", "edit", ["rekeyed", item, key], primary=True))
    if "reversed" in row["finding"]:
        buttons.append(widgets.action("Reverse", "edit", ["reversed", item], primary=True, described=f"Reverse {item}"))
    buttons.append(widgets.action("Drop", "edit", ["without", item], described=f"Drop {item}"))
    words = ui.p(ui.strong(f"{item}: "), row["reason"])
    return ui.div(
        ui.span(row["verdict"], class_=f"verdict {row['verdict']}"),
        words,
        ui.div(*buttons, class_="buttons"),
        class_="finding",
    )
