"""A bank's key, pretest items, and answers that a bank has never seen."""

import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import simulated
from pytest import approx

import ogive

SCORES = simulated.exam(600, 12)
NAMES = [f"Q{number}" for number in range(1, 13)]


def sheet(options):
    """Answers with a few blanks, and their key, which goes through the options in turn."""
    right = np.arange(12) % len(options)
    wrong = (right + np.random.default_rng(0).integers(1, len(options), SCORES.shape)) % len(options)
    cells = np.array(options, object)[np.where(SCORES == 1, right, wrong)]
    cells[np.random.default_rng(1).random(cells.shape) < 0.02] = None
    return pl.DataFrame(dict(zip(NAMES, cells.T.tolist(), strict=True))), [options[own] for own in right]


@pytest.mark.parametrize(
    "options",
    [
        list("ABCD"),
        [1, 2, 3, 4],
        [0, 1],
        [1, 2],
        ["true", "false"],
        ["Yes", "No"],
        ["Never", "Sometimes", "Often", "Always"],
    ],
)
@pytest.mark.parametrize("points", [1, 2])
def test_raw_answers_and_scores_both_get_the_right_ability(options, points, tmp_path):
    answers, key = sheet(options)
    data = ogive.Responses(answers, key=key, points=points)
    ogive.calibrate(data).bank.save(tmp_path / "bank.json")
    bank = ogive.ItemBank.read(tmp_path / "bank.json")
    answers.write_csv(tmp_path / "answers.csv")
    forms = [answers, tmp_path / "answers.csv", pl.DataFrame(data.scores, NAMES), ogive.Responses(answers, key=key)]
    forms += [ogive.Responses(answers, items=NAMES)] if options[0] != "A" else []
    for form in forms:
        assert bank.score(form)["theta"].to_numpy() == approx(bank.score(data)["theta"].to_numpy())
    part = bank.score(answers.select(NAMES[:5]))["theta"].to_numpy()
    assert part == approx(bank.score(data.select(NAMES[:5]))["theta"].to_numpy())


def test_one_row_that_may_be_answers_or_scores_is_asked_about():
    answers, key = sheet([0, 1])
    bank = ogive.calibrate(ogive.Responses(answers, key=key)).bank
    row = pl.DataFrame(np.ones((1, 12), int), NAMES)
    with pytest.raises(ogive.InputError, match="may be answers or scores"):
        bank.score(row)
    assert bank.without_key().score(row)["theta"][0] > 1.5
    assert bank.score(ogive.Responses(row, key=bank.key))["theta"][0] < 0.5


def test_marks_beside_keyed_items_are_scored_too():
    answers, key = sheet(list("ABCD"))
    answers = answers.with_columns(Q13=simulated.survey(600, 1)[:, 0])
    data = ogive.Responses(answers, key=key, points={"Q13": 4})
    bank = ogive.calibrate(data).bank
    assert bank.score(answers).equals(bank.score(data))


@pytest.mark.parametrize("entry", ["B", "A|B"])
def test_a_key_that_contradicts_the_banks_is_refused(entry):
    answers, key = sheet(list("ABCD"))
    data = ogive.Responses(answers, key=key)
    bank, stale = ogive.calibrate(data).bank, data.rekeyed({"Q1": entry})
    for use in (bank.score, bank.plausible_values, lambda data: ogive.calibrate(data, anchors=bank)):
        with pytest.raises(ogive.InputError, match=r"key differs from the bank's on Q1 "):
            use(stale)
    assert not bank.without_key().score(stale).equals(bank.score(data))


def test_answers_written_in_another_way_than_the_key_are_refused():
    answers, key = sheet(list("ABCD"))
    with pytest.raises(ogive.InputError, match="nobody gave the answer"):
        ogive.calibrate(ogive.Responses(answers, key=key)).bank.score(sheet(["red", "green", "blue", "pink"])[0])


def test_a_stray_half_mark_does_not_turn_scores_into_answers():
    answers, key = sheet([1, 2, 3, 4])
    bank, scores = ogive.calibrate(ogive.Responses(answers, key=key)).bank, SCORES.copy()
    scores[0, 0] = 0.5
    for form in (ogive.Responses(scores, items=NAMES), pl.DataFrame(scores, NAMES)):
        assert bank.score(form)[1:].equals(bank.without_key().score(ogive.Responses(SCORES, items=NAMES))[1:])


@pytest.mark.parametrize("options", [list("ABCD"), ["true", "false"], ["Yes", "No"], [1, 2, 3, 4], [0, 1, 2, 3]])
def test_a_candidate_alone_gets_the_score_that_they_get_among_others(options):
    answers, key = sheet(options)
    bank = ogive.calibrate(ogive.Responses(answers, key=key)).bank
    alone = [bank.score(answers[row : row + 1])["theta"][0] for row in range(8)]
    assert alone == approx(bank.score(answers)["theta"][:8].to_list(), abs=1e-4)


