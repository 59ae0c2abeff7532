"""Whether a calibration's anchors still behave as their bank says."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from ogive.analyses.banks.contents import Contents
from ogive.analyses.irt.checks.sample import Sample
from ogive.analyses.linking.drift import FEWEST_ITEMS, require_same_items, steady_items
from ogive.analyses.linking.methods import Common, combined
from ogive.analyses.restrictions import slopes_under
from ogive.analyses.result import tidy
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Likelihood, Penalised
from ogive.optimise.newton import solve
from ogive.optimise.priors import Priors

ANCHOR_COLUMNS = pl.Schema({"item": str, "n": int, "displacement": float, "drifting": bool})


def anchor_table(
    base: Contents, places: Mapping[str, int], sizes: Mapping[str, int], sample: Sample, *, keep_drifting: bool
) -> pl.DataFrame:
    """Each anchor's displacement, and whether that is drift. `places` has each one's place in the bank.

    An anchor's curve is fitted afresh to its expected counts, and then judged as the common items of a link are.
    A nominal item's categories have no order, so it is not judged.
    """
    rows = {each.name: row for row, each in enumerate(sample.models) if each.name in places}
    names = [name for name, row in rows.items() if sample.models[row].model.kind != "nominal"]
    judged = pl.DataFrame(schema=ANCHOR_COLUMNS).drop("n")
    if names:
        banked, scale = base.curves.take([places[name] for name in names]), sample.scale
        items, population = banked.items, replace(base.population, mean=scale.mean, variance=scale.sd**2)
        counts = sample.counts[[rows[name] for name in names], : items.categories]
        likelihood = Likelihood(items, scale.mean + scale.sd * sample.point.grid.points, counts)
        held = items.named("c", "d") | slopes_under("one", banked.models, items)
        # The weak prior is about the banked values, so an anchor with few answers stays near them.
        loss = Penalised(likelihood, Priors(items).restraining(items.used, centres=banked.values))
        afresh = solve(loss, Constraints.none(items).fixing(held, banked.values), banked.values).values
        answers = [combined(sizes[name], base.record(own).n) for name, own in zip(names, banked.names, strict=True)]
        common = Common(replace(banked, values=afresh), banked, population, np.array(answers))
        steady, line = steady_items(common), np.array([1.0, 0.0])
        if len(names) >= FEWEST_ITEMS:
            line = common.take(steady).line("haebara")
            if not keep_drifting:
                require_same_items(common, line)
        drifting = ~np.isin(np.arange(len(names)), steady)
        judged = tidy({"item": names, "displacement": common.displacements(line)[0], "drifting": drifting})
    table = pl.DataFrame(
        {"item": list(rows), "n": [sizes[name] for name in rows]}, schema_overrides={"item": pl.String}
    )
    return table.join(judged, "item", "left", maintain_order="left").with_columns(pl.col("drifting").fill_null(False))
