"""The classical picture of a test."""

from collections.abc import Collection

import numpy as np
from matplotlib.figure import Figure

from ogive.analyses.classical.statistics import Classical
from ogive.plots.style import BLUE, GREY, INK, ORANGE, Size, canvas, plain

_MOST_LABELS = 30


def scores(statistics: Classical, *, size: Size = (6.4, 4.0)) -> Figure:
    """The distribution of total scores, with the pass mark if there is one."""
    data = statistics.data
    known = ~np.isnan(data.totals.prorated)
    totals = data.totals.prorated[known]
    figure, axes = canvas("Prorated total" if data.totals.has_gaps else "Total score", "People", "Scores", size=size)
    # Bars are a whole number of steps wide, or some would hold more possible totals than others.
    step = float(np.diff(np.unique(totals)).min(initial=1))
    width = step * np.ceil(max(float(np.ptp(totals)), step) / step / np.clip(len(totals) // 2, 10, 40))
    edges = np.arange(totals.min() - step / 2, totals.max() + width, width)
    counts = np.histogram(totals, edges, weights=data.weights[known].given)[0]
    axes.bar(edges[:-1] + width / 2, counts, 0.9 * width, color=BLUE)
    if statistics.pass_mark is not None:
        axes.axvline(statistics.pass_mark - step / 2, color=ORANGE, linewidth=2)
        axes.annotate(
            "pass mark",
            (statistics.pass_mark - step / 2, 1),
            (4, -10),
            ("data", "axes fraction"),
            "offset points",
            color=ORANGE,
            fontsize=9,
        )
        axes.margins(y=0.12)
    return figure


def difficulty_discrimination(
    statistics: Classical, marked: Collection[str] = (), *, size: Size = (6.4, 4.0)
) -> Figure:
    """Each item's mean against its correlation with the rest. `marked` items stand out, and are named first."""
    table = statistics.items.drop_nulls(["difficulty", "item_rest"])
    figure, axes = canvas(
        "Mean, as a share of the item's range", "Correlation with the rest", "Ease and discrimination", size=size
    )
    x, y, names = table["difficulty"].to_numpy(), table["item_rest"].to_numpy(), table["item"].to_list()
    flagged = np.array([name in marked for name in names], bool)
    axes.axhline(0, color=GREY, linewidth=0.8)
    for which, colour, marker in ((~flagged, BLUE, "o"), (flagged, ORANGE, "D")):
        axes.scatter(x[which], y[which], 26, color=colour, marker=marker, linewidths=0, alpha=0.85, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(min(y.min(initial=0) - 0.05, -0.05), max(y.max(initial=0) + 0.1, 0.5)))
    inches = axes.transData.transform(np.column_stack([x, y])) / figure.dpi
    taken = [(*(spot - 0.03), *(spot + 0.03)) for spot in inches]
    for index in np.argsort(~flagged, kind="stable")[
        : _MOST_LABELS if len(names) <= _MOST_LABELS else min(flagged.sum(), _MOST_LABELS)
    ]:
        label, (across, up) = plain(names[index], 14), inches[index]
        width = 0.07 * len(label)
        for left, bottom in ((0.06, -0.055), (-0.06 - width, -0.055), (-width / 2, 0.05), (-width / 2, -0.16)):
            box = (across + left, up + bottom, across + left + width, up + bottom + 0.11)
            if box[0] > 0.75 and box[2] < size[0] and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                axes.annotate(
                    label,
                    (x[index], y[index]),
                    (72 * (left + width / 2), 72 * bottom + 1),
                    textcoords="offset points",
                    ha="center",
                    fontsize=8,
                    color=INK,
                )
                break
    return figure


def _overlap(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
