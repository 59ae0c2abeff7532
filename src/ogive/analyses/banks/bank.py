"""`ItemBank`: calibrated items, and all that can be done with them alone."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from ogive.analyses.banks import bank_file, foreign, scoring
from ogive.analyses.banks.contents import STATUSES, BankContents, Reporting
from ogive.analyses.banks.foreign.writing import written_for
from ogive.analyses.banks.marking import partitions_for, read_for, with_pretest_items
from ogive.analyses.banks.simulation import simulated
from ogive.analyses.irt import on_cluster
from ogive.analyses.irt.groups import Group, Membership
from ogive.analyses.item_parameters import ItemParameters, abilities
from ogive.analyses.result import Result, tidy
from ogive.arrays import Floats
from ogive.data.formats import contents
from ogive.data.frames import cell_text
from ogive.data.item import by_index
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses
from ogive.errors import InputError, choice, positive_integer
from ogive.files import PathLike, as_path, write_bank
from ogive.latent.grid.quadrature import Grid
from ogive.messages import Message
from ogive.wording import counted, listing

_GRID = Grid.spaced(6.0, 0.05)


@dataclass(frozen=True, repr=False, eq=False)
class ItemBank(BankContents, Result):
    """Calibrated items with their key and population. Get one from `calibrate(...).bank` or `ItemBank.read`.

    >>> theta, noise = np.linspace(-2, 2, 200)[:, None], np.random.default_rng(0).logistic(size=(200, 3))
    >>> bank = ogive.calibrate(1 * (theta > noise), "rasch").bank  # simulated answers
    >>> bank.score([[1, 0, 0], [1, 1, 1]], "ml")["status"].to_list()
    ['ok', 'on the upper bound']
    """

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

        scale, model, lowest, items
            What the file does not show: 1 for logistic slopes or 1.7 for the normal metric; the model of ratings or
            of bare difficulties; the lowest rating; and the names of its rows.
        """
        path = as_path(path)
        raw = contents(path)
        if not (path.suffix.lower() == ".json" or raw.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")):
            return cls(**vars(foreign.read(path, raw, scale, items, model, lowest, encoding)))
        if scale not in (None, 1) or any(option is not None for option in (items, model, lowest)):
            raise InputError(f"{path} records its own metric, names and models. Leave out the options that give them.")
        return cls(**vars(bank_file.loads(raw, path)))

    def table_for(self, program: str) -> pl.DataFrame:
        """The parameters under the headings that "mirt" or "catR" use, with D = 1, for ratings as they are answered.

        catR's has numbers only, as catR takes columns by position. Its rows are in the order of `items`.
        """
        return written_for(self.curves, program)

    def save(self, path: PathLike) -> None:
        """Write it as JSON. It replaces no file other than a bank, and a failure leaves that whole."""
        write_bank(as_path(path), self.to_json())

    def to_json(self) -> str:
        return bank_file.dumps(self)

    @property
    def items(self) -> list[str]:
        return list(self.curves.names)

    def by_item(self) -> pl.DataFrame:
        """Each `item`'s `model`, `status`, `key` and number of answers `n`, and a column for each attribute."""
        records = list(map(self.record, self.items))
        models = [item.model.name for item in self.curves.models]
        columns = {name: [getattr(record, name) for record in records] for name in ("status", "key", "n")}
        table = tidy(item=self.items, model=models, **columns).cast({"n": pl.Int64})
        names = dict.fromkeys(name for record in records for name in record.attributes if name not in table.columns)
        return table.with_columns(
            pl.Series(name, [record.attributes.get(name) for record in records], strict=False) for name in names
        )

    @property
    def reference(self) -> Group:
        return self.groups[0]

    @property
    def mean(self) -> float:
        """The mean of ability in the reference group."""
        return self.reference.mean

    @property
    def variance(self) -> float:
        return self.reference.variance

    def select(self, items: Iterable[str] | str) -> "ItemBank":
        """A bank of these items only: a short form, or the anchors."""
        return replace(self, curves=self.curves.take(self.curves.indices(items)))

    def for_group(self, name: object) -> "ItemBank":
        """The same items, with one of the calibration's groups as the only population."""
        if named := [group for group in self.groups if group.name == cell_text(name)]:
            return replace(self, groups=(named[0],), base_population=None)
        raise InputError(f"The bank has no group {name!r}. It has {listing(group.name for group in self.groups)}.")

    def with_status(self, statuses: Mapping[str, str]) -> "ItemBank":
        """With these items "in use", "pretest" (in no score) or "retired" (in no table of totals)."""
        records = dict(self.records)
        for index, status in by_index(self.items, statuses, "with_status").items():
            name = self.curves.names[index]
            records[name] = replace(self.record(name), status=choice("status", status, STATUSES))
        return replace(self, records=records)

    def without_key(self) -> "ItemBank":
        """A bank that takes answers as they have been marked: for a form whose options were shuffled, say."""
        return replace(self, records={name: replace(record, key=None) for name, record in self.records.items()})

    def with_reporting(self, mean: float, sd: float) -> "ItemBank":
        """With a reporting scale, on which the `population` has this mean and SD.

        After anchoring or a link that is the base's population, so the same two numbers give the base's scale.
        """
        if not all(isinstance(number, Real) and np.isfinite(number) for number in (mean, sd)) or sd <= 0:
            raise InputError(f"A reporting scale needs a mean and a positive SD, not {mean!r} and {sd!r}.")
        population = self.population
        if self.reporting and self.base_population:
            kept = self.reporting
            had = kept.intercept + kept.slope * population.mean, kept.slope * population.sd
            if np.allclose(had, (mean, sd)):
                return self
            if abs(had[0] - mean) < 2 * sd and 0.5 < had[1] / sd < 2:
                raise InputError(
                    f"This bank keeps its base's reporting scale, on which its population has mean {had[0]:.4g} and SD "
                    f"{had[1]:.4g}. To set {mean:g} and {sd:g} would undo the equating, so leave that out."
                )
        slope = float(sd) / population.sd
        return replace(self, reporting=Reporting(float(mean) - slope * population.mean, slope))

    def parameters(self, form: str = "irt", *, scale: float = 1.0) -> pl.DataFrame:
        """Each `item`, `parameter` and `category`, with its `estimate`, any `se`, and 95% `lower` and `upper`.

        `form` is "irt" or "slope-intercept". `scale=1.7` gives slopes in the normal metric.
        """
        known, width = self.covariances(), self.curves.items.width
        covariances = np.zeros((len(self.items), width, width))
        for matrix, name in zip(covariances, self.items, strict=True):
            if name in known:
                matrix[: len(known[name]), : len(known[name])] = known[name]
        return self.curves.table(form, scale, covariances)

    def read_answers(self, source: object, **options: Any) -> Responses:
        """As `ogive.read` or `Responses`. Unless the options do, the bank gives the key and the pretest items."""
        data = read_for(self, source, **options)[0]
        says_what_counts = options.get("key") is not None or options.get("points") is not None
        return data if says_what_counts else with_pretest_items(self, data)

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

        data, client
            `Responses`, a file or a table; raw answers are marked by the bank's key. With a Dask client, a folder of
            Parquet files, or `Partitions`.
        method, bounds
            "eap", "map", "ml", "wle" or "sum". The bounds limit "ml", which is infinite for a perfect score.

        The columns are `person`, `theta`, `se`, `n_items` and `status`; then `scaled` and `scaled_se` if the bank has a
        reporting scale, and `level` if it has cuts.
        """
        if client is not None:
            return self._scaled(on_cluster.score(Cluster.of(partitions_for(self, data), client), self, method, bounds))
        return self._scaled(scoring.score(self, self._responses(data), method, bounds, threads))

    def conversion_table(self) -> pl.DataFrame:
        """Each `total` on the items in use, its "sum" score `theta` and `se`, and its `share` and `percentile`."""
        return self._scaled(scoring.conversion_table(self.in_use, self.population, self.reference))

    def plausible_values(
        self, data: Responses, draws: int = 5, *, group: object = None, seed: int | None = None
    ) -> pl.DataFrame:
        """Draws `pv1`, `pv2`, ... from each `person`'s posterior, to describe a population. Never grade with them.

        Where the bank has groups, `group` says who is in which: a column's name, or a value for each person.
        """
        data = self._responses(data)
        if group is None and len(self.groups) > 1:
            template = "This bank has groups, and draws that ignore them are biased. Use {group}, or for_group."
            raise InputError(Message(template))
        groups = Membership.of(data, group)
        populations = self.groups if group is None else [self.for_group(name).reference for name in groups.names]
        table = scoring.plausible_values(self, populations, data, groups, positive_integer("draws", draws), seed)
        if self.reporting is None:
            return table
        scaled = pl.exclude("person") * self.reporting.slope + self.reporting.intercept
        return table.with_columns(scaled.name.prefix("scaled_"))

    def information(self, theta: object) -> Floats:
        """The Fisher information, as abilities x items. An item without estimates has 0."""
        information = self.curves.items.information(self.curves.values, abilities(theta))
        return np.where(self.curves.known, information.T, 0.0)

    def item_information(self, theta: float | None = None) -> pl.DataFrame:
        """Each `item`'s `information` at one ability or, by default, averaged over the reference group."""
        levels = self.mean + self.reference.sd * _GRID.nodes if theta is None else theta
        weights = np.exp(_GRID.log_weights) if theta is None else None
        return tidy(item=self.items, information=np.average(self.information(levels), axis=0, weights=weights))

    def expected_scores(self, theta: object) -> Floats:
        """Abilities x items, in points. An item without estimates adds its one score, or 0 if it has none."""
        return np.where(self.curves.known, self.curves.expected_scores(abilities(theta)), self.curves.points[:, 0])

    def test_curves(self, theta: object) -> pl.DataFrame:
        """At each `theta`, for the items in use: their `information`, its `se`, and the `expected_total`."""
        test = replace(self, curves=self.in_use)
        information = test.information(theta).sum(axis=1)
        se, total = np.where(information > 0, information, np.nan) ** -0.5, test.expected_scores(theta).sum(axis=1)
        return tidy(theta=abilities(theta), information=information, se=se, expected_total=total)

    @property
    def reliability(self) -> float:
        """The marginal reliability of the items in use, in the reference group: the mean of I / (I + 1 / variance)."""
        return marginal_reliability(self.in_use.estimated.rescaled(self.mean, self.reference.sd), 1.0)

    def simulate(self, persons: int, *, seed: int | None = None) -> Responses:
        """Simulated answers of people from the reference group, with their true ability as the variable `theta`."""
        random = np.random.default_rng(seed)
        theta = random.normal(self.mean, self.reference.sd, positive_integer("persons", persons))
        return simulated(self.curves.estimated, theta, random)

    def _responses(self, data: object) -> Responses:
        return data if isinstance(data, Responses) else self.read_answers(data)

    def _scaled(self, scores: pl.DataFrame) -> pl.DataFrame:
        theta = pl.col("theta")
        if scale := self.reporting:
            scaled = theta * scale.slope + scale.intercept
            scaled = scaled if scale.step is None else (scaled / scale.step + 0.5).floor() * scale.step
            scaled = scaled if scale.lowest is scale.highest is None else scaled.clip(scale.lowest, scale.highest)
            scores = scores.with_columns(scaled=scaled, scaled_se=pl.col("se") * scale.slope)
        if self.cuts:
            reached = (pl.when(theta >= cut.theta).then(pl.lit(cut.name)) for cut in reversed(self.cuts))
            below = pl.when(theta.is_not_null()).then(pl.lit(f"below {self.cuts[0].name}"))
            scores = scores.with_columns(level=pl.coalesce(*reached, below))
        return scores

    def _summary(self) -> tuple[str, pl.DataFrame]:
        population = f"ability has mean {self.mean:.3g} and variance {self.variance:.3g}"
        return f"Bank of {counted(len(self.items), 'item')} (D = 1); {population}", self.curves.wide_table()


def marginal_reliability(curves: ItemParameters, shares: Floats | float) -> float:
    """The mean of I / (I + 1) over a standard normal ability, where I sums each item's information times its share."""
    information = (curves.items.information(curves.values, _GRID.nodes).T * shares).sum(axis=1)
    return float(np.exp(_GRID.log_weights) @ (information / (information + 1)))


def as_bank(bank: object) -> ItemBank:
    if isinstance(bank, str | os.PathLike):
        return ItemBank.read(bank)
    if not isinstance(bank, ItemBank):
        raise InputError(f"An ItemBank or its file is needed here, not a {type(bank).__name__}. A fit's is fit.bank.")
    return bank
