"""One table of answers, written in each layout. The key is A throughout, and '' is a blank."""

import csv
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat


def _csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _names(answers):
    return [f"Q{number + 1}" for number in range(answers.shape[1])]


def _scores(answers):
    return (answers == "A").astype(int)


def _frame(ids, cells):
    return pd.DataFrame({"id": ids} | dict(zip(_names(cells), cells.T, strict=True)))


def _through_file(path, write):
    write(str(path))
    return path.read_bytes()


def _export(first, each, head, tail):
    """`each(number, name)` gives an item's headings, and `tail(answer, score)` its cells."""

    def write(ids, answers, path):
        header = [*first, *(own for number, name in enumerate(_names(answers), 1) for own in each(number, name))]
        rows = (
            [
                *head(person, int((row == "A").sum())),
                *(own for answer in row for own in tail(answer, int(answer == "A"))),
            ]
            for person, row in zip(ids, answers, strict=True)
        )
        return _csv([header, *rows])

    return write


def _workbook(engine):
    def write(ids, answers, path):
        content = io.BytesIO()
        with pd.ExcelWriter(content, engine=engine) as book:
            _frame(ids, answers).to_excel(book, sheet_name="Answers", index=False, startrow=2, startcol=1)
            pd.DataFrame({"item": _names(answers), "key": "A"}).to_excel(book, sheet_name="Key", index=False)
        return content.getvalue()

    return write


def _qualtrics(ids, answers, path):
    names = _names(answers)
    headers = [
        ["StartDate", "Status", "Progress", "ResponseId", *names],
        ["Start Date", "Response Type", "Progress", "Response ID", *(f"Statement {name}" for name in names)],
        [
            json.dumps({"ImportId": own})
            for own in ("startDate", "status", "progress", "_recordId", *(f"QID{name[1:]}" for name in names))
        ],
    ]
    return _csv(
        [*headers, *(["2025-01-01", 0, 100, person, *row] for person, row in zip(ids, _scores(answers), strict=True))]
    )


_MOODLE = ["Surname", "First name", "ID number", "State", "Started on", "Completed", "Time taken", "Grade/9.00"]


def _moodle_person(person, total):
    return [
        "Lee",
        "Kim",
        person,
        "Finished",
        "1 March 2025  9:05 AM",
        "1 March 2025  9:25 AM",
        "20 mins",
        f"{total}.00",
    ]


def _long(ids, answers):
    return [
        (person, name, own)
        for person, row in zip(ids, _scores(answers).tolist(), strict=True)
        for name, own in zip(_names(answers), row, strict=True)
    ]


def _strings(ids, answers, blank):
    return "".join(
        f"{person} {''.join(own or blank for own in row)}".rstrip() + "\n"
        for person, row in zip(ids, answers, strict=True)
    )


WRITERS = {
    "key row": lambda ids, answers, path: _csv(
        [["id", *_names(answers)], ["Key", *"A" * answers.shape[1]], *np.column_stack([ids, answers])]
    ),
    "scored": lambda ids, answers, path: _frame(ids, _scores(answers)).to_csv(index=False).encode(),
    "xlsx": _workbook("xlsxwriter"),
    "ods": _workbook("odf"),
    "spss": lambda ids, answers, path: _through_file(
        path, lambda name: pyreadstat.write_sav(_frame(ids, _scores(answers)), name)
    ),
    "stata": lambda ids, answers, path: _through_file(
        path, lambda name: pyreadstat.write_dta(_frame(ids, _scores(answers)), name)
    ),
    "parquet": lambda ids, answers, path: _through_file(
        path, pl.from_pandas(_frame(ids, _scores(answers))).write_parquet
    ),
    "json lines": lambda ids, answers, path: (
        _frame(ids, _scores(answers)).to_json(orient="records", lines=True).encode()
    ),
    "long": lambda ids, answers, path: _csv([["id", "item", "resp"], *_long(ids, answers)]),
    "scanner": lambda ids, answers, path: f"KEY  {'A' * answers.shape[1]}\n{_strings(ids, answers, ' ')}".encode(),
    "iteman": lambda ids, answers, path: "{:03} o N 05\n{}\n{}\n{}\n{}".format(
        answers.shape[1], *(own * answers.shape[1] for own in "A4Y"), _strings(ids, answers, "o")
    ).encode(),
    "qualtrics": _qualtrics,
    "moodle grades": _export(
        _MOODLE,
        lambda number, name: [f"Q. {number} /1.00"],
        _moodle_person,
        lambda answer, score: [f"{score}.00" if answer else "-"],
    ),
    "moodle responses": _export(
        _MOODLE,
        lambda number, name: [f"{own} {number}" for own in ("Question", "Response", "Right answer")],
        _moodle_person,
        lambda answer, score: ["Which?", answer or "-", "A"],
    ),
    "canvas": _export(
        ["name", "id", "section"],
        lambda number, name: [f"{100 + number}: Which?", "1.0"],
        lambda person, total: ["Kim Lee", person, "Biology"],
        lambda answer, score: [answer, score],
    ),
    "zipgrade": _export(
        ["QuizName", "StudentID", "Earned Points", "Key Version"],
        lambda number, name: [f"{own}{number}" for own in ("Stu", "PriKey", "Points", "Mark")],
        lambda person, total: ["Quiz", person, total, "A"],
        lambda answer, score: [answer, "A", score, "XC"[score]],
    ),
    "gradescope": _export(
        ["Name", "SID", "Total Score", "Status"],
        lambda number, name: [f"1.{number}: Part (1.0 pts)"],
        lambda person, total: ["Kim Lee", person, total, "Graded"],
        lambda answer, score: [score],
    ),
    "google forms": _export(
        ["Timestamp", "Total score", "Student ID"],
        lambda number, name: [name, f"{name} [Punkte]", f"{name} [Feedback]"],
        lambda person, total: ["2025/03/04", f"{total}.00 / 9", person],
        lambda answer, score: [answer, f"{score}.00 / 1", ""],
    ),
}
