"""The contract that every family keeps. It runs over the catalogue, so a new model is tested by being named there."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulated import logistic

import ogive
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.models.catalogue import MODELS, family_of, model_named
from ogive.models.families.adjacent import Adjacent, as_nominal
from ogive.models.families.binary import Binary
from ogive.models.families.graded import Graded
from ogive.models.families.nominal import Nominal
from ogive.models.family import Role, Shape
from ogive.models.item_set import ItemSet
from ogive.models.links import LINKS
from ogive.models.population import NormalPopulation

ABILITY, LOGIT = np.linspace(-3, 3, 7), LINKS["logit"]


def families(covariates):
    """Every model, under every link, with two, three and four categories that are unevenly spaced."""
    made = (
        family_of(model_named(name, link), gaps, covariates)
        for name in MODELS
        for link in LINKS
        for gaps in [(1.0,), (1.0, 3.0), (1.0, 1.0, 2.0)]
    )
    return list(dict.fromkeys(made))


def over(families, *, continuous=False):
    kept = [family for family in families if continuous or family.shape is not Shape.CONTINUOUS]
    return pytest.mark.parametrize("family", kept, ids=lambda family: type(family).__name__)


PLAIN, ALL = families(0), families(0) + families(1)


def case(family):
    """Values near the family's own first guess, and a design with a covariate."""
    random = np.random.default_rng(0)
    values = family.starting_values(random.integers(20, 60, (1, family.categories)) * 1.0, np.array([0.9]))[0]
    values += random.uniform(0.01, 0.03, values.shape) + 0.3 * ItemSet([family]).with_role(Role.EFFECT)
    return values, np.stack([ABILITY, np.cos(ABILITY)])[None]


def differences(function, values):
    steps = 1e-6 * np.eye(values.shape[1])
    return np.stack([(function(values + step) - function(values - step)) / 2e-6 for step in steps], axis=1)


@over(ALL)
def test_probabilities_sum_to_one(family):
    assert_allclose(np.exp(family.log_probabilities_at(*case(family))).sum(axis=1), 1, rtol=1e-12)


@over(ALL)
def test_derivatives_match_finite_differences(family):
    values, design = case(family)
    expected = differences(lambda moved: family.log_probabilities_at(moved, design), values)
    assert_allclose(family.parameter_derivatives(values, design)[1], expected, atol=1e-6)


@over(ALL, continuous=True)
def test_derivatives_of_the_mean_match_finite_differences(family):
    (values, design), points = case(family), np.arange(family.categories, dtype=float)[None] ** 2
    expected = differences(lambda moved: family.mean_derivatives(moved, design, points)[0], values)
    assert_allclose(family.mean_derivatives(values, design, points)[1], expected, atol=1e-6)


@over(PLAIN)
def test_information_is_the_variance_of_the_score(family):
    values, design = case(family)
    rise = (
        family.log_probabilities_at(values, design + 1e-6) - family.log_probabilities_at(values, design - 1e-6)
    ) / 2e-6
    expected = (np.exp(family.log_probabilities_at(values, design)) * rise**2).sum(axis=1)
    assert_allclose(family.information(values, design), expected, atol=1e-7)


@over(PLAIN)
def test_extreme_logits_stay_finite(family):
    logs, derivatives = family.parameter_derivatives(case(family)[0], np.array([[[-700.0, -40.0, 40.0, 700.0]]]))
    assert np.isfinite(logs).all()
    assert np.isfinite(derivatives**2).all()
    assert_allclose(np.exp(logs).sum(axis=1), 1)


@over(ALL, continuous=True)
def test_forms_convert_back(family):
    values = case(family)[0]
    converted, jacobian = family.irt_form(values)
    assert_allclose(family.from_irt_form(converted), values)
    assert_allclose(jacobian, differences(lambda moved: family.irt_form(moved)[0], values).swapaxes(1, 2), atol=1e-6)


@over(PLAIN)
def test_rescaling_keeps_the_curves(family):
    items, values = ItemSet([family]), case(family)[0]
    moved = items.log_probabilities(items.rescaled(values, 0.7, 1.9), (ABILITY - 0.7) / 1.9)
    assert_allclose(moved, items.log_probabilities(values, ABILITY), atol=1e-12)


@over(PLAIN)
def test_starting_values_are_allowed_whatever_the_counts(family):
    totals = np.zeros((2, family.categories))
    totals[0, 0], totals[1] = 50, 7
    for start in family.starting_values(totals, np.array([1.0, -2.0])):
        assert np.isfinite(family.log_probabilities_at(start, ABILITY[None, None])).all()


def test_the_4pl_is_the_textbook_formula():
    logs = Binary(LOGIT, 2).log_probabilities_at(np.array([[1.3, -0.4, 0.2, 0.9]]), ABILITY[None, None])
    assert_allclose(np.exp(logs)[0, 1], 0.2 + 0.7 * logistic(1.3 * ABILITY - 0.4))


def test_orderings_that_are_broken_have_no_probability():
    design = ABILITY[None, None]
    assert np.isnan(Binary(LOGIT, 2).log_probabilities_at(np.array([[1, 0, 0.8, 0.3]]), design)).all()
    assert np.isnan(Graded(LOGIT, 3).log_probabilities_at(np.array([[1, 0, 0.8, -1]]), design)).any()


def test_adjacent_categories_are_a_nominal_model():
    values, design = case(family := Adjacent((1.0, 3.0)))
    nominal = Nominal(3).log_probabilities_at(values @ as_nominal(family.parameters).T, design)
    assert_allclose(nominal, family.log_probabilities_at(values, design))


def test_a_population_has_the_derivatives_moments_and_rescaling_of_its_density():
    values, theta = np.array([[1, 0], [1.4, 0.3], [0.6, -1.0]]), np.linspace(-15, 15, 3001)

    def at(values):
        return replace(NormalPopulation.standard(3), values=values)

    shares, (moments, jacobian) = np.exp(at(values).log_densities(theta)) / 100, at(values).moments()
    assert_allclose(
        shares @ np.vander(theta, 3),
        np.column_stack([moments[:, 1] + moments[:, 0] ** 2, moments[:, 0], np.ones(3)]),
        atol=1e-9,
    )
    assert_allclose(
        at(values).parameter_derivatives(ABILITY),
        differences(lambda moved: at(moved).log_densities(ABILITY), values),
        atol=1e-6,
    )
    assert_allclose(jacobian, differences(lambda moved: at(moved).moments()[0], values).swapaxes(1, 2), atol=1e-6)
    assert_allclose(at(at(values).rescaled(0.7, 2)).moments()[0], (moments - [0.7, 0]) / [2, 4])


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.shape is not Shape.CONTINUOUS])
def test_its_parameters_have_labels_of_their_own_and_survive_a_bank(name, tmp_path):
    model = MODELS[name]
    item = ItemModel("Q", model, np.arange(float(family_of(model, (1.0, 1.0)).categories)))
    for irt in True, False:
        assert len(set(item.parameter_names(irt=irt))) == len(item.family.parameters)
    bank = ogive.ItemBank(ItemParameters((item,), case(item.family)[0]))
    bank.save(tmp_path / "bank.json")
    opened = ogive.ItemBank.read(tmp_path / "bank.json")
    assert (opened.curves.values == bank.curves.values).all()
    assert repr(opened) == repr(bank)
