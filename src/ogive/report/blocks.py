"""The report model: a list of blocks of plain text, which each format lays out in its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure

from ogive.analyses.examination import Examination
from ogive.plots.style import as_svg
from ogive.report.headings import Column, column, decimal


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1
    anchor: str = ""
    kind: str = "heading"


@dataclass(frozen=True)
class Text:
    text: str
    kind: str = "text"
    """Or "aside" for small print, "warning" for what must be read first, or "code"."""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]
    kind: str = "bullets"


@dataclass(frozen=True)
class Facts:
    """A few large figures, each with a label."""

    facts: Sequence[tuple[str, str]]
    kind: str = "facts"


@dataclass(frozen=True)
class Picture:
    svg: str
    caption: str

    @classmethod
    def of(cls, figure: Figure, caption: str) -> "Picture":
        return cls(as_svg(figure), caption)


@dataclass(frozen=True)
class Pictures:
    pictures: Sequence[Picture]
    kind: str = "pictures"


@dataclass(frozen=True)
class Table:
    caption: str
    headings: Sequence[str]
    styles: Sequence[str]
    """Of each column: "text", "number" or "verdict"."""
    rows: Sequence[Sequence[str]]
    terms: Sequence[tuple[str, str]]
    """The headings that need explaining, each with its meaning."""
    anchors: Sequence[str] = ()
    """Where each row's first cell leads, if anywhere. A table with these can be sorted."""
    kind: str = "table"

    @classmethod
    def of(
        cls, caption: str, table: pl.DataFrame, describe: Callable[[str], Column] = column, anchors: Sequence[str] = ()
    ) -> "Table":
        """Empty columns are left out. To show a table under its own names, `describe` them with `Column`."""
        table = table.select(cells for cells in table if cells.count() or cells.name == table.columns[0])
        styles = {name: "number" if kind.is_numeric() else "text" for name, kind in table.schema.items()}
        styles |= {"verdict": "verdict", "interval": "number"}
        columns = list(map(describe, table.columns))
        rows = [list(map(_shown, row, columns)) for row in table.rows()]
        terms = [(column.heading, column.meaning) for column in columns if column.meaning]
        headings = [column.heading for column in columns]
        return cls(caption, headings, [styles[name] for name in table.columns], rows, terms, anchors)


@dataclass(frozen=True)
class Attention:
    item: str
    verdict: str
    reason: str
    anchor: str

    @classmethod
    def of(cls, test: Examination, item: str, anchors: Mapping[str, str]) -> "Attention":
        judged = test.review.judgements[item] if test.review else None
        return cls(item, judged.shown_verdict if judged else "", judged.reason if judged else "", anchors.get(item, ""))


@dataclass(frozen=True)
class AttentionList:
    entries: Sequence[Attention]
    kind: str = "attention"


@dataclass(frozen=True)
class Card:
    head: Attention
    line: str
    pictures: Sequence[Picture]
    table: Table | None
    wording: str = ""
    """The question itself, where the file has it."""
    kind: str = "card"


Block = Heading | Text | Bullets | Facts | Pictures | Table | AttentionList | Card


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]


def with_interval(table: pl.DataFrame) -> pl.DataFrame:
    """With one column of text, `interval`, for `lower` and `upper`."""
    ends = table.select("lower", "upper").rows()
    intervals = [None if None in pair else " to ".join(map(decimal, pair)) for pair in ends]
    return table.drop("lower", "upper").with_columns(interval=pl.Series(intervals, dtype=pl.String))


def _shown(cell: object, column: Column) -> str:
    if cell is None or isinstance(cell, bool):
        return "yes" if cell else ""
    return column.format(cell) if isinstance(cell, float) else f"{cell:,}" if isinstance(cell, int) else str(cell)
