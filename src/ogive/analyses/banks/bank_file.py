"""A bank as JSON. docs/banks.md describes the format; a change to it needs a new `VERSION` and a migration."""

import json
import math
from collections import Counter
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ogive.analyses.banks.contents import STATUSES, BankContents, Cut, ItemRecord, Reporting
from ogive.analyses.irt.groups import Group
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats
from ogive.errors import InputError, choice
from ogive.models.catalogue import model_named
from ogive.models.family import Shape

FORMAT = "ogive item bank"
VERSION = 2

_ONE_FACTOR = ["ability"]
_LARGEST_VARIANCE = 1e6
_BANK_FIELDS = {"format", "version", "scale", "factors", "groups", "population", "reporting", "cuts", "notes", "items"}
_ITEM_FIELDS = {"name", "model", "link", "points", "options", "mirror", "parameters", "covariance"}


class _Unknown(Exception):
    """Something that a later Ogive may have written, and that scores may depend on."""


def dumps(bank: BankContents) -> str:
    covariances = bank.covariances()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "scale": 1.0,
        "factors": _ONE_FACTOR,
        "groups": list(map(asdict, bank.groups)),
        "population": bank.base_population and asdict(bank.base_population),
        "reporting": bank.reporting and asdict(bank.reporting),
        "cuts": list(map(asdict, bank.cuts)),
        "notes": bank.notes,
        "items": [
            _entry(item, values, bank.record(item.name), covariances.get(item.name))
            for item, values in zip(bank.curves.models, bank.curves.values, strict=True)
        ],
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def loads(raw: bytes, path: Path) -> BankContents:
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
        return _contents(_from_version_1(document) if version == 1 else document)
    except _Unknown as error:
        raise InputError(f"{path} has {error}, which this Ogive does not know. Upgrade to a newer Ogive.") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: an entry {error} is missing.") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from error


def validated(models: list[ItemModel], rows: list[Floats | None]) -> ItemParameters:
    """Curves from outside, checked. A row is an item's parameters, or None if it has none."""
    if repeated := [name for name, times in Counter(item.name for item in models).items() if times > 1]:
        raise InputError(f"the item {repeated[0]!r} is there more than once")
    if all(row is None for row in rows):
        raise InputError("no item has parameters")
    values = np.zeros((len(rows), max(len(item.family.parameters) for item in models)))
    for item, row, target in zip(models, rows, values, strict=True):
        if row is None:
            target[:] = np.nan
            continue
        ordered = np.sort(item.points) if item.model.shape is Shape.UNORDERED else item.points
        distinct = len(set(item.options)) == len(ordered) if item.options else (np.diff(ordered) > 0).all()
        if len(item.points) != item.family.categories or not distinct:
            raise InputError(f"the categories of item {item.name!r} do not suit its model")
        for parameter, value in zip(item.family.parameters, row, strict=True):
            if not (parameter.lower <= value <= parameter.upper and abs(value) < 1e5):
                raise InputError(f"item {item.name!r} has {parameter.name} = {value:g}, which is out of range")
        if np.isnan(item.family.log_probabilities_at(row[None], np.zeros((1, 1, 1)))).any():
            raise InputError(f"the parameters of item {item.name!r} are out of order")
        target[: len(row)] = row
    return ItemParameters(tuple(models), values)


def validated_group(group: Group) -> Group:
    if not (0 < group.variance <= _LARGEST_VARIANCE and abs(group.mean) <= _LARGEST_VARIANCE**0.5):
        raise InputError(f"a group's mean of {group.mean:g} or its variance of {group.variance:g} is out of range")
    return group


