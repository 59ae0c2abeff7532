"""Tables as files, with users' text kept as text."""

import io
import zipfile
from collections.abc import Mapping

import polars as pl

from ogive.report.headings import column
from ogive.report.outputs import TERMS_SHEET, UNTOUCHED_WORKBOOK

MOST_SHEET_ROWS = 100_000
_FORMULA = r"^([=+\-@\t\r])"


def as_csv(table: pl.DataFrame) -> str:
    """A spreadsheet would run a cell that starts like a formula, so that gets a leading apostrophe."""
    headings = pl.DataFrame({"name": table.columns}).select(_guarded(pl.col("name")))["name"]
    guarded = table.with_columns(
        _guarded(pl.nth(place)) for place, kind in enumerate(table.dtypes) if kind == pl.String
    )
    return guarded.rename(dict(zip(table.columns, headings, strict=True))).write_csv()


def as_json(table: pl.DataFrame) -> str:
    """A list with an object for each row."""
    return table.write_json() + "\n"


def as_workbook(tables: Mapping[str, pl.DataFrame]) -> bytes:
    """A sheet for each table, and one that gives each column's heading in the report, and its meaning."""
    import xlsxwriter

    terms = dict.fromkeys((name, *column(name, sheet)[:2]) for sheet, table in tables.items() for name in table.columns)
    glossary = pl.DataFrame(list(terms), ["column", "heading", "meaning"], orient="row")
    content = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        bold = book.add_format({"bold": True})
        decimals = book.add_format({"num_format": "0.000"})
        for name, table in {**tables, TERMS_SHEET: glossary}.items():
            sheet = book.add_worksheet(name)
            if len(table) > MOST_SHEET_ROWS:
                sheet.write_string(0, 0, f"This table has over {MOST_SHEET_ROWS:,} rows. It is in {name}.csv.")
                continue
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(table), table.width - 1)
            for place, cells in enumerate(table):
                text = cells.dtype == pl.String
                longest = max(map(len, [cells.name, *(cells.drop_nulls().head(1000) if text else ())]))
                fractional = cells.dtype.is_float() and (cells % 1 != 0).any()
                sheet.set_column(place, place, min(max(longest + 3, 9), 70), decimals if fractional else None)
                sheet.write_string(0, place, cells.name, bold)
                for row, cell in enumerate(cells, 1):
                    if cell is not None:
                        (sheet.write_string if text else sheet.write)(row, place, cell)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = UNTOUCHED_WORKBOOK
    return content.getvalue()


def _guarded(text: pl.Expr) -> pl.Expr:
    is_number = text.cast(pl.Float64, strict=False).is_finite()
    return pl.when(is_number).then(text).otherwise(text.str.replace(_FORMULA, "'$1"))
