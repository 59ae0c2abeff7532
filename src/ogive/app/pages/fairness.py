"""Items on which equally able people of different groups differ."""

from contextlib import suppress
from functools import partial
from typing import Any

from htmltools import TagChild
from shiny import reactive, render, ui

import ogive
from ogive import plots
from ogive.analyses.dif.reference import with_reference
from ogive.analyses.screening import has_ratings
from ogive.app import widgets
from ogive.app.fields import FIELDS
from ogive.app.jobs import status
from ogive.app.visit import MOST_GROUPS, Visit
from ogive.data.recipe import call_text
from ogive.data.responses import Responses
from ogive.report import summary
from ogive.report.headings import MODELS, column

_METHODS = {
    "mh": "Mantel-Haenszel",
    **{name: f"Regression: {MODELS[name]}" for name in ("logistic", "3pl", "cumulative", "adjacent", "multinomial")},
    "lr": "IRT likelihood ratio",
    "wald": "IRT Wald",
}
_NO_GROUPS = {"": "choose a column"}
_MOST_PLOTS = 8


def layout() -> TagChild:
    controls = [
        ui.input_select("dif_group", FIELDS["group"], _NO_GROUPS),
        ui.input_select("reference", FIELDS["reference"], []),
        ui.input_select("dif_method", "Method", _METHODS),
    ]
    return widgets.page("Fairness", controls, status("fairness"), ui.output_ui("fairness_shown"))


def serve(visit: Visit) -> None:
    def groups() -> tuple[str, ...]:
        return visit.groupings().get(visit.settings().get("group", ""), ())

    @reactive.calc
    def default_reference() -> str | None:
        if (data := visit.test()) and groups():
            with suppress(ogive.InputError):  # the page's own job says what is wrong
                return with_reference(data, visit.settings()["group"]).names[0]
        return None

    def reference() -> object:
        return visit.settings().get("reference", default_reference())

    def columns() -> dict[str, str]:
        return _NO_GROUPS | {name: name for name in visit.groupings()} if visit.data() else {}

    def methods() -> dict[str, str]:
        rated = (data := visit.test()) and has_ratings(data.columns)
        unsuited = ("logistic", "3pl") if rated else ("cumulative", "adjacent")
        return {name: label for name, label in _METHODS.items() if name not in unsuited}

    def options() -> dict[str, Any] | None:
        method = visit.input.dif_method() if visit.input.dif_method() in methods() else "mh"
        chosen = {name: visit.settings().get(name) for name in ("group", "reference")}
        return chosen | {"method": method} if groups() else None

    def arguments() -> tuple[Any, ...] | None:
        return (data, chosen) if (data := visit.test()) and (chosen := options()) else None

    def script() -> list[str]:
        return [f"print({call_text('ogive.dif', ['test'], chosen)})"] if job.seen() and (chosen := options()) else []

    def choose_reference(name: str) -> None:
        if name in groups():
            visit.settle(reference=None if name == default_reference() else name)

    visit.menu("dif_group", columns, lambda: visit.settings().get("group"))
    visit.menu("reference", lambda: {name: name for name in groups() or [""]}, reference)
    visit.menu("dif_method", methods, visit.input.dif_method)
    visit.when("dif_group", lambda name: visit.settle(group=name))
    visit.when("reference", choose_reference)
    job = visit.job("Fairness", "fairness", _view, arguments)
    visit.scripts["Fairness"] = script

    @render.ui
    def fairness_shown() -> TagChild:
        if visit.source() is None:
            return widgets.empty()
        if visit.data() and not visit.groupings():
            return widgets.empty(
                f"Fairness needs a column that puts people in 2 to {MOST_GROUPS} groups, and this file has none."
            )
        if visit.data() and not groups():
            return widgets.empty("Choose the column that holds people's groups. The report will then check it too.")
        return job.result()


def _view(data: Responses, options: dict[str, Any]) -> TagChild:
    result = ogive.dif(data, **options)
    findings, effects, flagged = result.findings, None, None
    reasons = widgets.bullets(f"{name}: {finding.reason}" for name, finding in findings.items())
    opening = ui.p(summary.WHAT_DIF_IS, class_="hint"), ui.p(summary.fairness(result), class_="lead")
    if findings:
        figures = [(plots.dif_item(result, name, size=widgets.HALF), name) for name in list(findings)[:_MOST_PLOTS]]
        figures.append((plots.dif_totals(result, size=widgets.HALF), "Expected totals"))
        flagged = widgets.panel("Flagged items", widgets.beside(*(widgets.picture(*pair) for pair in figures)))
    if result.items["category"].count():
        effects = widgets.beside(widgets.picture(plots.dif_effects(result, width=7.6), "Effects"))
    table = widgets.table(result.items.drop("n_reference", "n_focal"), "DIF", partial(column, table="dif"))
    first = widgets.panel("Fairness (DIF)", *opening, reasons, widgets.bullets(result.notes))
    return ui.TagList(first, flagged, widgets.panel("All items", effects, table))
