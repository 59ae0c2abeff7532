"""Scoring people against a bank: matching items by name, and putting estimates on the bank's scale."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
import polars as pl

from ogive.analyses.banks.contents import BankContents
from ogive.analyses.banks.marking import marked, pretest_in
from ogive.analyses.banks.matching import match_items
from ogive.analyses.irt.groups import Group, Membership
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.ranks import mid_ranks
from ogive.analyses.result import tidy
from ogive.analyses.statuses import in_words
from ogive.arrays import Flags, Floats, Integers
from ogive.data.item import Coded, Item
from ogive.data.responses import Responses
from ogive.data.table import plain_name
from ogive.data.weights import Weights
from ogive.errors import InputError, choice
from ogive.latent.grid.packing import pack
from ogive.latent.grid.scoring import Scorer
from ogive.latent.threads import thread_count
from ogive.messages import Message
from ogive.wording import listing

METHODS = ("eap", "map", "ml", "wle", "sum")
_Unseen = dict[str, Integers]
"""By item, the people who gave it an answer that the bank has never seen."""


class ScoreStatus(StrEnum):
    """What a person's `status` may say. The last two are followed by the items that they concern."""

    NO_ANSWERS = "no answers"
    IMPROBABLE_TOTAL = "total too improbable to score"
    ON_LOWER_BOUND = "on the lower bound"
    ON_UPPER_BOUND = "on the upper bound"
    UNKNOWN_ITEMS = "not in the bank, so left out"
    UNSEEN_ANSWER = "an answer that the bank has not seen"


def score(
    bank: BankContents, data: Responses, method: str, bounds: tuple[float, float], threads: int | None
) -> pl.DataFrame:
    method, population = choice("method", method, METHODS), bank.population
    curves, answers, unseen, unknown = _scored_items(bank, data)
    # The estimators that use no population work on the bank's own scale, however narrow the population is.
    on_bank_scale = method in ("ml", "wle") and population.sd < 1
    shift, stretch = (population.mean, 1.0) if on_bank_scale else (population.mean, population.sd)
    scorer = _scorer(curves.rescaled(shift, stretch), answers, len(data), threads)
    if method == "ml":
        low, high = _checked(bounds)
        scores = scorer.likelihood_modes((low - shift) / stretch, (high - shift) / stretch)
    elif method == "sum":
        gains = curves.gains[0]
        scores = scorer.posterior_means_given_totals(gains, *totals_and_forms(gains, answers, len(data)))
    else:
        scores = {"eap": scorer.posterior_means, "map": scorer.posterior_modes, "wle": scorer.weighted_modes}[method]()

    theta, answered = shift + stretch * scores.estimate, scorer.packed.answered
    if method == "ml":
        theta[scores.edge < 0], theta[scores.edge > 0] = low, high
    theta[answered == 0] = np.nan
    error = np.where(np.isnan(theta), np.nan, stretch * scores.error)
    status = _statuses(theta, answered, scores.edge, unknown, unseen)
    return tidy(person=data.ids, theta=theta, se=error, n_items=answered.astype(int), status=status)


def conversion_table(curves: ItemParameters, population: Group, cohort: Group) -> pl.DataFrame:
    """Each possible total on all of these items, with its ability under the population and its share of the cohort."""
    constant, curves = curves.constant_points, curves.estimated
    gains, per_point = curves.gains
    possible = np.ones(1, bool)
    for item_gains in gains:
        possible = np.convolve(possible, np.bincount(item_gains) > 0)
    totals = np.flatnonzero(possible)
    # Only which items were answered matters here, and not how.
    answers = [Coded(slice(None), np.zeros(len(totals), np.int8), item.family.categories) for item in curves.models]
    scorer = _scorer(curves.rescaled(population.mean, population.sd), answers, len(totals), 1)
    scores = scorer.posterior_means_given_totals(gains, totals, np.zeros(len(totals), int))
    if cohort != population:
        scorer = _scorer(curves.rescaled(cohort.mean, cohort.sd), answers, len(totals), 1)
    shares = scorer.total_shares(gains)[totals]
    return tidy(
        total=np.round(totals / per_point + curves.points.min(axis=1).sum() + constant, 9),
        theta=population.mean + population.sd * scores.estimate,
        se=np.where(np.isnan(scores.estimate), np.nan, population.sd * scores.error),
        share=shares,
        percentile=100 * mid_ranks(shares),
    )


