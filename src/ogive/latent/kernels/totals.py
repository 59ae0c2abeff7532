"""The distribution of the total score at each ability, by Lord and Wingersky's recursion.

`gains` is items x categories: each category's points above the item's lowest, in whole units. `probabilities` is items
x categories x nodes. `items` says which of them count.
"""

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.latent.kernels.compiled import helper, kernel
from ogive.latent.kernels.lanes import LANES, larger, load, repeat, store, total


def total_probabilities(items: Integers, gains: Integers, probabilities: Floats) -> Floats:
    """P(total | ability): totals x nodes."""
    chances = np.zeros((gains[items].max(axis=1).sum() + 1, probabilities.shape[2]))
    _fill_totals(items, gains, probabilities, chances)
    return chances


def category_and_total_probabilities(
    items: Integers, totals: Integers, weights: Floats, gains: Integers, probabilities: Floats
) -> Floats:
    """Σ weight x P(category and total | ability) over the nodes: cases x these items x categories.

    Each case has an entry in `totals`, and a row in `weights`.
    """
    joint = np.zeros((len(totals), len(items), gains.shape[1]))
    _fill_joint(items, totals, weights, gains, probabilities, joint)
    return joint


@helper
def _add_item(chances: Floats, before: int, most: int, item: int, gains: Integers, probabilities: Floats) -> int:
    """Add an item to `chances`, which has totals up to `before`, and may go up to `most`. Returns the new highest."""
    nodes, gain = chances.shape[1], 0
    for category in range(gains.shape[1]):
        gain = max(gain, gains[item, category])
    for score in range(min(before + gain, most), -1, -1):
        for column in range(0, nodes, LANES):
            tile = repeat(0.0)
            for category in range(gains.shape[1]):
                source = score - gains[item, category]
                if 0 <= source <= before:
                    chance = load(probabilities, (item * gains.shape[1] + category) * nodes + column)
                    tile = tile + chance * load(chances, source * nodes + column)
            # The floor keeps clear of denormal numbers, which are slow.
            store(chances, score * nodes + column, larger(tile, repeat(1e-280)))
    return min(before + gain, most)


@kernel
def _fill_totals(items: Integers, gains: Integers, probabilities: Floats, chances: Floats) -> None:
    highest = 0
    for column in range(0, chances.shape[1], LANES):
        store(chances, column, repeat(1.0))
    for item in items:
        highest = _add_item(chances, highest, len(chances) - 1, item, gains, probabilities)


@kernel
def _fill_joint(
    items: Integers, totals: Integers, weights: Floats, gains: Integers, probabilities: Floats, joint: Floats
) -> None:
    """Each item needs the distribution of the total on all the others.

    The items are halved again and again, and each half is added to the totals of the other: n log n steps for n items.
    """
    depth, most, nodes = 0, totals.max(), weights.shape[1]
    while 1 << depth < len(items):
        depth += 1
    outside = np.ones((depth + 1, most + 1, nodes))
    highest = np.zeros(depth + 1, np.int64)
    for place in range(len(items)):
        for level in range(depth):
            half = 1 << depth - level - 1
            if place % half == 0:
                highest[level + 1] = highest[level]
                for cell in range(0, (highest[level] + 1) * nodes, LANES):
                    store(outside[level + 1], cell, load(outside[level], cell))
                for item in items[place ^ half : (place ^ half) + half]:
                    chances, before = outside[level + 1], highest[level + 1]
                    highest[level + 1] = _add_item(chances, before, most, item, gains, probabilities)
        for case in range(len(totals)):
            for category in range(gains.shape[1]):
                rest, tile = totals[case] - gains[items[place], category], repeat(0.0)
                for column in range(0, nodes * (0 <= rest <= highest[depth]), LANES):
                    chance = load(probabilities, (items[place] * gains.shape[1] + category) * nodes + column)
                    others = load(outside[depth], rest * nodes + column)
                    tile = tile + chance * load(weights, case * nodes + column) * others
                joint[case, place, category] = total(tile)
