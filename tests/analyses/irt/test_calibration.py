import pickle
import pickletools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import simulated
from numpy.testing import assert_allclose
from pytest import approx
from scipy.integrate import simpson
from scipy.optimize import minimize
from scipy.stats import norm
from simulated import abilities, binary, binary_items, estimates

import ogive
from ogive.latent import louis


def errors_off(fit, name, true):
    return np.abs((estimates(fit, name) - np.ravel(true)) / estimates(fit, name, column="se")).max()


def test_the_likelihood_is_the_integral():
    scores, theta = simulated.exam(300, 8), np.linspace(-8, 8, 2001)
    fit = ogive.calibrate(scores)
    chances = simulated.logistic(estimates(fit, "a") * (theta[:, None] - estimates(fit, "b")))
    joint = np.exp(scores @ np.log(chances).T + (1 - scores) @ np.log1p(-chances).T) * norm.pdf(theta)
    assert fit.loglik == approx(np.log(simpson(joint, x=theta)).sum(), abs=1e-3)


@pytest.mark.parametrize("model", ["2pl", "graded", "gpcm"])
def test_recovery(model):
    (a, b), theta, steps = binary_items(10), abilities(4000), simulated.thresholds(10)
    make, b = {"2pl": (binary, b), "graded": (simulated.graded, steps), "gpcm": (simulated.adjacent, steps)}[model]
    fit = ogive.calibrate(simulated.with_gaps(make(theta, a, b), 0.2), model)
    assert fit.converged
    assert max(errors_off(fit, "a", a), errors_off(fit, "b", b)) < 3.5


@pytest.mark.parametrize(("model", "parameters"), [("pcm", 25), ("rsm", 11)])
def test_rasch_models_estimate_the_variance(model, parameters):
    fit = ogive.calibrate(simulated.adjacent(1.4 * abilities(3000), np.ones(8), simulated.thresholds(8)), model)
    group = fit.group_parameters().row(0, named=True)
    assert (fit.free_parameters, set(estimates(fit, "a"))) == (parameters, {1})
    assert group["variance"] == approx(1.96, abs=3 * group["variance_se"])
    assert errors_off(fit, "b", simulated.thresholds(8)) < 3.5


def test_pcm_keeps_the_spacing_of_points():
    scores = simulated.adjacent(abilities(2000), np.ones(6), simulated.thresholds(6))
    plain, doubled = ogive.calibrate(scores, "pcm"), ogive.calibrate(2 * scores, "pcm")
    assert (doubled.loglik, doubled.bank.variance) == (approx(plain.loglik), approx(plain.bank.variance / 4, rel=1e-4))


def test_standard_errors_match_the_spread_of_estimates_with_sampling_weights():
    fits = [
        ogive.calibrate(
            ogive.Responses(simulated.exam(1000, 6, seed), weights=np.random.default_rng(seed).lognormal(0, 0.7, 1000))
        )
        for seed in range(80)
    ]
    found, errors = (
        np.array([estimates(fit, "intercept", "slope-intercept", column) for fit in fits])
        for column in ("estimate", "se")
    )
    assert np.mean(found.std(axis=0) / errors.mean(axis=0)) == approx(1, abs=0.12)


def test_approximate_errors_are_stated_and_near(monkeypatch):
    scores = simulated.exam(800, 60)
    exact = ogive.calibrate(scores).parameters()["se"]
    monkeypatch.setattr(louis, "MOST_PARAMETERS", 10)
    fit = ogive.calibrate(scores)
    assert_allclose(fit.parameters()["se"], exact, rtol=0.06)
    assert "approximate" in " ".join(fit.notes)


def test_frequencies_are_repeated_rows():
    scores, times = simulated.survey(300, 5), np.arange(300) % 3 + 1
    counted, repeated = (
        ogive.calibrate(ogive.Responses(scores, frequencies=times)),
        ogive.calibrate(np.repeat(scores, times, axis=0)),
    )
    assert counted.bic == approx(repeated.bic)
    for table in (
        lambda fit: fit.parameters().select("estimate", "se"),
        lambda fit: fit.item_fit().select("s_x2", "infit"),
        lambda fit: fit.model_fit()["statistic"],
    ):
        assert_allclose(table(counted), table(repeated), rtol=1e-3)


