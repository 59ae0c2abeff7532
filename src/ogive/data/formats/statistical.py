"""SPSS, Stata and Parquet files, whose columns have types."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ogive.data.column import Column
from ogive.data.frames import as_table, cell_text
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import unreadable
from ogive.wording import listing


def read(path: Path, raw: bytes, encoding: str | None) -> Table | None:
    if raw.startswith(b"PAR1"):
        with unreadable(path, "a Parquet file"):
            scan = pl.scan_parquet(io.BytesIO(raw))
            within_limit(path, scan.select(pl.len()).collect().item() * len(scan.collect_schema()), "cells")
            frame = scan.collect()
        return replace(as_table(frame), path=path)
    spss = raw.startswith((b"$FL2", b"$FL3"))
    if not (spss or raw.startswith(b"<stata_dta>") or path.suffix.lower() in (".dta", ".sav")):
        return None
    import pyreadstat

    spss = spss or path.suffix.lower() == ".sav"
    with unreadable(path, "an SPSS file" if spss else "a Stata file"):
        reader: Any = pyreadstat.read_sav if spss else pyreadstat.read_dta
        about = reader(str(path), metadataonly=True, output_format="dict", encoding=encoding)[1]
        within_limit(path, (about.number_rows or 0) * about.number_columns, "cells")
        # Stata's own missing codes are never values, so only SPSS's need to be seen.
        frame, about = reader(str(path), user_missing=spss, output_format="polars", encoding=encoding)
    declared = {name: _declared(frame[name], ranges) for name, ranges in about.missing_ranges.items()}
    codes = sorted({cell_text(code) for name in declared for code in frame[name].filter(declared[name]).unique()})
    table = as_table(frame.with_columns(pl.when(~declared[name]).then(pl.col(name)).alias(name) for name in declared))
    columns = tuple(_labelled(col, about.variable_value_labels.get(col.name, {})) for col in table.columns)
    table = replace(table, columns=columns, path=path)
    return table.noting(f"The file declares these to mean no score: {listing(codes)}.") if codes else table


def _declared(values: pl.Series, ranges: list[dict[str, Any]]) -> pl.Series:
    inside = [((values >= span["lo"]) & (values <= span["hi"])).fill_null(value=False) for span in ranges]
    return pl.Series(np.any(inside, axis=0))


def _labelled(column: Column, labels: dict[object, str]) -> Column:
    meanings = {float(code): label for code, label in labels.items() if isinstance(code, int | float)}
    return replace(column, meanings=meanings)
