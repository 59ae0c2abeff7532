"""What a bank of items measures, and how well."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ogive.analyses.banks.bank import ItemBank
from ogive.analyses.banks.recovery import recovered
from ogive.arrays import Floats
from ogive.plots.style import BLUE, GREY, ORANGE, SIZE, TITLE, Plot, Size, canvas, dress, legend, line, plain


def probabilities(bank: ItemBank, name: str, *, size: Size = SIZE) -> Figure:
    """The probability of each score on the item `name` at each ability; or of a right answer, where it has two.

    >>> figure = ogive.plots.probabilities(ogive.calibrate(np.tri(9, 4)).bank, "2")
    """
    curves, theta = bank.select(name).curves, _range(bank)
    labels, chances = curves.models[0].labels, curves.probabilities(theta)[0]
    binary = curves.models[0].model.kind == "binary"
    heading = "Probability of a right answer" if binary else "Category probability"
    figure, axes = canvas("Ability", heading, curves.names[0], size=size, legend=() if binary else labels)
    for place, category in enumerate(chances[int(binary) :]):
        line(axes, theta, category, place)
    if not binary:
        legend(axes, labels)
    axes.set(xlim=theta[[0, -1]], ylim=(-0.02, 1.02))
    return figure


def information(bank: ItemBank, items: Iterable[str] | str | None = None, *, size: Size = SIZE) -> Figure:
    """The Fisher information of the test at each ability, or that of each of these `items`.

    >>> figure = ogive.plots.information(ogive.calibrate(np.tri(9, 4)).bank, ["2", "3"])
    """
    theta = _range(bank)
    if items is None:
        return _one_curve(bank, "information", "Information", "Test information", size)
    chosen = bank.select(items)
    figure, axes = canvas("Ability", "Information", "Item information", size=size, legend=chosen.items)
    for place, curve in enumerate(chosen.information(theta).T):
        line(axes, theta, curve, place, 1.5)
    legend(axes, chosen.items)
    axes.set_ylim(bottom=0)
    return figure


def standard_error(bank: ItemBank, *, size: Size = SIZE) -> Figure:
    """The standard error of a maximum likelihood score at each ability: 1 / sqrt(test information).

    >>> figure = ogive.plots.standard_error(ogive.calibrate(np.tri(9, 4)).bank)
    """
    figure = _one_curve(bank, "se", "Standard error", "Conditional standard error", size)
    errors = bank.test_curves(_range(bank))["se"].to_numpy()
    figure.axes[0].set_ylim(0, min(1.05 * np.nanmax(errors, initial=0.1), 4 * np.nanmin(errors, initial=100)))
    return figure


def expected_total(bank: ItemBank, *, size: Size = SIZE) -> Figure:
    """The test characteristic curve: the expected total score at each ability.

    >>> figure = ogive.plots.expected_total(ogive.calibrate(np.tri(9, 4)).bank)
    """
    return _one_curve(bank, "expected_total", "Expected total", "Test characteristic curve", size)


def recovery(estimated: ItemBank, true: ItemBank) -> Figure:
    """The `estimated` parameters against the `true` ones that the data were simulated from, on the true bank's metric.

    >>> true = ogive.calibrate(np.tri(9, 4)).bank
    >>> figure = ogive.plots.recovery(ogive.calibrate(true.simulate(200, seed=0)).bank, true)
    """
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
        axes.set_title(plain(f"{part['parameter'][0]}: RMS error {part['rms_error'][0]:.2f}"), loc="left", **TITLE)
    return figure


def scree(dimensions: pl.DataFrame) -> Figure:
    """The eigenvalues in a calibration's `dimensionality()`, against the 95th percentile of those under one trait.

    >>> figure = ogive.plots.scree(ogive.calibrate(np.tri(9, 4)).dimensionality())
    """
    labels = ["Observed", "One trait (95%)"]
    figure, axes = canvas("Dimension", "Eigenvalue", "Parallel analysis", legend=labels)
    axes.plot(dimensions["dimension"], dimensions["eigenvalue"], "o-", color=BLUE)
    axes.plot(dimensions["dimension"], dimensions["upper"], "--", color=ORANGE)
    legend(axes, labels)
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
