"""Arrays and data frames as tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ogive.data.column import Column, number_label
from ogive.data.table import Table
from ogive.errors import InputError


def as_table(data: object) -> Table:
    if isinstance(data, np.ndarray | list | tuple):
        return _of_matrix(data)
    if isinstance(data, Mapping):
        cells = {str(name): _array(col) for name, col in data.items()}
        if len({col.shape for col in cells.values()}) > 1 or any(col.ndim != 1 for col in cells.values()):
            raise InputError("The data's columns are not all lists of the same length.")
        _require_cells(len(next(iter(cells.values()), ())), len(cells))
        return Table(tuple(_column(name, col) for name, col in cells.items()), named=True)
    return _of_frame(data)


def _of_matrix(data: Any) -> Table:
    matrix = _array(data)
    if matrix.ndim != 2:
        raise InputError("The data must have two dimensions, persons by items, with every row the same length.")
    _require_cells(*matrix.shape)
    by_column = np.empty(matrix.shape[::-1], matrix.dtype)
    for start in range(0, len(matrix), 256):  # in strips that stay in the cache
        by_column[:, start : start + 256] = matrix[start : start + 256].T
    return Table(tuple(_column(str(index + 1), cells) for index, cells in enumerate(by_column)), named=False)


def _of_frame(data: Any) -> Table:
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except (TypeError, ValueError) as error:
        if isinstance(error, ValueError):
            raise InputError("Some of the data's columns have the same name. Give each its own.") from None
        raise InputError(
            f"Cannot use a {type(data).__name__} as responses. "
            "Give an array or a data frame; for a file, use ogive.read."
        ) from None
    _require_cells(*frame.shape)
    columns = [_of_series(str(series.name), series.alias("")) for series in frame.iter_columns()]
    index = nw.maybe_get_index(frame)
    if index is not None and index.nlevels == 1 and (index.name is not None or index.dtype.kind not in "iu"):
        columns.insert(0, _column("", np.asarray(index)))
    return Table(tuple(columns), named=True)


def _of_series(name: str, series: Any) -> Column:
    native = series.to_native()
    if isinstance(native, pl.Series) and native.dtype == pl.String:
        return Column.of_text(name, native)
    if series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count()):
        return _column(name, series.to_numpy())
    if series.dtype.is_temporal() and isinstance(native, pl.Series):  # Python's own dates end with the year 9999
        return Column.of_text(name, native.dt.to_string("iso").str.strip_suffix(".000000"))
    cells = np.fromiter(series.to_list(), object, len(series))
    cells[series.is_null().to_numpy()] = None
    return _column(name, cells)


def _array(data: Any) -> NDArray[Any]:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan if data.dtype.kind in "biuf" else np.array(None), data.data)
    try:
        array = np.asarray(data)
    except ValueError:
        return np.zeros(())
    # A list that mixes text and numbers would have its NaN turned into the text "nan".
    return np.array(data, object) if array.dtype.kind == "U" else array


def _column(name: str, cells: NDArray[Any]) -> Column:
    if cells.dtype.kind in "biuf":
        return Column.of_numbers(name.strip(), cells.view(np.int8) if cells.dtype.kind == "b" else cells)
    return Column.of_text(name.strip(), pl.Series([cell_text(cell) for cell in cells.tolist()], dtype=pl.String))


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return number_label(float(cell))
    return "" if cell is None else cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell).strip()


def _require_cells(rows: int, columns: int) -> None:
    if not rows or not columns:
        raise InputError(f"The data is empty: it has {rows} rows and {columns} columns.")


def as_names(given: object) -> list[str]:
    """One name or several, each as a cell would hold it."""
    return list(map(cell_text, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))