def test_the_same_bits_on_any_threads_and_from_several_at_once():
    data = ogive.Responses(simulated.exam(60_000, 30))
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(lambda threads: ogive.calibrate(data, threads=threads).parameters(), (1, 2, 5)))
    assert tables[0].equals(tables[1])
    assert tables[0].equals(tables[2])


def test_it_says_when_it_has_not_converged():
    fit = ogive.calibrate(simulated.exam(1200), "3pl", max_cycles=2)
    assert not fit.converged
    assert "did not converge" in fit.notes[0]


def test_gre40_gets_sensible_values_by_default(shared):
    fit = ogive.calibrate(ogive.read(shared / "data/gre40_responses.csv"), "3pl")
    true = ogive.ItemBank.read(shared / "data/gre40_items.txt", scale=1.7)
    assert fit.converged
    assert max(errors_off(fit, name, estimates(true, name)) for name in "ab") < 4
    for name, (low, high) in {"a": (0.3, 5), "b": (-3, 3), "c": (0.01, 0.5)}.items():
        assert low < estimates(fit, name).min() < estimates(fit, name).max() < high


class TestAgainstMirt:
    """Values from R's mirt 1.46.1, on the same simulated answers."""

    @pytest.fixture
    def anchored(self, saved):
        bank = ogive.ItemBank.read(saved("item,a,b\n1,1.5,0.4\n2,1.2,-0.3\n3,0.9,1.0\n"), scale=1)
        a, b = binary_items(7)
        return binary(abilities(1000) * 1.2 + 0.5, np.r_[1.5, 1.2, 0.9, a], np.r_[0.4, -0.3, 1, b]), bank

    def test_anchors(self, anchored):
        # mirt(y, "F = 1-10 \n START = ... \n FIXED = (1-3, a1), (1-3, d) \n MEAN = F \n COV = F*F", SE = TRUE)
        fit = ogive.calibrate(anchored[0], anchors=anchored[1])
        assert fit.group_parameters().row(0)[2:] == approx((0.56647, 1.52983, 0.05455, 0.16686), abs=1e-4)
        assert estimates(fit, "a")[:5] == approx([1.5, 1.2, 0.9, 1.74385, 1.25841], abs=1e-4)
        assert estimates(fit, "a", column="se")[2:5] == approx([np.nan, 0.17706, 0.13166], abs=1e-4, nan_ok=True)

    def test_anchors_with_priors(self, anchored):
        # The same, with PRIOR = (4-10, a1, lnorm, 0, 0.2). mirt's grid stops at 6, which costs it a little variance.
        fit = ogive.calibrate(anchored[0], anchors=anchored[1], priors={"a": ("lognormal", 0, 0.2)})
        assert estimates(fit, "a")[3:6] == approx([1.49502, 1.12711, 0.78427], abs=1e-3)

    def test_priors(self):
        # mirt(y, "F = 1-10 \n PRIOR = (1-10, d, norm, 0, 1), (1-10, a1, lnorm, 0, 0.3)", "2PL", guess = 0.1)
        priors = {"a": ("lognormal", 0, 0.3), "intercept": ("normal", 0, 1)}
        fit = ogive.calibrate(simulated.exam(1000, 10), "3pl", priors=priors, fixed={"c": 0.1})
        assert estimates(fit, "a")[:4] == approx([1.34125, 1.39089, 0.89958, 0.75790], abs=1e-4)
        # mirt(y, "F = 1-10 \n PRIOR = (1-10, d, norm, 0, 0.5)", "Rasch")
        rasch = ogive.calibrate(simulated.exam(1000, 10), "rasch", priors={"intercept": ("normal", 0, 0.5)})
        assert rasch.bank.variance == approx(1.57936, abs=5e-4)


