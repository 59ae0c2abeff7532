import io
import pickle

import numpy as np
import pytest
import simulated
from polars.testing import assert_frame_equal
from pytest import approx

import ogive
from ogive.analyses.dif.contrast import Contrast, MatchingScores
from ogive.analyses.dif.mantel import mantel
from ogive.analyses.uncertainty import benjamini_hochberg
from ogive.report import summary

GROUP = np.repeat([0, 1], 1000)


def exam(seed=0, items=12, gap=0.0, harder=0.0, biased=1):
    random = np.random.default_rng(seed)
    a, b = random.lognormal(0.2, 0.3, items), random.normal(0, 0.9, items)
    shifts = harder * GROUP[:, None] * (np.arange(items) < biased)
    return 1 * (
        random.random((2000, items)) < simulated.logistic(a * (random.normal(-gap * GROUP)[:, None] - b - shifts))
    )


def flagged(result):
    return result.items.filter("flagged")["item"].to_list()


def test_one_table_by_hand():
    item = ogive.Responses(np.array([[1] * 30 + [0] * 10 + [1] * 20 + [0] * 20]).T).columns[0]
    found = mantel(
        item, Contrast(np.arange(80) < 40, np.arange(80) >= 40), MatchingScores(np.zeros(80), np.zeros(80, int))
    )
    assert found.statistic == approx(4.5**2 / (40 * 40 * 50 * 30 / 80**2 / 79))
    assert found.effect == approx(-2.35 * np.log(3))
    assert found.error == approx(2.35 * np.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 20))


def test_adjustment_by_hand():
    assert benjamini_hochberg(np.array([0.01, np.nan, 0.04, 0.03, 0.5])) == approx(
        [0.04, np.nan, 0.16 / 3, 0.16 / 3, 0.5], nan_ok=True
    )


def test_a_real_gap_in_ability_is_not_dif():
    assert np.mean([not flagged(ogive.dif(exam(seed, 30, gap=1), GROUP)) for seed in range(60)]) >= 0.9


def test_biased_items_are_found():
    found = np.array([ogive.dif(exam(seed, 30, harder=0.6, biased=3), GROUP).items["flagged"] for seed in range(60)])
    assert found[:, :3].mean() >= 0.85
    assert found[:, 3:].mean() < 0.01


@pytest.mark.parametrize("method", ["mh", "logistic", "3pl", "lr", "wald"])
def test_every_method_finds_a_biased_item(method):
    result = ogive.dif(exam(gap=0.5, harder=1.0), GROUP, method)
    assert flagged(result) == ["1"]
    assert result.items["effect"][0] < -1.5
    assert "1" not in result.anchors


@pytest.mark.parametrize("method", ["mh", "cumulative", "adjacent", "multinomial", "lr", "wald"])
def test_ratings(method):
    theta, scores = simulated.abilities(2000), simulated.survey(2000, 8)
    scores[:, 2:3] = simulated.graded(theta - 0.7 * GROUP, [1.5], simulated.thresholds(1) + 0.7)
    result = ogive.dif(scores, GROUP, method)
    assert flagged(result) == ["3"]
    assert result.items["effect"][2] < 0


def test_crossing_curves_are_nonuniform():
    theta, scores = simulated.abilities(2000), simulated.exam(2000, 20)
    scores[:, :1] = simulated.binary(theta * np.where(GROUP, 0.4, 2.2), np.ones(1), np.zeros(1))
    assert flagged(ogive.dif(scores, GROUP, "logistic", kind="nonuniform")) == ["1"]
    assert flagged(ogive.dif(scores, GROUP, "logistic", kind="uniform")) == []


def test_several_groups_a_named_reference_a_tiny_group_and_people_in_none():
    names = np.where(GROUP, "b", np.where(np.arange(2000) % 2, "a", "c")).astype(object)
    names[:10], names[10:15] = "tiny", None
    result = ogive.dif(exam(harder=1.0), names, reference="c")
    assert result.items.filter("flagged").select("item", "group").rows() == [("1", "b")]
    assert set(result.items.filter(group="tiny")["status"]) == {"too few people to judge"}
    assert "no group or no score: 5 people" in " ".join(result.notes)


