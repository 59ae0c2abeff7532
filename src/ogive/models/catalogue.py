"""The models that users ask for by name. A model is a family, and a rule for what its items share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from ogive.errors import InputError, choice
from ogive.models.families.adjacent import Adjacent
from ogive.models.families.binary import Binary
from ogive.models.families.covariates import WithCovariates
from ogive.models.families.graded import Graded
from ogive.models.families.linear import Linear
from ogive.models.families.links import LINKS
from ogive.models.families.nominal import Nominal
from ogive.models.family import Family


@dataclass(frozen=True)
class Model:
    name: str
    kind: Literal["linear", "binary", "graded", "adjacent", "nominal"]
    slope: Literal["one", "shared", "free"] = "free"
    asymptotes: int = 0
    shares_steps: bool = False
    link: str = "logit"

    @property
    def label(self) -> str:
        return self.name if self.link == "logit" else f"{self.name} {self.link}"


_MODELS = {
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
_OTHER_NAMES = {"logistic": "2pl", "cumulative": "graded", "adjacent": "gpcm", "multinomial": "nominal"}


def model_named(name: object, link: object = "logit") -> Model:
    known = choice("model", name, [*_MODELS, *_OTHER_NAMES])
    link = choice("link", link, LINKS)
    model = _MODELS[_OTHER_NAMES.get(known, known)]
    return replace(model, link=link) if model.kind in ("binary", "graded") else model


def models_named(names: Iterable[object], link: object) -> list[Model]:
    names = list(names)
    known = {str(name): model_named(name, link) for name in {str(name): name for name in names}.values()}
    if choice("link", link, LINKS) != "logit" and all(model.link == "logit" for model in known.values()):
        raise InputError(f"link={link!r} applies to the binary and graded models, and no item has one of those.")
    return [known[str(name)] for name in names]


@cache
def family_of(model: Model, steps: tuple[float, ...], covariates: int = 0) -> Family:
    """`steps` has an entry for each category after the first."""
    families: dict[str, Family] = {
        "linear": Linear(),
        "binary": Binary(LINKS[model.link], model.asymptotes),
        "graded": Graded(LINKS[model.link], len(steps)),
        "adjacent": Adjacent(steps),
        "nominal": Nominal(len(steps) + 1),
    }
    return WithCovariates(families[model.kind], covariates) if covariates else families[model.kind]
