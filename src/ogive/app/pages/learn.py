"""Sliders that move one item's curve and its information."""

from typing import Any

from htmltools import TagChild
from shiny import render, ui

from ogive import plots
from ogive.analyses.examples import one_item
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.visit import Visit

_KINDS = {"4pl": "Right or wrong", "graded": "Rating: graded", "gpcm": "Rating: partial credit"}
_LESSONS = (
    "a sets how steep the curve is. A steep item tells much, but only about people near its difficulty.",
    "b moves the curve along the scale: a higher b is a harder item. A rating has one for each step.",
    "c is the chance that a very weak person guesses right, and d that a very strong one does not slip. "
    "Both cost information.",
)


def layout() -> TagChild:
    def slider(name: str, label: str, low: float, high: float, value: float) -> TagChild:
        return ui.input_slider(f"learn_{name}", label, low, high, value, step=0.01 if high <= 1 else 0.1)

    binary = (
        slider("b", "Difficulty (b)", -3, 3, 0),
        slider("c", "Guessing (c)", 0, 0.45, 0),
        slider("d", "Upper asymptote (d)", 0.55, 1, 1),
    )
    steps = (slider(f"b{step}", f"Threshold {step}", -3, 3, 1.2 * (step - 2)) for step in (1, 2, 3))
    controls = [
        ui.input_radio_buttons("learn_kind", "Kind of item", _KINDS),
        slider("a", "Discrimination (a)", 0.1, 4, 1.2),
        ui.panel_conditional("input.learn_kind === '4pl'", *binary),
        ui.panel_conditional("input.learn_kind !== '4pl'", *steps),
    ]
    return widgets.page("Learn", controls, status("learn"), ui.output_ui("learn_shown"))


def serve(visit: Visit) -> None:
    def arguments() -> tuple[Any, ...]:
        kind = visit.input.learn_kind()
        return kind, [visit.input[f"learn_{name}"]() for name in ("abcd" if kind == "4pl" else ("a", "b1", "b2", "b3"))]

    job = visit.job("Learn", "learn", _view, arguments)

    @render.ui
    def learn_shown() -> TagChild:
        return job.result()


def _view(kind: str, parameters: list[float]) -> TagChild:
    bank = one_item(kind, parameters)
    information = plots.information(bank, "Item", size=widgets.HALF)
    information.axes[0].set_ylim(0, max(1.0, information.axes[0].get_ylim()[1]))  # a still axis shows the change
    pictures = (
        widgets.picture(plots.probabilities(bank, "Item", size=widgets.HALF), "Item curve"),
        widgets.picture(information, "Information"),
    )
    return widgets.panel("What the parameters do", widgets.beside(*pictures), widgets.bullets(_LESSONS))
