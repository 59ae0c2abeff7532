"""The terms of a regression, and the way from the user's scales to the solver's and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.analyses.regression.predictors import Covariate
from ogive.analyses.regression.tabulation import Tabulation
from ogive.arrays import Floats
from ogive.errors import InputError
from ogive.models.item_set import ItemSet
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

    def to_given(self, items: ItemSet) -> Floats:
        """From parameters on the standardised terms to those on the terms as they were given."""
        return np.asarray(np.linalg.inv(items.change_of_terms(self.from_standard)), float)

    def typical(self, items: ItemSet, values: Floats) -> Floats:
        """Standardised covariates are 0 at their means, so only ability goes back to its own scale."""
        old_terms = np.eye(len(self.labels) + 2)[1:]
        old_terms[0, :2] = -self.means[0] / self.sds[0], 1 / self.sds[0]
        return (items.change_of_terms(old_terms) @ values[:, :, None])[:, :, 0]

    @cached_property
    def _interacting(self) -> list[int]:
        return [index for index, each in enumerate(self.covariates, 1) if each.interacts]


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
        if redundant := [label for label, size in zip(terms.labels, apart[2:], strict=True) if size < 1e-6]:
            raise InputError(
                f"The effect of {listing(redundant)} cannot be estimated: among the people fitted, it is constant or "
                "follows from ability and the other covariates. Leave it out."
            )
    return terms
