"""Choose a file, see how it was read, and correct that."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from htmltools import TagChild
from shiny import reactive, render, ui

from ogive.analyses.examples import EXAMPLES, example
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.pages.form import MOST_TO_PICK, form, options_in
from ogive.app.visit import MOST_UPLOAD_BYTES, Source, Visit
from ogive.data.formats import read_table
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.report.headings import Column
from ogive.wording import counted, listing, people


class _Preview(NamedTuple):
    view: TagChild
    columns: list[str]
    """As the file has them."""


def layout() -> TagChild:
    controls = [
        ui.input_file("answers", "Answers", placeholder="Drop a file here"),
        ui.input_file("key_file", "Key (if the answers need one)", placeholder="Drop a file here"),
        ui.output_ui("files"),
        ui.p(
            "CSV, Excel, SPSS or Stata, or an export from Moodle, Canvas and others. "
            f"Up to {MOST_UPLOAD_BYTES // 10**6} MB.",
            class_="hint",
        ),
        ui.h2("Or try simulated data"),
        ui.div(*(widgets.action(name.title(), "example", name) for name in EXAMPLES), class_="buttons"),
    ]
    outputs = map(ui.output_ui, ("question", "preview_shown", "corrections"))
    return widgets.page("Data", controls, status("preview"), *outputs)


def serve(visit: Visit) -> None:
    def arguments() -> tuple[Any, ...] | None:
        return (source, visit.data()) if (source := visit.source()) and not visit.reading.running() else None

    preview = visit.job("Data", "preview", _preview, arguments)
    seen: dict[Path, dict[str, None]] = {}  # each file's items and variables, in the order in which it first gave them
    _serve_files(visit)

    def pickable() -> list[str]:
        source, shown, reading = visit.source(), preview.result(), visit.reading.result()
        if source is None or shown is None:
            return []
        columns = [*reading.as_read.items, *reading.as_read.variables.columns] if reading else shown.columns
        names = seen[source.path] = seen.get(source.path, {}) | dict.fromkeys(columns)
        places = {name: place for place, name in enumerate(shown.columns)}
        return sorted(names, key=lambda name: places.get(name, len(places))) if len(names) <= MOST_TO_PICK else []

    def correct(options: Mapping[str, Any]) -> None:
        if source := visit.source():
            merged = {name: value for name, value in {**source.options, **options}.items() if value is not None}
            visit.source.set(replace(source, options=merged))

    def answer(label: str) -> None:
        if (error := visit.reading.error()) and label in error.choices:
            correct(error.choices[label])

    def apply(_: object) -> None:
        options, source, reading = options_in(visit.input, pickable()), visit.source(), visit.reading.result()
        if source and reading and "items" not in source.options and options["items"] == reading.as_read.items:
            options["items"] = None  # they were not touched, so another choice may still change them
        if source and options["key"] is None and isinstance(source.options.get("key"), Mapping):
            del options["key"]  # it answered a question, and has no field
        correct(options)
        visit.settle(group=visit.input.group(), pass_mark=visit.input.pass_mark())

    visit.on("answer", answer)
    visit.when("apply", apply)

    @render.ui
    def question() -> TagChild:
        if not (error := visit.reading.error()) or not error.choices:
            return None
        buttons = (widgets.action(label, "answer", label, primary=at < 2) for at, label in enumerate(error.choices))
        return widgets.panel("Which is meant?", ui.div(*buttons, class_="buttons"))

    @render.ui
    def preview_shown() -> TagChild:
        if visit.source() is None:
            return widgets.empty(
                "Drop in a file of answers, or try simulated data. "
                "Ogive shows how it read the file, and then which items work, which are broken, and why."
            )
        return shown.view if (shown := preview.result()) else None

    @render.ui
    def corrections() -> TagChild:
        shown, source, settings = preview.result(), visit.source(), visit.settings()
        if shown is None or source is None:
            return None
        with reactive.isolate():
            reading = visit.reading.result()
            items = source.options.get("items") or (reading.as_read.items if reading else [])
            return form({**source.options, **settings}, shown.columns, pickable(), items, list(visit.groupings()))


def _serve_files(visit: Visit) -> None:
    """A key belongs to the answers that are loaded; or, if there are none of the visitor's own, to the next."""
    waiting = reactive.Value[Path | None](None)

    def uploaded() -> Source | None:
        return source if (source := visit.source()) and not source.simulated else None

    def load(uploads: list[dict[str, Any]]) -> None:
        path = visit.kept(uploads)
        visit.start(Source(path, path.name, waiting()))
        waiting.set(None)

    def use_key(path: Path | None) -> None:
        if source := uploaded():
            options = {name: value for name, value in source.options.items() if name != "key"}
            visit.source.set(replace(source, key_file=path, options=options))
        else:
            waiting.set(path)

    def load_example(name: str) -> None:
        made, path, key = example(name), visit.place_for(f"simulated-{name}.csv"), None
        made.answers.write_csv(path)
        if made.key is not None:
            made.key.write_csv(key := visit.place_for("simulated-key.csv"))
        visit.start(Source(path, EXAMPLES[name], key, simulated=True))

    def go_back(_: object) -> None:
        if earlier := visit.earlier():
            visit.earlier.set(None)
            visit.start(*earlier)

    visit.when("answers", load)
    visit.when("key_file", lambda uploads: use_key(visit.kept(uploads)))
    visit.on("forget_key", lambda _: use_key(None))
    visit.on("example", load_example)
    visit.on("back", go_back)

    @render.ui
    def files() -> TagChild:
        remove, lines = widgets.action("Remove", "forget_key", 0, described="Remove the key"), []
        if source := uploaded():
            lines.append(widgets.file_in_use("Answers", source.title))
            if isinstance(source.key, Path):
                lines.append(widgets.file_in_use("Key", source.key.name, remove))
            else:
                lines.append(widgets.file_in_use("Key", "typed in" if source.key else "no file"))
        elif key := waiting():
            lines.append(widgets.file_in_use("Key, for your answers", key.name, remove))
        if earlier := visit.earlier():
            lines.append(widgets.file_in_use("Before", earlier[0].title, widgets.action("Go back", "back", 0)))
        return ui.TagList(*lines)


def _preview(source: Source, data: Responses | None) -> _Preview:
    options = {name: source.options.get(name) for name in ("sheet", "encoding", "id_width")}
    try:
        columns = [column.name for column in read_table(source.path, answers=True, **options).columns if column.name]
    except InputError:  # the reading has said why
        columns = []
    if data is None:
        return _Preview(None, columns)
    lines = [f"Items: {listing(data.items, 8)}."]
    if keys := [f"{item.name}: {item.key}" for item in data.columns if item.key]:
        lines.append(f"Key: {listing(keys, 8)}.")
    lines += data.notes
    lines += [f"Subscale {name}: {listing(items, 8)}." for name, items in data.scales.items()]
    view = widgets.panel(
        f"Read {people(data.weights.people)} and {counted(len(data.columns), 'item')}",
        widgets.bullets(lines),
        widgets.table(data.select(data.items[:30]).to_frame().head(6), "First rows", Column),
        widgets.action("See the verdicts", "page", "Overview", primary=True),
    )
    return _Preview(view, columns)
