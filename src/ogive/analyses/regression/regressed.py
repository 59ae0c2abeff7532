"""`Regression`: what `regress` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.fit import Fit, criteria
from ogive.analyses.regression.estimators import Estimates
from ogive.analyses.regression.tabulation import Tabulation
from ogive.analyses.regression.terms import Terms
from ogive.analyses.result import tidy
from ogive.arrays import Floats
from ogive.optimise.covariance import delta_method
from ogive.wording import counted


@dataclass(frozen=True, repr=False, eq=False)
class Regression(Fit):
    """Item curves fitted on an observed ability, with the table of answers that they were fitted to."""

    _table: Tabulation
    _terms: Terms
    _estimates: Estimates
    _distribution: tuple[Floats, Floats]

    def by_item(self) -> pl.DataFrame:
        """Columns: item, model, n, parameters (counting a shared slope), loglik, aic, bic, r_squared, status."""
        sizes = np.array([item.size for item in self._table.items])
        estimates = self._estimates
        aic, bic = criteria(estimates.logliks, estimates.parameter_counts, sizes)
        return tidy(
            item=self.curves.names,
            model=[each.model.name for each in self.curves.models],
            n=sizes,
            parameters=np.nan_to_num(estimates.parameter_counts).astype(int),
            loglik=estimates.logliks,
            aic=aic,
            bic=bic,
            r_squared=estimates.r_squared,
            status=self.statuses,
        )

    def distribution(self) -> tuple[Floats, Floats]:
        return self._distribution

    @cached_property
    def typical_values(self) -> Floats:
        return self._terms.typical(self.curves.items, self._estimates.values)

    @cached_property
    def _covariances(self) -> Floats:
        covariances = delta_method(self._terms.to_given(self.curves.items), self._estimates.covariances)
        return np.where(self._estimates.diverged[:, None, None], np.nan, covariances)

    @property
    def _quantiles(self) -> Floats:
        return self._estimates.quantiles

    def _tabulated(self, index: int) -> tuple[Floats, Floats, Floats]:
        levels, sizes = self._table.variables_of([index])[0, 0], self._table.sizes(index)
        if self.curves.models[index].family.categories:
            return levels, sizes, self._table.counts([index])[0]
        return levels, sizes, sizes * self._table.moments([index])[:, 1]

    def _design(self, ability: Floats, covariates: Mapping[str, object]) -> Floats:
        return self._terms.at(ability, covariates)

    def _summary(self) -> tuple[str, pl.DataFrame]:
        return self._summarised(f"Regression of {counted(len(self.statuses), 'item')} on: {self.axis.label}")
