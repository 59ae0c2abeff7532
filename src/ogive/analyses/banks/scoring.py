"""Scoring people against a bank: matching items by name, and putting estimates on the bank's scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ogive.analyses.banks.contents import Contents
from ogive.analyses.banks.marking import marked, pretest_in
from ogive.analyses.banks.matching import matches
from ogive.analyses.irt.groups import Group, Membership
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.ranks import mid_ranks
from ogive.analyses.result import tidy
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Coded, Item
from ogive.data.responses import Responses
from ogive.data.table import plain_name
from ogive.data.weights import Weights
from ogive.errors import InputError, choice
from ogive.latent.grid.packing import pack
from ogive.latent.grid.scoring import Abilities, Scorer
from ogive.latent.threads import thread_count
from ogive.wording import listing

METHODS = ("eap", "map", "ml", "wle", "sum")


def score(
    bank: Contents, data: Responses, method: str, bounds: tuple[float, float], threads: int | None
) -> pl.DataFrame:
    method, population = choice("method", method, METHODS), bank.population
    curves, answers, unseen, unknown = _Counted.of(bank, data)
    # The estimators that use no population work on the bank's own scale, however narrow the population is.
    own_scale = method in ("ml", "wle") and population.sd < 1
    shift, stretch = (population.mean, 1.0) if own_scale else (population.mean, population.sd)
    scorer = _scorer(curves.rescaled(shift, stretch), answers, len(data), threads)
    if method == "ml":
        low, high = _checked(bounds)
        found = scorer.likelihood_modes((low - shift) / stretch, (high - shift) / stretch)
    elif method == "sum":
        steps = curves.steps[0]
        found = scorer.posterior_means_given_totals(steps, *totals_and_forms(steps, answers, len(data)))
    else:
        found = {"eap": scorer.posterior_means, "map": scorer.posterior_modes, "wle": scorer.weighted_modes}[method]()

    theta, answered = shift + stretch * found.estimate, scorer.packed.answered
    if method == "ml":
        theta[found.edge < 0], theta[found.edge > 0] = low, high
    theta[answered == 0] = np.nan
    strangers = np.zeros(len(data), bool)
    for item in unknown:
        strangers[item.who] = True
    return tidy(
        {
            "person": data.ids,
            "theta": theta,
            "se": np.where(np.isnan(theta), np.nan, stretch * found.error),
            "n_items": answered.astype(np.int64),
            "status": _with_unseen(_statuses(answered == 0, theta, found, strangers, unknown), unseen),
        }
    )


def conversion_table(curves: ItemParameters, population: Group, cohort: Group) -> pl.DataFrame:
    """Each possible total on all of these items, with its ability under the population and its share of the cohort."""
    constant, curves = curves.constant_points, curves.estimated
    steps, per_point = curves.steps
    possible = np.ones(1, bool)
    for gains in steps:
        possible = np.convolve(possible, np.bincount(gains) > 0)
    totals = np.flatnonzero(possible)
    # Only which items were answered matters here, and not how.
    answers = [Coded(slice(None), np.zeros(len(totals), np.int8), each.family.categories) for each in curves.models]
    scorer = _scorer(curves.rescaled(population.mean, population.sd), answers, len(totals), 1)
    found = scorer.posterior_means_given_totals(steps, totals, np.zeros(len(totals), int))
    if cohort != population:
        scorer = _scorer(curves.rescaled(cohort.mean, cohort.sd), answers, len(totals), 1)
    shares = scorer.total_shares(steps)[totals]
    return tidy(
        {
            "total": np.round(totals / per_point + curves.points.min(axis=1).sum() + constant, 9),
            "theta": population.mean + population.sd * found.estimate,
            "se": np.where(np.isnan(found.estimate), np.nan, population.sd * found.error),
            "share": shares,
            "percentile": 100 * mid_ranks(shares),
        }
    )


def plausible_values(
    bank: Contents, populations: Sequence[Group], data: Responses, groups: Membership, draws: int, seed: int | None
) -> pl.DataFrame:
    """`populations` has one for each of the groups."""
    curves, answers, _, _ = _Counted.of(bank, data)
    chances = np.random.default_rng(seed).random((len(data), draws))
    values = np.full(chances.shape, np.nan)
    for code, population in enumerate(populations):
        members = groups.codes == code
        own = [coded.only(members) for coded in answers]
        scorer = _scorer(curves.rescaled(population.mean, population.sd), own, int(members.sum()), None)
        drawn = population.mean + population.sd * scorer.posterior_draws(chances[members])
        values[members] = np.where(scorer.packed.answered[:, None] > 0, drawn, np.nan)
    return tidy({"person": data.ids} | {f"pv{draw}": column for draw, column in enumerate(values.T, 1)})


class _Counted(NamedTuple):
    """The bank's items that count and that the data has, in the bank's order, with their answers."""

    curves: ItemParameters
    answers: list[Coded]
    unseen: dict[str, Integers]
    """For an item, the people who gave it an answer that the bank has never seen."""
    unknown: list[Item]
    """The data's items that count, and that the bank lacks."""

    @classmethod
    def of(cls, bank: Contents, data: Responses) -> "_Counted":
        curves, listed = bank.curves, set(map(plain_name, bank.curves.names))
        pretest, columns = pretest_in(bank, data), enumerate(marked(bank, data).columns)
        if not (items := [item for index, item in columns if item.counted and index not in pretest]):
            raise InputError("These are all pretest items, which are in no score. Change that with with_status.")
        found = matches(bank, items, len(data)).values()
        return cls(
            curves.take([own.place for own in found]),
            [curves.models[own.place].coded(own.item) for own in found],
            {own.item.name: own.unseen for own in found if len(own.unseen)},
            [item for item in items if plain_name(item.name) not in listed],
        )


