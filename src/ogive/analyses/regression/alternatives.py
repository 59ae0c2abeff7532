"""One item under each model that suits it."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress
from ogive.analyses.screening import is_measurement
from ogive.data.item import Item
from ogive.data.responses import Responses

_MOST_OPTIONS = 16


def suitable_models(item: Item) -> list[str]:
    """The usual one first."""
    if is_measurement(item):
        return ["linear"]
    if len(item.levels) > 2:
        return ["cumulative", "adjacent", "multinomial", "linear"]
    has_options = item.key is not None and 2 < len(item.options) <= _MOST_OPTIONS
    return ["logistic", "probit", "3pl", "4pl", *(["multinomial"] if has_options else []), "linear"]


@dataclass(frozen=True, eq=False)
class Alternatives:
    data: Responses
    item: str
    ability: str
    _fits: dict[str, Regression] = field(default_factory=dict)

    @property
    def models(self) -> list[str]:
        return suitable_models(self.data.item(self.item))

    def options(self, model: str) -> dict[str, Any]:
        """Of `regress`."""
        named = {"model": "2pl", "link": "probit"} if model == "probit" else {"model": model}
        return named | {"ability": self.ability, "items": [self.item]}

    def fit(self, model: str) -> Regression:
        if model not in self._fits:
            self._fits[model] = regress(self.data, **self.options(model))
        return self._fits[model]

    def compared(self) -> pl.DataFrame | None:
        """The models of the item's scores. Those of its options, or of a measurement, are of other data."""
        keyed = self.data.item(self.item).key is not None
        names = [name for name in self.models if name != "linear" and not (keyed and name == "multinomial")]
        if len(names) < 2:
            return None
        rows = [(name, (fit := self.fit(name)).free_parameters, fit.aic, fit.bic) for name in names]
        table = pl.DataFrame(rows, schema=["model", "parameters", "aic", "bic"], orient="row")
        best = (pl.when(pl.col(name) == pl.min(name)).then(pl.lit(name.upper())) for name in ("aic", "bic"))
        return table.with_columns(best_by=pl.concat_str(best, separator=", ", ignore_nulls=True))
