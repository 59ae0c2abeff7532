"""`ItemBank`: calibrated items, and all that can be done with them alone."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves, abilities
from ogive.analyses.irt import bank_file, foreign, on_cluster, scoring
from ogive.analyses.irt.foreign.writing import written_for
from ogive.analyses.irt.groups import EVERYONE, Group, Membership
from ogive.analyses.irt.simulation import simulated
from ogive.analyses.result import Result, tidy
from ogive.arrays import Floats
from ogive.data.formats import contents
from ogive.data.frames import cell_text
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError
from ogive.estimation.grid import Grid
from ogive.files import PathLike, write_whole
from ogive.wording import counted, listing

_GRID = Grid.spaced(6.0, 0.05)


@dataclass(frozen=True, repr=False, eq=False)
class ItemBank(Result):
    """Get one from `calibrate(...).bank` or `ItemBank.read`."""

    curves: Curves
    groups: tuple[Group, ...] = (Group(EVERYONE),)
    """Those that the items were calibrated on. Scores take the first, the reference group, as their prior."""
    reporting: bank_file.Reporting | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        path: PathLike,
        *,
        scale: float | None = None,
        items: Iterable[str] | None = None,
        model: str | None = None,
        lowest: float | None = None,
        encoding: str | None = None,
    ) -> "ItemBank":
        """Open a saved bank; a table of a, b, c and d; or a parameter file of mirt, catR, flexMIRT, BILOG or Winsteps.

        What a file does not show, it needs: `scale` (1 for logistic slopes, 1.7 for the normal metric), the `model` of
        ratings or of bare difficulties, and the `lowest` rating. `items` names its rows, where the file does not.
        """
        path = Path(path).expanduser()
        raw = contents(path)
        if not (path.suffix.lower() == ".json" or raw.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")):
            return cls(*foreign.read(path, raw, scale, items, model, lowest, encoding))
        if scale not in (None, 1) or any(own is not None for own in (items, model, lowest)):
            raise InputError(f"{path} records its own metric, names and models. Leave out the options that give them.")
        return cls(*bank_file.loads(raw, path))

    def table_for(self, program: str) -> pl.DataFrame:
        """The parameters under the headings that "mirt" or "catR" use, with D = 1."""
        return written_for(self.curves.estimated, program)

    def save(self, path: PathLike) -> None:
        """Write it as JSON. A failure leaves any earlier file whole."""
        write_whole({Path(path).expanduser(): self.to_json()})

    def to_json(self) -> str:
        return bank_file.dumps(self.curves, self.groups, self.reporting, self.notes)

    @property
    def items(self) -> list[str]:
        return list(self.curves.names)

    @property
    def key(self) -> dict[str, str] | None:
        """The right answers, where every item is nominal and so knows its options."""
        keys = {each.name: each.key for each in self.curves.models if each.key}
        return keys if len(keys) == len(self.items) else None

    @property
    def reference(self) -> Group:
        return self.groups[0]

    @property
    def mean(self) -> float:
        """Of ability, in the reference group."""
        return self.reference.mean

    @property
    def variance(self) -> float:
        return self.reference.variance

    def select(self, items: Iterable[str] | str) -> "ItemBank":
        """A bank of these items only: a short form, or the anchors."""
        return replace(self, curves=self.curves.take(self.curves.indices(items)))

    def for_group(self, name: object) -> "ItemBank":
        """The same items, with one of the calibration's groups as the only population."""
        if found := [each for each in self.groups if each.name == cell_text(name)]:
            return replace(self, groups=(found[0],))
        raise InputError(f"The bank has no group {name!r}. It has {listing(each.name for each in self.groups)}.")

    def with_reporting(self, mean: float, sd: float) -> "ItemBank":
        """With a reporting scale, on which the reference group's ability has this mean and SD."""
        if not all(isinstance(each, Real) and np.isfinite(each) for each in (mean, sd)) or sd <= 0:
            raise InputError(f"A reporting scale needs a mean and a positive SD, not {mean!r} and {sd!r}.")
        slope = float(sd) / self.reference.sd
        return replace(self, reporting=bank_file.Reporting(float(mean) - slope * self.mean, slope))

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
        client: object = None,
    ) -> pl.DataFrame:
        """Each person's ability, from whichever of the bank's items they answered, matched by name.

        `method` is eap, map, ml, wle or sum. `bounds` limit ml, which has no finite value for a perfect score.
        With a Dask `client`, the data is a folder of Parquet files, or `Partitions`.
        """
        if client is not None:
            return self._scaled(on_cluster.score(Cluster.of(data, client), self.curves, self.reference, method, bounds))
        return self._scaled(scoring.score(self.curves, self.reference, as_responses(data), method, bounds, threads))

    def conversion_table(self) -> pl.DataFrame:
        """For each total: the `sum` score, and the reference group's expected share."""
        return self._scaled(scoring.conversion_table(self.curves, self.reference))

    def plausible_values(
        self, data: Responses, draws: int = 5, *, group: object = None, seed: int | None = None
    ) -> pl.DataFrame:
        """Draws from each person's posterior, for statements about a population. Never use them to grade.

        Where the bank has groups, `group` says who is in which: a column's name, or a value for each person.
        """
        data = as_responses(data)
        if group is None and len(self.groups) > 1:
            raise InputError("This bank has groups, and draws that ignore them are biased. Use group=, or for_group.")
        groups = Membership.of(data, group)
        populations = self.groups if group is None else [self.for_group(own).reference for own in groups.names]
        table = scoring.plausible_values(self.curves, populations, data, groups, _count(draws, "draws"), seed)
        if self.reporting is None:
            return table
        scaled = self.reporting.intercept + self.reporting.slope * pl.exclude("person")
        return table.with_columns(scaled.name.prefix("scaled_"))

    def information(self, theta: object) -> Floats:
        """Abilities x items. The sum of a row is the test's information; an item without estimates adds 0."""
        information = self.curves.items.information(self.curves.values, abilities(theta))
        return np.where(self.curves.known, information.T, 0.0)

    def item_information(self, theta: float | None = None) -> pl.DataFrame:
        """Each item's information at one ability or, by default, averaged over the reference group."""
        levels = self.mean + self.reference.sd * _GRID.points if theta is None else theta
        weights = np.exp(_GRID.log_weights) if theta is None else None
        return tidy({"item": self.items, "information": np.average(self.information(levels), axis=0, weights=weights)})

    def expected_scores(self, theta: object) -> Floats:
        """Abilities x items, in points. An item without estimates adds its one score, or 0 if it has none."""
        return np.where(self.curves.known, self.curves.expected_scores(abilities(theta)), self.curves.points[:, 0])

    def test_curves(self, theta: object) -> pl.DataFrame:
        """At each ability: the test's information, the standard error, and the expected total."""
        information = self.information(theta).sum(axis=1)
        return tidy(
            {
                "theta": abilities(theta),
                "information": information,
                "se": np.where(information > 0, information, np.nan) ** -0.5,
                "expected_total": self.expected_scores(theta).sum(axis=1),
            }
        )

    @property
    def reliability(self) -> float:
        """The marginal reliability of the whole bank in the reference group: the mean of I / (I + 1 / variance)."""
        return marginal_reliability(self.curves.estimated.rescaled(self.mean, self.reference.sd), 1.0)

    def simulate(self, persons: int, *, seed: int | None = None) -> Responses:
        """Simulated answers of people from the reference group, with their true ability as the variable `theta`."""
        random = np.random.default_rng(seed)
        return simulated(
            self.curves.estimated, random.normal(self.mean, self.reference.sd, _count(persons, "people")), random
        )

    def _scaled(self, scores: pl.DataFrame) -> pl.DataFrame:
        if self.reporting is None:
            return scores
        intercept, slope = self.reporting.intercept, self.reporting.slope
        return scores.with_columns(scaled=intercept + slope * pl.col("theta"), scaled_se=slope * pl.col("se"))

    def _summary(self) -> tuple[str, pl.DataFrame]:
        population = f"ability has mean {self.mean:.3g} and variance {self.variance:.3g}"
        return f"Bank of {counted(len(self.items), 'item')} (D = 1); {population}", self.curves.wide_table()


def marginal_reliability(curves: Curves, shares: Floats | float) -> float:
    """For a standard normal ability. Each item's information counts by its share."""
    information = (curves.items.information(curves.values, _GRID.points).T * shares).sum(axis=1)
    return float(np.exp(_GRID.log_weights) @ (information / (information + 1)))


def as_bank(bank: object) -> ItemBank:
    if isinstance(bank, str | os.PathLike):
        return ItemBank.read(bank)
    if not isinstance(bank, ItemBank):
        raise InputError(f"An ItemBank or its file is needed here, not a {type(bank).__name__}. A fit's is fit.bank.")
    return bank


def _count(number: object, what: str) -> int:
    if not isinstance(number, int | np.integer) or number < 1:
        raise InputError(f"The number of {what} must be a whole number, at least 1, not {number!r}.")
    return int(number)
