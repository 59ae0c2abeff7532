"""Plots of results. Each returns a matplotlib `Figure`; save one with `figure.savefig("name.png")`.

Where a plot takes a `size`, that is its width and height in inches. A `width` is in inches too.

>>> figure = ogive.plots.scores(ogive.classical(np.tri(9, 4)))
"""

from ogive.plots.fairness import dif_effects, dif_item, dif_totals
from ogive.plots.item_curves import curves, empirical, item
from ogive.plots.measurement import expected_total, information, probabilities, recovery, scree, standard_error
from ogive.plots.overview import difficulty_discrimination, scores
from ogive.plots.wright import wright_map

__all__ = [
    "curves",
    "dif_effects",
    "dif_item",
    "dif_totals",
    "difficulty_discrimination",
    "empirical",
    "expected_total",
    "information",
    "item",
    "probabilities",
    "recovery",
    "scores",
    "scree",
    "standard_error",
    "wright_map",
]
