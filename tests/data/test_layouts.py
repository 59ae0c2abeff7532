"""The traps of each program's export, in made-up files. `test_properties` reads back a plain one of each."""

import io
import json

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from numpy import nan
from numpy.testing import assert_array_equal
from writers import WRITERS

import ogive
from ogive.report.rendering import as_html

MOODLE = "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/2.00,"
STARTED = "Finished,1 March 2025  9:05 AM,x,x"
ANSWERS = np.array([list("ABA"), list("CAA"), list("AAB"), list("AAA")])


def written(saved, layout):
    return saved(WRITERS[layout](["01", "02", "03", "04"], ANSWERS, None))


class TestWhatIsKept:
    @pytest.mark.parametrize(
        "layout", ["brightspace", "blackboard", "canvas", "canvas new quizzes", "microsoft forms", "kahoot raw"]
    )
    def test_the_wording_and_the_answers(self, saved, layout):
        data = ogive.read(written(saved, layout))
        assert [data.texts[name][:5] for name in data.items] == ["Which"] * 3
        assert (data.columns[0].key, data.columns[0].options) == ("A", ("A", "C"))

    @pytest.mark.parametrize(
        ("layout", "columns"),
        [
            ("brightspace", ["Org Defined ID", "Username", "FirstName", "LastName"]),
            ("moodle grades", ["Surname", "First name", "ID number"]),
            ("canvas", ["name", "id"]),
            ("gradescope", ["Name", "SID"]),
        ],
    )
    def test_names_and_every_id(self, saved, layout, columns):
        roster = ogive.read(written(saved, layout)).without([]).roster
        assert roster.columns == columns
        assert "01" in roster.row(0)

    def test_a_second_header_of_wordings_reaches_the_report_as_text(self, saved):
        rows = "".join(f"{row},{row % 2},{row % 3 // 2},{row // 4}\n" for row in range(8))
        data = ogive.read(saved(f"id,Q1,Q2,Q3\n,Is <b>1</b> odd?,Is 2 even?,Is 3 prime?\n{rows}"))
        assert (len(data), data.texts["Q2"]) == (8, "Is 2 even?")
        assert "Is &lt;b&gt;1&lt;/b&gt; odd?" in as_html(ogive.analyze(data).document)


