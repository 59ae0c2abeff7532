"""The options of `read`, `Responses` and `Partitions`. They are listed here once, and lent to those signatures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any, Concatenate, ParamSpec, TypeVar

from ogive.data.frames import as_names
from ogive.data.keys import KeySource
from ogive.data.ratings import Levels
from ogive.data.rescoring import Reversals
from ogive.data.scales import ScaleSource
from ogive.data.version_maps import VersionSource
from ogive.errors import Choices
from ogive.files import PathLike

NO_OTHERS = "no others"
_CUMULATIVE = ("also_items", "not_items", "not_people", "missing", "zero")

_Options = ParamSpec("_Options")
_Result = TypeVar("_Result")


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read a table. `Responses` documents each."""

    key: KeySource | None = None
    points: float | Sequence[float] | Mapping[str, float] | None = None
    items: Iterable[object] | None = None
    also_items: Iterable[object] | None = None
    not_items: Iterable[object] | None = None
    id: str | None = None
    missing: Iterable[object] | None = None
    zero: Iterable[object] | None = None
    not_people: Iterable[object] | None = None
    blank: str | None = None
    levels: Levels | None = None
    reverse: Reversals | None = None
    scales: ScaleSource | None = None
    frequencies: object = None
    weights: object = None
    layout: str | None = None
    item: str | None = None
    response: str | None = None
    attempt: str | None = None
    version: object = None
    versions: VersionSource | None = None

    def listed(self, option: str) -> list[str]:
        """An option that takes one name or several, as a list."""
        return [] if (given := getattr(self, option)) is None else as_names(given)

    def extend_choices(self, choices: Choices) -> Choices:
        """A question's choices, with each list added to the one already given, so that no answer undoes another."""

        def extended(option: str, value: object) -> object:
            if option not in _CUMULATIVE or not self.listed(option):
                return value
            return list(dict.fromkeys([*self.listed(option), *(as_names(value) or [NO_OTHERS])]))

        return {label: {name: extended(name, given[name]) for name in given} for label, given in choices.items()}

    def lists_all(self, option: str) -> bool:
        """Whether the user has said that there are no others: by an empty list, or in so many words."""
        return getattr(self, option) is not None and (not self.listed(option) or NO_OTHERS in self.listed(option))


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """Also how to find the table in a file. `read` documents each."""

    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None
    id_width: int | None = None


def function_taking(
    options: Callable[_Options, Options],
) -> Callable[[Callable[..., _Result]], Callable[Concatenate[PathLike, _Options], _Result]]:
    """Decorates `f(path, **options)`, so that `help` and type checkers see each of the options as its parameter."""
    return partial(_with_signature, options)


def method_taking(
    options: Callable[_Options, Options],
) -> Callable[[Callable[..., None]], Callable[Concatenate[Any, Any, _Options], None]]:
    """As `function_taking`, for `__init__(self, data, **options)`."""
    return partial(_with_signature, options)


def _with_signature(options: Callable[..., Options], function: Any) -> Any:
    *leading, _ = (declared := signature(function)).parameters.values()
    function.__signature__ = declared.replace(parameters=[*leading, *signature(options).parameters.values()])
    return function
