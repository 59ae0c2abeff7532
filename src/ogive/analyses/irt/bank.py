"""`ItemBank`: calibrated items, and all that can be done with them alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves, abilities
from ogive.analyses.irt import bank_file, bank_table, scoring
from ogive.analyses.result import Result
from ogive.arrays import Floats
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError
from ogive.files import PathLike, read_bytes, write_whole
from ogive.wording import counted


@dataclass(frozen=True, repr=False, eq=False)
class ItemBank(Result):
    """Get one from `calibrate(...).bank` or `ItemBank.read`."""

    curves: Curves
    mean: float = 0.0
    variance: float = 1.0
    """Of ability, in the population that the items were calibrated on."""
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        path: PathLike,
        *,
        scale: float | None = None,
        items: Iterable[str] | None = None,
        encoding: str | None = None,
    ) -> "ItemBank":
        """Open a saved bank, or a table with the columns a, b and perhaps c and d.

        A table does not show its metric, so it needs `scale`: 1 for logistic slopes, 1.7 for the normal metric.
        `items` names its rows, where the table does not.
        """
        path = Path(path).expanduser()
        raw = read_bytes(path)
        if not (path.suffix.lower() == ".json" or raw.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")):
            curves, notes = bank_table.read(path, scale, items, encoding)
            return cls(curves, notes=notes)
        if scale not in (None, 1) or items is not None:
            raise InputError(f"{path} records its own metric and item names. Leave out scale= and items=.")
        return cls(*bank_file.loads(raw, path))

    def save(self, path: PathLike) -> None:
        """Write it as JSON. A failure leaves any earlier file whole."""
        write_whole({Path(path).expanduser(): self.to_json()})

    def to_json(self) -> str:
        return bank_file.dumps(self.curves, self.mean, self.variance, self.notes)

    @property
    def items(self) -> list[str]:
        return list(self.curves.names)

    def parameters(self, form: str = "irt", *, scale: float = 1.0) -> pl.DataFrame:
        """`scale=1.7` gives slopes in the normal metric. A bank holds no standard errors, so those are null."""
        return self.curves.table(form, scale)

    def score(
        self,
        data: Responses,
        method: str = "eap",
        *,
        bounds: tuple[float, float] = (-4.0, 4.0),
        threads: int | None = None,
    ) -> pl.DataFrame:
        """Each person's ability, from whichever of the bank's items they answered, matched by name.

        `method` is eap, map, ml, wle or sum. `bounds` limit ml, which has no finite value for a perfect score.
        """
        return scoring.score(self.curves, self.mean, self.variance, as_responses(data), method, bounds, threads)

    def information(self, theta: object) -> Floats:
        """Abilities x items. The sum of a row is the test's information; an item without estimates adds 0."""
        information = self.curves.items.information(self.curves.values, abilities(theta))
        return np.where(self.curves.known, information.T, 0.0)

    def simulate(self, persons: int, *, seed: int | None = None) -> Responses:
        """Simulated scores of people from the bank's population, with their true ability as the variable `theta`."""
        if not isinstance(persons, int | np.integer) or persons < 1:
            raise InputError(f"The number of people must be a whole number, at least 1, not {persons!r}.")
        random = np.random.default_rng(seed)
        theta = random.normal(self.mean, np.sqrt(self.variance), persons)
        columns = {}
        for index in np.flatnonzero(self.curves.known).tolist():
            item = self.curves.take([index])
            below = item.probabilities(theta)[0].cumsum(axis=0)[:-1]
            columns[item.names[0]] = item.points[0][(random.random(persons) > below).sum(axis=0)]
        return Responses({"theta": theta} | columns, items=list(columns), missing=[])

    def _summary(self) -> tuple[str, pl.DataFrame]:
        population = f"ability has mean {self.mean:.3g} and variance {self.variance:.3g}"
        return f"Bank of {counted(len(self.items), 'item')} (D = 1); {population}", self.curves.wide_table()