class TestQuizzes:
    def test_moodle_random_questions_with_shuffled_options(self, saved):
        header = MOODLE + "Question 1,Response 1,Right answer 1,Question 2,Response 2,Right answer 2\n"
        rows = [
            f"Lee,Kim,k@example.com,{STARTED},1.00,Hard? : flint; chalk,flint,flint,Soft? : flint; chalk,flint,chalk",
            f"Ali,Sam,s@example.com,{STARTED},1.00,Dark? : coal; salt,-,coal,Hard? : chalk; flint,flint,flint",
        ]
        data = ogive.read(saved(header + "\n".join(rows)))
        assert [name[:4] for name in data.items] == ["Hard", "Dark", "Soft"]
        assert_array_equal(data.scores, [[1, nan, 0], [1, 0, nan]])

    def test_moodle_right_answers_that_vary_with_no_question_to_go_by(self, saved):
        header = MOODLE + "Response 1,Right answer 1,Response 2,Right answer 2\n"
        rows = f"Lee,Kim,k@example.com,{STARTED},2.00,a,a,b,b\nAli,Sam,s@example.com,{STARTED},1.00,b,b,c,a\n"
        with pytest.raises(ogive.InputError, match="keys differ by position"):
            ogive.read(saved(header + rows))

    def test_moodle_typed_answers_that_equal_text_does_not_mark(self, saved):
        header = MOODLE + "Response 1,Right answer 1,Response 2,Right answer 2\n"
        rows = (
            f"L{row},K,{row}@example.com,{STARTED},{row % 2 + (row < 9)},{'ab'[row % 2]},b,3.1{row},3.14\n"
            for row in range(20)
        )
        with pytest.raises(ogive.InputError, match="'Response 2' cannot be marked") as caught:
            ogive.read(path := saved(header + "".join(rows)))
        assert ogive.read(path, **caught.value.choices["It is no item"]).items == ["Response 1"]

    @pytest.mark.parametrize(
        "dates",
        [("2. April 2024 09:10", "28. März 2024 19:10"), ("martes, 2 de abril de 2024, 9:10", "2024-03-28 9:10")],
    )
    def test_moodle_attempts_with_dates_in_other_languages(self, saved, dates):
        rows = (f'Lee,Kim,k@example.com,Beendet,"{own}",x,x,{at},{at},0\n' for at, own in enumerate(dates))
        assert ogive.read(saved(MOODLE + "F 1 /1.00,F 2 /1.00\n" + "".join(rows))).scores.tolist() == [[1, 0]]

    def test_moodle_marks_without_the_columns_before_them(self, saved):
        rows = "".join(f"{row},{row % 2},-,1\n" for row in range(4))
        data = ogive.read(saved(f"ID,Q. 1 /1.00,Q. 2 /1.00,Q. 3 /1.00\n{rows},0.5,0,1\n"))
        assert data.scores.tolist() == [[0, 0, 1], [1, 0, 1]] * 2

    def test_random_questions_that_differ_only_in_their_numbers(self, saved):
        fields = ",".join(f"{own} {at}" for at in (1, 2) for own in ("Question", "Possible Points", "Auto Score"))
        rows = "".join(f"u{row},What is {row} + 1?,1,1,What is {(row + 1) % 20} + 1?,1,0\n" for row in range(20))
        assert len(ogive.read(saved(f"Username,{fields}\n{rows}")).items) == 20

    def test_a_moodle_question_that_is_worth_nothing(self, saved):
        rows = f"Lee,Kim,k@example.com,{STARTED},1.00,1.00,-,-\nAli,Sam,s@example.com,{STARTED},2.00,1.00,-,1.00\n"
        data = ogive.read(saved(MOODLE + "Q. 1 /1.00,Q. 2 /0.00,Q. 3 /1.00\n" + rows))
        assert (data.items, data.scores.tolist()) == (["Q. 1", "Q. 3"], [[1, 0], [1, 1]])

    def test_brightspace_attempts_and_shuffled_questions(self, saved):
        text = (
            "Username,Attempt #,Q #,Q Text,Answer,Answer Match,Score,Out Of\n"
            "kim,2,1,Hard?,flint,Checked,2,2\nkim,2,2,Soft?,chalk,chalk,1,1\n"
            "kim,1,1,Soft?,chalk,talc,0,1\nkim,1,2,Hard?,flint,Checked,2,2\n"
            "sam,1,1,Hard?,flint,UnChecked,0,2\nsam,1,2,Soft?,chalk,chalk,,1\n"
        )
        data = ogive.read(saved(text))
        assert (data.persons, data.items) == (["kim", "sam"], ["Hard?", "Soft?"])
        assert_array_equal(data.scores, [[2, 0], [0, nan]])

    def test_brightspace_questions_that_only_their_options_tell_apart(self, saved):
        given = [("kim", 1, "ab", 1), ("kim", 2, "cd", 0), ("sam", 1, "dc", 0), ("sam", 2, "ba", 1)]
        rows = (f"{who},{at},True?,{own},UnChecked,{score}\n" for who, at, options, score in given for own in options)
        data = ogive.read(saved("Username,Q #,Q Text,Answer,Answer Match,Score\n" + "".join(rows)))
        assert data.scores.tolist() == [[1, 0], [1, 0]]

    def test_moodle_calculated_questions_and_semicolons_in_every_row(self, saved):
        header = MOODLE + "Question 1,Response 1,Right answer 1,Question 2,Response 2,Right answer 2\n"
        rows = (
            f'L,K,{row}@example.com,{STARTED},2.00,Halve {row % 3 * 2 + 1},"{row % 3},5",{row % 3}.5,Hard?: a; b,a,a\n'
            for row in range(12)
        )
        assert ogive.read(saved(header + "".join(rows))).scores.tolist() == [[1, 1]] * 12

    def test_moodle_a_second_answer_that_earned_the_mark(self, saved):
        header = MOODLE + "Response 1,Right answer 1,Response 2,Right answer 2\n"
        rows = (
            f"L,K,{row}@example.com,{STARTED},{row % 2 + (row % 3 > 0)},{'ab'[row % 2]},b,{own},colour\n"
            for row, own in enumerate(["red", "color", "colour"] * 8)
        )
        with pytest.raises(ogive.InputError, match="'Response 2' cannot be marked"):
            ogive.read(saved(header + "".join(rows)))

    def test_microsoft_forms_with_feedback_before_the_points(self, saved):
        text = "ID,A?,Points - A?,B?,Feedback - B?,Points - B?,C?,Points - C?\n1,x,1,y,Good,2,z,\n2,w,0,y,,2,v,\n"
        assert ogive.read(saved(text)).scores.tolist() == [[1, 2], [0, 2]]

    def test_a_canvas_gradebook_without_its_ids(self, saved):
        text = ",Student,Lab (11),Test (12),Final Score\n0,Points Possible,10,100,\n1,Kim,9,EX,90\n2,Sam,7,81,80\n"
        data = ogive.read(saved(text))
        assert (data.persons, data.totals.highest) == (["Kim", "Sam"], 110)
        assert_array_equal(data.scores, [[9, nan], [7, 81]])

    def test_a_form_whose_key_is_the_teacher_s_own_row_under_empty_headings(self, saved):
        rows = "".join(f"N{row},n{row}@example.com,55{row},R{row},{'AB'[row % 2]},B,C\n" for row in range(40))
        data = ogive.read(saved(f"Name,Email,Phone (10 digits),Roll Number,,,\nT,t@example.com,5,ANSWER,A,B,D\n{rows}"))
        assert data.scores.tolist() == [[1, 1, 0], [0, 1, 0]] * 20

    def test_maxima_above_the_header_and_means_below(self, saved):
        text = ",5,5,10\nName,Q1,Q2,Q3\nAnn,4,0,9\nBob,0,3,6\nKai,2,3,7\nEva,3,1,8\n,2.25,1.75,7.5\n"
        data = ogive.read(saved(text))
        assert (len(data), data.totals.highest) == (4, 20)


