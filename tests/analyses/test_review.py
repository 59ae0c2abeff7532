import pickle

import numpy as np
import pytest
import simulated

import ogive
from ogive.analyses.examples import example
from ogive.analyses.review import Judgement, review_test
from ogive.analyses.review.finding import Finding, Kind, Verdict
from ogive.analyses.uncertainty import Correlation

THETA = simulated.abilities(600)


def flagged(data):
    return {
        item: found
        for item, verdict, found in ogive.review(data).select("item", "verdict", "finding").rows()
        if verdict != "keep"
    }


def middling():
    a, b = simulated.binary_items(16)
    return simulated.letters(simulated.binary(THETA, a, 0.6 * b))


def exam(**changed):
    return ogive.Responses(middling() | {name: own.tolist() for name, own in changed.items()}, key="A" * 16)


def chosen(chance, answers=("A", "B")):
    return np.where(np.random.default_rng(8).random(600) < chance, *answers)


def test_sound_tests_have_no_flags():
    assert flagged(exam()) == {}
    assert flagged(simulated.survey(600, 10)) == {}


def test_a_wrong_key_is_named_and_nothing_is_changed():
    planted = example("exam")
    data = ogive.Responses(planted.answers, key=planted.key)
    before, row = data.scores, ogive.review(data).filter(item="Q7").row(0, named=True)
    assert (row["verdict"], row["finding"], row["suggested_key"]) == ("fix", "wrong key", "B")
    assert np.array_equal(data.scores, before)
    mended = data.rekeyed({"Q7": "B"})
    assert row["scores_changed"] == (mended.scores != before).sum()
    assert "Q7" not in flagged(mended)


@pytest.mark.parametrize(
    ("column", "finding"),
    [
        (chosen(0.6), "low discrimination"),
        (chosen(simulated.logistic(THETA + 4.5)), "too easy"),
        (np.where(THETA > 1.4, "A", np.random.default_rng(1).choice(list("BCD"), 600)), "too hard"),
        (np.where(THETA + np.random.default_rng(1).normal(size=600) > -0.5, chosen(0.55), "C"), "second answer"),
        (chosen(0.25, ("", np.where(THETA > 0, "A", "B"))), "often blank"),
    ],
)
def test_flaws_in_one_keyed_item(column, finding):
    found = flagged(exam(Q5=column))
    assert list(found) == ["Q5"]
    assert finding in found["Q5"]


def test_near_duplicates_and_items_not_reached():
    answers = {name: np.array(own) for name, own in middling().items()}
    late = {name: chosen(0.2, ("", answers[name])) for name in ("Q15", "Q16")}
    found = flagged(exam(Q2=np.where(np.arange(600) % 30, answers["Q1"], answers["Q2"]), **late))
    assert (found["Q1"], found["Q2"], found["Q15"]) == ("near-duplicate", "near-duplicate", "not reached")


def test_a_distractor_that_nobody_picks_is_mentioned():
    row = ogive.review(exam(Q5=np.where(THETA > 0, "A", chosen(0.5, ("B", "D"))))).row(4, named=True)
    assert row["verdict"] == "keep"
    assert "C (nobody)" in row["reason"]


def test_flaws_in_ratings():
    scores = simulated.survey(1500, 10).astype(int)
    scores[:, 5:9] = 5 - scores[:, 5:9]
    scores[:, 0], scores[:, 4] = np.array([0, 1, 3, 2, 4])[scores[:, 0]], np.array([0, 1, 2, 2, 4])[scores[:, 4]]
    assert flagged(scores) == {
        "1": "disordered categories",
        "5": "unused category",
        **dict.fromkeys("6789", "reversed"),
    }


def test_a_small_class_is_told_that_it_is_small():
    table = ogive.review(simulated.exam(15, 10))
    assert table["reason"].str.contains("too few to tell").sum() >= 5
    assert (table["verdict"] == "fix").sum() == 0


def miskeyed_marks(seed, persons=35):
    """The first item's marks go to those who chose one of its three distractors."""
    random = np.random.default_rng(seed)
    right = simulated.binary(simulated.abilities(persons, seed), 1.3, random.normal(-0.4, 0.8, 20), 0.2, seed=[seed, 1])
    right[:, 0] = (right[:, 0] == 0) & (random.random(persons) < 1 / 3)
    return right


@pytest.mark.parametrize(
    "marked",
    [
        lambda right: right,
        lambda right: right * np.resize([2, 0.5, 1], 20),
        lambda right: np.nan_to_num(simulated.with_gaps(1.25 * right - 0.25, 0.05)),
        lambda right: simulated.with_gaps(right, 0.05),
    ],
    ids=["0 or 1", "unequal points", "negative marks and blanks", "gaps"],
)
def test_most_wrong_keys_are_found_in_a_small_class_from_marks_alone(marked):
    tables = [ogive.review(marked(miskeyed_marks(seed))) for seed in range(30)]
    fix = np.array([(table["verdict"] == "fix").to_list() for table in tables])
    assert fix[:, 0].sum() >= 15
    assert fix[:, 1:].sum() <= 1
    assert all("key" in table["reason"][0] for table in tables if table["verdict"][0] == "fix")
    assert not any(table["suggested_key"].count() for table in tables)


