import numpy as np
import polars as pl
import pytest
import simulated
from numpy.testing import assert_allclose
from pytest import approx
from scipy.optimize import minimize
from simulated import estimates, logistic

import ogive
from ogive.analyses.regression.condensing import condensed
from ogive.models.losses import Likelihood


def figures(fit, item, form="slope-intercept", column="estimate"):
    return fit.parameters(form).filter(item=item)[column].to_list()


def test_two_abilities_give_the_log_odds_by_hand():
    scores = np.array([[1] * 2 + [0] * 8 + [1] * 6 + [0] * 4]).T
    fit = ogive.regress(scores, ability=[0] * 10 + [1] * 10)
    assert figures(fit, "1") == approx([np.log(6), np.log(1 / 4)])
    assert figures(fit, "1", column="se") == approx(np.sqrt([1 / 2 + 1 / 8 + 1 / 6 + 1 / 4, 1 / 2 + 1 / 8]))


class TestPrintedFigures:
    def test_linear(self, shared):
        fit = ogive.regress(ogive.read(shared / "data/epia.csv"), "linear", ability="total")
        assert figures(fit, "Item 1")[0] == approx(15.529, abs=5e-4)
        assert figures(fit, "Item 1")[1] == approx(0.18778, abs=5e-6)

    def test_logistic(self, hci):
        fit = ogive.regress(hci, "logistic")
        assert figures(fit, "Item 13") == approx([1.1824, 0.5552], abs=5e-5)
        assert figures(fit, "Item 13", "irt")[1] == approx(-0.4696, abs=5e-5)
        assert figures(fit, "Item 13", "irt", "se")[1] == approx(0.0823, abs=5e-5)
        assert "0.47 SD below average has an even chance" in fit.describe().filter(item="Item 13")["meaning"][0]

    def test_least_squares(self, hci):
        three, four = (ogive.regress(hci, model, method="nls") for model in ("3pl", "4pl"))
        assert figures(three, "Item 13", "irt") == approx([2.669, 0.271, 0.321], abs=1e-3)
        table = ogive.compare(three, four, table="items").filter(item="Item 13")
        assert table["aic"].to_list() == approx([740.87, 742.49], abs=5e-3)
        assert ogive.compare(three, four, table="preferred").filter(item="Item 13")["by_aic"][0] == "3pl"

    def test_joint(self, hci):
        test = ogive.compare(ogive.regress(hci, "1pl"), ogive.regress(hci, "2pl")).row(1, named=True)
        assert (test["statistic"], test["df"]) == (approx(157.04, abs=5e-3), 19)

    def test_score_bins(self, shared):
        bins = ogive.classical(ogive.read(shared / "data/gre40_responses.csv")).bins(2, items="1")
        assert bins["n"].to_list() == [0, 0, 3, 17, 21, 50, 67, 85, 91, 104, 107, 85, 70, 64, 56, 56, 44, 35, 26, 17, 2]
        assert bins["points"].to_list() == [
            0,
            0,
            1,
            5,
            6,
            26,
            27,
            47,
            51,
            62,
            69,
            55,
            50,
            52,
            40,
            42,
            37,
            25,
            22,
            16,
            2,
        ]

    def test_height(self, shared):
        fit = ogive.regress(ogive.read(shared / "data/height_inventory.csv").dichotomized(2), "1pl", ability="HeightCM")
        hardest = fit.parameters().filter(parameter="b").sort("estimate").row(-1, named=True)
        assert (hardest["item"], hardest["estimate"]) == ("ShortBed", approx(186.4, abs=0.05))
        assert any("no value of HeightCM" in note for note in fit.notes)

    def test_cumulative(self, anxiety):
        fit = ogive.regress(anxiety, "cumulative")
        assert figures(fit, "R18") == approx([1.7324772, 0.4154705, -1.2806717, -3.4374075, -5.1977515], abs=1e-4)
        assert figures(fit, "R18", "irt", "se") == approx([0.09546, 0.04864, 0.06435, 0.10332, 0.16100], abs=1e-4)

    def test_adjacent(self, anxiety):
        fit = ogive.regress(anxiety, "adjacent")
        assert figures(fit, "R18", "irt") == approx([1.0109268, 0.2296484, 0.5239131, 2.1906255, 2.7113314], abs=1e-4)
        as_nominal = fit.parameters("slope-intercept", nominal=True).filter(item="R18", category="3")["estimate"]
        assert as_nominal.to_list() == approx([2 * 1.0109268, -0.2321577 - 0.5296378], abs=1e-4)

    def test_multinomial(self, hci):
        expected = [-1.423353, -2.346324, -1.235419, -1.637359, -1.055958, -1.272602]
        assert figures(ogive.regress(hci, "multinomial"), "Item 13") == approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("model", "method", "c"), [("2pl", "ml", 0), ("2pl", "nls", 0), ("3pl", "ml", 0.2), ("3pl", "nls", 0.2)]
)
def test_intervals_cover_on_a_known_ability(model, method, c):
    theta = simulated.abilities(3000).round(1)
    fit = ogive.regress(
        simulated.binary(theta, np.full(400, 1.8), np.full(400, 0.3), c), model, ability=theta, method=method
    )
    for name, true in (("a", 1.8), ("b", 0.3)):
        covered = (estimates(fit, name, column="lower") < true) & (true < estimates(fit, name, column="upper"))
        assert 0.92 < covered.mean() < 0.98


