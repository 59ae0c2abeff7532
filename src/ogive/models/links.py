"""The logistic and the normal curve, F. Both have F(-x) = 1 - F(x), and work in logs to stay exact in the tails."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ogive.arrays import Floats


@dataclass(frozen=True)
class Link:
    name: str
    unit: float
    """About what one logit comes to on this curve's scale."""
    log_tails: Callable[[Floats], tuple[Floats, Floats]]
    """log(1 - F) and log(F)."""
    log_density: Callable[[Floats, Floats, Floats], Floats]
    """log F', from the predictor and its two log tails."""


def _logistic_tails(x: Floats) -> tuple[Floats, Floats]:
    shared = np.log1p(np.exp(-np.abs(x)))
    return np.minimum(-x, 0) - shared, np.minimum(x, 0) - shared


def _normal_tails(x: Floats) -> tuple[Floats, Floats]:
    from scipy.special import log_ndtr

    return log_ndtr(-x), log_ndtr(x)


def _logistic_density(x: Floats, below: Floats, above: Floats) -> Floats:
    return below + above


def _normal_density(x: Floats, below: Floats, above: Floats) -> Floats:
    return -(x * x + float(np.log(2 * np.pi))) / 2


LINKS = {
    "logit": Link("logit", 1.0, _logistic_tails, _logistic_density),
    "probit": Link("probit", 1 / 1.7, _normal_tails, _normal_density),
}