def test_marks_beside_keyed_items_are_weighed_against_those():
    right = miskeyed_marks(0)
    answers = simulated.letters(right) | {"Q1": right[:, 0].tolist()}
    assert flagged(ogive.Responses(answers, key=["", *"A" * 19], items=list(answers)))["Q1"] == "wrong key"


def test_rare_symptoms_and_hard_questions_are_no_wrong_keys():
    for seed in range(10):
        theta = simulated.abilities(40, seed)
        checklist = simulated.binary(theta, 1.5, np.linspace(1.2, 3, 15), seed=seed)
        ratings = np.column_stack([simulated.survey(40, 8, seed) - 1, np.arange(40) == 0])
        spread = simulated.binary(theta, 1.5, np.linspace(-3, 3, 30), seed=seed)
        for scores in (checklist, ratings, spread):
            assert not ogive.review(scores)["finding"].str.contains("wrong key").any()


def test_an_item_that_runs_backward_is_told_so_whatever_its_verdict():
    verdicts = set()
    for seed in range(30):
        scores = simulated.survey(25, 8, seed)
        scores[:, 0] = simulated.graded(-simulated.abilities(25, seed), [0.6], simulated.thresholds(1), seed)[:, 0]
        if ogive.classical(scores).items["item_rest"][0] < -0.05:
            row = ogive.review(scores).row(0, named=True)
            assert "backward" in row["reason"]
            assert "key" in row["reason"]
            verdicts.add(row["verdict"])
    assert verdicts == {"fix", "review", "keep"}


@pytest.mark.parametrize("mirrored", [False, True])
def test_where_half_run_backward_the_order_of_the_columns_does_not_choose_the_half(mirrored):
    scores = simulated.survey(200, 6)
    scores[:, 1::2] = 5 - scores[:, 1::2]
    if mirrored:  # both halves then have the same means
        scores = np.vstack([scores, 5 - scores])
    columns = {f"Q{number}": column for number, column in enumerate(scores.T, 1)}
    orders = [np.random.default_rng(seed).permutation(list(columns)).tolist() for seed in range(6)]
    first, *others = (
        ogive.review(ogive.Responses({name: columns[name] for name in own})).sort("item") for own in orders
    )
    assert all(first.equals(other) for other in others)
    assert first.filter(verdict="fix")["reason"].str.contains("Half of the items run each way").to_list() == [True] * 3


def test_several_traits_are_named_and_verdicts_withheld():
    scores = np.hstack([simulated.survey(400, 6, seed=1), simulated.survey(400, 5, seed=2)])
    found = review_test(ogive.Responses(scores))
    assert found.grouping == [list("123456"), ["7", "8", "9", "10", "11"]]
    assert set(found.table["finding"]) == {"not judged"}
    named = ogive.Responses(scores, scales=dict(zip("xy", found.grouping, strict=True)))
    assert set(ogive.review(named)["finding"]) == {"sound"}


def test_items_of_unlike_difficulty_are_one_trait():
    scores = simulated.binary(simulated.abilities(5000), np.full(20, 2.5), np.repeat([-1.3, 1.3], 10))
    assert review_test(ogive.Responses(scores)).grouping == []


def test_an_item_that_runs_backward_is_told_so_where_the_items_measure_two_things():
    scores = np.hstack([simulated.exam(600, 8), simulated.exam(600, 8, seed=1)])
    scores[:, 0] = 1 - scores[:, 0]
    verdicts = ogive.review(scores)
    assert verdicts["finding"][0] == "not judged; may run backward"


def test_findings_are_codes_with_their_evidence_and_survive_pickling():
    data = exam(Q5=chosen(simulated.logistic(-THETA), ("A", np.random.default_rng(1).choice(list("BCD"), 600))))
    result = pickle.loads(pickle.dumps(review_test(data)))
    (judged,) = result.flagged
    assert (judged.item, judged.verdict) == ("Q5", Verdict.FIX)
    assert result.table.equals(ogive.review(data))
    sound = result.judgements["Q1"].findings[0]
    assert sound.kind is Kind.SOUND
    assert sound.evidence[0].estimate == pytest.approx(ogive.classical(data).items["item_rest"][0])


def test_a_graver_finding_silences_those_that_it_contradicts():
    item_rest = Correlation(-0.3, 0.05)
    unsure = Finding(Verdict.KEEP, Kind.TOO_FEW_TO_TELL, (item_rest, 9))
    backward = Finding(Verdict.FIX, Kind.NEGATIVE_DISCRIMINATION, (item_rest,))
    alone, both = Judgement.of("Q1", [unsure]), Judgement.of("Q1", [unsure, backward])
    assert (alone.verdict, alone.shown_verdict, both.shown_verdict) == (Verdict.KEEP, Verdict.UNSURE, Verdict.FIX)
    assert both.findings == (backward,)
    assert both.reason.startswith("It runs backward: high scorers do worse on it (item-rest correlation -0.30, 95%")
