import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@dataclass
class Server:
    address: str
    scratch: Path
    pid: int


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    scratch, command = tmp_path_factory.mktemp("server"), [sys.executable, "-u", "-m", "ogive", "app", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(scratch)}
    ) as process:
        yield Server(re.search(r"http://\S+", process.stdout.readline())[0], scratch, process.pid)
        process.terminate()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def visit(server, browser):
    """Opens the app as a new visitor. Any console error, or request to anywhere else, fails the test."""
    faults, contexts = [], []

    def route(route):
        if route.request.url.startswith(server.address):
            return route.continue_()
        faults.append(route.request.url)
        return route.abort()

    def visit():
        contexts.append(context := browser.new_context(viewport={"width": 1366, "height": 768}))
        context.route("**/*", route)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(server.address)
        expect(page.get_by_text("Drop in a file of answers")).to_be_visible()
        return page

    yield visit
    for context in contexts:
        faults += [
            text
            for page in context.pages
            for text in page.locator(".shiny-output-error, #shiny-disconnected-overlay").all_inner_texts()
        ]
        context.close()
    assert faults == []
