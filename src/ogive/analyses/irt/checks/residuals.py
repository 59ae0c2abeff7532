"""Checks that set each answer against the person's WLE: infit, outfit, lz* and Q3."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ogive.analyses.irt.sample import Sample
from ogive.analyses.pairs import PairwiseMoments
from ogive.analyses.result import tidy
from ogive.analyses.statuses import OK, Status
from ogive.arrays import Floats, Integers
from ogive.errors import InputError
from ogive.messages import Message
from ogive.models.family import mean_scores, score_variances
from ogive.progress import announce

MOST_ITEMS_IN_PAIRS = 1_000
_FEWEST_FOR_PERSON_FIT = 3


class _Expected(NamedTuple):
    """What the model expects of those who answered an item. The tables are categories x people."""

    codes: Integers
    logs: Floats
    chances: Floats
    derivatives: Floats
    """The logs' derivatives by ability."""
    residuals: Floats
    variances: Floats


def mean_squares(sample: Sample) -> tuple[Floats, Floats]:
    """Each item's infit and outfit."""
    figures = []
    for index, coded in enumerate(sample.answers):
        expected, weights = _expected(sample, index), sample.weights[coded.who]
        squares = expected.residuals**2
        variances = expected.variances
        figures.append((weights.mean(squares) / weights.mean(variances), weights.mean(squares / variances)))
    infit, outfit = np.array(figures).T
    return infit, outfit


def person_fit(sample: Sample) -> pl.DataFrame:
    """lz* is Snijders's (2001) statistic, as Sinharay (2016) extends it to any item type.

    It is the log-likelihood, less the part that estimating ability has taken up, standardised. Its distribution leans
    to the left, so `p` comes from a gamma distribution with the same skewness.
    """
    from scipy.special import gammaincc, ndtr

    sums = np.zeros((12, len(sample.data)))
    for coded, expected in zip(sample.answers, _everything(sample), strict=True):
        logs = expected.logs - (expected.chances * expected.logs).sum(axis=0)
        given = expected.codes, np.arange(len(expected.codes))
        scores = expected.derivatives
        seconds = [expected.chances * one * other for one, other in ((logs, logs), (logs, scores), (scores, scores))]
        thirds = [seconds[0] * logs, seconds[0] * scores, seconds[2] * logs, seconds[2] * scores]
        squares = expected.residuals**2
        parts = [logs[given], expected.derivatives[given], squares, expected.variances, squares / expected.variances]
        sums[:, coded.who] += [*parts, *(part.sum(axis=0) for part in seconds + thirds)]
    answered = sample.packed.answered
    sums[:, answered < _FEWEST_FOR_PERSON_FIT] = np.nan
    # l is the centred log P, and r is d log P / dθ. So lr is the sum over items and categories of P x l x r.
    loglik, score, squares, variances, ratios, ll, lr, rr, lll, llr, lrr, rrr = sums
    projection = lr / np.maximum(rr, 1e-300)
    spread = np.sqrt(np.where(ll - projection * lr > 1e-9 * ll, ll - projection * lr, np.nan))
    corrected = (loglik - projection * score) / spread
    skew = np.minimum((lll - 3 * projection * llr + 3 * projection**2 * lrr - projection**3 * rrr) / spread**3, -1e-3)
    gamma_p = gammaincc(4 / skew**2, np.maximum(4 / skew**2 + 2 * corrected / skew, 0))
    reasons = [OK, Status.TOO_FEW_ANSWERS, Status.ITEMS_TOO_ALIKE]
    return tidy(
        person=sample.data.ids,
        n_items=answered.astype(np.int64),
        lz=loglik / np.sqrt(np.where(ll > 0, ll, np.nan)),
        lz_star=corrected,
        p=np.maximum(gamma_p, ndtr(corrected)),
        infit=squares / variances,
        outfit=ratios / answered,
        status=pl.Series(reasons).gather(np.select([np.isnan(loglik), np.isnan(corrected)], [1, 2], 0)),
    )


def local_dependence(sample: Sample, places: dict[str, int]) -> pl.DataFrame:
    """Yen's Q3, highest first. Estimating ability makes it a little negative, so `adjusted` takes away its mean."""
    indices, names = list(places.values()), pl.Series(list(places))
    if not 2 <= len(indices) <= MOST_ITEMS_IN_PAIRS:
        template = "Q3 takes from 2 to {:,} items at a time. Name them with {items}."
        raise InputError(Message(template, MOST_ITEMS_IN_PAIRS))
    residuals = [(sample.answers[index].who, _expected(sample, index).residuals) for index in indices]
    pairs = PairwiseMoments.of(residuals, sample.weights)
    one, other = np.nonzero(np.triu(pairs.people > 2, 1))
    sizes, q3 = pairs.people[one, other].astype(np.int64), pairs.correlations[one, other]
    table = tidy(item=names.gather(one), other=names.gather(other), n=sizes, q3=q3)
    table = table.sort("q3", descending=True, nulls_last=True, maintain_order=True)
    return table.with_columns(adjusted=pl.col("q3") - pl.mean("q3"))


def _everything(sample: Sample) -> Iterator[_Expected]:
    for index in range(len(sample.answers)):
        yield _expected(sample, index)
        announce("Person fit", (index + 1) / len(sample.answers))


def _expected(sample: Sample, index: int) -> _Expected:
    each, coded = sample.models[index], sample.answers[index]
    values = sample.curves.values[index, None, : len(each.family.parameters)]
    logs, derivatives = (part[0] for part in each.family.ability_derivatives(values, sample.wle[None, None, coded.who]))
    chances = np.exp(logs)
    residuals = each.points[coded.codes] - mean_scores(each.points, chances)
    variances = np.maximum(score_variances(each.points, chances), 1e-300)
    return _Expected(coded.codes, logs, chances, derivatives, residuals, variances)
