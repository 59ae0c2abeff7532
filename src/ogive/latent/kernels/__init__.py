"""The compiled loops over people, and the only code that knows about numba or SIMD.

Kernels work on *tables*, which have a column for each node of the grid. All that a caller needs to know is that the
number of nodes must come from `table_width`.
"""

from ogive.latent.kernels.lanes import table_width
from ogive.latent.kernels.lists import Lists
from ogive.latent.kernels.posteriors import Posteriors
from ogive.latent.kernels.score_products import Scores, score_products
from ogive.latent.kernels.totals import category_and_total_probabilities, total_probabilities

__all__ = [
    "Lists",
    "Posteriors",
    "Scores",
    "category_and_total_probabilities",
    "score_products",
    "table_width",
    "total_probabilities",
]
