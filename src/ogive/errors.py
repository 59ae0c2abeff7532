"""The one error that bad input raises."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from ogive.messages import Message, Option, as_argument, joined

Choices = dict[str, dict[str, Any]]
"""For each answer to a question, in words, the options that give that answer."""


class InputError(ValueError):
    """The input cannot be used as it is. The message names the place, the value and the remedy.

    Where the input is ambiguous, this is a question: `choices` has each possible reading in words, with the options to
    add to the same call. `message` is the text without the choices, and `options` lists the options that it names.

    >>> try:
    ...     ogive.Responses([[1, 2, 3], [2, 3, 99], [3, 1, 2]])
    ... except ogive.InputError as error:
    ...     error.choices
    {'It means no score': {'missing': [99]}, 'Every number is a score': {'missing': []}}
    """

    def __init__(self, message: str, choices: Choices | None = None) -> None:
        super().__init__(message)
        self.message, self.choices = joined([message]), choices or {}
        self.options = self.message.options

    def __str__(self) -> str:
        lines = (
            f"  {label}: {', '.join(as_argument(Option(*pair)) for pair in options.items())}"
            for label, options in self.choices.items()
        )
        return "\n".join([self.message, *lines])


def choice(option: str, value: object, allowed: Collection[str]) -> str:
    """`value` as one of the `allowed` names, whatever its letter case."""
    name = value.strip().lower() if isinstance(value, str) else None
    if name is None or name not in allowed:
        raise InputError(Message("{} is not known. Choose from: {}.", Option(option, value), ", ".join(allowed)))
    return name


def positive_integer(option: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(Message("{} must be a whole number, at least 1.", Option(option, value)))
    return int(value)


@contextmanager
def unreadable(path: object, kind: str) -> Iterator[None]:
    """Turn any failure of a library that reads this file into an `InputError`. One in Rust may even panic."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:100]
        raise InputError(
            f"{path} cannot be read as {kind} ({cause}). It may be damaged or locked: save it again."
        ) from None


def empty_file(path: object) -> InputError:
    return InputError(f"{path} is empty. Check that it was saved, and that it is the right file.")


def no_such_file(path: object) -> InputError:
    return InputError(f"There is no such file: {path}. Check its name and folder.")
