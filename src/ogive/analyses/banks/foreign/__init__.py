"""Item parameters as other programs write and read them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ogive.analyses.banks.bank_file import validated, validated_group
from ogive.analyses.banks.contents import BankContents
from ogive.analyses.banks.foreign import bilog, flexmirt, tables, winsteps
from ogive.analyses.banks.foreign.parameter_file import FileItem, ParameterFile
from ogive.analyses.irt.groups import EVERYONE, Group
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import metric
from ogive.arrays import Floats
from ogive.data.formats import delimited, opened
from ogive.data.formats.records import TextFile
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.models.catalogue import model_named


def read(
    path: Path,
    raw: bytes,
    scale: float | None,
    items: Iterable[str] | None,
    model: str | None,
    lowest: float | None,
    encoding: str | None,
) -> BankContents:
    if isinstance(file := opened(path, raw, encoding), TextFile):
        content = _in_own_layout(file) or tables.read(delimited.read(file, encoding, None), model)
    else:
        content = tables.read(file, model)
    entries, notes = content.entries, list(content.notes)
    if content.program and scale not in (None, 1):
        raise InputError(Message("{} is from {}, whose slopes are logistic. Leave out {scale}.", path, content.program))
    if not content.program and scale is None:
        template = (
            "{} does not show its metric. Use {} if its slopes are logistic, as in mirt, or {} if they are in the "
            "normal metric, as BILOG's usually are."
        )
        raise InputError(Message(template, path, Option("scale", 1), Option("scale", 1.7)))
    if items is not None:
        if len(names := list(map(str, items))) != len(entries):
            raise InputError(Message("{items} has {} names, but {} has {} items.", len(names), path, len(entries)))
        entries = [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]
    if lowest is None and any(len(entry.intercepts) > 1 for entry in entries):
        template = "{} does not show how its ratings are numbered. Use {} or {} for the first."
        raise InputError(Message(template, path, Option("lowest", 0), Option("lowest", 1)))
    if not entries:
        raise InputError(f"{path} lists no items.")
    if not isinstance(lowest, int | float | None):
        raise InputError(Message("{lowest} must be a number.", lowest=lowest))
    to_logistic = metric(1 if scale is None else scale)
    models, rows = zip(*(_item(entry, to_logistic, lowest or 0) for entry in entries), strict=True)
    try:
        curves = validated(list(models), list(rows))
    except InputError as error:
        hint = "" if content.program else " Check the headings: c and d, beside b, are the asymptotes."
        raise InputError(f"In {path}, {error}.{hint}") from None
    if scale not in (None, 1):
        notes.append(f"Slopes were multiplied by {scale:g}, to put them in the logistic metric.")
    if not content.groups:
        notes.append("The file does not give its population, so scores take ability as standard normal.")
    try:
        groups = tuple(map(validated_group, content.groups or [Group(EVERYONE)]))
    except InputError as error:
        raise InputError(f"In {path}, {error}.") from None
    return BankContents(curves, groups, notes=tuple(notes))


def _in_own_layout(file: TextFile) -> ParameterFile | None:
    path, lines = file.path, [line for line in file.text.split("\n") if line.strip()]
    try:
        return bilog.read(path, lines) or flexmirt.read(path, lines) or winsteps.read(path, lines)
    except InputError:
        raise
    except (ValueError, LookupError) as error:
        raise InputError(f"{path} has a line of parameters that is damaged or cut short ({error}).") from None


def _item(entry: FileItem, scale: float, lowest: float) -> tuple[ItemModel, Floats | None]:
    count = len(entry.intercepts)
    if count > 1:
        name, points, asymptotes = entry.model, lowest + np.arange(count + 1.0), []
    else:
        asymptotes = [entry.c, entry.d][: 2 if entry.d != 1 else 1 if entry.c else 0]
        name = "rasch" if entry.model == "rasch" and scale == 1 else f"{2 + len(asymptotes)}pl"
        points = np.array([0.0, 1.0])
    row = np.array([scale * entry.slope, *(scale * intercept for intercept in entry.intercepts), *asymptotes])
    return ItemModel(entry.name, model_named(name), points), row if count else None
