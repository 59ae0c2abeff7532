"""One item under one model: its categories, what they score, and how answers fall into them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ogive.analyses.result import Remarks
from ogive.arrays import Floats
from ogive.data.column import number_label
from ogive.data.item import Coded, Item, item_index
from ogive.data.marking import canonical
from ogive.errors import InputError
from ogive.models.catalogue import Model, family_of, models_named
from ogive.models.family import Family
from ogive.wording import counted, listing

ModelNames = str | Iterable[str] | Mapping[str, str] | None
Baselines = str | Mapping[str, object] | None

MOST_CATEGORIES = 40
IRT_NAMES = {"slope": "a", "intercept": "b"}


@dataclass(frozen=True, eq=False)
class ItemModel:
    name: str
    model: Model
    points: Floats
    """What each category scores. They rise, except that a nominal item's baseline comes first."""
    options: tuple[str, ...] | None = None
    """The categories, where they are a keyed item's options rather than its scores."""
    mirror: float | None = None
    """Where the item is reversed, its points are this less the rating given."""
    covariates: tuple[str, ...] = ()

    @cached_property
    def family(self) -> Family:
        steps = (1.0,) * max(1, len(self.points) - 1)
        if self.model.kind == "adjacent" and self.model.slope == "one" and len(self.points) > 1:
            steps = tuple(np.diff(self.points).tolist())
        return family_of(self.model, steps, len(self.covariates))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.options or tuple(map(number_label, self.points.tolist()))

    @property
    def key(self) -> str | None:
        """Where its categories are options, those that score."""
        return "|".join(own for own, points in zip(self.options or (), self.points, strict=False) if points > 0) or None

    def parameter_names(self, *, irt: bool) -> list[tuple[str, str | None]]:
        """Each parameter's name and category, as users see them."""
        renamed = IRT_NAMES if irt and self.family.slope_of else {}
        labels = dict(enumerate(self.labels))
        return [
            (
                self.covariates[each.term - 1] if each.term else renamed.get(each.name, each.name),
                None if each.category is None else labels.get(each.category),
            )
            for each in self.family.parameters
        ]

    def coded(self, item: Item) -> Coded:
        """Each person's category. An answer that is none of them is an error."""
        if self.options is None and self.mirror is None and self.points.tolist() == item.points.tolist():
            return item.answers
        if self.options is not None:
            places = {canonical(option, in_order=False): place for place, option in enumerate(self.options)}
            places |= {option: place for place, option in enumerate(self.options)}
            found = np.array([places.get(own, places.get(canonical(own, in_order=False), -1)) for own in item.options])
        else:
            points = item.points
            if self.mirror is not None:
                points = self.mirror - (points if item.mirror is None else item.mirror - points)
            distances = np.abs(points[:, None] - self.points)
            found = np.where(distances.min(axis=1) < 1e-9, distances.argmin(axis=1), -1)
        if (unseen := (found < 0) & (item.counts > 0)).any():
            raise InputError(self._unseen(item, int(unseen.argmax())))
        return item.coded(np.maximum(found, 0), len(self.points))

    def _unseen(self, item: Item, option: int) -> str:
        if self.options is not None:
            given, known = f"the answer {item.options[option]!r}", listing(self.options, 12)
        else:
            scores = self.points if self.mirror is None or item.mirror is not None else self.mirror - self.points
            given = f"the score {number_label(item.points[option].item())}"
            known = listing(map(number_label, np.sort(scores).tolist()), 12)
        return f"Item {item.name!r} has {given}, but the bank knows only {known} for it. Recode it, or use missing=."


def item_models(
    items: Sequence[Item],
    names: ModelNames,
    link: str,
    baseline: Baselines,
    *,
    latent: bool,
    anchored: Mapping[int, ItemModel] | None = None,
) -> list[ItemModel]:
    """`latent` says that ability is not observed, so that there is no linear model. Anchors keep their own."""
    models = models_named(_name_for_each(items, names, latent=latent), link)
    rated = [item.levels for item, model in zip(items, models, strict=True) if model.shares_steps]
    scale = np.unique(np.concatenate(rated)) if rated else np.zeros(0)
    result: list[ItemModel] = []
    for item, model, wanted in zip(items, models, _baseline_for_each(items, models, baseline), strict=True):
        if anchored and len(result) in anchored:
            result.append(anchored[len(result)])
            continue
        points = scale if model.shares_steps else item.levels
        options = None
        if model.kind == "linear":
            points = points[:0]
        elif model.kind == "nominal" and item.size:
            order = _baseline_first(item, wanted)
            points = item.points[order]
            options = None if item.key is None else tuple(item.options[place] for place in order)
        result.append(_suited(ItemModel(item.name, model, points, options, item.mirror), latent=latent))
    return result


def with_covariates(models: Sequence[ItemModel], covariates: tuple[str, ...]) -> list[ItemModel]:
    return [replace(each, covariates=covariates) for each in models] if covariates else list(models)


