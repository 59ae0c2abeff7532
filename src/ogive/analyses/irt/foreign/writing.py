"""Parameter tables under the headings of mirt and catR."""

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves
from ogive.analyses.item_model import ItemModel
from ogive.arrays import Floats
from ogive.errors import InputError, choice


def written_for(curves: Curves, program: str) -> pl.DataFrame:
    """In the logistic metric, with categories numbered from 0."""
    mirt, rows = choice("program", program, ("mirt", "catr")) == "mirt", []
    kinds = {each.model.kind for each in curves.models}
    if "nominal" in kinds or any(
        each.model.link != "logit" or (len(set(np.diff(each.points).round(9))) > 1 and each.model.slope == "one")
        for each in curves.models
    ):
        raise InputError(
            "Only logistic binary, graded and partial-credit items, with even steps, can be written for other programs."
        )
    if not mirt and len(kinds) > 1:
        raise InputError("catR takes one kind of item in a bank. Use select to part them.")
    difficulties = curves.items.irt_form(curves.values)[0]
    for each, values, converted in zip(curves.models, curves.values, difficulties, strict=True):
        row = _for_mirt(each, values) if mirt else _for_catr(each, converted)
        rows.append({"item": each.name} | {name: float(value) for name, value in row.items()})
    return pl.DataFrame(rows, infer_schema_length=None)


def _for_mirt(item: ItemModel, values: Floats) -> dict[str, float]:
    slope, intercepts, (c, d) = _parts(item, values)
    if item.model.kind == "binary":
        return {"a1": slope, "d": intercepts[0], "g": c, "u": d}
    if item.model.kind == "graded":
        return {"a1": slope} | _numbered("d", intercepts, 1)
    sums = np.append(0, intercepts.cumsum())
    return {"a1": slope} | _numbered("ak", np.arange(float(len(sums))), 0) | _numbered("d", sums, 0)


def _for_catr(item: ItemModel, values: Floats) -> dict[str, float]:
    """`values` are in IRT form."""
    slope, difficulties, (c, d) = _parts(item, values)
    if item.model.kind == "binary":
        return {"a": slope, "b": difficulties[0], "c": c, "d": d}
    return {"alphaj": slope} | _numbered("betaj" if item.model.kind == "graded" else "deltaj", difficulties, 1)


def _parts(item: ItemModel, values: Floats) -> tuple[float, Floats, list[float]]:
    """The slope for each category, the thresholds, and both asymptotes."""
    count, estimated = item.family.categories, item.model.asymptotes
    asymptotes = [*values[2 : 2 + estimated], *[0.0, 1.0][estimated:]]
    return values[0] * np.max(item.family.parameters[0].weights), values[1:count], asymptotes


def _numbered(prefix: str, values: Floats, first: int) -> dict[str, float]:
    return {f"{prefix}{number}": value for number, value in enumerate(values.tolist(), first)}
