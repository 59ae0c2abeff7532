"""A fitted item in words: its equation, and what its numbers mean."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.arrays import Floats
from ogive.models.family import Role
from ogive.wording import listing

FLAT = 0.1
"""In logits for each SD of ability: a curve flatter than this has no difficulty worth the name."""


@dataclass(frozen=True)
class Axis:
    """The ability that items were fitted on."""

    label: str
    mean: float
    sd: float
    low: float
    high: float
    """The range that people cover."""
    unit: str | None = None
    """What to call it in a sentence, where it is not spoken of in SDs."""

    def position(self, value: float) -> str:
        """Words that follow 'a person'."""
        if self.unit is not None:
            return f"with {self.unit} of {figure(value, 4 if abs(value) >= 100 else 3)}"
        distance = (value - self.mean) / self.sd
        if abs(distance) < 0.005:
            return "of average ability"
        return f"{abs(distance):.2f} SD {'above' if distance > 0 else 'below'} average"

    @property
    def step(self) -> str:
        """One SD, in words."""
        return "SD of ability" if self.unit is None else f"{figure(self.sd)} points (one SD)"


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, without an exponent."""
    return f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value)))) if abs(value) > 1e-9 else 0}f}"


def equation(item: ItemModel, values: Floats, *, irt: bool) -> str:
    """With x for ability."""
    family, kind = item.family, item.model.kind
    by_role = {parameter.role: value for parameter, value in zip(family.parameters, values, strict=False)}
    curve = "logistic" if item.model.link == "logit" else "Phi"
    if kind == "linear":
        return f"E(Y) = {_predictor(item, values, 0, irt=False)}"
    if kind == "binary":
        floor = by_role.get(Role.LOWER_ASYMPTOTE, 0.0)
        span = by_role.get(Role.UPPER_ASYMPTOTE, 1.0) - floor
        lead = f"{floor:.3f} + {span:.3f} " if item.model.asymptotes else ""
        return f"P(Y = {item.labels[1]}) = {lead}{curve}({_predictor(item, values, 0, irt=irt)})"
    if kind not in ("graded", "adjacent", "nominal"):  # a family with no equation here is described by its values
        converted = family.irt_form(values[None, : len(family.parameters)])[0][0] if irt else values
        names = ("_".join(filter(None, parts)) for parts in item.parameter_names(irt=irt))
        return ", ".join(f"{name} = {figure(value, 4)}" for name, value in zip(names, converted, strict=False))
    lines = []
    for step, label in enumerate(item.labels[1:]):
        right = _predictor(item, values, step, irt=irt)
        other = item.labels[step if kind == "adjacent" else 0]
        if kind == "graded":
            lines.append(f"P(Y >= {label}) = {curve}({right})")
        else:
            lines.append(f"log[P(Y = {label}) / P(Y = {other})] = {right}")
    return "; ".join(lines)


def meaning(item: ItemModel, values: Floats, axis: Axis) -> str:
    """`values` are those of a person with average covariates, and so leave the effects out."""
    family, kind = item.family, item.model.kind
    values = values[: len(family.parameters)]
    if kind == "linear":
        intercept, slope = values[:2]
        return (
            f"An average person scores {figure(intercept + slope * axis.mean)}, and each {axis.step} "
            f"{'adds' if slope >= 0 else 'takes away'} {figure(abs(slope) * axis.sd)}."
        )
    converted = family.irt_form(values[None])[0][0]
    crossings = [
        (converted[place] if abs(values[slope] * weight) * axis.sd / family.unit >= FLAT else np.nan, values[slope])
        for place, (slope, weight) in family.slope_of.items()
    ]
    if all(np.isnan(place) for place, _ in crossings):
        return "The answers hardly depend on ability."
    if kind == "binary":
        return _binary(item, values, *crossings[0], axis)
    if kind == "nominal":
        return _nominal(item, crossings, axis)
    if kind in ("graded", "adjacent"):
        return _ordinal(item, crossings, axis)
    places = listing(axis.position(place) for place, _ in crossings if not np.isnan(place))
    return f"Its {'difficulty is at a person' if len(crossings) == 1 else 'thresholds are at people'} {places}."


