import http.client
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
import simulated
from playwright.sync_api import expect

import ogive
from ogive.app.visit import MOST_UPLOAD_BYTES, Edit, Source
from ogive.report.headings import MODELS


def upload(page, answers, key=None, read="Read"):
    page.set_input_files("#answers", answers)
    if key:
        expect(page.get_by_role("alert")).to_contain_text("give a key")
        page.set_input_files("#key_file", key)
    if read:
        expect(page.get_by_role("heading", name=read).first).to_be_visible()


def go(page, name):
    page.get_by_role("tab", name=name).click()


def choose(page, item, model):
    page.select_option("#chosen_item", item)
    page.select_option("#item_model", model)
    expect(page.get_by_role("heading", name=f"{item}: {MODELS[model]}")).to_be_visible()


def column(page, table, heading):
    found = page.locator(f'[data-table="{table}"]')
    return found.locator(f"td:nth-child({found.locator('th').all_inner_texts().index(heading) + 1})").all_inner_texts()


def fetched(page, control):
    with page.expect_download(timeout=90_000) as download:
        control.click()
    return Path(download.value.path())


def two_places(numbers):
    return [f"{number:.2f}" for number in numbers]


@pytest.fixture
def hci_files(shared):
    return shared / "data/hci_answers.csv", shared / "data/hci_key.csv"


def test_item_13s_3pl_and_the_script_that_repeats_it(visit, hci, hci_files, tmp_path):
    upload(page := visit(), *hci_files, read="Read 651 people and 20 items")
    go(page, "Items")
    choose(page, "Item 13", "3pl")
    on_screen = column(page, "Estimates", "Estimate")
    assert on_screen == two_places(ogive.regress(hci, "3pl").parameters().filter(item="Item 13")["estimate"])
    assert "<svg" in fetched(page, page.get_by_role("button", name="Save plot")).read_text(encoding="utf-8")
    assert pl.read_csv(fetched(page, page.get_by_role("link", name="Save table: Models")))["model"].to_list() == [
        "logistic",
        "probit",
        "3pl",
        "4pl",
    ]

    go(page, "Download")
    script = fetched(page, page.get_by_role("link", name="Script")).read_text()
    for path in hci_files:
        shutil.copy(path, tmp_path)
    code = script + "print(*(f'{own:.2f}' for own in curve.parameters()['estimate']))"
    printed = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert printed.splitlines()[-1].split() == on_screen


def test_a_wrong_key_is_mended_and_that_is_undone(visit, hci_files, saved):
    entries = pl.read_csv(hci_files[1])["key"].scatter(12, "C")
    upload(page := visit(), hci_files[0], saved(entries.to_frame().write_csv(), "key.csv"), read="Read 651")
    page.get_by_role("button", name="See the verdicts").click()
    alpha = page.locator('[data-fact="Reliability"] dd')
    before = alpha.inner_text()
    assert float(before) < 0.7
    page.get_by_role("button", name="Use A as the key").click()
    expect(alpha).to_have_text("0.72")
    expect(page.get_by_text("Item 13 was changed from C to A").locator("visible=true")).to_have_count(1)

    go(page, "Download")
    assert "Item 13 was changed from C to A" in fetched(page, page.get_by_role("link", name="Report (HTML)")).read_text(
        encoding="utf-8"
    )
    go(page, "Overview")
    page.get_by_role("button", name="Undo").click()
    expect(alpha).to_have_text(before)
    page.get_by_role("button", name="Open Item 13").click()
    expect(page.get_by_role("heading", name="Item 13: logistic")).to_be_visible()


def test_ratings_under_both_ordinal_models(visit, shared):
    upload(page := visit(), shared / "data/anxiety.csv", read="Read 766")
    go(page, "Items")
    for model, slope in (("cumulative", "1.73"), ("adjacent", "1.01")):
        choose(page, "R18", model)
        assert column(page, "Estimates", "Estimate")[0] == slope
        expect(page.get_by_role("img", name="probabilities")).to_have_count(2)


def test_calibrate_save_a_bank_and_score_with_it(visit, hci, hci_files, tmp_path):
    upload(page := visit(), *hci_files, read="Read 651")
    go(page, "IRT")
    page.select_option("#irt_model", "rasch")
    expected = ogive.calibrate(hci, "rasch")
    expect(page.locator('[data-fact="AIC"] dd')).to_have_text(f"{expected.aic:,.0f}")
    bank = shutil.copy(fetched(page, page.get_by_role("link", name="Save the bank")), tmp_path / "bank.json")
    assert ogive.ItemBank.read(bank).parameters().equals(expected.bank.parameters())
    page.set_input_files("#bank_file", bank)
    expect(page.get_by_role("heading", name="The bank in bank.json")).to_be_visible()
    assert column(page, "Scores", "Ability")[:5] == two_places(expected.bank.score(hci)["theta"][:5])
    go(page, "Download")
    assert fetched(page, page.get_by_role("link", name="Report (PDF)")).read_bytes().startswith(b"%PDF")


