"""The reliability of a total score: alpha, omega, split halves, and the consistency of a pass or fail."""

import math

import numpy as np

from ogive.analyses.pairs import PairwiseMoments, score_columns
from ogive.arrays import Floats
from ogive.data.item import in_total
from ogive.data.responses import Responses

MOST_ITEMS_WITH_GAPS = 3_000
MOST_ITEMS_FOR_OMEGA = 1_000


def alphas(variances: Floats, covariances_with_total: Floats) -> tuple[float, Floats]:
    """Cronbach's alpha, k / (k - 1) (1 - Σ var(item) / var(total)), and alpha without each item. NaN if undefined."""
    count, total = len(variances), covariances_with_total.sum()

    def alpha(count: int, item_variance: Floats, total_variance: Floats) -> Floats:
        defined = (total_variance > 1e-12 * item_variance) & (count > 1)
        return count / max(count - 1, 1) * (1 - item_variance / np.where(defined, total_variance, np.nan))

    dropped = alpha(count - 1, variances.sum() - variances, total - 2 * covariances_with_total + variances)
    return float(alpha(count, variances.sum(), total)), dropped


def alpha_interval(alpha: float, people: float, items: int) -> list[float]:
    """Feldt's 95% interval: (1 - true alpha) / (1 - alpha) is F, with n - 1 and (n - 1)(k - 1) degrees of freedom."""
    from scipy.special import fdtri

    return [float(1 - (1 - alpha) * fdtri(people - 1, (people - 1) * (items - 1), level)) for level in (0.975, 0.025)]


def covariances(data: Responses, most_items: int) -> Floats | None:
    """The pairwise covariance matrix of the items in the total. None if they are too many, or a pair has no people."""
    items = in_total(data.columns)
    if len(items) > most_items or data.weights.each @ data.totals.answered.astype(float) ** 2 < len(items) ** 2:
        return None
    matrix = PairwiseMoments.of(score_columns(items), data.weights).covariances
    return None if np.isnan(matrix).any() else matrix


def omega(covariances: Floats) -> float:
    """McDonald's omega, (Σλ)² / ((Σλ)² + Σψ), from one factor by maximum likelihood. NaN with under 3 varied items."""
    varied = covariances.diagonal() > 1e-12
    if varied.sum() < 3:
        return math.nan
    spreads = np.sqrt(covariances.diagonal()[varied])
    correlations = covariances[varied][:, varied] / spreads / spreads[:, None]
    values, vectors = np.linalg.eigh(correlations)
    loadings = 0.9 * vectors[:, -1] * math.sqrt(max(values[-1], 0))
    unique = np.maximum(1 - loadings**2, 0.005)
    for _ in range(5_000):  # EM
        scoring = loadings / unique / (1 + loadings**2 @ (1 / unique))
        with_factor = correlations @ scoring
        before = loadings
        loadings = with_factor / (1 - scoring @ loadings + scoring @ with_factor)
        unique = np.maximum(1 - loadings * with_factor, 0.005)
        if np.abs(loadings - before).max() < 1e-8:
            break
    common = float(loadings @ spreads) ** 2
    return common / (common + float(unique @ spreads**2))


def stepped_up(reliability: float, times: float) -> float:
    """The Spearman-Brown formula: the reliability of a test that is so many times as long."""
    return float(times * reliability / (1 + (times - 1) * reliability))


def split_half(covariances: Floats) -> float:
    """The correlation of the odd items' total with the even items', stepped up to the full length."""
    odd, even, across = covariances[::2, ::2].sum(), covariances[1::2, 1::2].sum(), covariances[::2, 1::2].sum()
    r = across / math.sqrt(odd * even) if min(odd, even) > 1e-12 else math.nan
    return stepped_up(r, 2) if r > -1 + 1e-9 else math.nan


def decision_consistency(pass_rate: float, reliability: float) -> tuple[float, float]:
    """The share who would get the same decision on a parallel test, and its kappa.

    The two scores are taken as bivariate normal, and cut where they give this pass rate.
    """
    from scipy.special import ndtri, owens_t

    if not (0 < pass_rate < 1 and 0 <= reliability <= 1):
        return math.nan, math.nan
    differing = 4 * float(owens_t(float(ndtri(pass_rate)), math.sqrt((1 - reliability) / (1 + reliability))))
    return 1 - differing, 1 - differing / (2 * pass_rate * (1 - pass_rate))