def _predictor(item: ItemModel, values: Floats, predictor: int, *, irt: bool) -> str:
    def signed(value: float) -> str:
        return f"{'-' if value < 0 else '+'} {figure(abs(value), 4)}"

    coefficients = {
        parameter.term: value * float(np.broadcast_to(parameter.weights, len(parameter.feeds))[place])
        for parameter, value in zip(item.family.parameters, values, strict=False)
        for place, fed in enumerate(parameter.feeds)
        if fed == predictor
    }
    intercept, slope = coefficients[None], coefficients[0]
    line = f"{figure(intercept, 4)} {signed(slope)} x"
    if irt and slope:
        line = f"{figure(slope, 4)} (x {signed(intercept / slope)})"
    return " ".join([line, *(f"{signed(coefficients[term])} {name}" for term, name in enumerate(item.covariates, 1))])


def _binary(item: ItemModel, values: Floats, difficulty: float, slope: float, axis: Axis) -> str:
    floor = values[2] if item.model.asymptotes > 0 else 0.0
    ceiling = values[3] if item.model.asymptotes > 1 else 1.0
    halfway = (floor + ceiling) / 2
    chance = "an even chance" if abs(halfway - 0.5) < 0.005 else f"a chance of {halfway:.0%}"
    beyond = "" if axis.low <= difficulty <= axis.high else ", though nobody here is that far out"
    sentences = [f"A person {axis.position(difficulty)} has {chance} on this item{beyond}."]
    if item.model.asymptotes:
        ends = [f"{floor:.0%}", f"{ceiling:.0%}"][:: 1 if slope > 0 else -1]
        sentences.append(f"The chance runs from {ends[0]} at the lowest ability to {ends[1]} at the highest.")
    elif item.model.link == "logit":
        change = "multiplies" if slope > 0 else "divides"
        sentences.append(f"Each {axis.step} {change} the odds by {figure(math.exp(min(abs(slope) * axis.sd, 50)), 2)}.")
    elif slope < 0:
        sentences.append("Abler people do worse.")
    return " ".join(sentences)


def _ordinal(item: ItemModel, crossings: list[tuple[float, float]], axis: Axis) -> str:
    labels = item.labels
    events = [
        f"has an even chance of {upper}{'' if upper == labels[-1] else ' or more'}"
        if item.model.kind == "graded"
        else f"is as likely to give {upper} as {lower}"
        for lower, upper in itertools.pairwise(labels)
    ]
    pairs = zip(crossings, events, strict=True)
    parts = [f"{axis.position(place)} {event}" for (place, _), event in pairs if not np.isnan(place)]
    return f"A person {'; one '.join(parts)}." + (" Abler people score lower." if crossings[0][1] < 0 else "")


def _nominal(item: ItemModel, crossings: list[tuple[float, float]], axis: Axis) -> str:
    baseline, sentences = item.labels[0], []
    ahead: dict[bool, list[str]] = {True: [], False: []}
    for label, (place, slope) in zip(item.labels[1:], crossings, strict=True):
        if axis.low <= place <= axis.high:
            winner = baseline if slope < 0 else label
            sentences.append(
                f"A person {axis.position(place)} is as likely to choose {label} as {baseline}; abler people prefer "
                f"{winner}."
            )
        elif not np.isnan(place):
            ahead[bool(slope * (axis.mean - place) < 0)].append(label)
    if ahead[True]:
        sentences.append(f"At every ability here, {baseline} is likelier than {listing(ahead[True], 99)}.")
    if ahead[False]:
        sentences.append(f"At every ability here, {baseline} is less likely than {listing(ahead[False], 99)}.")
    return " ".join(sentences)
