import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import simulated
from polars.testing import assert_frame_equal
from pytest import approx
from scipy.special import softmax
from scipy.stats import norm
from simulated import logistic

import ogive

THETA = np.linspace(-9, 9, 18001)


@pytest.fixture
def table_bank(saved):
    def make(a, b, c=0.0):
        rows = np.column_stack(np.broadcast_arrays(a, b, c))
        return ogive.ItemBank.read(
            saved("a,b,c\n" + "".join("{},{},{}\n".format(*row) for row in rows), "items.csv"), scale=1
        )

    return make


@pytest.fixture(scope="module")
def mixed():
    scores = np.hstack([simulated.exam(900, 4) * 2, simulated.survey(900, 5)])
    data = ogive.Responses(scores, reverse=["9"])
    models = ["2pl", "3pl", "4pl", "1pl", "graded", "gpcm", "pcm", "nominal", "graded"]
    return scores, ogive.calibrate(data, models, group=np.arange(900) % 2).bank.with_reporting(500, 100)


def test_every_estimator_against_brute_force(table_bank):
    (a, b), c = simulated.binary_items(12), 0.2
    bank, scores = table_bank(a, b, c), simulated.binary(simulated.abilities(25), a, b, c)
    core = logistic(a * (THETA[:, None] - b))
    chances, rises = c + (1 - c) * core, (1 - c) * a * core * (1 - core)
    logliks = scores @ np.log(chances).T + (1 - scores) @ np.log1p(-chances).T
    information = (rises**2 / chances / (1 - chances)).sum(axis=1)
    warm = np.cumsum((rises**2 * a * (1 - 2 * core) / chances / (1 - chances)).sum(axis=1) / 2 / information) * 1e-3
    posteriors = np.exp(logliks) * norm.pdf(THETA)
    expected = {
        "eap": posteriors @ THETA / posteriors.sum(axis=1),
        "map": THETA[posteriors.argmax(axis=1)],
        "ml": THETA[np.where(np.abs(THETA) <= 4 + 1e-9, logliks, -np.inf).argmax(axis=1)],
        "wle": THETA[(logliks + warm).argmax(axis=1)],
    }
    for method, theta in expected.items():
        assert bank.score(scores, method)["theta"].to_numpy() == approx(theta, abs=2e-3)
    assert bank.information(THETA[::1000]).sum(axis=1) == approx(information[::1000])


def test_with_equal_slopes_the_total_holds_everything(table_bank):
    bank, scores = table_bank(1.2, np.linspace(-1, 1, 8)), simulated.with_gaps(simulated.exam(50, 8), 0.2)
    assert bank.score(scores, "sum")["theta"].to_numpy() == approx(bank.score(scores)["theta"].to_numpy(), abs=1e-6)


@pytest.mark.parametrize("people", [30, 4000])
@pytest.mark.parametrize("alike", [False, True])
def test_eap_on_a_long_test_against_brute_force(table_bank, people, alike):
    """Few people are interpolated and many are windowed. Alike items are the worst case for the nodes."""
    a, b, c = (np.full(1500, 1.5), np.zeros(1500), 0.0) if alike else (*simulated.binary_items(1500), 0.2)
    scores = simulated.binary(2 * simulated.abilities(people), a, b, c)
    scores[0], scores[1], scores[2] = 0, 1, np.arange(1500) % 5 == 0
    scores[3:12] = [(b > 0.8) | (scores[2] == 1) & (b < cut) for cut in np.linspace(-1.6, 0.8, 9)]  # no ability fits
    theta, found = THETA[::10], table_bank(a, b, c).score(scores)[:30]
    chances = c + (1 - c) * logistic(a * (theta[:, None] - b))
    logs = scores[:30] @ np.log(chances).T + (1 - scores[:30]) @ np.log1p(-chances).T - theta**2 / 2
    posteriors = softmax(logs, axis=1)
    assert found["theta"].to_numpy() == approx(posteriors @ theta, abs=1e-6)
    assert found["se"].to_numpy() == approx(np.sqrt(posteriors @ theta**2 - (posteriors @ theta) ** 2), rel=1e-5)


