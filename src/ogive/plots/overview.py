"""The classical picture of a test."""

from collections.abc import Collection

import numpy as np
from matplotlib.figure import Figure

from ogive.analyses.classical.statistics import Classical
from ogive.plots.style import BLUE, GREY, INK, ORANGE, SIZE, Size, canvas, plain

_MOST_LABELS = 30


def scores(statistics: Classical, *, size: Size = SIZE) -> Figure:
    """The distribution of total scores, with the pass mark if there is one.

    >>> figure = ogive.plots.scores(ogive.classical(np.tri(9, 4), pass_mark=3))
    """
    data = statistics.data
    known = ~np.isnan(data.totals.prorated)
    totals = data.totals.prorated[known]
    heading = "Prorated total" if data.totals.has_gaps else "Total score"
    figure, axes = canvas(heading, "People", "Score distribution", size=size)
    # Bars are a whole number of steps wide, or some would hold more possible totals than others.
    step = float(np.diff(np.unique(totals)).min(initial=1))
    width = step * np.ceil(max(float(np.ptp(totals)), step) / step / np.clip(len(totals) // 2, 10, 40))
    edges = np.arange(totals.min() - step / 2, totals.max() + width, width)
    counts = np.histogram(totals, edges, weights=data.weights[known].given)[0]
    axes.bar(edges[:-1] + width / 2, counts, 0.9 * width, color=BLUE)
    if statistics.pass_mark is not None:
        top = statistics.pass_mark - step / 2, 1
        axes.axvline(top[0], color=ORANGE, linewidth=2)
        axes.annotate("pass mark", top, (4, -10), ("data", "axes fraction"), "offset points", color=ORANGE, fontsize=9)
        axes.margins(y=0.12)
    return figure


def difficulty_discrimination(statistics: Classical, marked: Collection[str] = (), *, size: Size = SIZE) -> Figure:
    """Each item's difficulty against its item-rest correlation. `marked` items stand out, and are named first.

    >>> figure = ogive.plots.difficulty_discrimination(ogive.classical(np.tri(9, 4)), marked=["2"])
    """
    table = statistics.items.drop_nulls(["difficulty", "item_rest"])
    headings = "Difficulty (mean, as a share of the range)", "Item-rest correlation"
    figure, axes = canvas(*headings, "Difficulty and discrimination", size=size)
    x, y, names = table["difficulty"].to_numpy(), table["item_rest"].to_numpy(), table["item"].to_list()
    flagged = np.array([name in marked for name in names], bool)
    axes.axhline(0, color=GREY, linewidth=0.8)
    for which, colour, marker in ((~flagged, BLUE, "o"), (flagged, ORANGE, "D")):
        axes.scatter(x[which], y[which], 26, color=colour, marker=marker, linewidths=0, alpha=0.85, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(min(y.min(initial=0) - 0.05, -0.05), max(y.max(initial=0) + 0.1, 0.5)))
    inches = axes.transData.transform(np.column_stack([x, y])) / figure.dpi
    taken = [(*(spot - 0.03), *(spot + 0.03)) for spot in inches]
    named = len(names) if len(names) <= _MOST_LABELS else min(flagged.sum(), _MOST_LABELS)
    for index in np.argsort(~flagged, kind="stable")[:named]:
        label, (across, up) = plain(names[index], 14), inches[index]
        width = 0.07 * len(label)
        for left, bottom in ((0.06, -0.055), (-0.06 - width, -0.055), (-width / 2, 0.05), (-width / 2, -0.16)):
            box = (across + left, up + bottom, across + left + width, up + bottom + 0.11)
            if box[0] > 0.75 and box[2] < size[0] and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                spot, offset = (x[index], y[index]), (72 * (left + width / 2), 72 * bottom + 1)
                axes.annotate(label, spot, offset, textcoords="offset points", ha="center", fontsize=8, color=INK)
                break
    return figure


def _overlap(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
