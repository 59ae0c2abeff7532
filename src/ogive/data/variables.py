"""Variables of people, such as a criterion or a group: a column of the file, or a value for each person."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from ogive.arrays import Floats, Integers
from ogive.data.column import NO_VALUE, parse_numbers, unnamed
from ogive.data.frames import as_table, cell_text
from ogive.data.table import plain_name
from ogive.errors import InputError
from ogive.messages import Message, Option, Typed
from ogive.wording import counted, listing


def person_variable(
    variables: pl.DataFrame, rows: int, source: Any, option: str, others: Sequence[str] = ()
) -> pl.Series:
    """The variable that `source` names or holds. `others` are further names that the option takes, for the error."""
    if isinstance(source, str):
        alike = [name for name in variables.columns if plain_name(name) == plain_name(source)]
        if source in alike or len(alike) == 1:
            return variables[source if source in alike else alike[0]]
        names = listing([*others, *variables.columns], 12)
        remedy = f"{f'Choose from {names}, or give' if names else 'Give'} a value for each person."
        raise InputError(Message("{} is not a column beside the items. {}", Option(option, source), remedy))
    if isinstance(source, Mapping | set) or np.ndim(source) != 1:
        raise InputError(Message("{} must be the name of a column, or a value for each person.", Option(option)))
    if len(source) != rows:
        sizes = counted(len(source), "value"), counted(rows, "row")
        raise InputError(Message("{} has {} for {}. Give one each.", Option(option), *sizes))
    return as_table({option: source}).columns[0].series()


def as_numbers(variable: pl.Series, option: str) -> Floats:
    """A variable's numbers, with NaN for a blank. Any other text is an error."""
    if variable.dtype != pl.String:
        return unnamed(variable).cast(pl.Float64).fill_null(np.nan).to_numpy()
    text = unnamed(variable).fill_null("")
    numbers = parse_numbers(text)
    if (wrong := ~np.isfinite(numbers) & ~text.str.to_lowercase().is_in(list(NO_VALUE)).to_numpy()).any():
        row = int(wrong.argmax())
        cell = Message("{!r} holds {} in row {}", variable.name, Typed(text[row]), row + 1)
        raise InputError(Message("{} needs numbers, but {}.", Option(option), cell))
    return numbers


def as_categories(variable: pl.Series) -> tuple[tuple[str, ...], Integers]:
    """The values in sorted order, and which each person has; -1 for none. 'None' may be a value, but not NA."""
    variable = unnamed(variable)
    values = variable.drop_nulls().unique().sort()
    if values.dtype == pl.String:
        values = values.filter(~values.str.to_lowercase().is_in(list(NO_VALUE - {"none"})))
    codes = variable.replace_strict(values, list(range(len(values))), default=-1, return_dtype=pl.Int32)
    return tuple(map(cell_text, values.to_list())), codes.to_numpy()