def test_a_person_with_1300_answers(table_bank):
    a, b = simulated.binary_items(1300)
    bank = table_bank(a, b)
    row = bank.score(simulated.binary(np.array([0.7]), a, b)).row(0, named=True)
    assert row["se"] == approx(bank.information(row["theta"]).sum() ** -0.5, rel=0.01)
    assert row["theta"] == approx(0.7, abs=3 * row["se"])


@pytest.mark.parametrize("method", ["eap", "map", "ml", "wle", "sum"])
def test_no_score_depends_on_other_rows(mixed, method):
    scores, bank = mixed[0][:20].copy(), mixed[1]
    scores[3], scores[5, 2:] = np.nan, np.nan
    together = bank.score(scores, method)
    assert together.row(3)[1:5] == (None, None, 0, "no answers")
    for row in (0, 5):
        assert bank.score(scores[row : row + 1], method)["theta"][0] == approx(together["theta"][row], abs=1e-5)


def test_all_wrong_on_a_hard_test(table_bank):
    bank, wrong = table_bank(1.5, np.linspace(2, 3, 10)), np.zeros((1, 10))
    assert bank.score(wrong, "wle")["theta"][0] < 1
    assert bank.score(wrong, "ml").select("theta", "status").row(0) == (-4, "on the lower bound")


def test_items_are_matched_by_name(mixed):
    scores, bank = mixed
    shuffled = {name: scores[:, int(name) - 1] for name in "5271"}
    found = bank.score(ogive.Responses(shuffled | {"99": scores[:, 0]}, items=[*shuffled, "99"]))
    assert found["theta"].to_numpy() == approx(bank.select(list("1257")).score(scores)["theta"].to_numpy())
    assert "left out: 99" in found["status"][0]


def test_the_conversion_table_and_the_reporting_scale(mixed):
    scores, bank = mixed
    table, totals = bank.conversion_table(), scores[:, :8].sum(axis=1) + 5 - scores[:, 8]
    assert (table["total"][0], table["total"][-1], table["share"].sum()) == (5, 28, approx(1))
    found = bank.score(scores, "sum")
    assert found["theta"].to_numpy() == approx(np.interp(totals, table["total"], table["theta"]))
    assert found["scaled"].to_numpy() == approx(
        500 + 100 * (found["theta"].to_numpy() - bank.mean) / bank.variance**0.5
    )


def test_plausible_values_keep_the_spread_and_the_gap_that_eap_shrinks():
    group = np.arange(6000) % 2
    scores = simulated.binary(simulated.abilities(6000) + group, *simulated.binary_items(6))
    bank = ogive.calibrate(scores, group=group).bank
    draws = bank.plausible_values(scores, group=group, seed=1).drop("person").to_numpy()
    for code, population in enumerate(bank.groups):
        assert (draws[group == code].mean(), draws[group == code].var()) == approx(
            (population.mean, population.variance), abs=0.03
        )
    with pytest.raises(ogive.InputError, match="group="):
        bank.plausible_values(scores)


def test_every_family_simulates_what_it_calibrates(mixed):
    bank = mixed[1]
    data = bank.simulate(20_000, seed=2)
    theta = data.variables["theta"].to_numpy()
    assert np.nanmean(data.scores, axis=0) == approx(bank.expected_scores(theta).mean(axis=0), abs=0.025)
    assert np.corrcoef(bank.score(data)["theta"], theta)[0, 1] ** 2 == approx(bank.reliability, abs=0.03)
    assert bank.score(data.to_frame())["theta"].equals(bank.score(data)["theta"])


def test_nominal_options_simulate_and_save(tmp_path):
    data = ogive.Responses(simulated.letters(simulated.exam(600, 8)), key="A" * 8)
    bank = ogive.calibrate(data, "nominal").bank
    bank.save(tmp_path / "bank.json")
    assert ogive.ItemBank.read(tmp_path / "bank.json").score(data).equals(bank.score(data))
    assert bank.simulate(20_000, seed=0).scores.mean(axis=0) == approx(data.scores.mean(axis=0), abs=0.02)


