"""Calibrate the items, or score people against a saved bank."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from htmltools import Tag, TagChild
from shiny import render, req, ui

from ogive import plots
from ogive.analyses.banks.bank import ItemBank
from ogive.analyses.banks.scoring import METHODS
from ogive.analyses.irt.result import Calibration
from ogive.analyses.irt.suitable import suitable_calibration
from ogive.analyses.screening import has_ratings
from ogive.analyses.statuses import OK
from ogive.app import widgets
from ogive.app.fields import FIELDS
from ogive.app.jobs import status
from ogive.app.visit import Visit
from ogive.data.recipe import call_text
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.report import summary
from ogive.report.blocks import with_interval
from ogive.report.headings import MODELS, models_of
from ogive.report.tables import as_csv

_BINARY = ("rasch", "1pl", "2pl", "3pl", "4pl", "nominal")
_ORDINAL = ("graded", "gpcm", "pcm", "rsm", "nominal")
_METHODS = {name: "the total alone" if name == "sum" else name.upper() for name in METHODS}
_USUAL = {"": "chosen from the data"}


@dataclass(frozen=True)
class _Shown:
    bank: ItemBank
    scores: pl.DataFrame
    view: TagChild


def layout() -> TagChild:
    controls = [
        ui.input_select("irt_model", FIELDS["model"], _USUAL),
        ui.input_select("method", "Scores by", _METHODS),
        ui.input_file("bank_file", "Or score with a saved bank", accept=".json", placeholder="bank.json"),
        ui.output_ui("irt_buttons"),
    ]
    return widgets.page("IRT", controls, status("irt"), ui.output_ui("irt_shown"))


def serve(visit: Visit) -> None:
    def arguments() -> tuple[Any, ...] | None:
        choices = [visit.settings().get(name) for name in ("model", "group", "reference")]
        return (data, visit.bank(), visit.input.method(), *choices) if (data := visit.test()) else None

    def models() -> dict[str, str]:
        if (data := visit.data()) is None:
            return {}
        suited = _ORDINAL if has_ratings(data.columns) else _BINARY
        return _USUAL | {name: MODELS[name] for name in suited}

    def choose(model: str) -> None:
        if (model or None) != visit.settings().get("model"):
            visit.bank.set(None)
            visit.settle(model=model)

    def script() -> list[str]:
        if not job.seen():
            return []
        if path := visit.bank():
            lines = [f"bank = ogive.ItemBank.read({path.name!r})"]
        elif bank := result.bank if (result := job.result()) else _reported(visit):
            call = call_text("ogive.calibrate", ["test"], _options(bank, visit.settings()))
            lines = [f"fit = {call}", "print(fit.parameters(), fit.item_fit())", "bank = fit.bank"]
        else:
            return ["# The data changed after the IRT page was drawn. Open that page again for its lines."]
        return [*lines, f"print(bank.score(test, {visit.input.method()!r}))"]

    def shown() -> _Shown:
        return req(visit.current(job))  # type: ignore[return-value]

    job = visit.job("IRT", "irt", _view, arguments)
    visit.menu("irt_model", models, lambda: visit.settings().get("model"))
    visit.when("irt_model", choose)
    visit.when("bank_file", lambda uploads: visit.bank.set(visit.kept(uploads)))
    visit.on("forget_bank", lambda _: visit.bank.set(None))
    visit.scripts["IRT"] = script
    widgets.download("get_bank", "bank.json", lambda: shown().bank.to_json)
    widgets.download("get_scores", "scores.csv", lambda: partial(as_csv, shown().scores))

    @render.ui
    def irt_buttons() -> TagChild:
        remove = widgets.action("Calibrate instead", "forget_bank", 0)
        saving = (("get_bank", "Save the bank"), ("get_scores", "Save all scores")) if visit.current(job) else ()
        return ui.TagList(
            widgets.file_in_use("Bank", path.name, remove) if (path := visit.bank()) else None,
            ui.div(*(ui.download_button(*button, class_="btn-sm") for button in saving), class_="buttons"),
        )

    @render.ui
    def irt_shown() -> TagChild:
        if visit.source() is None:
            return widgets.empty()
        return result.view if (result := job.result()) else None


def _reported(visit: Visit) -> ItemBank | None:
    """The report's bank for the test in use, which is the one that this page would make."""
    analysis, data = visit.current(visit.analysis), visit.test()
    fits = (test.calibration for test in analysis.tests if test.data.items == data.items) if analysis and data else ()
    return next((fit.bank for fit in fits if fit), None)


def _options(bank: ItemBank, settings: dict[str, Any]) -> dict[str, Any]:
    """Those of `calibrate` that gave this bank."""
    models = {item.name: item.model.name for item in bank.curves.models}
    alike = len(set(models.values())) == 1
    grouped = {name: settings.get(name) for name in ("group", "reference") if len(bank.groups) > 1}
    return {"model": settings.get("model") or (next(iter(models.values())) if alike else models), **grouped}


def _view(
    data: Responses, saved: Path | None, method: str, model: str | None, group: object, reference: object
) -> _Shown:
    choices: list[str] = []
    if saved:
        bank = ItemBank.read(saved)
        parameters = widgets.table(bank.curves.wide_table(), "Parameters")
        first, details = widgets.panel(f"The bank in {saved.name}", widgets.bullets(bank.notes), parameters), []
    elif fit := suitable_calibration(data, choices, model, group, reference):
        bank, (first, *details) = fit.bank, _panels(fit, choices)
    else:
        raise InputError(choices[-1] + " Choose a model to fit one even so.")
    curves = (
        widgets.picture(plot(bank, size=widgets.HALF), name)
        for name, plot in (("Information", plots.information), ("Standard error", plots.standard_error))
    )
    scores = bank.score(data, method)
    last = widgets.panel(f"Scores, by {_METHODS[method]}", widgets.table(scores, "Scores"))
    precision = widgets.panel("Information and standard error", widgets.beside(*curves))
    return _Shown(bank, scores, ui.TagList(first, precision, *details, last))


def _panels(fit: Calibration, choices: list[str]) -> list[Tag]:
    figures = {"Log-likelihood": fit.loglik, "AIC": fit.aic, "BIC": fit.bic}
    facts = [
        ("Converged", "yes" if fit.converged else "no"),
        ("Marginal reliability", f"{fit.reliability()['marginal'][0]:.2f}"),
        *((name, f"{figure:,.0f}") for name, figure in figures.items()),
    ]
    notes = widgets.bullets([*choices, summary.model_fit(fit.model_fit()), *fit.notes])
    # A status says whether the test could be made, but would be read as saying that the item fits.
    item_fit = fit.item_fit().with_columns(pl.col("status").replace(OK, None))
    parameters = fit.parameters()
    return [
        widgets.panel(f"Calibration: {models_of(fit)}", widgets.facts(facts), notes),
        widgets.panel("Parameters", widgets.table(parameters, "Parameters", shown=with_interval(parameters))),
        widgets.panel("Item fit", widgets.table(item_fit, "Item fit")),
        widgets.panel("People and items", widgets.beside(widgets.picture(plots.wright_map(fit), "Wright map"))),
    ]
