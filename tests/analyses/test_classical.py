import pickle
import tracemalloc

import numpy as np
import pytest
import simulated
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from pytest import approx
from scipy.stats import multivariate_normal, norm

import ogive
from ogive.analyses.classical.reliability import decision_consistency, omega

SMALL = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 0, 0]])


def test_figures_worked_by_hand():
    statistics = ogive.classical(SMALL, pass_mark=2, criterion=[6, 5, 3, 4, 2, 1])
    assert statistics.alpha == approx(1.5 * (1 - (4 / 15 + 3 / 10 + 4 / 15) / 1.1))
    first = statistics.items.row(0, named=True)
    assert (first["difficulty"], first["upper_lower"]) == (approx(2 / 3), approx(2 / 3))
    assert first["item_rest"] == approx(np.corrcoef(SMALL[:, 0], SMALL[:, 1:].sum(axis=1))[0, 1])
    assert statistics.persons["percentile"].to_list() == approx(100 * np.array([5.5, 4, 2, 4, 2, 0.5]) / 6)
    assert statistics.persons["t"][0] == approx(50 + 15 / 1.1**0.5)
    figures = dict(statistics.test.select("statistic", "estimate").rows())
    assert figures["pass_rate"] == 0.5
    assert figures["sem"] == approx((1.1 * (1 - statistics.alpha)) ** 0.5)
    assert figures["criterion_validity"] == approx(np.corrcoef(SMALL.sum(axis=1), [6, 5, 3, 4, 2, 1])[0, 1])
    halves = np.corrcoef(SMALL[:, 0] + SMALL[:, 2], SMALL[:, 1])[0, 1]
    assert figures["split_half"] == approx(2 * halves / (1 + halves))


def test_omega_of_an_exact_factor_model():
    loadings, unique = np.array([0.9, 0.5, 1.4, 0.7]), np.array([0.4, 1.0, 0.8, 0.6])
    assert omega(np.outer(loadings, loadings) + np.diag(unique)) == approx(3.5**2 / (3.5**2 + 2.8), abs=1e-6)


def test_decision_consistency_is_that_of_a_bivariate_normal():
    cut = norm.ppf(0.3)
    both = multivariate_normal(cov=[[1, 0.8], [0.8, 1]]).cdf([cut, cut])
    assert decision_consistency(0.7, 0.8)[0] == approx(1 - 2 * (0.3 - both), abs=1e-4)


def test_intervals_cover():
    population = simulated.exam(60_000, 10)
    true = ogive.classical(population)
    classes = [ogive.classical(part) for part in np.split(population[:12_000], 100)]
    for name in ("difficulty", "item_total", "item_rest"):
        covered = [
            (own.items[f"{name}_lower"] <= true.items[name]) & (true.items[name] <= own.items[f"{name}_upper"])
            for own in classes
        ]
        assert 0.93 < np.mean([own.mean() for own in covered]) < 0.99
    assert np.mean([low < true.alpha < high for _, _, low, high in (own.test.row(2) for own in classes)]) > 0.9


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_frequencies_are_repeated_rows(gaps):
    scores, times = simulated.with_gaps(simulated.survey(300, 4), gaps), np.arange(300) % 4 + 1
    counted, repeated = (
        ogive.classical(ogive.Responses(scores, frequencies=times)),
        ogive.classical(np.repeat(scores, times, axis=0)),
    )
    assert_allclose(*(own.items.drop("item", "key", "status") for own in (counted, repeated)))
    assert_allclose(*(own.options.drop("item", "option", "is_key") for own in (counted, repeated)))
    assert_allclose(*(own.test.drop("statistic") for own in (counted, repeated)))


def test_an_item_that_everyone_got_right_stays_in_the_total():
    statistics = ogive.classical(np.column_stack([SMALL, np.ones(6)]))
    assert statistics.persons["total"].to_list() == [4, 3, 2, 3, 2, 1]
    assert statistics.items.select("difficulty", "item_rest", "status").row(3) == (1, None, "constant")


def test_too_few_totals_for_thirds():
    statistics = ogive.classical(np.array([[1, 1]] * 8 + [[0, 1]] * 2))
    assert "2 in the lower and 8 in the upper" in " ".join(statistics.notes)
    assert statistics.items["upper_lower"][0] == 1


def test_with_gaps_the_total_is_null_and_alpha_is_pairwise():
    scores = simulated.with_gaps(simulated.survey(200, 4), 0.1)
    statistics, masked = ogive.classical(scores), np.ma.masked_invalid(scores).T
    matrix = np.array(
        [[np.cov(np.ma.compress_cols(np.ma.vstack([one, other])))[0, 1] for one in masked] for other in masked]
    )
    assert statistics.alpha == approx(4 / 3 * (1 - matrix.trace() / matrix.sum()))
    assert statistics.persons["total"].is_null().to_list() == np.isnan(scores).any(axis=1).tolist()


def test_tallying_people_by_option_and_total_changes_no_figure():
    scores = simulated.survey(600, 5)
    # People with sampling weights are never tallied.
    tallied, one_by_one = ogive.classical(scores), ogive.classical(ogive.Responses(scores, weights=np.ones(600)))
    assert_frame_equal(tallied.items, one_by_one.items, rel_tol=1e-9)
    assert_frame_equal(tallied.options, one_by_one.options, rel_tol=1e-9)


def test_continuous_marks_are_not_crossed_with_their_totals():
    data = ogive.Responses(np.random.default_rng(0).normal(size=(4000, 3)))
    tracemalloc.start()
    statistics = ogive.classical(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert statistics.items["n"].to_list() == [4000] * 3
    assert peak < 4000 * 4000  # an eighth of the bytes of one item's table


def test_the_result_pickles():
    statistics = ogive.classical(SMALL, pass_mark=2, criterion=[6, 5, 3, 4, 2, 1])
    copy = pickle.loads(pickle.dumps(statistics))
    for table in ("items", "options", "persons", "test"):
        assert_frame_equal(getattr(copy, table), getattr(statistics, table))
