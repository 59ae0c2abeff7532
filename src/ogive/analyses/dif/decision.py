"""The one decision on each test: its ETS class, and whether it is flagged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ogive.analyses.dif.contrast import THRESHOLDS, ItemTest
from ogive.analyses.result import tidy
from ogive.analyses.statuses import in_words
from ogive.analyses.uncertainty import ONE_SIDED_95, adjusted, chi_square_p

LEVEL = 0.05


class ResultRow(NamedTuple):
    item: str
    group: str
    sizes: tuple[int, int]
    """How many of the reference group answered the item, and how many of this one."""
    outcome: ItemTest


def results_table(rows: Sequence[ResultRow]) -> pl.DataFrame:
    """A class rests on the item's own p, as at ETS. A flag needs class B or C, and the adjusted p too."""
    items, groups, sizes, outcomes = zip(*rows, strict=True)
    statistic, df, effect = np.array([outcome[:3] for outcome in outcomes], float).T
    p = chi_square_p(statistic, df)
    p_adjusted = adjusted(p)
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
        "n_reference": [reference for reference, _ in sizes],
        "n_focal": [focal for _, focal in sizes],
        "status": [f"{test.status}: {in_words(test.causes)}" if test.causes else test.status for test in outcomes],
    }
    return tidy(table).cast({"df": pl.Int64})


def _ets_class(outcome: ItemTest, significant: bool) -> str | None:
    if outcome.kind is None:
        return None
    (moderate, large), size = THRESHOLDS[outcome.kind], abs(outcome.effect)
    if not significant or size < moderate:
        return "A"
    return "C" if size >= large and size - ONE_SIDED_95 * outcome.error > moderate else "B"