class TestPitfalls:
    def test_ratings_from_one_and_an_unused_middle_category(self):
        scores = simulated.survey(600, 5)
        scores[scores[:, 0] == 3, 0] = 2
        fit = ogive.calibrate(scores)
        labels = (
            fit.parameters().filter(parameter="b").group_by("item", maintain_order=True).agg("category")["category"]
        )
        assert labels.to_list()[:2] == [["2", "4"], ["2", "3", "4"]]
        assert "3 on 1" in " ".join(fit.notes)

    def test_option_codes_with_gaps_survive(self):
        codes = {
            name: [{"A": 5, "B": 1}.get(answer, 2) for answer in own]
            for name, own in simulated.letters(simulated.exam(600, 8)).items()
        }
        fit = ogive.calibrate(ogive.Responses(codes, key=[5] * 8), "nominal")
        assert set(fit.parameters()["category"]) == {"1", "2"}
        assert (estimates(fit, "a") < 0).all()

    def test_reversed_items(self):
        scores = simulated.survey(500, 6)
        turned = np.where(np.arange(6) == 2, 5 - scores, scores)
        plain, fit = ogive.calibrate(scores), ogive.calibrate(ogive.Responses(turned, reverse=["3"]))
        assert estimates(fit, "b") == approx(estimates(plain, "b"))
        assert fit.bank.score(turned)["theta"].to_list() == approx(plain.bank.score(scores)["theta"].to_list())

    def test_adaptive_data(self):
        (a, b), theta, random = binary_items(60), abilities(4000), np.random.default_rng(0)
        full, seen, guess = binary(theta, a, b), np.zeros((4000, 60), bool), np.zeros(4000)
        for step in range(15):
            item = (np.abs(b - guess[:, None]) + random.random((4000, 60)) + 9 * seen).argmin(axis=1)
            seen[np.arange(4000), item] = True
            guess += (2 * full[np.arange(4000), item] - 1) / (1 + step / 2)
        fit = ogive.calibrate(np.where(seen, full, np.nan))
        assert errors_off(fit, "b", b) < 3.5
        assert fit.item_fit()["s_x2"].null_count() == 60
        assert "depend on their ability" in fit.model_fit()["status"][0]

    def test_booklets_that_share_nothing(self):
        scores, booklet = simulated.exam(1000, 12), np.arange(1000) % 2
        scores[booklet == 0, :6], scores[booklet == 1, 6:] = np.nan, np.nan
        assert "assuming that equal groups" in ogive.calibrate(scores).notes[0]
        with pytest.raises(ogive.InputError, match="No item links"):
            ogive.calibrate(scores, group=booklet)

    def test_weaker_groups_with_easier_booklets(self):
        group, a, b = np.repeat([0, 1, 2], 1500), binary_items(28)[0], np.linspace(-2.2, 2.2, 28)
        scores = binary(abilities(4500) + 1.2 * (group - 1), a, b)
        scores[np.abs(np.arange(28) - 5.5 - 8 * group[:, None]) > 6] = np.nan
        fit = ogive.calibrate(scores, group=group, reference=1)
        assert fit.groups["group"].to_list() == ["1", "0", "2"]
        assert fit.groups["mean"].to_list() == approx([0, -1.2, 1.2], abs=0.15)
        assert max(errors_off(fit, "a", a), errors_off(fit, "b", b)) < 3.5

    def test_higher_ability_is_a_higher_score_and_a_miskeyed_item_is_flagged(self):
        scores = simulated.exam(600, 9)
        scores[:, :3] = 1 - scores[:, :3]
        fit = ogive.calibrate(scores)
        assert (np.sign(estimates(fit, "a")) == [-1] * 3 + [1] * 6).all()
        assert fit.by_item()["status"].to_list()[2:4] == ["negative slope", "ok"]
        assert fit.parameters().equals(ogive.calibrate(scores).parameters())

    def test_a_flat_item_has_no_meaningful_difficulty(self):
        scores = simulated.exam(3000, 8)
        scores[:, 0] = np.arange(3000) % 4 > 0
        fit = ogive.calibrate(scores)
        assert "not meaningful" in fit.statuses[0]
        assert np.isnan(fit.locations()).tolist() == [True] + [False] * 7
        assert "No difficulty to show: 1" in [text.get_text() for text in ogive.plots.wright_map(fit).texts]

    @pytest.mark.parametrize("scores", [simulated.exam(500, 2), simulated.survey(500, 2)])
    def test_two_items_with_free_slopes(self, scores):
        with pytest.raises(ogive.InputError, match="not identified"):
            ogive.calibrate(scores)

    def test_new_items_beside_3pl_anchors(self):
        a, b = binary_items(16)
        bank = ogive.calibrate(binary(abilities(4000), a, b, 0.2 * (np.arange(16) < 8)), "3pl").bank.select(
            list("12345678")
        )
        fit = ogive.calibrate(
            binary(abilities(3000, 1) + 0.6, a, b, 0.2 * (np.arange(16) < 8), seed=4), "2pl", anchors=bank
        )
        assert fit.by_item()["model"].to_list() == ["3pl"] * 8 + ["2pl"] * 8
        assert fit.bank.select(bank.items).parameters().equals(bank.parameters())
        assert fit.bank.mean == approx(0.6, abs=0.12)

    @pytest.mark.parametrize("scores", [simulated.exam(18, 20), simulated.survey(18, 25, seed=3)])
    def test_a_class_of_18(self, scores):
        fit = ogive.calibrate(scores)
        assert fit.converged
        assert np.nanmax(np.abs(estimates(fit, "a") - 1.4)) < 1.3
        assert "drawn toward" in " ".join(fit.notes)

    def test_an_item_entered_twice_counts_once(self):
        scores = simulated.exam(1500, 8)
        once, twice = ogive.calibrate(scores), ogive.calibrate(np.column_stack([scores, scores[:, 2]]))
        assert estimates(twice, "a") == approx(estimates(once, "a")[[*range(8), 2]])
        assert "9 repeats 3" in " ".join(twice.notes)
        assert twice.local_dependence().row(0)[:4] == ("3", "9", 1500, approx(1))

    def test_an_item_that_nobody_answered_and_one_that_all_got_right(self):
        fit = ogive.calibrate(np.column_stack([simulated.exam(300, 5), np.full(300, np.nan), np.ones(300)]))
        assert fit.by_item()["status"].to_list()[4:] == ["ok", "no answers", "constant"]
        assert np.isfinite(estimates(fit, "b")).tolist() == [True] * 5 + [False] * 2
        assert len(fit.item_fit()) == 7

    def test_12_respondents_on_4000_items(self):
        theta = abilities(12)
        theta = (theta - theta.mean()) / theta.std()
        scores = binary(theta, *binary_items(4000))
        fit = ogive.calibrate(scores)
        assert fit.converged
        assert len(fit.by_item()) == 4000
        assert np.isfinite(estimates(fit, "a")[fit.curves.known]).all()
        found = fit.bank.score(scores)["theta"].to_numpy()
        assert np.corrcoef(found, theta)[0, 1] > 0.995
        assert 0.8 < found.std() < 1.25


