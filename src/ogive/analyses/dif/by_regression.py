"""Likelihood-ratio tests of a group's effect in each item's regression on the matching score."""

import numpy as np

from ogive.analyses.dif.contrast import Contrast, DifStatus, Effect, ItemTest, MatchingScores, effect_of
from ogive.analyses.ranks import quantile_groups
from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress
from ogive.arrays import Floats
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.models.family import Shape

TERMS = {"both": (0, 2), "uniform": (0, 1), "nonuniform": (1, 2)}
"""The two models of each test: 0 has no group, 1 its main effect, and 2 its interaction with ability too."""


def by_regression(
    data: Responses, item: Item, contrast: Contrast, match: MatchingScores, model: str | None, kind: str
) -> ItemTest:
    scores = np.full(len(data), np.nan)
    scores[item.who] = match.scores
    if match.expected is not None and len(item.levels) == 2 and model != "3pl":
        # On this scale a fair item's curve is logistic, even if people guess.
        chances = np.clip((match.expected - item.levels[0]) / np.ptp(item.levels), 1e-9, 1 - 1e-9)
        scores[item.who] = np.log(chances / (1 - chances))
    focal = contrast.focal & ~np.isnan(scores)

    def fitted(terms: int) -> Regression:
        covariates = {"focal": 1.0 * contrast.focal} if terms else None
        ability = np.where(contrast.either, scores, np.nan)
        return regress(data.select([item.name]), model, ability=ability, covariates=covariates, interactions=terms == 2)

    small, large = map(fitted, TERMS[kind])
    before, after = (fit.by_item()["loglik", "parameters"].to_numpy()[0] for fit in (small, large))
    gain, df = after - before
    if not (large.curves.known[0] and np.isfinite(gain)):
        return ItemTest(status=DifStatus.REGRESSION_FAILED, causes=large.status_codes[0])
    groups = quantile_groups(scores[focal], data.weights[focal].each, 50)
    sizes, sums = (np.bincount(groups, term) for term in data.weights[focal].applied(scores[focal]))
    return ItemTest(2 * max(gain, 0), df, *_effect(large, sums / sizes, 1.0 * sizes))


def _effect(fit: Regression, levels: Floats, sizes: Floats) -> tuple[float, Effect]:
    model, item = fit.curves.models[0], fit.hypothesis.answers[0]
    kind = "score" if model.model.shape is Shape.CONTINUOUS else "category"
    tables = (fit.predict(levels, kind, items=[model.name], covariates={"focal": side}) for side in (0, 1))
    reference, focal = (table["estimate"].to_numpy().reshape(-1, len(levels)) for table in tables)
    if kind == "score":
        gaps = (focal - reference)[0] * sizes / sizes.sum()
        return float(np.copysign(np.abs(gaps).sum(), gaps.sum()) / np.sqrt(item.variance)), Effect.SMD
    return effect_of(item, model, reference, focal, sizes)
