"""Choose a file, see how it was read, and correct that."""

from dataclasses import replace
from typing import Any

from htmltools import TagChild
from shiny import reactive, render, ui

from ogive.analyses.examples import EXAMPLES, example
from ogive.app import widgets
from ogive.app.jobs import status
from ogive.app.visit import MOST_UPLOAD_BYTES, Source, Visit
from ogive.data.formats import read_table
from ogive.data.keys import typed_key
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.wording import between_commas, counted, listing, people

_MOST_COLUMNS_TO_PICK = 400
_UNSET: Any = None  # a numeric field may start empty, though its type says otherwise
_LISTS = {"missing": "Codes for no score (missing)", "levels": "Ratings in words, lowest first (levels)"}
_TEXTS = {"version": "Version of the exam", "sheet": "Sheet", "encoding": "Encoding"}
_MENUS = {
    "blank": ("A blank is", {"wrong": "a wrong answer", "missing": "no score"}),
    "attempt": ("Of several attempts, use", {"first": "the first", "last": "the last", "all": "all"}),
    "layout": (
        "Layout",
        {"wide": "a row for each person", "long": "a row for each answer", "transposed": "a row for each item"},
    ),
}


def layout() -> TagChild:
    controls = [
        ui.input_file("answers", "Answers", placeholder="Drop a file here"),
        ui.input_file("key_file", "Key (if the answers need one)", placeholder="Drop a file here"),
        ui.p(
            "CSV, Excel, SPSS or Stata, or an export from Moodle, Canvas and others. "
            f"Up to {MOST_UPLOAD_BYTES // 10**6} MB.",
            class_="hint",
        ),
        ui.h2("Or try simulated data"),
        ui.div(*(widgets.action(name.title(), "example", name) for name in EXAMPLES), class_="buttons"),
    ]
    return widgets.page(
        "Data",
        controls,
        status("preview"),
        ui.output_ui("question"),
        ui.output_ui("preview_shown"),
        ui.output_ui("form"),
    )


def serve(visit: Visit) -> None:
    given, waiting_key = visit.input, dict[str, Any]()

    def arguments() -> tuple[Any, ...] | None:
        return (source, visit.data()) if (source := visit.source()) and not visit.reading.running() else None

    preview = visit.job("Data", "preview", _preview, arguments)

    def correct(options: dict[str, Any]) -> None:
        if source := visit.source():
            visit.source.set(
                replace(
                    source,
                    options={name: own for name, own in {**source.options, **options}.items() if own is not None},
                )
            )

    @reactive.effect
    @reactive.event(given.answers)
    def _() -> None:
        path = visit.kept(given.answers())
        visit.start(Source(path, path.name, dict(waiting_key)))
        waiting_key.clear()

    @reactive.effect
    @reactive.event(given.key_file)
    def _() -> None:
        """A key belongs to the answers that are loaded; or, if there are none of the visitor's own, to the next."""
        key, source = {"key": visit.kept(given.key_file())}, visit.source()
        (correct if source and not source.simulated else waiting_key.update)(key)

    def load_example(name: str) -> None:
        made = example(name)
        path = visit.place_for(f"simulated-{name}.csv")
        key = visit.place_for("simulated-key.csv")
        made.answers.write_csv(path)
        if made.key is not None:
            made.key.write_csv(key)
        visit.start(Source(path, EXAMPLES[name], {} if made.key is None else {"key": key}, simulated=True))

    def answer(label: str) -> None:
        if (error := visit.reading.error()) and label in error.choices:
            correct(dict(error.choices[label]))

    @reactive.effect
    @reactive.event(given.apply)
    def _() -> None:
        source, data = visit.source(), visit.data()
        options: dict[str, Any] = {name: given[name]().strip() or None for name in (*_TEXTS, *_MENUS)}
        options |= {name: between_commas(given[name]()) or None for name in _LISTS} | {
            name: given[name]() or None for name in ("id", "item", "response")
        }
        options |= {"missing": []} if options["missing"] == ["none"] else {}
        if not (data and source and "items" not in source.options and list(given["items"]()) == data.items):
            options["items"] = list(given["items"]()) or None
        if (typed := given.key().strip()) or (source and isinstance(source.options.get("key"), list)):
            options["key"] = typed_key(typed) if typed else None  # never as text, which could name a file of the host's
        scales = (line.partition(":") for line in given.scales().splitlines() if line.strip())
        correct(
            options
            | {
                "scales": {name.strip(): between_commas(items) for name, _, items in scales} or None,
                "id_width": given.id_width(),
            }
        )
        visit.settings.set({name: given[name]() for name in ("group", "pass_mark") if given[name]() not in (None, "")})

    visit.on("example", load_example)
    visit.on("answer", answer)

    @render.ui
    def question() -> TagChild:
        if not (error := visit.reading.error()) or not error.choices:
            return None
        return widgets.panel(
            "Which is meant?",
            ui.div(
                *(widgets.action(label, "answer", label, primary=True) for label in error.choices), class_="buttons"
            ),
        )

    @render.ui
    def preview_shown() -> TagChild:
        if visit.source() is None:
            return widgets.empty(
                "Drop in a file of answers, or try simulated data. "
                "Ogive shows how it read the file, and then which items work, which are broken, and why."
            )
        return shown[0] if (shown := preview.result()) else None

    @render.ui
    def form() -> TagChild:
        shown, source = preview.result(), visit.source()
        with reactive.isolate():
            return _form(source, visit.data(), shown[1], visit.settings()) if shown and source else None


