"""Items that hold exactly the same answers as another."""

from collections.abc import Sequence

import numpy as np

from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.statuses import Status, StatusLog
from ogive.arrays import Flags, Integers
from ogive.data.item import Item
from ogive.wording import listing

_FEWEST_UNUSUAL = 10  # answers outside the commonest category, without which two items may be alike by chance


def originals_of(answers: Sequence[Item], curves: ItemParameters, which: Flags, log: StatusLog) -> Integers:
    """For each item, the first with exactly its answers. Two copies would make ability a mere copy of them too.

    Where answers are few, items may be alike by chance. So a copy needs n answers, where 0.8ⁿ x pairs < 1 / 200 (two
    sharp items agree for about 80% of people), and `_FEWEST_UNUSUAL` of them outside its commonest category.
    """
    enough = np.log(100 * len(answers) ** 2) / -np.log(0.8)
    originals, alike = np.arange(len(answers)), dict[bytes, list[int]]()
    for index in np.flatnonzero(which & ~curves.known).tolist():
        item = answers[index]
        earlier = alike.setdefault(item.answers.codes[:200].tobytes() + item.counts.tobytes(), [])
        if earlier and item.size >= enough and item.counts.sum() - item.counts.max() >= _FEWEST_UNUSUAL:
            same_family = (other for other in earlier if curves.models[other].family == curves.models[index].family)
            originals[index] = next((other for other in same_family if item.repeats(answers[other])), index)
        earlier.append(index)
    if (copies := originals != np.arange(len(answers))).any():
        log.add(copies, Status.COPY)
        names = curves.names
        pairs = (f"{names[copy]} repeats {names[originals[copy]]}" for copy in np.flatnonzero(copies))
        log.notes.append(
            f"Some items have exactly the same answers ({listing(pairs)}). They count once, in the fit and in scores; "
            "a copy shows its original's estimates."
        )
    return originals
