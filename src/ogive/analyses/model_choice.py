"""From the models that the user named, or left to Ogive, to each item's `ItemModel`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ogive.analyses.item_model import ItemModel
from ogive.analyses.screening import is_measurement
from ogive.data.item import Item, by_index
from ogive.data.marking import canonical
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.models.catalogue import Model, models_named
from ogive.models.family import Shape
from ogive.wording import counted, listing

ModelNames = str | Iterable[str] | Mapping[str, str] | None
Baselines = str | Mapping[str, object] | None
MOST_CATEGORIES = 40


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
        if model.shape is Shape.CONTINUOUS:
            points = points[:0]
        elif model.shape is Shape.UNORDERED and item.size:
            order = _baseline_first(item, wanted)
            points = item.points[order]
            options = None if item.key is None else tuple(item.options[place] for place in order)
        result.append(_suited(ItemModel(item.name, model, points, options, item.mirror), latent=latent))
    return result


def with_covariates(models: Sequence[ItemModel], covariates: tuple[str, ...]) -> list[ItemModel]:
    return [replace(each, covariates=covariates) for each in models] if covariates else list(models)


def _name_for_each(items: Sequence[Item], names: ModelNames, *, latent: bool) -> list[object]:
    def suitable(item: Item) -> str:
        return "2pl" if len(item.levels) <= 2 else "linear" if is_measurement(item) and not latent else "graded"

    if names is None or isinstance(names, Mapping):
        known = [item.name for item in items]
        given = by_index(known, names or {}, Option("model"))
        return [given.get(index) or suitable(item) for index, item in enumerate(items)]
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        return [names] * len(items)
    if len(listed := list[object](names)) != len(items):
        counts = counted(len(listed), "name"), counted(len(items), "item")
        raise InputError(Message("{model} has {} for {}. Give one, or one for each.", *counts))
    return listed


def _baseline_for_each(items: Sequence[Item], models: Sequence[Model], baseline: Baselines) -> list[object]:
    if baseline is not None and all(model.shape is not Shape.UNORDERED for model in models):
        raise InputError(Message("{baseline} applies to the nominal model, and no item has that."))
    if not isinstance(baseline, Mapping):
        return [baseline] * len(items)
    names = [item.name for item in items]
    given = by_index(names, baseline, Option("baseline"))
    return [given.get(index) for index in range(len(items))]


def _baseline_first(item: Item, wanted: object) -> list[int]:
    """The options that somebody chose. The baseline is the one wanted, or else the key, or else the lowest rating."""
    used = np.flatnonzero(item.counts).tolist()
    if wanted is not None:
        meaning = canonical(str(wanted), in_order=False)
        first = next((place for place in used if canonical(item.options[place], in_order=False) == meaning), None)
        if first is None:
            chosen = listing(item.options[place] for place in used)
            template = "{baseline} was not chosen on {!r}, whose options are {}."
            raise InputError(Message(template, item.name, chosen, baseline=wanted))
    else:
        first = used[0] if item.key is None else max(used, key=lambda place: (item.points[place], item.counts[place]))
    return [first, *(place for place in used if place != first)]


def _suited(each: ItemModel, *, latent: bool) -> ItemModel:
    model, count = each.model, len(each.points)
    if latent and model.shape is Shape.CONTINUOUS:
        raise InputError("The linear model needs an observed ability. Use regress for it.")
    if count > each.family.categories > 0:
        template = (
            "The {} model is for items with two scores, but {!r} has {}. "
            'Choose a model such as "graded" for it, leave {model} out, or dichotomize it.'
        )
        raise InputError(Message(template, model.name, each.name, listing(each.labels)))
    if count > MOST_CATEGORIES:
        template = (
            "{!r} has {} different answers, and the {} model takes up to {}. "
            'Merge them into fewer, leave the item out with {items}, or use regress with the "linear" model.'
        )
        raise InputError(Message(template, each.name, count, model.name, MOST_CATEGORIES))
    return each
