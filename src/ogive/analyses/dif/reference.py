"""The group that the others are set against."""

import numpy as np

from ogive.analyses.dif.contrast import FEWEST_PEOPLE
from ogive.analyses.irt.groups import Membership
from ogive.data.responses import Responses

_LARGE_ENOUGH = 100


def with_reference(data: Responses, group: object, reference: object = None) -> Membership:
    """Unless one is named, the first in sorted order; or the largest, where the first would weaken every test.

    It would if it is too small to judge, or is small and under half the size of the largest of three or more.
    """
    groups = Membership.of(data, group, reference)
    sizes = groups.sizes(data.weights)
    if reference is not None or len(sizes) < 2:
        return groups
    if sizes[0] >= np.clip(max(sizes) / 2 if len(sizes) > 2 else 0, FEWEST_PEOPLE, _LARGE_ENOUGH):
        return groups
    return Membership.of(data, group, groups.names[int(np.argmax(sizes))])