def test_a_broken_file_then_an_ambiguous_one_then_corrections(visit, saved, server):
    upload(page := visit(), saved("id,Q1,Q2\n1,0,1\n2,1,1,0\n"), read=None)
    expect(page.get_by_role("alert")).to_have_text(
        "answers.csv, line 3 has 4 cells, not 3. Look for a stray separator there."
    )
    scores = simulated.survey(200, 6).astype(int)
    scores[3, 2] = 99
    upload(
        page,
        saved(pl.DataFrame(scores, schema=[f"<b>{number}" for number in range(6)]).write_csv(), "survey.csv"),
        read=None,
    )
    page.get_by_role("button", name="It means no score").click()
    expect(page.get_by_role("heading", name="Read 200 people and 6 items")).to_be_visible()
    page.get_by_label("Subscales").fill("x: <b>0, <b>1, <b>2\ny: <b>3, <b>4, <b>5")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Subscale y: <b>3")).to_be_visible()
    page.get_by_label("Key, typed in").fill(str(saved("SECRET\n", "host.csv")))
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("entries")


def test_fairness_reversal_and_learning(visit):
    page = visit()
    page.get_by_role("button", name="Exam").click()
    go(page, "Fairness")
    page.select_option("#dif_group", "class")
    expect(page.get_by_text("large enough to matter, on Q18")).to_be_visible()
    expect(page.get_by_text("Q18: flagged, class C")).to_be_visible()
    go(page, "Data")
    page.get_by_role("button", name="Survey").click()
    go(page, "Overview")
    page.get_by_role("button", name="Reverse R5").click()
    expect(page.get_by_text("No item shows a clear problem")).to_be_visible()
    go(page, "Learn")
    curve = page.get_by_role("img", name="Item curve")
    before = curve.inner_html()
    for _ in range(120):  # on a tab that has just been shown, the slider may not be ready for the first key
        page.locator('.irs-line[aria-label="Discrimination (a)"]').press("ArrowRight")
        page.wait_for_timeout(500)
        if curve.inner_html() != before:
            break
    assert curve.inner_html() != before
    page.get_by_label("Rating: graded").check()
    expect(curve).to_contain_text("Category probability")


def test_two_visitors_a_cancelled_fit_and_nothing_left_behind(visit, saved, server):
    slow, quick = visit(), visit()
    frame = pl.DataFrame(simulated.exam(6000, 200).astype(int), schema=[f"Q{number}" for number in range(200)])
    upload(slow, saved(frame.with_columns(group=pl.int_range(6000) % 2).write_csv(), "large.csv"), read="Read 6,000")
    go(slow, "Fairness")
    slow.select_option("#dif_method", "wald")
    slow.select_option("#dif_group", "group")
    expect(slow.get_by_text("Standard errors")).to_be_visible()
    quick.get_by_role("button", name="Mixed").click()
    expect(quick.get_by_role("heading", name="Read 600 people and 15 items")).to_be_visible()
    expect(quick.get_by_text("large.csv")).to_have_count(0)
    slow.get_by_role("button", name="Cancel").click()
    expect(slow.get_by_text("Stopped.")).to_be_visible()

    slow.context.close()
    for _ in range(200):
        if not (left := list(server.scratch.rglob("large.csv"))):
            break
        time.sleep(0.1)
    assert not left


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/", {}, 200),
        ("GET", "/", {"Host": "rebound.example"}, 403),
        ("GET", "/", {"Origin": "http://elsewhere.example"}, 403),
        ("GET", "/pyproject.toml", {}, 404),
        ("POST", "/session/none/upload/none", {"Content-Length": str(MOST_UPLOAD_BYTES + 1)}, 413),
    ],
)
def test_requests_that_are_refused(server, method, path, headers, status):
    connection = http.client.HTTPConnection(server.address.removeprefix("http://"), timeout=60)
    connection.request(method, path, bytes(MOST_UPLOAD_BYTES + 1) if method == "POST" else None, headers)
    assert connection.getresponse().status == status


def apply(page, **fields):
    for label, text in fields.items():
        page.locator(f"#{label}").fill(text)
        page.locator(f"#{label}").blur()
    page.get_by_role("button", name="Apply").click()


