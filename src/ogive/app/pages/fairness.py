"""Items on which equally able people of different groups differ."""

from typing import Any

from htmltools import TagChild
from shiny import reactive, render, ui

import ogive
from ogive import plots
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.visit import Visit
from ogive.data.recipe import call_text
from ogive.data.responses import Responses
from ogive.data.variables import as_categories
from ogive.report import summary

_METHODS = {
    "mh": "Mantel-Haenszel",
    "logistic": "Logistic regression",
    "3pl": "3PL regression",
    "adjacent": "Adjacent categories",
    "multinomial": "Multinomial, on options",
    "lr": "IRT likelihood ratio",
    "wald": "IRT Wald",
}
_MOST_GROUPS = 20
_MOST_PLOTS = 8


def layout() -> TagChild:
    controls = [
        ui.input_select("dif_group", "Groups", []),
        ui.input_select("reference", "Reference group", []),
        ui.input_select("dif_method", "Method", _METHODS),
    ]
    return widgets.page("Fairness", controls, status("fairness"), ui.output_ui("fairness_shown"))


def serve(visit: Visit) -> None:
    given = visit.input

    @reactive.calc
    def groupings() -> dict[str, list[str]]:
        columns = data.variables.get_columns() if (data := visit.data()) else []
        return {
            own.name: list(as_categories(own)[0]) for own in columns if 2 <= own.drop_nulls().n_unique() <= _MOST_GROUPS
        }

    @reactive.calc
    def options() -> dict[str, Any] | None:
        if not (groups := groupings().get(given.dif_group() or "")):
            return None
        return {
            "group": given.dif_group(),
            "method": given.dif_method(),
            "reference": given.reference() if given.reference() in groups else groups[0],
        }

    @reactive.effect
    def _() -> None:
        names, wanted = list(groupings()), visit.settings().get("group")
        with reactive.isolate():
            ui.update_select(
                "dif_group",
                choices=names,
                selected=next((own for own in (wanted, given.dif_group(), *names) if own in names), None),
            )

    @reactive.effect
    def _() -> None:
        groups = groupings().get(given.dif_group() or "", [])
        with reactive.isolate():
            ui.update_select("reference", choices=groups, selected=own["reference"] if (own := options()) else None)

    job = visit.job(
        "Fairness", "fairness", _view, lambda: (data, own) if (data := visit.test()) and (own := options()) else None
    )
    visit.scripts["Fairness"] = lambda: (
        [f"print({call_text('ogive.dif', ['test'], own)})"] if job.result() and (own := options()) else []
    )

    @render.ui
    def fairness_shown() -> TagChild:
        if visit.data() and not groupings():
            return widgets.empty(
                f"Fairness needs a column that puts people in 2 to {_MOST_GROUPS} groups, and this file has none."
            )
        return job.result() if visit.source() else widgets.empty()


def _view(data: Responses, options: dict[str, Any]) -> TagChild:
    result = ogive.dif(data, **options)
    found = list(result.findings.items())
    parts = [
        widgets.panel(
            "Fairness",
            ui.p(summary.fairness(result), class_="lead"),
            widgets.bullets([*(f"{name}: {own.reason}" for name, own in found), *result.notes]),
        )
    ]
    if found:
        pictures = [
            widgets.picture(plots.dif_item(result, name, size=widgets.HALF), name) for name, _ in found[:_MOST_PLOTS]
        ]
        parts.append(
            widgets.panel(
                "Flagged items",
                widgets.beside(
                    *pictures, widgets.picture(plots.dif_totals(result, size=widgets.HALF), "Expected totals")
                ),
            )
        )
    if result.items["category"].count():
        effects = widgets.beside(widgets.picture(plots.dif_effects(result, width=7.6), "Effects"))
    else:
        effects = None
    return ui.TagList(
        *parts, widgets.panel("All items", effects, widgets.table(result.items.drop("n_reference", "n_focal"), "DIF"))
    )
