"""What a fitted item predicts, and what was observed, as tables of the same outcomes."""

import numpy as np
import polars as pl

from ogive.analyses.item_model import ItemModel
from ogive.analyses.ranks import quantile_groups
from ogive.analyses.result import tidy
from ogive.arrays import Floats
from ogive.errors import InputError, choice, positive_integer
from ogive.messages import Message
from ogive.models.family import Shape

KINDS = ("score", "category", "cumulative")


def outcomes(item: ItemModel, kind: str) -> tuple[list[str | None], Floats]:
    """Each outcome's label, and what each category adds to it: outcomes x categories."""
    if choice("kind", kind, KINDS) == "score":
        return [None], item.points[None]
    if item.family.shape is Shape.CONTINUOUS or (item.options and kind.lower() == "cumulative"):
        template = "{kind} does not apply to {!r}, which has the {} model."
        raise InputError(Message(template, item.name, item.model.name, kind=kind))
    if kind.lower() == "category":
        return list(item.labels), np.eye(len(item.points))
    order = np.argsort(item.points)[1:]
    return [item.labels[place] for place in order], (item.points >= item.points[order, None]).astype(float)


def predicted(
    item: ItemModel, values: Floats, covariance: Floats, quantile: float, design: Floats, kind: str
) -> pl.DataFrame:
    """`design` is terms x rows."""
    labels, parts = outcomes(item, kind)
    size = len(item.family.parameters)
    estimates, derivatives = item.family.mean_derivatives(np.tile(values[:size], (len(parts), 1)), design[None], parts)
    errors = np.sqrt(np.maximum(np.einsum("opr,pq,oqr->or", derivatives, covariance[:size, :size], derivatives), 0))
    lower, upper = estimates - quantile * errors, estimates + quantile * errors
    if parts.size:  # on the logit scale, so that the interval stays within what is possible
        low = parts.min(axis=1, keepdims=True)
        span = np.maximum(np.ptp(parts, axis=1, keepdims=True), 1e-300)
        share = np.clip((estimates - low) / span, 1e-15, 1 - 1e-15)
        factor = np.exp(np.minimum(quantile * errors / span / (share * (1 - share)), 100))
        lower, upper = (low + span * share / (share + (1 - share) * odds) for odds in (factor, 1 / factor))
    return _table(item, labels, design[0], estimate=estimates, se=errors, lower=lower, upper=upper)


def observed(
    item: ItemModel, levels: Floats, sizes: Floats, sums: Floats, kind: str, points: int | None
) -> pl.DataFrame:
    """Rows of neighbouring abilities are pooled until there are at most so many points.

    `sums` is categories x rows of counts; for a linear item, one row of summed scores.
    """
    labels, parts = outcomes(item, kind)
    sums = parts @ sums[: parts.shape[1]] if parts.size else sums
    points = int(np.clip(round(sizes.sum()) // 12, 4, 25)) if points is None else positive_integer("points", points)
    seen = sizes > 0
    groups = quantile_groups(levels[seen], sizes[seen], points)
    counts, centres, *totals = (np.bincount(groups, row[seen]) for row in (sizes, sizes * levels, *sums))
    return _table(item, labels, centres / counts, n=np.tile(counts, (len(totals), 1)), observed=totals / counts)


def _table(item: ItemModel, labels: list[str | None], ability: Floats, **figures: Floats) -> pl.DataFrame:
    return tidy(
        item=[item.name] * (len(labels) * len(ability)),
        category=[label for label in labels for _ in ability],
        ability=np.tile(ability, len(labels)),
        **{name: figure.ravel() for name, figure in figures.items()},
    )