def is_measurement(item: Item) -> bool:
    """Whether its scores are too many and too fine to be categories."""
    count = len(item.levels)
    return count > 11 or (count > max(4, 0.6 * item.size) and float(np.ptp(item.levels)) > 11)


def unused_ratings(items: Sequence[Item]) -> dict[str, list[float]]:
    """For each item with over two scores, those that nobody gave: within its own range, or that of most items."""
    rated = [item for item in items if len(item.levels) > 1]
    ranges = Counter((item.levels[0], item.levels[-1]) for item in rated)
    usual = next((ends for ends, times in ranges.items() if 2 * times > len(rated)), None)
    scale = np.unique(np.concatenate([np.zeros(0), *(item.levels for item in rated)]))
    if len(scale) and not (scale % 1).any() and np.ptp(scale) <= 11:
        scale = np.arange(scale[0], scale[-1] + 1)
    unused = {}
    for item in (item for item in rated if len(item.levels) > 2):
        low, high = (
            usual if usual and usual[0] <= item.levels[0] and item.levels[-1] <= usual[1] else item.levels[[0, -1]]
        )
        unused[item.name] = np.setdiff1d(scale[(scale >= low) & (scale <= high)], item.levels).tolist()
    return unused


def remark_on_categories(items: Sequence[Item], models: Sequence[ItemModel], remarks: Remarks) -> None:
    """Name the ratings and options that nobody gave."""
    pairs = list(zip(items, models, strict=True))
    ratings = unused_ratings([item for item, each in pairs if each.model.kind in ("graded", "adjacent")])

    def unused(item: Item, model: ItemModel) -> list[str]:
        if model.options is not None:
            return [option for option in item.options if option not in model.options]
        own = (
            np.setdiff1d(model.points, item.levels).tolist() if model.model.shares_steps else ratings.get(item.name, [])
        )
        return list(map(number_label, own))

    lacking = [unused(*pair) for pair in pairs]
    kept = np.array([each.model.shares_steps for each in models])
    for which, fate in ((~kept, "are left out"), (kept, "keep the scale's shared steps")):
        flags = which & np.array([bool(own) for own in lacking])
        if flags.any():
            remarks.add(flags, "unused category")
            named = (f"{', '.join(lacking[index])} on {items[index].name}" for index in np.flatnonzero(flags).tolist())
            remarks.notes.append(f"Categories that nobody used {fate}: {listing(named)}.")


def _name_for_each(items: Sequence[Item], names: ModelNames, *, latent: bool) -> list[object]:
    def suitable(item: Item) -> str:
        return "2pl" if len(item.levels) <= 2 else "linear" if is_measurement(item) and not latent else "graded"

    if names is None or isinstance(names, Mapping):
        known = [item.name for item in items]
        given = {item_index(known, name, "model="): model for name, model in (names or {}).items()}
        return [given.get(index) or suitable(item) for index, item in enumerate(items)]
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        return [names] * len(items)
    if len(listed := list[object](names)) != len(items):
        raise InputError(
            f"model= has {counted(len(listed), 'name')} for {counted(len(items), 'item')}. Give one, or one for each."
        )
    return listed


def _baseline_for_each(items: Sequence[Item], models: Sequence[Model], baseline: Baselines) -> list[object]:
    if baseline is not None and all(model.kind != "nominal" for model in models):
        raise InputError("baseline= applies to the nominal model, and no item has that.")
    if not isinstance(baseline, Mapping):
        return [baseline] * len(items)
    names = [item.name for item in items]
    given = {item_index(names, name, "baseline="): option for name, option in baseline.items()}
    return [given.get(index) for index in range(len(items))]


def _baseline_first(item: Item, wanted: object) -> list[int]:
    """The options that somebody chose. The baseline is the one wanted, or else the key, or else the lowest rating."""
    used = np.flatnonzero(item.counts).tolist()
    if wanted is not None:
        meaning = canonical(str(wanted), in_order=False)
        first = next((place for place in used if canonical(item.options[place], in_order=False) == meaning), None)
        if first is None:
            chosen = listing(item.options[place] for place in used)
            raise InputError(f"baseline={wanted!r} was not chosen on {item.name!r}, whose options are {chosen}.")
    else:
        first = used[0] if item.key is None else max(used, key=lambda place: (item.points[place], item.counts[place]))
    return [first, *(place for place in used if place != first)]


def _suited(each: ItemModel, *, latent: bool) -> ItemModel:
    model, count = each.model, len(each.points)
    if latent and model.kind == "linear":
        raise InputError("The linear model needs an observed ability. Use regress for it.")
    if model.kind == "binary" and count > 2:
        raise InputError(
            f"The {model.name} model is for items with two scores, but {each.name!r} has {listing(each.labels)}. "
            'Choose a model such as "graded" for it, leave model= out, or dichotomize it.'
        )
    if count > MOST_CATEGORIES:
        raise InputError(
            f"{each.name!r} has {count} different answers, and the {model.name} model takes up to {MOST_CATEGORIES}. "
            'Merge them into fewer, leave the item out with items=, or use regress with the "linear" model.'
        )
    return each
