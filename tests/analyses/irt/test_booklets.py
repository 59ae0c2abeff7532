import numpy as np
import pytest
import simulated
from pytest import approx
from simulated import abilities, binary, estimates

import ogive

B = np.linspace(-2.2, 2.2, 28)


def chained(gap, omitted=0.0, persons=3000):
    """Three booklets of 12 items, each of which shares 4 with the next."""
    booklet = np.arange(persons) % 3
    scores = binary(0.8 * abilities(persons) + gap * (booklet - 1), np.ones(28), B)
    scores[np.abs(np.arange(28) - 5.5 - 8 * booklet[:, None]) > 6] = np.nan
    return simulated.with_gaps(scores, omitted)


@pytest.mark.parametrize("omitted", [0, 0.08])
def test_unequal_groups_get_their_own_means(omitted):
    fit = ogive.calibrate(chained(1.2, omitted), "rasch")
    found = estimates(fit, "b")
    assert found - found.mean() == approx(B, abs=0.35)
    assert np.diff(np.sort(fit.groups["mean"])) == approx([1.2, 1.2], abs=0.15)
    assert "booklets went to unequal groups" in fit.notes[0]


def test_a_group_for_another_purpose_does_not_hide_the_booklets():
    fit = ogive.calibrate(chained(1.2), "rasch", group=np.arange(3000) % 2)
    found, (first, second) = estimates(fit, "b"), fit.bank.groups
    assert found - found.mean() == approx(B, abs=0.35)
    assert (first.name, second.name, second.mean) == ("0", "1", approx(first.mean, abs=0.12))


def test_everyone_is_scored_against_one_population():
    scores = chained(1.2)
    bank = ogive.calibrate(scores, "rasch").bank.with_reporting(500, 100)
    assert bank.variance == approx(0.64 + 2 / 3 * 1.2**2, rel=0.15)
    assert bank.plausible_values(scores, seed=1)["scaled_pv1"].mean() == approx(500, abs=5)


def test_the_order_of_rows_and_columns_does_not_matter():
    scores, names = chained(1.2, persons=900), [f"Q{number:02}" for number in range(28)]
    one = ogive.calibrate(ogive.Responses(scores, items=names))
    other = ogive.calibrate(ogive.Responses(scores[::-1, ::-1], items=names[::-1]))
    assert estimates(one, "b") == approx(estimates(other, "b")[::-1], abs=1e-3)


@pytest.mark.parametrize("scores", [chained(0), simulated.with_gaps(simulated.exam(3000, 8), 0.3)])
def test_equal_groups_and_chance_gaps_stay_one_group(scores):
    assert ogive.calibrate(scores).groups["group"].to_list() == ["all"]


def test_a_booklet_that_nothing_links_does_not_hide_the_others():
    scores = np.full((3500, 36), np.nan)
    scores[:3000, :28], scores[3000:, 28:] = chained(1.2), simulated.exam(500, 8)
    fit = ogive.calibrate(scores, "rasch")
    found = estimates(fit, "b")[:28]
    assert found - found.mean() == approx(B, abs=0.35)
    assert "assuming that equal groups" in " ".join(fit.notes)


def test_many_common_items_do_not_make_unequal_groups_look_routed():
    b = np.r_[np.linspace(-1.5, 1.5, 20), np.linspace(-2, 0, 8), np.linspace(0, 2, 8)]
    abler = np.arange(2000) % 2 == 1
    scores = binary(0.7 * abilities(2000) + 2 * abler - 1, np.ones(36), b)
    scores[abler, 20:28], scores[~abler, 28:] = np.nan, np.nan
    assert np.ptp(ogive.calibrate(scores, "rasch").groups["mean"].to_numpy()) == approx(2, abs=0.15)


@pytest.mark.parametrize(("weighted", "misrouted"), [(False, 0), (True, 0), (False, 0.03), (True, 0.15)])
def test_the_paths_of_a_multistage_test_are_no_groups(weighted, misrouted):
    a, b = simulated.binary_items(26)[0], np.r_[np.linspace(-1, 1, 10), np.linspace(-2, 0, 8), np.linspace(0, 2, 8)]
    scores = binary(abilities(3000), a, b)
    routing = scores[:, :10] @ (a[:10] if weighted else np.ones(10))
    harder = (routing > np.median(routing)) ^ (np.random.default_rng(0).random(3000) < misrouted)
    scores[harder, 10:18], scores[~harder, 18:] = np.nan, np.nan
    fit = ogive.calibrate(scores)
    assert len(fit.groups) == 1
    assert estimates(fit, "b") == approx(b, abs=0.3)


@pytest.mark.parametrize("narrow", [0.0, 0.1])
def test_which_group_is_the_reference_does_not_change_the_fit(narrow):
    group = np.arange(1200) % 2
    scores = binary(abilities(1200) * np.where(group, 1.5, narrow), 1.5, np.linspace(-2, 2, 20))
    one, other = (ogive.calibrate(scores, "rasch", group=group, reference=own).loglik for own in (0, 1))
    assert one == approx(other, abs=0.05)


def test_a_group_with_no_spread_rests_on_the_same_limit_either_way():
    group, b = np.arange(1200) % 2, np.linspace(-2, 2, 20)
    scores = binary(1.5 * abilities(1200), 1.5, b)
    scores[group == 0] = binary(np.zeros(6000), 1.5, b)[
        np.argsort(np.abs(binary(np.zeros(6000), 1.5, b).sum(axis=1) - 10))[:600]
    ]
    fits = [ogive.calibrate(scores, "rasch", group=group, reference=own) for own in (0, 1)]
    assert fits[0].loglik == approx(fits[1].loglik, abs=0.05)
    assert all(fit.converged and "no common trait" not in " ".join(fit.notes) for fit in fits)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
@pytest.mark.parametrize(("extra", "score", "is_group"), [(10, 1, True), (8, 0, True), (15, 0, False), (60, 0, False)])
def test_people_with_only_extreme_scores_do_not_undo_the_equating(model, extra, score, is_group):
    random, difficulties = np.random.default_rng(0), np.tile(np.linspace(-1.5, 1.5, 8), 3)
    theta = random.normal(np.repeat([0, 1, 0], [600, 600, extra]))
    scores = 1.0 * (theta[:, None] - difficulties > random.logistic(size=(len(theta), 24)))
    scores[1200:] = score
    scores[:600, 16:] = scores[600:1200, :8] = np.nan
    scores[1200:, np.r_[:8] if is_group else np.r_[:4, 20:24]] = np.nan
    fit = ogive.calibrate(scores, model, group=np.arange(len(theta)) >= 1200 if is_group else None)
    found, without = estimates(fit, "b"), estimates(ogive.calibrate(scores[:1200], model), "b")
    assert fit.converged
    assert (found - without)[16:].mean() == approx((found - without)[:8].mean(), abs=0.05)  # pooled, 0.3 apart
    assert "do not settle the mean" in " ".join(fit.notes)
