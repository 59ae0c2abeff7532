"""Scoring people against a bank: matching items by name, and putting estimates on the bank's scale."""

from fractions import Fraction
from math import lcm

import numpy as np
import polars as pl

from ogive.analyses.curves import Curves
from ogive.analyses.result import tidy
from ogive.arrays import Flags, Floats
from ogive.data.column import number_label
from ogive.data.item import Coded, Item
from ogive.data.responses import Responses
from ogive.data.table import plain_name
from ogive.errors import InputError, choice
from ogive.estimation.abilities import Abilities, Scorer
from ogive.estimation.packing import pack
from ogive.estimation.threads import thread_count
from ogive.wording import listing

METHODS = ("eap", "map", "ml", "wle", "sum")
_MOST_TOTALS = 100_000


def score(
    bank: Curves,
    mean: float,
    variance: float,
    data: Responses,
    method: str,
    bounds: tuple[float, float],
    threads: int | None,
) -> pl.DataFrame:
    method = choice("method", method, METHODS)
    curves, answers, unknown = _match(bank, data)
    packed, sd = pack(answers, len(data), curves.items.categories), float(np.sqrt(variance))
    # The estimators that use no population work on the bank's own scale, however narrow the population is.
    shift, stretch = (0.0, 1.0) if method in ("ml", "wle") and sd < 1 else (mean, sd)
    scorer = Scorer(packed, curves.items, curves.items.rescaled(curves.values, shift, stretch), thread_count(threads))
    if method == "ml":
        low, high = _checked(bounds)
        found = scorer.likelihood_modes((low - shift) / stretch, (high - shift) / stretch)
    elif method == "sum":
        found = _from_totals(scorer, curves, answers, len(data))
    else:
        found = {"eap": scorer.posterior_means, "map": scorer.posterior_modes, "wle": scorer.weighted_modes}[method]()

    theta = shift + stretch * found.estimate
    if method == "ml":
        theta[found.edge < 0], theta[found.edge > 0] = low, high
    theta[packed.answered == 0] = np.nan
    strangers = np.zeros(len(data), bool)
    for item in unknown:
        strangers[item.who] = True
    return tidy(
        {
            "person": data.ids,
            "theta": theta,
            "se": np.where(np.isnan(theta), np.nan, stretch * found.error),
            "n_items": packed.answered.astype(np.int64),
            "status": _statuses(packed.answered == 0, theta, found, strangers, unknown),
        }
    )


def _match(bank: Curves, data: Responses) -> tuple[Curves, list[Coded], list[Item]]:
    """The bank's items that the data has, in the bank's order, with their answers; and the data's other items."""
    places = {plain_name(name): index for index, name in enumerate(bank.names)}
    places |= {name: index for index, name in enumerate(bank.names)}
    matched: dict[int, Item] = {}
    unknown = []
    for item in data.columns:
        place = places.get(item.name, places.get(plain_name(item.name)))
        if place is None:
            unknown.append(item)
        elif place in matched:
            raise InputError(f"Both {matched[place].name!r} and {item.name!r} match one item of the bank. Rename one.")
        elif bank.known[place]:
            matched[place] = item
    if not matched:
        raise InputError(
            f"None of the data's items ({listing(data.items, 4)}) has parameters in the bank "
            f"({listing(bank.names, 4)}). Items are matched by name."
        )
    order = sorted(matched)
    for place in order:
        item, points = matched[place], bank.points[place]
        if len(unseen := item.levels[np.abs(item.levels[:, None] - points).min(axis=1) > 1e-9]):
            raise InputError(
                f"Item {item.name!r} has the score {number_label(unseen[0].item())}, but the bank knows only "
                f"{listing(map(number_label, points.tolist()))} for it. Recode it, or declare it with missing=."
            )
    return bank.take(order), [matched[place].coded(bank.points[place]) for place in order], unknown


def _checked(bounds: object) -> tuple[float, float]:
    try:
        low, high = np.asarray(bounds, float).tolist()
    except (TypeError, ValueError):
        low = high = np.nan
    if not (isinstance(low, float) and -100 <= low < high <= 100):
        raise InputError(f"bounds={bounds!r} must be a lower and a higher ability, between -100 and 100.")
    return low, high


def _from_totals(scorer: Scorer, curves: Curves, answers: list[Coded], persons: int) -> Abilities:
    gains = curves.points_table - curves.points_table.min(axis=1, keepdims=True)
    per_point = lcm(*(Fraction(gain).limit_denominator(10_000).denominator for gain in np.unique(gains).tolist()))
    if per_point * gains.max(axis=1).sum() > _MOST_TOTALS:
        raise InputError(f'These points allow over {_MOST_TOTALS:,} totals, too many for method="sum". Use "eap".')
    steps = np.rint(gains * per_point).astype(np.int64)
    totals, forms = np.zeros(persons, np.int64), np.zeros((persons, len(answers) // 64 + 1), np.uint64)
    for index, coded in enumerate(answers):
        totals[coded.who] += steps[index].take(coded.codes)
        forms[coded.who, index // 64] |= np.uint64(1 << index % 64)
    which = np.unique(forms.view(f"V{8 * forms.shape[1]}").ravel(), return_inverse=True)[1]
    return scorer.posterior_means_given_totals(steps, totals, which)


def _statuses(silent: Flags, theta: Floats, found: Abilities, strangers: Flags, unknown: list[Item]) -> pl.Series:
    own = ["ok", "no answers", "total too improbable to score", "on the lower bound", "on the upper bound"]
    left_out = f"not in the bank, so left out: {listing((item.name for item in unknown), 3)}"
    words = [*own, left_out, *(f"{status}; {left_out}" for status in own[1:])]
    kinds = np.select([silent, np.isnan(theta), found.edge < 0, found.edge > 0], [1, 2, 3, 4], 0)
    return pl.Series(words).gather(kinds + len(own) * strangers)
