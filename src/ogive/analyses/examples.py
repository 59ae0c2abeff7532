"""Simulated data to try Ogive on, with a few flaws planted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ogive.analyses.banks.bank import ItemBank
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats, Integers
from ogive.errors import InputError, choice
from ogive.models.catalogue import model_named

EXAMPLES = {
    "exam": "Simulated exam: 400 students, 24 multiple-choice items",
    "survey": "Simulated survey: 500 people, 12 ratings",
    "mixed": "Simulated mixed test: 600 candidates, right-or-wrong and partial credit",
}


@dataclass(frozen=True)
class Example:
    answers: pl.DataFrame
    key: pl.DataFrame | None


def example(name: str) -> Example:
    random = np.random.default_rng(7)
    return {"exam": _exam, "survey": _survey, "mixed": _mixed}[choice("example", name, EXAMPLES)](random)


def one_item(model: str, parameters: Sequence[float]) -> ItemBank:
    """A bank of one item, for the app's lessons, from its parameters in IRT form."""
    if model == "graded" and (np.diff(parameters[1:]) <= 0).any():
        raise InputError("A graded item's thresholds must rise. A partial-credit item's may be in any order.")
    kind = model_named(model)
    item = ItemModel("Item", kind, np.arange(2.0 if kind.kind == "binary" else len(parameters)))
    return ItemBank(ItemParameters((item,), item.family.from_irt_form(np.array([parameters], float))))


def _exam(random: np.random.Generator) -> Example:
    """Q7's key is wrong, Q12 measures nothing, Q3 is very easy, and Q18 is harder for the evening class."""
    theta, evening = random.normal(size=400), random.random(400) < 0.5
    slopes, difficulties = random.uniform(1.1, 2.0, 24), random.uniform(-1.5, 1.0, 24)
    slopes[11], difficulties[2], difficulties[17] = 0, -3.4, -0.7
    keys, columns = random.integers(0, 4, 24), {}
    for index, key in enumerate(keys):
        knows = _scores(random, theta - 1.2 * evening * (index == 17), slopes[index], difficulties[index, None])
        utilities = random.normal(0, 0.4, 4) + random.normal(0, 0.25, 4) * theta[:, None] + random.gumbel(size=(400, 4))
        utilities[:, key] -= 0.7
        columns[f"Q{index + 1}"] = np.array(list("ABCD"))[np.where(knows, key, utilities.argmax(axis=1))]
    keys[6] = (keys[6] + 1) % 4
    people = {"student": [f"S{number:03}" for number in range(1, 401)], "class": np.where(evening, "evening", "day")}
    return Example(
        pl.DataFrame(people | columns), pl.DataFrame({"item": list(columns), "key": ["ABCD"[key] for key in keys]})
    )


def _survey(random: np.random.Generator) -> Example:
    """R5 is worded in reverse."""
    theta = random.normal(size=500)
    columns = {}
    for number in range(1, 13):
        slope, thresholds = random.uniform(1.2, 2.4), random.normal(0, 0.4) + np.linspace(-1.6, 1.6, 4)
        columns[f"R{number}"] = 1 + _scores(random, -theta if number == 5 else theta, slope, thresholds)
    people = {"respondent": np.arange(1, 501), "region": random.choice(["north", "south"], 500)}
    return Example(pl.DataFrame(people | columns), None)


def _mixed(random: np.random.Generator) -> Example:
    theta = random.normal(size=600)
    columns = {}
    for number in range(1, 16):
        steps = np.array([-1, 0, 1] if number > 10 else [0])
        slope, thresholds = random.uniform(1.0, 2.0), random.normal(0, 0.6) + steps
        columns[f"Task {number}"] = _scores(random, theta, slope, thresholds)
    people = {"candidate": np.arange(1, 601), "school": random.choice(["city", "rural"], 600)}
    return Example(pl.DataFrame(people | columns), None)


def _scores(random: np.random.Generator, theta: Floats, slope: float, thresholds: Floats) -> Integers:
    """A graded item is a noisy ability, cut at its thresholds."""
    return np.asarray((slope * (theta[:, None] - thresholds) > random.logistic(size=(len(theta), 1))).sum(axis=1))
