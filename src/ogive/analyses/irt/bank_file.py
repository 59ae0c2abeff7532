"""A bank as JSON. docs/banks.md describes the format; a change to it needs a new `VERSION` and a migration."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ogive.analyses.curves import Curves
from ogive.arrays import Floats
from ogive.errors import InputError
from ogive.models.catalogue import Model, model_named

FORMAT = "ogive item bank"
VERSION = 1


def dumps(curves: Curves, mean: float, variance: float, notes: tuple[str, ...]) -> str:
    items = [
        {
            "name": name,
            "model": model.name,
            "link": model.link,
            "points": points.tolist(),
            "parameters": _by_name(model, values) if known else None,
        }
        for name, model, points, values, known in zip(
            curves.names, curves.models, curves.points, curves.values, curves.known, strict=True
        )
    ]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "scale": 1.0,
        "population": {"mean": mean, "variance": variance},
        "notes": notes,
        "items": items,
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def loads(raw: bytes, path: Path) -> tuple[Curves, float, float, tuple[str, ...]]:
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). It may have been cut short.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not an Ogive item bank.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} is a bank of format version {version}, and this Ogive reads up to {VERSION}. Upgrade to a newer Ogive."
        )
    try:
        return _bank(document)
    except KeyError as error:
        raise InputError(f"{path} is damaged: an entry {error} is missing.") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from None


def validated(names: list[str], models: list[Model], points: list[Floats], rows: list[Floats | None]) -> Curves:
    """Curves from outside, checked. A row is an item's parameters, or None if it has none."""
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"the item {repeated[0]!r} is there more than once")
    if all(row is None for row in rows):
        raise InputError("no item has parameters")
    values = np.zeros((len(rows), max(len(model.family.parameters) for model in models)))
    for name, model, own_points, row, target in zip(names, models, points, rows, values, strict=True):
        family = model.family
        if len(own_points) > family.categories or (np.diff(own_points) <= 0).any():
            raise InputError(f"the points of item {name!r} do not suit its model")
        if row is None:
            target[:] = np.nan
            continue
        if len(own_points) != family.categories:
            raise InputError(f"the points of item {name!r} do not suit its model")
        for parameter, value in zip(family.parameters, row, strict=True):
            if not (parameter.lower <= value <= parameter.upper and abs(value) < 1e4):
                raise InputError(f"item {name!r} has {parameter.name} = {value:g}, which is out of range")
        if np.isnan(family.log_probabilities(row[None], np.zeros((1, 1)))).any():
            raise InputError(f"the parameters of item {name!r} are out of order")
        target[: len(row)] = row
    return Curves(tuple(names), tuple(models), tuple(points), values)


def _by_name(model: Model, values: Floats) -> dict[str, float]:
    return {parameter.name: float(value) for parameter, value in zip(model.family.parameters, values, strict=False)}


def _bank(document: dict[str, Any]) -> tuple[Curves, float, float, tuple[str, ...]]:
    if document["version"] != VERSION or document["scale"] != 1:
        raise ValueError(f"no Ogive writes version {document['version']!r} with scale {document['scale']!r}")
    mean, variance = (_number(document["population"][name]) for name in ("mean", "variance"))
    if variance <= 0:
        raise ValueError("the population's variance is not positive")
    items = document["items"]
    models = [model_named(item["model"], item["link"]) for item in items]
    points = [np.array([_number(value) for value in item["points"]]) for item in items]
    rows = [_row(item, model) for item, model in zip(items, models, strict=True)]
    curves = validated([str(item["name"]) for item in items], models, points, rows)
    return curves, mean, variance, tuple(map(str, document["notes"]))


def _row(item: dict[str, Any], model: Model) -> Floats | None:
    if (given := item["parameters"]) is None:
        return None
    names = [parameter.name for parameter in model.family.parameters]
    if unknown := given.keys() - set(names):
        raise ValueError(f"item {item['name']!r} has a parameter {min(unknown)!r}, which its model does not")
    return np.array([_number(given[name]) for name in names])


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a number")
    return float(value)
