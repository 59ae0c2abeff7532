"""Small pieces of the sentences in notes and errors, and of what users type."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches

from ogive.messages import Message, Typed, joined

_OPTION = re.compile(
    r"""\b(ability|also_items|not_items|not_people|zero|anchors|attempt|baseline|blank|covariates|criterion|encoding|frequencies|group|header
    |id|id_width|item|items|key|kind|layout|levels|link|lowest|max_cycles|method|missing|model|pass_mark|points|reference
    |response|reverse|scale|scales|se|sheet|threads|version|versions|weights)=(\[[^]]*\]|"\w+"|'[^']*'|[\d.]*\d)?""",
    re.VERBOSE,
)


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
    """For a name that was not found: the nearest, or else what there is."""
    near = get_close_matches(str(wanted), names, 1)
    return f"Did you mean {near[0]!r}?" if near else f"{they} are {listing(names)}."


def between_commas(text: str) -> list[str]:
    """A part that has a comma of its own stands in double quotes."""
    return [
        part.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for part in row if part.strip()
    ]


def with_commas(parts: Iterable[object]) -> str:
    """As `between_commas` reads them."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(parts)
    return line.getvalue()


def respelt(message: str, spell: Callable[[str, str], str]) -> str:
    """With each option that it names, such as missing=[99], as a front would `spell` its name and its value."""

    def respell(match: re.Match[str]) -> str:
        return spell(match[1], "none" if match[2] == "[]" else (match[2] or "").strip('[]"').replace(", ", ","))

    return _OPTION.sub(respell, message)


def as_flag(option: str, value: str) -> str:
    return f"--{option.replace('_', '-')} {value}".strip()