def _entry(item: ItemModel, values: Floats, record: ItemRecord, covariance: Floats | None) -> dict[str, Any]:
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
        "covariance": covariance.tolist() if covariance is not None and np.isfinite(covariance).all() else None,
        **vars(record),
    }


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 scored with its reference group, and held no key but the options of its nominal items."""
    added = {"version": 2, "factors": _ONE_FACTOR, "population": None, "cuts": []}
    items = [
        {name: entry[name] for name in _ITEM_FIELDS - {"covariance"}}
        | {"covariance": None, **vars(ItemRecord(key=_item_model(entry).key))}
        for entry in document["items"]
    ]
    return {name: document[name] for name in _BANK_FIELDS - added.keys()} | added | {"items": items}


def _contents(document: dict[str, Any]) -> BankContents:
    if document["version"] != VERSION or document["scale"] != 1:
        raise ValueError(f"no Ogive writes version {document['version']!r} with scale {document['scale']!r}")
    if len(document["factors"]) != 1:
        raise _Unknown("several factors")
    _require_only(document, _BANK_FIELDS)
    if not (groups := tuple(map(_group, document["groups"]))):
        raise ValueError("it has no group")
    entries = document["items"]
    models = list(map(_item_model, entries))
    pairs = list(zip(entries, models, strict=True))
    return BankContents(
        validated(models, [_row(entry["parameters"], item) for entry, item in pairs]),
        groups,
        document["reporting"] and _reporting(document["reporting"]),
        tuple(map(str, document["notes"])),
        document["population"] and _group(document["population"]),
        {item.name: _record(entry) for entry, item in pairs},
        tuple(sorted(map(_cut, document["cuts"]), key=lambda cut: cut.theta)),
        partial(dict, {item.name: _covariance(rows, item) for entry, item in pairs if (rows := entry["covariance"])}),
    )


def _require_only(entry: dict[str, Any], names: set[str]) -> None:
    if strangers := entry.keys() - names:
        raise _Unknown(f"an entry {min(strangers)!r}")


def _field_names(kind: type) -> set[str]:
    return {field.name for field in fields(kind)}


def _group(entry: dict[str, Any]) -> Group:
    _require_only(entry, _field_names(Group))
    return validated_group(Group(str(entry["name"]), _number(entry["mean"]), _number(entry["variance"])))


def _reporting(entry: dict[str, Any]) -> Reporting:
    _require_only(entry, _field_names(Reporting))
    given = {name: _number(entry[name]) for name in ("step", "lowest", "highest") if entry.get(name) is not None}
    scale = Reporting(_number(entry["intercept"]), _number(entry["slope"]), **given)
    if min(scale.slope, given.get("step", 1)) <= 0 or given.get("lowest", -math.inf) >= given.get("highest", math.inf):
        raise ValueError("its reporting scale does not rise")
    return scale


def _cut(entry: dict[str, Any]) -> Cut:
    _require_only(entry, _field_names(Cut))
    return Cut(str(entry["name"]), _number(entry["theta"]))


def _record(entry: dict[str, Any]) -> ItemRecord:
    _require_only(entry, _ITEM_FIELDS | _field_names(ItemRecord))
    if entry["status"] not in STATUSES:
        raise ValueError(f"item {entry['name']!r} has the status {entry['status']!r}")
    if entry["n"] is not None and _number(entry["n"]) < 1:
        raise ValueError(f"item {entry['name']!r} rests on {entry['n']} answers")
    return ItemRecord(
        None if entry["key"] is None else str(entry["key"]),
        bool(entry["marked_by_file"]),
        entry["blank"] and choice("blank", entry["blank"], ("wrong", "missing")),
        None if entry["maximum"] is None else _number(entry["maximum"]),
        entry["status"],
        None if entry["n"] is None else int(entry["n"]),
        {name: value if isinstance(value, str) else _number(value) for name, value in entry["attributes"].items()},
    )


def _covariance(rows: list[list[object]], item: ItemModel) -> Floats:
    matrix = np.array([list(map(_number, row)) for row in rows])
    if matrix.shape != (len(item.family.parameters),) * 2:
        raise ValueError(f"the covariance of item {item.name!r} does not suit its parameters")
    return matrix


def _item_model(entry: dict[str, Any]) -> ItemModel:
    model = model_named(entry["model"], entry["link"])
    options, mirror = entry["options"], entry["mirror"]
    stray_options = options is not None and model.shape is not Shape.UNORDERED
    if model.shape is Shape.CONTINUOUS or stray_options or model.link != entry["link"]:
        raise ValueError(f"item {entry['name']!r} has a link or options that the {model.name} model does not")
    points = np.array([_number(value) for value in entry["points"]])
    options = None if options is None else tuple(map(str, options))
    return ItemModel(str(entry["name"]), model, points, options, None if mirror is None else _number(mirror))


def _row(given: dict[str, Any] | None, item: ItemModel) -> Floats | None:
    if given is None:
        return None
    left = {name: list(value) if isinstance(value, list) else [value] for name, value in given.items()}
    expected = Counter(parameter.name for parameter in item.family.parameters)
    if {name: len(values) for name, values in left.items()} != expected:
        raise ValueError(f"the parameters of item {item.name!r} are not those of its model and categories")
    return np.array([_number(left[parameter.name].pop(0)) for parameter in item.family.parameters])


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a number")
    return float(value)
