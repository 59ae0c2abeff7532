"""Sections, tiers and windows, against sums over every item at every point. The answers are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from ogive.data.item import Coded, compact
from ogive.data.weights import Weights
from ogive.latent.grid.e_step import expect, posterior_moments
from ogive.latent.grid.packing import pack
from ogive.latent.grid.posteriors import way_for
from ogive.latent.grid.quadrature import Grid, safe_spacing
from ogive.latent.grid.scoring import Scorer
from ogive.models.families.binary import Binary
from ogive.models.families.graded import Graded
from ogive.models.links import LINKS
from ogive.models.item_set import ItemSet

PEOPLE, LENGTH = 700, 522


def as_one_section(packed):
    return replace(packed, sections=(packed.whole(),))


class Test:
    """Its second section has a steep item, and its last a very steep one."""

    __test__ = False

    def __init__(self, link="logit", gaps=0.0, length=LENGTH):
        random, link = np.random.default_rng(0), LINKS[link]
        self.items = ItemSet([Binary(link), Binary(link, 1), Graded(link, 3)] * (length // 3))
        self.values = np.array([[1.2, 0, 0, 0], [1.6, 0, 0.2, 0], [0.9, 1.0, 0.0, -1.2]] * (length // 3))
        self.values[:, 1] += random.uniform(-0.9, 0.9, length)
        self.values[[150, -3], 0] = 3.5, 11
        self.values[:, :2] *= self.items.units[:, :2]
        self.values[2::3, 2:] *= self.items.units[2::3, 2:]
        below = np.exp(self.items.log_probabilities(self.values, random.normal(0, 1.3, PEOPLE))).cumsum(axis=1)
        codes = (below[:, :-1] < random.random((length, 1, PEOPLE))).sum(axis=1)
        codes[:, 0], codes[:, 1] = 0, [family.categories - 1 for family in self.items.families]
        present = random.random(codes.shape) >= gaps
        if gaps:  # two people lack whole sections, and one has nothing
            present[:260, 2], present[3:, 3], present[:, 4] = False, False, False
        answers = [
            Coded(compact(own), row[own].astype(np.int8), family.categories)
            for own, row, family in zip(present, codes, self.items.families, strict=True)
        ]
        self.packed = pack(answers, Weights.normalised(PEOPLE, random.integers(1, 4, PEOPLE) * 1.0, None), 4)
        self.given = (np.eye(4)[codes] * present[:, :, None]).swapaxes(0, 1).reshape(PEOPLE, -1)
        spacing, self.steepness = safe_spacing(self.items, self.values, length)
        self.grid = Grid.spaced(6, 0.7 * spacing).for_slopes(1.1 * self.steepness)  # as in a calibration

    def interpolated(self):
        logs = np.empty((len(self.items), 4, self.grid.size))
        for tier, own in zip(self.grid.tiers, self.grid.log_probabilities(self.items, self.values), strict=True):
            logs[tier.members] = tier.to_points(own)
        return logs

    def posteriors(self):
        logs = self.interpolated().reshape(-1, self.grid.size)
        joint = self.given @ logs + self.grid.log_weights
        return np.exp(joint - logsumexp(joint, axis=1, keepdims=True)), logsumexp(joint, axis=1)


@pytest.mark.parametrize("gaps", [0.0, 0.3, 0.85])
@pytest.mark.parametrize("packing", [lambda packed: packed, as_one_section], ids=["sections", "whole"])
def test_the_e_step_and_posterior_means(gaps, packing):
    test = Test(gaps=gaps)
    packed, grid, (weights, logliks) = packing(test.packed), test.grid, test.posteriors()
    logs = grid.log_probabilities(test.items, test.values)
    found = expect(packed, logs, grid, 2)
    counts = (test.given.T @ (packed.sizes[:, None] * weights)).reshape(LENGTH, 4, -1)
    assert len(grid.tiers) == 3
    assert found.loglik == pytest.approx(packed.sizes @ logliks, rel=1e-10)
    assert_allclose(found.population, packed.sizes @ weights, atol=1e-5)
    assert_allclose(packed.totals, counts.sum(axis=2))
    for tier, own in zip(grid.tiers, found.counts, strict=True):
        assert_allclose(own, tier.to_nodes(counts[tier.members]), atol=1e-6 * own.max())
    assert_allclose(posterior_moments(packed, logs, grid, 2)[:, 0], weights @ grid.points, atol=1e-6)
    for own, alone in zip(found.counts, expect(packed, logs, grid, 1).counts, strict=True):
        assert_array_equal(own, alone)


@pytest.mark.parametrize("link", LINKS)
def test_nodes_follow_every_curve_to_about_a_part_in_a_million(link):
    test = Test(link)
    assert_allclose(test.interpolated(), test.items.log_probabilities(test.values, test.grid.points), 1e-12, 2e-6)


def test_a_steep_item_costs_only_its_own_section():
    test = Test()
    gentle = test.grid.for_slopes(1.1 * np.minimum(test.steepness, 2))
    assert test.grid.node_counts[:130] == gentle.node_counts[:130]
    assert test.grid.node_counts[-1] == test.grid.size > 2 * gentle.node_counts[-1]
    assert test.grid.follows(test.steepness)
    assert not gentle.follows(test.steepness)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("gaps", [0.0, 0.3])
def test_modes_from_nodes_are_those_from_every_point(link, gaps):
    test, answered = Test(link, gaps), np.arange(PEOPLE) != 4
    scorers = [Scorer(packed, test.items, test.values, 2) for packed in (test.packed, as_one_section(test.packed))]
    for method in (Scorer.weighted_modes, Scorer.posterior_modes, lambda scorer: scorer.likelihood_modes(-5, 5)):
        found, expected = (np.array(method(scorer))[:, answered] for scorer in scorers)
        assert_allclose(found[0], expected[0], atol=1e-6)
        assert_allclose(found[1:], expected[1:], rtol=1e-6)


def test_many_people_with_few_items_each_are_not_listed_in_every_section():
    answers = [Coded(np.arange(item % 50, 3000, 50), np.zeros(60, np.int8), 2) for item in range(LENGTH)]
    assert len(pack(answers, Weights(3000), 2).sections) == 1


@pytest.mark.parametrize("packing", [lambda packed: packed, as_one_section], ids=["sections", "whole"])
def test_windows_hold_every_peak_however_the_ends_fall(packing):
    """Each person has two peaks as narrow as the grid allows, of about the same height."""
    grid, random = Grid.spaced(8, 0.02), np.random.default_rng(0)
    peaks, heights = random.uniform(-8, 8, (2, 400, 1)), random.uniform(0, 3, (2, 400, 1))
    logs = logsumexp(heights - ((grid.points - peaks) * 1.2 / grid.spacing) ** 2 / 2, axis=0)
    answers = [Coded(np.array([person]), np.zeros(1, np.int8), 1) for person in range(400)]
    way = way_for(packing(pack(answers, Weights(400), 1)), [(logs - grid.log_weights)[:, None]], grid)
    expected = np.exp(logs) @ grid.points / np.exp(logs).sum(axis=1)
    assert_allclose(way.means(grid.points[None], 0, 400)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("asymptotes", [0, 1])
@pytest.mark.parametrize("packing", [lambda packed: packed, as_one_section], ids=["sections", "whole"])
def test_all_right_and_all_wrong_are_on_the_bounds_however_flat_the_likelihood_gets(asymptotes, packing):
    """Nobody answered the one steep item, so their own items are all taken at nodes."""
    random, items = np.random.default_rng(0), ItemSet([Binary(LINKS["probit"], asymptotes)] * LENGTH)
    values = np.column_stack([np.full(LENGTH, 2.0), random.uniform(-3, 3, LENGTH), np.full(LENGTH, 0.2)])
    present = random.random((LENGTH, 200)) < np.geomspace(0.02, 1, 200)
    values[-1, 0], present[-130:], right = 6, False, np.arange(200, dtype=np.int8) % 2
    packed = packing(pack([Coded(compact(own), right[own], 2) for own in present], Weights(200), 2))
    for bound in (4, 10):
        found = Scorer(packed, items, values[:, : items.width], 2).likelihood_modes(-bound, bound)
        assert_array_equal(found.edge, 2 * right - 1)
