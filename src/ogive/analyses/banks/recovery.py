"""Estimates beside the values that their data were simulated from."""

import polars as pl

from ogive.analyses.banks.bank import ItemBank
from ogive.errors import InputError


def recovered(estimated: ItemBank, true: ItemBank) -> pl.DataFrame:
    """In IRT form, with the estimates moved to the scale on which their population is the true bank's."""
    stretch = estimated.reference.sd / true.reference.sd
    moved = estimated.curves.rescaled(estimated.mean - stretch * true.mean, stretch)
    links = {each.name: each.model.link for each in true.curves.models}
    if any(links.get(each.name, each.model.link) != each.model.link for each in moved.models):
        raise InputError("One bank is logistic and the other probit, so their slopes are on different metrics.")
    keys = ["item", "parameter", "category"]
    table = true.parameters().select(*keys, true="estimate")
    table = table.join(moved.table("irt", 1.0).select(*keys, "estimate"), keys, nulls_equal=True, maintain_order="left")
    if (table := table.drop_nulls(["true", "estimate"])).is_empty():
        raise InputError("The two banks have no item in common. Items are matched by name.")
    return table.with_columns(rms_error=((pl.col("estimate") - pl.col("true")) ** 2).mean().sqrt().over("parameter"))
