"""The report, its tables, and a script that repeats what is on screen."""

import io
import zipfile
from collections.abc import Callable, Mapping
from functools import partial

from htmltools import TagChild
from shiny import render, req, ui

from ogive.app import widgets
from ogive.app.visit import Visit
from ogive.report.analysis import Analysis
from ogive.report.headings import models_of
from ogive.report.rendering import as_html, as_pdf
from ogive.report.tables import as_workbook

_FILES: dict[str, tuple[str, str, Callable[[Analysis], str | bytes]]] = {
    "get_html": ("report.html", "Report (HTML)", lambda analysis: as_html(analysis.document)),
    "get_pdf": ("report.pdf", "Report (PDF)", lambda analysis: as_pdf(analysis.document)),
    "get_tables": ("tables.xlsx", "Tables (Excel)", lambda analysis: as_workbook(analysis.tables)),
    "get_all": ("ogive-results.zip", "Everything (ZIP)", lambda analysis: _zipped(analysis.files())),
}


def layout() -> TagChild:
    return widgets.page("Download", [], ui.output_ui("download_shown"))


def serve(visit: Visit) -> None:
    def script() -> str:
        data, test = visit.data(), visit.test()
        if data is None or test is None:
            return ""
        chosen = f"data.select({test.items!r})" if data.scales else "data"
        opening = ["# Run this in the folder that holds your files.", "import ogive"]
        parts = [opening, [f"data = {data.recipe}", f"test = {chosen}"], *(page() for page in visit.scripts.values())]
        return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"

    def work(make: Callable[[Analysis], str | bytes]) -> Callable[[], str | bytes]:
        return partial(make, req(visit.current(visit.analysis)))  # type: ignore[arg-type]

    def example_files() -> Callable[[], bytes]:
        source = visit.source()
        paths = [source.path, *filter(None, [source.key_file])] if source and source.simulated else []
        return lambda: _zipped({path.name: path.read_bytes() for path in paths})

    for name, (filename, _, make) in _FILES.items():
        widgets.download(name, filename, partial(work, make))
    widgets.download("get_script", "analysis.py", lambda: partial(str, script()))
    widgets.download("get_example", "simulated-data.zip", example_files)

    @render.ui
    def download_shown() -> TagChild:
        source = visit.source()
        if source is None or (analysis := visit.current(visit.analysis)) is None:
            return widgets.empty() if source is None else None
        buttons = (
            ui.download_button(name, label, class_="btn-sm btn-primary" if name == "get_html" else "btn-sm")
            for name, (_, label, _) in _FILES.items()
        )
        example = ui.download_button("get_example", "The simulated data", class_="btn-sm") if source.simulated else None
        return ui.TagList(
            widgets.panel(
                "The report",
                ui.p(
                    "It lists your changes, and holds no names or ids, so it can be passed around. "
                    "The tables have each person's scores. Making it takes a few seconds."
                ),
                widgets.bullets(_contents(analysis)),
                ui.div(*buttons, class_="buttons"),
                ui.p("Each plot and table on the other pages has its own Save link.", class_="hint"),
            ),
            widgets.panel(
                "A script that repeats what is on screen",
                ui.pre(script()),
                ui.div(ui.download_button("get_script", "Script (Python)", class_="btn-sm"), example, class_="buttons"),
            ),
        )


def _contents(analysis: Analysis) -> list[str]:
    """Which choices on the other pages it follows."""
    models = models_of(*(test.calibration for test in analysis.tests if test.calibration))
    irt = f"Its IRT model and bank follow the IRT page's menu: {models}. Its scores are EAP."
    fairness = f"It checks fairness by {analysis.settings.group}, with Mantel-Haenszel."
    return [
        irt if models else "It has no IRT model.",
        fairness if analysis.settings.group else "It does not check fairness, as no groups are chosen.",
    ]


def _zipped(files: Mapping[str, str | bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()
