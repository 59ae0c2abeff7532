import csv
import io
import os
import pickle
import re
import subprocess
import sys
from html.parser import HTMLParser

import fastexcel
import numpy as np
import polars as pl
import pytest
import simulated
from pypdf import PdfReader

import ogive
from ogive.analyses import examination
from ogive.analyses.irt import suitable
from ogive.app.fields import with_fields
from ogive.app.pages import overview
from ogive.messages import Message
from ogive.report import analysis as report
from ogive.report import summary
from ogive.report.blocks import Table
from ogive.report.headings import Column

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x$ and $y^$", "#set page(width: 1pt)", "問題 سؤال", "_a\\b"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href", "xlink:href")]

    def handle_data(self, text):
        self.texts.append(text)


def models(analysis):
    return {each.model.name for each in analysis.tests[0].calibration.curves.models}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    answers = dict(zip(HOSTILE, simulated.letters(simulated.exam(120, 6)).values(), strict=True))
    answers = {
        name: [{"B": "@SUM(1)", "C": "<b>$"}.get(own, own) for own in column] for name, column in answers.items()
    }
    people = {"name": [f"=Person{number}Secret" for number in range(120)], "site": ["<i>", "$a$"] * 60}
    folder = tmp_path_factory.mktemp("report")
    ogive.analyze(ogive.Responses(people | answers, key=dict.fromkeys(HOSTILE, "A")), group="site").save(folder)
    return folder


def test_html_is_self_contained_and_keeps_text_as_text(hostile):
    page = Page((hostile / "report.html").read_text(encoding="utf-8"))
    assert page.tags.count("script") == 1
    assert not {"b", "i"} & set(page.tags)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert set(HOSTILE) <= {text.strip() for text in page.texts}
    assert "could not" not in "".join(page.texts)


def test_the_pdf_keeps_text_as_text_and_neither_report_names_a_person(hostile):
    text = "".join(page.extract_text() for page in PdfReader(hostile / "report.pdf").pages)
    assert all(name in text for name in HOSTILE[1:4])
    assert "Secret" not in text + (hostile / "report.html").read_text(encoding="utf-8")


def test_spreadsheets_run_nothing(hostile):
    for name in ("items", "options", "persons"):
        cells = [
            cell
            for row in csv.reader(io.StringIO((hostile / f"{name}.csv").read_text(encoding="utf-8")))
            for cell in row
        ]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    book = fastexcel.read_excel(hostile / "tables.xlsx")
    assert book.load_sheet("items").to_polars()["item"].to_list() == HOSTILE
    assert book.load_sheet("persons").to_polars()["person"][0] == "=Person0Secret"


def test_the_model_suits_the_data():
    def keyed(persons, c=0.0):
        scores = simulated.binary(simulated.abilities(persons), 1.5 * np.ones(20), np.linspace(-1, 1.5, 20), c)
        return ogive.analyze(ogive.Responses(simulated.letters(scores), key="A" * 20))

    assert [models(keyed(25)), models(keyed(300, 0.25)), models(keyed(4000, 0.25))] == [{"rasch"}, {"2pl"}, {"3pl"}]
    assert models(ogive.analyze(simulated.survey(200, 6))) == {"graded"}
    measured = ogive.analyze(simulated.abilities(100)[:, None] + np.random.default_rng(0).normal(size=(100, 4)))
    assert measured.tests[0].calibration is None
    assert {each.model.name for each in measured.tests[0].curves.curves.models} == {"linear"}


def test_subscales_and_their_absence():
    data = ogive.Responses(np.hstack([simulated.survey(300, 6, seed=1), simulated.survey(300, 6, seed=2)]))
    whole = ogive.analyze(data)
    assert "measure 2 different things" in whole.notes[0]
    assert whole.document.blocks[1].kind == "warning"
    parts = ogive.analyze(data, scales={"calm/x": range(1, 7), "joy": range(7, 13)})
    assert parts.items["scale"].to_list() == ["calm/x"] * 6 + ["joy"] * 6
    assert {"bank-1-calm-x.json", "bank-2-joy.json"} <= parts.files().keys()


def test_a_long_test_has_cards_for_flagged_items_only():
    scores = simulated.binary(simulated.abilities(400), np.full(400, 1.5), np.zeros(400))
    scores[:, 7] = 1 - scores[:, 7]
    analysis = ogive.analyze(scores)
    assert [block.head.item for block in analysis.document.blocks if block.kind == "card"] == ["8"]
    assert "only flagged items get a card" in " ".join(analysis.notes)


