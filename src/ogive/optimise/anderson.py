"""Anderson acceleration: from the last few EM steps, a guess at where they are heading."""

from collections import deque

import numpy as np

from ogive.arrays import Flags, Floats

_MEMORY = 10


class Anderson:
    def __init__(self) -> None:
        self._steps: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)

    def forget(self) -> None:
        self._steps.clear()

    def guess(self, values: Floats, stepped: Floats, information: Floats, leapt: Flags) -> Floats | None:
        """Record that EM took `values` to `stepped`, and mix the steps so far into one that leaves least to do.

        What is left is measured in standard errors, so that no parameter counts for more because of its units.
        Items that `leapt` stay where they landed, and their past says nothing of the others.
        """
        self._steps.append((stepped.copy(), stepped - values))
        for image, move in self._steps:
            image[leapt], move[leapt] = stepped[leapt], 0
        if len(self._steps) < 2:
            return None
        images, moves = np.array(self._steps).transpose(1, 2, 3, 0).copy()
        changes = np.diff(moves, axis=2)
        weighted = information @ changes
        gram = np.einsum("ipm,ipn->mn", weighted, changes)
        target = np.einsum("ipm,ip->m", weighted, moves[:, :, -1])
        mix = np.linalg.solve(gram + np.diag(1e-10 * gram.diagonal() + 1e-300), target)
        guess: Floats = stepped - np.einsum("ipm,m->ip", np.diff(images, axis=2), mix)
        return guess
