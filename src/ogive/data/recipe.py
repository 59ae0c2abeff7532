"""Calls written out as Python, so that a run can be repeated. They hold names and settings, and never people's data."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

_PER_PERSON = ("frequencies", "weights", "group", "criterion", "ability")


def call_text(function: str, arguments: Sequence[str], options: Mapping[str, object]) -> str:
    """Options that are None are left out. A value for each person stands as the option's own name."""
    given = {name: value for name, value in options.items() if value is not None}
    written = (
        f"{name}={name if name in _PER_PERSON and not isinstance(value, str) else literal(value)}"
        for name, value in given.items()
    )
    return f"{function}({', '.join([*arguments, *written])})"


def literal(value: object) -> str:
    """A file goes by its name alone, as its folder may tell of whose machine it is on."""
    if isinstance(value, os.PathLike):
        return repr(Path(value).name)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(name)}: {literal(part)}" for name, part in value.items()) + "}"
    if isinstance(value, np.ndarray | np.generic):
        return literal(value.tolist())
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(literal, value))}]"
    return repr(value) if value is None or isinstance(value, str | int | float) else "..."
