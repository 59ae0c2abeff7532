"""One item's curve under each model that suits it."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from htmltools import TagChild
from shiny import reactive, render, ui

import ogive
from ogive import plots
from ogive.analyses.classical.statistics import Classical
from ogive.analyses.regression.alternatives import Alternatives
from ogive.app import widgets
from ogive.app.fields import FIELDS
from ogive.app.jobs import status
from ogive.app.visit import Visit
from ogive.data.item import Item
from ogive.data.recipe import call_text
from ogive.report.blocks import with_interval
from ogive.report.cards import option_table
from ogive.report.headings import MODELS

_ABILITIES = {"zscore": "Total score (z)", "total": "Total score", "rest": "Rest score (the other items)"}
_FORMS = {"irt": "IRT (a, b)", "slope-intercept": "Slope and intercept"}


def layout() -> TagChild:
    controls = [
        ui.input_select("chosen_item", "Item", []),
        ui.input_select("item_model", FIELDS["model"], []),
        ui.input_select("ability", FIELDS["ability"], _ABILITIES),
        ui.input_radio_buttons("item_form", "Parameters", _FORMS),
        ui.output_ui("item_changes"),
    ]
    return widgets.page("Items", controls, status("items"), ui.output_ui("item_shown"))


def serve(visit: Visit) -> None:
    given = visit.input

    @reactive.calc
    def item() -> str | None:
        if (data := visit.test()) is None:
            return None
        first = next((column.name for column in data.columns if column.varies), data.items[0])
        return visit.item() if visit.item() in data.items else first

    @reactive.calc
    def abilities() -> dict[str, str]:
        columns = data.variables.get_columns() if (data := visit.test()) else []
        measures = (column.name for column in columns if column.dtype.is_numeric() and column.n_unique() > 2)
        return _ABILITIES | {name: name for name in measures if name not in _ABILITIES}

    @reactive.calc
    def statistics() -> Callable[[], Classical] | None:
        """To be worked out once, on a job's thread."""
        return cache(partial(ogive.classical, data)) if (data := visit.test()) else None

    @reactive.calc
    def alternatives() -> Alternatives | None:
        ability = given.ability() if given.ability() in abilities() else "zscore"
        return Alternatives(data, name, ability) if (data := visit.test()) and (name := item()) else None

    def models() -> dict[str, str]:
        return {name: MODELS[name] for name in fits.models} if (fits := alternatives()) else {}

    def model() -> str:
        return str(given.item_model() if given.item_model() in models() else next(iter(models()), ""))

    def arguments() -> tuple[Any, ...] | None:
        return (fits, statistics(), model(), given.item_form()) if (fits := alternatives()) else None

    def rekey(_: object) -> None:
        if (name := item()) and (key := given.new_key().strip()):
            visit.edit("rekeyed", name, key)

    def script() -> list[str]:
        if not (job.seen() and (fits := alternatives())):
            return []
        return [
            f"curve = {call_text('ogive.regress', ['test'], fits.options(model()))}",
            f"print(curve.parameters({given.item_form()!r}))",
        ]

    visit.menu("chosen_item", lambda: {name: name for name in data.items} if (data := visit.test()) else {}, item)
    visit.menu("ability", abilities, given.ability)
    visit.menu("item_model", models, model)
    visit.when("chosen_item", visit.item.set)
    visit.on("rekey", rekey)
    visit.scripts["Items"] = script
    job = visit.job("Items", "items", _view, arguments)

    @render.ui
    def item_changes() -> TagChild:
        return _changes(data.item(name)) if (data := visit.test()) and (name := item()) else None

    @render.ui
    def item_shown() -> TagChild:
        return job.result() if visit.source() else widgets.empty()


def _changes(item: Item) -> TagChild:
    if item.key is None:
        field, change = None, widgets.action("Reverse", "edit", ["reversed", item.name])
    else:
        field = ui.input_text("new_key", "Its key (A|C accepts either)", item.key)
        change = widgets.action("Change the key", "rekey", 0)
    buttons = ui.div(change, widgets.action("Drop", "edit", ["without", item.name]), class_="buttons")
    return ui.TagList(ui.h2("Change this item"), field, buttons, ui.p("Undo is on the Overview page.", class_="hint"))


def _view(alternatives: Alternatives, statistics: Callable[[], Classical], model: str, form: str) -> TagChild:
    fit, name = alternatives.fit(model), alternatives.item
    kind = fit.curves.models[0].model.kind
    described = fit.describe(form).row(0, named=True)
    kinds: dict[str, Any] = {"score": "Mean score"}
    if kind in ("graded", "adjacent"):
        kinds = {"cumulative": "Cumulative probabilities", "category": "Category probabilities"}
    elif kind == "nominal":
        kinds = {"category": "Option probabilities"}
    size = widgets.WIDE if len(kinds) == 1 else widgets.HALF
    pictures = [
        widgets.picture(plots.item(fit, name, curve, title=False, size=size), label) for curve, label in kinds.items()
    ]
    remark = ui.div(f"Status: {fit.statuses[0]}.", class_="notice") if fit.status_codes[0] else None
    meaning = ui.p(described["meaning"], class_="lead"), ui.pre(described["equation"])
    estimates, options = fit.parameters(form).drop("item"), option_table(statistics(), name)
    table = widgets.table(estimates, "Estimates", shown=with_interval(estimates))
    panels = [widgets.panel("Estimates", table, widgets.bullets(fit.notes))]
    if (compared := alternatives.compared()) is not None:
        hint = ui.p("Only models of the same scores can be compared.", class_="hint")
        panels.append(widgets.panel("Models compared", widgets.table(compared, "Models compared"), hint))
    return ui.TagList(
        widgets.panel(f"{name}: {MODELS[model]}", widgets.beside(*pictures), *meaning, remark),
        widgets.panel(options.caption, widgets.grid(options, "Options")) if options else None,
        widgets.beside(*panels),
    )
