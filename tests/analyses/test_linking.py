import pickle
from dataclasses import replace

import numpy as np
import pytest
import simulated
from pytest import approx

import ogive
from ogive.analyses.irt.groups import Group
from ogive.analyses.linking.methods import METHODS


@pytest.fixture(scope="module", params=["2pl", "3pl", "graded", "gpcm"])
def base(request):
    scores = simulated.exam(1500, 12) if request.param.endswith("pl") else simulated.survey(800, 12)
    return ogive.calibrate(scores, request.param).bank


def moved(bank, slope, intercept):
    return replace(bank, curves=bank.curves.rescaled(intercept, slope))


@pytest.mark.parametrize("method", METHODS)
def test_a_known_line_is_recovered_exactly(base, method):
    found = ogive.link(moved(base, 1.3, -0.6), base, method)
    assert (found.slope, found.intercept, found.drifting) == (approx(1.3, abs=1e-7), approx(-0.6, abs=1e-7), [])
    assert found.bank.curves.values == approx(base.curves.values, abs=1e-6)
    assert (found.bank.mean, found.bank.variance) == (approx(-0.6), approx(1.69))


def test_a_planted_drift_is_named_and_left_out(base):
    new = moved(base, 0.8, 0.4)
    new.curves.values[4] = new.curves.rescaled(-0.8, 1).values[4]
    found = ogive.link(new, base)
    assert found.drifting == ["5"]
    assert found.items["displacement"][4] > 0
    table = found.constants.filter(method="stocking-lord")
    assert table.select("items", "n").rows() == [("all", 12), ("without drifting", 11)]
    assert table["intercept"].to_list() == [approx(0.35, abs=0.04), approx(0.4, abs=1e-6)]
    assert table["intercept_se"][0] > 0.02 > 1e-6 > table["intercept_se"][1]


def test_from_two_samples_with_errors_that_cover():
    a, b = simulated.binary_items(20)
    misses, alarms = [], 0
    for seed in range(15):
        old, new = (
            ogive.calibrate(
                simulated.binary(shift + stretch * simulated.abilities(1000, 2 * seed + side), a, b, seed=[seed, side])
            ).bank
            for side, (shift, stretch) in enumerate([(0, 1), (0.5, 1.2)])
        )
        found = ogive.link(new, old)
        misses.append([found.slope - 1.2, found.intercept - 0.5])
        alarms += len(found.drifting)
    assert np.mean(misses, axis=0) == approx([0, 0], abs=0.04)
    assert alarms <= 3


def test_a_form_equates_to_itself(base):
    table = ogive.link(moved(base, 1.2, 0.3), base).equating_table()
    assert table["true_score"].to_list() == approx(table["total"].to_list(), abs=1e-4)
    assert table["observed_score"].to_list() == approx(table["total"].to_list(), abs=1e-3)


def test_a_total_on_a_harder_form_is_worth_more():
    bank = ogive.calibrate(simulated.exam(1500, 20)).bank
    order = [bank.items[index] for index in np.argsort(simulated.binary_items(20)[1])]
    easy, hard = bank.select(order[:14]), bank.select(order[6:])
    middle = ogive.link(hard, easy).equating_table().row(7, named=True)
    assert hard.test_curves(middle["theta"])["expected_total"][0] == approx(7, abs=1e-3)
    assert easy.test_curves(middle["theta"])["expected_total"][0] == approx(middle["true_score"], abs=1e-3)
    assert middle["observed_score"] == approx(middle["true_score"], abs=0.3)
    assert middle["true_score"] > 9


def test_rasch_banks_keep_their_unit():
    bank = ogive.calibrate(simulated.exam(), "rasch").bank
    found = ogive.link(replace(moved(bank, 1, 0.5), groups=(Group("all", 0, 2),)), bank)
    assert (found.slope, found.intercept, found.bank.variance) == (1, approx(0.5), 2)


def test_what_cannot_be_linked_says_why():
    rasch, free = (ogive.calibrate(simulated.exam(), model).bank for model in ("rasch", "2pl"))
    with pytest.raises(ogive.InputError, match=r"different models.*rasch against 2pl"):
        ogive.link(rasch, free)
    with pytest.raises(ogive.InputError, match="Too few common items: the banks share 2"):
        ogive.link(free.select(["1", "2", "3"]), free.select(["2", "3", "4"]))


def test_a_link_pickles_without_anybodys_answers():
    new, base = (ogive.calibrate(part).bank for part in np.split(simulated.exam(20_000, 6), 2))
    link = ogive.link(new, base)
    stored = pickle.dumps(link)
    assert len(stored) < 30_000
    copy = pickle.loads(stored)
    assert copy.constants.equals(link.constants)
    assert copy.bank.to_json() == link.bank.to_json()
