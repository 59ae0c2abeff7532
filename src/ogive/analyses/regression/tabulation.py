"""Each item's answers, counted at each distinct value of the predictors. A fit to these is the fit to the people."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.analyses.regression.predictors import Ability, Covariate
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.data.totals import distinct_values
from ogive.progress import announce


@dataclass(frozen=True)
class Tabulation:
    variables: Floats
    """Items x (ability and covariates) x rows. The first dimension is 1 where the items share their rows."""
    rows: Sequence[Integers]
    """For each item, the row of each person who answered it."""
    items: Sequence[Item]
    models: Sequence[ItemModel]

    def counts(self, which: Sequence[int], *, squared: bool = False) -> Floats:
        """Items x categories x rows, of weights or of their squares."""
        size = self.variables.shape[2]
        categories = max(self.models[index].family.categories for index in which)
        plain = self.items[0].weights.given is None
        # A criterion can have a row for each of a million people, so plain counts are kept small.
        most = max(self.items[index].size for index in which) if size < 1000 else self._most_in_a_row
        counts = np.zeros((len(which), categories, size), np.min_scalar_type(most) if plain else float)
        for target, index in zip(counts, which, strict=True):
            item = self.items[index]
            codes = self.models[index].coded(item).codes.astype(np.min_scalar_type(categories * size))
            cells = codes * size + self.rows[index]
            weights = item.weights.squares if squared and not plain else item.weights.given
            target[:] = np.bincount(cells, weights, categories * size).reshape(categories, size)
        return counts

    def moments(self, which: Sequence[int], *, squared: bool = False) -> Floats:
        """Items x 3 x rows: see `Squares`."""
        size = self.variables.shape[2]
        moments = np.zeros((len(which), 3, size))
        for (counts, means, within), index in zip(moments, which, strict=True):
            item, model, rows = self.items[index], self.models[index], self.rows[index]
            scores = model.coded(item).codes if model.family.categories else item.scores
            weights = item.weights.squares if squared else item.weights.each
            counts[:] = np.bincount(rows, weights, size)
            np.divide(np.bincount(rows, weights * scores, size), counts, out=means, where=counts > 0)
            within[:] = np.bincount(rows, weights * (scores - means[rows]) ** 2, size)
        return moments

    def sizes(self, index: int) -> Floats:
        """How many people are in each row, for one item."""
        return np.bincount(self.rows[index], self.items[index].weights.given, self.variables.shape[2]).astype(float)

    def all_sizes(self) -> Floats:
        """Items x rows. Without gaps, that is one row seen many times."""
        count, size = len(self.rows), self.variables.shape[2]
        if all(rows is self.rows[0] for rows in self.rows):
            return np.broadcast_to(self.sizes(0), (count, size))
        return np.fromiter(map(self.sizes, range(count)), (float, size), count)

    def variables_of(self, which: Sequence[int]) -> Floats:
        return self.variables[list(which)] if len(self.variables) > 1 else self.variables

    @cached_property
    def _most_in_a_row(self) -> int:
        return max(int(np.bincount(rows).max(initial=0)) for rows in self.rows)


def tabulate(
    data: Responses,
    items: Sequence[Item],
    models: Sequence[ItemModel],
    ability: Ability,
    covariates: Sequence[Covariate],
    kept: Flags,
) -> Tabulation:
    """`items` hold the answers of the people who are `kept`."""
    others = [each.values for each in covariates]
    if ability.values is not None and 2 * sum(len(item.answers.codes) for item in items) > kept.sum() * len(items):
        variables, of_kept = distinct_rows([column[kept] for column in (ability.values, *others)])
        rows = np.zeros(len(kept), of_kept.dtype)
        rows[kept] = of_kept
        of_each = [rows if isinstance(item.who, slice) else rows[item.who] for item in items]
        return Tabulation(variables[None], of_each, items, models)

    # Rest scores differ from item to item, and so do the people in sparse data. Their values may be the same even so.
    tables = []
    for item in items:
        tables.append(distinct_rows([ability.on(item, data), *(column[item.who] for column in others)]))
        announce("Tabulating", len(tables) / len(items))
    most = max(1, *(distinct.shape[1] for distinct, _ in tables))
    variables, places = distinct_rows(list(np.hstack([distinct for distinct, _ in tables])))
    if 0 < variables.shape[1] <= 2 * most:
        of_item = np.split(places, np.cumsum([distinct.shape[1] for distinct, _ in tables])[:-1])
        shared = [place.take(rows) for place, (_, rows) in zip(of_item, tables, strict=True)]
        return Tabulation(variables[None], shared, items, models)
    variables = np.zeros((len(items), 1 + len(others), most))
    for target, (distinct, _) in zip(variables, tables, strict=True):
        target[:] = distinct[:, -1:] if distinct.size else 0  # rows that nobody has repeat the last
        target[:, : distinct.shape[1]] = distinct
    return Tabulation(variables, [rows for _, rows in tables], items, models)


def distinct_rows(columns: list[Floats]) -> tuple[Floats, Integers]:
    """The distinct combinations, as variables x rows, and which each person has."""
    levels, rows = distinct_values(columns[0])
    variables = levels[None]
    for column in columns[1:]:
        levels, codes = distinct_values(column)
        pairs, rows = np.unique(rows * len(levels) + codes, return_inverse=True)
        variables = np.vstack([variables[:, pairs // max(len(levels), 1)], levels[pairs % max(len(levels), 1)]])
    return variables, rows.astype(np.min_scalar_type(variables.shape[1]))