class TestFile:
    def test_it_reloads_to_identical_scores(self, mixed, tmp_path):
        scores, bank = mixed
        bank.save(tmp_path / "bank.json")
        again = ogive.ItemBank.read(tmp_path / "bank.json")
        assert again.to_json() == bank.to_json()
        assert all(again.score(scores, method).equals(bank.score(scores, method)) for method in ("eap", "wle", "sum"))

    @pytest.mark.parametrize("name", ["mixed", "nominal", "keyed", "anchored"])
    def test_format_1_opens_whole_and_scores_as_it_did(self, name, tmp_path):
        """The first release wrote these banks and their scores, from simulated answers."""
        folder = Path(__file__).with_name("banks_of_format_1")
        ogive.ItemBank.read(folder / f"{name}.json").save(tmp_path / "again.json")
        old, new = (json.loads(path.read_text()) for path in (folder / f"{name}.json", tmp_path / "again.json"))
        assert (old["version"], new["version"]) == (1, 2)
        assert (new["groups"], new["notes"]) == (old["groups"], old["notes"])
        assert [{field: own[field] for field in old["items"][0]} for own in new["items"]] == old["items"]
        answers, expected = (pl.read_csv(folder / f"{name}-{part}.csv") for part in ("answers", "scores"))
        data = ogive.Responses(answers, items=answers.columns, key="AAAAA" if name in ("nominal", "keyed") else None)
        for path in (folder / f"{name}.json", tmp_path / "again.json"):
            for (method,), scores in expected.partition_by("method", include_key=False, as_dict=True).items():
                found = ogive.ItemBank.read(path).score(data, method).drop("person")
                assert_frame_equal(found, scores, rel_tol=0, abs_tol=1e-5)

    def test_it_keeps_the_standard_errors(self, saved):
        fit = ogive.calibrate(simulated.survey(1200, 5))
        assert_frame_equal(ogive.ItemBank.read(saved(fit.bank.to_json(), "bank.json")).parameters(), fit.parameters())

    def test_cuts_rounding_and_attributes_are_used_and_kept(self, mixed, saved):
        document = json.loads(mixed[1].to_json())
        document["cuts"] = [{"name": "merit", "theta": 1.0}, {"name": "pass", "theta": -0.5}]
        document["reporting"] |= {"step": 10, "lowest": 400, "highest": 600}
        document["items"][1] |= {"attributes": {"topic": "algebra", "minutes": 1.5}, "status": "retired"}
        bank = ogive.ItemBank.read(saved(json.dumps(document), "bank.json"))
        bank = ogive.ItemBank.read(saved(bank.to_json(), "again.json"))
        scores, plain = bank.score(mixed[0]), mixed[1].score(mixed[0])
        assert scores["scaled"].to_numpy() == approx(plain["scaled"].to_numpy().round(-1).clip(400, 600))
        assert scores["level"].to_list() == [
            "merit" if own >= 1 else "pass" if own >= -0.5 else "below pass" for own in plain["theta"]
        ]
        assert bank.by_item().select("status", "n", "topic", "minutes").row(1) == ("retired", 900, "algebra", 1.5)
        assert bank.conversion_table()["total"].max() == mixed[1].conversion_table()["total"].max() - 2

    @pytest.mark.parametrize(
        ("damage", "message"),
        [
            (lambda text: text.replace('"version": 2', '"version": 7'), "format version 7"),
            (lambda text: text.replace('"ability"', '"verbal", "spatial"'), "several factors"),
            (
                lambda text: text.replace('"variance"', '"skew": 1, "variance"'),
                "'skew', which this Ogive does not know",
            ),
            (lambda text: re.sub(r'"variance": [.\d]+', '"variance": 1e308', text), "variance of 1e.308"),
            (lambda text: text.replace('"in use"', '"used"'), "status 'used'"),
            (lambda text: text[:300], "cut short"),
            (lambda text: text.replace('"slope"', '"slop"'), "damaged"),
            (lambda text: text.replace('"graded"', '"2pl"'), "damaged"),
            (lambda text: text.replace('"name": "2"', '"name": "1"'), "more than once"),
        ],
    )
    def test_what_cannot_be_trusted_is_refused(self, mixed, saved, damage, message):
        with pytest.raises(ogive.InputError, match=message):
            ogive.ItemBank.read(saved(damage(mixed[1].to_json()), "bank.json"))


