"""What saves a calibration cycles, and that none of it moves the maximum."""

import numpy as np
import pytest
import simulated
from pytest import approx
from simulated import abilities, binary, binary_items

import ogive
from ogive.analyses.statuses import Status
from ogive.latent.em import EMState, maximise
from ogive.latent.grid.integration import GridIntegration

GROUPS = np.arange(2000) % 2


def maximum_of(model, items, **options):
    scores = binary(abilities(2000) + GROUPS / 2, *binary_items(items), c=0.2 * (model == "3pl"))
    if options.pop("anchored", False):
        options["anchors"] = ogive.calibrate(scores[:, :20]).bank
    if options.pop("gaps", False):
        scores = simulated.with_gaps(scores, 0.5)
    return fitted(scores, model, **options)


def fitted(scores, model, **options):
    """The model at its maximum, and its integration."""
    sample = ogive.calibrate(scores, model, **options)._sample
    return sample.model, GridIntegration(sample.packed, sample.grid, 1)


def without_expansion(monkeypatch):
    monkeypatch.setattr(GridIntegration, "accelerator", lambda *given: None)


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
    top, integration = maximum_of(model, 200, **options)

    def shortfall():
        return EMState(top, integration).objective - maximise(top.rescaled(0.03, 1.03), integration, 1).state.objective

    quick = shortfall()
    without_expansion(monkeypatch)
    assert quick < shortfall() / 20


@pytest.mark.parametrize("model", ["2pl", "3pl", "graded", "gpcm", "nominal"])
def test_parameter_expansion_saves_cycles_and_finds_the_same_maximum(model, monkeypatch):
    scores = binary(abilities(3000), *binary_items(90), c=0.2 * (model == "3pl"))
    if "pl" not in model:
        scores = scores.reshape(3000, 30, 3).sum(axis=2)
    quick = ogive.calibrate(scores, model)
    without_expansion(monkeypatch)
    plain = ogive.calibrate(scores, model)
    assert quick.curves.values == approx(plain.curves.values, abs=1e-3)
    assert quick.cycles < plain.cycles


def test_an_item_that_has_faded_to_its_limit_does_not_stop_the_scale_from_settling():
    top, integration = fitted(binary(abilities(1000), *binary_items(200), c=0.2), "3pl")
    for change, cycles in (0.1, 1), (0.3, 2):
        start = top.rescaled(change, 1 + change)
        start.values[0, :2] = 1, -40
        assert start.diverged[0]
        ratios = maximise(start, integration, cycles).state.model.values[1:, 0] / top.values[1:, 0]
        assert np.median(ratios) == approx(1, abs=0.02)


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
    monkeypatch.setattr("ogive.latent.em._NEARLY_SETTLED", -np.inf)
    without_expansion(monkeypatch)
    patient = ogive.calibrate(scores, model)
    assert quick.has_status(Status.WEAK_PRIOR).any()
    assert quick.statuses == patient.statuses
    assert quick.curves.values == approx(patient.curves.values, abs=1e-2)


def test_an_item_that_only_touches_its_limit_on_the_way_is_no_runaway():
    top, integration = maximum_of("2pl", 20)
    start = top.with_values([top.values])
    start.values[0, 0] = 12
    assert start.diverged[0]
    result = maximise(start, integration, 100, give_up=lambda model: model.diverged.any())
    assert result.converged
    assert result.state.model.values == approx(top.values, abs=1e-3)


def test_a_limit_on_cycles_does_not_change_an_estimate_that_converged():
    for seed in range(6):
        scores = binary(abilities(60, seed), *binary_items(6, seed), c=0.2, seed=seed)
        free = ogive.calibrate(scores, "3pl")
        limited = ogive.calibrate(scores, "3pl", max_cycles=free.cycles)
        assert limited.converged
        assert limited.curves.values == approx(free.curves.values, abs=1e-9)