def test_booklets_are_matched_on_ability():
    scores = exam(items=24, gap=0.8, harder=1.0).astype(float)
    scores[::2, 4:14], scores[1::2, 14:] = np.nan, np.nan
    result = ogive.dif(scores, GROUP)
    assert flagged(result) == ["1"]
    assert "EAP" in " ".join(result.notes)


def test_named_anchors_are_not_tested_by_irt():
    table = ogive.dif(exam(harder=1.0), GROUP, "wald", anchors=list("56789")).items
    assert table.filter(status="anchor")["item"].to_list() == list("56789")
    assert table.filter("flagged")["item"].to_list() == ["1"]


def test_one_decision_drives_the_table_the_plot_and_the_verdict():
    data = ogive.Responses(exam(3, 30, gap=0.5, harder=1.0))
    analysis = ogive.analyze(data, group=GROUP)
    result = analysis.tests[0].dif
    unadjusted = result.items.filter((result.items["p"] < 0.05) & ~result.items["flagged"])["item"][0]
    titles = [ogive.plots.dif_item(result, name).texts[0].get_text() for name in ("1", unadjusted)]
    assert titles == ["Item 1: flagged, class C", f"Item {unadjusted}: not flagged"]
    assert analysis.items.filter(analysis.items["finding"].str.contains("DIF"))["item"].to_list() == flagged(result)


def short_test(seed, items, guessing=0.0, ratings=False, gaps=0.0):
    """Fair items of very unequal slopes. The second group is 1.5 SD weaker, and more spread."""
    theta = simulated.abilities(2000, seed) * (1 + 0.2 * GROUP) + 0.75 - 1.5 * GROUP
    a, b = np.geomspace(0.6, 2.8, items), simulated.binary_items(items, seed)[1] / 2
    if ratings:
        return simulated.graded(theta, a, simulated.thresholds(items), seed=seed)
    return simulated.with_gaps(simulated.binary(theta, a, b, guessing, seed=seed), gaps)


@pytest.mark.parametrize(
    ("method", "design"),
    [
        ("mh", {"items": 5}),
        ("mh", {"items": 10, "guessing": 0.2}),
        ("mh", {"items": 5, "ratings": True}),
        ("mh", {"items": 10, "gaps": 0.15}),
        ("logistic", {"items": 6, "guessing": 0.2}),
    ],
)
def test_short_fair_tests_hold_the_level_where_the_total_does_not(method, design):
    tests = [short_test(seed, **design) for seed in range(8)]
    results = [ogive.dif(scores, GROUP, method) for scores in tests]
    assert sum(bool(flagged(result)) for result in results) <= 1
    assert np.mean([result.items["p"] < 0.05 for result in results]) <= 0.125
    assert sum(bool(flagged(ogive.dif(scores, GROUP, method, purify=False))) for scores in tests[:4]) >= 2


def test_irt_tests_do_not_take_guessing_for_dif():
    scores = short_test(0, 10, guessing=0.25)
    assert not flagged(ogive.dif(scores, GROUP, "wald"))
    assert flagged(ogive.dif(scores, GROUP, "wald", model="2pl"))


def test_the_effect_on_a_short_test_is_that_between_equally_able_people():
    group = np.repeat([0, 1], 15_000)
    theta, (a, b) = simulated.abilities(len(group)) + 0.5 - group, simulated.binary_items(6)
    scores = simulated.binary(theta, a, b)
    scores[:, :1] = simulated.binary(theta - 0.5 * group, np.array([2.0]), np.zeros(1), seed=2)
    assert ogive.dif(scores, group).items["effect"].to_list() == approx([-2.35, 0, 0, 0, 0, 0], abs=0.25)


