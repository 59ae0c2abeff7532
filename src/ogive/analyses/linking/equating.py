"""What a total on one form is worth on another, once both are on one scale."""

import numpy as np
import polars as pl

from ogive.analyses.banks.scoring import conversion_table
from ogive.analyses.irt.groups import Group
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.ranks import mid_ranks
from ogive.analyses.result import tidy
from ogive.arrays import Floats


def equating_table(new: ItemParameters, base: ItemParameters, population: Group) -> pl.DataFrame:
    (totals, shares), (base_totals, base_shares) = (
        conversion_table(form, population, population).select("total", "share").to_numpy().T for form in (new, base)
    )
    theta, true_scores = _by_true_score(new, base, population, totals, base_totals)
    # Each of the base's totals is spread evenly to halfway to its neighbours, so that every percentile has a total.
    steps = np.diff(base_totals)
    edges = np.concatenate(
        [[base_totals[0] - steps[0] / 2], base_totals[:-1] + steps / 2, [base_totals[-1] + steps[-1] / 2]]
    )
    observed = np.interp(mid_ranks(shares), np.concatenate([[0], np.cumsum(base_shares)]), edges)
    return tidy({"total": totals, "theta": theta, "true_score": true_scores, "observed_score": observed})


def _by_true_score(
    new: ItemParameters, base: ItemParameters, population: Group, totals: Floats, base_totals: Floats
) -> tuple[Floats, Floats]:
    """A total that no ability leads to, such as one under the guessing level, is joined to the forms' ends linearly."""
    levels = population.mean + population.sd * np.sinh(np.linspace(-4.5, 4.5, 4001))
    own, other = (
        form.expected_scores(levels)[:, form.known].sum(axis=1) + form.constant_points for form in (new, base)
    )
    # Items with negative slopes bend the curves back at the far ends, so only the rise around the mean is used.
    falling = np.flatnonzero((np.diff(own) <= 1e-12) | (np.diff(other) < 0))
    middle = len(levels) // 2
    rise = slice(falling[falling < middle].max(initial=-1) + 1, falling[falling >= middle].min(initial=len(levels)) + 1)
    theta = np.interp(totals, own[rise], levels[rise], left=np.nan, right=np.nan)
    known, wanted = (
        np.concatenate([ends[:1], curve[rise], ends[-1:]]) for ends, curve in ((totals, own), (base_totals, other))
    )
    return theta, np.interp(totals, known, wanted)
