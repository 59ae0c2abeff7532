"""Sparse shared constraints, on a crossed design such as raters by criteria, against dense least squares."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ogive.optimise.constraints import Constraints
from ogive.optimise.covariance import delta_method, free_covariance
from ogive.optimise.loss import Quadratic
from ogive.optimise.newton import solve


@dataclass
class Distance:
    targets: np.ndarray
    information: np.ndarray

    def value(self, values, among=None):
        return self.quadratic(values).value

    def quadratic(self, values, among=None):
        gradient = np.einsum("bpq,bq->bp", self.information, values - self.targets)
        return Quadratic((gradient * (values - self.targets)).sum(axis=1) / 2, gradient, self.information.copy())


def crossed(raters, criteria=3):
    """A block's first parameter is its own. Its second is its criterion's, less its rater's (but for rater 0)."""
    random, count = np.random.default_rng(0), raters * criteria
    rater, criterion = np.divmod(np.arange(count), criteria)
    second = np.tile([0.0, 1.0], (count, 1))
    constraints = Constraints.independent(second == 0).sharing(second, criterion)
    roots = random.normal(size=(count, 2, 4))
    loss = Distance(random.normal(size=(count, 2)), roots @ roots.swapaxes(1, 2))
    return loss, constraints.sharing(-second * (rater > 0)[:, None], rater)


@pytest.mark.parametrize("raters", [5, 120], ids=["few", "enough for the sparse solver"])
def test_estimates_and_covariances_are_those_of_generalised_least_squares(raters):
    loss, constraints = crossed(raters)
    count, everything = len(loss.targets), np.ones(loss.targets.shape, bool)
    design = constraints.sparse_matrix(everything, constraints.present)[0].toarray()
    assert design.shape[1] == constraints.free_count == count + 3 + raters - 1
    weights = np.einsum("bpq,bc->bpcq", loss.information, np.eye(count)).reshape(2 * count, -1)
    covariance = design @ np.linalg.inv(design.T @ weights @ design) @ design.T
    solution = solve(loss, constraints, 0 * loss.targets)
    assert_allclose(solution.values.ravel(), covariance @ weights @ loss.targets.ravel(), atol=1e-8)
    for middle, expected in ((None, covariance), (np.tile(np.eye(2), (count, 1, 1)), covariance @ covariance)):
        free = free_covariance(solution.information, constraints, solution.values, middle)
        blocks = np.einsum("bpbq->bpq", expected.reshape(count, 2, count, 2))
        assert_allclose(delta_method(constraints.matrix, free), blocks, atol=1e-8)


def test_eleven_thousand_shared_parameters_take_two_slots_a_block():
    loss, constraints = crossed(11_000, 4)
    assert constraints.matrix.shape == (44_000, 2, 4)
    assert solve(loss, constraints, 0 * loss.targets).converged.all()


def test_a_shared_parameter_stops_on_its_bound_and_the_others_do_not():
    ones = np.ones((4, 1))
    constraints = Constraints.independent(ones == 0, lower=0.0).sharing(ones, np.array([0, 0, 1, 1]))
    loss = Distance(np.array([[-3.0], [1.0], [3.0], [-1.0]]), np.ones((4, 1, 1)))
    assert_allclose(solve(loss, constraints, ones).values[:, 0], [0, 0, 1, 1], atol=1e-9)