def test_without_purifying_it_is_the_textbook_test_on_the_total():
    scores = exam(gap=1)
    total = scores.sum(axis=1)
    textbook = mantel(
        ogive.Responses(scores).columns[0], Contrast(GROUP == 0, GROUP == 1), MatchingScores(total, total)
    )
    assert ogive.dif(scores, GROUP, purify=False).items["statistic"][0] == approx(textbook.statistic)


def test_a_very_long_test_is_matched_on_its_total():
    result = ogive.dif(exam(items=200, gap=1, harder=1.0), GROUP)
    assert flagged(result) == ["1"]
    assert "People are matched on their total." in result.notes


def two_traits():
    """The groups differ on them in opposite ways, and item 2 is biased."""
    a, b = np.full(6, 1.8), simulated.thresholds(6)
    first, second = (simulated.abilities(2000, seed) + gap * GROUP for seed, gap in enumerate((0.5, -0.4)))
    scores = np.hstack([simulated.graded(first, a, b), simulated.graded(second, a, b, seed=2)])
    scores[:, 1:2] = simulated.graded(first - 0.6 * GROUP, a[:1], b[:1], seed=3)
    return scores


@pytest.mark.parametrize("scales", [{"a": range(1, 7), "b": range(7, 13)}, {"a": range(1, 7)}, None])
def test_people_are_matched_within_subscales_named_or_not(scales):
    result = ogive.dif(ogive.Responses(two_traits(), scales=scales), GROUP)
    assert flagged(result) == ["2"]
    assert result.untested is None
    assert result.regressions()["0"].curves.names == list("123456")
    assert result.regressions("12")["1"].curves.names == ["12"]


def test_an_item_in_two_subscales_has_one_test_and_a_stray_item_none():
    result = ogive.dif(ogive.Responses(two_traits(), scales={"a": range(1, 7), "b": [1, *range(7, 12)]}), GROUP)
    assert result.items["item"].to_list() == [str(number) for number in range(1, 13)]
    assert result.untested == "12"


@pytest.mark.parametrize(("size", "reference"), [(3, "c"), (40, "c"), (100, "a")])
def test_the_first_group_is_the_reference_only_if_it_is_large_enough(size, reference):
    names = np.where(GROUP, "c", "b")
    names[:size] = "a"
    result = ogive.dif(exam(harder=1.2), names)
    assert result.reference == reference
    assert set(flagged(result)) == {"1"}


def test_of_two_groups_the_first_stays_the_reference():
    assert ogive.dif(exam()[960:], GROUP[960:]).reference == "0"


@pytest.mark.parametrize("method", ["mh", "lr", "wald"])
@pytest.mark.parametrize("unlike", [0, 3])
def test_a_steep_pair_of_items_leaves_the_other_tests_alone(method, unlike):
    scores = exam(items=8, gap=1, harder=1.0)
    scores[:, 7] = scores[:, 6] ^ (np.arange(2000) < unlike)
    result = ogive.dif(scores, GROUP, method)
    assert flagged(result) == ["1"]
    assert set(result.items["status"]) == {"ok"}


@pytest.mark.parametrize("method", ["lr", "wald"])
@pytest.mark.parametrize("model", ["rasch", "1pl", "2pl"])
def test_a_duplicated_item_is_tested_without_its_twin(method, model):
    scores = exam(items=7, harder=1.0)
    options = {"method": method, "model": model}
    twice = ogive.dif(np.column_stack([scores, scores[:, 6]]), GROUP, anchors=list("2345"), **options).items
    once, never = (ogive.dif(part, GROUP, anchors=list("2345"), **options).items for part in (scores, scores[:, :6]))
    assert twice["statistic"][6:].to_list() == approx([once["statistic"][6]] * 2, abs=0.01)
    assert twice["statistic"][0] == approx(never["statistic"][0], abs=0.01)
    assert twice["df"][6:].to_list() == [once["df"][6]] * 2


