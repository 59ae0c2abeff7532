"""Whatever one person typed stays out of the HTML and the PDF, and stays in the tables."""

import io
from html import unescape

import numpy as np
import polars as pl
import pytest
import simulated
from pypdf import PdfReader

import ogive
from ogive.analyses.irt import suitable
from ogive.messages import Message, Typed
from ogive.report import sections
from ogive.report.rendering import as_html
from ogive.wording import listing

SECRET = "Zq7"
TYPED = "Zq7 was ill"
LONG = 'Zq7\'s mother wrote to say that "she was ill", and that she will sit the test again next week'
CITIES = {"A": "Paris", "B": "Lyon", "C": "Nice", "D": "Metz"}


def answers(persons=40, spelling=None):
    scores = simulated.binary(simulated.abilities(persons), np.full(3, 2.0), np.full(3, 0.3))
    return {
        name: [(spelling or {}).get(own, own) for own in column] for name, column in simulated.letters(scores).items()
    }


def page(data, **settings):
    html = as_html(ogive.analyze(data, **settings).document)
    assert "could not be made" not in html
    assert "could not be done" not in html
    return html


def cards(data):
    return {block.head.item: block for block in ogive.analyze(data).document.blocks if block.kind == "card"}


def test_typed_answers_are_in_the_tables_and_in_neither_report():
    given = answers()
    given["Q1"][0], given["Q1"][1], given["Q2"][0], given["Q3"][0] = TYPED, LONG, SECRET, "20231234"
    files = ogive.analyze(ogive.Responses(given, key="AAA")).files()
    pdf = "".join(own.extract_text() for own in PdfReader(io.BytesIO(files["report.pdf"])).pages)
    for report in (files["report.html"], pdf):
        assert "(withheld)" in report
        assert SECRET not in report
        assert "20231234" not in report
    assert TYPED in files["options.csv"]


def test_withheld_answers_are_still_counted_and_rare_plain_ones_shown():
    given = answers()
    given["Q1"][:5] = TYPED, TYPED, LONG, "E", "3.14"
    rows = {row[0]: row[1:3] for row in cards(ogive.Responses(given, key="AAA"))["Q1"].table.rows}
    assert (rows["(withheld)"], rows["E"][0], rows["3.14"][0]) == (["3", "8%"], "1", "1")


@pytest.mark.parametrize("rare", ["Novak", "Li Wu", "我是王小明", "I was ill. Maria Lopez"])
def test_one_persons_text_is_withheld_however_like_an_option_it_looks(rare):
    given = answers(spelling=CITIES)
    given["Q1"] = [rare, *("Lyon" if own == "Metz" else own for own in given["Q1"][1:])]
    assert rare not in page(ogive.Responses(given, key=["Paris"] * 3))


def test_an_option_that_the_question_lists_is_shown():
    given = answers(spelling=CITIES)
    given["Q1"][0] = "Aix en Provence"
    data = ogive.Responses(given, key=["Paris"] * 3)
    listed = ogive.Responses.of(data.columns, data.weights, texts={"Q1": "The capital: Paris; Aix en Provence; Lyon"})
    assert ["Aix en Provence" in str(cards(own)["Q1"].table.rows) for own in (data, listed)] == [False, True]


def test_a_sampling_weight_does_not_make_one_answer_common():
    given = answers()
    given["Q1"][0] = TYPED
    assert SECRET not in page(ogive.Responses(given, key="AAA", weights=[50] + [1] * 39))


def test_a_nominal_model_names_no_parameter_after_a_typed_answer():
    given = answers(spelling={"C": "B", "D": "B"})
    given["Q1"][0] = TYPED
    assert SECRET not in page(ogive.Responses(given, key="AAA"), model="nominal")


def test_a_typed_answer_that_became_a_key_is_withheld_from_reasons_changes_and_the_script():
    given = answers(100)
    given["Q1"][given["Q1"].index("B")] = given["Q2"][0] = TYPED
    data = ogive.Responses(given, key="AAA").rekeyed({"Q1": TYPED, "Q2": f"A|{TYPED}"}).rekeyed({"Q2": "A"})
    assert TYPED in ogive.review(data)["reason"][0]
    html = page(data)
    assert "chose the key, (withheld)" in html
    assert SECRET not in html


def test_answers_that_earned_full_marks_are_withheld_from_the_key(saved):
    columns = {"Timestamp": ["2024-01-01"] * 40}
    for name, given in answers(spelling=CITIES).items():
        marks = [f"{int(own == 'Paris')}.00 / 1" for own in given]
        given[given.index("Paris")] = f"Paris, says {SECRET}"
        columns |= {name: given, f"{name} [Score]": marks, f"{name} [Feedback]": [""] * 40}
    data = ogive.read(saved(pl.DataFrame(columns).write_csv()))
    assert SECRET in data.item("Q1").key
    html = page(data.rekeyed({"Q2": "Lyon"}))
    assert "key Paris|(withheld)" in html
    assert SECRET not in html


