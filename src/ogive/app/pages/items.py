"""One item's curve under each model that suits it."""

from typing import Any

from htmltools import TagChild
from shiny import reactive, render, ui

from ogive import plots
from ogive.analyses.regression.alternatives import Alternatives, suitable_models
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.visit import Visit
from ogive.data.recipe import call_text

_ABILITIES = {"zscore": "Total score (z)", "total": "Total score", "rest": "Score on the other items"}
FORMS = {"irt": "IRT (a, b)", "slope-intercept": "Slope and intercept"}


def layout() -> TagChild:
    controls = [
        ui.input_select("chosen_item", "Item", []),
        ui.input_select("item_model", "Model", []),
        ui.input_select("ability", "Ability", _ABILITIES),
        ui.input_radio_buttons("item_form", "Parameters", FORMS),
    ]
    return widgets.page("Items", controls, status("items"), ui.output_ui("item_shown"))


def serve(visit: Visit) -> None:
    given = visit.input

    @reactive.calc
    def item() -> str | None:
        data = visit.test()
        return None if data is None else visit.item() if visit.item() in data.items else data.items[0]

    @reactive.calc
    def alternatives() -> Alternatives | None:
        data, name, ability = visit.test(), item(), given.ability()
        if data and name:
            return Alternatives(data, name, ability if ability in (*_ABILITIES, *data.variables.columns) else "zscore")
        return None

    @reactive.calc
    def model() -> str:
        known = list(own.models) if (own := alternatives()) else [""]
        return str(given.item_model() if given.item_model() in known else known[0])

    @reactive.effect
    def _() -> None:
        if data := visit.test():
            numbers = {
                column.name: column.name
                for column in data.variables
                if column.dtype.is_numeric() and column.n_unique() > 2
            }
            with reactive.isolate():
                ui.update_select("chosen_item", choices=data.items, selected=item())
                ui.update_select(
                    "ability",
                    choices=(choices := _ABILITIES | numbers | _ABILITIES),
                    selected=given.ability() if given.ability() in choices else "zscore",
                )

    # A menu is rewritten only when it must be, or it could undo a choice that is on its way here.
    offered: list[str] = []

    @reactive.effect
    def _() -> None:
        data, name = visit.test(), item()
        with reactive.isolate():
            if data and name and (models := suitable_models(data.item(name))) != offered:
                offered[:] = models
                ui.update_select("item_model", choices=models, selected=model())
            if name and given.chosen_item() != name:
                ui.update_select("chosen_item", selected=name)

    visit.when("chosen_item", visit.item.set)
    job = visit.job(
        "Items", "items", _view, lambda: (own, model(), given.item_form()) if (own := alternatives()) else None
    )

    def script() -> list[str]:
        if not (job.result() and (own := alternatives())):
            return []
        return [
            f"curve = {call_text('ogive.regress', ['test'], own.options(model()))}",
            f"print(curve.parameters({given.item_form()!r}))",
        ]

    visit.scripts["Items"] = script

    @render.ui
    def item_shown() -> TagChild:
        return job.result() if visit.source() else widgets.empty()


def _view(alternatives: Alternatives, model: str, form: str) -> TagChild:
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
        widgets.picture(plots.item(fit, name, own, title=False, size=size), label) for own, label in kinds.items()
    ]
    remark = ui.div(f"Status: {fit.statuses[0]}.", class_="notice") if fit.statuses[0] != "ok" else None
    compared = alternatives.compared()
    return ui.TagList(
        widgets.panel(
            f"{name}: {model}",
            widgets.beside(*pictures),
            ui.p(described["meaning"], class_="lead"),
            ui.pre(described["equation"]),
            remark,
        ),
        widgets.beside(
            widgets.panel(
                "Estimates", widgets.table(fit.parameters(form).drop("item"), "Estimates"), widgets.bullets(fit.notes)
            ),
            None
            if compared is None
            else widgets.panel(
                "Models compared",
                widgets.table(compared, "Models compared"),
                ui.p("Lower AIC and BIC are better. Only models of the same scores can be compared.", class_="hint"),
            ),
        ),
    )