def test_intervals_cover_for_ratings_measurements_and_sampling_weights():
    theta, random = simulated.abilities(600), np.random.default_rng(0)
    ratings = simulated.graded(theta, np.full(400, 1.4), np.tile([-1, 0, 1.0], (400, 1)))
    for data, model in (
        (ogive.Responses(ratings), "graded"),
        (ogive.Responses(ratings, weights=random.lognormal(0, 0.7, 600)), "graded"),
        (ogive.Responses(1.4 * theta[:, None] + random.normal(size=(600, 400))), "linear"),
    ):
        low, high = (
            estimates(ogive.regress(data, model, ability=theta), "slope", "slope-intercept", end)
            for end in ("lower", "upper")
        )
        assert 0.92 < ((low < 1.4) & (high > 1.4)).mean() < 0.98


def test_covariates_match_a_general_optimiser():
    theta, age = 170 + 9 * simulated.abilities(500), np.random.default_rng(1).uniform(20, 60, 500)
    scores = simulated.binary((theta - 170) / 9 + (age - 40) / 30, np.ones(1), np.zeros(1))
    fit = ogive.regress(scores, ability=theta, covariates={"age": age}, interactions=True)
    terms = np.column_stack([theta, np.ones(500), age, theta * age])
    basis, triangle = np.linalg.qr(terms)
    best = minimize(lambda x: np.logaddexp(0, (1 - 2 * scores[:, 0]) * (basis @ x)).sum(), np.zeros(4), tol=1e-12)
    assert figures(fit, "1") == approx(np.linalg.solve(triangle, best.x), rel=1e-3)
    expected = logistic(np.array([175, 1, 30, 175 * 30]) @ figures(fit, "1"))
    assert fit.predict(175, covariates={"age": 30})["estimate"][0] == approx(expected)


@pytest.mark.parametrize("model", ["2pl", "linear"])
def test_frequencies_are_repeated_rows(model):
    scores, times = simulated.exam(120, 5), np.arange(120) % 3 + 1
    counted, repeated = (
        ogive.regress(ogive.Responses(scores, frequencies=times), model),
        ogive.regress(np.repeat(scores, times, axis=0), model),
    )
    assert_allclose(*(fit.parameters().select("estimate", "se") for fit in (counted, repeated)), rtol=1e-6)
    assert counted.bic == approx(repeated.bic)


def test_a_fixed_difficulty_never_has_an_error_from_rounding():
    theta = 50 + 10 * simulated.abilities(300)
    table = ogive.regress(simulated.exam(300, 30), ability=theta, fixed={"b": 47.3}).parameters()
    assert table.filter(parameter="b")["se"].null_count() == 30
    assert table.filter(parameter="a")["se"].null_count() == 0


def test_a_fixed_parameter_is_held_and_can_be_tested():
    theta = simulated.abilities(2000)
    scores = simulated.binary(theta, np.full(2, 2.0), np.array([0.5, 0.8]), 0.25)
    held = ogive.regress(scores, "3pl", ability=theta, fixed={"c": 0.25, "2": {"b": 0.8}})
    assert figures(held, "2", "irt")[1:] == approx([0.8, 0.25])
    assert figures(held, "2", "irt", "se")[1:] == [None, None]
    test = ogive.compare(held, ogive.regress(scores, "3pl", ability=theta)).row(1, named=True)
    assert test["df"] == 3
    assert test["p"] > 0.01