def _preview(source: Source, data: Responses | None) -> tuple[TagChild, list[str]]:
    """How the file was read, and its columns."""
    try:
        columns = [
            column.name
            for column in read_table(
                source.path,
                answers=True,
                **{name: source.options.get(name) for name in ("sheet", "encoding", "id_width")},
            ).columns
            if column.name
        ]
    except InputError:
        columns = []
    if data is None:
        return None, columns
    keys = [f"{item.name}: {item.key}" for item in data.columns if item.key]
    lines = [f"Items: {listing(data.items, 8)}.", *([f"Key: {listing(keys, 8)}."] if keys else []), *data.notes]
    lines += [f"Subscale {name}: {listing(items, 8)}." for name, items in data.scales.items()]
    frame = data.select(data.items[:30]).to_frame().head(6)
    content = (
        widgets.bullets(lines),
        widgets.table(frame, "First rows"),
        widgets.action("See the verdicts", "page", "Overview", primary=True),
    )
    return widgets.panel(
        f"Read {people(data.weights.people)} and {counted(len(data.columns), 'item')}", *content
    ), columns


def _form(source: Source, data: Responses | None, columns: list[str], settings: dict[str, Any]) -> TagChild:
    options, variables = source.options, data.variables.columns if data else []
    pickable = list(
        dict.fromkeys([*(data.items if data else []), *options.get("items", []), *(variables if data else columns)])
    )
    pickable = pickable if len(pickable) <= _MOST_COLUMNS_TO_PICK else []

    def menu(name: str, label: str, choices: dict[str, str], unset: str = "work it out") -> TagChild:
        return ui.input_select(
            name, label, {"": unset} | choices, selected=options.get(name) or settings.get(name) or ""
        )

    named = {name: name for name in columns[:_MOST_COLUMNS_TO_PICK]}
    scales = "\n".join(f"{name}: {', '.join(items)}" for name, items in options.get("scales", {}).items())
    usual = [
        menu("id", "Ids", named),
        menu("group", "Groups, to check fairness", {name: name for name in variables}, "none"),
        ui.input_text(
            "key",
            "Key, typed in",
            " ".join(key) if isinstance(key := options.get("key"), list) else "",
            placeholder="such as DBAD",
        ),
        ui.input_numeric("pass_mark", "Pass mark", settings.get("pass_mark", _UNSET)),
        *(
            ui.input_text(
                name, label, "none" if options.get(name) == [] else ", ".join(map(str, options.get(name, [])))
            )
            for name, label in _LISTS.items()
        ),
        *(menu(name, *own) for name, own in _MENUS.items()),
    ]
    rare = [
        *(ui.input_text(name, label, options.get(name, "")) for name, label in _TEXTS.items()),
        menu("item", "Long layout: item names", named),
        menu("response", "Long layout: answers", named),
        ui.input_numeric("id_width", "Scanner file: width of the id", options.get("id_width", _UNSET), min=0),
    ]
    return widgets.panel(
        "Correct the reading",
        ui.input_selectize(
            "items",
            "Items (leave empty to work them out)",
            pickable,
            selected=options.get("items") or (data.items if data else []),
            multiple=True,
            width="100%",
        ),
        ui.div(*usual, class_="fields"),
        ui.input_text_area(
            "scales", "Subscales, one on each line", scales, placeholder="calm: R1, R2, R3", width="100%", rows=2
        ),
        ui.tags.details(ui.tags.summary("Less usual choices"), ui.div(*rare, class_="fields")),
        ui.input_action_button("apply", "Apply", class_="btn-primary btn-sm"),
    )
