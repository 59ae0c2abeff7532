import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from simulated import logistic

from ogive.models.default_priors import weak_prior
from ogive.models.families.binary import Binary
from ogive.models.item_set import ItemSet
from ogive.models.links import LINKS
from ogive.models.losses import Likelihood
from ogive.optimise.constraints import Constraints
from ogive.optimise.covariance import delta_method, free_covariance
from ogive.optimise.loss import Penalised, Quadratic
from ogive.optimise.newton import solve, solve_best
from ogive.optimise.priors import Priors

LEVELS = np.linspace(-2, 2, 9)


def likelihood(chances, asymptotes=0):
    items = ItemSet([Binary(LINKS["logit"], asymptotes)] * len(chances))
    return Likelihood(items, LEVELS, 100 * np.stack([1 - chances, chances], axis=1))


def test_exact_counts_give_back_their_parameters():
    true = np.array([[1.5, -0.5, 0.2], [0.8, 1.0, 0.1]])
    loss = likelihood(true[:, 2:] + (1 - true[:, 2:]) * logistic(true[:, :1] * LEVELS + true[:, 1:2]), 1)
    assert_allclose(solve(loss, loss.items.unconstrained(), loss.starting_values()[0]).values, true, atol=1e-6)


def test_a_shared_slope_and_its_variance_match_a_general_optimiser():
    loss = likelihood(logistic(np.array([[0.5], [1.0], [2.0]]) * LEVELS + [[0.3], [-0.2], [1.0]]))
    tied = loss.items.unconstrained().tying(loss.items.loadings)
    solution = solve(loss, tied, loss.starting_values()[0])
    best = minimize(lambda x: loss.value(np.column_stack([[x[0]] * 3, x[1:]])).sum(), np.zeros(4), tol=1e-12).x
    assert_allclose([solution.values[0, 0], *solution.values[:, 1]], best, atol=1e-5)

    chances = logistic(best[0] * LEVELS + best[1:, None]).ravel()
    design = np.column_stack([np.tile(LEVELS, 3), np.repeat(np.eye(3), 9, axis=0)])
    expected = np.linalg.inv(design.T * 100 * chances * (1 - chances) @ design)
    found = delta_method(tied.matrix, free_covariance(solution.information, tied, solution.values))
    assert_allclose(found[1], expected[np.ix_([0, 2], [0, 2])], rtol=1e-4)


@pytest.fixture
def noisy():
    """Many 3PL items on few answers: some are slow, and some have several maxima."""
    random = np.random.default_rng(0)
    chances = 0.2 + 0.8 * logistic(random.uniform(0.5, 2, (300, 1)) * (LEVELS - random.normal(size=(300, 1))))
    loss = likelihood(random.binomial(15, chances) / 15, 1)
    return Penalised(loss, Priors((weak_prior(loss.items, loss.items.used),))), loss.items, loss.starting_values()


def test_each_item_keeps_the_best_of_its_starts_even_if_some_are_repeats(noisy):
    loss, items, starts = noisy
    starts[2][::2] = starts[1][::2]
    each = np.array([solve(loss, items.unconstrained(), start).loss for start in starts])
    assert (each[0] > each.min(axis=0) + 0.01).any()
    assert_allclose(solve_best(loss, items.unconstrained(), starts).loss, each.min(axis=0), atol=1e-7)


def test_a_parameter_stops_on_its_bound():
    loss = likelihood(np.clip(0.4 + 0.3 * LEVELS, 0.001, 0.9)[None], 1)
    solution = solve(loss, loss.items.unconstrained(), loss.starting_values()[0])
    assert solution.converged.all()
    assert solution.values[0, 2] == 0


def test_steps_that_overshoot_still_converge_where_rounding_hides_the_loss():
    """As with outliers, where the true curvature is over twice the expected information."""
    curvatures = np.linspace(2.1, 4, 20)[:, None]

    class Overshooting:
        def value(self, values, among=None):
            return 1e4 + (curvatures * values**2).sum(axis=1) / 2

        def quadratic(self, values, among=None):
            return Quadratic(self.value(values), curvatures * values, np.ones((20, 1, 1)))

    solution = solve(Overshooting(), Constraints.independent(np.ones((20, 1), bool)), np.ones((20, 1)))
    assert solution.converged.all()
    assert_allclose(solution.values, 0, atol=1e-6)
