"""Each item's answers, counted at each distinct value of the predictors. A fit to these is the fit to the people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.analyses.regression.predictors import Ability, Covariate
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.progress import announce
from ogive.wording import listing


@dataclass(frozen=True)
class Terms:
    """Ability, then the covariates, then their products with ability.

    The solver works on standardised terms, so that a height in millimetres is as well conditioned as a z-score.
    """

    covariates: Sequence[Covariate]
    means: Floats
    sds: Floats
    """Of ability and of each covariate."""

    @property
    def labels(self) -> tuple[str, ...]:
        main = [each.label for each in self.covariates]
        return *main, *(f"ability:{main[index - 1]}" for index in self._interacting)

    def expanded(self, variables: Floats) -> Floats:
        """From ability and covariates to all the terms, along the last axis but one."""
        if not self._interacting:
            return variables
        return np.concatenate([variables, variables[..., :1, :] * variables[..., self._interacting, :]], axis=-2)

    def standardised(self, variables: Floats) -> Floats:
        return self.expanded((variables - self.means[:, None]) / self.sds[:, None])

    def at(self, ability: Floats, given: Mapping[str, object]) -> Floats:
        if unknown := given.keys() - {each.variable for each in self.covariates}:
            raise InputError(f"{min(unknown)!r} is not a covariate of this fit.")
        values = [
            each.at(given[each.variable]) if each.variable in given else mean
            for each, mean in zip(self.covariates, self.means[1:], strict=True)
        ]
        return self.expanded(np.array(np.broadcast_arrays(ability, *values)))

    @property
    def from_standard(self) -> Floats:
        """Each term as a constant plus multiples of the standardised terms."""
        count = len(self.means)
        matrix = np.zeros((count + len(self._interacting), 1 + count + len(self._interacting)))
        matrix[:count, 0], matrix[:count, 1 : count + 1] = self.means, np.diag(self.sds)
        for row, index in enumerate(self._interacting, count):
            parts = np.outer([self.means[index], self.sds[index]], [self.means[0], self.sds[0]])
            matrix[row, [0, 1, 1 + index, 1 + row]] = parts.ravel()
        return matrix

    @cached_property
    def _interacting(self) -> list[int]:
        return [index for index, each in enumerate(self.covariates, 1) if each.interacts]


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
        size, categories = self.variables.shape[2], max(self.models[index].family.categories for index in which)
        plain = self.items[0].weights.given is None
        # A criterion can have a row for each of a million people, so plain counts are kept small.
        most = max(self.items[index].size for index in which) if size < 1000 else self._most_in_a_row
        counts = np.zeros((len(which), categories, size), np.min_scalar_type(most) if plain else float)
        for target, index in zip(counts, which, strict=True):
            item = self.items[index]
            cells = (
                self.models[index].coded(item).codes.astype(np.min_scalar_type(categories * size)) * size
                + self.rows[index]
            )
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
        complete = len(self.variables) == 1 and isinstance(self.items[index].who, slice)
        return self._sizes_of_everyone if complete else self._sizes(index)

    @cached_property
    def _sizes_of_everyone(self) -> Floats:
        return self._sizes(next(index for index, item in enumerate(self.items) if isinstance(item.who, slice)))

    def _sizes(self, index: int) -> Floats:
        return np.bincount(self.rows[index], self.items[index].weights.given, self.variables.shape[2]).astype(float)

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
        variables, of_kept = _distinct([column[kept] for column in (ability.values, *others)])
        rows = np.zeros(len(kept), of_kept.dtype)
        rows[kept] = of_kept
        return Tabulation(variables[None], [rows[item.who] for item in items], items, models)

    # Rest scores differ from item to item, and so do the people in sparse data.
    tables = []
    for item in items:
        tables.append(_distinct([ability.on(item, data), *(column[item.who] for column in others)]))
        announce("Tabulating", len(tables) / len(items))
    variables = np.zeros((len(items), 1 + len(others), max(1, *(own.shape[1] for own, _ in tables))))
    for target, (own, _) in zip(variables, tables, strict=True):
        target[:, : own.shape[1]], target[:, own.shape[1] :] = own, own[:, -1:] if own.size else 0
    return Tabulation(variables, [rows for _, rows in tables], items, models)


def terms_of(table: Tabulation, sizes: Floats, covariates: Sequence[Covariate]) -> Terms:
    """`sizes` is items x rows. Means and SDs are over all answers."""
    weights = sizes.sum(axis=0) if len(table.variables) == 1 else sizes.ravel()
    columns = np.hstack(list(table.variables))
    means = np.average(columns, axis=1, weights=weights)
    sds = np.sqrt(np.average((columns - means[:, None]) ** 2, axis=1, weights=weights))
    terms = Terms(covariates, means, np.where(sds > 1e-12 * np.abs(means), sds, 1))
    if covariates:
        design = np.vstack([np.ones(len(weights)), terms.standardised(columns)]) * np.sqrt(weights / weights.sum())
        apart = np.zeros(len(design))
        apart[: design.shape[1]] = np.abs(np.diagonal(np.linalg.qr(design.T, mode="r")))
        if redundant := [label for label, own in zip(terms.labels, apart[2:], strict=True) if own < 1e-6]:
            raise InputError(
                f"The effect of {listing(redundant)} cannot be estimated: among the people fitted, it is constant or "
                "follows from ability and the other covariates. Leave it out."
            )
    return terms


def _distinct(columns: list[Floats]) -> tuple[Floats, Integers]:
    """The distinct combinations, as variables x rows, and which each person has."""
    levels = np.unique(columns[0])
    variables, rows = levels[None], np.searchsorted(levels, columns[0])
    for column in columns[1:]:
        levels, own = np.unique(column, return_inverse=True)
        pairs, rows = np.unique(rows * len(levels) + own, return_inverse=True)
        variables = np.vstack([variables[:, pairs // max(len(levels), 1)], levels[pairs % max(len(levels), 1)]])
    return variables, rows.astype(np.min_scalar_type(variables.shape[1]))