class TestSurveys:
    def test_a_limesurvey_export_with_its_own_codes(self, saved):
        text = "id,startlanguage,M[a],M[b],M[c],Q1LANG[other]\n7,en,A1,A2,A3,\n8,en,A3,-oth-,A2,Welsh\n"
        assert_array_equal(ogive.read(saved(text)).scores, [[1, 2, 3], [3, nan, 2]])

    def test_a_limesurvey_quiz_keeps_its_codes_for_the_key(self, saved):
        data = ogive.read(saved("id,lastpage,Q1,Q2\n1,1,A1,A10\n2,1,A2,A10\n"), key=["A2", "A10"])
        assert data.scores.tolist() == [[0, 1], [1, 1]]

    @pytest.mark.parametrize(
        "words",
        [
            ["No", "Perhaps", "Yes"],
            ["Not useful at all", "Slightly useful", "Moderately useful", "Very useful", "Extremely useful"],
            ["Very unfavorably", "Somewhat unfavorably", "Neither", "Somewhat favorably", "Very favorably"],
        ],
    )
    def test_scales_that_are_built_around_a_word(self, words):
        data = ogive.Responses({"Q1": [*words, "Unfamiliar (N/A)"], "Q2": [*words[::-1], words[0]]})
        assert_array_equal(data.scores[:, 0], [*range(1, len(words) + 1), nan])