class TestOtherPrograms:
    @pytest.mark.parametrize("program", ["mirt", "catR"])
    @pytest.mark.parametrize("model", ["3pl", "graded", "gpcm"])
    def test_tables_written_for_them_read_back(self, saved, program, model):
        scores = simulated.exam() if model == "3pl" else simulated.survey()
        bank = ogive.calibrate(scores, model).bank
        again = ogive.ItemBank.read(saved(bank.table_for(program).write_csv()), scale=1, lowest=1)
        assert again.score(scores)["theta"].to_numpy() == approx(bank.score(scores)["theta"].to_numpy())

    @pytest.mark.parametrize(
        ("text", "options", "first"),
        [
            ("Items\n\nITEM;A;B\né 1;1,2;-0,5\né 2;0,8;1\n;;\n", {"scale": 1.7}, [2.04, -0.5]),
            ('"","a1","d","g","u"\n"i1",2,1,0.1,0.9\n"i2",1,0,0,1\n', {}, [2, -0.5, 0.1, 0.9]),
            ("1\tv1\t1\t1\t2\t3\t1.0\t-2.0\t2.0\n0\tG\t1\t1\t0\t0.3\t1.5\n", {"lowest": 0}, [2, -0.5, 1]),
            ("a,b1,b2\n1.5,-1,1\n1.1,0,2\n", {"scale": 1, "model": "gpcm", "lowest": 1}, [1.5, -1, 1]),
        ],
    )
    def test_parameter_files(self, saved, text, options, first):
        assert ogive.ItemBank.read(saved(text), **options).parameters()["estimate"].to_list()[: len(first)] == approx(
            first
        )

    @pytest.mark.parametrize(
        ("options", "needed"),
        [({}, "model="), ({"model": "graded"}, "scale="), ({"model": "graded", "scale": 1}, "lowest=")],
    )
    def test_what_a_table_does_not_show_is_asked_for(self, saved, options, needed):
        with pytest.raises(ogive.InputError, match=needed):
            ogive.ItemBank.read(saved("a,b1,b2\n1.5,-1,1\n1.1,0,2\n"), **options)


def test_an_item_reversed_twice_is_as_it_was_given():
    plain = ogive.Responses(simulated.survey(400, 5))
    twice = ogive.Responses(plain.scores, reverse=["2"]).reversed("2")
    assert twice.changes == ("No longer reversed: 2.",)
    assert twice.to_frame().equals(plain.to_frame())
    assert ogive.calibrate(twice).bank.score(plain).equals(ogive.calibrate(plain).bank.score(plain))


def test_names_that_differ_only_in_case_are_different_items(saved):
    rows = {"Q1": -1.0, "q1": 1.0, "Q2": 0.0, "Q3": 0.5}
    bank = ogive.ItemBank.read(saved("item,a,b\n" + "".join(f"{name},1,{b}\n" for name, b in rows.items())), scale=1)
    assert ogive.link(bank, bank).items["displacement"].to_numpy() == approx(0, abs=1e-9)
    with pytest.raises(ogive.InputError, match="could be any of 2 items"):
        bank.score({"Q 1": [0, 1], "Q 2": [1, 1]})


def test_difficulties_alone_are_a_rasch_bank_if_that_is_said(saved):
    path = saved("item,difficulty\nQ1,-1\nQ2,0.5\n")
    with pytest.raises(ogive.InputError, match="model='rasch'"):
        ogive.ItemBank.read(path, scale=1)
    for scale in (1, 1.7):
        bank = ogive.ItemBank.read(path, scale=scale, model="rasch")
        assert bank.expected_scores(0.0)[0] == approx(logistic(scale * np.array([1, -0.5])))


def test_the_coefficients_that_ltm_prints(saved):
    path = saved('"","Gussng","Dffclt","Dscrmn"\n"Item 1",0.1,-1,1.5\n"Item 2",0.2,0.5,0.8\n')
    assert ogive.ItemBank.read(path, scale=1).parameters()["estimate"].to_list() == approx(
        [1.5, -1, 0.1, 0.8, 0.5, 0.2]
    )


def test_a_row_of_means_under_the_parameters_is_no_item(saved):
    bank = ogive.ItemBank.read(saved("item,a,b\nQ1,1,-1\nQ2,2,0\nMean,1.5,-0.5\n"), scale=1)
    assert bank.items == ["Q1", "Q2"]
    assert "Skipped 1 summary row at the foot." in bank.notes
