"""The Wright map: people and items on one scale."""

import numpy as np
from matplotlib.figure import Figure

from ogive.analyses.fit import Fit
from ogive.plots.style import BLUE, GREY, INK, TITLE, Plot, dress, plain
from ogive.wording import counted, listing

_ROWS = 34
_LETTERS_TO_AN_INCH = 14.5


def wright_map(fit: Fit, *, width: float = 7.6) -> Figure:
    """People's abilities beside the items' difficulties. A rating is where its expected score is halfway.

    Items are listed in rows, so that no labels overlap. An item whose curve is flat has no place, and is counted below.

    >>> figure = ogive.plots.wright_map(ogive.calibrate(np.tri(9, 4)))
    """
    (abilities, counts), locations, axis = fit.distribution(), fit.locations(), fit.axis
    placed = ~np.isnan(locations)
    # An item that is far beyond everyone would squeeze the rest together, so it is listed at the end, with an arrow.
    near = np.clip(locations[placed], abilities.min() - axis.sd, abilities.max() + axis.sd)
    ends = near.min(initial=abilities.min()), near.max(initial=abilities.max())
    step = (ends[1] - ends[0] or 1) / (_ROWS - 1)
    edges = ends[0] + step * (np.arange(_ROWS + 1) - 0.5)
    figure = Plot(figsize=(width, 6.2))
    people = figure.add_axes((0.72 / width, 0.1, 1.5 / width, 0.83))
    items = figure.add_axes((2.28 / width, 0.1, 1 - 2.38 / width, 0.83), sharey=people)
    dress(people, "People", axis.label)
    people.barh(edges[:-1] + step / 2, np.histogram(abilities, edges, weights=counts)[0], 0.85 * step, color=BLUE)
    people.locator_params(axis="x", nbins=3)
    people.locator_params(axis="y", nbins=9)
    people.invert_xaxis()
    people.set_ylim(edges[0], edges[-1])
    items.set_axis_off()
    items.axvline(0, color=GREY, linewidth=1.6)
    items.set_xlim(0, 1)
    rows = np.clip(np.searchsorted(edges, locations) - 1, 0, _ROWS - 1)
    arrows = np.select([locations > edges[-1], locations < edges[0]], [" ↑", " ↓"], "").tolist()
    for row in np.unique(rows[placed]):
        members = [index for index in np.argsort(locations) if placed[index] and rows[index] == row]
        names = [fit.curves.names[index] + arrows[index] for index in members]
        line, size = _line(names, (width - 2.5) * _LETTERS_TO_AN_INCH)
        items.text(0.015, edges[row] + step / 2, line, va="center", fontsize=size, color=INK)
    figure.text(0.72 / width, 0.958, "Wright map: hardest items at the top", **TITLE)
    if len(absent := np.flatnonzero(~placed).tolist()):
        names = [fit.curves.names[index] for index in absent]
        said = listing(names, 3) if len(listing(names, 3)) < 44 else counted(len(names), "item")
        figure.text(2.36 / width, 0.035, plain(f"No difficulty to show: {said}", 80), fontsize=8, color=GREY)
    return figure


def _line(names: list[str], room: float) -> tuple[str, float]:
    """As many names as fit, in smaller type if that lets all of them in."""
    labels = [plain(name, max(12, int(room / len(names)) - 2)) for name in names]
    size = float(np.clip(8 * room / len(", ".join(labels)), 6.5, 8))
    fitting = np.cumsum([len(label) + 2 for label in labels]) - 2 <= room * 8 / size + 1e-9
    if fitting.all():
        return ", ".join(labels), size
    shown = max(1, int(fitting.sum()) - 2)
    return f"{', '.join(labels[:shown])} and {len(labels) - shown:,} more", size
