"""Whether a calibration's anchors still behave as their bank says."""

from dataclasses import replace

import numpy as np
import polars as pl

from ogive.analyses.banks.contents import BankContents
from ogive.analyses.irt.fitting import SingleFit
from ogive.analyses.linking.drift import FEWEST_ITEMS, items_without_drift, require_same_items
from ogive.analyses.linking.methods import CommonItems, effective_answers
from ogive.analyses.restrictions import slopes_under
from ogive.analyses.result import tidy
from ogive.models.default_priors import weak_prior
from ogive.models.family import Role, Shape
from ogive.models.losses import Likelihood
from ogive.optimise.loss import Penalised
from ogive.optimise.newton import solve
from ogive.optimise.priors import Priors

_NO_ANCHORS = pl.DataFrame(schema={"item": str, "n": int, "displacement": float, "drifting": bool})


def anchor_table(base: BankContents | None, fit: SingleFit, *, keep_drifting: bool) -> pl.DataFrame:
    """Each anchor's displacement, and whether that is drift, from a fit in which all of them were held.

    An anchor's curve is fitted afresh to its expected counts, and then judged as the common items of a link are.
    A nominal item's categories have no order, so it is not judged.
    """
    if base is None:
        return _NO_ANCHORS
    sample, sizes = fit.sample, {item.name: item.size for item in fit.answers}
    places = {fit.answers[index].name: place for index, place in fit.places_in_bank.items()}
    rows = {item.name: row for row, item in enumerate(sample.models) if item.name in places}
    names = [name for name, row in rows.items() if sample.models[row].family.shape is Shape.RISING]
    judged = _NO_ANCHORS.drop("n")
    if names:
        banked, scale = base.curves.take([places[name] for name in names]), sample.scale
        items, population = banked.items, replace(base.population, mean=scale.mean, variance=scale.sd**2)
        counts = sample.counts[[rows[name] for name in names], : items.categories]
        likelihood = Likelihood(items, scale.mean + scale.sd * sample.grid.nodes, counts)
        held = items.with_role(Role.LOWER_ASYMPTOTE, Role.UPPER_ASYMPTOTE) | slopes_under("one", banked.models, items)
        # The weak prior is about the banked values, so an anchor with few answers stays near them.
        loss = Penalised(likelihood, Priors((weak_prior(items, items.used, centres=banked.values),)))
        afresh = solve(loss, items.unconstrained().fixing(held, banked.values), banked.values).values
        pairs = zip(names, banked.names, strict=True)
        answers = [effective_answers(sizes[name], base.record(old).n) for name, old in pairs]
        common = CommonItems(replace(banked, values=afresh), banked, population, np.array(answers))
        steady, line = items_without_drift(common), np.array([1.0, 0.0])
        if len(names) >= FEWEST_ITEMS:
            line = common.take(steady).line("haebara")
            if not keep_drifting:
                require_same_items(common, line)
        drifting = ~np.isin(np.arange(len(names)), steady)
        judged = tidy(item=names, displacement=common.displacements(line)[0], drifting=drifting)
    table = pl.DataFrame([(name, sizes[name]) for name in rows], {"item": str, "n": int}, orient="row")
    return table.join(judged, "item", "left", maintain_order="left").with_columns(pl.col("drifting").fill_null(False))
