"""A population that Ogive does not have, defined here in full, is estimated by the EM loop as it is.

It is a mixture of two equally likely normals at -m and m, each with variance 1 - m², so that the whole has SD 1.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from simulated import binary, binary_items, logistic

import ogive
from ogive.models.population import NormalPopulation, Population
from ogive.optimise.constraints import Constraints
from ogive.optimise.priors import Priors


def log_density(m, abilities):
    return logsumexp([norm.logpdf(abilities, side * m, np.sqrt(1 - m**2)) for side in (-1, 1)], axis=0) - np.log(2)


@dataclass(frozen=True)
class TwoPeaks(Population):
    def log_densities(self, abilities):
        return log_density(self.values, abilities)

    def parameter_derivatives(self, abilities):
        above, below = (log_density(self.values + move, abilities) for move in (1e-6, -1e-6))
        return (above - below)[:, None] / 2e-6

    def moments(self):
        return np.array([[0.0, 1.0]]), np.zeros((1, 2, 1))

    def rescaled(self, shift, stretch):
        return self.values


@pytest.fixture(autouse=True)
def in_every_fit(monkeypatch):
    start = TwoPeaks(np.array([[0.7]]), Constraints.independent(np.ones((1, 1), bool), 0.0, 0.998), Priors())
    monkeypatch.setattr(NormalPopulation, "standard", lambda groups: start)


@pytest.mark.parametrize("m", [0.85, 0.994], ids=["broad peaks", "peaks narrower than the first grid"])
def test_it_is_recovered_with_the_true_log_likelihood(m):
    random = np.random.default_rng(0)
    theta = random.choice([-m, m], 4000) + np.sqrt(1 - m**2) * random.normal(size=4000)
    fit = ogive.calibrate(scores := binary(theta, *binary_items(20)))
    found, grid = fit._sample.model.population.values[0, 0], np.linspace(-6, 6, 1201)
    assert fit.converged
    assert found == pytest.approx(m, abs=0.02)
    right = logistic(fit.curves.values @ [grid, grid**0])
    logs = scores @ np.log(right) + (1 - scores) @ np.log1p(-right) + log_density(found, grid)
    assert fit.loglik == pytest.approx((logsumexp(logs, axis=1) + np.log(0.01)).sum(), abs=0.05)


def test_its_parameters_count_toward_identification():
    with pytest.raises(ogive.InputError, match="cannot settle its 8 parameters"):
        ogive.calibrate(binary(np.linspace(-2, 2, 500), *binary_items(3)), ["3pl", "2pl", "2pl"])
