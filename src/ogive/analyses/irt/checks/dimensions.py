"""Parallel analysis against the fitted model (Drasgow and Lissak 1983).

The eigenvalues of the items' correlations are set beside those of answers simulated from the model, with the same
gaps. Unlike independent noise, that baseline has the spurious factors that come from items of unlike difficulty.
"""

import numpy as np
import polars as pl

from ogive.analyses.irt.sample import Sample
from ogive.analyses.pairs import PairwiseMoments
from ogive.analyses.result import tidy
from ogive.arrays import Floats, Integers
from ogive.data.item import compact
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.progress import announce

MOST_PEOPLE = 3_000
MOST_ITEMS = 500
_SIMULATIONS = 99
_SHOWN = 10


def parallel_analysis(sample: Sample) -> pl.DataFrame:
    if sample.adaptive:
        raise InputError("Correlations say nothing of dimensions here, as people's items depend on their ability.")
    if len(sample.models) > MOST_ITEMS:
        raise InputError(f"Parallel analysis takes up to {MOST_ITEMS} items. Calibrate a part of them.")
    rows = sample.at_most(MOST_PEOPLE)
    given = sample.categories(rows)
    weights = Weights(len(rows), None, sample.weights[rows].sampling)
    present = [compact(row >= 0) for row in given]

    def eigenvalues(categories: Integers) -> Floats:
        scores = np.take_along_axis(sample.curves.points, categories, axis=1)
        pairs = PairwiseMoments.of([(who, row[who]) for who, row in zip(present, scores, strict=True)], weights)
        return np.linalg.eigvalsh(np.nan_to_num(pairs.correlations))[::-1][:_SHOWN]

    random, simulated = np.random.default_rng(0), []
    shares = np.cumsum(sample.populations, axis=1)
    below = np.cumsum(sample.probabilities, axis=1)[:, :-1]
    shares = (shares / shares[:, -1:])[sample.groups.codes[rows]]
    for done in range(1, _SIMULATIONS + 1):
        nodes = (random.random((len(rows), 1)) > shares).sum(axis=1)
        simulated.append(eigenvalues((random.random((len(given), 1, len(rows))) > below[:, :, nodes]).sum(axis=1)))
        announce("Parallel analysis", done / _SIMULATIONS)
    observed = eigenvalues(given)
    p = (1 + (np.array(simulated) >= observed).sum(axis=0)) / (1 + _SIMULATIONS)
    return tidy(
        dimension=np.arange(1, len(observed) + 1),
        eigenvalue=observed,
        expected=np.mean(simulated, axis=0),
        upper=np.quantile(simulated, 0.95, axis=0),
        p=np.concatenate([[np.nan], p[1:]]),
        kept=np.concatenate([[True], np.logical_and.accumulate(p[1:] <= 0.05)]),
    )