def test_changes_survive_corrections_and_a_new_key_replaces_them(visit, saved):
    frame = pl.DataFrame(simulated.letters(scores := simulated.exam(200, 6)))
    frame = frame.with_columns(pl.col("Q6").replace({"A": "B", "B": "A"}))
    upload(page := visit(), saved(frame.write_csv()), saved("A\nA\nA\nA\nA\nC\n", "key.csv"), read="Read 200")
    go(page, "Items")
    expect(page.get_by_role("heading", name="Q1: Logistic")).to_be_visible()
    page.get_by_role("button", name="Drop").click()
    expect(page.get_by_role("heading", name="Q2: Logistic")).to_be_visible()
    page.select_option("#chosen_item", "Q6")
    expect(page.locator("#new_key")).to_have_value("C")
    page.locator("#new_key").fill("D")
    page.get_by_role("button", name="Change the key").click()
    go(page, "Data")
    expect(page.get_by_text("Q6 was changed from C to D")).to_be_visible()
    apply(page, key="AAAAAB")
    expect(page.get_by_text("Q5: A and Q6: B")).to_be_visible()
    apply(page, pass_mark="3")
    go(page, "Overview")
    expect(page.get_by_text(f"{(scores[:, 1:].sum(axis=1) >= 3).mean():.0%} pass")).to_be_visible()

    go(page, "Data")
    page.get_by_role("button", name="Mixed").click()
    expect(page.get_by_role("heading", name="Read 600")).to_be_visible()
    page.get_by_role("button", name="Go back").click()
    expect(page.get_by_role("heading", name="Read 200 people and 5 items")).to_be_visible()
    apply(page, key="")
    expect(page.get_by_text("Q5: A and Q6: D")).to_be_visible()  # the file's key, with the change that was made to it
    page.get_by_role("button", name="Remove the key").click()
    expect(page.get_by_role("alert")).to_contain_text("name the items with “Items”")


def test_the_downloads_follow_the_pages(visit, saved):
    frame = pl.DataFrame(simulated.exam(300, 8).astype(int), schema=[f"Q{number}" for number in range(8)])
    path = saved(frame.with_columns(sex=pl.int_range(300) % 2).write_csv())
    upload(page := visit(), path, read="Read 300")
    apply(page, scales="a: Q0, Q1, Q2, Q3\nb: Q4, Q5, Q6, Q7")
    page.select_option("#scale", "b")
    go(page, "Fairness")
    page.select_option("#dif_group", "sex")
    expect(page.get_by_text("compared by sex")).to_be_visible()
    go(page, "Items")
    expect(page.get_by_role("heading", name="Q4: Logistic")).to_be_visible()
    page.get_by_role("button", name="Drop").click()
    expect(page.get_by_role("heading", name="Q5: Logistic")).to_be_visible()
    go(page, "IRT")
    page.select_option("#irt_model", "rasch")
    expect(page.get_by_role("heading", name="Calibration: Rasch")).to_be_visible()
    bank = fetched(page, page.get_by_role("link", name="Save the bank")).read_text()
    go(page, "Download")
    expect(page.get_by_text("ogive.dif(test, group='sex'")).to_be_visible()
    with zipfile.ZipFile(fetched(page, page.get_by_role("link", name="Everything"))) as archive:
        assert archive.read("bank-2-b.json").decode() == bank
        assert "dif.csv" in archive.namelist()

    go(page, "Data")
    page.get_by_role("button", name="Survey").click()
    go(page, "IRT")
    page.select_option("#irt_model", "pcm")
    expect(page.get_by_role("heading", name="Calibration: Partial credit")).to_be_visible()
    go(page, "Data")
    page.get_by_role("button", name="Go back").click()
    expect(page.get_by_role("heading", name="Read 300 people and 7 items")).to_be_visible()
    go(page, "Download")
    expect(page.get_by_text("follow the IRT page's menu: Rasch")).to_be_visible()
    expect(page.get_by_text("checks fairness by sex")).to_be_visible()


def test_a_change_holds_only_for_the_reading_that_it_was_made_on():
    source = Source(Path("answers.csv"), "answers", Path("key.csv"), {"version": "A"})
    others = [
        {"version": "A", "id": "name"},
        {"version": "B"},
        {"version": "A", "key": ["C"]},
        {"version": "A", "items": ["Q2"]},
    ]
    for edit, expected in (
        (Edit(source, "rekeyed", "Q1", "D"), [True, False, False, False]),
        (Edit(source, "without", "Q1"), [True, False, True, False]),
    ):
        assert [edit.holds_for(replace(source, options=options)) for options in others] == expected
