"""A card for each item: its verdict, its curves and its options."""

from collections.abc import Collection, Iterator
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from ogive import plots
from ogive.analyses.classical import Classical
from ogive.analyses.examination import Examination
from ogive.data.column import number_label
from ogive.progress import announce
from ogive.report.blocks import Attention, Card, Picture, Table
from ogive.report.headings import column
from ogive.report.privacy import WITHHELD, Privacy
from ogive.wording import people, shortened

SIZE = (4.6, 2.9)
_MOST_WITH_TWO_PLOTS = 40  # past this many items, only the flagged ones get their second plot
_MOST_OPTIONS, _MOST_SCORES = 8, 12
_LONGEST_WORDING = 400
_COUNTS = ("n", "share", "share_lower_third", "share_middle_third", "share_upper_third")


def cards(test: Examination, anchors: dict[str, str], privacy: Privacy) -> Iterator[Card]:
    rows, flagged = test.statistics.items.filter(pl.col("item").is_in(list(anchors))).to_dicts(), test.flagged
    for done, row in enumerate(rows, 1):
        name = row["item"]
        both = len(rows) <= _MOST_WITH_TWO_PLOTS or name in flagged
        withheld, key = privacy.answers(name), privacy.key(test.data.item(name))
        pictures = [Picture.of(*pair) for pair in _plots(test, name, withheld, both=both)]
        head = Attention.of(test, name, anchors)
        wording = "" if (text := test.data.texts.get(name, "")) in name else shortened(text, _LONGEST_WORDING)
        yield Card(head, _line(row | {"key": key}), pictures, option_table(test.statistics, name, withheld), wording)
        announce("Drawing", done / len(rows))


def option_table(statistics: Classical, name: str, withheld: Collection[str] = ()) -> Table | None:
    """`withheld` answers share a row, or two if some are right. Ratings among them go by their scores."""
    options = statistics.options.filter(pl.col("item") == name)
    keyed = options["is_key"].count() > 0
    if len(options) < 2 or (not keyed and len(options) > _MOST_SCORES):
        return None
    if withheld:
        stand_ins = WITHHELD if keyed else pl.Series(map(number_label, statistics.data.item(name).points.tolist()))
        shown = pl.when(pl.col("option").is_in(list(withheld))).then(pl.lit(stand_ins)).otherwise("option")
        options = options.group_by(shown.alias("option"), "is_key", maintain_order=True).agg(
            pl.when(pl.col(count).count() > 0).then(pl.col(count).sum()) for count in _COUNTS
        )
    most, noun = (_MOST_OPTIONS, "answer") if keyed else (_MOST_SCORES, "score")
    commonest = options.with_row_index().top_k(most, by=["is_key", "n"]).sort("index")
    pairs = commonest.select("option", "is_key").rows()
    labels = pl.Series(noun, [shortened(option, 40) + (" (key)" if is_key else "") for option, is_key in pairs])
    more = f" (the commonest {most} of {len(options):,})" if most < len(options) else ""
    return Table.of(f"Who gave each {noun}, by total score{more}", commonest.select(labels, *_COUNTS))


def _plots(test: Examination, name: str, withheld: Collection[str], *, both: bool) -> Iterator[tuple[Figure, str]]:
    curves, options = (
        fit if fit and name in fit.curves.names and fit.curves.known[fit.curves.names.index(name)] else None
        for fit in (test.curves, test.option_curves)
    )
    if curves is None:
        return
    yield plots.item(curves, name, title=False, size=SIZE), "The fitted curve and its 95% band, over what was observed."
    if both and options:
        renamed = dict.fromkeys(withheld, WITHHELD)
        yield plots.item(options, name, title=False, size=SIZE, renamed=renamed), "Who chooses each option."
    elif both and 2 < len(test.data.item(name).levels) <= 7:
        yield plots.item(curves, name, "category", title=False, size=SIZE), "Who gives each score."


def _line(row: dict[str, Any]) -> str:
    parts = [people(row["n"])]
    if row["key"] is not None and row["mean"] is not None:
        parts += [f"key {shortened(row['key'], 40)}", f"{row['difficulty']:.0%} right"]
    elif row["mean"] is not None:
        parts.append(f"mean {row['mean']:,.2f}")
    figures = ((column(name).heading, row[name]) for name in ("upper_lower", "alpha_if_dropped"))
    parts += [f"{heading.lower()} {figure:.2f}" for heading, figure in figures if figure is not None]
    return " · ".join(parts)
