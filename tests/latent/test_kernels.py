"""Each compiled loop against a plain NumPy twin."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from ogive.data.item import Coded, compact
from ogive.data.weights import Weights
from ogive.latent import kernels
from ogive.latent.grid import e_step
from ogive.latent.grid.packing import pack
from ogive.latent.grid.quadrature import Grid
from ogive.latent.model import LatentModel, stacked
from ogive.models.families.binary import Binary
from ogive.models.families.graded import Graded
from ogive.models.item_set import ItemSet
from ogive.models.links import LINKS
from ogive.models.population import NormalPopulation
from ogive.optimise.priors import Priors

LOGIT, GRID = LINKS["logit"], Grid.spaced(6, 0.25)
ITEMS = ItemSet([Binary(LOGIT), Binary(LOGIT, 1), Graded(LOGIT, 3)] * 3)
VALUES = np.array([[1.2, 0.3, 0, 0], [1.6, -0.5, 0.2, 0], [0.9, 1.0, 0.0, -1.2]] * 3)
LOGS = ITEMS.log_probabilities(VALUES, GRID.nodes)
STEPS = np.array([[0, 1, 0, 0], [0, 2, 0, 0], [0, 1, 2, 3]] * 3)


def model_of(items, values, groups=1):
    population = NormalPopulation.standard(groups)
    population = replace(population, values=np.array([[1, 0], [0.9, -0.5], [1.3, 0.4]])[:groups])
    return LatentModel(items, values, items.unconstrained(), Priors(), population)


class Sample:
    """Packed answers, with the same as indicators, and everyone's posterior worked out plainly."""

    def __init__(self, gaps, groups):
        random, persons = np.random.default_rng(0), 1500
        sizes = [family.categories for family in ITEMS.families]
        codes, present = random.integers(0, sizes, (persons, 9)), random.random((persons, 9)) >= gaps
        answers = [
            Coded(compact(who), column[who].astype(np.int8), size)
            for who, column, size in zip(present.T, codes.T, sizes, strict=True)
        ]
        weights = Weights.normalised(persons, random.integers(1, 4, persons) * 1.0, random.uniform(0.5, 2, persons))
        group = (random.integers(0, groups, persons) * present.any(axis=1)).astype(np.int8)
        self.packed, self.model = (
            pack(answers, weights, 4, Coded(slice(None), group, groups)),
            model_of(ITEMS, VALUES, groups),
        )
        self.given, self.members = np.eye(4)[codes] * present[:, :, None], np.eye(groups)[group]
        prior = self.members @ self.model.population.log_densities(GRID.nodes) + np.log(GRID.spacing)
        joint = np.einsum("nik,ikq->nq", self.given, LOGS) + prior
        self.logliks, self.weights = logsumexp(joint, axis=1), self.packed.person_weights
        self.posteriors = np.exp(joint - self.logliks[:, None])


@pytest.fixture(params=[(0.0, 1), (0.0, 3), (0.3, 1), (0.85, 3)], ids=["complete", "groups", "gaps", "sparse"])
def sample(request):
    return Sample(*request.param)


def test_sums_of_rows(sample):
    packed = sample.packed
    assert_allclose(
        packed.rows_of_person.sum(packed.table(LOGS)), np.einsum("nik,ikq->nq", sample.given, LOGS), atol=1e-10
    )
    assert_allclose(packed.totals, np.einsum("n,nik->ik", sample.weights, sample.given))


def test_e_step(sample):
    counts, weighted = (
        e_step.expected_counts(sample.packed, GRID, sample.model, 2),
        sample.weights[:, None] * sample.posteriors,
    )
    assert counts.loglik == pytest.approx(sample.weights @ sample.logliks, rel=1e-9)
    assert_allclose(counts.items, np.einsum("nik,nq->ikq", sample.given, weighted), atol=1e-5)
    assert_allclose(counts.groups, sample.members.T @ weighted, atol=1e-5)


