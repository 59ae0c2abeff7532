"""Calibrate the items, or score people against a saved bank."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from htmltools import TagChild
from shiny import reactive, render, req, ui

import ogive
from ogive import plots
from ogive.analyses.irt.bank import ItemBank
from ogive.analyses.irt.scoring import METHODS
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.visit import Visit
from ogive.data.recipe import call_text
from ogive.data.responses import Responses
from ogive.report import summary
from ogive.report.tables import as_csv

_BINARY = {"rasch": "Rasch", "1pl": "1PL", "2pl": "2PL", "3pl": "3PL", "4pl": "4PL"}
_ORDINAL = {"graded": "Graded", "gpcm": "Generalised partial credit", "pcm": "Partial credit", "rsm": "Rating scale"}
_USUAL = {"": "2PL, or graded for ratings"}


@dataclass(frozen=True)
class _Shown:
    bank: ItemBank
    scores: pl.DataFrame
    view: TagChild


def layout() -> TagChild:
    controls = [
        ui.input_select("irt_model", "Model", _USUAL),
        ui.input_select(
            "method", "Scores by", {name: "the total alone" if name == "sum" else name.upper() for name in METHODS}
        ),
        ui.input_file("bank_file", "Or score with a saved bank", accept=".json", placeholder="bank.json"),
        ui.output_ui("irt_buttons"),
    ]
    return widgets.page("IRT", controls, status("irt"), ui.output_ui("irt_shown"))


def serve(visit: Visit) -> None:
    given, saved = visit.input, reactive.Value[Path | None](None)

    def arguments() -> tuple[Any, ...] | None:
        return (data, saved() or given.irt_model() or None, given.method()) if (data := visit.test()) else None

    job = visit.job("IRT", "irt", _view, arguments)
    visit.when("bank_file", lambda uploads: saved.set(visit.kept(uploads)))
    visit.on("forget_bank", lambda _: saved.set(None))

    @reactive.effect
    def _() -> None:
        if data := visit.test():
            choices = (
                _USUAL
                | (_ORDINAL if any(len(item.levels) > 2 for item in data.columns) else _BINARY)
                | {"nominal": "Nominal"}
            )
            with reactive.isolate():
                ui.update_select(
                    "irt_model", choices=choices, selected=given.irt_model() if given.irt_model() in choices else ""
                )

    def script() -> list[str]:
        if not job.result():
            return []
        fitting = [
            f"fit = {call_text('ogive.calibrate', ['test'], {'model': given.irt_model() or None})}",
            "print(fit.parameters(), fit.item_fit())",
            "bank = fit.bank",
        ]
        return [
            *([f"bank = ogive.ItemBank.read({path.name!r})"] if (path := saved()) else fitting),
            f"print(bank.score(test, {given.method()!r}))",
        ]

    def shown() -> _Shown:
        return req(job.result())  # type: ignore[return-value]

    visit.scripts["IRT"] = script
    widgets.download("get_bank", "bank.json", lambda: shown().bank.to_json)
    widgets.download("get_scores", "scores.csv", lambda: partial(as_csv, shown().scores))

    @render.ui
    def irt_buttons() -> TagChild:
        if job.result():
            buttons = [
                ui.download_button("get_bank", "Save the bank", class_="btn-sm"),
                ui.download_button("get_scores", "Save all scores", class_="btn-sm"),
            ]
        else:
            buttons = []
        return ui.div(
            *buttons, widgets.action("Calibrate instead", "forget_bank", 0) if saved() else None, class_="buttons"
        )

    @render.ui
    def irt_shown() -> TagChild:
        return widgets.empty() if visit.source() is None else own.view if (own := job.result()) else None


def _view(data: Responses, model: Path | str | None, method: str) -> _Shown:
    parts: list[TagChild] = []
    if isinstance(model, Path):
        bank = ItemBank.read(model)
        parts.append(
            widgets.panel(
                f"The bank in {model.name}",
                widgets.bullets(bank.notes),
                widgets.table(bank.curves.wide_table(), "Parameters"),
            )
        )
    else:
        fit = ogive.calibrate(data, model)
        bank = fit.bank
        figures = {"Log-likelihood": fit.loglik, "AIC": fit.aic, "BIC": fit.bic}
        facts = [
            ("Converged", "yes" if fit.converged else "no"),
            ("Reliability", f"{fit.reliability()['marginal'][0]:.2f}"),
            *((name, f"{own:,.0f}") for name, own in figures.items()),
        ]
        parts.append(
            widgets.panel(
                "Calibration", widgets.facts(facts), widgets.bullets([summary.model_fit(fit.model_fit()), *fit.notes])
            )
        )
        parts.append(widgets.panel("Parameters", widgets.table(fit.parameters(), "Parameters")))
        parts.append(widgets.panel("Item fit", widgets.table(fit.item_fit(), "Item fit")))
        parts.append(
            widgets.panel("People and items", widgets.beside(widgets.picture(plots.wright_map(fit), "Wright map")))
        )
    curves = (
        widgets.picture(plot(bank, size=widgets.HALF), name)
        for name, plot in (("Information", plots.information), ("Standard error", plots.standard_error))
    )
    scores = bank.score(data, method)
    parts.insert(1, widgets.panel("Precision", widgets.beside(*curves)))
    return _Shown(bank, scores, ui.TagList(*parts, widgets.panel("Scores", widgets.table(scores, "Scores"))))
