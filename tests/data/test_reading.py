import inspect
import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import simulated
import xlsxwriter
from numpy import nan
from numpy.testing import assert_array_equal
from writers import WRITERS

import ogive
from ogive.data import limits

ANSWERS = "id,Q1,Q2,Q10\n01,A,1,BD\n02,c,01,DB\n03,B,2,B\n"


class TestKeys:
    @pytest.mark.parametrize("key", [["A|C", "01", "BD"], "A|C, 1, DB", {"Q10": "BD", "Q1": "A|C", "Q2": 1}])
    def test_several_answers_several_marks_and_padded_numbers(self, saved, key):
        assert_array_equal(ogive.read(saved(ANSWERS), key=key).scores, [[1, 1, 1], [1, 1, 1], [0, 0, 0]])

    def test_a_file_sorted_as_text_with_points(self, saved):
        key = saved("item,points,key\nQ1,2,A\nQ10,0.5,BD\nQ2,1,2\n", "key.csv")
        assert_array_equal(ogive.read(saved(ANSWERS), key=key).scores, [[2, 0, 0.5], [0, 0, 0.5], [0, 1, 0]])

    def test_points_by_option(self, saved):
        data = ogive.read(saved(ANSWERS), key="A 1 BD", points={"Q2": 3})
        assert_array_equal(data.scores[0], [1, 3, 1])
        assert ogive.classical(data).items["difficulty"][1] == pytest.approx(2 / 3)

    def test_a_key_that_nobody_chose_is_a_note(self, saved):
        assert "Nobody gave the key's answer to Q1" in " ".join(ogive.read(saved(ANSWERS), key="E 1 BD").notes)

    def test_a_key_of_the_wrong_length(self, saved):
        with pytest.raises(ogive.InputError, match="key has 2 entries"):
            ogive.read(saved(ANSWERS), key=["A", "1"])


