"""A family that Ogive does not have, defined here in full, goes through calibration, rescaling and scoring.

It is the complementary log-log model, P(right) = 1 - exp(-exp(offset + gain x ability)). Its parameters have other
names than any of the catalogue's, and come in the other order.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from simulated import abilities, estimates

import ogive
from ogive.models import catalogue
from ogive.models.family import Family, Parameter, Role
from ogive.models.item_set import ItemSet


@dataclass(frozen=True)
class LogLog(Family):
    categories = 2
    parameters = Parameter("offset", Role.INTERCEPT, feeds=(0,)), Parameter("gain", Role.LOADING, feeds=(0,))

    def log_probabilities(self, predictors):
        hazard = np.exp(np.clip(predictors, -300, 30))
        return np.concatenate([-hazard, np.log(-np.expm1(-hazard))], axis=1)

    def predictor_derivatives(self, predictors, log_probabilities):
        hazard = np.exp(np.clip(predictors, -300, 30))
        return np.stack([-hazard, hazard * np.exp(-hazard - log_probabilities[:, 1:])], axis=2)

    def starting_values(self, totals, slopes):
        wrong = (totals[:, 0] + 0.5) / (totals.sum(axis=1) + 1)
        return [np.column_stack([np.log(-np.log(wrong)), 0.7 * slopes])]


@pytest.fixture(autouse=True)
def in_the_catalogue(monkeypatch):
    monkeypatch.setitem(catalogue.FAMILIES, "loglog", lambda model, gaps: LogLog())
    monkeypatch.setitem(catalogue.MODELS, "loglog", catalogue.Model("loglog", "loglog"))
    monkeypatch.setitem(catalogue.MODELS, "loglog1", catalogue.Model("loglog1", "loglog", slope="one"))


GAINS, OFFSETS = np.linspace(0.6, 1.3, 12), np.tile([-1.2, -0.5, 0.2], 4)


def chances(theta, gains=GAINS, offsets=OFFSETS):
    return -np.expm1(-np.exp(offsets + gains * theta[:, None]))


def answers(theta, gains=GAINS, seed=1):
    return (np.random.default_rng(seed).random((len(theta), 12)) < chances(theta, gains)).astype(int)


def errors_off(fit, name, true):
    found, errors = (estimates(fit, name, "slope-intercept", column) for column in ("estimate", "se"))
    return np.nanmax(np.abs(found - true) / errors)


@pytest.mark.parametrize("people", [300, 3000], ids=["with the slopes' prior", "without"])
def test_calibration_recovers_it(people):
    fit = ogive.calibrate(answers(abilities(people)), "loglog")
    assert fit.converged
    assert max(errors_off(fit, "gain", GAINS), errors_off(fit, "offset", OFFSETS)) < 3.5
    assert any("drawn toward" in note for note in fit.notes) == (people < 1000)
    assert_allclose(estimates(fit, "b"), -estimates(fit, "offset", "slope-intercept") / estimates(fit, "a"))
    assert fit.item_fit()["p_adjusted"].min() > 0.01
    assert fit.describe()["equation"][0].startswith("b = ")


def test_scores_are_the_posterior_means_and_survive_a_saved_bank(tmp_path):
    scores, theta = answers(abilities(1500)), np.linspace(-8, 8, 1601)
    fit = ogive.calibrate(scores, "loglog")
    right = chances(theta, *(estimates(fit, name, "slope-intercept") for name in ("gain", "offset")))
    posteriors = np.where(scores[:50, None], right, 1 - right).prod(axis=2) * norm.pdf(theta)
    fit.bank.save(tmp_path / "bank.json")
    for bank in fit.bank, ogive.ItemBank.read(tmp_path / "bank.json"):
        assert_allclose(bank.score(scores)["theta"][:50], posteriors @ theta / posteriors.sum(axis=1), atol=1e-4)


def test_anchors_and_a_link_rescale_it_onto_another_populations_scale():
    base, scores = (
        ogive.calibrate(answers(abilities(6000)), "loglog").bank,
        answers(0.6 + 0.8 * abilities(6000, 1), seed=2),
    )
    anchored = ogive.calibrate(scores, "loglog", anchors=base.select(list("123456")))
    assert (anchored.bank.mean, anchored.bank.variance) == pytest.approx((0.6, 0.64), abs=0.07)
    alone = ogive.calibrate(scores, "loglog").bank
    link = ogive.link(alone, base)
    assert (link.intercept, link.slope) == pytest.approx((0.6, 0.8), abs=0.05)
    theta = np.linspace(-2, 2, 5)
    assert_allclose(link.bank.expected_scores(link.intercept + link.slope * theta), alone.expected_scores(theta))


def test_with_slopes_held_at_one_the_variance_is_estimated():
    fit = ogive.calibrate(answers(1.3 * abilities(3000), np.ones(12)), "loglog1")
    assert set(estimates(fit, "gain", "slope-intercept")) == {1}
    assert fit.bank.variance == pytest.approx(1.69, abs=0.2)


def test_priors_and_regression_go_by_its_names():
    scores = answers(theta := abilities(2000))
    fit = ogive.calibrate(scores, "loglog", priors={"gain": ("lognormal", 0, 0.001)})
    assert_allclose(estimates(fit, "a"), 1, atol=0.01)
    assert errors_off(ogive.regress(scores, "loglog", ability=10 + 3 * theta), "gain", GAINS / 3) < 3.5


def test_a_family_that_cannot_be_rescaled_is_refused():
    @dataclass(frozen=True)
    class NoIntercept(LogLog):
        parameters = LogLog.parameters[1:]

    with pytest.raises(TypeError, match="needs an intercept"):
        ItemSet([NoIntercept()]).rescaled(np.ones((1, 1)), 1, 2)


def test_it_is_not_written_for_other_programs_as_if_it_were_theirs():
    bank = ogive.calibrate(answers(abilities(300)), "loglog").bank
    for program in "mirt", "catR":
        with pytest.raises(ogive.InputError, match="Only logistic"):
            bank.table_for(program)


def test_a_parameter_may_count_against_its_predictor(monkeypatch):
    @dataclass(frozen=True)
    class WithThreshold(LogLog):
        parameters = Parameter("threshold", Role.INTERCEPT, feeds=(0,), weights=-1.0), LogLog.parameters[1]

        def starting_values(self, totals, slopes):
            return [super().starting_values(totals, slopes)[0] * [-1, 1]]

    scores = answers(abilities(1200))
    plain = ogive.calibrate(scores, "loglog")
    monkeypatch.setitem(catalogue.FAMILIES, "threshold", lambda model, gaps: WithThreshold())
    monkeypatch.setitem(catalogue.MODELS, "threshold", catalogue.Model("threshold", "threshold"))
    fit = ogive.calibrate(scores, "threshold")
    assert fit.loglik == pytest.approx(plain.loglik, abs=1e-4)
    assert_allclose(estimates(fit, "b"), estimates(plain, "b"), atol=1e-4)
