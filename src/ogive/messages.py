"""Notes and errors as a template with data, so that a front can show one in its own way without reading it."""

from collections.abc import Callable, Iterable
from string import Formatter
from typing import Any, NamedTuple, Self


class Option(NamedTuple):
    """An option that a message names, with the value that it speaks of. `...` stands for no particular value."""

    name: str
    value: object = ...


class Typed(NamedTuple):
    """Text that a respondent typed. A report may have to withhold it."""

    text: str
    shown: str | None = None
    """How it reads unless it is withheld, where that is not `repr(text)`: without quotes, or cut short."""


def as_argument(option: Option) -> str:
    """As it is written in Python: missing=[99]."""
    return f"{option.name}={'' if option.value is ... else repr(option.value)}"


class Message(str):
    """A sentence that keeps what it was made from. As a string, it has its options spelt for Python.

    The template is a literal for `str.format`. A positional field is data: a number, text, an `Option`, a `Typed` or
    another message. A named field is the option of that name, with its value if one is given:

        Message("{reference} is not one of the {} groups. Leave out {group}.", 3, reference="men")

    `+` and `joined` keep a message's data. An f-string or `str.join` loses it.
    """

    template: str
    data: tuple[object, ...]
    values: dict[str, object]

    def __new__(cls, template: str, /, *data: object, **values: object) -> Self:
        self = super().__new__(cls, _filled(template, data, values, as_argument, repr))
        self.template, self.data, self.values = template, data, values
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[object, ...], dict[str, object]]:
        return (self.template, *self.data), self.values

    def __add__(self, other: str) -> "Message":
        return Message("{}{}", self, other)

    def __radd__(self, other: str) -> "Message":
        return Message("{}{}", other, self)

    @property
    def options(self) -> list[Option]:
        """The options that it names."""
        named: list[Option] = []
        rendered(self, lambda option: named.append(option) or "")  # type: ignore[func-returns-value]
        return named


def joined(parts: Iterable[object], separator: str = " ") -> Message:
    """`separator.join(parts)`, for parts that may be messages."""
    parts = list(parts)
    return Message(separator.join(["{}"] * len(parts)), *parts)


def rendered(text: Any, spell: Callable[[Option], str] = as_argument, quote: Callable[[str], str] = repr) -> Any:
    """A message with its options as a front would `spell` them, and typed text as it would `quote` that.

    `quote` gives `repr(text)` for text that may be shown, and otherwise the words to put in its place.
    """
    if isinstance(text, Message):
        return _filled(text.template, text.data, text.values, spell, quote)
    if isinstance(text, Typed):
        quoted = quote(text.text)
        return rendered(text.shown, spell, quote) if text.shown and quoted == repr(text.text) else quoted
    return spell(text) if isinstance(text, Option) else text


def _filled(
    template: str,
    data: tuple[object, ...],
    values: dict[str, object],
    spell: Callable[[Option], str],
    quote: Callable[[str], str],
) -> str:
    names = (name for _, name, _, _ in Formatter().parse(template) if name and name.isidentifier())
    options = {name: spell(Option(name, values.get(name, ...))) for name in names}
    return template.format(*(rendered(field, spell, quote) for field in data), **options)
