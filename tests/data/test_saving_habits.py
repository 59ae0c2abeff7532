"""The same data, saved as people save it, gives the same result."""

import numpy as np
import pytest

import ogive

NAMES = ["id", "Übung 1", "Übung 2", "Übung 3", "Übung 4"]
IDS = ["007", "008", "Zoé", "010", "011", "012"]
LETTERS = ["ABCD", "ABDD", "BBCA", "CACD", "ADCB", "ABCC"]
SCORES = np.array([[letter == key for letter, key in zip(row, "ABCD", strict=True)] for row in LETTERS], float)
WORDS = dict(zip("ABCD", ["Strongly disagree", "Disagree", "Agree", "Strongly agree"], strict=True))


def written(rows, separator=",", end="\n", encoding="utf-8", case=str, pad="", top="", bottom="", quote=""):
    def cell(text, place):
        text = case(text) if place else text
        text = text.replace(".", ",") if separator == ";" else text
        return f"{quote}{pad}{text}{pad}{quote}"

    lines = [
        separator.join(cell(text, row and column) for column, text in enumerate(cells))
        for row, cells in enumerate(rows)
    ]
    blank = separator * (len(rows[0]) - 1)
    return (
        (top.format(blank=blank) + "\n".join(lines) + "\n" + bottom.format(blank=blank))
        .replace("\n", end)
        .encode(encoding)
    )


HABITS = pytest.mark.parametrize(
    "habit",
    [
        {},
        {"separator": ";", "encoding": "cp1252", "end": "\r\n"},
        {"separator": "\t", "encoding": "utf-16"},
        {"separator": "|"},
        {"end": "\r", "encoding": "utf-8-sig"},
        {"case": str.lower, "pad": " "},
        {"case": str.upper, "quote": '"'},
        {"top": "Results of the spring exam\n\n"},
        {"top": "Spring exam{blank}\n{blank}\n", "bottom": "{blank}\n\n"},
    ],
)


def table(cells):
    return [NAMES, *([person, *row] for person, row in zip(IDS, cells, strict=True))]


def assert_read(data, scores):
    assert (data.items, data.persons) == (NAMES[1:], IDS)
    assert np.array_equal(data.scores, scores)


@HABITS
def test_keyed_file(saved, habit):
    assert_read(ogive.read(saved(written(table(LETTERS), **habit)), key="ABCD"), SCORES)


@HABITS
def test_scored_file(saved, habit):
    assert_read(ogive.read(saved(written(table((1.5 * SCORES).astype(str)), **habit))), 1.5 * SCORES)


@HABITS
def test_ratings_file(saved, habit):
    data = ogive.read(saved(written(table([[WORDS[letter] for letter in row] for row in LETTERS]), **habit)))
    assert_read(data, [["ABCD".index(letter) + 1 for letter in row] for row in LETTERS])


@HABITS
def test_key_file(saved, habit):
    key = saved(written([["item", "key"], *list(zip(NAMES[1:], "ABCD", strict=True))[::-1]], **habit), "key.csv")
    assert_read(ogive.read(saved(written(table(LETTERS))), key=key), SCORES)


@HABITS
def test_parameter_table(saved, habit):
    rows = [["item", "a", "b"], ["Übung 1", "1.25", "-0.5"], ["Übung 2", "0.8", "1.5"], ["Übung 3", "2", "0"]]
    bank = ogive.ItemBank.read(saved(written(rows, **habit)), scale=1)
    assert bank.items == NAMES[1:4]
    assert bank.parameters()["estimate"].to_list() == pytest.approx([1.25, -0.5, 0.8, 1.5, 2, 0])


@pytest.mark.parametrize(("right", "wrong"), [("\N{CHECK MARK}", "\N{BALLOT X}"), ("\N{EURO SIGN}", "\N{POUND SIGN}")])
def test_utf_8_that_is_mostly_symbols_is_still_utf_8(saved, right, wrong):
    data = ogive.read(saved("Q1,Q2\n" + f"{right},{wrong}\n{right},{right}\n" * 50), key=[right, right])
    assert data.scores.tolist() == [[1, 0], [1, 1]] * 50


def test_a_pasted_code_block_has_no_extra_person(saved):
    data = ogive.read(saved("```csv\nQ1,Q2,Q3\nA,B,C\nB,B,C\nA,A,B\n```\n"), key="ABC")
    assert data.totals.total.tolist() == [3, 2, 1]
