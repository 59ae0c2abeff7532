"""Matrices that are zero but for a short run in each row, or in each tile of columns, and their products."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.grid import strip_kernels
from ogive.latent.kernels.lanes import LANES, aligned_zeros


class Strips(NamedTuple):
    """Rows that each keep only a window of their columns."""

    windows: Integers
    """3 x rows: the first column, the one after the last, and where column 0 would be in `values`."""
    values: Floats

    @classmethod
    def zeros(cls, low: Integers, high: Integers) -> "Strips":
        ends = np.cumsum(high - low) + low.max()  # so that no row's column 0 is before the start
        return cls(np.stack([low, high, ends - high]), aligned_zeros(1, ends[-1])[0])

    @classmethod
    def whole(cls, rows: Floats) -> "Strips":
        """Along the last axis. If the rows are contiguous, they are shared."""
        origins = np.arange(0, rows.size, rows.shape[-1])
        return cls(np.stack([0 * origins, 0 * origins + rows.shape[-1], origins]), np.ascontiguousarray(rows).ravel())


@dataclass(frozen=True)
class Banded:
    runs: Integers
    """Tiles x 3: the first row of each one's run, the one after its last, and where row 0 would be in `band`."""
    band: Floats
    """The runs, one after another, each row a tile."""

    @classmethod
    def of(cls, rows: Integers, columns: Integers, entries: Floats) -> Self:
        """From the entries that are not zero, and their places. Every tile must have some."""
        rows, columns, entries = (each.ravel() for each in np.broadcast_arrays(rows, columns, entries))
        tiles = columns // LANES
        firsts, lasts = np.full(tiles.max() + 1, rows.max()), np.zeros(tiles.max() + 1, int)
        np.minimum.at(firsts, tiles, rows)
        np.maximum.at(lasts, tiles, rows + 1)
        origins, band = np.cumsum(lasts - firsts) - lasts, aligned_zeros((lasts - firsts).sum(), LANES)
        band[origins[tiles] + rows, columns % LANES] = entries
        return cls(np.column_stack([firsts, lasts, origins]), band)

    def add(self, rows: Strips, onto: Strips) -> None:
        """Add `rows` @ the matrix."""
        strip_kernels.add_banded_products(*rows, self.runs, self.band, *onto)

    def times(self, rows: Floats | Strips) -> Floats:
        shape = (rows.windows.shape[1],) if isinstance(rows, Strips) else rows.shape[:-1]
        products = aligned_zeros(int(np.prod(shape)), len(self.runs) * LANES)
        self.add(rows if isinstance(rows, Strips) else Strips.whole(rows), Strips.whole(products))
        return products.reshape(*shape, -1)

    def sources(self, products: Strips) -> Strips:
        """Zeros, in the whole tiles that those products are made from. The runs must move down the matrix."""
        firsts, lasts = self.runs[:, 0] // LANES * LANES, -(-self.runs[:, 1] // LANES) * LANES
        low, high = products.windows[:2] // LANES
        return Strips.zeros(firsts[low], lasts[high - 1])