@pytest.mark.parametrize(
    "scores", [[[1]], [[1, 0, 1]], [[1], [0], [1]], [[1, 1], [1, 1]], [[1, np.nan], [np.nan, 0], [0, np.nan]]]
)
def test_next_to_no_data_still_gives_a_report(scores):
    files = ogive.analyze(np.array(scores)).files()
    assert {"report.pdf", "items.csv"} <= files.keys()
    assert "Error" not in files["report.html"]


def test_a_table_of_many_items_lists_the_flagged_ones_first():
    scores = simulated.binary(simulated.abilities(400), np.full(310, 1.5), np.zeros(310))
    scores[:, 305] = 1 - scores[:, 305]
    tables = [block for block in ogive.analyze(scores).document.blocks if block.kind == "table" and block.anchors]
    for table in tables:
        assert [row[0] for row in table.rows] == ["306", *map(str, range(1, 300))]
    assert [table.rows[0][1] for table in tables] == ["fix", "2pl"]


def test_without_a_review_items_still_get_cards(monkeypatch):
    monkeypatch.setattr(examination, "review_test", broken)
    analysis = ogive.analyze(simulated.exam(40, 3))
    assert [block.head.verdict for block in analysis.document.blocks if block.kind == "card"] == [""] * 3
    assert "The review could not be done" in str(overview._view(analysis))


def broken(*given):
    return {}["Zq7 at /home/ann"]


def test_a_bug_in_one_part_loses_no_other_and_keeps_its_traceback(monkeypatch, caplog):
    monkeypatch.setattr(suitable, "calibrate", broken)
    analysis = ogive.analyze(simulated.exam(150, 4))
    assert analysis.items["verdict"].count() == 4
    (failure,) = pickle.loads(pickle.dumps(analysis.failures))
    for traceback in (failure.traceback, caplog.text):
        assert all(words in traceback for words in ("in suitable_calibration", "in broken", "KeyError: 'Zq7"))
    told = "The IRT calibration could not be done: Ogive has a bug (KeyError)"
    assert all(told in text for text in (analysis.notes[-1], analysis.conclusions[-1], str(overview._view(analysis))))
    assert "calibration could not be done" in analysis.files()["report.html"]


def test_bad_input_for_one_part_is_no_bug(monkeypatch, caplog):
    def refuse(*given):
        raise ogive.InputError(Message("Leave out {group}."))

    monkeypatch.setattr(suitable, "calibrate", refuse)
    analysis = ogive.analyze(simulated.exam(150, 4), scales={"all": range(1, 5)})
    assert [(failure.cause, failure.traceback) for failure in analysis.failures] == [("Leave out group=.", None)]
    assert with_fields(analysis.notes[-1]) == "all: The IRT calibration could not be done: Leave out “Groups”."
    assert not caplog.text


def test_no_file_holds_a_traceback_and_the_log_has_each(monkeypatch, caplog, tmp_path):
    for module, name in ((suitable, "calibrate"), (summary, "tally"), (report, "as_pdf")):
        monkeypatch.setattr(module, name, broken)
    written = ogive.analyze(simulated.exam(40, 3)).save(tmp_path)
    assert [record.exc_info[0] for record in caplog.records] == [KeyError] * 3
    assert not [path for path in written if re.search(rb"Zq7|/home/ann|Traceback|\.py\b", path.read_bytes())]
    monkeypatch.undo()
    ogive.analyze(simulated.exam(40, 3)).save(tmp_path)
    assert (tmp_path / "earlier/1/pdf-error.txt").exists()


