"""What is said of a total stays true when items are missing or constant."""

import numpy as np
import pytest
import simulated
from pytest import approx

import ogive


@pytest.fixture(scope="module")
def booklets():
    group = np.arange(1200) % 2
    scores = simulated.binary(simulated.abilities(1200) + 1.5 * group, np.full(12, 1.5), np.linspace(-1, 2.5, 12))
    scores[group == 0, 8:], scores[group == 1, :4] = np.nan, np.nan
    return scores, group


def test_a_pass_is_decided_wherever_a_gap_cannot_change_it():
    scores = np.array([[1, 1, np.nan], [0, 0, np.nan], [1, 0, np.nan], [1, 0, 1], [0, 1, 0]])
    analysis = ogive.analyze(scores, pass_mark=2)
    assert analysis.persons["passed"].to_list() == [True, False, None, True, False]
    assert "50% pass, leaving out 1 person" in " ".join(analysis.conclusions)


def test_booklets_are_ranked_and_calibrated_on_ability(booklets):
    scores, group = booklets
    theta = ogive.calibrate(scores).bank.score(scores)["theta"]
    assert ogive.classical(scores).persons["z"].to_numpy() == approx(
        ((theta - theta.mean()) / theta.std()).to_numpy(), abs=1e-6
    )
    assert ogive.analyze(scores, group=group).tests[0].calibration.groups["mean"][1] == approx(1.5, abs=0.25)
    with pytest.raises(ogive.InputError, match="pass_mark= cannot be applied"):
        ogive.classical(scores, pass_mark=7)


def test_tables_of_totals_count_an_item_that_everyone_got_right():
    scores = np.column_stack([np.ones(800), simulated.exam(800, 7)])
    bank = ogive.calibrate(scores).bank
    table = bank.conversion_table()
    assert bank.score(scores, "sum")["theta"].to_numpy() == approx(
        np.interp(scores.sum(axis=1), table["total"], table["theta"])
    )
    equated = ogive.link(bank, bank.select(bank.items[1:])).equating_table()
    assert equated["true_score"].to_list() == approx((equated["total"] - 1).to_list(), abs=1e-4)


def test_an_item_narrower_than_the_others_is_not_reversed_on_a_guess():
    scores = simulated.survey(500, 6)
    scores[:, 1] = scores[:, 1].clip(max=3)
    with pytest.raises(ogive.InputError, match="ends of its scale"):
        ogive.Responses(scores, reverse=["2"])
    assert (ogive.Responses(scores, reverse={"2": (1, 4)}).scores[:, 1] == 5 - scores[:, 1]).all()


def test_the_2pl_is_on_the_boundary_of_a_3pl_with_priors():
    data = ogive.Responses(simulated.exam())
    assert "boundary" in ogive.compare(ogive.calibrate(data), ogive.calibrate(data, "3pl"))["status"][1]