class TestHarnessLogs:
    @staticmethod
    def log(path, scores, metrics=("acc",), question="Add"):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (
            {"doc_id": at, "doc": {"question": f"{question} {at}"}, "filtered_resps": ["x"], "metrics": metrics}
            | dict(zip(metrics, (own, 1 - own), strict=False))
            for at, own in enumerate(scores)
        )
        path.write_text("\n".join(map(json.dumps, lines)))
        return path

    def test_a_file_for_each_model(self, tmp_path):
        self.log(tmp_path / "large.jsonl", [1, 1, 0])
        self.log(tmp_path / "small.jsonl", [0, 1])
        data = ogive.read(tmp_path)
        assert (data.persons, data.items, data.texts["2"]) == (["large", "small"], ["0", "1", "2"], "Add 2")
        assert_array_equal(data.scores, [[1, 1, 0], [0, 1, nan]])

    def test_a_folder_for_each_model_with_tasks_and_a_rerun(self, tmp_path):
        runs = [("a", "sums", 1, [1, 0]), ("a", "sums", 2, [1, 1]), ("a", "odds", 1, [0]), ("b", "sums", 1, [0, 0])]
        for model, task, day, scores in runs:
            self.log(tmp_path / model / f"samples_{task}_2025-01-0{day}T10-00-00.1.jsonl", scores)
        with pytest.raises(ogive.InputError, match="attempt="):
            ogive.read(tmp_path)
        data = ogive.read(tmp_path, attempt="last")
        assert (data.persons, data.items) == (["a", "b"], ["odds:0", "sums:0", "sums:1"])
        assert_array_equal(data.scores, [[0, 1, 1], [nan, 0, 0]])

    def test_two_metrics(self, tmp_path):
        with pytest.raises(ogive.InputError, match="acc and acc_norm") as caught:
            ogive.read(path := self.log(tmp_path / "m.jsonl", [1, 0, 0], ("acc", "acc_norm")))
        assert ogive.read(path, **caught.value.choices["Use acc_norm"]).scores.tolist() == [[0, 1, 1]]

    def test_tasks_are_told_apart_by_their_questions_and_may_have_their_own_metrics(self, tmp_path):
        for model, score in (("a", 1), ("b", 0)):
            self.log(tmp_path / f"{model}_sums.jsonl", [1, score])
            self.log(tmp_path / f"{model}_halves.jsonl", [score, 0], ("exact_match",), "Halve")
        data = ogive.read(tmp_path)
        assert (data.persons, data.items) == (["a", "b"], ["halves:0", "halves:1", "sums:0", "sums:1"])
        assert data.scores.tolist() == [[1, 0, 1, 1], [0, 0, 1, 0]]


class TestCells:
    @pytest.mark.parametrize(("cells", "key"), [([1, 0, 1], None), (list("ABA"), "AA")])
    def test_an_error_is_refused_in_an_item_and_harmless_elsewhere(self, saved, cells, key):
        def book(place):
            with xlsxwriter.Workbook(content := io.BytesIO()) as made:
                sheet = made.add_worksheet()
                for column, own in enumerate([["id", 1, 2, 3], ["Q1", *cells], ["Q2", *cells[::-1]], ["date"]]):
                    sheet.write_column(1, column + 1, own)
                sheet.write_formula(3, place, "=1/0", None, "#DIV/0!")
            return saved(content.getvalue(), "book.xlsx")

        with pytest.raises(ogive.InputError, match="line 4, column 'Q2' holds the error #DIV/0!"):
            ogive.read(book(3), key=key)
        assert ogive.read(book(4), key=key).scores.shape == (3, 2)

    def test_a_date_beyond_the_year_9999(self):
        dates = pl.Series([0, 10**18]).cast(pl.Datetime("us"))
        data = ogive.Responses(pl.DataFrame({"Q1": [1, 0], "Q2": [0, 1], "sent": dates}))
        assert (data.items, data.variables["sent"][0]) == (["Q1", "Q2"], "1970-01-01 00:00:00")

    @pytest.mark.parametrize(
        ("encoding", "names"),
        [
            ("cp1252", ["Name", "Übung", "Müller Jörg", "José"]),
            ("gbk", ["姓名", "问题", "张伟", "王芳"]),
            ("cp1252", ["Nombre", "Cuestión", "Muñoz", "Pérez"]),
        ],
    )
    def test_an_encoding_other_than_unicode_is_read_and_named(self, saved, encoding, names):
        text = "{0};{1} 1;{1} 2\n{2};1;0\n{3};0;1\n".format(*names)
        data = ogive.read(saved(text.encode(encoding)))
        assert (data.items[0], data.persons) == (f"{names[1]} 1", names[2:])
        assert "encoding=" in data.notes[0]
        assert "encoding=" not in " ".join(ogive.read(saved(text)).notes)

    def test_one_that_is_not_worked_out_can_be_given(self, saved):
        path = saved("Фамилия;Q1;Q2\nИванов;1;0\nПетрова;0;1\n".encode("cp1251"))  # noqa: RUF001
        assert "encoding='cp1251'" in ogive.read(path).notes[0]
        assert ogive.read(path, encoding="cp1251").persons == ["Иванов", "Петрова"]
        assert "encoding" not in " ".join(ogive.read(saved("id,Q1,Q2\n1,1,0\n2,0,1\n")).notes)