def test_likelihoods_that_count_a_copy_once_and_twice_are_not_compared():
    scores = exam(items=12)
    scores = np.column_stack([scores, scores[:, 0]])
    table = ogive.dif(scores, GROUP, "lr", purify=False, anchors=list("12345"), model="rasch").items
    assert table.select("statistic", "status").row(12) == (None, "no test: another item has the same answers")
    assert table["df"][5:12].to_list() == [1] * 7


def test_the_result_pickles_and_holds_no_calibration():
    result = ogive.dif(exam(harder=1.0), GROUP)
    expected = result.regressions("1")["1"].parameters()
    modules = set()

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    copy = Recording(io.BytesIO(pickle.dumps(result))).load()
    assert_frame_equal(copy.items, result.items)
    assert_frame_equal(copy.regressions("1")["1"].parameters(), expected)
    assert not [module for module in modules if module.startswith(("ogive.latent", "ogive.analyses.irt.calib"))]


def test_tests_that_were_not_made_are_never_called_clear():
    scores, names = exam().astype(float), np.where(GROUP, "b", "a")
    assert "No item is flagged" in str(ogive.dif(scores, names))
    nothing = ogive.dif(scores[990:], names[990:])
    assert "No item could be tested" in str(nothing)
    assert "could not be judged" in summary.fairness(nothing)
    scores[GROUP == 1, 4], names[:5] = np.nan, "c"
    partly = ogive.dif(scores, names)
    for said in (str(partly), summary.fairness(partly)):
        assert "Not tested: the group 'c'; 5" in said
        assert "No item" not in said
    assert "Not tested for fairness: the group 'c'; 5." in ogive.analyze(scores, group=names).conclusions


def test_a_class_rests_on_the_items_own_p_and_a_flag_on_the_adjusted_one():
    table = ogive.dif(exam(items=40)[850:1150], GROUP[850:1150]).items
    notable = (table["p"] <= 0.05) & (table["effect"].abs() >= 1)
    assert notable.any()
    assert (table["category"] != "A").to_list() == notable.to_list()
    assert not table["flagged"].any()


def test_analyze_checks_fairness_on_items_that_measure_different_things():
    assert flagged(ogive.analyze(two_traits(), group=GROUP).tests[0].dif) == ["2"]


def test_a_passage_that_is_harder_for_one_group_is_not_matched_on_itself():
    for seed in range(4):
        theta, scores = simulated.abilities(2000, seed), simulated.exam(2000, 20, seed)
        on_passage = theta + 1.5 * simulated.abilities(2000, seed + 9) - 1.5 * GROUP
        scores = np.hstack([scores, simulated.binary(on_passage, np.full(5, 1.5), np.zeros(5))])
        assert flagged(ogive.dif(scores, GROUP)) == ["21", "22", "23", "24", "25"]


@pytest.mark.parametrize("method", ["mh", "logistic", "lr"])
def test_pretest_items_are_tested_and_are_no_anchors(method):
    theta, (a, b) = simulated.abilities(2000), simulated.binary_items(14)
    scores = np.hstack(
        [simulated.binary(theta, a[:8], b[:8]), simulated.binary(theta - GROUP, a[8:], b[8:] / 2, seed=2)]
    )
    result = ogive.dif(ogive.Responses(scores, points=[1] * 8 + [0] * 6), GROUP, method)
    assert flagged(result) == [str(number) for number in range(9, 15)]


def test_a_pretest_item_is_in_its_own_matching_total():
    pretest, counted = (ogive.Responses(simulated.exam(2000, 8), points={"1": own}) for own in (0, 1))
    one, other = (ogive.dif(own, GROUP, purify=False).items.select("statistic", "effect") for own in (pretest, counted))
    assert one.row(0) == other.row(0)


def test_a_small_first_group_is_not_the_reference_beside_one_large_and_one_small():
    names = np.repeat(["another", "female", "male"], [32, 1908, 60])
    assert ogive.dif(simulated.exam(2000, 8), names).reference == "female"
