"""Each compiled loop against a plain NumPy twin."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from ogive.data.item import Coded, compact
from ogive.data.weights import Weights
from ogive.latent.grid import strip_kernels
from ogive.latent.grid.banded import Banded, Strips
from ogive.latent.grid.e_step import expect, posterior_moments
from ogive.latent.grid.packing import pack
from ogive.latent.grid.quadrature import Grid
from ogive.latent.grid.scoring import total_chances
from ogive.latent.kernels import kernels
from ogive.latent.kernels.lists import Lists
from ogive.latent.louis import score_products
from ogive.models.families.binary import Binary
from ogive.models.families.graded import Graded
from ogive.models.links import LINKS
from ogive.models.item_set import ItemSet

LOGIT, GRID = LINKS["logit"], Grid.spaced(6, 0.25)
ITEMS = ItemSet([Binary(LOGIT), Binary(LOGIT, 1), Graded(LOGIT, 3)] * 3)
VALUES = np.array([[1.2, 0.3, 0, 0], [1.6, -0.5, 0.2, 0], [0.9, 1.0, 0.0, -1.2]] * 3)
LOGS = ITEMS.log_probabilities(VALUES, GRID.points)
STEPS = np.array([[0, 1, 0, 0], [0, 2, 0, 0], [0, 1, 2, 3]] * 3)


@pytest.fixture(params=[0.0, 0.3, 0.85], ids=["complete", "gaps", "sparse"])
def sample(request):
    """The packed answers, and persons x items x categories indicators of the same."""
    random, persons = np.random.default_rng(0), 1500
    sizes = [family.categories for family in ITEMS.families]
    codes, present = random.integers(0, sizes, (persons, 9)), random.random((persons, 9)) >= request.param
    answers = [
        Coded(compact(own), column[own].astype(np.int8), size)
        for own, column, size in zip(present.T, codes.T, sizes, strict=True)
    ]
    weights = Weights.normalised(persons, random.integers(1, 4, persons) * 1.0, random.uniform(0.5, 2, persons))
    return pack(answers, weights, 4), np.eye(4)[codes] * present[:, :, None]


def posteriors(given, grid=GRID):
    joint = np.einsum("nik,ikq->nq", given, ITEMS.log_probabilities(VALUES, grid.points)) + grid.log_weights
    return np.exp(joint - logsumexp(joint, axis=1, keepdims=True)), logsumexp(joint, axis=1)


def test_sums_of_rows(sample):
    (packed, given), whole = sample, sample[0].whole()
    assert_allclose(whole.rows_of_person.sum(whole.table(LOGS)), np.einsum("nik,ikq->nq", given, LOGS), atol=1e-10)
    assert_allclose(packed.totals, np.einsum("n,nik->ik", packed.sizes, given))


def test_e_step(sample):
    (packed, given), (weights, logliks) = sample, posteriors(sample[1])
    found = expect(packed, [LOGS], GRID, 2)
    assert found.loglik == pytest.approx(packed.sizes @ logliks, rel=1e-9)
    assert_allclose(found.counts[0], np.einsum("n,nik,nq->ikq", packed.sizes, given, weights), atol=1e-5)


def test_posterior_moments(sample):
    expected = posteriors(sample[1])[0] @ np.column_stack([GRID.points, GRID.points**2])
    assert_allclose(posterior_moments(sample[0], [LOGS], GRID, 2)[:, :2], expected, atol=1e-6)


@pytest.mark.parametrize("of_means", [False, True])
def test_score_products(sample, of_means):
    """The variance is a truncated expansion, good to a part in 100,000."""
    (packed, given), weights = sample, posteriors(sample[1])[0]
    scores = np.einsum("nik,ipkq->nipq", given, ITEMS.derivatives(VALUES, GRID.points))
    means = np.einsum("nipq,nq->nip", scores, weights)
    if of_means:
        expected = np.einsum("n,nip,njr->ipjr", packed.weights.squares, means, means, optimize=True)
    else:
        centred = scores - means[..., None]
        expected = np.einsum(
            "nipq,njrq->ipjr", centred * (packed.sizes[:, None] * weights)[:, None, None], centred, optimize=True
        )
    whole, own = (
        score_products(packed, ITEMS, VALUES, GRID, 2, whole=whole, of_means=of_means) for whole in (True, False)
    )
    assert_allclose(whole, expected[ITEMS.used][:, ITEMS.used], atol=1e-5 * expected.max())
    assert_allclose(own, np.einsum("ipir->ipr", expected), atol=1e-5 * expected.max())


def test_score_products_follow_a_steep_item():
    items, grid = ItemSet([Binary(LOGIT)] * 3), Grid.spaced(6, 0.1)
    values, patterns = np.array([[10.0, 3.0], [1.0, 0.0], [2.0, -1.0]]), np.array(list(product((0, 1), repeat=3)))
    answers = [Coded(slice(None), column.astype(np.int8), 2) for column in patterns.T]
    packed = pack(answers, Weights.normalised(8, None, None), 2)
    joint = items.log_probabilities(values, grid.points)[np.arange(3), patterns].sum(axis=1) + grid.log_weights
    weights = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    scores = items.derivatives(values, grid.points)[np.arange(3), :, patterns].reshape(8, 6, -1)
    centred = scores - scores @ weights[:, :, None]
    expected = np.einsum("npq,nrq,nq->pr", centred, centred, weights)
    assert_allclose(score_products(packed, items, values, grid, 1, whole=True), expected, atol=1e-4 * expected.max())


def every_pattern(items):
    patterns = np.array(list(product(*(range(ITEMS.families[item].categories) for item in items))))
    return patterns, STEPS[items, patterns].sum(axis=1), np.exp(LOGS[items, patterns].sum(axis=1))


def test_chances_of_each_total():
    items = np.array([0, 1, 2, 5], np.int32)
    _, totals, chances = every_pattern(items)
    expected = [chances[totals == total].sum(axis=0) for total in range(10)]
    assert_allclose(total_chances(items, STEPS, np.exp(LOGS)), expected, atol=1e-14)


@pytest.mark.parametrize("items", [[0, 2], [0, 1, 2, 5], [0, 1, 2, 3, 5]])
def test_categories_with_totals(items):
    wanted, population = np.array([1, 4]), np.exp(GRID.log_weights)
    (patterns, totals, chances), found = every_pattern(items), np.zeros((2, len(items), 4))
    kernels.categories_with_totals(np.array(items), wanted, np.tile(population, (2, 1)), STEPS, np.exp(LOGS), found)
    expected = np.einsum("cn,n,nik->cik", totals == wanted[:, None], chances @ population, np.eye(4)[patterns])
    assert_allclose(found, expected, atol=1e-14)


def random_strips(random, rows, tiles):
    """And the same as a matrix, and where that is within the windows."""
    low, high = 8 * np.sort(random.random((rows, tiles + 1)).argsort(axis=1)[:, :2], axis=1).T
    strips = Strips.zeros(low, high)
    strips.values[:] = random.normal(size=len(strips.values))
    return (
        strips,
        as_matrix(strips, tiles),
        (low[:, None] <= np.arange(8 * tiles)) & (np.arange(8 * tiles) < high[:, None]),
    )


def as_matrix(strips, tiles):
    matrix = np.zeros((strips.windows.shape[1], 8 * tiles))
    for row, (low, high, origin) in zip(matrix, strips.windows.T, strict=True):
        row[low:high] = strips.values[origin + low : origin + high]
    return matrix


def test_sums_and_additions_over_lists_of_uneven_length():
    random = np.random.default_rng(0)
    lengths, order = random.integers(0, 30, 200), random.permutation(200)
    owners, entries = np.repeat(np.arange(200), lengths), random.integers(0, 50, lengths.sum())
    lists, named = Lists.grouping(owners, entries, 200), np.zeros((200, 50))
    np.add.at(named, (owners, entries), 1)
    table, added, (strips, parts, inside) = (
        random.normal(size=(50, 56)),
        np.zeros((50, 56)),
        random_strips(random, 200, 7),
    )
    strip_kernels.add_strips(lists.starts, lists.entries, order, added, *strips)
    strip_kernels.sum_in_strips(lists.starts, lists.entries, order, table, *strips)
    assert_allclose(lists.sum(table), named @ table, atol=1e-10)
    assert_allclose(added, named[order].T @ parts, atol=1e-10)
    assert_allclose(as_matrix(strips, 7), parts + named[order] @ table * inside, atol=1e-10)


def test_banded_products():
    random, columns = np.random.default_rng(0), np.arange(56)
    rows, entries, matrix = columns // 2 + np.arange(5)[:, None], random.normal(size=(5, 56)), np.zeros((32, 56))
    matrix[rows, columns] = entries
    banded, (given, left, _), (onto, before, inside) = (
        Banded.of(rows, columns, entries),
        *(random_strips(random, 99, tiles) for tiles in (4, 7)),
    )
    banded.add(given, onto)
    assert_allclose(as_matrix(onto, 7), before + left @ matrix * inside, atol=1e-12)
    assert_allclose(banded.times(left), left @ matrix, atol=1e-12)
    sources = banded.sources(onto)
    sources.values[:] = 1
    assert_allclose(as_matrix(sources, 4) @ matrix * inside, matrix.sum(axis=0) * inside, atol=1e-12)
