"""Parameter tables under the headings of mirt and catR."""

import numpy as np
import polars as pl

from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats
from ogive.errors import InputError, choice
from ogive.wording import listing


def written_for(curves: ItemParameters, program: str) -> pl.DataFrame:
    """In the logistic metric, with categories numbered from 0 in the order of the ratings as they are answered.

    catR takes columns by position and needs all to be numbers, so its table has no names: a row's place tells its item.
    """
    mirt = choice("program", program, ("mirt", "catr")) == "mirt"
    if not mirt and (unknown := [name for name, known in zip(curves.names, curves.known, strict=True) if not known]):
        raise InputError(
            f"catR needs a row for each item. Use select to leave out {listing(unknown)}, with no estimates."
        )
    curves = curves.estimated
    if unsuited := [item.name for item in curves.models if not _is_writable(item)]:
        raise InputError(
            "Only logistic binary, graded and partial-credit items, with even steps, can be written for other "
            f"programs. Use select to leave out {listing(unsuited)}."
        )
    if not mirt and len({item.model.kind for item in curves.models}) > 1:
        raise InputError("catR takes one kind of item in a bank. Use select to part them.")
    rows = [
        {name: float(value) for name, value in (_for_mirt if mirt else _for_catr)(*pair).items()}
        for pair in zip(curves.models, curves.values, strict=True)
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.insert_column(0, pl.Series("item", curves.names)) if mirt else table


def _is_writable(item: ItemModel) -> bool:
    uneven = item.model.slope == "one" and len(set(np.diff(item.points).round(9))) > 1
    return item.model.kind in ("binary", "graded", "adjacent") and item.model.link == "logit" and not uneven


def _for_mirt(item: ItemModel, values: Floats) -> dict[str, float]:
    slope, intercepts, (c, d) = _parts(item, values)
    if item.model.kind == "binary":
        return {"a1": slope, "d": intercepts[0], "g": c, "u": d}
    if item.model.kind == "graded":
        return {"a1": slope} | _numbered("d", intercepts, 1)
    sums = np.append(0, intercepts.cumsum())
    return {"a1": slope} | _numbered("ak", np.arange(float(len(sums))), 0) | _numbered("d", sums, 0)


def _for_catr(item: ItemModel, values: Floats) -> dict[str, float]:
    slope, intercepts, (c, d) = _parts(item, values)
    if slope == 0:
        raise InputError(
            f"Item {item.name!r} has a slope of 0, and so no difficulty for catR. Use select to leave it out."
        )
    if item.model.kind == "binary":
        return {"a": slope, "b": -intercepts[0] / slope, "c": c, "d": d}
    return {"alphaj": slope} | _numbered("betaj" if item.model.kind == "graded" else "deltaj", -intercepts / slope, 1)


def _parts(item: ItemModel, values: Floats) -> tuple[float, Floats, list[float]]:
    """The slope for each category, the intercepts, and both asymptotes. A reversed item's curves are turned back."""
    count, estimated = item.family.categories, item.model.asymptotes
    c, d = values[2 : 2 + estimated].tolist() + [0.0, 1.0][estimated:]
    slope, intercepts = values[0] * np.max(item.family.parameters[0].weights), values[1:count]
    return (slope, intercepts, [c, d]) if item.mirror is None else (-slope, -intercepts[::-1], [1 - d, 1 - c])


def _numbered(prefix: str, values: Floats, first: int) -> dict[str, float]:
    return {f"{prefix}{number}": value for number, value in enumerate(values.tolist(), first)}
