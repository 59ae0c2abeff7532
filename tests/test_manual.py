"""Every example in the manual runs: Python blocks, `ogive` commands, and the calls in the tables for R's users."""

import re
import shlex
from pathlib import Path

import pytest

from ogive.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```|^\|[^\n]*\| `([^`\n]*\([^`\n]*)` \|$", re.MULTILINE | re.DOTALL)


def examples(page):
    for language, block, call in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "sh":
            yield from (shlex.split(command) for command in re.findall(r"(?:^|-m )ogive (.*)", block, re.MULTILINE))
        elif language or page.name == "from-r.md":
            yield block or call


@pytest.mark.parametrize("page", [page for page in PAGES if list(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name not in ("README.md", "input.md", "performance.md"):
        shared = request.getfixturevalue("shared")
        for path in (*(shared / "data").iterdir(), shared / "intake/files/moodle_grades.csv"):
            (tmp_path / path.name).write_bytes(path.read_bytes())
    names = {"__name__": "__main__"}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
            continue
        with pytest.raises(SystemExit) as ending:
            main(example)
        assert ending.value.code == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
