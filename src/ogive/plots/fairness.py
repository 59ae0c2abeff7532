"""Plots of the `result` of `dif`. Every mark of a flag here is read from its table."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from ogive.analyses.dif import Dif
from ogive.analyses.dif.contrast import THRESHOLDS
from ogive.analyses.regression.regressed import Regression
from ogive.errors import InputError
from ogive.plots.item_curves import item_title, limit, observed_dots, score_heading
from ogive.plots.style import BLUE, FAINT, GREY, INK, ORANGE, SIZE, Size, canvas, legend, line, plain, series

_MOST_ROWS = 45


def dif_item(result: Dif, name: str, *, size: Size = SIZE) -> Figure:
    """Each group's curve for the item `name` on the matching score, over its observed means.

    >>> result = ogive.dif(np.random.default_rng(0).integers(0, 2, (80, 4)), ["a", "b"] * 40)
    >>> figure = ogive.plots.dif_item(result, "1")
    """
    fits = _some(result.regressions(name))
    first = next(iter(fits.values()))
    model = first.curves.models[0]
    rows = result.items.filter(pl.col("item") == model.name)
    if rows["flagged"].any():
        decision = f"flagged, class {rows.filter('flagged')['category'].max()!s}"
    elif rows["category"].count():
        decision = "not flagged"
    else:
        decision = "not judged"
    title = f"{item_title(model.name)[:30]}: {decision}"
    figure, axes = canvas(first.axis.label, score_heading(model.points), title, size=size, legend=list(fits))
    for place, fit in enumerate(fits.values()):
        colour, _, marker = series(place)
        levels = np.linspace(fit.axis.low, fit.axis.high, 80)
        line(axes, levels, fit.expected_scores(levels)[:, 0], place)
        observed_dots(axes, fit.observed(points=12), colour, marker, 40)
    legend(axes, list(fits))
    limit(axes, np.concatenate([fit.curves.models[0].points for fit in fits.values()]))
    return figure


def dif_totals(result: Dif, *, size: Size = SIZE) -> Figure:
    """Each group's expected total at each score on the anchors: what the flagged items add up to.

    >>> result = ogive.dif(np.random.default_rng(0).integers(0, 2, (80, 4)), ["a", "b"] * 40)
    >>> figure = ogive.plots.dif_totals(result)
    """
    fits = _some(result.regressions())
    first = next(iter(fits.values()))
    figure, axes = canvas(first.axis.label, "Expected total", "Expected total by group", size=size, legend=list(fits))
    for place, fit in enumerate(fits.values()):
        levels = np.linspace(fit.axis.low, fit.axis.high, 80)
        constants = [item.mean for item in fit.hypothesis.answers]
        totals = np.nansum(np.where(fit.curves.known, fit.expected_scores(levels), constants), axis=1)
        line(axes, levels, totals, place)
    legend(axes, list(fits))
    return figure


def dif_effects(result: Dif, *, width: float = 6.4) -> Figure:
    """Each item's effect, against the band in which an effect is too small to matter. A long test shows the largest.

    >>> result = ogive.dif(np.random.default_rng(0).integers(0, 2, (80, 4)), ["a", "b"] * 40)
    >>> figure = ogive.plots.dif_effects(result)
    """
    least = pl.col("effect_kind").replace_strict({kind: moderate for kind, (moderate, _) in THRESHOLDS.items()})
    rows = result.items.drop_nulls("effect").with_columns(relative=pl.col("effect") / least).with_row_index()
    if rows.is_empty():
        raise InputError("No item could be judged, so there are no effects to show.")
    title = "DIF effect sizes" + (f" (largest {_MOST_ROWS})" if len(rows) > _MOST_ROWS else "")
    rows = rows.top_k(_MOST_ROWS, by=["flagged", pl.col("relative").abs()]).sort("index")
    labels = [
        plain(item if len(result.groups) == 2 else f"{item[:16]}, {group}", 26)
        for item, group in rows.select("item", "group").rows()
    ]
    heading = "ETS delta" if (rows["effect_kind"] == "delta").all() else "Effect size, over the threshold of class B"
    left = 0.25 + 0.072 * max(map(len, labels))
    figure, axes = canvas(heading, "", title, size=(width, 1.5 + 0.17 * len(rows)), left=left)
    effects, flagged, places = rows["relative"].to_numpy(), rows["flagged"].to_numpy(), np.arange(len(rows))
    axes.grid(visible=False)
    axes.axvspan(-1, 1, color=FAINT, linewidth=0)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(places, 0, effects, color=np.where(flagged, ORANGE, BLUE).tolist(), linewidth=1)
    for which, colour, marker in ((~flagged, BLUE, "o"), (flagged, ORANGE, "D")):
        axes.scatter(effects[which], places[which], 24, color=colour, marker=marker, zorder=3)
    reach = max(2.0, 1.1 * np.abs(effects).max())
    axes.set_yticks(places, labels, fontsize=8)
    axes.set(xlim=(-reach, reach), ylim=(len(rows) - 0.3, -2))
    focal = f"group {rows['group'][0]}" if len(result.groups) == 2 else "the named group"
    reference = f"group {result.reference}"
    for x, side, words in ((-0.98, "left", f"← {focal} scores lower"), (0.98, "right", f"{reference} scores lower →")):
        axes.text(x * reach, -1.2, plain(words, 44), ha=side, va="center", fontsize=8, color=INK)
    return figure


def _some(fits: dict[str, Regression]) -> dict[str, Regression]:
    if not fits:
        raise InputError("No group has enough people, with scores that vary, for a curve.")
    return fits