def test_one_diverging_item_among_many_gets_the_weak_prior(monkeypatch):
    theta = abilities(400)
    scores = np.column_stack([binary(theta, *binary_items(300)), theta > 1.9])
    monkeypatch.setattr("ogive.analyses.irt.prior_choice.PLENTY_OF_ANSWERS", 0)  # or the slopes' prior would hold it
    fit = ogive.calibrate(scores)
    assert fit.converged
    assert any("weak prior keeps 301 finite" in note for note in fit.notes)


def test_an_item_that_fades_into_its_asymptote_is_restrained_short_of_the_limit():
    a, b = binary_items(40, 40)
    fit = ogive.calibrate(binary(abilities(120, 40), a, 2 * b, c=0.2, seed=40), "3pl")
    assert fit.converged
    assert sum("weak prior" in status for status in fit.statuses) == 1
    assert np.nanmax(np.abs(fit.curves.values[:, 1])) < 15


def test_turning_priors_off_still_counts_a_copy_once():
    scores = simulated.exam(1500, 8)
    twice = ogive.calibrate(np.column_stack([scores, scores[:, 2]]), priors=None)
    assert estimates(twice, "a") == approx(estimates(ogive.calibrate(scores, priors=None), "a")[[*range(8), 2]])
    assert twice.statuses[8] == "repeats another item"


