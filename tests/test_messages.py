import pickle

import pytest

import ogive
from ogive.messages import Message, Option, Typed, rendered
from ogive.wording import listing

SECRET = "I was ill, says Ann Lee"


def withheld(message, *private):
    return rendered(message, quote=lambda text: "(withheld)" if text in private else repr(text))


def test_a_message_keeps_its_data_through_sums_lists_and_pickling():
    message = "{braces} " + Message("Use {missing} for {}", listing([Typed(SECRET), "b"]), missing=[99]) + "."
    message = pickle.loads(pickle.dumps(message))
    assert message == f"{{braces}} Use missing=[99] for {SECRET!r} and b."
    assert message.options == [Option("missing", [99])]
    assert withheld(message, SECRET) == "{braces} Use missing=[99] for (withheld) and b."


def test_typed_text_that_is_cut_short_is_withheld_by_the_whole_of_it():
    message = listing([Typed(SECRET * 5)])
    assert message == repr(SECRET * 5)[:57] + "..."
    assert withheld(message, SECRET * 5) == "(withheld)"


def test_the_label_of_a_row_that_is_no_person_can_be_withheld():
    table = {"id": [*"abcde", SECRET], "Q1": [0, 1, 1, 0, 1, 0], "Q2": [1, 1, 0, 0, 1, 0]}
    note = ogive.Responses(table, not_people=[SECRET]).notes[0]
    assert note == f"Rows that are not people: a row that was named ({SECRET!r})."
    assert withheld(note, SECRET) == "Rows that are not people: a row that was named ((withheld))."


@pytest.mark.parametrize(
    ("key", "private", "shown"),
    [
        (f"A|{SECRET}", SECRET, "A|(withheld)"),
        (f"A | {SECRET}", SECRET, "A |(withheld)"),
        (f"A|{SECRET.lower()}", f"A|{SECRET.lower()}", "(withheld)"),
        ("Bo|Li", "Bo|Li", "(withheld)"),
    ],
)
def test_a_new_key_can_be_withheld_whole_or_in_part(key, private, shown):
    data = ogive.Responses({"Q1": ["A", "B", SECRET, "Bo|Li"], "Q2": [*"ABAB"]}, key="BA")
    (note,) = data.rekeyed({"Q1": key}).changes
    assert f"from B to {key}, which" in note
    assert f"from B to {shown}, which" in withheld(note, private)
