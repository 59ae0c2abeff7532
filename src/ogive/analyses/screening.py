"""Which items can be fitted, and what is worth saying of their categories and their curves."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ogive.analyses.description import FLAT
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.statuses import Status, StatusLog
from ogive.arrays import Flags, Floats
from ogive.data.column import number_label
from ogive.data.item import Item
from ogive.models.family import Role, Shape
from ogive.wording import listing


def estimable(items: Sequence[Item], models: Sequence[ItemModel], log: StatusLog, given: Flags | bool = False) -> Flags:
    """An item says something about ability only if people differ on it, or its parameters are `given`."""
    varieties = np.array([len(each.options or item.levels) for item, each in zip(items, models, strict=True)])
    silent = np.array([not item.size for item in items])
    constant = (varieties == 1) & ~np.asarray(given)
    log.add(silent, Status.NO_ANSWERS, "Nobody has a score on {}, so there are no estimates there.")
    log.add(constant & ~silent, Status.CONSTANT, "Everyone has the same score on {}, so there are no estimates there.")
    _log_unused_categories(items, models, log)
    return np.asarray(~silent & ~constant)


def flat_slopes(curves: ItemParameters, values: Floats, ability_sd: float) -> Flags:
    """Items x parameters: the slopes that are too near zero to divide by."""
    has_difficulty = np.array([[bool(each.family.slope_of)] for each in curves.models])
    logits = np.abs(values / curves.items.units) * ability_sd
    return np.asarray(curves.items.loadings & has_difficulty & (logits < FLAT))


def log_curve_statuses(
    curves: ItemParameters, values: Floats, ability_sd: float, on_bound: Flags, log: StatusLog
) -> None:
    items, flat = curves.items, flat_slopes(curves, values, ability_sd)
    log.add(flat.any(axis=1), Status.SLOPE_NEAR_ZERO, "A slope is near zero on {}, so b means little there.")
    ordered = ~items.with_shape(Shape.UNORDERED)
    note = "Abler people do worse on {}. Check the key, or whether the item is worded in reverse."
    log.add((items.loadings & (values < 0) & ~flat).any(axis=1) & ordered, Status.NEGATIVE_SLOPE, note)
    for role, name, status in (
        (Role.LOWER_ASYMPTOTE, "c", Status.LOWER_ASYMPTOTE_ON_BOUND),
        (Role.UPPER_ASYMPTOTE, "d", Status.UPPER_ASYMPTOTE_ON_BOUND),
    ):
        note = "The asymptote {1} is on its bound for {0}. It has no interval; other intervals take it as known."
        log.add((items.with_role(role) & on_bound).any(axis=1), status, note, name)


def is_measurement(item: Item) -> bool:
    """Whether its scores are too many and too fine to be categories."""
    count = len(item.levels)
    return count > 11 or (count > max(4, 0.6 * item.size) and float(np.ptp(item.levels)) > 11)


def has_ratings(items: Sequence[Item]) -> bool:
    """Whether any has too many scores for the binary models."""
    return any(len(item.levels) > 2 for item in items)


def unused_ratings(items: Sequence[Item]) -> dict[str, list[float]]:
    """For each item with over two scores, those that nobody gave: within its own range, or that of most items."""
    rated = [item for item in items if item.varies]
    ranges = Counter((item.levels[0], item.levels[-1]) for item in rated)
    usual = next((ends for ends, times in ranges.items() if 2 * times > len(rated)), None)
    scale = np.unique(np.concatenate([np.zeros(0), *(item.levels for item in rated)]))
    if len(scale) and not (scale % 1).any() and np.ptp(scale) <= 11:
        scale = np.arange(scale[0], scale[-1] + 1)
    unused = {}
    for item in (item for item in rated if len(item.levels) > 2):
        low, high = item.levels[[0, -1]]
        low, high = usual if usual and usual[0] <= low and high <= usual[1] else (low, high)
        unused[item.name] = np.setdiff1d(scale[(scale >= low) & (scale <= high)], item.levels).tolist()
    return unused


def _log_unused_categories(items: Sequence[Item], models: Sequence[ItemModel], log: StatusLog) -> None:
    """Name the ratings and options that nobody gave."""
    pairs = list(zip(items, models, strict=True))
    ordinal = [item for item, each in pairs if each.family.shape is Shape.RISING and each.model.kind != "binary"]
    ratings = unused_ratings(ordinal)

    def unused(item: Item, model: ItemModel) -> list[str]:
        if model.options is not None:
            return [option for option in item.options if option not in model.options]
        if model.model.shares_steps:
            return list(map(number_label, np.setdiff1d(model.points, item.levels).tolist()))
        return list(map(number_label, ratings.get(item.name, [])))

    lacking = [unused(*pair) for pair in pairs]
    kept = np.array([each.model.shares_steps for each in models])
    for which, fate in ((~kept, "are left out"), (kept, "keep the scale's shared steps")):
        flags = which & np.array([bool(labels) for labels in lacking])
        if flags.any():
            log.add(flags, Status.UNUSED_CATEGORY)
            named = (f"{', '.join(lacking[index])} on {items[index].name}" for index in np.flatnonzero(flags).tolist())
            log.notes.append(f"Categories that nobody used {fate}: {listing(named)}.")
