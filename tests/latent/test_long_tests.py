"""Knots and windows, against sums over every item at every node. The answers are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from simulated import abilities, binary, binary_items, with_gaps

import ogive
from ogive.data.item import Coded, compact
from ogive.data.weights import Weights
from ogive.latent import kernels
from ogive.latent.grid.packing import pack
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.latent.grid.scoring import Scorer
from ogive.models.families.binary import Binary
from ogive.models.families.graded import Graded
from ogive.models.item_set import ItemSet
from ogive.models.links import LINKS

LENGTH = 522


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_knots_follow_every_curve_to_about_a_part_in_a_million(link):
    items = ItemSet([Binary(link), Binary(link, 1), Graded(link, 3)] * (LENGTH // 3))
    values = np.array([[1.2, 0, 0, 0], [1.6, 0, 0.2 / link.unit, 0], [0.9, 1.0, 0.0, -1.2]] * (LENGTH // 3))
    values[:, 1] += np.random.default_rng(0).uniform(-0.9, 0.9, LENGTH)
    values[150, 0] = 3.5
    values *= link.unit
    spacing, steepness = safe_spacing(items, values, LENGTH, 1.0)
    grid = Grid.spaced(6, 0.7 * spacing).with_knots_for(1.1 * steepness)
    assert grid.knot_count < grid.size / 1.5
    assert grid.follows(steepness)
    assert not grid.follows(2 * steepness)
    assert_allclose(grid.log_probabilities(items, values), items.log_probabilities(values, grid.nodes), 1e-12, 2e-6)


def test_a_calibration_with_knots_is_the_one_without(monkeypatch):
    group = np.arange(700) % 2
    data = ogive.Responses(with_gaps(binary(abilities(700) + group / 2, *binary_items(470)), 0.1))
    quick = ogive.calibrate(data, group=group)
    tables = [quick.parameters(), quick.bank.score(data)]
    monkeypatch.setattr(Grid, "with_knots_for", lambda grid, steepness: replace(grid, knot_count=None))
    plain = ogive.calibrate(data, group=group)
    assert quick._sample.grid.knot_count
    assert quick.loglik == pytest.approx(plain.loglik, abs=1e-3)
    assert_allclose(tables[0].select("estimate", "se"), plain.parameters().select("estimate", "se"), atol=2e-4)
    assert_allclose(tables[1].select("theta", "se"), quick.bank.score(data).select("theta", "se"), atol=1e-6)


def test_windows_hold_every_peak_however_the_ends_fall():
    """Each person has two peaks as narrow as the grid allows, of about the same height."""
    grid, random = Grid.spaced(8, 0.02), np.random.default_rng(0)
    peaks, heights = random.uniform(-8, 8, (2, 400, 1)), random.uniform(0, 3, (2, 400, 1))
    logs = logsumexp(heights - ((grid.nodes - peaks) * 1.2 / grid.spacing) ** 2 / 2, axis=0)
    means = kernels.Posteriors(logs).means(
        kernels.Lists(np.arange(401), np.arange(400, dtype=np.int32)), grid.nodes[None]
    )
    assert_allclose(means[:, 0], np.exp(logs) @ grid.nodes / np.exp(logs).sum(axis=1), atol=1e-6)


@pytest.mark.parametrize("asymptotes", [0, 1])
def test_all_right_and_all_wrong_are_on_the_bounds_however_flat_the_likelihood_gets(asymptotes):
    random, items = np.random.default_rng(0), ItemSet([Binary(LINKS["probit"], asymptotes)] * LENGTH)
    values = np.column_stack([np.full(LENGTH, 2.0), random.uniform(-3, 3, LENGTH), np.full(LENGTH, 0.2)])
    present, right = random.random((LENGTH, 200)) < np.geomspace(0.02, 1, 200), np.arange(200, dtype=np.int8) % 2
    packed = pack([Coded(compact(who), right[who], 2) for who in present], Weights(200), 2)
    for bound in (4, 10):
        found = Scorer(packed, items, values[:, : items.width], 2).likelihood_modes(-bound, bound)
        assert_array_equal(found.edge, 2 * right - 1)
