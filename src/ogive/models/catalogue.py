"""The models that users ask for by name. A model is a family, and a rule for what its items share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

from ogive.errors import InputError, choice
from ogive.messages import Message
from ogive.models.families.adjacent import Adjacent
from ogive.models.families.binary import Binary
from ogive.models.families.covariates import WithCovariates
from ogive.models.families.graded import Graded
from ogive.models.families.linear import Linear
from ogive.models.families.nominal import Nominal
from ogive.models.family import Family, Shape
from ogive.models.links import LINKS


@dataclass(frozen=True)
class Model:
    """A lower-case name for a family, with slopes that are held at 1, shared or free, and 0, 1 or 2 asymptotes."""

    name: str
    kind: str
    """The name of its family in `FAMILIES`."""
    slope: Literal["one", "shared", "free"] = "free"
    asymptotes: int = 0
    shares_steps: bool = False
    """Whether its items have the same distances between their thresholds, as in the rating scale model."""
    link: str = "logit"

    @property
    def label(self) -> str:
        return self.name if self.link == "logit" else f"{self.name} {self.link}"

    @cached_property
    def shape(self) -> Shape:
        return family_of(self, (1.0,)).shape


FAMILIES: dict[str, Callable[[Model, tuple[float, ...]], Family]] = {
    "linear": lambda model, gaps: Linear(),
    "binary": lambda model, gaps: Binary(LINKS[model.link], model.asymptotes),
    "graded": lambda model, gaps: Graded(LINKS[model.link], len(gaps)),
    "adjacent": lambda model, gaps: Adjacent(gaps),
    "nominal": lambda model, gaps: Nominal(len(gaps) + 1),
}
"""How to make each family for one item. `gaps` has how far each category after the first is above the one below."""

MODELS = {
    model.name: model
    for model in (
        Model("linear", "linear"),
        Model("rasch", "binary", "one"),
        Model("1pl", "binary", "shared"),
        Model("2pl", "binary"),
        Model("3pl", "binary", asymptotes=1),
        Model("4pl", "binary", asymptotes=2),
        Model("graded", "graded"),
        Model("gpcm", "adjacent"),
        Model("pcm", "adjacent", "one"),
        Model("rsm", "adjacent", "one", shares_steps=True),
        Model("nominal", "nominal"),
    )
}
_REGRESSION_NAMES = {"logistic": "2pl", "cumulative": "graded", "adjacent": "gpcm", "multinomial": "nominal"}


def model_named(name: object, link: object = "logit") -> Model:
    """The model that a user's words name. One whose family makes no use of a link keeps the logit."""
    known = choice("model", name, [*MODELS, *_REGRESSION_NAMES])
    model = MODELS[_REGRESSION_NAMES.get(known, known)]
    linked = replace(model, link=choice("link", link, LINKS))
    return model if family_of(linked, (1.0,)) == family_of(model, (1.0,)) else linked


def models_named(names: Iterable[object], link: object) -> list[Model]:
    names = list(names)
    known = {str(name): model_named(name, link) for name in {str(name): name for name in names}.values()}
    if choice("link", link, LINKS) != "logit" and all(model.link == "logit" for model in known.values()):
        raise InputError(Message("{link} applies to the binary and graded models, and no item has one.", link=link))
    return [known[str(name)] for name in names]


@cache
def family_of(model: Model, gaps: tuple[float, ...], covariates: int = 0) -> Family:
    family = FAMILIES[model.kind](model, gaps)
    return WithCovariates(family, covariates) if covariates else family
