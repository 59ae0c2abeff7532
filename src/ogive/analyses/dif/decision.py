"""The one decision on each test: its ETS class, and whether it is flagged."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ogive.analyses.dif.contrast import THRESHOLDS, ItemTest
from ogive.analyses.result import tidy
from ogive.analyses.statuses import in_words
from ogive.analyses.uncertainty import ONE_SIDED_95, benjamini_hochberg, chi_square_p

LEVEL = 0.05


def results_table(tests: Mapping[tuple[str, str], ItemTest]) -> pl.DataFrame:
    """From tests by item and group. As at ETS, a class rests on the plain p; a flag needs B or C and the adjusted p."""
    (items, groups), outcomes = zip(*tests, strict=True), tests.values()
    statistic, df, effect = np.array([outcome[:3] for outcome in outcomes], float).T
    p = chi_square_p(statistic, df)
    p_adjusted = benjamini_hochberg(p)
    categories = [_ets_class(*pair) for pair in zip(outcomes, p <= LEVEL, strict=True)]
    table = {
        "item": items,
        "group": groups,
        "statistic": statistic,
        "df": df,
        "p": p,
        "p_adjusted": p_adjusted,
        "effect": effect,
        "effect_kind": [outcome.kind and outcome.kind.value for outcome in outcomes],
        "category": categories,
        "flagged": np.array([category in ("B", "C") for category in categories]) & (p_adjusted <= LEVEL),
        "status": [f"{test.status}: {in_words(test.causes)}" if test.causes else test.status for test in outcomes],
    }
    return tidy(**table).cast({"df": pl.Int64})


def _ets_class(outcome: ItemTest, significant: bool) -> str | None:
    if outcome.kind is None:
        return None
    (moderate, large), size = THRESHOLDS[outcome.kind], abs(outcome.effect)
    if not significant or size < moderate:
        return "A"
    return "C" if size >= large and size - ONE_SIDED_95 * outcome.error > moderate else "B"
