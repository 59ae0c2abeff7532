"""The contract that every family keeps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulated import logistic

from ogive.models.families.adjacent import Adjacent, as_nominal
from ogive.models.families.binary import Binary
from ogive.models.families.covariates import WithCovariates
from ogive.models.families.graded import Graded
from ogive.models.families.linear import Linear
from ogive.models.links import LINKS
from ogive.models.families.nominal import Nominal
from ogive.models.item_set import ItemSet
from ogive.models.population import Population

PLAIN = [
    *((Binary(link, count), [1.3, -0.4, 0.2, 0.9][: 2 + count]) for link in LINKS.values() for count in range(3)),
    *((Graded(link, 3), [1.2, 1.0, 0.1, -1.4]) for link in LINKS.values()),
    (Graded(LINKS["logit"], 1), [-0.7, 0.3]),
    (Adjacent((1.0, 1.0, 1.0)), [0.9, -0.3, 0.8, -1.0]),
    (Adjacent((1.0, 3.0)), [0.6, 0.5, -0.5]),
    (Nominal(4), [-1.0, 0.2, 0.5, -0.6, 1.4, 0.1]),
]
CATEGORICAL = [*PLAIN, *((WithCovariates(family, 1), None) for family, _ in (PLAIN[1], PLAIN[6], PLAIN[-2], PLAIN[-1]))]
ABILITY = np.linspace(-3, 3, 7)


def case(family, values):
    design = np.stack([ABILITY, np.cos(ABILITY)])[None]
    if values is None:
        values = next(own for base, own in PLAIN if family == WithCovariates(base, 1))
        return np.array([[*values, *[0.3] * (len(family.parameters) - len(values))]]), design
    return np.array([values]), design[:, :1]


def differences(function, values):
    steps = 1e-6 * np.eye(values.shape[1])
    return np.stack([(function(values + step) - function(values - step)) / 2e-6 for step in steps], axis=1)


@pytest.mark.parametrize(("family", "values"), CATEGORICAL)
def test_probabilities_sum_to_one(family, values):
    assert_allclose(np.exp(family.log_probabilities(*case(family, values))).sum(axis=1), 1, rtol=1e-12)


@pytest.mark.parametrize(("family", "values"), [*CATEGORICAL, (Population(), [1.4, 0.3])])
def test_derivatives_match_finite_differences(family, values):
    values, design = case(family, values)
    expected = differences(lambda own: family.log_probabilities(own, design), values)
    assert_allclose(family.derivatives(values, design)[1], expected, atol=1e-6)


@pytest.mark.parametrize(("family", "values"), [*CATEGORICAL, (Linear(), [2.0, 0.5, 1.0])])
def test_derivatives_of_the_mean_match_finite_differences(family, values):
    (values, design), points = case(family, values), np.arange(family.categories, dtype=float)[None] ** 2
    expected = differences(lambda own: family.mean_derivatives(own, design, points)[0], values)
    assert_allclose(family.mean_derivatives(values, design, points)[1], expected, atol=1e-6)


@pytest.mark.parametrize(("family", "values"), PLAIN)
def test_information_is_the_variance_of_the_score(family, values):
    values, design = case(family, values)
    rise = (family.log_probabilities(values, design + 1e-6) - family.log_probabilities(values, design - 1e-6)) / 2e-6
    expected = (np.exp(family.log_probabilities(values, design)) * rise**2).sum(axis=1)
    assert_allclose(family.information(values, design), expected, atol=1e-7)


@pytest.mark.parametrize(("family", "values"), PLAIN)
def test_extreme_logits_stay_finite(family, values):
    logs, derivatives = family.derivatives(np.array([values]), np.array([[[-700.0, -40.0, 40.0, 700.0]]]))
    assert np.isfinite(logs).all()
    assert np.isfinite(derivatives**2).all()
    assert_allclose(np.exp(logs).sum(axis=1), 1)


@pytest.mark.parametrize(("family", "values"), [*CATEGORICAL, (Linear(), [2.0, 0.5, 1.0])])
def test_forms_convert_back(family, values):
    values = case(family, values)[0]
    converted, jacobian = family.irt_form(values)
    assert_allclose(family.from_irt_form(converted), values)
    assert_allclose(jacobian, differences(lambda own: family.irt_form(own)[0], values).swapaxes(1, 2), atol=1e-6)


@pytest.mark.parametrize(("family", "values"), PLAIN)
def test_rescaling_keeps_the_curves(family, values):
    items, values = ItemSet([family]), np.array([values])
    moved = items.log_probabilities(items.rescaled(values, 0.7, 1.9), (ABILITY - 0.7) / 1.9)
    assert_allclose(moved, items.log_probabilities(values, ABILITY), atol=1e-12)


@pytest.mark.parametrize(("family", "values"), PLAIN)
def test_starting_values_are_allowed_whatever_the_counts(family, values):
    totals = np.zeros((2, family.categories))
    totals[0, 0], totals[1] = 50, 7
    for start in family.starts(totals, np.array([1.0, -2.0])):
        assert np.isfinite(family.log_probabilities(start, ABILITY[None, None])).all()


def test_the_4pl_is_the_textbook_formula():
    family, (values, design) = PLAIN[2][0], case(*PLAIN[2])
    assert_allclose(np.exp(family.log_probabilities(values, design))[0, 1], 0.2 + 0.7 * logistic(1.3 * ABILITY - 0.4))


def test_orderings_that_are_broken_have_no_probability():
    design = ABILITY[None, None]
    assert np.isnan(PLAIN[2][0].log_probabilities(np.array([[1, 0, 0.8, 0.3]]), design)).all()
    assert np.isnan(PLAIN[6][0].log_probabilities(np.array([[1, 0, 0.8, -1]]), design)).any()


def test_adjacent_categories_are_a_nominal_model():
    family, (values, design) = PLAIN[-2][0], case(*PLAIN[-2])
    nominal = Nominal(3).log_probabilities(values @ as_nominal(family.parameters).T, design)
    assert_allclose(nominal, family.log_probabilities(values, design))