def test_trouble_on_one_item_stays_in_its_row():
    theta, scores = simulated.abilities(200), simulated.exam(200, 3)
    fit = ogive.regress(np.column_stack([scores, theta > 0, np.ones(200)]), ability=theta)
    assert fit.by_item()["status"].to_list() == ["ok", "ok", "ok", "weak prior", "constant"]
    assert figures(fit, "2") == approx(figures(ogive.regress(scores, ability=theta), "2"))
    assert np.isfinite(figures(fit, "4")).all()


def test_a_rare_option_does_not_disturb_the_others():
    answers = simulated.letters(simulated.exam(300, 6))
    answers["Q1"][:2] = ["E", "E"]
    fit = ogive.regress(ogive.Responses(answers, key="AAAAAA"), "multinomial")
    assert fit.parameters().filter(item="Q1")["category"].unique().sort().to_list() == list("BCDE")
    assert fit.converged


def test_the_best_of_several_maxima_is_found(hci):
    fit, z = ogive.regress(hci, "3pl", priors=None), hci.totals.z
    random = np.random.default_rng(0)
    for scores, loglik in zip(hci.scores.T[[1, 6, 16]], fit.by_item()["loglik"][[1, 6, 16]], strict=True):

        def loss(x, scores=scores):
            chances = np.clip(x[2] + (1 - x[2]) * logistic(x[0] * z + x[1]), 1e-12, 1 - 1e-12)
            return -np.log(np.where(scores == 1, chances, 1 - chances)).sum()

        starts = random.uniform([0.2, -6, 0], [5, 2, 0.6], (12, 3))
        assert (
            loglik
            >= -min(minimize(loss, start, bounds=[(-20, 20), (-40, 40), (0, 0.99)]).fun for start in starts) - 1e-3
        )


def test_a_gap_never_counts_as_zero():
    scores = np.array([[1, 1, 1, 1], [1, 1, 1, np.nan], [0, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]])
    levels = ogive.regress(scores, ability="total").distribution()[0]
    assert levels[1] == approx(levels[0], abs=0.15)


class TestCompare:
    def test_nested_models_get_a_test_in_either_order(self):
        data = ogive.Responses(simulated.survey(400, 5))
        small, large = (ogive.regress(data, model) for model in ("adjacent", "multinomial"))
        for table in (ogive.compare(small, large), ogive.compare(large, small)):
            assert table.row(1)[-4:-2] == (approx(2 * (large.loglik - small.loglik)), 10)
            assert table["status"][1] == "ok"
        assert ogive.compare(small, large, table="items").drop_nulls("p")["df"].to_list() == [2] * 5

    @pytest.mark.parametrize(
        ("one", "other", "why"),
        [
            ({"model": "2pl"}, {"model": "3pl"}, "boundary"),
            ({"model": "2pl", "link": "probit"}, {"model": "3pl"}, "special case"),
            ({"model": "1pl", "method": "nls"}, {"model": "2pl", "method": "nls"}, "variances"),
        ],
    )
    def test_no_p_where_it_would_mislead(self, one, other, why):
        data = ogive.Responses(simulated.exam(400, 6))
        row = ogive.compare(ogive.regress(data, **one), ogive.regress(data, **other)).row(1, named=True)
        assert row["p"] is None
        assert why in row["status"]

    @pytest.mark.parametrize(
        ("options", "why"),
        [
            ({"method": "nls"}, "methods"),
            ({"ability": "rest"}, "ability"),
            ({"model": "nominal"}, "different data"),
            ({"model": "linear"}, "different data"),
            ({"items": ["Q1"]}, "different data"),
        ],
    )
    def test_unlike_fits_are_refused(self, options, why):
        data = ogive.Responses(simulated.letters(simulated.exam(300, 6)), key="AAAAAA")
        with pytest.raises(ogive.InputError, match=why):
            ogive.compare(ogive.regress(data), ogive.regress(data, **options))

    def test_calibrations(self):
        data, group = ogive.Responses(simulated.exam(600, 8)), np.arange(600) % 2
        table = ogive.compare(ogive.calibrate(data, "rasch"), ogive.calibrate(data), ogive.calibrate(data, group=group))
        assert table.select("model", "df").rows() == [("rasch", None), ("2pl", 7), ("2pl + groups", 2)]
        assert table.filter(pl.col("p") < 0.05)["model"].to_list() == ["2pl"]


