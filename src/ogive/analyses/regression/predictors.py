"""What items are regressed on: an observed ability, and any covariates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats
from ogive.data.frames import as_names
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.data.variables import as_categories, as_numbers, person_variable
from ogive.errors import InputError
from ogive.messages import Message
from ogive.wording import listing, people

Covariates = str | Iterable[str] | Mapping[str, object] | None

_COMPUTED = {
    "zscore": ("Total score (z)", None),
    "total": ("Total score", "a total score"),
    "rest": ("Score on the other items", "a score on the other items"),
}
_MOST_LEVELS = 30
_RESERVED = ("a", "b", "c", "d", "x", "slope", "intercept", "sigma", "parameter", "status")


@dataclass(frozen=True)
class Ability:
    label: str
    unit: str | None
    values: Floats | None
    """For each person, and NaN for one who has none. None for the rest score, which differs from item to item."""
    known: Flags
    notes: tuple[str, ...] = ()

    def on(self, item: Item, data: Responses) -> Floats:
        return data.totals.rest(item) if self.values is None else self.values[item.who]


@dataclass(frozen=True)
class Covariate:
    """A number for each person, or whether they are at one level of a text variable."""

    variable: str
    level: str | None
    levels: tuple[str, ...]
    values: Floats
    interacts: bool

    @property
    def label(self) -> str:
        if self.level is not None:
            return f"{self.variable}[{self.level}]"
        return f"{self.variable} (covariate)" if self.variable in _RESERVED else self.variable

    def at(self, value: object) -> float:
        if self.level is None and isinstance(value, int | float | np.number):
            return float(value)
        if str(value) not in self.levels:
            allowed = f"one of {listing(self.levels)}" if self.levels else "a number"
            raise InputError(f"The covariate {self.variable!r} cannot be {value!r}. Give {allowed}.")
        return float(str(value) == self.level)


def observed_ability(data: Responses, ability: object) -> Ability:
    if not (isinstance(ability, str) and ability in _COMPUTED):
        variable = person_variable(data.variables, len(data), ability, "ability", others=list(_COMPUTED))
        values = as_numbers(variable, "ability")
        return Ability(variable.name, f"a value of {variable.name}", values, ~np.isnan(values))
    notes = data.totals.notes
    if ability == "rest":
        return Ability(*_COMPUTED[ability], None, data.totals.answered > 1, tuple(notes))
    notes.append(Message("The total contains each item, which inflates its slope. {ability} does not.", ability="rest"))
    values = data.totals.z if ability == "zscore" else data.totals.prorated
    return Ability(*_COMPUTED[ability], values, ~np.isnan(values), tuple(notes))


def covariates_of(data: Responses, covariates: Covariates, interactions: bool | str | Iterable[str]) -> list[Covariate]:
    """A text variable gives one for each level after its first. One that interacts has a main effect too."""
    named = [] if isinstance(interactions, bool) else as_names(interactions)
    if not isinstance(covariates, Mapping):
        names = [covariates] if isinstance(covariates, str) else [] if covariates is None else list(covariates)
        if not all(isinstance(name, str) for name in names):
            raise InputError(Message('{covariates} takes the names of columns, or a dict such as {{"age": ages}}.'))
        covariates = {name: name for name in names}
    result = []
    for name, source in {**{name: name for name in named}, **covariates}.items():
        variable = person_variable(data.variables, len(data), source, "covariates")
        interacts = interactions is True or name in named
        if variable.dtype != pl.String:
            result.append(Covariate(name, None, (), as_numbers(variable, "covariates"), interacts))
            continue
        levels, codes = as_categories(variable)
        if not 2 <= len(levels) <= _MOST_LEVELS:
            raise InputError(
                f"The covariate {name!r} is text with {len(levels):,} different values ({listing(levels, 4)}). "
                f"It needs from 2 to {_MOST_LEVELS}, or numbers only."
            )
        for code, level in enumerate(levels[1:], 1):
            result.append(Covariate(name, level, levels, np.where(codes < 0, np.nan, codes == code), interacts))
    if interactions is True and not result:
        raise InputError(Message("{interactions} needs {covariates}.", interactions=True))
    return result


def complete_people(data: Responses, ability: Ability, covariates: list[Covariate]) -> tuple[Flags, list[str]]:
    """Who has every predictor, and a note on each kind of person who does not."""
    kept, notes = data.totals.present, []
    for name, known in {ability.label: ability.known, **{c.variable: ~np.isnan(c.values) for c in covariates}}.items():
        if lacking := data.weights[kept & ~known].people:
            notes.append(f"Left out for having no value of {name}: {people(lacking)}.")
        kept = kept & known
    references = {each.variable: each.levels[0] for each in covariates if each.levels}
    return kept, notes + [f"Effects of {name} are against {level!r}." for name, level in references.items()]