def plausible_values(
    bank: BankContents, populations: Sequence[Group], data: Responses, groups: Membership, draws: int, seed: int | None
) -> pl.DataFrame:
    """`populations` has one for each of the groups."""
    curves, answers, _, _ = _scored_items(bank, data)
    chances = np.random.default_rng(seed).random((len(data), draws))
    values = np.full(chances.shape, np.nan)
    for code, population in enumerate(populations):
        members = groups.codes == code
        in_group = [coded.only(members) for coded in answers]
        scorer = _scorer(curves.rescaled(population.mean, population.sd), in_group, int(members.sum()), None)
        drawn = population.mean + population.sd * scorer.posterior_draws(chances[members])
        values[members] = np.where(scorer.packed.answered[:, None] > 0, drawn, np.nan)
    return tidy(person=data.ids, **{f"pv{draw}": column for draw, column in enumerate(values.T, 1)})


def _scored_items(bank: BankContents, data: Responses) -> tuple[ItemParameters, list[Coded], _Unseen, list[Item]]:
    """Of the items that count: the curves and answers of those in the bank, unseen answers, and those not in it."""
    curves, listed = bank.curves, set(map(plain_name, bank.curves.names))
    pretest, columns = pretest_in(bank, data), enumerate(marked(bank, data).columns)
    if not (items := [item for index, item in columns if item.counted and index not in pretest]):
        raise InputError("These are all pretest items, which are in no score. Change that with with_status.")
    shared = match_items(bank, items, len(data)).values()
    answers = [curves.models[match.place].coded(match.item) for match in shared]
    unseen = {match.item.name: match.unseen for match in shared if len(match.unseen)}
    unknown = [item for item in items if plain_name(item.name) not in listed]
    return curves.take([match.place for match in shared]), answers, unseen, unknown


def totals_and_forms(gains: Integers, answers: Sequence[Coded], persons: int) -> tuple[Integers, Integers]:
    """Each person's total in the units of `gains`, and a number that is the same for those who had the same items."""
    totals = np.zeros(persons, np.int64)
    forms = np.zeros((persons, len(answers) // 64 + 1), np.uint64)
    for index, coded in enumerate(answers):
        totals[coded.who] += gains[index].take(coded.codes)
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
        raise InputError(Message("{bounds} must be a lower and a higher ability, between -100 and 100.", bounds=bounds))
    return low, high


def _statuses(theta: Floats, answered: Integers, edge: Integers, unknown: list[Item], unseen: _Unseen) -> pl.Series:
    """Each person's status in words. `edge` is -1 or 1 where a score is on a bound."""
    cases: dict[str, Flags] = {
        ScoreStatus.NO_ANSWERS: answered == 0,
        ScoreStatus.IMPROBABLE_TOTAL: np.isnan(theta),
        ScoreStatus.ON_LOWER_BOUND: edge < 0,
        ScoreStatus.ON_UPPER_BOUND: edge > 0,
    }
    # Each person gets a place in a list of the combinations of statuses, so that few sentences are made.
    parts, kinds = [[], *([code] for code in cases)], np.select(list(cases.values()), [1, 2, 3, 4], 0)
    has_unknown = np.zeros(len(theta), bool)
    for item in unknown:
        has_unknown[item.who] = True
    kinds += len(parts) * has_unknown
    parts += [[*part, f"{ScoreStatus.UNKNOWN_ITEMS}: {listing((item.name for item in unknown), 3)}"] for part in parts]
    items_of: dict[int, list[str]] = {}
    for name, who in unseen.items():
        for person in who.tolist():
            items_of.setdefault(person, []).append(name)
    for person, names in items_of.items():
        parts.append([*parts[kinds[person]], f"{ScoreStatus.UNSEEN_ANSWER}: {listing(names, 3)}"])
        kinds[person] = len(parts) - 1
    return pl.Series(list(map(in_words, parts))).gather(kinds)
