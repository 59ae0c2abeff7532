"""What a bank of items measures, and how well."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ogive.analyses.banks.bank import ItemBank
from ogive.analyses.banks.recovery import recovered
from ogive.arrays import Floats
from ogive.plots.style import BLUE, GREY, INK, ORANGE, Plot, Size, canvas, dress, legend, legend_room, plain, series


def probabilities(bank: ItemBank, name: str, *, size: Size = (6.4, 4.0)) -> Figure:
    """One item's chance of each score; or of a right answer, where it has two."""
    curves, theta = bank.select(name).curves, _range(bank)
    labels, chances = curves.models[0].labels, curves.probabilities(theta)[0]
    binary = curves.models[0].model.kind == "binary"
    heading = "Chance of a right answer" if binary else "Chance of each score"
    figure, axes = canvas("Ability", heading, curves.names[0], size=size, legend=0 if binary else legend_room(labels))
    lines = [
        axes.plot(theta, own, series(place)[1], color=series(place)[0], linewidth=2)[0]
        for place, own in enumerate(chances[int(binary) :])
    ]
    if not binary:
        legend(axes, lines, labels)
    axes.set(xlim=theta[[0, -1]], ylim=(-0.02, 1.02))
    return figure


def information(bank: ItemBank, items: Iterable[str] | str | None = None, *, size: Size = (6.4, 4.0)) -> Figure:
    """The test's information, or that of each item named."""
    theta = _range(bank)
    if items is None:
        return _one_curve(bank, "information", "Information", "Where the test is precise", size)
    chosen = bank.select(items)
    figure, axes = canvas("Ability", "Information", "Item information", size=size, legend=legend_room(chosen.items))
    lines = [
        axes.plot(theta, own, series(place)[1], color=series(place)[0])[0]
        for place, own in enumerate(chosen.information(theta).T)
    ]
    legend(axes, lines, chosen.items)
    axes.set_ylim(bottom=0)
    return figure


def standard_error(bank: ItemBank, *, size: Size = (6.4, 4.0)) -> Figure:
    """The error of a maximum likelihood score, at each ability."""
    figure = _one_curve(bank, "se", "Standard error", "How far a score may be off", size)
    errors = bank.test_curves(_range(bank))["se"].to_numpy()
    figure.axes[0].set_ylim(0, min(1.05 * np.nanmax(errors, initial=0.1), 4 * np.nanmin(errors, initial=100)))
    return figure


def expected_total(bank: ItemBank, *, size: Size = (6.4, 4.0)) -> Figure:
    """The test's characteristic curve."""
    return _one_curve(bank, "expected_total", "Expected total", "Expected total score", size)


def recovery(estimated: ItemBank, true: ItemBank) -> Figure:
    """Estimates against the values that the data were simulated from, on the true bank's metric."""
    parts = recovered(estimated, true).partition_by("parameter")
    figure = Plot(figsize=(3.3 * len(parts), 3.5), layout="constrained")
    for axes, part in zip(figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True):
        dress(axes, "True", "Estimated")
        values = part.select("true", "estimate").to_numpy()
        low = values.min() - 0.05 * np.ptp(values) - 1e-3
        high = values.max() + 0.05 * np.ptp(values) + 1e-3
        axes.plot([low, high], [low, high], color=GREY, linewidth=1)
        axes.scatter(*values.T, 24, color=BLUE, alpha=0.7, linewidths=0)
        axes.set(xlim=(low, high), ylim=(low, high), aspect="equal")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_title(
            plain(f"{part['parameter'][0]}: RMS error {part['rms_error'][0]:.2f}"),
            loc="left",
            color=INK,
            fontsize=11,
            fontweight="bold",
        )
    return figure


def scree(dimensions: pl.DataFrame) -> Figure:
    """Of `fit.dimensionality()`."""
    labels = ["Observed", "One trait (95%)"]
    figure, axes = canvas("Dimension", "Eigenvalue", "Parallel analysis", legend=legend_room(labels))
    lines = axes.plot(dimensions["dimension"], dimensions["eigenvalue"], "o-", color=BLUE)
    legend(axes, lines + axes.plot(dimensions["dimension"], dimensions["upper"], "--", color=ORANGE), labels)
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True))
    axes.set_ylim(bottom=0)
    return figure


def _one_curve(bank: ItemBank, column: str, heading: str, title: str, size: Size) -> Figure:
    figure, axes = canvas("Ability", heading, title, size=size)
    table = bank.test_curves(_range(bank))
    axes.plot(table["theta"], table[column], color=BLUE, linewidth=2)
    axes.margins(x=0)
    axes.set_ylim(bottom=min(0.0, np.nanmin(table[column].to_numpy(), initial=0)))
    return figure


def _range(bank: ItemBank) -> Floats:
    return bank.mean + max(bank.reference.sd, 0.5) * np.linspace(-4, 4, 161)
