"""The models that users ask for by name. A model is a family, and a rule for its slopes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ogive.errors import InputError, choice
from ogive.models.binary import Binary
from ogive.models.family import Family
from ogive.models.links import LINKS

SlopeRule = Literal["one", "shared", "free"]

_BINARY: dict[str, tuple[int, SlopeRule]] = {
    "rasch": (0, "one"),
    "1pl": (0, "shared"),
    "2pl": (0, "free"),
    "3pl": (1, "free"),
    "4pl": (2, "free"),
}
_OTHER_NAMES = {"logistic": "2pl"}


@dataclass(frozen=True)
class Model:
    name: str
    link: str
    family: Family
    slope: SlopeRule


def model_named(name: object, link: object = "logit") -> Model:
    known = choice("model", name, [*_BINARY, *_OTHER_NAMES])
    return _model(_OTHER_NAMES.get(known, known), choice("link", link, LINKS))


def models_named(names: str | Iterable[str] | None, link: str, items: int) -> list[Model]:
    """One model for each item, from one name for all, or a name each."""
    if names is None or isinstance(names, str) or not isinstance(names, Iterable):
        return [model_named("2pl" if names is None else names, link)] * items
    if isinstance(names, dict | set):
        raise InputError("model= takes one name, or a list with a name for each item in order.")
    models = [model_named(name, link) for name in names]
    if len(models) != items:
        raise InputError(f"model= has {len(models)} names for {items} items. Give one name, or one for each item.")
    return models


@cache
def _model(name: str, link: str) -> Model:
    asymptotes, slope = _BINARY[name]
    return Model(name, link, Binary(LINKS[link], asymptotes), slope)