def totals_and_forms(steps: Integers, answers: Sequence[Coded], persons: int) -> tuple[Integers, Integers]:
    """Each person's total in the units of `steps`, and a number that is the same for those who had the same items."""
    totals = np.zeros(persons, np.int64)
    forms = np.zeros((persons, len(answers) // 64 + 1), np.uint64)
    for index, coded in enumerate(answers):
        totals[coded.who] += steps[index].take(coded.codes)
        forms[coded.who, index // 64] |= np.uint64(1 << index % 64)
    return totals, np.unique(forms.view(f"V{8 * forms.shape[1]}").ravel(), return_inverse=True)[1]


def _scorer(curves: ItemParameters, answers: Sequence[Coded], persons: int, threads: int | None) -> Scorer:
    packed = pack(answers, Weights(persons), curves.items.categories)
    return Scorer(packed, curves.items, curves.values, thread_count(threads))


def _checked(bounds: object) -> tuple[float, float]:
    try:
        low, high = np.asarray(bounds, float).tolist()
    except (TypeError, ValueError):
        low = high = np.nan
    if not (isinstance(low, float) and -100 <= low < high <= 100):
        raise InputError(f"bounds={bounds!r} must be a lower and a higher ability, between -100 and 100.")
    return low, high


def _statuses(silent: Flags, theta: Floats, found: Abilities, strangers: Flags, unknown: list[Item]) -> pl.Series:
    own = ["ok", "no answers", "total too improbable to score", "on the lower bound", "on the upper bound"]
    left_out = f"not in the bank, so left out: {listing((item.name for item in unknown), 3)}"
    words = [*own, left_out, *(f"{status}; {left_out}" for status in own[1:])]
    kinds = np.select([silent, np.isnan(theta), found.edge < 0, found.edge > 0], [1, 2, 3, 4], 0)
    return pl.Series(words).gather(kinds + len(own) * strangers)


def _with_unseen(statuses: pl.Series, unseen: dict[str, Integers]) -> pl.Series:
    names: dict[int, list[str]] = {}
    for name, who in unseen.items():
        for person in who.tolist():
            names.setdefault(person, []).append(name)
    persons = sorted(names)
    words = [
        f"{status}; an answer that the bank has not seen: {listing(names[person], 3)}".removeprefix("ok; ")
        for person, status in zip(persons, statuses.gather(persons), strict=True)
    ]
    return statuses.scatter(persons, words) if persons else statuses