def test_strong_priors_beside_anchors_in_a_small_class_reach_the_mode_of_the_posterior(saved):
    (a, b), theta = binary_items(12), np.linspace(-7, 7, 201)
    scores, rows = binary(abilities(40) + 0.5, a, b), "".join(f"{n + 1},{a[n]},{b[n]}\n" for n in range(4))
    priors = {"a": ("lognormal", 0, 0.2), "b": ("normal", 0, 1)}
    fit = ogive.calibrate(
        scores, anchors=ogive.ItemBank.read(saved("item,a,b\n" + rows), scale=1), priors=priors, keep_drifting=True
    )

    def loss(x):
        logs, difficulties = x[2:10], x[10:]
        chances = simulated.logistic(
            np.r_[a[:4], np.exp(logs)] * (x[0] + x[1] * theta[:, None] - np.r_[b[:4], difficulties])
        )
        joint = np.exp(scores @ np.log(chances).T + (1 - scores) @ np.log1p(-chances).T) @ norm.pdf(theta)
        return -np.log(joint).sum() + (logs**2 / 0.08 + logs + difficulties**2 / 2).sum()

    best = minimize(loss, np.r_[0, 1, np.zeros(16)]).x
    assert fit.converged
    assert (fit.bank.mean, fit.bank.variance) == approx((best[0], best[1] ** 2), abs=1e-3)
    assert np.r_[np.log(estimates(fit, "a")[4:]), estimates(fit, "b")[4:]] == approx(best[2:], abs=1e-3)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
@pytest.mark.parametrize("people", [1, 10, 100])
@pytest.mark.parametrize("score", [0, 1])
def test_a_group_with_only_extreme_scores_is_named_and_kept_finite(score, people, model):
    scores, group = simulated.exam(600, 12), np.arange(600) < people
    scores[:people] = score
    fit = ogive.calibrate(scores, model, group=group)
    assert fit.converged
    assert "do not settle the mean" in " ".join(fit.notes)
    assert 2 < (2 * score - 1) * fit.groups["mean"][1] < 15
    assert fit.groups["variance"][1] < 5
    assert not ogive.calibrate(scores, model, group=group, priors=None).converged


def test_changed_responses_and_their_results_pickle():
    data = ogive.Responses(simulated.letters(simulated.exam(200, 6)), key="A" * 6).rekeyed({"Q1": "A|B"})
    assert pickle.loads(pickle.dumps(fit := ogive.calibrate(data))).parameters().equals(fit.parameters())
    assert pickle.loads(pickle.dumps(analysis := ogive.analyze(data))).items.equals(analysis.items)


@pytest.mark.parametrize(
    "options", [{}, {"model": "rasch", "priors": {"b": ("normal", 0, 1)}}, {"group": np.arange(300) % 2}]
)
def test_a_calibration_is_plain_data(options):
    fit = ogive.calibrate(simulated.exam(300, 8), **options)
    stored = pickle.dumps(fit)
    names = {text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)}
    assert not names & {"EMState", "NewtonStep", "GridIntegration", "Packed", "PriorChoice", "CalibrationOutcome"}
    copy = pickle.loads(stored)
    assert copy.parameters().equals(fit.parameters())
    assert (copy.highest_loglik, copy.notes) == (fit.highest_loglik, fit.notes)