class TestVersions:
    TEXT = "id,version,Q1,Q2,Q3\n1,A,A,B,C\n2,B,C,A,D\n3,B,C,A,B\n4,A,D,B,C\n"

    def test_one_key_for_several_is_refused(self, saved):
        with pytest.raises(ogive.InputError, match="versions A and B"):
            ogive.read(saved(self.TEXT), key="ABC")

    def test_one_is_picked(self, saved):
        assert ogive.read(saved(self.TEXT), key="CAB", version="b").persons == ["2", "3"]

    def test_they_are_mapped_onto_the_same_items(self, saved):
        mapping = saved(
            "version,position,item,key\nA,1,Q1,A\nA,2,Q2,B\nA,3,Q3,C\nB,3,Q2,B\nB,1,Q3,C\nB,2,Q1,A\n", "versions.csv"
        )
        data = ogive.read(saved(self.TEXT), versions=mapping)
        assert_array_equal(data.scores, [[1, 1, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
        assert data.item("Q2").options == ("B", "D")

    def test_with_shuffled_options_only_scores_are_kept(self, saved):
        data = ogive.read(saved(self.TEXT), versions={"A": {"key": "ABC"}, "B": {"key": "CAD", "items": [2, 3, 1]}})
        assert_array_equal(data.scores, [[1, 1, 1], [1, 1, 1], [0, 1, 1], [0, 1, 1]])
        assert data.item("Q1").key is None


class TestRatings:
    def test_items_are_numbered_alike_when_one_lacks_a_rating(self):
        data = ogive.Responses({"x": ["Never", "Always", "Don't know"], "y": ["Rarely", "often", "Sometimes"]})
        assert_array_equal(data.scores, [[1, 2], [5, 4], [nan, 3]])
        assert data.item("x").options == ("Never", "Always")

    def test_numbered_words(self):
        data = ogive.Responses({"Q1": ["1 - low", "3", "5 - high"], "Q2": ["2", "5 - high", "4"]})
        assert_array_equal(data.scores, [[1, 2], [3, 5], [5, 4]])

    def test_unknown_words_need_levels(self):
        table = {"Q1": ["nie", "oft", "selten"], "Q2": ["oft", "oft", "nie"]}
        with pytest.raises(ogive.InputError, match="levels="):
            ogive.Responses(table)
        assert_array_equal(ogive.Responses(table, levels=["nie", "selten", "oft"]).scores, [[1, 3], [3, 3], [2, 1]])

    def test_a_misspelt_word_is_named(self):
        with pytest.raises(ogive.InputError, match="row 4, column 'Q1' holds 'Agre'"):
            ogive.Responses(
                {"Q1": ["Agree", "Disagree", "Neutral", "Agre"], "Q2": ["Agree", "Agree", "Disagree", "Neutral"]}
            )

    @pytest.mark.parametrize("code", [99, -9, 9])
    def test_a_stray_code_stops_the_read(self, code):
        scores = simulated.survey(40, 4)
        scores[7, 1] = code
        with pytest.raises(ogive.InputError, match=rf"missing=\[{code}\]"):
            ogive.Responses(scores)
        assert np.isnan(ogive.Responses(scores, missing=[code]).scores[7, 1])

    def test_spss_codes_and_labels(self, tmp_path):
        frame = pd.DataFrame({"sex": [1, 2, 1], "v1": [1, 2, 8], "v2": [2, 9, 1]})
        labels = {"sex": {1: "f", 2: "m"}, "v1": {1: "no", 2: "yes"}}
        pyreadstat.write_sav(
            frame,
            str(tmp_path / "s.sav"),
            variable_value_labels=labels,
            missing_ranges={"v1": [8], "v2": [{"lo": 7, "hi": 9}]},
        )
        data = ogive.read(tmp_path / "s.sav")
        assert_array_equal(data.scores, [[1, 2], [2, nan], [nan, 1]])
        assert (data.item("v1").options, data.variables["sex"].to_list()) == (("no", "yes"), ["f", "m", "f"])


class TestLayouts:
    def test_long_data_stays_sparse_and_keeps_its_variables(self, saved):
        data = ogive.read(saved("item,id,resp,sex,rt\nb,p2,1,f,3\na,p1,0,m,4\na,p2,1,f,5\nc,p3,1,f,1\n"))
        assert (data.items, data.persons, data.variables.columns) == (["b", "a", "c"], ["p2", "p1", "p3"], ["sex"])
        assert_array_equal(data.scores, [[1, 1, nan], [nan, 0, nan], [nan, nan, 1]])
        assert [len(item.answers.codes) for item in data.columns] == [1, 2, 1]

    def test_long_data_with_a_key_and_a_bad_cell(self, saved):
        path = saved("student,question,answer\n1,a,B\n1,b,\n2,a,C\n3,b,A\n")
        assert_array_equal(ogive.read(path, key={"a": "B", "b": "A"}).scores, [[1, 0], [0, nan], [nan, 1]])
        with pytest.raises(ogive.InputError, match="line 5, column 'b'"):
            ogive.read(saved("id,item,resp\n1,a,1\n1,b,0\n2,a,1\n2,b,x\n"))

    def test_transposed(self, saved):
        data = ogive.read(saved("task,small,large\nt1,0.0,1.0\nt2,1.0,1.0\nt3,0.0,0.0\n"), layout="transposed")
        assert (data.items, data.persons) == (["t1", "t2", "t3"], ["small", "large"])
        assert_array_equal(data.scores, [[0, 1, 0], [1, 1, 0]])

    @pytest.mark.parametrize(("attempt", "first"), [(None, [0, 1]), ("last", [1, 1]), ("all", [1, 0, 1])])
    def test_attempts_listed_newest_first(self, saved, attempt, first):
        path = saved("name,id,attempt,1: x,1.0,2: y,1.0\nKim,7,2,a,1,b,1\nKim,7,1,c,0,b,1\nLee,8,1,a,1,,\n")
        assert ogive.read(path, attempt=attempt).scores[:, 0].tolist() == first

    def test_moodle_orders_attempts_by_their_start_and_keeps_ungraded_apart(self, saved):
        header = (
            "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00\n"
        )
        rows = [
            "Lee,Kim,k@example.com,Finished,2 March 2025  9:00 AM,x,x,2.00,1.00,1.00",
            "Lee,Kim,k@example.com,Finished,28 February 2025  9:00 PM,x,x,Not yet graded,-,Requires grading",
            "Ali,Sam,s@example.com,Finished,1 March 2025  9:00 AM,x,x,1.00,1.00,0.00",
            "Overall average,,,,,,,1.50,0.67,0.50",
        ]
        assert_array_equal(ogive.read(saved(header + "\n".join(rows))).scores, [[0, nan], [1, 0]])

    @pytest.mark.parametrize("layout", ["canvas", "zipgrade", "google forms", "moodle responses"])
    def test_exports_keep_answers_beside_points(self, saved, layout):
        data = ogive.read(saved(WRITERS[layout](["1", "2", "3"], np.array([["A", "B"], ["C", "A"], ["", "A"]]), None)))
        assert (data.columns[0].key, data.columns[0].options) == ("A", ("A", "C", "(blank)"))
        assert data.rekeyed({data.items[0]: "C"}).scores[:, 0].tolist() == [0, 1, 0]

    def test_iteman_keeps_omitted_and_not_reached_apart(self, saved):
        data = ogive.read(saved("005 o N 03\nABCDA\n44444\nYYNYY\np1 A2CoA\np2 BBCNN\np3 ABADB\n"))
        assert data.items == ["1", "2", "4", "5"]
        assert_array_equal(data.scores, [[1, 1, 0, 1], [0, 1, nan, nan], [1, 1, 1, 0]])

    def test_strings_without_a_space_after_the_id(self, saved):
        assert ogive.read(saved("001ABCDAB\n002 BCDAA\n013ABCD\n"), key="ABCDAB", blank="wrong").scores.sum(
            axis=1
        ).tolist() == [6, 4, 4]
        digits = saved("".join(f"{person:03}{person % 2}10110\n" for person in range(30)))
        with pytest.raises(ogive.InputError, match="id_width="):
            ogive.read(digits)
        assert ogive.read(digits, id_width=3).scores.shape == (30, 6)

    @pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
    def test_frames_go_through_the_same_rules(self, make):
        data = ogive.Responses(make({"student": ["07", "08"], "gender": [0, 1], "Q1": [1, 0], "Q2": [None, 1]}))
        assert (data.items, data.persons) == (["Q1", "Q2"], ["07", "08"])
        assert_array_equal(data.scores, [[1, nan], [0, 1]])

    def test_weights_follow_their_rows(self, saved):
        data = ogive.read(
            saved("id,n,Q1,Q2\nKey,1,A,B\n1,3,A,B\n2,0,A,C\n3,2,C,B\n".replace("Key,1", "Key,")), frequencies="n"
        )
        assert (data.persons, data.weights.each.tolist()) == (["1", "3"], [3, 2])


class TestRefusals:
    def test_rows_of_the_wrong_length(self, saved):
        with pytest.raises(ogive.InputError, match="line 3 has 4 cells"):
            ogive.read(saved("id,Q1,Q2\n1,0,1\n2,1,1,0\n3,1,0\n"))
        assert "too few cells" in " ".join(ogive.read(saved("id,Q1,Q2\n1,0,1\n2,1\n3,1,0\n")).notes)

    def test_two_sheets_of_answers(self, saved):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content) as book:
            for name in ("May", "June"):
                pl.DataFrame({"id": [1, 2, 3], "Q1": [0, 1, int(name == "May")], "Q2": 1}).write_excel(book, name)
        path = saved(content.getvalue(), "book.xlsx")
        with pytest.raises(ogive.InputError, match="sheet="):
            ogive.read(path)
        assert ogive.read(path, sheet="june").scores[:, 0].tolist() == [0, 1, 0]

    def test_a_stray_cell_far_away(self, saved):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", 1)
            sheet.write("XFD1048576", 1)
        with pytest.raises(ogive.InputError, match="cells in a sheet"):
            ogive.read(saved(content.getvalue(), "book.xlsx"))

    @pytest.mark.parametrize(
        ("what", "layout"),
        [
            ("bytes", "scored"),
            ("columns", "scored"),
            ("bytes when unpacked", "xlsx"),
            ("cells", "parquet"),
            ("different answers", "key row"),
        ],
    )
    def test_limits(self, monkeypatch, saved, tmp_path, what, layout):
        path = saved(
            WRITERS[layout](["1", "2", "3"], np.array([["A", "B"], ["C", "A"], ["B", "A"]]), tmp_path / "scratch")
        )
        monkeypatch.setitem(limits.LIMITS, what, 2)
        with pytest.raises(ogive.InputError, match=f"{what}, and the limit is 2"):
            ogive.read(path)


def test_the_first_person_of_rs_write_table_is_no_header(saved):
    rows = "".join(f'"P_{own}" 1.3{own}{own} 0.8{own} 0.{own}7 1.{own}\n' for own in range(6))
    data = ogive.read(saved('"x1" "x2" "x3" "x4"\n' + rows, "table.txt"))
    assert (data.persons[0], data.items) == ("P_0", ["x1", "x2", "x3", "x4"])


@pytest.mark.parametrize("call", [ogive.read, ogive.Responses, ogive.Partitions])
def test_the_signature_lists_each_option_and_a_docstring_explains_it(call):
    _, *options = inspect.signature(call).parameters.values()
    assert {"key", "missing", "versions"} <= {option.name for option in options}
    assert ("sheet" in inspect.signature(call).parameters) == (call is ogive.read)
    headings = re.findall(r"^(\w+(?:, \w+)*)$", inspect.getdoc(ogive.read) + inspect.getdoc(ogive.Responses), re.M)
    for option in options:
        assert (option.kind, option.default) == (option.KEYWORD_ONLY, None)
        assert option.annotation is not option.empty
        assert option.name in ", ".join(headings).split(", ")


@pytest.mark.parametrize("text", ["item\nQ1\nQ2\nQ3\n", "Q1,Q2,Q3\n"])
def test_a_key_of_item_names_alone_is_refused(saved, text):
    answers = {"Q1": [*"ABAB"], "Q2": [*"BBCA"], "Q3": [*"CCAB"]}
    with pytest.raises(ogive.InputError, match="names the items, but not their answers"):
        ogive.Responses(answers, key=saved(text, "key.csv"))


def test_a_key_may_be_spelt_like_the_items_names(saved):
    answers = {"A": [*"ABAB"], "B": [*"CBBA"], "C": [*"CBAB"]}
    data = ogive.Responses(answers, key=saved("A,B,C\n", "key.csv"), items=[*"ABC"])
    assert data.scores.sum(axis=0).tolist() == [2, 2, 1]
