"""The one error that bad input raises."""

from collections.abc import Collection


class InputError(ValueError):
    """The input cannot be used as it is. The message names the place, the value and the remedy."""


def choice(option: str, value: object, allowed: Collection[str]) -> str:
    """`value` as one of the `allowed` names, whatever its letter case."""
    name = value.strip().lower() if isinstance(value, str) else None
    if name is None or name not in allowed:
        raise InputError(f"{option}={value!r} is not known. Choose from: {', '.join(allowed)}.")
    return name
