"""Small pieces of the sentences in notes and errors, and of what users type."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def listing(names: Iterable[object], most: int = 6) -> str:
    """'A, B and C', cut short after `most` names."""
    shown = [shortened(str(name)) for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)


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
    return [part.strip() for part in text.split(",") if part.strip()]
