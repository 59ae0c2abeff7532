"""Likelihood-ratio tests of a group's effect in each item's regression on the matching score."""

import numpy as np

from ogive.analyses.dif.contrast import Contrast, Outcome, effect_of
from ogive.analyses.ranks import pools
from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress
from ogive.arrays import Floats
from ogive.data.responses import Responses

TERMS = {"both": (0, 2), "uniform": (0, 1), "nonuniform": (1, 2)}
"""The two models of each test: 0 has no group, 1 its main effect, and 2 its interaction with ability too."""


def by_regression(data: Responses, contrast: Contrast, scores: Floats, model: str | None, kind: str) -> list[Outcome]:
    """For each of the data's items."""
    ability = np.where(contrast.either, scores, np.nan)
    focal = contrast.focal & ~np.isnan(scores)
    small, large = (
        regress(
            data,
            model,
            ability=ability,
            covariates={"focal": 1.0 * contrast.focal} if terms else None,
            interactions=terms == 2,
        )
        for terms in TERMS[kind]
    )
    gains, dfs = (
        large.by_item()[name].to_numpy() - small.by_item()[name].to_numpy() for name in ("loglik", "parameters")
    )
    groups = pools(scores[focal], data.weights[focal].each, 50)
    sizes, sums = (np.bincount(groups, own) for own in data.weights[focal].applied(scores[focal]))
    return [
        Outcome(2 * max(gains[index], 0), dfs[index], *_effect(large, index, sums / sizes, 1.0 * sizes))
        if large.curves.known[index] and np.isfinite(gains[index])
        else Outcome(status=f"no test: {large.statuses[index]}")
        for index in range(len(gains))
    ]


def _effect(fit: Regression, index: int, levels: Floats, sizes: Floats) -> tuple[float, str]:
    model, item = fit.curves.models[index], fit.hypothesis.answers[index]
    kind = "score" if model.model.kind == "linear" else "category"
    reference, focal = (
        fit.predict(levels, kind, items=[model.name], covariates={"focal": side})["estimate"]
        .to_numpy()
        .reshape(-1, len(levels))
        for side in (0, 1)
    )
    if kind == "score":
        gaps = (focal - reference)[0] * sizes / sizes.sum()
        return float(np.copysign(np.abs(gaps).sum(), gaps.sum()) / np.sqrt(item.variance)), "smd"
    return effect_of(item, model, reference, focal, sizes)
