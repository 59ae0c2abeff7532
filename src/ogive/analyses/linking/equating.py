"""IRT true-score and observed-score equating: what a total on one form is worth on another, on a common scale."""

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
    padded = np.pad(base_totals, 1, "reflect", reflect_type="odd")
    edges = (padded[:-1] + padded[1:]) / 2
    observed = np.interp(mid_ranks(shares), np.concatenate([[0], np.cumsum(base_shares)]), edges)
    return tidy(total=totals, theta=theta, true_score=true_scores, observed_score=observed)


def _by_true_score(
    new: ItemParameters, base: ItemParameters, population: Group, totals: Floats, base_totals: Floats
) -> tuple[Floats, Floats]:
    """A total that no ability leads to, such as one under the guessing level, is joined to the forms' ends linearly."""
    levels = population.mean + population.sd * np.sinh(np.linspace(-4.5, 4.5, 4001))
    new_curve, base_curve = (
        form.expected_scores(levels)[:, form.known].sum(axis=1) + form.constant_points for form in (new, base)
    )
    # Items with negative slopes bend the curves back at the far ends, so only the rise around the mean is used.
    falling = np.flatnonzero((np.diff(new_curve) <= 1e-12) | (np.diff(base_curve) < 0))
    middle = len(levels) // 2
    rise = slice(falling[falling < middle].max(initial=-1) + 1, falling[falling >= middle].min(initial=len(levels)) + 1)
    theta = np.interp(totals, new_curve[rise], levels[rise], left=np.nan, right=np.nan)
    known = np.r_[totals[0], new_curve[rise], totals[-1]]
    wanted = np.r_[base_totals[0], base_curve[rise], base_totals[-1]]
    return theta, np.interp(totals, known, wanted)
