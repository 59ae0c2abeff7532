"""What saves a calibration cycles, and that none of it moves the maximum."""

import numpy as np
import pytest
import simulated
from pytest import approx
from simulated import abilities, binary, binary_items

import ogive
from ogive.latent import em as marginal
from ogive.latent.grid.expansion import MissingInformation

GROUPS = np.arange(2000) % 2


def maximum_of(model, items, **options):
    scores = binary(abilities(2000) + GROUPS / 2, *binary_items(items), c=0.2 * (model == "3pl"))
    if options.pop("anchored", False):
        options["anchors"] = ogive.calibrate(scores[:, :20]).bank
    if options.pop("gaps", False):
        scores = simulated.with_gaps(scores, 0.5)
    return ogive.calibrate(scores, model, **options)._sample.point


def without_missing_information(monkeypatch):
    monkeypatch.setattr(MissingInformation, "further", lambda self, newton, stepped: stepped)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("2pl", {}),
        ("2pl", {"gaps": True}),
        ("2pl", {"group": GROUPS}),
        ("2pl", {"anchored": True}),
        ("2pl", {"priors": {"a": ("lognormal", 0, 0.2)}}),
        ("rasch", {"group": GROUPS}),
        ("3pl", {}),
    ],
)
def test_one_cycle_all_but_undoes_a_change_of_scale(model, options, monkeypatch):
    top = maximum_of(model, 200, **options)
    start = top.problem.constraints.impose(top.problem.items.rescaled(top.values, 0.03, 1.03))

    def shortfall():
        return top.objective - marginal.maximise(top.problem, start, 1).point.objective

    quick = shortfall()
    without_missing_information(monkeypatch)
    assert quick < shortfall() / 20


@pytest.mark.parametrize("model", ["2pl", "3pl", "graded", "gpcm", "nominal"])
def test_the_missing_information_saves_cycles_and_finds_the_same_maximum(model, monkeypatch):
    scores = binary(abilities(3000), *binary_items(90), c=0.2 * (model == "3pl"))
    if "pl" not in model:
        scores = scores.reshape(3000, 30, 3).sum(axis=2)
    quick = ogive.calibrate(scores, model)
    without_missing_information(monkeypatch)
    plain = ogive.calibrate(scores, model)
    assert quick.curves.values == approx(plain.curves.values, abs=1e-3)
    assert quick.cycles < plain.cycles


def test_a_3pl_of_ten_times_the_items_takes_no_more_cycles():
    short, long = (
        ogive.calibrate(binary(abilities(20_000), *binary_items(items), c=0.2), "3pl") for items in (60, 600)
    )
    assert long.converged
    assert long.cycles <= short.cycles


def test_an_item_that_has_faded_to_its_limit_does_not_stop_the_scale_from_settling():
    point = ogive.calibrate(binary(abilities(1000), *binary_items(200), c=0.2), "3pl")._sample.point
    start = point.problem.items.rescaled(point.values, 0.1, 1.1)
    start[0, :2] = 1, -40
    assert point.problem.at_limit(start)[0]
    after_one = marginal.maximise(point.problem, start, 1).point
    assert np.median(after_one.values[:, 0] / point.values[:, 0]) == approx(1, abs=0.02)
    start[1:] = point.problem.items.rescaled(point.values, 0.3, 1.3)[1:]
    after_two = marginal.maximise(point.problem, start, 2).point
    assert after_two.values[1:, 0] == approx(point.values[1:, 0], rel=0.1)


def test_a_few_slow_items_do_not_cost_everyone_cycles(monkeypatch):
    scores = binary(abilities(4000), *binary_items(100), c=0.2)
    fit = ogive.calibrate(scores, "4pl")
    monkeypatch.setattr("ogive.latent.em._MOST_EXTRA_STEPS", 0)
    plain = ogive.calibrate(scores, "4pl")
    assert fit.curves.values == approx(plain.curves.values, abs=1e-3)
    assert fit.cycles < plain.cycles


def test_asymptotes_that_start_near_zero_do_not_cost_a_cycle_for_each_doubling(monkeypatch):
    point = ogive.calibrate(binary(abilities(3000), *binary_items(100), c=0.2), "3pl")._sample.point
    start = point.problem.items.rescaled(point.values, 0.0, 1.3)
    start[::10, 2] = 1e-4
    quick = marginal.maximise(point.problem, start, 100)
    monkeypatch.setattr("ogive.optimise.newton.Newton.cramped", False)
    plain = marginal.maximise(point.problem, start, 100)
    assert quick.point.values == approx(plain.point.values, abs=1e-3)
    assert quick.cycles < plain.cycles


def test_a_small_reference_group_far_from_the_rest_settles():
    random, group = np.random.default_rng(7), (np.arange(300) >= 5).astype(int)
    theta = 0.5 * random.normal(size=300) + 3 * group
    scores = theta[:, None] + random.logistic(size=(300, 40)) > random.normal(size=40)
    fit = ogive.calibrate(scores.astype(int), group=group)
    assert fit.converged
    assert fit.cycles < 150


@pytest.mark.parametrize(("model", "seed"), [("2pl", 7), ("2pl", 32), ("3pl", 11), ("3pl", 37)])
def test_the_path_does_not_decide_which_items_get_a_prior(model, seed, monkeypatch):
    theta = np.where(np.arange(300) < 270, -50, 2 * abilities(300, seed))  # most people get nothing right
    scores = ogive.Responses(binary(theta, *binary_items(5, seed), seed=seed), frequencies=np.full(300, 4))
    quick = ogive.calibrate(scores, model)
    monkeypatch.setattr("ogive.latent.em._SETTLED", -np.inf)
    without_missing_information(monkeypatch)
    patient = ogive.calibrate(scores, model)
    assert any("weak prior" in status for status in quick.statuses)
    assert quick.statuses == patient.statuses
    assert quick.curves.values == approx(patient.curves.values, abs=1e-2)


def test_an_item_that_only_touches_its_limit_on_the_way_is_no_runaway():
    top = maximum_of("2pl", 20)
    start = top.values.copy()
    start[0, 0] = 12
    assert top.problem.runaways(start)[0]
    found = marginal.maximise(top.problem, start, 100, stop_for=True)
    assert found.converged
    assert found.point.values == approx(top.values, abs=1e-3)


def test_a_limit_on_cycles_does_not_change_an_estimate_that_converged():
    for seed in range(6):
        scores = binary(abilities(60, seed), *binary_items(6, seed), c=0.2, seed=seed)
        free = ogive.calibrate(scores, "3pl")
        limited = ogive.calibrate(scores, "3pl", max_cycles=free.cycles)
        assert limited.converged
        assert limited.curves.values == approx(free.curves.values, abs=1e-9)
