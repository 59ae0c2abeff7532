"""Small pieces of the sentences in notes and errors, and of what users type."""

import csv
import io
import shlex
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from ogive.messages import Message, Option, Typed, as_argument, joined

FLAGS = """ability also_items anchors attempt baseline blank covariates criterion cut encoding fixed form frequencies
    group header id id_width interactions item items keep_drifting key kind layout levels link lowest max_cycles method
    missing model not_items not_people not_reached pass_mark persons points priors purify reference response reverse
    scale scales se seed sheet version versions weights zero""".split()  # noqa: SIM905
"""The library's options that some command has too."""


def listing(names: Iterable[object], most: int = 6) -> str:
    """'A, B and C', cut short after `most` names. It is a `Message`, so typed text in it can still be withheld."""
    shown = list(map(_brief, names))
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return joined([joined(shown[:-1], ", "), shown[-1]] if len(shown) > 1 else shown, " and ")


def _brief(name: object) -> object:
    if isinstance(name, Typed):
        return Typed(name.text, shortened(name.shown or repr(name.text)))
    return name if isinstance(name, Message) else shortened(str(name))


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def people(number: int) -> str:
    return counted(number, "person", "people")


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def hint(wanted: object, names: Sequence[str], they: str) -> str:
    """The remedy for a name that was not found: the nearest of `names`, or else a list of them, called `they`."""
    near = get_close_matches(str(wanted), names, 1)
    return f"Did you mean {near[0]!r}?" if near else f"{they} are {listing(names)}."


def between_commas(text: str) -> list[str]:
    """Split a list that a user typed. A part that has a comma in it stands in double quotes."""
    return [
        part.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for part in row if part.strip()
    ]


def with_commas(parts: Iterable[object]) -> str:
    """Join a list so that `between_commas` splits it again."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(parts)
    return line.getvalue()


def as_typed_in(value: object) -> str:
    """An option's value as it is typed after a flag or in a field: 99,-1 or Q1=D,Q2=B or R3=1:5."""
    if isinstance(value, Mapping):
        pairs = ((name, ":".join(map(str, part)) if isinstance(part, tuple) else part) for name, part in value.items())
        value = [f"{name}={part}" for name, part in pairs]
    return (with_commas(value) or "none") if isinstance(value, list | tuple) else str(value)


def as_flag(option: Option) -> str:
    """As it is pasted onto a command: --missing 99. One that no command has is named as Python's."""
    if option.name not in FLAGS:
        return f"Python's {as_argument(option)}"
    flag = option.name.replace("_", "-")
    if option.value is False or option.value is None:
        return f"--no-{flag}"
    if option.value is True or option.value is ...:
        return f"--{flag}"
    return f"--{flag} {shlex.quote(as_typed_in(option.value))}"
