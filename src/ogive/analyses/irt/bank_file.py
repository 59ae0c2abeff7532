"""A bank as JSON. docs/banks.md describes the format; a change to it needs a new `VERSION` and a migration."""

import json
import math
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ogive.analyses.curves import Curves
from ogive.analyses.irt.groups import Group
from ogive.analyses.item_model import ItemModel
from ogive.arrays import Floats
from ogive.errors import InputError
from ogive.models.catalogue import model_named

FORMAT = "ogive item bank"
VERSION = 1


@dataclass(frozen=True)
class Reporting:
    """A scaled score is intercept + slope x ability."""

    intercept: float
    slope: float


Contents = tuple[Curves, tuple[Group, ...], Reporting | None, tuple[str, ...]]


def dumps(curves: Curves, groups: tuple[Group, ...], reporting: Reporting | None, notes: tuple[str, ...]) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "scale": 1.0,
        "groups": list(map(asdict, groups)),
        "reporting": reporting and asdict(reporting),
        "notes": notes,
        "items": [_entry(*pair) for pair in zip(curves.models, curves.values, strict=True)],
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def loads(raw: bytes, path: Path) -> Contents:
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). It may have been cut short.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not an Ogive item bank.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} is a bank of format version {version}, and this Ogive reads up to {VERSION}. "
            "Upgrade to a newer Ogive."
        )
    try:
        return _contents(document)
    except KeyError as error:
        raise InputError(f"{path} is damaged: an entry {error} is missing.") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from None


def validated(models: list[ItemModel], rows: list[Floats | None]) -> Curves:
    """Curves from outside, checked. A row is an item's parameters, or None if it has none."""
    if repeated := [name for name, times in Counter(each.name for each in models).items() if times > 1]:
        raise InputError(f"the item {repeated[0]!r} is there more than once")
    if all(row is None for row in rows):
        raise InputError("no item has parameters")
    values = np.zeros((len(rows), max(len(each.family.parameters) for each in models)))
    for each, row, target in zip(models, rows, values, strict=True):
        if row is None:
            target[:] = np.nan
            continue
        ordered = np.sort(each.points) if each.model.kind == "nominal" else each.points
        distinct = len(set(each.options)) == len(ordered) if each.options else (np.diff(ordered) > 0).all()
        if len(each.points) != each.family.categories or not distinct:
            raise InputError(f"the categories of item {each.name!r} do not suit its model")
        for parameter, value in zip(each.family.parameters, row, strict=True):
            if not (parameter.lower <= value <= parameter.upper and abs(value) < 1e5):
                raise InputError(f"item {each.name!r} has {parameter.name} = {value:g}, which is out of range")
        if np.isnan(each.family.log_probabilities(row[None], np.zeros((1, 1, 1)))).any():
            raise InputError(f"the parameters of item {each.name!r} are out of order")
        target[: len(row)] = row
    return Curves(tuple(models), values)


def _entry(item: ItemModel, values: Floats) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for parameter, value in zip(item.family.parameters, values.tolist(), strict=False):
        listed = parameter.category is not None
        parameters[parameter.name] = [*parameters.get(parameter.name, []), value] if listed else value
    return {
        "name": item.name,
        "model": item.model.name,
        "link": item.model.link,
        "points": item.points.tolist(),
        "options": item.options,
        "mirror": item.mirror,
        "parameters": None if np.isnan(values[0]) else parameters,
    }


def _contents(document: dict[str, Any]) -> Contents:
    if document["version"] != VERSION or document["scale"] != 1:
        raise ValueError(f"no Ogive writes version {document['version']!r} with scale {document['scale']!r}")
    groups = tuple(
        Group(str(own["name"]), _number(own["mean"]), _number(own["variance"])) for own in document["groups"]
    )
    if not groups or min(group.variance for group in groups) <= 0:
        raise ValueError("it needs at least one group, and each variance above 0")
    scaled = document["reporting"]
    reporting = None if scaled is None else Reporting(_number(scaled["intercept"]), _number(scaled["slope"]))
    models = list(map(_item_model, document["items"]))
    rows = [_row(entry["parameters"], each) for entry, each in zip(document["items"], models, strict=True)]
    return validated(models, rows), groups, reporting, tuple(map(str, document["notes"]))


def _item_model(entry: dict[str, Any]) -> ItemModel:
    model = model_named(entry["model"], entry["link"])
    options = entry["options"]
    mirror = entry["mirror"]
    if model.kind == "linear" or model.link != entry["link"] or (options is not None and model.kind != "nominal"):
        raise ValueError(f"item {entry['name']!r} has a link or options that the {model.name} model does not")
    points = np.array([_number(value) for value in entry["points"]])
    options = None if options is None else tuple(map(str, options))
    return ItemModel(str(entry["name"]), model, points, options, None if mirror is None else _number(mirror))


def _row(given: dict[str, Any] | None, item: ItemModel) -> Floats | None:
    if given is None:
        return None
    left = {name: list(value) if isinstance(value, list) else [value] for name, value in given.items()}
    if {name: len(own) for name, own in left.items()} != Counter(each.name for each in item.family.parameters):
        raise ValueError(f"the parameters of item {item.name!r} are not those of its model and categories")
    return np.array([_number(left[each.name].pop(0)) for each in item.family.parameters])


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a number")
    return float(value)
