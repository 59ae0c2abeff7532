"""The EM loop and its standard errors do not assume one ability: a two-factor 2PL needs only its own `Integration`."""

from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from simulated import logistic

from ogive.latent.em import maximise
from ogive.latent.integration import Integration
from ogive.latent.louis import ObservedInformation
from ogive.latent.model import LatentModel
from ogive.models.families.binary import Binary
from ogive.models.family import Parameter, Role
from ogive.models.item_set import ItemSet
from ogive.models.links import LINKS
from ogive.models.losses import Likelihood
from ogive.models.population import NormalPopulation, PopulationLikelihood
from ogive.optimise.priors import Priors

AXIS, AXIS_WEIGHTS = hermegauss(13)
NODES = np.array(np.meshgrid(AXIS, AXIS)).reshape(2, -1)
LOG_WEIGHTS = np.log(np.outer(AXIS_WEIGHTS, AXIS_WEIGHTS).ravel() / (2 * np.pi))


@dataclass(frozen=True)
class TwoLoadings(Binary):
    @cached_property
    def parameters(self):
        loadings = (Parameter(f"a{factor}", Role.LOADING, feeds=(0,), variable=factor) for factor in range(2))
        return *loadings, Parameter("d", Role.INTERCEPT, feeds=(0,))


@dataclass
class ProductRule(Integration):
    given: np.ndarray
    """People x items x categories."""

    @property
    def answer_count(self):
        return self.given.sum()

    def joint(self, model):
        return (
            np.einsum("nik,ikq->nq", self.given, model.items.log_probabilities(model.values, NODES[None])) + LOG_WEIGHTS
        )

    def expect(self, model):
        joint = self.joint(model)
        counts = np.einsum("nik,nq->ikq", self.given, softmax(joint, axis=1))
        return SimpleNamespace(
            loglik=logsumexp(joint, axis=1).sum(),
            item_loss=Likelihood(model.items, NODES[None], counts),
            population_loss=PopulationLikelihood(model.population, AXIS, np.zeros((1, len(AXIS)))),
        )

    def score_products(self, model, *, whole, of_means):
        posteriors = softmax(self.joint(model), axis=1)
        scores = np.einsum("nik,ipkq->ipnq", self.given, model.items.parameter_derivatives(model.values, NODES[None]))
        centred = (scores - (scores * posteriors).sum(axis=3, keepdims=True)) * np.sqrt(posteriors)
        return (rows := centred.reshape(model.values.size, -1)) @ rows.T


def test_a_two_factor_model_reaches_the_maximum_that_a_general_optimiser_finds_with_its_curvature():
    random, free = np.random.default_rng(0), np.array([[1, 0, 1]] * 3 + [[0, 1, 1]] * 3 + [[1, 1, 1]], bool)
    true = free * [1.4, 1.1, 0.3]
    right = random.random((600, 7)) < logistic(random.normal(size=(600, 2)) @ true[:, :2].T + true[:, 2])
    items, rule = ItemSet([TwoLoadings(LINKS["logit"])] * 7), ProductRule(np.eye(2)[right.astype(int)])
    start = LatentModel(
        items, 0.8 * free, items.unconstrained().fixing(~free, 0.0), Priors(), NormalPopulation.standard()
    )
    result = maximise(start, rule, 200)

    def loss(estimates):
        values = np.zeros(free.shape)
        values[free] = estimates
        return -logsumexp(rule.joint(replace(start, values=values)), axis=1).sum()

    best = minimize(loss, true[free]).x
    assert result.converged
    assert_allclose(result.state.model.values[free], best, atol=2e-3)
    steps = 1e-3 * np.eye(len(best))
    curvature = [
        [loss(best + a + b) - loss(best + a - b) - loss(best - a + b) + loss(best - a - b) for a in steps]
        for b in steps
    ]
    variances = np.einsum("ipp->ip", ObservedInformation(result.state, False).covariances(600).items)[free]
    assert_allclose(variances, np.linalg.inv(np.array(curvature) / 4e-6).diagonal(), rtol=1e-2)
