"""The observed ability, and each item's answers tabulated on it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.arrays import Floats, Integers
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.data.totals import PRORATING
from ogive.errors import InputError
from ogive.wording import listing, people

_COMPUTED = {"zscore": "Total score (z)", "total": "Total score", "rest": "Score on the other items"}


@dataclass(frozen=True)
class Tabulation:
    """A row for each distinct ability, so a fit to these counts is exactly the fit to the people."""

    label: str
    levels: Floats
    """1 x rows, or items x rows for rest scores."""
    counts: Floats
    """Items x categories x rows."""
    notes: tuple[str, ...]

    def moments(self) -> tuple[float, float]:
        """The mean and SD of ability, over all answers."""
        weights = self.counts.sum(axis=1)
        levels = np.broadcast_to(self.levels, weights.shape)
        mean = np.average(levels, weights=weights)
        return float(mean), float(np.sqrt(np.average((levels - mean) ** 2, weights=weights)))


def tabulate(data: Responses, ability: object, categories: int) -> Tabulation:
    computed = ability if isinstance(ability, str) and ability in _COMPUTED else None
    notes = [PRORATING] if computed and data.totals.has_gaps else []
    if computed == "rest":
        tables = [_count(item, *_levels(data.totals.rest(item)), categories) for item in data.columns]
        rows = max(len(levels) for levels, _ in tables)
        levels = np.array([np.pad(own, (0, rows - len(own)), "edge") for own, _ in tables])
        counts = np.array([np.pad(own, ((0, 0), (0, rows - own.shape[1]))) for _, own in tables])
        return Tabulation(_COMPUTED["rest"], levels, counts, tuple(notes))

    if computed:
        label, values = _COMPUTED[computed], data.totals.z if computed == "zscore" else data.totals.prorated
        notes.append('The total contains each item, which inflates its slope. ability="rest" does not.')
    else:
        label, values = _criterion(data, ability)
        if lacking := int(np.isnan(values).sum()):
            notes.append(f"Left out for having no value of {label}: {people(lacking)}.")
    distinct, rows_of_people = _levels(values)
    counts = np.array([_count(item, distinct, rows_of_people[item.who], categories)[1] for item in data.columns])
    return Tabulation(label, distinct[None], counts, tuple(notes))


def _levels(values: Floats) -> tuple[Floats, Integers]:
    """The distinct values, and which each person has. NaN comes one past the last."""
    distinct = np.unique(values[~np.isnan(values)])
    return (distinct, np.searchsorted(distinct, values)) if len(distinct) else (np.zeros(1), np.ones(len(values), int))


def _count(item: Item, levels: Floats, rows: Integers, categories: int) -> tuple[Floats, Floats]:
    counts = np.bincount(rows * categories + item.coded().codes, minlength=(len(levels) + 1) * categories)
    return levels, counts.reshape(-1, categories)[:-1].T.astype(float)


def _criterion(data: Responses, ability: object) -> tuple[str, Floats]:
    label = ability if isinstance(ability, str) else "ability"
    if isinstance(ability, str):
        if ability not in data.variables.columns:
            names = listing([*_COMPUTED, *data.variables.columns], 12)
            raise InputError(f"ability={ability!r} is not known. There are {names}; or give a number for each person.")
        ability = column = data.variables[ability]
        if column.dtype == pl.String:
            text = column.filter(column.cast(pl.Float64, strict=False).is_null()).drop_nulls()
            if len(text):
                raise InputError(f"The column {label!r} cannot be the ability: it holds {text[0]!r}, not a number.")
            ability = column.cast(pl.Float64)
    try:
        values = np.asarray(ability, float)
    except (TypeError, ValueError):
        raise InputError(
            "ability= must be zscore, total, rest, a column's name, or a number for each person."
        ) from None
    if values.shape != (len(data),):
        raise InputError(f"ability= has {values.size:,} values for {people(len(data))}. Give one each, in order.")
    if np.isinf(values).any():
        raise InputError(f"ability= is infinite in row {np.isinf(values).argmax() + 1}. Use NaN for no value.")
    return label, values
