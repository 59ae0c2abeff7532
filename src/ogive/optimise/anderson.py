"""Anderson acceleration of a fixed-point iteration x -> g(x).

It extrapolates to the weighted mean of the last few g(x), with the weights that make the same mean of the residuals
g(x) - x shortest.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ogive.arrays import Floats

_MEMORY = 10  # iterations


class Anderson:
    """x is a list of arrays, each of blocks x parameters."""

    def __init__(self) -> None:
        self._history: deque[list[tuple[Floats, Floats]]] = deque(maxlen=_MEMORY)

    def forget(self) -> None:
        self._history.clear()

    def extrapolate(
        self, before: Sequence[Floats], after: Sequence[Floats], informations: Sequence[Floats]
    ) -> list[Floats] | None:
        """Record that g took `before` to `after`, and return the extrapolation; None until there are two iterations.

        Residuals are measured by the information matrices, so that no parameter counts for more because of its units.
        """
        self._history.append([(new, new - old) for old, new in zip(before, after, strict=True)])
        if (size := len(self._history) - 1) < 1:
            return None
        gram, target, changes = np.zeros((size, size)), np.zeros(size), []
        for information, history in zip(informations, zip(*self._history, strict=True), strict=True):
            images, residuals = np.array(history).transpose(1, 2, 3, 0).copy()
            differences = np.diff(residuals, axis=2)
            weighted = information @ differences
            gram += np.einsum("bpm,bpn->mn", weighted, differences)
            target += np.einsum("bpm,bp->m", weighted, residuals[:, :, -1])
            changes.append(np.diff(images, axis=2))
        weights = np.linalg.solve(gram + np.diag(1e-10 * gram.diagonal() + 1e-300), target)
        return [new - np.einsum("bpm,m->bp", change, weights) for new, change in zip(after, changes, strict=True)]