def test_letters_are_refused_by_a_key_of_numbers_even_for_one_candidate():
    answers, key = sheet([1, 2, 3, 4])
    with pytest.raises(ogive.InputError, match="nobody gave the answer"):
        ogive.calibrate(ogive.Responses(answers, key=key)).bank.score(sheet(list("ABCD"))[0][:1])


def test_right_answers_earn_the_banks_points():
    answers, key = sheet(list("ABCD"))
    bank = ogive.calibrate(ogive.Responses(answers, key=key, points=2)).bank
    assert bank.score(ogive.Responses(np.ones((1, 12)), items=NAMES))["theta"][0] > 1.5


def test_blanks_mean_what_they_did_in_the_calibration():
    answers, key = sheet(list("ABCD"))
    data = ogive.Responses(answers, key=key, blank="missing")
    bank = ogive.calibrate(data).bank
    assert bank.score(answers).equals(bank.score(data))


def test_anchors_mark_raw_answers():
    answers, key = sheet(list("ABCD"))
    bank = ogive.calibrate(ogive.Responses(answers, key=key)).bank
    assert ogive.calibrate(answers, anchors=bank).bank.mean == approx(0, abs=0.02)


def test_a_pickled_bank_holds_its_errors_and_nobodys_answers():
    answers, key = sheet(list("ABCD"))
    named = answers.with_columns(name=pl.format("Pupil {}", pl.int_range(600)))
    bank = ogive.calibrate(ogive.Responses(named, key=key).rekeyed({"Q1": "A"})).bank
    assert len(stored := pickle.dumps(bank)) < 20_000
    assert pickle.loads(stored).to_json() == bank.to_json()


class TestSheetsOfMarks:
    @pytest.fixture
    def marks(self):
        marks = pl.DataFrame(simulated.survey(200, 6) + 1, NAMES[:6])
        return marks, ogive.calibrate(ogive.Responses(marks, points=8)).bank

    def test_a_blank_earns_nothing_and_no_lower_mark_scores_higher(self, marks):
        rows = [[first, first, 4, 4, 4, 4] for first in (None, 0, 1, 2, 3, 5, 7)]
        table = pl.concat([pl.DataFrame(rows, NAMES[:6], orient="row"), marks[0]], how="vertical_relaxed")
        theta = marks[1].score(ogive.Responses(table, items=NAMES[:6], missing=[]))["theta"][:7].to_numpy()
        assert theta[:3] == approx(theta[3])
        assert theta[3] < theta[4] < theta[5] == approx(theta[6])

    def test_a_question_on_which_nobody_has_a_mark_is_asked_about(self, marks):
        row = pl.DataFrame([[5, 5, 5, 5, 5, None]], dict.fromkeys(NAMES[:6], pl.Int64), orient="row")
        with pytest.raises(ogive.InputError, match="Nobody has a mark on 'Q6'"):
            marks[1].score(ogive.Responses(row, items=NAMES[:6]))


def test_answers_to_a_form_with_shuffled_options_are_refused():
    answers, key = sheet(list("ABCD"))
    bank = ogive.calibrate(ogive.Responses(answers, key=key)).bank
    with pytest.raises(ogive.InputError, match="no better than guessing"):
        bank.score(sheet(list("BCAD"))[0])


