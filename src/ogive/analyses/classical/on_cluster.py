"""What the classical statistics need of people who are on a cluster: counts by total and option,
and sums of products.
"""

from typing import Self

import numpy as np
import polars as pl

from ogive.analyses.classical.cells import Cells, cells_of
from ogive.analyses.classical.reliability import MOST_ITEMS_FOR_OMEGA
from ogive.analyses.pairs import Pairs
from ogive.arrays import Floats
from ogive.data.column import Column
from ogive.data.item import Coded, Item
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses
from ogive.data.totals import Totals
from ogive.data.weights import Weights
from ogive.errors import InputError


class Pooled(Responses):
    """It has a row for each total, which stands for the people who got it."""

    cells: list[Cells]
    covariances: Floats | None

    @classmethod
    def gathered(cls, cluster: Cluster) -> Self:
        summary = cluster.pooled()
        parts = cluster.gathered(_counts, [item.name for item in summary.columns if item.size])
        table = pl.concat(own for own, _ in parts).group_by("item", "option", "total").sum().sort("total", "option")
        tables = table.partition_by("item", as_dict=True)
        cells = [_cells(item, tables.get((item.name,), table.clear())) for item in summary.columns]
        answered = [own for own in cells if own.item.size]
        levels, which = np.unique(answered[0].total, return_inverse=True)
        weights = Weights(len(levels), np.bincount(which, answered[0].weights.each).astype(float))
        totals = Totals(
            [Item("total", Coded(slice(None), np.arange(len(levels)), len(levels)), weights.each, levels)], weights
        )
        vars(totals).update(total=levels, answered=np.full(len(levels), len(answered)))

        made = cls.of(summary.columns, weights, (), summary.notes)
        means, people = np.array([own.item.mean for own in answered]), weights.people
        products = (
            None if parts[0][1] is None or people < 2 else np.sum([own for _, own in parts if own is not None], axis=0)
        )
        covariances = None if products is None else (products - people * np.outer(means, means)) / (people - 1)
        vars(made).update(totals=totals, cells=cells, covariances=covariances, _ids=Column.of_numbers("total", levels))
        return made


def _counts(data: Responses, answered: list[str]) -> tuple[pl.DataFrame, Floats | None]:
    data = data.select(answered)
    if data.totals.has_gaps or not all(item.size for item in data.columns):
        raise InputError(
            'On a cluster, classical statistics need a score on every item. If a gap scores 0, use blank="wrong".'
        )
    tables = [
        pl.DataFrame(
            {
                "item": own.item.name,
                "option": pl.Series(own.item.options).gather(own.codes),
                "total": own.total,
                "people": own.weights.each,
            }
        )
        for own in cells_of(data)
    ]
    products = None
    if len(answered) <= MOST_ITEMS_FOR_OMEGA:
        pairs = Pairs.of([(item.who, item.scores) for item in data.columns], data.weights, fewest=1)
        products = pairs.people * (pairs.products + pairs.means * pairs.means.T)
    return pl.concat(tables).group_by("item", "option", "total").sum(), products


def _cells(item: Item, table: pl.DataFrame) -> Cells:
    codes = np.array([item.options.index(option) for option in table["option"]], int)
    total = table["total"].to_numpy()
    return Cells(
        item, codes, total, np.round(total - item.points[codes], 9), Weights(len(codes), table["people"].to_numpy())
    )