def test_posterior_means(sample):
    posteriors = e_step.posteriors(sample.packed, GRID, ITEMS, VALUES, sample.model.population)
    functions = np.stack([GRID.nodes, GRID.nodes**2])
    assert_allclose(
        posteriors.means(sample.packed.rows_of_person, functions), sample.posteriors @ functions.T, atol=1e-6
    )


@pytest.mark.parametrize("of_means", [False, True])
def test_score_products(sample, of_means):
    """The covariance is a truncated expansion, good to a part in 100,000."""
    model, estimable = sample.model, sample.model.estimable
    of_items = np.einsum("nik,ipkq->ipnq", sample.given, ITEMS.parameter_derivatives(VALUES, GRID.nodes))
    of_groups = np.einsum("ng,gpq->gpnq", sample.members, model.population.parameter_derivatives(GRID.nodes))
    scores = stacked(of_items, of_groups) * estimable[:, :, None, None]
    means = np.einsum("ipnq,nq->ipn", scores, sample.posteriors)
    if of_means:
        expected = np.einsum("n,ipn,jrn->ipjr", sample.packed.weights.squares, means, means, optimize=True)
    else:
        centred = scores - means[..., None]
        expected = np.einsum(
            "ipnq,jrnq->ipjr", centred * sample.weights[:, None] * sample.posteriors, centred, optimize=True
        )
    whole, blocks = (
        e_step.score_products(sample.packed, GRID, model, 1.6, 2, whole=whole, of_means=of_means)
        for whole in (True, False)
    )
    assert_allclose(whole, expected[estimable][:, estimable], atol=1e-5 * expected.max())
    assert_allclose(blocks, np.einsum("ipir->ipr", expected), atol=1e-5 * expected.max())


def test_score_products_follow_a_steep_item():
    items, grid = ItemSet([Binary(LOGIT)] * 3), Grid.spaced(6, 0.1)
    values, patterns = np.array([[10.0, 3.0], [1.0, 0.0], [2.0, -1.0]]), np.array(list(product((0, 1), repeat=3)))
    answers = [Coded(slice(None), column.astype(np.int8), 2) for column in patterns.T]
    packed = pack(answers, Weights.normalised(8, None, None), 2)
    joint = items.log_probabilities(values, grid.nodes)[np.arange(3), patterns].sum(axis=1) + grid.log_weights
    weights = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    scores = items.parameter_derivatives(values, grid.nodes)[np.arange(3), :, patterns].reshape(8, 6, -1)
    centred = scores - scores @ weights[:, :, None]
    expected = np.einsum("npq,nrq,nq->pr", centred, centred, weights)
    found = e_step.score_products(packed, grid, model_of(items, values), 10, 1, whole=True, of_means=False)
    assert_allclose(found, expected, atol=1e-4 * expected.max())


def every_pattern(items):
    patterns = np.array(list(product(*(range(ITEMS.families[item].categories) for item in items))))
    return patterns, STEPS[items, patterns].sum(axis=1), np.exp(LOGS[items, patterns].sum(axis=1))


def test_chances_of_each_total():
    items = np.array([0, 1, 2, 5], np.int32)
    _, totals, chances = every_pattern(items)
    expected = [chances[totals == total].sum(axis=0) for total in range(10)]
    assert_allclose(kernels.total_probabilities(items, STEPS, np.exp(LOGS)), expected, atol=1e-14)


@pytest.mark.parametrize("items", [[0, 2], [0, 1, 2, 5], [0, 1, 2, 3, 5]])
def test_categories_with_totals(items):
    wanted, population = np.array([1, 4]), np.exp(GRID.log_weights)
    patterns, totals, chances = every_pattern(items)
    found = kernels.category_and_total_probabilities(
        np.array(items), wanted, np.tile(population, (2, 1)), STEPS, np.exp(LOGS)
    )
    expected = np.einsum("cn,n,nik->cik", totals == wanted[:, None], chances @ population, np.eye(4)[patterns])
    assert_allclose(found, expected, atol=1e-14)
