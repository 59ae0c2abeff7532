"""Items' curves, over what was observed."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ogive.analyses.classical.statistics import Classical
from ogive.analyses.comparison import labels_of
from ogive.analyses.fit import Fit
from ogive.arrays import Floats
from ogive.data.marking import BLANK
from ogive.data.rescoring import OTHER
from ogive.errors import InputError
from ogive.messages import Message
from ogive.models.family import Shape
from ogive.plots.style import BLUE, GREY, INK, SIZE, Size, canvas, legend, line, series
from ogive.wording import shortened

_MOST_NAMED = 24
_HEADINGS = {"category": "Category probability", "cumulative": "Cumulative probability"}


def item(
    fits: Fit | Sequence[Fit],
    name: str,
    kind: str | None = None,
    *,
    title: bool = True,
    size: Size = SIZE,
    renamed: Mapping[str, str] | None = None,
) -> Figure:
    """The characteristic curve of the item `name` and its 95% band, over observed means that are sized by count.

    `kind` is "score", "category" (a curve for each rating or option) or "cumulative". Several `fits` are overlaid.
    `title` says whether to show the item's name. `renamed` gives options other names in the legend.

    >>> figure = ogive.plots.item(ogive.regress(np.tri(9, 4)), "2")
    """
    fits = [fits] if isinstance(fits, Fit) else list(fits)
    fit = fits[0]
    model = fit.curves.models[fit.curves.indices([name])[0]]
    kind = (kind or ("category" if model.model.shape is Shape.UNORDERED and len(fits) == 1 else "score")).lower()
    if len(fits) > 1 and (kind != "score" or len({other.axis.label for other in fits}) > 1):
        raise InputError(Message("Several fits can be overlaid only with {kind}, and on one ability.", kind="score"))
    observed = fit.observed(kind, items=[name], points=None if kind == "score" else 8)
    abilities = np.linspace(fit.axis.low, fit.axis.high, 80)
    if kind == "score":
        labels = labels_of(fits) if len(fits) > 1 else []
    else:
        tables = fit.predict(abilities, kind, items=[name]).partition_by("category")
        by_category = {table["category"][0]: table["estimate"] for table in tables}
        shown = list(by_category)
        if model.options:
            shown.sort(key=lambda option: (option in (BLANK, OTHER), option))
        keys = {option for option, points in zip(model.options or (), model.points, strict=False) if points > 0}
        labels = [_label((renamed or {}).get(category, category), kind, category in keys) for category in shown]
    heading = _HEADINGS.get(kind) or score_heading(model.points)
    figure, axes = canvas(fit.axis.label, heading, item_title(model.name) if title else None, size=size, legend=labels)
    if kind == "score":
        for place, overlaid in enumerate(fits):
            table = overlaid.predict(abilities, items=[name])
            line(axes, abilities, table["estimate"].to_numpy(), place, 1.6 if place else 2)
        if len(fits) == 1:
            axes.fill_between(abilities, *table["lower", "upper"].to_numpy().T, color=BLUE, alpha=0.16, linewidth=0)
        observed_dots(axes, observed, INK, "o", 60)
    else:
        for place, category in enumerate(shown):
            colour, dash, marker = series(place)
            dash = ("-" if category in keys else "--") if model.options else dash
            axes.plot(abilities, by_category[category], dash, color=colour, linewidth=2 if dash == "-" else 1.6)
            observed_dots(axes, observed.filter(category=category), colour, marker, 22)
    if labels:
        legend(axes, labels)
    limit(axes, model.points if kind == "score" else np.array([0.0, 1.0]))
    return figure


def curves(fit: Fit, items: Iterable[str] | None = None) -> Figure:
    """The characteristic curves (expected scores) of these `items`, or of all, in one plot. Up to 24 are named.

    >>> figure = ogive.plots.curves(ogive.regress(np.tri(9, 4)), ["2", "3"])
    """
    indices = fit.curves.indices(items)
    abilities = np.linspace(fit.axis.low, fit.axis.high, 80)
    models = [fit.curves.models[index] for index in indices]
    names = [model.name for model in models] if len(models) <= _MOST_NAMED else []
    points = [model.points for model in models]
    scores = np.concatenate(points) if all(map(len, points)) else np.zeros(0)  # a linear item has no limits
    title = "Item characteristic curves"
    figure, axes = canvas(fit.axis.label, score_heading(scores), title, size=(7.6, 4.8), legend=names)
    for place, estimates in enumerate(fit.expected_scores(abilities)[:, indices].T):
        colour, dash, _ = series(place if names else 0)
        axes.plot(abilities, estimates, dash, color=colour, linewidth=1.4, alpha=1 if names else 0.3)
    if names:
        legend(axes, names)
    limit(axes, scores)
    return figure


def empirical(statistics: Classical, name: str, width: float = 2) -> Figure:
    """The mean of the item `name` in bins of the total score, each `width` points wide: its curve, with no model.

    >>> figure = ogive.plots.empirical(ogive.classical(np.tri(9, 4)), "2", width=1)
    """
    bins = statistics.bins(width, items=[name]).drop_nulls()
    binary = set(statistics.data.item(name).points.tolist()) <= {0, 1}
    figure, axes = canvas("Total score", "Proportion correct" if binary else "Mean score", item_title(name))
    axes.plot(bins["mean_total"], bins["observed"], color=GREY, linewidth=1)
    observed_dots(axes, bins.rename({"mean_total": "ability"}), BLUE, "o", 90)
    limit(axes, statistics.data.item(name).points)
    return figure


def item_title(name: str) -> str:
    return f"Item {name}" if name.isdecimal() else name


def score_heading(points: Floats) -> str:
    return "Proportion correct" if set(points.tolist()) == {0, 1} else "Mean score"


def _label(category: str, kind: str, is_key: bool) -> str:
    if kind == "cumulative":
        return f"{category} or more"
    return f"{shortened(category, 12)} (key)" if is_key else category


def observed_dots(axes: Axes, table: pl.DataFrame, colour: str, marker: str, largest: float) -> None:
    """Each with an area that follows its count."""
    x, y, counts = table.select("ability", "observed", "n").to_numpy().T
    areas = 4 + largest * counts / np.max(counts, initial=1e-9)
    axes.scatter(x, y, areas, color=colour, marker=marker, alpha=0.55, linewidths=0, clip_on=False, zorder=3)


def limit(axes: Axes, points: Floats) -> None:
    axes.margins(x=0.02)
    if len(points) and (span := np.ptp(points)):
        axes.set_ylim(points.min() - 0.02 * span, points.max() + 0.02 * span)
