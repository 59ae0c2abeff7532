"""The pieces that pages are made of. Text is escaped unless it is a plot."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from functools import partial
from urllib.parse import quote

import polars as pl
from htmltools import Tag, TagChild
from matplotlib.figure import Figure
from shiny import render, ui

from ogive.app.fields import with_fields
from ogive.plots.style import as_svg
from ogive.report.blocks import Table
from ogive.report.headings import Column, column
from ogive.report.tables import as_csv

WIDE, HALF = (7.2, 3.7), (5.2, 3.3)
_MOST_ROWS = 200
_MOST_ROWS_TO_SAVE = 20_000


def page(title: str, controls: Sequence[TagChild], *content: TagChild) -> TagChild:
    side, body = ui.tags.aside(*controls) if controls else None, ui.div(*content, class_="content")
    return ui.div(ui.h1(title, class_="visually-hidden"), side, body, class_="page with-side" if controls else "page")


def panel(title: str, *content: TagChild) -> Tag:
    return ui.tags.section(ui.h2(title), *content, class_="panel")


def beside(*content: TagChild) -> Tag:
    return ui.div(*content, class_="beside")


def empty(message: str = "Choose a file or an example on the Data page first.") -> Tag:
    return ui.div(ui.p(message), class_="empty")


def action(label: str, name: str, value: object, *, primary: bool = False, described: str | None = None) -> Tag:
    look = "btn btn-sm " + ("btn-primary" if primary else "btn-outline-secondary")
    return ui.tags.button(
        label, type="button", class_=look, data_action=name, data_value=json.dumps(value), aria_label=described
    )


def bullets(lines: Iterable[str]) -> Tag:
    """With any option that a line names spelt as the app's field for it."""
    return ui.tags.ul(*(ui.tags.li(with_fields(line)) for line in lines))


def file_in_use(label: str, name: str, *remove: TagChild) -> Tag:
    return ui.div(ui.span(f"{label}: ", ui.strong(name)), *remove, class_="file-in-use")


def facts(pairs: Iterable[tuple[str, str]]) -> Tag:
    return ui.tags.dl(
        *(ui.div(ui.tags.dt(label), ui.tags.dd(value), data_fact=label) for label, value in pairs), class_="facts"
    )


def picture(figure: Figure, name: str) -> Tag:
    drawing = ui.div(ui.HTML(as_svg(figure)), role="img", aria_label=name)
    label = f"Save plot: {name}"
    save = ui.tags.button("Save plot", type="button", class_="save", data_save=f"{name}.svg", aria_label=label)
    return ui.tags.figure(drawing, save)


def grid(shown: Table, name: str) -> TagChild:
    def row(tag: Callable[..., Tag], texts: Sequence[str]) -> Tag:
        return ui.tags.tr(*(tag(text, class_=style) for text, style in zip(texts, shown.styles, strict=True)))

    head, body = row(partial(ui.tags.th, scope="col"), shown.headings), (row(ui.tags.td, texts) for texts in shown.rows)
    cells = ui.tags.table(ui.tags.thead(head), ui.tags.tbody(*body))
    terms = [(ui.strong(f"{term}:"), f" {meaning}. ") for term, meaning in shown.terms]
    hint = ui.p(*terms, class_="hint") if terms else None
    return ui.TagList(hint, ui.div(cells, class_="scroll", tabindex=0, role="region", aria_label=name))


def table(
    rows: pl.DataFrame, name: str, describe: Callable[[str], Column] = column, shown: pl.DataFrame | None = None
) -> Tag:
    """With a link that saves the `rows`. `shown` stands for them on screen."""
    cells = grid(Table.of(name, (rows if shown is None else shown).head(_MOST_ROWS), describe), name)
    cut = f"The first {_MOST_ROWS} of {len(rows):,} rows. " if len(rows) > _MOST_ROWS else ""
    link = None
    if len(rows) <= _MOST_ROWS_TO_SAVE:
        address = "data:text/csv;charset=utf-8," + quote(as_csv(rows))
        link = ui.a("Save table", href=address, download=f"{name}.csv", class_="save", aria_label=f"Save table: {name}")
    return ui.div(cells, ui.div(cut, link, class_="under"), data_table=name)


def download(name: str, filename: str, maker: Callable[[], Callable[[], str | bytes]]) -> None:
    """`maker` reads the reactive values, and gives the work, which is done on a thread."""

    async def content() -> AsyncIterator[str | bytes]:
        yield await asyncio.to_thread(maker())

    content.__name__ = name
    render.download_button(filename=filename)(content)
