"""What the classical statistics need of people on a cluster: counts by total and option, and sums of products."""

import numpy as np
import polars as pl

from ogive.analyses.classical.cells import Cells, cells_of, tallied
from ogive.analyses.classical.reliability import MOST_ITEMS_FOR_OMEGA
from ogive.analyses.pairs import PairwiseMoments, score_columns
from ogive.arrays import Floats
from ogive.data.column import Column
from ogive.data.item import in_total
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses
from ogive.data.totals import Totals
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.messages import Message


def pooled(cluster: Cluster) -> tuple[Responses, list[Cells], Floats | None]:
    """Responses with a row for each total, which stands for those who got it; the items' cells; their covariances."""
    summary = cluster.pooled()
    answered, names = in_total(summary.columns), [item.name for item in summary.columns if item.size]
    tables, products = zip(*cluster.gathered(_counts, names), strict=True)
    table = pl.concat(tables).group_by("item", "option", "total").sum().sort("total", "option")
    by_item = table.partition_by("item", as_dict=True)
    cells = []
    for item in summary.columns:
        rows = by_item.get((item.name,), table.clear())
        codes = np.array([item.options.index(option) for option in rows["option"]], int)
        cells.append(tallied(item, codes, rows["total"].to_numpy(), rows["people"].to_numpy()))

    by_total = by_item[answered[0].name,].group_by("total", maintain_order=True).agg(pl.sum("people"))
    levels = by_total["total"].to_numpy()
    weights = Weights(len(levels), by_total["people"].to_numpy())
    totals = Totals(answered, weights, levels, np.full(len(levels), len(answered)))
    ids = Column.of_numbers("total", levels)
    data = Responses.of(summary.columns, weights, summary.notes, totals=totals, id_column=ids)
    if products[0] is None:
        return data, cells, None
    means, people = np.array([item.mean for item in answered]), weights.people
    return data, cells, (np.sum(products, axis=0) - people * np.outer(means, means)) / max(people - 1, 1)


def _counts(data: Responses, answered: list[str]) -> tuple[pl.DataFrame, Floats | None]:
    """For one partition: the people with each item, option and total; and the items' sums of products."""
    data = data.select(answered)
    if data.totals.has_gaps or not all(item.size for item in data.columns):
        template = "On a cluster, classical statistics need a score on every item. If a gap scores 0, use {blank}."
        raise InputError(Message(template, blank="wrong"))
    tables = []
    for cells in cells_of(data):
        options = pl.Series(cells.item.options).gather(cells.codes)
        columns = {"item": cells.item.name, "option": options, "total": cells.total, "people": cells.weights.each}
        tables.append(pl.DataFrame(columns))
    products = None
    if len(answered) <= MOST_ITEMS_FOR_OMEGA:
        pairs = PairwiseMoments.of(score_columns(in_total(data.columns)), data.weights, fewest=1)
        products = pairs.people * (pairs.products + pairs.means * pairs.means.T)
    return pl.concat(tables).group_by("item", "option", "total").sum(), products
