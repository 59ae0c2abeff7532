"""The report model as HTML and as PDF. Both take users' text as data, never as markup."""

import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib

from ogive.report.blocks import Document

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ogive.report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def as_html(document: Document) -> str:
    return _TEMPLATES.get_template("report.html").render(document=document)


def as_pdf(document: Document) -> bytes:
    import typst

    source: Any = (files("ogive.report") / "templates" / "report.typ").read_bytes()
    fonts = Path(matplotlib.get_data_path()) / "fonts" / "ttf"  # the plots were laid out for these
    pdf: bytes = typst.compile(
        source, font_paths=[str(fonts)], sys_inputs={"document": json.dumps(asdict(document), ensure_ascii=False)}
    )
    return pdf