def test_the_command_line_marks_with_the_banks_key(tmp_path):
    answers, key = sheet(list("ABCD"))
    answers.write_csv(tmp_path / "answers.csv")
    bank = ogive.calibrate(ogive.Responses(answers, key=key)).bank
    bank.save(tmp_path / "bank.json")
    command = [sys.executable, "-m", "ogive", "score", "answers.csv", "--bank", "bank.json", "-o", "scores.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert pl.read_csv(tmp_path / "scores.csv")["theta"].to_numpy() == approx(bank.score(answers)["theta"].to_numpy())


class TestPretestItems:
    @pytest.fixture
    def data(self):
        answers, key = sheet(list("ABCD"))
        return ogive.Responses(answers, key=key, points={"Q3": 0}), ogive.Responses(answers, key=key)

    def test_they_are_analysed_against_the_total_and_are_not_in_it(self, data):
        found, counted, without = map(ogive.classical, (*data, data[1].without("Q3")))
        assert found.persons.equals(without.persons)
        assert found.test.equals(without.test)
        columns = ["difficulty", "item_rest"]
        assert found.items.select(columns).row(2) == approx(counted.items.select(columns).row(2))
        assert found.items.filter(pl.col("item") != "Q3")["item_rest"].to_list() == approx(
            without.items["item_rest"].to_list()
        )
        assert ogive.review(data[0]).row(2)[1] == "keep"

    def test_they_are_calibrated_and_are_in_no_score(self, data, saved):
        fit, counted = map(ogive.calibrate, data)
        bank, others = (
            ogive.ItemBank.read(saved(fit.bank.to_json(), "bank.json")),
            counted.bank.select(set(NAMES) - {"Q3"}),
        )
        assert fit.parameters().equals(counted.parameters())
        expected = others.score(data[1])["theta"].to_numpy()
        for scores in (bank.score(data[0]), bank.score(data[1]), counted.bank.score(data[0])):
            assert scores["theta"].to_numpy() == approx(expected)
            assert set(scores["status"]) == {"ok"}
        assert (bank.conversion_table()["total"].max(), bank.reliability) == (11, approx(others.reliability))
        assert bank.with_status({"Q3": "in use"}).score(data[1]).equals(counted.bank.score(data[1]))

    def test_they_stay_so_as_anchors_until_a_sittings_own_key_counts_them(self, data):
        bank = ogive.calibrate(data[0]).bank.with_status({"Q4": "retired"})
        sittings = [sheet(list("ABCD"))[0], ogive.Responses(SCORES, items=NAMES), data[1]]
        statuses = [ogive.calibrate(own, anchors=bank).bank.by_item()["status"][2:4].to_list() for own in sittings]
        assert statuses == [["pretest", "retired"], ["pretest", "retired"], ["in use", "retired"]]

    def test_an_item_whose_name_differs_only_in_case_still_counts(self):
        data = ogive.Responses(SCORES[:, :5], items=["Q1", "q1", "Q2", "Q3", "Q4"])
        assert ogive.calibrate(data).bank.with_status({"Q1": "pretest"}).score(data)["n_items"][0] == 4

    def test_one_that_only_some_had_leaves_everybody_a_total(self):
        scores = np.vstack([SCORES, np.r_[1, np.full(11, np.nan)]])
        scores[:300, 0] = np.nan
        analysis = ogive.analyze(ogive.Responses(scores, points={"1": 0}))
        assert analysis.persons["total"].to_list() == [*SCORES[:, 1:].sum(axis=1), None]
        assert analysis.items["item_rest"][0] > 0.2
        assert not any("could not be done" in note for note in analysis.notes)


class TestUnseenAnswers:
    @pytest.fixture(scope="class")
    @classmethod
    def pilot(cls):
        ratings = simulated.survey(300, 6)
        ratings[:, 0] = ratings[:, 0].clip(1, 3)
        return ratings, ogive.calibrate(ogive.Responses(ratings, reverse={"2": (1, 4)})).bank

    @pytest.mark.parametrize(("item", "given", "taken"), [(0, 4, 3), (1, 5, 4), (2, 0, 1), (2, 44, np.nan)])
    def test_one_costs_that_person_a_status(self, pilot, item, given, taken):
        (ratings, bank), unseen, nearest = pilot, pilot[0].copy(), pilot[0].copy()
        unseen[0, item], nearest[0, item] = given, taken
        found = bank.score(ogive.Responses(unseen, missing=[]))
        assert found["theta"].to_numpy() == approx(bank.score(nearest)["theta"].to_numpy())
        assert found["status"].to_list() == [f"an answer that the bank has not seen: {item + 1}"] + ["ok"] * 299
        assert ogive.calibrate(ogive.Responses(unseen, missing=[]), anchors=bank).converged
        assert ratings[0, item] != given

    def test_a_top_rating_that_no_item_had_in_the_pilot(self, pilot):
        ratings = pilot[0].copy()
        ratings[:3, 1:] = 5
        assert pilot[1].score(ratings)["theta"].null_count() == 0

    def test_an_abler_cohort_may_often_give_it(self, pilot):
        ratings = simulated.survey(300, 6)
        ratings[:150, 0] = 4
        assert pilot[1].score(ratings)["theta"].null_count() == 0
        assert pilot[1].score(np.array([[5, 1, 5, 5, 4, 4]]))["theta"][0] > 1

    @pytest.mark.parametrize("recoding", [lambda own: own - 1, lambda own: 2 * own])
    @pytest.mark.parametrize("persons", [300, 8])
    def test_another_coding_is_refused(self, pilot, recoding, persons):
        with pytest.raises(ogive.InputError, match="the bank knows only"):
            pilot[1].score(recoding(pilot[0][:persons]))

    def test_a_new_option_is_no_better_than_a_wrong_one(self):
        answers = pl.DataFrame(simulated.letters(SCORES))
        bank = ogive.calibrate(ogive.Responses(answers, key="A" * 12), "nominal").bank
        rows = answers[[0] * 5].with_columns(Q1=pl.Series(["B", "C", "D", "E", None]))
        theta = bank.score(ogive.Responses(rows, key="A" * 12))["theta"]
        assert theta[3:].to_list() == approx([theta[:3].min()] * 2)
        rows = answers.with_columns(Q12=pl.when(pl.int_range(600) % 5 > 1).then("Q12"))
        assert set(bank.score(ogive.Responses(rows, key="A" * 12))["status"]) == {"ok"}
