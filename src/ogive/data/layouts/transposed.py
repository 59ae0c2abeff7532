"""A row for each item, and a column for each person."""

import polars as pl

from ogive.data.column import Column
from ogive.data.limits import within_limit
from ogive.data.table import Table


def transposed(table: Table) -> Table:
    """The first column names the items, if its cells all differ and are unlike the answers."""
    within_limit(table.source, table.height, "columns")
    first, *others = table.columns
    labelled = (
        bool(others)
        and first.variety == table.height
        and (not first.numeric or first.variety > max(own.variety for own in others))
    )
    people = others if labelled else table.columns
    cells = pl.DataFrame([column.text().alias(str(index)) for index, column in enumerate(people)]).transpose()
    names = first.text().to_list() if labelled else [str(number + 1) for number in range(table.height)]
    columns = [Column.of_text(name, own) for name, own in zip(names, cells, strict=True)]
    if table.named:
        columns.insert(0, Column.of_text("id", pl.Series([column.name for column in people], dtype=pl.String)))
    notes = (*table.notes, "Rows were read as items, and columns as people.")
    return Table(tuple(columns), True, table.path, table.encoding, notes=notes)
