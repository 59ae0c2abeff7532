"""How long the app takes to redraw, on the HCI data, in Chromium.

python benchmarks/app.py
"""

import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from ogive.report.headings import MODELS

DATA = Path(__file__).parents[2] / "shared" / "data"


def redraw(page, menu, choice, heading):
    start = time.perf_counter()
    page.select_option(menu, choice)
    page.wait_for_function("words => document.querySelector('#item_shown h2')?.textContent === words", arg=heading)
    return time.perf_counter() - start


def measure(page):
    page.set_input_files("#key_file", DATA / "hci_key.csv")
    page.get_by_text("Key, for your answers").wait_for()
    page.set_input_files("#answers", DATA / "hci_answers.csv")
    page.get_by_role("heading", name="Read 651").wait_for()
    page.get_by_role("tab", name="Items").click()
    page.get_by_role("heading", name="Item 1: logistic").wait_for()
    items, models = [], []
    for number in range(2, 21):
        items.append(redraw(page, "#chosen_item", f"Item {number}", f"Item {number}: {MODELS['logistic']}"))
        models += [
            redraw(page, "#item_model", own, f"Item {number}: {MODELS[own]}")
            for own in ("4pl", "multinomial", "logistic")
        ]
    for what, times in (("item", items), ("model", models)):
        print(f"Changing the {what}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")


if __name__ == "__main__":
    command = [sys.executable, "-u", "-m", "ogive", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            page.get_by_text("Drop in a file").wait_for()
            measure(page)
        finally:
            server.terminate()
