"""Subscales: which items make up each."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ogive.data.formats import read_table
from ogive.data.frames import cell_text
from ogive.errors import InputError
from ogive.files import PathLike, as_path
from ogive.messages import Message

ScaleSource = Mapping[str, Iterable[object]] | PathLike


def read_scales(source: ScaleSource) -> tuple[dict[str, list[str]], Path | None]:
    """The items named for each scale, and the file that they came from."""
    if isinstance(source, Mapping):
        scales = {
            str(name): list(map(cell_text, items)) if isinstance(items, Iterable) and not isinstance(items, str) else []
            for name, items in source.items()
        }
        if empty := [name for name, items in scales.items() if not items]:
            raise InputError(Message("{scales} gives no list of items for {!r}.", empty[0]))
        return scales, None
    if not isinstance(source, str | os.PathLike):
        raise InputError(Message('{scales} takes a dict such as {{"anxiety": ["R1", "R2"]}}, or a file.'))
    table = read_table(path := as_path(source), header=True)
    item, scale = (
        next((table.columns[index] for name in names if (index := table.find(name)) is not None), None)
        for names in (("item", "question", "variable"), ("scale", "subscale"))
    )
    if item is None or scale is None:
        raise InputError(f"{path} needs two columns, headed item and scale.")
    scales = {}
    for row in range(table.height):
        if scale.label_at(row):
            scales.setdefault(scale.label_at(row), []).append(item.label_at(row))
    return scales, path