@pytest.mark.parametrize("people", [150, 1500])
@pytest.mark.parametrize("model", ["2pl", "1pl", "3pl", "graded", "gpcm", "nominal"])
def test_condensing_many_rows_changes_no_estimate(model, people, monkeypatch):
    theta = np.random.default_rng(0).standard_t(4, people)
    if model.endswith("pl"):
        scores = simulated.binary(theta, np.array([0.5, 1.5, 9.0]), np.array([-1.0, 0.0, 1.0]), c=0.1)
        scores = np.column_stack([scores, theta > 0.3])  # the last is a step, with no finite estimate
    else:
        scores = simulated.graded(theta, [0.5, 1.5, 9.0], simulated.thresholds(3))
    quick = ogive.regress(scores, model, ability=theta)
    monkeypatch.setattr("ogive.analyses.regression.estimators.condensed", lambda loss, terms: loss)
    plain = ogive.regress(scores, model, ability=theta)
    assert quick.statuses == plain.statuses
    assert quick.loglik == approx(plain.loglik, abs=1e-6)
    assert quick.curves.values == approx(plain.curves.values, abs=1e-5)


def test_condensing_with_covariates_changes_no_estimate(monkeypatch):
    theta, group = simulated.abilities(1500), np.arange(1500) % 3
    scores = simulated.binary(theta * (1 + 0.2 * group) - 0.3 * group, *simulated.binary_items(4))
    options = {"ability": theta, "covariates": {"group": group}, "interactions": True}
    quick = ogive.regress(scores, **options)
    monkeypatch.setattr("ogive.analyses.regression.estimators.condensed", lambda loss, terms: loss)
    plain = ogive.regress(scores, **options)
    assert quick.statuses == plain.statuses
    assert quick.curves.values == approx(plain.curves.values, abs=1e-5)


@pytest.mark.parametrize(("model", "link"), [("2pl", "logit"), ("graded", "probit"), ("gpcm", "logit")])
def test_the_condensed_loss_is_the_true_one_at_any_slope(model, link):
    theta = simulated.abilities(2000)
    scores = simulated.graded(theta, [1.0] * 6, simulated.thresholds(6)) if model != "2pl" else simulated.exam(2000, 6)
    fit = ogive.regress(scores, model, ability=theta, link=link)
    table, items = fit._table, fit.curves.items
    true = Likelihood(items, fit._terms.standardised(table.variables), table.counts(range(6)))
    few, values = condensed(true, fit._terms), fit.curves.values.copy()
    values[:, 0] = [0, 0.3, -0.6, 1.5, 4, 30]
    assert few._parted(values, None)[0][[0, 1, 4, 5]].tolist() == [True, True, False, False]
    for found, wanted in zip(few.quadratic(values), true.quadratic(values), strict=True):
        assert found == approx(wanted, rel=0, abs=1e-9 * len(theta))


def test_a_criterion_far_from_zero_has_the_same_likelihood():
    theta, scores = simulated.abilities(20_000), simulated.exam(20_000, 3)
    near, far = (ogive.regress(scores, ability=own).loglik for own in (theta, 1.7e9 + 600 * theta))
    assert far == approx(near, abs=1e-6)


def test_rest_scores_with_a_covariate_match_each_item_fitted_alone():
    scores, covariates = simulated.exam(400, 6), {"group": np.arange(400) % 3}
    together = ogive.regress(scores, ability="rest", covariates=covariates).by_item()["loglik"]
    for item, column in enumerate(scores.T):
        alone = ogive.regress(scores, ability=scores.sum(axis=1) - column, covariates=covariates)
        assert together[item] == approx(alone.by_item()["loglik"][item], abs=1e-8)


def test_one_runaway_does_not_put_a_prior_on_the_items_that_share_its_slope():
    theta, group = simulated.abilities(20_000), np.arange(20_000) % 2
    scores = simulated.binary(theta, *simulated.binary_items(4), c=0.15)
    scores[group == 1, 0] = 1
    fit = ogive.regress(scores, "1pl", ability=theta, covariates={"group": group}, interactions=True)
    assert list(fit.statuses) == ["weak prior", "ok", "ok", "ok"]


def test_slow_progress_beside_a_peak_is_not_taken_for_a_runaway():
    theta = simulated.abilities(90, seed=11)
    scores = simulated.graded(theta, np.full(10, 1.5), simulated.thresholds(10))
    data = ogive.Responses(scores, frequencies=np.r_[10**6, np.ones(89, int)])
    assert not any("prior" in status for status in ogive.regress(data, ability=theta).statuses)