def test_the_command_prints_a_bugs_traceback_and_still_writes_the_report(saved, tmp_path):
    path = saved(pl.DataFrame(simulated.exam(40, 3), schema=["Q1", "Q2", "Q3"]).write_csv())
    code = "import ogive.cli, ogive.analyses.irt.suitable as s; s.calibrate = lambda *given: 1 / 0; ogive.cli.main()"
    command = [sys.executable, "-c", code, "analyze", path, "-o", tmp_path / "out"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "in suitable_calibration" in run.stderr
    assert "Ogive has a bug (ZeroDivisionError)" in run.stdout
    assert (tmp_path / "out/report.pdf").exists()


def test_each_term_is_explained_once_and_the_workbook_names_each_column():
    analysis = ogive.analyze(simulated.exam(150, 8), scales={"a": range(1, 5), "b": range(5, 9)})
    files, tables = analysis.files(), [block for block in analysis.document.blocks if block.kind == "table"]
    for term in ("Item-rest correlation", "Upper-lower index", "95% interval", "Discrimination (a)", "Infit"):
        assert (sum(term in table.headings for table in tables), files["report.html"].count(f"<strong>{term}:")) == (
            2,
            1,
        )
    book = fastexcel.read_excel(files["tables.xlsx"])
    terms = set(book.load_sheet("terms").to_polars().select("heading", "column").rows())
    for name, table in analysis.tables.items():
        assert book.load_sheet(name).to_polars().columns == table.columns
        assert set(table.columns) <= {column for _, column in terms}
    assert {("Item-rest correlation", "item_rest"), ("Option-rest correlation", "item_rest")} <= terms


def test_a_flat_item_shows_no_difficulty():
    scores = simulated.exam(600, 6)
    scores = np.vstack([np.column_stack([scores, np.full(600, right)]) for right in (0, 1, 1)])
    (table,) = (
        block for block in ogive.analyze(scores).document.blocks if getattr(block, "caption", "") == "IRT estimates"
    )
    assert [bool(row[table.headings.index("Difficulty (b)")]) for row in table.rows] == [True] * 6 + [False]


def test_a_users_own_columns_are_not_taken_for_the_librarys():
    table = Table.of("First rows", pl.DataFrame({"p": [0.0001], "share": [0.5], "score %": [50.0]}), Column)
    assert (table.headings, table.rows) == (["p", "share", "score %"], [["0.00", "0.50", "50.00"]])


def test_the_title_is_the_name_of_the_answers_and_never_of_the_key(saved):
    answers, key = pl.DataFrame(simulated.letters(simulated.exam(9, 3))), saved("key\nA\nA\nA\n", "key.csv")
    assert ogive.analyze(ogive.Responses(answers, key=key)).title == "Responses"
    assert ogive.analyze(ogive.read(saved(answers.write_csv()), key=key).without(["Q1"])).title == "answers.csv"


def test_output_never_overwrites_an_input_and_a_failure_leaves_the_old_report(saved, tmp_path, monkeypatch):
    text = pl.DataFrame(simulated.exam(60, 4), schema=["Q1", "Q2", "Q3", "Q4"]).write_csv()
    analysis = ogive.analyze(ogive.read(saved(text, "items.csv")))
    with pytest.raises(ogive.InputError, match="overwrite an input"):
        analysis.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]

    before = {path: path.read_bytes() for path in analysis.save(tmp_path / "out")}
    calls = iter(range(3))
    monkeypatch.setattr(os, "fsync", lambda file: None if next(calls, None) is not None else os.close(-1))
    with pytest.raises(ogive.InputError, match="Cannot write"):
        ogive.analyze(simulated.exam(40, 3)).save(tmp_path / "out")
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_the_report_says_how_to_repeat_it(saved, tmp_path, monkeypatch):
    answers, key = (
        saved(pl.DataFrame(simulated.letters(simulated.exam(60, 4))).write_csv()),
        saved("key\nA\nA\nA\nB\n", "key.csv"),
    )
    analysis = ogive.analyze(ogive.read(answers, key=str(key)).rekeyed({"Q4": "A"}), pass_mark=2)
    script = analysis.document.blocks[-1].text
    assert str(tmp_path) not in script
    monkeypatch.chdir(tmp_path)
    exec(script)
    assert (tmp_path / "results/items.csv").read_text() == analysis.files()["items.csv"]


@pytest.mark.parametrize("column", ["id", "group", "Q2"])
def test_a_name_that_looks_like_a_pattern_is_only_a_name(column):
    columns = {"id": [f"P{number}" for number in range(200)], "group": ["x", "y"] * 100}
    columns |= simulated.letters(simulated.exam(200, 4))

    def analysed(name):
        names = [name if own == column else own for own in columns]
        frame = pl.DataFrame(dict(zip(names, columns.values(), strict=True)))
        data = ogive.Responses(frame, key="AAAA", id=names[0], items=names[2:])
        return data.to_frame().rows(), ogive.analyze(data, group=names[1]).tables["dif"].drop("item").rows()

    assert analysed("^a.*$") == analysed("plain")