def test_the_users_own_key_is_shown_however_few_gave_it():
    given = answers()
    given["Q1"] = ["oxidative phosphorylation", *given["Q1"][1:]]
    data = ogive.Responses(given, key=["oxidative phosphorylation", "A", "A"])
    assert "key oxidative phosphorylation" in cards(data)["Q1"].line


def test_a_rating_in_one_persons_words_goes_by_its_score():
    words = {1: "1 - never", 2: "2 - seldom", 3: "3 - often", 4: "4 - always"}
    given = {f"Q{number}": [words[own] for own in column] for number, column in enumerate(simulated.survey(40, 3).T, 1)}
    given["Q1"][0] = f"5 - {TYPED}"
    data = ogive.Responses(given)
    assert [row[0] for row in cards(data)["Q1"].table.rows] == [*words.values(), "5"]
    assert SECRET not in page(data)


@pytest.mark.parametrize("reference", ["north", TYPED])
def test_the_labels_of_tiny_groups_are_withheld(reference):
    region = [TYPED, LONG, *["east"] * 8, *["north", "south"] * 35]
    html = page(ogive.Responses(answers(80), key="AAA"), group=region, reference=reference)
    assert "east" in html
    assert SECRET not in html


@pytest.mark.parametrize("label", [SECRET, LONG])
def test_cells_that_the_user_quoted_are_withheld_from_the_notes_and_the_script(label):
    given = {"name": [label, *(f"Pupil {number}" for number in range(39))]}
    given |= {f"Q{number}": [f"{own:g}" for own in column] for number, column in enumerate(simulated.exam(40, 3).T, 1)}
    given["Q1"][1:4] = TYPED, f"{SECRET} left early", "-"
    data = ogive.Responses(given, not_people=[label], missing=[TYPED, "-"], zero=[f"{SECRET} left early"])
    assert SECRET in " ".join(data.notes)
    document = ogive.analyze(data).document
    assert SECRET not in as_html(document)
    assert "not_people=[WITHHELD], missing=[WITHHELD, '-']" in document.blocks[-1].text


def test_the_cause_of_a_failure_is_told_to_the_user_and_not_to_the_reader(monkeypatch, caplog):
    def fail(*given):
        raise ogive.InputError(TYPED)

    monkeypatch.setattr(suitable, "calibrate", fail)
    monkeypatch.setattr(sections.summary, "tally", fail)
    analysis = ogive.analyze(simulated.exam(40, 3))
    html = as_html(analysis.document)
    assert html.count("could not be") == 2
    assert SECRET not in html
    assert TYPED in " ".join(analysis.notes)
    assert TYPED in caplog.text


def test_an_excuse_that_means_no_rating_is_withheld_from_the_notes():
    words = {1: "Strongly disagree", 2: "Disagree", 3: "Agree", 4: "Strongly agree"}
    given = {f"Q{number}": [words[own] for own in column] for number, column in enumerate(simulated.survey(40, 4).T, 1)}
    given["Q1"][0] = f"{TYPED}, N/A"
    assert SECRET not in page(ogive.Responses(given))


def test_typed_text_in_any_message_is_withheld_unless_it_is_known_to_be_public():
    data = ogive.Responses(answers(spelling=CITIES), key=["Paris"] * 3)
    note = Message("Seen: {}.", listing(map(Typed, ["Lyon", "KEY", "N/A", "ann@example.org", "Lyon|Nice", "Lyon|Zq7"])))
    html = page(ogive.Responses.of(data.columns, data.weights, [note]))
    assert "Seen: 'Lyon', 'KEY', 'N/A', (withheld), 'Lyon|Nice' and (withheld)." in unescape(html)


@pytest.mark.parametrize("scales", [None, {"one": ["Q1", "Q2"], "two": ["Q2", "Q3"]}])
def test_a_key_that_accepts_a_typed_answer_is_withheld_however_it_is_spelt(scales):
    given = answers(100)
    given["Q1"][0] = given["Q2"][1] = "Zq7@example.org"
    given["Q3"][2] = LONG
    data = ogive.Responses(given, key=["A|Zq7@example.org", "A", "A"])
    assert "zq7" not in page(data.rekeyed({"Q2": "A | ZQ7@example.org", "Q3": LONG}), scales=scales).lower()


def test_a_calibrations_notes_withhold_the_label_of_a_tiny_group():
    scores = simulated.exam(400, 12)
    scores[:200, :4] = scores[200:, 8:] = np.nan
    assert SECRET not in page(
        ogive.Responses(scores), group=[TYPED, "north", *["north", "south"] * 199], reference=TYPED
    )
