import numpy as np
import pytest
import simulated
from pytest import approx

import ogive

# From R's mirt 1.46.1, on the same simulated answers y:
#   fit <- mirt(y, 1, "2PL" or "graded", TOL = 1e-7); wle <- fscores(fit, method = "WLE")
#   itemfit(fit, c("S_X2", "infit"), method = "WLE"); M2(fit, type = "C2"); personfit(fit, Theta = wle)
#   residuals(fit, type = "Q3", Theta = wle); marginal_rxx(fit); empirical_rxx(fscores(fit, full.scores.SE = TRUE))
BINARY = {
    "s_x2": [13.945967, 6.114062, 2.805205, 7.882960, 5.602023, 3.999704, 3.462620, 6.567855, 5.313354, 2.844138],
    "df": [7, 7, 7, 7, 7, 5, 6, 5, 6, 4],
    "outfit": [0.9107923, 0.9128800, 0.9590083, 0.9743828, 0.8133130],
    "infit": [0.9289354, 0.9399573, 0.9816845, 0.9781785, 0.8918971],
    "model": [37.69474, 35, 0.3469893, 0.008778928, 0, 0.02492975, 0.02092289],
    "lz": [-1.9712257, -0.1689314, 0.2263828, -0.6865118],
    "q3": [0.002526879, -0.026058944, -0.028032355],
    "reliability": [0.7332479, 0.7356685],
}
GRADED = {
    "s_x2": [26.16108, 30.93795, 25.43962, 36.74300, 18.38684, 20.86491],
    "df": [30, 33, 34, 35, 31, 28],
    "outfit": [0.8060052, 0.8799711, 0.9454909, 0.9728655, 0.7120573],
    "infit": [0.8249790, 0.9062114, 0.9599766, 0.9774349, 0.7607307],
    "model": [13.51596, 9, 0.1406153, 0.0224115, 0, 0.04540398, 0.02292098],
    "lz": [0.5641761, -1.5352574, 0.5243599, 0.6768928],
    "q3": [-0.03929348, -0.09346436, -0.09516777],
    "reliability": [0.7424382, 0.7410899],
}


@pytest.mark.parametrize(("scores", "mirt"), [(simulated.exam(1000, 10), BINARY), (simulated.survey(1000, 6), GRADED)])
def test_agreement_with_mirt(scores, mirt):
    fit = ogive.calibrate(scores)
    items = fit.item_fit()
    for name in ("s_x2", "df", "outfit", "infit"):
        assert items[name].to_list()[: len(mirt[name])] == approx(mirt[name], abs=2e-4)
    assert fit.model_fit().row(0)[1:-1] == approx(mirt["model"], abs=2e-4)
    assert fit.person_fit()["lz"].to_list()[:4] == approx(mirt["lz"], abs=1e-4)
    assert fit.local_dependence()["q3"].to_list()[:3] == approx(mirt["q3"], abs=1e-5)
    assert fit.reliability().row(0) == approx(mirt["reliability"], abs=1e-5)


def booklets(seed):
    scores = simulated.exam(900, 15, seed)
    for booklet in range(3):
        scores[booklet::3, 5 * booklet : 5 * booklet + 5] = np.nan
    return ogive.calibrate(scores)


def two_groups(seed):
    group = np.arange(800) % 2
    theta = simulated.abilities(800, seed) * (1 + 0.3 * group) + 0.7 * group
    return ogive.calibrate(simulated.binary(theta, *simulated.binary_items(10), seed=[seed, 1]), group=group)


def test_a_true_model_is_rejected_about_5_percent_of_the_time():
    designs = (
        lambda seed: ogive.calibrate(simulated.exam(800, 12, seed)),
        lambda seed: ogive.calibrate(simulated.survey(600, 6, seed)),
        lambda seed: ogive.calibrate(simulated.with_gaps(simulated.exam(600, 10, seed), 0.2, seed)),
        booklets,
        two_groups,
    )
    whole = []
    for place, design in enumerate(designs):
        fits = [design(seed) for seed in range(100 * place, 100 * place + 60)]
        assert 0.025 < np.mean([(fit.item_fit()["p"] < 0.05).mean() for fit in fits]) < 0.08
        assert 0.02 < np.mean([(fit.person_fit()["p"] < 0.05).mean() for fit in fits[:20]]) <= 0.05
        whole += [fit.model_fit()["p"][0] < 0.05 for fit in fits]
    assert 0.025 < np.mean(whole) < 0.08


def test_misfit_is_found_with_gaps():
    theta, scores = simulated.abilities(3000), simulated.exam(3000, 15)
    scores[:, :1] = simulated.binary(theta, np.array([3.0]), np.array([1.0]), 0.4)
    scores[:, 5] = np.where(np.arange(3000) % 2, scores[:, 4], scores[:, 5])
    scores[:30] = 1 - scores[:30]
    fit = ogive.calibrate(simulated.with_gaps(scores, 0.1))
    items = fit.item_fit()
    assert items["p"][0] < 0.01
    assert 2600 < items["n"].min() <= items["n"].max() < 2800
    assert fit.model_fit()["p"][0] < 0.001
    assert fit.local_dependence().row(0)[:2] == ("5", "6")
    assert (fit.person_fit()["p"][:30] < 0.05).mean() > 0.7


def test_parallel_analysis_counts_dimensions():
    one = simulated.with_gaps(simulated.exam(600, 12), 0.1)
    two = np.hstack([one[:, :6], simulated.exam(600, 6, seed=5)])
    assert [ogive.calibrate(scores).dimensionality()["kept"].sum() for scores in (one, two)] == [1, 2]


def test_sampling_weights_get_no_test():
    fit = ogive.calibrate(ogive.Responses(simulated.exam(), weights=np.arange(800) % 3 + 1))
    assert "sampling weights" in fit.item_fit()["status"][0]
    assert fit.model_fit()["p"][0] is None
    assert fit.model_fit()["srmsr"][0] < 0.05
