"""Which common items have drifted, and whether two forms have the same items at all. For links and for anchors."""

import numpy as np

from ogive.analyses.linking.methods import CommonItems
from ogive.arrays import Floats
from ogive.errors import InputError
from ogive.messages import Message
from ogive.models.family import mean_scores

FEWEST_ITEMS = 3
_DRIFT = ((0.5, 2.0), (0.3, 3.5))
"""An item has drifted if it meets either pair: a move in logits, and a multiple of the usual move for its error."""
_BEYOND_CHANCE = 3.3  # standard errors, where the numbers of answers are known
_PLENTY = 2_000  # answers; past this, a move is drift much more than it is chance
_UNRELATED = {"difficulties": (0.4, 1.5, 0.7), "slopes": (0.25, 2.5, 0.4)}
"""The median move in logits, and in its standard errors, over which a correlation under the third shows other items."""
_ENOUGH_SLOPES = 10


def items_without_drift(common: CommonItems) -> list[int]:
    """Drop the item that has moved most, judged by the link without it, until that one has not moved much."""
    kept, roughness = list(range(len(common))), np.sqrt(1 / common.answers + 1 / _PLENTY)
    while len(kept) > max(FEWEST_ITEMS, len(common) / 2):
        moves, errors = np.abs(common.displacements(common.take(kept).line("haebara")))
        worst = kept[int((moves / errors / roughness)[kept].argmax())]
        others = [index for index in kept if index != worst]
        moves, errors = np.abs(common.displacements(common.take(others).line("haebara")))
        usual = (errors * roughness)[worst] * np.median((moves / errors / roughness)[others])
        by_chance = _BEYOND_CHANCE * errors[worst] / np.sqrt(common.answers[worst])
        if not any(moves[worst] >= max(least, times * usual, by_chance) for least, times in _DRIFT):
            break
        kept = others
    return kept


def require_same_items(common: CommonItems, line: Floats) -> None:
    """Items that share only their names, such as Q1 to Q30 of two exams, are far apart and unrelated.

    Two exams may both run from easy to hard, so slopes are looked at too. `line` is Haebara's on the steady items.
    """
    moves, errors = np.abs(common.displacements(line))
    move, by_chance = np.median(moves), np.median(errors / np.sqrt(common.answers))
    steps, forms = np.arange(common.base.items.categories, dtype=float), (common.new, common.base)
    tops = np.array([item.family.categories - 1 for item in common.base.models])
    means = [mean_scores(steps, form.probabilities(common.levels)) @ common.weights / tops for form in forms]
    features = {"difficulties": means}
    if len(common) >= _ENOUGH_SLOPES and all(item.model.slope == "free" for item in common.base.models):
        features["slopes"] = [form.items.slope_sizes(form.values) for form in forms]
    for name, (new, base) in features.items():
        far, times_chance, alike = _UNRELATED[name]
        correlation = np.corrcoef(new, base)[0, 1] if min(np.ptp(new), np.ptp(base)) > 0 else 0.0
        if move > max(far, times_chance * by_chance) and correlation < alike:
            template = (
                "The {} items with common names do not behave like the same items: their {} correlate {:.2f}, and the "
                "median one is {:.1f} logits away. Items are matched by name, so give different items different "
                "names. {keep_drifting} goes on regardless."
            )
            raise InputError(Message(template, len(common), name, correlation, move, keep_drifting=True))
