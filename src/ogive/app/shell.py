"""The frame around the pages."""

from pathlib import Path

from htmltools import TagChild
from shiny import App, Inputs, Outputs, Session, reactive, render, ui

from ogive.app.jobs import status
from ogive.app.pages import data, download, fairness, irt, items, learn, overview
from ogive.app.visit import Visit

_PAGES = {
    "Data": data,
    "Overview": overview,
    "Items": items,
    "IRT": irt,
    "Fairness": fairness,
    "Learn": learn,
    "Download": download,
}
_STATIC = Path(__file__).parent / "static"


def application(file: Path | None = None) -> App:
    head = ui.head_content(
        ui.tags.link(rel="icon", href="data:,"),
        ui.include_css(_STATIC / "app.css", method="inline"),
        ui.include_js(_STATIC / "app.js", method="inline"),
    )
    frame = ui.page_navbar(
        *(ui.nav_panel(name, page.layout()) for name, page in _PAGES.items()),
        ui.nav_spacer(),
        ui.nav_control(ui.output_ui("in_use")),
        title="Ogive",
        id="page",
        lang="en",
        header=ui.TagList(
            head,
            ui.busy_indicators.use(spinners=False, pulse=False, fade=False),
            ui.div(status("reading"), status("analysis"), class_="statuses"),
        ),
    )

    def server(input: Inputs, output: Outputs, session: Session) -> None:
        visit = Visit(input, session, file)
        for page in _PAGES.values():
            page.serve(visit)

        @render.ui
        def in_use() -> TagChild:
            source, responses, scales = visit.source(), visit.data(), None
            if responses and responses.scales:
                with reactive.isolate():
                    chosen = input.scale() if input.scale.is_set() else None
                scales = ui.input_select("scale", "Subscale", list(responses.scales), selected=chosen, width="auto")
            title = ui.span(source.title if source else "No data yet")
            return ui.div(scales, title, class_="in-use", data_changed=bool(visit.edits()))

    return App(frame, server)
